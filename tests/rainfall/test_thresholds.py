import numpy as np
import pandas as pd
import pytest
from pyproj import Geod
from scipy import stats

from lsmdb.errors import InputError
from lsmdb.load.rain import read_rain
from lsmdb.rainfall import EventRules, critical_event, storms, threshold
from lsmdb.study.rain_source import RainSource


def pairs(count, seed=0):
    rng = np.random.default_rng(seed)
    hours = 10 ** rng.uniform(0, 2.5, count)
    return hours, 12 * hours**0.45 * 10 ** rng.normal(0, 0.2, count)


def test_the_line_is_least_squares_lowered_to_the_quantile():
    hours, mm = pairs(40)
    line = stats.linregress(np.log10(hours), np.log10(mm))
    deviation = line.stderr * np.log10(hours).std() * 40**0.5
    found = threshold(hours, mm, np.arange(40), probability=0.1)
    assert found.gamma == pytest.approx(line.slope)
    assert found.alpha == pytest.approx(10 ** (line.intercept - 1.2815516 * deviation))


def test_the_interval_covers_the_truth():
    truth = 12 * 24**0.45 * 10 ** (-1.645 * 0.2)
    rows = pd.concat(
        threshold(*pairs(150, seed), np.arange(150), resamples=200).at(24) for seed in range(100)
    )
    assert 88 <= ((rows.low_mm < truth) & (truth < rows.high_mm)).sum() <= 99


def test_repeating_a_storms_landslides_does_not_narrow_the_interval():
    hours, mm = pairs(60)

    def width(storm):
        row = threshold(hours.repeat(9), mm.repeat(9), storm).at(24).iloc[0]
        return row.high_mm - row.low_mm

    assert width(np.arange(60).repeat(9)) / width(np.arange(540)) == pytest.approx(3, rel=0.15)


@pytest.mark.parametrize(
    ("hours", "mm", "storm", "message"),
    [
        ([], [], [], "at least 10"),
        (*pairs(9), range(9), "there are 9 in 9"),
        (*pairs(20), [0, 1] * 10, "there are 20 in 2"),
        ([24] * 20, pairs(20)[1], range(20), "different lengths"),
        (pairs(20)[0], [0] * 20, range(20), "above 0"),
    ],
)
def test_too_little_is_named(hours, mm, storm, message):
    with pytest.raises(InputError, match=message):
        threshold(hours, mm, storm)


def test_liguria_as_published(data):
    """The expected figures come from an independent script."""
    folder = data / "liguria_rainfall"
    record = read_rain(
        RainSource(
            path=folder / "rainfall",
            gauges=folder / "table_of_raingauges.csv",
            gauge_id="ID_rain_gauge",
            date_format="%y-%m-%d %H:%M:%S%z",
            stamp="end",
            unit="mm",
        )
    )
    assert (len(record.sites), record.step_s, record.origin_s) == (173, 3600, 0)
    assert sum(np.isfinite(mm).sum() for _, mm in record.series) == 13_659_542 - 3
    assert max(np.nanmax(mm) for _, mm in record.series) == np.float32(168.8)

    slides = pd.read_csv(folder / "landslides.csv", sep=";")
    times = pd.to_datetime(slides.date, dayfirst=True).to_numpy("datetime64[s]").astype(int)
    rows = []
    for lon, lat, time in zip(slides.longitude, slides.latitude, times, strict=True):
        places = np.full(173, lon), np.full(173, lat), record.sites.lon, record.sites.lat
        by_distance = (record.series[n] for n in Geod(ellps="WGS84").inv(*places)[2].argsort())
        hour = time // 3600 - 1
        first, mm = next(
            (i, mm) for i, mm in by_distance if 0 <= hour - i < len(mm) and mm[hour - i] >= 0
        )
        event = critical_event(mm, first * 3600, 3600, time, EventRules())
        if event.dry_h <= 48:
            rows.append((event.duration_h, event.total_mm, time))
    hours, totals, failures = np.transpose(rows)
    found = threshold(hours, totals, storms(failures, failures + 96 * 3600))
    assert found.pairs == 436
    assert found.storms == pytest.approx(91, rel=0.1)
    at_24_h = found.at(24).total_mm[0]
    assert (found.alpha, found.gamma, at_24_h) == pytest.approx((5.10, 0.510, 25.7), rel=0.01)
