"""Fitting and scoring a variant, which is a choice of a pool's rows."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import ceil
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from lsmdb.errors import InputError
from lsmdb.experiment.pool import Fold, Pool
from lsmdb.jit import kernel
from lsmdb.learn import GLM
from lsmdb.learn.subsets import Table
from lsmdb.metrics import Ranking, transferability

# Fewer unseen landslides are only those that the design dropped, and their figure would mislead.
_LEAST_UNSEEN, _LEAST_UNSEEN_SHARE = 20, 0.1
_AT_CUT_OFF = {"accuracy", "mcc", "sensitivity", "specificity"}
Times = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True)
class Choice:
    """The rows that a variant may use. Times are in seconds."""

    presences: np.ndarray
    # Absences for each presence, as the design has it. None keeps all.
    ratio: float | None = None
    since: float | None = None
    until: float | None = None
    training_cells: int | None = None
    training_ratio: float | None = None

    @cached_property
    def year_later(self) -> float:
        return (pd.Timestamp(self.until, unit="s") + pd.DateOffset(years=1)).timestamp()

    @property
    def has_period(self) -> bool:
        return self.since is not None or self.until is not None


class Trial:
    """One variant's fit on its whole sample, and its figures so far.

    The truth is that of the ground, whereas rain moves each row's score with its day. So a variant
    with rain gives `ground`: the common rows, all under the same rain.
    """

    def __init__(
        self, pool: Pool, table: Table, choice: Choice, ground: Table | None = None
    ) -> None:
        self._pool, self._table, self.choice, self._ground = pool, table, choice, ground or table
        self.note: str | None = None
        # By scheme and metric, the value of each repeat and fold that has one.
        self.figures: dict[tuple[str, str], dict[tuple[int, int], float]] = defaultdict(dict)
        self._sizes: dict[str, list[tuple[float, int, int]]] = defaultdict(list)
        absences = pool.common + np.flatnonzero(~pool.y[pool.common :])
        self._ratio = choice.ratio or len(absences) / max(len(choice.presences), 1)
        self._is_whole = len(choice.presences) + len(absences) == len(pool.y) - pool.common
        self.model: Any = None
        times = pool.times(0) if choice.has_period else None
        random = np.random.default_rng(pool.protocol.seed)
        self._rows = self._training(choice.presences, absences, times, random)
        self.model = self._fit(self._rows)

    def score_whole(self) -> None:
        if not self.model:
            return
        pool, place = self._pool, (0, 0)
        common = np.arange(pool.common)
        fitted = self.model, self._cut_offs(self.model, self._rows)
        self._measure("fitted", place, self._rows, common, *fitted)
        unseen = ~np.isin(pool.groups[: pool.common], pool.groups[self._rows])
        of_landslides = unseen[pool.y[common]]
        if of_landslides.sum() >= max(_LEAST_UNSEEN, _LEAST_UNSEEN_SHARE * len(of_landslides)):
            self._measure("unseen", place, common[:0], common[unseen], *fitted)

    def score_fold(self, scheme: str, fold: Fold, shared: "_Shared") -> None:
        choice, place = self.choice, (fold.repeat, fold.number)
        random = np.random.default_rng([self._pool.protocol.seed, *place])
        presences = _among(choice.presences, fold.may_train)
        rows = self._training(presences, shared.training_absences, shared.times, random)
        if not (model := self._fit(rows)):
            return
        learnt = np.count_nonzero(self._pool.y.take(rows))
        self.figures[scheme, "training_cells"][place] = float(learnt)
        most = choice.training_cells and ceil(
            choice.training_cells / (self._pool.protocol.folds - 1)
        )
        tested = (_among(choice.presences, fold.is_tested), shared.tested_absences)
        periods: dict[str, tuple[float | None, float | None]] = {scheme: (None, None)}
        if scheme == "random" and choice.until is not None:
            periods["next_year"] = choice.until, choice.year_later
            periods["later"] = choice.until, None
        cut_offs = self._cut_offs(model, rows)
        for name, period in periods.items():
            landslides, absences, common = (
                _during(each, shared.times, *period) for each in (*tested, shared.common)
            )
            is_all = self._is_whole and name == scheme
            own_rows = self._drawn(landslides, absences, most, self._ratio, is_all, random)
            self._measure(name, place, own_rows, common, model, cut_offs)

    def importance(self) -> dict[str, float]:
        return self._table.importance(self.model, self._rows)

    def transferability(self) -> dict[str, float]:
        return {
            scheme: transferability(*np.transpose(self._sizes[scheme]))
            for scheme in self._pool.protocol.schemes
            if self._sizes[scheme]
        }

    def _training(
        self,
        presences: np.ndarray,
        absences: np.ndarray,
        times: Times | None,
        random: np.random.Generator,
    ) -> np.ndarray:
        choice = self.choice
        presences, absences = (
            _during(each, times, choice.since, choice.until) for each in (presences, absences)
        )
        is_all = self._is_whole and not (choice.has_period or choice.training_ratio)
        ratio = choice.training_ratio or self._ratio
        return self._drawn(presences, absences, choice.training_cells, ratio, is_all, random)

    @staticmethod
    def _drawn(
        presences: np.ndarray,
        absences: np.ndarray,
        most: int | None,
        ratio: float,
        is_all: bool,
        random: np.random.Generator,
    ) -> np.ndarray:
        """Absences are thinned to the ratio, unless the presences are all that the pool has."""
        kept = _some(presences, most or len(presences), random)
        if not (is_all and len(kept) == len(presences)):
            absences = _some(absences, ceil(ratio * len(kept)), random)
        return np.concatenate([kept, absences])

    def _fit(self, rows: np.ndarray) -> Any:
        y = self._pool.y
        if not (len(rows) and y[rows[0]] and not y[rows[-1]]):
            self.note = "Some fits had no landslides or no absences to learn from."
            return None
        try:
            # Only a GLM ends at the same place from any start, and so learns nothing from this one.
            return self._table.fit(rows, self.model if isinstance(self.model, GLM) else None)
        except InputError as error:
            self.note = str(error)
            return None

    def _cut_offs(self, model: Any, rows: np.ndarray) -> tuple[float, float]:
        """Those with the best MCC in training: at the own sample's ratio, and at the common test's."""
        if _AT_CUT_OFF.isdisjoint(self._pool.protocol.metrics):
            return 0.5, 0.5
        unbiased = getattr(model, "out_of_bag_scores_", None)
        scores = self._table.scores(model, rows) if unbiased is None else unbiased
        learnt = Ranking(self._pool.y[rows], scores)
        return learnt.best_cut_off(1 / (1 + self._ratio)), learnt.best_cut_off(0.5)

    def _measure(
        self,
        scheme: str,
        place: tuple[int, int],
        own: np.ndarray,
        common: np.ndarray,
        model: Any,
        cut_offs: tuple[float, float],
    ) -> None:
        pool, metrics = self._pool, self._pool.protocol.metrics
        if not len(rows := np.concatenate([own, common])):
            return
        y, scores = pool.y[rows], self._table.scores(model, rows)
        parts = {"": slice(len(own)), "_common": slice(len(own), None)}
        for (suffix, part), cut_off in zip(parts.items(), cut_offs, strict=True):
            if not (ranking := Ranking(y[part], scores[part])).is_defined:
                continue
            values = ranking.metrics(cut_off) if metrics else {"auroc": ranking.auroc}
            for metric in ("auroc", *metrics):
                self.figures[scheme, metric + suffix][place] = values[metric]
            if not suffix:
                sizes = ranking.landslides.size, ranking.absences.size
                self._sizes[scheme].append((values["auroc"], *sizes))
        if pool.truth is not None:
            free = ~pool.y[common] & np.isfinite(pool.truth[common])
            of_common = scores[len(own) :]
            if self._ground is not self._table and len(common):
                of_common = self._ground.scores(model, common)
            pairs = np.array([pool.truth[common][free], of_common[free]])
            if free.sum() > 2 and np.ptp(pairs, axis=1).all():
                correlation = np.corrcoef(rankdata(pairs, axis=1))[0, 1]
                self.figures[scheme, "truth_correlation"][place] = correlation


@dataclass(frozen=True)
class _Shared:
    """What all variants of a pool need of a fold."""

    training_absences: np.ndarray
    tested_absences: np.ndarray
    common: np.ndarray
    times: Times | None


def cross_validate(pool: Pool, trials: Sequence[Trial]) -> None:
    """Adds the figures of every fold to each trial."""
    is_absence = ~pool.y & (np.arange(len(pool.y)) >= pool.common)
    needs_times, times = any(trial.choice.has_period for trial in trials), None
    for trial in trials:
        trial.score_whole()
    for scheme in pool.protocol.schemes:
        for fold in pool.folds(scheme):
            if needs_times and fold.number == 0:
                times = pool.times(fold.repeat)
            shared = _Shared(
                np.flatnonzero(is_absence & fold.may_train),
                np.flatnonzero(is_absence & fold.is_tested),
                np.flatnonzero(fold.is_tested[: pool.common]),
                times,
            )
            for trial in trials:
                trial.score_fold(scheme, fold, shared)


def _among(rows: np.ndarray, mask: np.ndarray) -> np.ndarray:
    return rows.compress(mask.take(rows))


def _during(
    rows: np.ndarray, times: Times | None, since: float | None, until: float | None
) -> np.ndarray:
    if times and since is not None:
        rows = rows[times[0][rows] >= since]
    if times and until is not None:
        rows = rows[times[1][rows] < until]
    return rows


def _some(rows: np.ndarray, most: int, random: np.random.Generator) -> np.ndarray:
    if most >= len(rows):
        return rows
    return _floyd(rows, random.random(most))


@kernel
def _floyd(rows: np.ndarray, lots: np.ndarray) -> np.ndarray:
    """One row for each lot, in their order. Floyd's method makes every such set as likely."""
    is_taken = np.zeros(len(rows), np.bool_)
    for number, lot in enumerate(lots):
        last = len(rows) - len(lots) + number
        place = int(lot * (last + 1))
        is_taken[last if is_taken[place] else place] = True
    taken, count = np.empty(len(lots) + 1, rows.dtype), 0
    for place in range(len(rows)):
        taken[count] = rows[place]
        count += is_taken[place]
    return taken[:count]
