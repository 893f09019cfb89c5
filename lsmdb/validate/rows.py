"""The rows of a validation: the sample, and those that are only scored, checked and in one table."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from lsmdb.errors import InputError
from lsmdb.learn.columns import holds_classes


@dataclass(frozen=True)
class CommonTest:
    """Rows that are scored but never learnt from. The fields are as in `cross_validate`.

    In space, a row is held out with its own group, or else with the nearest row of the training
    sample. In time it is held out with its own period; if the sample lacks that period, with the
    sample's nearest moment; and if it has no time, with the same row as in space.
    """

    X: pd.DataFrame
    y: np.ndarray
    xy: np.ndarray
    groups: np.ndarray
    slope: np.ndarray
    time: np.ndarray | None = None
    period: np.ndarray | None = None


@dataclass(frozen=True)
class Rows:
    """First the sample's rows, then the common test's, then the ordinary ones."""

    X: pd.DataFrame
    y: np.ndarray
    xy: np.ndarray
    # Numbered from 0.
    groups: np.ndarray
    slope: np.ndarray
    # Both are NaN in rows without a time.
    time: np.ndarray
    period: np.ndarray
    sample_end: int
    common_end: int


def stack_rows(
    sample: CommonTest, common: CommonTest | None, ordinary: CommonTest | None, folds: int
) -> Rows:
    given = {"": sample, "common.": common, "ordinary.": ordinary}
    parts = [_checked(part, prefix) for prefix, part in given.items() if part is not None]
    _require_enough(parts[0]["y"], parts[0]["groups"], folds)
    if ordinary is not None and np.any(ordinary.y):
        raise InputError("The ordinary rows must all be absences, but some are landslides.")
    arrays = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    arrays["groups"] = np.unique(arrays["groups"], return_inverse=True)[1]
    X = pd.concat([part.X for part in given.values() if part is not None], ignore_index=True)
    # As categories, labels are parsed once, and a fold can tell an absent class from a typo.
    X = X.astype({name: "category" for name, series in X.items() if holds_classes(series)})
    common_end = len(X) - (0 if ordinary is None else len(ordinary.X))
    return Rows(X, **arrays, sample_end=len(sample.X), common_end=common_end)


def _checked(part: CommonTest, prefix: str) -> dict[str, np.ndarray]:
    if (part.time is None) != (part.period is None):
        raise InputError(f"Give both {prefix}time and {prefix}period, or neither.")
    rows = len(part.X)
    arrays = {"time": np.full(rows, np.nan), "period": np.full(rows, np.nan)}
    for name in ("y", "xy", "groups", "slope", *(() if part.time is None else arrays)):
        values = arrays[name] = np.asarray(getattr(part, name))
        if values.shape != (shape := (rows, 2) if name == "xy" else (rows,)):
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
    return arrays | {"y": arrays["y"].astype(bool)}


def _require_enough(y: np.ndarray, groups: np.ndarray, folds: int) -> None:
    for what, rows in (("landslides", y), ("absences", ~y)):
        if (count := len(np.unique(groups[rows]))) < folds:
            fewer = f", or set folds to {count}" if count >= 2 else ""
            raise InputError(
                f"Cross-validation in {folds} folds needs at least {folds} separate {what}, but "
                f"the sample has {count}. Add {what}{fewer}."
            )
