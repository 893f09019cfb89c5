"""Accumulate flow a block at a time: Barnes (2017), extended to flow that divides.

Each block is first routed alone. That gives what leaves it, and links that say where water goes
that enters it. The links of all blocks then give what does enter each, and it is routed again.

With one receiver a cell, a link leads from an entry straight to an exit. Flow that divides would
link every entry to many exits, so its links also pass through junctions inside the block.
"""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from lsmdb.grid import Window
from lsmdb.jit import kernel
from lsmdb.terrain.blocks import Blocks
from lsmdb.terrain.catalogue import FLOW_METHODS
from lsmdb.terrain.fields import Field, Held
from lsmdb.terrain.lattice import Lattice
from lsmdb.terrain.links import Nodes, inflows, parcels
from lsmdb.terrain.routing import Router, split_flow
from lsmdb.terrain.threads import shared

_MOST_LINKS = 12  # a cell with more becomes a junction


class Flow:
    """Flow over a surface. `first_side` is as in `Lattice`."""

    def __init__(self, blocks: Blocks, surface: Field, first_side: int) -> None:
        self.blocks, self.surface, self.first_side = blocks, surface, first_side

    @shared
    def router(self) -> Router:
        """Of the whole grid."""
        lattice = Lattice(self.blocks.extent.shape, self.first_side)
        return Router(lattice.embed(self.blocks.whole(self.surface), dtype=np.float64), lattice)

    def accumulate(
        self,
        method: str,
        loads: Sequence[Field],
        finish: Callable[..., Sequence[np.ndarray]],
        *others: Field,
    ) -> list[Field]:
        """The fields `finish(*totals, *others)`. A total is a cell's load and all that flows in."""
        blocks = self.blocks
        if blocks.is_whole:
            totals = self.router().accumulate(method, *map(blocks.whole, loads))
            return list(map(Held, finish(*totals, *map(blocks.whole, others))))
        alone = partial(_route_alone, blocks.extent, self.first_side, method)
        linked = blocks.deposit(alone, self.surface, *loads, halo=1)
        given = inflows(linked, blocks.own_store().get)
        again = partial(_route_again, self.first_side, method, finish)
        return blocks.store(again, self.surface, *loads, *others, halo=1, given=given)


def _router(first_side: int, surface: np.ndarray) -> Router:
    return Router(surface.astype(np.float64).ravel(), Lattice.of(surface, first_side))


def _route_again(
    first_side: int,
    method: str,
    finish: Callable[..., Sequence[np.ndarray]],
    _: Window,
    surface: np.ndarray,
    *given: np.ndarray,
) -> Sequence[np.ndarray]:
    *grids, (entries, amounts) = given
    router, inner = _router(first_side, surface), [grid[1:-1, 1:-1] for grid in grids]
    totals = router.totals(inner[: len(amounts)])
    totals[:, entries] += amounts
    router.pass_down(method, totals)
    return finish(*map(router.lattice.grid, totals), *inner[len(amounts) :])


