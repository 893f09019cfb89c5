from dataclasses import replace
from math import nan

import numpy as np
import pandas as pd
import pytest
from scipy.stats import mannwhitneyu, norm

from lsmdb.report.verdict import Evidence, judge

SOUND = Evidence(
    scheme="spatial",
    has_rain=False,
    is_hindcast=False,
    forward=nan,
    own=0.85,
    common=0.85,
    random=0.86,
    slope_only=0.7,
    without_flat=0.83,
    weakest=0.78,
    strongest=0.9,
    folds=10,
    folds_skipped=0,
    landslides=500,
    presences=500,
    absences=500,
)


def headline(model):
    return judge(Evidence.of(model)).headline


def sound_but(auroc=SOUND.auroc, **change):
    return replace(SOUND, **{"own": auroc, "common": auroc} | change)


@pytest.mark.parametrize(
    ("change", "level", "words"),
    [
        ({}, "good", "good guide"),
        ({"without_flat": 0.75}, "fair", "fair guide"),
        ({"weakest": 0.65}, "fair", "fair guide"),
        ({"auroc": 0.75, "random": 0.95}, "fair", "fair guide"),
        ({"auroc": 0.68, "slope_only": 0.55}, "weak", "only weakly"),
        ({"slope_only": 0.84}, "weak", "no better than slope alone"),
        ({"slope_only": 0.9}, "weak", "worse than slope alone"),
        ({"without_flat": 0.55}, "weak", "hills from plains"),
        ({"mapped_low": 0.6}, "weak", "two lowest classes"),
        ({"landslides": 30}, "weak", "only 30 landslides"),
        ({"weakest": 0.52}, "weak", "in part of the area"),
        ({"folds": 4, "folds_skipped": 6}, "weak", "could not be tested"),
        ({"without_flat": nan}, "weak", "could not be checked"),
        ({"slope_only": nan}, "weak", "could not be checked"),
        ({"auroc": 0.57}, "none", "little better than chance"),
        ({"auroc": 0.52}, "none", "no better than chance"),
        ({"auroc": 0.3}, "none", "no better than chance"),
        ({"landslides": 4, "absences": 4}, "none", "cannot be told from chance"),
        ({"common": 0.52}, "none", "no better than chance"),
        ({"own": 0.52}, "none", "no better than chance"),
        ({"common": nan}, "weak", "could not be checked on the common test"),
        ({"landslides": 4, "presences": 900}, "none", "cannot be told from chance"),
        ({"has_rain": True}, "weak", "not tested on another storm"),
        ({"has_rain": True, "scheme": "space_time"}, "good", "Given the rain, this model"),
        ({"scheme": "space_time", "weakest": 0.52}, "weak", "in some areas or storms"),
        ({"auroc": nan}, "none", "could not be tested"),
    ],
)
def test_the_worst_finding_sets_the_headline(change, level, words):
    verdict = judge(sound_but(**change))
    assert verdict.level == level
    assert words in verdict.headline


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"random": 0.93}, "flatters"),
        ({"common": 0.83}, "own sample flatters it: the AUROC is 0.85 there, but 0.83"),
        ({"slope_only": 0.82}, "adds only a little"),
        ({"forward": 0.7}, "just 0.70 on what came later"),
        ({"folds_skipped": 2}, "2 of 12"),
        ({"auroc": 0.98}, "shows the landslides themselves"),
    ],
)
def test_lesser_doubts_are_named_even_for_a_good_map(change, words):
    assert judge(SOUND).doubts == []
    (doubt,) = judge(sound_but(**change)).doubts
    assert words in doubt


def test_luck_is_where_the_mann_whitney_test_turns_significant():
    absences, landslides = np.arange(200) * 1.5, np.arange(300) + 15.25
    result = mannwhitneyu(landslides, absences, alternative="greater", use_continuity=False)
    standard_error = (result.statistic / (200 * 300) - 0.5) / norm.isf(result.pvalue)
    luck = replace(SOUND, landslides=300, absences=200).luck
    assert luck == pytest.approx(0.5 + norm.isf(0.025) * standard_error, abs=1e-5)


def test_the_spread_is_of_spatial_folds_within_each_repeat(content):
    metrics = pd.DataFrame(
        [
            ("spatial", "auroc", 0, 0.6),
            ("spatial", "auroc", 0, 0.8),
            ("spatial", "auroc", 1, 0.7),
            ("spatial", "auroc", 1, 0.9),
            ("spatial", "auroc", 1, nan),
            ("spatial", "auroc_slope_only", 0, 0.1),
            ("random", "auroc", 0, 0.99),
        ],
        columns=["scheme", "metric", "repeat", "value"],
    ).assign(fold=[1, 2, 1, 2, 3, 1, 1])
    evidence = Evidence.of(replace(content.models[0], fold_metrics=metrics))
    assert (evidence.weakest, evidence.strongest) == pytest.approx((0.65, 0.85))
    assert (evidence.folds, evidence.folds_skipped, evidence.landslides) == (4, 1, 200)


@pytest.mark.parametrize(("shift", "change"), [(-0.25, -0.25), (0.05, 0)])
def test_the_lower_sample_brings_its_own_baseline_and_spread(content, with_common, shift, change):
    model = content.models[0]
    before, after = Evidence.of(model), Evidence.of(with_common(model, shift))
    for name in ("auroc", "slope_only", "weakest", "strongest"):
        assert getattr(after, name) == pytest.approx(getattr(before, name) + change)


def test_a_small_or_unflattering_difference_raises_no_doubt():
    assert judge(sound_but(common=0.835)).doubts == judge(sound_but(common=0.9)).doubts == []


def test_the_headline_of_a_model_rests_on_the_common_test(content, with_common):
    model = content.models[0]
    assert "fair guide" in headline(model)
    assert headline(with_common(model, -0.25)).startswith("Do not rely on this map")


@pytest.mark.parametrize(("shift", "sample"), [(-0.1, "auroc_common"), (0.1, "auroc")])
def test_place_and_time_together_decide_with_their_own_baseline(rainy, with_common, shift, sample):
    model = with_common(rainy.models[0], shift)
    means = model.performance.set_index(["scheme", "metric"])["mean"]
    evidence = Evidence.of(model)
    assert evidence.auroc == means["space_time", sample] < means["spatial", sample]
    assert evidence.slope_only == means["space_time", f"{sample}_slope_only"]
    assert evidence.without_flat == means["space_time", f"{sample}_without_flat"]
    assert evidence.forward == means["forward", sample]


def test_no_easier_test_stands_in_for_one_without_a_result(rainy):
    model = rainy.models[0]
    table = model.performance
    table = table.assign(mean=table["mean"].mask(table["scheme"] == "space_time"))
    assert "could not be tested on ground and storms" in headline(replace(model, performance=table))


@pytest.mark.parametrize("auroc", [0.85, 0.65, 0.5])
def test_a_single_storm_is_named_whatever_the_verdict(auroc):
    doubts = judge(sound_but(auroc, has_rain=True)).doubts
    assert sum("not tested on another storm" in doubt for doubt in doubts) == 1
