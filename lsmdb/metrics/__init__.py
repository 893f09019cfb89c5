"""How well scores tell landslides from absences."""

from lsmdb.metrics.ranking import auroc

__all__ = ["auroc"]
