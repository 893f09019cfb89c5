from uuid import uuid4

import pytest

from lsmdb.db.inventories import create_inventory
from lsmdb.inventory.importing import import_file
from lsmdb.inventory.incoming import ImportSource


class Shared:
    """A new shared inventory, and short ways to fill, edit and read it."""

    def __init__(self, db, folder, needs_review=False):
        self.db, self.folder, self.name = db, folder, f"i{uuid4().hex[:8]}"
        create_inventory(db, self.name, needs_review)

    def load(self, text, file="survey.csv", columns=None, **options):
        """Import CSV text. Returns the counts that are not zero."""
        (self.folder / file).write_text(text, encoding="utf-8")
        columns = {"id": "no", "date": "when"} if columns is None else columns
        return self.merge(self.folder / file, columns, **options)

    def merge(self, path, columns=None, **options):
        source = ImportSource(path=[path], **(columns or {}))
        self.outcome = import_file(self.db, self.name, source, **options)
        return {what: count for what, count in self.outcome.counts.items() if count}

    def edit(self, source_id, change):
        rows = "lsm.inventory_records"
        start = f"update {rows} set {change}" if change else f"delete from {rows}"
        done = self.db.execute(
            f"{start} where inventory = %s and source_id = %s", [self.name, source_id]
        )
        assert done.rowcount == 1

    def values(self, expression):
        query = f"select source_id, {expression} from lsm.inventory_records where inventory = %s"
        return dict(self.db.execute(query, [self.name]).fetchall())

    def now(self):
        return self.db.execute("select clock_timestamp()::text").fetchone()[0]


@pytest.fixture
def make_shared(db, tmp_path):
    return lambda **options: Shared(db, tmp_path, **options)


@pytest.fixture
def shared(make_shared):
    return make_shared()
