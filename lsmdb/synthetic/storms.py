"""A year of hourly rain with two storms, and the landslides that they set off."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.spatial import KDTree
from scipy.special import softmax

from lsmdb.synthetic.region import Region, check_settings, place_landslides
from lsmdb.synthetic.truth import RAIN_DAYS, rain_curve, true_logit

FIRST_DAY = np.datetime64("2020-08-01")
RECORD_DAYS = 365
# Each storm's first day, and the way in which its rain increases, as (east, south).
STORM_TRACKS = {"2020-10-12": (0.8, 0.2), "2021-05-17": (-0.2, -0.8)}
STORM_DAYS = 8
# What a storm brings to the driest corner and to the wettest.
STORM_TOTALS_MM = (35, 135)
# Dry days on both sides keep showers out of a storm's rain event.
DRY_DAYS = 6
SHOWERS = 60


@dataclass(frozen=True)
class Storms:
    """Days are UTC days. The true logit is the region's, plus `rain_curve` of `rain_sum`."""

    # id, x, y
    gauges: pd.DataFrame
    # When the first hour begins, in seconds since 1970 UTC. It is a midnight.
    first_second: int
    # Millimetres in each hour: gauges × hours, without gaps.
    rain_mm: np.ndarray
    # event, first_day, last_day. Nothing fails outside these days.
    events: pd.DataFrame
    # id, row, column, x, y, day, event
    landslides: pd.DataFrame

    def rain_sum(self, xy: np.ndarray, day: np.ndarray) -> np.ndarray:
        """The rain at each place's nearest gauge, in the `RAIN_DAYS` days that end with `day`."""
        days = (np.asarray(day, "datetime64[D]") - FIRST_DAY).astype(int)
        if ((days < 0) | (days >= RECORD_DAYS)).any():
            raise IndexError("Some days lie outside the rain record.")
        return _running_sums(self.rain_mm)[_nearest(self.gauges, xy), days]


def make_storms(region: Region, seed: int = 0, landslides: int = 1500) -> Storms:
    """Nine gauges' record, and landslides in the searched area. No cell fails twice."""
    grid = region.grid
    check_settings(seed, grid.width, landslides)
    rng = np.random.default_rng([seed, 1])  # apart from the stream that made the region
    south, east = (np.indices((3, 3)).reshape(2, -1) + rng.uniform(0.3, 0.7, (2, 9))) / 3
    gauges = pd.DataFrame(
        {
            "id": [f"G{number}" for number in range(1, 10)],
            "x": np.rint(grid.west + east * grid.width * grid.cell_m),
            "y": np.rint(grid.north - south * grid.height * grid.cell_m),
        }
    )
    first_days = np.array(list(STORM_TRACKS), "datetime64[D]")
    starts = (first_days - FIRST_DAY).astype(int)
    rain_mm = _showers(rng, len(gauges))
    for start, track in zip(starts, STORM_TRACKS.values(), strict=True):
        rain_mm[:, 24 * (start - DRY_DAYS) : 24 * (start + STORM_DAYS + DRY_DAYS)] = 0
        rain_mm[:, 24 * start : 24 * (start + STORM_DAYS)] = _storm(rng, np.c_[east, south] @ track)
    rain_mm = rain_mm.round(1)

    static = true_logit(region.layers)
    cells = np.flatnonzero(region.searched & np.isfinite(static))
    places = place_landslides(rng, grid, cells)
    days = (starts[:, None] + np.arange(STORM_DAYS)).ravel()
    wetness = rain_curve(_running_sums(rain_mm)[:, days])[_nearest(gauges, places[["x", "y"]])]
    # Each day takes its share of the landslides from the cells that still stand.
    chances = softmax(static.flat[cells][:, None] + wetness)
    counts, failed = rng.multinomial(landslides, chances.sum(axis=0)), []
    for of_day, count in zip(chances.T, counts, strict=True):
        failed.append(rng.choice(len(cells), count, replace=False, p=of_day / of_day.sum()))
        chances[failed[-1]] = 0

    names = np.array([f"storm_{day.item().year}" for day in first_days])
    inventory = places.iloc[np.concatenate(failed)].reset_index(drop=True)
    return Storms(
        gauges,
        int(FIRST_DAY.astype("datetime64[s]").astype(int)),
        rain_mm,
        pd.DataFrame(
            {"event": names, "first_day": first_days, "last_day": first_days + STORM_DAYS - 1}
        ),
        inventory.assign(
            id=np.arange(1, landslides + 1),
            day=(FIRST_DAY + days).repeat(counts),
            event=names.repeat(STORM_DAYS).repeat(counts),
        ),
    )


def _showers(rng: np.random.Generator, gauges: int) -> np.ndarray:
    """A few millimetres in a few hours, about once a week."""
    rain_mm = np.zeros((gauges, 24 * RECORD_DAYS))
    for start in rng.integers(0, 24 * (RECORD_DAYS - 1), SHOWERS):
        hours = rng.integers(2, 10)
        rain_mm[:, start : start + hours] += rng.gamma(3, 0.3, hours) * rng.uniform(
            0.5, 1.5, (gauges, 1)
        )
    return rain_mm


def _storm(rng: np.random.Generator, along_track: np.ndarray) -> np.ndarray:
    """Bursts of rain, with a peak that comes later and higher further along the storm's track."""
    along = ((along_track - along_track.min()) / np.ptp(along_track))[:, None]
    days = np.arange(24 * STORM_DAYS) / 24
    swell = 0.12 + np.exp(-0.5 * ((days - 3.5 - 1.5 * along) / 1.2) ** 2)
    bursts = swell * rng.gamma(1.5, size=len(days)) * rng.gamma(8, size=swell.shape)
    return bursts / bursts.sum(axis=1, keepdims=True) * np.interp(along, [0, 1], STORM_TOTALS_MM)


def _running_sums(rain_mm: np.ndarray) -> np.ndarray:
    """Gauges × days. NaN until the record is `RAIN_DAYS` days long."""
    daily = rain_mm.reshape(len(rain_mm), -1, 24).sum(axis=2)
    return pd.DataFrame(daily.T).rolling(RAIN_DAYS).sum().to_numpy().T


def _nearest(gauges: pd.DataFrame, xy: np.ndarray | pd.DataFrame) -> np.ndarray:
    return KDTree(gauges[["x", "y"]]).query(xy)[1]
