"""A grid cut into blocks, and the ways to work on it a block at a time.

A small grid is one block, whose results stay in memory. Functions that are given to these methods
must pickle, and may run twice.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import count
from typing import Any, TypeVar

import numpy as np

from lsmdb.grid import Window
from lsmdb.terrain import fields
from lsmdb.terrain.fields import Derived, Field, Held, Stored
from lsmdb.terrain.threads import alone

T = TypeVar("T")
_names = count()


class Memory(dict[str, bytes]):
    put = dict.update

    def get(self, names: list[str]) -> list[bytes]:  # type: ignore[override]
        return [self[name] for name in names]


class Blocks:
    def __init__(self, shape: tuple[int, ...], windows: Sequence[Window] | None = None) -> None:
        """`windows` start on multiples of 8. They hold all ground, and the holes that it encloses."""
        self.extent = Window(0, 0, *shape)
        self.windows = [self.extent] if windows is None else list(windows)
        self.is_whole = self.windows == [self.extent]
        self._table = np.array(self.windows)
        self.cover = fields.Cover(self._table)
        self._memory = Memory()

    def run(self, task: Callable[[Any, Any], T], items: list[Any]) -> list[T]:
        """`task(store, item)` for each item. A subclass may run them anywhere, with any store."""
        return [task(self._memory, item) for item in items]

    def own_store(self) -> Any:
        """The store, as the caller's own process reaches it."""
        return self._memory

    def read(self, field: Field, window: Window) -> np.ndarray:
        return field.read(self.own_store(), window)

    def derive(self, function: Callable[..., np.ndarray], *of: Field, reach: int = 0) -> Field:
        return Derived(self.extent, function, of, reach)

    def apply(
        self,
        function: Callable[..., T],
        *of: Field,
        halo: int = 0,
        given: Sequence[Any] | None = None,
    ) -> list[T]:
        """For each block: `function(window, *cells with their halo, its entry of given if any)`."""
        return self._run(partial(_apply, function, of, halo), self._items(given))

    def store(
        self,
        function: Callable[..., Sequence[np.ndarray]],
        *of: Field,
        halo: int = 0,
        given: Sequence[Any] | None = None,
    ) -> list[Field]:
        """As `apply`, for a function that gives the block's cells of one or more new fields."""
        if self.is_whole:
            return [Held(cells) for cells in self.apply(function, *of, halo=halo, given=given)[0]]
        name, task = next(_names), partial(_apply, function, of, halo)
        dtypes, *_ = self._run(partial(_store, name, task), self._items(given))
        versions = ((),) * len(self.windows)
        return [
            Stored(self._table, f"{name}-{n}", dtype, versions) for n, dtype in enumerate(dtypes)
        ]

    def deposit(
        self, function: Callable[..., tuple[T, list[bytes]]], *of: Field, halo: int = 0
    ) -> list[tuple[T, list[str]]]:
        """As `apply`, for a function that also gives bulky parcels. Only their names come back."""
        task = partial(_apply, function, of, halo)
        return self._run(partial(_deposit, next(_names), task), self._items(None))

    def keep(self, field: Field) -> Field:
        """The same field, computed once."""
        return self.store(_as_they_are, field)[0]

    def settle(self, state: Field, relax: Callable[..., np.ndarray], *of: Field) -> Field:
        """Pass changes between blocks until there are none, in a field that each has solved alone.

        `relax(state, *others)` gets a block with the ring of cells around it, and gives the block's
        state. It must only ever move cells one way, so that the outcome is that of one whole block.
        """
        if not isinstance(state, Stored):
            return state
        items = due = self._items(None)
        for version in count(1):
            changes = self._run(partial(_relax, relax, state, of, version), due)
            versions, beside = list(state.versions), set()
            for (number, *_), neighbours in zip(due, changes, strict=True):
                if neighbours is not None:
                    versions[number] += (version,)
                    beside |= neighbours
            state, due = (
                replace(state, versions=tuple(versions)),
                [items[n] for n in sorted(beside)],
            )
            if not due:
                break
        return state

    def whole(self, field: Field) -> np.ndarray:
        """All cells of a field at once, for the work that cannot go by blocks."""
        if self.is_whole:
            return self.read(field, self.extent)
        cells = None
        for window in self.windows:
            part = self.read(field, window)
            cells = fields.blank(self.extent, part.dtype) if cells is None else cells
            cells[window.within(self.extent)] = part
        assert cells is not None
        return cells

    def _items(self, given: Sequence[Any] | None) -> list[tuple[Any, ...]]:
        more = [] if given is None else [given]
        return list(zip(range(len(self.windows)), self.windows, *more, strict=True))

    def _run(self, task: Callable[[Any, Any], T], items: list[Any]) -> list[T]:
        if self.is_whole:
            return [task(self._memory, item) for item in items]
        return self.run(partial(alone, task), items)


def _apply(
    function: Callable[..., T], of: Sequence[Field], halo: int, store: Any, item: tuple[Any, ...]
) -> T:
    _, window, *given = item
    return function(window, *(field.read(store, window.grown(halo)) for field in of), *given)


def _store(
    name: int, task: Callable[..., Sequence[np.ndarray]], store: Any, item: tuple[Any, ...]
) -> list[np.dtype]:
    results = task(store, item)
    for n, cells in enumerate(results):
        fields.write_block(store, f"{name}-{n}", 0, item[0], item[1], cells)
    return [cells.dtype for cells in results]


def _deposit(
    name: int, task: Callable[..., tuple[T, list[bytes]]], store: Any, item: tuple[Any, ...]
) -> tuple[T, list[str]]:
    result, parcels = task(store, item)
    named = {f"{name}.{item[0]}.{rank}": each for rank, each in enumerate(parcels)}
    store.put(named)
    return result, list(named)


def _as_they_are(_: Window, *cells: np.ndarray) -> Sequence[np.ndarray]:
    return cells


def _relax(
    relax: Callable[..., np.ndarray],
    state: Stored,
    of: Sequence[Field],
    version: int,
    store: Any,
    item: tuple[int, Window],
) -> set[int] | None:
    """The blocks beside the cells that changed, or None if none did."""
    number, window = item
    before, *others = (field.read(store, window.grown(1)) for field in (state, *of))
    changed = fields.bits(relax(before, *others)) ^ fields.bits(before[1:-1, 1:-1])
    if not changed.any():
        return None
    fields.write_block(store, state.name, version, number, window, changed)
    beside = set()
    for side in fields.sides(window, 1):
        if len(cells := np.argwhere(changed[side.within(window)]) + side[:2]):
            reached = Window(*cells.min(axis=0) - 1, *cells.max(axis=0) + 2)
            beside.update(fields.overlapping(state.windows, reached))
    return beside - {number}
