"""Spatial and random cross-validation, beside a model of slope alone and a common test."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from hashlib import sha256
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.spatial import KDTree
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
class CommonTest:
    """Rows that are scored but never learnt from. The fields are as in `cross_validate`.

    A row is held out with its own group, or else with the nearest row of the training sample.
    """

    X: pd.DataFrame
    y: np.ndarray
    xy: np.ndarray
    groups: np.ndarray
    slope: np.ndarray


@dataclass(frozen=True)
class Validation:
    """The outcome of `cross_validate`. Repeats and folds count from 1."""

    # scheme, repeat, fold, row (position in X), score, slope_only_score. A fold that left nothing
    # to learn from has no rows.
    held_out: pd.DataFrame
    # The same for the rows of the common test.
    common_held_out: pd.DataFrame
    # scheme, metric (auroc, auroc_slope_only, auroc_without_flat; with a common test also
    # auroc_common, auroc_common_slope_only and auroc_common_without_flat), repeat, fold, value.
    # The value is NaN where a fold cannot be scored, and a note says why.
    metrics: pd.DataFrame
    notes: list[str]


@dataclass(frozen=True)
class _Fold:
    """Positions in the table of all rows: first the sample's, then the common test's."""

    train: np.ndarray
    test: np.ndarray

    @property
    def identity(self) -> tuple[bytes, bytes]:
        return sha256(self.train).digest(), sha256(self.test).digest()


def cross_validate(
    estimator: Any,
    X: pd.DataFrame,
    y: np.ndarray,
    *,
    xy: np.ndarray,
    groups: np.ndarray,
    slope: np.ndarray,
    common: CommonTest | None = None,
    folds: int = 5,
    repeats: int = 5,
    draws: int | None = None,
    seed: int = 0,
    n_jobs: int | None = None,
) -> Validation:
    """Score every row with copies of `estimator` that were fitted without its fold.

    `xy` holds metric coordinates and `slope` degrees. Rows with the same value in `groups` share a
    fold. With `draws`, all repeats are done on each of that many balanced draws from the rows.
    `n_jobs` threads fit the folds: by default one for a small table, else one for each core.
    """
    y, xy, groups, slope = np.asarray(y), np.asarray(xy), np.asarray(groups), np.asarray(slope)
    RandomFolds(folds, n_repeats=repeats, random_state=seed)  # checks the settings
    _check(len(X), y, xy, groups, slope, folds)
    own = len(X)
    if common is not None:
        X = pd.concat([X, common.X], ignore_index=True)
        y, groups, slope = (
            np.r_[y, common.y],
            np.r_[groups, common.groups],
            np.r_[slope, common.slope],
        )
        xy = np.vstack([xy, common.xy])
    y, groups = y.astype(bool), np.unique(groups, return_inverse=True)[1]

    parts = {}
    for draw, rows in enumerate(_draws(y[:own], draws, seed)):
        settings: dict[str, Any] = {"n_repeats": repeats, "random_state": seed + draw}
        partitions = {
            "spatial": KMeansFolds(folds, **settings).partitions(
                rows, y[rows], np.c_[xy, groups][rows]
            ),
            "random": RandomFolds(folds, **settings).partitions(rows, y[rows], groups[rows]),
        }
        partner = _partners(xy, groups, rows, own)
        for scheme, of_scheme in partitions.items():
            for repeat, partition in enumerate(of_scheme, start=draw * repeats + 1):
                for fold in range(folds):
                    held = partition == fold
                    test = np.r_[rows[held], own + np.flatnonzero(held[partner])]
                    parts[scheme, repeat, fold + 1] = _Fold(rows[~held], test)

    # As categories, labels are parsed once, and a fold can tell an absent class from a typo.
    X = X.astype({name: "category" for name, series in X.items() if holds_classes(series)})
    # A curve whatever the learner: a straight line in slope would be too easy to beat.
    models = [(estimator, X), (GAM(balance=True), pd.DataFrame({"slope": slope}))]
    distinct = {fold.identity: fold for fold in parts.values()}
    if n_jobs is None:
        n_jobs = -1 if own * X.shape[1] >= _MIN_VALUES_FOR_THREADS else 1
    with threadpool_limits(1):
        results = Parallel(n_jobs, prefer="threads")(
            delayed(_score_fold)(models, y, fold) for fold in distinct.values()
        )
    scores = dict(zip(distinct, results, strict=True))
    scored = {key: (fold.test, scores[fold.identity]) for key, fold in parts.items()}
    return _collect(scored, y, slope >= FLAT_BELOW_DEG, own)


def _draws(y: np.ndarray, draws: int | None, seed: int) -> Iterator[np.ndarray]:
    """All of the rarer class, and as many of the other. Without draws, all rows."""
    if draws is None:
        yield np.arange(len(y))
        return
    rarer, other = sorted([np.flatnonzero(y), np.flatnonzero(~y)], key=len)
    random = np.random.default_rng(seed)
    for _ in range(draws):
        yield np.sort(np.r_[rarer, random.choice(other, len(rarer), replace=False)])


def _partners(xy: np.ndarray, groups: np.ndarray, rows: np.ndarray, own: int) -> np.ndarray:
    """For each row of the common test, the position in `rows` of the row whose fold it shares."""
    member = np.full(groups.max() + 1, -1)
    member[groups[rows]] = np.arange(len(rows))
    partner = member[groups[own:]]
    alone = partner < 0
    partner[alone] = KDTree(xy[rows]).query(xy[own:][alone])[1]
    return partner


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
    models: list[tuple[Any, pd.DataFrame]], y: np.ndarray, fold: _Fold
) -> list[np.ndarray] | None:
    """Each model's scores for the test rows, or None if the training rows hold one class."""
    train = fold.train
    if y[train].all() or not y[train].any():
        return None
    return [
        clone(estimator).fit(X.take(train), y[train]).predict_proba(X.take(fold.test))[:, 1]
        for estimator, X in models
    ]


