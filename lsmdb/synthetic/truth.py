"""The true model: the logit of a landslide in a cell is a constant plus these terms."""

from collections.abc import Callable, Mapping

import numpy as np

CURVES: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    # A hump: the steepest slopes have shed their soil.
    "slope": lambda degrees: 3.0 * np.exp(-0.5 * ((degrees - 30) / 9) ** 2),
    # A bend: hollows gather water, while all spurs are alike.
    "tpi_100m": lambda metres: 1.5 / (1 + np.exp((metres + 3) / 2)),
    "northness": lambda northness: 0.6 * northness,
}

# In the order of their codes, from 0. Serpentinite is too rare to judge.
GEOLOGY = {"granite": -0.8, "sandstone": 0.0, "shale": 0.9, "limestone": -0.4, "serpentinite": 0.5}
LAND_COVER = {"forest": -0.5, "grassland": 0.2, "cropland": 0.0, "scrub": 0.6}
CLASS_EFFECTS = {"geology": GEOLOGY, "land_cover": LAND_COVER}
# What forest adds to the logit, against grassland.
FOREST_EFFECT = LAND_COVER["forest"] - LAND_COVER["grassland"]

RAIN_DAYS = 5
RAIN_THRESHOLD_MM = 50.0


def rain_curve(rain_mm: np.ndarray) -> np.ndarray:
    """What the rain of `RAIN_DAYS` days adds in a storm: an S, steepest at the threshold."""
    return 4.0 / (1 + np.exp((RAIN_THRESHOLD_MM - rain_mm) / 9))


def true_logit(layers: Mapping[str, np.ndarray]) -> np.ndarray:
    """The sum of all terms, without the constant. Class layers hold codes."""
    terms = [curve(layers[name]) for name, curve in CURVES.items()]
    for name, effects in CLASS_EFFECTS.items():
        terms.append(np.array(list(effects.values()))[layers[name].astype(int)])
    return np.sum(terms, axis=0)
