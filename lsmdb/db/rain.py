"""Reading rain records from the database."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from psycopg import Connection
from psycopg.rows import class_row

CHUNK = 256
# An array in PostgreSQL's binary form: a header of five words, then each element after its length.
ELEMENT = np.dtype([("length", ">i4"), ("mm", ">f4")])
HEADER_BYTES = 20


@dataclass(frozen=True)
class StoredRain:
    source_id: int
    step_s: int
    origin_s: int
    lattice: dict[str, Any] | None


def _find(connection: Connection, condition: str, value: Any) -> StoredRain | None:
    query = (
        f"select source_id, step_s, origin_s, lattice from lsm_core.rain_sources where {condition}"
    )
    return (
        connection.cursor(row_factory=class_row(StoredRain))
        .execute(query.encode(), [value])
        .fetchone()
    )


def of_state(connection: Connection, key: str) -> StoredRain:
    found = _find(
        connection, "source_id = (select source_id from lsm_core.rain_states where key = %s)", key
    )
    assert found, "a step's parents exist"
    return found


def shared(connection: Connection, name: str) -> StoredRain | None:
    return _find(connection, "name = %s", name)


def read_chunks(
    connection: Connection,
    source_id: int,
    site_no: int,
    forecast: bool = False,
    span: range = range(-(2**30), 2**30),
) -> dict[int, np.ndarray]:
    rows = connection.execute(
        "select chunk, array_send(mm) from lsm_core.rain_chunks where source_id = %s and is_forecast = %s "
        "and site_no = %s and chunk >= %s and chunk < %s",
        [source_id, forecast, site_no, span.start, span.stop],
        binary=True,
    )
    return {chunk: np.frombuffer(data, ELEMENT, offset=HEADER_BYTES)["mm"] for chunk, data in rows}


def read_series(connection: Connection, source: StoredRain, site_no: int) -> tuple[np.ndarray, int]:
    """A site's observations with NaN for gaps, and the second at which they start."""
    chunks = read_chunks(connection, source.source_id, site_no)
    first, last = min(chunks, default=0), max(chunks, default=0)
    series = np.full((last - first + 1, CHUNK), np.nan, np.float32)
    for chunk, values in chunks.items():
        series[chunk - first] = values
    return series.ravel(), source.origin_s + first * CHUNK * source.step_s
