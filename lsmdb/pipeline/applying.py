"""`lsmdb apply`: another region's map from a published model, as a study of its own."""

from pathlib import Path

from psycopg import Connection

from lsmdb.db import frames, tiles
from lsmdb.db.runs import Run, find_run, quoted_auroc
from lsmdb.errors import InputError
from lsmdb.pipeline.run import GraphJob
from lsmdb.pipeline.steps.applied import Original, plan_applied
from lsmdb.study.read import read_options, read_study
from lsmdb.study.region import Region

_HAS_INVENTORY = """
    select from lsm_core.steps where study = %s and stage = 'runs' and settings -> 'inventories' <> '{}'
"""


def applied_job(
    connection: Connection,
    study: str,
    model: str,
    path: Path,
    data: Path | None = None,
    out: Path | None = None,
    name: str | None = None,
) -> GraphJob:
    original = _original(connection, find_run(connection, study), model)
    region = read_study(path, data, Region)
    assert isinstance(region, Region)
    if name is None:
        name = f"{region.name}.{study}" if region.is_a_study_too else region.name
    name = read_options(Region, {"name": name}).name
    if connection.execute(_HAS_INVENTORY, [name]).rowcount:
        raise InputError(
            f"The study '{name}' exists, and has its own inventory. Give another --name."
        )
    try:
        graph = plan_applied(region.model_copy(update={"name": name}), original)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return GraphJob(graph, out or Path(f"{path.stem}-{model}-applied"))


def _original(connection: Connection, run: Run, model: str) -> Original:
    facts = run.model(model)
    if source := facts.get("applied_from"):
        raise InputError(
            f"'{run.study}' has this model from '{source['study']}'. Apply it from there."
        )
    if f"domain:{model}" not in run.keys:
        raise InputError(
            f"'{model}' has no area of applicability, so nothing would show where it fails. It needs "
            "a predictor other than rain, and applicability = true under [maps]."
        )
    layers = run.settings["available_layers"]
    auroc = quoted_auroc(connection, run, model)
    return Original(
        run,
        model,
        cell_m=tiles.read_grid(connection, run.keys["dem"]).cell_m,
        labels={
            name: frames.read_labels(connection, run.keys[f"classes:{name}"])
            for name in facts["predictors"]
            if name in layers and layers[name]["kind"] != "continuous"
        },
        auroc=auroc,
    )
