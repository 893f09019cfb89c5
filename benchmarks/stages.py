"""Timing one of a study's dbt steps."""

import timeit

from psycopg import Connection

from lsmdb.db import ledger, sql_stages


def remake_s(db: Connection, study: str, step: str, repeat: int = 3) -> float:
    """The least wall time to make a step's key anew, as `lsmdb run` does."""
    [(key,)] = db.execute(
        "select key from lsm_core.plan where (study, step) = (%s, %s)", [study, step]
    )
    job = ledger.made(db, key)

    def forget() -> None:
        db.execute("delete from lsm_core.products where key = %s", [key])

    seconds = min(timeit.repeat(lambda: sql_stages.make(db, job), forget, repeat=repeat, number=1))
    assert not ledger.unfinished_jobs(db, study)
    return seconds
