"""Readings in any order as regular series, in which whatever is not known is NaN."""

from dataclasses import replace

import numpy as np

from lsmdb.errors import InputError
from lsmdb.load import limits
from lsmdb.load.rain.record import Readings, Remarks
from lsmdb.load.rain.timeline import Timeline

_RUN = 24  # so many readings in a row, all further apart than the step, have a step of their own
_FEW = 8  # and so have so many, if no two of them are neighbours
_MONTH_S = 28 * 86_400


def regular(
    readings: Readings, timeline: Timeline, room: int, remarks: Remarks
) -> tuple[int, np.ndarray]:
    """The first interval, and the amounts by interval and site. `room` is how many may be made."""
    _require_on_steps(readings, timeline)
    index = timeline.early[readings.stamps]
    readings = _through_repeated_hours(readings, index, timeline, remarks)
    rows = np.flatnonzero(~np.isnan(readings.amounts).all(axis=1))
    if not len(rows):
        return 0, readings.amounts[:0]
    index = index[rows]
    steps = np.diff(index)
    if (steps < 0).any():
        order = index.argsort(kind="stable")
        rows, index = rows[order], index[order]
        steps = np.diff(index)
    _require_one_step(readings, rows[1:][steps > 0], steps[steps > 0], timeline.step_s)

    first, shape = int(index[0]), (int(index[-1] - index[0]) + 1, readings.amounts.shape[1])
    limits.refuse_beyond(
        limits.RAIN_INTERVALS,
        limits.RAIN_INTERVALS - room + shape[0] * shape[1],
        "intervals or more",
        f"The rain up to {readings.where(rows[-1])}",
        "Look for a mistyped year, or cut the record down.",
    )
    amounts = readings.amounts[rows]
    series = np.full(shape, np.nan, np.float32)
    if steps.all():
        series[index - first] = amounts
        return first, series
    np.fmax.at(series, index - first, amounts)
    if len(wrong := np.argwhere(amounts < series[index - first])):
        one, site = wrong[0]
        other = np.flatnonzero((index == index[one]) & (amounts[:, site] > amounts[one, site]))[0]
        one, other = sorted([one, other])
        raise InputError(
            f"{readings.name} has two readings for one time: {amounts[one, site]:g} in "
            f"{readings.where(rows[one])}, and {amounts[other, site]:g} in "
            f"{readings.where(rows[other])}. Remove one. If the clocks went back then, set "
            '`timezone` to a name such as "Europe/Rome"; if they differ in gauge or hour, set '
            "`gauge`, `time` or `date_format`."
        )
    remarks.add("Repeated readings, counted once", rows[1:][steps == 0], readings.where)
    return first, series


def _require_on_steps(readings: Readings, timeline: Timeline) -> None:
    faults = {
        f"the clocks in {timeline.timezone} jumped over this time. If the gauge keeps standard "
        'time all year, set `timezone` to its offset, such as "+01:00"': timeline.is_skipped,
        f"this time falls between the others' steps of {timeline.step_s // 60} minutes. Correct "
        "it, check `timezone`, or make readings with another step a source of their own": (
            timeline.is_astray
        ),
    }
    for cause, flags in faults.items():
        rows = np.flatnonzero(flags[readings.stamps])
        if len(rows := rows[~np.isnan(readings.amounts[rows]).all(axis=1)]):
            raise InputError(f"{readings.where(rows[0])}: {cause}.")


def _through_repeated_hours(
    readings: Readings, index: np.ndarray, timeline: Timeline, remarks: Remarks
) -> Readings:
    """Where the clocks went back, move each time's second reading to the later hour in `index`."""
    doubtful = np.flatnonzero((timeline.early != timeline.late)[readings.stamps])
    if not len(doubtful):
        return readings
    is_forward = np.sign(np.diff(index)).sum() >= 0
    amounts, times = readings.amounts.copy(), index[doubtful]
    for time in np.unique(times):
        rows = doubtful[times == time][:: 1 if is_forward else -1]
        pairs = np.resize(amounts[rows[:2]], amounts[rows].shape)
        if len(rows) % 2 == 0 and np.array_equal(amounts[rows], pairs, equal_nan=True):
            index[rows[1::2]] = timeline.late[readings.stamps[rows[1::2]]]
        else:
            amounts[rows] = np.nan
            what = "Readings that fit either hour when the clocks went back, taken as missing"
            remarks.add(what, rows, readings.where)
    return replace(readings, amounts=amounts)


def _require_one_step(readings: Readings, rows: np.ndarray, steps: np.ndarray, step_s: int) -> None:
    """Refuse daily totals among hourly ones, which would pass for hours with gaps between them."""
    apart = np.flatnonzero(steps > 1)
    runs = apart[:-_RUN][apart[_RUN:] - apart[:-_RUN] == _RUN]
    is_monthly = len(steps) > 1 and steps.min() * step_s >= _MONTH_S
    if len(runs) or is_monthly or len(apart) == len(steps) >= _FEW:
        at = runs[0] if len(runs) else 0
        raise InputError(
            f"{readings.where(rows[at])}: from here on, readings are {steps[at] * step_s / 3600:g} "
            f"hours or so apart, but the record's step is {step_s / 3600:g}. A source has one step, "
            "of at most a day: make these a source of their own, or add the dry intervals as 0."
        )
