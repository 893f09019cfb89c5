"""Make a DEM drain: fill its depressions, then tilt its flats (Barnes et al. 2014)."""

import numpy as np

from lsmdb.jit import kernel
from lsmdb.terrain.heap import CELL, heap_of, pop, push
from lsmdb.terrain.lattice import Lattice
from lsmdb.terrain.threads import map_grids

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
                other = np.uint32(cell + steps[k])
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
        queues = np.empty((2, np.count_nonzero(flat)), np.int32)
        queues[0, : len(cells)] = cells
        _walk(distance, lattice.steps, queues, np.array([len(cells), 0]))
        return distance[flat] % _UNREACHED

    outlets = lattice.around(np.where(flat, np.inf, heights), np.fmin) == heights
    banks = lattice.around(heights, np.fmax) > heights
    from_outlet, from_bank = map_grids(distance_from, (outlets, banks), lattice.size)
    return 2 * from_outlet + (from_bank.max() - from_bank)


@kernel
def _walk(distance: np.ndarray, steps: np.ndarray, queues: np.ndarray, tails: np.ndarray) -> None:
    """Dijkstra's shortest paths. Cells at distance 0 are walls.

    With only two lengths of step, a plain queue for each stays sorted, so no heap is needed.
    """
    side = diagonal = 0  # the heads of the two queues
    while side < tails[0] or diagonal < tails[1]:
        if diagonal == tails[1] or (
            side < tails[0] and distance[queues[0, side]] <= distance[queues[1, diagonal]]
        ):
            cell = queues[0, side]
            side += 1
        else:
            cell = queues[1, diagonal]
            diagonal += 1
        for k in range(8):
            other = np.uint32(cell + steps[k])
            length = distance[cell] + (_DIAGONAL if k & 1 else _SIDE)
            if length < distance[other]:
                distance[other] = length
                queues[k & 1, tails[k & 1]] = other
                tails[k & 1] += 1
