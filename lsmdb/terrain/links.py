"""Pass flow along the links of all blocks, from the highest source down.

Over filled lakes, the links take many times the room of the DEM. So they wait in the store, in
parcels by height, and only a few parcels for each block are in memory at once.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from lsmdb.jit import kernel

_SOURCES_IN_A_PARCEL = 1024
_SOURCE = np.dtype([("height", "f8"), ("node", "i4"), ("links", "i4")])
_LINK = np.dtype([("share", "f8"), ("node", "i4")])


@dataclass(frozen=True)
class Nodes:
    """Of one block: its entries, its exits and its junctions, in that order."""

    entries: np.ndarray  # as cells of its lattice
    numbers: np.ndarray  # of each entry and exit, as a cell of the grid
    junctions: int
    outflows: np.ndarray  # of each load, at each exit
    tops: np.ndarray  # the height of each parcel's first source


def parcels(
    heights: np.ndarray,
    sources: np.ndarray,
    counts: np.ndarray,
    targets: np.ndarray,
    shares: np.ndarray,
) -> tuple[np.ndarray, list[bytes]]:
    """Their tops and contents. Sources come highest first, and each has the next `counts` links."""
    starts = np.arange(0, len(sources), _SOURCES_IN_A_PARCEL)
    heads = np.split(np.rec.fromarrays([heights, sources, counts], _SOURCE), starts)[1:]
    links = np.split(
        np.rec.fromarrays([shares, targets], _LINK), (counts.cumsum() - counts)[starts]
    )
    return heights[starts], [
        len(head).to_bytes(8) + head.tobytes() + tail.tobytes()
        for head, tail in zip(heads, links[1:], strict=True)
    ]


def inflows(
    blocks: list[tuple[Nodes, list[str]]], fetch: Callable[[list[str]], list[bytes]]
) -> list[tuple[np.ndarray, np.ndarray]]:
    """For each block, its entries and how much of each load flows into them.

    Each comes with the names of its parcels, whose contents `fetch` gives.
    """
    numbers = np.unique(np.concatenate([nodes.numbers for nodes, _ in blocks]))
    shared = [np.searchsorted(numbers, nodes.numbers) for nodes, _ in blocks]
    *own, count = np.cumsum([len(numbers), *(nodes.junctions for nodes, _ in blocks)])
    amounts = np.zeros((len(blocks[0][0].outflows), count))
    for (nodes, _), places in zip(blocks, shared, strict=True):
        amounts[:, places[len(nodes.entries) :]] += nodes.outflows

    def placed(block: int, nodes: np.ndarray) -> np.ndarray:
        """A block's nodes as columns of `amounts`."""
        beyond = nodes - np.int64(len(shared[block]))
        return np.where(beyond < 0, shared[block].take(nodes, mode="clip"), own[block] + beyond)

    for band in _bands(blocks, fetch):
        sources = np.concatenate([placed(block, heads["node"]) for block, heads, _ in band])
        targets = np.concatenate([placed(block, links["node"]) for block, _, links in band])
        shares = np.concatenate([links["share"] for *_, links in band])
        every = np.concatenate([heads for _, heads, _ in band])
        highest_first = np.argsort(-every["height"], kind="stable")
        starts = np.r_[0, every["links"].cumsum()]
        _pass_along(highest_first, sources, starts, targets, shares, amounts)
    return [
        (nodes.entries, amounts[:, places[: len(nodes.entries)]])
        for (nodes, _), places in zip(blocks, shared, strict=True)
    ]


def _bands(
    blocks: list[tuple[Nodes, list[str]]], fetch: Callable[[list[str]], list[bytes]]
) -> Iterator[list[tuple[int, np.ndarray, np.ndarray]]]:
    """The sources of one range of heights after another: by block, with their links."""
    waiting = sorted(
        (-top, block, rank, name)
        for block, (nodes, names) in enumerate(blocks)
        for rank, (top, name) in enumerate(zip(nodes.tops.tolist(), names, strict=True))
    )
    opened: list[tuple[int, np.ndarray, np.ndarray]] = []
    for end in range(len(blocks), len(waiting) + len(blocks), len(blocks)):
        due = waiting[end - len(blocks) : end]
        for (_, block, *_), content in zip(due, fetch([each[-1] for each in due]), strict=True):
            heads = np.frombuffer(content, _SOURCE, int.from_bytes(content[:8]), offset=8)
            opened.append((block, heads, np.frombuffer(content, _LINK, offset=8 + heads.nbytes)))
        # Links lead strictly down, so nothing that still waits can feed a source as high as its top.
        floor = -waiting[end][0] if end < len(waiting) else -np.inf
        band, rest = [], []
        for block, heads, links in opened:
            ready = np.count_nonzero(heads["height"] >= floor)
            cut = heads["links"][:ready].sum()
            band.append((block, heads[:ready], links[:cut]))
            if ready < len(heads):
                rest.append((block, heads[ready:], links[cut:]))
        opened = rest
        yield band


@kernel
def _pass_along(
    order: np.ndarray,
    sources: np.ndarray,
    starts: np.ndarray,
    targets: np.ndarray,
    shares: np.ndarray,
    amounts: np.ndarray,
) -> None:
    for i in order:
        for link in range(starts[i], starts[i + 1]):
            for load in range(len(amounts)):
                amounts[load, targets[link]] += shares[link] * amounts[load, sources[i]]
