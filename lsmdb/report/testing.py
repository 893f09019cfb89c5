"""Curves, cut-offs and further schemes of validation, for the page."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from lsmdb.report.svg import LEFT, RIGHT, TOP, Axis, dots, line

FEWEST_IN_BIN = 10
MOST_NAMED = 60
FIGURES = {
    "auroc": "AUROC",
    "auprc": "Area under precision and recall",
    "brier": "Brier score (lower is better)",
    "brier_landslides": "Brier score of the landslides",
    "brier_absences": "Brier score of the landslide-free spots",
    "accuracy": "Accuracy",
    "mcc": "Matthews correlation (MCC)",
    "sensitivity": "Landslides found (sensitivity)",
    "specificity": "Landslide-free spots cleared (specificity)",
    "cut_off": "Cut-off",
}


@dataclass(frozen=True)
class Content:
    """Rows of the lsm views of these names, for one model."""

    rate_curves: pd.DataFrame
    score_bins: pd.DataFrame
    transferability: pd.Series  # by scheme
    buffer_m: float
    is_balanced: bool


@dataclass(frozen=True)
class Charts:
    """`x` and `y` run from 0 to 100, and `score` and `share` from 0 to 1."""

    x: Axis
    y: Axis
    success: str
    prediction: str
    # Of the held-out landslides, in the highest-scoring fifth of the area.
    in_top_fifth: float
    score: Axis
    share: Axis
    calibration: str
    calibration_dots: str
    frequency: Axis
    histograms: dict[str, str]


def charts(content: Content, scheme: str) -> Charts | None:
    curves = content.rate_curves[content.rate_curves["scheme"] == scheme]
    bins = content.score_bins[content.score_bins["scheme"] == scheme]
    counts = bins[["landslides", "absences"]]
    if not counts.sum().all():
        return None
    bottom = TOP + RIGHT - LEFT
    x, y = Axis(0, 100, LEFT, RIGHT), Axis(0, 100, bottom, TOP)
    score, share = Axis(0, 1, LEFT, RIGHT), Axis(0, 1, bottom, TOP)
    area = x(100 * curves["area_share"])
    full = bins[counts.sum(axis=1) >= FEWEST_IN_BIN]
    points = score(full["mean_score"]), share(full["observed_share"])
    percents = 100 * counts / counts.sum()
    frequency = Axis(0, 1.05 * percents.max(axis=None), bottom, TOP)
    edges = score(bins[["score_from", "score_from", "score_to", "score_to"]].to_numpy().ravel())
    return Charts(
        x,
        y,
        success=line(area, y(100 * curves["success_rate"])),
        prediction=line(area, y(100 * curves["prediction_rate"])),
        in_top_fifth=float(np.interp(0.2, curves["area_share"], curves["prediction_rate"])),
        score=score,
        share=share,
        calibration=line(*points),
        calibration_dots=dots(*points),
        frequency=frequency,
        histograms={
            name: line(edges, frequency(np.outer(each, [0, 1, 1, 0]).ravel()))
            for name, each in percents.items()
        },
    )


def named(fold_metrics: pd.DataFrame, scheme: str) -> pd.DataFrame:
    """The mean of each metric, for each area, event or inventory that a scheme tests."""
    rows = fold_metrics[fold_metrics["scheme"] == scheme].fillna({"trained_on": ""})
    means = rows.groupby(["trained_on", "tested_on", "metric"])["value"].mean().unstack()
    return means.reindex(
        columns=["auroc", "auroc_common", "auroc_slope_only", "test_landslides"]
    ).reset_index()
