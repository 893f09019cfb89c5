"""Spatial and random cross-validation, beside a model of slope alone."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.base import clone
from threadpoolctl import threadpool_limits

from lsmdb.errors import InputError
from lsmdb.learn import GAM
from lsmdb.learn.columns import holds_classes
from lsmdb.metrics import auroc
from lsmdb.splits import KMeansFolds, RandomFolds

FLAT_BELOW_DEG = 5.0
# In a smaller table a fit is mostly interpreter time, and threads only queue for the GIL.
_MIN_VALUES_FOR_THREADS = 30_000


@dataclass(frozen=True)
class Validation:
    """The outcome of `cross_validate`. Repeats and folds count from 1."""

    # scheme, repeat, fold, row (position in X), score, slope_only_score. A fold that left nothing
    # to learn from has no rows.
    held_out: pd.DataFrame
    # scheme, metric (auroc, auroc_slope_only, auroc_without_flat), repeat, fold, value.
    # The value is NaN where a fold cannot be scored, and a note says why.
    metrics: pd.DataFrame
    notes: list[str]


def cross_validate(
    estimator: Any,
    X: pd.DataFrame,
    y: np.ndarray,
    *,
    xy: np.ndarray,
    groups: np.ndarray,
    slope: np.ndarray,
    folds: int = 5,
    repeats: int = 5,
    seed: int = 0,
    n_jobs: int | None = None,
) -> Validation:
    """Score every row with copies of `estimator` that were fitted without its fold.

    `xy` holds metric coordinates and `slope` degrees. Rows with the same value in `groups` share a
    fold. `n_jobs` threads fit the folds: by default one for a small table, else one for each core.
    """
    y, xy, groups, slope = np.asarray(y), np.asarray(xy), np.asarray(groups), np.asarray(slope)
    settings: dict[str, Any] = {"n_splits": folds, "n_repeats": repeats, "random_state": seed}
    spatial, random = KMeansFolds(**settings), RandomFolds(**settings)
    _check(len(X), y, xy, groups, slope, folds)
    y, groups = y.astype(bool), np.unique(groups, return_inverse=True)[1]
    partitions = {
        "spatial": spatial.partitions(X, y, np.column_stack([xy, groups])),
        "random": random.partitions(X, y, groups),
    }
    tests = {
        (scheme, repeat, fold + 1): np.flatnonzero(partition == fold)
        for scheme, of_scheme in partitions.items()
        for repeat, partition in enumerate(of_scheme, start=1)
        for fold in range(folds)
    }

    # As categories, labels are parsed once, and a fold can tell an absent class from a typo.
    X = X.astype({name: "category" for name, series in X.items() if holds_classes(series)})
    # A curve whatever the learner: a straight line in slope would be too easy to beat.
    models = [(estimator, X), (GAM(), pd.DataFrame({"slope": slope}))]
    distinct = {test.tobytes(): test for test in tests.values()}
    if n_jobs is None:
        n_jobs = -1 if X.size >= _MIN_VALUES_FOR_THREADS else 1
    with threadpool_limits(1):
        results = Parallel(n_jobs, prefer="threads")(
            delayed(_score_fold)(models, y, test) for test in distinct.values()
        )
    scores = dict(zip(distinct, results, strict=True))
    return _collect(tests, scores, y, slope >= FLAT_BELOW_DEG)


def _check(
    rows: int, y: np.ndarray, xy: np.ndarray, groups: np.ndarray, slope: np.ndarray, folds: int
) -> None:
    for name, values, shape in (
        ("y", y, (rows,)),
        ("xy", xy, (rows, 2)),
        ("groups", groups, (rows,)),
        ("slope", slope, (rows,)),
    ):
        if values.shape != shape:
            raise InputError(f"{name} must have shape {shape} to match X, not {values.shape}.")
        if pd.isna(values).any():
            raise InputError(f"{name} is missing (NaN) in some rows. Drop those rows.")
    if not np.isin(y, [0, 1]).all():
        raise InputError("y must be true or 1 for a landslide, and false or 0 for an absence.")
    for what, outcome in (("landslides", 1), ("absences", 0)):
        if (count := len(np.unique(groups[y == outcome]))) < folds:
            fewer = f", or set folds to {count}" if count >= 2 else ""
            raise InputError(
                f"Cross-validation in {folds} folds needs at least {folds} separate {what}, but "
                f"the sample has {count}. Add {what}{fewer}."
            )


def _score_fold(
    models: Iterable[tuple[Any, pd.DataFrame]], y: np.ndarray, test: np.ndarray
) -> list[np.ndarray] | None:
    """Each model's scores for the test rows, or None if the other rows hold one class."""
    train = np.delete(np.arange(len(y)), test)
    if y[train].all() or not y[train].any():
        return None
    return [
        clone(estimator).fit(X.take(train), y[train]).predict_proba(X.take(test))[:, 1]
        for estimator, X in models
    ]


def _collect(
    tests: Mapping[tuple[str, int, int], np.ndarray],
    scores: Mapping[bytes, list[np.ndarray] | None],
    y: np.ndarray,
    is_steep: np.ndarray,
) -> Validation:
    held_out, metrics, gaps = [], [], []
    for (scheme, repeat, fold), test in tests.items():
        values = [np.nan] * 3
        if (scored := scores[test.tobytes()]) is None:
            gaps.append((scheme, "held all the landslides or all the absences, and have no model"))
        else:
            score, slope_only = scored
            steep = is_steep[test]
            held_out.append(
                pd.DataFrame(
                    {
                        "scheme": scheme,
                        "repeat": repeat,
                        "fold": fold,
                        "row": test,
                        "score": score,
                        "slope_only_score": slope_only,
                    }
                )
            )
            values = [
                auroc(y[test], score),
                auroc(y[test], slope_only),
                auroc(y[test][steep], score[steep]),
            ]
            if np.isnan(values[0]):
                gaps.append((scheme, "held only landslides or only absences, and have no AUROC"))
            elif np.isnan(values[2]):
                gaps.append(
                    (
                        scheme,
                        f"lacked landslides or absences on slopes of {FLAT_BELOW_DEG:g}° or more, "
                        "and have no AUROC without flat ground",
                    )
                )
        names = ("auroc", "auroc_slope_only", "auroc_without_flat")
        for metric, value in zip(names, values, strict=True):
            metrics.append((scheme, metric, repeat, fold, value))

    totals = Counter(scheme for scheme, _, _ in tests)
    return Validation(
        held_out=pd.concat(held_out, ignore_index=True),
        metrics=pd.DataFrame(metrics, columns=["scheme", "metric", "repeat", "fold", "value"]),
        notes=[
            f"Of {totals[scheme]} {scheme} folds, {count} {reason}."
            for (scheme, reason), count in Counter(gaps).items()
        ],
    )
