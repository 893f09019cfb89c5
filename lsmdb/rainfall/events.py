"""Rain events, after Melillo et al. (2015, 2018).

A series is millimetres per interval, with NaN for a missing reading. A gap adds no rain, and its
length counts towards the time that separates events. So that nobody takes it for dry weather,
every event says how many hours are missing in it.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

HOUR_S = 3600
_HAIR_MM = 1e-4  # float32 holds neither 0.2 nor a sum of such readings exactly
_FIRST_LOOK_S = 45 * 24 * HOUR_S


@dataclass(frozen=True)
class EventRules:
    """A spell without rain takes the season, in UTC, of the wet interval before it."""

    sensitivity_mm: float = 0.2  # a reading below this is dry
    isolated_mm: float = 0.2  # a reading up to this is dropped, if it stands alone …
    isolated_warm_h: float = 3  # … with this much dry time on both sides
    isolated_cold_h: float = 6
    sub_event_warm_h: float = 6  # dry time that separates sub-events
    sub_event_cold_h: float = 12
    sub_event_mm: float = 1  # a sub-event up to this total is dropped
    event_warm_h: float = 48  # dry time that separates events
    event_cold_h: float = 96
    warm_months: tuple[int, ...] = (5, 6, 7, 8, 9)


@dataclass(frozen=True)
class Event:
    """The last event before a cut."""

    start_s: int
    end_s: int
    duration_h: float
    total_mm: float
    dry_h: float  # from its end to the cut
    missing_h: float  # without readings, within it


def find_events(values: np.ndarray, first_s: int, step_s: int, rules: EventRules) -> pd.DataFrame:
    """Each event's `start_s`, `end_s`, `duration_h`, `total_mm` and `missing_h`, in order.

    `first_s` is the start of the first interval.
    """
    start, end, total = _events(values, first_s, step_s, rules)
    gaps = np.flatnonzero(np.isnan(values))
    return pd.DataFrame(
        {
            "start_s": first_s + start * step_s,
            "end_s": first_s + end * step_s,
            "duration_h": (end - start) * step_s / HOUR_S,
            "total_mm": total,
            "missing_h": (gaps.searchsorted(end) - gaps.searchsorted(start)) * step_s / HOUR_S,
        }
    )


def critical_event(
    values: np.ndarray, first_s: int, step_s: int, cut_s: int, rules: EventRules
) -> Event | None:
    """The last event in the intervals that end by `cut_s`, however long ago it was."""
    cut = int((cut_s - first_s) // step_s)
    stop = min(max(cut, 0), len(values))
    look = _FIRST_LOOK_S // step_s
    while True:
        skip = max(stop - look, 0)
        starts, ends, totals = _events(values[skip:stop], first_s + skip * step_s, step_s, rules)
        if len(starts) > 1 or not skip:  # an earlier event proves that the last one is whole
            break
        look *= 4
    if not len(starts):
        return None
    start, end = skip + int(starts[-1]), skip + int(ends[-1])
    start_s, end_s = first_s + start * step_s, first_s + end * step_s
    return Event(
        start_s,
        end_s,
        duration_h=(end_s - start_s) / HOUR_S,
        total_mm=float(totals[-1]),
        dry_h=(cut_s - end_s) / HOUR_S,
        missing_h=np.count_nonzero(np.isnan(values[start:end])) * step_s / HOUR_S,
    )


def storms(start_s: ArrayLike, end_s: ArrayLike) -> np.ndarray:
    """A number for each period, from 0 in order of time. Periods that overlap share one."""
    start, end = np.asarray(start_s), np.asarray(end_s)
    order = start.argsort(kind="stable")
    numbers = np.zeros(len(start), np.int64)
    numbers[order[1:]] = np.cumsum(start[order][1:] > np.maximum.accumulate(end[order])[:-1])
    return numbers


def _is_warm(seconds: np.ndarray, rules: EventRules) -> np.ndarray:
    months = seconds.astype("datetime64[s]").astype("datetime64[M]").astype(np.int64) % 12
    return np.array([month in rules.warm_months for month in range(1, 13)])[months]


def _events(
    values: np.ndarray, first_s: int, step_s: int, rules: EventRules
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each event's first interval, the one after its last, and its total."""
    wet = np.flatnonzero(values >= max(rules.sensitivity_mm - _HAIR_MM, _HAIR_MM))
    mm = values[wet].astype(np.float64)
    warm = _is_warm(first_s + wet * step_s, rules)

    def spells(warm_h: float, cold_h: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Runs of wet readings between such dry times: where each starts, its count and total."""
        is_first = np.ones(len(wet), bool)
        is_first[1:] = (np.diff(wet) - 1) * step_s >= np.where(warm[:-1], warm_h, cold_h) * HOUR_S
        first = np.flatnonzero(is_first)
        return first, np.diff(first, append=len(wet)), np.add.reduceat(mm, first)

    _, count, total = spells(rules.isolated_warm_h, rules.isolated_cold_h)
    keep = np.repeat((count > 1) | (total > rules.isolated_mm + _HAIR_MM), count)
    wet, mm, warm = wet[keep], mm[keep], warm[keep]

    _, count, total = spells(rules.sub_event_warm_h, rules.sub_event_cold_h)
    keep = np.repeat(total > rules.sub_event_mm + _HAIR_MM, count)
    wet, mm, warm = wet[keep], mm[keep], warm[keep]

    first, count, total = spells(rules.event_warm_h, rules.event_cold_h)
    return wet[first], wet[first + count - 1] + 1, total
