"""Many fits on the rows of one table, which is read and checked only once."""

from copy import copy
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from lsmdb.errors import InputError
from lsmdb.learn.additive import AdditiveClassifier
from lsmdb.learn.base import Classifier
from lsmdb.learn.columns import Classes, Column, take
from lsmdb.learn.inner import read_places


class Table:
    """Samples for any scikit-learn classifier. `rows` are positions, and may repeat.

    Threads may share a table.
    """

    def __init__(self, estimator: Any, X: Any, y: Any, places: Any) -> None:
        self._estimator, self._X, self._y = estimator, pd.DataFrame(X), np.asarray(y)
        self._places = read_places(places, len(self._y))

    def fit(self, rows: np.ndarray, start: Any = None) -> Any:
        """A copy of the estimator, fitted on these rows alone.

        `start` is an earlier fit on this table. `glm` reaches the same result sooner from it.
        """
        model, more = clone(self._estimator), {}
        if self._places is not None and has_fit_parameter(model, "places"):
            more["places"] = self._places.take(rows, axis=0)
        return model.fit(self._X.take(rows), self._y[rows], **more)

    def scores(self, fitted: Any, rows: np.ndarray) -> np.ndarray:
        return fitted.predict_proba(self._X.take(rows))[:, 1]

    def importance(self, fitted: Any, rows: np.ndarray) -> dict[str, float]:
        """The deviance importance of a model that was fitted on these rows, if it is additive."""
        return {}


class _Columns(Table):
    """For lsmdb's learners, which can do without the frame."""

    def __init__(self, estimator: Classifier, X: Any, y: Any, places: Any) -> None:
        self._estimator = clone(estimator)
        columns, self._y = self._estimator.read_samples(X, y)
        self._classes = {name: of for name, of in columns.items() if isinstance(of, Classes)}
        self._names = [name for name in columns if name not in self._classes]
        # A row's numbers lie together, so that scattered rows are read from memory faster.
        is_single = all((columns[name].astype("f4") == columns[name]).all() for name in self._names)
        self._numbers = np.empty((len(self._y), len(self._names)), "f4" if is_single else "f8")
        for place, name in enumerate(self._names):
            self._numbers[:, place] = columns[name]
        self._places = read_places(places, len(self._y))

    def fit(self, rows: np.ndarray, start: Any = None) -> Any:
        columns, y = self._take(rows), self._y.take(rows)
        places = None if self._places is None else self._places.take(rows, axis=0)
        if not hasattr(start, "warm_start"):
            return copy(self._estimator).fit_columns(columns, y, places)
        model = copy(start)
        model.warm_start = True
        model.fit_columns(columns, y, places)
        model.warm_start = start.warm_start
        return model

    def scores(self, fitted: Any, rows: np.ndarray) -> np.ndarray:
        return fitted._scores(self._take(rows), len(rows))

    def importance(self, fitted: Any, rows: np.ndarray) -> dict[str, float]:
        if not isinstance(fitted, AdditiveClassifier):
            return {}
        return fitted.deviance_importance_of(self._take(rows), self._y.take(rows)).to_dict()

    def _take(self, rows: np.ndarray) -> dict[str, Column]:
        if np.asarray(rows).dtype == bool:
            raise InputError("rows must be positions, not a mask. Use numpy.flatnonzero.")
        numbers = self._numbers.take(rows, axis=0).T.astype("f8", order="C")
        return dict(zip(self._names, numbers, strict=True)) | take(self._classes, rows)


def prepare(estimator: Any, X: Any, y: Any, places: Any = None) -> Table:
    """Read a table for `estimator`, which is left unchanged. `places` is as in `Classifier.fit`."""
    if isinstance(estimator, Classifier):
        return _Columns(estimator, X, y, places)
    return Table(estimator, X, y, places)
