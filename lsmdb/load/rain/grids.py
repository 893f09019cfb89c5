"""NetCDF files and GeoTIFF stacks as the readings of one grid."""

import re
from pathlib import Path

import numpy as np
from rasterio.io import DatasetReader

from lsmdb.errors import InputError, suggest
from lsmdb.load import limits
from lsmdb.load.mosaic import opened, read_bands, variables_of
from lsmdb.load.rain.band_times import band_times
from lsmdb.load.rain.columns import RAIN, named
from lsmdb.load.rain.lattices import CUT, cells_of, find_lattice, is_same
from lsmdb.load.rain.record import Found, Readings, Remarks
from lsmdb.load.rain.stamps import Stamps
from lsmdb.study.rain_source import RainSource


class _Stack(DatasetReader):
    """rasterio lists all bands again for each one that it reads: minutes, for years of hours."""

    @property
    def indexes(self) -> range:
        return range(1, self.count + 1)


def read_grids(paths: list[Path], source: RainSource, remarks: Remarks) -> Found:
    addresses = _addresses(paths, source, remarks)
    units: dict[str | None, str] = {}
    stacks, stamps, steps, places = [], [], set(), []
    lattice, size = None, 0
    for path, address in addresses.items():
        with opened(path, address) as file:
            file.__class__ = _Stack
            limits.refuse_beyond(limits.BANDS, file.count, "times or more", str(path), "Split it.")
            own, arrange = find_lattice(path, file, source)
            lattice = lattice or own
            if not is_same(own, lattice):
                raise InputError(
                    f"{path} has other cells than {next(iter(addresses))}. Cut all files to the "
                    "same grid, or make each grid a source of its own."
                )
            size += file.count * file.width * file.height
            limits.refuse_beyond(limits.RAIN_INTERVALS, size, "readings or more", str(path), CUT)
            times, step_s = band_times(path, file, source)
            stamps.append(times)
            steps.add(step_s)
            units.setdefault(file.units[0] or file.tags(1).get("units"), str(path))
            cells = read_bands(file, list(file.indexes), source.nodata)
            stacks.append(arrange(cells))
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
    return Found(Stamps.joined(stamps), [grid], cells_of(lattice), units, lattice, steps.pop())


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
