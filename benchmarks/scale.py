"""Time and peak memory of each stage from files to map, against a tenth of the cells:

    python -m benchmarks.scale [MILLION_CELLS] [--more] [--thin] [--steps]

The synthetic study has a DEM of 10 m with holes, classes as a raster of 5 m and as polygons, Styria's
twelve terrain factors, masks, a sample with 100 landslides for each million cells, and a GAM with
all its maps. `--more` adds what needs the whole grid. `--thin` leaves land only along the diagonal.
`--steps` lists the ledger's stages one by one.

Each size runs in a process and a database of its own, one stage at a time. CPU time and memory
cover Python and the database's backends, so it needs Linux and a server on this machine.
Below 21 million cells, the tenth is one block, which costs less for each cell.
"""

import json
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
import shapely
from psycopg import Connection
from scipy import fft

from benchmarks.meter import Meter
from lsmdb.db import ledger, sql_stages
from lsmdb.db.connect import connect
from lsmdb.db.runs import find_run
from lsmdb.pipeline import ground
from lsmdb.pipeline.build import _PythonStages
from lsmdb.pipeline.export import export
from lsmdb.pipeline.outputs import report_of
from lsmdb.pipeline.run import StudyJob
from tests import sites
from tests.databases import scratch_database

STYRIA = [
    *("slope", "northness", "eastness", "plan_curvature", "profile_curvature", "tpi_500m"),
    *("convergence_100m", "convergence_500m", "log_catchment_area", "catchment_slope", "swi"),
    "normalized_height",
]
MORE = ["near", "above", "relative_slope_position", "distance_to_channel"]
STUDY = """
[layers]
cover = {{ path = "cover.tif", kind = "categorical" }}
geology = {{ path = "geology.gpkg", column = "unit", kind = "categorical" }}
merged = {{ from = "cover", merge = {{ open = ["1", "2", "3", "4", "5", "6"] }} }}
{distances}
[masks]
trivial = {{ layer = "slope", max = 3 }}
roadside = {{ path = "roads.gpkg", buffer_m = 40 }}
open = {{ layer = "merged", classes = ["open"] }}
affected = {{ union = ["roadside", "open"] }}
ground = {{ difference = ["affected", "trivial"] }}
[samples.spaced]
mask = "ground"
ratio = 5
min_distance_m = 140
spacing_m = 140
[models.all]
sample = "spaced"
predictors = {predictors}
"""
DISTANCES = """
near = { path = "roads.gpkg", kind = "distance" }
above = { path = "roads.gpkg", kind = "distance", along = "uphill" }
"""
# The ledger's stages in each part of the job. All others are "other".
PARTS = {
    "load": ["load_dem", "load_raster", "load_shapes", "load_inventory", "classes", "tiles"],
    "terrain": ["terrain", "distance"],
    "masks": ["regions", "buffer", "searched_areas", "masks", "sample_masks"],
    "samples": ["records", "landslides", "duplicates", "presences", "samples", "features"],
    "fit": ["fit", "domain", "performance"],
    "prediction": ["breaks", "predict", "score_classes"],
    "report": ["report"],
    "export": ["export"],
}
# Wall and CPU seconds; peak GB in Python and in a backend; GB of the database.
Costs = dict[str, list[float]]


def hills(side: int, random: np.random.Generator) -> np.ndarray:
    """Fractal, with the widest valleys 10 km apart."""
    size = fft.next_fast_len(side, real=True)
    frequency = np.hypot(fft.fftfreq(size)[:, None], fft.rfftfreq(size), dtype=np.float32)
    noise = fft.rfft2(random.standard_normal((size, size), np.float32))
    dem = fft.irfft2(noise / (frequency + 0.001) ** 2.2, (size, size))[:side, :side]
    dem *= 4 / np.hypot(*np.gradient(dem[:1000, :1000])).mean()
    return dem + 200 - dem.min()


