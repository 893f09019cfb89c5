"""From design blocks to a fitted model, with a remedy and a note where the data fall short."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from lsmdb.learn.blocks import Block, RandomBlock
from lsmdb.learn.counts import log_odds
from lsmdb.learn.design import Design
from lsmdb.learn.solver import Group, Solution, solve

# "Unpenalised" coefficients carry this ridge, so that a solution exists even under separation.
_NO_PENALTY = 1e-7
# A standardised coefficient with a larger variance is not determined by the data...
_MAX_VARIANCE = 10.0**2
# ...and gets a normal prior with a deviation of 2.5 logits.
_WEAK_PRIOR = 1 / 2.5**2
_FIRST_PENALTY = 10.0
# This ridge holds a coefficient at zero.
_LEFT_OUT = 1e15
# The least distance of any score from 0 and 1. It survives rounding to float32.
_LEAST_MARGIN = 1e-7
_CERTAIN_LOGIT = 14  # odds of a million to one
_MIN_SAMPLES_PER_PARAMETER = 5


@dataclass(frozen=True)
class Start:
    """Where a warm fit begins: the intercept that goes with the centred blocks, and their parts."""

    mean_logit: float
    coefs: dict[str, np.ndarray]


class Fit:
    """Blocks fitted together. REML chooses the penalty of those not named in `smoothing`.

    A `start` is used only if every penalty is fixed. Then there is one optimum, whereas REML can
    have several, and a start would decide which is found.
    """

    def __init__(
        self,
        blocks: Mapping[str, Block],
        is_landslide: np.ndarray,
        smoothing: Mapping[str, float],
        start: Start | None,
    ) -> None:
        self._blocks = blocks
        self._design = design = Design([block.design for block in blocks.values()], is_landslide)
        self._spans = spans = dict(zip(blocks, design.spans, strict=True))
        coef, penalty = np.zeros(design.size), np.full(design.size, _NO_PENALTY)
        coef[0] = log_odds(is_landslide)
        self._free, tuned = {}, []
        for name, block in blocks.items():
            penalised = slice(spans[name].start + block.free, spans[name].stop)
            self._free[name] = slice(spans[name].start, penalised.start)
            penalty[penalised] = max(smoothing.get(name, _FIRST_PENALTY), _NO_PENALTY)
            if name not in smoothing and block.free < len(block.design):
                tuned.append(Group(penalised, *block.penalty_range, isinstance(block, RandomBlock)))
        if start and not tuned:
            coef[0] = start.mean_logit
            for name, earlier in start.coefs.items():
                if name in blocks and len(earlier) == len(blocks[name].design):
                    coef[spans[name]] = earlier

        self._restrained: list[str] = []
        while True:
            self._unlimited = solve(design, coef, penalty, tuned)
            loose = _loose(self._unlimited.covariance, self._free)
            if not (loose := [name for name in loose if name not in self._restrained]):
                break
            self._restrained += loose
            for name in loose:
                penalty[self._free[name]] = _WEAK_PRIOR
        self.solution = self._never_decreasing(self._unlimited, blocks)

    def terms(self) -> tuple[float, dict[str, object]]:
        """The intercept, and each block's term."""
        coef, covariance = self.solution.coef, self.solution.covariance
        intercept, terms = float(coef[0]), {}
        for name, span in self._spans.items():
            terms[name], shift = self._blocks[name].term(coef[span], covariance[span, span])
            intercept += shift
        return intercept, terms

    def smoothing(self) -> dict[str, float]:
        """The penalty of each block that has one."""
        return {
            name: float(self.solution.penalty[span.stop - 1])
            for name, span in self._spans.items()
            if self._free[name].stop < span.stop
        }

    def start(self) -> Start:
        coef = self.solution.coef
        return Start(float(coef[0]), {name: coef[span] for name, span in self._spans.items()})

    def margin(self) -> float:
        """How far scores stay from 0 and 1.

        A plain maximum-likelihood fit keeps its scores, unless it is all but certain of a sample.
        """
        logits = self.solution.logits
        is_plain = self.solution.penalty.max() == _NO_PENALTY
        if is_plain and max(logits.max(), -logits.min()) < _CERTAIN_LOGIT:
            return _LEAST_MARGIN
        return cautious_margin(len(logits))

    def notes(self) -> list[str]:
        restrained = {name: self._free[name] for name in self._restrained}
        return [
            *_restraint_notes(self._design, restrained, self._free),
            *_solution_notes(self.solution, self._design.is_landslide),
        ]

    def deviance_without(self, names: Collection[str]) -> float:
        """The deviance of a refit without some blocks, at the same penalties."""
        full, is_out = self._unlimited, np.zeros(self._design.size, dtype=bool)
        for name in names:
            is_out[self._spans[name]] = True
        if not is_out.any():
            return self.solution.deviance
        # Where the other coefficients would go if the likelihood were normal.
        moved = np.linalg.lstsq(full.covariance[np.ix_(is_out, is_out)], full.coef[is_out])[0]
        start = np.where(is_out, 0, full.coef - full.covariance[:, is_out] @ moved)
        refit = solve(self._design, start, np.where(is_out, _LEFT_OUT, full.penalty), rough=True)
        return self._never_decreasing(refit, self._blocks.keys() - names, rough=True).deviance

    def _never_decreasing(
        self, free: Solution, among: Collection[str], *, rough: bool = False
    ) -> Solution:
        """The best fit in which no block with `rises` falls, at the penalties of the `free` fit.

        REML is left out here: its criterion jumps whenever a stretch of a curve becomes level.
        """
        limits, start = [], free.coef.copy()
        for name, block in self._blocks.items():
            if block.rises is not None and name in among:
                limits.append(block.rises @ np.eye(len(start))[self._spans[name]])
                if (limits[-1] @ start).min() < 0:
                    start[self._spans[name]] = 0
        if not limits or np.array_equal(start, free.coef):
            return free
        held = solve(self._design, start, free.penalty, rises=np.vstack(limits), rough=rough)
        converged, iterations = free.converged and held.converged, free.iterations + held.iterations
        return replace(held, converged=converged, iterations=iterations)


