"""The choice of a study's grid from its DEM."""

import math

import numpy as np
from pyproj import CRS, Geod

from lsmdb.errors import InputError
from lsmdb.grid import Grid
from lsmdb.load import limits
from lsmdb.load.checksum import name_of
from lsmdb.load.crs import LONLAT, SET_CRS, Bounds, local_srid, move_bounds, parse_crs, transformer
from lsmdb.load.mosaic import HAIR, Mosaic, open_mosaics
from lsmdb.study.sources import Source

SCALE_ERROR = 0.01  # the most by which a distance on the grid may differ from that on the ground


def choose_grid(dem: Source, crs: str | None = None, resolution_m: float | None = None) -> Grid:
    """The DEM's own grid where slopes can be taken on it, and else one like it in metres."""
    name = name_of(dem)
    if resolution_m is not None and not 0 < resolution_m < math.inf:
        raise InputError(f"[grid]: `resolution_m` is {resolution_m}. Give a cell size above 0.")
    mosaics = open_mosaics(dem, dem.band)
    srid = _choose_srid(name, mosaics, crs)
    target = CRS.from_epsg(srid)
    west, south, east, north = bounds_of(mosaics, target)
    cell = resolution_m or min(_cell_size(mosaic, target) for mosaic in mosaics)
    if not all(_same_place(mosaic, target) for mosaic in mosaics):  # start on a round number
        west, north = math.floor(west / cell) * cell, math.ceil(north / cell) * cell
    width, height = round((east - west) / cell), round((north - south) / cell)
    subject = f"The grid of {cell:g} m over {name}"
    fix = "Set a larger `resolution_m` under [grid], or cut the DEM down."
    limits.refuse_beyond(limits.GRID_CELLS, width * height, "cells", subject, fix)
    limits.refuse_beyond(limits.GRID_SIDE, max(width, height), "cells along a side", subject, fix)
    if min(width, height) < 3:
        raise InputError(
            f"{subject} has only {width} by {height} cells, too few for a slope. "
            "Set a smaller `resolution_m` under [grid], or use a larger DEM."
        )
    return Grid(srid, west, north, cell, width, height)


def _choose_srid(name: str, mosaics: list[Mosaic], requested: str | None) -> int:
    first = mosaics[0]
    west, south, east, north = bounds_of(mosaics, LONLAT)
    if not np.isfinite([west, south, east, north]).all():
        raise InputError(f"{name} lies nowhere on Earth in {first.crs.name}. {SET_CRS}")
    zone = local_srid((west + east) / 2, (south + north) / 2)

    if requested:
        crs = parse_crs(requested, "[grid]")
        code = _epsg(crs)
        if code is None or (fault := _fault(code, mosaics)):
            raise InputError(
                f"[grid]: `crs` = '{requested}' {fault if code else 'has no EPSG code'}. "
                f"Leave it out, or use the local zone, EPSG:{zone}."
            )
        return code
    code = _epsg(first.crs, confidence=50)  # a loose match will do, as the places are compared
    if code and _same_place(first, CRS.from_epsg(code)) and not _fault(code, mosaics):
        return code
    if fault := _fault(zone, mosaics):
        raise InputError(
            f"{name} is too wide for one grid: its zone, EPSG:{zone}, {fault}. "
            "Cut it into regions, or set `crs` under [grid] to a projection that suits it."
        )
    return zone


def _epsg(crs: CRS, confidence: int = 70) -> int | None:
    flat = crs.to_2d()
    return (flat.source_crs if flat.is_bound and flat.source_crs else flat).to_epsg(confidence)


def _fault(code: int, mosaics: list[Mosaic]) -> str | None:
    """Why slopes taken in this system would be wrong over the mosaics, if they would."""
    crs = CRS.from_epsg(code)
    if not crs.is_projected or crs.axis_info[0].unit_conversion_factor != 1:
        return "is not in metres"
    if any(axis.direction == "west" for axis in crs.axis_info):
        return "does not have north up"
    if crs.coordinate_operation and "Pseudo Mercator" in crs.coordinate_operation.method_name:
        return "is Web Mercator, which is not true to scale"
    west, south, east, north = bounds_of(mosaics, crs)
    with np.errstate(invalid="ignore"):
        x, y = np.meshgrid(np.linspace(west, east, 3), np.linspace(south, north, 3))
    error = np.abs(_ground_lengths(crs, x.ravel(), y.ravel()) - 1).max()
    if not np.isfinite(error):
        return "does not reach the DEM"
    return f"is not true to scale there (off by {error:.1%})" if error > SCALE_ERROR else None


def _ground_lengths(crs: CRS, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Metres on the ground of one map metre from each point, in four directions."""
    angle = np.radians([[0], [45], [90], [135]])
    to_lonlat = transformer(crs, LONLAT).transform
    start = to_lonlat(np.tile(x, (4, 1)), np.tile(y, (4, 1)))
    end = to_lonlat(x + 100 * np.cos(angle), y + 100 * np.sin(angle))
    return Geod(ellps="WGS84").inv(*start, *end)[2] / 100


def bounds_of(mosaics: list[Mosaic], crs: CRS) -> Bounds:
    boxes = []
    for mosaic in mosaics:
        same = _same_place(mosaic, crs)
        for tile, _ in mosaic.tiles:
            boxes.append(tile.bounds if same else move_bounds(tile.bounds, tile.crs, crs))
    edges = np.array(boxes)
    if crs.is_geographic and np.isfinite(edges).all():  # tiles on both sides of the antimeridian
        edges[:, ::2] -= 360 * np.round((edges[:, :1] - edges[0, 0]) / 360)
    (west, south), (east, north) = edges[:, :2].min(0).tolist(), edges[:, 2:].max(0).tolist()
    return west, south, east, north


def _same_place(mosaic: Mosaic, crs: CRS) -> bool:
    """Whether the mosaic's coordinates mean the same in `crs`, whatever the two are called."""
    west, south, east, north = mosaic.tiles[0][0].bounds
    corners = [west, east], [south, north]
    here, there = (transformer(c, LONLAT).transform(*corners) for c in (mosaic.crs, crs))
    return bool(np.allclose(here, there, rtol=0, atol=1e-7))


def _cell_size(mosaic: Mosaic, crs: CRS) -> float:
    """The mosaic's own cell size if it serves, and else a round one of about the same area."""
    tile, t = mosaic.tiles[0][0], mosaic.transform
    square = t.b == t.d == 0 and abs(abs(t.a) - abs(t.e)) * tile.height < HAIR * abs(t.a)
    if square and _same_place(mosaic, crs):
        return abs(t.a)
    cell = np.array([0, 1, 0]) + tile.width / 2, np.array([0, 0, 1]) + tile.height / 2
    corners = np.array(transformer(mosaic.crs, crs).transform(*(tile.transform @ cell)))
    area = abs(np.linalg.det(corners[:, 1:] - corners[:, :1]))
    return float(f"{math.sqrt(area):.2g}")
