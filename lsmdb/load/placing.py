"""Geometries moved into the grid's coordinate system, and checks that they belong there."""

import numpy as np
import shapely
from pyproj import CRS

from lsmdb.errors import InputError
from lsmdb.grid import Grid
from lsmdb.load.crs import LONLAT, grid_crs, transformer


def only(values: np.ndarray, keep: np.ndarray) -> np.ndarray:
    """A copy that has None in all other places."""
    return np.where(keep, values, np.array(None))


def impossible(geometry: np.ndarray, crs: CRS) -> np.ndarray:
    """Which geometries have a vertex that is nowhere on Earth."""
    points, owner = shapely.get_coordinates(geometry, return_index=True)
    return _any_vertex(~_on_earth(points, crs), owner, len(geometry))


def to_grid(geometry: np.ndarray, crs: CRS, grid: Grid) -> np.ndarray:
    """The geometries in the grid's CRS; None for those that its projection cannot hold."""
    points, owner = shapely.get_coordinates(geometry, return_index=True)
    moved = _move(points, crs, grid_crs(grid))
    west, south, east, north = grid.bounds
    x, y = moved.T
    good = (west <= x) & (x <= east) & (south <= y) & (y <= north)
    good[~good] = _on_earth(moved[~good], grid_crs(grid))
    lost = _any_vertex(~good, owner, len(geometry))
    return shapely.set_coordinates(only(geometry, ~lost), moved[~lost[owner]])


def to_lonlat(geometry: np.ndarray, crs: CRS) -> np.ndarray:
    return shapely.transform(geometry, lambda points: _move(points, crs, LONLAT))


def on_grid(geometry: np.ndarray, grid: Grid, margin_m: float = 0) -> np.ndarray:
    area = shapely.box(*np.add(grid.bounds, [-margin_m, -margin_m, margin_m, margin_m]))
    shapely.prepare(area)
    return shapely.intersects(area, geometry)


def on_grid_if_swapped(geometry: np.ndarray, crs: CRS, grid: Grid) -> np.ndarray:
    finite = np.isfinite(shapely.length(geometry))
    swapped = shapely.transform(only(geometry, finite), np.fliplr)
    return on_grid(to_grid(swapped, crs, grid), grid)


def swapped_axes(crs: CRS) -> str:
    return f"{'latitude and longitude' if crs.is_geographic else 'x and y'} swapped"


def refuse_swapped(geometry: np.ndarray, crs: CRS, grid: Grid, name: str) -> None:
    """For geometries of which none is on the grid."""
    if count := on_grid_if_swapped(geometry, crs, grid).sum():
        raise InputError(
            f"{name} has {swapped_axes(crs)}: no record lies on the DEM as written, and {count:,} "
            "would the other way round. For a table, set `x` to the column that really holds "
            "longitude or easting, and `y` to the other. Else swap the axes in a GIS."
        )


def _move(points: np.ndarray, source: CRS, target: CRS) -> np.ndarray:
    return np.column_stack(transformer(source, target).transform(*points.T))


def _on_earth(points: np.ndarray, crs: CRS) -> np.ndarray:
    if crs.is_geographic:
        return (np.abs(points) <= (360, 90)).all(axis=1)
    # Far outside its area, a projection may give a finite place that is wrong.
    back = _move(_move(points, crs, LONLAT), LONLAT, crs)
    with np.errstate(invalid="ignore"):
        return (np.abs(back - points) < 1000).all(axis=1)


def _any_vertex(flags: np.ndarray, owner: np.ndarray, count: int) -> np.ndarray:
    return np.bincount(owner[flags], minlength=count) > 0
