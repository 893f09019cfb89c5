from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from lsmdb.grid import Grid
from lsmdb.report.content import ModelContent, ReportContent


def held_out_scores(samples, rng):
    """Two repeats of five folds; the spatial ones are strips from west to east."""
    n = len(samples)
    strips = samples["x"].rank(method="first").sub(1).mul(5).floordiv(n).astype(int)
    return pd.concat(
        samples.assign(
            scheme=scheme,
            repeat=repeat,
            fold=strips if scheme == "spatial" else rng.permutation(strips),
            score=expit(signal * samples["is_landslide"] + rng.normal(size=n)),
            slope_only_score=expit(0.6 * samples["is_landslide"] + rng.normal(size=n)),
        )
        for scheme, signal in [("spatial", 1.1), ("random", 1.3)]
        for repeat in range(2)
    )


def fold_aurocs(held_out):
    columns = {
        "auroc": "score",
        "auroc_without_flat": "score",
        "auroc_slope_only": "slope_only_score",
        "auroc_common": "score",
        "auroc_common_without_flat": "score",
        "auroc_common_slope_only": "slope_only_score",
    }
    rows = [
        (*key, metric, roc_auc_score(fold["is_landslide"], fold[column]))
        for key, fold in held_out.groupby(["scheme", "repeat", "fold"])
        for metric, column in columns.items()
    ]
    return pd.DataFrame(rows, columns=["scheme", "repeat", "fold", "metric", "value"])


def effect_table():
    slope = np.linspace(0, 50, 26)
    curve = pd.DataFrame({"predictor": "slope", "value": slope, "effect": (slope - 25) / 25})
    classes = pd.DataFrame(
        {
            "predictor": "geology",
            "label": ["granite", "shale", "tuff"],
            "effect": [-0.5, 0.5, 0.0],
            "samples": [200, 197, 3],
            "landslides": [70, 130, 0],
            "lacks_evidence": [False, False, True],
        }
    )
    table = pd.concat([curve, classes], ignore_index=True)
    return table.assign(lower=table["effect"] - 0.3, upper=table["effect"] + 0.3)


def distribution_table():
    quantiles = [0.05, 0.25, 0.5, 0.75, 0.95]
    slopes = {
        "presences": [20, 25, 30, 35, 50],
        "absences": [0, 5, 10, 20, 40],
        "area": [0, 5, 15, 25, 40],
    }
    rocks = {
        "presences": {"granite": 0.35, "shale": 0.65},
        "absences": {"granite": 0.65, "shale": 0.33, "tuff": 0.02},
        "area": {"granite": 0.6, "shale": 0.34, "tuff": 0.06},
    }
    numbers = [
        {"predictor": "slope", "group": group, "quantile": quantile, "value": value}
        for group, values in slopes.items()
        for quantile, value in zip(quantiles, values, strict=True)
    ]
    classes = [
        {"predictor": "geology", "group": group, "label": label, "share": share}
        for group, shares in rocks.items()
        for label, share in shares.items()
    ]
    return pd.DataFrame(numbers + classes)


