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


def false_alarms(
    event_scores: ArrayLike, ordinary_scores: ArrayLike, hit_rate: float = 0.8
) -> tuple[float, float]:
    """The highest cut-off that catches `hit_rate` of the landslides, and its false alarms.

    Those are the share of ordinary place-days that score at or above it. A figure is NaN if there
    are no scores to take it from.

    >>> false_alarms([0.2, 0.5, 0.6, 0.8, 0.9], [0.1, 0.1, 0.3, 0.5])
    (0.5, 0.25)
    """
    if not 0 < hit_rate <= 1:
        raise InputError(f"The hit rate must be above 0 and at most 1, not {hit_rate}.")
    events, ordinary = np.asarray(event_scores, float), np.asarray(ordinary_scores, float)
    if np.isnan(events).any() or np.isnan(ordinary).any():
        raise InputError("Some scores are missing (NaN). Drop those rows before counting alarms.")
    if not events.size:
        return np.nan, np.nan
    caught = np.arange(1, events.size + 1) / events.size
    cut_off = float(np.sort(events, axis=None)[::-1][caught.searchsorted(hit_rate)])
    return cut_off, float(np.mean(ordinary >= cut_off)) if ordinary.size else np.nan
