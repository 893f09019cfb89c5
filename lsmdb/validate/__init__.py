"""Honest estimates of how well a model maps ground that it has not seen."""

from lsmdb.validate.cross_validation import FLAT_BELOW_DEG, CommonTest, Validation, cross_validate

__all__ = ["FLAT_BELOW_DEG", "CommonTest", "Validation", "cross_validate"]
