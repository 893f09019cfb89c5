import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from lsmdb.errors import InputError
from lsmdb.metrics import auroc


def test_a_tie_counts_half():
    assert auroc([1, 1, 0, 0], [0.9, 0.5, 0.5, 0.1]) == 3.5 / 4


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 5))))
def test_auroc_equals_scikit_learns(rows):
    y, score = zip((True, 2), (False, 3), *rows, strict=True)
    assert auroc(y, score) == pytest.approx(roc_auc_score(y, score))


@pytest.mark.parametrize("y", [[], [True, True], [False]])
def test_one_class_has_no_auroc(y):
    assert np.isnan(auroc(y, np.zeros(len(y))))


def test_a_missing_score_is_refused():
    with pytest.raises(InputError, match="missing"):
        auroc([0, 1], [0.2, np.nan])
