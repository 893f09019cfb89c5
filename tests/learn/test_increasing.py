import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pygam import LogisticGAM, s
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from lsmdb.errors import InputError
from lsmdb.learn import from_dict, learner


def sample(logit, rows=3000, seed=0):
    random = np.random.default_rng(seed)
    X = pd.DataFrame({"rain": random.uniform(0, 150, rows), "slope": random.uniform(0, 40, rows)})
    return X, random.random(rows) < expit(logit(X.rain) + 0.08 * (X.slope - 20)).to_numpy()


def hump(rain):
    return 3 * np.exp(-0.5 * ((rain - 90) / 30) ** 2) - 1.5


@pytest.mark.parametrize("seed", range(25))
def test_more_rain_never_lowers_a_score(name, seed):
    random = np.random.default_rng(seed)
    rows = random.choice([12, 60, 400])
    rain = [
        random.uniform(0, 200, rows),
        random.lognormal(2, 2, rows) * (random.random(rows) < 0.7),
        random.integers(0, 2 + seed % 3, rows) * 40.0,
    ][seed % 3]
    X = pd.DataFrame({"rain": rain, "burst": rain * random.random(rows) ** (seed % 2)})
    X["slope"] = random.uniform(0, 40, rows)
    wave = np.sin(X.rain.rank() / rows * random.uniform(1, 12) + random.uniform(0, 6)).to_numpy()
    y = random.random(rows) < expit(random.choice([0, 3, 100]) * wave)
    y[:2] = True, False
    fitted = learner(name, increasing=["rain", "burst"]).fit(X, y)
    assert not any("settled" in note for note in fitted.notes_)
    model = from_dict(json.loads(json.dumps(fitted.to_dict())))
    for predictor in ("rain", "burst"):
        values, logits = model.term_table(predictor)
        assert (np.diff(logits) >= 0).all()
        more = np.sort(np.r_[values, np.nextafter(values, 0), random.uniform(-9, 999, 500)])
        cells = X.iloc[np.zeros(len(more), int)].assign(**{predictor: more})
        assert (np.diff(model.predict_proba(cells)[:, 1]) >= 0).all()


def test_an_increasing_curve_equals_pygams():
    X, y = sample(hump)
    ours, free = (
        learner("gam", n_splines=10, smoothing=2.0, increasing=names)
        .fit(X, y)
        .predict_proba(X)[:, 1]
        for names in (["rain"], [])
    )
    terms = s(0, n_splines=10, lam=2.0, constraints="monotonic_inc") + s(1, n_splines=10, lam=2.0)
    peer = LogisticGAM(terms).fit(X.to_numpy(), y).predict_proba(X.to_numpy())
    assert_allclose(ours, peer, atol=0.002)
    assert np.abs(free - peer).max() > 0.2


def test_a_falling_line_becomes_level_and_the_others_are_fitted_again():
    X, y = sample(lambda rain: 1 - rain / 75)
    model = learner("glm", increasing=["rain"]).fit(X, y)
    peer = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-10).fit(X[["slope"]], y)
    assert_allclose(model.coef_[0], [0, peer.coef_[0, 0]], atol=1e-7)


def test_a_term_that_rises_anyway_is_left_alone(name):
    X, y = sample(lambda rain: rain / 25 - 3)
    size = {"n_splines": 10} if name == "gam" else {}
    held, free = (learner(name, increasing=names, **size).fit(X, y) for names in (["rain"], []))
    assert_allclose(held.predict_proba(X), free.predict_proba(X), atol=1e-9)


def test_only_a_clamped_line_stops_at_its_training_range():
    X, y = sample(lambda rain: rain / 25 - 3)
    model = from_dict(learner("glm", clamped=["rain"]).fit(X, y).to_dict())
    cells = pd.DataFrame(
        {"rain": [X.rain.max(), 900, X.rain.min(), -5, 70, 70], "slope": [9, 9, 9, 9, 40, 80]}
    )
    score = model.predict_proba(cells)[:, 1]
    assert score[0] == score[1] > score[2] == score[3]
    assert score[5] > score[4]


@pytest.mark.parametrize("threshold", [45, 100])
def test_the_steepest_rise_of_an_s_is_its_middle(threshold):
    X, y = sample(lambda rain: 4 * expit((rain - threshold) / 10) - 2)
    model = from_dict(learner("gam", increasing=["rain"]).fit(X, y).to_dict())
    assert model.steepest_rise("rain") == pytest.approx(threshold, abs=6)


def test_a_threshold_is_found_in_skewed_rain():
    random = np.random.default_rng(0)
    rain = random.lognormal(3.8, 1, 5000)
    y = random.random(5000) < expit(4 * expit((rain - 50) / 9) - 2.5)
    model = learner("gam", increasing=["rain"]).fit(pd.DataFrame({"rain": rain}), y)
    assert model.steepest_rise("rain") == pytest.approx(50, abs=6)


def test_a_steeper_rise_among_a_few_extremes_is_passed_over():
    X, y = sample(lambda rain: 2 * expit((rain - 50) / 8) - 4 + 9 * (rain > 135), rows=30_000)
    kept = ((X.rain < 100) | (X.index % 30 == 0)).to_numpy()
    model = learner("gam", increasing=["rain"]).fit(X[kept], y[kept])
    values, logits = model.term_table("rain")
    assert values[np.diff(logits).argmax()] > 110
    assert model.steepest_rise("rain") == pytest.approx(50, abs=8)


@pytest.mark.parametrize(
    ("kind", "settings", "logit"),
    [
        ("glm", {}, hump),
        ("gam", {"smoothing": 1e7}, hump),
        ("gam", {}, lambda rain: 2 - rain / 40),
        ("gam", {"increasing": ["rain"]}, lambda rain: 2 - rain / 40),
        ("gam", {}, lambda rain: 2 * np.log(rain + 5) - 8),
    ],
    ids=["line", "straightened", "falling", "held level", "ever flatter"],
)
def test_some_shapes_have_no_steepest_rise(kind, settings, logit):
    assert np.isnan(learner(kind, **settings).fit(*sample(logit)).steepest_rise("rain"))


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"increasing": ["rock"]}, "no numeric predictor 'rock'"),
        ({"clamped": ["slop"]}, "slope"),
        ({"increasing": "slope"}, "must be a list"),
    ],
)
def test_only_numeric_predictors_can_be_held(name, region, settings, words):
    with pytest.raises(InputError, match=words):
        learner(name, **settings).fit(*region)


def test_the_stored_table_of_an_increasing_curve_never_falls():
    model = learner("gam", increasing=["rain"]).fit(*sample(hump))
    for effects in model.to_dict()["terms"][0]["effects"], model.effects()["effect"][:129]:
        assert_array_equal(np.sort(effects), effects)
        assert np.ptp(effects) > 1.5
