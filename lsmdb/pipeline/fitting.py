"""The stage that fits and cross-validates a model on its feature table."""

from importlib.metadata import version

import numpy as np
import pandas as pd
from psycopg import Connection
from psycopg.types.json import Jsonb

import lsmdb
from lsmdb.db import frames, tiles
from lsmdb.db.ledger import Job
from lsmdb.errors import InputError, suggest
from lsmdb.learn import learner
from lsmdb.load.classes import label_key
from lsmdb.pipeline.steps import BASELINE_SLOPE
from lsmdb.validate import cross_validate

_PACKAGES = ("numpy", "scipy", "numba", "scikit-learn", "pygam", "rasterio", "pyogrio", "dbt-core")


def fit(connection: Connection, job: Job) -> None:
    settings = job.settings
    samples = read_samples(connection, job.parents["samples"])
    features = read_features(connection, job.parents["features"], len(samples))
    labels = {
        name: frames.read_labels(connection, key) for name, key in job.group("classes").items()
    }
    table = features[settings["predictors"]].assign(
        **{name: pd.Categorical(features[name].map(each)) for name, each in labels.items()}
    )
    reference = {
        name: _find_class(name, label, labels[name])
        for name, label in settings["reference"].items()
    }
    model = learner(settings["learner"], reference=reference)
    is_landslide = samples["is_landslide"].to_numpy()
    validation = cross_validate(
        model,
        table,
        is_landslide,
        xy=samples[["x", "y"]].to_numpy(),
        # Landslides in one cell have the same predictors, so they share a fold.
        groups=samples["cell_id"].to_numpy(),
        slope=features[BASELINE_SLOPE].to_numpy(),
        folds=settings["folds"],
        repeats=settings["repeats"],
        seed=settings["seed"],
    )
    model.fit(table, is_landslide)

    connection.execute(
        "insert into lsm_core.fits values (%s, %s, %s)",
        [job.key, Jsonb(model.to_dict()), Jsonb(_versions(connection))],
    )
    _write_folds(connection, job, validation.held_out)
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
        "tile_id::bigint * 65536 + cell as cell_id "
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


def _find_class(layer: str, wanted: str, labels: dict[int, str]) -> str:
    for label in labels.values():
        if label_key(label) == label_key(wanted):
            return label
    hint = suggest(wanted, labels.values())
    raise InputError(f"layers.{layer}.reference: there is no class '{wanted}'. {hint}")


def _write_folds(connection: Connection, job: Job, held_out: pd.DataFrame) -> None:
    rows = [
        (
            job.key,
            scheme,
            int(repeat),
            int(fold),
            (part["row"] + 1).tolist(),
            part["score"].tolist(),
            part["slope_only_score"].tolist(),
        )
        for (scheme, repeat, fold), part in held_out.groupby(["scheme", "repeat", "fold"])
    ]
    with connection.cursor().copy("copy lsm_core.folds from stdin (format binary)") as copy:
        copy.set_types(["uuid", "text", "int4", "int4", "int4[]", "float4[]", "float4[]"])
        for row in rows:
            copy.write_row(row)


def _versions(connection: Connection) -> dict[str, str]:
    [(postgresql, postgis)] = connection.execute(
        "select current_setting('server_version'), postgis_lib_version()"
    )
    packages = {name: version(name) for name in _PACKAGES}
    return {"lsmdb": lsmdb.__version__, "postgresql": postgresql, "postgis": postgis} | packages
