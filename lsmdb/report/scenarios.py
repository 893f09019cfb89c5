"""What a scenario changes: its map, its difference from the baseline, and the ground that moves."""

import math
from dataclasses import dataclass

import numpy as np

from lsmdb.report import maps
from lsmdb.report.content import ModelContent, ScenarioContent

# One scale for all scenarios: stretched to fit, a slight change would look like a great one.
STEPS = (0.02, 0.1, 0.25)
# From the slightest change to the greatest. Blue and red stay apart under colour blindness.
FALLS, RISES = ("#a6d8f7", "#4393c3", "#124984"), ("#f9bf9b", "#d6604d", "#8a0b25")
# A baseline score at the very start of a class must not slip out of it in the subtraction.
ROUNDING = 1e-6


@dataclass(frozen=True)
class Change:
    scenario: ScenarioContent
    picture: str
    difference: str
    # Shares of the cells that have both scores, by what their class does. NaN if there are none.
    rises: float
    stays: float
    falls: float


def change(canvas: maps.Canvas, model: ModelContent, scenario: ScenarioContent) -> Change:
    known = np.isfinite(scenario.scores) & np.isfinite(scenario.difference)
    after = scenario.scores[known] + ROUNDING
    before = after - scenario.difference[known]
    moved = maps.class_ranks(model, after) - maps.class_ranks(model, before)
    cells = moved.size or math.nan
    return Change(
        scenario,
        picture=maps.class_picture(canvas, model, scenario.scores, {}),
        difference=_difference_picture(canvas, scenario.difference),
        rises=int(np.count_nonzero(moved > 0)) / cells,
        stays=int(np.count_nonzero(moved == 0)) / cells,
        falls=int(np.count_nonzero(moved < 0)) / cells,
    )


def _difference_picture(canvas: maps.Canvas, difference: np.ndarray) -> str:
    """Only unchanged ground shows the relief, whose shadows would pass for a greater change."""
    drawn = canvas.resample(difference)
    inks = {maps.UNSCORED: canvas.has_ground & np.isnan(drawn)}
    for step, fall, rise in zip(STEPS, FALLS, RISES, strict=True):
        inks |= {fall: drawn <= -step, rise: drawn >= step}
    return maps.relief(canvas, inks)
