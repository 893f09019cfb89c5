"""Each predictor's block of the design matrix, and the term that its coefficients become.

A block's `design` has one centred row for each coefficient, and one column for each sample. Its
first `free` coefficients are unpenalised. The others share one ridge penalty.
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


class LineBlock:
    """A straight line."""

    free = 1
    penalty_range = (0.0, np.inf)

    def __init__(self, values: np.ndarray, distinct: np.ndarray) -> None:
        self.axis = Axis(float(distinct[0]), float(distinct[-1]))
        self.mean, self.scale = float(values.mean()), bulk_of(distinct) / _NORMAL_BULK_IN_SD
        self.design = (values[None] - self.mean) / self.scale

    def term(self, coef: np.ndarray, covariance: np.ndarray) -> tuple[Line, float]:
        """The fitted term, and what it adds to the intercept."""
        slope, error = coef[0] / self.scale, np.sqrt(covariance[0, 0]) / self.scale
        return Line(self.axis, self.mean, float(slope), float(error)), 0.0


class CurveBlock:
    """A penalised spline. Two distinct values can show no bend, and get the line alone."""

    free = 1
    penalty_range = (0.01, 1e7)

    def __init__(self, values: np.ndarray, distinct: np.ndarray, n_splines: int) -> None:
        self.axis = Axis.spanning(distinct)
        basis = spline_basis(n_splines)[: None if len(distinct) > 2 else 1]
        position = self.axis.position(values, STEPS)
        step = position.astype(np.intp).clip(0, STEPS - 1)
        self.design = np.diff(basis).take(step, axis=1)
        self.design *= position - step
        self.design += basis.take(step, axis=1)
        mean = self.design.mean(axis=1, keepdims=True)
        self.design -= mean
        self.basis = basis - mean

    def term(self, coef: np.ndarray, covariance: np.ndarray) -> tuple[Curve, float]:
        errors = _standard_errors(self.basis, covariance)
        return Curve(self.axis, (coef @ self.basis).tolist(), errors.tolist()), 0.0


class FactorBlock:
    """Class effects, as orthonormal contrasts: a ridge on these treats all classes alike."""

    # The spread of shrunk effects is taken to be 0.2 to 3 logits. Were it allowed to reach zero,
    # so would the width of every class's interval.
    penalty_range = (1 / 3**2, 1 / 0.2**2)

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