def write_study(folder: Path, cells: float, more: bool = False, thin: bool = False) -> Path:
    side, random = round(cells**0.5), np.random.default_rng(0)
    dem = hills(side, random)
    for row, column in random.integers(10, side - 30, (side**2 // 10**6, 2)):
        dem[row : row + 15, column : column + 15] = np.nan
    places = random.uniform(0, side, (2, max(side**2 // 10_000, 80)))
    if thin:
        dem[np.abs(np.subtract.outer(*[np.arange(side, dtype=np.int32)] * 2)) > 128] = np.nan
        places = places[0, : side // 40] + random.uniform(-60, 60, (2, side // 40))
    slides = shapely.points(*sites.at(*places))
    predictors = ["cover", "geology", *STYRIA, *(MORE if more else [])]
    text = STUDY.format(predictors=predictors, distances=DISTANCES if more else "")
    study = sites.write_site(folder, dem=dem, slides=slides, more=text)

    patches = random.integers(1, 9, (side // 20 + 1,) * 2, np.uint8)
    cover = patches.repeat(41, axis=0).repeat(41, axis=1)[: 2 * side, : 2 * side]
    place = "EPSG:32633", sites.TRANSFORM @ rasterio.Affine.scale(0.5)
    with rasterio.open(
        folder / "cover.tif", "w", "GTiff", *cover.shape, 1, *place, "uint8"
    ) as file:
        file.write(cover, 1)
    starts = random.uniform(0, side, (2, side**2 // 20_000 + 1, 1))
    paths = starts + random.normal(0, 8, (*starts.shape[:2], 30)).cumsum(axis=2)
    sites.write_shapes(folder / "roads.gpkg", shapely.linestrings(*sites.at(*paths)))
    seeds = shapely.multipoints(np.c_[sites.at(*random.uniform(0, side, places.shape))])
    frame = sites.box(0, 0, side, side)
    units = shapely.get_parts(shapely.voronoi_polygons(seeds, extend_to=frame))
    units = shapely.segmentize(shapely.intersection(units, frame), 50)
    sites.write_shapes(folder / "geology.gpkg", units, unit=random.choice([*"abcde"], len(units)))
    return study


def one_by_one(db: Connection, study: Path) -> Iterator[str]:
    """What `lsmdb run` does, with nothing side by side. Yields the stage of what was just done."""
    job = StudyJob(study, out=study.parent / "out")
    graph, name = job.graph, job.graph.study.name
    ledger.start(db, name, list(graph.steps.values()))
    python = _PythonStages(db, graph.sources, graph.places, lambda _: None)
    with closing(python):
        while jobs := ledger.unfinished_jobs(db, name):
            assert not any(each.error for each in jobs), [each.error for each in jobs]
            first = min(
                (each for each in jobs if each.state == "ready"),
                key=lambda each: (each.step not in graph.sources, each.runner != "python"),
            )
            if first.runner == "python":
                python.make(first)
            else:
                python.close()
                sql_stages.make(db, first)
            yield first.stage
    ledger.publish(db, name)
    run = find_run(db, name)
    yield "publish"
    job.out.mkdir()
    job.report.write_text(report_of(db, run), encoding="utf-8")
    assert job.report.stat().st_size < 10**7
    yield "report"
    for each, path in job.maps.items():
        export(db, run, each, path)
    yield "export"
    ledger.remove_study(db, name)


def make(study: Path) -> Costs:
    steps = defaultdict(list)
    with scratch_database(), connect() as db:
        _warm_up(db)
        with closing(Meter()) as meter:
            for stage in one_by_one(db, study):
                steps[stage].append(meter.lap())
    return {stage: _total(laps) for stage, laps in steps.items()}


def _warm_up(db: Connection) -> None:
    """Imports and compilation would count most in the small run, and flatter the growth."""
    usual, ground.ONE_BLOCK_CELLS = ground.ONE_BLOCK_CELLS, 0
    with tempfile.TemporaryDirectory() as folder:
        list(one_by_one(db, write_study(Path(folder), 480**2)))
    ground.ONE_BLOCK_CELLS = usual


def _total(laps: list[list[float]]) -> list[float]:
    table = np.array(laps)
    return [*table[:, :2].sum(axis=0), *table[:, 2:].max(axis=0)]


def run(cells: float, more: bool = False, thin: bool = False) -> Costs:
    with tempfile.TemporaryDirectory() as folder:
        study = write_study(Path(folder), cells, more, thin)
        return json.loads(subprocess.check_output([sys.executable, "-m", __spec__.name, study]))


def by_part(costs: Costs) -> Costs:
    part_of = {stage: part for part, stages in PARTS.items() for stage in stages}
    laps: dict[str, list[list[float]]] = {part: [] for part in [*PARTS, "other"]}
    for stage, lap in costs.items():
        laps[part_of.get(stage, "other")].append(lap)
    return {part: _total(each) for part, each in laps.items()}


def measure(millions: float = 21.5) -> list[dict[str, Any]]:
    small, large = (by_part(run(millions * each)) for each in (1e5, 1e6))
    growth = {part: large[part][0] / small[part][0] for part in PARTS}
    worst, total = max(growth, key=growth.__getitem__), _total(list(large.values()))
    return [
        {
            "work": f"Files to maps with Styria's 12 factors, {millions:g} million cells",
            "lsmdb_s": total[0],
            "note": f"Against a tenth of the cells, {worst} grows most: {growth[worst]:.1f} times "
            f"(at most 12). Peak memory of a process {max(total[2:4]):.1f} GB.",
        }
    ]


def compare(millions: float, more: bool, thin: bool, by_step: bool) -> None:
    sizes = [run(millions * each, more, thin) for each in (1e5, 1e6)]
    for small, large in [sizes] * by_step + [[by_part(each) for each in sizes]]:
        print(
            "\n| Stage | Wall, s | CPU, s | Wall over a tenth's | CPU over a tenth's "
            "| Python, GB | Backend, GB | Database, GB |\n|---|" + "--:|" * 7
        )
        small, large = (each | {"all": _total(list(each.values()))} for each in (small, large))
        for stage, (wall, cpu, *peaks) in large.items():
            figures = wall, cpu, wall / small[stage][0], cpu / max(small[stage][1], 0.01), *peaks
            print(f"| {stage} | {' | '.join(f'{each:.2f}' for each in figures)} |")


if __name__ == "__main__":
    first = sys.argv[1] if sys.argv[1:] else "38"
    if first.endswith(".toml"):
        print(json.dumps(make(Path(first))))
    else:
        compare(float(first), *(f"--{each}" in sys.argv for each in ("more", "thin", "steps")))
