import numpy as np
import pyogrio
import pytest
import rasterio
import shapely

from lsmdb.grid import Grid


@pytest.fixture(autouse=True)
def silence(capfd, recwarn):
    """Reading prints nothing, and raises no warning that Python would show."""
    yield
    assert capfd.readouterr().err == ""
    assert [str(w) for w in recwarn if w.category is not PendingDeprecationWarning] == []


@pytest.fixture
def grid():
    """One square kilometre whose north-west corner is at 9° E, 45.1535° N."""
    return Grid(32632, 500_000, 5_000_000, 10, 100, 100)


@pytest.fixture
def raster(tmp_path):
    def write(cells, name="r.tif", at=(500_000, 5_000_000), cell=10, tags=None, **profile):
        cells = np.array(cells, ndmin=3)
        dx, dy = np.broadcast_to(cell, 2)
        profile = {
            "crs": "EPSG:32632",
            "transform": rasterio.Affine(dx, 0, at[0], 0, -dy, at[1]),
            **dict(zip(("count", "height", "width"), cells.shape, strict=True)),
        } | profile
        with rasterio.open(tmp_path / name, "w", dtype=cells.dtype, **profile) as file:
            file.write(cells)
            for tag, value in (tags or {}).items():
                setattr(file, tag, value)
        return tmp_path / name

    return write


@pytest.fixture
def vector(tmp_path):
    def write(name, shapes, columns=None, crs="EPSG:32632", kind="Unknown", **options):
        columns = columns or {}
        fields = [np.array(v, object if isinstance(v[0], str) else None) for v in columns.values()]
        wkb = shapely.to_wkb(shapely.from_wkt(np.array(shapes, object)), flavor="iso")
        pyogrio.raw.write(
            str(tmp_path / name), wkb, fields, list(columns), crs=crs, geometry_type=kind, **options
        )
        return tmp_path / name

    return write
