"""Making keys with dbt's compiled models, in the background of a run."""

from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from threading import Lock
from uuid import UUID

import psycopg
from psycopg import Connection

from lsmdb.db import dbt, ledger, workers
from lsmdb.db.ledger import Job

_AT_ONCE = 2


def make(connection: Connection, job: Job) -> None:
    """As the `keyed` materialization does. A failure is kept in the ledger."""
    model = dbt.models()[job.stage]
    connection.execute("select lsm_core.build(%s, %s, %s)", [job.study, job.key, model])


class SqlStages:
    """A job that ends starts those that waited for it, so SQL goes on while Python is busy."""

    def __init__(self, connection: Connection) -> None:
        self._database = workers.database_of(connection)
        self._threads = ThreadPoolExecutor(_AT_ONCE)
        self._lock, self._is_closed = Lock(), False
        self._started: dict[UUID, Future[None]] = {}
        self._busy: set[Connection] = set()
        self._threads.submit(dbt.models)  # if dbt must compile, it does so while files load

    def start(self, jobs: list[Job]) -> None:
        """Those that are ready, unless a job has failed."""
        if any(job.error for job in jobs):
            return
        with self._lock:
            for job in jobs:
                is_new = job.key not in self._started and not self._is_closed
                if is_new and (job.runner, job.state) == ("dbt", "ready"):
                    self._started[job.key] = self._threads.submit(self._make, job)

    def collect(self) -> None:
        """Forget the jobs that have ended, and raise what broke one."""
        with self._lock:
            for key in [key for key, job in self._started.items() if job.done()]:
                self._started.pop(key).result()

    def wait(self) -> None:
        """Until a job has ended since `collect`."""
        with self._lock:
            started = list(self._started.values())
        wait(started, return_when=FIRST_COMPLETED)

    def close(self) -> None:
        """Cancel what is under way."""
        with self._lock:
            self._is_closed = True
        # A cancel is lost if it arrives before its statement.
        while wait(self._started.values(), timeout=0.1).not_done:
            with self._lock:
                for connection in self._busy:
                    with suppress(psycopg.Error):
                        connection.cancel_safe()
        self._threads.shutdown()

    def _make(self, job: Job) -> None:
        if self._is_closed:
            return
        with workers.transaction(self._database) as connection:
            with self._lock:
                self._busy.add(connection)
            try:
                make(connection, job)
            finally:
                with self._lock:
                    self._busy.remove(connection)
        with workers.transaction(self._database) as connection:
            self.start(ledger.unfinished_jobs(connection, job.study))
