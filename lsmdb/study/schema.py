"""The study file's tables, their defaults, and the checks between them."""

import re
from graphlib import CycleError, TopologicalSorter
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from lsmdb.errors import suggest
from lsmdb.study.inventories import DuplicateSettings, Inventory
from lsmdb.study.layers import BUILT_IN, FileLayer, Kind, Layer, RecodedLayer
from lsmdb.study.sources import Section, Source
from lsmdb.terrain import catalogue

# One factor for each property of the ground that the literature uses. docs/predictors.md compares.
DEFAULT_TERRAIN = (
    "slope",
    "northness",
    "eastness",
    "cross_curvature",
    "longitudinal_curvature",
    "log_catchment_area",
    "normalized_height",
    "tpi_500m",
    "elevation",
)


def _plain(name: str) -> str:
    if not re.fullmatch(r"\w([\w -]{0,58}\w)?", name):
        raise ValueError("a name is up to 60 letters, digits, underscores, hyphens and spaces")
    return name


def _printable(name: str) -> str:
    if not (name.isprintable() and name == name.strip() and 0 < len(name) <= 100):
        raise ValueError("a study's name is 1 to 100 characters, with no space at either end")
    return name


Name = Annotated[str, AfterValidator(_plain)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]


class GridSettings(Section):
    dem: Source
    crs: str | None = None
    resolution_m: Positive | None = None
    boundary: Source | None = None
    map_beyond_boundary: bool = False
    hull_buffer_m: Positive = 200.0
    factors: list[str] = Field(default_factory=list)


class TerrainSettings(Section):
    flow: Literal["dinf", "d8", "mfd"] = "dinf"
    channel_area_m2: Positive | None = None


class ModelSettings(Section):
    learner: Literal["glm", "gam"] = "gam"
    predictors: list[str] | None = Field(default=None, min_length=1)
    inventories: list[str] | None = Field(default=None, min_length=1)


class ValidationSettings(Section):
    folds: int = Field(default=5, ge=2, le=100)
    repeats: int = Field(default=5, ge=1, le=1000)


class Study(Section):
    name: Annotated[str, AfterValidator(_printable)]
    seed: int = Field(default=1, ge=0, lt=2**31)
    grid: GridSettings
    terrain: TerrainSettings = Field(default_factory=TerrainSettings)
    inventories: dict[Name, Inventory] = Field(min_length=1)
    duplicates: DuplicateSettings = Field(default_factory=DuplicateSettings)
    layers: dict[Name, Layer] = Field(default_factory=dict)
    models: dict[Name, ModelSettings] = Field(
        default_factory=lambda: {"gam": ModelSettings()}, min_length=1
    )
    validation: ValidationSettings = Field(default_factory=ValidationSettings)

    def layer(self, name: str) -> FileLayer | RecodedLayer | None:
        """What `name` stands for, or None for a terrain factor. A layer hides a factor."""
        if name in self.layers:
            return self.layers[name]
        return RecodedLayer.model_validate(BUILT_IN[name]) if name in BUILT_IN else None

    def kind(self, name: str) -> Kind:
        layer = self.layer(name)
        return layer.predictor_kind if layer else "continuous"

    def predictors(self, model: str) -> list[str]:
        """By default the terrain set and all layers, less those that a recoding replaces."""
        if chosen := self.models[model].predictors:
            return chosen
        replaced = {each.source for each in self.layers.values() if isinstance(each, RecodedLayer)}
        names = dict.fromkeys([*DEFAULT_TERRAIN, *self.layers])
        return [name for name in names if name not in replaced]

    @model_validator(mode="after")
    def _names_resolve(self) -> Self:
        for name in self.grid.factors:
            self._require_layer(name, "grid.factors")
        for model, settings in self.models.items():
            for name in settings.predictors or []:
                self._require_layer(name, f"models.{model}.predictors")
            for name in settings.inventories or []:
                if name not in self.inventories:
                    hint = suggest(name, self.inventories)
                    raise ValueError(f"models.{model}.inventories: no inventory '{name}'. {hint}")
            _require_distinct(settings.predictors or [], f"models.{model}.predictors")
            if self.layer(model) or catalogue.find(model):
                raise ValueError(f"models.{model}: a layer or factor has this name. Rename one")
        _require_distinct([name.casefold() for name in self.models], "models")
        return self

    @model_validator(mode="after")
    def _recodings_resolve(self) -> Self:
        sources = {}
        for name, layer in self.layers.items():
            if isinstance(layer, RecodedLayer):
                self._require_layer(layer.source, f"layers.{name}.from")
                sources[name] = [layer.source]
        try:
            TopologicalSorter(sources).prepare()
        except CycleError as error:
            name = error.args[1][0]
            raise ValueError(f"layers.{name} is recoded from itself. Give it a new name") from None
        for name, (source,) in sources.items():
            layer = self.layers[name]
            assert isinstance(layer, RecodedLayer)
            needs_classes = layer.method in ("merge", "midpoints")
            if needs_classes == (self.kind(source) == "continuous"):
                wanted = "a categorical or ordinal" if needs_classes else "a continuous"
                raise ValueError(
                    f"layers.{name}: '{layer.method}' needs {wanted} layer, "
                    f"and '{source}' is {self.kind(source)}"
                )
        return self

    def _require_layer(self, name: str, where: str) -> None:
        if not self.layer(name) and not catalogue.find(name):
            factors = [factor.name.replace("<r>", "500") for factor in catalogue.FACTORS]
            hint = suggest(name, [*self.layers, *factors, *BUILT_IN])
            raise ValueError(f"{where}: '{name}' is no layer and no terrain factor. {hint}")


def _require_distinct(names: list[str], where: str) -> None:
    if repeated := [name for index, name in enumerate(names) if name in names[:index]]:
        raise ValueError(f"{where}: '{repeated[0]}' stands twice. Remove one")
