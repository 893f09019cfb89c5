"""Coordinate systems: which one a file is in, and moving between them."""

from functools import lru_cache

import numpy as np
from pyproj import CRS, Transformer
from pyproj.exceptions import CRSError, ProjError

from lsmdb.errors import InputError
from lsmdb.grid import Grid

Bounds = tuple[float, float, float, float]  # west, south, east, north
LONLAT = CRS.from_epsg(4326)
SET_CRS = 'Set `crs` beside its `path`, such as crs = "EPSG:32643".'


def parse_crs(text: str, subject: str) -> CRS:
    try:
        crs = CRS.from_user_input(text)
    except CRSError:
        raise InputError(
            f"{subject}: `crs` = '{text}' is no known coordinate system. "
            'Give an EPSG code, such as "EPSG:32643".'
        ) from None
    if not _on_earth(crs):
        raise InputError(
            f"{subject}: `crs` = '{text}' ({crs.name}) does not place points on a map. "
            "Give a projected or geographic one."
        )
    return crs


def crs_of(name: str, setting: str | None, declared: str | None) -> CRS:
    """The setting, else what the file declares."""
    if setting:
        return parse_crs(setting, name)
    if declared and _on_earth(crs := CRS.from_user_input(declared)):
        return crs
    raise InputError(f"{name} does not say which coordinate system (CRS) it is in. {SET_CRS}")


def _on_earth(crs: CRS) -> bool:
    # GeoPackage stores "no CRS" as a system of this name.
    return (crs.is_projected or crs.is_geographic) and not crs.name.startswith("Undefined")


@lru_cache(maxsize=16)
def grid_crs(grid: Grid) -> CRS:
    return CRS.from_epsg(grid.srid)


@lru_cache(maxsize=64)
def transformer(source: CRS, target: CRS) -> Transformer:
    """East comes first, whatever the systems' own axis order."""
    try:
        return Transformer.from_crs(source.to_2d(), target.to_2d(), always_xy=True)
    except ProjError:
        raise InputError(
            f"Coordinates in '{source.name}' cannot be converted to '{target.name}'. "
            f"One file's CRS is wrong. {SET_CRS}"
        ) from None


def wrapped(longitude: np.ndarray) -> np.ndarray:
    """From −180 up to 180."""
    return longitude - 360 * np.floor((longitude + 180) / 360)


def move_bounds(bounds: Bounds, source: CRS, target: CRS) -> Bounds:
    """The box around `bounds`. Across the antimeridian, east is above 180."""
    west, south, east, north = transformer(source, target).transform_bounds(*bounds)
    return west, south, east + 360 * (east < west), north


def no_overlap(name: str, bounds: Bounds, crs: CRS, grid: Grid) -> InputError:
    """The error for a file that covers `bounds` and so misses the grid."""
    return InputError(
        f"{name} does not overlap the study area. It covers {_extent(bounds, crs)}, and the DEM "
        f"covers {_extent(grid.bounds, grid_crs(grid))}. If it is the right file, its CRS or the "
        f"DEM's is wrong. {SET_CRS}"
    )


def _extent(bounds: Bounds, crs: CRS) -> str:
    text = "x {0:.8g} to {2:.8g}, y {1:.8g} to {3:.8g} in ".format(*bounds) + crs.name
    lonlat = move_bounds(bounds, crs, LONLAT)
    if crs.is_geographic or not all(abs(value) <= 540 for value in lonlat):
        return text
    return text + " (longitude {0:.3f} to {2:.3f}, latitude {1:.3f} to {3:.3f})".format(*lonlat)


def local_srid(lon: float, lat: float) -> int:
    """The UTM zone of a place, or near a pole the universal polar stereographic."""
    if -80 <= lat <= 84:
        return (32601 if lat >= 0 else 32701) + int((lon + 180) % 360 // 6)
    return 5041 if lat > 0 else 5042
