"""Cross-validation in space and time, beside a model of slope alone and a common test."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, cpu_count, delayed
from threadpoolctl import threadpool_limits

from lsmdb.learn import GAM
from lsmdb.learn.subsets import prepare
from lsmdb.validate.draws import Protocol
from lsmdb.validate.planning import IN_TIME, plan
from lsmdb.validate.probes import Probe
from lsmdb.validate.results import Sink, Validation, collect
from lsmdb.validate.rows import CommonTest, stack_rows
from lsmdb.validate.scoring import Scorer

# In a smaller table a fit is mostly interpreter time, and threads only queue for the GIL.
_MIN_VALUES_FOR_THREADS = 30_000
# Each fit under way holds copies of its rows, and a GAM 150 bytes for each of their values.
_VALUES_AT_ONCE = 20_000_000


def cross_validate(
    estimator: Any,
    X: pd.DataFrame,
    y: np.ndarray,
    *,
    common: CommonTest | None = None,
    ordinary: CommonTest | None = None,
    independent: Mapping[str, CommonTest] | None = None,
    schemes: Sequence[str] = ("spatial", "random", *IN_TIME),
    folds: int = 5,
    repeats: int = 5,
    draws: int | None = None,
    seed: int = 0,
    block_m: float | None = None,
    buffer_m: float = 0,
    anchors: np.ndarray | None = None,
    natural_share: float | None = None,
    probe: Probe | None = None,
    sink: Sink | None = None,
    n_jobs: int | None = None,
    **columns: Any,
) -> Validation:
    """Score every row with copies of `estimator` that were fitted without its fold.

    `columns` say more of each row. Three are needed: `xy` holds metric coordinates, `slope` degrees,
    and rows with the same value in `groups` share a fold. The schemes in time need `time`, in
    seconds, and `period`, a whole number for each storm or year; those by name need `area` or
    `event`. `home` is the place that decides a row's fold, by default its group's centroid, and
    `cell` a whole number for its cell, by default taken from `xy`.

    Regions share out `anchors`, by default the sample's places. Samples with the same anchors, homes
    and seed have the same folds. `ordinary` holds absences on any day, among which false alarms are
    counted. `independent` holds other inventories by name, which test a fit on the whole sample.
    `natural_share` is the share of the area that landslides cover.

    With `draws`, all repeats are done on each of that many balanced draws from the rows.
    `probe` is shown each fold's model and rows. `sink` takes the held-out scores, fold by fold.
    `n_jobs` workers fit the folds: by default one for each core, or fewer for a small or huge table.
    """
    rows = stack_rows(CommonTest(X, y, **columns), common, ordinary, independent or {}, folds)
    protocol = Protocol(tuple(schemes), folds, repeats, draws, seed, block_m, buffer_m, anchors)
    table = prepare(estimator, rows.X, rows.y, np.c_[rows.xy, rows.groups])
    # From here on X serves only probes, which see the sample alone. So the stacked copy can go.
    rows = replace(rows, X=X.reset_index(drop=True).astype(rows.X.dtypes))
    # A curve whatever the learner: a straight line in slope would be too easy to beat.
    slopes = prepare(GAM(balance=True), rows.slope[:, None], rows.y)
    scorer, notes = Scorer(rows, table, slopes, probe, natural_share), list[str]()
    if n_jobs is None:
        most = cpu_count() if X.size >= _MIN_VALUES_FOR_THREADS else 1
        n_jobs = max(1, min(most, _VALUES_AT_ONCE // max(X.size, 1)))
    with threadpool_limits(1):
        results = Parallel(n_jobs, prefer="threads", return_as="generator")(
            delayed(scorer)(split) for split in plan(rows, protocol, notes)
        )
        is_balanced = bool(getattr(estimator, "balance", False))
        return collect(rows, chain.from_iterable(results), sink, is_balanced, notes)
