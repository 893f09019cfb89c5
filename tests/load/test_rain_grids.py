import gzip

import numpy as np
import pandas as pd
import pytest
from scipy.io import netcdf_file

from lsmdb.errors import InputError
from lsmdb.load.rain import Lattice, read_rain
from lsmdb.study.rain_source import RainSource

MM = np.arange(1, 19, dtype=np.float32).reshape(3, 2, 3)  # time, north to south, west to east
JUNE_24 = int(pd.Timestamp("2020-06-24").timestamp())


@pytest.fixture
def netcdf(tmp_path):
    def write(cells=MM, name="r.nc", order="time lat lon", axes=None, bounds=None, tags=None):
        axes = {"time": [0, 1, 2], "lat": [45, 44.5], "lon": [9, 9.5, 10]} | (axes or {})
        tags = {
            "time#units": "hours since 2020-6-24 0:0:0",
            "lat#units": "degrees_north",
            "lon#units": "degrees_east",
            "pr#units": "mm",
        } | (tags or {})
        with netcdf_file(tmp_path / name, "w") as file:
            for axis in order.split():
                file.createDimension(axis, len(axes[axis]))
                file.createVariable(axis, "d", [axis])[:] = axes[axis]
            file.createVariable("pr", cells.dtype, order.split())[:] = cells
            if bounds:
                file.createDimension("ends", 2)
                file.createVariable("time_bnds", "d", ["time", "ends"])[:] = bounds
                tags["time#bounds"] = "time_bnds"
            for key, value in tags.items():
                variable, tag = key.split("#")
                setattr(file.variables[variable], tag, value)
        return tmp_path / name

    return write


def read(path, **settings):
    return read_rain(RainSource(path=path, **{"stamp": "start"} | settings))


def cube(record):
    return np.array([mm for _, mm in record.series]).T.reshape(-1, 2, record.lattice.columns)


def start(record):
    return record.origin_s + record.series[0][0] * record.step_s


@pytest.mark.parametrize(
    "form",
    [
        {},
        {"cells": MM[:, ::-1], "axes": {"lat": [44.5, 45]}},
        {"cells": MM[::-1], "axes": {"time": [2, 1, 0]}},
        {"cells": MM.transpose(0, 2, 1), "order": "time lon lat"},
        {"cells": MM / 3600, "tags": {"pr#units": "kg m-2 s-1"}},
        {"cells": (MM * 10).astype("i2"), "tags": {"pr#scale_factor": 1e-4, "pr#units": "m"}},
        {"tags": {"time#units": "hours since 2020-06-24T02:00:00+02:00"}},
        {"axes": {"time": [0.5, 1.5, 2.5]}, "bounds": [[0, 1], [1, 2], [2, 3]]},
        {"cells": MM[:, None], "order": "time height lat lon", "axes": {"height": [2]}},
    ],
)
def test_netcdf_forms(netcdf, form):
    record = read(netcdf(**form))
    assert record.lattice == Lattice(4326, 9, 45, 0.5, -0.5, 3, 2)
    assert record.sites.iloc[5].tolist() == ["1,2", 10, 44.5]
    assert (start(record), record.step_s) == (JUNE_24, 3600)
    np.testing.assert_allclose(cube(record), MM, rtol=1e-5)


def test_longitudes_from_0_to_360(netcdf):
    west = read(netcdf(axes={"lon": [293, 293.5, 294]}))
    assert (west.lattice.x0, west.sites.lon[2]) == (-67, -66)
    across = read(netcdf(name="across.nc", axes={"lon": [179.5, 180, 180.5]}))
    assert across.sites.lon[:3].tolist() == [179.5, -180, -179.5]
    east = read(netcdf(MM.transpose(0, 2, 1), "east.nc", "time lon lat", {"lon": [114, 115, 116]}))
    assert east.lattice == Lattice(4326, 114, 45, 1, -0.5, 3, 2)
    lon = np.arange(0, 360, 10)
    cells = np.broadcast_to(np.float32(lon / 10), (3, 2, 36))
    world = read(netcdf(cells, "world.nc", axes={"lon": lon}))
    assert world.lattice.x0 == -180
    np.testing.assert_array_equal(cube(world)[0].ravel(), world.sites.lon % 360 / 10)


