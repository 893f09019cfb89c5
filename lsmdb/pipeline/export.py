"""A run's rasters as cloud-optimised GeoTIFF, and its vectors as GeoPackage."""

from pathlib import Path

import numpy as np
import rasterio
from psycopg import Connection

from lsmdb.db import frames, tiles
from lsmdb.db.runs import Run
from lsmdb.errors import InputError, suggest
from lsmdb.grid import Grid
from lsmdb.pipeline.files import replacing, require_writable
from lsmdb.pipeline.geopackage import write_layer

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
    """Write a model's map, a layer, a mask (MODEL.MASK) or a vector table, in the grid's CRS."""
    models, layers = run.settings["models"], run.settings["available_layers"]
    masks = [*run.settings["masks"], *(f"{model}.{mask}" for model in models for mask in _MASKS)]
    maps = [step.removeprefix("map:") for step in run.keys if step.startswith("map:")]
    rasters = [*maps, *layers, *masks]
    if name not in (*rasters, *_VECTORS):
        hint = suggest(name, [*rasters, *_VECTORS])
        raise InputError(f"Study '{run.study}' has nothing named '{name}'. {hint}")
    require_writable(path.parent)
    grid = tiles.read_grid(connection, run.keys["dem"])
    suffix = path.suffix.lower()
    if name in _VECTORS and suffix == ".gpkg":
        with replacing(path) as draft:
            shape = "Point" if name == "samples" else "Unknown"
            write_layer(connection, draft, name, shape, grid.srid, _VECTORS[name], run.run_id)
    elif name not in rasters or suffix not in (".tif", ".tiff"):
        ending = ".tif" if name in rasters else ".gpkg"
        raise InputError(f"{path}: '{name}' is written as a {ending} file. Give that ending.")
    elif name in masks:
        cells = tiles.read_mask(connection, grid, tiles.RUN_MASK, run.run_id, name)
        write_geotiff(path, grid, cells.astype(np.uint8), name)
    elif name in maps:
        scores = tiles.read_raster(connection, run.keys[f"map:{name}"], grid)
        write_geotiff(path, grid, scores, f"{name} score")
    else:
        values = tiles.read_raster(connection, run.keys[f"layer:{name}"], grid)
        has_classes = layers[name]["kind"] != "continuous"
        labels = frames.read_labels(connection, run.keys[f"classes:{name}"]) if has_classes else {}
        write_geotiff(path, grid, values, name, labels)


def write_geotiff(
    path: Path, grid: Grid, values: np.ndarray, title: str, labels: dict[int, str] | None = None
) -> None:
    is_float = values.dtype.kind == "f"
    with (
        replacing(path) as draft,
        rasterio.open(
            draft,
            "w",
            driver="COG",
            width=grid.width,
            height=grid.height,
            count=1,
            dtype=values.dtype,
            crs=f"EPSG:{grid.srid}",
            transform=rasterio.Affine(*grid.affine),
            nodata=np.nan if is_float else None,
            compress="deflate",
            level=1,
            predictor="yes",
            resampling="nearest",
            bigtiff="if_safer",
            num_threads="all_cpus",
        ) as file,
    ):
        file.write(values, 1)
        file.set_band_description(1, title)
        file.update_tags(1, **{f"CLASS_{code}": label for code, label in (labels or {}).items()})
    # Statistics and overviews that a GIS kept beside the old file would now be wrong.
    for ending in (".aux.xml", ".ovr"):
        path.with_name(path.name + ending).unlink(missing_ok=True)
