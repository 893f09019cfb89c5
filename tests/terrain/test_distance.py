import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from lsmdb.errors import InputError
from lsmdb.grid import Grid
from lsmdb.terrain import straight_distance

GRID = Grid(32632, west=500_000, north=5_200_300, cell_m=10, width=37, height=30)


def assert_as_shapely(geometries, grid=GRID, every=1):
    rows, columns = np.indices(grid.shape)[:, ::every, ::every] + 0.5
    centres = shapely.points(grid.west + columns * grid.cell_m, grid.north - rows * grid.cell_m)
    expected = np.nanmin([shapely.distance(centres, shape) for shape in geometries], axis=0)
    distance = straight_distance(geometries, grid)
    assert distance.dtype == np.float32
    assert_allclose(distance[::every, ::every], expected, rtol=1e-6, atol=1e-6)


@given(st.integers(0, 9999), st.sampled_from([100, 400, 50_000]))
def test_equal_to_shapely_for_features_on_and_beyond_the_grid(seed, reach_m):
    random = np.random.default_rng(seed)

    def somewhere(count):
        # On a 5 m lattice, many vertices and edges pass exactly through cells' centres.
        return np.round(random.normal((500_180, 5_200_150), reach_m, (count, 2)) / 5) * 5

    ring = (
        shapely.Point(*somewhere(1)).buffer(90).difference(shapely.Point(*somewhere(1)).buffer(50))
    )
    shapes = [
        shapely.MultiPoint(somewhere(3)),
        shapely.LineString(somewhere(4)),
        shapely.Polygon(somewhere(3)),
        shapely.Polygon(somewhere(3)),
        shapely.GeometryCollection([shapely.MultiPoint(somewhere(2)), ring]),
    ]
    assert_as_shapely([shapes[i] for i in random.permutation(5)[: random.integers(1, 6)]])


def test_a_polygon_around_the_whole_grid_with_a_hole():
    hole = shapely.box(500_100, 5_200_100, 500_200, 5_200_220)
    assert_as_shapely([shapely.box(0, 0, 1e6, 1e7).difference(hole)])


def test_tiles_leave_no_seams():
    vertices = np.random.default_rng(0).normal(0, 60, (300, 2)).cumsum(axis=0)
    assert_as_shapely([shapely.LineString(vertices)], Grid(32632, -600, 550, 1, 1200, 1100), 11)


def test_heights_and_missing_geometries_are_ignored():
    assert_as_shapely([None, shapely.Polygon(), shapely.Point(499_000, 5_200_000, 77)])


@pytest.mark.parametrize(
    ("geometries", "message"),
    [
        ([], "no geometry"),
        ([None, shapely.Point()], "no geometry"),
        ([shapely.Point(np.inf, 0)], "finite"),
    ],
)
def test_unusable_geometries_are_named(geometries, message):
    with pytest.raises(InputError, match=message):
        straight_distance(geometries, GRID)
