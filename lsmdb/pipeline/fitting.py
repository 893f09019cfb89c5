"""The stage that fits and cross-validates a model on its feature table."""

from importlib.metadata import version

import numpy as np
import pandas as pd
from psycopg import Connection
from psycopg.types.json import Jsonb

import lsmdb
from lsmdb.db import frames
from lsmdb.db.ledger import Job
from lsmdb.learn import AdditiveClassifier, learner
from lsmdb.load.classes import find_class
from lsmdb.pipeline import tables
from lsmdb.validate import CommonTest, Validation, cross_validate

_PACKAGES = ("numpy", "scipy", "numba", "scikit-learn", "pygam", "rasterio", "pyogrio", "dbt-core")


def fit(connection: Connection, job: Job) -> None:
    settings, rain = job.settings, job.settings["rain"]
    labels = {
        name: frames.read_labels(connection, key) for name, key in job.group("classes").items()
    }
    samples = _read_samples(connection, job)
    rows = {
        prefix: tables.as_rows(
            each,
            tables.read_features(connection, job.parents[f"{prefix}features"], each["sample_id"]),
            settings["predictors"],
            labels,
        )
        for prefix, each in samples.items()
    }
    reference = {
        name: labels[name][find_class(label, labels[name], f"layers.{name}.reference")]
        for name, label in settings["reference"].items()
    }
    rising = [] if settings["free_rain"] else rain
    model = learner(
        settings["learner"], reference=reference, balance=True, increasing=rising, clamped=rain
    )
    own = rows[""]
    validation = cross_validate(
        model,
        **own,
        common=CommonTest(**rows["common_"]),
        ordinary=CommonTest(**rows["ordinary_"]) if rain else None,
        probe=lambda fitted: {name: fitted.steepest_rise(name) for name in rain},
        **{name: settings[name] for name in ("folds", "repeats", "draws", "seed")},
    )
    model.fit(own["X"], own["y"])

    connection.execute(
        "insert into lsm_core.fits values (%s, %s, %s)",
        [job.key, Jsonb(model.to_dict()), Jsonb(_versions(connection))],
    )
    _write_folds(connection, job, validation, samples)
    frames.write_frame(connection, "fold_metrics", job.key, validation.metrics)
    effects = model.effects()
    effects["lacks_evidence"] = effects["lacks_evidence"].fillna(False)
    frames.write_frame(connection, "effects", job.key, effects.reset_index(names="point_no"))
    for name in rain:
        _write_rain_term(connection, job, model, own["X"][name][own["y"]], validation.probes)
    [(drawn,)] = connection.execute(
        "select count(*) from lsm_core.samples where key = %s", [job.parents["samples"]]
    )
    undated = drawn - len(own["y"])
    notes = [f"Absences left out, as they found no day with rain data: {undated:,}."] * bool(
        undated
    )
    frames.write_notes(connection, job.key, [*notes, *model.notes_, *validation.notes])


def _read_samples(connection: Connection, job: Job) -> dict[str, pd.DataFrame]:
    """By the prefix of their roles: the model's own, the common test's, and absences on ordinary days."""
    samples = {
        prefix: tables.read_samples(
            connection, job.parents[f"{prefix}samples"], job.parents.get(f"{prefix}times")
        )
        for prefix in ("", "common_", "ordinary_")
        if f"{prefix}samples" in job.parents
    }
    if "ordinary_" in samples:
        samples["ordinary_"] = samples["ordinary_"].query("not is_landslide")
    every = pd.concat(samples, names=["prefix", None]).reset_index("prefix").reset_index(drop=True)
    every["group"] = tables.groups(every)
    if "times" in job.parents:
        failures = samples[""].query("is_landslide")["time"].to_numpy()
        every["period"] = tables.periods(every["time"].to_numpy(), failures)
    return {prefix: every[every["prefix"] == prefix].reset_index(drop=True) for prefix in samples}


def _write_folds(
    connection: Connection, job: Job, validation: Validation, samples: dict[str, pd.DataFrame]
) -> None:
    keys = ["scheme", "repeat", "fold"]
    common = dict(list(validation.common_held_out.groupby(keys)))
    ids, common_ids = (samples[prefix]["sample_id"].to_numpy() for prefix in ("", "common_"))
    types = ["uuid", "text", "int4", "int4", "int4[]", "float4[]", "float4[]", "int4[]", "float4[]"]
    with connection.cursor().copy("copy lsm_core.folds from stdin (format binary)") as copy:
        copy.set_types(types)
        for (scheme, repeat, fold), own in validation.held_out.groupby(keys):
            other = common.get((scheme, repeat, fold), own[:0])
            arrays = (
                ids[own["row"]],
                own["score"],
                own["slope_only_score"],
                common_ids[other["row"]],
                other["score"],
            )
            copy.write_row(
                (job.key, scheme, int(repeat), int(fold), *(each.tolist() for each in arrays))
            )


def _write_rain_term(
    connection: Connection,
    job: Job,
    model: AdditiveClassifier,
    at_failures: pd.Series,
    probes: pd.DataFrame,
) -> None:
    name = str(at_failures.name)
    spread = probes["value"][probes["name"] == name].astype(float).quantile([0.05, 0.95])
    threshold = model.steepest_rise(name)
    figures = [
        None if np.isnan(each) or np.isnan(threshold) else float(each)
        for each in (threshold, *spread)
    ]
    connection.execute(
        "insert into lsm_core.rain_terms values (%s, %s, %s, %s, %s, %s, %s, %s)",
        [
            job.key,
            name,
            *(each.tolist() for each in model.term_table(name)),
            float(at_failures.median()),
            *figures,
        ],
    )


def _versions(connection: Connection) -> dict[str, str]:
    [(postgresql, postgis)] = connection.execute(
        "select current_setting('server_version'), postgis_lib_version()"
    )
    packages = {name: version(name) for name in _PACKAGES}
    return {"lsmdb": lsmdb.__version__, "postgresql": postgresql, "postgis": postgis} | packages
