"""Böhner and Selige's (2006) spreading of high values sideways over gentle ground."""

import math

import numpy as np

from lsmdb.jit import kernel
from lsmdb.terrain.heap import CELL, heap_of, pop, push
from lsmdb.terrain.lattice import Lattice
from lsmdb.terrain.local import neighbours
from lsmdb.terrain.threads import map_tiles


def spread(values: np.ndarray, slope_deg: np.ndarray, suction: float) -> np.ndarray:
    """Raise each cell to a share of its highest neighbour until none changes, then smooth those.

    The share is 1 on flat ground and falls with slope, faster for a greater `suction`. Values are
    float32 and not negative; NaN is a barrier.
    """

    def share(value: np.ndarray, slope: np.ndarray) -> np.ndarray:
        exponent = np.radians(slope) * math.log(suction)
        return np.where(np.isnan(value), 0, np.exp(-exponent * np.exp(np.exp(exponent))))

    lattice = Lattice(values.shape)
    shares = lattice.embed(map_tiles(share, values, slope_deg, halo=0, side=256), 0)
    raised = lattice.embed(values)
    # Cells start the flood if they can raise a neighbour, and no neighbour can raise them. The
    # margin keeps the division's rounding from losing one.
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        starts = raised * 1.000001 > lattice.around(raised / shares, np.fmin)
    cells = np.flatnonzero(starts & ~(lattice.around(raised, np.fmax) * shares > raised))
    bits = raised.view(np.int32)  # they sort as the values do
    heap = heap_of(cells, -bits[cells], 2 * lattice.size)
    _raise(raised, bits, shares, lattice.steps, heap, len(cells))
    return map_tiles(_smooth_raised, lattice.grid(raised), values, halo=1, side=256)


@kernel
def _raise(
    values: np.ndarray,
    bits: np.ndarray,
    shares: np.ndarray,
    steps: np.ndarray,
    heap: np.ndarray,
    size: int,
) -> None:
    """Highest cell first, so that one pass reaches the fixed point and raises no cell twice."""
    while size > 0:
        size -= 1
        cell = pop(heap, size) & CELL
        for k in range(8):
            other = cell + steps[k]
            if shares[other] * values[cell] > values[other]:
                values[other] = shares[other] * values[cell]
                push(heap, size, -np.int64(bits[other]) << 32 | other)
                size += 1


def _smooth_raised(raised: np.ndarray, original: np.ndarray) -> np.ndarray:
    def patch_sum(grid: np.ndarray) -> np.ndarray:
        return sum(neighbours(grid, 0), grid)

    valid = ~np.isnan(raised)
    mean = patch_sum(np.where(valid, raised, 0)) / patch_sum(valid.astype(np.float32)).clip(1)
    return np.where(valid & patch_sum(raised > original), mean, raised)
