"""Exact distance from every cell's centre to the nearest of some geometries."""

import math

import numpy as np
import shapely
from numpy.typing import ArrayLike

from lsmdb.errors import InputError
from lsmdb.grid import Grid
from lsmdb.jit import inlined, kernel
from lsmdb.terrain.threads import map_tiles

_TILE = 512


def straight_distance(geometries: ArrayLike, grid: Grid) -> np.ndarray:
    """Metres to the nearest point, line or polygon, wherever it lies, and 0 inside a polygon.

    The geometries are shapely's, in the grid's CRS. Missing and empty ones are ignored.
    """
    parts = np.atleast_1d(np.asarray(geometries, object))
    while (shapely.get_type_id(parts) >= shapely.GeometryType.MULTIPOINT).any():
        parts = shapely.get_parts(parts)
    dimensions = shapely.get_dimensions(parts)
    rings = shapely.get_rings(shapely.orient_polygons(parts[dimensions == 2]))
    outlines = _segments(rings, grid)
    points = np.tile(_vertices(parts[dimensions == 0], grid)[0], 2)
    segments = np.concatenate([outlines, _segments(parts[dimensions == 1], grid), points])
    if not len(segments):
        raise InputError("There is no geometry to measure a distance to. Check the layer's filter.")

    def measure(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        cells = np.empty(rows.shape, np.float32)
        depth = _TILE.bit_length() + 1
        candidates = np.empty(len(segments) * (depth + 1), np.int32)
        candidates[: len(segments)] = np.arange(len(segments))
        blocks = np.empty((4 * depth, 5), np.int64)
        blocks[0] = 0, 0, _TILE, 0, len(segments)
        _nearest(
            segments, rows[0, 0], columns[0, 0], blocks, candidates, np.empty(len(segments)), cells
        )
        return cells * grid.cell_m

    indices = np.broadcast_arrays(*np.indices(grid.shape, sparse=True))
    distance = map_tiles(measure, *indices, halo=0, side=_TILE)
    if len(outlines):
        distance[_enclosed(outlines, grid)] = 0
    return distance


def _vertices(geometries: np.ndarray, grid: Grid) -> tuple[np.ndarray, np.ndarray]:
    """Rows and columns, whole at cells' centres, and the geometry that each vertex belongs to."""
    xy, owners = shapely.get_coordinates(geometries, return_index=True)
    if not np.isfinite(xy).all():
        raise InputError("A geometry has coordinates that are not finite. Check the layer's CRS.")
    offsets = np.column_stack([grid.north - xy[:, 1], xy[:, 0] - grid.west])
    return offsets / grid.cell_m - 0.5, owners


def _segments(lines: np.ndarray, grid: Grid) -> np.ndarray:
    """The row and column of each segment's start, then those of its end."""
    vertices, owners = _vertices(lines, grid)
    return np.hstack([vertices[:-1], vertices[1:]])[owners[:-1] == owners[1:]]


def _enclosed(outlines: np.ndarray, grid: Grid) -> np.ndarray:
    """The cells that oriented rings wind around, by counting crossings along each row."""
    start, end = np.ceil(outlines[:, ::2]).clip(0, grid.height).astype(int).T
    counts = np.abs(end - start)
    crossing = np.repeat(np.arange(len(outlines)), counts)
    rows = np.arange(len(crossing)) + (np.minimum(start, end) - counts.cumsum() + counts)[crossing]
    r0, c0, r1, c1 = outlines[crossing].T
    columns = np.ceil(c0 + (rows - r0) / (r1 - r0) * (c1 - c0)).clip(0, grid.width).astype(int)
    turns = np.zeros((grid.height, grid.width + 1), np.int32)
    np.add.at(turns, (rows, columns), np.sign(r1 - r0).astype(np.int32))
    return turns.cumsum(axis=1, out=turns)[:, :-1] != 0


@inlined
def _squared_distance(segments: np.ndarray, i: int, row: float, column: float) -> float:
    down, right = segments[i, 2] - segments[i, 0], segments[i, 3] - segments[i, 1]
    row, column = row - segments[i, 0], column - segments[i, 1]
    along = (row * down + column * right) / (down * down + right * right + 1e-300)
    along = 0.0 if along < 0 else 1.0 if along > 1 else along
    row, column = row - along * down, column - along * right
    return row * row + column * column


@kernel
def _nearest(
    segments: np.ndarray,
    first_row: int,
    first_column: int,
    blocks: np.ndarray,
    candidates: np.ndarray,
    squares: np.ndarray,
    cells: np.ndarray,
) -> None:
    """Quarter a tile down to cells, handing each block only the segments that could be nearest.

    `blocks` is a stack of: top, left, side, and the block's stretch of `candidates`.
    """
    size = 1
    while size > 0:
        size -= 1
        top, left, side = blocks[size, 0], blocks[size, 1], blocks[size, 2]
        start, end = blocks[size, 3], blocks[size, 4]
        half = (side - 1) / 2
        row, column = first_row + top + half, first_column + left + half
        least = math.inf
        for i in range(start, end):
            square = _squared_distance(segments, candidates[i], row, column)
            squares[i - start] = square
            least = square if square < least else least
        if side == 1:
            cells[top, left] = math.sqrt(least)
            continue
        # Each cell is within half a diagonal of the centre, so no farther segment can win.
        reach = math.sqrt(least) + 2 * math.sqrt(2) * half
        kept = end
        for i in range(start, end):
            candidates[kept] = candidates[i]
            kept += squares[i - start] <= reach * reach
        side >>= 1
        for quarter in range(4):
            r, c = top + side * (quarter >> 1), left + side * (quarter & 1)
            if r < cells.shape[0] and c < cells.shape[1]:
                blocks[size, 0], blocks[size, 1], blocks[size, 2] = r, c, side
                blocks[size, 3], blocks[size, 4] = end, kept
                size += 1
