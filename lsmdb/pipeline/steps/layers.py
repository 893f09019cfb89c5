"""The steps that make layers and terrain factors."""

from typing import Any

from lsmdb.pipeline.steps.graph import DEM, Graph, dump
from lsmdb.study.layers import DatedLayer, FileLayer, RecodedLayer
from lsmdb.terrain import catalogue


def layer(graph: Graph, name: str) -> str:
    """The step whose tiles hold a layer or factor."""
    if f"layer:{name}" not in graph.aliases:
        settings = graph.study.layer(name)
        if isinstance(settings, FileLayer):
            step = _from_file(graph, name, settings)
            unit = settings.unit or ("m" if settings.kind == "distance" else "")
        elif isinstance(settings, RecodedLayer):
            step, unit = _recoded(graph, name, settings), settings.unit
        elif isinstance(settings, DatedLayer):
            step, unit = list(versions(graph, name).values())[-1], settings.unit
        else:
            step, unit = factor(graph, name), _known_factor(name).unit
        graph.aliases[f"layer:{name}"] = step
        graph.layer_facts[name] = {"kind": graph.study.kind(name), "unit": unit}
    return graph.aliases[f"layer:{name}"]


def versions(graph: Graph, name: str) -> dict[str, str]:
    """The step of each version of a dated layer, by its date, the earliest first."""
    settings = graph.study.layer(name)
    assert isinstance(settings, DatedLayer)
    sources = {str(date): source for date, source in sorted(settings.versions.items())}
    if graph.study.kind(name) != "categorical":
        return {date: layer(graph, source) for date, source in sources.items()}
    every = {f"version:{date}": classes(graph, source) for date, source in sources.items()}
    steps = {}
    for date, source in sources.items():
        table = graph.aliases[f"classes:{name}"] = graph.add(
            f"classes:{name}:{date}",
            "classes",
            {"method": "align", "rules": [], "breaks": []},
            every | {"source_classes": classes(graph, source)},
        )
        steps[date] = graph.add(
            f"layer:{name}:{date}", "tiles", {}, {"source": layer(graph, source), "classes": table}
        )
    return steps


def classes(graph: Graph, name: str) -> str:
    """The step that lists a layer's classes."""
    layer(graph, name)
    return graph.aliases[f"classes:{name}"]


def factor(graph: Graph, name: str) -> str:
    if name == "elevation":
        return "dem"
    terrain = dump(graph.study.terrain, include=set(_known_factor(name).settings))
    return graph.add(f"factor:{name}", "terrain", {"factor": name, "terrain": terrain}, DEM)


def _known_factor(name: str) -> catalogue.Factor:
    found = catalogue.find(name)
    assert found, "a study's names have been checked"
    return found


def _from_file(graph: Graph, name: str, settings: FileLayer) -> str:
    step, place = f"layer:{name}", f"layers.{name}"
    if settings.kind != "distance" and not settings.column:
        loaded = graph.load(step, "load_raster", place, settings)
    else:
        loaded = graph.load(f"shapes:{name}", "load_shapes", place, settings)
        parents = DEM | {"shapes": loaded}
        if settings.kind == "distance":
            flow = {} if settings.along == "straight" else {"flow": graph.study.terrain.flow}
            graph.add(step, "distance", {"along": settings.along} | flow, parents, place)
        else:
            graph.add(step, "tiles", {}, parents)
    if settings.predictor_kind != "continuous":
        graph.aliases[f"classes:{name}"] = loaded
    return step


def _recoded(graph: Graph, name: str, settings: RecodedLayer) -> str:
    source = layer(graph, settings.source)
    rules: list[dict[str, Any]] = [
        {"class": member, "into": label}
        for label, members in (settings.merge or {}).items()
        for member in members
    ]
    rules += [
        {"class": label, "low": low, "high": high}
        for label, (low, high) in (settings.midpoints or {}).items()
    ]
    by_class = settings.method in ("merge", "midpoints")
    table = graph.aliases[f"classes:{name}"] = graph.add(
        f"classes:{name}",
        "classes",
        {"method": settings.method, "rules": rules, "breaks": settings.breaks or []},
        {"source_classes": classes(graph, settings.source)} if by_class else {},
        f"layers.{name}",
    )
    return graph.add(f"layer:{name}", "tiles", {}, {"source": source, "classes": table})
