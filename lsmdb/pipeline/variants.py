"""An experiment's variants, from the settings of its step and the pools in the database."""

import json
from datetime import UTC, datetime
from functools import cached_property
from hashlib import sha256
from threading import Lock
from typing import Any
from uuid import UUID

import numpy as np
import pandas as pd
from psycopg import Connection

from lsmdb.db import frames
from lsmdb.db.ledger import Job
from lsmdb.experiment.pool import Pool, Protocol
from lsmdb.experiment.trials import Choice, Trial
from lsmdb.learn.subsets import Table, prepare
from lsmdb.pipeline import tables
from lsmdb.pipeline.learners import make_learner
from lsmdb.pipeline.steps.experiments import TRUTH
from lsmdb.study.grids import VariantGrid

_RECORD = ["inventory", "record_no"]
# A duplicate is the landslide that stands for it.
_RECORDS = """
    select inventories.name as inventory, records.record_no,
        coalesce(winner_inventory, inventories.name) as winner_inventory,
        coalesce(winner_record_no, records.record_no) as winner_record_no,
        extract(epoch from earliest)::float8 as earliest,
        extract(epoch from latest)::float8 as latest
    from unnest(%s::text[], %s::uuid[]) as inventories (name, key)
    inner join lsm_core.records using (key)
    left join (select * from lsm_core.duplicates where key = %s) as duplicates
        on (duplicates.inventory, duplicates.record_no) = (inventories.name, records.record_no)
"""
_SELECTED = """
    select samples.sample_id
    from (select * from lsm_core.samples where key = %s and is_landslide offset 0) as samples
    where (inventory, record_no, tile_id, cell) in (
        select inventory, record_no, tile_id, cell from lsm_core.presences
        where key = %s and excluded_reason is null
    ) is true
"""


class Variants:
    """Pickles without its rows. Threads share the latest pools and tables."""

    def __init__(self, job: Job) -> None:
        self.job, settings = job, job.settings
        self.grid = VariantGrid(settings["axes"])
        self.protocol = Protocol(
            tuple(settings["schemes"]),
            settings["folds"],
            settings["repeats"],
            settings["seed"],
            tuple(settings["metrics"]),
        )
        self._lock = Lock()
        self._rows: dict[int, _Rows] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return _in_worker, (self.job,)

    def setup_no(self, number: int) -> int:
        return sum(level["offset"] for level in self.grid.levels(number))

    def setup(self, number: int) -> dict[str, Any]:
        return self.job.settings["setups"][self.setup_no(number)]

    def trial_keys(self, connection: Connection) -> list[UUID]:
        """For each variant, a hash of all that its results depend on, and of no other variant."""
        parents = self.job.parents
        [(versions, layers)] = connection.execute(
            "select array(select version from lsm_core.stages where stage = any(%s) order by stage), "
            "parents from lsm_core.products where key = %s",
            [["experiment", "features", "fit"], parents["common_features"]],
        )
        shared = [
            versions,
            vars(self.protocol),
            [parents.get(role) for role in ("common_samples", "common_times", "duplicates")],
        ]

        def of_setup(setup: dict[str, Any]) -> str:
            used = {*setup["learner"]["predictors"], TRUTH}
            inputs = {
                role: key
                for role, key in (layers | parents).items()
                if role.startswith(("layer:", "version:", "classes:"))
                and role.split(":")[-1] in used
            }
            pool = [parents.get(f"{role}:{setup['pool']}") for role in ("samples", "times")]
            return _hash([shared, inputs, setup | {"pool": pool}]).hex

        setups = [of_setup(each) for each in self.job.settings["setups"]]
        return [
            _hash([setups[self.setup_no(each)], self._selections(each), self._training(each)])
            for each in self.grid.numbers
        ]

    def pool(self, connection: Connection, number: int) -> Pool:
        with self._lock:
            return self._rows_of(connection, number).pool

    def trial(self, connection: Connection, number: int) -> Trial:
        """The variant, fitted on its whole sample."""
        setup = self.setup(number)
        with self._lock:
            rows = self._rows_of(connection, number)
            table, ground = rows.tables(setup["learner"])
            masks = [rows.selected(connection, key) for key in self._selections(number)]
        training = self._training(number)
        for name in training.keys() & {"since", "until"}:
            training[name] = datetime.fromisoformat(training[name]).replace(tzinfo=UTC).timestamp()
        presences = np.flatnonzero(np.logical_and.reduce([rows.is_presence, *masks]))
        choice = Choice(presences, setup["ratio"], **training)
        return Trial(rows.pool, table, choice, ground)

    def _rows_of(self, connection: Connection, number: int) -> "_Rows":
        if (pool := self.setup(number)["pool"]) not in self._rows:
            self._rows = dict(list(self._rows.items())[-1:])
            self._rows[pool] = _Rows(connection, self.job, pool, self.protocol)
        return self._rows[pool]

    def _selections(self, number: int) -> list[str]:
        pool, names = (
            self.setup(number)["pool"],
            [of["selection"] for of in self.grid.levels(number)],
        )
        return sorted({self.job.parents[f"selection:{pool}.{name}"] for name in names if name})

    def _training(self, number: int) -> dict[str, Any]:
        levels = [self.setup(number), self.job.settings, *self.grid.levels(number)]
        given = {name: value for each in levels for name, value in each["training"].items()}
        return {name: value for name, value in given.items() if value is not None}


