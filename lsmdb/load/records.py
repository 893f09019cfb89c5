"""Any file of vectors as records in the file's own coordinate system."""

from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pandas as pd
import shapely
from pyproj import CRS

from lsmdb.load import limits
from lsmdb.load.checksum import name_of, require_size
from lsmdb.load.crs import crs_of
from lsmdb.load.formats import TABLES, is_raster, only_path
from lsmdb.load.ogr import from_wkb, read_layer
from lsmdb.load.patches import read_patches
from lsmdb.load.points import geometry_columns, names_geometry, table_crs, table_geometry
from lsmdb.load.tables import read_table
from lsmdb.study.sources import Source


@dataclass
class Records:
    geometry: np.ndarray  # 2-D shapely; None where it is missing, empty or unreadable
    unreadable: np.ndarray  # where the file has something in place of a geometry
    table: pd.DataFrame  # the other columns, indexed by row number
    crs: CRS
    decimal: str | None = None  # the file's decimal mark, if known
    notes: list[str] = field(default_factory=list)


def read_records(source: Source, x: str | None = None, y: str | None = None) -> Records:
    """`x` and `y` name coordinate columns, which then stand in for any geometry."""
    name = name_of(source)
    if is_raster(source):
        geometry, crs = read_patches(source)
        table = pd.DataFrame(index=pd.RangeIndex(1, len(geometry) + 1))
        records = Records(geometry, np.zeros(len(geometry), bool), table, crs)
    elif (path := only_path(source)).suffix.lower() in TABLES:
        require_size(source, limits.TABLE_BYTES)
        table, notes = read_table(path, source, partial(names_geometry, x=x, y=y))
        records = _from_columns(table, source, x, y)
        records.notes = notes
    else:
        require_size(source, limits.VECTOR_BYTES)
        shapes, table, declared = read_layer(path, source)
        if x or y:
            records = _from_columns(table, source, x, y)
        else:
            geometry = from_wkb(shapes)
            unreadable = shapely.is_missing(geometry) & pd.notna(shapes)
            crs = crs_of(name, source.crs, declared)
            records = Records(geometry, unreadable, table, crs, source.decimal)
    vertices = shapely.get_num_coordinates(records.geometry)
    fix = "Simplify it, or cut it down to the study area."
    limits.refuse_beyond(limits.VERTICES, int(vertices.sum()), "vertices", name, fix)
    records.geometry[vertices == 0] = None
    return records


def _from_columns(table: pd.DataFrame, source: Source, x: str | None, y: str | None) -> Records:
    name = name_of(source)
    columns = geometry_columns(list(table.columns), source, x, y, name)
    crs = table_crs(columns, source, name)
    geometry, unreadable, mark = table_geometry(table[columns], crs, source.decimal, name)
    return Records(geometry, unreadable, table.drop(columns=columns), crs, mark)