def test_fill_values_and_absent_times_are_gaps(netcdf, tmp_path):
    cells = MM.copy()
    cells[:, 0, 0], cells[1, 0, 1], cells[1, 0, 2] = 1e20, -1, -1e-6
    for name, hours in ("a.nc", [0, 1, 2]), ("b.nc", [4, 5, 6]):
        netcdf(cells, name, axes={"time": hours}, tags={"pr#_FillValue": np.float32(1e20)})
    series = [mm for _, mm in read(tmp_path).series]
    assert len(series[0]) == 0
    np.testing.assert_array_equal(series[1], [2, np.nan, 14, np.nan, 2, np.nan, 14])
    np.testing.assert_array_equal(series[2], [3, 0, 15, np.nan, 3, 0, 15])


@pytest.mark.parametrize(
    ("form", "settings", "message"),
    [
        ({}, {"stamp": None}, 'stamp = "end"'),
        ({}, {"layer": "tp"}, "no variable 'tp'"),
        ({}, {"location": (9, 44)}, "is a grid"),
        ({"tags": {"pr#units": "K"}}, {}, "'K', which is no unit of rain"),
        ({"tags": {"pr#units": "m"}}, {}, "cannot be rain. Set `unit`"),
        ({"tags": {"time#calendar": "360_day"}}, {}, "360_day calendar"),
        ({"bounds": [[0, 744], [744, 1440], [1440, 2184]]}, {}, "744 hours"),
        ({"axes": {"lon": [9, 9.5, 12]}}, {}, "evenly spaced"),
        (
            {"cells": np.stack([MM, MM]), "order": "run time lat lon", "axes": {"run": [1, 2]}},
            {},
            "along 'run'",
        ),
    ],
)
def test_what_could_be_misread_is_named(netcdf, form, settings, message):
    with pytest.raises(InputError, match=message):
        read(netcdf(**form), **settings)


def test_years_of_hours_in_one_file(netcdf):
    cells = np.zeros((33_000, 2, 3), np.float32)
    cells[-1] = MM[0]
    np.testing.assert_array_equal(cube(read(netcdf(cells, axes={"time": range(33_000)}))), cells)


def test_files_on_different_grids(netcdf, tmp_path):
    netcdf(name="a.nc")
    netcdf(name="b.nc", axes={"lat": [46, 45.5]})
    with pytest.raises(InputError, match=r"b\.nc has other cells"):
        read(tmp_path)


def test_a_geotiff_for_each_day(raster, tmp_path):
    for day, cells in enumerate(MM, 24):
        path = raster(cells, f"chirps-v2.0.2020.06.{day}.tif", cell=1000)
    path.with_suffix(".tif.gz").write_bytes(gzip.compress(path.read_bytes()))
    path.unlink()
    record = read(tmp_path, timezone="+01:00", unit="mm", stamp=None)
    assert record.lattice == Lattice(32632, 500_500, 4_999_500, 1000, -1000, 3, 2)
    assert record.sites.iloc[0, 1:].tolist() == pytest.approx([9.0064, 45.149], abs=1e-4)
    assert (start(record), record.step_s) == (JUNE_24 - 3600, 86_400)
    np.testing.assert_array_equal(cube(record), MM)


@pytest.mark.parametrize(
    ("label", "form"), [("2020-06-24T0{}:00", None), ("rain 24.06.2020 {}h", "%d.%m.%Y %Hh")]
)
def test_a_geotiff_with_a_band_for_each_hour(raster, label, form):
    path = raster(MM, tags={"descriptions": [label.format(hour) for hour in (1, 2, 3)]})
    record = read(path, timezone="UTC", unit="mm", stamp="end", date_format=form)
    assert (start(record), record.step_s) == (JUNE_24, 3600)
    np.testing.assert_array_equal(cube(record), MM)
    with pytest.raises(InputError, match="band 1 has no single time"):
        read(raster(MM, "2020-06-24.tif"), date_format=form)


@pytest.mark.parametrize("name", ["era5.nc", "era5.zip"])
def test_era5_as_published(data, name):
    record = read(data / "puerto_rico_era5" / name, stamp="end")
    totals = cube(record).sum(axis=0)
    assert (round(totals.min()), round(totals.max())) == (197, 282)
    assert record.lattice == Lattice(4326, -66.75, 18.3, 0.25, -0.25, 3, 2)
    assert start(record) == pd.Timestamp("2017-09-19 23:00").timestamp()
    with pytest.raises(InputError, match=r"too little.*`unit`"):
        read(data / "puerto_rico_era5" / name, stamp="end", unit="mm")