def cautious_margin(samples: int) -> float:
    """Jeffreys' estimate for an event that none of the samples showed."""
    return max(_LEAST_MARGIN, 0.5 / (samples + 1))


def _loose(covariance: np.ndarray, spans: Mapping[str, slice]) -> list[str]:
    is_loose = covariance.diagonal() > _MAX_VARIANCE
    return [name for name, span in spans.items() if is_loose[span].any()] if is_loose.any() else []


def _restraint_notes(
    design: Design, restrained: Mapping[str, slice], free: Mapping[str, slice]
) -> Iterable[str]:
    if not restrained:
        return
    # Collinear coefficients are loose whatever the outcome, even with every score at one half.
    ridge = np.full(design.size, _FIRST_PENALTY)
    for span in free.values():
        ridge[span] = _NO_PENALTY
    information = design.information(np.full(len(design.is_landslide), 0.25)) + np.diag(ridge)
    information += np.diag(information.diagonal() * 1e-11)
    collinear = _loose(np.linalg.inv(information) * 4, restrained)
    if collinear:
        yield (
            f"Collinear predictors: {listed(collinear)}. Their effects cannot be told apart, "
            "and a weak prior shares them out."
        )
    if separating := [name for name in restrained if name not in collinear]:
        yield (
            f"Separation in {listed(separating)}: some values hold only landslides or only "
            "absences. A weak prior keeps the effects finite, and their size is uncertain."
        )


def _solution_notes(solution: Solution, is_landslide: np.ndarray) -> Iterable[str]:
    if not solution.converged:
        yield f"The fit had not settled after {solution.iterations} iterations."
    if solution.logits.compress(is_landslide).min() > solution.logits.compress(~is_landslide).max():
        yield (
            "The model separates landslides from absences perfectly. The sample may be too small, "
            "or a predictor may have been mapped from the landslides themselves."
        )
    landslides, absences = np.count_nonzero(is_landslide), np.count_nonzero(~is_landslide)
    parameters = solution.degrees_of_freedom.sum()
    if min(landslides, absences) < _MIN_SAMPLES_PER_PARAMETER * parameters:
        yield (
            f"The sample is small for this model (landslides: {landslides}, absences: {absences}, "
            f"effective parameters: {parameters:.0f}). Its effects are uncertain."
        )


def listed(names: list[str], most: int = 10) -> str:
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(f"'{name}'" for name in names[:most]) + more
