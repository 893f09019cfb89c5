"""Where the gauges stand, and which of them a cell, a header or a file's name stands for."""

import re
from pathlib import Path

import pandas as pd
import shapely

from lsmdb.errors import InputError, suggest
from lsmdb.load.checksum import name_of
from lsmdb.load.placing import impossible, only, to_lonlat
from lsmdb.load.points import geometry_columns, names_geometry, table_crs, table_geometry
from lsmdb.load.rain.columns import GAUGE, named
from lsmdb.load.records import Records, read_records
from lsmdb.load.text import as_text, find_column, label_key
from lsmdb.study.rain_source import RainSource

ONLY_GAUGE = "gauge"  # the name of the one at `location`


class Gauges:
    """Gauges by the key of their id. One without a place is an error once it is used."""

    def __init__(self, records: Records, column: str, name: str) -> None:
        self.name, self.column = name, column
        placed = only(records.geometry, ~impossible(records.geometry, records.crs))
        points = shapely.centroid(to_lonlat(placed, records.crs))
        ids = records.table[column].map(as_text)
        table = pd.DataFrame({"site": ids, "lon": shapely.get_x(points), "key": ids.map(label_key)})
        table["lat"] = shapely.get_y(points)
        self.table = table[table.site != ""].drop_duplicates(["key", "lon", "lat"])
        self.keys = set(self.table.key)
        self._by_words: dict[tuple[str, ...], set[str]] = {}
        for site in self.table.site:
            self._by_words.setdefault(_words(site), set()).add(label_key(site))

    def in_cell(self, text: str, where: str) -> str:
        if (key := label_key(text)) not in self.keys:
            raise InputError(
                f"{where}: the gauge '{text}' is not in column '{self.column}' of {self.name}. "
                f"Add it there, or check `gauge` and `gauge_id`. {suggest(text, self.table.site)}"
            )
        return key

    def in_name(self, path: Path) -> str:
        """The gauge whose id is in the file's name. 'Alba Nord' goes before 'Alba'."""
        words = _words(Path(path.name.lower().removesuffix(".gz")).stem)
        spans = [
            (start, end)
            for start in range(len(words))
            for end in range(start + 1, len(words) + 1)
            if words[start:end] in self._by_words
        ]
        keys = {
            key
            for start, end in spans
            if sum(low <= start and end <= high for low, high in spans) == 1
            for key in self._by_words[words[start:end]]
        }
        if len(keys) != 1:
            raise InputError(
                f"{path} has {'several' if keys else 'none'} of the ids of {self.name} (column "
                f"'{self.column}') in its name, and no column named after one. Name it after its "
                "gauge, or set `gauge_id`; or set `gauge` to the column that names each row's."
            )
        return keys.pop()

    def sites(self, keys: list[str]) -> pd.DataFrame:
        used = self.table[self.table.key.isin(keys)]
        nowhere = used.lon.isna() | ((used.lon == 0) & (used.lat == 0))
        for wrong, cause in [
            (nowhere, "has no possible coordinates. Correct them, or check `x`, `y` and `crs`"),
            (used.key.duplicated(), "stands in two places. Give each place an id of its own"),
        ]:
            if len(rows := used[wrong.to_numpy()]):
                raise InputError(
                    f"{self.name}, row {rows.index[0]}: the gauge '{rows.site.iloc[0]}' {cause}."
                )
        return used.set_index("key").loc[keys, ["site", "lon", "lat"]].reset_index(drop=True)


def _words(text: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[^\W\d_]+|\d+", text.casefold()))


def read_gauges(source: RainSource) -> Gauges | None:
    """The table that `gauges` names."""
    if not (file := source.gauges):
        return None
    shared = {key: getattr(file, key) or getattr(source, key) for key in ("crs", "encoding")}
    records = read_records(file.model_copy(update=shared), source.x, source.y)
    name, header = name_of(file), list(records.table.columns)
    if source.gauge_id:
        return Gauges(records, find_column(header, source.gauge_id, "gauge_id", name), name)
    found = [column for column in header if label_key(column) == label_key(source.gauge)]
    found = found or named(header, f"{GAUGE}|id|code") or named(header, "name") or header
    if len(found) != 1:
        raise InputError(
            f"{name} has no single column that is plainly the gauges' id. Set `gauge_id`. "
            + suggest("", header)
        )
    return Gauges(records, found[0], name)


def place_columns(header: tuple[str, ...], source: RainSource, name: str) -> list[str]:
    """The coordinate columns of a rain table that says itself where its gauges stand."""
    if not names_geometry(header, source.x, source.y):
        raise InputError(
            f"{name} does not say where the rain fell. Set `gauges` to a table of ids and "
            "coordinates, or `location` = [longitude, latitude] for one gauge."
        )
    return geometry_columns(list(header), source, source.x, source.y, name)


def gauges_within(table: pd.DataFrame, source: RainSource, name: str) -> Gauges:
    """From a column of ids, followed by the coordinates."""
    column, *places = table.columns
    crs = table_crs(places, source, name)
    geometry, unreadable, _ = table_geometry(table[places], crs, source.decimal, name)
    return Gauges(Records(geometry, unreadable, table, crs), column, name)
