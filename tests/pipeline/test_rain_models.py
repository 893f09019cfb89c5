"""Dated models on two synthetic storms with a known truth, and on the real records."""

from datetime import date

import numpy as np
import pandas as pd
import pytest
import rasterio
import shapely

import lsmdb
from lsmdb import synthetic
from lsmdb.db.runs import find_run
from lsmdb.learn import from_dict
from lsmdb.pipeline.days import write_day
from lsmdb.pipeline.demo import write_demo
from lsmdb.pipeline.rain_loading import import_rain
from lsmdb.study.rain_source import RainSource
from tests import sites
from tests.sites import EXAMPLES, one, read

STUDY = """
name = "storms"
grid = { dem = "dem.tif", boundary = "boundary.gpkg" }
inventories.field = { path = "slides.gpkg", date = "day", event = "event", timezone = "UTC" }
rainfall.gauges.shared = "gauges"
validation.repeats = 1
[layers]
geology = { path = "geology.gpkg", column = "unit", kind = "categorical" }
cover = { path = "land_cover.tif", kind = "categorical" }
cleared = { from = "cover", merge = { GRASS = [FOREST, GRASS] } }
[models.gam]
predictors = ["slope", "northness", "TPI", "geology", "cover", "rain_5d"]
[scenarios]
wetter = { date = DAY, rain_factor = 1.5 }
deluge = { rain = { rain_5d = 5000 } }
no_forest = { layers = { cover = "cleared" } }
"""


def rain_table(storms, folder, name="rain.csv", rows=slice(None), factor=1):
    times = pd.to_datetime(
        storms.first_second + 3600 * np.arange(storms.rain_mm.shape[1]), unit="s"
    )
    table = pd.DataFrame(storms.rain_mm.T * factor, times, storms.gauges["id"])
    table[rows].round(3).to_csv(folder / name, index_label="time")
    return RainSource(
        path=folder / name, gauges=folder / "gauges.gpkg", timezone="UTC", stamp="start", unit="mm"
    )


@pytest.fixture(scope="module")
def site(db, tmp_path_factory):
    folder = write_demo(tmp_path_factory.mktemp("storms")).parent
    region = synthetic.make_region()
    storms, crs = synthetic.make_storms(region), f"EPSG:{region.grid.srid}"
    slides, gauges = storms.landslides, storms.gauges
    days = slides["day"].astype(str).to_numpy(str)
    sites.write_shapes(
        folder / "slides.gpkg",
        shapely.points(slides[["x", "y"]]),
        crs,
        day=days,
        event=slides["event"].to_numpy(str),
    )
    sites.write_shapes(
        folder / "gauges.gpkg",
        shapely.points(gauges[["x", "y"]]),
        crs,
        id=gauges["id"].to_numpy(str),
    )
    import_rain(db, "gauges", rain_table(storms, folder))
    codes = {name: str(code) for code, name in enumerate(synthetic.LAND_COVER, 1)}
    day = date.fromisoformat(pd.Series(days).mode()[0])
    text = (
        STUDY.replace("GRASS", codes["grassland"])
        .replace("FOREST", codes["forest"])
        .replace("DAY", str(day))
    )
    (folder / "storms.toml").write_text(
        text.replace("TPI", next(name for name in region.layers if "tpi" in name))
    )
    run = lsmdb.run(folder / "storms.toml", out=folder / "out")
    return {
        "folder": folder,
        "storms": storms,
        "run": run,
        "codes": codes,
        "day": day,
        "grid": region.grid,
    }


