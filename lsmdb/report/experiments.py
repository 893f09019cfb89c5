"""Experiments, for the page: lines along an ordered axis, heat maps for two, and box plots."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from lsmdb.classes import class_ranks
from lsmdb.legends import DISTINCT
from lsmdb.report.activity import Activity, YearAxis
from lsmdb.report.svg import LEFT, RIGHT, TOP, Axis, LogAxis, band, dots, line

MOST_ROWS = 40
CLASS_STARTS = (0.2, 0.4, 0.6, 0.8)
TITLES = {
    "auroc_common": "AUROC on the common test",
    "auroc": "AUROC on its own sample",
    "truth_correlation": "Correlation with the truth",
}
SCHEMES = {"next_year": "next year", "later": "all later years"}
_MOST_TICKS = 7


@dataclass(frozen=True)
class VariantMap:
    variant: int
    scores: np.ndarray
    difference: np.ndarray | None
    susceptible_km2: float
    susceptible_share: float


@dataclass(frozen=True)
class Experiment:
    name: str
    folds: int
    repeats: int
    # The scheme that the charts and the first table show.
    scheme: str
    # A row for each variant, by its number, and a column for each axis.
    levels: pd.DataFrame
    reference: dict[str, Any]
    # variant, scheme, metric, value, lower, upper.
    results: pd.DataFrame
    # The variants that the tables list, and of these, by variant:
    listed: list[int]
    differences: pd.DataFrame
    # The least, the quartiles and the most over the folds.
    boxes: dict[int, list[float]]
    odds_ratios: pd.DataFrame
    maps: list[VariantMap]
    notes: list[str]
    # Whether an axis selects landslide cells.
    selects: bool
    # Whether some variants have rain among their predictors, and others none.
    varies_rain: bool
    # The least corrected Wilcoxon p that the scheme's folds can give. NaN if they give none.
    least_p: float

    @property
    def metric(self) -> str:
        return compared_metric(self.scheme)

    def figures(self, scheme: str, metric: str) -> pd.DataFrame:
        rows = self.results[(self.results["scheme"] == scheme) & (self.results["metric"] == metric)]
        return rows.set_index("variant")[["value", "lower", "upper"]]

    def called(self, variant: int) -> str:
        return ", ".join(f"{name} {level}" for name, level in self.levels.loc[variant].items())


@dataclass(frozen=True)
class Content:
    experiments: list[Experiment]
    activities: list[Activity]


@dataclass(frozen=True)
class Ticks:
    """An axis whose labels stand at given places."""

    start: float
    end: float
    ticks: list[tuple[float, str]]


@dataclass(frozen=True)
class Series:
    name: str
    colour: str
    line: str
    dots: str
    band: str


@dataclass(frozen=True)
class Lines:
    title: str
    along: str
    x: Axis | Ticks
    y: Axis
    series: list[Series]
    is_averaged: bool


@dataclass(frozen=True)
class HeatMap:
    title: str
    # Rows and columns are two axes' levels.
    values: pd.DataFrame
    # From 0 at the lowest value to 1 at the highest.
    shades: np.ndarray
    is_averaged: bool


def compared_metric(scheme: str) -> str:
    return "auroc" if scheme == "random_cells" else "auroc_common"


def lines(experiment: Experiment) -> list[Lines]:
    """Every variant on one chart if they fit, or else a chart for each ordered axis."""
    levels, sizes = experiment.levels, _sizes(experiment)
    ordered = [name for name in sizes if sizes[name] > 2 and _places(levels[name]) is not None]
    if not ordered and len(levels) > MOST_ROWS:
        ordered = [name for name in sizes if _places(levels[name]) is not None]
    if not (ordered and _panels(experiment)):
        return []
    others = [name for name in sizes if name != ordered[0]]
    if np.prod([sizes[name] for name in others]) <= len(DISTINCT):
        return _lines(experiment, _panels(experiment), [ordered[0]], others)
    if len(sizes) == 2 and max(sizes.values()) <= MOST_ROWS:
        return []
    few = [name for name in sizes if name not in ordered and sizes[name] <= len(DISTINCT)]
    while np.prod([sizes[name] for name in few]) > len(DISTINCT):
        few.pop(0)
    return _lines(experiment, _panels(experiment)[:2], ordered, few)


def heat_maps(experiment: Experiment) -> list[HeatMap]:
    """Of the two longest axes, unless lines or a short table show every variant."""
    sizes, levels = _sizes(experiment), experiment.levels
    if len(sizes) < 2 or (list(sizes.values())[1] < 4 and len(levels) <= MOST_ROWS):
        return []
    down, across = list(sizes)[:2]
    # A mean over both ends of a selection would hide what sets them apart.
    if sizes[down] > MOST_ROWS or {f"{down}_end", f"{across}_end"} & set(list(sizes)[2:]):
        return []
    maps = []
    for title, figures in _panels(experiment)[:2]:
        means = figures["value"].groupby([levels[down], levels[across]], sort=False).mean()
        values = means.unstack().reindex(levels[down].unique(), columns=levels[across].unique())
        low, high = np.nanmin(values), np.nanmax(values)
        shades = (values.to_numpy() - low) / max(high - low, 0.01)
        maps.append(HeatMap(title, values, shades, len(sizes) > 2))
    return maps


def classed(scores: np.ndarray) -> np.ndarray:
    return class_ranks(scores, np.array(CLASS_STARTS))


def box_axis(experiment: Experiment) -> Axis:
    return _around(np.array([*experiment.boxes.values()]), 0, 100)


def wide(experiment: Experiment) -> dict[str, pd.DataFrame]:
    """For each scheme, the listed variants by all metrics."""
    rows = experiment.results[experiment.results["variant"].isin(experiment.listed)]
    return {
        str(scheme): of.pivot(index="variant", columns="metric", values="value")
        for scheme, of in rows.groupby("scheme")
    }


def _sizes(experiment: Experiment) -> dict[str, int]:
    """Of the axes that vary, the longest first."""
    sizes = experiment.levels.nunique().sort_values(ascending=False, kind="stable")
    return dict(sizes[sizes > 1])


def _panels(experiment: Experiment) -> list[tuple[str, pd.DataFrame]]:
    panels = [
        (f"{title}, {SCHEMES.get(scheme, f'{scheme} folds')}", experiment.figures(scheme, metric))
        for scheme in (experiment.scheme, *SCHEMES)
        for metric, title in TITLES.items()
        if scheme not in SCHEMES or metric == "auroc_common"
    ]
    return [(title, figures) for title, figures in panels if len(figures)]


def _places(levels: pd.Series) -> pd.Series | None:
    """Numbers as they are, and dates in years. None for other levels."""
    distinct = levels.unique()
    if all(re.fullmatch(r"[12]\d{3}-(0\d|1[012])-[0-3]\d", str(each)) for each in distinct):
        days = pd.to_datetime(levels, errors="coerce").dt
        return days.year + (days.day_of_year - 1) / 365.25
    return None if any(isinstance(each, str) for each in distinct) else levels.astype(float)


def _lines(
    experiment: Experiment, panels: list[tuple[str, pd.DataFrame]], axes: list[str], by: list[str]
) -> list[Lines]:
    levels = experiment.levels
    is_averaged = len(_sizes(experiment)) > 1 + len(by)
    names = pd.Series("", levels.index)
    for name in by:
        names += f", {name} " + levels[name].astype(str)
    names = names.str.removeprefix(", ")
    charts = []
    for along in axes:
        places = _places(levels[along])
        assert places is not None
        low, high = places.min(), places.max()
        is_wide = 0 < low < high / 50
        x = LogAxis.around(places, LEFT, RIGHT) if is_wide else Axis(low, high, LEFT, RIGHT)
        means = [(title, of.groupby([names, places]).mean()) for title, of in panels]
        # AUROCs share a scale, so that the gap between them shows.
        aurocs = pd.concat([of for title, of in means if title.startswith("AUROC")])
        for title, of in means:
            y = _around((aurocs if title.startswith("AUROC") else of).to_numpy(), 190, TOP)
            series = [
                _series(name, colour, of.loc[name], x, y)
                for name, colour in zip(names.unique(), DISTINCT, strict=False)
                if name in of.index
            ]
            charts.append(Lines(title, along, _ticks(x, levels[along]), y, series, is_averaged))
    return charts


def _series(name: str, colour: str, figures: pd.DataFrame, x: Axis, y: Axis) -> Series:
    across, up = x(figures.index), y(figures["value"])
    points = dots(across, up) if len(across) <= 20 else ""
    spread = band(across, y(figures["lower"]), y(figures["upper"]))
    return Series(name, colour, line(across, up), points, spread)


def _ticks(x: Axis, levels: pd.Series) -> Axis | Ticks:
    """Years have no separator of thousands, and a short span shows its first and last date."""
    if not isinstance(levels.iloc[0], str):
        distinct = levels.unique()
        is_short = len(distinct) <= _MOST_TICKS and np.ptp(np.diff(np.sort(distinct))) == 0
        return (
            Ticks(x.start, x.end, [(float(x(at)), str(at)) for at in distinct]) if is_short else x
        )
    ticks = YearAxis(x.low, x.high, x.start, x.end).ticks
    ends = [(x.start, levels.min()[:7]), (x.end, levels.max()[:7])]
    return Ticks(x.start, x.end, ticks if len(ticks) > 1 else ends)


def _around(values: np.ndarray, start: float, end: float) -> Axis:
    known = values[np.isfinite(values)]
    low, high = (known.min(), known.max()) if known.size else (0.5, 1)
    return Axis(low - 0.005, high + 0.005, start, end)
