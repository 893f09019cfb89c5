import numpy as np
import pytest
import rasterio
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import spearmanr

from lsmdb.terrain import Terrain
from lsmdb.terrain.catalogue import FLOW_METHODS


def cells_drained(dem, flow="dinf"):
    return Terrain(dem, 10, flow=flow).factor("catchment_area") / 100


@pytest.mark.parametrize("flow", ["dinf", "d8"])
def test_a_plane_gathers_its_column(xy, flow):
    terrain = Terrain(500 + 0.5 * xy[1], 10, flow=flow)
    length_m = 210 - xy[1]
    expected = {
        "catchment_area": 10 * length_m,
        "log_catchment_area": np.log10(10 * length_m),
        "twi": np.log(length_m / 0.5),
        "ls_factor": 1.4 * (length_m / 22.13) ** 0.4 * (0.2**0.5 / 0.0896) ** 1.3,
        "catchment_slope": 26.565051,
    }
    for name, values in terrain.factors(expected):
        assert_allclose(values, expected[name], rtol=1e-5, err_msg=name)


def test_swi_of_a_steep_plane(xy):
    swi = Terrain(500 + xy[1], 10).factor("swi")
    assert swi[9, 20] == pytest.approx(np.log(100 / (6 * np.tan(np.radians(45.1)))), rel=1e-5)


def test_dinf_divides_by_angle(xy):
    # The fall line is 15° east of south: a third of the way from the side to the corner.
    cells = cells_drained(500 + np.cos(np.pi / 12) * xy[1] - np.sin(np.pi / 12) * xy[0])
    assert_allclose(cells[:3, 0], [1, 1 + 2 / 3, 1 + 2 / 3 + 4 / 9], rtol=1e-4)


def test_mfd_divides_by_gradient():
    cells = cells_drained([[1, 1, 1], [1, 2, 1], [1, 1, 1]], "mfd")
    corner = 0.5**0.55  # a gradient of 1 / √2, to the power 1.1
    assert_allclose(cells[0, :2], 1 + np.array([corner, 1]) / (4 + 4 * corner), rtol=1e-6)


@pytest.mark.parametrize("flow", ["dinf", "mfd"])
def test_a_cone_has_half_its_radius_as_specific_area(xy, flow):
    radius = np.hypot(*xy)
    ring = (radius > 150) & (radius < 190)
    specific_m = cells_drained(500 - radius, flow) * 10
    assert (specific_m[ring] / (radius[ring] / 2)).mean() == pytest.approx(1, abs=0.15)


@pytest.mark.parametrize("flow", ["dinf", "d8"])
def test_a_v_shaped_valley_gathers_everything_on_its_floor(xy, flow):
    cells = cells_drained(500 + 0.5 * np.abs(xy[0]) + 0.0001 * xy[1], flow)
    assert_allclose(cells[:, 20], 41 * np.arange(1, 42), rtol=3e-3)


@given(
    st.integers(0, 999), st.sampled_from(FLOW_METHODS), st.sampled_from([1, 0.05]), st.booleans()
)
def test_all_area_leaves_a_walled_basin_by_its_one_gap(hills, seed, flow, steps_per_m, hole):
    inside = np.round(hills(seed, (30, 40)) * steps_per_m)
    if hole:
        inside[10:15, 10:20] = np.nan
    # Two rings of wall that lean inwards, so that they too drain into the basin.
    dem = np.pad(np.pad(inside, 1, constant_values=9000), 1, constant_values=90000)
    dem[-2:, 20] = -1, -2
    # The two wall cells beside the gap shed a little of their own area past it.
    assert cells_drained(dem, flow)[-1, 20] == pytest.approx(dem.size, abs=0.05)


@pytest.mark.parametrize("flow", FLOW_METHODS)
def test_a_hole_casts_no_shadow_downhill(xy, flow):
    dem = 500 + 0.1 * xy[0] + 0.4 * xy[1]
    whole = cells_drained(dem, flow)
    dem[8:20, 12:30] = np.nan
    assert_allclose(cells_drained(dem, flow)[20:], whole[20:], rtol=0.02)


def test_a_lake_gathers_its_flow_along_its_middle():
    dem = np.pad(np.full((40, 11), 5.0), 1, constant_values=9)
    dem[-1, 6] = 4
    assert_array_equal(cells_drained(dem)[10:-1].argmax(axis=1), 6)


def test_flow_ends_at_the_sea_whether_it_is_0_or_nodata(hills):
    dem = hills()
    dem[45:], dem[30:, :9] = 0, 0
    as_zero, as_nodata = cells_drained(dem), cells_drained(np.where(dem == 0, np.nan, dem))
    assert_array_equal(as_zero[dem == 0], 1)
    assert_allclose(as_zero[dem > 0], as_nodata[dem > 0], rtol=1e-6)


def test_a_contour_at_0_is_no_sea(xy):
    assert_array_equal(cells_drained(xy[1])[-1], 41)


def test_multiple_flow_agrees_with_the_published_layer_of_ecuador(data):
    with rasterio.open(data / "ecuador_rbsf" / "ta.tif") as file:
        dem, published = file.read([4, 5])
    ours = Terrain(dem, 10, flow="mfd").factor("log_catchment_area")
    assert spearmanr(ours.ravel(), published.ravel(), nan_policy="omit").statistic > 0.98


@pytest.mark.parametrize(("direction", "sign"), [("uphill", 1), ("downhill", -1)])
def test_flow_distance_from_a_road_across_a_plane(xy, direction, sign):
    x, y = xy
    road = (y == 0) & (x <= 0)
    distance = Terrain(500 + 0.3 * y, 10).flow_distance(road, direction, limit_m=150)
    assert_array_equal(distance, np.where((x <= 0) & (sign * y >= 0), np.abs(y).clip(0, 150), 150))


@pytest.mark.parametrize(("direction", "sign"), [("uphill", 1), ("downhill", -1)])
def test_flow_does_not_slip_between_the_cells_of_a_diagonal_road(xy, direction, sign):
    x, y = xy
    distance = Terrain(500 + x + y, 10).flow_distance(x + y == 0, direction)
    side = (sign * (x + y) >= 0) & (np.abs(x - y) < 380)
    assert_allclose(distance[side], np.abs(x + y)[side] / 2**0.5, rtol=1e-5)


def test_without_targets_every_cell_is_out_of_reach(hills):
    assert_array_equal(Terrain(hills(), 10).flow_distance(hills() < 0), 2000)