def test_the_true_curve_threshold_and_forest_effect_are_recovered(db, site):
    effects = site["run"].effects
    curve = effects.query("predictor == 'rain_5d' and 15 < value < 100")
    assert np.std(curve["effect"] - synthetic.rain_curve(curve["value"].to_numpy())) < 0.25
    assert (np.diff(effects.query("predictor == 'rain_5d'")["effect"]) >= 0).all()
    lower, threshold, upper = one(
        db, "select threshold_lower, threshold, threshold_upper from lsm.rain_effects"
    )
    assert lower < threshold < upper
    assert threshold == pytest.approx(synthetic.RAIN_THRESHOLD_MM, abs=7)
    cover = effects.query("predictor == 'cover'").set_index("label")["effect"]
    forest = cover[site["codes"]["forest"]] - cover[site["codes"]["grassland"]]
    assert forest == pytest.approx(synthetic.FOREST_EFFECT, abs=0.25)
    assert {"space_time", "temporal", "forward"} < set(site["run"].performance["scheme"])
    assert "hindcast" in site["run"].report.read_text()


def test_absences_fall_within_their_storm_in_proportion_and_all_read_their_own_rain(db, site):
    rows = db.execute(
        "select is_landslide, moment, value, ST_X(p), ST_Y(p) from lsm.sample_dates "
        "join lsm.samples using (study, model, sample_id) join lsm.features using (study, model, sample_id), "
        "ST_Transform(geom, %s::int) as p where study = 'storms' and predictor = 'rain_5d'",
        [site["grid"].srid],
    )
    table = pd.DataFrame(rows, columns=["is_landslide", "day", "mm", "x", "y"])
    truth = site["storms"].rain_sum(table[["x", "y"]].to_numpy(), table["day"].to_numpy())
    # Near a line between two gauges, the sphere and the map may disagree on which is nearer.
    assert np.isclose(table["mm"], truth, atol=0.05).mean() > 0.99
    for _, storm in table.groupby(table["day"].dt.year):
        failures, absences = (storm["day"][storm["is_landslide"] == each] for each in (True, False))
        assert len(failures) == len(absences)
        assert absences.max() == failures.max()
        assert pd.Timedelta(0) <= failures.min() - absences.min() < pd.Timedelta(days=14)


def test_a_dates_map_equals_the_sql_score(db, site, cli, tmp_path):
    cli("predict", "storms", "gam", "--date", site["day"], "--out", tmp_path / "day.tif")
    with rasterio.open(tmp_path / "day.tif") as file:
        x, y = np.random.default_rng(0).uniform(file.bounds[:2], file.bounds[2:], (300, 2)).T
        expected = np.array(list(file.sample(np.c_[x, y])))[:, 0]
    rows = db.execute(
        "select lsm.susceptibility_at('storms', 'gam', ST_Point(x, y, %s::int), %s) "
        "from unnest(%s::float8[], %s::float8[]) as place (x, y)",
        [site["grid"].srid, site["day"], list(x), list(y)],
    )
    assert np.nanstd(expected) > 0.1
    np.testing.assert_allclose(np.array(rows.fetchall(), float)[:, 0], expected, atol=1e-5)
    assert (
        "no complete readings"
        in cli("predict", "storms", "gam", "--date", "1950-01-01", status=1).stderr
    )
    query = "select lsm.susceptibility_at(study, model, geom, '1950-01-01') from lsm.samples"
    assert one(db, query + " where study = 'storms' limit 1") is None


def test_scenarios(db, site, tmp_path):
    write_day(db, find_run(db, "storms"), "gam", site["day"], tmp_path / "day.tif")
    maps, on_the_day = site["run"].maps, read(tmp_path / "day.tif")
    wetter = read(maps["gam.wetter.difference"])
    np.testing.assert_allclose(read(maps["gam.wetter"]) - wetter, on_the_day, atol=1e-6)
    assert 0 <= np.nanmin(wetter) < 0.05 < np.nanmax(wetter)
    assert np.nanmin(read(maps["gam.deluge"]) - read(maps["gam.wetter"])) >= 0
    assert "beyond all that the model has seen" in site["run"].report.read_text()
    is_forest = read(site["folder"] / "land_cover.tif") == int(site["codes"]["forest"])
    cleared = read(maps["gam.no_forest.difference"])
    assert np.nanmedian(cleared[is_forest]) > 0.03
    assert np.nanmax(abs(cleared[~is_forest])) == 0


