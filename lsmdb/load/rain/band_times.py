"""The time of each band of a grid: from a NetCDF time axis, its description or the file's name."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
from rasterio.io import DatasetReader

from lsmdb.errors import InputError
from lsmdb.load.mosaic import opened
from lsmdb.load.rain.stamps import EPOCH, Stamps, read_stamps, to_minute
from lsmdb.study.rain_source import DAY_S, RainSource, is_step, offset_of

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": DAY_S}
_SINCE = re.compile(
    r"(s|sec|second|min|minute|h|hr|hour|d|day)s? since (\d+)-(\d+)-(\d+)"
    r"(?:[ t]+(\d+)(?::(\d+))?(?::([\d.]+))?)? *(.*)"
)
_CALENDARS = {"standard", "gregorian", "proleptic_gregorian"}
_IN_NAME = re.compile(
    r"(?<!\d)((?:18|19|2\d)\d\d)[-._]?([01]\d)[-._]?([0-3]\d)"
    r"(?:[-._t ]?([0-2]\d)(?:[-._:h]?([0-5]\d)(?:[-._:]?00)?)?(z|(?<=:\d\d)[+-]\d\d:?\d\d)?)?(?!\d)",
    re.IGNORECASE,
)
_DIGITS = {"Y": r"\d{4}", "j": r"\d{3}", "b": r"[^\W\d]{3}", "B": r"[^\W\d]+", "z": r"\S+"}


def band_times(path: Path, file: DatasetReader, source: RainSource) -> tuple[Stamps, int | None]:
    """If the file bounds its intervals, their starts and their length; else its times and None."""
    tags = file.tags()
    axes = [name for name in tags.get("NETCDF_DIM_EXTRA", "").strip("{}").split(",") if name]
    timed = [axis for axis in axes if " since " in tags.get(f"{axis}#units", "")]
    if not timed:
        return _from_labels(path, file, source), None
    axis = timed[0]
    for other in axes:
        if other != axis and not tags.get(f"NETCDF_DIM_{other}_DEF", "{1,").startswith("{1,"):
            raise InputError(
                f"{path} has several grids for each time, along '{other}'. Keep one of them."
            )
    numbers = np.array([file.tags(band)[f"NETCDF_DIM_{axis}"] for band in file.indexes], float)
    unit_s, zero_s, offset = _time_units(path, tags, axis)
    step_s = None
    if (bounds := _bounds(path, file, tags.get(f"{axis}#bounds"), numbers)) is not None:
        lengths = np.unique(to_minute(np.ptp(bounds, axis=1) * unit_s))
        # IMERG ends each interval a moment early, which rounding to the minute mends.
        if len(lengths) > 1 or not is_step(step_s := int(lengths[0])):
            raise InputError(
                f"{path} has intervals of {lengths[-1] / 3600:g} hours, but a record has one step, "
                "from 15 minutes to a day. Give the rain of each such interval."
            )
        numbers = bounds.min(axis=1)
    wall = to_minute(zero_s + numbers * unit_s)
    return Stamps(wall, np.full(len(wall), float(offset)), np.zeros(len(wall), bool)), step_s


def _time_units(path: Path, tags: dict[str, str], axis: str) -> tuple[int, float, int]:
    """The seconds in one unit, the time that is 0, and its offset from UTC."""
    units, calendar = tags[f"{axis}#units"], tags.get(f"{axis}#calendar", "standard").lower()
    match = _SINCE.fullmatch(units.strip().lower())
    offset = offset_of(re.sub(r"^(?=\d)", "+", match[8]) or "z") if match else None
    try:
        if not match or offset is None or calendar not in _CALENDARS:
            raise ValueError(units)
        year, month, day, hour, minute, second = (float(part or 0) for part in match.groups()[1:7])
        if year < 1583 and calendar != "proleptic_gregorian":  # counted in the Julian calendar
            raise ValueError(units)
        zero = EPOCH.replace(int(year), int(month), int(day)) - EPOCH
    except ValueError:
        raise InputError(
            f"{path} counts time in '{units}' on the {calendar} calendar, which gives no real "
            "dates. Convert it to such as 'hours since 1970-01-01' on the standard calendar."
        ) from None
    return _SECONDS[match[1][0]], zero.total_seconds() + hour * 3600 + minute * 60 + second, offset


def small_variable(path: Path, file: DatasetReader, name: str) -> np.ndarray | None:
    """A NetCDF variable of one or two dimensions, such as an axis."""
    if file.driver != "netCDF":
        return None
    try:
        with opened(path, f'NETCDF:"{path.absolute()}":{name}') as inside:
            return inside.read(1).astype(float)
    except InputError:  # programs that cut a file down often drop a variable and keep its name
        return None


def _bounds(
    path: Path, file: DatasetReader, name: str | None, numbers: np.ndarray
) -> np.ndarray | None:
    """Each band's start and end, if the file has them."""
    if not name or (bounds := small_variable(path, file, name)) is None:
        return None
    if bounds.shape != (len(numbers), 2) or not np.ptp(bounds, axis=1).all():
        return None
    # GDAL may turn the rows upside down, as it does a map's.
    return bounds[bounds.min(axis=1).argsort()][numbers.argsort().argsort()]


def _from_labels(path: Path, file: DatasetReader, source: RainSource) -> Stamps:
    labels = [_time_in(text or "", source.date_format) for text in file.descriptions]
    if file.count == 1 and not labels[0]:
        labels = [_time_in(path.stem, source.date_format)]
    stamps = read_stamps(pd.Series(labels, file.indexes, object), source, str(path))
    if len(unread := np.flatnonzero(np.isnan(stamps.wall))):
        raise InputError(
            f"{path}, band {unread[0] + 1} has no single time. Put it in the band's description, or "
            "in the name of a file of one band, as in rain_2024-05-17T1400.tif; or set "
            "`date_format`."
        )
    return stamps


def _time_in(label: str, form: str | None) -> str:
    """The part of a name that is its time; empty if there is none, or several."""
    if form:
        pattern = re.sub("%(.)", lambda code: _DIGITS.get(code[1], r"\d\d?"), re.escape(form))
        return found[0] if len(found := re.findall(rf"(?<!\d){pattern}(?!\d)", label)) == 1 else ""
    if len(found := _IN_NAME.findall(label)) != 1:
        return ""
    year, month, day, hour, minute, zone = found[0]
    return f"{year}-{month}-{day}" + (f" {hour}:{minute or '00'}{zone}" if hour else "")
