"""Importing rain, and reading it in SQL, against hand calculation and pandas."""

from datetime import UTC, datetime, timedelta
from uuid import uuid4

import numpy as np
import pandas as pd
import psycopg
import pytest
from hypothesis import given
from hypothesis import strategies as st
from psycopg.types.json import Jsonb

from lsmdb import InputError
from lsmdb.pipeline.rain_loading import import_rain
from lsmdb.study.rain_source import RainSource
from tests.sites import one

START = pd.Timestamp("1969-12-20")
GAUGES = "gauge,lon,lat\nwest,10.0,45\neast,10.1,45\n"
HERE = "ST_Point(10.025, 45, 4326)"


@pytest.fixture
def load(db, tmp_path):
    """Imports hourly or daily columns of rain into one new record, whose name it has."""

    def run(columns, start=START, freq="h", forecast=False, **settings):
        times = pd.date_range(start, periods=len(next(iter(columns.values()))), freq=freq)
        pd.DataFrame(columns, times).to_csv(tmp_path / "rain.csv", index_label="time")
        (tmp_path / "gauges.csv").write_text(GAUGES)
        given = {
            "timezone": "UTC",
            "stamp": "start",
            "unit": "mm",
            "gauges": tmp_path / "gauges.csv",
        }
        source = RainSource(path=tmp_path / "rain.csv", **given | settings)
        return vars(import_rain(db, run.name, source, forecast)[0])

    run.name = uuid4().hex
    return run


def hours(count):
    return (START + timedelta(hours=count)).tz_localize("UTC")


def rain(db, name, predictor, until, rule=None, forecast=False, place=HERE):
    query = (
        "lsm_core.rain_query((select source_id from lsm_core.rain_sources where name = %s), %s, %s)"
    )
    values = name, Jsonb(rule or {}), [predictor], until, forecast
    call = f"lsm_core.rain_of({query}, array[{place}], array[%s::timestamptz], %s)"
    return one(db, f"select mm[1], distance_m from {call}", *values)


@pytest.fixture(scope="module")
def year(db, tmp_path_factory):
    rng = np.random.default_rng(0)
    series = pd.Series((rng.gamma(0.5, 4, 9000) * (rng.random(9000) < 0.15)).round(1))
    path = tmp_path_factory.mktemp("rain") / "year.csv"
    series.set_axis(pd.date_range(START, periods=9000, freq="h")).to_csv(
        path, index_label="time", header=["rain"]
    )
    import_rain(
        db,
        "year",
        RainSource(path=path, location=(10, 45), timezone="UTC", stamp="start", unit="mm"),
    )
    return series


@given(st.integers(250, 9000), st.integers(1, 48))
def test_predictors_equal_pandas(db, year, end, width):
    past = year[:end]
    expected = {
        f"rain_{width}h": past[-width:].sum(),
        "rain_5d": past[-120:].sum(),
        f"rain_max_{width}h": past.rolling(width).sum()[-24:].max(),
        "rain_decay_2d": (past[-240:] * 0.5 ** (np.arange(239, -1, -1) / 48)).sum(),
        "rain_5d_relative": past[-120:].sum() / (year.mean() * 24 * 365.25),
    }
    query = f"select lsm.rain_predictor_at('year', {HERE}, %s, %s)"
    # Part of an hour has not ended yet, and does not count.
    found = {name: one(db, query, hours(end + 0.9), name) for name in expected}
    assert found == pytest.approx(expected, abs=1e-4)
    assert (
        one(db, f"select lsm.rain_at('year', {HERE}, %s, '5 days')", hours(end)) == found["rain_5d"]
    )


def test_a_gap_is_never_dry_and_the_next_complete_gauge_steps_in(db, load):
    west = np.full(60, 1.0)
    west[[5, 50, 51]] = np.nan
    load({"west": west, "east": np.full(60, 3.0)})
    assert rain(db, load.name, "rain_1d", hours(24)) == pytest.approx((24, 1965.7), abs=0.1)
    assert rain(db, load.name, "rain_1d", hours(60)) == pytest.approx((72, 5897), abs=0.1)
    assert rain(db, load.name, "rain_1d", hours(60), {"max_distance_m": 5000}) == (None, None)
    assert rain(db, load.name, "rain_1d", hours(70)) == (None, None)
    # Three times as far gives a ninth of the weight.
    blended = rain(db, load.name, "rain_1h", hours(1), {"method": "inverse_distance"})
    assert blended[0] == pytest.approx((9 * 1 + 3) / 10)


