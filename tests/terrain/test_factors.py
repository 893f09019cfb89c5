"""What holds for every factor."""

import numpy as np
import pytest
import rasterio
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from numpy.testing import assert_allclose, assert_array_equal

from lsmdb.errors import InputError
from lsmdb.terrain import Terrain
from lsmdb.terrain.catalogue import FACTORS, FLOW_METHODS

NAMES = [factor.name.replace("<r>", "80") for factor in FACTORS]
DIRECTIONAL = {"aspect", "northness", "eastness", "hillshade"}


def assert_defined_where_the_dem_is(terrain):
    for name, values in terrain.factors(NAMES):
        assert values.dtype == np.float32, name
        assert_array_equal(np.isfinite(values), np.isfinite(terrain.dem), name)


def awkward(dem):
    """Whole metres, with a lake, a hole, a ragged corner and a sea."""
    dem = np.round(dem / 4)
    dem[10:20, 10:22] = dem[10:20, 10:22].min()
    dem[30:34, 25:31] = dem[:5, :3] = np.nan
    dem[-6:] = 0
    return dem


@given(
    arrays(
        np.float32,
        array_shapes(min_dims=2, max_dims=2, max_side=9),
        elements=st.sampled_from([np.nan, -3.0, -0.0, 0.0, 0.25, 1.0, 2.0, 8848.0]),
    ).filter(lambda dem: np.isfinite(dem).any()),
    st.sampled_from(FLOW_METHODS),
)
def test_any_small_dem_gives_defined_values(dem, flow):
    assert_defined_where_the_dem_is(Terrain(dem, 10, flow=flow))


@pytest.mark.parametrize("height", [0, 120.3, -30])
def test_flat_ground_has_the_documented_values(height):
    terrain = Terrain(np.full((12, 9), height), 10)
    assert_defined_where_the_dem_is(terrain)
    special = {"aspect": -1, "hillshade": 0.5**0.5, "elevation": height}
    special |= {"channel_base_level": height, "normalized_height": 0.5 if height else 0}
    routed = {"catchment_area", "log_catchment_area", "twi", "swi", "distance_to_channel"}
    for name, values in terrain.factors(name for name in NAMES if name not in routed):
        assert_allclose(values, special.get(name, 0), rtol=1e-6, atol=1e-4, err_msg=name)


@pytest.mark.parametrize("sea", [0, np.nan])
def test_a_real_coast_in_whole_metres_gives_defined_values(data, sea):
    with rasterio.open(data / "hong_kong" / "dem_lantau_36m.tif") as file:
        dem = file.read(1)
    assert_defined_where_the_dem_is(Terrain(np.where(dem == 0, sea, dem), 36.3))


@pytest.mark.parametrize("flow", FLOW_METHODS)
@pytest.mark.parametrize("spoil", [np.copy, awkward])
@pytest.mark.parametrize("seed", range(2))
def test_turning_the_dem_turns_the_result(hills, seed, spoil, flow):
    dem = spoil(hills(seed))
    upright = dict(Terrain(dem, 10, flow=flow).factors(NAMES))
    turned = dict(Terrain(np.rot90(dem), 10, flow=flow).factors(NAMES))
    expected = {name: upright[name] for name in NAMES if name not in DIRECTIONAL}
    expected |= {"northness": upright["eastness"], "eastness": -upright["northness"]}
    for name, values in expected.items():
        tolerance = 1e-4 * np.nanstd(values) + 1e-5 * np.nanmedian(np.abs(values))
        assert_allclose(turned[name], np.rot90(values), rtol=1e-4, atol=tolerance, err_msg=name)


def test_results_are_the_callers_own_and_the_dem_is_untouched(hills):
    dem = awkward(hills())
    dem.flags.writeable = False
    terrain = Terrain(dem, 10)
    for name in NAMES:
        terrain.factor(name).fill(-7)
    fresh = Terrain(dem, 10)
    for name, values in terrain.factors(NAMES):
        assert_array_equal(values, fresh.factor(name), name)


def test_masked_and_infinite_cells_are_nodata():
    dem = np.ma.masked_equal([[1, 2, -9999], [1, np.inf, 3]], -9999)
    assert_array_equal(Terrain(dem, 10).factor("elevation"), [[1, 2, np.nan], [1, np.nan, 3]])


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda dem: Terrain(dem, 10).factors(["slope", "slop"]), "Did you mean 'slope'"),
        (lambda dem: Terrain(dem, 28.5).factor("tpi_20m"), "Use 'tpi_29m' or more"),
        (lambda dem: Terrain(dem, 10, flow="dinfinity"), "no flow method"),
        (lambda dem: Terrain(dem, 0), "cell_m must be"),
        (lambda dem: Terrain(dem, 10, channel_area_m2=np.nan), "channel_area_m2 must be"),
        (lambda dem: Terrain(dem, 10, channel_area_m2=1e9).factor("distance_to_channel"), "Lower"),
        (lambda dem: Terrain(dem[0], 10), "rows and columns"),
        (lambda dem: Terrain(dem * np.nan, 10), "no cell with data"),
        (lambda dem: Terrain(np.where(dem > 300, -3.4e38, dem), 10), "Declare it as nodata"),
        (lambda dem: Terrain(dem, 10).flow_distance(dem > 0, "up"), "no direction"),
        (lambda dem: Terrain(dem, 10).flow_distance(dem[1:] > 0), "shape"),
    ],
)
def test_bad_input_is_named(hills, misuse, message):
    with pytest.raises(InputError, match=message):
        misuse(hills())
