"""pyGAM's P-splines, rewritten as a straight line plus ridge-penalised columns."""

from functools import cache

import numpy as np

# A curve is held as this many straight pieces, which stray from the cubic by about 0.0001 logits.
STEPS = 256


@cache
def spline_basis(n_splines: int) -> np.ndarray:
    """The basis at the ends of the pieces, one row a function: first the line, then the bends.

    The sum of the squared coefficients of the bends equals pyGAM's penalty at `lam=1`.
    """
    from pygam import s  # here, as neither `glm` nor a stored model needs it

    nodes = np.linspace(0, 1, STEPS + 1)
    term = s(0, n_splines=n_splines, lam=1.0).compile(nodes[:, None])
    roughness, shapes = np.linalg.eigh(term.build_penalties().toarray())
    # The first two shapes are not penalised: they span the constant and the line.
    bends = term.build_columns(nodes[:, None]) @ (shapes[:, 2:] / np.sqrt(roughness[2:]))
    basis = np.vstack([4 * nodes - 2, bends.T])
    basis.flags.writeable = False
    return basis
