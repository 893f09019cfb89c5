"""What decides a sample's folds beside its place: its landslide, area and event. And other inventories."""

from typing import Any

import numpy as np
import pandas as pd
import shapely
from psycopg import Connection
from scipy.spatial import KDTree

from lsmdb.db import frames
from lsmdb.db.ledger import Job
from lsmdb.load.text import label_key
from lsmdb.pipeline import tables
from lsmdb.study.validation import BY_EVENT
from lsmdb.validate import CommonTest

_RECORD = ["inventory", "record_no"]


def read_landslides(connection: Connection, job: Job) -> pd.DataFrame:
    """The usable landslides of a fit's inventories, before any design selects among them."""
    query = """
        select %s::text as inventory, record_no::float8, ST_X(point) as x, ST_Y(point) as y,
            coalesce(records.event, %s) as event
        from lsm_core.landslides inner join lsm_core.records using (record_no)
        where landslides.key = %s and records.key = %s and excluded_reason is null
            and record_no not in (
                select record_no from lsm_core.duplicates where key = %s and inventory = %s
            )"""
    duplicates, records = job.parents.get("duplicates"), job.group("records")
    found = [
        frames.read_frame(connection, query, name, name, key, records[name], duplicates, name)
        for name, key in job.group("landslides").items()
    ]
    table = pd.concat(each for each in found if len(each)).sort_values(["x", "y"])
    table = table.set_index(_RECORD)
    # Spelled in two ways, an event would be learnt from while it is tested.
    names = sorted(set(table["event"]))
    first = {label_key(name): name for name in reversed(names)}
    return table.assign(event=table["event"].map({name: first[label_key(name)] for name in names}))


def placed(
    connection: Connection, job: Job, prefix: str, samples: pd.DataFrame, landslides: pd.DataFrame
) -> dict[str, Any]:
    """The fields home, cell, area and event of a `CommonTest`."""
    is_landslide = samples["is_landslide"].to_numpy()
    own = landslides.reindex(pd.MultiIndex.from_frame(samples.loc[is_landslide, _RECORD]))
    home = samples[["x", "y"]].to_numpy(copy=True)
    home[is_landslide] = own[["x", "y"]]
    fields: dict[str, Any] = {"home": home, "cell": samples["cell_id"].to_numpy()}
    if areas := job.parents.get(f"{prefix.replace('ordinary', 'common')}areas"):
        codes = tables.read_features(connection, areas, samples["sample_id"])["area"]
        fields["area"] = codes.map(frames.read_labels(connection, job.parents["area_classes"]))
    if BY_EVENT & {*job.settings["schemes"]}:
        fields["event"] = _events(samples, own["event"].to_numpy())
    return fields


def _events(samples: pd.DataFrame, of_presences: np.ndarray) -> np.ndarray:
    """An absence goes with the nearest landslide under its mask: in time if dated, else in space."""
    is_landslide = samples["is_landslide"].to_numpy()
    where = samples[["time"] if "period" in samples else ["x", "y"]].to_numpy()
    events = np.full(len(samples), None)
    events[is_landslide] = of_presences
    for rows in samples.groupby("part").indices.values():
        presences, absences = rows[is_landslide[rows]], rows[~is_landslide[rows]]
        if len(presences):
            events[absences] = events[presences[KDTree(where[presences]).query(where[absences])[1]]]
    return events


def natural_share(connection: Connection, job: Job) -> float | None:
    """Of the searched cells, those that landslides touch. Place-days have no such share."""
    [(share,)] = connection.execute(
        "select 1 - sum(bit_count(landslide_free))::float8 / sum(bit_count(searched)) "
        "from lsm_core.sample_masks where key = %s",
        [job.parents["common_ground"]],
    )
    return None if "times" in job.parents else share


def read_test(connection: Connection, job: Job, inventory: str) -> tuple[CommonTest, str]:
    """An independent inventory's rows, less the landslides that the model may have met, and a note."""
    keys = job.group(f"test {inventory}")
    rows = tables.read_samples(connection, keys["samples"], keys.get("times"))
    known = frames.read_shapes(
        connection,
        "select geom from lsm_core.landslides where key = any(%s::uuid[]) and bars_absences",
        list(job.group("landslides").values()),
    )
    outlines = frames.read_shapes(
        connection,
        "select landslides.geom from lsm_core.landslides inner join lsm_core.samples using (record_no) "
        "where landslides.key = %s and samples.key = %s and sample_id = any(%s) order by sample_id",
        keys["landslides"],
        keys["samples"],
        rows["sample_id"][rows["is_landslide"]].tolist(),
    )
    distance = job.settings["duplicate_m"]
    met = np.unique(shapely.STRtree(known).query(outlines, "dwithin", distance)[0])
    note = (
        f"Of {len(outlines):,} landslides in the test inventory '{inventory}', {len(met):,} lie "
        f"within {distance:g} m of a training landslide, and are left out of the test."
    )
    rows = rows.drop(rows.index[rows["is_landslide"]][met]).assign(group=0)
    features = tables.read_features(connection, keys["features"], rows["sample_id"])
    labels = frames.read_labels_of(connection, job.group("classes"))
    return CommonTest(**tables.as_rows(rows, features, job.settings["predictors"], labels)), note
