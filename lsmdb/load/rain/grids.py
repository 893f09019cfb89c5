"""NetCDF files and GeoTIFF stacks as the readings of one grid."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
from pyproj import CRS
from rasterio.io import DatasetReader

from lsmdb.errors import InputError, suggest
from lsmdb.load import limits
from lsmdb.load.crs import LONLAT, SET_CRS, transformer, wrapped
from lsmdb.load.mosaic import HAIR, opened, placed_in, read_bands, variables_of
from lsmdb.load.rain.band_times import band_times
from lsmdb.load.rain.columns import RAIN, named
from lsmdb.load.rain.record import Found, Lattice, Readings, Remarks
from lsmdb.load.rain.stamps import Stamps
from lsmdb.study.rain_source import RainSource

_CUT = "Cut it down to the study area."


def read_grids(paths: list[Path], source: RainSource, remarks: Remarks) -> Found:
    addresses = _addresses(paths, source, remarks)
    units: dict[str | None, str] = {}
    stacks, stamps, steps, places = [], [], set(), []
    lattice, size = None, 0
    for path, address in addresses.items():
        with opened(path, address) as file:
            own, arrange = _lattice(path, file, source)
            lattice = lattice or own
            if not _is_same(own, lattice):
                raise InputError(
                    f"{path} has other cells than {next(iter(addresses))}. Cut all files to the "
                    "same grid, or make each grid a source of its own."
                )
            size += file.count * file.width * file.height
            limits.refuse_beyond(limits.RAIN_INTERVALS, size, "readings or more", str(path), _CUT)
            times, step_s = band_times(path, file, source)
            stamps.append(times)
            steps.add(step_s)
            units.setdefault(file.units[0] or file.tags(1).get("units"), str(path))
            cells = read_bands(file, list(file.indexes), source.nodata)
            stacks.append(cells[:, *np.ix_(*arrange)].reshape(file.count, -1))
            places += [(path, band) for band in file.indexes]
    assert lattice
    if len(steps) > 1:
        raise InputError(
            f"{paths[0]} and the files after it differ in their time bounds. "
            "Make each kind a source of its own."
        )
    rows = np.arange(len(places))
    grid = Readings(
        "The grid", rows, np.concatenate(stacks), lambda n: "{}, band {}".format(*places[n])
    )
    return Found(Stamps.joined(stamps), [grid], _cells(lattice), units, lattice, steps.pop())


def _addresses(paths: list[Path], source: RainSource, remarks: Remarks) -> dict[Path, str]:
    """Where each file keeps its rain."""
    inside: dict[Path, dict[str, str]] = {}
    for path in paths:
        with opened(path) as file:
            is_netcdf = file.driver == "netCDF" and file.count
            only = {file.tags(1).get("NETCDF_VARNAME", "") if is_netcdf else "": file.name}
            inside[path] = variables_of(file) or (only if file.count else {})
    names = list(dict.fromkeys(name for each in inside.values() for name in each if name))
    names = [name for name in names if not re.search("b(ou)?nds$", name)]
    chosen = [name for name in names if name == source.layer]
    if not source.layer:
        chosen = [name for name in names if named([name.rpartition("/")[2]], RAIN)] or names
    if len(chosen) != 1 and (names or not any(inside.values())):
        cause = f"no variable '{source.layer}'" if source.layer else "no single grid of rain"
        raise InputError(
            f"{paths[0]} has {cause}. Set `layer`. {suggest(source.layer or '', names)}"
        )
    found = {path: each[n] for path, each in inside.items() for n in (*chosen, "") if n in each}
    remarks.add("Files without the rain variable, left out", [p for p in paths if p not in found])
    return found


def _lattice(
    path: Path, file: DatasetReader, source: RainSource
) -> tuple[Lattice, tuple[np.ndarray, np.ndarray]]:
    """The lattice, and the file's rows and columns in its order."""
    tags = file.tags()
    in_degrees = any(re.fullmatch("degrees?_?e(ast)?", unit.lower()) for unit in tags.values())
    is_rotated = any("rotated" in text for key, text in tags.items() if "grid_mapping" in key)
    crs = placed_in(path, file, source.crs, "EPSG:4326" if in_degrees else None)
    at = file.transform
    srid = crs.to_epsg() or (4326 if crs.is_geographic and not crs.is_derived else None)
    if not srid or at.b or at.d or is_rotated:
        raise InputError(
            f"{path} is rotated, or in a coordinate system without an EPSG code. Warp it to "
            f"longitude and latitude, or name the code. {SET_CRS}"
        )
    limits.refuse_beyond(limits.RAIN_CELLS, file.width * file.height, "cells", str(path), _CUT)
    x = at.c + at.a * (np.arange(file.width) + 0.5)
    y = at.f + at.e * (np.arange(file.height) + 0.5)
    if crs.is_geographic and abs(abs(at.a) * file.width - 360) < abs(at.a) / 2:
        x = wrapped(x)
    x0 = wrapped(x.min()) if crs.is_geographic else x.min()
    lattice = Lattice(srid, float(x0), float(y.max()), abs(at.a), -abs(at.e), *file.shape[::-1])
    return lattice, ((-y).argsort(), x.argsort())


def _is_same(one: Lattice, other: Lattice) -> bool:
    def corners(of: Lattice) -> np.ndarray:
        return np.array([of.x0, of.y0, of.x0 + of.columns * of.dx, of.y0 + of.rows * of.dy])

    is_alike = (one.srid, one.columns, one.rows) == (other.srid, other.columns, other.rows)
    return is_alike and np.allclose(corners(one), corners(other), 0, HAIR * one.dx)


def _cells(lattice: Lattice) -> pd.DataFrame:
    row, column = np.indices((lattice.rows, lattice.columns)).reshape(2, -1)
    x, y = lattice.x0 + column * lattice.dx, lattice.y0 + row * lattice.dy
    lon, lat = transformer(CRS.from_epsg(lattice.srid), LONLAT).transform(x.tolist(), y.tolist())
    names = [f"{r},{c}" for r, c in zip(row, column, strict=True)]
    return pd.DataFrame({"site": names, "lon": lon, "lat": lat})
