"""The terms of a fitted additive model. Each is plain data, and gives its share of the logit."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from lsmdb.learn.axis import Axis
from lsmdb.learn.columns import Classes
from lsmdb.learn.splines import STEPS

Z_95 = 1.959963984540054
_REPORTED_POINTS = 129
# How far the middle of a straight piece in `points` may lie from the curve, in logits.
_POINTS_TOLERANCE = 4e-5
# A steepest rise must be this many times as steep as the curve at both ends of the data.
_LEAST_STEEPENING = 1.1


@dataclass(frozen=True)
class Line:
    """A straight line that is zero at the training mean.

    It goes on beyond the training range, unless it is `clamped`.
    """

    axis: Axis
    mean: float
    slope: float
    error: float
    clamped: bool = False

    def logits(self, values: np.ndarray) -> np.ndarray:
        if self.clamped:
            values = values.astype(np.float64, copy=False).clip(self.axis.low, self.axis.high)
        return np.subtract(values, self.mean, dtype=np.float64) * self.slope

    def points(self) -> tuple[np.ndarray, np.ndarray]:
        values = self.axis.values(2)
        return values, self.logits(values)

    def table(self) -> pd.DataFrame:
        values = self.axis.values(_REPORTED_POINTS)
        return _band(values, self.logits(values), np.abs(values - self.mean) * self.error)


@dataclass(frozen=True)
class Curve:
    """Effects and their standard errors at even steps along an axis, joined by straight lines.

    The effect averages zero over the training rows, and is level beyond their range.
    """

    axis: Axis
    effects: list[float]
    errors: list[float]
    # The first and the last of the straight pieces that hold the bulk of the training rows.
    supported: Sequence[int] = (0, STEPS - 1)

    @cached_property
    def _pieces(self) -> tuple[np.ndarray, np.ndarray]:
        effects = np.array(self.effects)
        slopes = np.diff(effects, append=effects[-1])
        return effects - slopes * np.arange(len(effects)), slopes

    def logits(self, values: np.ndarray) -> np.ndarray:
        # np.interp would search for each step, which takes ten times as long.
        offsets, slopes = self._pieces
        logits = self.axis.position(values, len(slopes) - 1)
        step = logits.astype(np.intp)
        logits *= slopes.take(step, mode="clip")
        logits += offsets.take(step, mode="clip")
        return logits

    def points(self) -> tuple[np.ndarray, np.ndarray]:
        """Values and effects, so close that straight lines in the predictor's unit join them."""
        values = self.axis.values(len(self.effects))
        if self.axis.width is not None:
            # A piece across the centre bends both ways, and its middle would not show it.
            values = np.union1d(values, [self.axis.centre])
        while True:
            effects, middles = self.logits(values), (values[:-1] + values[1:]) / 2
            strays = np.abs(self.logits(middles) - (effects[:-1] + effects[1:]) / 2)
            wanted = np.setdiff1d(middles[strays > _POINTS_TOLERANCE], values)
            if not len(wanted):
                return values, effects
            values = np.union1d(values, wanted)

    def steepest_rise(self) -> float:
        nodes = slice(self.supported[0], self.supported[1] + 2)
        values = self.axis.values(len(self.effects))[nodes]
        rates = np.diff(self.effects[nodes]) / np.diff(values)
        steepest = rates.argmax()
        # A rise that is lost in the table's own error is rounding.
        rises = rates[steepest] * (values[-1] - values[0]) > _POINTS_TOLERANCE
        if rises and rates[steepest] > _LEAST_STEEPENING * max(rates[0], rates[-1]):
            return float(values[steepest : steepest + 2].mean())
        return np.nan

    def table(self) -> pd.DataFrame:
        values = self.axis.values(_REPORTED_POINTS)
        errors = np.interp(values, self.axis.values(len(self.errors)), self.errors)
        return _band(values, self.logits(values), errors)


@dataclass(frozen=True)
class Factor:
    """One effect for each class seen in training, relative to the `reference` class.

    Any other class gets the `average` effect.
    """

    reference: str
    average: float
    labels: list[str]
    effects: list[float]
    lower: list[float]
    upper: list[float]
    samples: list[int]
    landslides: list[int]
    lacks_evidence: list[bool]

    @cached_property
    def _effect_of(self) -> dict[str, float]:
        return dict(zip(self.labels, self.effects, strict=True))

    def logits(self, classes: Classes) -> np.ndarray:
        effects = [self._effect_of.get(label, self.average) for label in classes.labels]
        return np.take(effects, classes.codes)

    def table(self) -> pd.DataFrame:
        return pd.DataFrame(
            {
                "label": self.labels,
                "effect": self.effects,
                "lower": self.lower,
                "upper": self.upper,
                "samples": self.samples,
                "landslides": self.landslides,
                "lacks_evidence": self.lacks_evidence,
            }
        )


Term = Line | Curve | Factor
_KINDS: dict[str, type[Term]] = {"line": Line, "curve": Curve, "factor": Factor}


def term_to_dict(term: Term) -> dict[str, Any]:
    return {"kind": type(term).__name__.lower(), **asdict(term)}


def term_from_dict(stored: Mapping[str, Any]) -> Term:
    fields = dict(stored)
    if "axis" in fields:
        fields["axis"] = Axis(**fields["axis"])
    return _KINDS[fields.pop("kind")](**fields)


def _band(values: np.ndarray, effects: np.ndarray, errors: np.ndarray) -> pd.DataFrame:
    lower, upper = effects - Z_95 * errors, effects + Z_95 * errors
    return pd.DataFrame({"value": values, "effect": effects, "lower": lower, "upper": upper})
