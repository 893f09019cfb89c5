from uuid import uuid4

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from lsmdb.db import tables, tiles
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


@given(st.lists(st.tuples(*[st.integers(0, 255)] * 3, st.integers(-9, 9)), min_size=1, max_size=9))
def test_a_later_run_paints_over_an_earlier_one(db, runs):
    grid, key = Grid(32633, 400_000.5, 5_000_000.25, 28.55, 512, 256), new_key(db)
    expected, columns = np.full(grid.shape, np.nan, "float32"), []
    for line, *ends, value in runs:
        line, (first, last) = line % 2 * 255, sorted(ends)
        expected[line, 256 + first : 257 + last] = value / 7
        columns.append((256 * line + first, 256 * line + last, value / 7))
    tiles.write_grid(db, key, grid)
    db.execute(
        "insert into lsm_core.tiles select key, 1, lsm_core.paint(grids, 1, %s, %s, %s::real[]) "
        "from lsm_core.grids where key = %s",
        [*map(list, zip(*columns, strict=True)), key],
    )
    np.testing.assert_array_equal(tiles.read_raster(db, key, grid), expected)
    corner = "select ST_UpperLeftX(rast), ST_UpperLeftY(rast), ST_SRID(rast) from lsm_core.tiles"
    assert one(db, f"{corner} where key = %s", key) == (grid.west + 256 * 28.55, grid.north, 32633)


def test_rows_without_a_foreign_key_go_with_their_product(db):
    loose = [
        table
        for table in tables.metadata.tables.values()
        if "key" in table.c and not table.c.key.foreign_keys
        if table.name not in ("products", "drafts", "scratch")
    ]
    assert {"tiles", "samples"} <= {table.name for table in loose}
    with db.transaction(force_rollback=True):
        gone, kept = new_key(db), new_key(db)
        for table in loose:
            names = [column.name for column in table.primary_key]
            for name in set(table.c.keys()) - set(names):
                db.execute(f'alter table {table} alter "{name}" drop not null')
            zeros = ", '0'" * (len(names) - 1)
            insert = f"insert into {table} ({', '.join(names)}) values (%s{zeros}), (%s{zeros})"
            db.execute(insert, [gone, kept])
        db.execute("delete from lsm_core.products where key = %s", [gone])
        left = "select array_agg(key) from {} where key = any(%s)"
        for table in loose:
            assert one(db, left.format(table), [gone, kept]) == [kept]
