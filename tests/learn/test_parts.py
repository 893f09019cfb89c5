import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit

from lsmdb.errors import InputError
from lsmdb.learn import from_dict, learner


def test_the_parts_add_up_to_the_score(name, region):
    X, y = region
    model = learner(name, balance=True).fit(X, y)
    codes, rocks = pd.factorize(X.rock)
    labels = {"rock": dict(enumerate(rocks))}
    static = {"slope": X.slope.to_numpy(copy=True), "rock": codes}
    changing = {"height": X.height.to_numpy(copy=True)}
    static["slope"][0], changing["height"][1] = np.nan, -3.4e38
    logits = model.logit_grid(static, labels, list(static))
    assert np.flatnonzero(np.isnan(logits)).tolist() == [0]
    logits += model.logit_grid(changing, {}, ["height"]) + model.logit_grid({}, {}, [])
    expected = np.r_[np.nan, np.nan, model.predict_proba(X)[2:, 1]]
    assert logits.dtype == model.score_of(logits).dtype == np.float32
    assert_allclose(model.score_of(logits), expected, atol=1e-6)
    stored = model.to_dict()
    by_formula = stored["margin"] + (1 - 2 * stored["margin"]) * expit(stored["intercept"] + logits)
    assert_allclose(by_formula, expected, atol=1e-6)


def test_extreme_float32_sums_stay_inside_zero_and_one(name, region):
    low, high = learner(name).fit(*region).score_of(np.float32([-1e4, 1e4]))
    assert 0 < low < 0.001 and 0.999 < high < 1


@pytest.mark.parametrize("tail", ["none", "upper", "both"])
def test_a_table_reproduces_its_term(name, tail):
    random = np.random.default_rng(0)
    normal = random.normal(size=2000)
    rain = {"none": normal, "upper": np.exp(2.5 * normal), "both": np.sinh(3 * normal)}[tail]
    y = random.random(2000) < expit(2 * normal + np.sin(3 * normal))
    model = learner(name, clamped=["rain"]).fit(pd.DataFrame({"rain": rain}), y)
    values, logits = model.term_table("rain")
    assert (values[0], values[-1]) == (rain.min(), rain.max())
    assert (np.diff(values) > 0).all()
    tried = np.r_[
        np.quantile(rain, random.random(20_000)), random.uniform(-2, 2, 9000) * rain.max()
    ]
    exact = model.logit_grid({"rain": tried}, {}, ["rain"])
    assert_allclose(
        np.interp(tried, values, logits), exact, rtol=np.finfo(np.float32).eps, atol=1e-4
    )


def test_a_constant_has_a_level_table_and_a_factor_none(name, region):
    X, y = region
    model = from_dict(learner(name, increasing=["rain"]).fit(X.assign(rain=7.5), y).to_dict())
    assert_array_equal(model.term_table("rain"), [[7.5, 7.5], [0, 0]])
    assert np.isnan(model.steepest_rise("rain"))
    with pytest.raises(InputError, match="no numeric predictor 'rock'"):
        model.term_table("rock")
    with pytest.raises(InputError, match="no predictor 'snow'"):
        model.logit_grid({"snow": np.zeros(3)}, {}, ["snow"])
