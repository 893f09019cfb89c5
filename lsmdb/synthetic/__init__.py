"""An invented region whose true landslide model is known."""

from lsmdb.synthetic.region import Region, make_region
from lsmdb.synthetic.storms import Storms, make_storms
from lsmdb.synthetic.truth import (
    CLASS_EFFECTS,
    CURVES,
    FOREST_EFFECT,
    GEOLOGY,
    LAND_COVER,
    RAIN_DAYS,
    RAIN_THRESHOLD_MM,
    rain_curve,
)

__all__ = [
    "CLASS_EFFECTS",
    "CURVES",
    "FOREST_EFFECT",
    "GEOLOGY",
    "LAND_COVER",
    "RAIN_DAYS",
    "RAIN_THRESHOLD_MM",
    "Region",
    "Storms",
    "make_region",
    "make_storms",
    "rain_curve",
]
