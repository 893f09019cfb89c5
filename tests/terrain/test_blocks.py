"""A DEM in blocks gives what the whole DEM gives."""

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

from lsmdb.grid import Window
from lsmdb.terrain import Terrain, links
from lsmdb.terrain.blocks import Blocks
from lsmdb.terrain.catalogue import FLOW_METHODS
from lsmdb.terrain.coast import sea_and_ground
from lsmdb.terrain.fields import Held
from lsmdb.terrain.flats import drained_surface
from lsmdb.terrain.recipes import Recipes

EXACT = ["plan_curvature", "relief_50m", "height_above_channel", "valley_depth"]
SUMMED = ["catchment_area", "catchment_slope", "twi", "swi", "normalized_height"]
TRANSFORMED = ["tpi_120m", "convergence_60m"]


def cut(dem, side):
    """Blocks, less those that hold only nodata that is open to the outside."""
    extent, inside = Window(0, 0, *dem.shape), ndimage.binary_fill_holes(~np.isnan(dem))
    return Blocks(dem.shape, [w for w in extent.cut(side, side) if inside[w.within(extent)].any()])


def spoilt(dem, seed, step_m):
    """Terraced, with a lake, holes, a pond at 0 m, a sea and a missing corner."""
    random, dem = np.random.default_rng(seed), np.round(dem / step_m) * np.float32(step_m)
    for value in (250, np.nan, np.nan, 0):
        row, column, height, width = random.integers(3, 35, 4)
        dem[row : row + height // 2, column : column + width] = value
    dem[random.random(dem.shape) < 0.003] = np.nan
    dem[-7:, 12:], dem[:20, :17] = 0, np.nan
    return dem


@settings(max_examples=9, phases=[Phase.generate])
@given(
    st.integers(0, 999),
    st.sampled_from(FLOW_METHODS),
    st.sampled_from([16, 24]),
    st.sampled_from([0.001, 1, 25]),
)
def test_factors_do_not_depend_on_the_blocks(hills, seed, flow, side, step_m):
    dem = spoilt(hills(seed, (57 + seed % 9, 49 + seed % 7)), seed, step_m)
    whole, blocks = Terrain(dem, 10, flow=flow), cut(dem, side)
    recipes, ground = Recipes(blocks, Held(dem), 10.0, flow), ~np.isnan(dem)
    for names, rtol, atol in (EXACT, 0, 0), (SUMMED, 1e-6, 1e-6), (TRANSFORMED, 1e-4, 1e-3):
        for name in names:
            values = blocks.whole(recipes.find(name)())
            assert_allclose(values[ground], whole.factor(name)[ground], rtol, atol, err_msg=name)
    road = np.eye(*dem.shape, dtype=bool)
    for direction in ("uphill", "downhill"):
        values = blocks.whole(recipes.drainage().distance(Held(road), direction == "uphill", 70.0))
        assert_array_equal(values[ground], whole.flow_distance(road, direction, limit_m=70)[ground])


def test_links_that_come_in_many_parcels_give_the_same_flow(hills, monkeypatch):
    monkeypatch.setattr(links, "_SOURCES_IN_A_PARCEL", 3)
    dem = spoilt(hills(1, (90, 80)), 1, 25)
    blocks, ground = cut(dem, 32), ~np.isnan(dem)
    values = blocks.whole(Recipes(blocks, Held(dem), 10.0, "mfd").find("catchment_area")())
    whole = Terrain(dem, 10, flow="mfd").factor("catchment_area")
    assert_allclose(values[ground], whole[ground], 1e-6)


def test_a_flat_that_winds_through_many_blocks_drains_as_it_does_whole():
    dem = np.full((41, 40), 9, np.float32)
    dem[1::2, 1:-1], dem[2:-1:4, 1], dem[4:-1:4, -2], dem[1, -1] = 5, 5, 5, 4
    whole, blocks = Blocks(dem.shape), cut(dem, 8)
    surface = blocks.whole(drained_surface(blocks, Held(dem)))
    assert_array_equal(surface, whole.whole(drained_surface(whole, Held(dem))))
    assert len(np.unique(surface[dem == 5])) > 700


@pytest.mark.parametrize("shape", [(1203, 40), (1200, 37), (33, 1206)])
def test_a_hole_longer_than_a_block_can_see_is_bridged_as_it_is_whole(hills, shape):
    dem = hills(1, shape)
    dem[5:-9, 7:-4] = np.nan
    whole, blocks = Blocks(shape), cut(dem, 128)
    ground = blocks.whole(sea_and_ground(blocks, Held(dem))[1])
    assert np.isfinite(ground).all()
    assert_array_equal(ground, whole.whole(sea_and_ground(whole, Held(dem))[1]))
