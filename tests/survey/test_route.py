import subprocess
import sys
from itertools import combinations, permutations

import numpy as np
import pyogrio
import pytest
import shapely
from scipy.sparse.csgraph import dijkstra
from scipy.spatial.distance import pdist
from shapely import LineString as Line

from lsmdb.errors import InputError
from lsmdb.survey import shortest_round, viewpoints
from lsmdb.survey.network import Network, lines_of
from lsmdb.survey.tour import Distances, legs_of_round


def metres(route):
    return shapely.length(route.lines).sum()


def town(seed, stops):
    """Crooked streets that cross without a common vertex, and stops among them."""
    random = np.random.default_rng(seed)
    mesh = np.stack(np.meshgrid(*[np.arange(7) * 500.0] * 2), axis=-1)
    streets = np.concatenate([mesh, mesh.swapaxes(0, 1)]) + random.uniform(-120, 120, (14, 7, 2))
    return shapely.linestrings(streets), random.uniform(0, 3000, (stops, 2))


def test_roads_join_where_they_cross_and_only_what_is_needed_is_driven():
    cross = [Line([(-900, 0), (900, 0)]), Line([(0, -900), (0, 900)])]
    route = shortest_round(cross, [(300, 40), (-30, 400)])
    assert shapely.union_all(route.lines).equals(Line([(300, 0), (0, 0), (0, 400)]))
    assert len(route.notes) == 1 and "is 1.4 km long" in route.notes[0]


@pytest.mark.parametrize("alternatives, expected", [(0, 1000), (1, 2100), (2, 3300), (5, 3300)])
def test_alternatives_are_at_most_a_quarter_longer(alternatives, expected):
    roads = [Line([(0, 0), (0, y), (1000, y), (1000, 0)]) for y in (0, 50, -100)]
    roads.append(Line([(0, 0), (-200, 300), (1200, 300), (1000, 0)]))
    roads.append(Line([(500, 0), (500, 25)]))
    route = shortest_round(roads, [(0, 0), (1000, 0)], alternatives)
    assert metres(route) == pytest.approx(expected)


def test_a_ring_is_driven_round():
    ring = Line([(0, 0), (900, 0), (900, 900), (0, 900), (0, 0)])
    assert metres(shortest_round([ring], ring.coords, 0)) == pytest.approx(3600)


def test_a_small_gap_is_bridged_and_reported():
    roads = [Line([(0, 0), (1000, 0)]), Line([(500, 8), (500, 500)])]
    route = shortest_round(roads, [(0, 0), (500, 500)])
    assert metres(route) == pytest.approx(1000)
    assert "crosses 1, the widest of 8.0 m" in route.notes[1]


def test_each_part_has_its_round_and_far_stops_are_counted():
    roads = [Line([(0, y), (1000, y)]) for y in (0, 100, 5000)]
    route = shortest_round(roads, [(100, 0), (400, 0), (0, 100), (200, 100), (500, 5700)])
    assert sorted(shapely.length(route.lines)) == pytest.approx([20, 200, 300])
    assert "3 parts" in route.notes[1]
    assert "1 of 5, the farthest at 700 m" in route.notes[2]


@pytest.mark.parametrize("seed", range(6))
def test_the_round_is_near_the_best_of_all_orders(seed):
    roads, stops = town(seed, 8)
    network = Network(lines_of(roads), stops)
    nodes = np.unique(network.stops)
    table = dijkstra(network.graph, indices=nodes)[:, nodes]
    orders = np.array([(0, *rest, 0) for rest in permutations(range(1, len(nodes)))])
    best = table[orders[:, :-1], orders[:, 1:]].sum(axis=1).min()
    found = sum(length for *_, length in legs_of_round(nodes.tolist(), Distances(network)))
    assert best - 0.01 <= found <= 1.08 * best


@pytest.mark.parametrize("seed", range(3))
def test_legs_are_shortest_ways_and_no_swap_shortens_the_round(seed):
    roads, stops = town(seed, 40)
    network = Network(lines_of(roads), stops)
    table, nodes = dijkstra(network.graph), np.unique(network.stops).tolist()
    legs = legs_of_round(nodes, Distances(network))
    starts, ends, lengths = map(list, zip(*legs, strict=True))
    assert sorted(starts) == nodes and ends == starts[1:] + starts[:1]
    assert lengths == pytest.approx(table[starts, ends])
    for (a, b, ab), (c, d, cd) in combinations(legs, 2):
        assert table[a, c] + table[b, d] > ab + cd - 0.01


@pytest.mark.parametrize("seed", range(3))
def test_the_route_passes_every_stop_whatever_the_order_of_rows(seed):
    roads, stops = town(seed, 25)
    route, points = shortest_round(roads, stops), shapely.points(stops)
    driven = shapely.multilinestrings(route.lines)
    assert driven.distance(points) == pytest.approx(
        shapely.multilinestrings(roads).distance(points), abs=0.01
    )
    again = shortest_round(shapely.reverse(roads[::-1]), stops[::-1])
    assert shapely.multilinestrings(again.lines).hausdorff_distance(driven) < 0.01


@pytest.mark.parametrize(
    "roads, stops, cause",
    [([shapely.Point(0, 0), None], [(0, 0)], "no lines"), ([Line([(0, 0), (1, 1)])], [], "needs")],
)
def test_a_route_needs_roads_and_stops(roads, stops, cause):
    with pytest.raises(InputError, match=cause):
        shortest_round(roads, stops)


@pytest.mark.parametrize("gap_m", [0, 1])
def test_viewpoints_ignore_how_a_road_is_cut_up_or_repeated(gap_m):
    pieces = [Line([(x, 0), (x + 30 - gap_m, 0)]) for x in range(0, 900, 30)]
    points = viewpoints([*pieces, *shapely.reverse(pieces)])
    assert points == pytest.approx(np.array([(x, 0) for x in range(0, 900, 200)]))


def test_viewpoints_are_counted_on_through_a_junction_and_round_a_ring():
    fork = [Line([(0, 0), (700, 0)]), Line([(300, 0), (300, 350)])]
    expected = [[0, 0], [200, 0], [300, 100], [300, 300], [400, 0], [600, 0]]
    assert viewpoints(fork).round().tolist() == expected
    assert len(viewpoints([shapely.box(0, 0, 400, 400).exterior])) == 8


def test_scattered_scraps_do_not_get_a_viewpoint_each():
    scraps = [Line([(x, 0), (x + 5, 0)]) for x in range(0, 500, 50)]
    assert viewpoints(scraps)[:, 0].tolist() == [0, 200, 400]
    assert viewpoints([]).shape == (0, 2)


def test_lantau(data):
    roads = shapely.from_wkb(pyogrio.raw.read(data / "hong_kong/roads_lantau.gpkg")[2])
    stops = np.random.default_rng(0).choice(shapely.get_coordinates(roads), 150)
    route = shortest_round(roads, stops)
    driven, points = shapely.multilinestrings(route.lines), viewpoints(route.lines)
    assert driven.distance(shapely.points(stops)).max() < 0.01
    assert "not connected" in route.notes[2]
    assert driven.distance(shapely.points(points)).max() < 10  # some lie in a bridged gap
    assert pdist(points).min() >= 100
    assert 0.75 < len(points) / (driven.length / 200) < 1.1


def test_the_default_widths_load_without_numpy():
    code = "import sys, lsmdb.survey.osm_widths; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
