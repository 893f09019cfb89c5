"""The stages that find rain events and fit thresholds to them."""

from datetime import UTC, datetime, timedelta
from functools import cache, lru_cache

import numpy as np
import pandas as pd
from psycopg import Connection
from psycopg.types.json import Jsonb
from pyproj import Transformer

from lsmdb import rainfall
from lsmdb.db import frames, rain, tiles
from lsmdb.db.ledger import Job
from lsmdb.errors import InputError
from lsmdb.grid import Grid
from lsmdb.load.classes import class_codes
from lsmdb.load.crs import local_srid
from lsmdb.pipeline.steps.rain import HALF_DAY_S

# A landslide this long after the last rain event was not triggered by it.
_LONGEST_DRY_H = 48
_DURATIONS_H = np.unique(np.r_[np.geomspace(1, 2000, 30), 24.0])
_EXTENT_MARGIN_M, _WIDEST_EXTENT_M = 100_000, 4_000_000

# Daily rain cannot be cut within a day, so it counts to the day's end.
_FAILURES = """
    with failures as materialized (
        select row_number() over () as place_no, inventory, record_no, point, cut, excluded_reason
        from lsm_core.moments
        cross join lateral (
            select ST_Transform(point, 4326) as point from lsm_core.landslides
            where key = (%(inventories)s ->> inventory)::uuid and record_no = moments.record_no offset 0
        ) as landslide
        cross join lsm_core.moment_of(
            case when %(is_daily)s then moment + interval '1 day' else failed_by end, %(timezone)s
        ) as cut
        where moments.key = %(moments)s
    )
    select inventory, record_no, site_no, distance_m, extract(epoch from cut)::float8 as cut_s,
        excluded_reason
    from failures
    full join lsm_core.rain_of(
        lsm_core.rain_query(%(source)s, %(rule)s, '{rain_1d}'),
        array(select point from failures), array(select cut from failures), false
    ) using (place_no)
    order by inventory, record_no
"""
# With the value of a field or column of each landslide, whatever the case of its name.
_EVENTS = """
    select
        extract(epoch from started_at)::float8 as start_s, extract(epoch from ended_at)::float8 as end_s,
        total_mm, latest - earliest >= interval '1 hour' as lacks_hour,
        (
            select value from jsonb_each_text(
                attributes || jsonb_strip_nulls(to_jsonb(record) - 'geom')
                || jsonb_build_object('inventory', inventory)
            )
            where lower(key) = lower(%s) order by key desc limit 1
        ) as label
    from lsm_core.critical_events as events
    cross join lateral (
        select * from lsm_core.records
        where key = (%s ->> inventory)::uuid and record_no = events.record_no offset 0
    ) as record
    where events.key = %s and excluded_reason is null
    order by inventory, events.record_no
"""


def extent(connection: Connection, job: Job) -> None:
    """Level ground around the rain records, in place of the DEM that thresholds do not need."""
    [(west, south, east, north)] = connection.execute(
        "select min(lon), min(lat), max(lon), max(lat) from lsm_core.rain_sites "
        "inner join lsm_core.rain_states using (source_id) where key = any(%s)",
        [list(job.parents.values())],
    )
    srid = local_srid((west + east) / 2, (south + north) / 2)
    bounds = Transformer.from_crs(4326, srid, always_xy=True).transform_bounds(
        west, south, east, north
    )
    left, bottom, right, top = np.add(bounds, np.repeat([-_EXTENT_MARGIN_M, _EXTENT_MARGIN_M], 2))
    if east - west > 40 or not max(right - left, top - bottom) < _WIDEST_EXTENT_M:
        raise InputError(
            "The rain record spans more than one region. Give a [grid] with a DEM of yours."
        )
    cell_m = max(right - left, top - bottom) / 256
    grid = Grid(srid, float(left), float(top), float(cell_m), 256, 256)
    tiles.write_grid(connection, job.key, grid)
    tiles.write_raster(connection, job.key, grid, np.zeros(grid.shape, np.float32))


def _rules(job: Job) -> rainfall.EventRules:
    return rainfall.EventRules(warm_months=tuple(job.settings["warm_months"]))


