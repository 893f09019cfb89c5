"""A run's rasters, reduced to what a page can show, with areas that count every cell."""

import math
from functools import cache

import numpy as np
from psycopg import Connection

from lsmdb.db import tiles
from lsmdb.db.runs import Run
from lsmdb.pipeline import rasters
from lsmdb.report.content import Moves, TrustContent

_MOST_PIXELS = 1600  # along the longer side


class Pictures:
    """Each raster is read once, however many models use it."""

    def __init__(self, connection: Connection, run: Run) -> None:
        self._connection, self._run = connection, run
        self.grid = tiles.read_grid(connection, run.keys["dem"])
        self._step = math.ceil(max(self.grid.shape) / _MOST_PIXELS)
        self._read = cache(self._reduced)

    def raster(self, step: str) -> np.ndarray:
        return self._read(self._run.keys[step])

    def _reduced(self, key: str) -> np.ndarray:
        return rasters.reduced(self.grid, self._step, rasters.stored(self._connection, key), np.nan)

    def mask(self, name: str) -> tuple[np.ndarray, int]:
        """A mask of lsm.masks, and the number of its cells."""
        cells = 0

        def counted() -> rasters.Tiles:
            nonlocal cells
            for tile in rasters.masked(self._connection, tiles.RUN_MASK, self._run.run_id, name):
                cells += int(np.count_nonzero(tile[1]))
                yield tile

        return rasters.reduced(self.grid, self._step, counted(), False), cells

    def km2(self, cells: int) -> float:
        return cells * self.grid.cell_m**2 / 1e6

    def counts(self, name: str) -> dict[int, int]:
        """A map's cells by level, the lowest first."""
        query = "select level, map_cells from lsm_core.map_counts where key = %s order by level"
        return dict(self._connection.execute(query, [self._run.keys.get(f"map:{name}")]).fetchall())

    def unscored_share(self, model: str) -> float:
        """Of the area to be mapped."""
        query = "select sum(bit_count(to_map))::bigint from lsm_core.masks where key = %s"
        [(to_map,)] = self._connection.execute(query, [self._run.keys[f"mask:{model}"]])
        return float(1 - sum(self.counts(model).values()) / to_map)

    def moves(self, difference: str) -> Moves:
        counts = self.counts(difference)
        return Moves(*(_share(counts, level) for level in (1, 0, -1)))

    def trust(self, model: str) -> TrustContent:
        def companion(name: str) -> np.ndarray | None:
            step = f"map:{model}.{name}"
            return self.raster(step) if step in self._run.keys else None

        hundredths = self.counts(f"{model}.uncertainty")
        below = np.cumsum(list(hundredths.values()))
        return TrustContent(
            uncertainty=companion("uncertainty"),
            median_uncertainty=(
                (list(hundredths)[np.searchsorted(below, below[-1] / 2)] + 1) / 100
                if hundredths
                else math.nan
            ),
            applicability=companion("applicability"),
            inapplicable_share=_share(self.counts(f"{model}.applicability"), 0),
            out_of_fold=companion("out_of_fold"),
        )


def _share(counts: dict[int, int], level: int) -> float:
    return counts.get(level, 0) / sum(counts.values()) if counts else math.nan
