import numpy as np
import pandas as pd
import pytest

import lsmdb
from lsmdb.synthetic import FOREST_EFFECT, RAIN_THRESHOLD_MM, make_region, make_storms, rain_curve


@pytest.fixture(scope="module")
def region():
    return make_region()


@pytest.fixture(scope="module")
def storms(region):
    return make_storms(region)


def dated_sample(region, storms, seed=0):
    """The landslides, and three absences for each, from its storm's start to its last failure."""
    random, slides, grid = np.random.default_rng(seed), storms.landslides, region.grid
    free = region.searched.copy()
    free[slides["row"], slides["column"]] = False
    row, column = random.choice(np.argwhere(free), 3 * len(slides), replace=False).T
    event = slides["event"].repeat(3)
    first = event.map(storms.events.set_index("event")["first_day"]).to_numpy("datetime64[D]")
    last = event.map(slides.groupby("event")["day"].max()).to_numpy("datetime64[D]")
    absences = {
        "row": row,
        "column": column,
        "x": grid.west + (column + 0.5) * grid.cell_m,
        "y": grid.north - (row + 0.5) * grid.cell_m,
        "day": first + random.integers(0, (last - first).astype(int) + 1),
    }
    rows = pd.concat([slides, pd.DataFrame(absences)], ignore_index=True)
    X = region.features(rows["row"], rows["column"])
    return X.assign(rain=storms.rain_sum(rows[["x", "y"]], rows["day"])), rows["id"].notna()


def test_a_gam_recovers_the_rain_curve_the_threshold_and_the_forest_effect(region, storms):
    X, y = dated_sample(region, storms)
    model = lsmdb.learner("gam", increasing=["rain"], reference={"land_cover": "grassland"})
    effects = model.fit(X, y).effects().set_index("label")["effect"]
    error = np.interp(X.rain, *model.term_table("rain")) - rain_curve(X.rain)
    assert error.std() < 0.15 * rain_curve(X.rain).std()
    assert model.steepest_rise("rain") == pytest.approx(RAIN_THRESHOLD_MM, abs=5)
    assert effects["forest"] == pytest.approx(FOREST_EFFECT, abs=0.25)


def test_the_true_curve_is_steepest_at_the_threshold():
    rain = np.arange(150.0)
    assert rain[np.gradient(rain_curve(rain)).argmax()] == RAIN_THRESHOLD_MM == 50


def test_a_sum_is_the_nearest_gauges_120_hours_to_the_end_of_the_day(storms):
    for slide in storms.landslides[::100].itertuples():
        gauge = np.hypot(storms.gauges.x - slide.x, storms.gauges.y - slide.y).argmin()
        end = int(slide.day.timestamp() - storms.first_second) // 3600 + 24
        total = storms.rain_mm[gauge, end - 120 : end].sum()
        assert storms.rain_sum([[slide.x, slide.y]], [slide.day]) == pytest.approx([total])


def test_two_storms_in_different_years_stand_out_from_the_showers(storms):
    hours = pd.date_range(pd.Timestamp(storms.first_second, unit="s"), periods=8760, freq="h")
    daily = pd.DataFrame(storms.rain_mm.T, hours).resample("D").sum()
    assert storms.events["first_day"].dt.year.tolist() == [2020, 2021]
    for event, first, last in storms.events.itertuples(index=False):
        totals = daily[first:last].sum()
        assert totals.max() > 3 * totals.min()
        days = storms.landslides["day"][storms.landslides["event"] == event]
        assert len(days) > 500 and days.between(first, last).all()
        daily.loc[first:last] = 0
    assert 5 < daily.rolling(5).sum().max().max() < RAIN_THRESHOLD_MM


def test_each_landslide_has_its_own_searched_cell_and_the_seed_decides(region, storms):
    slides = storms.landslides
    assert len(slides.drop_duplicates(["row", "column"])) == 1500
    assert region.searched[slides["row"], slides["column"]].all()
    assert make_storms(region).landslides.equals(slides)
    assert not np.array_equal(make_storms(region, seed=1).rain_mm, storms.rain_mm)
