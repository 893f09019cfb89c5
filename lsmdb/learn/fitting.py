"""From design blocks to a fitted model, with a remedy and a note where the data fall short."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from lsmdb.learn.blocks import Block
from lsmdb.learn.model import AdditiveModel
from lsmdb.learn.solver import Group, Solution, solve
from lsmdb.learn.terms import Factor, Term

# "Unpenalised" coefficients carry this ridge, so that a solution exists even under separation.
_NO_PENALTY = 1e-7
# A standardised coefficient with a larger variance is not determined by the data...
_MAX_VARIANCE = 10.0**2
# ...and gets a normal prior with a deviation of 2.5 logits.
_WEAK_PRIOR = 1 / 2.5**2
_FIRST_PENALTY = 10.0
# The least distance of any score from 0 and 1. It survives rounding to float32.
_LEAST_MARGIN = 1e-7
_CERTAIN_LOGIT = 14  # odds of a million to one
_MIN_SAMPLES_PER_PARAMETER = 5


@dataclass(frozen=True)
class Fit:
    model: AdditiveModel
    # Where a warm start begins: the intercept that goes with the centred blocks, and their parts.
    mean_logit: float
    coefs: dict[str, np.ndarray]
    # The penalty of each block that has one.
    smoothing: dict[str, float]
    iterations: int
    notes: list[str]


def fit_blocks(
    blocks: Mapping[str, Block],
    is_landslide: np.ndarray,
    smoothing: Mapping[str, float],
    start: Fit | None,
) -> Fit:
    """Fit the blocks together. REML chooses the penalty of those not named in `smoothing`.

    A `start` is used only if every penalty is fixed. Then there is one optimum, whereas REML can
    have several, and a start would decide which is found.
    """
    design = np.vstack([np.ones(len(is_landslide)), *(block.design for block in blocks.values())])
    coef, penalty = np.zeros(len(design)), np.full(len(design), _NO_PENALTY)
    coef[0] = np.log(is_landslide.sum() / (~is_landslide).sum())
    spans, free, tuned, end = {}, {}, [], 1
    for name, block in blocks.items():
        first, end = end, end + len(block.design)
        spans[name], free[name] = slice(first, end), slice(first, first + block.free)
        penalised = slice(first + block.free, end)
        penalty[penalised] = max(smoothing.get(name, _FIRST_PENALTY), _NO_PENALTY)
        if name not in smoothing and block.free < len(block.design):
            tuned.append(Group(penalised, *block.penalty_range))
    if start and not tuned:
        coef[0] = start.mean_logit
        for name, earlier in start.coefs.items():
            if name in blocks and len(earlier) == len(blocks[name].design):
                coef[spans[name]] = earlier

    restrained: list[str] = []
    while True:
        solution = solve(design, is_landslide, coef, penalty, tuned)
        loose = [name for name in _loose(solution.covariance, free) if name not in restrained]
        if not loose:
            break
        restrained += loose
        for name in loose:
            penalty[free[name]] = _WEAK_PRIOR
    solution = _never_decreasing(solution, design, is_landslide, blocks, spans)

    terms: dict[str, Term] = {}
    coefs = {name: solution.coef[span] for name, span in spans.items()}
    intercept, chosen = float(solution.coef[0]), {}
    for name, span in spans.items():
        terms[name], shift = blocks[name].term(coefs[name], solution.covariance[span, span])
        intercept += shift
        if free[name].stop < span.stop:
            chosen[name] = float(solution.penalty[span.stop - 1])

    model = AdditiveModel(intercept, terms, _margin(solution))
    notes = [
        *_restraint_notes(design, {name: free[name] for name in restrained}, free),
        *_solution_notes(solution, is_landslide),
        *_class_notes(model),
    ]
    return Fit(model, float(solution.coef[0]), coefs, chosen, solution.iterations, notes)


def _never_decreasing(
    free: Solution,
    design: np.ndarray,
    is_landslide: np.ndarray,
    blocks: Mapping[str, Block],
    spans: Mapping[str, slice],
) -> Solution:
    """The best fit in which no block with `rises` falls, at the penalties of the `free` fit.

    REML is left out here: its criterion jumps whenever a stretch of a curve becomes level.
    """
    limits, start = [], free.coef.copy()
    for name, block in blocks.items():
        if block.rises is not None:
            limits.append(block.rises @ np.eye(len(design))[spans[name]])
            if (limits[-1] @ start).min() < 0:
                start[spans[name]] = 0
    if np.array_equal(start, free.coef):
        return free
    held = solve(design, is_landslide, start, free.penalty, rises=np.vstack(limits))
    converged, iterations = free.converged and held.converged, free.iterations + held.iterations
    return replace(held, converged=converged, iterations=iterations)


def _margin(solution: Solution) -> float:
    """A plain maximum-likelihood fit keeps its scores, unless it is all but certain of a sample.

    Any other claims no more than Jeffreys' estimate for an event that none of the samples showed.
    """
    if (solution.penalty == _NO_PENALTY).all() and np.abs(solution.logits).max() < _CERTAIN_LOGIT:
        return _LEAST_MARGIN
    return max(_LEAST_MARGIN, 0.5 / (len(solution.logits) + 1))


def _loose(covariance: np.ndarray, spans: Mapping[str, slice]) -> list[str]:
    is_loose = covariance.diagonal() > _MAX_VARIANCE
    return [name for name, span in spans.items() if is_loose[span].any()]


def _restraint_notes(
    design: np.ndarray, restrained: Mapping[str, slice], free: Mapping[str, slice]
) -> Iterable[str]:
    if not restrained:
        return
    # Collinear coefficients are loose whatever the outcome, even with every score at one half.
    ridge = np.full(len(design), _FIRST_PENALTY)
    for span in free.values():
        ridge[span] = _NO_PENALTY
    information = design @ design.T / 4 + np.diag(ridge)
    information += np.diag(information.diagonal() * 1e-11)
    collinear = _loose(np.linalg.inv(information) * 4, restrained)
    if collinear:
        yield (
            f"Collinear predictors: {_listed(collinear)}. Their effects cannot be told apart, "
            "and a weak prior shares them out."
        )
    if separating := [name for name in restrained if name not in collinear]:
        yield (
            f"Separation in {_listed(separating)}: some values hold only landslides or only "
            "absences. A weak prior keeps the effects finite, and their size is uncertain."
        )


def _solution_notes(solution: Solution, is_landslide: np.ndarray) -> Iterable[str]:
    if not solution.converged:
        yield f"The fit had not settled after {solution.iterations} iterations."
    if solution.logits[is_landslide].min() > solution.logits[~is_landslide].max():
        yield (
            "The model separates landslides from absences perfectly. The sample may be too small, "
            "or a predictor may have been mapped from the landslides themselves."
        )
    landslides, absences = is_landslide.sum(), (~is_landslide).sum()
    parameters = solution.degrees_of_freedom.sum()
    if min(landslides, absences) < _MIN_SAMPLES_PER_PARAMETER * parameters:
        yield (
            f"The sample is small for this model (landslides: {landslides}, absences: {absences}, "
            f"effective parameters: {parameters:.0f}). Its effects are uncertain."
        )


def _class_notes(model: AdditiveModel) -> Iterable[str]:
    for name, term in model.terms.items():
        if isinstance(term, Factor) and any(term.lacks_evidence):
            yield (
                f"Classes of '{name}' with too few samples to judge are scored no lower than its "
                f"average: {_listed(np.compress(term.lacks_evidence, term.labels).tolist())}."
            )


def _listed(names: list[str], most: int = 10) -> str:
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(f"'{name}'" for name in names[:most]) + more
