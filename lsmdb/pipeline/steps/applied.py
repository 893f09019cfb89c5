"""The steps that map a region with another study's model."""

from dataclasses import dataclass
from typing import Any

from lsmdb.db.runs import Run
from lsmdb.errors import InputError
from lsmdb.pipeline.steps import layers, maps, plan
from lsmdb.pipeline.steps.graph import DEM, Graph, dump
from lsmdb.study.layers import FileLayer
from lsmdb.study.schema import Study, TerrainSettings


@dataclass(frozen=True)
class Original:
    """The model, as its own study has it."""

    run: Run
    model: str
    cell_m: float
    labels: dict[str, dict[int, str]]  # of its categorical and ordinal predictors
    auroc: float | None

    @property
    def facts(self) -> dict[str, Any]:
        return self.run.model(self.model)

    @property
    def predictors(self) -> list[str]:
        return [name for name in self.facts["predictors"] if name not in self.facts["rain"]]


def plan_applied(region: Study, original: Original) -> Graph:
    model, place = original.model, f"{original.model} of {original.run.study}"
    for name in original.predictors:
        _check_layer(region, original, name)
    graph = plan(region.model_copy(update={"terrain": _terrain(region, original)}))
    run = graph.steps.pop("run")
    grids = {f"layer:{name}": layers.layer(graph, name) for name in original.predictors}
    classes = {f"classes:{name}": layers.classes(graph, name) for name in original.labels}
    factors = [name for name in original.labels if region.kind(name) == "categorical"]

    copied = {role: original.run.keys[f"{role}:{model}"] for role in ("fit", "breaks", "domain")}
    checked = {"cell_m": original.cell_m, "labels": original.labels, "factors": factors}
    adopted = graph.add(
        f"adopted:{model}", "adopt", checked | {"keys": copied}, DEM | classes, place
    )
    # Its checks come before the long work on terrain.
    early = _ancestors(graph, adopted)
    graph.steps = dict(sorted(graph.steps.items(), key=lambda step: step[0] not in early))
    graph.aliases[f"breaks:{model}"] = adopted

    area = {}
    if region.grid.boundary:
        area["area"] = graph.add(f"area:{model}", "searched_areas", {}, graph.ground, place)
    clipped = {"map_searched_only": bool(area) and not region.grid.map_beyond_boundary}
    may_have_gaps = {role: step for role, step in grids.items() if step.startswith("layer:")}
    mask = graph.add(f"mask:{model}", "masks", clipped, DEM | area | may_have_gaps, place)
    maps.add_predictions(
        graph,
        model,
        ["uncertainty", "applicability"],
        {"learnt": {name: list(original.labels[name].values()) for name in factors}},
        DEM
        | {"fit": adopted, "mask": mask}
        | grids
        | {f"classes:{name}": classes[f"classes:{name}"] for name in factors},
        {"breaks": adopted, "domain": adopted},
        place,
    )
    maps.add_score_classes(graph, model, {"breaks": adopted}, place)

    kept = ("learner", "is_additive", "predictors", "rain")
    facts = {key: original.facts[key] for key in kept} | {
        "random": [],
        "applied_from": {
            "study": original.run.study,
            "run_id": original.run.run_id,
            "auroc": original.auroc,
        },
    }
    if "epochs" in original.facts:
        facts["epochs"] = []  # it has no map for any date
    settings = run.settings | {"models": {model: facts}, "model_order": [model]}
    graph.add("run", "runs", settings, {name: name for name in graph.steps} | graph.aliases)
    return graph


def _ancestors(graph: Graph, step: str) -> set[str]:
    return {step}.union(*(_ancestors(graph, each) for each in graph.steps[step].parents.values()))


def _terrain(region: Study, original: Original) -> TerrainSettings:
    """The model's own settings, which the region may repeat but not change."""
    own = TerrainSettings(**original.run.settings["terrain"])
    for key, value in dump(region.terrain, exclude_unset=True).items():
        if value != getattr(own, key):
            raise InputError(
                f"terrain.{key} is {value}, but the model learned from factors made with "
                f"{getattr(own, key) or 'the default'}. Remove the setting."
            )
    return own


def _check_layer(region: Study, original: Original, name: str) -> None:
    theirs, ours = original.run.settings["layers"].get(name), region.layers.get(name)
    if theirs and not ours:
        raise InputError(
            f"the model needs the layer '{name}'. Add [layers.{name}], or give a layer that name."
        )
    if ours and not theirs:
        raise InputError(f"layers.{name}: the model takes this from the DEM. Rename the layer.")
    if not ours:
        return
    learnt = original.run.settings["available_layers"][name]
    pairs: dict[str, tuple[Any, Any]] = {"kind": (region.kind(name), learnt["kind"])}
    if ours.unit and learnt["unit"]:
        pairs["unit"] = ours.unit, learnt["unit"]
    if isinstance(ours, FileLayer) and "along" in theirs:
        pairs |= {key: (getattr(ours, key), theirs.get(key)) for key in ("along", "index")}
    for key, (given, wanted) in pairs.items():
        if given != wanted:
            raise InputError(
                f"layers.{name}: its {key} is {given or 'not set'}, but the model learned from one "
                f"whose {key} was {wanted or 'not set'}. Give a layer of the same meaning."
            )
