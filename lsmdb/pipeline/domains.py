"""The stage that finds a model's area of applicability, and stores it apart from its sample."""

import numpy as np
import pandas as pd
from psycopg import Connection
from psycopg.types.json import Jsonb

from lsmdb.db import frames
from lsmdb.db.ledger import Job
from lsmdb.pipeline import tables
from lsmdb.pipeline.fold_regions import read_fold_regions
from lsmdb.trust.applicability import Domain


def domain(connection: Connection, job: Job) -> None:
    fit = job.parents["fit"]
    [(kept,)] = connection.execute(
        "select model -> 'kept' from lsm_core.fits where key = %s", [fit]
    )
    offered = job.settings["predictors"]
    names = [name for name in offered if name in kept] or offered
    labels = {
        name: frames.read_labels(connection, key)
        for name, key in job.group("classes").items()
        if name in names
    }
    ids, folds = _folds(connection, job)
    X = tables.read_features(connection, job.parents["features"], ids, np.float32)[names]
    X = X.assign(**{name: X[name].map(each).astype("category") for name, each in labels.items()})
    importance = connection.execute(
        "select predictor, value from lsm_core.importance where key = %s and measure = 'permutation'",
        [fit],
    )
    found = Domain.of(X, dict(importance.fetchall()), folds)
    del X
    connection.execute(
        "insert into lsm_core.domains values (%s, %s, %s, %s, %s, %b)",
        [
            job.key,
            found.predictors,
            Jsonb(found.labels),
            found.weights,
            found.radius,
            found.rows.astype("<f4", copy=False).data.cast("B"),
        ],
    )


def _folds(connection: Connection, job: Job) -> tuple[pd.Series, np.ndarray]:
    """The sample's ids, and the fold of each."""
    samples = tables.read_samples(connection, job.parents["samples"], job.parents.get("times"))
    # A landslide's cells stay together, as in validation: they are each other's nearest rows.
    places = samples[["x", "y"]].groupby(tables.groups(samples)).transform("mean")
    regions = read_fold_regions(connection, job.parents["fit"])
    return samples["sample_id"].copy(), regions.at(*places.to_numpy().T)


def read_domain(connection: Connection, key: str) -> Domain:
    [(predictors, labels, weights, radius, rows)] = connection.execute(
        "select predictors, labels, weights, radius, training_rows "
        "from lsm_core.domains where key = %s",
        [key],
        binary=True,
    )
    rows = np.frombuffer(rows, "<f4").reshape(-1, len(predictors))
    return Domain(predictors, labels, weights, radius, rows)
