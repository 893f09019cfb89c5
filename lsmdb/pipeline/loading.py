"""The stages that read a user's file into the database."""

from typing import Any

import numpy as np
import pandas as pd
import shapely
from psycopg import Connection

from lsmdb import terrain
from lsmdb.db import frames, tiles
from lsmdb.db.ledger import Job
from lsmdb.errors import InputError, suggest
from lsmdb.grid import Grid
from lsmdb.load import classes, rasters, vectors
from lsmdb.load.checksum import name_of
from lsmdb.load.inventory import read_inventory
from lsmdb.study.layers import FileLayer
from lsmdb.study.sources import InventorySource, Source


def load_dem(connection: Connection, job: Job, source: Source) -> None:
    grid = rasters.choose_grid(source, job.settings["grid_crs"], job.settings["resolution_m"])
    if not connection.execute("select from spatial_ref_sys where srid = %s", [grid.srid]).rowcount:
        raise InputError(
            f"{name_of(source)}: the server's PostGIS does not know EPSG:{grid.srid}. "
            "Choose another crs under [grid]."
        )
    tiles.write_grid(connection, job.key, grid)
    tiles.write_raster(connection, job.key, grid, rasters.read_elevation(source, grid))


def load_inventory(connection: Connection, job: Job, source: InventorySource) -> None:
    grid = tiles.read_grid(connection, job.parents["dem"])
    inventory = read_inventory(source, grid)
    records = inventory.records.drop(columns="geometry").assign(
        record_no=np.arange(len(inventory.records)) + 1,
        geom=frames.as_ewkb(inventory.records["geometry"].to_numpy(), grid.srid),
    )
    frames.write_frame(connection, "records", job.key, records)
    frames.write_notes(connection, job.key, inventory.notes)


def load_raster(connection: Connection, job: Job, layer: FileLayer) -> None:
    grid = tiles.read_grid(connection, job.parents["dem"])
    if not rasters.is_raster(layer):
        raise InputError(
            f"{name_of(layer)} is no raster. For a vector layer, name the 'column' with its values."
        )
    if layer.index:
        values = _band_index(layer, grid)
    elif layer.kind == "continuous":
        values = rasters.read_values(layer, grid, layer.band)
    else:
        values = rasters.read_classes(layer, grid, layer.band)
        labels = {int(code): str(int(code)) for code in np.unique(values[np.isfinite(values)])}
        values = _store_classes(connection, job, layer, values, labels)
    tiles.write_raster(connection, job.key, grid, values)


def load_shapes(connection: Connection, job: Job, source: Source) -> None:
    """A boundary, or the features of a vector layer."""
    grid = tiles.read_grid(connection, job.parents["dem"])
    kind = job.settings["kind"]
    features = vectors.read_features(source, grid, job.settings.get("column"))
    geometry = features.geometry
    if kind != "distance":
        vectors.require_overlap(features, grid, source)
        if not (shapely.get_dimensions(geometry) == 2).any():
            fix = "an outline" if kind == "boundary" else 'polygons, or use kind = "distance"'
            raise InputError(f"{name_of(source)} holds no polygon. Give {fix}.")
    values: Any = np.nan
    if kind == "continuous":
        values = classes.numbers(features.values, name_of(source), source.decimal)
    elif kind in ("categorical", "ordinal"):
        assert isinstance(source, FileLayer)
        values = _store_classes(connection, job, source, *classes.class_codes(features.values))
    shapes = pd.DataFrame(
        {
            "shape_no": np.arange(len(geometry)) + 1,
            "geom": frames.as_ewkb(geometry, grid.srid),
            "value": values,
        }
    )
    frames.write_frame(connection, "shapes", job.key, shapes)


def _band_index(layer: FileLayer, grid: Grid) -> np.ndarray:
    bands = [rasters.read_values(layer, grid, band) for band in layer.bands or []]
    if layer.index == "spectral_angle":
        return terrain.spectral_angle(bands, layer.spectrum or [])
    return getattr(terrain, str(layer.index))(*bands)


def _store_classes(
    connection: Connection, job: Job, layer: FileLayer, codes: np.ndarray, labels: dict[int, str]
) -> np.ndarray:
    """Store a layer's classes. Those of an ordinal layer are first numbered by their `order`."""
    if layer.order:
        ranks = {classes.label_key(label): rank for rank, label in enumerate(layer.order, 1)}
        ranked = np.full_like(codes, np.nan)
        for code, label in labels.items():
            if classes.label_key(label) not in ranks:
                hint = suggest(label, layer.order)
                raise InputError(f"{name_of(layer)}: class '{label}' is not in 'order'. {hint}")
            ranked[codes == code] = ranks[classes.label_key(label)]
        codes, labels = ranked, dict(enumerate(layer.order, 1))
    elif layer.kind == "ordinal" and any(str(code) != label for code, label in labels.items()):
        raise InputError(
            f"{name_of(layer)}: the classes of '{layer.column}' have no order of their own. List "
            f"them from low to high, as in order = {list(labels.values())[:30]}."
        )
    frames.write_rows(connection, "classes", job.key, ["value", "label"], list(labels.items()))
    return codes
