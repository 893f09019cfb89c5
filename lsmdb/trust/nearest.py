"""Exact searches among rows of numbers and classes, in a k-d tree.

The squared distance adds each number's scaled and squared difference and, for each class that differs,
the cost of both classes. That is the distance between one-hot columns, without those columns.
"""

from typing import NamedTuple

import numpy as np

from lsmdb.jit import inlined, kernel

_DEEPEST = 128
_LEAF_ROWS = 12  # at least, and at most twice as many


class Points(NamedTuple):
    values: np.ndarray  # float32, rows by columns, those of classes first
    costs: np.ndarray  # rows by columns of classes


class Tree(NamedTuple):
    """Node n has the children 2n + 1 and 2n + 2, and holds the rows from `first[n]` to `last[n]`."""

    rows: Points
    scales: np.ndarray  # of each column
    order: np.ndarray  # where each row was
    first: np.ndarray
    last: np.ndarray
    low: np.ndarray
    high: np.ndarray


def plant(rows: Points, scales: np.ndarray) -> Tree:
    """The tree has its own copy of the rows, in which a node's lie together."""
    count, columns = rows.values.shape
    nodes = 2 ** max(1, ((count - 1) // _LEAF_ROWS).bit_length()) - 1
    first, last = np.zeros(nodes, np.int64), np.full(nodes, count)
    low, high = (np.empty((nodes, columns), np.float32) for _ in range(2))
    own = Points(rows.values.copy(), rows.costs)
    tree = Tree(own, scales, np.arange(count), first, last, low, high)
    _grow(tree)
    return tree._replace(rows=own._replace(costs=rows.costs[tree.order]))


@kernel
def _grow(tree: Tree) -> None:
    """Halve each node along its widest column."""
    values, low, high = tree.rows.values, tree.low, tree.high
    for node in range(len(low)):
        first, last = tree.first[node], tree.last[node]
        for column in range(values.shape[1]):
            low[node, column] = high[node, column] = values[first, column]
        for row in range(first, last):
            for column in range(values.shape[1]):
                low[node, column] = min(low[node, column], values[row, column])
                high[node, column] = max(high[node, column], values[row, column])
        left = 2 * node + 1
        if left < len(low):
            widest = int(np.argmax((high[node] - low[node]) * tree.scales))
            middle = tree.last[left] = tree.first[left + 1] = (first + last) // 2
            tree.first[left], tree.last[left + 1] = first, last
            _select(values, tree.order, widest, first, middle, last - 1)


@inlined
def _select(
    values: np.ndarray, order: np.ndarray, by: int, start: int, middle: int, end: int
) -> None:
    """Hoare's selection: swap rows until none before `middle` is higher than any from there to `end`."""
    while start < end:
        # From a scattered row, since a fixed one would be slow on a smooth hill.
        pivot = values[start + ((start + 31 * end) * 2654435761 >> 8) % (end - start + 1), by]
        up, down = start, end
        while up <= down:
            while values[up, by] < pivot:
                up += 1
            while values[down, by] > pivot:
                down -= 1
            if up <= down:
                order[up], order[down] = order[down], order[up]
                for at in range(values.shape[1]):
                    values[up, at], values[down, at] = values[down, at], values[up, at]
                up, down = up + 1, down - 1
        if down < middle:
            start = up
        if middle < up:
            end = down


@kernel
def any_within(tree: Tree, points: Points, squared_radius: float) -> np.ndarray:
    """Whether each point has a row that near. Points in a row are alike, so the last hit goes first."""
    found = np.zeros(len(points.values), np.bool_)
    groups, stack = np.zeros(0, np.int64), np.empty(_DEEPEST, np.int64)
    guess = 0
    for at in range(len(found)):
        if _to_row(tree, guess, points, at) > squared_radius:
            row, _ = _search(tree, points, at, squared_radius, squared_radius, groups, stack)
            if row < 0:
                continue
            guess = row
        found[at] = True
    return found


@kernel
def nearest_of_others(tree: Tree, wanted: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """The squared distance from each wanted row to the nearest row of another group."""
    squares, stack = np.empty(len(wanted)), np.empty(_DEEPEST, np.int64)
    for number, at in enumerate(wanted):
        _, squares[number] = _search(tree, tree.rows, at, np.inf, 0.0, groups, stack)
    return squares


@kernel
def _search(
    tree: Tree,
    points: Points,
    at: int,
    limit: float,
    enough: float,
    groups: np.ndarray,
    stack: np.ndarray,
) -> tuple[int, float]:
    """The nearest row within `limit`, or the first within `enough`, or -1; and its square."""
    best, depth, stack[0] = -1, 1, 0
    while depth:
        depth -= 1
        node = stack[depth]
        left, right = 2 * node + 1, 2 * node + 2
        if right < len(tree.first):
            near, far = _to_box(tree, left, points, at), _to_box(tree, right, points, at)
            if far < near:
                left, right, near, far = right, left, far, near
            for child, square in ((right, far), (left, near)):
                if square <= limit:
                    stack[depth] = child
                    depth += 1
            continue
        for row in range(tree.first[node], tree.last[node]):
            if len(groups) and groups[row] == groups[at]:
                continue
            square = _to_row(tree, row, points, at)
            if square <= enough:
                return row, square
            if square <= limit:
                best, limit = row, square
    return best, limit


@inlined
def _to_row(tree: Tree, row: int, points: Points, at: int) -> float:
    rows, square, factors = tree.rows, 0.0, points.costs.shape[1]
    for column in range(factors):
        if rows.values[row, column] != points.values[at, column]:
            square += rows.costs[row, column] + points.costs[at, column]
    for column in range(factors, rows.values.shape[1]):
        gap = np.float64(rows.values[row, column]) - points.values[at, column]
        square += (gap * tree.scales[column]) ** 2
    return square


@inlined
def _to_box(tree: Tree, node: int, points: Points, at: int) -> float:
    """No row of the node is nearer."""
    square, factors = 0.0, points.costs.shape[1]
    for column in range(points.values.shape[1]):
        value = np.float64(points.values[at, column])
        gap = max(tree.low[node, column] - value, value - tree.high[node, column], 0.0)
        if column >= factors:
            square += (gap * tree.scales[column]) ** 2
        elif gap > 0:
            square += points.costs[at, column]
    return square
