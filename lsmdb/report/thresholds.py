"""The log-log plot of rainfall-duration thresholds over the rain that set off each landslide."""

from dataclasses import dataclass
from itertools import cycle

import pandas as pd

from lsmdb.report.content import ThresholdContent
from lsmdb.report.maps import DISTINCT_COLOURS, thinned
from lsmdb.report.svg import LEFT, TOP, LogAxis, band, dots, line

RIGHT, BOTTOM = 444, 300
ALL, ALL_COLOUR, OTHER_EVENTS = "all", "#000000", "#7b858e"
FEW_STORMS = 10


@dataclass(frozen=True)
class Series:
    """One threshold, with the events of its class."""

    colour: str
    line: str
    band: str
    dots: str


@dataclass(frozen=True)
class Plot:
    x: LogAxis
    y: LogAxis
    series: dict[str, Series]
    # The events of no class that has a threshold.
    other_dots: str
    events_drawn: int


def plot(threshold: ThresholdContent) -> Plot:
    events = _positive(threshold.events, ["duration_h", "total_mm"])
    curves = _positive(threshold.curves, ["duration_h", "total_mm", "lower", "upper"])
    totals = [events["total_mm"], curves["total_mm"], curves["lower"], curves["upper"]]
    x = LogAxis.around(pd.concat([events["duration_h"], curves["duration_h"]]), LEFT, RIGHT)
    y = LogAxis.around(pd.concat(totals), BOTTOM, TOP)
    events = thinned(events.dropna(subset=["duration_h", "total_mm"]))

    def drawn(rows: pd.DataFrame) -> str:
        return dots(x(rows["duration_h"]), y(rows["total_mm"]))

    series, colours = {}, cycle(DISTINCT_COLOURS)
    for label in threshold.fits["label"]:
        curve = curves[curves["label"] == label].sort_values("duration_h")
        along = x(curve["duration_h"])
        series[label] = Series(
            colour=ALL_COLOUR if label == ALL else next(colours),
            line=line(along, y(curve["total_mm"])),
            band=band(along, y(curve["lower"]), y(curve["upper"])),
            dots=drawn(events[events["label"] == label]),
        )
    return Plot(x, y, series, drawn(events[~events["label"].isin(series)]), len(events))


def durations(threshold: ThresholdContent, label: str) -> tuple[float, float]:
    """The shortest and the longest event that a threshold rests on, in hours."""
    events = threshold.events
    hours = (events if label == ALL else events[events["label"] == label])["duration_h"]
    return hours.min(), hours.max()


def _positive(table: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    """The table with NaN for what a logarithmic axis has no place for."""
    values = table[columns].astype(float)
    return table.assign(**values.where(values > 0))
