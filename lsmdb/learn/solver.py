"""Ridge-penalised logistic regression, with penalties chosen by restricted maximum likelihood.

Newton steps (penalised IRLS) alternate with Fellner–Schall updates, which set each group's penalty
to its effective degrees of freedom over its sum of squared coefficients.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack, solve_triangular
from scipy.optimize import nnls

_MAX_ITERATIONS = 200
_MAX_HALVINGS = 30
# Convergence: the fall in penalised deviance that a further step promises, for fixed and for tuned
# penalties, and the slope of the REML criterion against any log penalty.
_FIXED_TOLERANCE, _TUNED_TOLERANCE, _REML_TOLERANCE = 1e-13, 1e-3, 0.005
# The information matrix, the costly part of a step, is kept until a logit has moved this far.
_STALE_LOGITS = 0.1


@dataclass(frozen=True)
class Group:
    """Coefficients that share one penalty, to be chosen between `low` and `high`."""

    members: slice
    low: float
    high: float


@dataclass(frozen=True)
class Solution:
    coef: np.ndarray
    penalty: np.ndarray
    # Of the Bayesian posterior: the inverse of the penalised information.
    covariance: np.ndarray
    logits: np.ndarray
    converged: bool
    iterations: int

    @property
    def degrees_of_freedom(self) -> np.ndarray:
        """How much of each coefficient the penalty leaves free, from 0 to 1."""
        return 1 - self.penalty * self.covariance.diagonal()


def solve(
    design: np.ndarray,
    is_landslide: np.ndarray,
    coef: np.ndarray,
    penalty: np.ndarray,
    tuned: Sequence[Group] = (),
    rises: np.ndarray | None = None,
) -> Solution:
    """Minimise deviance + sum(penalty × coef²), starting from `coef` and `penalty`.

    `design` has one row for each coefficient. Penalties must be positive. Those outside the
    `tuned` groups stay as given. With `rises`, no element of `rises @ coef` becomes negative; none
    may be at the start. The covariance takes no account of that limit.
    """
    sign = np.where(is_landslide, 1.0, -1.0)
    membership = np.zeros((len(tuned), len(coef)))
    for row, group in zip(membership, tuned, strict=True):
        row[group.members] = 1
    is_tuned, sizes = membership.any(axis=0), membership.sum(axis=1)
    low, high = np.array([(group.low, group.high) for group in tuned]).reshape(-1, 2).T
    tolerance = _TUNED_TOLERANCE if tuned else _FIXED_TOLERANCE

    logits = coef @ design
    deviance, misfit = _deviance(sign * logits)
    if deviance > 2 * np.log(2) * len(logits):
        # A start that is worse than a coin toss can be too far out for Newton's method.
        coef, logits = np.zeros_like(coef), np.zeros_like(logits)
        deviance, misfit = _deviance(logits)
    weighted = np.empty_like(design)
    weighed_at = np.full_like(logits, np.inf)
    converged, iterations = False, 0
    while not converged and iterations < _MAX_ITERATIONS:
        iterations += 1
        if np.abs(logits - weighed_at).max() > _STALE_LOGITS:
            information, weighed_at = _information(design, misfit, weighted), logits
        root = _inverse_root(information, penalty)
        whitened = root @ (design.dot(sign * misfit) - penalty * coef)
        if rises is not None:
            whitened = _nearest_allowed(whitened, coef, root, rises)
        step = whitened @ root
        shift = step @ design

        # The slack lets the last, tiny steps through the rounding of the sum.
        limit = (deviance + penalty @ coef**2) * (1 + 1e-12)
        for _ in range(_MAX_HALVINGS):
            deviance, misfit = _deviance(sign * (logits + shift))
            if deviance + penalty @ (coef + step) ** 2 <= limit:
                break
            step, shift = step / 2, shift / 2
        coef, logits = coef + step, logits + shift
        converged = bool(whitened @ whitened < tolerance)

        if tuned:
            current = membership @ penalty / sizes
            freedom = membership @ (1 - penalty * np.einsum("ij,ij->j", root, root))
            squares = membership @ coef**2
            # With nothing to estimate, both are zero and the penalty goes to its ceiling.
            update = (freedom.clip(min=1e-12) / squares.clip(min=1e-30)).clip(low, high)
            reml_slope = np.abs(update - current) * squares / 2
            converged = converged and bool(reml_slope.max() < _REML_TOLERANCE)
            if not converged:
                penalty = np.where(is_tuned, update @ membership, penalty)

    root = _inverse_root(_information(design, misfit, weighted), penalty)
    return Solution(coef, penalty, root.T @ root, logits, converged, iterations)


def _nearest_allowed(
    whitened: np.ndarray, coef: np.ndarray, root: np.ndarray, rises: np.ndarray
) -> np.ndarray:
    """The best Newton step that leaves no rise negative.

    In whitened coordinates that is a projection on a cone, whose dual is non-negative least squares.
    """
    normals = root @ rises.T
    normals /= np.linalg.norm(normals, axis=0)
    target = solve_triangular(root, coef, trans="T", lower=True) + whitened
    return whitened + normals @ nnls(normals, -target, maxiter=100 * len(rises))[0]


def _deviance(agreement: np.ndarray) -> tuple[float, np.ndarray]:
    """The deviance and each row's |outcome − score|, from logits signed by the outcome."""
    odds = np.exp(-np.abs(agreement))
    deviance = 2 * (np.log(1 + odds).sum() - np.minimum(agreement, 0).sum())
    return float(deviance), np.where(agreement > 0, odds, 1) / (1 + odds)


def _information(design: np.ndarray, misfit: np.ndarray, scratch: np.ndarray) -> np.ndarray:
    np.multiply(design, np.sqrt(misfit * (1 - misfit)), out=scratch)
    # Unlike @, dot releases the GIL even when the product is small.
    return scratch.dot(scratch.T)


def _inverse_root(information: np.ndarray, penalty: np.ndarray) -> np.ndarray:
    """The triangular R for which R'R is the inverse of the penalised information."""
    matrix = information.copy().T
    # The relative lift outweighs rounding, so the matrix is positive definite at any scale.
    np.fill_diagonal(matrix, information.diagonal() * (1 + 1e-11) + penalty)
    factor, _ = lapack.dpotrf(matrix, lower=True, overwrite_a=True)
    return lapack.dtrtri(factor, lower=True, overwrite_c=True)[0]
