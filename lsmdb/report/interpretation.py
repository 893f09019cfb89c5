"""Importance, partial dependence, odds ratios and screening, for the page."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from lsmdb.report.svg import LEFT, RIGHT, TOP, Axis, band, line

_BOTTOM = 160
ROW = 18  # the height of a predictor in the dendrogram
# Longer tables are cut, and name the view that has the rest.
MOST_ROWS = 40


@dataclass(frozen=True)
class Content:
    """Each is the table of its name in `lsmdb.db.tables.models`, and may be empty."""

    importance: pd.DataFrame
    dependence: pd.DataFrame
    scores_by_predictor: pd.DataFrame
    odds_ratios: pd.DataFrame
    class_contrasts: pd.DataFrame
    random_effects: pd.DataFrame
    interaction_effects: pd.DataFrame
    evidence_weights: pd.DataFrame
    screening: pd.DataFrame
    merges: pd.DataFrame


@dataclass(frozen=True)
class Panels:
    """One quantity against each predictor: charts of the numbers, and tables of the classes."""

    y: Axis
    across: Axis
    # name, x axis, line, band
    curves: list[tuple[str, Axis, str, str]]
    # label, middle, lower, upper
    classes: dict[str, pd.DataFrame]


def ranking(content: Content) -> pd.DataFrame:
    """A row a predictor and a column a measure, with the place of `permutation` on its bar."""
    table = content.importance.pivot(index="predictor", columns="measure", values="value")
    shuffled = content.importance.query("measure == 'permutation'").set_index("predictor")
    if shuffled.empty:
        return table.reset_index()
    spread = shuffled[["fold_lower", "value", "fold_upper"]]
    reach = max(spread.abs().max(axis=None), 0.01)
    bar = Axis(-reach, reach, 0, 100)
    table[["left", "at", "right"]] = bar(spread.reindex(table.index)).round(1)
    return table.sort_values("permutation", ascending=False, kind="stable").reset_index()


def dependence(content: Content) -> Panels:
    names = {"effect": "middle", "fold_lower": "lower", "fold_upper": "upper"}
    table = content.dependence.rename(columns=names)
    limit = 1.05 * max(
        1, table["middle"].abs().max(), table[["lower", "upper"]].abs().stack().quantile(0.95)
    )
    return _panels(table, -limit, limit)


def scores(content: Content) -> Panels:
    names = {"score_median": "middle", "score_q1": "lower", "score_q3": "upper"}
    return _panels(content.scores_by_predictor.rename(columns=names), 0, 1)


def _panels(table: pd.DataFrame, low: float, high: float) -> Panels:
    y, curves, classes = Axis(low, high, _BOTTOM, TOP), [], {}
    for name, rows in table.groupby("predictor", sort=False):
        if rows["label"].notna().any():
            classes[name] = rows.sort_values("middle", ascending=False, kind="stable")
            continue
        x = Axis(rows["value"].min(), rows["value"].max(), LEFT, RIGHT)
        along, (middle, lower, upper) = x(rows["value"]), y(rows[["middle", "lower", "upper"]]).T
        curves.append((name, x, line(along, middle), band(along, lower, upper)))
    return Panels(y, Axis(low, high, 0, 100), curves, classes)


def dendrogram(content: Content) -> tuple[Axis, str]:
    """The axis of association, which falls from the names outwards, and the branches' path."""
    x = Axis(0, 1, 480, 220)
    down = list((content.screening["position"] + 0.5) * ROW)
    out, path = [x.end] * len(down), ""
    for merge in content.merges.itertuples():
        a, b, joint = merge.left, merge.right, float(x(1 - merge.height))
        path += f"M{out[a]:.1f},{down[a]:.1f}H{joint:.1f}V{down[b]:.1f}H{out[b]:.1f}"
        down.append(np.mean([down[a], down[b]]))
        out.append(joint)
    return x, path


def figures(value: float) -> str:
    """Three significant ones."""
    if np.isnan(value):
        return "–"
    return (f"{value:,.0f}" if 100 <= abs(value) < 1e7 else f"{value:.3g}").replace("-", "−")