def _collect(
    scored: dict[tuple[str, int, int], tuple[np.ndarray, list[np.ndarray] | None]],
    y: np.ndarray,
    is_steep: np.ndarray,
    own: int,
) -> Validation:
    held_out, metrics, gaps = [], [], []
    for (scheme, repeat, fold), (test, scores) in scored.items():
        is_own = test < own
        # Each metric's rows, and which of the two models it is of.
        wanted = {
            "auroc": (is_own, 0),
            "auroc_slope_only": (is_own, 1),
            "auroc_without_flat": (is_own & is_steep[test], 0),
        }
        if len(y) > own:
            wanted |= {"auroc_common": (~is_own, 0), "auroc_common_slope_only": (~is_own, 1)}
            wanted["auroc_common_without_flat"] = ~is_own & is_steep[test], 0
        values = {
            metric: auroc(y[test[rows]], scores[model][rows]) if scores else np.nan
            for metric, (rows, model) in wanted.items()
        }
        metrics += [(scheme, metric, repeat, fold, value) for metric, value in values.items()]
        if not scores:
            gaps.append((scheme, "held all the landslides or all the absences, and have no model"))
            continue
        place = {"scheme": scheme, "repeat": repeat, "fold": fold, "row": test}
        held_out.append(pd.DataFrame(place | {"score": scores[0], "slope_only_score": scores[1]}))
        if np.isnan(values["auroc"]):
            gaps.append((scheme, "held only landslides or only absences, and have no AUROC"))
        elif np.isnan(values["auroc_without_flat"]):
            lack = f"lacked landslides or absences on slopes of {FLAT_BELOW_DEG:g}° or more"
            gaps.append((scheme, f"{lack}, and have no AUROC without flat ground"))

    rows, totals = (
        pd.concat(held_out, ignore_index=True),
        Counter(scheme for scheme, _, _ in scored),
    )
    of_common = rows[rows["row"] >= own]
    return Validation(
        held_out=rows[rows["row"] < own].reset_index(drop=True),
        common_held_out=of_common.assign(row=of_common["row"] - own).reset_index(drop=True),
        metrics=pd.DataFrame(metrics, columns=["scheme", "metric", "repeat", "fold", "value"]),
        notes=[
            f"Of {totals[scheme]} {scheme} folds, {count} {reason}."
            for (scheme, reason), count in Counter(gaps).items()
        ],
    )
