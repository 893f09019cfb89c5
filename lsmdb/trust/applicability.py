"""The area of applicability, after Meyer and Pebesma (2021)."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from lsmdb.learn.columns import Classes, Column, holds_classes, read_classes
from lsmdb.trust.nearest import Points, any_within, nearest_of_others, plant

# Of a larger sample, this many rows give the quartiles. All rows count as neighbours.
MOST_ROWS_FOR_RADIUS = 20_000


@dataclass
class Domain:
    """The conditions that a model has seen: all within `radius` of a training row.

    Columns are standardised, a factor's as one-hot columns, and multiplied by their `weights`.
    Factors come first, and `rows` holds their positions in `labels`. The rows are put in the order
    of a tree, whose `order` says where each was.
    """

    predictors: list[str]
    labels: dict[str, list[str]]
    weights: list[float]
    radius: float
    rows: np.ndarray

    def __post_init__(self) -> None:
        self._costs, self._scales = [], np.array(self.weights, float)
        for column, name in enumerate(self.predictors):
            values = self.rows[:, column]
            if name in self.labels:
                shares = np.bincount(values.astype(int)) / len(values)
                self._costs.append(_over(self.weights[column] ** 2, shares * (1 - shares)))
            else:
                self._scales[column] = _over(self.weights[column], values.std(dtype=float))
        self._tree = plant(self._points(self.rows), self._scales)
        self.rows = self._tree.rows.values

    @classmethod
    def of(cls, X: pd.DataFrame, importance: Mapping[str, float], folds: np.ndarray) -> Self:
        """`folds` is each row's fold. If no predictor matters, all count alike."""
        factors = {
            name: read_classes(name, X[name].astype("category").cat.remove_unused_categories())
            for name in X
            if holds_classes(X[name])
        }
        names = [*factors, *(name for name in X if name not in factors)]
        weights = {name: max(importance.get(name, 0), 0) for name in names}
        if not (most := max(weights.values())):
            weights, most = dict.fromkeys(names, 1.0), 1.0
        # A factor stays even so, since a class that training never saw is outside.
        names = [name for name in names if weights[name] or name in factors]
        domain = cls(
            names,
            {name: classes.labels for name, classes in factors.items()},
            [weights[name] / most for name in names],
            0.0,
            np.column_stack(
                [
                    np.asarray(factors[name].codes if name in factors else X[name], np.float32)
                    for name in names
                ]
            ),
        )
        order = domain._tree.order
        asked = np.random.default_rng(0).permutation(len(X))[:MOST_ROWS_FOR_RADIUS]
        places = np.flatnonzero(np.isin(order, asked))
        distances = np.sqrt(nearest_of_others(domain._tree, places, folds[order].astype(np.int64)))
        if np.isfinite(distances).all():  # else all rows share a fold
            lower, upper = np.quantile(distances, [0.25, 0.75])
            domain.radius = float(min(upper + 1.5 * (upper - lower), distances.max()))
        return domain

    def contains(self, columns: Mapping[str, Column]) -> np.ndarray:
        """For complete columns. A class that training never saw is outside."""
        rows = np.column_stack([self._numbers(name, columns[name]) for name in self.predictors])
        inside = np.asarray((rows[:, : len(self.labels)] >= 0).all(axis=1))
        # A cell exactly as far as the radius is inside, however its square was rounded.
        squared_radius = self.radius**2 * (1 + 1e-12)
        points = self._points(rows if inside.all() else rows[inside])
        inside[inside] = any_within(self._tree, points, squared_radius)
        return inside

    def _numbers(self, name: str, column: Column) -> np.ndarray:
        if not isinstance(column, Classes):
            return column.astype(np.float32, copy=False)
        positions = pd.Index(self.labels[name]).get_indexer(column.labels)
        return positions.astype(np.float32)[column.codes]

    def _points(self, rows: np.ndarray) -> Points:
        costs = np.empty((len(rows), len(self._costs)))
        for column, table in enumerate(self._costs):
            costs[:, column] = table[rows[:, column].astype(int)]
        return Points(np.ascontiguousarray(rows), costs)


def _over(weight: float, spread: np.ndarray | float) -> np.ndarray:
    """A constant column counts for nothing."""
    return weight / np.where(spread > 0, spread, np.inf)
