"""From a study file to the graph of steps that the ledger keeps.

A step's settings hold only what changes its product. Files enter by checksum, never by path, so
moving a folder or renaming a model recomputes nothing.
"""

from typing import Any

from lsmdb.db.ledger import Step
from lsmdb.load.checksum import checksum, name_of
from lsmdb.study.inventories import FileInventory, SharedInventory
from lsmdb.study.layers import FileLayer, RecodedLayer
from lsmdb.study.schema import Study
from lsmdb.study.sources import Source
from lsmdb.terrain import catalogue

# The DEM's slope, which validation needs whatever the predictors are. No layer can have this name.
BASELINE_SLOPE = "(slope)"


class Graph:
    """The steps of a study, parents first."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self.steps: dict[str, Step] = {}
        self.sources: dict[str, Source] = {}  # the file that a step reads
        self.places: dict[str, str] = {}  # how an error names a step
        self._layer_steps: dict[str, str] = {}
        self._class_steps: dict[str, str] = {}
        self._layer_facts: dict[str, dict[str, str]] = {}
        self._inputs: dict[str, dict[str, str]] = {}

        grid = study.grid
        wanted = {"grid_crs": grid.crs, "resolution_m": grid.resolution_m}
        self._load("dem", "load_dem", "grid.dem", grid.dem, wanted)
        self._ground = {"dem": "dem"}
        if grid.boundary:
            boundary = {"kind": "boundary"}
            self._load("boundary", "load_shapes", "grid.boundary", grid.boundary, boundary)
            self._ground["boundary"] = "boundary"
        for name, inventory in study.inventories.items():
            self._inventory(name, inventory)
        self._duplicates("duplicates", list(study.inventories))
        for name in ["elevation", "slope", *study.layers, *grid.factors]:
            self._layer(name)
        self._run({name: self._model(name) for name in study.models})

    def _add(self, name: str, stage: str, settings: dict[str, Any], parents: dict[str, str]) -> str:
        self.steps[name] = Step(name, stage, settings, parents)
        return name

    def _load(
        self, name: str, stage: str, place: str, source: Source, more: dict[str, Any] | None = None
    ) -> str:
        sha256 = checksum(source)
        self.sources[name] = source
        self._inputs[place] = {"file": _file_names(source), "sha256": sha256}
        for_later = {"reference", "unit", "along", "filter", "counts_as"}
        options = _dump(source, exclude={"path", *for_later}, exclude_none=True)
        parents = {} if name == "dem" else {"dem": "dem"}
        return self._add(name, stage, options | (more or {}) | {"sha256": sha256}, parents)

    def _inventory(self, name: str, inventory: FileInventory | SharedInventory) -> None:
        records, place = f"records:{name}", f"inventories.{name}"
        if isinstance(inventory, SharedInventory):
            wanted = {"shared": inventory.shared, "kind": "landslide"}
            snapshot = self._add(f"snapshot:{name}", "snapshots", wanted, {})
            self._add(records, "records", {}, {"dem": "dem", "snapshot": snapshot})
        else:
            self._load(records, "load_inventory", place, inventory)
        rules = [rule for each in inventory.filter for rule in each.rules()]
        settings = {"filter": rules, "counts_as": inventory.counts_as}
        step = self._add(
            f"landslides:{name}", "landslides", settings, self._ground | {"records": records}
        )
        self.places[step] = place

    def _duplicates(self, step: str, inventories: list[str]) -> dict[str, str]:
        """As a parent, or nothing where all records are of one source."""
        settings = self.study.duplicates
        first = self.study.inventories[inventories[0]]
        is_one_source = (
            len(inventories) == 1 and isinstance(first, FileInventory) and not first.source
        )
        if not settings.find or (is_one_source and not settings.within_source):
            return {}
        parents = [f"{kind}:{name}" for name in inventories for kind in ("records", "landslides")]
        order = {"inventories": [name for name in self.study.inventories if name in inventories]}
        self._add(step, "duplicates", _dump(settings) | order, {name: name for name in parents})
        return {"duplicates": step}

    def _layer(self, name: str) -> str:
        """The step whose tiles hold a layer or factor."""
        if name in self._layer_steps:
            return self._layer_steps[name]
        layer = self.study.layer(name)
        if isinstance(layer, FileLayer):
            step, unit = self._file_layer(name, layer), layer.unit
            unit = unit or ("m" if layer.kind == "distance" else "")
        elif isinstance(layer, RecodedLayer):
            step, unit = self._recoded_layer(name, layer), layer.unit
        else:
            step, unit = self._factor(name), _known_factor(name).unit
        self._layer_steps[name] = step
        self._layer_facts[name] = {"kind": self.study.kind(name), "unit": unit}
        return step

    def _factor(self, name: str) -> str:
        if name == "elevation":
            return "dem"
        terrain = _dump(self.study.terrain, include=set(_known_factor(name).settings))
        settings = {"factor": name, "terrain": terrain}
        return self._add(f"factor:{name}", "terrain", settings, {"dem": "dem"})

    def _file_layer(self, name: str, layer: FileLayer) -> str:
        step, place = f"layer:{name}", f"layers.{name}"
        if layer.kind != "distance" and not layer.column:
            loaded = self._load(step, "load_raster", place, layer)
        else:
            loaded = self._load(f"shapes:{name}", "load_shapes", place, layer)
            parents = {"dem": "dem", "shapes": loaded}
            if layer.kind == "distance":
                flow = {} if layer.along == "straight" else {"flow": self.study.terrain.flow}
                self._add(step, "distance", {"along": layer.along} | flow, parents)
            else:
                self._add(step, "tiles", {}, parents)
        if layer.predictor_kind != "continuous":
            self._class_steps[name] = loaded
        return step

    def _recoded_layer(self, name: str, layer: RecodedLayer) -> str:
        source = self._layer(layer.source)
        rules: list[dict[str, Any]] = [
            {"class": member, "into": label}
            for label, members in (layer.merge or {}).items()
            for member in members
        ]
        rules += [
            {"class": label, "low": low, "high": high}
            for label, (low, high) in (layer.midpoints or {}).items()
        ]
        settings = {"method": layer.method, "rules": rules, "breaks": layer.breaks or []}
        by_class = layer.method in ("merge", "midpoints")
        parents = {"source_classes": self._class_steps[layer.source]} if by_class else {}
        classes = self._add(f"classes:{name}", "classes", settings, parents)
        self._class_steps[name] = classes
        self.places[classes] = f"layers.{name}"
        return self._add(f"layer:{name}", "tiles", {}, {"source": source, "classes": classes})

    def _model(self, name: str) -> dict[str, Any]:
        """Add a model's steps, and return its settings with their defaults."""
        study, grid, model = self.study, self.study.grid, self.study.models[name]
        predictors = study.predictors(name)
        inventories = model.inventories or list(study.inventories)
        layers = {f"layer:{each}": self._layer(each) for each in predictors}
        factors = [each for each in predictors if study.kind(each) == "categorical"]
        classes = {f"classes:{each}": self._class_steps[each] for each in factors}
        used = {f"landslides:{each}": f"landslides:{each}" for each in inventories}
        used |= self._duplicates(f"duplicates:{name}", inventories)
        known = {f"landslides:{each}": f"landslides:{each}" for each in study.inventories}
        dem = {"dem": "dem"}

        hull = {} if grid.boundary else {"hull_buffer_m": grid.hull_buffer_m}
        area = self._add(f"area:{name}", "searched_areas", hull, self._ground | used)
        may_have_gaps = {role: step for role, step in layers.items() if step.startswith("layer:")}
        mask = self._add(
            f"mask:{name}",
            "masks",
            {"map_searched_only": bool(grid.boundary) and not grid.map_beyond_boundary},
            dem | {"area": area} | known | may_have_gaps,
        )
        seed = {"seed": study.seed}
        samples = self._add(f"samples:{name}", "samples", seed, dem | {"mask": mask} | used)
        slope = {f"layer:{BASELINE_SLOPE}": self._factor("slope")}
        features = self._add(
            f"features:{name}", "features", {}, {"samples": samples} | layers | slope
        )
        reference = {
            each: layer.reference
            for each in factors
            if (layer := study.layer(each)) and layer.reference
        }
        settings = {"learner": model.learner, "predictors": predictors, "reference": reference}
        fit = self._add(
            f"fit:{name}",
            "fit",
            settings | seed | _dump(study.validation),
            {"samples": samples, "features": features} | classes,
        )
        scores = self._add(
            f"map:{name}", "predict", {}, dem | {"fit": fit, "mask": mask} | layers | classes
        )
        self._add(f"performance:{name}", "performance", {}, {"fit": fit})
        self._add(
            f"score_classes:{name}",
            "score_classes",
            {},
            dem | {"fit": fit, "map": scores, "samples": samples},
        )
        files = ", ".join(_origin(study.inventories[each]) for each in inventories)
        self.places |= dict.fromkeys((area, samples, fit), f"models.{name}, on {files}")
        return settings | {"inventories": inventories}

    def _run(self, models: dict[str, dict[str, Any]]) -> None:
        settings = _without_paths(_dump(self.study, by_alias=True, exclude_none=True)) | {
            "models": models,
            "model_order": list(models),  # jsonb keeps no order of keys
            "available_layers": self._layer_facts,
            "inputs": self._inputs,
        }
        parents = {name: name for name in self.steps}
        parents |= {f"layer:{name}": step for name, step in self._layer_steps.items()}
        parents |= {f"classes:{name}": step for name, step in self._class_steps.items()}
        self._add("run", "runs", settings, parents)


def _known_factor(name: str) -> catalogue.Factor:
    factor = catalogue.find(name)
    assert factor, "the study's schema admits known names only"
    return factor


def _dump(section: Any, **options: Any) -> dict[str, Any]:
    return dict(section.model_dump(mode="json", **options))


def _origin(inventory: FileInventory | SharedInventory) -> str:
    if isinstance(inventory, SharedInventory):
        return f"the shared inventory '{inventory.shared}'"
    return name_of(inventory)


def _file_names(source: Source) -> str:
    return ", ".join(path.name for path in source.path)


def _without_paths(settings: dict[str, Any]) -> dict[str, Any]:
    grid = settings["grid"]
    tables = [grid["dem"], grid.get("boundary", {})]
    for table in [*tables, *settings["inventories"].values(), *settings["layers"].values()]:
        table.pop("path", None)
    return settings
