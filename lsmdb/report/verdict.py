"""How far a map can be trusted, judged from its cross-validation."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from lsmdb.report.content import ModelContent
from lsmdb.report.results import (
    common_decides,
    count_landslides,
    headline_scheme,
    lower_auroc,
    lowest_classes,
    metric,
)

# These limits are conventions, not tests of significance. The page states them.
USEFUL, FAIR, GOOD, SUSPECT = 0.6, 0.7, 0.8, 0.95  # AUROC
GAIN_OVER_SLOPE = 0.02
CLEAR_GAIN_OVER_SLOPE = 0.05
WIDE_GAP = 0.05
FLATTERY = 0.02
MOSTLY = 0.5
FEW_LANDSLIDES = 50
FEWEST_TO_TEST = 20  # landslides of an independent inventory

ONE_STORM = (
    "All its landslides fall in one period, so it was not tested on another storm. "
    "It may do much worse in the next one."
)


@dataclass(frozen=True)
class Evidence:
    """Mean AUROCs, from the folds of `scheme` but for `random` and `forward`. NaN if unmeasured."""

    scheme: str
    has_rain: bool
    is_hindcast: bool
    # On the model's own sample.
    own: float
    random: float
    # On the common test sample.
    common: float
    # On whichever of the two gives the lower AUROC.
    slope_only: float
    without_flat: float
    forward: float
    weakest: float  # each repeat's lowest fold, averaged
    strongest: float
    folds: int
    folds_skipped: int
    # In the model's own sample, where a landslide may give many presences.
    landslides: int
    presences: int
    absences: int
    # The lowest among the independent inventories with enough landslides to tell.
    independent: float = math.nan
    # The share of held-out landslides in the two lowest classes.
    mapped_low: float = math.nan

    @classmethod
    def of(cls, model: ModelContent) -> "Evidence":
        scheme = headline_scheme(model)
        own, common = (metric(model, scheme, name) for name in ("auroc", "auroc_common"))
        lower = lower_auroc(model, scheme)
        by_repeat = lower.folds.groupby("repeat")
        presences = int(model.samples["is_landslide"].sum())
        other, tested = (
            metric(model, "independent", name).folds for name in ("auroc", "test_landslides")
        )
        return cls(
            scheme=scheme,
            has_rain=model.rain is not None,
            is_hindcast=model.rain is not None and model.rain.is_hindcast,
            own=own.mean,
            common=common.mean,
            random=metric(model, "random", "auroc").mean,
            slope_only=metric(model, scheme, f"{lower.name}_slope_only").mean,
            without_flat=metric(model, scheme, f"{lower.name}_without_flat").mean,
            forward=lower_auroc(model, "forward").mean,
            weakest=by_repeat.min().mean(),
            strongest=by_repeat.max().mean(),
            folds=int(lower.folds.notna().sum()),
            folds_skipped=int(lower.folds.isna().sum()),
            landslides=count_landslides(model.samples),
            presences=presences,
            absences=len(model.samples) - presences,
            independent=other[tested >= FEWEST_TO_TEST].min(),
            mapped_low=lowest_classes(
                model.classes.sort_values("class_rank"), "held_out_landslides"
            ),
        )

    @property
    def auroc(self) -> float:
        """The headline figure: the lower of the two samples' AUROCs."""
        return self.common if common_decides(self.own, self.common) else self.own

    @property
    def holds_out_time(self) -> bool:
        return self.scheme == "space_time"

    @property
    def knows_one_storm(self) -> bool:
        return self.has_rain and not self.holds_out_time

    @property
    def unseen(self) -> str:
        """What the headline's tests hold out."""
        return "ground and storms" if self.holds_out_time else "ground"

    @property
    def one_test(self) -> str:
        return "test" if self.holds_out_time else "test area"

    @property
    def has_own_sample(self) -> bool:
        """Whether the model's sample gives another result than the common one."""
        return not np.isclose(self.own, self.common, rtol=0, atol=1e-9, equal_nan=True)

    @property
    def is_flattered(self) -> bool:
        return round(self.own - self.common, 9) >= FLATTERY

    @property
    def luck(self) -> float:
        """The AUROC that scores drawn by lot reach once in 40 tries (Mann and Whitney's variance).

        It takes samples as independent. Neighbours are not, so true luck reaches further.
        One test may see only a balanced draw, so absences beyond that do not count.
        """
        absences = min(self.absences, self.landslides)
        pairs = max(self.landslides * absences, 1)
        return 0.5 + 1.96 * math.sqrt((self.landslides + absences + 1) / (12 * pairs))


@dataclass(frozen=True)
class Verdict:
    level: Literal["none", "weak", "fair", "good"]
    headline: str
    doubts: list[str]


