"""A rain record, and the readings that it is made from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from lsmdb.load.rain.stamps import Stamps


@dataclass(frozen=True)
class Lattice:
    """Cell (row, column) has its centre at x0 + column · dx, y0 + row · dy.

    Rows run from north to south, so `dy` is negative. In degrees, `x0` is from −180 to 180, and
    only a grid across the antimeridian runs on beyond 180.
    """

    srid: int
    x0: float
    y0: float
    dx: float
    dy: float
    columns: int
    rows: int


@dataclass(frozen=True)
class RainRecord:
    """Interval i starts at `origin_s + i * step_s`, in UTC seconds since 1970."""

    step_s: int
    origin_s: int
    timezone: str  # an IANA name, "UTC", or an offset east of Greenwich such as "+01:00"
    sites: pd.DataFrame  # site, lon, lat; a grid's cells row by row, named "row,col"
    series: list[tuple[int, np.ndarray]]  # a site's first interval, and mm with NaN for gaps
    lattice: Lattice | None
    notes: list[str]


@dataclass(frozen=True)
class Readings:
    """What the files hold for one gauge, or for a whole grid, in their own order and unit."""

    name: str  # as messages name it
    stamps: np.ndarray  # positions in the source's `Stamps`
    amounts: np.ndarray  # float32; a row for each stamp, and a column for each site
    where: Callable[[int], str]  # the file, and the row or band, of a reading


@dataclass(frozen=True)
class Found:
    """All that a source's files hold."""

    stamps: Stamps
    readings: list[Readings]
    sites: pd.DataFrame
    units: dict[str | None, str]  # each unit that is stated, or None, and one place that has it
    lattice: Lattice | None = None
    bounded_s: int | None = None  # the step, if the files bound it; stamps are then its starts


class Remarks:
    """Notes for the user: each kind once, with a count and the first example."""

    def __init__(self) -> None:
        self._kinds: dict[str, tuple[int, str]] = {}

    def add(
        self, what: str, cases: Sequence | np.ndarray, where: Callable[[Any], str] = str
    ) -> None:
        if len(cases):
            count, first = self._kinds.get(what) or (0, where(cases[0]))
            self._kinds[what] = count + len(cases), first

    def notes(self) -> list[str]:
        return [
            f"{what}: {first}." if count == 1 else f"{what}: {count:,}, such as {first}."
            for what, (count, first) in self._kinds.items()
        ]
