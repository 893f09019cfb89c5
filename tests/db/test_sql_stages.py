"""SQL stages that are cut short in the background of a run."""

import time
from contextlib import closing

import psycopg
import pytest

from lsmdb.db import dbt, ledger
from lsmdb.db.sql_stages import SqlStages
from tests.sites import one

ASLEEP = "from pg_stat_activity where datname = current_database() and wait_event = 'PgSleep'"


@pytest.fixture
def stages(db, monkeypatch):
    """With one job under way, whose model would take ten minutes."""
    model = "select areas.* from pg_sleep(600) left join lsm_core.searched_areas as areas on true"
    monkeypatch.setattr(dbt, "models", lambda: {"searched_areas": model})
    ledger.write_steps(db, "slow", [ledger.Step("area", "searched_areas")])
    with closing(SqlStages(db)) as stages:
        stages.start(ledger.unfinished_jobs(db, "slow"))
        deadline = time.monotonic() + 60
        while not one(db, f"select count(*) {ASLEEP}"):
            assert time.monotonic() < deadline
            time.sleep(0.01)
        yield stages


def test_closing_cancels_the_job_and_leaves_it_ready(db, stages):
    stages.close()
    assert one(db, f"select count(*) {ASLEEP}") == 0
    assert [job.state for job in ledger.unfinished_jobs(db, "slow")] == ["ready"]


def test_a_dropped_connection_is_raised_and_leaves_the_job_ready(db, stages):
    db.execute(f"select pg_terminate_backend(pid) {ASLEEP}")
    stages.wait()
    with pytest.raises(psycopg.OperationalError):
        stages.collect()
    assert [job.state for job in ledger.unfinished_jobs(db, "slow")] == ["ready"]
