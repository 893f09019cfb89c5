"""Lines as a graph: joined where they cross, and where one ends just short of another."""

from functools import cached_property

import numpy as np
import shapely
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree
from shapely.ops import substring

GAP_M = 20.0  # the widest gap that is bridged
_DECIMALS = 3  # places within a millimetre are one node
_ROUNDING_M = 0.01


def lines_of(geometry: ArrayLike) -> np.ndarray:
    """The lines among the geometries, each stretch once, running from junction to junction."""
    parts = shapely.get_parts(shapely.get_parts(np.asarray(geometry, object)))
    parts = parts[(shapely.get_dimensions(parts) == 1) & (shapely.length(parts) > 0)]
    merged = shapely.line_merge(shapely.union_all(shapely.force_2d(parts)))
    return shapely.get_parts(shapely.normalize(merged))


class Network:
    """The graph of `lines_of(...)`, with a node at the nearest place to each of `stops`.

    Edge `i` joins the nodes `ends[i]`. It is the stretch `span_m[i]` of `lines[line[i]]`.
    """

    def __init__(self, lines: np.ndarray, stops: ArrayLike = ()) -> None:
        self.index = shapely.STRtree(lines)
        points = shapely.points(np.reshape(stops, (-1, 2)))
        tips, reached = _gaps(lines, self.index)
        cut = np.concatenate([self.index.nearest(points), reached])
        cut_m = shapely.line_locate_point(lines[cut], np.concatenate([points, tips]))
        landings = shapely.line_interpolate_point(lines[reached], cut_m[len(points) :])
        self.lines = np.concatenate([lines, shapely.shortest_line(tips, landings)])

        # Two nodes along each line keep rings, and roads between the same junctions, apart.
        shares = np.linspace(0, 1, 4)
        line = np.concatenate([cut, np.repeat(np.arange(len(self.lines)), len(shares))])
        at_m = np.concatenate([cut_m, np.outer(shapely.length(self.lines), shares).ravel()])
        self.xy, node = _nodes(shapely.line_interpolate_point(self.lines[line], at_m))
        self.stops = node[: len(points)]

        order = np.lexsort((at_m, line))
        pairs = np.column_stack([order[:-1], order[1:]])
        pairs = pairs[(np.diff(line[pairs]) == 0).ravel() & (np.diff(node[pairs]) != 0).ravel()]
        self._keys, first = np.unique(self._key(node[pairs]), return_index=True)
        pairs = pairs[first]
        self.ends, self.line, self.span_m = node[pairs], line[pairs[:, 0]], at_m[pairs]
        self.length_m = self.span_m[:, 1] - self.span_m[:, 0]
        self.is_bridge = self.line >= len(lines)

        one_way = sparse.csr_array(
            (self.length_m, tuple(self.ends.T.astype(np.int32))), (len(self.xy),) * 2
        )
        self.graph = one_way + one_way.T
        self.part = connected_components(self.graph, directed=False)[1]

    def around(self, centre: np.ndarray, radius_m: float) -> tuple[np.ndarray, sparse.csr_array]:
        """The sorted nodes in a circle, and the graph among them."""
        found = self._tree.query_ball_point(centre, radius_m * 1.001 + _ROUNDING_M)
        nodes = np.sort(np.array(found, np.int32))
        return nodes, self.graph[nodes][:, nodes]

    def edges_along(self, path: np.ndarray) -> np.ndarray:
        return np.searchsorted(self._keys, self._key(np.column_stack([path[:-1], path[1:]])))

    def geometry(self, edges: np.ndarray) -> np.ndarray:
        """The edges as lines. Those that follow each other on one line are joined."""
        edges = edges[np.lexsort((self.span_m[edges, 0], self.line[edges]))]
        line, (start_m, end_m) = self.line[edges], self.span_m[edges].T
        breaks = (line[1:] != line[:-1]) | (start_m[1:] > end_m[:-1] + _ROUNDING_M)
        first, last = np.r_[True, breaks], np.r_[breaks, True]
        lines, start_m, end_m = self.lines[line[first]], start_m[first], end_m[last]
        for i in np.flatnonzero(end_m - start_m < shapely.length(lines)):
            lines[i] = substring(lines[i], start_m[i], end_m[i])
        return lines

    @cached_property
    def _tree(self) -> KDTree:
        return KDTree(self.xy)

    def _key(self, ends: np.ndarray) -> np.ndarray:
        return ends.min(axis=1).astype(np.int64) * len(self.xy) + ends.max(axis=1)


def _nodes(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct places from west to east, and each point's number among them."""
    x, y = shapely.get_coordinates(points).round(_DECIMALS).T
    places, numbers = np.unique(x + 1j * y, return_inverse=True)
    return np.column_stack([places.real, places.imag]), numbers


def _gaps(lines: np.ndarray, tree: shapely.STRtree) -> tuple[np.ndarray, np.ndarray]:
    """Dead ends near a line that their own does not meet, and the nearest such line of each."""
    tips = shapely.get_point(lines[:, None], [0, -1]).ravel()
    node = _nodes(tips)[1]
    dead = np.flatnonzero(np.bincount(node)[node] == 1)
    found, other = tree.query(tips[dead], "dwithin", GAP_M)
    tip, ends = dead[found], node.reshape(-1, 2)
    apart = (ends[other] != node[tip ^ 1, None]).all(axis=1)
    tip, other = tip[apart], other[apart]
    order = np.lexsort((other, shapely.distance(tips[tip], lines[other])))
    nearest = order[np.unique(tip[order], return_index=True)[1]]
    return tips[tip[nearest]], other[nearest]
