"""The `[masks.NAME]` tables of a study file."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, FiniteFloat, model_validator

from lsmdb.errors import suggest
from lsmdb.study.sources import Section, Source, as_list, refuse

Metres = Annotated[float, Field(ge=0, le=1e6)]
Names = Annotated[list[str], BeforeValidator(as_list), Field(min_length=1)]

# The key that gives a mask its kind, and the other keys that go with it.
_VIEW = {"eye_height_m", "range_m", "viewpoint_spacing_m", "least_view_angle_deg"}
KINDS = {
    "path": {"column", "classes", "crs", "encoding"},
    "surveyed": set(),
    "layer": {"classes", "min", "max"},
    "around": {"inventories", "by", "focus"},
    "osm": {"classes", "widths_m", "affected", "grow_m", "inventories"},
    "watersheds": {"area_km2", "neighbours", "inventories"},
    "route": {"column", "classes", *_VIEW},
    "tracks": _VIEW,
    "roads": {"column", "classes", "alternatives", "inventories", *_VIEW},
    "union": set(),
    "intersection": set(),
    "difference": set(),
}


class Mask(Section):
    path: Source | None = None
    surveyed: str | None = None
    layer: str | None = None
    around: Literal["landslides", "hulls"] | None = None
    osm: Source | None = None
    watersheds: Literal[True] | Source | None = None
    route: Source | None = None
    tracks: str | None = None
    roads: Source | None = None
    union: Names | None = None
    intersection: Names | None = None
    difference: Names | None = None

    buffer_m: float = Field(default=0, ge=-1e6, le=1e6)
    inventories: Names | None = None
    column: str | None = None
    classes: Names | None = None
    min: FiniteFloat | None = None
    max: FiniteFloat | None = None
    by: Literal["inventory", "source", "event"] | None = None
    focus: Source | None = None
    widths_m: dict[str, Metres] = Field(default_factory=dict)
    affected: bool = False
    grow_m: Metres | None = None
    area_km2: float = Field(default=5, gt=0, le=1e6)
    neighbours: bool = True
    alternatives: int = Field(default=2, ge=0, le=10)
    eye_height_m: float = Field(default=1.75, gt=0, le=1e4)
    range_m: float = Field(default=1000, gt=0, le=1e5)
    viewpoint_spacing_m: float = Field(default=200, ge=1, le=1e5)
    least_view_angle_deg: float = Field(default=91, ge=0, lt=180)

    @model_validator(mode="before")
    @classmethod
    def _gather_the_file(cls, value: Any) -> Any:
        """As in other tables, a file's own settings may stand beside its path."""
        if not isinstance(value, dict) or "path" not in value:
            return value
        own = {
            key: item for key, item in value.items() if key in ("path", "crs", "encoding", "layer")
        }
        return {key: item for key, item in value.items() if key not in own} | {"path": own}

    @model_validator(mode="after")
    def _settings_fit_together(self) -> Self:
        given = self.model_fields_set
        if len(given & set(KINDS)) != 1:
            raise ValueError(f"give exactly one of {', '.join(KINDS)}")
        if stray := given - KINDS[self.kind] - {self.kind, "buffer_m"}:
            hint = suggest("", sorted({"buffer_m", *KINDS[self.kind]}))
            raise ValueError(f"'{min(stray)}' does not go with '{self.kind}'. {hint}")
        is_range = self.min is not None or self.max is not None
        faults = {
            "give either 'classes', or 'min' or 'max'": self.layer
            and is_range == bool(self.classes),
            "'min' is above 'max'": self.min is not None
            and self.max is not None
            and self.min > self.max,
            "'column' needs 'classes', the values to keep": self.column and not self.classes,
            "give the 'buffer_m' around the landslides": self.around == "landslides"
            and self.buffer_m <= 0,
            "'by' and 'focus' go with around = \"hulls\"": self.around != "hulls"
            and (self.by or self.focus),
            "'grow_m' goes with affected = true": self.grow_m is not None and not self.affected,
        }
        refuse(faults)
        return self

    @property
    def kind(self) -> str:
        return next(kind for kind in KINDS if kind in self.model_fields_set)

    @property
    def operands(self) -> list[str]:
        return self.union or self.intersection or self.difference or []
