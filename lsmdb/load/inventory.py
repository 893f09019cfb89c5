"""Inventories of landslides: one record for each in the file, usable or not."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import shapely
from pydantic_core import to_json
from pyproj import CRS

from lsmdb.errors import InputError
from lsmdb.grid import Grid
from lsmdb.load import placing
from lsmdb.load.checksum import name_of
from lsmdb.load.crs import SET_CRS, grid_crs, no_overlap
from lsmdb.load.dates import read_dates
from lsmdb.load.numerals import metres, unread, with_points
from lsmdb.load.records import Records, read_records
from lsmdb.load.text import as_text, counted, distinct_texts, find_column, is_blank
from lsmdb.study.sources import InventorySource

DESCRIPTIONS = ("type", "activity", "trigger", "event", "source", "reliability")
IMPOSSIBLE = "impossible coordinates"
_PRESENCE = re.compile(r"slide|lsl|presen|occur|^(ls|label|target|class)$", re.IGNORECASE)


@dataclass(frozen=True)
class Inventory:
    """`records` has these columns, in file order, with None for what is missing.

    source_id, geometry (2-D shapely in `crs`), problem (why there is no geometry), earliest and
    latest (naive, inclusive), date_text, accuracy_m, the DESCRIPTIONS, attributes (the file's
    columns as JSON).
    """

    records: pd.DataFrame
    notes: list[str]  # sentences for the report
    crs: CRS
    yes_no_columns: list[str]  # those that may tell landslides from other points


def read_inventory(source: InventorySource, grid: Grid) -> Inventory:
    """The landslides in the grid's CRS. At least one lies on the grid."""
    name = name_of(source)
    records, notes, crs, yes_no = _read(source, DESCRIPTIONS)
    written = records["written"].to_numpy()
    usable = placing.only(written, records["problem"].isna())
    geometry = placing.to_grid(usable, crs, grid)
    beyond = ~placing.on_grid(geometry, grid)
    if beyond.all():
        placing.refuse_swapped(written, crs, grid, name)
        _require_geometry(records, crs, name)
        raise no_overlap(name, tuple(shapely.total_bounds(usable)), crs, grid)
    swapped = placing.on_grid_if_swapped(written[beyond], crs, grid)
    if swapped.any():
        what = f"a position off the DEM that would be on it with {placing.swapped_axes(crs)}"
        notes.append(counted(records["written"][beyond][swapped], what))
    lost = shapely.is_missing(geometry) & ~shapely.is_missing(usable)
    records.loc[lost, "problem"] = "too far from the study area"
    return _finish(records, geometry, notes, grid_crs(grid), yes_no)


def read_landslides(source: InventorySource, more: Sequence[str] = ()) -> Inventory:
    """The landslides in the file's own CRS. At least one has a geometry.

    `more` are further settings of `source` that name a column of text.
    """
    records, notes, crs, yes_no = _read(source, [*DESCRIPTIONS, *more])
    _require_geometry(records, crs, name_of(source))
    geometry = placing.only(records["written"], records["problem"].isna())
    return _finish(records, geometry, notes, crs, yes_no)


def _read(
    source: InventorySource, labels: Sequence[str]
) -> tuple[pd.DataFrame, list[str], CRS, list[str]]:
    """Records by row number, with the geometry as `written`, even where it is impossible."""
    name = name_of(source)
    file = read_records(source, source.x, source.y)
    table, notes = file.table, file.notes
    named = {
        setting: table[find_column(table.columns, column, setting, name)]
        for setting in ("id", "date", "after", "observed", "accuracy", *labels)
        if (column := getattr(source, setting))
    }
    if not len(table):
        raise InputError(f"{name} holds no landslides. Check that it is the right file.")
    columns = {
        "source_id": _ids(named.get("id"), len(table), notes),
        "written": file.geometry,
        "problem": _problems(file),
        **_dates(named, table.index, source, notes),
        "accuracy_m": _accuracy(named.get("accuracy"), len(table), source, notes),
        **{name: _labels(named.get(name), len(table)) for name in labels},
        "attributes": _attributes(table, file.decimal),
    }
    series = {key: pd.Series(values, table.index, object) for key, values in columns.items()}
    return pd.DataFrame(series), notes, file.crs, _yes_no_columns(table)


def _finish(
    records: pd.DataFrame, geometry: np.ndarray, notes: list[str], crs: CRS, yes_no: list[str]
) -> Inventory:
    records = records.rename(columns={"written": "geometry"}).assign(geometry=geometry)
    return Inventory(records.reset_index(drop=True), notes, crs, yes_no)


