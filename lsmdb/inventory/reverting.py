"""Going back. Each way adds revisions, so a revert can itself be reverted."""

from psycopg import Connection

from lsmdb.db.inventories import lock_inventory, require_inventory
from lsmdb.errors import InputError


def find_record(connection: Connection, inventory: str, name: str) -> str:
    """The id of the record that has this id or source_id."""
    require_inventory(connection, inventory)
    ids = connection.execute(
        "select id::text from lsm_core.shared_records "
        "where inventory = %s and %s in (id::text, source_id) order by fid limit 5",
        [inventory, name],
    ).fetchall()
    if not ids:
        raise InputError(f"'{inventory}' has no record '{name}'. Give its id or its source_id.")
    if len(ids) > 1:
        listed = ", ".join(each for (each,) in ids)
        raise InputError(f"Several records have the source_id '{name}'. Give one's id: {listed}.")
    return str(ids[0][0])


def revert_record(connection: Connection, inventory: str, name: str, revision: int | None) -> int:
    """Returns the record's new revision."""
    record = find_record(connection, inventory, name)
    [(latest,)] = connection.execute("select lsm.restore_record(%s, %s::int)", [record, revision])
    return int(latest)


def revert_to(connection: Connection, inventory: str, time: str) -> int:
    """Returns the number of records that changed."""
    require_inventory(connection, inventory)
    with connection.transaction():
        lock_inventory(connection, inventory)
        [(changed,)] = connection.execute(
            "select lsm_core.restore(array_agg(fid), array_agg(coalesce(old.revision, 0))) "
            "from lsm_core.shared_records as record "
            "left join lsm_core.state_at(%(name)s, %(time)s) as old using (fid) "
            "where record.inventory = %(name)s and record.changed_at > %(time)s",
            {"name": inventory, "time": time},
        )
    return int(changed)


def revert_import(connection: Connection, inventory: str, import_id: int) -> tuple[int, list[str]]:
    """Returns the number of records that changed, and the ids of those edited since, which stay."""
    require_inventory(connection, inventory)
    with connection.transaction():
        lock_inventory(connection, inventory)
        # A review is no edit, so a record counts as edited only if it says something else now.
        rows = connection.execute(
            "select fid, made.revision - 1, record.id::text, record.revision > made.revision "
            "  and lsm_core.content_of(record) <> lsm_core.content_of(made) "
            "from lsm_core.revisions as made join lsm_core.shared_records as record using (fid) "
            "where made.inventory = %s and import_id = %s order by fid for no key update of record",
            [inventory, import_id],
        ).fetchall()
        if not rows:
            raise InputError(
                f"No record of '{inventory}' came from import {import_id}. See its history."
            )
        back = [row for row in rows if not row[3]]
        [(changed,)] = connection.execute(
            "select lsm_core.restore(%s::bigint[], %s::int[])",
            [[row[0] for row in back], [row[1] for row in back]],
        )
        # What the import added now counts as missing from its source, so importing it again restores it.
        connection.execute(
            "insert into lsm_core.import_bases select fid, lsm_core.content_of(record) "
            "from lsm_core.shared_records as record where fid = any(%s::bigint[]) "
            "on conflict (fid) do update set content = excluded.content",
            [[row[0] for row in back if row[1] == 0]],
        )
    return int(changed), [row[2] for row in rows if row[3]]
