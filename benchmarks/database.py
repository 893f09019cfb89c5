"""Storing a raster and building a feature table, beside the usual PostGIS ways."""

import subprocess
import tempfile
import timeit
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
import shapely
from psycopg import Connection
from scipy.ndimage import gaussian_filter

import lsmdb
from benchmarks.stages import remake_s
from lsmdb.db import tiles
from lsmdb.db.connect import connect, database_url
from lsmdb.db.runs import Run, find_run
from tests import sites
from tests.databases import scratch_database

SIDE, POINTS = 2_000, 100_000
PREDICTORS = ["elevation", "northness", "eastness", "profile_curvature", "tpi_100m"]
MODEL = f'[models.glm]\nlearner = "glm"\npredictors = {PREDICTORS}'


def storing(db: Connection, run: Run, dem: Path) -> dict[str, Any]:
    """Both read the GeoTIFF and commit 256 by 256 tiles to an indexed, lz4-compressed table."""
    key, grid = run.keys["dem"], tiles.read_grid(db, run.keys["dem"])

    def ours() -> None:
        with db.transaction(), rasterio.open(dem) as file:
            tiles.write_raster(db, key, grid, file.read(1))

    def empty() -> None:
        db.execute("delete from lsm_core.tiles where key = %s", [key])
        db.execute("drop table if exists peer")
        db.execute("create table peer (rid serial primary key, rast raster compression lz4)")

    def peer() -> None:
        script = (
            'raster2pgsql -a -Y -t 256x256 -s 32633 "$0" peer | psql -q -v ON_ERROR_STOP=1 "$1"'
        )
        subprocess.run(["sh", "-c", script, dem, database_url()], check=True, capture_output=True)

    return {
        "work": f"Store a raster of {SIDE:,} × {SIDE:,} cells",
        "peer": "raster2pgsql with COPY",
        "peer_s": min(timeit.repeat(peer, empty, repeat=5, number=1)),
        "lsmdb_s": min(timeit.repeat(ours, empty, repeat=5, number=1)),
        "target": 3,
        "note": "",
    }


def feature_table(db: Connection, run: Run) -> dict[str, Any]:
    """Both write a table of the same six layers' values, from the same tiles."""
    db.execute("create table layers (name text, rast raster compression lz4)")
    for name in [*PREDICTORS, "slope"]:
        db.execute(
            "insert into layers select %s, rast from lsm_core.tiles where key = %s",
            [name, run.keys[f"layer:{name}"]],
        )
    db.execute("create index on layers using gist (ST_ConvexHull(rast)); analyze")
    peer_s = timeit.timeit(
        lambda: db.execute(
            "create table peer_features as select sample_id, name, ST_Value(rast, geom) as value "
            "from lsm_core.samples join layers on ST_Intersects(rast, geom) where key = %s",
            [run.keys["samples:glm"]],
        ),
        number=1,
    )
    lsmdb_s = remake_s(db, run.study, "features:glm")
    [(equal,)] = db.execute(
        "select count(*) from lsm.features f join peer_features p "
        "on (f.sample_id, predictor, f.value) = (p.sample_id, name, p.value::real)"
    )
    assert equal == POINTS * len(PREDICTORS), "the two tables differ"
    return {
        "work": f"Feature table, {POINTS:,} points and 6 layers",
        "peer": "ST_Intersects with ST_Value",
        "peer_s": peer_s,
        "lsmdb_s": lsmdb_s,
        "target": 20,
    }


def measure() -> list[dict[str, Any]]:
    random = np.random.default_rng(0)
    dem = (1000 + 3000 * gaussian_filter(random.normal(size=(SIDE, SIDE)), 12)).astype("float32")
    slides = shapely.points(*sites.at(*random.uniform(0, SIDE, (2, POINTS // 2))))
    with tempfile.TemporaryDirectory() as name, scratch_database(), connect() as db:
        folder = Path(name)
        study = sites.write_site(folder, dem=dem, slides=slides, more=MODEL)
        run = find_run(db, lsmdb.run(study, out=folder / "out").study)
        return [storing(db, run, folder / "dem.tif"), feature_table(db, run)]
