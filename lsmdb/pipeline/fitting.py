"""The stage that fits and cross-validates a model on its feature table."""

import json
from importlib.metadata import version
from typing import Any

import numpy as np
from psycopg import Connection
from psycopg.types.json import Jsonb

import lsmdb
from lsmdb import interpret
from lsmdb.db import frames
from lsmdb.db.ledger import Job
from lsmdb.errors import InputError
from lsmdb.learn import AdditiveClassifier
from lsmdb.pipeline import interpreting, tables
from lsmdb.pipeline.learners import make_learner
from lsmdb.pipeline.terms import write_terms
from lsmdb.pipeline.validating import validate

_PACKAGES = ("numpy", "scipy", "numba", "scikit-learn", "pygam", "rasterio", "pyogrio", "dbt-core")
# A jsonb value holds under 2^28 bytes.
_MOST_BYTES = 250_000_000


def fit(connection: Connection, job: Job) -> None:
    settings, rain = job.settings, job.settings["rain"]
    labels = frames.read_labels_of(connection, job.group("classes"))
    samples, rows = tables.read_tables(connection, job, labels)
    model = make_learner(settings, labels)
    own = rows[""]
    stations = interpret.stations(own["X"].drop(columns=settings["fitting_only"]))
    reader = interpreting.Reader(stations, rain, settings["every_repeat"], settings["seed"])
    validation = validate(connection, job, model, samples, rows, reader)
    places = np.c_[own["xy"], own["groups"]]
    model.fit(own["X"], own["y"], places=places)

    connection.execute(
        "insert into lsm_core.fits values (%s, %s, %s)",
        [job.key, Jsonb(model.to_dict(), _as_json), Jsonb(_versions(connection))],
    )
    readings = validation.probes
    interpreting.write_fold_readings(connection, job.key, model, own, reader, readings)
    interpreting.write_rain_terms(
        connection, job.key, model, own["X"][rain], own["y"], list(readings.values())
    )
    if model.screen is not None:
        interpreting.write_screening(connection, job.key, model, own["X"], own["y"], places)
    if isinstance(model, AdditiveClassifier):
        write_terms(connection, job, model, own["X"])
    [(drawn,)] = connection.execute(
        "select count(*) from lsm_core.samples where key = %s", [job.parents["samples"]]
    )
    undated = drawn - len(own["y"])
    notes = [f"Absences left out, as they found no day with rain data: {undated:,}."] * bool(
        undated
    )
    frames.write_notes(connection, job.key, [*notes, *model.notes_, *validation.notes])


def _as_json(stored: dict[str, Any]) -> str:
    if len(text := json.dumps(stored)) > _MOST_BYTES:
        raise InputError(
            f"the model takes {len(text) / 1e6:,.0f} MB, and at most {_MOST_BYTES / 1e6:,.0f} MB can "
            "be stored. Give its forests fewer 'trees' or a larger 'min_leaf', or average fewer."
        )
    return text


def _versions(connection: Connection) -> dict[str, str]:
    [(postgresql, postgis)] = connection.execute(
        "select current_setting('server_version'), postgis_lib_version()"
    )
    packages = {name: version(name) for name in _PACKAGES}
    return {"lsmdb": lsmdb.__version__, "postgresql": postgresql, "postgis": postgis} | packages
