"""From a study file to the graph of steps that the ledger keeps.

A step's settings hold only what changes its product. Files enter by checksum, never by path, so
moving a folder or renaming a model recomputes nothing.
"""

from typing import Any

from lsmdb.pipeline.steps import inventories, layers, masks, models
from lsmdb.pipeline.steps.graph import Graph, dump
from lsmdb.pipeline.steps.models import BASELINE_SLOPE
from lsmdb.study.schema import Study

__all__ = ["BASELINE_SLOPE", "Graph", "plan"]


def plan(study: Study) -> Graph:
    graph, grid = Graph(study), study.grid
    wanted = {"grid_crs": grid.crs, "resolution_m": grid.resolution_m}
    graph.load("dem", "load_dem", "grid.dem", grid.dem, wanted)
    if grid.boundary:
        graph.load("boundary", "load_shapes", "grid.boundary", grid.boundary, {"kind": "boundary"})
    for name in study.inventories:
        inventories.add_inventory(graph, name)
    inventories.duplicates(graph, "duplicates", list(study.inventories))
    for name in ["elevation", "slope", *study.layers, *grid.factors]:
        layers.layer(graph, name)
    for name in study.masks:
        masks.mask(graph, name)
    facts = {name: models.add_model(graph, name) for name in study.models}

    settings = _without_paths(dump(study, by_alias=True, exclude_none=True)) | {
        "masks": {
            name: _without_paths(dump(each, exclude_unset=True))
            for name, each in study.masks.items()
        },
        "models": facts,
        "model_order": list(facts),  # jsonb keeps no order of keys
        "available_layers": graph.layer_facts,
        "inputs": graph.inputs,
    }
    graph.add("run", "runs", settings, {name: name for name in graph.steps} | graph.aliases)
    return graph


def _without_paths(settings: dict[str, Any]) -> dict[str, Any]:
    return {
        key: _without_paths(value) if isinstance(value, dict) else value
        for key, value in settings.items()
        if not (key == "path" and isinstance(value, list))
    }
