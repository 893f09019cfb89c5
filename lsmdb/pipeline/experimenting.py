"""The stages that run an experiment, and that fit one of its variants for a map.

Trials commit in batches, outside the stage's transaction. So they outlast a kill or bad input, and
serve any later grid that has the same variant.
"""

import json
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import astuple
from functools import partial
from itertools import groupby
from time import monotonic
from typing import Any
from uuid import UUID

import numpy as np
from psycopg import Connection, sql
from psycopg.types.json import Jsonb
from threadpoolctl import threadpool_limits

from lsmdb.db import frames, workers
from lsmdb.db.connect import Say
from lsmdb.db.ledger import Job
from lsmdb.errors import InputError
from lsmdb.experiment import inference
from lsmdb.experiment.pool import Pool, Protocol
from lsmdb.experiment.trials import Trial, cross_validate
from lsmdb.learn import AdditiveClassifier
from lsmdb.pipeline.variants import Variants

# The work that a kill can lose in each worker, unless one variant takes longer.
_BATCH_S = 1.5
_TELL_EVERY_S = 20
_MOST_IN_BATCH = 200
_WORTH_PROCESSES_S = 40
_MANY_ROWS = 1_000_000
_RESULTS = ("trial_metrics", "trial_terms", "trial_importance")
_PAIRS = """
    select variants.variant, own.scheme, own.metric, own.fold_values, other.fold_values
    from lsm_core.variants
    cross join lateral (
        select * from lsm_core.trial_metrics where trial = variants.trial offset 0
    ) as own
    cross join lateral (
        select fold_values from lsm_core.trial_metrics
        where (scheme, metric) = (own.scheme, own.metric) and trial = (
            select trial from lsm_core.variants as reference
            where reference.key = variants.key and reference.variant = variants.reference_variant
        ) offset 0
    ) as other
    where variants.key = %s and variants.reference_variant is not null
"""
Batch = list[tuple[int, UUID]]


def experiment(connection: Connection, job: Job, say: Say) -> None:
    variants = Variants(job)
    keys = variants.trial_keys(connection)
    query = "select trial from lsm_core.trials where trial = any(%s) for key share"
    done = {key for (key,) in connection.execute(query, [keys])}
    numbers = {key: number for number, key in enumerate(keys, 1) if key not in done}
    if numbers:
        with threadpool_limits(1):
            _compute(connection, variants, [(of, key) for key, of in numbers.items()], say)
    _write_variants(connection, variants, keys)
    _write_differences(connection, job, variants.protocol)


def variant_fit(connection: Connection, job: Job) -> None:
    trial = Variants(job).trial(connection, 1)
    if not trial.model:
        raise InputError(f"it cannot be mapped. {trial.note}")
    connection.execute(
        "insert into lsm_core.fits values (%s, %s, '{}')", [job.key, Jsonb(trial.model.to_dict())]
    )


def _compute(connection: Connection, variants: Variants, missing: Batch, say: Say) -> None:
    missing.sort(key=lambda each: (variants.setup(each[0])["pool"], variants.setup_no(each[0])))
    protocol, pool = variants.protocol, variants.pool(connection, missing[0][0])
    fits = 1 + protocol.repeats * sum(map(pool.folds_in_repeat, protocol.schemes))
    seconds, cores = _time_variants(connection, variants, missing, fits), workers.count()

    def work(batch: Batch) -> float:
        return sum(seconds[_learner(variants, number)] for number, _ in batch)

    total, every = work(missing), len(variants.grid.numbers)
    # A short job gets threads, which gain little, as much of a small fit holds the GIL.
    is_long = total > _WORTH_PROCESSES_S
    at_once = min(cores, len(missing)) if is_long else 1
    say(
        f"  {fits * len(missing):,} fits for {len(missing):,} of {every:,} variants: "
        f"about {_duration(total / at_once)}"
    )
    batches = _batches(variants, missing, seconds, min(_BATCH_S, total / cores / 4))
    progress = _Progress(len(missing), total, at_once, say)
    with workers.in_processes() if is_long else nullcontext():
        store = partial(_store_trials, variants)
        workers.each(connection, store, batches, on_done=lambda of: progress.add(len(of), work(of)))


class _Progress:
    def __init__(self, variants: int, work: float, at_once: int, say: Say) -> None:
        self._variants, self._work, self._at_once, self._say = variants, work, at_once, say
        self._done, self._worked = 0, 0.0
        self._start = self._told = monotonic()

    def add(self, variants: int, work: float) -> None:
        self._done, self._worked, now = self._done + variants, self._worked + work, monotonic()
        # Before each worker has finished something, most of the work done is unseen.
        if self._at_once <= self._done < self._variants and now - self._told >= _TELL_EVERY_S:
            self._told, left = now, (now - self._start) * (self._work / self._worked - 1)
            self._say(
                f"  {self._done:,} of {self._variants:,} variants done, about {_duration(left)} left"
            )


def _learner(variants: Variants, number: int) -> str:
    return variants.setup(number)["learner"]["learner"]


