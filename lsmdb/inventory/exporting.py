"""A shared inventory as a GeoPackage for the field, or as CSV for a spreadsheet."""

from pathlib import Path

from psycopg import Connection

from lsmdb.db.inventories import require_inventory
from lsmdb.errors import InputError
from lsmdb.inventory import field_file
from lsmdb.pipeline.files import replacing, require_writable
from lsmdb.text import write_csv


def export_inventory(connection: Connection, inventory: str, path: Path, as_of: str | None) -> None:
    require_inventory(connection, inventory)
    if path.suffix.lower() not in (".gpkg", ".csv"):
        raise InputError(f"{path}: an inventory is written as .gpkg or .csv. Give that ending.")
    require_writable(path.parent)
    with replacing(path) as draft, connection.transaction():
        connection.execute(
            "create temporary table exported on commit drop as "
            "select * from lsm_core.revisions with no data"
        )
        connection.execute(
            "insert into exported select * from lsm_core.state_at(%s, %s) where not is_retired",
            [inventory, as_of or "infinity"],
        )
        if path.suffix.lower() == ".gpkg":
            field_file.write(connection, inventory, draft)
        else:
            _write_table(connection, draft)


def _write_table(connection: Connection, path: Path) -> None:
    """Each attribute gets a column. A polygon's outline may not fit a spreadsheet's cell."""
    cursor = connection.execute(
        "select id, source_id, ST_X(point) as longitude, ST_Y(point) as latitude, earliest, latest, "
        "date_text, type, activity, trigger, event, source, accuracy_m, reliability, links, review, "
        "revision, changed_by, changed_at, attributes "
        "from exported, lsm_core.inner_point(geom) as point where kind = 'landslide' order by fid"
    )
    own = [column.name for column in cursor.description or []][:-1]
    rows = cursor.fetchall()
    others = list(dict.fromkeys(name for row in rows for name in row[-1]))
    columns = own + [f"attributes.{name}" if name.lower() in own else name for name in others]
    # The byte-order mark tells Excel that this is UTF-8.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        write_csv(file, columns, ([*row[:-1], *map(row[-1].get, others)] for row in rows))
