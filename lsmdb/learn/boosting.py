"""`boosting`: small trees, each fitted by LightGBM to what the earlier ones left unexplained."""

from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np

from lsmdb.errors import InputError
from lsmdb.learn.base import require_integer
from lsmdb.learn.columns import Column
from lsmdb.learn.counts import log_odds
from lsmdb.learn.encoded import EncodedClassifier
from lsmdb.learn.inner import inner_folds
from lsmdb.learn.trees import MAX_VOTE, Tree, Trees

_VOTES_PER_LOGIT = 2**13
_MAX_TREES, _PATIENCE = 1000, 25
# For a sample that is too small for inner folds.
_UNTUNED_TREES = 50


class Boosting(EncodedClassifier):
    """Gradient-boosted trees. They are stored and scored as a forest's are, without LightGBM.

    Parameters
    ----------
    trees : by default as many as give the least deviance on the inner folds, up to 1,000.
    leaves : the most in a tree, which bounds how many predictors can interact.
    min_leaf : the fewest rows in a leaf.
    learning_rate : the share of each tree's correction that is applied.
    """

    name = "boosting"

    def __init__(
        self,
        *,
        trees: int | None = None,
        leaves: int = 8,
        min_leaf: int = 20,
        learning_rate: float = 0.05,
        min_class_samples: int = 10,
        balance: bool = False,
        increasing: Sequence[str] | None = None,
        clamped: Sequence[str] | None = None,
        screen: Mapping[str, float] | None = None,
        random_state: int = 0,
    ) -> None:
        self.trees, self.leaves, self.min_leaf = trees, leaves, min_leaf
        self.learning_rate = learning_rate
        self.min_class_samples, self.balance = min_class_samples, balance
        self.increasing, self.clamped = increasing, clamped
        self.screen, self.random_state = screen, random_state

    def _fit_model(
        self, columns: dict[str, Column], is_landslide: np.ndarray, places: np.ndarray | None
    ) -> None:
        count = self.trees or self._tune(columns, is_landslide, places)
        fitting, self.encoding_ = self._encode(columns, is_landslide)
        booster = self._booster(fitting.bins(columns, len(is_landslide)), is_landslide)
        for _ in range(count):
            booster.update()
        trees = [_tree(each["tree_structure"]) for each in booster.dump_model()["tree_info"]]
        self.intercept_ = 0.0 if self.balance else log_odds(is_landslide)
        self.tuned_ = {"trees": int(count)}
        self.model_ = Trees.of(trees, len(columns))

    def _tune(self, columns: dict[str, Column], y: np.ndarray, places: np.ndarray | None) -> int:
        boosters = []
        for train, test in inner_folds(y, places, self.random_state):
            bins, held_out = self._fold_bins(columns, y, train, test)
            booster = self._booster(bins, y[train])
            # From the test rows' own share, so that an area with more landslides is no misfit.
            start = np.full(len(test), log_odds(y[test]))
            rows = booster.train_set.create_valid(
                held_out, y[test], init_score=start, params=booster.params
            )
            boosters.append(booster.add_valid(rows, "test"))
        if not boosters:
            return _UNTUNED_TREES
        least, best = np.inf, 0
        for count in range(1, _MAX_TREES + 1):
            for booster in boosters:
                booster.update()
            if (loss := sum(booster.eval_valid()[0][2] for booster in boosters)) < least:
                least, best = loss, count
            if count - best >= _PATIENCE:
                break
        return best

    def _booster(self, bins: np.ndarray, is_landslide: np.ndarray) -> Any:
        import lightgbm  # slow to load, and needed for fitting alone

        settings = {
            "objective": "binary",
            "num_leaves": self.leaves,
            "min_data_in_leaf": self.min_leaf,
            "learning_rate": self.learning_rate,
            "lambda_l2": 1.0,
            "max_delta_step": MAX_VOTE // _VOTES_PER_LOGIT,
            "feature_fraction": 0.7,
            "min_data_in_bin": 1,
            "feature_pre_filter": False,
            "force_col_wise": True,
            "deterministic": True,
            "num_threads": 1,
            "seed": self.random_state % 2**31,
            "verbosity": -1,
        }
        if self.increasing:
            settings["monotone_constraints"] = self._is_increasing().astype(int).tolist()
            settings["monotone_constraints_method"] = "intermediate"
        start = np.full(len(bins), log_odds(is_landslide))
        rows = lightgbm.Dataset(bins, is_landslide, init_score=start, params=settings)
        return lightgbm.Booster(settings, rows)

    def _logits(self, columns: Mapping[str, Column], rows: int) -> np.ndarray:
        return self.model_.votes(self.encoding_.bins(columns, rows)) / _VOTES_PER_LOGIT

    def _read_model(self, stored: Mapping[str, Any]) -> Trees:
        return Trees.from_dict(stored, len(self.kept_))

    def _check_settings(self, factors: list[str]) -> None:
        super()._check_settings(factors)
        require_integer("leaves", self.leaves, least=2, most=512)
        require_integer("min_leaf", self.min_leaf, least=1, most=1_000_000)
        if self.trees is not None:
            require_integer("trees", self.trees, least=1, most=10_000)
        if not (isinstance(self.learning_rate, Real) and 0 < self.learning_rate <= 1):
            raise InputError(
                f"learning_rate must be above 0 and at most 1, not {self.learning_rate!r}."
            )


def _tree(root: Mapping[str, Any]) -> Tree:
    """From LightGBM's nested nodes, in which a value at or below the threshold goes left."""
    cuts, values, waiting = [], [], [root]
    while waiting:
        node = waiting.pop()
        if "leaf_value" in node:
            cuts.append(0)
            values.append(round(node["leaf_value"] * _VOTES_PER_LOGIT))
        else:
            cuts.append(int(node["threshold"]) + 1)
            values.append(node["split_feature"])
            waiting += [node["right_child"], node["left_child"]]
    return np.array(cuts), np.array(values)
