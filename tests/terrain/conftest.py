import numpy as np
import pytest
from scipy import ndimage


@pytest.fixture(scope="session")
def hills():
    """Makes seeded hills of 10 m cells, full of pits, between about 200 and 400 m."""

    def make(seed=0, shape=(61, 48)):
        noise = np.random.default_rng(seed).normal(size=shape)
        dem = 300 + 400 * ndimage.gaussian_filter(noise, 5) + 8 * ndimage.gaussian_filter(noise, 1)
        return dem.astype(np.float32)

    return make


@pytest.fixture(scope="session")
def xy():
    """Metres east and north of the middle of 41 × 41 cells of 10 m."""
    rows, columns = np.indices((41, 41))
    return (columns - 20) * 10.0, (20 - rows) * 10.0
