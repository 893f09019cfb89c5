"""Maps of where samples may fall and where they fell, drawn over the page's one relief picture."""

from dataclasses import dataclass

import pandas as pd

from lsmdb.report.content import ModelContent, ReportContent
from lsmdb.report.maps import Canvas, thinned
from lsmdb.report.svg import dots

FREE, KEPT_CLEAR, MASK = "#b5d9f5", "#f8d878", "#cdb8f0"
# Of each kind. More would hide the ground that the map is about.
DESIGN_DOTS, MASK_DOTS = 800, 300


@dataclass(frozen=True)
class Dots:
    presences: str
    absences: str
    is_thinned: bool


@dataclass(frozen=True)
class DesignMap:
    tint: str
    dots: Dots


@dataclass(frozen=True)
class MaskMap:
    name: str
    tint: str
    dots: Dots
    area_km2: float
    models: list[str]


def design_map(canvas: Canvas, model: ModelContent) -> DesignMap:
    return DesignMap(
        tint=canvas.tint({KEPT_CLEAR: model.searched, FREE: model.landslide_free}),
        dots=_dots(canvas, [model], DESIGN_DOTS),
    )


def mask_maps(canvas: Canvas, content: ReportContent) -> list[MaskMap]:
    result = []
    for name, cells in content.masks.items():
        users = [model for model in content.models if name in model.masks]
        result.append(
            MaskMap(
                name=name,
                tint=canvas.tint({MASK: cells}),
                dots=_dots(canvas, users, MASK_DOTS),
                area_km2=content.masks_km2[name],
                models=[model.name for model in users],
            )
        )
    return result


def _dots(canvas: Canvas, models: list[ModelContent], limit: int) -> Dots:
    """The samples of all these models. One that several share is drawn once."""
    if not models:
        return Dots("", "", is_thinned=False)
    samples = pd.concat(model.samples[["is_landslide", "x", "y"]] for model in models)
    samples = samples.drop_duplicates()
    groups = samples[samples["is_landslide"]], samples[~samples["is_landslide"]]
    presences, absences = (dots(*canvas.locate(thinned(group, limit))) for group in groups)
    return Dots(presences, absences, is_thinned=max(map(len, groups)) > limit)
