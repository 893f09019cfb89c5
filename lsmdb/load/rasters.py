"""Rasters as float32 arrays on the study grid, with NaN for nodata."""

from functools import partial

import numpy as np
from rasterio.enums import Resampling

from lsmdb.errors import InputError
from lsmdb.grid import Grid
from lsmdb.load import limits
from lsmdb.load.checksum import name_of
from lsmdb.load.classes import LARGEST_CODE
from lsmdb.load.crs import no_overlap
from lsmdb.load.formats import is_raster
from lsmdb.load.gridding import bounds_of, choose_grid
from lsmdb.load.heights import in_metres
from lsmdb.load.mosaic import Prepare, Tile, open_mosaics
from lsmdb.load.resample import resample, touches
from lsmdb.study.sources import Source

__all__ = ["choose_grid", "is_raster", "read_classes", "read_elevation", "read_values"]

_NO_CLASSES = 'Use kind = "continuous", or check `band`.'


def read_elevation(dem: Source, grid: Grid) -> np.ndarray:
    """Heights in metres. Interpolation is cubic, since bilinear leaves a lattice in slope."""
    return _read(dem, grid, dem.band, Resampling.cubic, partial(in_metres, z_units=dem.z_units))


def read_values(source: Source, grid: Grid, band: int | str | None = 1) -> np.ndarray:
    """A continuous layer: bilinear from coarser cells, the mean of finer ones.

    `band` is a number or a description; None refuses a file of several bands.
    """
    return _read(source, grid, band, Resampling.bilinear, lambda cells, _: cells)


def read_classes(source: Source, grid: Grid, band: int | str | None = 1) -> np.ndarray:
    """A layer of whole-number codes: the class that covers most of each cell."""
    codes = _read(source, grid, band, Resampling.nearest, _whole_numbers)
    count = len(np.unique(codes[~np.isnan(codes)]))
    limits.refuse_beyond(limits.CLASSES, count, "different values", name_of(source), _NO_CLASSES)
    steps = np.abs(np.diff(codes))
    if count > 100 and (steps > 0).sum() > (steps == 0).sum():
        raise InputError(
            f"{name_of(source)} holds measurements, not classes: it has {count} different values, "
            f"and most cells differ from the next. {_NO_CLASSES}"
        )
    return codes


def _whole_numbers(cells: np.ndarray, tile: Tile) -> np.ndarray:
    wrong = (np.abs(cells - cells.round()) > 0) | (np.abs(cells) > LARGEST_CODE)
    if wrong.any():
        raise InputError(
            f"{tile.path} holds {cells[wrong][0]:g}, but classes are whole numbers up to "
            f"{LARGEST_CODE:,}. {_NO_CLASSES}"
        )
    return cells


def _read(
    source: Source, grid: Grid, band: int | str | None, method: Resampling, prepare: Prepare
) -> np.ndarray:
    mosaics = open_mosaics(source, band)
    if not any(touches(mosaic, grid) for mosaic in mosaics):
        crs = mosaics[0].crs
        raise no_overlap(name_of(source), bounds_of(mosaics, crs), crs, grid)
    cells = resample(mosaics, grid, method, prepare)
    if np.isnan(cells).all():
        raise InputError(
            f"{name_of(source)} has only nodata where it overlaps the study area. "
            "Check that it is the right file, and its `nodata`, `band` and `crs`."
        )
    return cells
