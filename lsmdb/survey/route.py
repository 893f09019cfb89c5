"""The roads that a survey is assumed to have driven (Knevels et al. 2020)."""

from dataclasses import dataclass

import numpy as np
import shapely
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.sparse.csgraph import connected_components, dijkstra
from shapely.ops import substring

from lsmdb.errors import InputError
from lsmdb.survey.network import GAP_M, Network, lines_of
from lsmdb.survey.tour import Distances, legs_of_round

DETOUR = 1.25  # an alternative is at most this many times as long as the shortest way
OWN_SHARE = 0.25  # of the shortest way's length, which an alternative runs on roads of its own
FAR_M = 200.0
_LONE_M = 10.0  # of road on either side of a stop that no other can be reached from


@dataclass(frozen=True)
class Route:
    lines: np.ndarray  # shapely lines; a road that is driven twice is there once
    notes: list[str]


def shortest_round(roads: ArrayLike, stops: ArrayLike, alternatives: int = 2) -> Route:
    """A short round past the nearest road to each stop, with up to `alternatives` more ways a leg.

    Roads join wherever they cross, and all are two-way. Each part of a network that is not
    connected gets a round of its own. The round is one that no swap of two legs shortens, which
    need not be the shortest of all. It does not depend on the order of the roads or stops.
    """
    lines, stops = lines_of(roads), np.asarray(stops, float).reshape(-1, 2)
    if not len(lines):
        raise InputError("The roads hold no lines. Check the file, and which classes are chosen.")
    if not len(stops) or not np.isfinite(stops).all():
        raise InputError("A route needs landslides with coordinates to pass. Check the inventory.")
    network = Network(lines, stops)
    distances = Distances(network)
    rounds: dict[int, list[int]] = {}
    for stop in np.unique(network.stops).tolist():
        rounds.setdefault(network.part[stop], []).append(stop)

    driven = np.zeros(len(network.line), bool)
    pieces, round_m = [], 0.0
    for members in rounds.values():
        if len(members) == 1:
            pieces.append(_road_beside(network, members[0]))
            continue
        for start, end, length_m in legs_of_round(members, distances):
            round_m += length_m
            for path in _ways(network, start, end, length_m, alternatives):
                driven[network.edges_along(path)] = True
    if driven.any():
        pieces.extend(network.geometry(np.flatnonzero(driven)))
    notes = [
        f"The round past {len(stops):,} landslides is {round_m / 1000:,.1f} km long. With its "
        f"alternatives it covers {shapely.length(pieces).sum() / 1000:,.1f} km of road. "
        "It is assumed, not recorded."
    ]
    return Route(np.array(pieces, object), notes + _doubts(network, stops, driven))


def _ways(
    network: Network, start: int, end: int, length_m: float, alternatives: int
) -> list[np.ndarray]:
    """The nodes along the shortest way, and along its alternatives.

    An alternative runs over a plateau: a stretch that is both on the shortest ways from the start
    and on those to the end. So it has no needless loop or spur. The shortest come first.
    """
    limit_m = DETOUR * length_m
    nodes, graph = network.around(network.xy[[start, end]].mean(axis=0), limit_m / 2)
    first, last = np.searchsorted(nodes, (start, end))
    metres, (back, on) = dijkstra(graph, indices=(first, last), return_predecessors=True)
    shortest = _follow(on, first)
    paths = [shortest]

    usable = (metres.sum(axis=0) <= limit_m) & (back >= 0)
    usable[shortest] = False
    heads = np.flatnonzero(usable)
    heads = heads[on[back[heads]] == heads]
    if alternatives > 0 and len(heads):
        links = sparse.csr_array((np.ones(len(heads)), (heads, back[heads])), graph.shape)
        plateau = connected_components(links, directed=False)[1][heads]
        own_m = np.bincount(plateau, metres[0, heads] - metres[0, back[heads]])
        numbers, one_of_each = np.unique(plateau, return_index=True)
        vias = heads[one_of_each[own_m[numbers] >= OWN_SHARE * length_m]]
        for via in vias[np.argsort(metres[:, vias].sum(axis=0), kind="stable")[:alternatives]]:
            paths.append(_follow(back, via)[:0:-1] + _follow(on, via))
    return [nodes[path] for path in paths]


def _follow(predecessors: np.ndarray, node: int) -> list[int]:
    path = [node]
    while (node := predecessors[node]) >= 0:
        path.append(node)
    return path


def _road_beside(network: Network, stop: int) -> shapely.LineString:
    point = shapely.Point(network.xy[stop])
    line = network.lines[network.index.nearest(point)]
    at_m = line.project(point)
    return substring(line, max(at_m - _LONE_M, 0), at_m + _LONE_M)


def _doubts(network: Network, stops: np.ndarray, driven: np.ndarray) -> list[str]:
    notes = []
    bridges = network.lines[np.unique(network.line[driven & network.is_bridge])]
    if len(bridges):
        notes.append(
            f"Gaps of up to {GAP_M:g} m between a road's end and another road were bridged. "
            f"The route crosses {len(bridges):,}, the widest of "
            f"{shapely.length(bridges).max():.1f} m."
        )
    counts = np.unique(network.part[network.stops], return_counts=True)[1]
    if len(counts) > 1:
        notes.append(
            f"The landslides lie by {len(counts):,} parts of the road network that are not "
            f"connected, {counts.max():,} of {len(stops):,} by one of them. Each part has its own "
            "round, and no way between them is assumed."
        )
    away_m = np.hypot(*(stops - network.xy[network.stops]).T)
    if far := np.count_nonzero(away_m > FAR_M):
        notes.append(
            f"Landslides over {FAR_M:g} m from any road: {far:,} of {len(stops):,}, the farthest "
            f"at {away_m.max():,.0f} m. The route passes the nearest road to each. If they were "
            "reached on foot or mapped from images, it does not show what was surveyed."
        )
    return notes
