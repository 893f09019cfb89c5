"""The synthetic region as ordinary files, with a study file that runs on them."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from lsmdb.errors import InputError

if TYPE_CHECKING:
    import numpy as np

    from lsmdb.grid import Grid

STUDY_FILE = "study.toml"
# Tells an earlier demo from a user's own files, however they were edited. It holds the seed.
MARKER = ".lsmdb-demo"
FILES = (
    "dem.tif",
    "landslides.gpkg",
    "geology.gpkg",
    "land_cover.tif",
    "boundary.gpkg",
    "true_score.tif",
    STUDY_FILE,
)

STUDY = """\
# An invented region. Its landslides were drawn from a known model, whose map is true_score.tif:
# a hump in slope at 30 degrees, more landslides in hollows and on north faces, and an effect
# of each rock and land cover. Edit this file and run it again with: lsmdb run study.toml
name = "demo"

[grid]
dem = "dem.tif"
boundary = "boundary.gpkg"  # the area that was searched for landslides

[inventories.mapped]
path = "landslides.gpkg"    # the points where they started
id = "id"
date = "date"

[layers.geology]
path = "geology.gpkg"
column = "unit"             # serpentinite is too rare to judge, and the report says so
kind = "categorical"

[layers.land_cover]
path = "land_cover.tif"     # {land_cover}
kind = "categorical"

# Smooth curves, which can follow the hump.
[models.gam]
learner = "gam"
predictors = [{predictors}]

# Straight lines, which cannot.
[models.glm]
learner = "glm"
predictors = [{predictors}]
"""


def write_demo(folder: Path, seed: int = 0) -> Path:
    """Write the demo and return its study file. No file that exists is changed.

    In the folder of an earlier demo, only missing files are written, with that demo's seed.
    """
    try:
        missing = [name for name in FILES if not _is_taken(folder / name)]
        if (earlier_seed := _earlier_seed(folder)) is not None:
            seed = earlier_seed
        elif taken := [name for name in FILES if name not in missing]:
            raise InputError(
                f"{folder} already holds {', '.join(taken)}, which the demo would overwrite. "
                "Choose another folder with --out."
            )
        if missing:
            folder.mkdir(parents=True, exist_ok=True)
            with TemporaryDirectory(prefix=".writing-", dir=folder) as scratch:
                _write_files(Path(scratch), seed)
                # The marker goes first, so that the next call finishes an interrupted one.
                for name in (MARKER, *missing):
                    Path(scratch, name).replace(folder / name)
    except OSError as error:
        raise InputError(
            f"Cannot write the demo into {folder}: {error.strerror or error}. "
            "Choose another folder with --out."
        ) from error
    return folder / STUDY_FILE


def _is_taken(path: Path) -> bool:
    return path.exists() or path.is_symlink()


def _earlier_seed(folder: Path) -> int | None:
    try:
        return int((folder / MARKER).read_bytes())
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return None


# The imports below are local, so that finding an earlier demo loads no numerics.


def _write_files(folder: Path, seed: int) -> None:
    import numpy as np
    import shapely

    from lsmdb.synthetic import GEOLOGY, LAND_COVER, make_region

    region = make_region(seed)
    grid, slides = region.grid, region.landslides
    _write_raster(folder / "dem.tif", grid, region.elevation)
    _write_raster(folder / "true_score.tif", grid, region.true_score)
    _write_raster(folder / "land_cover.tif", grid, region.layers["land_cover"].astype("uint8") + 1)

    points = shapely.points(slides[["x", "y"]])
    fields = {"id": slides["id"].to_numpy(), "date": slides["date"].to_numpy("datetime64[D]")}
    _write_vector(folder / "landslides.gpkg", grid, points, fields)
    units = [_outline(grid, region.layers["geology"] == code) for code in range(len(GEOLOGY))]
    names = np.array(list(GEOLOGY), object)
    _write_vector(folder / "geology.gpkg", grid, np.array(units), {"unit": names})
    _write_vector(folder / "boundary.gpkg", grid, np.array([_outline(grid, region.searched)]), {})

    study = STUDY.format(
        land_cover=", ".join(f"{code} {name}" for code, name in enumerate(LAND_COVER, 1)),
        predictors=", ".join(f'"{name}"' for name in region.layers),
    )
    (folder / STUDY_FILE).write_text(study, encoding="utf-8")
    (folder / MARKER).write_text(f"{seed}\n", encoding="utf-8")


def _write_raster(path: Path, grid: "Grid", values: "np.ndarray") -> None:
    import rasterio

    with rasterio.open(
        path,
        "w",
        width=grid.width,
        height=grid.height,
        count=1,
        dtype=values.dtype,
        nodata=float("nan") if values.dtype.kind == "f" else 0,
        crs=f"EPSG:{grid.srid}",
        transform=rasterio.Affine(*grid.affine),
        compress="deflate",
    ) as raster:
        raster.write(values, 1)


def _outline(grid: "Grid", cells: "np.ndarray") -> object:
    import shapely
    from rasterio import Affine, features

    parts = features.shapes(cells.astype("uint8"), mask=cells, transform=Affine(*grid.affine))
    return shapely.MultiPolygon([shapely.geometry.shape(part) for part, _ in parts])


def _write_vector(
    path: Path, grid: "Grid", geometries: "np.ndarray", fields: dict[str, "np.ndarray"]
) -> None:
    import pyogrio.raw
    import shapely

    # A GeoPackage records when it was written, which would change its content's hash.
    previous = pyogrio.get_gdal_config_option("OGR_CURRENT_DATE")
    pyogrio.set_gdal_config_options({"OGR_CURRENT_DATE": "2000-01-01T00:00:00.000Z"})
    try:
        pyogrio.raw.write(
            path,
            shapely.to_wkb(geometries),
            list(fields.values()),
            list(fields),
            geometry_type=geometries[0].geom_type,
            crs=f"EPSG:{grid.srid}",
        )
    finally:
        pyogrio.set_gdal_config_options({"OGR_CURRENT_DATE": previous})
