"""A run's rasters as cloud-optimised GeoTIFF, and its vectors as GeoPackage."""

from pathlib import Path

import numpy as np
import rasterio
import rasterio.shutil
from psycopg import Connection
from rasterio.windows import Window

from lsmdb.classes import LABELS, class_ranks
from lsmdb.db import frames, tiles
from lsmdb.db.runs import Run
from lsmdb.errors import InputError, suggest
from lsmdb.grid import Grid
from lsmdb.pipeline import rasters, styles
from lsmdb.pipeline.files import replacing, require_writable
from lsmdb.pipeline.geopackage import write_layer

# GDAL would pack its scratch file of overviews, which takes nearly as long as all else.
_GDAL = {"GDAL_CACHEMAX": 64 * 2**20, "COG_TMP_COMPRESSION": "NONE"}
_TITLES = {
    "score": "{} score",
    "out_of_fold": "{}: the score from a model that had not seen the area",
    "uncertainty": "{}: half the width of the score's 95 % interval",
    "applicability": "{}: 1 where the model applies",
    "difference": "{}: one score less the other",
}
_MASKS = ("searched", "landslide_free", "lacks_evidence")
_VECTORS = {
    "landslides": (
        "select geom, inventory, record_no, source_id, earliest::text, latest::text, date_text, "
        "excluded_reason, duplicate_of, was_repaired, type, activity, trigger, event, source, "
        "accuracy_m, reliability, id::text, revision, attributes::text from lsm_core.run_landslides "
        "where run_id = %s order by inventory, record_no"
    ),
    "samples": (
        "select geom, model, sample_id, is_landslide, inventory, record_no, part, stratum::float8 "
        "from lsm_core.run_models inner join lsm_core.samples on key = samples_key "
        "where run_id = %s order by model, sample_id"
    ),
    "masks": (
        "select lsm_core.outline(grids, tile_id, cells) as geom, mask from lsm_core.run_masks "
        "inner join lsm_core.grids on key = dem_key "
        "where run_id = %s and bit_count(cells) > 0 order by mask, tile_id"
    ),
}


def export(connection: Connection, run: Run, name: str, path: Path) -> None:
    """Write a map, MAP.classes, MODEL.reach, a layer, a mask or a vector table, in the grid's CRS."""
    models, layers = run.settings["models"], run.settings["available_layers"]
    masks = [*run.settings["masks"], *(f"{model}.{mask}" for model in models for mask in _MASKS)]
    query = "select map, shows from lsm_core.run_maps where run_id = %s"
    maps: dict[str, str] = dict(connection.execute(query, [run.run_id]).fetchall())
    classed = [f"{each}.classes" for each in maps if maps[each] in ("score", "out_of_fold")]
    reaches = [f"{model}.reach" for model in models if f"reach:{model}" in run.keys]
    grids = [*maps, *classed, *reaches, *layers, *masks]
    if name not in (*grids, *_VECTORS):
        hint = suggest(name, [*grids, *_VECTORS])
        if name in (f"{model}.reach" for model in models):
            hint = "Reach is computed only for a study with zones or assets."
        raise InputError(f"Study '{run.study}' has nothing named '{name}'. {hint}")
    require_writable(path.parent)
    grid = tiles.read_grid(connection, run.keys["dem"])
    suffix = path.suffix.lower()
    if name in _VECTORS and suffix == ".gpkg":
        with replacing(path) as draft:
            shape = "Point" if name == "samples" else "Unknown"
            write_layer(connection, draft, name, shape, grid.srid, _VECTORS[name], run.run_id)
    elif name not in grids or suffix not in (".tif", ".tiff"):
        ending = ".tif" if name in grids else ".gpkg"
        raise InputError(f"{path}: '{name}' is written as a {ending} file. Give that ending.")
    elif name in masks:
        cells = rasters.masked(connection, tiles.RUN_MASK, run.run_id, name)
        write_geotiff(path, grid, cells, name, styles.of_labels({1: name}), "uint8", None)
    elif name in maps:
        shows, starts = maps[name], _starts(connection, run, name)
        style = {
            "uncertainty": styles.of_uncertainty(),
            "applicability": styles.of_applicability(),
            "difference": styles.of_difference(),
        }.get(shows, styles.of_scores(starts))
        cells = rasters.stored(connection, run.keys[f"map:{name}"])
        write_geotiff(path, grid, cells, _TITLES[shows].format(name), style)
    elif name in reaches:
        cells = rasters.stored(connection, run.keys[f"reach:{name.removesuffix('.reach')}"])
        title = f"{name}: 1 in a high class or within reach of one, and nodata where unknown"
        write_geotiff(path, grid, cells, title, styles.of_labels({1: "within reach"}))
    elif name in classed:
        starts, key = _starts(connection, run, name), f"map:{name.removesuffix('.classes')}"
        scores = rasters.stored(connection, run.keys[key])
        cells = ((tile_id, class_ranks(values, starts)) for tile_id, values in scores)
        labels = dict(enumerate(LABELS, 1))
        write_geotiff(path, grid, cells, name, styles.of_score_classes(), "uint8", 0, labels)
    else:
        has_classes = layers[name]["kind"] != "continuous"
        labels = frames.read_labels(connection, run.keys[f"classes:{name}"]) if has_classes else {}
        cells = rasters.stored(connection, run.keys[f"layer:{name}"])
        style = styles.of_labels(labels) if labels else ""
        write_geotiff(path, grid, cells, name, style, labels=labels)


def _starts(connection: Connection, run: Run, name: str) -> np.ndarray:
    return rasters.read_breaks(connection, run.keys[f"breaks:{name.split('.')[0]}"])


def write_geotiff(
    path: Path,
    grid: Grid,
    cells: rasters.Tiles,
    title: str,
    style: str,
    dtype: str = "float32",
    nodata: float | None = np.nan,
    labels: dict[int, str] | None = None,
) -> None:
    """Writes the `style`, if any, beside it. Tiles that are not given take no room."""
    with replacing(path) as draft, rasterio.Env(**_GDAL):
        # The cloud-optimised layout can only be copied from a whole file.
        plain = draft.with_suffix(".plain")
        with rasterio.open(
            plain,
            "w",
            driver="GTiff",
            width=grid.width,
            height=grid.height,
            count=1,
            dtype=dtype,
            crs=f"EPSG:{grid.srid}",
            transform=rasterio.Affine(*grid.affine),
            nodata=nodata,
            tiled=True,
            blockxsize=tiles.SIDE,
            blockysize=tiles.SIDE,
            sparse_ok=True,
        ) as file:
            for tile_id, values in cells:
                window = Window.from_slices(*tiles.window(tile_id)).crop(*grid.shape)
                part = values[None, : window.height, : window.width]
                file.write(part.astype(dtype, copy=False), window=window)
            file.set_band_description(1, title)
            file.update_tags(1, **{f"CLASS_{code}": each for code, each in (labels or {}).items()})
        rasterio.shutil.copy(
            plain,
            draft,
            driver="COG",
            blocksize=tiles.SIDE,
            sparse_ok=True,
            compress="deflate",
            level=1,
            resampling="nearest",
            bigtiff="if_safer",
            num_threads="all_cpus",
        )
    # Statistics, overviews and a style that lay beside the old file would now be wrong.
    for ending in (".aux.xml", ".ovr"):
        path.with_name(path.name + ending).unlink(missing_ok=True)
    path.with_suffix(".qml").unlink(missing_ok=True)
    if style:
        path.with_suffix(".qml").write_text(style, encoding="utf-8")
