"""Shared inventories, their history, and who may change them."""

from typing import Any

from geoalchemy2 import Geometry
from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    DateTime,
    ForeignKey,
    Identity,
    Index,
    Integer,
    Table,
    Text,
    Uuid,
    func,
)
from sqlalchemy.dialects.postgresql import JSONB

from lsmdb.db.tables.columns import (
    descriptions,
    identifier,
    metadata,
    required,
    stamp,
)


def _inventory(**options: Any) -> Column:
    return Column("inventory", ForeignKey("inventories.inventory"), **options)


def _shared_record() -> list[Column]:
    """A trigger checks these for a whole statement at once, which foreign keys cannot."""
    return [
        required("inventory", Text),
        Column("id", Uuid, nullable=False, server_default=func.gen_random_uuid()),
        required("kind", Text),
        Column("source_id", Text),
        Column("geom", Geometry(srid=4326, spatial_index=False)),
        Column("problem", Text),
        Column("earliest", DateTime),
        Column("latest", DateTime),
        Column("date_text", Text),
        *descriptions(),
        Column("links", Text),
        Column("attributes", JSONB, nullable=False, server_default="{}"),
        Column("is_retired", Boolean, nullable=False, server_default="false"),
        Column("review", Text),
        *stamp("changed", func.statement_timestamp()),
    ]


Table(
    "inventories",
    metadata,
    identifier("inventory", Text),
    required("needs_review", Boolean),
    *stamp("created", func.statement_timestamp()),
    comment="One row a shared inventory.",
)
Table(
    "terms",
    metadata,
    _inventory(primary_key=True),
    identifier("field", Text),
    identifier("term", Text),
    comment="The values that an inventory allows in a field.",
)
Table(
    "value_map",
    metadata,
    _inventory(primary_key=True),
    identifier("field", Text),
    identifier("source_value", Text),
    Column("term", Text),
    comment="What a value in a source file stands for. A null term means unknown.",
)
Table(
    "imports",
    metadata,
    Column("import_id", Integer, Identity(), primary_key=True),
    _inventory(nullable=False),
    required("file", Text),
    required("sha256", Text),
    Column("source", Text),
    *stamp("imported", func.statement_timestamp()),
    comment="Each import that changed something. A field file has no source.",
)
Table(
    "shared_records",
    metadata,
    Column("fid", BigInteger, Identity(always=True), primary_key=True),
    Column("revision", Integer, nullable=False, server_default="1"),
    *_shared_record(),
    Index("shared_records_id", "id", unique=True),
    Index("shared_records_geom", "geom", postgresql_using="spgist"),
    comment="The present state of all shared landslides and surveys. None is deleted.",
)
Table(
    "revisions",
    metadata,
    identifier("fid", BigInteger),
    identifier("revision"),
    *_shared_record(),
    Column("import_id", Integer),
    comment="Every state that a shared record has had. Rows are only ever added.",
)
Table(
    "import_bases",
    metadata,
    identifier("fid", BigInteger),
    required("content", JSONB),
    comment="What a record's source file said last, if not what it said at first.",
)
Table(
    "grants",
    metadata,
    identifier("grantee", Text),
    identifier("role", Text),
    comment="The roles that lsmdb gave each database user. Upgrades grant them again.",
)
