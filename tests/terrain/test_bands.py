import numpy as np
import pytest
from numpy.testing import assert_allclose

from lsmdb.errors import InputError
from lsmdb.terrain import band_ratio, normalized_difference, spectral_angle


def test_normalized_difference():
    values = normalized_difference([3, 1, 0, 2, 3, np.nan], [1, 3, 0, -2, -1, 0])
    assert_allclose(values, [0.5, -0.5, 0, 0, 1, np.nan])


def test_unsigned_bands_do_not_wrap_around():
    assert_allclose(normalized_difference(np.uint8([100]), np.uint8([200])), -1 / 3)


def test_band_ratio():
    values = band_ratio([6, 1, -4, 5, -5, 0, np.nan, 1], [2, 4, 2, 0, 0, 0, 0, np.nan])
    assert_allclose(values, [3, 0.25, -2, 3, -2, 1, np.nan, np.nan])


def test_spectral_angle():
    bands = [[1, 700, 1, 1, 0, np.nan], [1, 700, 0, -1, 0, 1]]
    assert_allclose(spectral_angle(bands, [2, 2]), [0, 0, 45, 90, 90, np.nan], atol=1e-5)


@pytest.mark.parametrize(
    ("bands", "spectrum", "message"),
    [
        ([[1], [2]], [1, 2, 3], "3 values for 2 bands"),
        ([[1], [2]], [0, 0], "not all of them 0"),
        ([[1], [2, 3]], [1, 2], "one shape"),
    ],
)
def test_bad_bands_are_named(bands, spectrum, message):
    with pytest.raises(InputError, match=message):
        spectral_angle(bands, spectrum)
