"""Running a user's own SQL."""

from dataclasses import dataclass
from typing import Any

from psycopg import Connection
from psycopg.types.string import TextLoader


@dataclass(frozen=True)
class Answer:
    """Of the last statement. `columns` is None if it is not one that gives rows."""

    columns: list[str] | None
    rows: list[list[Any]]
    status: str


def run_query(connection: Connection, query: str) -> Answer:
    """Run one or more statements as typed, in one transaction. Geometries come out as WKT."""
    cursor = connection.cursor()
    cursor.adapters.register_loader("interval", TextLoader)  # a timedelta has no months
    cursor.execute(query.encode())
    while cursor.nextset():
        pass
    status = cursor.statusmessage or ""
    if cursor.description is None:
        return Answer(None, [], status)
    rows = [list(row) for row in cursor]
    [shapes] = connection.execute("select 'geometry'::regtype::oid, 'geography'::regtype::oid")
    for index, column in enumerate(cursor.description):
        if column.type_code in shapes:
            texts = connection.execute(
                "select ST_AsText(shape::geometry) from unnest(%s::text[]) as shape",
                [[row[index] for row in rows]],
            )
            for row, (text,) in zip(rows, texts, strict=True):
                row[index] = text
    return Answer([column.name for column in cursor.description], rows, status)
