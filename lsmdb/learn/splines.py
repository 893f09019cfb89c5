"""pyGAM's P-splines, rewritten as a straight line plus ridge-penalised columns."""

from functools import cache

import numpy as np

# A curve is held as this many straight pieces, which stray from the cubic by about 0.0001 logits.
STEPS = 256


@cache
def spline_basis(n_splines: int) -> tuple[np.ndarray, np.ndarray]:
    """The basis at the ends of the pieces, one row a function: first the line, then the bends.

    The sum of the squared coefficients of the bends equals pyGAM's penalty at `lam=1`.

    With it comes the matrix that turns coefficients into the rise from each B-spline's weight to
    the next. If no rise is negative, the curve never decreases.
    """
    from pygam import s  # here, as neither `glm` nor a stored model needs it

    nodes = np.linspace(0, 1, STEPS + 1)
    term = s(0, n_splines=n_splines, lam=1.0).compile(nodes[:, None])
    roughness, shapes = np.linalg.eigh(term.build_penalties().toarray())
    # The first two shapes are not penalised: they span the constant and the line.
    weights = shapes[:, 2:] / np.sqrt(roughness[2:])
    basis = np.vstack([4 * nodes - 2, (term.build_columns(nodes[:, None]) @ weights).T])
    # The line climbs by 4, over n_splines − 3 gaps between knots.
    rises = np.c_[np.full(n_splines - 1, 4 / (n_splines - 3)), np.diff(weights, axis=0)]
    basis.flags.writeable = rises.flags.writeable = False
    return basis, rises
