"""What a probe is shown of each fold."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from lsmdb.validate.rows import Rows


@dataclass(frozen=True)
class Part:
    """Some rows of the model's own sample. Columns are copied only when they are asked for."""

    _of: Rows
    rows: np.ndarray  # positions in the sample

    @cached_property
    def X(self) -> pd.DataFrame:
        return self._of.X.take(self.rows)

    @property
    def y(self) -> np.ndarray:
        return self._of.y[self.rows]


@dataclass(frozen=True)
class FittedFold:
    """A fold that recurs in later repeats is probed once, as the first, and they share the result."""

    scheme: str
    repeat: int
    fold: int
    model: Any
    train: Part
    test: Part


Probe = Callable[[FittedFold], Any]
