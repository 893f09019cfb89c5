"""Honest estimates of how well a model maps ground, and days, that it has not seen."""

from lsmdb.validate.cross_validation import cross_validate
from lsmdb.validate.results import FLAT_BELOW_DEG, HIT_RATE, Validation
from lsmdb.validate.rows import CommonTest

__all__ = ["FLAT_BELOW_DEG", "HIT_RATE", "CommonTest", "Validation", "cross_validate"]
