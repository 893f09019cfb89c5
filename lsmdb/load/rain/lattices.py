"""Where the cells of a rain grid lie."""

import re
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from pyproj import CRS
from rasterio.io import DatasetReader

from lsmdb.errors import InputError
from lsmdb.load import limits
from lsmdb.load.crs import LONLAT, SET_CRS, crs_of, transformer, wrapped
from lsmdb.load.mosaic import HAIR, placed_in
from lsmdb.load.rain.band_times import small_variable
from lsmdb.load.rain.record import Lattice
from lsmdb.study.rain_source import RainSource

CUT = "Cut it down to the study area."


def find_lattice(
    path: Path, file: DatasetReader, source: RainSource
) -> tuple[Lattice, Callable[[np.ndarray], np.ndarray]]:
    """The lattice, and a function that turns each of the file's bands into a row of its cells."""
    limits.refuse_beyond(limits.RAIN_CELLS, file.width * file.height, "cells", str(path), CUT)
    at, tags = file.transform, file.tags()
    x = at.c + at.a * (np.arange(file.width) + 0.5)
    y = at.f + at.e * (np.arange(file.height) + 0.5)
    dx, dy = abs(at.a), abs(at.e)
    lon, lat = _axis(path, file, "e(ast)?"), _axis(path, file, "n(orth)?")
    is_swapped = False
    if lon is None or lat is None:
        crs = placed_in(path, file, source.crs)
    else:
        crs = crs_of(str(path), source.crs, (file.crs or LONLAT).to_wkt())
        # GDAL takes the last dimension for longitude, which in IMERG it is not.
        if is_swapped := not _agree(lat, y, dy):
            x, y, dx, dy = y, x, dy, dx
        if at.is_identity or not (_agree(lon, x, dx) and _agree(lat, y, dy) and crs.is_geographic):
            raise InputError(
                f"{path} needs at least two longitudes and two latitudes, evenly spaced, and no "
                "projected `crs`. Cut out a larger area, or resample it to a regular grid."
            )
    srid = crs.to_epsg() or (4326 if crs.is_geographic and not crs.is_derived else None)
    is_rotated = any("rotated" in text for key, text in tags.items() if "grid_mapping" in key)
    if not srid or at.b or at.d or is_rotated:
        raise InputError(
            f"{path} is rotated, or in a coordinate system without an EPSG code. Warp it to "
            f"longitude and latitude, or name the code. {SET_CRS}"
        )
    if crs.is_geographic and abs(dx * len(x) - 360) < dx / 2:
        x = wrapped(x)
    x0 = wrapped(x.min()) if crs.is_geographic else x.min()

    def arrange(bands: np.ndarray) -> np.ndarray:
        bands = bands.transpose(0, 2, 1) if is_swapped else bands
        return bands[:, (-y).argsort()[:, None], x.argsort()].reshape(len(bands), -1)

    return Lattice(srid, float(x0), float(y.max()), dx, -dy, len(x), len(y)), arrange


def _axis(path: Path, file: DatasetReader, direction: str) -> np.ndarray | None:
    """A NetCDF file's longitudes or latitudes, if they are a list."""
    for key, unit in file.tags().items():
        if key.endswith("#units") and re.fullmatch(f"degrees?_?{direction}", unit.lower()):
            values = small_variable(path, file, key.removesuffix("#units"))
            if values is not None and len(values) == 1:
                return values[0]
    return None


def _agree(degrees: np.ndarray, centres: np.ndarray, cell: float) -> bool:
    """To a tenth of a cell, in either direction."""
    return len(degrees) == len(centres) and any(
        np.abs(wrapped(each - centres)).max() < cell / 10 for each in (degrees, degrees[::-1])
    )


def is_same(one: Lattice, other: Lattice) -> bool:
    def corners(of: Lattice) -> np.ndarray:
        return np.array([of.x0, of.y0, of.x0 + of.columns * of.dx, of.y0 + of.rows * of.dy])

    is_alike = (one.srid, one.columns, one.rows) == (other.srid, other.columns, other.rows)
    return is_alike and np.allclose(corners(one), corners(other), 0, HAIR * one.dx)


def cells_of(lattice: Lattice) -> pd.DataFrame:
    row, column = np.indices((lattice.rows, lattice.columns)).reshape(2, -1)
    x, y = lattice.x0 + column * lattice.dx, lattice.y0 + row * lattice.dy
    lon, lat = transformer(CRS.from_epsg(lattice.srid), LONLAT).transform(x.tolist(), y.tolist())
    names = [f"{r},{c}" for r, c in zip(row, column, strict=True)]
    return pd.DataFrame({"site": names, "lon": lon, "lat": lat})
