"""The order in which to visit stops: nearest neighbour first, then shortened by 2-opt."""

import math

import numpy as np
from scipy.sparse.csgraph import dijkstra

from lsmdb.survey.network import Network

_FIRST_SEARCH_M = 500.0
_LEAST_GAIN_M = 0.001


class Distances:
    """Road distances between stops. Each stop is searched from only as far as is asked for.

    Most questions are about near stops, so the work grows far more slowly than a full table's.
    """

    def __init__(self, network: Network) -> None:
        self.network = network
        self._is_stop = np.bincount(network.stops, minlength=len(network.xy)) > 0
        self._searched: dict[int, tuple[float, dict[int, float]]] = {}

    def within(self, stop: int, limit_m: float) -> dict[int, float]:
        """Metres to other stops, nearest first: all up to `limit_m`, and perhaps more."""
        radius_m, found = self._searched.get(stop, (-1.0, {}))
        if radius_m < limit_m:
            radius_m = max(1.5 * limit_m, _FIRST_SEARCH_M)
            nodes, graph = self.network.around(self.network.xy[stop], radius_m)
            metres = dijkstra(graph, indices=np.searchsorted(nodes, stop), limit=radius_m)
            kept = np.flatnonzero(self._is_stop[nodes] & np.isfinite(metres) & (nodes != stop))
            kept = kept[np.argsort(metres[kept], kind="stable")]
            found = dict(zip(nodes[kept].tolist(), metres[kept].tolist(), strict=True))
            self._searched[stop] = radius_m, found
        return found

    def nearest(self, stop: int, among: set[int]) -> tuple[int, float]:
        """`among` must hold a stop on the same part of the network."""
        limit_m = 0.0
        while True:
            for other, metres in self.within(stop, limit_m).items():
                if other in among:
                    return other, metres
            limit_m = self._searched[stop][0] * 1.5


def legs_of_round(stops: list[int], distances: Distances) -> list[tuple[int, int, float]]:
    """From, to and metres for each leg of a round past two or more connected stops."""
    order, lengths, left = [stops[0]], [], set(stops[1:])
    for _ in stops:
        stop, metres = distances.nearest(order[-1], left or {stops[0]})
        left.discard(stop)
        order.append(stop)
        lengths.append(metres)
    tour = _Tour(order[:-1], lengths, distances)
    while sum(tour.shorten(stop, way) for stop in stops for way in (1, -1)):
        pass
    return [(stop, *tour.leg(stop, 1)) for stop in tour.order]


class _Tour:
    def __init__(self, order: list[int], lengths: list[float], distances: Distances) -> None:
        """`lengths[i]` is the leg from `order[i]` to the next stop."""
        self.order, self.lengths, self.distances = order, lengths, distances
        self.place = {stop: place for place, stop in enumerate(order)}

    def leg(self, stop: int, way: int) -> tuple[int, float]:
        """The next (1) or previous (-1) stop, and the metres to it."""
        place = self.place[stop]
        return self.order[(place + way) % len(self.order)], self.lengths[place - (way < 0)]

    def shorten(self, a: int, way: int) -> bool:
        """Swap the legs a–b and c–d for a–c and b–d, if some c nearer than b makes that shorter."""
        b, ab = self.leg(a, way)
        for c, ac in self.distances.within(a, ab).items():
            if ac >= ab - _LEAST_GAIN_M:
                break
            d, cd = self.leg(c, way)
            limit_m = ab + cd - ac - _LEAST_GAIN_M
            bd = self.distances.within(b, limit_m).get(d, math.inf)
            if bd < limit_m:
                self._swap(*((a, c, ac, bd) if way > 0 else (b, d, bd, ac)))
                return True
        return False

    def _swap(self, one: int, other: int, joining_m: float, following_m: float) -> None:
        """Join two stops, and the stops that follow them, by reversing what lies between."""
        i, j = sorted((self.place[one], self.place[other]))
        self.order[i + 1 : j + 1] = self.order[j:i:-1]
        self.lengths[i : j + 1] = [joining_m, *self.lengths[i + 1 : j][::-1], following_m]
        self.place.update(zip(self.order[i + 1 : j + 1], range(i + 1, j + 1), strict=True))
