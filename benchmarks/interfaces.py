"""Every command, Python call, dbt model, view and function, on a small and a large synthetic study.

`python -m benchmarks.interfaces` prints the slowest of each kind. A second study of the same size
is in the database, and queries name one study and model, as an analyst's do.
"""

import shlex
import subprocess
import tempfile
import timeit
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import shapely
from psycopg import Connection
from rasterio import Affine

import lsmdb
from benchmarks.stages import remake_s
from lsmdb.db.connect import connect
from tests import sites
from tests.agency import Agency
from tests.databases import scratch_database
from tests.faults import LSMDB

Timings = Iterator[tuple[str, float]]

# Cells a side, landslides and zones. There are four absences for each landslide.
SIZES = {"small": (250, 400, 20), "large": (2_000, 20_000, 1_000)}
POINTS = 1_000
ROCK = 'layers.rock = { path = "rock.tif", kind = "categorical" }'
STUDY = """
validation.repeats = 1
samples.many.ratio = 4
masks.near = { around = "landslides", buffer_m = 100 }
zones.districts.path = "zones.gpkg"
assets.roads.path = "roads.gpkg"
[models.wet]
sample = "many"
predictors = ["slope", "northness", "plan_curvature", "rock", "rain_1d", "rain_5d"]
"""
COMMANDS = """
--help
factors
sql "select * from lsm.studies"
study list
runs list one
inventory list
rainfall list
db status
db upgrade
run one.toml
refresh
dbt run
init --dem dem.tif --inventory zones.gpkg --out new.toml
predict one wet --date {day}
export one wet map.tif
export one samples samples.gpkg
export one landslides slides.gpkg
runs pin one
runs export one record --min-area-m2 2000 --crs EPSG:32632
runs unpin one
runs prune one
inventory history national
inventory diff national 2000-01-01
inventory export national all.gpkg
inventory create copy
inventory import copy slides.gpkg
inventory revert copy --import 1
rainfall import gauges rain.csv --gauges gauges.gpkg --timezone UTC --stamp start --unit mm
apply one wet --to region.toml --name applied
study remove applied --yes
db backup dump
"""
# What a function gets for an argument of each name. `place` is a landslide.
ARGUMENTS = {
    "study": "'one'",
    "model": "'wet'",
    "other": "'wet'",
    "layer": "'rock'",
    "source": "'gauges'",
    "window": "interval '5 days'",
    "name": "'rain_5d'",
    "time": "place.latest",
    "date": "place.latest::date",
    "run_id": "1",
    "geom": "place.point",
}
# The functions that are not asked at each of the places.
CALLS = {
    "inventory_as_of": "lsm.inventory_as_of('national', now())",
    "inventory_in_run": "lsm.inventory_in_run('national', 1)",
    "restore_record": "(select id from places limit 1) as one, lsm.restore_record(one.id, 1)",
    "susceptibility_in": "zones, lsm.susceptibility_in('one', 'wet', geom)",
}
_PLACES = f"""
    create temporary table places as
    select id, point, latest from lsm.landslides where study = 'one' order by record_no limit {POINTS};
    create temporary table zones as select geom from lsm.zone_susceptibility where study = 'one'
"""


def seconds(work: Callable[..., Any], *arguments: Any, **options: Any) -> float:
    return timeit.timeit(partial(work, *arguments, **options), number=1)


def write_studies(db: Connection, folder: Path, side: int, landslides: int, zones: int) -> None:
    agency = Agency(db, folder, side, landslides, days_left=1)
    grid, crs = agency.grid, f"EPSG:{agency.grid.srid}"
    length_m = side * grid.cell_m
    ground = shapely.box(grid.west, grid.north - length_m, grid.west + length_m, grid.north)
    seeds = np.random.default_rng(0).uniform(ground.bounds[:2], ground.bounds[2:], (zones, 2))
    districts = shapely.get_parts(shapely.voronoi_polygons(shapely.multipoints(seeds)))
    districts = shapely.intersection(districts, ground)
    sites.write_shapes(folder / "zones.gpkg", districts, crs)
    sites.write_shapes(folder / "roads.gpkg", shapely.boundary(districts), crs)
    sites.write_raster(
        folder / "rock.tif", agency.region.layers["geology"], Affine(*grid.affine), crs
    )
    (folder / "region.toml").write_text(f'name = "region"\ngrid.dem = "dem.tif"\n{ROCK}')
    agency.study("one", ROCK + STUDY)
    # As many rows and tiles, with less to fit and to map.
    fewer = "maps = { uncertainty = false, out_of_fold = false, applicability = false }"
    agency.study("two", f'{fewer}\n{ROCK}{STUDY}learner = "glm"')


