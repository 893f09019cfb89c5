"""Data that fall short are handled or named."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from lsmdb.errors import InputError
from lsmdb.learn import learner


def scores(model, X):
    return model.predict_proba(X)[:, 1]


def said(model, *words):
    return any(all(word in note for word in words) for note in model.notes_)


def test_constant_predictors_change_nothing(name, region):
    X, y = region
    padded = X.assign(rain=7.0, country="EC")
    model = learner(name).fit(padded, y)
    assert said(model, "'rain'", "constant")
    assert said(model, "'country'", "constant")
    assert_allclose(scores(model, padded), scores(learner(name).fit(X, y), X), atol=1e-9)


def test_with_only_constants_the_score_is_the_share_of_landslides(name):
    model = learner(name).fit(np.ones((40, 1)), np.arange(40) < 10)
    assert_allclose(scores(model, [[1], [5]]), 0.25, atol=1e-6)
    assert model.effects().empty


def test_separation_is_named_and_no_ground_is_perfectly_safe(name):
    X = pd.DataFrame({"slope": np.linspace(0, 50, 199)})
    model = learner(name).fit(X, X.slope > 20)
    assert said(model, "Separation", "'slope'")
    assert (model.predict(X) == (X.slope > 20)).mean() > 0.98
    assert model.predict_proba(pd.DataFrame({"slope": [-1e6, 0, 50, 1e6]})).min() > 0.0024


def test_a_well_sampled_class_without_landslides_is_low_but_not_zero(name, region):
    X, y = region
    X.loc[np.flatnonzero(~y)[:60], "rock"] = "ice"
    model = learner(name).fit(X, y)
    assert -8 < model.effects().set_index("label").effect["ice"] < -2
    assert model.lacking_evidence("rock", ["ice"]) == []


def test_collinear_predictors_share_their_effect(name, region):
    X, y = region
    doubled = X.assign(slope_rad=np.radians(X.slope))
    model = learner(name).fit(doubled, y)
    assert said(model, "Collinear", "'slope', 'slope_rad'")
    assert not said(model, "Separation")
    assert_allclose(scores(model, doubled), scores(learner(name).fit(X, y), X), atol=0.01)


def test_rare_and_unseen_classes_score_no_lower_than_the_average(name, region):
    X, y = region
    X.loc[np.flatnonzero(~y)[:6], "rock"] = "tuff"
    X.loc[np.flatnonzero(y)[:6], "rock"] = "clay"
    model = learner(name).fit(X, y)
    classes = model.effects().dropna(subset="label").set_index("label")
    common = classes.loc[["gneiss", "marl", "shale"]]
    average = np.average(common.effect, weights=common.samples)
    assert classes.effect["tuff"] == pytest.approx(average)
    assert classes.effect["clay"] > average
    rocks = ["gneiss", "tuff", "basalt", "clay"]
    gneiss, tuff, basalt, clay = scores(model, X.iloc[[0] * 4].assign(rock=rocks))
    assert gneiss < tuff == pytest.approx(basalt)
    assert clay > basalt
    assert model.lacking_evidence("rock", rocks) == ["tuff", "basalt", "clay"]
    assert said(model, "'clay', 'tuff'", "too few")


def test_where_landslides_are_rare_a_class_needs_more_samples(name):
    X = pd.DataFrame({"rock": ["marl"] * 1950 + ["tuff"] * 50})
    model = learner(name).fit(X, np.arange(2000) < 40)
    assert model.lacking_evidence("rock", ["marl", "tuff"]) == ["tuff"]


def test_a_reference_class_without_samples_is_replaced(name, region):
    X, y = region
    X["rock"] = pd.Categorical(X.rock).add_categories("tuff")
    assert said(learner(name, reference={"rock": "tuff"}).fit(X, y), "'tuff'", "'marl' takes")


def test_a_tiny_sample_is_named_and_its_scores_are_modest(name):
    model = learner(name).fit([[1.0], [2.0]], [0, 1])
    assert said(model, "small")
    low, high = scores(model, [[-100], [100]])
    assert 0.16 < low < 0.5 < high < 0.84


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda X, y: (X, y | True), "one class"),
        (lambda X, y: (X, np.arange(len(y)) % 3), "3 classes"),
        (lambda X, y: (X, np.where(X.index == 3, np.nan, y)), "y is missing"),
        (lambda X, y: (X, y[1:]), "1500 rows, but y has 1499"),
        (lambda X, y: (X[:0], y[:0]), "needs samples"),
        (lambda X, y: (X.assign(slope=X.slope.mask(X.index < 2)), y), "'slope'.* 2 of 1500"),
        (lambda X, y: (X.assign(slope=X.slope.mask(X.index < 2, -3.4e38)), y), "'slope'.*nodata"),
        (lambda X, y: (X.assign(rock=X.rock.mask(X.index < 2)), y), "'rock' is missing"),
        (lambda X, y: (X.assign(day=pd.Timestamp("2020")), y), "'day' holds datetime"),
        (lambda X, y: (X.assign(id=X.index.astype(str)), y), "'id' has 1500 classes"),
        (lambda X, y: (X[["slope", "slope"]], y), "'slope' is given twice"),
    ],
)
def test_unusable_data_are_refused(region, spoil, message):
    with pytest.raises(InputError, match=message):
        learner("gam").fit(*spoil(*region))


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"reference": {"rock": "shal"}}, "Did you mean 'shale'"),
        ({"reference": {"rocks": "shale"}}, "Did you mean 'rock'"),
        ({"reference": "shale"}, "must map factors"),
        ({"smoothing": {"slop": 1}}, "Did you mean 'slope'"),
        ({"smoothing": -1}, "positive"),
        ({"n_splines": 3}, "at least 4"),
        ({"n_spline": 8}, "Did you mean 'n_splines'"),
    ],
)
def test_wrong_settings_are_refused(region, params, message):
    with pytest.raises(InputError, match=message):
        learner("gam", **params).fit(*region)


SHAPES = [
    lambda z: z,
    lambda z: np.exp(3 * z),
    lambda z: np.where(z > 1, z, 0),
    lambda z: 1e9 + z,
    lambda z: 1e-12 * z,
    lambda z: np.r_[z[1:], -9999],
    lambda z: z.round(),
    lambda z: (3 * z).round().astype(str),
]


@given(
    kind=st.sampled_from(["glm", "gam"]),
    rows=st.sampled_from([2, 5, 30, 300]),
    shapes=st.lists(st.sampled_from(SHAPES), min_size=1, max_size=5),
    strength=st.sampled_from([0, 2, 1000]),
    seed=st.integers(0, 1000),
)
def test_any_sample_gives_a_settled_finite_model(kind, rows, shapes, strength, seed):
    random = np.random.default_rng(seed)
    z = random.normal(size=(2, rows))
    X = pd.DataFrame({f"v{index}": shape(z[index % 2]) for index, shape in enumerate(shapes)})
    y = random.logistic(size=rows) < strength * z[0]
    y[0] = not y[1]
    model = learner(kind).fit(X, y)
    assert model.predict_proba(X).min() > 0
    assert not said(model, "settled")
    json.dumps(model.to_dict(), allow_nan=False)
    effects = model.effects()
    assert effects.effect.between(effects.lower, effects.upper).all()
