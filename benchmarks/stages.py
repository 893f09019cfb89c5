"""Timing one of a study's dbt stages."""

import timeit

from psycopg import Connection

from lsmdb.db import dbt, ledger


def remake_s(db: Connection, study: str, stage: str) -> float:
    """The least wall time to make a stage's keys anew, with the call to a dbt that has started."""
    with dbt.worker(db) as worker:

        def forget() -> None:
            db.execute(
                "delete from lsm_core.products where study = %s and stage = %s", [study, stage]
            )

        def make() -> None:
            worker.start(study, [stage])
            worker.wait()

        seconds = min(timeit.repeat(make, forget, repeat=3, number=1))
    assert not ledger.unfinished_jobs(db, study)
    return seconds
