"""Kyrgyzstan's 900,000 fits of 10,000 rows, beside a scikit-learn loop and R's glm.

Each program draws rows, fits twelve predictors, and scores its own test and the common one. Each
does a part of the fits, and its time is scaled. Only lsmdb's includes its SQL and its storing.
"""

import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path
from time import perf_counter
from typing import Any

import joblib
import numpy as np
import pandas as pd
import shapely
from psycopg import Connection
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from benchmarks.sampling import ragged
from benchmarks.stages import remake_s
from lsmdb.db import ledger, workers
from lsmdb.db.connect import connect
from lsmdb.pipeline import tables
from lsmdb.pipeline.experimenting import experiment
from lsmdb.pipeline.run import StudyJob
from tests import sites
from tests.databases import scratch_database

FITS, SELECTIONS, CELLS, SIDE = 900_000, 39, 5_000, 800
PREDICTORS = [
    *("slope", "elevation", "northness", "eastness", "plan_curvature", "profile_curvature"),
    *("tpi_50m", "tpi_500m", "log_catchment_area", "twi", "hillshade", "ls_factor"),
]
STUDY = f"""
[maps]
uncertainty = false
applicability = false
out_of_fold = false
[models.glm]
learner = "glm"
predictors = {PREDICTORS}
[experiments.cells]
fixed = {{ cells = "touched", training_cells = {CELLS} }}
vary.elevation.highest = [0.7, 0.85, 1]
vary.areal_fraction.highest = [0.7, 0.85, 1]
vary.centrality.highest = [0.7, 1]
vary.compactness_deg.lowest = [0.7, 1]
reference = {{ elevation = 1 }}
schemes = ["random"]
repeats = 1
"""
VARIANTS, REPEATS, FOLDS = 36, 10, 10


def prepare(db: Connection, folder: Path) -> ledger.Job:
    """Runs the study, on 1,500 synthetic landslides that favour high ground."""
    dem, random = ragged(SIDE), np.random.default_rng(0)
    odds = np.exp(dem / dem.std()).ravel()
    rows, columns = np.divmod(random.choice(odds.size, 1500, p=odds / odds.sum()), SIDE)
    slides = shapely.buffer(shapely.points(*sites.at(columns, rows)), random.uniform(15, 35, 1500))
    study = sites.write_site(folder, dem=dem, slides=slides, more=STUDY)
    StudyJob(study, out=folder / "out").run(db, lambda _: None)
    return job_of(db)


def job_of(db: Connection) -> ledger.Job:
    [row] = db.execute(
        "select study, step, stage, runner, key, settings, parents, state, error, is_input_error "
        "from lsm_core.plan where stage = 'experiment'"
    )
    return ledger.Job(*row)


def stage_s(db: Connection, job: ledger.Job) -> tuple[float, float]:
    """The seconds until the stage gives its estimate, and from then until all is stored."""
    db.execute("delete from lsm_core.trials")
    times = [perf_counter()]
    with db.transaction(force_rollback=True):
        db.execute("delete from lsm_core.variant_differences")
        experiment(db, job, lambda _: times.append(perf_counter()))
    return times[1] - times[0], perf_counter() - times[1]


def pool_of(db: Connection, job: ledger.Job) -> pd.DataFrame:
    parts = []
    for is_common, role in ((1, "common_{}"), (0, "{}:0")):
        samples = tables.read_samples(db, job.parents[role.format("samples")])
        X = tables.read_features(db, job.parents[role.format("features")], samples["sample_id"])
        parts.append(X[PREDICTORS].assign(y=samples["is_landslide"] * 1, is_common=is_common))
    pool = pd.concat(parts, ignore_index=True)
    pool[PREDICTORS] = (pool[PREDICTORS] - pool[PREDICTORS].mean()) / pool[PREDICTORS].std()
    return pool.assign(fold=np.random.default_rng(0).integers(10, size=len(pool)))


def sklearn_loop(pool: pd.DataFrame, solver: str, fits: int) -> float:
    """The seconds of one fit."""
    X, y = np.ascontiguousarray(pool[PREDICTORS]), pool["y"].to_numpy(bool)
    fold, is_own = pool["fold"].to_numpy(), pool["is_common"].to_numpy() == 0
    random = np.random.default_rng(0)

    def draw(among: np.ndarray, size: int) -> np.ndarray:
        sides = (np.flatnonzero(among & side) for side in (y, ~y))
        return np.concatenate([random.choice(each, size, replace=False) for each in sides])

    for number in range(-1, fits):
        if number == 0:  # the first fit only warms up
            start = perf_counter()
        is_tested = fold == number % 10
        rows = draw(is_own & ~is_tested, CELLS)
        model = LogisticRegression(C=1e9, solver=solver).fit(X[rows], y[rows])
        for test in (draw(is_own & is_tested, CELLS // 9), np.flatnonzero(is_tested & ~is_own)):
            roc_auc_score(y[test], model.decision_function(X[test]))
    return (perf_counter() - start) / fits


def sklearn_s(pool: pd.DataFrame) -> tuple[float, str]:
    """A process on each core, with the faster of two solvers."""
    cores = joblib.cpu_count()
    with joblib.Parallel(cores) as parallel:
        seconds = {
            solver: np.mean(
                parallel(joblib.delayed(sklearn_loop)(pool, solver, 150) for _ in range(cores))
            )
            for solver in ("lbfgs", "newton-cholesky")
        }
    solver = min(seconds, key=seconds.__getitem__)
    return FITS * float(seconds[solver]) / cores, solver


def r_s(pool: pd.DataFrame, folder: Path) -> float:
    pool.to_csv(folder / "pool.csv", index=False)
    script = Path(__file__).with_suffix(".R")
    command = ["Rscript", str(script), str(folder / "pool.csv"), "50", str(CELLS)]
    return FITS * float(subprocess.run(command, check=True, capture_output=True).stdout)


def measure() -> list[dict[str, Any]]:
    with tempfile.TemporaryDirectory() as name, scratch_database(), connect() as db:
        job = prepare(db, Path(name))
        [(least,)] = db.execute(
            "select min(value) from lsm.experiment_results where metric = 'training_cells'"
        )
        assert least == CELLS
        steps = {step.step: step for step in ledger.read_steps(db, job.study)}
        roles = steps[job.step].parents
        sql_s = sum(
            times * remake_s(db, job.study, roles[role], repeat=1)
            for role, times in (
                ("samples:0", 1),
                ("features:0", 1),
                ("selection:0.0.0", SELECTIONS),
            )
        )
        # The whole grid would get processes by itself. A short first call starts them.
        part = replace(job, settings=job.settings | {"repeats": REPEATS})
        with workers.in_processes():
            start_s, (_, warm_s) = sum(stage_s(db, job)), stage_s(db, part)
        fits_s = start_s + warm_s * FITS / (VARIANTS * REPEATS * FOLDS)
        pool = pool_of(db, job)
        peer_s, solver = sklearn_s(pool)
        row = {"work": f"{FITS:,} fits of {2 * CELLS:,} rows", "lsmdb_s": sql_s + fits_s}
        return [
            row
            | {
                "peer": f"scikit-learn ({solver}), a process a core",
                "peer_s": peer_s,
                "target": 3,
                "note": f"scaled from {VARIANTS * REPEATS * FOLDS:,} fits; {sql_s:.0f} s are SQL",
            },
            row
            | {
                "peer": "R glm, one core",
                "peer_s": r_s(pool, Path(name)),
                "target": 10,
                "note": "R's CPU time; lsmdb uses all cores",
            },
        ]
