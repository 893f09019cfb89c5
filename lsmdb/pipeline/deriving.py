"""The stages that compute layers from the DEM."""

from functools import cached_property
from typing import Any

import numpy as np
from psycopg import Connection
from rasterio import Affine
from rasterio.features import rasterize

from lsmdb import terrain
from lsmdb.db import frames, tiles
from lsmdb.db.ledger import Job


class Deriver:
    """Runs jobs on one DEM, which share its depression filling and flow routing."""

    def __init__(self, connection: Connection, dem_key: str, settings: dict[str, Any]) -> None:
        self._connection, self._dem_key, self._settings = connection, dem_key, settings
        self._grid = tiles.read_grid(connection, dem_key)

    @cached_property
    def _terrain(self) -> Any:
        dem = tiles.read_raster(self._connection, self._dem_key, self._grid)
        given = {name: value for name, value in self._settings.items() if value is not None}
        return terrain.Terrain(dem, self._grid.cell_m, **given)

    def derive(self, job: Job) -> None:
        if job.stage == "terrain":
            values = self._terrain.factor(job.settings["factor"])
        else:
            values = self._distance(job)
        tiles.write_raster(self._connection, job.key, self._grid, values)

    def _distance(self, job: Job) -> np.ndarray:
        shapes = frames.read_shapes(self._connection, frames.SHAPES, job.parents["shapes"])
        if job.settings["along"] == "straight":
            return terrain.straight_distance(shapes, self._grid)
        # With every touched cell, a flow path cannot slip diagonally through a road.
        targets = rasterize(
            shapes, self._grid.shape, transform=Affine(*self._grid.affine), all_touched=True
        )
        return self._terrain.flow_distance(targets.astype(bool), job.settings["along"])
