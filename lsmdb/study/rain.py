"""The `[rainfall.NAME]`, `[thresholds.NAME]` and `[scenarios.NAME]` tables of a study file."""

import datetime as dt
import re
from typing import Annotated, Literal, Self

from pydantic import Discriminator, Field, Tag, model_validator

from lsmdb.study.rain_source import RainSource
from lsmdb.study.sources import Section, file_or_shared
from lsmdb.terrain.catalogue import Factor

_NAME = re.compile(r"rain_(max_[1-9]\d*h|decay_[1-9]\d*d|[1-9]\d*[dh])(_relative)?")
RAIN_FACTORS = (
    Factor(
        "rain_<n>d", "Rain", "mm", "The sum over the n days until the cut-off.", "The rain record"
    ),
    Factor(
        "rain_<n>h", "Rain", "mm", "The sum over the n hours until the cut-off.", "The rain record"
    ),
    Factor(
        "rain_max_<n>h",
        "Rain",
        "mm",
        "The most rain in n hours that end in the last 24. Daily rain cannot give it.",
        "The rain record",
    ),
    Factor(
        "rain_decay_<n>d",
        "Rain",
        "mm",
        "Antecedent rain whose weight halves every n days, over the last 5 n days.",
        "The rain record",
    ),
    Factor(
        "rain_…_relative",
        "Rain",
        "share",
        "Any of these over the gauge's mean annual rain, which takes 300 days of readings.",
        "The rain record",
    ),
)


def is_rain(name: str) -> bool:
    return bool(_NAME.fullmatch(name))


class RainRule(Section):
    """How a place gets its rain, and how that falls into events."""

    method: Literal["nearest", "inverse_distance"] = "nearest"
    max_distance_m: float = Field(default=20_000, gt=0, le=1e6)
    completeness: float = Field(default=0.95, ge=0.5, le=1)
    warm_months: list[Annotated[int, Field(ge=1, le=12)]] = Field(default=[5, 6, 7, 8, 9])


class FileRain(RainSource, RainRule):
    pass


class SharedRain(RainRule):
    shared: str


Rainfall = Annotated[
    Annotated[FileRain, Tag("<file>")] | Annotated[SharedRain, Tag("<shared>")],
    Discriminator(file_or_shared),
]


class ThresholdSettings(Section):
    rainfall: str | None = None
    inventories: list[str] | None = Field(default=None, min_length=1)
    by: str | None = None
    probability: float = Field(default=0.05, gt=0, lt=1)


class Scenario(Section):
    model: str | None = None
    date: dt.date | None = None
    rain: dict[str, Annotated[float, Field(ge=0, le=1e5)]] = Field(default_factory=dict)
    rain_factor: float = Field(default=1, ge=0, le=100)
    layers: dict[str, str] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _changes_something(self) -> Self:
        if not (self.rain or self.layers or self.rain_factor != 1):
            raise ValueError("give 'rain', 'rain_factor' or 'layers'")
        return self

    def describe(self) -> str:
        changes = [f"{name} is {value:g} everywhere" for name, value in self.rain.items()]
        changes += [f"rain is scaled by {self.rain_factor:g}"] * (self.rain_factor != 1)
        changes += [f"{new} takes the place of {old}" for old, new in self.layers.items()]
        baseline = f"the map of {self.date}" if self.date else "the model's map"
        return f"As {baseline}, but {', and '.join(changes)}."
