"""The learners against independent programs and known truths."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pygam import LogisticGAM, f, s
from scipy.optimize import minimize_scalar
from scipy.special import expit, logit
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from lsmdb.learn import learner


def curve(model, predictor):
    return model.effects().query("predictor == @predictor")


def test_glm_equals_unpenalised_logistic_regression(region):
    X, y = region
    dummies = pd.get_dummies(X, dtype=float).drop(columns="rock_shale")
    peer = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-12).fit(dummies, y)
    model = learner("glm", reference={"rock": "shale"}).fit(X, y)
    assert list(model.coefficients().index) == ["slope", "height", "rock[gneiss]", "rock[marl]"]
    assert_allclose(model.coef_, peer.coef_, rtol=1e-6)
    assert_allclose(model.intercept_, peer.intercept_, rtol=1e-6)
    assert_allclose(model.predict_proba(X), peer.predict_proba(dummies), atol=1e-6)
    assert model.notes_ == []


def test_glm_gives_the_odds_ratio_and_woolf_interval_of_a_two_by_two_table():
    X = pd.DataFrame({"cleared": [True] * 40 + [False] * 60})
    y = [1] * 30 + [0] * 10 + [1] * 20 + [0] * 40
    row = learner("glm").fit(X, y).effects().set_index("label").loc["True"]
    reach = 1.959964 * np.sqrt(1 / 30 + 1 / 10 + 1 / 20 + 1 / 40)
    assert_allclose([row.lower, row.effect, row.upper], np.log(6) + reach * np.r_[-1, 0, 1], 1e-5)
    assert (row.samples, row.landslides) == (40, 30)


def test_glm_repeats_the_published_training_auroc_for_ecuador(data):
    table = pd.read_csv(data / "ecuador_rbsf" / "lsl.csv")
    X = table.drop(columns=["x", "y", "lslpts"])
    scores = learner("glm").fit(X, table.lslpts).predict_proba(X)[:, 1]
    assert roc_auc_score(table.lslpts, scores) == pytest.approx(0.8216, abs=5e-5)


@pytest.mark.parametrize("lam", [0.1, 5, 1000])
def test_gam_agrees_with_pygam_at_equal_smoothing(region, lam):
    X, y = region
    coded = X.assign(rock=pd.Categorical(X.rock).codes).to_numpy(float)
    terms = s(0, n_splines=10, lam=lam) + s(1, n_splines=10, lam=lam) + f(2, lam=lam)
    peer = LogisticGAM(terms, tol=1e-8).fit(coded, y)
    model = learner("gam", smoothing=lam).fit(X, y)
    for index, predictor in enumerate(["slope", "height"]):
        ours = curve(model, predictor)
        grid = np.zeros((len(ours), 3))
        grid[:, index] = ours.value
        theirs = peer.partial_dependence(index, grid) - peer.partial_dependence(index, coded).mean()
        assert_allclose(ours.effect, theirs, atol=1e-3)
    assert_allclose(model.predict_proba(X)[:, 1], peer.predict_proba(coded), atol=5e-4)


def test_smoothing_maximises_the_restricted_likelihood(region):
    X, y = region
    x = X[["height"]].to_numpy()

    def criterion(log_lam):
        peer = LogisticGAM(s(0, n_splines=10, lam=np.exp(log_lam)), fit_intercept=False).fit(x, y)
        basis, penalty = peer.terms.build_columns(x).toarray(), peer.terms.build_penalties()
        p = peer.predict_proba(x)
        information = basis.T * (p * (1 - p)) @ basis + penalty.toarray()
        fit = -2 * np.log(np.where(y, p, 1 - p)).sum() + peer.coef_ @ penalty @ peer.coef_
        return fit + np.linalg.slogdet(information)[1] - 8 * log_lam

    best = minimize_scalar(criterion, bounds=(-4, 6), options={"xatol": 0.01}).x
    assert learner("gam").fit(x, y).smoothing_["x0"] == pytest.approx(np.exp(best), rel=0.05)


def test_gam_recovers_a_wave_and_a_line(region):
    X, y = region
    model = learner("gam").fit(X, y)
    for predictor, truth in ("height", lambda x: np.sin(x / 300)), ("slope", lambda x: 0.06 * x):
        fitted = curve(model, predictor)
        expected = truth(fitted.value) - truth(X[predictor]).mean()
        assert np.abs(fitted.effect - expected).mean() < 0.15
        assert expected.between(fitted.lower, fitted.upper).mean() > 0.85
    assert model.smoothing_["slope"] > 10 * model.smoothing_["height"]


@pytest.mark.parametrize(
    "disguise",
    [lambda z: np.exp(2 * z), lambda z: -np.exp(2 * z), lambda z: np.sinh(3 * z)],
    ids=["right tail", "left tail", "both tails"],
)
def test_gam_resolves_the_bulk_of_a_heavy_tailed_predictor(disguise):
    random = np.random.default_rng(2)
    z = random.normal(size=(4000, 1))
    truth = expit(1.5 * np.sin(2 * z[:, 0]))
    model = learner("gam").fit(disguise(z), random.random(4000) < truth)
    assert np.abs(model.predict_proba(disguise(z))[:, 1] - truth).mean() < 0.03
    assert curve(model, "x0").value.is_monotonic_increasing


@pytest.mark.parametrize("shares", [[0.2, 0.7], [0.2, 0.8, 0.3], [0.1, 0.5, 0.8, 0.4, 0.6]])
def test_gam_follows_an_ordinal(shares):
    levels = np.arange(len(shares))[:, None]
    y = np.concatenate([np.arange(500) < 500 * share for share in shares])
    model = learner("gam").fit(levels.repeat(500, axis=0), y)
    assert_allclose(model.predict_proba(levels)[:, 1], shares, atol=0.02)
    assert model.notes_ == []


def test_curves_are_level_beyond_the_training_range(region):
    X, y = region
    model = learner("gam").fit(X[["slope"]], y)
    slopes = pd.DataFrame({"slope": [-1e9, X.slope.min(), X.slope.max(), 1e9]})
    below, lowest, highest, above = model.predict_proba(slopes)[:, 1]
    assert below == lowest < highest == above


def test_gam_shrinks_the_effects_of_meaningless_classes():
    random = np.random.default_rng(3)
    X, y = pd.DataFrame({"unit": random.integers(30, size=600).astype(str)}), np.arange(600) < 300
    spread = {name: learner(name).fit(X, y).effects().effect.std() for name in ("glm", "gam")}
    assert spread["gam"] < spread["glm"] / 3


def test_the_reference_moves_the_zero_and_no_score(name, region):
    X, y = region
    default = learner(name).fit(X, y)
    chosen = learner(name, reference={"rock": "gneiss"}).fit(X, y)
    before, after = (curve(model, "rock").set_index("label").effect for model in (default, chosen))
    assert before["marl"] == after["gneiss"] == 0
    assert_allclose(after, before - before["gneiss"], atol=1e-12)
    assert_allclose(chosen.predict_proba(X), default.predict_proba(X), atol=1e-12)


def test_effects_are_differences_of_logits(name, region):
    X, y = region
    model = learner(name).fit(X, y)
    fitted = curve(model, "height")
    rows = pd.DataFrame({"slope": 25, "height": fitted.value, "rock": "marl"})
    assert np.ptp(logit(model.predict_proba(rows)[:, 1]) - fitted.effect) < 0.005


@pytest.mark.parametrize("change", ["fewer rows", "fewer terms", "opposite outcome"])
@pytest.mark.parametrize("model", [learner("glm"), learner("gam"), learner("gam", smoothing=1)])
def test_a_warm_start_reaches_the_same_answer(model, region, change):
    X, y = region
    warm = clone(model).set_params(warm_start=True)
    warm.fit(X, ~y if change == "opposite outcome" else y)
    X, y = (X[:1200], y[:1200]) if change == "fewer rows" else (X.drop(columns="rock"), y)
    cold = clone(model).fit(X, y)
    assert_allclose(warm.fit(X, y).predict_proba(X), cold.predict_proba(X), atol=1e-7)


def test_a_warm_refit_at_the_chosen_smoothing_takes_fewer_steps(region):
    X, y = region
    warm = learner("gam", warm_start=True).fit(X, y)
    warm.set_params(smoothing=warm.smoothing_).fit(X[:1400], y[:1400])
    cold = learner("gam", smoothing=warm.smoothing).fit(X[:1400], y[:1400])
    assert_allclose(warm.predict_proba(X), cold.predict_proba(X), atol=1e-7)
    assert warm.n_iter_ < cold.n_iter_
