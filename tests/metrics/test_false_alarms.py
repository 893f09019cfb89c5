import numpy as np
import pytest
from sklearn.metrics import roc_curve

from lsmdb.errors import InputError
from lsmdb.metrics import false_alarms


@pytest.mark.parametrize("hit_rate", [0.07, 0.5, 0.8, 1.0])
@pytest.mark.parametrize("count", [1, 15, 100])
def test_false_alarms_are_a_point_on_scikit_learns_roc_curve(hit_rate, count):
    random = np.random.default_rng(count)
    events, ordinary = random.beta(4, 2, count).round(2), random.beta(2, 4, 300).round(2)
    alarms, hits, cut_offs = roc_curve(
        np.arange(count + 300) < count, np.r_[events, ordinary], drop_intermediate=False
    )
    first = np.argmax(hits >= hit_rate)
    assert false_alarms(events, ordinary, hit_rate) == (cut_offs[first], alarms[first])


def test_without_scores_there_is_no_figure():
    np.testing.assert_equal(false_alarms([], [0.1]), (np.nan, np.nan))
    np.testing.assert_equal(false_alarms([0.4], []), (0.4, np.nan))


@pytest.mark.parametrize(
    ("given", "words"), [(([0.5], [np.nan]), "missing"), (([0.5], [0.1], 80), "hit rate")]
)
def test_unusable_input_is_refused(given, words):
    with pytest.raises(InputError, match=words):
        false_alarms(*given)
