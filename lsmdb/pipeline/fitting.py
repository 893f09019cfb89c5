"""The stage that fits and cross-validates a model on its feature table."""

from importlib.metadata import version
from typing import Any

import numpy as np
import pandas as pd
from psycopg import Connection
from psycopg.types.json import Jsonb
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

import lsmdb
from lsmdb.db import frames, tiles
from lsmdb.db.ledger import Job
from lsmdb.learn import learner
from lsmdb.load.classes import find_class
from lsmdb.pipeline.steps import BASELINE_SLOPE
from lsmdb.validate import CommonTest, Validation, cross_validate

_PACKAGES = ("numpy", "scipy", "numba", "scikit-learn", "pygam", "rasterio", "pyogrio", "dbt-core")


def fit(connection: Connection, job: Job) -> None:
    settings = job.settings
    labels = {
        name: frames.read_labels(connection, key) for name, key in job.group("classes").items()
    }
    samples = [
        read_samples(connection, job.parents[f"{prefix}samples"]) for prefix in ("", "common_")
    ]
    groups = np.split(_groups(pd.concat(samples, ignore_index=True)), [len(samples[0])])
    own, common = (
        _rows(each, read_features(connection, job.parents[role], len(each)), settings, labels)
        | {"groups": group}
        for each, role, group in zip(samples, ("features", "common_features"), groups, strict=True)
    )
    reference = {
        name: labels[name][find_class(label, labels[name], f"layers.{name}.reference")]
        for name, label in settings["reference"].items()
    }
    model = learner(settings["learner"], reference=reference, balance=True)
    options = {name: settings[name] for name in ("folds", "repeats", "draws", "seed")}
    validation = cross_validate(model, **own, common=CommonTest(**common), **options)
    model.fit(own["X"], own["y"])

    connection.execute(
        "insert into lsm_core.fits values (%s, %s, %s)",
        [job.key, Jsonb(model.to_dict()), Jsonb(_versions(connection))],
    )
    _write_folds(connection, job, validation)
    frames.write_frame(connection, "fold_metrics", job.key, validation.metrics)
    effects = model.effects()
    effects["lacks_evidence"] = effects["lacks_evidence"].fillna(False)
    frames.write_frame(connection, "effects", job.key, effects.reset_index(names="point_no"))
    frames.write_notes(connection, job.key, [*model.notes_, *validation.notes])


def read_samples(connection: Connection, key: tiles.Key) -> pd.DataFrame:
    """In the order of their ids, which count from 1 without gaps."""
    return frames.read_frame(
        connection,
        "select sample_id, is_landslide, ST_X(geom) as x, ST_Y(geom) as y, "
        "tile_id::bigint * 65536 + cell as cell_id, inventory, record_no "
        "from lsm_core.samples where key = %s order by sample_id",
        key,
    )


def read_features(connection: Connection, key: tiles.Key, samples: int) -> pd.DataFrame:
    """One row a sample and one column a predictor."""
    columns: dict[str, np.ndarray] = {}
    for predictor, sample_ids, values in connection.execute(
        "select predictor, sample_ids, cell_values from lsm_core.features where key = %s",
        [key],
        binary=True,
    ):
        if predictor not in columns:
            columns[predictor] = np.full(samples, np.nan)
        columns[predictor][np.array(sample_ids) - 1] = values
    return pd.DataFrame(columns)


def _rows(
    samples: pd.DataFrame, features: pd.DataFrame, settings: dict, labels: dict[str, dict[int, str]]
) -> dict[str, Any]:
    classes = {
        name: pd.Categorical(features[name].map(each), sorted(set(each.values())))
        for name, each in labels.items()
    }
    return {
        "X": features[settings["predictors"]].assign(**classes),
        "y": samples["is_landslide"].to_numpy(),
        "xy": samples[["x", "y"]].to_numpy(),
        "slope": features[BASELINE_SLOPE].to_numpy(),
    }


def _groups(samples: pd.DataFrame) -> np.ndarray:
    """Rows that share a landslide or a cell, directly or through others, share a group."""
    cell = pd.factorize(samples["cell_id"])[0]
    presences = samples[samples["is_landslide"]]
    landslide = len(samples) + presences.groupby(["inventory", "record_no"]).ngroup()
    links = (np.ones(len(presences)), (cell[presences.index], landslide))
    graph = coo_array(links, shape=(2 * len(samples),) * 2)
    return connected_components(graph, directed=False)[1][cell]


def _write_folds(connection: Connection, job: Job, validation: Validation) -> None:
    keys = ["scheme", "repeat", "fold"]
    common = dict(list(validation.common_held_out.groupby(keys)))
    types = ["uuid", "text", "int4", "int4", "int4[]", "float4[]", "float4[]", "int4[]", "float4[]"]
    with connection.cursor().copy("copy lsm_core.folds from stdin (format binary)") as copy:
        copy.set_types(types)
        for (scheme, repeat, fold), own in validation.held_out.groupby(keys):
            other = common.get((scheme, repeat, fold), own[:0])
            arrays = (
                own["row"] + 1,
                own["score"],
                own["slope_only_score"],
                other["row"] + 1,
                other["score"],
            )
            copy.write_row(
                (job.key, scheme, int(repeat), int(fold), *(each.tolist() for each in arrays))
            )


def _versions(connection: Connection) -> dict[str, str]:
    [(postgresql, postgis)] = connection.execute(
        "select current_setting('server_version'), postgis_lib_version()"
    )
    packages = {name: version(name) for name in _PACKAGES}
    return {"lsmdb": lsmdb.__version__, "postgresql": postgresql, "postgis": postgis} | packages