def critical_events(connection: Connection, job: Job) -> None:
    """At the nearest gauge with a complete enough day before the failure."""
    source, rule = rain.of_state(connection, job.parents["rain"]), job.settings["rule"]
    is_daily = source.step_s == 86_400
    values = {
        "inventories": Jsonb(job.group("landslides")),
        "is_daily": is_daily,
        "timezone": job.settings["timezone"],
        "source": source.source_id,
        "rule": Jsonb(rule | {"method": "nearest", "daily_slack_s": HALF_DAY_S}),
        "moments": job.parents["moments"],
    }
    rules = _rules(job)

    @lru_cache(maxsize=1)
    def series(site_no: int) -> tuple[np.ndarray, int]:
        return rain.read_series(connection, source, site_no)

    @lru_cache(maxsize=1)
    def ends(site_no: int) -> np.ndarray:
        return rainfall.find_events(*series(site_no), source.step_s, rules)["end_s"].to_numpy()

    def facts(site_no: int, event: rainfall.Event) -> tuple[datetime, datetime, float, datetime]:
        """The last is when the rain, uncut, ended."""
        later = ends(site_no)[ends(site_no) >= event.end_s]
        ran_until = later[0] if len(later) else event.end_s
        return _moment(event.start_s), _moment(event.end_s), event.total_mm, _moment(ran_until)

    @cache
    def event_at(site_no: int, cut_s: int) -> rainfall.Event | None:
        return rainfall.critical_event(*series(site_no), source.step_s, cut_s, rules)

    found = []
    failures = sorted(connection.execute(_FAILURES, values), key=lambda row: row[2] or 0)
    for inventory, record_no, site_no, distance_m, cut_s, reason in failures:
        # Of daily steps, the last is the one that overlaps the failure's day most.
        event = (
            None
            if reason or site_no is None
            else event_at(site_no, int(cut_s) + HALF_DAY_S * is_daily)
        )
        known = facts(site_no, event) if event else (None,) * 4
        reason = reason or _fault(site_no, event, rule["completeness"])
        found.append((inventory, record_no, site_no, distance_m, *known, reason))
    columns = "inventory record_no site_no distance_m started_at ended_at total_mm ran_until excluded_reason"
    frames.write_frame(
        connection, "critical_events", job.key, pd.DataFrame(found, None, columns.split(), object)
    )


def _fault(site_no: int | None, event: rainfall.Event | None, completeness: float) -> str | None:
    if site_no is None:
        return "no complete rain record"
    if event is None or event.dry_h > _LONGEST_DRY_H:
        return f"no rain event in the {_LONGEST_DRY_H} hours before"
    if event.missing_h > (1 - completeness) * event.duration_h:
        return "gaps in its rain event"
    return None


def _moment(seconds: int) -> datetime:
    return datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=int(seconds))


def rain_events(connection: Connection, job: Job) -> None:
    """At every gauge. On a grid, at the cells that give a landslide its event."""
    source = rain.of_state(connection, job.parents["rain"])
    sites = connection.execute(
        "select site_no from lsm_core.rain_sites where source_id = %s and (%s or site_no in "
        "(select site_no from lsm_core.critical_events where key = %s))",
        [source.source_id, source.lattice is None, job.parents["critical_events"]],
    ).fetchall()
    for (site_no,) in sites:
        events = rainfall.find_events(
            *rain.read_series(connection, source, site_no), source.step_s, _rules(job)
        )
        connection.execute(
            "insert into lsm_core.rain_events select %s, %s, to_timestamp(start_s), to_timestamp(end_s), mm "
            "from unnest(%b::float8[], %b::float8[], %b::float8[]) as event (start_s, end_s, mm)",
            [
                job.key,
                site_no,
                *(events[name].astype(float).tolist() for name in ("start_s", "end_s", "total_mm")),
            ],
        )


def thresholds(connection: Connection, job: Job) -> None:
    """For all landslides, and for each class that has enough."""
    by = job.settings["by"]
    events = frames.read_frame(
        connection,
        _EVENTS,
        by,
        Jsonb(job.group("records")),
        job.parents["critical_events"],
    )
    events["duration_h"] = (events["end_s"] - events["start_s"]) / 3600
    events["storm"] = rainfall.storms(events["start_s"], events["end_s"])
    _write_threshold(connection, job, "all", events)
    notes = []
    if count := int(events["lacks_hour"].sum()):
        notes.append(
            f"Landslides dated only to the day: {count:,}. Their events include rain that fell after the "
            "failure, so the threshold may be too high."
        )
    if by:
        codes, labels = class_codes(events["label"])
        if not labels:
            raise InputError(
                f"no landslide has a value in '{by}'. Name one of the inventory's columns."
            )
        for code, label in labels.items():
            try:
                _write_threshold(connection, job, f"{by}: {label}", events[codes == code])
            except InputError as error:
                notes.append(f"The class {label} has no threshold. {error}")
    frames.write_notes(connection, job.key, notes)


def _write_threshold(connection: Connection, job: Job, label: str, events: pd.DataFrame) -> None:
    pairs = events["duration_h"], events["total_mm"]
    fitted = rainfall.threshold(
        *pairs, events["storm"], job.settings["probability"], seed=job.settings["seed"]
    )
    curve = fitted.at(_DURATIONS_H)
    arrays = [*(curve[name] for name in ("duration_h", "total_mm", "low_mm", "high_mm")), *pairs]
    connection.execute(
        "insert into lsm_core.thresholds values (%s, %s, %s, %s, %s, %s, %s, %s, %s, %s, %s)",
        [
            job.key,
            label,
            fitted.storms,
            fitted.alpha,
            fitted.gamma,
            *(each.tolist() for each in arrays),
        ],
    )
