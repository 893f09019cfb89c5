"""Rows to and from the database, as DataFrames."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import shapely
from psycopg import Connection, sql

from lsmdb.db.tiles import Key

SHAPES = "select geom from lsm_core.shapes where key = %s order by shape_no"


def read_frame(connection: Connection, query: str, *values: Any) -> pd.DataFrame:
    """A query's rows. A float column stays float even if all of it is null."""
    cursor = connection.execute(query.encode(), values or None, binary=True)
    columns = cursor.description or []
    floats = {each.name: float for each in columns if each.type_display in ("float4", "float8")}
    return pd.DataFrame(cursor.fetchall(), columns=[each.name for each in columns]).astype(floats)


def table(name: str) -> sql.Identifier:
    return sql.Identifier("lsm_core", name)


def write_frame(connection: Connection, name: str, key: Key, frame: pd.DataFrame) -> None:
    """Add a product's rows to a table of lsm_core."""
    copy_frame(connection, table(name), frame.assign(key=str(key)))


def write_rows(
    connection: Connection, name: str, key: Key, columns: list[str], rows: Iterable[Sequence[Any]]
) -> None:
    write_frame(connection, name, key, pd.DataFrame(rows, columns=columns))


def copy_frame(connection: Connection, target: sql.Composable, frame: pd.DataFrame) -> None:
    """Add rows to a table, matching columns by name."""
    names = sql.SQL(", ").join(map(sql.Identifier, frame))
    columns = [column.astype(object).where(column.notna(), None) for _, column in frame.items()]
    with connection.cursor().copy(sql.SQL("copy {} ({}) from stdin").format(target, names)) as copy:
        for row in zip(*(column.tolist() for column in columns), strict=True):
            copy.write_row(row)


def write_notes(connection: Connection, key: Key, notes: list[str]) -> None:
    write_rows(connection, "notes", key, ["note_no", "note"], enumerate(notes))


def read_notes(connection: Connection, key: Key) -> list[str]:
    query = "select note from lsm_core.notes where key = %s order by note_no"
    return [note for (note,) in connection.execute(query, [key])]


def read_labels(connection: Connection, key: Key) -> dict[int, str]:
    """A layer's class labels by their codes."""
    query = "select distinct value, label from lsm_core.classes where key = %s order by value"
    return {int(value): label for value, label in connection.execute(query, [key], binary=True)}


def read_labels_of(connection: Connection, keys: dict[str, str]) -> dict[str, dict[int, str]]:
    """The same for several layers, by name."""
    return {name: read_labels(connection, key) for name, key in keys.items()}


def as_ewkb(geometries: np.ndarray, srid: int) -> np.ndarray:
    """Shapely geometries in the text form that COPY takes."""
    return shapely.to_wkb(shapely.set_srid(geometries, srid), hex=True, include_srid=True)


def read_shapes(connection: Connection, query: str, *values: Any) -> np.ndarray:
    """Shapely geometries, from a query that gives a column `geom`."""
    wkb = f"select ST_AsBinary(geom) from ({query}) as shapes where geom is not null"
    rows = connection.execute(wkb.encode(), values, binary=True)
    return shapely.from_wkb(np.array([each for (each,) in rows], object))


def write_shapes(
    connection: Connection, key: Key, srid: int, geometry: np.ndarray, values: Any = np.nan
) -> None:
    shapes = {"shape_no": np.arange(len(geometry)) + 1, "geom": as_ewkb(geometry, srid)}
    write_frame(connection, "shapes", key, pd.DataFrame(shapes | {"value": values}))
