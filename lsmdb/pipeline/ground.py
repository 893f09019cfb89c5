"""A study's DEM as blocks, which workers read from the database and write their results to."""

from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar
from uuid import UUID

import numpy as np
from psycopg import Connection
from scipy.ndimage import binary_fill_holes

from lsmdb.db import tiles, workers
from lsmdb.db.scratch import Scratch, scratch_key
from lsmdb.grid import Grid, Window
from lsmdb.terrain.arrays import where_known
from lsmdb.terrain.blocks import Blocks
from lsmdb.terrain.fields import Field, Held
from lsmdb.terrain.threads import alone

T = TypeVar("T")

ONE_BLOCK_CELLS = 2**21  # a grid up to this size is worked on whole, in memory
BLOCK_TILES = 4  # along a block's side


def is_one_block(grid: Grid) -> bool:
    return grid.extent.size <= ONE_BLOCK_CELLS


@dataclass(frozen=True)
class Layer:
    """A product's tiles as a field."""

    key: tiles.Key

    def read(self, store: Scratch, window: Window) -> np.ndarray:
        return tiles.read_window(store.connection, self.key, window)


class Ground(Blocks):
    def __init__(self, connection: Connection, dem_key: tiles.Key, closing: ExitStack) -> None:
        """Intermediate results are kept until `closing` is closed."""
        self._connection, self.grid = connection, tiles.read_grid(connection, dem_key)
        self._ids = frozenset(tiles.stored_ids(connection, dem_key))
        super().__init__(self.grid.shape, None if is_one_block(self.grid) else self._blocks())
        self.dem: Field
        if self.is_whole:
            self.dem = Held(tiles.read_raster(connection, dem_key, self.grid))
        else:
            self.dem, self._scratch = Layer(dem_key), closing.enter_context(scratch_key(connection))

    def _blocks(self) -> list[Window]:
        """Each is cut down to its tiles that hold ground, or that ground encloses."""
        has_ground = np.zeros([-(-length // tiles.SIDE) for length in self.grid.shape], bool)
        has_ground[np.divmod(list(self._ids), 2**16)] = True
        members = defaultdict(list)
        for place in np.argwhere(binary_fill_holes(has_ground, np.ones((3, 3)))):
            members[tuple(place // BLOCK_TILES)].append(place)
        corners = (np.r_[np.min(each, 0), np.max(each, 0) + 1] for each in members.values())
        return [Window(*(each * tiles.SIDE).tolist()) & self.grid.extent for each in corners]

    def run(self, task: Callable[[Any, Any], T], items: list[Any]) -> list[T]:
        return workers.each(self._connection, partial(_with_scratch, self._scratch, task), items)

    def own_store(self) -> Scratch | None:
        return None if self.is_whole else Scratch(self._connection, self._scratch)

    def write_on_ground(self, key: tiles.Key, field: Field) -> None:
        """Store a field as a product, in the cells where the DEM has data."""
        if isinstance(field, Held):  # too large to send to workers
            cells = where_known(field.cells, self.whole(self.dem))
            tiles.write_raster(self._connection, key, self.grid, cells)
        else:
            masked = self.derive(where_known, field, self.dem)
            self.write(key, [masked] * len(self.windows), getattr(field, "reach", 0))

    def write(self, key: tiles.Key, fields: list[Field], reach: int = 0) -> None:
        """Store a field for each block as a product, in the tiles that have ground."""
        parts = [
            (field, window, self._ids.intersection(tiles.ids_in(window)))
            for field, window in zip(fields, self.windows, strict=True)
        ]
        if self.is_whole:
            _write(key, self.grid, Scratch(self._connection, UUID(int=0)), parts[0])
            return
        workers.each(
            self._connection,
            partial(_with_scratch, self._scratch, partial(alone, _write, key, self.grid)),
            [part for part in parts if part[2]],
            writes=key,
            cells=max((window.grown(reach) & self.extent).size for window in self.windows),
        )


def _with_scratch(
    key: UUID, task: Callable[[Scratch, Any], T], connection: Connection, item: Any
) -> T:
    return task(Scratch(connection, key), item)


def _write(
    key: tiles.Key, grid: Grid, store: Scratch, part: tuple[Field, Window, frozenset[int]]
) -> None:
    field, window, ids = part
    pieces = tiles.split(window, field.read(store, window))
    tiles.write_tiles(store.connection, key, grid, (piece for piece in pieces if piece[0] in ids))
