"""What the declarations share."""

from typing import Any

from sqlalchemy import (
    Column,
    DateTime,
    Double,
    ForeignKey,
    Integer,
    MetaData,
    Table,
    Text,
    Uuid,
    text,
)

metadata = MetaData(schema="lsm_core")


def required(name: str, type_: Any) -> Column:
    return Column(name, type_, nullable=False)


def identifier(name: str, type_: Any = Integer) -> Column:
    return Column(name, type_, primary_key=True, autoincrement=False)


def numbers(*names: str) -> list[Column]:
    return [Column(name, Double) for name in names]


def of_study(**options: Any) -> Column:
    return Column("study", ForeignKey("studies.study", ondelete="CASCADE"), **options)


def stamp(verb: str, now: Any) -> list[Column]:
    """Who did it and when."""
    return [
        Column(f"{verb}_by", Text, nullable=False, server_default=text("SESSION_USER")),
        Column(f"{verb}_at", DateTime(timezone=True), nullable=False, server_default=now),
    ]


def descriptions() -> list[Column]:
    """What is known of a landslide beside its place and time."""
    names = ("type", "activity", "trigger", "event", "source", "reliability")
    return [*(Column(name, Text) for name in names), Column("accuracy_m", Double)]


def product(name: str, comment: str, *columns: Column) -> Table:
    """Data by key. Columns made with `identifier` complete the primary key."""
    key: Column = Column("key", ForeignKey("products.key", ondelete="CASCADE"), primary_key=True)
    return Table(name, metadata, key, *columns, comment=comment)


def bulk_product(name: str, comment: str, *columns: Column) -> Table:
    """A product with a row for each landslide or sample.

    Checking a foreign key would take twice as long as storing the row. In its place, a trigger
    deletes the rows with their product: name the table in sql/012_drafts.sql.
    """
    return Table(name, metadata, identifier("key", Uuid), *columns, comment=comment)
