import numpy as np
import pytest

from lsmdb.splits import consecutive_blocks, period_folds


@pytest.mark.parametrize("seed", range(20))
def test_every_fold_and_block_gets_a_landslide(seed):
    random = np.random.default_rng(seed)
    landslides = random.permutation(np.r_[1, 300, random.lognormal(1, 2, seed).astype(int)])
    expected = min(5, np.count_nonzero(landslides))
    blocks = consecutive_blocks(landslides, 5)
    assert (np.diff(blocks) >= 0).all()
    for partition in (blocks, *period_folds(landslides, 5, 3, seed)):
        totals = np.bincount(partition, landslides)
        assert len(totals) == expected and totals.all()


def test_folds_hold_similar_numbers_of_landslides_and_differ_between_repeats():
    landslides = np.arange(1, 31) * 10
    partitions = period_folds(landslides, 5, 4, seed=0)
    assert len(np.unique(partitions, axis=0)) == 4
    for partition in partitions:
        assert np.bincount(partition, landslides) == pytest.approx(4650 / 5, rel=0.1)


def test_one_great_storm_leaves_the_other_blocks_even():
    landslides = np.array([900, 10, 10, 10, 10, 10, 10])
    assert consecutive_blocks(landslides, 4).tolist() == [0, 1, 1, 2, 2, 3, 3]