def command_s(folder: Path, line: str) -> float:
    command = [LSMDB, *shlex.split(line)]
    return seconds(subprocess.run, command, cwd=folder, check=True, stdout=subprocess.DEVNULL)


def python_calls(db: Connection, folder: Path) -> Timings:
    run = partial(lsmdb.run, folder / "two.toml", out=folder / "two", progress=False)
    yield "lsmdb.run, a glm", seconds(run)
    yield "lsmdb.run, unchanged", seconds(run)
    results = run()
    for frame in ("samples", "features"):
        yield f"Results.{frame}", seconds(getattr, results, frame)
    table = results.features.pivot(index="sample_id", columns="predictor", values="value")
    labels = results.samples.set_index("sample_id")["is_landslide"][table.index]
    for name in ("glm", "gam", "random_forest"):
        learner = lsmdb.learner(name)
        yield f"learner({name}).fit", seconds(learner.fit, table, labels)
        yield f"learner({name}).predict_proba", seconds(learner.predict_proba, table)


def commands(db: Connection, folder: Path) -> Timings:
    [(day,)] = db.execute("select max(latest)::date from places")
    for line in COMMANDS.format(day=day).strip().splitlines():
        yield f"lsmdb {line}", command_s(folder, line)


def models(db: Connection, folder: Path) -> Timings:
    """The run's own key is published, and so cannot be made anew."""
    for stage, step in db.execute(
        "select stage, min(step) from lsm_core.plan "
        "where study = 'one' and runner = 'dbt' and stage <> 'runs' group by stage, key"
    ).fetchall():
        yield f"{stage} ({step})", remake_s(db, "one", step, repeat=1)


def views(db: Connection, folder: Path) -> Timings:
    for view, names in db.execute(
        "select table_name::text, array_agg(column_name::text) from information_schema.columns "
        "where table_schema = 'lsm' group by 1"
    ).fetchall():
        wanted = [f"{name} = {ARGUMENTS[name]}" for name in ("study", "model") if name in names]
        query = f"select count(v::text) from lsm.{view} as v where {' and '.join(wanted) or True}"
        yield f"lsm.{view}", seconds(db.execute, query)


def functions(db: Connection, folder: Path) -> Timings:
    for name, names in db.execute(
        "select proname, proargnames[:pronargs] from pg_proc where pronamespace = 'lsm'::regnamespace"
    ).fetchall():
        call = CALLS.get(name) or (
            f"places as place, lsm.{name}({', '.join(ARGUMENTS[each] for each in names)})"
        )
        query = f"select count(found::text) from {call} as found"
        yield f"lsm.{name}({', '.join(names)})", seconds(db.execute, query)


def measure(size: str) -> dict[tuple[str, str], float]:
    with tempfile.TemporaryDirectory() as name, scratch_database(), connect() as db:
        folder = Path(name)
        write_studies(db, folder, *SIZES[size])
        timed = {("commands", "lsmdb run, from files"): command_s(folder, "run one.toml")}
        db.execute(_PLACES.encode())
        for kind in (python_calls, views, functions, models, commands):
            timed |= {(kind.__name__, work): time_s for work, time_s in kind(db, folder)}
    return timed


if __name__ == "__main__":
    table = pd.DataFrame({size: measure(size) for size in SIZES})
    for kind, rows in table.groupby(level=0):
        print(rows.loc[kind].nlargest(12, "large").round(2).to_string(), end="\n\n")
