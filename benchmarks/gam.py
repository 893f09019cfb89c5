"""Fitting and scoring a GAM, beside mgcv and pyGAM: python -m benchmarks.gam

Every program runs on one core. Times are CPU seconds, the least of a few runs.
"""

import os
import subprocess
import tempfile
import time
import timeit
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pygam import LogisticGAM, f, s
from pygam.terms import TermList
from scipy.special import expit
from threadpoolctl import threadpool_limits

from lsmdb.learn import learner
from lsmdb.metrics import auroc

TRAINING_ROWS, TEST_ROWS, CELLS = 1_000, 20_000, 1_000_000
SPLINES = 14
# pyGAM needs several gigabytes to score all the cells in one call, and is no faster for it.
PYGAM_CHUNK = 50_000


def sample(rows: int, random: np.random.Generator) -> tuple[pd.DataFrame, np.ndarray]:
    """14 numbers, of which two are heavy-tailed and six are noise, and two factors."""
    x = random.normal(size=(SPLINES, rows))
    geology, cover = random.integers(8, size=rows), random.integers(5, size=rows)
    logits = (
        1.5 * np.tanh(1.5 * x[0])
        + np.sin(2 * x[1])
        - 0.4 * (x[2] ** 2 - 1)
        + 0.6 * x[3]
        - 0.3 * x[4]
        + 0.7 * (np.abs(x[5]) - 0.8)
        + 0.4 * x[6]
        - 0.3 * x[7]
        + np.linspace(-0.8, 0.8, 8)[geology]
        + np.linspace(-0.5, 0.5, 5)[cover]
    )
    x[6], x[7] = np.exp(x[6]), np.sinh(1.5 * x[7])
    frame = pd.DataFrame({f"x{index}": values for index, values in enumerate(x)})
    frame["geology"] = pd.Categorical.from_codes(geology, list("abcdefgh"))
    frame["cover"] = pd.Categorical.from_codes(cover, list("vwxyz"))
    return frame, random.random(rows) < expit(logits)


def least_cpu_s(repeats: int, work: Callable[[], Any]) -> float:
    return min(timeit.repeat(work, timer=time.process_time, repeat=repeats, number=1))


def run_mgcv(train: pd.DataFrame, y: np.ndarray, test: pd.DataFrame) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        train.assign(y=y.astype(int)).to_csv(folder / "train.csv", index=False)
        test.to_csv(folder / "test.csv", index=False)
        printed = subprocess.check_output(
            ["Rscript", Path(__file__).resolve().with_suffix(".R"), folder, str(CELLS)],
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"},
        )
        fit_s, score_s = map(float, printed.split())
        scores = pd.read_csv(folder / "scores.csv")["score"]
    return {"fit_s": fit_s, "score_s": score_s, "scores": scores}


def run_pygam(
    train: pd.DataFrame, y: np.ndarray, test: pd.DataFrame, cells: pd.DataFrame
) -> dict[str, Any]:
    def coded(frame: pd.DataFrame) -> np.ndarray:
        codes = {name: frame[name].cat.codes for name in ("geology", "cover")}
        return frame.assign(**codes).to_numpy(float)

    splines = [s(index, n_splines=10) for index in range(SPLINES)]
    model = LogisticGAM(TermList(*splines, f(SPLINES), f(SPLINES + 1)))
    rows, chunks = coded(train), np.array_split(coded(cells), CELLS // PYGAM_CHUNK)
    with np.errstate(all="ignore"):
        return {
            "fit_s": least_cpu_s(1, lambda: model.gridsearch(rows, y, progress=False)),
            "score_s": least_cpu_s(1, lambda: [model.predict_proba(chunk) for chunk in chunks]),
            "scores": model.predict_proba(coded(test)),
        }


def run_lsmdb(
    train: pd.DataFrame, y: np.ndarray, test: pd.DataFrame, cells: pd.DataFrame
) -> dict[str, Any]:
    model = learner("gam").fit(train, y)
    return {
        "fit_s": least_cpu_s(3, lambda: learner("gam").fit(train, y)),
        "score_s": least_cpu_s(2, lambda: model.predict_proba(cells)),
        "scores": model.predict_proba(test)[:, 1],
    }


def measure() -> list[dict[str, Any]]:
    """One row for fitting and one for scoring, each against the faster peer."""
    random = np.random.default_rng(0)
    train, y = sample(TRAINING_ROWS, random)
    test, truth = sample(TEST_ROWS, random)
    cells, _ = sample(CELLS, random)
    with threadpool_limits(1):
        peers = {
            "mgcv::bam(discrete=TRUE)": run_mgcv(train, y, test),
            "pyGAM": run_pygam(train, y, test, cells),
        }
        ours = run_lsmdb(train, y, test, cells)

    def row(work: str, key: str, target: int, remark: str = "") -> dict[str, Any]:
        faster, slower = sorted(peers, key=lambda peer: peers[peer][key])
        return {
            "work": work,
            "peer": faster,
            "peer_s": peers[faster][key],
            "lsmdb_s": ours[key],
            "target": target,
            "note": f"{slower} takes {peers[slower][key]:.2f} s.{remark}",
        }

    aurocs = ", ".join(
        f"{name} {auroc(truth, result['scores']):.4f}"
        for name, result in {"lsmdb": ours, **peers}.items()
    )
    return [
        row("Fit a GAM: 1,000 rows, 14 splines, 2 factors", "fit_s", 10, f" AUROC: {aurocs}."),
        row("Score a million cells with that GAM", "score_s", 20),
    ]


if __name__ == "__main__":
    for result in measure():
        print(
            "{work}: {lsmdb_s:.4f} s against {peer_s:.3f} s for {peer}, {ratio:.1f}× "
            "(target {target}×). {note}".format(
                **result, ratio=result["peer_s"] / result["lsmdb_s"]
            )
        )
