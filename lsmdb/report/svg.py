"""Axes and path data for the page's inline SVG. The browser sets all text, in any script."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

LEFT, RIGHT, TOP = 46, 284, 10  # of the plotting area, in a drawing 300 wide


def round_step(at_most: float) -> float:
    """The largest of 1, 2 or 5 times a power of ten that fits."""
    power = 10.0 ** math.floor(math.log10(at_most))
    return max((m * power for m in (2, 5) if m * power <= at_most), default=power)


@dataclass(frozen=True)
class Axis:
    """Lays the values from `low` to `high` between the drawing's `start` and `end`."""

    low: float
    high: float
    start: float
    end: float

    def __call__(self, values: ArrayLike) -> np.ndarray:
        """Positions. Values beyond the axis stop at its ends."""
        return np.interp(np.asarray(values, float), (self.low, self.high), (self.start, self.end))

    @property
    def ticks(self) -> list[tuple[float, str]]:
        """Two to six round values, as position and label."""
        if self.high <= self.low:
            return [(self.start, f"{self.low:g}")]
        step = round_step((self.high - self.low) / 2.2)
        values = np.arange(math.ceil(self.low / step), math.floor(self.high / step) + 1) * step
        return self._labelled(values)

    def _labelled(self, values: np.ndarray) -> list[tuple[float, str]]:
        labels = [f"{value:,.8g}".replace("-", "−") for value in values]
        return list(zip(self(values).round(1).tolist(), labels, strict=True))


class LogAxis(Axis):
    """`low` and `high` are powers of ten: 2 stands for 100."""

    @classmethod
    def around(cls, values: ArrayLike, start: float, end: float) -> Self:
        """An axis with room for these positive values, and a little to spare."""
        powers = np.log10(np.asarray(values, float))
        powers = powers[np.isfinite(powers)]
        low, high = (powers.min(), powers.max()) if powers.size else (0, 1)
        spare = max(0.1, (1 - (high - low)) / 2)
        return cls(low - spare, high + spare, start, end)

    def __call__(self, values: ArrayLike) -> np.ndarray:
        return super().__call__(np.log10(np.asarray(values, float)))

    @property
    def ticks(self) -> list[tuple[float, str]]:
        """The powers of ten, and their doubles and halves if there is room."""
        multiples = (1, 2, 5) if self.high - self.low < 3.5 else (1,)
        powers = np.arange(math.floor(self.low), math.ceil(self.high) + 1)
        values = np.outer(10.0**powers, multiples).ravel()
        return self._labelled(values[(values >= 10**self.low) & (values <= 10**self.high)])


def line(x: np.ndarray, y: np.ndarray) -> str:
    """A path through the finite points."""
    known = np.isfinite(x) & np.isfinite(y)
    points = " ".join(f"{a:.1f},{b:.1f}" for a, b in zip(x[known], y[known], strict=True))
    return f"M{points}" if points else ""


def band(x: np.ndarray, lower: np.ndarray, upper: np.ndarray) -> str:
    """The outline of the area between two lines."""
    return line(np.r_[x, x[::-1]], np.r_[lower, upper[::-1]])


def dots(x: np.ndarray, y: np.ndarray) -> str:
    """A path of strokes without length, which round caps turn into dots."""
    return "".join(f"M{a:.0f},{b:.0f}h0" for a, b in zip(x, y, strict=True))
