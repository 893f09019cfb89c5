"""Pass things downhill over a surface: area, stream order and distance."""

import math

import numpy as np

from lsmdb.jit import kernel
from lsmdb.terrain.catalogue import FLOW_METHODS
from lsmdb.terrain.lattice import Lattice

_DINF, _D8, _MFD = (FLOW_METHODS.index(name) for name in ("dinf", "d8", "mfd"))
_ROOT_2 = math.sqrt(2)


class Router:
    """Flow over float64 heights on a lattice. It ends in pits, on flats and at nodata."""

    def __init__(self, surface: np.ndarray, lattice: Lattice) -> None:
        self.surface, self.lattice = surface, lattice
        order = np.empty(np.count_nonzero(~np.isnan(surface)), np.int32)
        _sort_downhill(surface, lattice.steps, np.zeros(lattice.size, np.int8), order)
        self._network = surface, lattice.steps, order

    def accumulate(self, method: str, *loads: np.ndarray | float) -> list[np.ndarray]:
        """For each load, a grid of every cell's own amount plus all that flows into the cell."""
        totals = np.zeros((self.lattice.size, len(loads)))
        grids = [self.lattice.grid(column) for column in totals.T]
        for grid, load in zip(grids, loads, strict=True):
            grid[:] = load
        _accumulate(*self._network, FLOW_METHODS.index(method), np.empty(16), totals)
        return grids

    def strahler_order(self, lead_in: int = 0) -> np.ndarray:
        """Stream order along the steepest descent.

        A stream begins `lead_in` cells below its source. Cells above that and nodata are below 1.
        """
        orders = np.full(self.lattice.size, 1 - lead_in, np.int8)
        _strahler(*self._network, _D8, np.empty(16), orders, np.zeros_like(orders))
        orders[np.isnan(self.surface)] = 0
        return self.lattice.grid(orders)

    def path_length(self, method: str, targets: np.ndarray, uphill: bool) -> np.ndarray:
        """Cell widths along the shortest flow path uphill or downhill of a target; else inf."""
        lengths = self.lattice.embed(np.where(targets, np.float32(0), np.inf), np.inf)
        _path_length(*self._network, FLOW_METHODS.index(method), np.empty(16), uphill, lengths)
        return self.lattice.grid(lengths)


@kernel
def _sort_downhill(
    surface: np.ndarray, steps: np.ndarray, waiting: np.ndarray, order: np.ndarray
) -> None:
    """List each cell after all its higher neighbours. Unlike a sort, this keeps to one area."""
    for cell in range(len(surface)):
        if surface[cell] == surface[cell]:
            higher = 1
            for k in range(8):
                higher += surface[cell + steps[k]] > surface[cell]
            waiting[cell] = higher
    head = tail = 0
    for start in range(len(surface)):
        waiting[start] -= 1
        if waiting[start] == 0:
            order[tail] = start
            tail += 1
        while head < tail:
            cell = order[head]
            head += 1
            for k in range(8):
                other = cell + steps[k]
                waiting[other] -= surface[other] < surface[cell]
                if (waiting[other] == 0) & (surface[other] < surface[cell]):
                    order[tail] = other
                    tail += 1


@kernel
def _split(
    surface: np.ndarray, steps: np.ndarray, cell: int, method: int, shares: np.ndarray
) -> None:
    """Write the share of a cell's outflow that each neighbour gets to `shares[:8]`.

    `shares[8:]` holds the drops. Ground beyond an edge continues in a straight line, so flow
    leaves there and does not run along the edge.
    """
    for k in range(8):
        drop = surface[cell] - surface[cell + steps[k]]
        if drop != drop:
            drop = surface[cell - steps[k]] - surface[cell]
        shares[k], shares[8 + k] = 0.0, drop if drop > 0 else 0.0

    if method == _MFD:
        total = 0.0
        for k in range(8):
            if shares[8 + k] > 0:
                shares[k] = (shares[8 + k] / _ROOT_2 if k & 1 else shares[8 + k]) ** 1.1
                total += shares[k]
        if total > 0:
            for k in range(8):
                shares[k] /= total
        return

    steepest, first, second = 0.0, 0, 0  # gradients are compared as squares
    for k in range(8):
        gradient = shares[8 + k] * shares[8 + k] * (0.5 if k & 1 else 1.0)
        if gradient > steepest:
            steepest, first, second = gradient, k, k
    if method == _DINF:
        for k in range(8):  # the triangle between neighbours k and k + 1
            side, corner = (k + 1) & 6, k | 1
            along, across = shares[8 + side], shares[8 + corner] - shares[8 + side]
            gradient = along * along + across * across
            if (across > 0) & (across < along) & (gradient > steepest):
                steepest, first, second = gradient, side, corner
    if first != second:
        shares[second] = math.atan(shares[8 + second] / shares[8 + first] - 1) * (4 / math.pi)
        shares[first] = 1 - shares[second]
    elif steepest > 0:
        shares[first] = 1.0


@kernel
def _accumulate(
    surface: np.ndarray,
    steps: np.ndarray,
    order: np.ndarray,
    method: int,
    shares: np.ndarray,
    totals: np.ndarray,
) -> None:
    for cell in order:
        _split(surface, steps, cell, method, shares)
        for load in range(totals.shape[1]):
            amount = totals[cell, load]
            for k in range(8):
                totals[cell + steps[k], load] += shares[k] * amount


@kernel
def _strahler(
    surface: np.ndarray,
    steps: np.ndarray,
    order: np.ndarray,
    method: int,
    shares: np.ndarray,
    orders: np.ndarray,
    inflows: np.ndarray,
) -> None:
    """Until a cell's turn, `orders` holds its highest inflow and `inflows` how many are so high."""
    for cell in order:
        if inflows[cell] > 1 or (inflows[cell] == 1 and orders[cell] < 1):
            orders[cell] += 1
        _split(surface, steps, cell, method, shares)
        for k in range(8):
            other = cell + steps[k]
            if shares[k] > 0 and orders[cell] >= orders[other]:
                inflows[other] = inflows[other] + 1 if orders[cell] == orders[other] else 1
                orders[other] = orders[cell]


@kernel
def _path_length(
    surface: np.ndarray,
    steps: np.ndarray,
    order: np.ndarray,
    method: int,
    shares: np.ndarray,
    uphill: bool,
    lengths: np.ndarray,
) -> None:
    for i in range(len(order)):
        cell = order[len(order) - 1 - i if uphill else i]
        _split(surface, steps, cell, method, shares)
        for k in range(8):
            if shares[k] > 0:
                lower = cell + steps[k]
                known, sought = (lower, np.int64(cell)) if uphill else (np.int64(cell), lower)
                length = lengths[known] + (_ROOT_2 if k & 1 else 1.0)
                # A diagonal step between two targets crosses the line that they belong to.
                if k & 1 and lengths[cell + steps[k - 1]] + lengths[cell + steps[(k + 1) & 7]] == 0:
                    length = _ROOT_2 / 2
                if length < lengths[sought]:
                    lengths[sought] = length
