"""The gate: a refitted model beside the published one, on the same folds and the same test rows.

The folds and rows are those of the published run's common test. Each model is fitted anew without
each fold, so neither has seen the ground that it is tested on.
"""

from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from psycopg import Connection
from scipy.spatial import KDTree
from scipy.stats import mannwhitneyu
from sklearn.base import clone
from threadpoolctl import threadpool_limits

from lsmdb.db import frames, ledger, tiles, workers
from lsmdb.db.runs import Run
from lsmdb.metrics import auroc
from lsmdb.pipeline import tables
from lsmdb.pipeline.learners import make_learner
from lsmdb.pipeline.rasters import read_breaks
from lsmdb.study.refresh import RefreshSettings

# Ordinary landslides lie as oddly as those that the gate stops in one import of this many.
_CHANCE = 1 / 1000
_FOLDS = """
    select unnest(common_ids) as sample_id, fold from lsm_core.folds
    where key = %s and scheme = 'spatial' and repeat = 1
"""


@dataclass
class Verdict:
    moved_share: float
    auroc_before: float | None = None
    auroc_after: float | None = None
    new_landslides: int | None = None
    new_auroc: float | None = None


def judge(connection: Connection, published: Run, refitted: Run, model: str) -> None:
    """Store the verdict on one model. It has an objection unless the model may be published."""
    limits = RefreshSettings(**refitted.settings["refresh"])
    verdict, objections = Verdict(_moved_share(connection, published, refitted, model)), []
    if f"fit:{model}" in published.keys:
        old, new = (_Fit(connection, run, model) for run in (published, refitted))
        with threadpool_limits(1):
            objections = _test(old, new, limits, verdict)
    if verdict.moved_share > limits.max_moved_share:
        objections.append(
            f"{verdict.moved_share:.1%} of the area moves by two classes or more "
            f"(limit {limits.max_moved_share:.1%})."
        )
    row = asdict(verdict) | {
        "against": published.keys[f"map:{model}"],
        "objection": " ".join(objections) or None,
    }
    frames.write_frame(connection, "verdicts", refitted.keys[f"map:{model}"], pd.DataFrame([row]))


class _Fit:
    """What a run's model was fitted and tested on."""

    def __init__(self, connection: Connection, run: Run, model: str) -> None:
        job = ledger.made(connection, run.keys[f"fit:{model}"])
        labels = frames.read_labels_of(connection, job.group("classes"))
        samples, rows = tables.read_tables(connection, job, labels)
        self.own, self.test, self.rain = rows[""], rows["common_"], job.settings["rain"]
        self.cells = samples["common_"]["cell_id"].to_numpy()
        folds = frames.read_frame(connection, _FOLDS, job.key).set_index("sample_id")["fold"]
        self.folds = samples["common_"]["sample_id"].map(folds).to_numpy()
        self._learner = make_learner(job.settings, labels)

    def without(self, left_out: np.ndarray) -> Any:
        """Fitted without these rows and the rest of their landslides. None if one class is left."""
        own = self.own
        kept = ~np.isin(own["groups"], own["groups"][left_out])
        if len(np.unique(own["y"][kept])) < 2:
            return None
        places = np.c_[own["xy"], own["groups"]][kept]
        return clone(self._learner).fit(own["X"][kept], own["y"][kept], places=places)


def _test(old: _Fit, new: _Fit, limits: RefreshSettings, verdict: Verdict) -> list[str]:
    """Fills in the verdict, and gives the objections."""
    X, y = old.test["X"], old.test["y"]
    nearest = KDTree(old.test["xy"])
    old_folds, new_folds, test_folds = (
        old.folds[nearest.query(rows["xy"])[1]] for rows in (old.own, new.own, new.test)
    )
    is_new = new.test["y"] & ~np.isin(new.cells, old.cells[y])
    # Places are ranked under one rain, or landslides of a lesser storm would all seem misplaced.
    usual_rain = X[old.rain][y].median().to_dict()
    aurocs, known, added = [], [], []
    for fold in np.unique(old.folds[~pd.isna(old.folds)]):
        here = old.folds == fold
        before, after = old.without(old_folds == fold), new.without(new_folds == fold)
        if before is None or after is None or len(np.unique(y[here])) < 2:
            continue
        aurocs.append(
            [auroc(y[here], each.predict_proba(X[here])[:, 1]) for each in (before, after)]
        )
        both = pd.concat([X[here], new.test["X"][is_new & (test_folds == fold)]])
        scores = before.predict_proba(both.assign(**usual_rain))[:, 1]
        tested, fresh = np.split(scores, [here.sum()])
        known += _placements(tested[y[here]], tested[~y[here]])
        added += _placements(fresh, tested[~y[here]])
    if not aurocs:
        return ["No spatial fold could compare the two models."]

    before, after = verdict.auroc_before, verdict.auroc_after = np.mean(aurocs, axis=0).tolist()
    verdict.new_landslides, objections = len(added), []
    if before - after > limits.max_auroc_drop:
        objections.append(
            f"AUROC falls from {before:.3f} to {after:.3f} (limit {limits.max_auroc_drop:g})."
        )
    # Misplaced landslides among many good ones blur a model, but hardly change its ranking.
    if added:
        verdict.new_auroc = float(np.mean(added))
        is_lower = np.mean(known) - verdict.new_auroc > limits.max_new_landslide_drop
        if is_lower and mannwhitneyu(added, known, alternative="less").pvalue < _CHANCE:
            objections.append(
                f"The {len(added):,} new or moved landslides lie on other ground than the known ones "
                f"(AUROC {verdict.new_auroc:.2f} against {np.mean(known):.2f}): check their coordinates."
            )
    if (lost := 1 - new.test["y"].sum() / y.sum()) > limits.max_lost_share:
        objections.append(
            f"It has {lost:.1%} fewer usable landslides (limit {limits.max_lost_share:.1%})."
        )
    return objections


def _placements(landslides: np.ndarray, absences: np.ndarray) -> list[float]:
    """For each landslide, the share of absences that score lower. Their mean is the AUROC."""
    ranked = np.sort(absences)
    twice = ranked.searchsorted(landslides, "left") + ranked.searchsorted(landslides, "right")
    return list(twice / (2 * len(ranked)))


def _moved_share(connection: Connection, published: Run, refitted: Run, model: str) -> float:
    """Of the published map. A cell that loses its score counts as moved."""
    maps = [
        (run.keys[f"map:{model}"], read_breaks(connection, run.keys[f"breaks:{model}"]))
        for run in (published, refitted)
    ]
    counts = workers.each(
        connection, partial(_count, maps), tiles.stored_ids(connection, maps[0][0])
    )
    moved, scored = np.sum([(0, 0), *counts], axis=0)
    return float(moved / max(scored, 1))


def _count(
    maps: list[tuple[str, np.ndarray]], connection: Connection, tile_id: int
) -> tuple[int, int]:
    old, new = (tiles.read_tile(connection, key, tile_id) for key, _ in maps)
    steps = np.digitize(old, maps[0][1]) - np.digitize(new, maps[1][1])
    scored = np.isfinite(old)
    return int((scored & ((abs(steps) >= 2) | np.isnan(new))).sum()), int(scored.sum())