def _time_variants(
    connection: Connection, variants: Variants, missing: Batch, fits: int
) -> dict[str, float]:
    """The seconds of one variant for each learner, by the clock, so that other work here counts."""
    numbers: dict[str, list[int]] = {}
    for number, _ in missing:
        numbers.setdefault(_learner(variants, number), []).append(number)
    seconds = {}
    for learner, of_learner in numbers.items():
        number = of_learner[len(of_learner) // 2]
        pool = variants.pool(connection, number)
        # The first round prepares the table and compiles, which a fit of many rows outweighs.
        for _ in range(1 if len(pool.y) > _MANY_ROWS else 2):
            start = monotonic()
            trial = variants.trial(connection, number)
            trial.score_whole()
            fitted = monotonic()
            _results(pool, trial, {})
            seconds[learner] = fits * (fitted - start) + monotonic() - fitted
    return seconds


def _batches(
    variants: Variants, missing: Batch, seconds: dict[str, float], batch_s: float
) -> Iterator[Batch]:
    for _, of_setup in groupby(missing, lambda each: variants.setup_no(each[0])):
        same = list(of_setup)
        size = int(np.clip(batch_s / seconds[_learner(variants, same[0][0])], 1, _MOST_IN_BATCH))
        yield from (same[first : first + size] for first in range(0, len(same), size))


def _duration(seconds: float) -> str:
    if seconds < 100:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"


def _store_trials(variants: Variants, connection: Connection, batch: Batch) -> None:
    pool = variants.pool(connection, batch[0][0])
    trials = [variants.trial(connection, number) for number, _ in batch]
    cross_validate(pool, trials)
    inserted = connection.execute(
        "insert into lsm_core.trials select trial, %s, note "
        "from unnest(%s::uuid[], %s::text[]) as new (trial, note) "
        "on conflict do nothing returning trial",
        [variants.job.study, [key for _, key in batch], [trial.note for trial in trials]],
    )
    new = {key for (key,) in inserted}
    increments = variants.setup(batch[0][0])["increments"]
    results = {
        key: _results(pool, trial, increments)
        for (_, key), trial in zip(batch, trials, strict=True)
        if key in new
    }
    for place, table in enumerate(_RESULTS):
        _copy(connection, table, ((key, *row) for key, of in results.items() for row in of[place]))


def _results(pool: Pool, trial: Trial, increments: dict[str, float]) -> list[list[tuple[Any, ...]]]:
    """The rows of each of `_RESULTS`."""
    parts = _metrics(pool, trial), _terms(trial.model, increments), trial.importance().items()
    return [list(each) for each in parts]


def _metrics(pool: Pool, trial: Trial) -> Iterator[tuple[Any, ...]]:
    for (scheme, metric), figures in trial.figures.items():
        is_single = scheme in ("fitted", "unseen")
        shape = (1, 1) if is_single else (pool.protocol.repeats, pool.folds_in_repeat(scheme))
        values = np.full(shape, np.nan)
        values[tuple(np.transpose(list(figures)))] = list(figures.values())
        least = -1 if metric.startswith(("mcc", "truth")) else 0
        most = np.inf if metric == "training_cells" else 1
        interval = np.clip(inference.interval(values, pool.protocol.areas(scheme)), least, most)
        yield scheme, metric, _as_array(values), len(figures), *interval.tolist()
    for scheme, value in trial.transferability().items():
        if not np.isnan(value):
            yield scheme, "transferability", _as_array(np.array([[value]])), 1, value, None, None


def _as_array(values: np.ndarray) -> str:
    return json.dumps(values.tolist()).replace("[", "{").replace("]", "}")


def _terms(model: Any, increments: dict[str, float]) -> Iterator[tuple[Any, ...]]:
    if isinstance(model, AdditiveClassifier):
        kept = {name: each for name, each in increments.items() if name in model.kept_}
        yield from model.odds_ratios(kept).itertuples()


def _copy(connection: Connection, table: str, rows: Iterator[tuple[Any, ...]]) -> None:
    statement = sql.SQL("copy {} from stdin").format(frames.table(table))
    with connection.cursor().copy(statement) as copy:
        for row in rows:
            copy.write_row([None if each != each else each for each in row])


def _write_variants(connection: Connection, variants: Variants, keys: list[UUID]) -> None:
    job, grid = variants.job, variants.grid
    reference = job.settings["reference"]
    rows = (
        (job.key, number, Jsonb(grid.labels(number)), grid.reference_of(number, reference), key)
        for number, key in enumerate(keys, 1)
    )
    _copy(connection, "variants", rows)
    [(has_figures, note)] = connection.execute(
        "select exists (select from lsm_core.trial_metrics where trial = any(%s)), "
        "(select note from lsm_core.trials where trial = %s)",
        [keys, keys[0]],
    )
    if not has_figures:
        raise InputError(f"no variant could be fitted. {note} Check the selections and periods.")


def _write_differences(connection: Connection, job: Job, protocol: Protocol) -> None:
    with connection.cursor("pairs", binary=True) as pairs:
        pairs.execute(_PAIRS, [job.key])
        while chunk := pairs.fetchmany(500):
            rows = (
                (job.key, variant, scheme, metric, *astuple(found))
                for variant, scheme, metric, own, other in chunk
                if (
                    found := inference.difference(
                        np.array(own), np.array(other), protocol.areas(scheme)
                    )
                )
            )
            _copy(connection, "variant_differences", rows)
