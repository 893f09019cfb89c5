"""Folds of whole periods, such as storms or years.

Both functions take the number of landslides in each period, in order of time. Every fold gets a
landslide, so there are fewer folds than asked for if fewer periods have any.
"""

import numpy as np

# Periods whose sizes differ by about this share may change places from one repeat to the next.
_SHUFFLE = 0.3


def period_folds(landslides: np.ndarray, folds: int, repeats: int, seed: int) -> np.ndarray:
    """Each period's fold in each repeat, with similar numbers of landslides: repeats × periods.

    Folds count from 0, in the order of their first periods.

    >>> period_folds(np.array([10, 90, 20, 30]), 2, repeats=1, seed=0).tolist()
    [[0, 1, 0, 0]]
    """
    random = np.random.default_rng(seed)
    partitions = np.empty((repeats, len(landslides)), dtype=int)
    for partition in partitions:
        load = np.zeros(min(folds, int(np.count_nonzero(landslides))))
        # The largest go first, each into the fold that has the fewest so far.
        for period in np.argsort(-landslides * random.lognormal(0, _SHUFFLE, len(landslides))):
            partition[period] = load.argmin() if landslides[period] else random.integers(len(load))
            load[partition[period]] += landslides[period]
        first_periods = np.unique(partition, return_index=True)[1]
        partition[:] = first_periods.argsort().argsort()[partition]
    return partitions


def consecutive_blocks(landslides: np.ndarray, blocks: int) -> np.ndarray:
    """Each period's block, counted from 0: runs of periods with similar numbers of landslides.

    >>> consecutive_blocks(np.array([10, 20, 0, 30, 25, 5]), 3).tolist()
    [0, 0, 0, 1, 2, 2]
    """
    remaining = np.flatnonzero(landslides)
    starts = []
    for to_follow in range(min(blocks, len(remaining)) - 1, 0, -1):
        totals = landslides[remaining].cumsum()
        taken = np.abs(totals[:-to_follow] - totals[-1] / (to_follow + 1)).argmin() + 1
        remaining = remaining[taken:]
        starts.append(remaining[0])
    return np.searchsorted(starts, np.arange(len(landslides)), side="right")
