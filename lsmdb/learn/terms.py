"""The terms of a fitted additive model. Each is plain data, and gives its share of the logit."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from lsmdb.learn.axis import Axis
from lsmdb.learn.columns import Classes

Z_95 = 1.959963984540054
_REPORTED_POINTS = 129


@dataclass(frozen=True)
class Line:
    """A straight line that is zero at the training mean, and goes on beyond the training range."""

    axis: Axis
    mean: float
    slope: float
    error: float

    def logits(self, values: np.ndarray) -> np.ndarray:
        return np.subtract(values, self.mean, dtype=np.float64) * self.slope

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
