"""Properties of the draw itself, on random masks."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.spatial import KDTree

from lsmdb.db import tiles
from lsmdb.grid import Grid
from tests.db.test_tiles import new_key

GRID = Grid(32633, 0, 0, 10, 300, 280)


def draw(db, free, counts, seed=0, spacing=0, strata=None):
    """Rows and columns, in the order drawn. `counts` is a number, or one for each stratum from 0."""
    key, strata_key = new_key(db), None
    tiles.write_mask(db, key, GRID, free)
    if strata is not None:
        strata_key = new_key(db)
        tiles.write_raster(db, strata_key, GRID, strata.astype("float32"))
    counts = np.atleast_1d(counts).tolist()
    values = [None] if strata is None else list(range(len(counts)))
    rows = db.execute(
        "select (tile_id >> 16) * 256 + (cell >> 8), (tile_id & 65535) * 256 + (cell & 255) "
        "from (select array_agg(''::text), array_agg(tile_id), array_agg(cells) from lsm_core.regions "
        "      where key = %s) as masks (parts, tiles, free), "
        "lsm_core.draw_absences(%s, %s, %s, parts, tiles, free, %s, %s::real[], %s::int[])",
        [key, seed, spacing, strata_key, [""] * len(counts), values, counts],
    )
    return np.array(rows.fetchall(), int).reshape(-1, 2)


def ragged(seed, share):
    return np.random.default_rng(seed).random(GRID.shape) < share


@given(
    st.integers(0, 999),
    st.floats(0.05, 1),
    st.floats(0, 9),
    st.lists(st.integers(0, 25), min_size=3, max_size=3),
)
def test_absences_are_free_apart_and_exact_in_each_stratum(db, seed, share, spacing, counts):
    free, strata = ragged(seed, share), np.indices(GRID.shape)[1] // 100
    drawn = draw(db, free, counts, seed, spacing, strata)
    assert free[tuple(drawn.T)].all()
    assert np.bincount(strata[tuple(drawn.T)], minlength=3).tolist() == counts
    assert not KDTree(drawn).query_pairs(max(spacing - 1e-9, 0.5))


@given(st.integers(0, 999), st.floats(1, 30))
def test_a_draw_ends_short_only_when_no_cell_is_left(db, seed, spacing):
    free = np.zeros(GRID.shape, bool)
    free[240:275, 235:270] = ragged(seed, 0.5)[:35, :35]
    drawn = draw(db, free, 10_000, seed, spacing)
    assert not KDTree(drawn).query_pairs(spacing - 1e-9)
    assert KDTree(drawn).query(np.argwhere(free))[0].max() < spacing


def test_every_cell_has_the_same_chance_over_seeds(db):
    free = np.zeros(GRID.shape, bool)
    free[0, :20] = free[255:257, 255:257] = free[279, 290:296] = True
    drawn = np.vstack([draw(db, free, 10, seed) for seed in range(50)])
    _, times = np.unique(drawn, axis=0, return_counts=True)
    assert len(times) == 30
    # No cell comes twice in a draw, so the counts vary less than independent ones.
    assert stats.chi2.sf(stats.chisquare(times).statistic * (30 - 1) / (30 - 10), 30 - 1) > 0.001


def test_a_new_landslide_keeps_the_other_spaced_absences(db):
    free = ragged(1, 0.6)
    before = draw(db, free, 1500, spacing=4)
    row, column = before[3]
    free[max(row - 6, 0) : row + 6, max(column - 6, 0) : column + 6] = False
    after = draw(db, free, 1505, spacing=4)
    assert len(set(map(tuple, before)) & set(map(tuple, after))) >= 0.98 * 1500
