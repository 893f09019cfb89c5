"""Metrics that depend only on the order of the scores."""

import numpy as np
from numpy.typing import ArrayLike

from lsmdb.errors import InputError


def auroc(is_landslide: ArrayLike, score: ArrayLike) -> float:
    """The chance that a landslide scores above an absence, a tie counting half.

    NaN unless there are both landslides and absences.
    """
    is_landslide, score = np.asarray(is_landslide, dtype=bool), np.asarray(score, dtype=float)
    if is_landslide.shape != score.shape:
        raise InputError(f"There are {is_landslide.size} outcomes but {score.size} scores.")
    if np.isnan(score).any():
        raise InputError("Some scores are missing (NaN). Drop those rows before taking the AUROC.")
    landslides, absences = np.sort(score[is_landslide]), np.sort(score[~is_landslide])
    if not (landslides.size and absences.size):
        return np.nan
    below = absences.searchsorted(landslides, "left").sum()
    not_above = absences.searchsorted(landslides, "right").sum()
    return float((below + not_above) / (2 * landslides.size * absences.size))