def build_content(height=60, width=100, samples=400):
    """Level ground whose score rises from west to east.

    The northern tenth has no score, the southern half was searched, and the western tenth of that
    half lacks evidence. Absences keep off its eastern fifth. The sample is the common test sample.
    """
    rng = np.random.default_rng(0)
    grid = Grid(32632, 500_000, 5_000_000, 30, width, height)
    west, south, east, north = grid.bounds
    scores = np.tile((np.arange(width, dtype="float32") + 0.5) / width, (height, 1))
    scores[: height // 10] = np.nan
    searched, lacks_evidence = np.zeros((2, height, width), bool)
    searched[height // 2 :] = True
    lacks_evidence[height // 2 :, : width // 10] = True
    landslide_free = searched.copy()
    landslide_free[:, width - width // 5 :] = False
    points = pd.DataFrame(
        {
            "sample_id": rng.permutation(samples) + 1,
            "is_landslide": np.arange(samples) % 2 == 0,
            "x": rng.uniform(west, east, samples),
            "y": rng.uniform(south, (south + north) / 2, samples),
        }
    )
    held_out = held_out_scores(points, rng)
    points["landslide_no"] = points["sample_id"].where(points["is_landslide"])
    fold_metrics = fold_aurocs(held_out)
    performance = fold_metrics.groupby(["scheme", "metric"], as_index=False)["value"].agg(
        mean="mean", median="median", iqr=lambda v: np.ptp(v.quantile([0.25, 0.75])), folds="count"
    )
    fitted, unseen = np.array([2, 8, 30, 60, 100]), np.array([10, 20, 30, 60, 80])
    unseen_km2 = np.array([0.81, 0.54, 0.54, 0.54, 0.27])
    model = ModelContent(
        name="gam",
        learner="gam",
        predictors=pd.DataFrame(
            [("slope", "degrees", "continuous"), ("geology", "", "categorical")],
            columns=["name", "unit", "kind"],
        ),
        scores=scores,
        searched=searched,
        landslide_free=landslide_free,
        design=None,
        masks=["south"],
        design_notes=["Absences keep 60 m from landslides."],
        distributions=distribution_table(),
        lacks_evidence=lacks_evidence,
        unscored_share=0.1,
        samples=points,
        held_out=held_out.drop(columns=["is_landslide", "x", "y"]),
        fold_metrics=fold_metrics,
        performance=performance.assign(folds_skipped=0),
        effects=effect_table(),
        classes=pd.DataFrame(
            {
                "class_rank": [1, 2, 3, 4, 5],
                "label": ["very low", "low", "moderate", "high", "very high"],
                "score_from": [0, 0.2, 0.4, 0.6, 0.8],
                "score_to": [0.2, 0.4, 0.6, 0.8, 1],
                "map_area_km2": 0.972,
                "searched_area_km2": 0.54,
                "landslides": fitted,
                "landslides_per_km2": fitted / 0.54,
                "held_out_landslides": unseen,
                "held_out_area_km2": unseen_km2,
                "held_out_per_km2": unseen / unseen_km2,
            }
        ),
        left_out=pd.DataFrame(
            {"inventory": ["mapped"], "reason": ["outside the DEM"], "landslides": [17]}
        ),
        notes=["The predictor soil is constant."],
    )
    return ReportContent(
        study="valley",
        run_id=3,
        created_at=datetime(2024, 5, 6, 7, 8, tzinfo=UTC),
        seed=42,
        versions={"lsmdb": "0.1.0"},
        grid=grid,
        elevation=np.full((height, width), 500, "float32"),
        has_boundary=True,
        flat_below_deg=5.0,
        inputs=pd.DataFrame({"name": ["dem"], "file": ["dem.tif"], "sha256": ["ab" * 32]}),
        inventory_quality=pd.DataFrame(
            {
                "dimension": ["source", "year"],
                "category": ["survey", "2009"],
                "records": 7,
                "usable": 5,
            }
        ),
        notes=["2 outlines were repaired."],
        masks={"south": searched, "tuff": lacks_evidence},
        models=[model],
    )


def shift_common(model, by):
    """The model with a common test sample of its own, on which every AUROC differs `by` so much."""

    def shifted(table, column):
        is_common = table["metric"].str.startswith("auroc_common")
        return table.assign(**{column: table[column] + by * is_common})

    return replace(
        model,
        design="crowns",
        performance=shifted(model.performance, "mean"),
        fold_metrics=shifted(model.fold_metrics, "value"),
    )


@pytest.fixture(scope="session")
def with_common():
    return shift_common


@pytest.fixture(scope="session")
def make_content():
    return build_content


@pytest.fixture(scope="session")
def content():
    return build_content()
