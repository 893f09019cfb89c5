"""The geometry of the ROC and effect charts."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from lsmdb.report.content import ModelContent
from lsmdb.report.results import first_repeat, headline_scheme, units
from lsmdb.report.svg import LEFT, RIGHT, TOP, Axis, band, line

FALSE_ALARMS = np.linspace(0, 1, 101)
WIDEST_LOGIT = 8.0


@dataclass(frozen=True)
class Roc:
    """Paths of the mean curves, and of each fold in the first repeat of the headline's test."""

    x: Axis
    y: Axis
    unseen: str
    random: str
    slope_only: str
    folds: list[str]


@dataclass(frozen=True)
class Curve:
    name: str
    unit: str
    x: Axis
    line: str
    band: str
    # Of a rain threshold and its spread over the folds. Empty where there is none.
    threshold: str
    threshold_band: str


@dataclass(frozen=True)
class Effects:
    """All predictors on one logit scale: upright for curves, across in percent for classes."""

    y: Axis
    across: Axis
    curves: list[Curve]
    classes: dict[str, pd.DataFrame]
    clipped: bool


def roc(model: ModelContent) -> Roc:
    """Curves are averaged over folds, not pooled, so that their areas match the mean AUROCs."""
    x, y = Axis(0, 100, LEFT, RIGHT), Axis(0, 100, TOP + RIGHT - LEFT, TOP)
    truth = model.samples.set_index("sample_id")["is_landslide"]
    held_out = model.held_out.assign(is_landslide=model.held_out["sample_id"].map(truth))
    scheme = headline_scheme(model)
    unseen, random = (held_out[held_out["scheme"] == name] for name in (scheme, "random"))

    def path(curves: list[np.ndarray]) -> str:
        if not curves:
            return ""
        return line(x(np.r_[0, FALSE_ALARMS] * 100), y(np.r_[0, np.mean(curves, axis=0)] * 100))

    return Roc(
        x,
        y,
        unseen=path(_hit_rates(unseen, "score")),
        random=path(_hit_rates(random, "score")),
        slope_only=path(_hit_rates(unseen, "slope_only_score")),
        folds=[path([curve]) for curve in _hit_rates(first_repeat(unseen, scheme), "score")],
    )


def _hit_rates(held_out: pd.DataFrame, column: str) -> list[np.ndarray]:
    """For each fold with both outcomes, the share of landslides found at `FALSE_ALARMS`."""
    truth = held_out["is_landslide"].to_numpy(bool)
    scores = held_out[column].to_numpy(float)
    curves = []
    for rows in held_out.groupby(["repeat", "fold"]).indices.values():
        if 0 < truth[rows].sum() < len(rows) and np.isfinite(scores[rows]).all():
            _, level = np.unique(-scores[rows], return_inverse=True)
            hits, false_alarms = (
                np.r_[0, np.bincount(level, group).cumsum() / group.sum()]
                for group in (truth[rows], ~truth[rows])
            )
            curves.append(np.interp(FALSE_ALARMS, false_alarms, hits))
    return curves


def effects(model: ModelContent) -> Effects:
    """The axis fits the effects and most intervals: one wild interval must not flatten the rest."""
    table = model.effects.astype(dict.fromkeys(["value", "effect", "lower", "upper"], float))
    table["lacks_evidence"] = table["lacks_evidence"].astype("boolean").fillna(False)
    reach = table[["lower", "upper"]].abs().max(axis=1)
    judged = ~table["lacks_evidence"]
    wanted = [1, table["effect"][judged].abs().max(), reach[judged].clip(upper=99).quantile(0.9)]
    limit = min(1.1 * np.nanmax(wanted), WIDEST_LOGIT)
    y = Axis(-limit, limit, 160, TOP)
    curves, classes = [], {}
    for name, rows in table.groupby("predictor", sort=False):
        if rows["label"].isna().all():
            curves.append(_curve(model, name, rows.sort_values("value"), y))
        else:
            classes[name] = rows.sort_values("effect", ascending=False, kind="stable")
    return Effects(y, Axis(-limit, limit, 0, 100), curves, classes, bool((reach > limit).any()))


def _curve(model: ModelContent, name: str, rows: pd.DataFrame, y: Axis) -> Curve:
    x = Axis(rows["value"].min(), rows["value"].max(), LEFT, RIGHT)
    along = x(rows["value"])
    at, lower, upper = x(_threshold(model, name))
    bottom, top = np.full(2, y.start), np.full(2, y.end)
    return Curve(
        name,
        units(model).get(name, ""),
        x,
        line=line(along, y(rows["effect"])),
        band=band(along, y(rows["lower"]), y(rows["upper"])),
        threshold=line(np.full(2, at), np.array([y.start, y.end])),
        threshold_band=band(np.array([lower, upper]), bottom, top),
    )


def _threshold(model: ModelContent, name: str) -> np.ndarray:
    """A predictor's rain threshold and the ends of its spread, or NaN."""
    if model.rain is None:
        return np.full(3, np.nan)
    row = model.rain.predictors.set_index("predictor").reindex([name])
    return row[["threshold", "threshold_lower", "threshold_upper"]].to_numpy(float)[0]