def test_a_correction_marks_the_run_as_stale(db, site):
    stale = "select is_stale from lsm.run_rainfall where study = 'storms'"
    assert one(db, stale) is False
    wet = int(site["storms"].rain_mm.sum(axis=0).argmax())
    import_rain(
        db,
        "gauges",
        rain_table(site["storms"], site["folder"], "fix.csv", slice(wet, wet + 2), 1.1),
    )
    assert one(db, stale) is True


SMALL = """date = "when"
timezone = "+02:00"
[rainfall.a]
path = "rain.csv"
location = [15.02, 46.94]
timezone = "+02:00"
stamp = "start"
unit = "mm"
[layers]
early = { path = "early.gpkg", column = "use", kind = "categorical" }
late = { path = "late.gpkg", column = "use", kind = "categorical" }
use = { versions = { 2020-06-03 = "early", 2020-06-20 = "late" } }
[samples]
hourly = { resolution = "hour" }
wet = { dates = "wet_days", same_day = false, impute_dates = true }
[models]
hourly = { learner = "glm", sample = "hourly", predictors = ["slope", "rain_6h", "rain_max_1h", "use"] }
wet = { learner = "glm", sample = "wet", predictors = ["slope", "rain_1d"] }
[models.trees]
learner = "random_forest"
trees = 20
mtry = 2
sample = "wet"
predictors = ["slope", "rain_1d", "use"]
[scenarios]
storm = { model = "trees", date = 2020-06-25, rain_factor = 2 }
"""
WHEN = (
    ["2020-06-10 14:30"] * 30
    + ["2020-06-25 03:00"] * 30
    + ["2020-06-25", "2020-06", "2020-06-02 10:00"]
)


def write_small(folder, name, later_mm=0.0):
    study = sites.write_site(folder, name, more=SMALL)
    sites.write_shapes(folder / "slides.gpkg", sites.scattered(len(WHEN)), when=WHEN)
    sites.write_shapes(folder / "early.gpkg", [sites.box(0, 0, 300, 280)], use=["wood"])
    halves = [sites.box(0, 0, 150, 280), sites.box(150, 0, 300, 280)]
    sites.write_shapes(folder / "late.gpkg", halves, use=["Wood", "grass"])
    rain = pd.Series(0.0, pd.date_range("2020-05-25", "2020-06-30", freq="h"))
    rain["2020-06-09 05:00":"2020-06-10 13:00"], rain["2020-06-23 20:00":"2020-06-25 02:00"] = 2, 3
    rain["2020-06-10 14:00":"2020-06-10 23:00"] = later_mm
    rain.to_csv(folder / "rain.csv", index_label="time", header=["rain"])
    return study


@pytest.fixture(scope="module")
def small(db, tmp_path_factory):
    folder = tmp_path_factory.mktemp("small")
    return lsmdb.run(write_small(folder, "small"), out=folder / "out")


def dated(db, study, model, predictor):
    rows = db.execute(
        "select is_landslide, moment, is_imputed, value, label, ST_X(ST_Transform(geom, 32633)) "
        "from lsm.sample_dates join lsm.samples using (study, model, sample_id) "
        "join lsm.features using (study, model, sample_id) where (study, model, predictor) = (%s, %s, %s) "
        "order by sample_id",
        [study, model, predictor],
    )
    return pd.DataFrame(
        rows, columns=["is_landslide", "moment", "is_imputed", "value", "label", "x"]
    )


