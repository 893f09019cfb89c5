"""Viewpoints at even distances along a route."""

import numpy as np
import shapely
from numpy.typing import ArrayLike
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree

from lsmdb.errors import InputError
from lsmdb.survey.network import Network, lines_of


def viewpoints(lines: ArrayLike, spacing_m: float = 200) -> np.ndarray:
    """x and y of a point every `spacing_m` along the lines, however they are cut up or repeated.

    The count starts at one end of each connected part and runs on through junctions. Of two points
    within half the spacing, as after a fork or across a hairpin, one is kept. A part's first point
    is left out if another lies within the spacing, so scattered scraps do not get one each.
    """
    if not spacing_m > 0:
        raise InputError(f"`spacing_m` must be above 0, not {spacing_m}.")
    merged = lines_of(lines)
    if not len(merged):
        return np.empty((0, 2))
    network = Network(merged)
    dead_ends_first = np.argsort(np.diff(network.graph.indptr) != 1, kind="stable")
    starts = dead_ends_first[np.unique(network.part[dead_ends_first], return_index=True)[1]]
    along = _multiples(network, starts, spacing_m)
    points = np.concatenate([along, network.xy[starts]])
    clear_m = np.repeat([0.5 * spacing_m, 0.999 * spacing_m], [len(along), len(starts)])
    kept = np.zeros(len(points), bool)
    for i, near in enumerate(KDTree(points).query_ball_point(points, clear_m)):
        kept[i] = not kept[near].any()
    return np.unique(points[kept], axis=0)


def _multiples(network: Network, starts: np.ndarray, spacing_m: float) -> np.ndarray:
    """The places at a multiple of the spacing by road from a start, nearest first."""
    from_m = dijkstra(network.graph, indices=starts, min_only=True)[network.ends]
    # Each edge is entered from both ends, up to where the two ways are equally long.
    to_m = np.repeat((from_m.sum(axis=1) + network.length_m) / 2, 2)
    from_m = from_m.ravel()
    passed, reached = ((np.stack([from_m, to_m]) + 1e-6) // spacing_m).astype(int)
    counts = (reached - passed).clip(0)
    entry = np.repeat(np.arange(len(counts)), counts)
    multiple = np.arange(len(entry)) + np.repeat(reached + 1 - counts.cumsum(), counts)
    onward_m = (multiple * spacing_m - from_m[entry]) * np.where(entry % 2, -1, 1)
    at_m = (network.span_m.ravel()[entry] + onward_m).clip(0)
    points = shapely.line_interpolate_point(network.lines[network.line[entry // 2]], at_m)
    return shapely.get_coordinates(points[np.argsort(multiple, kind="stable")])
