"""`glm` and `gam` behind scikit-learn's classifier interface."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data
from threadpoolctl import ThreadpoolController

from lsmdb.errors import InputError, suggest
from lsmdb.learn.blocks import Block, CurveBlock, FactorBlock, LineBlock
from lsmdb.learn.columns import (
    Classes,
    Column,
    decode_classes,
    holds_classes,
    is_value,
    label_of,
    read_classes,
    read_numbers,
    require_columns,
)
from lsmdb.learn.fitting import fit_blocks
from lsmdb.learn.model import AdditiveModel
from lsmdb.learn.terms import Curve, Factor, Line

_FORMAT = 1
# More classes than this mean that an identifier or a measurement was taken for a factor.
_MAX_CLASSES = 1000
# A curve that may not overshoot needs closer knots for the same bend. With 10 splines, a threshold
# in skewed rain comes out far too low.
_SPLINES, _INCREASING_SPLINES = 10, 30


class AdditiveClassifier(ClassifierMixin, BaseEstimator, ABC):
    """A logistic model with one term for each predictor.

    Category, string and boolean columns of a frame are factors. The columns of an array are
    numbers, named x0, x1, … The greater of the two values in `y` marks a landslide.

    Attributes after `fit`: `model_`, `predictors_`, `classes_`, `n_iter_`, `constants_`, the value
    of each number that never varied, and `notes_`, sentences on whatever the data left uncertain.
    """

    name: ClassVar[str]
    _shrinks_classes: ClassVar[bool]
    reference: Mapping[str, Any] | None
    min_class_samples: int
    balance: bool
    warm_start: bool
    increasing: Sequence[str] | None
    clamped: Sequence[str] | None

    @abstractmethod
    def _number_block(self, name: str, values: np.ndarray, distinct: np.ndarray) -> Block:
        """The block for a numeric predictor."""

    def _fixed_smoothing(self) -> dict[str, float]:
        return {}

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def fit(self, X: Any, y: Any) -> Self:
        """Learn scaling, knots, smoothing and effects from these rows alone."""
        self.__dict__.pop("model_", None)
        frame = self._frame(X, reset=True)
        self.predictors_: list[str] = list(frame.columns)
        is_landslide = self._outcome(y, len(frame))
        factors = [name for name, series in frame.items() if holds_classes(series)]
        self._check_settings(factors)

        blocks: dict[str, Block] = {}
        self.notes_: list[str] = []
        self.constants_: dict[str, float] = {}
        for name, column in self._columns(frame, factors).items():
            if isinstance(column, Classes):
                blocks[name] = self._factor_block(name, column, is_landslide)
                is_constant = not len(blocks[name].design)
            else:
                distinct = np.unique(column)
                is_constant = bool(distinct[-1] - distinct[0] <= 1e-13 * abs(distinct[0]))
                if is_constant:
                    self.constants_[name] = float(distinct[0])
                else:
                    blocks[name] = self._number_block(name, column, distinct)
            if is_constant:
                self.notes_.append(f"'{name}' is constant in the sample, and has no effect.")

        start = getattr(self, "_fit", None) if self.warm_start else None
        # BLAS threads slow down matrices this small, and their number would change the rounding.
        with _thread_pools().limit(limits=1, user_api="blas"):
            fit = fit_blocks(blocks, is_landslide, self._fixed_smoothing(), start)
        self._fit, self.model_, self.n_iter_ = fit, fit.model, fit.iterations
        if self.balance:
            odds = is_landslide.sum() / (~is_landslide).sum()
            self.model_ = replace(fit.model, intercept=fit.model.intercept - float(np.log(odds)))
        self.notes_ += fit.notes
        if self.classes_.dtype.kind not in "biuf":
            self.notes_.append(
                f"Scores and effects are those of '{self.classes_[1]}', the later label."
            )
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """One minus the score, and the score. A frame's columns are matched by name."""
        factors = self._factors()
        frame = self._frame(X, reset=False)
        scores = self.model_.scores(self._columns(frame, factors), len(frame))
        return np.stack([1 - scores, scores]).T

    def predict(self, X: Any) -> np.ndarray:
        is_landslide = self.predict_proba(X)[:, 1] > 0.5
        return self.classes_[is_landslide.astype(int)]

    def score_grid(
        self, columns: Mapping[str, np.ndarray], labels: Mapping[str, Mapping[int, str]]
    ) -> np.ndarray:
        """Float32 scores for grids of one shape; NaN wherever a predictor has no value.

        A factor's grid holds integer codes, and `labels[name]` gives each code's class.
        """
        check_is_fitted(self)
        return self._on_grid(self.model_.scores, columns, labels, self.predictors_)

    def logit_grid(
        self,
        columns: Mapping[str, np.ndarray],
        labels: Mapping[str, Mapping[int, str]],
        names: Collection[str],
    ) -> np.ndarray:
        """The float32 sum of the named terms, without the intercept; otherwise as `score_grid`.

        Only the named predictors need grids. The sum of no terms is a single zero.
        """
        check_is_fitted(self)
        _require_among(names, self.predictors_, "predictor")
        return self._on_grid(self.model_.logits, columns, labels, names)

    def score_of(self, logits: np.ndarray) -> np.ndarray:
        """The scores for sums of all terms, in the same precision. NaN stays NaN."""
        check_is_fitted(self)
        return self.model_.score_of(np.asarray(logits))

    def term_table(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        """A numeric predictor's values, from its least in training to its greatest, and logits.

        `np.interp` on them gives a clamped term to 0.0001 logits. A constant has its value twice.
        """
        term = self._number_term(name)
        return term.points() if term else (np.full(2, self.constants_[name]), np.zeros(2))

    def steepest_rise(self, name: str) -> float:
        """The value at which a curve rises fastest, within the middle 95 % of the samples.

        NaN if the curve never rises, is straight, or is about as steep at an end of that range:
        then it shows no threshold, and the value would only tell where the data stop.
        """
        term = self._number_term(name)
        return term.steepest_rise() if isinstance(term, Curve) else np.nan

    def effects(self) -> pd.DataFrame:
        """Each predictor's effect in logits, with its 95 % interval.

        A curve has a row for each `value`, and averages zero over the sample. A factor has a row
        for each `label`, with `samples`, `landslides` and `lacks_evidence`, and is zero at its
        reference class.
        """
        check_is_fitted(self)
        return self.model_.effects()

    def lacking_evidence(self, name: str, labels: Iterable[str]) -> list[str]:
        """Those of a factor's `labels` that had too few samples in training, or none."""
        factors = self._factors()
        _require_among([name], factors, "factor")
        factor = factors[name]
        lacks = dict(zip(factor.labels, factor.lacks_evidence, strict=True))
        return [label for label in labels if lacks.get(label_of(label), True)]

    def to_dict(self) -> dict[str, Any]:
        """The fitted model as JSON data, for `lsmdb.learn.from_dict`."""
        check_is_fitted(self)
        return {
            "format": _FORMAT,
            "learner": self.name,
            "params": _plain(self.get_params()),
            "predictors": list(self.predictors_),
            "has_names": hasattr(self, "feature_names_in_"),
            "classes": self.classes_.tolist(),
            "notes": list(self.notes_),
            "constants": dict(self.constants_),
            **self.model_.to_dict(),
        }

    def restore(self, stored: Mapping[str, Any]) -> Self:
        """Take on the fitted state that `to_dict` gave."""
        if stored["format"] != _FORMAT:
            raise InputError("The model was stored by another version of lsmdb. Fit it again.")
        self.predictors_, self.notes_ = list(stored["predictors"]), list(stored["notes"])
        self.constants_ = dict(stored.get("constants", {}))
        self.n_features_in_ = len(self.predictors_)
        if stored["has_names"]:
            self.feature_names_in_ = np.array(self.predictors_, dtype=object)
        self.classes_ = np.array(stored["classes"])
        self.model_ = AdditiveModel.from_dict(stored)
        return self

    def _factors(self) -> dict[str, Factor]:
        check_is_fitted(self)
        return {name: term for name, term in self.model_.terms.items() if isinstance(term, Factor)}

    def _number_term(self, name: str) -> Line | Curve | None:
        factors = self._factors()
        _require_among([name], self._numbers(factors), "numeric predictor")
        term = self.model_.terms.get(name)
        return term if isinstance(term, Line | Curve) else None

    def _numbers(self, factors: Collection[str]) -> list[str]:
        return [name for name in self.predictors_ if name not in factors]

    def _on_grid(
        self,
        evaluate: Callable[[Mapping[str, Column], int], np.ndarray],
        columns: Mapping[str, np.ndarray],
        labels: Mapping[str, Mapping[int, str]],
        names: Collection[str],
    ) -> np.ndarray:
        factors = [name for name in self._factors() if name in names]
        require_columns(names, columns)
        if unlabelled := [name for name in factors if name not in labels]:
            raise InputError(f"The codes of these factors need labels: {', '.join(unlabelled)}.")
        grids = {name: np.asarray(columns[name]) for name in names}
        shapes = {name: grid.shape for name, grid in grids.items()}
        if len(set(shapes.values())) > 1:
            raise InputError(f"The predictors' grids must have one shape, but have {shapes}.")
        known = np.logical_and.reduce([is_value(grid) for grid in grids.values()])
        cells = {
            name: decode_classes(grid[known], labels[name]) if name in factors else grid[known]
            for name, grid in grids.items()
        }
        result = np.full(known.shape, np.nan, dtype=np.float32)
        result[known] = evaluate(cells, int(np.count_nonzero(known)))
        return result

    def _frame(self, X: Any, *, reset: bool) -> pd.DataFrame:
        """`X` with the predictors' names. Without names of its own, it is read by position."""
        is_frame = isinstance(X, pd.DataFrame)
        has_names = is_frame and all(isinstance(name, str) for name in X.columns)
        if has_names and X.columns.has_duplicates:
            raise InputError(f"Predictor '{X.columns[X.columns.duplicated()][0]}' is given twice.")
        if is_frame and reset and X.empty:
            raise InputError(f"A model needs samples and predictors, but X has shape {X.shape}.")
        if has_names and not reset and hasattr(self, "feature_names_in_"):
            require_columns(self.predictors_, X.columns)
            return X
        X = validate_data(self, X, reset=reset, skip_check_array=is_frame, ensure_all_finite=False)
        if has_names and reset:
            return X
        names = [f"x{index}" for index in range(X.shape[1])] if reset else self.predictors_
        return pd.DataFrame(X, copy=False).set_axis(names, axis=1)

    def _columns(self, frame: pd.DataFrame, factors: Iterable[str]) -> dict[str, Column]:
        return {
            name: (read_classes if name in factors else read_numbers)(name, frame[name])
            for name in self.predictors_
        }

    def _outcome(self, y: Any, rows: int) -> np.ndarray:
        y = column_or_1d(y, warn=True)
        if len(y) != rows:
            raise InputError(f"X has {rows} rows, but y has {len(y)}.")
        if y.dtype != bool:
            if pd.isna(y).any() or (y.dtype.kind == "f" and np.isinf(y).any()):
                raise InputError("y is missing (NaN) or infinite in some rows. Drop those rows.")
            check_classification_targets(y)
        self.classes_ = np.unique(y)
        if len(self.classes_) == 1:
            raise InputError("y holds one class only. A model needs both landslides and absences.")
        if len(self.classes_) > 2:
            raise InputError(
                f"Only binary classification is supported. y holds {len(self.classes_)} classes; "
                "give one value for landslides and one for absences."
            )
        return y == self.classes_[1]

    def _check_settings(self, factors: list[str]) -> None:
        _require_integer("min_class_samples", self.min_class_samples, least=0)
        if not isinstance(self.reference, Mapping | None):
            raise InputError("reference must map factors to classes, as in {'geology': 'granite'}.")
        _require_among(self.reference or {}, factors, "factor")
        for setting, names in (("increasing", self.increasing), ("clamped", self.clamped)):
            if not isinstance(names, list | tuple | None):
                raise InputError(f"{setting} must be a list of predictors, as in ['rain_5d'].")
            _require_among(names or (), self._numbers(factors), "numeric predictor")

    def _factor_block(self, name: str, classes: Classes, is_landslide: np.ndarray) -> FactorBlock:
        if (count := np.count_nonzero(np.bincount(classes.codes))) > _MAX_CLASSES:
            raise InputError(
                f"Factor '{name}' has {count} classes, and at most {_MAX_CLASSES} can be fitted. "
                "Merge some, or give it as numbers."
            )
        reference = None
        if self.reference and name in self.reference:
            reference = label_of(self.reference[name])
            _require_among([reference], classes.labels, f"'{name}' class")
        block = FactorBlock(
            classes,
            is_landslide,
            shrink=self._shrinks_classes,
            reference=reference,
            min_samples=self.min_class_samples,
        )
        if reference is not None and reference not in block.labels:
            self.notes_.append(
                f"The reference class '{reference}' of '{name}' has no sample, so "
                f"'{block.labels[block.reference]}' takes its place."
            )
        return block


class GLM(AdditiveClassifier):
    """Logistic regression, unpenalised unless the data leave a coefficient undetermined.

    Parameters
    ----------
    reference : for any factor, the class whose effect is zero; by default its commonest.
    min_class_samples : a class with fewer samples lacks evidence.
    balance : shift the intercept to what it would be with as many absences as landslides.
    warm_start : begin at the last fit's coefficients, unless there is smoothing to choose.
    increasing : numeric predictors whose effect must never decrease.
    clamped : numeric predictors whose effect stays level beyond their training range.
    """

    name = "glm"
    _shrinks_classes = False

    def __init__(
        self,
        *,
        reference: Mapping[str, Any] | None = None,
        min_class_samples: int = 10,
        balance: bool = False,
        warm_start: bool = False,
        increasing: Sequence[str] | None = None,
        clamped: Sequence[str] | None = None,
    ) -> None:
        self.reference = reference
        self.min_class_samples = min_class_samples
        self.balance = balance
        self.warm_start = warm_start
        self.increasing = increasing
        self.clamped = clamped

    def _number_block(self, name: str, values: np.ndarray, distinct: np.ndarray) -> Block:
        return LineBlock(
            values,
            distinct,
            increasing=name in (self.increasing or ()),
            clamped=name in (self.clamped or ()),
        )

    def coefficients(self) -> pd.Series:
        """Logits per unit of each number, and for each `factor[class]` but the reference."""
        check_is_fitted(self)
        coefficients = {}
        for name in self.predictors_:
            term = self.model_.terms.get(name)
            if isinstance(term, Factor):
                for label, effect in zip(term.labels, term.effects, strict=True):
                    if label != term.reference:
                        coefficients[f"{name}[{label}]"] = effect
            else:
                coefficients[name] = term.slope if isinstance(term, Line) else 0.0
        return pd.Series(coefficients, dtype=float)

    @property
    def coef_(self) -> np.ndarray:
        """`coefficients()` in scikit-learn's shape."""
        return self.coefficients().to_numpy()[None]

    @property
    def intercept_(self) -> np.ndarray:
        """The logit with every number at zero and every factor at its reference class."""
        check_is_fitted(self)
        lines = [term for term in self.model_.terms.values() if isinstance(term, Line)]
        return np.array([self.model_.intercept - sum(line.slope * line.mean for line in lines)])


class GAM(AdditiveClassifier):
    """A generalised additive model: a penalised spline for each number, and shrunk class effects.

    Parameters
    ----------
    n_splines : cubic B-splines in each curve, which bounds how much it can bend. By default 10,
        and 30 in an increasing curve.
    smoothing : pyGAM's `lam`, for all terms or by predictor. REML chooses those not given.
    reference, min_class_samples, balance, warm_start, increasing : as for `GLM`.
    clamped : changes nothing, since every curve stays level beyond its training range.
    """

    name = "gam"
    _shrinks_classes = True

    def __init__(
        self,
        *,
        n_splines: int | None = None,
        smoothing: float | Mapping[str, float] | None = None,
        reference: Mapping[str, Any] | None = None,
        min_class_samples: int = 10,
        balance: bool = False,
        warm_start: bool = False,
        increasing: Sequence[str] | None = None,
        clamped: Sequence[str] | None = None,
    ) -> None:
        self.n_splines = n_splines
        self.smoothing = smoothing
        self.reference = reference
        self.min_class_samples = min_class_samples
        self.balance = balance
        self.warm_start = warm_start
        self.increasing = increasing
        self.clamped = clamped

    @property
    def smoothing_(self) -> dict[str, float]:
        """The smoothing of each penalised term in the last `fit`."""
        return dict(self._fit.smoothing)

    def _number_block(self, name: str, values: np.ndarray, distinct: np.ndarray) -> Block:
        increasing = name in (self.increasing or ())
        n_splines = self.n_splines or (_INCREASING_SPLINES if increasing else _SPLINES)
        return CurveBlock(values, distinct, int(n_splines), increasing=increasing)

    def _fixed_smoothing(self) -> dict[str, float]:
        if isinstance(self.smoothing, Mapping):
            return dict(self.smoothing)
        return {} if self.smoothing is None else dict.fromkeys(self.predictors_, self.smoothing)

    def _check_settings(self, factors: list[str]) -> None:
        super()._check_settings(factors)
        if self.n_splines is not None:
            _require_integer("n_splines", self.n_splines, least=4)
        smoothing = self._fixed_smoothing()
        _require_among(smoothing, self.predictors_, "predictor")
        for value in smoothing.values():
            if not (isinstance(value, Real) and 0 < value < np.inf):
                raise InputError(f"smoothing must be a positive number, not {value!r}.")


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def _require_among(names: Iterable[str], known: Iterable[str], what: str) -> None:
    for name in names:
        if name not in known:
            raise InputError(f"There is no {what} '{name}'. {suggest(str(name), known)}")


def _require_integer(setting: str, value: Any, *, least: int) -> None:
    if not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{setting} must be a whole number of at least {least}, not {value!r}.")


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return value.item() if isinstance(value, np.generic) else value
