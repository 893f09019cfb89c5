"""Storing rain: a study's own record, or an import into a shared one."""

import struct
import time
from dataclasses import asdict, dataclass

import numpy as np
import pandas as pd
from psycopg import Connection
from psycopg.types.json import Jsonb

from lsmdb.db import frames, rain
from lsmdb.db.ledger import Job
from lsmdb.db.rain import CHUNK, StoredRain
from lsmdb.errors import InputError
from lsmdb.load.checksum import name_of
from lsmdb.load.rain import RainRecord, read_rain
from lsmdb.study.rain_source import RainSource

_FLOAT4 = 700
# A row of rain_chunks in COPY's binary form: each field follows its length.
_ROW = np.dtype(
    [
        ("fields", ">i2"),
        ("source_id", ">i4", 2),
        ("forecast_length", ">i4"),
        ("is_forecast", "?"),
        ("site_no", ">i4", 2),
        ("chunk", ">i4", 2),
        ("array", ">i4", 6),
        ("elements", rain.ELEMENT, CHUNK),
    ]
)


@dataclass
class Changes:
    """Counts of readings."""

    appended: int = 0
    corrected: int = 0  # a reading that differs, or that fills an earlier gap
    unchanged: int = 0


def load_rain(connection: Connection, job: Job, source: RainSource) -> None:
    record = read_rain(source)
    stored = _create(connection, record, None, job.key)
    _store(connection, stored, record, forecast=False)
    connection.execute(
        "insert into lsm_core.rain_states values (%s, %s, 1)", [job.key, stored.source_id]
    )
    frames.write_notes(connection, job.key, record.notes)


