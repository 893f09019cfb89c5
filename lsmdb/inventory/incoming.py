"""A source file as the rows that an import compares with the inventory."""

from dataclasses import dataclass, field
from hashlib import sha256

import pandas as pd
import shapely

from lsmdb.errors import InputError
from lsmdb.load.checksum import name_of
from lsmdb.load.inventory import DESCRIPTIONS, read_landslides
from lsmdb.load.placing import to_lonlat
from lsmdb.study.sources import InventorySource


class ImportSource(InventorySource):
    links: str | None = None  # the column with paths or URLs of photos and reports


@dataclass(frozen=True)
class Incoming:
    # id, kind, geometry (shapely, EPSG:4326), and the other content columns of shared_records
    records: pd.DataFrame
    notes: list[str]
    # The fields that the file says nothing about.
    ignored: list[str] = field(default_factory=list)
    # For a field file: the revision of each record that was exported, by id.
    exported: dict[str, int] | None = None


def read_source_file(source: ImportSource, inventory: str, name: str, kind: str) -> Incoming:
    """A record's id follows from the source's name and its own id, so a later file finds it again."""
    read = read_landslides(source, more=["links"])
    records = read.records
    if _is_export(records):
        raise InputError(
            f"{name_of(source)} is an export of an inventory, so its records would be added again. "
            "To edit records offline, export a GeoPackage."
        )
    keys = records["source_id"].copy()
    # Row numbers shift when a file is edited, so a record without an id is known by all that it says.
    nameless = keys.str.fullmatch(r"row \d+").astype(bool) | (not source.id)
    if len(repeated := keys[keys.duplicated() & ~nameless]):
        raise InputError(
            f"{name_of(source)}: the id '{repeated.iloc[0]}' stands twice, so a later import "
            "could not tell the two records apart. Make the ids unique, or leave out --id."
        )
    if nameless.any():
        shapes = shapely.to_wkb(records["geometry"][nameless].to_numpy(), hex=True)
        said = (
            pd.Series(shapes, keys.index[nameless], object).fillna("")
            + records["attributes"][nameless]
        )
        keys[nameless] = said + said.groupby(said, sort=False).cumcount().astype(str)
        records.loc[nameless, "source_id"] = None
    prefix = f"{inventory}\0{kind}\0{name}\0"
    records = records.assign(
        id=[sha256((prefix + key).encode()).hexdigest()[:32] for key in keys.tolist()],
        kind=kind,
        geometry=to_lonlat(records["geometry"].to_numpy(), read.crs),
        source=records["source"].fillna(name),
        is_retired=False,
    )
    ignored = [each for each in (*DESCRIPTIONS, "links") if not getattr(source, each)]
    ignored += [] if source.accuracy else ["accuracy_m"]
    if not (source.date or source.after or source.observed):
        ignored += ["earliest", "latest", "date_text"]
    warnings = [
        f"Every row is imported, although column '{column}' says yes in some and no in others. If "
        "it marks places without a landslide, remove those rows."
        for column in read.yes_no_columns
    ]
    return Incoming(records, read.notes + warnings, ignored)


def _is_export(records: pd.DataFrame) -> bool:
    columns = records["attributes"].iloc[0]
    return all(f'"{name}":' in columns for name in ("id", "revision", "changed_by", "date_text"))
