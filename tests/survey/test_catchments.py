import numpy as np
import pytest
from scipy import ndimage

from lsmdb.errors import InputError
from lsmdb.survey import watersheds


def sizes(ids):
    return np.bincount(ids[~np.isnan(ids)].astype(int))[1:]


def test_two_valleys_part_at_the_ridge():
    rows, columns = np.indices((30, 22))
    ids = watersheds(100 - 0.1 * rows + 5 * np.abs(columns % 11 - 5), 10, 10_000)
    assert ids.dtype == np.float32
    assert np.array_equal(ids, np.where(columns < 11, 1, 2))


def test_a_confluence_parts_two_branches_and_their_trunk():
    rows, columns = np.indices((50, 61))
    off_channel = np.abs(np.abs(columns - 30) - (25 - rows).clip(0))
    ids = watersheds(200 - rows + 5 * off_channel, 10, 20_000)
    # The upper corners drain off the edge.
    assert sorted([ids[10, 15], ids[10, 45], ids[40, 30]]) == np.unique(ids[6:]).tolist()
    assert ids[23, 28] == ids[10, 15] and ids[26, 30] == ids[40, 5] == ids[40, 30]


def test_a_slope_without_channels_is_cut_into_strips_of_about_the_area():
    ids = watersheds(100.0 - np.indices((20, 200))[0], 10, 20_000)
    assert (ids == ids[0]).all()
    assert sizes(ids).min() >= 100 and sizes(ids).max() < 400


def test_the_sea_shares_no_id_with_an_island():
    island = (15 - np.hypot(*(np.indices((41, 41)) - 20))).clip(0)
    ids = watersheds(island, 10, 10_000)
    (sea,) = np.unique(ids[island == 0])
    assert sea not in ids[island > 0] and ids.max() > 3


@pytest.mark.parametrize("seed", range(5))
def test_every_valid_cell_is_in_one_connected_watershed(seed):
    dem = 99 + 200 * ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=(60, 80)), 3)
    dem[:9, :20] = dem[30, 30] = np.nan
    ids = watersheds(dem.round(), 10, 15_000)
    assert np.array_equal(np.isnan(ids), np.isnan(dem))
    assert sizes(ids).min() >= 15 and ids[9, 0] >= 1
    for number in range(1, len(sizes(ids)) + 1):
        assert ndimage.label(ids == number, np.ones((3, 3)))[1] == 1


def test_the_smallest_dems_and_an_impossible_area():
    assert watersheds([[5.0]], 10, 1e6).tolist() == [[1]]
    assert (watersheds(np.zeros((5, 5)), 10, 1e6) == 1).all()
    with pytest.raises(InputError, match="area_m2"):
        watersheds([[5.0]], 10, 0)
