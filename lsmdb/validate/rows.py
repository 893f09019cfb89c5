"""The rows of a validation: the sample, and those that are only scored, checked and in one table."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from lsmdb.errors import InputError
from lsmdb.learn.columns import holds_classes
from lsmdb.splits.lots import place_keys
from lsmdb.splits.regions import centroids


@dataclass(frozen=True)
class CommonTest:
    """Rows that are scored but never learnt from. The fields are as in `cross_validate`.

    In space, a row is held out with its own group, or else by its place. In time it is held out with
    its own period; if the sample lacks that period, with the sample's nearest moment; and if it has
    no time, with the sample's nearest row.
    """

    X: pd.DataFrame
    y: np.ndarray
    xy: np.ndarray
    groups: np.ndarray
    slope: np.ndarray
    time: np.ndarray | None = None
    period: np.ndarray | None = None
    home: np.ndarray | None = None
    cell: np.ndarray | None = None
    area: np.ndarray | pd.Categorical | None = None
    event: np.ndarray | pd.Categorical | None = None


@dataclass(frozen=True)
class Rows:
    """First the sample's rows, then the common test's, the ordinary ones and the independent ones."""

    X: pd.DataFrame
    y: np.ndarray
    xy: np.ndarray
    # Numbered from 0.
    groups: np.ndarray
    slope: np.ndarray
    # Both are NaN in rows without a time.
    time: np.ndarray
    period: np.ndarray
    cell: np.ndarray
    # These three keep a group of the sample whole.
    home: np.ndarray
    area: pd.Categorical
    event: pd.Categorical
    sample_end: int
    common_end: int
    ordinary_end: int
    independent: dict[str, range]


def stack_rows(
    sample: CommonTest,
    common: CommonTest | None,
    ordinary: CommonTest | None,
    independent: Mapping[str, CommonTest],
    folds: int,
) -> Rows:
    named = {"": sample, "common.": common, "ordinary.": ordinary}
    named |= {f"independent[{name!r}].": each for name, each in independent.items()}
    given = {prefix: part for prefix, part in named.items() if part is not None}
    ends = np.cumsum([0 if part is None else len(part.X) for part in named.values()]).tolist()
    parts = [_checked(part, prefix) for prefix, part in given.items()]
    _require_enough(parts[0]["y"], parts[0]["groups"], folds)
    if ordinary is not None and np.any(ordinary.y):
        raise InputError("The ordinary rows must all be absences, but some are landslides.")
    arrays = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    if all(part.time is None for part in given.values()):
        arrays["time"] = arrays["period"] = np.broadcast_to(np.nan, ends[-1])  # takes no room
    groups = np.unique(arrays["groups"][: ends[2]], return_inverse=True)[1]
    # An independent row is a group of its own, and so has no say in the others' folds.
    groups = arrays["groups"] = np.r_[groups, groups.max() + 1 + np.arange(ends[-1] - ends[2])]
    if sample.home is None:
        arrays["home"] = centroids(arrays["xy"], groups)[groups]
    # A group follows one of its landslides, chosen by place: all designs then choose the same.
    in_order = np.lexsort([place_keys(arrays["home"]), ~arrays["y"], groups])
    leader = in_order[groups[in_order].searchsorted(groups)]
    arrays["home"] = arrays["home"][leader]
    area, event, row = _labels(given, "area"), _labels(given, "event"), np.arange(len(leader))
    # A dated absence that is only scored stays in the event whose rain it has.
    stays = (row >= ends[0]) & ~arrays["y"] & ~np.isnan(arrays["time"]) & event.notna()

    X = pd.concat([part.X for part in given.values()], ignore_index=True)
    # As categories, labels are parsed once, and a fold can tell an absent class from a typo.
    X = X.astype({name: "category" for name, series in X.items() if holds_classes(series)})
    return Rows(
        X,
        **arrays,
        area=area[leader],
        event=event[np.where(stays, row, leader)],
        sample_end=ends[0],
        common_end=ends[1],
        ordinary_end=ends[2],
        independent=dict(zip(independent, map(range, ends[2:], ends[3:]), strict=True)),
    )


def _labels(given: Mapping[str, CommonTest], name: str) -> pd.Categorical:
    parts = []
    for prefix, part in given.items():
        values = getattr(part, name)
        if values is not None and np.shape(values) != (len(part.X),):
            raise InputError(f"{prefix}{name} must hold one label for each row of X.")
        labels = pd.Series(np.nan, range(len(part.X))) if values is None else pd.Series(values)
        parts.append(labels.astype("category").cat.rename_categories(str))
    names = sorted({each for part in parts for each in part.cat.categories})
    codes = [part.cat.set_categories(names).cat.codes for part in parts]
    return pd.Categorical.from_codes(np.concatenate(codes), pd.Index(names))


def _checked(part: CommonTest, prefix: str) -> dict[str, np.ndarray]:
    if (part.time is None) != (part.period is None):
        raise InputError(f"Give both {prefix}time and {prefix}period, or neither.")
    rows = len(part.X)
    arrays = {"time": np.full(rows, np.nan), "period": np.full(rows, np.nan)}
    optional = [name for name in (*arrays, "home", "cell") if getattr(part, name) is not None]
    for name in ("y", "xy", "groups", "slope", *optional):
        values = arrays[name] = np.asarray(getattr(part, name))
        if values.shape != (shape := (rows, 2) if name in ("xy", "home") else (rows,)):
            raise InputError(
                f"{prefix}{name} must have shape {shape} to match X, not {values.shape}."
            )
        if pd.isna(values).any():
            raise InputError(f"{prefix}{name} is missing (NaN) in some rows. Drop those rows.")
        if name in ("time", "period") and values.dtype.kind not in "iuf":
            raise InputError(f"{prefix}{name} must hold numbers, not {values.dtype}.")
    if not np.isin(arrays["y"], [0, 1]).all():
        raise InputError(
            f"{prefix}y must be true or 1 for a landslide, and false or 0 for an absence."
        )
    cell = place_keys(arrays["xy"]) if part.cell is None else arrays["cell"].astype(np.uint64)
    return {"home": arrays["xy"]} | arrays | {"y": arrays["y"].astype(bool), "cell": cell}


def _require_enough(y: np.ndarray, groups: np.ndarray, folds: int) -> None:
    for what, rows in (("landslides", y), ("absences", ~y)):
        if (count := len(np.unique(groups[rows]))) < folds:
            fewer = f", or set folds to {count}" if count >= 2 else ""
            raise InputError(
                f"Cross-validation in {folds} folds needs at least {folds} separate {what}, but "
                f"the sample has {count}. Add {what}{fewer}."
            )
