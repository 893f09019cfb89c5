"""Gauge tables, whether long, wide or one file a gauge, as each gauge's readings."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from lsmdb.errors import InputError
from lsmdb.load.numerals import parse_numbers
from lsmdb.load.rain import columns
from lsmdb.load.rain.gauges import ONLY_GAUGE, Gauges, gauges_within, place_columns, read_gauges
from lsmdb.load.rain.record import Found, Readings, Remarks
from lsmdb.load.rain.sheets import Sheet, distinct, read_sheets
from lsmdb.load.rain.stamps import Stamps, join_cells, read_stamps
from lsmdb.load.tables import TOTAL
from lsmdb.load.text import is_blank, label_key
from lsmdb.study.rain_source import RainSource

_TRACE = re.compile(r"t|tr\.?|traces?|微量|< ?0[.,](0\d*|[12]0*)", re.IGNORECASE)
_WORDS = re.compile(r"[^\W\d]\D*")  # such as 'Total'
_STRAY = 0.01  # the share of a file that may be unreadable, and so missing
Part = tuple[Sheet, str, np.ndarray, np.ndarray, np.ndarray]  # column, lines, stamps, amounts


def read_tables(paths: list[Path], source: RainSource, remarks: Remarks) -> Found:
    gauges = read_gauges(source)
    sheets = read_sheets(paths, source, partial(columns.is_header, time=source.time))
    if not (gauges or source.location):
        gauges = _gauges_in(sheets, source)
    all_stamps: list[Stamps] = []
    parts: dict[str, list[Part]] = {}
    units: dict[str | None, str] = {}
    for sheet in sheets:
        name = str(sheet.paths[0])
        times, gauge, rain = _layout(sheet, source, gauges, remarks)
        stamps, positions = _stamps(sheet, times, source)
        lines = _dated_lines(sheet, times, np.isnan(stamps.wall)[positions], list(rain), remarks)
        numbers = _numbers(sheet, list(rain), lines, source, remarks)
        positions += sum(len(earlier.wall) for earlier in all_stamps)
        all_stamps.append(stamps)
        for column, key in rain.items():
            unit = None if key == label_key(column) else columns.split_unit(column)[1]
            units.setdefault(unit, f"{name}, column '{column}'")
            for owner, own in [(key, lines)] if key else _owners(sheet, lines, gauge, gauges):
                part = sheet, column, own, positions[own], numbers[sheet.column(column)[own]]
                parts.setdefault(owner, []).append(part)
    if not any(len(part[2]) for each in parts.values() for part in each):
        raise InputError(f"{paths[0]} has no readings below its header. Check the file and `time`.")
    if gauges:
        sites = gauges.sites(keys := sorted(parts))
        unused = gauges.table.site[~gauges.table.key.isin(keys)]
        remarks.add("Gauges without readings, left out", unused.tolist())
    elif len(keys := list(parts)) > 1:
        raise InputError(
            f"{paths[0]} has several gauges, such as '{keys[0]}' and '{keys[1]}', but `location` "
            "is for one. Set `gauges` to a table of their ids and coordinates."
        )
    else:
        sites = pd.DataFrame([[ONLY_GAUGE, *(source.location or ())]], None, ["site", "lon", "lat"])
    readings = [_readings(site, parts[key]) for site, key in zip(sites.site, keys, strict=True)]
    return Found(Stamps.joined(all_stamps), readings, sites, units)


def _gauges_in(sheets: list[Sheet], source: RainSource) -> Gauges:
    """From tables that give a gauge and its coordinates on every row."""
    frames = []
    for sheet in sheets:
        name = str(sheet.paths[0])
        places = place_columns(sheet.header, source, name)
        if not (gauge := columns.gauge_column(sheet.header, source, "id", name)):
            raise InputError(
                f"{name} has coordinates, but no column that plainly names the gauge. Set `gauge`, "
                "or `location` if there is only one."
            )
        cells = [sheet.column(column) for column in (gauge, *places)]
        first = distinct(cells, len(sheet.texts))[1]
        texts = sheet.texts[np.column_stack([column[first] for column in cells])]
        frames.append(pd.DataFrame(texts, sheet.labels(first), [gauge, *places], object))
    return gauges_within(pd.concat(frames).fillna(""), source, str(sheets[0].paths[0]))


def _layout(
    sheet: Sheet, source: RainSource, gauges: Gauges | None, remarks: Remarks
) -> tuple[list[str], str | None, dict[str, str | None]]:
    """The columns of times, that of the gauge, and those of rain with any gauge that they name."""
    name = str(sheet.paths[0])
    times = columns.time_columns(sheet.header, source, name)
    gauge = columns.gauge_column(sheet.header, source, gauges.column if gauges else None, name)
    others = [column for column in sheet.header if column not in (*times, gauge)]
    rain: dict[str, str | None] = {}
    if gauges and not gauge:
        for column in [columns.rain_column(others, source, name)] if source.column else others:
            for key in map(label_key, (columns.split_unit(column)[0], column)):
                if key in gauges.keys:
                    rain[column] = key
    if rain:
        unused = [f"'{column}' in {name}" for column in others if column not in rain]
        remarks.add("Columns that are not read as gauges", unused)
    else:
        rain[columns.rain_column(others, source, name)] = None
    if twice := [column for column in (*times, *rain) if sheet.header.count(column) > 1]:
        raise InputError(f"{name} has several columns named '{twice[0]}'. Rename all but one.")
    return times, gauge, rain


def _stamps(sheet: Sheet, times: list[str], source: RainSource) -> tuple[Stamps, np.ndarray]:
    """The distinct times, and which of them each line has."""
    cells = [sheet.column(column) for column in times]
    positions, first = distinct(cells, len(sheet.texts))
    parts = np.column_stack([sheet.texts[column[first]] for column in cells])
    texts = parts[:, 0] if len(times) == 1 else [join_cells(row) for row in parts.tolist()]
    typed = pd.Series(texts, sheet.labels(first), object, ", ".join(times))
    return read_stamps(typed, source, str(sheet.paths[0])), positions


def _dated_lines(
    sheet: Sheet, times: list[str], undated: np.ndarray, rain: list[str], remarks: Remarks
) -> np.ndarray:
    """The lines that have a time. The others may be footers and strays, but no more."""

    def typed(line: int) -> str:
        return " ".join(sheet.texts[sheet.column(column)[line]] for column in times).strip()

    def shown(line: int) -> str:
        return f"'{typed(line)[:60]}' in {sheet.where(line)}"

    lines = np.flatnonzero(undated)
    lines = lines[(sheet.texts[sheet.cells[:, lines]] != "").any(axis=0)]
    cells = sheet.texts[np.array([sheet.column(column)[lines] for column in rain])]
    lost = lines[np.vectorize(_is_figure, [bool])(cells).any(axis=0)]
    leading = sheet.texts[sheet.cells[0, lost]]
    lost = lost[
        np.array(
            [
                not (_WORDS.fullmatch(typed(line)) or TOTAL.fullmatch(text))
                for line, text in zip(lost, leading, strict=True)
            ],
            bool,
        )
    ]
    if (line := _first_beyond_strays(sheet, lost)) is not None:
        raise InputError(
            f"{sheet.where(line)}: '{typed(line)[:60]}' cannot be read as a day or a time. "
            "Correct it, or set `time`, `day_first` or `date_format`, such as '%d/%m/%Y %H:%M'."
        )
    remarks.add("Rows without a readable time, left out", lines, shown)
    return np.flatnonzero(~undated)


def _is_figure(text: str) -> bool:
    return text.lstrip("-.,")[:1].isdigit()


def _first_beyond_strays(sheet: Sheet, lines: np.ndarray) -> int | None:
    """The first of `lines` in a file that has too many of them."""
    bounds = lines.searchsorted(sheet.starts)
    files = np.flatnonzero(np.diff(bounds) > _STRAY * np.diff(sheet.starts))
    return int(lines[bounds[files[0]]]) if len(files) else None


def _numbers(
    sheet: Sheet, rain: list[str], lines: np.ndarray, source: RainSource, remarks: Remarks
) -> np.ndarray:
    """The reading that each of the sheet's texts stands for."""
    cells = np.column_stack([sheet.column(column)[lines] for column in rain]).ravel()
    first = distinct([cells], len(sheet.texts))[1]
    used = cells[first]
    typed = pd.Series(sheet.texts[used], sheet.labels(lines[first // len(rain)]), object)
    is_trace = np.array([bool(_TRACE.fullmatch(text)) for text in typed], bool)
    parsed, _ = parse_numbers(typed.mask(is_trace, "0"), source.decimal, str(sheet.paths[0]))
    numbers = np.full(len(sheet.texts), np.nan, np.float32)
    with np.errstate(over="ignore"):
        numbers[used] = np.where(parsed == source.nodata, np.nan, parsed)

    def having(flags: np.ndarray) -> np.ndarray:
        return np.flatnonzero(np.isin(cells, used[flags], kind="table") if flags.any() else [])

    def shown(cell: int) -> str:
        return f"'{sheet.texts[cells[cell]][:60]}' in {sheet.where(lines[cell // len(rain)])}"

    is_unread = np.isnan(parsed) & ~np.array([is_blank(text) for text in typed], bool)
    figures = having(
        is_unread & np.array([bool(re.match(r"(?!#).*\d", text)) for text in typed], bool)
    )
    if (line := _first_beyond_strays(sheet, at := lines[figures // len(rain)])) is not None:
        raise InputError(
            f"{shown(figures[at.searchsorted(line)])} is no plain number. Remove units and flags "
            "from the cells, or check `column` and `decimal`."
        )
    remarks.add("Readings that are no number, taken as missing", having(is_unread), shown)
    remarks.add("Traces, taken as 0 mm", having(is_trace), shown)
    return numbers


def _owners(
    sheet: Sheet, lines: np.ndarray, gauge: str | None, gauges: Gauges | None
) -> Iterator[tuple[str, np.ndarray]]:
    """Each gauge's key, with its lines."""
    if not gauge:
        files = np.split(lines, lines.searchsorted(sheet.starts[1:-1]))
        for path, own in zip(sheet.paths, files, strict=True):
            yield gauges.in_name(path) if gauges else ONLY_GAUGE, own
        return
    cells = sheet.column(gauge)[lines]
    positions, first = distinct([cells], len(sheet.texts))
    names = zip(sheet.texts[cells[first]], map(sheet.where, lines[first]), strict=True)
    keys = [gauges.in_cell(text, where) if gauges else label_key(text) for text, where in names]
    numbers, owners = pd.factorize(np.array(keys, object))
    owned = numbers[positions]
    groups = np.split(lines[owned.argsort(kind="stable")], np.bincount(owned).cumsum())
    yield from zip(owners, groups, strict=False)


def _readings(site: str, parts: list[Part]) -> Readings:
    def where(row: int) -> str:
        ends = np.cumsum([len(part[2]) for part in parts])
        number = int(ends.searchsorted(row, "right"))
        sheet, column, lines, _, _ = parts[number]
        return f"{sheet.where(lines[row - ends[number]])}, column '{column}'"

    stamps = np.concatenate([part[3] for part in parts])
    amounts = np.concatenate([part[4] for part in parts])
    return Readings(
        "The gauge" if site == ONLY_GAUGE else f"The gauge '{site}'",
        stamps,
        amounts[:, None],
        where,
    )
