"""Python's side of the ledger. The keys, claims and clean-up themselves are SQL."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from psycopg import Connection
from psycopg.rows import class_row

from lsmdb.db.connect import Say
from lsmdb.errors import LsmdbError


@dataclass(frozen=True)
class Step:
    """One thing that a study wants made. `parents` maps a role to an earlier step's name."""

    step: str
    stage: str
    settings: dict[str, Any] = field(default_factory=dict)
    parents: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Job:
    """A step with its key and state. `parents` maps a role to a key."""

    study: str
    step: str
    stage: str
    runner: str
    key: UUID
    settings: dict[str, Any]
    parents: dict[str, str]
    state: str
    error: str | None
    is_input_error: bool | None

    def group(self, name: str) -> dict[str, str]:
        return by_role(self.parents, name)


def by_role(keys: dict[str, str], kind: str) -> dict[str, str]:
    """The keys whose roles are 'kind:...', by what follows the colon."""
    prefix = f"{kind}:"
    return {role.removeprefix(prefix): key for role, key in keys.items() if role.startswith(prefix)}


@contextmanager
def study_lock(connection: Connection, study: str, say: Say) -> Iterator[None]:
    """Keep others from changing the study's settings. The lock dies with the connection."""
    name = [f"lsmdb study {study}"]
    [(free,)] = connection.execute("select pg_try_advisory_lock(hashtextextended(%s, 0))", name)
    if not free:
        say(f"Waiting for another run of '{study}' to finish")
        connection.execute("select pg_advisory_lock(hashtextextended(%s, 0))", name)
    try:
        yield
    finally:
        if not connection.closed:
            connection.execute("select pg_advisory_unlock(hashtextextended(%s, 0))", name)


def read_steps(connection: Connection, study: str) -> list[Step]:
    query = (
        "select step, stage, settings, parents from lsm_core.steps "
        "where study = %s order by position"
    )
    return connection.cursor(row_factory=class_row(Step)).execute(query, [study]).fetchall()


def write_steps(connection: Connection, study: str, steps: list[Step]) -> None:
    """Replace the study's settings, and forget its failures so that they are tried again."""
    rows = [
        (
            study,
            each.step,
            position,
            each.stage,
            json.dumps(each.settings),
            json.dumps(each.parents),
        )
        for position, each in enumerate(steps)
    ]
    with connection.transaction(), connection.cursor() as cursor:
        cursor.execute(
            "insert into lsm_core.studies (study) values (%s) "
            "on conflict (study) do update set published_key = studies.published_key",
            [study],
        )
        cursor.execute("delete from lsm_core.steps where study = %s", [study])
        cursor.executemany("insert into lsm_core.steps values (%s, %s, %s, %s, %s, %s)", rows)
        _forget_failures(connection, study)


def _forget_failures(connection: Connection, study: str) -> None:
    connection.execute(
        "delete from lsm_core.products where study = %s and error is not null", [study]
    )


def start(connection: Connection, study: str, steps: list[Step]) -> None:
    """Store the study's settings, with the present state of the shared inventories that it reads."""
    with connection.transaction():
        write_steps(connection, study, steps)
        connection.execute("select lsm_core.take_snapshots(%s)", [study])


def resume(connection: Connection, study: str) -> None:
    """Keep the stored settings, and take in what has changed in shared inventories and rain."""
    with connection.transaction():
        connection.execute("select lsm_core.take_snapshots(%s)", [study])
        _forget_failures(connection, study)
        # Nights that fail never get as far as pruning.
        connection.execute("select lsm_core.clean_up(%s), lsm_core.keep_up(%s)", [study, study])


def restore_steps(connection: Connection, study: str, steps: list[Step]) -> None:
    """Go back to earlier settings, and drop what was made since. With none, the study goes."""
    if not steps:
        remove_study(connection, study)
        return
    with connection.transaction():
        write_steps(connection, study, steps)
        connection.execute("select lsm_core.clean_up(%s)", [study])


def remove_study(connection: Connection, study: str) -> None:
    query = "select run_id from lsm.runs where study = %s and is_pinned"
    if pinned := connection.execute(query, [study]).fetchone():
        raise LsmdbError(
            f"Run {pinned[0]} of '{study}' is pinned. `lsmdb runs unpin` must release it first."
        )
    connection.execute("delete from lsm_core.studies where study = %s", [study])


def unfinished_jobs(connection: Connection, study: str) -> list[Job]:
    query = (
        "select study, step, stage, runner, key, settings, parents, state, error, is_input_error "
        "from lsm_core.plan where study = %s and state <> 'done' order by position"
    )
    return connection.cursor(row_factory=class_row(Job)).execute(query, [study]).fetchall()


def made(connection: Connection, key: str) -> Job:
    """The job that made a key, whether or not a plan still wants it."""
    query = (
        "select study, stage as step, stage, runner, key, settings, parents, 'done' as state, error, "
        "is_input_error from lsm_core.products inner join lsm_core.stages using (stage) where key = %s"
    )
    [job] = connection.cursor(row_factory=class_row(Job)).execute(query, [key])
    return job


def claim(connection: Connection, job: Job) -> bool:
    """Whether the open transaction is to make the job's key."""
    [(claimed,)] = connection.execute("select lsm_core.claim(%s, %s)", [job.study, job.key])
    return bool(claimed)


def publish(connection: Connection, study: str) -> None:
    """Publish the plan's run at a person's request. An earlier decision against that run holds."""
    with connection.transaction():
        connection.execute("select lsm_core.clean_up(%s), lsm_core.keep_up(%s)", [study, study])
        connection.execute(
            "update lsm_core.studies set refresh_error = null where study = %s and refresh_error > ''",
            [study],
        )
        held = connection.execute("select * from lsm_core.held_from_run(%s)", [study]).fetchone()
        if not held:
            connection.execute(
                "select lsm_core.point_at(%s, run_id, 'run') from lsm_core.candidate(%s)",
                [study, study],
            )
    if held:
        raise LsmdbError(
            f"Run {held[0]} of '{study}' is complete, but not published. {held[1]} "
            "See `lsmdb runs publish --help`."
        )
