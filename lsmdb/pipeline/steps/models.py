"""The steps from a model's samples to its map and summaries."""

from typing import Any

from lsmdb.pipeline.steps import inventories, layers
from lsmdb.pipeline.steps.graph import DEM, Graph, dump
from lsmdb.pipeline.steps.samples import add_sample
from lsmdb.study.designs import Design

# The DEM's slope, which validation needs whatever the predictors are. No layer can have this name.
BASELINE_SLOPE = "(slope)"


def add_model(graph: Graph, name: str) -> dict[str, Any]:
    """Returns the model's settings with their defaults."""
    study, grid, model = graph.study, graph.study.grid, graph.study.models[name]
    predictors = study.predictors(name)
    names = model.inventories or list(study.inventories)
    design_name = study.design(name)
    design = study.samples[design_name] if design_name else Design()
    place = (
        f"models.{name}, on {', '.join(inventories.origin(study.inventories[n]) for n in names)}"
    )

    def add(kind: str, stage: str, settings: dict[str, Any], parents: dict[str, str]) -> str:
        return graph.add(f"{kind}:{name}", stage, settings, parents, place)

    grids = {f"layer:{each}": layers.layer(graph, each) for each in predictors}
    factors = [each for each in predictors if study.kind(each) == "categorical"]
    classes = {f"classes:{each}": layers.classes(graph, each) for each in factors}
    used = inventories.landslides(graph, name, names)

    hull = {} if grid.boundary else {"hull_buffer_m": grid.hull_buffer_m}
    area = add("area", "searched_areas", hull, graph.ground | used)
    may_have_gaps = {role: step for role, step in grids.items() if step.startswith("layer:")}
    clipped = {"map_searched_only": bool(grid.boundary) and not grid.map_beyond_boundary}
    mask = add("mask", "masks", clipped, DEM | {"area": area} | may_have_gaps)

    inputs = grids | {f"layer:{BASELINE_SLOPE}": layers.factor(graph, "slope")}
    tables = {}
    for prefix, drawn in (("", design), ("common_", Design())):
        samples = tables[f"{prefix}samples"] = add_sample(graph, name, used, drawn, prefix)
        tables[f"{prefix}features"] = add(
            f"{prefix}features", "features", {}, {"samples": samples} | inputs
        )

    reference = {
        each: layer.reference
        for each in factors
        if (layer := study.layer(each)) and layer.reference
    }
    settings = {"learner": model.learner, "predictors": predictors, "reference": reference}
    validation = dump(study.validation) | {"seed": study.seed, "draws": design.draws}
    fit = add("fit", "fit", settings | validation, tables | classes)
    ground = {"mask": mask, "sample_masks": f"common_sample_masks:{name}"}
    scores = add("map", "predict", {}, DEM | {"fit": fit} | ground | grids | classes)
    add("performance", "performance", {}, {"fit": fit})
    tested = {"fit": fit, "map": scores, "common_samples": tables["common_samples"]}
    add("score_classes", "score_classes", {}, DEM | tested)
    return settings | {
        "inventories": names,
        "sample": design_name,
        "masks": list(dict.fromkeys(filter(None, [*design.parts.values(), design.remove_in]))),
        "design_notes": design.describe(),
    }
