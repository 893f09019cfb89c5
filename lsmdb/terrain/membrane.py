"""Stretch a smooth surface through known heights: Laplace's equation, from coarse to fine."""

import numpy as np

from lsmdb.jit import kernel

_SWEEPS = 48  # on each grid; an even number, since two arrays take turns
_MOMENTUM = 0.8


def membrane(heights: np.ndarray, known: np.ndarray) -> np.ndarray:
    """A surface that equals `heights` where `known`, and elsewhere does not exceed them.

    NaN heights set no limit. At least one cell must be known.
    """
    weights = known.astype(np.float32)
    return _solve(
        np.where(known, heights, 0), weights, np.where(np.isnan(heights), np.inf, heights)
    )


def _solve(weighted: np.ndarray, weights: np.ndarray, ceiling: np.ndarray) -> np.ndarray:
    known = weights > 0
    np.divide(weighted, weights, out=ceiling, where=known)
    if known.all():
        return ceiling
    coarse = _solve(*(_halve(_halve(grid).T).T for grid in (weighted, weights, ceiling)))
    height, width = known.shape
    surface = np.minimum(_double(_double(coarse, height).T, width).T, ceiling, order="C")
    np.copyto(surface, ceiling, where=known)
    surface = np.pad(surface, 1, mode="edge")
    _relax(surface, surface.copy(), np.ascontiguousarray(known), np.ascontiguousarray(ceiling))
    return surface[1:-1, 1:-1]


def _halve(grid: np.ndarray) -> np.ndarray:
    """Half as many rows, the same from either end so that turning the grid turns the result."""
    if len(grid) % 2 == 0:
        return (grid[::2] + grid[1::2]) / 2
    padded = np.pad(grid, ((1, 1), (0, 0)), mode="edge")
    return (padded[:-2:2] + padded[2::2]) / 4 + grid[::2] / 2


def _double(grid: np.ndarray, rows: int) -> np.ndarray:
    """Interpolate back to the rows that `_halve` was given."""
    position = np.arange(rows, dtype=np.float32) / 2 - (0 if rows % 2 else 0.25)
    position = position.clip(0, len(grid) - 1)
    before, after = grid[np.floor(position).astype(int)], grid[np.ceil(position).astype(int)]
    return before + (after - before) * (position % 1)[:, None]


@kernel
def _relax(now: np.ndarray, before: np.ndarray, known: np.ndarray, ceiling: np.ndarray) -> None:
    """Move every free cell towards the mean of its neighbours, all at once and with momentum."""
    height, width = known.shape
    quarter, momentum = np.float32(0.25), np.float32(_MOMENTUM)
    for _ in range(_SWEEPS):
        for r in range(height):
            above, row, below, out = now[r], now[r + 1], now[r + 2], before[r + 1]
            fixed, limit = known[r], ceiling[r]
            for c in range(width):
                mean = ((above[c + 1] + below[c + 1]) + (row[c] + row[c + 2])) * quarter
                value = mean + momentum * (mean - out[c + 1])
                out[c + 1] = limit[c] if fixed[c] | (value > limit[c]) else value
            out[0], out[width + 1] = out[1], out[width]
        for c in range(width + 2):
            before[0, c], before[height + 1, c] = before[1, c], before[height, c]
        now, before = before, now
