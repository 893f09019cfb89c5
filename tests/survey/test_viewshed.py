import sys

import numpy as np
import pyogrio
import pytest
import rasterio
from scipy import ndimage

from lsmdb.errors import InputError
from lsmdb.grid import Grid
from lsmdb.survey import visible_area
from lsmdb.terrain import threads
from tests.survey.gdal_peer import agreement, bundled_gdal, write_dem


def grid_of(dem, cell_m=10):
    return Grid(32633, 500_000, 5_000_000, cell_m, *dem.shape[::-1])


def centres(cells, cell_m=10):
    return (np.fliplr(cells) + 0.5) * (cell_m, -cell_m) + (500_000, 5_000_000)


def view(dem, *cells, cell_m=10, angle=None, **options):
    points = centres(cells, cell_m)
    return visible_area(dem, grid_of(dem, cell_m), points, least_view_angle_deg=angle, **options)


def hills(seed, shape=(61, 75)):
    return 200 + 150 * ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=shape), 3)


def metres_from_middle(side):
    return 10 * np.hypot(*(np.indices((side, side)) - side // 2))


def test_a_plain_is_seen_to_the_range_or_to_where_the_view_grazes_it():
    plain, metres = np.full((61, 61), 50.0), metres_from_middle(61)
    assert np.array_equal(view(plain, (30, 30), range_m=250), metres <= 250)
    # 1.75 m / tan 1° = 100.3 m, and 1.75 m / tan 2° = 50.1 m
    assert np.array_equal(view(plain, (30, 30), angle=91), metres <= 100)
    assert np.array_equal(view(plain, (30, 30), angle=92), metres <= 50)


@pytest.mark.parametrize("east, south", [(0.5, 0), (0, 0.5), (-0.3, 0.6)])
def test_the_view_angle_on_a_tilted_plane(east, south):
    y, x = 10.0 * (np.indices((31, 31)) - 15)
    rise = east * x + south * y
    above_plane_m = 1.75 / np.sqrt(1 + east**2 + south**2)
    degrees = np.degrees(np.arcsin(above_plane_m / np.sqrt(x**2 + y**2 + (rise - 1.75) ** 2)))
    assert np.array_equal(view(300 + rise, (15, 15), angle=91), degrees > 1)


def test_a_wall_casts_a_shadow_of_known_length():
    # From 10 m up, over a wall of 5.2 m at 52 m, the ground is seen again from 108 m.
    dem = np.full((1, 12), 100.0)
    dem[0, 4] += 5.2
    seen = view(dem, (0, 0), cell_m=13, eye_height_m=10)
    assert np.flatnonzero(~seen).tolist() == [5, 6, 7, 8]


def test_the_earth_curves_away():
    # √(2 × 1.75 m × 6,371 km × 7/6) = 5,100 m
    seen = view(np.ones((80, 1)), (0, 0), cell_m=100, range_m=8000)
    assert np.flatnonzero(seen).tolist() == list(range(52))


@pytest.mark.parametrize("seed", range(3))
def test_it_agrees_with_lines_of_sight_traced_one_by_one(seed):
    dem, eye = hills(seed), np.array([[30], [40]])
    cells = np.indices(dem.shape).reshape(2, -1)
    steps, level = np.abs(cells - eye).max(axis=0).clip(1), dem[30, 40] + 1.75
    clear = np.ones(dem.size, bool)
    for step in range(1, steps.max()):
        share = np.minimum(step / steps, 1)
        ground = ndimage.map_coordinates(dem, eye + share * (cells - eye), order=1)
        clear &= (step >= steps) | (ground <= level + share * (dem.ravel() - level))
    seen = view(dem, (30, 40)).ravel()
    assert (seen == clear).mean() > 0.97
    assert (seen & clear).sum() > 0.85 * (seen | clear).sum()


@pytest.mark.parametrize("seed", range(3))
def test_turning_the_dem_turns_the_view(seed):
    dem = hills(seed)
    turned = view(np.rot90(dem), (74 - 9, 20), angle=91, range_m=400)
    assert np.array_equal(turned, np.rot90(view(dem, (20, 9), angle=91, range_m=400)))


def test_many_viewpoints_see_the_union_whatever_the_threads(monkeypatch):
    dem = hills(0, (70, 1100))
    cells = np.random.default_rng(0).integers(dem.shape, size=(40, 2))
    union = np.any([view(dem, cell, angle=91) for cell in cells], axis=0)
    assert np.array_equal(view(dem, *cells, angle=91), union)
    monkeypatch.setattr(threads, "_SIDE_BY_SIDE_CELLS", 0)
    assert np.array_equal(view(dem, *cells[::-1], angle=91), union)


def test_nodata_is_not_seen_and_an_open_strait_hides_nothing():
    dem = np.full((9, 21), 20.0)
    dem[:, 5:8] = np.nan
    assert np.array_equal(view(dem, (4, 4)), ~np.isnan(dem))
    assert view(dem, (4, 4), angle=91)[4, 8]


def test_a_hole_in_a_ridge_is_no_window():
    dem = np.full((21, 21), 20.0)
    dem[:, 10] = 60
    dem[10, 10] = np.nan
    assert not view(dem, (10, 2))[:, 11:].any()


def test_viewpoints_off_the_grid_or_on_nodata_see_nothing():
    dem = hills(0)
    dem[3, 3] = np.nan
    assert not view(dem, (3, 3), (-1, 5), (5, 75), (np.nan, 1)).any()
    assert not visible_area(dem, grid_of(dem), []).any()


@pytest.mark.parametrize(
    "setting", [{"range_m": 0}, {"eye_height_m": -1}, {"least_view_angle_deg": 45}]
)
def test_impossible_settings_are_named(setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        visible_area(hills(0), grid_of(hills(0)), [], **setting)


@pytest.mark.skipif(
    sys.platform == "win32" or pyogrio.__gdal_version__ < (3, 12), reason="needs GDAL 3.12's C API"
)
@pytest.mark.parametrize(
    "name, cell_m", [("hong_kong/dem_lantau_36m.tif", 36), ("ecuador_rbsf/dem.tif", 10)]
)
def test_it_agrees_with_gdal_on_real_dems(data, tmp_path, name, cell_m):
    with rasterio.open(data / name) as file:
        dem = file.read(1, masked=True).astype(np.float32).filled(0)
    grid = grid_of(dem, cell_m)
    write_dem(dem, grid, tmp_path / "dem.tif")
    points = centres(np.random.default_rng(0).choice(np.argwhere(dem > 0), 20), cell_m)
    with bundled_gdal(tmp_path / "dem.tif", grid) as theirs:
        assert min(agreement(dem, grid, point, theirs([point])) for point in points) > 0.999
