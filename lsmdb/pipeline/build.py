"""Making a study's missing products. SQL and Python work side by side, each on what is ready."""

from collections.abc import Callable
from contextlib import closing
from importlib import import_module
from typing import Any

from psycopg import Connection

from lsmdb.db import ledger
from lsmdb.db.connect import Say
from lsmdb.db.ledger import Job
from lsmdb.db.sql_stages import SqlStages
from lsmdb.errors import InputError, LsmdbError
from lsmdb.load.checksum import checksum
from lsmdb.pipeline.room import Room
from lsmdb.pipeline.stages import DOING, MODULES
from lsmdb.study.sources import Source


def finish(
    connection: Connection, study: str, sources: dict[str, Source], places: dict[str, str], say: Say
) -> None:
    """Make every key that the study's stored steps want.

    By step, `sources` gives the files to load, and `places` how errors name it.
    """
    python, room = _PythonStages(connection, sources, places, say), Room(connection, places, say)
    told: set[str] = set()
    with closing(python), closing(SqlStages(connection)) as in_sql:
        while True:
            in_sql.collect()
            if not (jobs := ledger.unfinished_jobs(connection, study)):
                break
            _raise_failure(jobs, places)
            room.check(jobs)
            in_sql.start(jobs)
            if job := _next_in_python(jobs, sources):
                python.make(job)
                continue
            if stages := [stage for stage in _reachable_in_sql(jobs) if stage not in told]:
                say(f"Building in SQL: {', '.join(stages)}")
                told.update(stages)
            in_sql.wait()


def _next_in_python(jobs: list[Job], sources: dict[str, Source]) -> Job | None:
    """Files come first and experiments last, so that bad input stops a run before any long work."""
    ready = [job for job in jobs if job.state == "ready"]
    ready = [job for job in ready if job.stage != "experiment"] or ready
    mine = [job for job in ready if job.runner == "python"]
    return min(mine, key=lambda job: job.step not in sources, default=None)


def _reachable_in_sql(jobs: list[Job]) -> list[str]:
    """The stages of the jobs that need not wait for Python."""
    blocked = {str(job.key) for job in jobs}
    stages: dict[str, None] = {}
    for job in jobs:
        if job.runner == "dbt" and blocked.isdisjoint(job.parents.values()):
            blocked.discard(str(job.key))
            stages[job.stage] = None
    return list(stages)


def _raise_failure(jobs: list[Job], places: dict[str, str]) -> None:
    for job in jobs:
        if job.error:
            place = places.get(job.step, job.step)
            raise (InputError if job.is_input_error else LsmdbError)(f"{place}: {job.error}")


class _PythonStages:
    def __init__(
        self, connection: Connection, sources: dict[str, Source], places: dict[str, str], say: Say
    ) -> None:
        self._connection, self._say = connection, say
        self._sources, self._places = sources, places
        self._deriver: Any = None

    def make(self, job: Job) -> None:
        """Claim a key and store its product, in one transaction."""
        with self._connection.transaction():
            if not ledger.claim(self._connection, job):
                return
            if job.step in self._sources:
                self._load(job)
                return
            self._say(f"{DOING[job.stage]} {job.step.split(':', 1)[-1]}")
            try:
                self._compute(job)
            except InputError as error:
                place = self._places.get(job.step)
                raise InputError(f"{place}: {error}" if place else str(error)) from None

    def close(self) -> None:
        """Free the DEM and its flow network."""
        if self._deriver:
            self._deriver.close()
        self._deriver = None

    def _load(self, job: Job) -> None:
        source = self._sources[job.step]
        self._say(f"Loading {source.path[0].name}")
        _stage(job)(self._connection, job, source)
        if checksum(source) != job.settings["sha256"]:
            raise InputError(f"{source.path[0]} changed while it was being read. Run again.")

    def _compute(self, job: Job) -> None:
        if job.stage in MODULES:
            self.close()
            progress = [self._say] if job.stage == "experiment" else []
            _stage(job)(self._connection, job, *progress)
            return
        if self._deriver is None:
            from lsmdb.pipeline.deriving import Deriver

            settings = ledger.read_steps(self._connection, job.study)[-1].settings["terrain"]
            self._deriver = Deriver(self._connection, job.parents["dem"], settings)
        self._deriver.derive(job)


def _stage(job: Job) -> Callable[..., None]:
    return getattr(import_module(f"lsmdb.pipeline.{MODULES[job.stage]}"), job.stage)
