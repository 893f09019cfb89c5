import numpy as np
import pytest
import rasterio
from numpy.testing import assert_allclose, assert_array_equal

from lsmdb.terrain import Terrain
from lsmdb.terrain.catalogue import FACTORS, LOCAL


@pytest.mark.parametrize("facing", [10, 45, 90, 180, 200, 315])
def test_a_plane_has_its_values_also_at_edges_and_holes(xy, facing):
    east, north = np.sin(np.radians(facing)), np.cos(np.radians(facing))
    dem = -np.tan(np.radians(30)) * (xy[0] * east + xy[1] * north)
    dem[10:13, 20:25] = np.nan
    sun = np.sqrt(0.5) * (np.sqrt(0.75) + 0.5 * np.cos(np.radians(facing - 315)))
    expected = {"slope": 30, "aspect": facing, "northness": north, "eastness": east}
    expected |= {"hillshade": sun, "elevation": dem[np.isfinite(dem)]}
    for name, values in Terrain(dem, 10).factors(f.name for f in FACTORS if f.group == LOCAL):
        assert_allclose(values[np.isfinite(dem)], expected.get(name, 0), atol=2e-4, err_msg=name)


def test_north_is_0_and_not_360(xy):
    assert_array_equal(Terrain(-xy[1], 10).factor("aspect"), 0)


@pytest.mark.parametrize("sign", [1, -1], ids=["hill", "funnel"])
def test_a_cone_bends_only_across_the_slope(xy, sign):
    radius = np.hypot(*xy)
    terrain, ring = Terrain(-sign * 0.5 * radius, 10), (radius > 100) & (radius < 190)
    assert_allclose(terrain.factor("plan_curvature")[ring], sign / radius[ring], rtol=0.01)
    assert_allclose(terrain.factor("cross_curvature")[ring], sign * 0.5 / radius[ring], rtol=0.01)
    assert_allclose(terrain.factor("profile_curvature")[ring], 0, atol=3e-5)
    assert terrain.factor("convergence")[20, 20] == pytest.approx(sign * 100)


def test_curvatures_of_a_twisted_quadric(xy):
    x, y = xy
    # At the origin: p = 0.3, q = 0.4, zxx = 0.02, zxy = 0.01 and zyy = -0.04.
    terrain = Terrain(0.3 * x + 0.4 * y + 0.01 * x**2 + 0.01 * x * y - 0.02 * y**2, 10)
    slope = np.degrees(np.arctan(0.5))
    expected = {
        "longitudinal_curvature": 0.0088,  # -(0.36 × 0.02 + 0.96 × 0.01 - 0.64 × 0.04)
        "cross_curvature": 0.0112,  # -(0.64 × 0.02 - 0.96 × 0.01 - 0.36 × 0.04)
        "plan_curvature": 0.0112 / 0.5,
        "profile_curvature": 0.0088 / 1.25**1.5,
        "total_curvature": 0.0022,
        "mass_balance": 2 / 3 * (1 + slope / (slope + 15)),
    }
    centre = {name: values[20, 20] for name, values in terrain.factors(expected)}
    assert centre == pytest.approx(expected, rel=1e-5)


def test_roughness_of_a_spike_on_a_slope(xy):
    dem = 0.7 * xy[0]
    dem[20, 20] += 9  # the fitted plane rises by 1, which leaves 8 once and -1 eight times
    assert Terrain(dem, 10).factor("roughness")[20, 20] == pytest.approx(8**0.5)


def test_tiles_leave_no_seams(hills):
    dem = hills(shape=(300, 530))
    gradient = np.hypot(*np.gradient(dem.astype(float), 10))
    assert_allclose(Terrain(dem, 10).factor("slope"), np.degrees(np.arctan(gradient)), atol=1e-4)


def test_equal_to_the_published_layers_of_ecuador(data):
    with rasterio.open(data / "ecuador_rbsf" / "ta.tif") as file:
        slope, plan, profile, dem, _ = file.read()
    published = {"slope": slope, "plan_curvature": plan, "profile_curvature": profile}
    for name, values in Terrain(dem, 10).factors(published):
        known = np.isfinite(published[name])
        assert_allclose(values[known], published[name][known], rtol=1e-4, atol=1e-6, err_msg=name)
