"""The steps that make named masks."""

from typing import Any

from lsmdb.errors import InputError, suggest
from lsmdb.pipeline.steps import inventories, layers
from lsmdb.pipeline.steps.graph import DEM, Graph, Parents, dump
from lsmdb.study.masks import Mask
from lsmdb.study.schema import Study
from lsmdb.study.sources import Source
from lsmdb.survey.osm_widths import CLASSES, CROPS, DEFAULT_BUFFERS_M, ROADS

_OF_SHAPES = ("path", "surveyed", "around")


def mask(graph: Graph, name: str) -> str:
    """The step that holds a named mask."""
    if f"region:{name}" not in graph.aliases:
        settings = graph.study.masks[name]
        step = _MaskSteps(graph, name).unbuffered()
        # A buffer around shapes is exact. Any other is measured between cells.
        if settings.buffer_m < 0 or (settings.buffer_m and settings.kind not in _OF_SHAPES):
            buffer = {"buffer_m": settings.buffer_m}
            _keep_beyond_land(graph, step)
            step = graph.add(f"buffered:{name}", "buffer", buffer, DEM | {"region": step})
        graph.aliases[f"region:{name}"] = step
    return graph.aliases[f"region:{name}"]


def says_where_was_searched(study: Study, name: str) -> bool:
    """False for a mask that only picks a kind of ground, such as all that is not flat."""
    settings = study.masks[name]
    answers = [says_where_was_searched(study, operand) for operand in settings.operands]
    if not answers:
        return settings.kind != "layer"
    return {"union": all(answers), "intersection": any(answers)}.get(settings.kind, answers[0])


def _keep_beyond_land(graph: Graph, name: str) -> None:
    """Shapes become cells only in tiles with land, unless a later step looks at the cells around."""
    step = graph.steps[name]
    if step.stage in ("regions", "tiles"):
        step.settings["beyond_land"] = True
        for parent in step.parents.values():
            _keep_beyond_land(graph, parent)


class _MaskSteps:
    def __init__(self, graph: Graph, name: str) -> None:
        self._graph, self._name, self._place = graph, name, f"masks.{name}"
        self._mask: Mask = graph.study.masks[name]

    def unbuffered(self) -> str:
        graph, settings = self._graph, self._mask
        grown: dict[str, Any] = {"buffer_m": max(settings.buffer_m, 0)}
        if settings.path:
            return self._region("shapes", {"shapes": self._file(settings.path)}, **grown)
        if settings.surveyed:
            return self._region(
                "shapes", {"surveys": inventories.surveys(graph, settings.surveyed)}, **grown
            )
        if settings.around:
            focus = {"focus": self._polygons(settings.focus)} if settings.focus else {}
            parents = self._landslides() | focus
            return self._region(settings.around, parents, by=settings.by, touched=True, **grown)
        if settings.layer:
            return self._of_layer(settings.layer)
        if settings.osm:
            return self._of_osm(settings.osm)
        if settings.watersheds:
            return self._of_watersheds()
        if settings.operands:
            return self._combined(settings.kind, [mask(graph, each) for each in settings.operands])
        return self._visible()

    def _add(self, kind: str, stage: str, settings: dict[str, Any], parents: Parents) -> str:
        return self._graph.add(f"{kind}:{self._name}", stage, settings, DEM | parents, self._place)

    def _region(self, method: str, parents: Parents, kind: str = "cells", **more: Any) -> str:
        plain = {"method": method, "buffer_m": 0, "touched": False, "widths_m": {}, "rules": []}
        return self._add(kind, "regions", plain | more, parents)

    def _combined(self, method: str, steps: list[str]) -> str:
        return self._region(method, {f"operand:{rank}": step for rank, step in enumerate(steps)})

    def _landslides(self) -> Parents:
        names = self._mask.inventories or self._graph.study.training_inventories
        return inventories.landslides(self._graph, self._place, names)

    def _load(self, stage: str, source: Source, settings: dict[str, Any]) -> str:
        return self._graph.load(f"file:{self._name}", stage, self._place, source, settings)

    def _file(self, source: Source, kind: str = "mask") -> str:
        if self._mask.classes and not self._mask.column:
            raise InputError(f"{self._place}: 'classes' needs the 'column' that holds them.")
        chosen = {"kind": kind, "column": self._mask.column, "keep": self._mask.classes}
        return self._load("load_shapes", source, chosen)

    def _polygons(self, source: Source) -> str:
        return self._load("load_shapes", source, {"kind": "numbered"})

    def _of_layer(self, name: str) -> str:
        parents = {"layer": layers.layer(self._graph, name)}
        if not self._mask.classes:
            return self._region("range", parents, min=self._mask.min, max=self._mask.max)
        parents["source_classes"] = layers.classes(self._graph, name)
        return self._region(
            "classes", parents, rules=[{"class": each} for each in self._mask.classes]
        )

    def _osm_classes(self, default: list[str]) -> list[str]:
        for each in [*(self._mask.classes or []), *self._mask.widths_m]:
            if each not in CLASSES:
                hint = suggest(each, CLASSES)
                raise InputError(f"{self._place}: '{each}' is no OpenStreetMap class here. {hint}")
        return self._mask.classes or default

    def _of_osm(self, source: Source) -> str:
        known = DEFAULT_BUFFERS_M | self._mask.widths_m
        widths = {each: known.get(each, 0) for each in self._osm_classes(list(known))}
        shapes = {"shapes": self._load("load_osm", source, {"keep": sorted(widths)})}
        if not self._mask.affected:
            return self._region("shapes", shapes, widths_m=widths, touched=True)
        # Without a distance of its own, the step takes the landslides' median length.
        parents = shapes | (self._landslides() if self._mask.grow_m is None else {})
        reach = self._region(
            "shapes", parents, "reach", widths_m=widths, buffer_m=self._mask.grow_m
        )
        built = {each: width for each, width in widths.items() if each not in CROPS}
        erased = self._region("shapes", shapes, "infrastructure", widths_m=built, touched=True)
        return self._combined("difference", [reach, erased])

    def _of_watersheds(self) -> str:
        if isinstance(source := self._mask.watersheds, Source):
            ids = self._add("watersheds", "tiles", {}, {"shapes": self._polygons(source)})
        else:
            ids = self._add("watersheds", "watersheds", {"area_m2": self._mask.area_km2 * 1e6}, {})
        parents = self._landslides() | {"layer": ids}
        if self._mask.neighbours:
            _keep_beyond_land(self._graph, ids)
            parents["neighbours"] = self._add("neighbours", "neighbours", {}, {"layer": ids})
        return self._region("watersheds", parents)

    def _visible(self) -> str:
        settings = self._mask
        if settings.tracks:
            lines = {"surveys": inventories.surveys(self._graph, settings.tracks)}
        elif settings.route:
            lines = {"shapes": self._file(settings.route, "lines")}
        else:
            assert settings.roads
            if settings.roads.path[0].suffix.lower() in (".pbf", ".osm"):
                roads = self._load(
                    "load_osm", settings.roads, {"keep": self._osm_classes(list(ROADS))}
                )
            else:
                roads = self._file(settings.roads, "lines")
            parents = self._landslides() | {"shapes": roads}
            lines = {
                "shapes": self._add(
                    "route", "route", {"alternatives": settings.alternatives}, parents
                )
            }
        view = {"eye_height_m", "range_m", "viewpoint_spacing_m", "least_view_angle_deg"}
        return self._add("cells", "viewshed", dump(settings, include=view), lines)
