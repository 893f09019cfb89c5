"""Importing a million records beside ogr2ogr, and how finding duplicates grows."""

import subprocess
import sys
import tempfile
import timeit
from pathlib import Path
from typing import Any

import numpy as np
import shapely

import lsmdb
from benchmarks.stages import remake_s
from lsmdb.db.connect import connect, database_url
from lsmdb.db.inventories import create_inventory
from tests import sites
from tests.databases import scratch_database

RECORDS = 1_000_000


def wall_s(*command: str | Path) -> float:
    return timeit.timeit(lambda: subprocess.run(command, check=True, capture_output=True), number=1)


def importing(folder: Path) -> dict[str, Any]:
    """Both commands read one GeoPackage, and leave a table in EPSG:4326 with a spatial index."""
    random, file = np.random.default_rng(0), folder / "million.gpkg"
    days = np.datetime64("1990-01-01") + random.integers(0, 12_000, RECORDS)
    sites.write_shapes(
        file,
        shapely.points(*sites.at(*random.uniform(0, 20_000, (2, RECORDS)))),
        code=np.char.mod("L%07d", np.arange(RECORDS)),
        day=days.astype(str),
        movement=random.choice(["fall", "slide", "flow"], RECORDS),
        depth=random.gamma(2, 1, RECORDS).round(1),
    )
    with scratch_database(), connect() as db:
        create_inventory(db, "national", needs_review=False)
        ours = [Path(sys.executable).with_name("lsmdb"), "inventory", "import", "national", file]
        return {
            "work": f"Import {RECORDS:,} records with their history",
            "peer": "a bare ogr2ogr load",
            "peer_s": wall_s("ogr2ogr", "-t_srs", "EPSG:4326", f"PG:{database_url()}", file),
            "lsmdb_s": wall_s(*ours, "--id", "code", "--date", "day", "--type", "movement"),
            "target": 0.33,
            "note": "",
        }


def duplicates_s(folder: Path, side: int) -> float:
    """Two inventories of one landslide in 100 cells each, half of them in both."""
    random, count = np.random.default_rng(0), side**2 // 100
    places = random.uniform(0, side, (2, count * 3 // 2))
    shapes = shapely.points(*sites.at(*places))
    more = '[inventories.b]\npath = "b.gpkg"\n[models.glm]\nlearner = "glm"\npredictors = ["slope"]'
    dem = random.random((side, side), "float32")
    study = sites.write_site(folder, dem=dem, slides=shapes[:count], more=more)
    sites.write_shapes(folder / "b.gpkg", shapely.buffer(shapes[-count:], 12, quad_segs=2))
    with scratch_database(), connect() as db:
        return remake_s(db, lsmdb.run(study, out=folder / "out").study, "duplicates")


def measure() -> list[dict[str, Any]]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        small, large = duplicates_s(folder, 700), duplicates_s(folder, 2_214)
        growth = {"work": "Find duplicates among 98,000 records", "lsmdb_s": large}
        growth["note"] = f"{large / small:.1f}× the time of a tenth as many"
        return [importing(folder), growth]
