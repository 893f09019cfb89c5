"""Make a DEM drain: fill its depressions, then tilt its flats (Barnes et al. 2014)."""

import numpy as np

from lsmdb.jit import kernel
from lsmdb.terrain.heap import CELL, heap_of, pop, push
from lsmdb.terrain.lattice import Lattice

_SIDE, _DIAGONAL = 12, 17  # whole-number lengths of a step, in the ratio of about 1 to √2
_UNREACHED = np.iinfo(np.int32).max


def drained_surface(dem: np.ndarray, lattice: Lattice) -> np.ndarray:
    """Heights on the lattice from which every cell has a strictly falling path to nodata.

    They are float64, and a flat's tilt lies wholly in the digits that float32 lacks, so it never
    lifts a cell above a neighbour that was higher.
    """
    heights = lattice.embed(dem + np.float32(0))  # adding 0 turns -0.0 into 0.0
    nodata = np.isnan(heights)
    shore = lattice.around(nodata, np.logical_or) & ~nodata

    levels = heights.view(np.int32)
    _flip_negatives(levels)
    outlets = np.flatnonzero(shore)
    heap = heap_of(outlets, levels[outlets], lattice.size)
    _flood(levels, nodata | shore, lattice.steps, heap, len(outlets), np.empty_like(levels))
    _flip_negatives(levels)
    del heap

    flat = (lattice.around(heights, np.fmin) >= heights) & ~shore
    surface = heights.astype(np.float64)
    if flat.any():
        last_digit = np.spacing(np.abs(heights[flat])).astype(np.float64)
        surface[flat] += _tilt(heights, flat, lattice) * last_digit * 2.0**-29
    return surface


def _flip_negatives(bits: np.ndarray) -> None:
    """Make the bits of floats sort as the floats do. Doing it again restores them."""
    np.bitwise_xor(bits, 0x7FFFFFFF, out=bits, where=bits < 0)


@kernel
def _flood(
    levels: np.ndarray,
    seen: np.ndarray,
    steps: np.ndarray,
    heap: np.ndarray,
    size: int,
    queue: np.ndarray,
) -> None:
    """Raise the water from the outlets. Ground that only climbs bypasses the heap."""
    while size > 0:
        size -= 1
        queue[0] = pop(heap, size) & CELL
        water = levels[queue[0]]
        head, tail, waiting = 0, 1, 0
        while head < tail:
            cell = queue[head]
            head += 1
            overlooks = False
            for k in range(8):
                other = cell + steps[k]
                if seen[other]:
                    continue
                if levels[other] < levels[cell]:
                    if levels[cell] > water:
                        overlooks = True
                        continue
                    levels[other] = water
                seen[other] = True
                queue[tail] = other
                tail += 1
            if overlooks:
                queue[waiting] = cell
                waiting += 1
        # Most of the lower cells have since been reached from below. The others must wait.
        for i in range(waiting):
            for k in range(8):
                if not seen[queue[i] + steps[k]]:
                    push(heap, size, np.int64(levels[queue[i]]) << 32 | queue[i])
                    size += 1
                    break


def _tilt(heights: np.ndarray, flat: np.ndarray, lattice: Lattice) -> np.ndarray:
    """For each flat cell a number that falls towards outlets, and half as fast off the banks."""

    def distance_from(starts: np.ndarray) -> np.ndarray:
        cells = np.flatnonzero(starts & flat)
        distance = flat * np.int32(_UNREACHED)
        distance[cells] = _SIDE
        heap = heap_of(cells, distance[cells], 2 * int(flat.sum()))
        _walk(distance, lattice.steps, heap, len(cells))
        return distance[flat] % _UNREACHED

    from_outlet = distance_from(lattice.around(np.where(flat, np.inf, heights), np.fmin) == heights)
    from_bank = distance_from(lattice.around(heights, np.fmax) > heights)
    return 2 * from_outlet + (from_bank.max() - from_bank)


@kernel
def _walk(distance: np.ndarray, steps: np.ndarray, heap: np.ndarray, size: int) -> None:
    """Dijkstra's shortest paths. Cells at distance 0 are walls."""
    while size > 0:
        size -= 1
        cell = pop(heap, size) & CELL
        for k in range(8):
            other = cell + steps[k]
            length = distance[cell] + (_DIAGONAL if k & 1 else _SIDE)
            if length < distance[other]:
                distance[other] = length
                push(heap, size, length << 32 | other)
                size += 1