def _route_alone(
    extent: Window,
    first_side: int,
    method: str,
    window: Window,
    around: np.ndarray,
    *loads: np.ndarray,
) -> tuple[Nodes, list[bytes]]:
    router = _router(first_side, around)
    (surface, steps, order), lattice = router.network, router.lattice
    exits = lattice.ring[~np.isnan(surface[lattice.ring])]
    is_node = np.zeros(lattice.size, bool)
    is_node[exits] = True
    beside = lattice.rim[:, None] + steps
    entries = lattice.rim[
        (is_node[beside] & (surface[beside] > surface[lattice.rim, None])).any(axis=1)
    ]

    # Only the cells above an exit matter here, and only those that are below an entry have links.
    leaves = is_node.copy()
    _mark_above(surface, steps, order, leaves)
    order = order[leaves[order]]
    totals = router.totals([load[1:-1, 1:-1] for load in loads])
    router.pass_down(method, totals, order)
    code, is_fed = FLOW_METHODS.index(method), np.zeros_like(is_node)
    is_fed[entries] = True
    _mark_below(surface, steps, order, code, np.empty(8), is_fed)
    order = order[is_fed[order]]

    first, counts, slots = np.zeros((3, lattice.size), np.int32)
    room = 8 * _MOST_LINKS * len(order)  # what is never used costs no memory
    targets, shares = np.empty(room, np.int32), np.empty(room)
    _link(surface, steps, order, code, np.empty(8), is_node, first, counts, slots, targets, shares)
    is_used = np.zeros_like(is_node)
    is_used[entries] = True
    is_target = np.zeros_like(is_node)
    _mark_targets(order, first, counts, targets, is_used, is_target)

    junctions = order[is_target[order]]
    nodes = np.concatenate([entries, exits, junctions])
    border = len(entries) + len(exits)
    slots[nodes[len(entries) :]] = np.arange(len(entries), len(nodes))
    sources = np.r_[: len(entries), border : len(nodes)]
    sources = sources[np.argsort(-surface[nodes[sources]], kind="stable")]
    cells = nodes[sources]
    counts = counts[cells]
    links = np.arange(counts.sum()) + np.repeat(first[cells] - counts.cumsum() + counts, counts)
    tops, contents = parcels(surface[cells], sources, counts, slots[targets[links]], shares[links])
    numbers = lattice.numbers(nodes[:border], window, extent)
    return Nodes(entries, numbers, len(junctions), totals[:, exits], tops), contents


@kernel
def _mark_above(
    surface: np.ndarray, steps: np.ndarray, order: np.ndarray, marks: np.ndarray
) -> None:
    for cell in order[::-1]:
        is_above = False
        for k in range(8):
            other = np.uint32(cell + steps[k])
            is_above |= marks[other] & (surface[other] < surface[cell])
        marks[cell] = is_above


@kernel
def _mark_below(
    surface: np.ndarray,
    steps: np.ndarray,
    order: np.ndarray,
    method: int,
    split: np.ndarray,
    marks: np.ndarray,
) -> None:
    for cell in order:
        if marks[cell]:
            split_flow(surface, steps, cell, method, split)
            for k in range(8):
                marks[cell + steps[k]] |= split[k] > 0


@kernel
def _link(
    surface: np.ndarray,
    steps: np.ndarray,
    order: np.ndarray,
    method: int,
    split: np.ndarray,
    is_node: np.ndarray,
    first: np.ndarray,
    counts: np.ndarray,
    slots: np.ndarray,
    targets: np.ndarray,
    shares: np.ndarray,
) -> None:
    """From the lowest cell up, list the nodes that each cell's water comes to next, with their shares.

    `slots` says where a node was last listed, so that the lists of a cell's receivers can be merged.
    """
    end = 0
    for cell in order[::-1]:
        split_flow(surface, steps, cell, method, split)
        start = first[cell] = end
        for k in range(8):
            if split[k] > 0:
                lower = cell + steps[k]
                for i in range(1 if is_node[lower] else counts[lower]):
                    node, share = lower, split[k]
                    if not is_node[lower]:
                        node, share = targets[first[lower] + i], share * shares[first[lower] + i]
                    if slots[node] <= start:
                        targets[end], shares[end] = node, 0
                        end = slots[node] = end + 1
                    shares[slots[node] - 1] += share
        counts[cell] = end - start
        is_node[cell] = end - start > _MOST_LINKS


@kernel
def _mark_targets(
    order: np.ndarray,
    first: np.ndarray,
    counts: np.ndarray,
    targets: np.ndarray,
    is_entry: np.ndarray,
    is_target: np.ndarray,
) -> None:
    for cell in order:
        if is_entry[cell] or is_target[cell]:
            for i in range(first[cell], first[cell] + counts[cell]):
                is_target[targets[i]] = True
