"""The GeoPackage that field staff edit offline: writing it, and reading it back."""

import json
import re
import sqlite3
from collections import defaultdict
from contextlib import closing
from datetime import datetime
from hashlib import sha256
from pathlib import Path
from typing import Any
from uuid import UUID

import pandas as pd
import shapely
from psycopg import Connection

from lsmdb.errors import InputError
from lsmdb.inventory.incoming import Incoming
from lsmdb.load.crs import crs_of
from lsmdb.load.dates import read_dates
from lsmdb.load.inventory import DESCRIPTIONS
from lsmdb.load.ogr import from_wkb, layers_of, read_layer
from lsmdb.load.placing import to_lonlat
from lsmdb.load.text import as_text
from lsmdb.pipeline.geopackage import write_layer
from lsmdb.study.sources import InventorySource

# By name: the kind of record, and the geometry type. "Unknown" takes all that the others leave.
_LAYERS = {
    "points": ("landslide", "Point"),
    "lines": ("landslide", "MultiLineString"),
    "polygons": ("landslide", "MultiPolygon"),
    "other_landslides": ("landslide", "Unknown"),
    "survey_tracks": ("survey", "MultiLineString"),
    "survey_areas": ("survey", "MultiPolygon"),
    "other_surveys": ("survey", "Unknown"),
}
_TEXTS = ("source_id", "date_text", *DESCRIPTIONS, "links")
_COLUMNS = (
    f"geom, id::text, revision, earliest::text, latest::text, {', '.join(_TEXTS)}, accuracy_m, "
    "attributes::text, is_retired"
)
_OWN = {"id", "revision", "earliest", "latest", *_TEXTS, "accuracy_m", "attributes", "is_retired"}
# A new feature gets a random id as it is saved, in any program. So does a copy of another.
_NEW_IDS = """
    create index {0}_id on {0} (id);
    create trigger {0}_new_id after insert on {0}
    when coalesce(new.id, '') = '' or exists (select 1 from {0} where id = new.id and fid <> new.fid)
    begin update {0} set id = lower(hex(randomblob(16))), revision = null where fid = new.fid; end;
"""

# The file notes which fields were edited, since one that was changed back looks untouched.
_NOTE_EDITS = """
    create trigger {0}_{1}_edited after update of {1} on {0} when old.{1} is not new.{1}
    begin insert into lsmdb_edits values (new.id, '{1}'); end;
"""


def write(connection: Connection, inventory: str, path: Path) -> None:
    """From the temporary table `exported`."""
    layers = []
    for name, (kind, shape) in _LAYERS.items():
        own = [each.upper() for of, each in _LAYERS.values() if of == kind]
        rows = "from exported where kind = %s and %s = case when GeometryType(geom) = any(%s) "
        rows += "then GeometryType(geom) else 'UNKNOWN' end"
        values = (kind, shape.upper(), own)
        if (
            shape != "Unknown"
            or connection.execute(f"select {rows} limit 1".encode(), values).rowcount
        ):
            columns = _COLUMNS + (", problem" if shape == "Unknown" else "")
            query = f"select {columns} {rows} order by fid"
            write_layer(connection, path, name, shape, 4326, query, *values)
            layers.append(name)
    with closing(sqlite3.connect(path)) as file, file:
        file.execute("create table lsmdb_edits (id text, field text)")
        for name in layers:
            edits = [
                _NOTE_EDITS.format(name, column)
                for column in sorted({"geom", *_OWN} - {"revision"})
            ]
            file.executescript(_NEW_IDS.format(name) + "".join(edits))
        file.execute("create table lsmdb_export (inventory text, revisions text)")
        pairs = connection.execute("select id::text, revision from exported").fetchall()
        revisions: dict[str, int] = dict(pairs)
        file.execute("insert into lsmdb_export values (?, ?)", [inventory, json.dumps(revisions)])


def is_field_file(path: Path) -> bool:
    return path.suffix.lower() == ".gpkg" and bool(_rows(path, "lsmdb_export"))


def _rows(path: Path, table: str) -> list[tuple[str, str]]:
    """Of one of lsmdb's own tables. None in any other GeoPackage."""
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as file:
            return file.execute(f"select distinct * from {table}").fetchall()
    except sqlite3.Error:
        return []


