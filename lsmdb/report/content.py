"""What a report shows, as plain frames and arrays."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np
import pandas as pd

from lsmdb.grid import Grid


@dataclass(frozen=True)
class ModelContent:
    """One model of a run. Coordinates are in the grid's CRS."""

    name: str
    learner: str
    # name, unit (may be empty), kind (continuous, ordinal or categorical)
    predictors: pd.DataFrame
    # Score from 0 to 1 on the grid; NaN where unscored.
    scores: np.ndarray
    # Cells where landslides were looked for, and so where samples may fall.
    searched: np.ndarray
    # Cells in a class of a layer that had too few samples to judge.
    lacks_evidence: np.ndarray
    # The share of the area to be mapped that has no score, as a predictor has no value there.
    unscored_share: float
    # sample_id, is_landslide, x, y
    samples: pd.DataFrame
    # scheme (spatial, random), repeat, fold, sample_id, score, slope_only_score
    held_out: pd.DataFrame
    # scheme, metric (auroc, auroc_slope_only, auroc_without_flat), repeat, fold, value.
    # The value is NaN for a fold that holds only landslides or only absences.
    fold_metrics: pd.DataFrame
    # scheme, metric, mean, median, iqr, folds (scored), folds_skipped. NaN if no fold was scored.
    performance: pd.DataFrame
    # predictor, value (NaN for a class), label (null for a curve), effect, lower, upper (logits,
    # 95 %), and for classes: samples, landslides, lacks_evidence
    effects: pd.DataFrame
    # Five rows, very low to very high: class_rank (from 1), label, score_from, score_to,
    # map_area_km2, searched_area_km2, landslides, landslides_per_km2 (as fitted),
    # held_out_landslides, held_out_per_km2 (by their mean score in spatial cross-validation)
    classes: pd.DataFrame
    # inventory, reason, landslides: the records that this model could not use
    left_out: pd.DataFrame
    # Sentences from the fit, such as that a predictor is constant.
    notes: list[str]


@dataclass(frozen=True)
class ReportContent:
    """One run of a study."""

    study: str
    run_id: int
    created_at: datetime
    seed: int
    versions: dict[str, str]
    grid: Grid
    elevation: np.ndarray
    # Whether the study gave a boundary. Otherwise the landslides' buffered hull stands in.
    has_boundary: bool
    # Ground below this slope is left out of auroc_without_flat.
    flat_below_deg: float
    # name, file, sha256
    inputs: pd.DataFrame
    # dimension (source, year, size, reason), category, records, usable
    inventory_quality: pd.DataFrame
    # Sentences about the inputs, such as how many outlines were repaired.
    notes: list[str]
    models: list[ModelContent]