@pytest.mark.parametrize("method", ["nearest", "inverse_distance"])
def test_many_places_at_once_get_what_each_gets_alone(db, load, method):
    rng = np.random.default_rng(0)
    west, east = np.where(rng.random((2, 60)) < 0.1, np.nan, rng.gamma(1, 2, (2, 60)).round(1))
    load({"west": west, "east": east})
    places = [f"SRID=4326;POINT({x} {y})" for x, y in rng.normal((10.05, 45), 0.1, (200, 2))]
    untils = [hours(int(count)) for count in rng.integers(30, 40, 200)]
    places[0], untils[1] = None, None
    asked = (
        "from lsm_core.rain_sources, lsm_core.rain_query(source_id, %s, '{rain_2h,rain_max_1h}') as query, "
        "lsm_core.rain_of(query, %s::text[]::geometry[], %s::timestamptz[], false) where name = %s"
    )

    def read(places, untils):
        rule = Jsonb({"method": method, "completeness": 0.9})
        query = f"select mm, site_no, distance_m {asked} order by place_no"
        return db.execute(query, [rule, places, untils, load.name]).fetchall()

    found = read(places, untils)
    assert found == [read([x], [until])[0] for x, until in zip(places, untils, strict=True)]
    assert found[:2] == [(None, None, None)] * 2
    assert {site for _, site, _ in found[2:]} == {0, 1, None}


def test_new_hours_append_and_corrected_ones_replace(db, load):
    assert load({"west": [1, 2, np.nan, 4]}) == {"appended": 3, "corrected": 0, "unchanged": 0}
    assert load({"west": [4, 5]}, START + timedelta(hours=3)) == {
        "appended": 1,
        "corrected": 0,
        "unchanged": 1,
    }
    revision = "select revision from lsm_core.rain_sources where name = %s"
    assert one(db, revision, load.name) == 1
    assert load({"west": [9, np.nan, 3]}) == {"appended": 0, "corrected": 2, "unchanged": 0}
    assert one(db, revision, load.name) == 2
    assert rain(db, load.name, "rain_5h", hours(5))[0] == 9 + 2 + 3 + 4 + 5
    with pytest.raises(InputError, match="does not fit"):
        load({"west": [1, 2]}, timezone="+05:30")


def test_readings_in_the_future_must_be_a_forecast(load):
    with pytest.raises(InputError, match="--forecast"):
        load(
            {"west": [1, 2]},
            datetime.now().replace(minute=0, second=0, microsecond=0) + timedelta(days=3),
        )


def test_a_hindcast_takes_the_daily_step_that_overlaps_its_day_most(db, load):
    load({"west": [1, 50, 2]}, "2021-01-01", "D")
    end_of_day = "2021-01-03 00:00+08"
    assert rain(db, load.name, "rain_1d", end_of_day, {"daily_slack_s": 43_200})[0] == 50
    assert rain(db, load.name, "rain_1d", end_of_day)[0] == 1


def test_a_forecast_fills_in_on_request_only_and_never_overrules(db, load):
    load({"west": [1, 1]})
    load({"west": [7, 7, 7, 7]}, forecast=True)
    assert rain(db, load.name, "rain_4h", hours(4))[0] is None
    assert rain(db, load.name, "rain_4h", hours(4), forecast=True)[0] == 16
    assert rain(db, load.name, "rain_1h", hours(4), forecast=True)[0] == 7


def test_a_local_day_keeps_its_rain_through_a_clock_change(db, load):
    load({"west": [1, 5, 2, 6, 3]}, "2021-03-26", "D", timezone="Europe/Rome")
    for day, mm in ((27, 1), (28, 5), (29, 2), (30, 6)):
        until = f"2021-03-{day} 00:00 Europe/Rome"
        assert (
            one(db, f"select lsm.rain_at(%s, {HERE}, %s::timestamptz, '1 day')", load.name, until)
            == mm
        )
    with pytest.raises(psycopg.Error, match="steps of 24 hours cannot give rain_max_3h"):
        rain(db, load.name, "rain_max_3h", hours(0))
    assert one(db, "select lsm_core.moment_of('2021-01-01 08:00', '+08:00')") == datetime(
        2021, 1, 1, tzinfo=UTC
    )


def test_era5_stays_on_its_grid_and_is_interpolated_on_use(db, data, cli):
    cli("rainfall", "import", "era5", data / "puerto_rico_era5" / "era5.nc", "--stamp", "end")
    assert "era5" in cli("rainfall", "list").stdout
    total = "lsm.rain_at('era5', {}, '2017-09-23 23:00Z', '4 days')"
    rows = db.execute(
        f"select gauge, {total.format('geom')} from lsm.rain_gauges where rainfall = 'era5'"
    )
    cells = dict(rows.fetchall())
    assert (round(min(cells.values())), round(max(cells.values()))) == (197, 282)
    between = one(db, f"select {total.format('ST_Point(-66.6875, 18.175, 4326)')}")
    assert between == pytest.approx(
        (3 * cells["0,0"] + cells["0,1"] + 3 * cells["1,0"] + cells["1,1"]) / 8
    )
    assert one(db, f"select {total.format('ST_Point(-68, 18.2, 4326)')}") is None
    assert (
        "Did you mean 'stamp'"
        in cli("rainfall", "import", "x", "y.csv", "--stmap", "end", status=1).stderr
    )