_latest: list[Variants] = []


def _in_worker(job: Job) -> Variants:
    """A process keeps its rows from one task to the next."""
    variants = next((each for each in _latest if each.job == job), None) or Variants(job)
    _latest[:] = [variants]
    return variants


class _Rows:
    """The common test's rows, and then a pool's."""

    def __init__(self, connection: Connection, job: Job, pool: int, protocol: Protocol) -> None:
        self._key = job.parents[f"samples:{pool}"]
        samples, features = [], []
        for role in ("common_{}", f"{{}}:{pool}"):
            keys = [job.parents.get(role.format(each)) for each in ("samples", "times", "features")]
            samples.append(tables.read_samples(connection, str(keys[0]), keys[1]))
            features.append(
                tables.read_features(connection, str(keys[2]), samples[-1]["sample_id"])
            )
        self._samples = _with_records(connection, job, pd.concat(samples, ignore_index=True))
        self._samples["group"] = tables.groups(self._samples)
        self._features = pd.concat(features, ignore_index=True)
        self._labels = frames.read_labels_of(connection, job.group("classes"))
        self.pool = self._as_pool(protocol, len(samples[0]), "common_times" in job.parents)
        self._latest: tuple[dict[str, Any], tuple[Table, Table | None]] | None = None
        self._selected: dict[str, np.ndarray] = {}

    @cached_property
    def is_presence(self) -> np.ndarray:
        return self.pool.y & (np.arange(len(self.pool.y)) >= self.pool.common)

    def tables(self, learner: dict[str, Any]) -> tuple[Table, Table | None]:
        """All rows. With rain, also the common ones under their landslides' median rain."""
        if not self._latest or self._latest[0] != learner:
            labels = {
                name: of for name, of in self._labels.items() if name in learner["predictors"]
            }
            rows = tables.as_rows(self._samples, self._features, learner["predictors"], labels)
            estimator, X, y = make_learner(learner, labels), rows["X"], rows["y"]
            ground, common = None, slice(self.pool.common)
            if learner["rain"]:
                rain = X[common][y[common]][list(learner["rain"])].median()
                ground = prepare(estimator, X[common].assign(**rain), y[common])
            whole = prepare(estimator, X, y, np.c_[rows["xy"], rows["groups"]])
            self._latest = learner, (whole, ground)
        return self._latest[1]

    def selected(self, connection: Connection, key: str) -> np.ndarray:
        if key not in self._selected:
            ids = [each for (each,) in connection.execute(_SELECTED, [self._key, key], binary=True)]
            self._selected[key] = self._samples["sample_id"].isin(ids).to_numpy()
        return self._selected[key]

    def _as_pool(self, protocol: Protocol, common: int, is_dated: bool) -> Pool:
        samples = self._samples
        y, time = samples["is_landslide"].to_numpy(), samples["time"].to_numpy()
        return Pool(
            protocol,
            common,
            y,
            samples[["x", "y"]].to_numpy(),
            np.unique(samples["group"], return_inverse=True)[1],
            np.unique(tables.groups(samples[:common]), return_inverse=True)[1],
            samples.groupby(_RECORD, sort=False).ngroup().fillna(-1).to_numpy(int),
            time if is_dated else samples["earliest"].to_numpy(),
            time if is_dated else samples["latest"].to_numpy(),
            tables.periods(time, time[:common][y[:common]]) if is_dated else None,
            self._features[TRUTH].to_numpy()[:common] if TRUTH in self._features else None,
        )


def _with_records(connection: Connection, job: Job, samples: pd.DataFrame) -> pd.DataFrame:
    keys = job.group("records")
    records = frames.read_frame(
        connection, _RECORDS, list(keys), list(keys.values()), job.parents.get("duplicates")
    )
    types = {"inventory": object, "record_no": float}
    merged = samples.astype(types).merge(records.astype(types), "left", _RECORD)
    return merged.assign(inventory=merged["winner_inventory"], record_no=merged["winner_record_no"])


def _hash(content: Any) -> UUID:
    return UUID(bytes=sha256(json.dumps(content, sort_keys=True).encode()).digest()[:16])
