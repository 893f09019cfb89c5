"""Timing one of a study's dbt steps."""

import timeit

from psycopg import Connection

from lsmdb.db import dbt, ledger


def remake_s(db: Connection, study: str, step: str, repeat: int = 3) -> float:
    """The least wall time to make a step's key anew, with the call to a dbt that has started."""
    [(key, stage)] = db.execute(
        "select key, stage from lsm_core.plan where (study, step) = (%s, %s)", [study, step]
    )
    with dbt.worker(db) as worker:

        def forget() -> None:
            db.execute("delete from lsm_core.products where key = %s", [key])

        def make() -> None:
            worker.start(study, [stage])
            worker.wait()

        seconds = min(timeit.repeat(make, forget, repeat=repeat, number=1))
    assert not ledger.unfinished_jobs(db, study)
    return seconds
