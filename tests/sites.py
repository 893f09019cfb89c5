"""Small study areas as files, and ways to look at what lsmdb made of them."""

from pathlib import Path

import numpy as np
import pyogrio.raw
import rasterio
import shapely

from lsmdb.db import tiles
from lsmdb.db.runs import find_run
from lsmdb.grid import Grid

EXAMPLES = Path(__file__).parents[1] / "examples"
# Four tiles, three of them partial.
GRID = Grid(32633, 500_000.0, 5_200_000.0, 10.0, 300, 280)
TRANSFORM = rasterio.Affine(*GRID.affine)

# For a study whose tests read no map but the scores.
SCORES_ONLY = """
[maps]
uncertainty = false
applicability = false
out_of_fold = false
differences = []
"""
STUDY = """
name = "{name}"
[grid]
dem = "dem.tif"
{grid}
[inventories.field]
path = "slides.gpkg"
{more}
[validation]
repeats = 1
"""


def at(column, row):
    """Map coordinates of a position in cells. Cell (0, 0) has its centre at (0.5, 0.5)."""
    return GRID.west + np.asarray(column) * 10.0, GRID.north - np.asarray(row) * 10.0


def box(left, top, right, bottom):
    return shapely.box(*at(left, bottom), *at(right, top))


def hills():
    rows, columns = np.indices(GRID.shape)
    return (900 + 60 * np.sin(columns / 17) * np.cos(rows / 23) - rows / 2).astype("float32")


def scattered(count, seed=0):
    rng = np.random.default_rng(seed)
    return shapely.points(*at(rng.uniform(20, 290, count), rng.uniform(20, 270, count)))


def write_raster(path, values, transform=TRANSFORM, crs="EPSG:32633"):
    bands = values.reshape(-1, *values.shape[-2:])
    count, height, width = bands.shape
    with rasterio.open(
        path, "w", "GTiff", width, height, count, crs, transform, "float32", np.nan
    ) as file:
        file.write(bands)


def read(path):
    with rasterio.open(path) as file:
        return file.read(1)


def write_shapes(path, shapes, crs="EPSG:32633", **columns):
    path.unlink(missing_ok=True)
    values = [np.asarray(column) for column in columns.values()]
    values = [each.astype(object) if each.dtype.kind == "U" else each for each in values]
    pyogrio.raw.write(
        path, shapely.to_wkb(shapes), values, list(columns), geometry_type="Unknown", crs=crs
    )


def write_site(folder, name="site", *, dem=None, slides=None, grid="", more=""):
    """Write a DEM, an inventory and a study file, and return the study file."""
    folder.mkdir(exist_ok=True)
    write_raster(folder / "dem.tif", hills() if dem is None else dem)
    write_shapes(folder / "slides.gpkg", scattered(120) if slides is None else slides)
    path = folder / "study.toml"
    path.write_text(STUDY.format(name=name, grid=grid, more=more), encoding="utf-8")
    return path


def layer(db, study, name):
    return tiles.read_raster(db, find_run(db, study).keys[f"layer:{name}"], GRID)


def mask(db, study, *name):
    return tiles.read_mask(db, GRID, tiles.RUN_MASK, find_run(db, study).run_id, ".".join(name))


def one(db, query, *values):
    [row] = db.execute(query, values or None)
    return row[0] if len(row) == 1 else row


def contents(db):
    """A hash of every table's rows."""
    names = db.execute("select tablename from pg_tables where schemaname = 'lsm_core'").fetchall()
    query = "select md5(string_agg(md5(t::text), '' order by md5(t::text))) from lsm_core.{} t"
    return {name: one(db, query.format(name)) for (name,) in names}
