"""Viewsheds by the GDAL library that pyogrio is linked to, so that no program is needed."""

import ctypes
from contextlib import contextmanager
from ctypes import c_double, c_void_p

import numpy as np
import pyogrio
import rasterio

from lsmdb.survey import visible_area

RANGE_M = 1000


def write_dem(dem, grid, path):
    place = {"crs": f"EPSG:{grid.srid}", "transform": rasterio.Affine(*grid.affine)}
    with rasterio.open(path, "w", "GTiff", *dem.shape[::-1], 1, dtype=dem.dtype, **place) as file:
        file.write(dem, 1)


@contextmanager
def bundled_gdal(path, grid):
    """Yields a function from viewpoints to the cells that they see."""
    gdal = ctypes.CDLL(pyogrio._ogr.__file__)
    for name in "GDALOpen", "GDALGetRasterBand", "GDALViewshedGenerate":
        getattr(gdal, name).restype = type("Handle", (c_void_p,), {})
    dem = gdal.GDALOpen(bytes(path), 0)
    band, edge_mode, normal_output, byte = gdal.GDALGetRasterBand(dem, 1), 2, 1, 1

    def view(points):
        seen = np.zeros(grid.shape, bool)
        for x, y in points:
            # Eye and target height; values for seen, hidden, out of range and nodata; refraction.
            numbers = map(c_double, (x, y, 1.75, 0, 1, 0, 0, -1, 6 / 7))
            rest = edge_mode, c_double(RANGE_M), None, None, normal_output, None
            result = gdal.GDALViewshedGenerate(band, b"MEM", b"", None, *numbers, *rest)
            size = gdal.GDALGetRasterXSize(result), gdal.GDALGetRasterYSize(result)
            cells, place = np.empty(size[::-1], bool), (c_double * 6)()
            first = gdal.GDALGetRasterBand(result, 1)
            gdal.GDALRasterIO(first, 0, 0, 0, *size, c_void_p(cells.ctypes.data), *size, byte, 0, 0)
            gdal.GDALGetGeoTransform(result, place)
            gdal.GDALClose(result)
            row = round((grid.north - place[3]) / grid.cell_m)
            column = round((place[0] - grid.west) / grid.cell_m)
            seen[row : row + size[1], column : column + size[0]] |= cells
        return seen

    try:
        yield view
    finally:
        gdal.GDALClose(dem)


def agreement(dem, grid, point, theirs):
    """The share of the cells in range of a cell's centre on which lsmdb agrees with `theirs`."""
    ours = visible_area(dem, grid, [point], range_m=RANGE_M, least_view_angle_deg=None)
    east = grid.west + (np.arange(grid.width) + 0.5) * grid.cell_m - point[0]
    north = grid.north - (np.arange(grid.height) + 0.5) * grid.cell_m - point[1]
    return (ours == theirs)[east**2 + north[:, None] ** 2 <= RANGE_M**2].mean()
