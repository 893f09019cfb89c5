"""How well scores tell landslides from absences."""

from lsmdb.metrics.ranking import auroc, false_alarms

__all__ = ["auroc", "false_alarms"]