def test_rain_after_a_failure_changes_none_of_its_predictors(db, small, tmp_path):
    lsmdb.run(write_small(tmp_path, "later", later_mm=40), out=tmp_path / "out")
    for model, predictor, expected in (
        ("hourly", "rain_6h", {12, 18}),
        ("hourly", "rain_max_1h", {2, 3}),
        ("wet", "rain_1d", {38, 72}),
    ):
        before, after = (
            dated(db, each, model, predictor).query("is_landslide") for each in ("small", "later")
        )
        assert set(before["value"]) == expected
        assert before["value"].tolist() == after["value"].tolist()
    assert (
        one(db, "select bool_or(is_hindcast) from lsm.rain_effects where study = 'small'") is False
    )


def test_undated_landslides_are_left_out_or_imputed_and_the_filter_holds_for_both_classes(
    db, small
):
    reasons = db.execute(
        "select model, record_no, excluded_reason from lsm.left_out "
        "where study = 'small' and model <> 'trees'"
    )
    assert set(reasons) == {
        ("hourly", 61, "not dated to the hour"),
        ("hourly", 62, "not dated to the hour"),
        ("hourly", 63, "before the first version of a layer"),
        ("wet", 63, "too little rain on its day"),
    }
    wet = dated(db, "small", "wet", "rain_1d")
    assert wet["value"].min() >= 1
    assert wet.groupby("is_landslide").size().tolist() == [62, 62]
    assert np.flatnonzero(wet["is_imputed"]).tolist() == [61]


def test_a_forest_is_scored_in_full_under_the_rain_and_layers_of_a_day(db, small, tmp_path):
    run = find_run(db, "small")
    forest = from_dict(
        one(db, "select model from lsm_core.fits where key = %s", run.keys["fit:trees"])
    )
    query = "select value from lsm.rain_for_score('small', 'trees', ST_Point(502500, 5199000, 32633), %s)"
    slope = sites.layer(db, "small", "slope")[100, 150:]

    def expected(day, use, factor=1):
        cells = pd.DataFrame({"slope": slope, "rain_1d": factor * one(db, query, day), "use": use})
        return forest.predict_proba(cells)[:, 1]

    for day, use in ((date(2020, 6, 11), "wood"), (date(2020, 6, 25), "grass")):
        write_day(db, run, "trees", day, tmp_path / "day.tif")
        np.testing.assert_allclose(read(tmp_path / "day.tif")[100, 150:], expected(day, use), 1e-5)
    storm = read(small.maps["trees.storm"])[100, 150:]
    np.testing.assert_allclose(storm, expected(day, "grass", 2), 1e-5)
    assert np.nanmin(read(small.maps["trees.storm.difference"])) >= 0


def test_each_sample_and_each_map_reads_the_layer_of_its_date(db, small, tmp_path):
    rows = dated(db, "small", "hourly", "use")
    is_grass = (rows["moment"] >= "2020-06-20") & (rows["x"] > 501_500)
    assert 5 < is_grass.sum() < 60
    assert (rows["label"] == "grass").tolist() == is_grass.tolist()
    query = "select lsm.susceptibility_at('small', 'hourly', ST_Point(502500, 5199000, 32633), %s::date)"
    before_any, early, late = (one(db, query, f"2020-06-{day}") for day in ("01", "15", "21"))
    assert before_any is None
    assert early != late
    write_day(db, find_run(db, "small"), "hourly", date(2020, 6, 15), tmp_path / "day.tif")
    assert read(tmp_path / "day.tif")[100, 250] == pytest.approx(early, abs=1e-5)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('date = "when"\ntimezone = "+02:00"', 'date = "when"', "give its 'timezone'"),
        ('"rain_1d"', '"rain_1day"', "rain_1day"),
        ('unit = "mm"', 'unit = "m"', "unit"),
        (
            "[samples]",
            'cut = { from = "late", merge = { bare = ["wood"] } }\n'
            '[scenarios.a]\nlayers.use = "cut"\n[samples]',
            "scenarios.a: 'use' has no class 'bare'",
        ),
        (
            SMALL[SMALL.index("path") : SMALL.index("\n[layers]")],
            'shared = "gages"',
            "no shared rain record",
        ),
    ],
)
def test_mistakes_are_named(db, tmp_path, old, new, message):
    study = write_small(tmp_path, "wrong")
    study.write_text(study.read_text().replace(old, new))
    with pytest.raises(lsmdb.InputError, match=message):
        lsmdb.run(study, out=tmp_path / "out")


