"""The one parallel map. Its tasks read and write their tiles in PostGIS themselves.

Tasks run in threads, or on a Dask cluster within `cluster.on_cluster`.
"""

import atexit
import os
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from functools import partial
from threading import Thread
from typing import TypeVar

import joblib
import psycopg
from psycopg import Connection
from psycopg.conninfo import conninfo_to_dict

from lsmdb.db.connect import external_url
from lsmdb.db.tiles import Key
from lsmdb.errors import LsmdbError

Item = TypeVar("Item")
Result = TypeVar("Result")

# Each thread costs a connection and the memory of one task.
MOST_THREADS = 8
_CELLS_AT_ONCE = 20_000_000


@dataclass(frozen=True)
class Database:
    """How to reach the caller's database. Passwords stay in each process's own environment."""

    dsn: str
    search_path: str


_idle: defaultdict[Database, list[Connection]] = defaultdict(list)


def each(
    connection: Connection,
    task: Callable[[Connection, Item], Result],
    items: Iterable[Item],
    writes: Key | list[Key] | None = None,
    cells: int = 1,
    on_done: Callable[[Item], None] = lambda _: None,
) -> list[Result]:
    """`task(its own connection, item)` for each item, in their order, each in one transaction.

    Tasks see only what is committed. They must pickle, and may run twice with the same outcome.
    `writes` is the key or keys that `connection` has claimed, and whose tiles the tasks store.
    The caller may add others, but not before this call, which clears those of earlier attempts.
    Tasks that each hold many `cells` get fewer threads. `on_done` is called here, in their order.
    """
    items, database = list(items), database_of(connection)
    keys = writes if isinstance(writes, list) else [writes] if writes else []
    drafts = [_open_draft(connection, key) for key in keys]
    threads = max(1, min(len(items), joblib.cpu_count(), MOST_THREADS, _CELLS_AT_ONCE // cells))
    run = joblib.delayed(partial(_run, database, drafts, task))
    parallel = joblib.Parallel(threads, prefer="threads", batch_size=1, return_as="generator")
    results = []
    try:
        for result, item in zip(parallel(map(run, items)), items, strict=True):
            results.append(result)
            on_done(item)
        return results
    except Exception:
        for draft in drafts:  # waits for the tasks that are still writing
            with suppress(psycopg.Error, LsmdbError):
                _commit(database, "select lsm_core.close_draft(%s, %s)", *draft)
        raise


def in_processes() -> AbstractContextManager[object]:
    """Within this, tasks that hold the GIL get processes for threads, unless a cluster is active."""
    if not isinstance(joblib.parallel.get_active_backend()[0], joblib.parallel.LokyBackend):
        return nullcontext()
    return joblib.parallel_config("loky", initializer=_end_with, initargs=(os.getpid(),))


def _end_with(parent: int) -> None:
    """Or a killed run would leave its processes at their tasks."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    Thread(target=watch, daemon=True).start()


def count() -> int:
    """How many tasks can run at once, here or on the cluster."""
    return int(joblib.effective_n_jobs(min(joblib.cpu_count(), MOST_THREADS)))


def commit(connection: Connection, query: str, *values: object) -> None:
    """Run a statement apart from the connection's open transaction, so that tasks see its effect."""
    _commit(database_of(connection), query, *values)


def _commit(database: Database, query: str, *values: object) -> None:
    with transaction(database) as side:
        side.execute(query.encode(), values)


def database_of(connection: Connection) -> Database:
    [(search_path,)] = connection.execute("show search_path")
    settings = conninfo_to_dict(connection.info.dsn)
    settings.pop("sslpassword", None)
    return Database(psycopg.conninfo.make_conninfo("", **settings), search_path)


def _open_draft(connection: Connection, key: Key) -> tuple[Key, int]:
    [(attempt,)] = connection.execute("select lsm_core.begin_attempt(%s)", [key])
    commit(connection, "select lsm_core.open_draft(%s, %s)", key, attempt)
    return key, attempt


def _run(
    database: Database,
    drafts: list[tuple[Key, int]],
    task: Callable[[Connection, Item], Result],
    item: Item,
) -> Result:
    with transaction(database) as connection:
        query = "select from lsm_core.drafts where key = %s and attempt = %s for key share"
        if not all(connection.execute(query, draft).rowcount for draft in drafts):
            raise LsmdbError("The run that this task belongs to has ended. Run again.")
        return task(connection, item)


@contextmanager
def transaction(database: Database) -> Iterator[Connection]:
    """Connections are kept, since a new one takes longer to load PostGIS than most tasks to run."""
    connection = _take_idle(database) or _connect(database)
    try:
        with connection.transaction():
            yield connection
    except BaseException:
        connection.close()
        raise
    _idle[database].append(connection)


def _take_idle(database: Database) -> Connection | None:
    with suppress(IndexError):
        while True:
            connection = _idle[database].pop()
            with suppress(psycopg.OperationalError):  # the server may have ended it
                connection.execute("")
                return connection
            connection.close()
    return None


def _connect(database: Database) -> Connection:
    own = conninfo_to_dict(external_url() or "")
    passwords = {name: value for name, value in own.items() if "password" in name}
    try:
        connection = psycopg.connect(database.dsn, autocommit=True, **passwords)  # type: ignore[arg-type]
    except psycopg.OperationalError as error:
        raise LsmdbError(
            "A worker cannot reach the database. It needs a free connection at the same address, "
            f"and any password in its own LSMDB_DATABASE_URL.\n{error}"
        ) from None
    # The claim commits after its tasks, and that brings their work to disk too.
    connection.execute(
        "select set_config('search_path', %s, false), set_config('jit', 'off', false), "
        "set_config('datestyle', 'ISO', false), set_config('synchronous_commit', 'off', false)",
        [database.search_path],
    )
    return connection


@atexit.register
def _close_idle() -> None:
    for connections in _idle.values():
        while connections:
            connections.pop().close()
