"""Commands for shared inventories."""

from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from lsmdb.cli.output import (
    ForceOption,
    Format,
    FormatOption,
    as_options,
    print_cursor,
    print_rows,
    refuse_overwrite,
    say,
)
from lsmdb.errors import InputError

inventory = typer.Typer(
    help="Inventories that several people keep up to date.", no_args_is_help=True
)

CONFLICT_STATUS = 3
_SHOWN = 50
_TIME = "A time, such as 2026-03-01 or '2026-03-01 14:00+01'."


class Side(StrEnum):
    file = "file"
    database = "database"


def _option(text: str, *names: str) -> Any:
    return typer.Option(*names, help=text, show_default=False)


def _time(text: str | None) -> str | None:
    """Only ISO, since a server reads 01/02/2027 by a setting of its own."""
    if text is None or text == "now":
        return text
    try:
        return datetime.fromisoformat(text).isoformat()
    except ValueError:
        raise InputError(
            f"'{text}' is no time. Write it as 2026-03-01 or '2026-03-01 14:00+01'."
        ) from None


def _show(name: str | None, query: str, values: dict[str, Any], format: Format) -> None:
    from lsmdb.db.connect import connect
    from lsmdb.db.inventories import require_inventory

    with connect(say) as connection:
        if name is not None:
            require_inventory(connection, name)
        cursor = connection.execute(query.encode(), {"name": name} | values)
        print_cursor(cursor, format)


@inventory.command()
def create(
    name: str,
    review: Annotated[bool, _option("New records need a reviewer's word.", "--review")] = False,
) -> None:
    """Create an empty shared inventory."""
    from lsmdb.db.connect import connect
    from lsmdb.db.inventories import create_inventory

    with connect(say) as connection:
        create_inventory(connection, name, review)
    print(f'Created {name}. Studies use it with: shared = "{name}"')


@inventory.command("list")
def list_inventories(format: FormatOption = Format.table) -> None:
    """List the shared inventories."""
    _show(None, "select * from lsm.inventories order by inventory", {}, format)


@inventory.command("import")
def import_(
    context: typer.Context,
    name: str,
    file: Path,
    source_name: Annotated[
        str | None,
        _option("Files of one source update each other. Default: the file's stem.", "--source"),
    ] = None,
    id: Annotated[str | None, _option("The column that identifies a record in its source.")] = None,
    x: Annotated[str | None, _option("A table's column of longitude or easting.")] = None,
    y: Annotated[str | None, _option("A table's column of latitude or northing.")] = None,
    date: Annotated[str | None, _option("The column with when it happened.")] = None,
    after: Annotated[str | None, _option("The column with a date before it happened.")] = None,
    observed: Annotated[str | None, _option("The column with a date after it happened.")] = None,
    type: Annotated[str | None, _option("The column with the type of movement.")] = None,
    activity: Annotated[str | None, _option("The column with the state of activity.")] = None,
    trigger: Annotated[str | None, _option("The column with the trigger.")] = None,
    event: Annotated[str | None, _option("The column with the storm or earthquake.")] = None,
    source: Annotated[
        str | None, _option("The column with who mapped it.", "--source-column")
    ] = None,
    accuracy: Annotated[str | None, _option("The column with the position's accuracy.")] = None,
    reliability: Annotated[str | None, _option("The column with the reliability.")] = None,
    links: Annotated[str | None, _option("The column with links to photos and reports.")] = None,
    crs: Annotated[str | None, _option("The file's CRS, such as EPSG:2326.")] = None,
    encoding: Annotated[str | None, _option("The file's encoding, such as cp1252.")] = None,
    layer: Annotated[str | None, _option("The layer or sheet.")] = None,
    decimal: Annotated[str | None, _option("The decimal mark: . or ,")] = None,
    day_first: Annotated[
        bool | None, _option("For dates such as 07/06/2008.", "--day-first/--month-first")
    ] = None,
    value_map: Annotated[Path | None, _option("A table of field, value, term.", "--map")] = None,
    surveys: Annotated[
        bool, _option("The file holds surveyed areas or tracks.", "--surveys")
    ] = False,
    retire_missing: Annotated[
        bool, _option("Retire the source's records that the file lacks.", "--retire-missing")
    ] = False,
    prefer: Annotated[Side | None, _option("Settle conflicts for this side.")] = None,
    dry_run: Annotated[bool, _option("Show what would happen.", "--dry-run")] = False,
) -> None:
    """Import a file, or merge a field file's edits. Exits with 3 if conflicts remain."""
    from lsmdb.db.connect import connect
    from lsmdb.inventory.importing import import_file
    from lsmdb.inventory.incoming import ImportSource
    from lsmdb.study.read import read_options

    settings = {
        key: value for key, value in context.params.items() if key in ImportSource.model_fields
    }
    reading = read_options(ImportSource, settings | {"path": file})
    with connect(say) as connection, as_options():
        say(f"Reading {file}")
        outcome = import_file(
            connection,
            name,
            reading,
            name=source_name,
            kind="survey" if surveys else "landslide",
            value_map=value_map,
            retire_missing=retire_missing,
            prefer=prefer.value if prefer else None,
            dry_run=dry_run,
        )
    for note in outcome.notes:
        say(note)
    # Every conflict is listed, since each needs someone's decision.
    conflicts = [record for record in outcome.records if record[0] == "conflict"]
    others = [record for record in outcome.records if record[0] != "conflict"]
    if rows := [[*each[:3], ", ".join(each[3])] for each in conflicts + others[:_SHOWN]]:
        print_rows(["outcome", "id", "source_id", "fields"], rows)
        print(f"… and {len(others) - _SHOWN:,} more\n" if len(others) > _SHOWN else "")
    stored = f"Import {outcome.import_id}" if outcome.import_id else "Nothing was stored"
    counts = ", ".join(f"{count:,} {what}" for what, count in outcome.counts.items())
    print(f"{'Dry run' if dry_run else stored}: {counts}")
    if outcome.counts["missing"]:
        print("Records that the file lacks stay. --retire-missing retires them.")
    if conflicts:
        print(
            "Records in conflict were changed in the file and in the database, and stay as they "
            "are. Edit them, or import again with --prefer file or --prefer database."
        )
        raise typer.Exit(CONFLICT_STATUS)


