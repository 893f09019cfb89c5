"""Rain events, and rainfall–duration thresholds. Times are UTC seconds since 1970."""

from lsmdb.rainfall.events import Event, EventRules, critical_event, find_events, storms
from lsmdb.rainfall.thresholds import Threshold, threshold

__all__ = [
    "Event",
    "EventRules",
    "Threshold",
    "critical_event",
    "find_events",
    "storms",
    "threshold",
]
