"""The `[validation]` table of a study file."""

from typing import Literal, Self

from pydantic import Field, model_validator

from lsmdb.study.masks import Metres
from lsmdb.study.sources import Section

Scheme = Literal[
    "spatial",
    "random",
    "stratified",
    "blocks",
    "random_cells",
    "leave_area_out",
    "from_area",
    "leave_event_out",
    "from_event",
]
BY_AREA = {"leave_area_out", "from_area"}
BY_EVENT = {"leave_event_out", "from_event"}


class ValidationSettings(Section):
    folds: int = Field(default=5, ge=2, le=100)
    repeats: int = Field(default=5, ge=1, le=1000)
    schemes: list[Scheme] = Field(default_factory=lambda: ["spatial", "random"])  # type: ignore[arg-type]
    block_m: float | None = Field(default=None, ge=1, le=1e7)
    buffer_m: Metres = 0
    areas: str | None = None
    test_inventories: list[str] = Field(default_factory=list)

    @model_validator(mode="after")
    def _settings_fit_together(self) -> Self:
        if bool(self.block_m) != ("blocks" in self.schemes):
            raise ValueError("'block_m', the side of a square, and the scheme 'blocks' go together")
        if bool(self.areas) != bool(BY_AREA & {*self.schemes}):
            raise ValueError(
                "'areas', a layer of classes, goes together with the scheme 'leave_area_out' or 'from_area'"
            )
        return self
