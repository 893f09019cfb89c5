"""How far a map can be trusted, judged from its cross-validation."""

import math
from dataclasses import dataclass
from typing import Literal

from lsmdb.report.content import ModelContent
from lsmdb.report.results import metric

# These limits are conventions, not tests of significance. The page states them.
USEFUL, FAIR, GOOD, SUSPECT = 0.6, 0.7, 0.8, 0.95  # AUROC
GAIN_OVER_SLOPE = 0.02
CLEAR_GAIN_OVER_SLOPE = 0.05
WIDE_GAP = 0.05
FEW_LANDSLIDES = 50


@dataclass(frozen=True)
class Evidence:
    """Mean AUROCs, from spatial folds but for `random`. NaN where none could be measured."""

    auroc: float
    random: float
    slope_only: float
    without_flat: float
    weakest: float  # each repeat's lowest fold, averaged
    strongest: float
    folds: int
    folds_skipped: int
    landslides: int
    absences: int

    @classmethod
    def of(cls, model: ModelContent) -> "Evidence":
        spatial = metric(model, "spatial", "auroc")
        by_repeat = spatial.folds.groupby("repeat")
        landslides = int(model.samples["is_landslide"].sum())
        return cls(
            auroc=spatial.mean,
            random=metric(model, "random", "auroc").mean,
            slope_only=metric(model, "spatial", "auroc_slope_only").mean,
            without_flat=metric(model, "spatial", "auroc_without_flat").mean,
            weakest=by_repeat.min().mean(),
            strongest=by_repeat.max().mean(),
            folds=int(spatial.folds.notna().sum()),
            folds_skipped=int(spatial.folds.isna().sum()),
            landslides=landslides,
            absences=len(model.samples) - landslides,
        )

    @property
    def luck(self) -> float:
        """The AUROC that scores drawn by lot reach once in 40 tries (Mann and Whitney's variance).

        It takes samples as independent. Neighbours are not, so true luck reaches further.
        """
        pairs = max(self.landslides * self.absences, 1)
        return 0.5 + 1.96 * math.sqrt((self.landslides + self.absences + 1) / (12 * pairs))


@dataclass(frozen=True)
class Verdict:
    level: Literal["none", "weak", "fair", "good"]
    headline: str
    doubts: list[str]


def judge(evidence: Evidence) -> Verdict:
    """The worst finding sets the headline. Any serious doubt rules out "fair" and "good"."""
    if reason := _disqualification(evidence):
        return Verdict("none", f"Do not rely on this map: {reason}.", _lesser_doubts(evidence))
    serious = _serious_doubts(evidence)
    doubts = [detail for _, detail in serious] + _lesser_doubts(evidence)
    if serious:
        return Verdict("weak", f"Use this map with great caution: {serious[0][0]}.", doubts)
    if min(evidence.auroc, evidence.without_flat) >= GOOD and evidence.weakest >= FAIR:
        headline = "This map is a good guide to which slopes need a closer look."
        return Verdict("good", headline, doubts)
    headline = "This map is a fair guide to which slopes need a closer look, but often errs."
    return Verdict("fair", headline, doubts)


def _disqualification(e: Evidence) -> str | None:
    if math.isnan(e.auroc):
        return "it could not be tested on ground that the model had not seen"
    if e.auroc <= min(e.luck, USEFUL):
        return "it does no better than chance"
    if e.auroc <= e.luck:
        return "with so few samples, it cannot be told from chance"
    if e.auroc < USEFUL:
        return "it does little better than chance"
    return None


def _serious_doubts(e: Evidence) -> list[tuple[str, str]]:
    """Each as a clause for the headline and a sentence in full, the gravest first."""
    checks = [
        (
            e.auroc < e.slope_only + GAIN_OVER_SLOPE,
            "it does worse than slope alone"
            if e.auroc < e.slope_only - GAIN_OVER_SLOPE
            else "it does no better than slope alone",
            f"A model that knows only the steepness reaches {e.slope_only:.2f}, "
            f"against this model's {e.auroc:.2f}.",
        ),
        (
            e.without_flat < USEFUL,
            "it does little more than tell hills from plains",
            f"On sloping ground, where it matters, the AUROC is only {e.without_flat:.2f}.",
        ),
        (
            e.landslides < FEW_LANDSLIDES,
            f"it rests on only {e.landslides} landslides",
            f"With {e.landslides} landslides, every figure here could change a lot "
            "if a few more were mapped.",
        ),
        (
            e.folds_skipped >= e.folds,
            "much of the area could not be tested",
            "At least half of the test areas gave no result.",
        ),
        (
            e.weakest < USEFUL,
            "in part of the area it does little or no better than chance",
            f"In the weakest test area the AUROC is only {e.weakest:.2f}.",
        ),
        (
            e.auroc < FAIR or e.without_flat < FAIR,
            "it separates landslides from other slopes only weakly",
            f"An AUROC under {FAIR}, overall or on sloping ground, means that many landslides "
            "start where the map is low.",
        ),
        (
            math.isnan(e.without_flat) or math.isnan(e.slope_only),
            "it could not be checked against the baselines",
            "There is no result for slope alone, or none for sloping ground.",
        ),
    ]
    return [(clause, detail) for applies, clause, detail in checks if applies]


def _lesser_doubts(e: Evidence) -> list[str]:
    checks = [
        (
            GAIN_OVER_SLOPE <= e.auroc - e.slope_only < CLEAR_GAIN_OVER_SLOPE,
            "It adds only a little to what the steepness of the ground already tells.",
        ),
        (
            e.random - e.auroc > WIDE_GAP,
            f"Tested on randomly chosen points it reaches {e.random:.2f}. That figure flatters: "
            "part of what the model learned does not carry over to new ground.",
        ),
        (
            e.folds_skipped > 0,
            f"{e.folds_skipped} of {e.folds + e.folds_skipped} spatial tests gave no result, as "
            "the area held only landslides, or none.",
        ),
        (
            e.auroc > SUSPECT,
            "So high an AUROC is rare. Check that no predictor shows the landslides themselves, "
            "such as bare ground mapped after they happened.",
        ),
    ]
    return [sentence for applies, sentence in checks if applies]
