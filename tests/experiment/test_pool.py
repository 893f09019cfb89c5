"""Folds and draws on arrays, where landslides overlap and samples have dates."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lsmdb.experiment.pool import Pool, Protocol
from lsmdb.experiment.trials import Choice, Trial, cross_validate

SCHEMES = ("spatial", "random", "temporal", "space_time")
COMMON, ROWS = 120, 500


def make_pool(seed, rows=ROWS):
    """The common rows depend on the seed alone. The pool's groups tie some of them together."""
    random = np.random.default_rng(seed)
    xy, year = random.uniform(0, 1000, (ROWS, 2)), random.integers(4, size=ROWS)
    y = np.arange(ROWS) % 2 == 0
    groups = np.where(y, 2 * random.integers(100, size=ROWS), np.arange(ROWS))
    groups[:COMMON] = np.arange(COMMON)
    groups[np.isin(groups, [2, 4] if rows == ROWS else [])] = 0
    groups, time = np.unique(groups[:rows], return_inverse=True)[1], year[:rows] * 1.0
    protocol, landslide = Protocol(SCHEMES, 3, 2, seed), np.where(y[:rows], groups, -1)
    return Pool(
        protocol,
        COMMON,
        y[:rows],
        xy[:rows],
        groups,
        np.arange(COMMON),
        landslide,
        time,
        time,
        time,
    )


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize("seed", range(3))
def test_the_common_test_alone_decides_the_folds_and_no_group_is_on_both_sides(scheme, seed):
    pool, times_tested = make_pool(seed), np.zeros(ROWS)
    for fold, other in zip(pool.folds(scheme), make_pool(seed, 200).folds(scheme), strict=True):
        assert (fold.is_tested[:COMMON] == other.is_tested[:COMMON]).all()
        apart = [pool.groups] + [pool.period] * (scheme in ("temporal", "space_time"))
        assert not any(np.isin(of[fold.may_train], of[fold.is_tested]).any() for of in apart)
        times_tested += fold.is_tested
    assert (times_tested == 2).all()


def test_a_landslide_with_half_a_date_is_used_only_where_that_is_safe():
    earliest, latest = np.array([[1, np.nan, 5, np.nan, np.nan], [3, 4, np.nan, np.nan, np.nan]])
    y, landslide = np.arange(5) < 4, np.array([0, 1, 2, 3, -1])
    pool = Pool(Protocol((), 2, 1, 0), 0, y, None, None, None, landslide, earliest, latest)
    first, last = pool.times(0)
    assert 1 < first[0] == last[0] < 3
    assert (last < 4.5).tolist() == [True, True, False, False, True]
    assert (first >= 4.5).tolist() == [False, False, True, False, True]


class Recorder:
    def fit(self, rows, start):
        return list(rows)


@given(st.integers(1, 200), st.sampled_from([0.5, 1, 3]))
def test_a_fit_draws_distinct_rows_in_the_numbers_asked(cells, ratio):
    pool = make_pool(0)
    presences = np.arange(COMMON, ROWS, 4)
    rows = Trial(pool, Recorder(), Choice(presences, 1, None, None, cells, ratio)).model
    landslides = min(cells, len(presences))
    assert len(set(rows)) == len(rows) == landslides + min(np.ceil(ratio * landslides), 190)
    assert (
        np.isin(rows, presences).sum() == pool.y[rows].sum() == landslides and min(rows) >= COMMON
    )


def test_each_row_is_as_likely_to_be_drawn():
    pool, presences = make_pool(0), np.arange(COMMON, COMMON + 20, 2)
    counts = np.zeros(ROWS)
    for seed in range(1000):
        seeded = Pool(**vars(pool) | {"protocol": Protocol((), 2, 1, seed)})
        counts[Trial(seeded, Recorder(), Choice(presences, training_cells=3)).model] += 1
    np.testing.assert_allclose(counts[presences], 300, atol=45)


class RareScores(Recorder):
    """Tells the classes apart without fault, but never scores near 0.5."""

    def scores(self, model, rows):
        return np.where(rows % 2 == 0, 0.02, 0.01)


def test_the_cut_off_is_learnt():
    pool = Pool(**vars(make_pool(0)) | {"protocol": Protocol(("random",), 3, 1, 0, ("mcc",))})
    trial = Trial(pool, RareScores(), Choice(np.arange(COMMON, ROWS, 2)))
    cross_validate(pool, [trial])
    assert list(trial.figures["random", "mcc_common"].values()) == pytest.approx([1, 1, 1])


def test_the_truth_is_compared_with_scores_under_level_rain():
    class Ground(Recorder):
        def scores(self, model, rows):
            return rows / ROWS

    changes = {"protocol": Protocol(("random",), 3, 1, 0), "truth": -np.arange(COMMON) * 1.0}
    pool = Pool(**vars(make_pool(0)) | changes)
    trial = Trial(pool, RareScores(), Choice(np.arange(COMMON, ROWS, 2)), Ground())
    cross_validate(pool, [trial])
    assert list(trial.figures["random", "truth_correlation"].values()) == pytest.approx([-1] * 3)
