from uuid import uuid4

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from lsmdb.db import tiles
from lsmdb.grid import Grid
from tests.sites import one


def new_key(db):
    key = uuid4()
    db.execute("insert into lsm_core.studies values ('tiles') on conflict do nothing")
    db.execute("insert into lsm_core.products values (%s, 'tiles', 'terrain', '{}', '{}')", [key])
    return key


@given(st.integers(1, 600), st.integers(1, 600), st.integers(0, 999))
def test_a_raster_comes_back_whole_and_postgis_places_it_alike(db, width, height, seed):
    rng = np.random.default_rng(seed)
    grid = Grid(32633, 400_000.5, 5_000_000.25, 28.55, width, height)
    values = rng.choice(np.float32([0, -1e30, 1e-9, 7.5, np.nan]), grid.shape)
    key = new_key(db)
    tiles.write_grid(db, key, grid)
    tiles.write_raster(db, key, grid, values)
    np.testing.assert_array_equal(tiles.read_raster(db, key, grid), values)

    row, column = int(rng.integers(height)), int(rng.integers(width))
    x, y = grid.west + (column + 0.3) * 28.55, grid.north - (row + 0.8) * 28.55
    found = one(
        db,
        "select lsm_core.value_at(k, k, p), (select ST_Value(rast, p) from lsm_core.tiles "
        "  where key = k and ST_Intersects(rast::geometry, p)), "
        "(select sum(bit_count(lsm_core.cells_with_value(rast))) from lsm_core.tiles where key = k) "
        "from (select %s::uuid, ST_Point(%s, %s, 32633)) as place (k, p)",
        *(key, x, y),
    )
    np.testing.assert_array_equal(np.array(found[:2], "float32"), values[row, column])
    assert int(found[2] or 0) == np.isfinite(values).sum()


def test_empty_tiles_are_not_stored(db):
    values = np.full((600, 600), np.nan, "float32")
    values[599, 0] = 1
    key = new_key(db)
    tiles.write_raster(db, key, Grid(32633, 0, 0, 1, 600, 600), values)
    assert one(db, "select array_agg(tile_id) from lsm_core.tiles where key = %s", key) == [2 << 16]
