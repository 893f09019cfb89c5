"""From times as written to numbered intervals of one length."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo

import numpy as np
import pandas as pd

from lsmdb.errors import InputError
from lsmdb.load.checksum import name_of
from lsmdb.load.rain.record import Readings
from lsmdb.load.rain.stamps import EPOCH, Stamps
from lsmdb.study.rain_source import DAY_S, RainSource, is_step, offset_name, zone_of

_SAMPLE = 1000  # of each gauge's differences, to find the step


@dataclass(frozen=True)
class Timeline:
    step_s: int
    origin_s: int
    timezone: str
    # For each stamp, its interval. The two differ in the hour that the clocks repeat.
    early: np.ndarray
    late: np.ndarray
    is_skipped: np.ndarray  # the clocks jumped over it
    is_astray: np.ndarray  # it falls between two steps


def find_timeline(stamps: Stamps, readings: list[Readings], source: RainSource) -> Timeline:
    name = name_of(source)
    known = np.isfinite(stamps.wall)
    wall, offset = np.where(known, stamps.wall, stamps.wall[known][0]), stamps.offset
    carried = offset[known & np.isfinite(offset)]
    if not source.timezone and len(carried) < known.sum():
        raise InputError(
            f"{name} has times without a time zone. Set `timezone`, such as "
            '"Europe/Rome" for local clock time, "+01:00" for standard time all year, or "UTC".'
        )
    timezone = source.timezone or offset_name(int(carried.min()))
    zone = zone_of(timezone)

    step_s = source.step_minutes and source.step_minutes * 60
    are_dates = stamps.is_date[known].all() and step_s in (None, DAY_S)
    is_daily = not np.ptp(wall % DAY_S) and (step_s == DAY_S if step_s else np.ptp(wall) > 0)
    if are_dates or is_daily:
        step_s = DAY_S
        standard = _standard_offset(zone, wall.max())
        early = late = wall - np.where(np.isnan(offset), standard, carried.min(initial=DAY_S))
    else:
        early, late = (_instants(wall, offset, zone, summer) for summer in (True, False))
    if not (are_dates or source.stamp):
        raise InputError(
            f'{name} does not say which interval a time stands for. Set stamp = "end" if the '
            'rain at 14:00 fell before then, as with most gauges and ERA5, or stamp = "start".'
        )
    is_skipped = np.isnan(early)
    early, late = (np.nan_to_num(times).astype(np.int64) for times in (early, late))
    step_s = step_s or _usual_step(early, readings, name)
    origin_s = int(np.bincount(early[known & ~is_skipped] % step_s, minlength=1).argmax())
    shift = int(source.stamp == "end" and not are_dates)
    intervals = ((times - origin_s) // step_s - shift for times in (early, late))
    is_astray = ((early % step_s != origin_s) | (late % step_s != origin_s)) & ~is_skipped
    return Timeline(
        step_s, origin_s, timezone, next(intervals), next(intervals), is_skipped, is_astray
    )


def _standard_offset(zone: tzinfo, wall: float) -> float:
    """The lesser of the offsets in January and July of that year."""
    year = (EPOCH + timedelta(seconds=wall)).year
    offsets = (zone.utcoffset(datetime(year, month, 1)) or timedelta() for month in (1, 7))
    return min(offsets).total_seconds()


def _instants(wall: np.ndarray, offset: np.ndarray, zone: tzinfo, summer: bool) -> np.ndarray:
    """UTC seconds; NaN for a time that the clocks jumped over."""
    instants = wall - offset
    if (naive := np.isnan(offset)).any():
        local = pd.DatetimeIndex(wall[naive].astype(np.int64).astype("datetime64[s]"))
        local = local.tz_localize(zone, np.full(len(local), summer), "NaT")
        instants[naive] = (local.tz_convert(UTC).tz_localize(None) - EPOCH).total_seconds()
    return instants


def _usual_step(instants: np.ndarray, readings: list[Readings], name: str) -> int:
    """The shortest time between readings that is not rare."""
    samples = []
    for each in readings:
        times = instants[each.stamps]
        steps = np.diff(times)
        if (steps <= 0).any():
            steps = np.diff(np.unique(times))
        samples.append(steps[:: len(steps) // _SAMPLE + 1])
    if not len(steps := np.concatenate(samples)):
        raise InputError(
            f"{name} has only one time for each place, which does not show the length of an "
            "interval. Set `step_minutes`."
        )
    step_s = int(np.quantile(steps, 0.1, method="lower"))
    if not is_step(step_s):
        raise InputError(
            f"{name} has readings {step_s / 60:g} minutes apart, but a step must be at least 15 "
            "minutes and divide a day. Sum them to such a step; or, if most readings are "
            "missing, set `step_minutes`."
        )
    return step_s
