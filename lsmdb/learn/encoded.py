"""What the forest, boosting and the network share: encoded predictors, a seed, bounded scores."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Any

import numpy as np

from lsmdb.learn.base import Classifier, require_integer
from lsmdb.learn.columns import Column, take
from lsmdb.learn.encoding import Encoding
from lsmdb.learn.fitting import cautious_margin
from lsmdb.scores import score_of

# Rows scored at a time: enough to be worth fetching a tree for, and few enough to stay in the cache.
_CHUNK = 32_768


class EncodedClassifier(Classifier):
    """Scores stay level beyond each predictor's training range, so `clamped` changes nothing.

    Attributes after `fit`: `encoding_`, `intercept_`, and `tuned_`, the settings that it chose.
    """

    random_state: int
    encoding_: Encoding
    intercept_: float
    tuned_: dict[str, int]
    model_: Any

    @abstractmethod
    def _fit_model(
        self, columns: dict[str, Column], is_landslide: np.ndarray, places: np.ndarray | None
    ) -> None:
        """Set `encoding_`, `intercept_`, `tuned_` and `model_`."""

    @abstractmethod
    def _logits(self, columns: Mapping[str, Column], rows: int) -> np.ndarray:
        """The log odds, without the intercept."""

    @abstractmethod
    def _read_model(self, stored: Mapping[str, Any]) -> Any:
        """The `model_` whose `to_dict` gave `stored`."""

    def _learn(
        self, columns: dict[str, Column], is_landslide: np.ndarray, places: np.ndarray | None
    ) -> None:
        self.margin_ = cautious_margin(len(is_landslide))
        self._fit_model(columns, is_landslide, places)

    def _encode(
        self, columns: Mapping[str, Column], is_landslide: np.ndarray
    ) -> tuple[Encoding, Encoding]:
        return Encoding.learn(columns, is_landslide, self.evident_)

    def _fold_bins(
        self, columns: Mapping[str, Column], y: np.ndarray, train: np.ndarray, test: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """An inner fold's bins. Its test rows have no say in the order of the classes."""
        training = take(columns, train)
        fitting, scoring = self._encode(training, y[train])
        return fitting.bins(training, len(train)), scoring.bins(take(columns, test), len(test))

    def _is_increasing(self) -> np.ndarray:
        return np.array([name in (self.increasing or ()) for name in self.kept_])

    def _scores(self, columns: Mapping[str, Column], rows: int) -> np.ndarray:
        logits = np.empty(rows)
        for start in range(0, rows, _CHUNK):
            chunk = slice(start, min(start + _CHUNK, rows))
            logits[chunk] = self._logits(take(columns, chunk), chunk.stop - start)
        return score_of(logits, self.intercept_, self.margin_)

    def _check_settings(self, factors: list[str]) -> None:
        super()._check_settings(factors)
        require_integer("random_state", self.random_state, least=0)

    def _state(self) -> dict[str, Any]:
        return {
            "encoding": self.encoding_.to_list(),
            "intercept": self.intercept_,
            "margin": self.margin_,
            "tuned": dict(self.tuned_),
            "model": self.model_.to_dict(),
        }

    def _restore(self, stored: Mapping[str, Any]) -> None:
        self.encoding_, self.tuned_ = Encoding.from_list(stored["encoding"]), dict(stored["tuned"])
        self.intercept_, self.margin_ = float(stored["intercept"]), float(stored["margin"])
        found = [(code.predictor, code.classes is not None) for code in self.encoding_.codes]
        wanted = [(name, name in self.factors_) for name in self.kept_]
        if found != wanted or not set(self.kept_) <= set(self.predictors_):
            raise ValueError("its predictors do not match their bins")
        if not (np.isfinite(self.intercept_) and 0 < self.margin_ < 0.5):
            raise ValueError("its intercept or margin is impossible")
        self.model_ = self._read_model(stored["model"])
