import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from lsmdb.terrain import Terrain


def by_definition(terrain, radius_m, row, column):
    """TPI, relief and convergence of one cell, from every cell of its window."""
    dem, aspect = terrain.dem, terrain.factor("aspect")
    rows, columns = np.indices(dem.shape)
    north, east = rows - row, column - columns  # from each cell to the centre
    window = ((north**2 + east**2) * 100 <= radius_m**2) & np.isfinite(dem)
    facing = window & (aspect >= 0) & ((north != 0) | (east != 0))
    angles = np.abs((aspect - np.degrees(np.arctan2(east, north)) + 180) % 360 - 180)[facing]
    convergence = (angles.mean() - 90) / 0.9 if facing.any() else 0
    return dem[row, column] - dem[window].mean(dtype=float), np.ptp(dem[window]), convergence


def assert_as_defined(dem, radius_m, cells, convergence_within):
    terrain = Terrain(dem, 10)
    grids = [terrain.factor(f"{kind}_{radius_m}m") for kind in ("tpi", "relief", "convergence")]
    for cell in cells:
        tpi, relief, convergence = by_definition(terrain, radius_m, *cell)
        assert grids[0][cell] == pytest.approx(tpi, abs=1e-4)
        assert grids[1][cell] == relief
        assert grids[2][cell] == pytest.approx(convergence, abs=convergence_within)


@given(st.integers(0, 99), st.integers(10, 500))
def test_windows_equal_their_definition_at_edges_holes_and_flats(hills, seed, radius_m):
    dem = hills(seed)
    dem[20:25, 20:30], dem[40:50, :10] = np.nan, 300
    cells = [(0, 0), (60, 47), (19, 22), (45, 4), (33, 31)]
    # The series for the angle is off by at most twice the weight of its missing terms.
    assert_as_defined(dem, radius_m, cells, convergence_within=5)


def test_tiles_leave_no_seams(hills):
    cells = [(0, 299), (0, 300), (299, 299), (300, 300), (320, 280), (599, 599)]
    assert_as_defined(hills(shape=(600, 600)), 300, cells, convergence_within=0.3)


def test_a_radius_beyond_the_grid_takes_the_whole_grid(hills):
    dem = hills()
    assert_as_defined(dem, 10**30, [(0, 0), (30, 20), (60, 47)], convergence_within=0.3)


@pytest.mark.parametrize("radius", [51, 77, 160])
def test_a_large_window_of_relief_is_within_3_percent_of_the_circle(radius):
    distance = np.hypot(*(np.indices((2 * radius + 3,) * 2) - radius - 1))
    relief = Terrain(distance == 0, 1).factor(f"relief_{radius}m")
    assert_array_equal(relief[distance <= 0.97 * radius], 1)
    assert_array_equal(relief[distance > radius], 0)


def test_known_values_of_a_cone_and_a_plane(xy):
    cone, plane = Terrain(-np.hypot(*xy), 10), Terrain(0.3 * xy[0], 10)
    assert cone.factor("tpi_150m")[20, 20] == pytest.approx(150 * 2 / 3, rel=0.01)
    assert cone.factor("relief_150m")[20, 20] == 150
    assert cone.factor("convergence_150m")[20, 20] == pytest.approx(100, abs=0.1)
    for name, value in {"tpi_50m": 0, "convergence_50m": 0, "relief_50m": 30}.items():
        assert_allclose(plane.factor(name)[5:-5, 5:-5], value, atol=1e-3)