def _require_geometry(records: pd.DataFrame, crs: CRS, name: str) -> None:
    wrong = records["written"][records["problem"] == IMPOSSIBLE]
    if len(wrong) > records["problem"].isna().sum():
        x, y = shapely.get_coordinates(wrong.iloc[0])[0]
        cause = SET_CRS
        if crs.is_geographic and abs(x) <= 90 < abs(y) <= 180:
            cause = "Latitude and longitude seem swapped: set `x` and `y`, or swap them in a GIS."
        raise InputError(
            f"{name}, row {wrong.index[0]}: ({x:.8g}, {y:.8g}) is impossible in {crs.name}, "
            f"like most of its coordinates. {cause}"
        )
    if records["problem"].notna().all():
        raise InputError(
            f"{name} has no landslide with a position (row {records.index[0]}: "
            f"{records['problem'].iloc[0]}). Check the file, and its `layer`, `x` and `y`."
        )


def _problems(file: Records) -> np.ndarray:
    problem = np.full(len(file.geometry), None, object)
    problem[shapely.is_missing(file.geometry)] = "no geometry"
    problem[file.unreadable] = "unreadable coordinates"
    problem[placing.impossible(file.geometry, file.crs)] = IMPOSSIBLE
    problem[(shapely.bounds(file.geometry) == 0).all(axis=1)] = "at (0, 0)"
    return problem


def _ids(column: pd.Series | None, count: int, notes: list[str]) -> np.ndarray:
    if column is None:
        return np.arange(1, count + 1).astype(str)
    positions, texts = distinct_texts(column)
    ids = np.array(texts, object)[positions]
    blank = np.array([is_blank(text) for text in texts])[positions]
    ids[blank] = [f"row {row}" for row in column.index[blank]]
    if blank.any():
        notes.append(counted(column[blank], "no id, and so the row number in its place"))
    if (repeated := pd.Index(ids, object).duplicated()).any():
        notes.append(counted(column[repeated], "the id of an earlier record"))
    return ids


def _labels(column: pd.Series | None, count: int) -> np.ndarray:
    if column is None:
        return np.full(count, None, object)
    positions, texts = distinct_texts(column)
    return np.array([None if is_blank(text) else text for text in texts], object)[positions]


def _dates(
    named: dict[str, pd.Series], rows: pd.Index, source: InventorySource, notes: list[str]
) -> dict[str, np.ndarray]:
    """The range that all date columns allow."""
    earliest, latest, text = np.full((3, len(rows)), None, object)
    settings = [setting for setting in ("date", "after", "observed") if setting in named]
    for setting in settings:
        dates = read_dates(named[setting], source.day_first, name_of(source))
        notes += dates.notes
        if setting != "observed":
            earliest = _merge(earliest, dates.earliest, np.maximum)
        if setting != "after":
            latest = _merge(latest, dates.latest, np.minimum)
        if len(settings) > 1 and setting != "date":
            typed = pd.notna(dates.text)
            dates.text[typed] = f"{setting} " + dates.text[typed]
        text = _merge(text, dates.text, lambda one, other: one + "; " + other)
    clash = pd.notna(earliest) & pd.notna(latest)
    clash[clash] = earliest[clash] > latest[clash]
    if clash.any():
        what = "dates that contradict each other, and so count as unknown"
        notes.append(counted(pd.Series(text, rows)[clash], what))
        earliest[clash] = latest[clash] = None
    return {"earliest": earliest, "latest": latest, "date_text": text}


def _merge(one: np.ndarray, other: np.ndarray, combine: Callable[..., np.ndarray]) -> np.ndarray:
    """Whichever is not None, or both combined."""
    merged = np.where(pd.isna(one), other, one)
    both = pd.notna(one) & pd.notna(other)
    merged[both] = combine(one[both], other[both])
    return merged


def _accuracy(
    column: pd.Series | None, count: int, source: InventorySource, notes: list[str]
) -> np.ndarray:
    if column is None:
        return np.full(count, None, object)
    distance = metres(column, source.decimal, name_of(source))
    if len(wrong := unread(column, distance)):
        notes.append(counted(wrong, "a position accuracy that is no distance, and so is unknown"))
    return placing.only(distance, ~np.isnan(distance))


def _attributes(table: pd.DataFrame, decimal: str | None) -> list[str]:
    """Text stays text, so that codes keep their zeros. Decimal commas become points."""
    columns: dict[str, list] = {}
    for position, (name, column) in enumerate(table.items(), 1):
        values = column.astype(object).where(column.notna(), None).tolist()
        values = [v.strip() or None if isinstance(v, str) else v for v in values]
        if decimal == ",":
            values = with_points(values)
        columns[f"{name} ({position})" if name in columns else str(name)] = values
    if not columns:
        return ["{}"] * len(table)
    return [
        to_json(
            dict(zip(columns, row, strict=True)),
            inf_nan_mode="null",
            bytes_mode="hex",
        ).decode()
        for row in zip(*columns.values(), strict=True)
    ]


def _yes_no_columns(table: pd.DataFrame) -> list[str]:
    return [
        str(name)
        for name, column in table.items()
        if _PRESENCE.search(str(name))
        and {as_text(value).casefold() for value in column.astype(str).unique()}
        in ({"true", "false"}, {"0", "1"}, {"yes", "no"})
    ]