def read(source: InventorySource, inventory: str) -> Incoming:
    path = source.path[0]
    [(origin, revisions)] = _rows(path, "lsmdb_export")
    if origin != inventory:
        raise InputError(
            f"{path} was exported from the inventory '{origin}'. Import it into that one."
        )
    if given := source.model_dump(exclude={"path", "day_first"}, exclude_none=True):
        raise InputError(
            f"{path} is a field file, whose columns are known. Leave out --{min(given)}."
        )
    names = list(layers_of(path))
    if unknown := [name for name in names if name not in _LAYERS]:
        raise InputError(
            f"{path} has a layer '{unknown[0]}' that the export did not. Paste its features into "
            "one of the other layers or save it as a file of its own, and remove it."
        )
    records = pd.concat([_read_layer(source, name) for name in names], ignore_index=True)
    if len(repeated := records["id"][records["id"].duplicated()]):
        raise InputError(f"{path}: the id {repeated.iloc[0]} stands twice. Clear it in the copy.")
    exported, touched = json.loads(revisions), defaultdict(list)
    for record, field in _rows(path, "lsmdb_edits"):
        if re.fullmatch(r"[0-9a-f-]{32,36}", record or ""):
            touched[str(UUID(record))].append(field)
    records["touched"] = [
        f"{{{','.join(set(touched.get(each, ())) - {'id', 'attributes'})}}}"
        for each in records["id"]
    ]
    _read_typed_dates(records, set(exported), source)
    # A record that was added in the field, imported, and then removed is missing too.
    return Incoming(records, [], exported=dict.fromkeys(touched, 1) | exported)


def _read_typed_dates(records: pd.DataFrame, exported: set[str], source: InventorySource) -> None:
    """A new date_text gives the range, unless a range was typed too."""
    is_new = records["touched"].str.contains("date_text") | ~records["id"].isin(exported)
    has_range = records["touched"].str.contains("earliest|latest") | (
        ~records["id"].isin(exported) & records[["earliest", "latest"]].notna().any(axis=1)
    )
    typed = records["date_text"][is_new & ~has_range].dropna()
    if len(typed):
        dates = read_dates(typed, source.day_first, str(source.path[0]))
        records.loc[typed.index, "earliest"] = dates.earliest
        records.loc[typed.index, "latest"] = dates.latest


def _read_layer(source: InventorySource, name: str) -> pd.DataFrame:
    where = f"{source.path[0]}, layer {name}"
    shapes, table, crs = read_layer(source.path[0], source.model_copy(update={"layer": name}))
    if lost := _OWN.difference(table):
        raise InputError(f"{where} lacks the column '{min(lost)}'. Restore it, or export afresh.")
    geometry = to_lonlat(from_wkb(shapes), crs_of(where, None, crs))
    geometry[shapely.is_empty(geometry)] = None
    texts = table.astype(object).map(as_text).astype(object)
    # Text that was not edited must come back exactly as it went out.
    records = table[list(_TEXTS)].astype(object).mask(texts[list(_TEXTS)] == "")
    added = [column for column in table if column not in {*_OWN, "problem"}]
    problem = texts.get("problem", pd.Series("", table.index))
    if len(blank := table.index[shapely.is_missing(geometry) & (problem == "")]):
        raise InputError(f"{where}, row {blank[0]} has no geometry. Draw it, or remove the row.")
    return records.assign(
        id=[
            _id(text, f"{name}{row}{shape!r}", f"{where}, row {row}")
            for (row, text), shape in zip(texts["id"].items(), shapes, strict=True)
        ],
        kind=_LAYERS[name][0],
        geometry=geometry,
        problem=problem.where(shapely.is_missing(geometry)),
        earliest=_moments(texts["earliest"], "earliest", source.day_first, where),
        latest=_moments(texts["latest"], "latest", source.day_first, where),
        accuracy_m=table["accuracy_m"],
        attributes=[
            _attributes(text, dict(zip(added, values, strict=True)), f"{where}, row {row}")
            for row, text, *values in texts[["attributes", *added]].itertuples()
        ],
        is_retired=table["is_retired"].eq(1).fillna(False),
    )


def _id(text: str, content: str, where: str) -> str:
    try:
        return str(UUID(text or sha256(content.encode()).hexdigest()[:32]))
    except ValueError:
        raise InputError(
            f"{where}: '{text}' is no id of lsmdb's. Leave id empty, and put your own in source_id."
        ) from None


def _moments(texts: pd.Series, end: str, day_first: bool | None, where: str) -> pd.Series:
    """An exported time stands as it is. A typed date gives its first or its last second."""
    is_exact = texts.map(lambda text: bool(re.fullmatch(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d", text)))
    typed = texts[(texts != "") & ~is_exact.astype(bool)]
    moments = texts.mask(texts == "").astype(object)
    if len(typed):
        read = pd.Series(getattr(read_dates(typed, day_first, where), end), typed.index, object)
        if len(wrong := typed[read.isna()]):
            raise InputError(
                f"{where}, row {wrong.index[0]}: {end} '{wrong.iloc[0]}' is no date in the past. "
                "Write it as 2009-06-24."
            )
        moments[typed.index] = [datetime.isoformat(moment, " ") for moment in read]
    return moments


def _attributes(text: str, added: dict[str, Any], where: str) -> str:
    """Columns that were added to the layer become attributes."""
    try:
        attributes = json.loads(text or "{}") | {
            key: value for key, value in added.items() if value
        }
    except (ValueError, TypeError):
        raise InputError(
            f'{where}: attributes is no JSON object. Write it as {{"depth": "2 m"}}.'
        ) from None
    return json.dumps(attributes) if any(added.values()) or not text else text