def import_rain(
    connection: Connection, name: str, source: RainSource, forecast: bool = False
) -> tuple[Changes, list[str]]:
    """In one transaction. New readings replace old ones, but a gap in the file erases nothing."""
    if (known := rain.shared(connection, name)) and not source.step_minutes:
        # A file with one new reading cannot show its step.
        source = source.model_copy(update={"step_minutes": known.step_s // 60})
    record = read_rain(source)
    with connection.transaction():
        connection.execute(
            "select pg_advisory_xact_lock(hashtextextended(%s, 0))", [f"lsmdb rain {name}"]
        )
        stored = rain.shared(connection, name) or _create(connection, record, name, None)
        _require_alike(stored, record, f"{name_of(source)} does not fit the rain record '{name}'")
        changes = _store(connection, stored, record, forecast)
        if changes.corrected and not forecast:
            connection.execute(
                "update lsm_core.rain_sources set revision = revision + 1 where source_id = %s",
                [stored.source_id],
            )
    return changes, record.notes


def _create(
    connection: Connection, record: RainRecord, name: str | None, key: object
) -> StoredRain:
    lattice = asdict(record.lattice) if record.lattice else None
    [(source_id,)] = connection.execute(
        "insert into lsm_core.rain_sources (name, key, step_s, origin_s, lattice) "
        "values (%s, %s, %s, %s, %s) returning source_id",
        [name, key, record.step_s, record.origin_s, lattice and Jsonb(lattice)],
    )
    return StoredRain(source_id, record.step_s, record.origin_s, lattice)


def _require_alike(stored: StoredRain, record: RainRecord, subject: str) -> None:
    if (stored.step_s, stored.origin_s) != (record.step_s, record.origin_s):
        raise InputError(
            f"{subject}: its steps last {record.step_s // 60} minutes, offset by "
            f"{record.origin_s // 60} from UTC, and the record's {stored.step_s // 60}, offset by "
            f"{stored.origin_s // 60}. Check the time zone and the step, or use another name."
        )
    lattice = asdict(record.lattice) if record.lattice else {}
    old = stored.lattice or {}
    if old.keys() != lattice.keys() or not np.allclose(
        [old[k] for k in lattice], list(lattice.values()), 1e-7
    ):
        raise InputError(f"{subject}: it is on another grid. Import it under another name.")


def _number_sites(connection: Connection, stored: StoredRain, sites: pd.DataFrame) -> pd.DataFrame:
    """Adds the sites that are new. Gives each its site_no, and its last_step if it has one."""
    query = (
        "select site, site_no, lon, lat, last_step from lsm_core.rain_sites where source_id = %s"
    )
    known = frames.read_frame(connection, query, stored.source_id)
    sites = sites.merge(
        known.astype({"site": sites["site"].dtype}), how="left", on="site", suffixes=("", "_known")
    )
    moved = np.hypot(sites["lon"] - sites["lon_known"], sites["lat"] - sites["lat_known"]) > 0.01
    if moved.any():
        raise InputError(
            f"Gauge '{sites['site'][moved].iloc[0]}' lies elsewhere than in earlier imports. Correct its "
            "coordinates, or give a gauge that was moved a new id."
        )
    sites["is_new"] = sites["site_no"].isna()
    sites.loc[sites["is_new"], "site_no"] = len(known) + np.arange(sites["is_new"].sum())
    sites["site_no"] = sites["site_no"].astype(int)
    new = sites.loc[sites["is_new"], ["site_no", "site", "lon", "lat"]].assign(
        source_id=stored.source_id
    )
    frames.copy_frame(connection, frames.table("rain_sites"), new)
    return sites


def _store(
    connection: Connection, stored: StoredRain, record: RainRecord, forecast: bool
) -> Changes:
    sites, changes = _number_sites(connection, stored, record.sites), Changes()
    summaries, replaced, rows = [], [], []
    for site, (first, values) in zip(sites.itertuples(), record.series, strict=True):
        if not (steps := first + np.flatnonzero(~np.isnan(values))).size:
            continue
        if not forecast and stored.origin_s + int(steps[-1]) * stored.step_s > time.time() + 86_400:
            raise InputError(
                f"Gauge '{site.site}' has readings in the future. Correct their dates, or import a forecast "
                "with --forecast."
            )
        before = first % CHUNK
        grid = np.pad(
            values, (before, -(before + len(values)) % CHUNK), constant_values=np.nan
        ).reshape(-1, CHUNK)
        span = range(first // CHUNK, first // CHUNK + len(grid))
        old = np.full_like(grid, np.nan)
        if not site.is_new:
            for chunk, kept in rain.read_chunks(
                connection, stored.source_id, site.site_no, forecast, span
            ).items():
                old[chunk - span.start] = kept
        differs = ~np.isnan(grid) & (grid != old)
        is_late = forecast | np.isnan(old)
        if not forecast and pd.notna(site.last_step):
            is_late = (
                np.arange(span.start * CHUNK, span.stop * CHUNK).reshape(grid.shape)
                > site.last_step
            )
        changes.appended += int((differs & is_late & np.isnan(old)).sum())
        changes.corrected += int((differs & ~(is_late & np.isnan(old))).sum())
        changes.unchanged += int((grid == old).sum())
        merged, touched = np.where(differs, grid, old), np.flatnonzero(differs.any(axis=1))
        rows.append(
            _binary_rows(
                stored.source_id, forecast, site.site_no, span.start + touched, merged[touched]
            )
        )
        replaced += (
            [] if site.is_new else [(site.site_no, int(span.start + each)) for each in touched]
        )
        more = int((differs & np.isnan(old)).sum())
        total = float(np.nansum(merged, dtype=float) - np.nansum(old, dtype=float))
        summaries.append((int(site.site_no), int(steps[0]), int(steps[-1]), more, total))

    cursor = connection.cursor()
    cursor.executemany(
        "delete from lsm_core.rain_chunks where (source_id, is_forecast, site_no, chunk) = (%s, %s, %s, %s)",
        [(stored.source_id, forecast, *each) for each in replaced],
    )
    with cursor.copy("copy lsm_core.rain_chunks from stdin (format binary)") as copy:
        for data in (b"PGCOPY\n\xff\r\n\0" + bytes(8), *rows, struct.pack(">h", -1)):
            copy.write(data)
    if summaries and not forecast:
        connection.execute(
            "update lsm_core.rain_sites set first_step = least(first_step, first), "
            "last_step = greatest(last_step, last), readings = readings + more, total_mm = total_mm + total "
            "from unnest(%s::int[], %s::bigint[], %s::bigint[], %s::bigint[], %s::float8[]) "
            "as new (no, first, last, more, total) where source_id = %s and site_no = no",
            [*map(list, zip(*summaries, strict=True)), stored.source_id],
        )
    return changes


def _binary_rows(
    source_id: int, forecast: bool, site_no: int, chunks: np.ndarray, values: np.ndarray
) -> bytes:
    rows = np.zeros(len(chunks), _ROW)
    rows["fields"], rows["forecast_length"], rows["is_forecast"] = 5, 1, forecast
    rows["source_id"], rows["site_no"], rows["chunk"] = (4, source_id), (4, site_no), 4
    rows["chunk"][:, 1] = chunks
    # Its length; then one dimension, no nulls, the element type, and the bounds.
    rows["array"] = rain.HEADER_BYTES + CHUNK * rain.ELEMENT.itemsize, 1, 0, _FLOAT4, CHUNK, 1
    rows["elements"]["length"], rows["elements"]["mm"] = 4, values
    return rows.tobytes()