@inventory.command()
def history(
    name: str,
    record: Annotated[str | None, typer.Argument(help="A record's id or source_id.")] = None,
    format: FormatOption = Format.table,
) -> None:
    """Show who changed an inventory and when. Name a record to see all its changes."""
    if record is None:
        query = """
            select revisions.changed_at, revisions.changed_by, import_id, file, count(*) as records,
                case when count(*) = 1 then min(id::text) end as id
            from lsm_core.revisions left join lsm_core.imports using (import_id)
            where revisions.inventory = %(name)s group by 1, 2, 3, 4 order by 1
        """
        _show(name, query, {}, format)
        return
    from lsmdb.db.connect import connect
    from lsmdb.inventory.reverting import find_record

    with connect(say) as connection:
        record = find_record(connection, name, record)
    query = """
        select revision, action, changed_at, changed_by, import_id, field,
            before ->> field as before, after ->> field as after
        from lsm.inventory_history, unnest(fields) as field
        where id = %(id)s order by revision, field
    """
    _show(name, query, {"id": record}, format)


@inventory.command()
def diff(
    name: str,
    since: Annotated[str, typer.Argument(help=_TIME)],
    until: Annotated[str, typer.Argument(help="Another time.")] = "now",
    format: FormatOption = Format.table,
) -> None:
    """Show how an inventory differs between two times."""
    query = "select * from lsm_core.difference(%(name)s, %(since)s, %(until)s)"
    _show(name, query, {"since": _time(since), "until": _time(until)}, format)


@inventory.command()
def revert(
    name: str,
    record: Annotated[
        str | None, _option("Undo this record's last change. Undoing its addition retires it.")
    ] = None,
    revision: Annotated[int | None, _option("With --record: go back to this revision.")] = None,
    import_id: Annotated[int | None, _option("Undo this import.", "--import")] = None,
    to: Annotated[str | None, _option(f"Take all records back. {_TIME}")] = None,
) -> None:
    """Go back to an earlier state. The history keeps both, so this too can be undone."""
    from lsmdb.db.connect import connect
    from lsmdb.inventory import reverting

    if [record, import_id, to].count(None) != 2 or (revision is not None and record is None):
        raise InputError("Give one of --record (with or without --revision), --import and --to.")
    with connect(say) as connection:
        if record is not None:
            latest = reverting.revert_record(connection, name, record, revision)
            print(f"The record is now at revision {latest}.")
        elif to is not None:
            print(f"Records reverted: {reverting.revert_to(connection, name, str(_time(to))):,}")
        elif import_id is not None:
            changed, edited = reverting.revert_import(connection, name, import_id)
            print(f"Records reverted: {changed:,}")
            if edited:
                print("These were edited since, and stay as they are:", *edited, sep="\n")
                raise typer.Exit(CONFLICT_STATUS)


@inventory.command()
def export(
    name: str,
    file: Annotated[Path, typer.Argument(help="A .gpkg to edit offline, or a .csv to read.")],
    as_of: Annotated[str | None, _option(_TIME)] = None,
    force: ForceOption = False,
) -> None:
    """Write an inventory to a file."""
    from lsmdb.db.connect import connect
    from lsmdb.inventory.exporting import export_inventory

    refuse_overwrite(file, force)
    with connect(say) as connection:
        export_inventory(connection, name, file, _time(as_of))
    print(f"Wrote {file}")