def test_liguria_gives_the_reference_threshold_and_accounts_for_each_landslide(db, data, tmp_path):
    run = lsmdb.run(EXAMPLES / "liguria.toml", data / "liguria_rainfall", tmp_path)
    [threshold] = run.rain_thresholds.query("label == 'all'").itertuples()
    assert threshold.mm_24h == pytest.approx(25.7, rel=0.1)
    assert threshold.lower < threshold.mm_24h < threshold.upper
    used, every = one(
        db,
        "select count(*) - count(excluded_reason), count(*) from lsm.rain_events "
        "where study = 'liguria' and record_no > 0",
    )
    assert (used, every) == (threshold.landslides, 440)
    assert (
        one(db, "select count(distinct gauge) from lsm.rain_events where study = 'liguria'") == 173
    )


def test_hong_kong_is_near_the_reference_figures(db, data, tmp_path):
    text = (EXAMPLES / "hong_kong.toml").read_text().replace("repeats = 2", "repeats = 1")
    (tmp_path / "study.toml").write_text(text + sites.SCORES_ONLY)
    run = lsmdb.run(tmp_path / "study.toml", data / "hong_kong", tmp_path)
    auroc = run.performance.query("metric == 'auroc'").set_index(["model", "scheme"])["mean"]
    for model, expected in {"base": [0.718, 0.751, 0.722], "rain": [0.798, 0.816, 0.794]}.items():
        assert auroc[model][["spatial", "temporal", "space_time"]].tolist() == pytest.approx(
            expected, abs=0.03
        )


def write_showers(folder, name, count, more):
    """Landslides at random places and random hours within 150 storms, so the amount of rain tells nothing."""
    rng = np.random.default_rng(0)
    rain = pd.Series(0.0, pd.date_range("2010-01-01", periods=150 * 240, freq="h"))
    is_storm = np.arange(len(rain)) % 240 >= 192
    rain[is_storm] = rng.gamma(4, 0.5, is_storm.sum()).round(1)
    when = rng.choice(rain.index[is_storm][:-48] + pd.Timedelta(minutes=30), 500)[:count]
    table = 'date = "when"\ntimezone = "UTC"\n[rainfall.a]\npath = "rain.csv"\nlocation = [15.02, 46.94]\n'
    study = sites.write_site(
        folder, name, more=table + 'timezone = "UTC"\nstamp = "start"\nunit = "mm"\n' + more
    )
    sites.write_shapes(
        folder / "slides.gpkg",
        sites.scattered(500)[:count],
        when=when.astype("datetime64[s]").astype(str),
    )
    rain.to_csv(folder / "rain.csv", index_label="time", header=["rain"])
    return study


def test_the_common_test_sees_through_dates_that_favour_rain_and_a_new_landslide_moves_few(
    db, tmp_path
):
    more = '[samples.a]\nresolution = "hour"\n'
    more += (
        '[models.m]\nlearner = "glm"\nsample = "a"\npredictors = ["rain_3d"]' + sites.SCORES_ONLY
    )
    samples = []
    for count in (499, 500):
        run = lsmdb.run(write_showers(tmp_path, "showers", count, more), out=tmp_path / "out")
        samples.append(
            set(dated(db, "showers", "m", "rain_3d")[["moment", "x"]].itertuples(index=False))
        )
    auroc = run.performance.query("scheme == 'space_time'").set_index("metric")["mean"]
    assert auroc["auroc"] > 0.56
    assert auroc["auroc_common"] == pytest.approx(0.5, abs=0.05)
    assert len(samples[0] & samples[1]) >= 0.95 * len(samples[0])
