"""The `[samples.NAME]` tables of a study file."""

from typing import Annotated, Literal, Self

from pydantic import Field, FiniteFloat, model_validator

from lsmdb.study.masks import Metres
from lsmdb.study.sources import Section, refuse

Share = Annotated[float, Field(ge=0, le=1)]
Count = Annotated[int, Field(ge=1, le=10**8, strict=True)]
_OF_CELLS = ("elevation", "areal_fraction", "centrality")


class Selection(Section):
    metric: Literal["elevation", "areal_fraction", "centrality", "area_m2", "compactness_deg"]
    min: FiniteFloat | None = None
    max: FiniteFloat | None = None
    min_quantile: Share | None = None
    max_quantile: Share | None = None

    @model_validator(mode="after")
    def _has_a_bound(self) -> Self:
        if self.model_fields_set == {"metric"}:
            raise ValueError("give 'min', 'max', 'min_quantile' or 'max_quantile'")
        return self

    def __str__(self) -> str:
        bounds = [
            f"{name.replace('_', ' ')} {value:g}"
            for name, value in self
            if isinstance(value, float)
        ]
        return f"{self.metric} with {' and '.join(bounds)}"


class Design(Section):
    mask: str | None = None
    masks_by: Literal["inventory", "source", "event"] | None = None
    masks: dict[str, str] = Field(default_factory=dict)
    limit_presences: bool = True

    cells: Literal["point", "touched", "covered"] | Count = "point"
    select: list[Selection] = Field(default_factory=list)
    remove_share: Share = 0
    remove_in: str | None = None

    ratio: float = Field(default=1, gt=0, le=10_000)
    absences: Literal["all"] | Count | None = None
    min_distance_m: Metres = 0
    max_distance_m: Metres | None = None
    spacing_m: Metres = 0
    strata: str | None = None
    draws: int | None = Field(default=None, ge=1, le=1000)

    dates: Literal["event", "whole_event", "wet_days", "any_day"] | None = None
    resolution: Literal["day", "hour"] = "day"
    same_day: bool = True
    min_day_rain_mm: Annotated[float, Field(gt=0, le=1000)] | None = None
    impute_dates: bool = False

    @model_validator(mode="after")
    def _settings_fit_together(self) -> Self:
        by_cell = [each.metric for each in self.select if each.metric in _OF_CELLS]
        faults = {
            "give 'mask' or 'masks', not both": self.mask and self.masks,
            "'masks' and 'masks_by' go together": bool(self.masks) != bool(self.masks_by),
            "give 'ratio' or 'absences', not both": {"ratio", "absences"} <= self.model_fields_set,
            "'remove_in' needs a 'remove_share'": self.remove_in
            and "remove_share" not in self.model_fields_set,
            "'max_distance_m' must be above 'min_distance_m'": (
                self.max_distance_m is not None and self.max_distance_m <= self.min_distance_m
            ),
            'to select cells, set cells = "touched", "covered" or a number': by_cell
            and self.cells == "point",
        }
        refuse(faults)
        return self

    @property
    def parts(self) -> dict[str, str]:
        """The mask of each event or source. One mask for all has the empty name."""
        return {"": self.mask} if self.mask else self.masks

    @property
    def asks_for_dates(self) -> bool:
        return bool(
            self.model_fields_set
            & {"dates", "resolution", "same_day", "min_day_rain_mm", "impute_dates"}
        )

    @property
    def least_rain_mm(self) -> float | None:
        """The filter on days, which holds for landslides and absences alike."""
        return self.min_day_rain_mm or (1.0 if self.dates == "wet_days" else None)

    def describe_dates(self) -> list[str]:
        spans = {
            "event": "from the start of each rain event to its last failure, in proportion to its landslides",
            "whole_event": "over each whole rain event, in proportion to its landslides",
            "wet_days": "on wet days of the whole period",
            "any_day": "on any day of the whole period, which makes rain alone look skilful",
        }
        sentences = {
            f"Absences are dated {spans[self.dates or 'event']}.": True,
            f"Both classes keep only days of {self.least_rain_mm or 0:g} mm or more.": self.least_rain_mm,
            "Missing dates were drawn from the known ones of their event.": self.impute_dates,
        }
        return [sentence for sentence, applies in sentences.items() if applies]

    def describe(self) -> list[str]:
        """Sentences for the report."""
        cells = {
            "point": "one point",
            "touched": "every cell that it touches",
            "covered": "every cell whose centre it covers",
        }.get(str(self.cells), f"up to {self.cells} of its cells, at random")
        amount = {None: f"{self.ratio:g} for each presence", "all": "every free cell"}.get(
            self.absences,  # type: ignore[arg-type]
            f"{self.absences} in all",
        )
        masks = ", ".join(
            f"{mask} for {part}" if part else mask for part, mask in self.parts.items()
        )
        limited = (
            "Landslides and absences" if self.limit_presences else "Absences, but not landslides,"
        )
        sentences = {
            f"Each landslide gives {cells}.": True,
            f"Selected by {'; '.join(map(str, self.select))}.": self.select,
            f"{self.remove_share:.0%} of the landslides{f' in {self.remove_in}' * bool(self.remove_in)} "
            "were removed, to simulate a biased inventory.": self.remove_share,
            f"Absences: {amount}{f', within each class of {self.strata}' * bool(self.strata)}.": True,
            f"{limited} lie in the mask {masks}.": masks,
            f"Absences lie at least {self.min_distance_m:g} m from landslides.": self.min_distance_m,
            f"Absences lie at most {self.max_distance_m or 0:g} m from a landslide.": self.max_distance_m,
            f"Absences lie at least {self.spacing_m:g} m apart.": self.spacing_m,
            f"Validation repeats on {self.draws} balanced draws from this pool.": self.draws,
        }
        return [sentence for sentence, applies in sentences.items() if applies]
