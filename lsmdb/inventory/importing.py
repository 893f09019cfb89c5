"""Importing a file into a shared inventory, in one transaction."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import pandas as pd
from psycopg import Connection, Rollback, sql

from lsmdb.db import frames
from lsmdb.db.inventories import lock_inventory, require_inventory
from lsmdb.errors import InputError
from lsmdb.inventory import field_file, vocabulary
from lsmdb.inventory.incoming import ImportSource, Incoming, read_source_file
from lsmdb.load.checksum import checksum, name_of

_COLUMNS = """
    id, kind, source_id, problem, earliest, latest, date_text, type, activity, trigger, event, source,
    reliability, accuracy_m, links, attributes, is_retired
"""
_STAGE = f"""
    create temporary table staged on commit drop as
    select 0 as row_no, null::text[] as touched, geom, {_COLUMNS} from lsm_core.shared_records with no data;
    create temporary view incoming as
    select row_no, touched, lsm_core.stored_geometry(geom) as geom, {_COLUMNS} from staged;
    create temporary table expected (id uuid, revision int) on commit drop;
"""


@dataclass(frozen=True)
class Outcome:
    """What an import did, or would do."""

    counts: dict[str, int]  # added, changed, retired, unchanged, conflict, missing
    # outcome, id, source_id and fields of each known record that the file changed or lacks
    records: list[tuple[str, str, str | None, list[str]]]
    notes: list[str]
    import_id: int | None  # None if nothing was stored


def import_file(
    connection: Connection,
    inventory: str,
    source: ImportSource,
    *,
    name: str | None = None,
    kind: str = "landslide",
    value_map: Path | None = None,
    retire_missing: bool = False,
    prefer: Literal["file", "database"] | None = None,
    dry_run: bool = False,
) -> Outcome:
    """`name` is that of the file's source, by default its stem. Files of one source update each other."""
    require_inventory(connection, inventory)
    path, sha256 = source.path[0], checksum(source)
    if field_file.is_field_file(path):
        source_name, incoming = None, field_file.read(source, inventory)
    else:
        source_name = name or path.stem
        incoming = read_source_file(source, inventory, source_name, kind)

    with connection.transaction():
        lock_inventory(connection, inventory)
        mapped = value_map and vocabulary.store_map(
            connection, inventory, value_map, source.encoding
        )
        vocabulary.to_terms(connection, inventory, incoming.records, name_of(source))
        _stage(connection, inventory, incoming, source_name, kind)
        if source_name and not name and not retire_missing:
            _refuse_double(connection, inventory, source, kind)
        [(import_id, _)] = connection.execute(
            "insert into lsm_core.imports (inventory, file, sha256, source) values (%s, %s, %s, %s) "
            "returning import_id, set_config('lsmdb.import_id', import_id::text, true)",
            [inventory, path.name, sha256, source_name],
        )
        [(added,)] = connection.execute(
            "select lsm_core.merge_incoming(%s, %s, %s, %s, %s)",
            [inventory, source_name is None, incoming.ignored, retire_missing, prefer],
        )
        records = connection.execute(
            "select outcome, id::text, source_id, fields "
            "from outcomes inner join lsm_core.shared_records using (fid) order by outcome, fid"
        ).fetchall()
        if source_name and not name:
            _refuse_stranger(records, len(incoming.records) - added, added, source)
        [(in_file,)] = connection.execute(
            "select count(*) from outcomes inner join lsm_core.shared_records using (fid) "
            "where outcome <> 'unchanged' and id in (select id from staged)"
        )
        [(deleted,)] = connection.execute(
            "select count(*) from lsm_core.shared_records as record inner join staged using (id) "
            "where record.is_retired and not staged.is_retired"
        )
        outcomes = [outcome for outcome, *_ in records]
        counts = {"added": added} | {
            each: outcomes.count(each) for each in ("changed", "retired", "conflict", "missing")
        }
        counts["unchanged"] = len(incoming.records) - added - in_file
        is_news = added or counts["changed"] or counts["retired"] or mapped
        # The file caught up with an edit, or lost a conflict: its base moves, and nothing else.
        is_news = is_news or (source_name and "unchanged" in outcomes)
        if dry_run or not is_news:
            import_id = None
            raise Rollback
    listed = [record for record in records if record[0] != "unchanged"]
    stay = f"Records of this file that stay deleted: {deleted:,}. `lsmdb inventory revert` restores one."
    return Outcome(counts, listed, incoming.notes + [stay] * bool(deleted), import_id)


def _stage(
    connection: Connection, inventory: str, incoming: Incoming, source_name: str | None, kind: str
) -> None:
    connection.execute(_STAGE)
    records = incoming.records
    rows = records.drop(columns="geometry").assign(
        row_no=range(len(records)), geom=frames.as_ewkb(records["geometry"].to_numpy(), 4326)
    )
    frames.copy_frame(connection, sql.Identifier("staged"), rows)
    if incoming.exported is not None:
        exported = pd.DataFrame(list(incoming.exported.items()), columns=["id", "revision"])
        frames.copy_frame(connection, sql.Identifier("expected"), exported)
    else:
        connection.execute(
            "insert into expected (id) select id from lsm_core.revisions "
            "where revision = 1 and kind = %s and import_id = any(array("
            "  select import_id from lsm_core.imports where inventory = %s and source = %s))",
            [kind, inventory, source_name],
        )
    connection.execute("analyze staged (id); analyze expected")


def _refuse_double(connection: Connection, inventory: str, source: ImportSource, kind: str) -> None:
    """A renamed file, or one read with other options, would add its records a second time."""
    row = connection.execute(
        """
        with new as (
            select id, ST_AsBinary(geom) as shape from incoming
            where not exists (select from lsm_core.shared_records as known where known.id = incoming.id)
        ), known as (
            select ST_AsBinary(geom) as shape, min(fid) as fid from lsm_core.shared_records
            where inventory = %(inventory)s and kind = %(kind)s and not is_retired
                and not exists (select from staged where staged.id = shared_records.id)
            group by 1
        )
        select count(*), (
            select source from lsm_core.imports where import_id = (
                select import_id from lsm_core.revisions where fid = min(known.fid) and revision = 1
            )
        )
        from new inner join known using (shape)
        where exists (select from lsm_core.shared_records where inventory = %(inventory)s)
        having count(*) > 0 and count(*) * 2 > (select count(*) from new)
        """,
        {"inventory": inventory, "kind": kind},
    ).fetchone()
    if row:
        count, earlier = row
        update = f"To update that source, give --source '{earlier}' and the same --id as before. "
        raise InputError(
            f"{name_of(source)}: {count:,} of the records to be added have exactly the shape of one "
            f"that the inventory holds{f' from the source {earlier!r}' if earlier else ''}. "
            f"{update if earlier else ''}To add them all the same, give --source a new name."
        )


def _refuse_stranger(records: list, known: int, added: int, source: ImportSource) -> None:
    """Two unrelated files of one name, with ids that both count from 1, are not one source."""
    moved = sum("geom" in fields for *_, fields in records)
    if moved > known / 2 and (moved > 1 or added):
        raise InputError(
            f"{name_of(source)} would move {moved:,} of the {known:,} records that came from an "
            f"earlier file of this name. If it is their new version, give --source "
            f"'{source.path[0].stem}'. If not, give --source another name."
        )
