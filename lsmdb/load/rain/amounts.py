"""Readings as millimetres, and checks that they can be rain."""

from dataclasses import replace

import numpy as np

from lsmdb.errors import InputError
from lsmdb.load.checksum import name_of
from lsmdb.load.rain.record import Found, Readings, Remarks
from lsmdb.study.rain_source import RainSource, millimetres_per

_NOISE_MM = 0.005  # packed grids hold a dry cell as a hair more or less than 0
_FILLERS = np.array([999, 999.9, 999.99], np.float32)
_TIP_MM = 0.09  # less than a gauge can measure
_YEAR_H = 8766
_FIX = 'Set `unit`, such as "mm", "0.1 mm", "m" or "mm/h"'


def choose_unit(found: Found, source: RainSource) -> str:
    if source.unit:
        return source.unit
    for unit, place in found.units.items():
        if not millimetres_per(unit or ""):
            cause = f"is in '{unit}', which is no unit of rain" if unit else "states no unit"
            raise InputError(f"{place} {cause}. {_FIX}.")
    (unit, place), *others = found.units.items()
    for other, elsewhere in others:
        if millimetres_per(str(other), 60) != millimetres_per(str(unit), 60):
            raise InputError(
                f"{place} is in '{unit}', but {elsewhere} is in '{other}'. Make each a source of "
                "its own; or, if one is labelled wrongly, set `unit`."
            )
    return str(unit)


def most_possible_mm(hours: float) -> float:
    """Above the world records: about 200 mm in 15 minutes, 1,825 in a day, 26,500 in a year."""
    return 500 * hours / np.sqrt(min(hours, _YEAR_H))


def in_millimetres(readings: Readings, unit: str, step_s: int, remarks: Remarks) -> Readings:
    with np.errstate(over="ignore"):
        mm = readings.amounts * np.float32(millimetres_per(unit, step_s))
    if len(wrong := np.argwhere(mm > most_possible_mm(step_s / 3600))) == 0:
        high = np.argwhere(mm >= _FILLERS[0])
        wrong = high[np.isin(mm[tuple(high.T)], _FILLERS)]
    if len(wrong):
        row, site = wrong[0]
        raise InputError(
            f"{readings.where(row)}: {readings.amounts[row, site]:g} in '{unit}' is {mm[row, site]:g} "
            f"mm in {step_s / 3600:g} h, which cannot be rain. {_FIX}; or set `nodata`, if this "
            "number marks a missing reading."
        )
    if (negative := mm < 0).any():
        mm[negative] = np.where(mm[negative] > -_NOISE_MM, 0, np.nan)
        rows = np.nonzero(negative & np.isnan(mm))[0]
        remarks.add("Negative readings, taken as missing", rows, readings.where)
    return replace(readings, amounts=mm)


def require_plausible(
    series: list[np.ndarray], found: Found, source: RainSource, unit: str, step_s: int
) -> list[str]:
    """Refuse a record that cannot be rain in `unit`, and return notes on a doubtful one."""
    name = name_of(source)
    totals = np.array([np.nansum(values, dtype=float) for values in series])
    wettest = series[totals.argmax()]
    known = wettest[~np.isnan(wettest)]
    if not (count := sum(np.count_nonzero(~np.isnan(values)) for values in series)):
        raise InputError(f"{name} has no reading at all. Check `column`, `layer` and `nodata`.")

    changes = np.diff(wettest)[(wettest[1:] > 0) & (wettest[:-1] > 0)]
    if (rises := (changes > 0).sum()) >= 50 and rises > 5 * (changes < 0).sum():
        raise InputError(
            f"{name} holds running totals, as a counter or ERA5-Land does: its readings hardly "
            "ever fall. Give the rain of each interval, which is the difference between them."
        )
    hours = len(known) * step_s / 3600
    if hours and totals.max() > most_possible_mm(hours):
        raise InputError(
            f"{name}, read in '{unit}', has {totals.max():,.0f} mm in {hours:,g} h, which is more "
            f"than has ever fallen. {_FIX}."
        )
    peak = max(np.fmax.reduce(values, initial=0) for values in series)
    wet = np.count_nonzero(known)
    stated = {millimetres_per(unit or "", step_s) or 0 for unit in found.units}
    is_tiny = peak < 0.5 and (
        (np.count_nonzero((known > 0) & (known < _TIP_MM)) >= 10 and hours >= 30 * 24)
        or (wet and max(stated) > 10 * (millimetres_per(unit, step_s) or 0))
        or (wet >= 3 and peak < _TIP_MM and not found.lattice)
    )
    small = f"{name}, read in '{unit}', never has more than {peak:.2g} mm in an interval"
    if is_tiny:
        raise InputError(f"{small}, which is too little to be rain. {_FIX}.")

    notes = [f"{small}. Check `unit`."] if 0 < peak < _TIP_MM else []
    if gaps := sum(map(len, series)) - count:
        notes.append(f"Intervals without a reading, kept as gaps: {gaps:,} of {gaps + count:,}.")
        if not found.lattice and not any((values == 0).any() for values in series):
            notes.append("No reading is 0. If the files leave out dry intervals, add them as 0.")
    return notes
