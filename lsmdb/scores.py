"""From a model's logits to its scores. A map for a date needs this and no learner."""

import numpy as np


def score_of(logits: np.ndarray, intercept: float, margin: float) -> np.ndarray:
    """`logits` is the sum of the terms. Scores stay `margin` away from 0 and 1."""
    # Beyond 80 logits no score changes, and float32 would soon overflow.
    odds_against = np.exp(np.clip(-intercept - logits, -80, 80))
    return margin + (1 - 2 * margin) / (1 + odds_against)
