"""Spaced absences beside GRASS, and how cell metrics and masks grow."""

import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from scipy.ndimage import gaussian_filter

import lsmdb
from benchmarks.stages import remake_s
from lsmdb.db.connect import connect
from tests import sites
from tests.databases import scratch_database

SIDE, ABSENCES, SPACING_M = 3_000, 100_000, 40
MODEL = '[models.glm]\nlearner = "glm"\npredictors = ["elevation"]\nsample = "a"\n'
GRASS = f"""
r.in.gdal -o input="$1" output=ground --quiet
g.region raster=ground
r.mapcalc "MASK = if(ground > 0, 1, null())" --quiet
TIMEFORMAT=%R
time r.random.cells output=absences distance={SPACING_M} ncells={ABSENCES} seed=1 --quiet
"""


def ragged(side: int) -> np.ndarray:
    """Ground of which half lies above 0."""
    return 1000 * gaussian_filter(np.random.default_rng(0).normal(size=(side, side)), 8).astype(
        "float32"
    )


def spaced_absences(folder: Path) -> dict[str, Any]:
    slides = shapely.points(*sites.at(*np.random.default_rng(0).uniform(0, SIDE, (2, 400))))
    more = (
        f'[masks.high]\nlayer = "elevation"\nmin = 0\n{MODEL}'
        f'[samples.a]\nmask = "high"\nabsences = {ABSENCES}\nspacing_m = {SPACING_M}\n'
    )
    study = sites.write_site(folder, dem=ragged(SIDE), slides=slides, more=more)
    with scratch_database(), connect() as db:
        lsmdb_s = remake_s(db, lsmdb.run(study, out=folder / "out").study, "samples:glm")
    command = [
        "grass",
        "--tmp-location",
        "EPSG:32633",
        "--exec",
        "bash",
        "-ec",
        GRASS,
        "-",
        folder / "dem.tif",
    ]
    lines = subprocess.run(command, check=True, capture_output=True, text=True).stderr.split()
    return {
        "work": f"{ABSENCES:,} absences {SPACING_M} m apart, in a ragged half of {SIDE:,} × {SIDE:,} cells",
        "peer": "GRASS r.random.cells",
        "peer_s": next(
            float(word) for word in reversed(lines) if word.replace(".", "", 1).isdigit()
        ),
        "lsmdb_s": lsmdb_s,
        "target": 2,
        "note": "stored as rows",
    }


def stages_s(folder: Path, polygons: int) -> dict[str, float]:
    """One polygon of about 30 cells in every 400."""
    side = int(20 * polygons**0.5)
    centres = shapely.points(*sites.at(*np.random.default_rng(0).uniform(0, side, (2, polygons))))
    more = (
        '[masks]\nhigh = { layer = "elevation", min = 0 }\nnear = { around = "landslides", buffer_m = 100 }\n'
        'basins = { watersheds = true, area_km2 = 0.2 }\nall = { union = ["high", "near", "basins"] }\n'
        f'{MODEL}[samples.a]\nmask = "all"\ncells = 1\nmin_distance_m = 20\n'
    )
    study = sites.write_site(
        folder, dem=ragged(side), slides=shapely.buffer(centres, 30), more=more
    )
    steps = {
        "Cell metrics": "landslide_cells:field",
        "A mask of a factor's range": "cells:high",
        "A mask around landslides": "cells:near",
        "A mask of watersheds": "cells:basins",
        "The landslide-free mask": "sample_masks:glm",
    }
    with scratch_database(), connect() as db:
        name = lsmdb.run(study, out=folder / "out").study
        return {work: remake_s(db, name, step, repeat=1) for work, step in steps.items()}


def measure() -> list[dict[str, Any]]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        small, large = stages_s(folder, 1_000), stages_s(folder, 10_000)
        growth = [
            {
                "work": f"{work}: 10,000 polygons, 4 million cells",
                "lsmdb_s": large[work],
                "note": f"{large[work] / small[work]:.1f}× the time of a tenth as many",
            }
            for work in large
        ]
        return [spaced_absences(folder), *growth]
