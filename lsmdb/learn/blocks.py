"""Each predictor's block of the design matrix, and the term that its coefficients become.

A block's `design` has one centred row for each coefficient, and one column for each sample. Its
first `free` coefficients are unpenalised. The others share one ridge penalty. A block
that must never decrease has `rises`: a matrix whose product with its coefficients is not negative.
"""

import numpy as np
from scipy.linalg import helmert

from lsmdb.learn.axis import Axis, bulk_of
from lsmdb.learn.columns import Classes
from lsmdb.learn.splines import STEPS, spline_basis
from lsmdb.learn.terms import Z_95, Curve, Factor, Line

# To find no landslide where fewer than three were expected is not significant at 5 %.
_MIN_EXPECTED_LANDSLIDES = 3
_NORMAL_BULK_IN_SD = 2.56
# On multiples of this, a curve's pieces meet without rounding, which could make a tiny step down.
_EXACT_LOGITS = 2.0**-32
# The share of the samples at either end of a curve where its shape is too loose to be read.
_THIN_SHARE = 0.025


class LineBlock:
    """A straight line."""

    free = 1
    penalty_range = (0.0, np.inf)

    def __init__(
        self, values: np.ndarray, distinct: np.ndarray, *, increasing: bool, clamped: bool
    ) -> None:
        self.rises, self.clamped = np.ones((1, 1)) if increasing else None, clamped
        self.axis = Axis(float(distinct[0]), float(distinct[-1]))
        self.mean, self.scale = float(values.mean()), bulk_of(distinct) / _NORMAL_BULK_IN_SD
        self.design = (values[None] - self.mean) / self.scale

    def term(self, coef: np.ndarray, covariance: np.ndarray) -> tuple[Line, float]:
        """The fitted term, and what it adds to the intercept."""
        slope, error = coef[0] / self.scale, np.sqrt(covariance[0, 0]) / self.scale
        if self.rises is not None:
            slope = max(slope, 0.0)
        return Line(self.axis, self.mean, float(slope), float(error), self.clamped), 0.0


class CurveBlock:
    """A penalised spline. Two distinct values can show no bend, and get the line alone."""

    free = 1
    penalty_range = (0.01, 1e7)

    def __init__(
        self, values: np.ndarray, distinct: np.ndarray, n_splines: int, *, increasing: bool
    ) -> None:
        self.axis = Axis.spanning(distinct)
        size = None if len(distinct) > 2 else 1
        basis, rises = spline_basis(n_splines)
        basis, self.rises = basis[:size], rises[:size, :size] if increasing else None
        position = self.axis.position(values, STEPS)
        step = position.astype(np.intp).clip(0, STEPS - 1)
        self.design = np.diff(basis).take(step, axis=1)
        self.design *= position - step
        self.design += basis.take(step, axis=1)
        mean = self.design.mean(axis=1, keepdims=True)
        self.design -= mean
        self.basis = basis - mean
        passed = np.bincount(step).cumsum() / len(step)
        self.supported = passed.searchsorted([_THIN_SHARE, 1 - _THIN_SHARE]).tolist()

    def term(self, coef: np.ndarray, covariance: np.ndarray) -> tuple[Curve, float]:
        errors = _standard_errors(self.basis, covariance)
        effects = coef @ self.basis
        if self.rises is not None:
            effects = np.maximum.accumulate(np.rint(effects / _EXACT_LOGITS) * _EXACT_LOGITS)
        return Curve(self.axis, effects.tolist(), errors.tolist(), self.supported), 0.0


class FactorBlock:
    """Class effects, as orthonormal contrasts: a ridge on these treats all classes alike."""

    # The spread of shrunk effects is taken to be 0.2 to 3 logits. Were it allowed to reach zero,
    # so would the width of every class's interval.
    penalty_range = (1 / 3**2, 1 / 0.2**2)
    rises = None

    def __init__(
        self,
        classes: Classes,
        is_landslide: np.ndarray,
        *,
        shrink: bool,
        reference: str | None,
        min_samples: int,
    ) -> None:
        present = np.flatnonzero(np.bincount(classes.codes))
        self.labels = sorted({classes.labels[code] for code in present})
        position = {label: index for index, label in enumerate(self.labels)}
        codes = np.take([position.get(label, -1) for label in classes.labels], classes.codes)
        self.samples = np.bincount(codes)
        self.landslides = np.bincount(codes[is_landslide], minlength=len(self.labels))
        expected = np.maximum(self.samples * is_landslide.mean(), self.landslides)
        self.lacks_evidence = (self.samples < min_samples) | (expected < _MIN_EXPECTED_LANDSLIDES)
        self.reference = position[reference] if reference in position else self.samples.argmax()
        contrasts = helmert(len(self.labels))
        self.basis = contrasts - (contrasts @ self.samples / len(codes))[:, None]
        self.design = self.basis.take(codes, axis=1)
        self.free = 0 if shrink else len(contrasts)

    def term(self, coef: np.ndarray, covariance: np.ndarray) -> tuple[Factor, float]:
        fitted = coef @ self.basis
        weights = self.samples * (self.lacks_evidence.all() | ~self.lacks_evidence)
        average = np.average(fitted, weights=weights)
        effects = np.where(self.lacks_evidence, np.maximum(fitted, average), fitted)
        zero = effects[self.reference]
        relative = fitted - fitted[self.reference]
        reach = Z_95 * _standard_errors(self.basis - self.basis[:, [self.reference]], covariance)
        factor = Factor(
            reference=self.labels[self.reference],
            average=float(average - zero),
            labels=self.labels,
            effects=(effects - zero).tolist(),
            lower=np.minimum(relative - reach, effects - zero).tolist(),
            upper=np.maximum(relative + reach, effects - zero).tolist(),
            samples=self.samples.tolist(),
            landslides=self.landslides.tolist(),
            lacks_evidence=self.lacks_evidence.tolist(),
        )
        return factor, float(zero)


Block = LineBlock | CurveBlock | FactorBlock


def _standard_errors(basis: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    return np.sqrt((covariance @ basis * basis).sum(axis=0).clip(min=0))
