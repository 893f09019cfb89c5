"""`neural_network`: the best of many networks with one hidden layer."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from lsmdb.learn.backpropagation import Network, deviance, train
from lsmdb.learn.base import require_integer
from lsmdb.learn.columns import Column, take
from lsmdb.learn.counts import log_odds
from lsmdb.learn.encoded import EncodedClassifier
from lsmdb.learn.inner import has_both, random_parts, thinned, units_of

# The most rows by which networks are stopped, and chosen.
_MAX_JUDGING_ROWS = 20_000


class NeuralNetwork(EncodedClassifier):
    """Half of the landslides and absences train, a quarter stop the training, a quarter choose.

    Parameters
    ----------
    hidden_units : by default every number from n − 2 to n + 6 is tried, for n predictors.
    restarts : the networks of each size, which start from different random weights.
    """

    name = "neural_network"

    def __init__(
        self,
        *,
        hidden_units: int | None = None,
        restarts: int = 5,
        min_class_samples: int = 10,
        balance: bool = False,
        increasing: Sequence[str] | None = None,
        clamped: Sequence[str] | None = None,
        screen: Mapping[str, float] | None = None,
        random_state: int = 0,
    ) -> None:
        self.hidden_units, self.restarts = hidden_units, restarts
        self.min_class_samples, self.balance = min_class_samples, balance
        self.increasing, self.clamped = increasing, clamped
        self.screen, self.random_state = screen, random_state

    def _fit_model(
        self, columns: dict[str, Column], is_landslide: np.ndarray, places: np.ndarray | None
    ) -> None:
        random = np.random.default_rng(self.random_state)
        training, stopping, choosing = self._split(is_landslide, places, random)
        fitting, self.encoding_ = self._encode(take(columns, training), is_landslide[training])
        sizes = list(range(max(len(columns) - 2, 1), len(columns) + 7))
        networks = train(
            ([self.hidden_units] if self.hidden_units else sizes) * self.restarts,
            (fitting.normal_scores(take(columns, training)), is_landslide[training]),
            (self.encoding_.normal_scores(take(columns, stopping)), is_landslide[stopping]),
            self._is_increasing(),
            random,
        )
        inputs, y = self.encoding_.normal_scores(take(columns, choosing)), is_landslide[choosing]
        wanted = 0.0 if self.balance else log_odds(is_landslide)
        self.intercept_ = wanted - log_odds(is_landslide[training])
        self.model_ = min(networks, key=lambda each: float(deviance(each.logits(inputs), y)))
        self.tuned_ = {"hidden_units": len(self.model_.output)}

    def _split(
        self, y: np.ndarray, places: np.ndarray | None, random: np.random.Generator
    ) -> list[np.ndarray]:
        parts = random_parts(y, units_of(places, len(y)), self.random_state)
        judging = [thinned(np.flatnonzero(parts == n), random, _MAX_JUDGING_ROWS) for n in (2, 3)]
        split = [np.flatnonzero(parts < 2), *judging]
        if has_both(*(y[rows] for rows in split)):
            return split
        self.notes_.append(
            "There are too few landslides or absences to stop the training on separate rows, so "
            "the network is probably overfitted."
        )
        return [np.arange(len(y))] * 3

    def _logits(self, columns: Mapping[str, Column], rows: int) -> np.ndarray:
        return self.model_.logits(self.encoding_.normal_scores(columns))

    def _read_model(self, stored: Mapping[str, Any]) -> Network:
        return Network.from_dict(stored, len(self.kept_))

    def _check_settings(self, factors: list[str]) -> None:
        super()._check_settings(factors)
        require_integer("restarts", self.restarts, least=1, most=100)
        if self.hidden_units is not None:
            require_integer("hidden_units", self.hidden_units, least=1, most=1000)
