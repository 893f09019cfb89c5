"""The frequentist rainfall–duration threshold, E = alpha · D^gamma."""

from dataclasses import dataclass, field
from statistics import NormalDist

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from lsmdb.errors import InputError

FEWEST_PAIRS = 10
FEWEST_STORMS = 3


@dataclass(frozen=True)
class Threshold:
    """The rain, in mm over D hours, below which a share `probability` of landslides occurs."""

    alpha: float
    gamma: float
    probability: float
    pairs: int
    storms: int
    alphas: np.ndarray = field(repr=False, compare=False)  # one for each resample
    gammas: np.ndarray = field(repr=False, compare=False)

    def at(self, duration_h: ArrayLike, level: float = 0.95) -> pd.DataFrame:
        """`total_mm` at each `duration_h`, and its bootstrap interval from `low_mm` to `high_mm`."""
        hours = np.array(duration_h, float, ndmin=1)
        resampled = self.alphas[:, None] * hours ** self.gammas[:, None]
        low, high = np.quantile(resampled, [(1 - level) / 2, (1 + level) / 2], axis=0)
        total = self.alpha * hours**self.gamma
        return pd.DataFrame(
            {"duration_h": hours, "total_mm": total, "low_mm": low, "high_mm": high}
        )


def threshold(
    duration_h: ArrayLike,
    total_mm: ArrayLike,
    storm: ArrayLike,
    probability: float = 0.05,
    resamples: int = 1000,
    seed: int = 0,
) -> Threshold:
    """Fit log E to log D, and lower the line to the residuals' normal quantile.

    Landslides of one storm are not independent, so whole storms are resampled.
    """
    pairs = np.array([duration_h, total_mm], float)
    names, group = np.unique(np.asarray(storm), return_inverse=True)
    if not 0 < probability < 1 or resamples < 1:
        raise InputError("A threshold needs a `probability` between 0 and 1, and some `resamples`.")
    if not (np.isfinite(pairs) & (pairs > 0)).all():
        raise InputError(
            "A threshold needs durations and totals above 0. Leave out landslides without rain."
        )
    if len(group) < FEWEST_PAIRS or len(names) < FEWEST_STORMS:
        raise InputError(
            f"A threshold needs at least {FEWEST_PAIRS} landslides with a rain event, in "
            f"{FEWEST_STORMS} storms, and there are {len(group)} in {len(names)}. "
            "Add dated landslides or a longer rain record, or merge classes."
        )
    x, y = np.log10(pairs)
    terms = np.ones_like(x), x, y, x * x, x * y, y * y
    sums = np.column_stack([np.bincount(group, term) for term in terms])
    chances = np.full(len(names), 1 / len(names))
    draws = np.random.default_rng(seed).multinomial(len(names), chances, resamples)
    alpha, gamma = _fit(sums.sum(axis=0, keepdims=True), probability)
    alphas, gammas = _fit(draws @ sums, probability)
    if not len(alpha) or not len(alphas):
        raise InputError(
            f"A threshold needs rain events of different lengths, and these last {pairs[0, 0]:g} "
            "hours. Add landslides of other storms, or use rain at a finer step."
        )
    return Threshold(
        float(alpha[0]), float(gamma[0]), probability, len(group), len(names), alphas, gammas
    )


def _fit(sums: np.ndarray, probability: float) -> tuple[np.ndarray, np.ndarray]:
    """Alpha and gamma for each row of sums that determines a line."""
    n, x, _, xx, _, _ = sums.T
    n, x, y, xx, xy, yy = sums[(xx - x * x / n > 1e-9 * n) & (n > 2)].T
    covariance = xy - x * y / n
    gamma = covariance / (xx - x * x / n)
    deviation = np.sqrt(np.maximum(yy - y * y / n - gamma * covariance, 0) / (n - 2))
    return 10 ** ((y - gamma * x) / n + NormalDist().inv_cdf(probability) * deviation), gamma
