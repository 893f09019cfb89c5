"""The stages that read a user's file into the database."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import groupby
from typing import Any, TypeVar

import numpy as np
import pandas as pd
import shapely
from psycopg import Connection

from lsmdb.db import frames, tiles, workers
from lsmdb.db.ledger import Job
from lsmdb.errors import InputError, suggest
from lsmdb.grid import Grid, Window
from lsmdb.load import classes, rasters, vectors
from lsmdb.load.checksum import name_of
from lsmdb.load.inventory import read_inventory
from lsmdb.load.osm import read_osm
from lsmdb.load.resample import Resampler
from lsmdb.pipeline.deriving import refuse_oversized
from lsmdb.study.layers import FileLayer
from lsmdb.study.sources import InventorySource, Source
from lsmdb.terrain import bands

T = TypeVar("T")

# Features that are all farther from the grid than this are in the wrong CRS.
_FARTHEST_M = 100_000


def load_dem(connection: Connection, job: Job, source: Source) -> None:
    grid = rasters.choose_grid(source, job.settings["grid_crs"], job.settings["resolution_m"])
    if not connection.execute("select from spatial_ref_sys where srid = %s", [grid.srid]).rowcount:
        raise InputError(
            f"{name_of(source)}: the server's PostGIS does not know EPSG:{grid.srid}. "
            "Choose another crs under [grid]."
        )
    _refuse_another_place(connection, job.study, grid)
    refuse_oversized(connection, job.study, grid)
    tiles.write_grid(connection, job.key, grid)
    found = _store(connection, job, grid, [rasters.open_elevation(source, grid)], _plain)
    rasters.require_data(source, any(found))


def load_inventory(connection: Connection, job: Job, source: InventorySource) -> None:
    grid = tiles.read_grid(connection, job.parents["dem"])
    inventory = read_inventory(source, grid)
    filtered = {classes.label_key(each) for each in job.settings["filtered_columns"]}
    for column in inventory.yes_no_columns:
        if classes.label_key(column) not in filtered:
            raise InputError(
                f"{name_of(source)}: column '{column}' says yes in some rows and no in others, so not "
                "every row may be a landslide. Say which are, as in "
                f'filter = [{{ column = "{column}", op = "in", value = [true, 1, "yes"] }}].'
            )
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
    if layer.index or layer.kind == "continuous":
        numbers: list[Any] = (layer.index and layer.bands) or [layer.band]
        files = [rasters.open_values(layer, grid, band) for band in numbers]
        convert = (
            partial(_indexed, _band_index(connection, layer, files)) if layer.index else _plain
        )
        rasters.require_data(layer, any(_store(connection, job, grid, files, convert)))
    else:
        files = [rasters.open_classes(layer, grid, layer.band)]
        tallies = _store(connection, job, grid, files, partial(_classed, layer))
        _store_classes(connection, job, layer, _labels(rasters.classes_of(layer, tallies)))


def load_shapes(connection: Connection, job: Job, source: Source) -> None:
    """The features of a boundary, a vector layer, a mask or a road network."""
    grid = tiles.read_grid(connection, job.parents["dem"])
    kind = job.settings["kind"]
    features = vectors.read_features(source, grid, job.settings.get("column"))
    if wanted := job.settings.get("keep"):
        features = _keep(features, wanted, source)
    geometry = features.geometry
    vectors.require_overlap(features, grid, source, _FARTHEST_M if kind == "distance" else 0)
    dimensions = shapely.get_dimensions(geometry)
    if kind == "lines" and not (dimensions == 1).any():
        raise InputError(f"{name_of(source)} holds no line. Give a file of roads or tracks.")
    if kind not in ("distance", "mask", "lines") and not (dimensions == 2).any():
        fix = ', or use kind = "distance"' if isinstance(source, FileLayer) else ""
        raise InputError(f"{name_of(source)} holds no polygon. Give polygons{fix}.")
    values: Any = np.arange(len(geometry)) + 1 if kind == "numbered" else np.nan
    if kind == "continuous":
        values = classes.numbers(features.values, name_of(source), source.decimal)
    elif kind in ("categorical", "ordinal"):
        assert isinstance(source, FileLayer)
        codes, labels = classes.class_codes(features.values)
        values = _ranked(source, codes, labels)
        _store_classes(connection, job, source, labels)
    frames.write_shapes(connection, job.key, grid.srid, geometry, values)


def load_osm(connection: Connection, job: Job, source: Source) -> None:
    grid = tiles.read_grid(connection, job.parents["dem"])
    features = read_osm(source, grid)
    names = job.settings["keep"]
    codes = pd.Index(names).get_indexer(features.values)
    frames.write_shapes(
        connection, job.key, grid.srid, features.geometry[codes >= 0], codes[codes >= 0]
    )
    frames.write_rows(connection, "classes", job.key, ["value", "label"], enumerate(names))


def _keep(features: vectors.Features, wanted: list[str], source: Source) -> vectors.Features:
    codes, labels = classes.class_codes(features.values)
    kept = np.isin(codes, [classes.find_class(each, labels, name_of(source)) for each in wanted])
    return vectors.Features(features.geometry[kept], None)


def _refuse_another_place(connection: Connection, study: str, grid: Grid) -> None:
    """Two projects that happen to share a name must not replace each other's results."""
    query = (
        "select from lsm.studies where study = %s and not "
        "ST_DWithin(geom::geography, ST_Transform(ST_MakeEnvelope(%s, %s, %s, %s, %s), 4326)::geography, 0)"
    )
    if connection.execute(query, [study, *grid.bounds, grid.srid]).rowcount:
        raise InputError(
            f"The database has a study '{study}' in another place than this DEM. Give this one "
            "another name, or remove that one with `lsmdb study remove`."
        )


