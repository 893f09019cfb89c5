"""An invented region whose true landslide model is known."""

from lsmdb.synthetic.region import Region, make_region
from lsmdb.synthetic.truth import CLASS_EFFECTS, CURVES, GEOLOGY, LAND_COVER

__all__ = ["CLASS_EFFECTS", "CURVES", "GEOLOGY", "LAND_COVER", "Region", "make_region"]
