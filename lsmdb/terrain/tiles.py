"""Work on a grid tile by tile, on all cores, so that temporary arrays stay small."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise, product

import numpy as np

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def map_tiles(
    function: Callable[..., np.ndarray], *grids: np.ndarray, halo: int, side: int
) -> np.ndarray:
    """`function(*grids)` as float32, for a function that looks at most `halo` cells around."""
    result = np.empty(grids[0].shape, np.float32)

    def compute(tile: tuple[tuple[int, int], tuple[int, int]]) -> None:
        (top, bottom), (left, right) = tile
        row, column = max(top - halo, 0), max(left - halo, 0)
        values = function(*(grid[row : bottom + halo, column : right + halo] for grid in grids))
        result[top:bottom, left:right] = values[
            top - row : bottom - row, left - column : right - column
        ]

    cuts = (np.linspace(0, size, -(-size // side) + 1).astype(int) for size in result.shape)
    tiles = product(*(pairwise(cut.tolist()) for cut in cuts))
    with ThreadPoolExecutor(min(CORES, 8)) as pool:
        list(pool.map(compute, tiles))
    return result
