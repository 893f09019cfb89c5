"""What a sample holds of one predictor: its classes with their counts, or its range and moments."""

from dataclasses import dataclass

import numpy as np

from lsmdb.jit import vectorised
from lsmdb.learn.columns import Classes, lacks_evidence

# The middle 80 % of a normal sample span this many standard deviations.
_NORMAL_BULK_IN_SD = 2.56
# About this many values are enough to tell a predictor's scale.
_VALUES_FOR_SCALE = 128


@dataclass(frozen=True)
class Counts:
    """The classes that have samples, in order, and each sample's position among them."""

    labels: list[str]
    codes: np.ndarray
    samples: np.ndarray
    landslides: np.ndarray
    lacks_evidence: np.ndarray

    @classmethod
    def of(cls, classes: Classes, is_landslide: np.ndarray, min_samples: int) -> "Counts":
        labels = sorted({classes.labels[code] for code in np.bincount(classes.codes).nonzero()[0]})
        position = {label: index for index, label in enumerate(labels)}
        positions = np.array([position.get(label, -1) for label in classes.labels], dtype=np.int32)
        codes = positions.take(classes.codes)
        absences, landslides = tally(codes, is_landslide, len(labels))
        samples = absences + landslides
        lacks = lacks_evidence(samples, landslides, min_samples)
        return cls(labels, codes, samples, landslides, lacks)


@dataclass(frozen=True)
class Numbers:
    values: np.ndarray
    low: float
    high: float
    mean: float
    deviation: float
    # A deviation that outliers leave alone. It sets only the strength of priors.
    scale: float

    @classmethod
    def of(cls, values: np.ndarray) -> "Numbers":
        some = values[:: max(1, len(values) // _VALUES_FOR_SCALE)]
        some = np.concatenate([some, (values.min(), values.max())])
        some.sort()
        return cls(values, float(some[0]), float(some[-1]), *_moments(values, some))

    @property
    def is_constant(self) -> bool:
        return self.high - self.low <= 1e-13 * abs(self.low)

    @property
    def median(self) -> float:
        ordered = np.sort(self.values)
        return float(ordered[len(ordered) // 2] + ordered[(len(ordered) - 1) // 2]) / 2


Summary = Counts | Numbers


def tally(codes: np.ndarray, is_landslide: np.ndarray, size: int) -> np.ndarray:
    """The absences and the landslides in each class."""
    return np.bincount(2 * codes + is_landslide, minlength=2 * size).reshape(size, 2).T


def log_odds(is_landslide: np.ndarray) -> float:
    return float(np.log(np.count_nonzero(is_landslide) / np.count_nonzero(~is_landslide)))


@vectorised
def _moments(values: np.ndarray, ordered: np.ndarray) -> tuple[float, float, float]:
    """The mean and the deviation of `values`, and the scale of the distinct ones in `ordered`."""
    total = squares = 0.0
    for i in range(len(values)):
        total += values[i]
    mean = total / len(values)
    for i in range(len(values)):
        squares += (values[i] - mean) ** 2
    distinct, last = ordered.copy(), 0
    for value in ordered:
        if value > distinct[last]:
            last += 1
            distinct[last] = value
    tail = (last + 1) // 10
    scale = (distinct[last - tail] - distinct[tail]) / _NORMAL_BULK_IN_SD
    return mean, np.sqrt(squares / (len(values) - 1)), scale
