"""A stored sample and its features, as the rows that a model is fitted or tested on."""

from typing import Any

import numpy as np
import pandas as pd
from psycopg import Connection
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from lsmdb.db import tiles
from lsmdb.db.arrays import from_binary
from lsmdb.db.ledger import Job
from lsmdb.pipeline.steps import BASELINE_SLOPE

_CHUNK_ROWS = 200_000
_DAY_S = 86_400
_FEWEST_YEARS = 3
_STORM_GAP_S = 10 * _DAY_S
_NUMBERS = {"sample_id": "i8", "is_landslide": "?", "x": "f8", "y": "f8", "cell_id": "i8"}
_NUMBERS |= {"record_no": "f8", "time": "f8"}
_SAMPLES = f"""
    select array_agg(inventory), array_agg(part),
        {", ".join(f"array_send(array_agg({name}))" for name in _NUMBERS)}
    from (
        select sample_id::bigint, is_landslide, ST_X(geom) as x, ST_Y(geom) as y, inventory, part,
            tile_id::bigint * 65536 + cell as cell_id, coalesce(record_no::float8, 'NaN') as record_no,
            coalesce((
                select extract(epoch from moment)::float8 from lsm_core.sample_times as times
                where times.key = %s and times.sample_id = samples.sample_id
            ), 'NaN') as time
        from lsm_core.samples where key = %s and sample_id > %s and sample_id <= %s
        order by samples.sample_id
    ) as samples"""


def read_samples(connection: Connection, key: tiles.Key, times: str | None = None) -> pd.DataFrame:
    """In the order of their ids. With `times`, only those that have a date, with `time` in seconds."""
    [(last,)] = connection.execute(
        "select max(sample_id) from lsm_core.samples where key = %s", [key]
    )
    chunks = []
    for start in range(0, last, _CHUNK_ROWS):
        values = [times, key, start, start + _CHUNK_ROWS]
        [(inventory, part, *sent)] = connection.execute(_SAMPLES.encode(), values, binary=True)
        numbers = dict(zip(_NUMBERS, map(from_binary, sent, _NUMBERS.values()), strict=True))
        texts = {
            "inventory": pd.Series(inventory, dtype=object),
            "part": pd.Series(part, dtype=object),
        }
        chunks.append(pd.DataFrame(numbers | texts))
    rows = pd.concat(chunks, ignore_index=True)
    return rows.dropna(subset="time").reset_index(drop=True) if times else rows


def read_features(
    connection: Connection, key: tiles.Key, sample_ids: pd.Series, dtype: type = np.float64
) -> pd.DataFrame:
    """One row for each of these samples, and one column a predictor. They are stored as float32."""
    columns: dict[str, np.ndarray] = {}
    position = pd.Index(sample_ids)
    query = """
        select predictor, array_send(sample_ids), array_send(array_replace(cell_values, null, 'NaN'))
        from lsm_core.features where key = %s"""
    with connection.cursor(binary=True) as cursor:
        for predictor, ids, values in cursor.stream(query, [key]):
            if predictor not in columns:
                columns[predictor] = np.full(len(position), np.nan, dtype)
            at = position.get_indexer(from_binary(ids, "i4"))
            columns[predictor][at[at >= 0]] = from_binary(values, "f4")[at >= 0]
    return pd.DataFrame(columns, copy=False)


def as_rows(
    samples: pd.DataFrame,
    features: pd.DataFrame,
    predictors: list[str],
    labels: dict[str, dict[int, str]],
) -> dict[str, Any]:
    """The arguments of `cross_validate`, or the fields of a `CommonTest`."""
    classes = {
        name: pd.Categorical(features[name].map(each), sorted(set(each.values())))
        for name, each in labels.items()
    }
    rows = {
        "X": features[predictors].assign(**classes),
        "y": samples["is_landslide"].to_numpy(),
        "xy": np.c_[samples["x"], samples["y"]],  # a view would keep the other columns in memory
        "groups": samples["group"].to_numpy(),
        "slope": features[BASELINE_SLOPE].to_numpy(),
    }
    return rows | {
        name: samples[name].to_numpy() for name in ("time", "period") if "period" in samples
    }


def groups(samples: pd.DataFrame) -> np.ndarray:
    """Rows that share a landslide or a cell, directly or through others, share a group."""
    cell = pd.factorize(samples["cell_id"])[0]
    presences = samples[samples["is_landslide"]]
    landslide = len(samples) + presences.groupby(["inventory", "record_no"]).ngroup()
    links = (np.ones(len(presences)), (cell[presences.index], landslide))
    graph = coo_array(links, shape=(2 * len(samples),) * 2)
    return connected_components(graph, directed=False)[1][cell]


def periods(times: np.ndarray, failures: np.ndarray) -> np.ndarray:
    """What is held out whole in time: each year or, with few years, each storm and the days before it."""

    def years(seconds: np.ndarray) -> np.ndarray:
        return seconds.astype("datetime64[s]").astype("datetime64[Y]").astype(int)

    if len(np.unique(years(failures))) >= _FEWEST_YEARS:
        return years(times)
    days = np.unique(failures)
    last_of_storm = days[:-1][np.diff(days) > _STORM_GAP_S]
    return np.searchsorted(last_of_storm, times)


def read_tables(
    connection: Connection, job: Job, labels: dict[str, dict[int, str]]
) -> tuple[dict[str, pd.DataFrame], dict[str, dict[str, Any]]]:
    """A fit's samples and their rows, each by the prefix of its roles."""
    samples = _read_samples(connection, job)
    return samples, {
        prefix: as_rows(
            each,
            read_features(
                connection, job.parents[f"{prefix}features"], each["sample_id"], np.float32
            ),
            job.settings["predictors"],
            labels,
        )
        for prefix, each in samples.items()
    }


def _read_samples(connection: Connection, job: Job) -> dict[str, pd.DataFrame]:
    """By the prefix of their roles: the model's own, the common test's, and absences on ordinary days."""
    samples = {
        prefix: read_samples(
            connection, job.parents[f"{prefix}samples"], job.parents.get(f"{prefix}times")
        )
        for prefix in ("", "common_", "ordinary_")
        if f"{prefix}samples" in job.parents
    }
    if "ordinary_" in samples:
        samples["ordinary_"] = samples["ordinary_"].query("not is_landslide")
    linking = ["is_landslide", "cell_id", "inventory", "record_no", "time"]
    every = pd.concat([each[linking] for each in samples.values()], ignore_index=True)
    more = pd.DataFrame({"group": groups(every)})
    if "times" in job.parents:
        failures = samples["common_"].query("is_landslide")["time"].to_numpy()
        more["period"] = periods(every["time"].to_numpy(), failures)
    ends = np.cumsum([len(each) for each in samples.values()])
    return {
        prefix: each.reset_index(drop=True).join(more[end - len(each) : end].reset_index(drop=True))
        for (prefix, each), end in zip(samples.items(), ends, strict=True)
    }
