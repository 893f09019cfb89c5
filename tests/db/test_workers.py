import subprocess
import sys
from functools import partial
from uuid import uuid4

import joblib
import numpy as np
import pytest
from distributed import Client

from lsmdb.db import tiles, workers
from lsmdb.db.connect import connect
from lsmdb.errors import InputError, LsmdbError
from lsmdb.grid import Grid
from tests.sites import one

GRID = Grid(32633, 0, 0, 1, 2560, 256)


def paint(key, connection, tile_id):
    if tile_id < 0:
        raise InputError("no such tile")
    tiles.write_tiles(connection, key, GRID, [(tile_id, np.full((9, 9), tile_id, "float32"))])
    tiles.write_mask_tiles(connection, key, [(tile_id, np.ones((9, 9), bool))])
    return tile_id


def attempt(connection, key, ids):
    connection.execute(
        "insert into lsm_core.products values (%s, 's', 'terrain', '{}', '{}')", [key]
    )
    return workers.each(connection, partial(paint, key), ids, writes=key)


def stored(db, key):
    masks = list(tiles.read_mask_tiles(db, tiles.REGION, key))
    assert masks == tiles.stored_ids(db, key)
    return masks


def clean_up(db):
    db.execute("select lsm_core.clean_up('s')")


@pytest.fixture
def key(db):
    db.execute("insert into lsm_core.studies values ('s') on conflict do nothing")
    return uuid4()


def test_tiles_outlast_a_clean_up_midway_and_a_task_run_twice_and_go_with_their_product(db, key):
    with connect() as claimant, claimant.transaction():
        assert attempt(claimant, key, [3, 1, 1, 2]) == [3, 1, 1, 2]
        clean_up(db)
        workers.each(claimant, partial(paint, key), [4], writes=key)
    db.execute("delete from lsm_core.products where false")
    assert stored(db, key) == [1, 2, 3, 4]
    assert one(db, "select count(*) from lsm_core.drafts") == 0
    db.execute("delete from lsm_core.studies")
    assert stored(db, key) == []


def test_what_a_killed_attempt_leaves_goes_at_the_next_clean_up_or_attempt(db, key):
    with db.transaction(force_rollback=True):
        attempt(db, key, [1, 2])
    assert stored(db, key) == [1, 2]
    clean_up(db)
    assert stored(db, key) == []

    with db.transaction(force_rollback=True):
        attempt(db, key, [1, 2])
        killed = one(db, "select txid_current()")
    with db.transaction():
        attempt(db, key, [2, 3])
        with pytest.raises(LsmdbError, match="has ended"):
            workers._run(workers.database_of(db), [(key, killed)], partial(paint, key), 7)
    assert stored(db, key) == [2, 3]


def test_a_failed_task_raises_its_own_error_and_leaves_nothing(db, key):
    with pytest.raises(InputError, match="no such tile"), db.transaction():
        attempt(db, key, [1, 2, -1, 3, 4])
    assert stored(db, key) == []


def test_a_kept_connection_that_the_server_ended_is_replaced(db, key):
    [pid] = workers.each(db, lambda own, _: own.info.backend_pid, [0])
    db.execute("select pg_terminate_backend(%s, 5000)", [pid])
    assert workers.each(db, lambda own, _: own.info.backend_pid, [0]) != [pid]


def test_the_same_call_runs_on_dask(db, key):
    with (
        Client(
            processes=False,
            protocol="tcp",
            threads_per_worker=2,
            host="127.0.0.1",
            dashboard_address=None,
        ) as client,
        joblib.parallel_config("dask"),
        db.transaction(),
    ):
        assert attempt(db, key, range(5)) == [0, 1, 2, 3, 4]
        assert sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values()) >= 5
    assert stored(db, key) == [0, 1, 2, 3, 4]


def test_the_processes_of_a_killed_run_end_with_it(db):
    script = (
        "import os, time; from lsmdb.db import connect, workers\n"
        "def task(connection, item): print('at work', flush=True); time.sleep(600)\n"
        "with workers.in_processes(): workers.each(connect.connect(), task, [1, 2])"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as run:
        assert run.stdout.readline().startswith(b"at work")
        run.kill()
        # The pipe stays open for as long as a process lives that inherited it.
        run.communicate(timeout=60)
