"""Commands that decide which run is shown, and which are kept."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lsmdb.cli.output import Format, FormatOption, print_cursor, say

if TYPE_CHECKING:
    from psycopg import Connection

runs = typer.Typer(
    help="A study's runs: which is published, and which are kept.", no_args_is_help=True
)

_Run = Annotated[int | None, typer.Argument(min=1, max=2**31 - 1)]
_Force = Annotated[bool, typer.Option("--force", help="Also if the published run is pinned.")]
_LIST = """
    select
        run.study, run.run_id, to_char(created_at, 'YYYY-MM-DD HH24:MI TZ') as completed,
        case when is_published then 'published' when next.run_id > 0 then 'waiting' else 'kept' end as state,
        pins.key is not null as is_pinned, concat_ws(' ', pins.note, next.reason) as note
    from lsm_core.study_runs as run
    left join lsm_core.pins using (key)
    left join (
        select run_id, reason from lsm_core.studies, lsm_core.candidate(study)
    ) as next using (run_id)
    where run.study = coalesce(%s, run.study)
    order by 1, 2
"""


@contextmanager
def _holding(study: str) -> Iterator["Connection"]:
    """A connection, once no run or refresh works on the study."""
    from lsmdb.db.connect import connect
    from lsmdb.db.ledger import study_lock
    from lsmdb.db.runs import require_study

    with connect(say) as connection, study_lock(connection, study, say):
        require_study(connection, study)
        yield connection


@runs.command("list")
def list_runs(
    study: Annotated[str | None, typer.Argument(help="Default: all.")] = None,
    format: FormatOption = Format.table,
) -> None:
    """List the complete runs."""
    from lsmdb.db.connect import connect
    from lsmdb.db.runs import require_study

    with connect(say) as connection:
        if study is not None:
            require_study(connection, study)
        print_cursor(connection.execute(_LIST, [study]), format)


@runs.command()
def publish(study: str, run: _Run = None, force: _Force = False) -> None:
    """Publish a run, whatever the gate said. Default: the one that waits."""
    from lsmdb.db import publishing

    with _holding(study) as connection:
        print(f"Published run {publishing.publish(connection, study, run, force)} of {study}")


@runs.command()
def rollback(study: str, run: _Run = None, force: _Force = False) -> None:
    """Go back to a run, by default the one published before. Refreshes then stop publishing."""
    from lsmdb.db import publishing

    with _holding(study) as connection:
        print(f"Rolled {study} back to run {publishing.roll_back(connection, study, run, force)}")


@runs.command()
def pin(
    study: str,
    run: _Run = None,
    note: Annotated[str | None, typer.Option(help="What it is the record for.")] = None,
) -> None:
    """Make a run a map of record. Nothing replaces or prunes it. Default: the published one."""
    from lsmdb.db import publishing

    with _holding(study) as connection:
        print(f"Pinned run {publishing.pin(connection, study, run, note)} of {study}")


@runs.command()
def unpin(study: str, run: _Run = None) -> None:
    """Release a pinned run, by default the published one."""
    from lsmdb.db import publishing

    with _holding(study) as connection:
        print(f"Unpinned run {publishing.unpin(connection, study, run)} of {study}")


@runs.command()
def prune(
    study: str,
    keep: Annotated[
        int | None,
        typer.Option(min=1, max=10**6, help="How many of the last published. Default: keep_runs."),
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say which would go.")] = False,
) -> None:
    """Delete old runs. Those that are published, pinned or waiting stay."""
    from lsmdb.db import publishing

    with _holding(study) as connection:
        gone = publishing.prune(connection, study, keep, dry_run)
    print(f"{'Would prune' if dry_run else 'Pruned'}: {', '.join(map(str, gone)) or 'no run'}")


@runs.command()
def export(
    study: str,
    folder: Annotated[Path, typer.Argument(help="A new folder.")],
    crs: Annotated[str, typer.Option(help="The national CRS, such as EPSG:31287.")],
    min_area_m2: Annotated[float, typer.Option(min=0, help="The minimum mapping unit.")],
    run: Annotated[int | None, typer.Option(help="Default: the run pinned last.")] = None,
) -> None:
    """Write a pinned run for a plan. It has class polygons, landslides, report and checksums."""
    from lsmdb.db.connect import connect
    from lsmdb.pipeline.record import write_record

    with connect(say) as connection:
        run_id = write_record(connection, study, run, folder, crs, min_area_m2, say)
    print(f"Wrote run {run_id} of {study} to {folder}")
