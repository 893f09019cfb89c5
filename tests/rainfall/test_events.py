from datetime import UTC, datetime
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lsmdb.rainfall import EventRules, critical_event, find_events, storms

H = 3600
RULES = EventRules()
JULY, JANUARY = (int(datetime(2020, month, 1, tzinfo=UTC).timestamp()) for month in (7, 1))


def series(readings, length=400):
    values = np.zeros(length, np.float32)
    values[list(readings)] = list(readings.values())
    return values


def events(readings, first_s=JULY, step_s=H):
    found = find_events(series(readings), first_s, step_s, RULES)
    return [
        ((e.start_s - first_s) // step_s, e.duration_h, round(e.total_mm, 3))
        for e in found.itertuples()
    ]


@pytest.mark.parametrize(
    ("readings", "first_s", "expected"),
    [
        ({}, JULY, []),
        ({10: 5, 11: 0.1, 12: 0.2}, JULY, [(10, 3, 5.2)]),
        ({10: 5, 13: 0.2}, JULY, [(10, 4, 5.2)]),  # 2 dry hours before the drop
        ({10: 5, 14: 0.2}, JULY, [(10, 1, 5)]),  # 3
        ({10: 5, 14: 0.2}, JANUARY, [(10, 5, 5.2)]),
        ({10: 5, 16: 1}, JULY, [(10, 7, 6)]),  # 5 dry hours: one sub-event
        ({10: 5, 17: 1}, JULY, [(10, 1, 5)]),  # 6: a sub-event of its own, too small
        (dict.fromkeys(range(5), 0.2), JULY, []),  # 1 mm, whatever float32 makes of it
        ({10: 5, 58: 2}, JULY, [(10, 49, 7)]),
        ({10: 5, 59: 2}, JULY, [(10, 1, 5), (59, 1, 2)]),
        ({10: 5, 106: 2}, JANUARY, [(10, 97, 7)]),
        ({10: 5, 107: 2}, JANUARY, [(10, 1, 5), (107, 1, 2)]),
    ],
)
def test_each_rule_at_its_limit(readings, first_s, expected):
    assert events(readings, first_s) == expected


def test_limits_are_durations():
    assert events({0: 5, 2: 5, 5: 9}, step_s=24 * H) == [(0, 72, 10), (5, 24, 9)]
    assert events({0: 5, 192: 5, 385: 9}, step_s=900) == [(0, 48.25, 10), (385, 0.25, 9)]


def test_the_cut_keeps_only_intervals_that_have_ended():
    values = series({10: 5, 11: 7, 12: 100})
    event = critical_event(values, JULY, H, JULY + 12 * H + 1800, RULES)
    assert (event.duration_h, event.total_mm, event.dry_h, event.missing_h) == (2, 12, 0.5, 0)
    assert critical_event(values, JULY, H, JULY + 10 * H, RULES) is None
    assert critical_event(values, JULY, H, JULY - 5 * H, RULES) is None


def test_gaps_are_reported_within_an_event():
    values = series({95: np.nan, 100: 5, 101: np.nan, 102: np.nan, 103: 7}, 110)
    event = critical_event(values, JULY, H, JULY + 114 * H, RULES)
    assert event.missing_h == 2
    assert find_events(values, JULY, H, RULES).missing_h.tolist() == [2]


def plain_events(values, first_s, step_s):
    """The rules, reading by reading."""

    def runs(wet, warm_h, cold_h):
        groups = [wet[:1]] if wet else []
        for before, index in pairwise(wet):
            month = datetime.fromtimestamp(first_s + before * step_s, UTC).month
            if (index - before - 1) * step_s / H >= (warm_h if 5 <= month <= 9 else cold_h):
                groups.append([])
            groups[-1].append(index)
        return groups

    tenths = {i: round(float(mm) * 10) for i, mm in enumerate(values) if mm > 0.15}
    wet = [i for run in runs(list(tenths), 3, 6) for i in run if len(run) > 1 or tenths[i] > 2]
    wet = [i for run in runs(wet, 6, 12) if sum(map(tenths.get, run)) > 10 for i in run]
    return [
        (first_s + run[0] * step_s, first_s + (run[-1] + 1) * step_s, sum(map(tenths.get, run)))
        for run in runs(wet, 48, 96)
    ]


@given(st.integers(0, 9999), st.sampled_from([900, H, 24 * H]), st.sampled_from([0.003, 0.03, 0.2]))
def test_events_follow_the_rules_and_ignore_later_rain(seed, step_s, share):
    rng = np.random.default_rng(seed)
    values = rng.choice(np.float32([0.1, 0.2, 0.2, 0.6, 4, np.nan]), 6000)
    values[rng.random(6000) > share] = 0
    found = find_events(values, JULY, step_s, RULES)
    rows = zip(found.start_s, found.end_s, (found.total_mm * 10).round(), strict=True)
    assert list(rows) == plain_events(values, JULY, step_s)

    cut = int(rng.integers(6000))
    event = critical_event(values, JULY, step_s, JULY + cut * step_s, RULES)
    last = [(event.start_s, event.end_s, round(event.total_mm * 10))] if event else []
    assert last == plain_events(values[:cut], JULY, step_s)[-1:]


def test_overlapping_periods_are_one_storm():
    assert storms([50, 0, 5, 30, 20], [60, 30, 6, 40, 25]).tolist() == [1, 0, 0, 0, 0]
    assert storms([], []).tolist() == []