def judge(evidence: Evidence) -> Verdict:
    """The worst finding sets the headline. Any serious doubt rules out "fair" and "good"."""
    if reason := _disqualification(evidence):
        doubts = [ONE_STORM] * evidence.knows_one_storm + _lesser_doubts(evidence)
        return Verdict("none", f"Do not rely on this map: {reason}.", doubts)
    serious = _serious_doubts(evidence)
    doubts = [detail for _, detail in serious] + _lesser_doubts(evidence)
    if serious:
        return Verdict("weak", f"Use this map with great caution: {serious[0][0]}.", doubts)
    # With rain, the tests judge places and days together, and so not the one map that is shown.
    given = "In hindsight" if evidence.is_hindcast else "Given the rain"
    subject = f"{given}, this model" if evidence.has_rain else "This map"
    use = "where and when" if evidence.has_rain else "which"
    if min(evidence.auroc, evidence.without_flat) >= GOOD and evidence.weakest >= FAIR:
        sentence = f"{subject} is a good guide to {use} slopes need a closer look."
        return Verdict("good", sentence, doubts)
    sentence = f"{subject} is a fair guide to {use} slopes need a closer look, but often errs."
    return Verdict("fair", sentence, doubts)


def _disqualification(e: Evidence) -> str | None:
    if math.isnan(e.auroc):
        return f"it could not be tested on {e.unseen} that the model had not seen"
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
            e.mapped_low > MOSTLY,
            "most unseen landslides fall in its two lowest classes",
            f"On unseen {e.unseen}, {e.mapped_low:.0%} of the landslides score low or very low. "
            'Its scores may rank well, but its classes mislead: try classes = "captured" in [maps].',
        ),
        (
            e.independent < USEFUL,
            "it does little or no better than chance on an independent inventory",
            f"On an inventory that it never learnt from, the AUROC is only {e.independent:.2f}.",
        ),
        (
            e.landslides < FEW_LANDSLIDES,
            f"it rests on only {e.landslides} landslides",
            f"With {e.landslides} landslides, every figure here could change a lot "
            "if a few more were mapped.",
        ),
        (
            e.folds_skipped >= e.folds,
            f"much of the {'record' if e.holds_out_time else 'area'} could not be tested",
            f"At least half of the {e.one_test}s gave no result.",
        ),
        (
            e.weakest < USEFUL,
            f"in {'some areas or storms' if e.holds_out_time else 'part of the area'} it does "
            "little or no better than chance",
            f"In the weakest {e.one_test} the AUROC is only {e.weakest:.2f}.",
        ),
        (
            e.auroc < FAIR or e.without_flat < FAIR,
            "it separates landslides from other slopes only weakly",
            f"An AUROC under {FAIR}, overall or on sloping ground, means that many landslides "
            "start where the map is low.",
        ),
        (e.knows_one_storm, "it was not tested on another storm", ONE_STORM),
        (
            math.isnan(e.without_flat) or math.isnan(e.slope_only),
            "it could not be checked against the baselines",
            "There is no result for slope alone, or none for sloping ground.",
        ),
        (
            math.isnan(e.common),
            "it could not be checked on the common test sample",
            "The figures come from the model's own sample, which may flatter it.",
        ),
    ]
    return [(clause, detail) for applies, clause, detail in checks if applies]


def _lesser_doubts(e: Evidence) -> list[str]:
    checks = [
        (
            e.is_flattered,
            f"The model's own sample flatters it: the AUROC is {e.own:.2f} there, but "
            f"{e.common:.2f} on the common test sample. The difference comes from how the "
            f"sample was drawn, so go by {e.common:.2f}.",
        ),
        (
            GAIN_OVER_SLOPE <= e.auroc - e.slope_only < CLEAR_GAIN_OVER_SLOPE,
            "It adds only a little to what the steepness of the ground already tells.",
        ),
        (
            e.random - e.own > WIDE_GAP,
            f"Tested on randomly chosen points{' of its own sample' if e.has_own_sample else ''} "
            f"it reaches {e.random:.2f}. That figure flatters: part of what the model learned "
            f"does not carry over to new {e.unseen}.",
        ),
        (
            e.auroc - e.forward > WIDE_GAP,
            f"Learning only from the past, it reaches just {e.forward:.2f} on what came later. "
            "That is the test most like its use on future storms.",
        ),
        (
            USEFUL <= e.independent < e.auroc - WIDE_GAP,
            f"On an inventory that it never learnt from, it reaches just {e.independent:.2f}.",
        ),
        (
            e.folds_skipped > 0,
            f"{e.folds_skipped} of {e.folds + e.folds_skipped} tests on unseen {e.unseen} gave no "
            "result, as they held only landslides, or none.",
        ),
        (
            e.auroc > SUSPECT,
            "So high an AUROC is rare. Check that no predictor shows the landslides themselves, "
            "such as bare ground mapped after they happened.",
        ),
    ]
    return [sentence for applies, sentence in checks if applies]
