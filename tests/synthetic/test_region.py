import numpy as np
import pandas as pd
import pytest
from scipy import ndimage

import lsmdb
from lsmdb.synthetic import CLASS_EFFECTS, CURVES, make_region


@pytest.fixture(scope="module")
def region():
    return make_region()


@pytest.fixture(scope="module")
def sample(region):
    """Every landslide, and as many cells from the rest of the searched area."""
    slides = np.ravel_multi_index(region.landslides[["row", "column"]].T.values, region.grid.shape)
    free = np.setdiff1d(np.flatnonzero(region.searched), slides)
    cells = np.r_[slides, np.random.default_rng(1).choice(free, len(slides), replace=False)]
    return cells, np.isin(cells, slides)


def fit(learner, region, sample):
    cells, is_landslide = sample
    features = region.features(*np.unravel_index(cells, region.grid.shape))
    return features, lsmdb.learner(learner).fit(features, is_landslide)


def curve_error(name, features, model):
    """Root mean square error in logits over the sample, apart from a constant."""
    curve = model.effects().query("predictor == @name")
    values = features[name].to_numpy()
    return np.std(np.interp(values, curve["value"], curve["effect"]) - CURVES[name](values))


def test_a_gam_recovers_the_true_curves(region, sample):
    features, model = fit("gam", region, sample)
    for name, truth in CURVES.items():
        assert curve_error(name, features, model) < 0.35 * truth(features[name]).std(), name
    slope = model.effects().query("predictor == 'slope'")
    assert slope["value"][slope["effect"].idxmax()] == pytest.approx(30, abs=2)


def test_a_straight_line_misses_the_hump(region, sample):
    assert curve_error("slope", *fit("glm", region, sample)) > 0.5


def test_a_gam_recovers_the_class_effects_and_doubts_the_rare_rock(region, sample):
    effects = fit("gam", region, sample)[1].effects()
    for name, truth in CLASS_EFFECTS.items():
        classes = effects[effects["predictor"] == name].set_index("label")
        judged = classes[~classes["lacks_evidence"]]
        assert set(judged.index) == set(truth) - {"serpentinite"}
        error = judged["effect"] - pd.Series(truth)[judged.index]
        assert np.abs(error - error.mean()).max() < 0.3


def test_the_true_score_is_calibrated_on_a_balanced_sample(region, sample):
    cells, is_landslide = sample
    table = pd.DataFrame({"score": region.true_score.flat[cells], "share": is_landslide})
    fifths = table.groupby(pd.qcut(table["score"], 5), observed=True).mean()
    assert fifths["share"].to_numpy() == pytest.approx(fifths["score"], abs=0.05)


def test_each_landslide_lies_in_its_own_searched_cell(region):
    slides, grid = region.landslides, region.grid
    assert len(slides.drop_duplicates(["row", "column"])) == 1200
    assert region.searched[slides["row"], slides["column"]].all()
    assert ((slides["x"] - grid.west) // grid.cell_m == slides["column"]).all()
    assert ((grid.north - slides["y"]) // grid.cell_m == slides["row"]).all()


def test_the_land_drains_and_has_flat_floors_and_steep_sides(region):
    pits = region.elevation == ndimage.minimum_filter(region.elevation, 3)
    assert pits.mean() < 0.001
    slope = region.layers["slope"]
    assert 0.02 < (slope < 5).mean() < 0.2
    assert (slope > 40).mean() > 0.02


def test_the_seed_decides_the_region():
    one, again, other = (make_region(seed, size=64, landslides=30) for seed in (1, 1, 2))
    np.testing.assert_array_equal(one.true_score, again.true_score)
    assert one.landslides.equals(again.landslides)
    assert not np.array_equal(one.elevation, other.elevation)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"size": 10}, "at least 64"),
        ({"size": 100}, "1 to 200"),
        ({"landslides": 0}, "not 0"),
        ({"seed": -1}, "seed"),
    ],
)
def test_impossible_regions_are_refused(settings, words):
    with pytest.raises(lsmdb.InputError, match=words):
        make_region(**settings)
