"""Predictors from a DEM, from vector layers and from image bands. Arrays in, arrays out.

>>> import numpy as np
>>> from lsmdb.terrain import Terrain
>>> ramp = np.tile([0.0, 10.0, 20.0], (3, 1))
>>> float(Terrain(ramp, cell_m=10).factor("slope")[1, 1])
45.0
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lsmdb.terrain.bands import band_ratio, normalized_difference, spectral_angle
    from lsmdb.terrain.distance import straight_distance
    from lsmdb.terrain.factors import Terrain

# Loaded on first use, so that the catalogue can be read without numpy or numba.
_MODULES = {
    "Terrain": "factors",
    "band_ratio": "bands",
    "normalized_difference": "bands",
    "spectral_angle": "bands",
    "straight_distance": "distance",
}
__all__ = ["Terrain", "band_ratio", "normalized_difference", "spectral_angle", "straight_distance"]


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
