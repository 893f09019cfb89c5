"""What the additive learners share: a score that is a sum of terms, and the ways to read them."""

from abc import abstractmethod
from collections.abc import Collection, Mapping
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from lsmdb.errors import InputError
from lsmdb.learn import readings
from lsmdb.learn.base import Classifier, require_among
from lsmdb.learn.columns import Classes, Column, label_of, read_classes, require_columns
from lsmdb.learn.counts import Counts, Numbers, Summary, log_odds
from lsmdb.learn.fitting import listed
from lsmdb.learn.model import AdditiveModel
from lsmdb.learn.terms import Curve, Factor, Line, NumberTerm


class AdditiveClassifier(Classifier):
    """A logistic model with one term for each predictor.

    Attributes after `fit`, beyond every learner's: `constants_`, the value of each number that never
    varied, and `deviance_explained_`, 1 − deviance / null deviance on the training rows.
    """

    reference: Mapping[str, Any] | None

    @abstractmethod
    def _fit_terms(
        self, summaries: Mapping[str, Summary], is_landslide: np.ndarray
    ) -> tuple[AdditiveModel, float]:
        """The model at the sample's own share of landslides, and its deviance."""

    @abstractmethod
    def _deviance_rises(
        self, columns: Mapping[str, Column], is_landslide: np.ndarray
    ) -> dict[str, float]:
        """How much the deviance grows without each predictor that has a term."""

    def logit_grid(
        self,
        columns: Mapping[str, np.ndarray],
        labels: Mapping[str, Mapping[int, str]],
        names: Collection[str],
    ) -> np.ndarray:
        """The float32 sum of the named predictors' terms, without the intercept.

        Otherwise as `score_grid`. Only the named predictors need grids. The sum of no terms is a
        single zero.
        """
        check_is_fitted(self)
        require_among(names, self.predictors_, "predictor")
        self._require_whole(names)
        return self._on_grid(self.model_.logits, columns, labels, names)

    def score_of(self, logits: np.ndarray) -> np.ndarray:
        """The scores for sums of all terms, in the same precision. NaN stays NaN."""
        check_is_fitted(self)
        return self.model_.score_of(np.asarray(logits))

    def contributions(self, X: Any) -> pd.DataFrame:
        """Each term's logit for each row. `score_of` turns a row's sum into its score."""
        check_is_fitted(self)
        frame = self._frame(X, reset=False)
        parts = self.model_.parts(self._columns(frame), slice(None))
        return pd.DataFrame(dict(parts), index=frame.index)

    def term_table(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        """A numeric predictor's values, from its least in training to its greatest, and logits.

        `np.interp` on them gives a clamped term to 0.0001 logits. A predictor without a term has
        one value twice.
        """
        term = self._number_term(name)
        self._require_whole([name])
        return term.points() if term else (np.full(2, self.constants_.get(name, 0.0)), np.zeros(2))

    def term_tables(self) -> list[dict[str, Any]]:
        """All terms as JSON look-up tables, each {"term", "first", "second"}.

        A term's logit is the sum over its entries of first × second, where a second of None is 1.
        A table is {"predictor", "classes": {label: logit}, "otherwise"}, or {"predictor", "values",
        "logits", "extends"}: points joined by straight lines, level beyond the ends unless it
        extends, which only a table of two points does.
        """
        check_is_fitted(self)
        return list(readings.term_tables(self.model_))

    def steepest_rise(self, name: str) -> float:
        """The value at which a curve rises fastest, within the middle 95 % of the samples.

        NaN if the curve never rises, is straight, or is about as steep at an end of that range:
        then it shows no threshold, and the value would only tell where the data stop.
        """
        term = self._number_term(name)
        return term.steepest_rise() if isinstance(term, Curve) else np.nan

    def effects(self) -> pd.DataFrame:
        """Each predictor's effect in logits, with its 95 % interval.

        A number has a row for each `value`. A factor has a row for each `label`, with `samples`,
        `landslides` and `lacks_evidence`, and is zero at its reference class.
        """
        check_is_fitted(self)
        return self.model_.effects()

    def odds_ratios(self, increments: Mapping[str, float] | None = None) -> pd.DataFrame:
        """predictor, label, increment, odds_ratio, lower, upper: ratios with 95 % intervals.

        A class is compared with its factor's reference. A number rises from its median by its
        increment, which by default is its standard deviation in training.
        """
        check_is_fitted(self)
        increments = increments or {}
        require_among(increments, self._numbers(self.factors_), "numeric predictor")
        for name, increment in increments.items():
            if not (isinstance(increment, Real) and 0 < abs(float(increment)) < np.inf):
                raise InputError(
                    f"The increment of '{name}' must be a number other than 0, not {increment!r}."
                )
        return readings.odds_ratios(self.model_, increments)

    def standardised_coefficients(self) -> pd.Series:
        """Logits per standard deviation, for the numbers whose term is a straight line."""
        check_is_fitted(self)
        lines = {name: term for name, term in self.model_.terms.items() if isinstance(term, Line)}
        return pd.Series({name: of.slope * of.deviation for name, of in lines.items()}, dtype=float)

    def class_contrasts(self) -> pd.DataFrame:
        """predictor, label, other_label, odds_ratio, lower, upper, p_value: Wald tests.

        There is a row for each pair of a factor's classes, unless one lacks evidence.
        """
        check_is_fitted(self)
        return readings.class_contrasts(self.model_)

    def deviance_importance(self, X: Any, y: Any) -> pd.Series:
        """The fall in deviance explained without each predictor, in percentage points.

        `X` and `y` are the training rows. The other terms are fitted again at their smoothing.
        """
        check_is_fitted(self)
        frame = self._frame(X, reset=False)
        require_columns(self._fitting_only(), frame.columns)
        is_landslide = np.ravel(y) == self.classes_[1]
        if len(is_landslide) != len(frame) or is_landslide.all() or not is_landslide.any():
            raise InputError("deviance_importance needs the X and y that the model was fitted on.")
        aside = {name: read_classes(name, frame[name]) for name in self._fitting_only()}
        return self.deviance_importance_of(self._columns(frame) | aside, is_landslide)

    def deviance_importance_of(
        self, given: Mapping[str, Column], is_landslide: np.ndarray
    ) -> pd.Series:
        """The same, on the rows that `fit_columns` had."""
        columns = {name: given[name] for name in (*self.kept_, *self._fitting_only())}
        rises = pd.Series(self._deviance_rises(columns, is_landslide), dtype=float)
        return 100 * rises.reindex(self.predictors_, fill_value=0.0) / _null_deviance(is_landslide)

    def _learn(
        self, columns: dict[str, Column], is_landslide: np.ndarray, places: np.ndarray | None
    ) -> None:
        summaries = self._summaries(columns, is_landslide)
        self.constants_: dict[str, float] = {}
        for name, column in columns.items():
            summary = summaries.get(name)
            if summary is None and not isinstance(column, Classes):
                self.constants_[name] = float(column[0])
            if summary is None or (isinstance(summary, Counts) and len(summary.labels) == 1):
                self.notes_.append(f"'{name}' is constant in the sample, and has no effect.")
        for name, wanted in (self.reference or {}).items():
            if isinstance(column := columns.get(name, np.empty(0)), Classes):
                require_among([label_of(wanted)], column.labels, f"'{name}' class")

        model, deviance = self._fit_terms(summaries, is_landslide)
        self.deviance_explained_ = 1 - deviance / _null_deviance(is_landslide)
        if self.balance:
            model = replace(model, intercept=model.intercept - log_odds(is_landslide))
        self.model_: AdditiveModel = model
        for name, term in model.terms.items():
            if isinstance(term, Factor):
                self._note_classes(name, term)

    def _scores(self, columns: Mapping[str, Column], rows: int) -> np.ndarray:
        return self.model_.scores(columns, rows)

    def _state(self) -> dict[str, Any]:
        return {
            "constants": dict(self.constants_),
            "deviance_explained": self.deviance_explained_,
            **self.model_.to_dict(),
        }

    def _restore(self, stored: Mapping[str, Any]) -> None:
        self.constants_ = dict(stored["constants"])
        self.deviance_explained_ = float(stored["deviance_explained"])
        self.model_ = AdditiveModel.from_dict(stored)

    def _check_settings(self, factors: list[str]) -> None:
        super()._check_settings(factors)
        if not isinstance(self.reference, Mapping | None):
            raise InputError("reference must map factors to classes, as in {'geology': 'granite'}.")
        require_among(self.reference or {}, factors, "factor")

    def _summaries(
        self, columns: Mapping[str, Column], is_landslide: np.ndarray
    ) -> dict[str, Summary]:
        """Of all columns but the constant numbers."""
        summaries: dict[str, Summary] = {}
        for name, column in columns.items():
            if isinstance(column, Classes):
                summaries[name] = Counts.of(column, is_landslide, self.min_class_samples)
            elif not (numbers := Numbers.of(column)).is_constant:
                summaries[name] = numbers
        return summaries

    def _reference_of(self, name: str, counts: Counts) -> int:
        reference = self.reference or {}
        if name in reference and (wanted := label_of(reference[name])) in counts.labels:
            return counts.labels.index(wanted)
        return int(counts.samples.argmax())

    def _note_classes(self, name: str, factor: Factor) -> None:
        wanted = label_of((self.reference or {}).get(name, factor.reference))
        if wanted != factor.reference:
            self.notes_.append(
                f"The reference class '{wanted}' of '{name}' has no sample, so "
                f"'{factor.reference}' takes its place."
            )
        if any(factor.lacks_evidence):
            self.notes_.append(
                f"Classes of '{name}' with too few samples to judge are scored no lower than its "
                f"average: {listed(np.compress(factor.lacks_evidence, factor.labels).tolist())}."
            )

    def _number_term(self, name: str) -> NumberTerm | None:
        check_is_fitted(self)
        require_among([name], self._numbers(self.factors_), "numeric predictor")
        term = self.model_.terms.get(name)
        return None if isinstance(term, Factor) else term

    def _require_whole(self, names: Collection[str]) -> None:
        for pair in self.model_.interactions.values():
            first, second = pair.predictors
            if (first in names) != (second in names):
                raise InputError(
                    f"'{first}' and '{second}' interact, so neither can be scored without the other."
                )


def _null_deviance(is_landslide: np.ndarray) -> float:
    landslides = np.count_nonzero(is_landslide)
    counts = np.array([landslides, len(is_landslide) - landslides])
    return float(-2 * counts @ np.log(counts / len(is_landslide)))
