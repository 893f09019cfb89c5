"""Repeated partitions into spatial or random folds."""

from abc import abstractmethod
from collections.abc import Iterator
from numbers import Integral
from typing import Any, ClassVar

import numpy as np
from sklearn.cluster import KMeans
from sklearn.model_selection import BaseCrossValidator
from threadpoolctl import threadpool_limits

from lsmdb.errors import InputError


class _RepeatedFolds(BaseCrossValidator):
    """Yields `n_repeats` × `n_splits` pairs of training and test rows, repeat by repeat."""

    __metadata_request__split: ClassVar = {"groups": True}

    def __init__(self, n_splits: int = 5, *, n_repeats: int = 5, random_state: int = 0) -> None:
        for what, value, least in (
            ("The number of folds", n_splits, 2),
            ("The number of repeats", n_repeats, 1),
            ("The seed", random_state, 0),
        ):
            if not isinstance(value, Integral) or value < least:
                raise InputError(f"{what} must be a whole number from {least} up, not {value!r}.")
        self.n_splits, self.n_repeats, self.random_state = n_splits, n_repeats, random_state

    @abstractmethod
    def partitions(self, X: Any, y: Any = None, groups: Any = None) -> np.ndarray:
        """Each row's fold, counted from 0, in each repeat: an array of repeats × rows."""

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return self.n_splits * self.n_repeats

    def _iter_test_masks(self, X: Any = None, y: Any = None, groups: Any = None) -> Iterator[Any]:
        for partition in self.partitions(X, y, groups):
            for fold in range(self.n_splits):
                yield partition == fold

    def _require_enough(self, count: int, what: str) -> None:
        if count < self.n_splits:
            raise InputError(f"{self.n_splits} folds need as many {what}, but there are {count}.")


class KMeansFolds(_RepeatedFolds):
    """Spatial folds: k-means clusters of the samples' places, from a new start in each repeat.

    Neighbouring samples resemble each other, so random folds test a model on ground it has all but
    seen. These folds test it on other ground.

    The places go in `groups`, as columns x and y in a metric CRS. An optional third column names
    each row's landslide, whose rows then stay together. Folds are numbered from west to east.

    >>> xy = [[0, 0], [900, 0], [10, 5], [910, 5]]
    >>> KMeansFolds(2, n_repeats=1).partitions(xy, groups=xy).tolist()
    [[0, 1, 0, 1]]
    """

    def partitions(self, X: Any, y: Any = None, groups: Any = None) -> np.ndarray:
        places = np.asarray(groups, dtype=float)
        if places.ndim != 2 or places.shape[1] not in (2, 3) or not np.isfinite(places).all():
            raise InputError(
                "Spatial folds need a finite place for every row: pass groups with columns x, y "
                "and optionally a number for each landslide."
            )
        member = _members(places[:, 2] if places.shape[1] == 3 else None, len(places))
        sums = np.column_stack([np.bincount(member, axis) for axis in places.T[:2]])
        centres = sums / np.bincount(member)[:, None]
        self._require_enough(len(np.unique(centres @ [1, 1j])), "distinct places")
        partitions = []
        # With more threads, the order of k-means' sums would vary, and now and then its result.
        with threadpool_limits(1):
            for seed in np.random.SeedSequence(self.random_state).generate_state(self.n_repeats):
                clusters = KMeans(self.n_splits, n_init=1, tol=0, random_state=seed).fit(centres)
                west_to_east = np.lexsort(clusters.cluster_centers_.T[::-1]).argsort()
                partitions.append(west_to_east[clusters.labels_][member])
        return np.array(partitions)


class RandomFolds(_RepeatedFolds):
    """Random folds with equal shares of the landslides and of the absences.

    Rows with the same value in `groups` stay together, and count as one.
    """

    def partitions(self, X: Any, y: Any = None, groups: Any = None) -> np.ndarray:
        member = _members(groups, np.shape(X)[0])
        stratum = np.zeros(member.max(initial=-1) + 1, dtype=int)
        self._require_enough(len(stratum), "separate samples")
        if y is not None:
            np.maximum.at(stratum, member, np.unique(y, return_inverse=True)[1])
        random = np.random.default_rng(self.random_state)
        # Groups are shuffled within their stratum, and dealt out in turn.
        turns = [
            np.lexsort([random.random(len(stratum)), stratum]).argsort()
            for _ in range(self.n_repeats)
        ]
        return np.array(turns)[:, member] % self.n_splits


def _members(groups: Any, rows: int) -> np.ndarray:
    """Each row's group, numbered from 0."""
    if groups is None:
        return np.arange(rows)
    if np.shape(groups) != (rows,):
        raise InputError(f"groups must hold one value for each of the {rows} rows.")
    return np.unique(groups, return_inverse=True)[1]
