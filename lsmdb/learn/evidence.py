"""Weights of evidence: each predictor's classes are weighed on their own, and the weights added."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import isotonic_regression
from sklearn.utils.validation import check_is_fitted

from lsmdb.learn.additive import AdditiveClassifier
from lsmdb.learn.axis import Axis
from lsmdb.learn.base import require_integer
from lsmdb.learn.columns import Classes, Column, lacks_evidence
from lsmdb.learn.counts import Counts, Numbers, Summary, log_odds, tally
from lsmdb.learn.fitting import cautious_margin
from lsmdb.learn.model import AdditiveModel, stacked
from lsmdb.learn.terms import Factor, Steps, Term

_WEIGHTS = ["w_plus", "w_minus", "contrast", "studentised_contrast", "frequency_ratio"]
_COLUMNS = {"predictor": object, "label": object, "low": float, "high": float}
_COLUMNS |= {"samples": int, "landslides": int, **dict.fromkeys(_WEIGHTS, float)}


class WeightsOfEvidence(AdditiveClassifier):
    """The logit is the sample's log odds, plus W+ of the row's class in each predictor.

    That takes the predictors to be independent among landslides, and among absences.

    Parameters, beyond every learner's
    ----------------------------------
    bins : the most quantile bins of a number.
    reference : for any factor, the class whose effect is zero; by default its commonest.
    clamped : changes nothing, since the outer bins have no end.
    """

    name = "weights_of_evidence"

    def __init__(
        self,
        *,
        bins: int = 10,
        reference: Mapping[str, Any] | None = None,
        min_class_samples: int = 10,
        balance: bool = False,
        increasing: Sequence[str] | None = None,
        clamped: Sequence[str] | None = None,
        screen: Mapping[str, Any] | None = None,
    ) -> None:
        self.bins = bins
        self.reference = reference
        self.min_class_samples = min_class_samples
        self.balance = balance
        self.increasing = increasing
        self.clamped = clamped
        self.screen = screen

    def weights(self) -> pd.DataFrame:
        """A row for each class or bin, as counted in the training rows.

        predictor, label, low and high (of a bin), samples, landslides, w_plus, w_minus, contrast,
        studentised_contrast, frequency_ratio.
        """
        check_is_fitted(self)
        tables = []
        for name, term in self.model_.terms.items():
            names: dict[str, Any] = {"predictor": name}
            if isinstance(term, Steps):
                bounds = [term.axis.low, *term.edges, term.axis.high]
                labels = [f"{low:.4g} to {high:.4g}" for low, high in pairwise(bounds)]
                names |= {"label": labels, "low": bounds[:-1], "high": bounds[1:]}
            if isinstance(term, Factor):
                names["label"] = term.labels
            if isinstance(term, Steps | Factor):
                weights = _weights(np.array(term.samples), np.array(term.landslides))
                tables.append(pd.DataFrame(names | weights))
        return stacked(tables, _COLUMNS)

    def _fit_terms(
        self, summaries: Mapping[str, Summary], is_landslide: np.ndarray
    ) -> tuple[AdditiveModel, float]:
        intercept, terms = log_odds(is_landslide), dict[str, Term]()
        logits = np.zeros(len(is_landslide))
        for name, summary in summaries.items():
            if isinstance(summary, Counts):
                weights, variances = _w_plus(summary.samples, summary.landslides)
                reference = self._reference_of(name, summary)
                factor, shift = Factor.of(summary, reference, weights, np.diag(variances))
                terms[name], intercept = factor, intercept + shift
                logits += factor.logits(Classes(summary.codes, summary.labels))
            else:
                terms[name] = steps = self._steps(name, summary, is_landslide)
                logits += steps.logits(summary.values)
        model = AdditiveModel(intercept, terms, cautious_margin(len(is_landslide)))
        return model, _deviance(intercept + logits, is_landslide)

    def _deviance_rises(
        self, columns: Mapping[str, Column], is_landslide: np.ndarray
    ) -> dict[str, float]:
        # No weight depends on another predictor, so a refit only takes one away.
        weights = dict(self.model_.parts(columns, slice(None)))
        for name, term in self.model_.terms.items():
            if isinstance(term, Factor):
                weights[name] += _reference_weight(term)
        logits = sum(weights.values(), np.full(len(is_landslide), log_odds(is_landslide)))
        deviance = _deviance(logits, is_landslide)
        return {
            name: _deviance(logits - of, is_landslide) - deviance for name, of in weights.items()
        }

    def _steps(self, name: str, numbers: Numbers, is_landslide: np.ndarray) -> Steps:
        edges = _edges(numbers.values, int(self.bins), self.min_class_samples)
        counts = tally(edges.searchsorted(numbers.values), is_landslide, len(edges) + 1)
        samples, landslides = counts.sum(axis=0), counts[1]
        if increasing := name in (self.increasing or ()):
            firsts = isotonic_regression(landslides / samples, weights=samples).blocks[:-1]
            samples, landslides = np.add.reduceat([samples, landslides], firsts, axis=1)
            edges = edges[firsts[1:] - 1]
        weights, variances = _w_plus(samples, landslides)
        lacks = lacks_evidence(samples, landslides, self.min_class_samples)
        weights = np.where(lacks, np.maximum(weights, 0), weights)
        return Steps(
            Axis(numbers.low, numbers.high),
            numbers.deviation,
            numbers.median,
            edges.tolist(),
            (np.maximum.accumulate(weights) if increasing else weights).tolist(),
            np.sqrt(variances).tolist(),
            samples.tolist(),
            landslides.tolist(),
        )

    def _check_settings(self, factors: list[str]) -> None:
        super()._check_settings(factors)
        require_integer("bins", self.bins, least=2)


def _edges(values: np.ndarray, bins: int, min_samples: int) -> np.ndarray:
    """Edges at quantiles, midway between distinct values, that leave `min_samples` in each bin.

    A value that fills a bin alone, as zero rain may, is set apart from those on both sides.
    """
    distinct, counts = np.unique(values, return_counts=True)
    passed, bins = counts.cumsum(), min(bins, len(values))
    wanted = np.arange(1, bins) * len(values) / bins
    # Each quantile goes to the nearer end of its run of equal values.
    runs = passed.searchsorted(wanted)
    runs -= passed[runs] - wanted > counts[runs] / 2
    kept, below = [], 0
    for run in np.unique(runs.clip(0, len(distinct) - 2)):
        if min(passed[run] - below, len(values) - passed[run]) >= min_samples:
            kept.append(run)
            below = passed[run]
    low, high = distinct[:-1][kept], distinct[1:][kept]
    return np.minimum((low + high) / 2, np.nextafter(high, -np.inf))


def _log_ratio(
    landslides: np.ndarray, absences: np.ndarray, prior: float
) -> tuple[np.ndarray, np.ndarray]:
    """The log of each class's odds over the `prior` odds, and its variance.

    A class that lacks either outcome gains half a sample of the rarer one, and as many of the other
    as go with that at the prior odds.
    """
    added = (landslides * absences == 0) * 0.5 / min(prior, 1)
    odds = (landslides + added * prior) / (absences + added)
    return np.log(odds / prior), 1 / np.maximum(landslides, 0.5) + 1 / np.maximum(absences, 0.5)


def _w_plus(samples: np.ndarray, landslides: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    absences = samples - landslides
    return _log_ratio(landslides, absences, landslides.sum() / absences.sum())


def _weights(samples: np.ndarray, landslides: np.ndarray) -> dict[str, np.ndarray]:
    absences = samples - landslides
    total, others = landslides.sum(), absences.sum()
    plus, within = _w_plus(samples, landslides)
    minus, outside = _log_ratio(total - landslides, others - absences, total / others)
    studentised = (plus - minus) / np.sqrt(within + outside)
    ratio = (landslides / total) / (samples / samples.sum())
    weights = dict(zip(_WEIGHTS, (plus, minus, plus - minus, studentised, ratio), strict=True))
    return {"samples": samples, "landslides": landslides, **weights}


def _reference_weight(factor: Factor) -> float:
    """What turns a factor's effects, which are relative to its reference, into weights."""
    weights, _ = _w_plus(np.array(factor.samples), np.array(factor.landslides))
    # Only a class that lacks evidence has an effect above its weight, and never all of them.
    return float((weights - factor.effects).max())


def _deviance(logits: np.ndarray, is_landslide: np.ndarray) -> float:
    return float(2 * np.logaddexp(0, np.where(is_landslide, -logits, logits)).sum())
