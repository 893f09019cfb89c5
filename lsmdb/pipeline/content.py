"""Reading what the report shows from the published run."""

import numpy as np
import pandas as pd
from psycopg import Connection

from lsmdb.db import frames, tiles
from lsmdb.db.runs import Run
from lsmdb.grid import Grid
from lsmdb.pipeline.fitting import read_samples
from lsmdb.pipeline.predicting import read_model
from lsmdb.report.content import ModelContent, ReportContent
from lsmdb.validate import FLAT_BELOW_DEG


def read_content(connection: Connection, run: Run) -> ReportContent:
    grid = tiles.read_grid(connection, run.keys["dem"])
    [(versions,)] = connection.execute(
        "select versions from lsm.runs where run_id = %s order by model limit 1", [run.run_id]
    )
    inputs = [{"name": name, **facts} for name, facts in sorted(run.settings["inputs"].items())]
    inputs += [
        {"name": f"inventories.{name}", "file": f"shared inventory {shared}, {time}", "sha256": sha}
        for name, shared, time, sha in connection.execute(
            "select inventory, shared, to_char(read_at, '\"as of\" YYYY-MM-DD HH24:MI:SS TZ'), sha256 "
            "from lsm.run_inventories where run_id = %s and shared is not null order by 1",
            [run.run_id],
        )
    ]
    return ReportContent(
        study=run.study,
        run_id=run.run_id,
        created_at=run.created_at,
        seed=run.settings["seed"],
        versions=versions,
        grid=grid,
        elevation=tiles.read_raster(connection, run.keys["dem"], grid),
        has_boundary="boundary" in run.keys,
        flat_below_deg=FLAT_BELOW_DEG,
        inputs=pd.DataFrame(inputs),
        inventory_quality=frames.read_frame(
            connection,
            "select dimension, category, sum(records)::int as records, sum(usable)::int as usable "
            "from lsm.inventory_quality where study = %s group by 1, 2 order by 1, 2",
            run.study,
        ),
        notes=_input_notes(connection, run),
        models=[_model(connection, run, grid, name) for name in run.settings["model_order"]],
    )


def _input_notes(connection: Connection, run: Run) -> list[str]:
    notes = []
    for name in run.settings["inventories"]:
        notes += [
            f"{name}: {note}" for note in frames.read_notes(connection, run.keys[f"records:{name}"])
        ]
        [(repaired,)] = connection.execute(
            "select count(*) from lsm_core.landslides where key = %s and was_repaired",
            [run.keys[f"landslides:{name}"]],
        )
        if repaired:
            notes.append(f"{name}: invalid outlines that were repaired: {repaired:,}.")
    return notes


def _model(connection: Connection, run: Run, grid: Grid, name: str) -> ModelContent:
    def view(source: str, columns: str = "*", rest: str = "") -> pd.DataFrame:
        query = f"select {columns} from lsm.{source} where study = %s and model = %s {rest}"
        frame = frames.read_frame(connection, query, run.study, name)
        return frame.drop(columns=["study", "model"], errors="ignore")

    settings, mask = run.settings["models"][name], run.keys[f"mask:{name}"]
    layers = run.settings["available_layers"]
    scores = tiles.read_raster(connection, run.keys[f"map:{name}"], grid)
    to_map = tiles.read_mask(connection, mask, "to_map", grid)
    fit = run.keys[f"fit:{name}"]
    return ModelContent(
        name=name,
        learner=settings["learner"],
        predictors=pd.DataFrame(
            [{"name": each, **layers[each]} for each in settings["predictors"]]
        ),
        scores=scores,
        searched=tiles.read_mask(connection, mask, "searched", grid),
        lacks_evidence=_lacks_evidence(connection, run, grid, name) & np.isfinite(scores),
        unscored_share=float(1 - np.isfinite(scores).sum() / to_map.sum()),
        samples=read_samples(connection, run.keys[f"samples:{name}"]),
        held_out=view("folds", rest="order by scheme, repeat, fold, sample_id"),
        fold_metrics=view("fold_metrics", rest="order by scheme, metric, repeat, fold"),
        performance=view("performance", rest="order by scheme, metric"),
        effects=frames.read_frame(
            connection, "select * from lsm_core.effects where key = %s order by point_no", fit
        ).drop(columns=["key", "point_no"]),
        classes=view("score_classes", rest="order by class_rank"),
        left_out=view(
            "left_out",
            "inventory, excluded_reason as reason, count(*) as landslides",
            "group by 1, 2 order by 1, 2",
        ),
        notes=frames.read_notes(connection, fit),
    )


def _lacks_evidence(connection: Connection, run: Run, grid: Grid, name: str) -> np.ndarray:
    """The cells in any class that the model had too few samples of."""
    model = read_model(connection, run.keys[f"fit:{name}"])
    cells = np.zeros(grid.shape, bool)
    for layer in run.settings["models"][name]["predictors"]:
        if run.settings["available_layers"][layer]["kind"] != "categorical":
            continue
        labels = frames.read_labels(connection, run.keys[f"classes:{layer}"])
        if lacking := model.lacking_evidence(layer, labels.values()):
            codes = [code for code, label in labels.items() if label in lacking]
            cells |= np.isin(tiles.read_raster(connection, run.keys[f"layer:{layer}"], grid), codes)
    return cells