def _store(
    connection: Connection,
    job: Job,
    grid: Grid,
    files: list[Resampler],
    convert: Callable[..., tuple[np.ndarray, T]],
) -> list[T]:
    """Store a raster by windows, and a layer only in the tiles that have ground.

    `convert` gets each file's cells, and gives the raster's and a finding.
    """
    windows = files[0].windows(tiles.SIDE)
    if job.parents:
        ground = set(tiles.stored_ids(connection, job.parents["dem"]))
        windows = [part for window in windows for part in _parts_on(ground, window)]
    task = partial(_store_window, job.key, grid, files, convert)
    cells = max((window.size for window in windows), default=1) * len(files)
    return workers.each(connection, task, windows, writes=job.key, cells=cells)


def _parts_on(ground: set[int], window: Window) -> Iterator[Window]:
    """The window if all its tiles have ground, or else each row's runs of those that do."""
    if ground.issuperset(tiles.ids_in(window)):
        yield window
        return
    for row in window.cut(tiles.SIDE, window.shape[1]):
        for has_ground, run in groupby(tiles.ids_in(row), ground.__contains__):
            if has_ground:
                areas = list(map(tiles.area_of, run))
                yield row._replace(left=areas[0].left, right=areas[-1].right) & row


def _store_window(
    key: tiles.Key,
    grid: Grid,
    files: list[Resampler],
    convert: Callable[..., tuple[np.ndarray, T]],
    connection: Connection,
    window: Window,
) -> T:
    cells, finding = convert(*(file.read(window) for file in files))
    tiles.write_tiles(connection, key, grid, tiles.split(window, cells))
    return finding


def _plain(cells: np.ndarray) -> tuple[np.ndarray, bool]:
    return cells, not np.isnan(cells).all()


def _indexed(index: Callable[..., np.ndarray], *cells: np.ndarray) -> tuple[np.ndarray, bool]:
    return _plain(index(*cells))


def _classed(layer: FileLayer, codes: np.ndarray) -> tuple[np.ndarray, rasters.Tally]:
    tally = rasters.tally(layer, codes)
    return _ranked(layer, codes, _labels(tally.codes)), tally


def _band_index(
    connection: Connection, layer: FileLayer, files: list[Resampler]
) -> Callable[..., np.ndarray]:
    if layer.index == "spectral_angle":
        return partial(_spectral_angle, layer.spectrum or [])
    if layer.index == "band_ratio":
        found = workers.each(
            connection, partial(_ratio_bounds, files), files[0].windows(tiles.SIDE)
        )
        return partial(
            bands.band_ratio, bounds=(np.min(found, initial=0), np.max(found, initial=1))
        )
    return bands.normalized_difference


def _spectral_angle(spectrum: list[float], *cells: np.ndarray) -> np.ndarray:
    return bands.spectral_angle(cells, spectrum)


def _ratio_bounds(files: list[Resampler], _: Connection, window: Window) -> tuple[float, float]:
    return bands.ratio_bounds(*(file.read(window) for file in files))


def _labels(codes: np.ndarray) -> dict[int, str]:
    return {int(code): str(int(code)) for code in codes}


def _ranked(layer: FileLayer, codes: np.ndarray, labels: dict[int, str]) -> np.ndarray:
    """The classes of an ordinal layer are numbered by their `order`."""
    if not layer.order:
        return codes
    ranks = {classes.label_key(label): rank for rank, label in enumerate(layer.order, 1)}
    ranked = np.full_like(codes, np.nan)
    for code, label in labels.items():
        if classes.label_key(label) not in ranks:
            hint = suggest(label, layer.order)
            raise InputError(f"{name_of(layer)}: class '{label}' is not in 'order'. {hint}")
        ranked[codes == code] = ranks[classes.label_key(label)]
    return ranked


def _store_classes(
    connection: Connection, job: Job, layer: FileLayer, labels: dict[int, str]
) -> None:
    if layer.order:
        labels = dict(enumerate(layer.order, 1))
    elif layer.kind == "ordinal" and any(str(code) != label for code, label in labels.items()):
        raise InputError(
            f"{name_of(layer)}: the classes of '{layer.column}' have no order of their own. List "
            f"them from low to high, as in order = {list(labels.values())[:30]}."
        )
    frames.write_rows(connection, "classes", job.key, ["value", "label"], list(labels.items()))
