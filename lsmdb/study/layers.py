"""The `[layers.NAME]` tables of a study file."""

import datetime as dt
from itertools import pairwise
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Discriminator, Field, FiniteFloat, Tag, model_validator

from lsmdb.study.sources import Section, Source
from lsmdb.terrain.catalogue import Factor

Kind = Literal["continuous", "ordinal", "categorical"]


class FileLayer(Source):
    """A raster or vector file."""

    kind: Literal["continuous", "ordinal", "categorical", "distance"]
    column: str | None = None
    order: list[str] | None = Field(default=None, min_length=2)
    reference: str | None = None
    unit: str = ""
    along: Literal["straight", "uphill", "downhill"] = "straight"
    index: Literal["normalized_difference", "band_ratio", "spectral_angle"] | None = None
    bands: list[int | str] | None = None
    spectrum: list[FiniteFloat] | None = None

    @model_validator(mode="before")
    @classmethod
    def _indices_are_continuous(cls, value: Any) -> Any:
        has_index = isinstance(value, dict) and "index" in value
        return {"kind": "continuous"} | value if has_index else value

    @model_validator(mode="after")
    def _settings_fit_together(self) -> Self:
        needs = {
            "order": (self.kind == "ordinal", 'kind = "ordinal"'),
            "reference": (self.kind == "categorical", 'kind = "categorical"'),
            "along": (self.kind == "distance", 'kind = "distance"'),
            "index": (self.kind == "continuous", 'kind = "continuous"'),
            "column": (self.kind != "distance", "a kind other than distance"),
            "band": (self.kind != "distance" and not self.index, "a plain raster layer"),
            "bands": (bool(self.index), "an 'index'"),
            "spectrum": (self.index == "spectral_angle", 'index = "spectral_angle"'),
        }
        for setting, (fits, wanted) in needs.items():
            if setting in self.model_fields_set and not fits:
                raise ValueError(f"'{setting}' goes with {wanted} only")
        count = len(self.bands or [])
        if self.index == "spectral_angle":
            if count < 2 or count != len(self.spectrum or []) or not any(self.spectrum or []):
                raise ValueError("give two or more 'bands', and a 'spectrum' with a value for each")
        elif self.index and count != 2:
            raise ValueError(f"{self.index} needs two 'bands', such as bands = [8, 4]")
        return self

    @property
    def predictor_kind(self) -> Kind:
        return "continuous" if self.kind == "distance" else self.kind


class RecodedLayer(Section):
    """Another layer or a terrain factor, recoded in one of four ways."""

    source: str = Field(alias="from")
    merge: dict[str, list[str]] | None = Field(default=None, min_length=1)
    breaks: list[FiniteFloat] | None = Field(default=None, min_length=1, max_length=100)
    sectors: Literal[True] | None = None
    midpoints: Annotated[
        dict[str, tuple[FiniteFloat, FiniteFloat]] | None,
        BeforeValidator(lambda value: {} if value is True else value),
    ] = None
    reference: str | None = None
    unit: str = ""

    @model_validator(mode="after")
    def _one_method(self) -> Self:
        if len(self._methods) != 1:
            raise ValueError("give one of 'merge', 'breaks', 'sectors' and 'midpoints'")
        if any(low >= high for low, high in pairwise(self.breaks or [])):
            raise ValueError("'breaks' must rise, such as [5, 15, 25]")
        if self.reference and self.method == "midpoints":
            raise ValueError("midpoints are numbers, so they have no 'reference' class")
        return self

    @property
    def _methods(self) -> list[str]:
        names = ("merge", "breaks", "sectors", "midpoints")
        return [name for name in names if getattr(self, name) is not None]

    @property
    def method(self) -> str:
        return self._methods[0]

    @property
    def predictor_kind(self) -> Kind:
        return "continuous" if self.method == "midpoints" else "categorical"


class DatedLayer(Section):
    """Other layers, each valid from its date until the next one's."""

    versions: dict[dt.date, str] = Field(min_length=1)
    reference: str | None = None
    unit: str = ""


def _form(value: Any) -> str:
    if isinstance(value, DatedLayer) or (isinstance(value, dict) and "versions" in value):
        return "<dated>"
    recoded = isinstance(value, RecodedLayer) or (isinstance(value, dict) and "from" in value)
    return "<recoded>" if recoded else "<file>"


Layer = Annotated[
    Annotated[FileLayer, Tag("<file>")]
    | Annotated[RecodedLayer, Tag("<recoded>")]
    | Annotated[DatedLayer, Tag("<dated>")],
    Discriminator(_form),
]

# Recodings that every study can name without declaring them.
BUILT_IN = {"aspect_sector": {"from": "aspect", "sectors": True}}

_RECODING = "Recoding"
RECODINGS = (
    Factor(
        "aspect_sector",
        _RECODING,
        "classes",
        "The aspect in eight sectors of 45°, the first centred on north, and a ninth class for "
        "flat ground. `sectors = true` does the same for any layer of directions.",
        "Compass points",
    ),
    Factor(
        "merge",
        _RECODING,
        "classes",
        "Joins classes by a table of new names. A class that the table does not name stays.",
        "The study file",
    ),
    Factor(
        "breaks",
        _RECODING,
        "classes",
        "Cuts a continuous layer into classes. A value on a break belongs to the class above it.",
        "The study file",
    ),
    Factor(
        "midpoints",
        _RECODING,
        "as the ranges",
        "Gives each class the middle of its range, from a label such as 10-30 cm or from a table.",
        "The study file",
    ),
)
