"""A query's rows as a layer of a GeoPackage."""

from pathlib import Path
from typing import Any

import numpy as np
import pyogrio.raw
from psycopg import Connection

_DTYPES = {"int4": np.int32, "int8": np.int64, "float8": np.float64, "bool": np.bool_}


def write_layer(
    connection: Connection, path: Path, name: str, shape: str, srid: int, query: str, *values: Any
) -> None:
    """The query's first column is `geom`. Columns that are no numbers or booleans must be text."""
    cursor = connection.execute(
        f"select ST_AsBinary(geom), * from ({query}) as features".encode(), values, binary=True
    )
    described = (cursor.description or [])[2:]
    table = np.array(cursor.fetchall(), object).reshape(-1, len(described) + 2)
    is_null = list(np.equal(table[:, 2:], np.array(None)).T)
    columns = [
        np.where(null, 0, column).astype(dtype)
        if (dtype := _DTYPES.get(each.type_display))
        else column
        for each, column, null in zip(described, table[:, 2:].T, is_null, strict=True)
    ]
    pyogrio.raw.write(
        path,
        table[:, 0],
        columns,
        [each.name for each in described],
        field_mask=is_null,
        layer=name,
        driver="GPKG",
        geometry_type=shape,
        crs=f"EPSG:{srid}",
        dataset_options={"VERSION": "1.2"},  # older QGIS warns about newer versions
    )
