"""Learners, designs and outputs that their own tests keep apart, in one dated study."""

from datetime import date

import numpy as np
import pandas as pd
import psycopg
import pytest
import shapely
from scipy.special import expit

import lsmdb
from lsmdb.db.frames import read_frame
from lsmdb.db.runs import find_run
from lsmdb.pipeline.days import write_day
from tests import sites
from tests.sites import read

GROUND = """
[layers.wet]
path = "wet.tif"
kind = "continuous"
[layers.grade]
path = "grade.gpkg"
column = "name"
kind = "ordinal"
order = ["soft", "firm", "hard"]
[layers.old]
path = "old.gpkg"
column = "name"
kind = "categorical"
[layers.new]
path = "new.gpkg"
column = "name"
kind = "categorical"
[layers.cover]
versions = { 2010-01-01 = "old", 2012-01-01 = "new" }
"""
STUDY = """
date = "when"
timezone = "UTC"
[rainfall.a]
path = "rain.csv"
location = [15.02, 46.94]
timezone = "UTC"
stamp = "start"
unit = "mm"
[layers.district]
path = "district.tif"
kind = "categorical"
[samples.drawn]
dates = "wet_days"
ratio = 2
draws = 2
[samples.many]
ratio = 30
[models.mixed]
learner = "glm"
predictors = ["wet", "cover", "grade", "rain_1d"]
random = ["district"]
sample = "drawn"
[models.forest]
learner = "random_forest"
predictors = ["wet", "rain_1d"]
trees = 10
mtry = 2
sample = "drawn"
[models.both]
learner = "ensemble"
models = ["mixed", "forest"]
[models.natural]
learner = "glm"
predictors = ["wet"]
sample = "many"
training = "natural"
[scenarios.deluge]
rain = { rain_1d = 80 }
"""
LABELS = ["NA", "{a,\"b\"}\\ 'c' " + "é" * 64]
PLACES = [f"SRID=32633;{place.wkt}" for place in sites.scattered(12, seed=9)]


def write_ground(folder, wet, labels):
    sites.write_raster(folder / "wet.tif", wet)
    belts = [sites.box(0, top, 300, top + 100) for top in (0, 100, 200)]
    sites.write_shapes(folder / "grade.gpkg", belts, name=["hard", "soft", "firm"])
    for name, width in (("old", 30), ("new", 50)):
        stripes = [sites.box(left, 0, left + width, 280) for left in range(0, 300, width)]
        sites.write_shapes(folder / f"{name}.gpkg", stripes, name=labels * (150 // width))


@pytest.fixture(scope="module")
def site(db, tmp_path_factory):
    """Landslides favour wet ground and heavy rain."""
    folder, random = tmp_path_factory.mktemp("combined"), np.random.default_rng(0)
    days = pd.date_range("2010-01-01", "2012-12-31")
    rain = pd.Series(random.uniform(2, 80, len(days)) * (np.arange(len(days)) % 20 > 13), days)
    wet = random.normal(0, 2, sites.GRID.shape).astype("float32")
    density = np.exp(0.5 * wet.ravel().astype(float))
    cells = random.choice(wet.size, 300, replace=False, p=density / density.sum())
    rows, columns = np.unravel_index(cells, wet.shape)
    study = sites.write_site(folder, more=STUDY + GROUND)
    study.write_text(study.read_text() + 'folds = 3\nschemes = ["spatial"]')
    when = rain.sample(300, replace=True, weights=rain**2, random_state=0).index
    slides = shapely.points(*sites.at(columns + 0.5, rows + 0.5))
    sites.write_shapes(folder / "slides.gpkg", slides, when=when.strftime("%Y-%m-%d"))
    rain.round(1).to_csv(folder / "rain.csv", index_label="time", header=["rain"])
    sites.write_raster(folder / "district.tif", np.indices(wet.shape, "float32")[0] // 10 % 4)
    write_ground(folder, wet, LABELS)
    return folder, wet, lsmdb.run(study, out=folder / "out", progress=False)


def explained(db, study, model="mixed"):
    query = "select *, lsm.susceptibility_at(%s, %s, %s::geometry) from lsm.explain(%s, %s, %s::geometry)"
    return pd.concat(
        {place: read_frame(db, query, *(study, model, place) * 2) for place in PLACES}
    ).reset_index(level=1, drop=True)


def test_natural_scores_are_classed_by_their_odds_against_the_average(site):
    classes = site[2].score_classes.query("model == 'natural'")
    starts = classes["score_from"].to_numpy()
    np.testing.assert_allclose(starts / (1 - starts) * 30, [0, 1 / 4, 2 / 3, 3 / 2, 4])
    assert classes["map_area_km2"].min() > 0.1
    assert site[2].report.read_text("utf-8").count("They follow the share of landslides") == 1


def test_an_ensemble_with_rain_averages_its_members_on_any_day(db, site):
    folder, _, results = site
    days = {}
    for model in ("mixed", "forest", "both"):
        write_day(db, find_run(db, "site"), model, date(2011, 1, 12), folder / "day.tif")
        days[model] = read(folder / "day.tif")
        assert (read(results.maps[f"{model}.deluge.difference"]) >= 0).all()
    np.testing.assert_allclose(days["both"], (days["mixed"] + days["forest"]) / 2, atol=1e-4)
    assert not np.allclose(days["both"], read(results.maps["both"]), atol=0.01)


def test_a_dated_mixed_model_is_explained_at_home_and_where_it_is_applied(db, site, tmp_path, cli):
    home = explained(db, "site")
    sums = home.groupby(level=0).agg({"effect": "sum", "susceptibility_at": "first"})
    np.testing.assert_allclose(expit(sums["effect"]), sums["susceptibility_at"], atol=2e-3)
    assert set(home.query("term == 'cover'")["label"]) == set(LABELS)
    with pytest.raises(psycopg.Error, match="is a map, not a model"):
        explained(db, "site", "mixed.deluge")

    sites.write_raster(tmp_path / "dem.tif", sites.hills())
    write_ground(tmp_path, site[1], [label.swapcase() for label in LABELS])
    (tmp_path / "other.toml").write_text(f'name = "other"\ngrid.dem = "dem.tif"\n{GROUND}')
    cli("apply", "site", "mixed", "--to", tmp_path / "other.toml", "--out", tmp_path / "out")
    columns = ["term", "effect", "susceptibility_at"]
    pd.testing.assert_frame_equal(explained(db, "other")[columns], home[columns])
