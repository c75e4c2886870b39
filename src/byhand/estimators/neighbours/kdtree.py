"""A k-d tree, whose leaves are tiles. It suits data with few features."""

from typing import Any, NamedTuple

import numpy as np

from byhand.arrays import Indices, Points, Values
from byhand.estimators.kernels.compiling import helper, kernel
from byhand.estimators.kernels.distances import (
    MANHATTAN,
    SQUARED,
    add_term,
    aligned,
    gather,
)
from byhand.estimators.kernels.simd import WIDTH, fill, load, store
from byhand.estimators.kernels.threads import share
from byhand.estimators.neighbours.candidates import Candidates, new_candidates, offer

# A branch cuts its cell, which spans low to high along the axis, into the nodes `child`
# and `child + 1`. A leaf has axis -1, and `child` is its tile.
NODE = np.dtype(
    [(name, np.int32) for name in ("axis", "child", "parent", "start", "stop", "depth")]
    + [(name, np.float64) for name in ("cut", "low", "high")]
)
SAFE = 1 - 1e-9  # a cell is skipped only if rounding cannot be the reason


class Tree(NamedTuple):
    nodes: np.ndarray
    tiles: Points
    rows: Indices  # a node's are rows[start:stop]
    manhattan: bool


@helper
def widest(X: Points, rows: Indices, step: int) -> tuple[int, float, float]:
    """Judged on every step-th row: the widest axis, its width, and where to cut it."""
    axis, width, cut = 0, 0.0, X[rows[0], 0]
    for j in range(X.shape[1]):
        low, high, total, count = np.inf, -np.inf, 0.0, 0
        for i in range(0, len(rows), step):
            x = X[rows[i], j]
            low, high, total, count = min(low, x), max(high, x), total + x, count + 1
        if high - low > width:
            mean = total / count
            axis, width, cut = j, high - low, mean if low <= mean < high else low
    return axis, width, cut


@helper
def split(X: Points, rows: Indices) -> tuple[int, float, int]:
    """Move the rows at or below a cut to the front. Returns axis, cut and count."""
    axis, width, cut = widest(X, rows, len(rows) // 8)
    if width == 0:
        axis, width, cut = widest(X, rows, 1)
    if width == 0:  # one point, many times over: any halving will do
        return axis, cut, len(rows) // 2
    front = 0
    for i in range(len(rows)):
        row = rows[i]
        rows[i], rows[front] = rows[front], row
        front += X[row, axis] <= cut
    return axis, cut, front


@helper
def bound(nodes: np.ndarray, at: int) -> None:
    """Read the cell's extent along its own axis from the cuts above it."""
    node = nodes[at]
    node.low, node.high = -np.inf, np.inf
    while at:
        parent = nodes[nodes[at].parent]
        if parent.axis == node.axis and at == parent.child:
            node.high = min(node.high, parent.cut)
        elif parent.axis == node.axis:
            node.low = max(node.low, parent.cut)
        at = nodes[at].parent


@kernel
def grow(
    X: Points, rows: Indices, nodes: np.ndarray, pending: Indices
) -> tuple[int, int]:
    """Split until each leaf fits a tile. Counts nodes and leaves: 0 if out of room."""
    root, pending[0] = nodes[0], 0
    root.start, root.stop, root.depth = 0, len(rows), 0
    count, leaves, waiting = 1, 0, 1
    while waiting:
        waiting -= 1
        at = pending[waiting]
        node = nodes[at]
        if node.stop - node.start <= WIDTH:
            node.axis, node.child = -1, leaves
            leaves += 1
            continue
        if count + 2 > len(nodes):
            return 0, 0
        node.axis, node.cut, front = split(X, rows[node.start : node.stop])
        node.child = count
        bound(nodes, at)
        below, above = nodes[count], nodes[count + 1]
        below.start, above.stop = node.start, node.stop
        below.stop = above.start = node.start + front
        below.parent = above.parent = at
        below.depth = above.depth = node.depth + 1
        pending[waiting], pending[waiting + 1] = count + 1, count
        count, waiting = count + 2, waiting + 2
    return count, leaves


@kernel
def fill_tiles(X: Points, zeros: Values, tree: Tree, start: int, stop: int) -> None:
    for node in tree.nodes[start:stop]:
        if node.axis < 0:
            gather(X, tree.rows[node.start : node.stop], zeros, tree.tiles[node.child])


@helper
def to_tile(tile: Points, query: Values, metric: int) -> Any:
    total = fill(0.0)
    for j in range(len(query)):
        total = add_term(total, load(tile, j) - fill(query[j]), metric)
    return total


@kernel
def search(
    tree: Tree,
    queries: Points,
    lists: Candidates,
    pending: Indices,
    floors: Values,
    keys: Values,
) -> int:
    """Visit the near side of each cut first, and the far side only if it could help.

    Returns the number of leaves measured.
    """
    nodes, tiles, rows, manhattan = tree
    measured = 0
    for q, state in enumerate(lists.states):
        query, waiting = queries[q], 1
        pending[0], floors[0] = 0, 0.0
        while waiting:
            waiting -= 1
            node, floor = nodes[pending[waiting]], floors[waiting]
            if floor * SAFE > state.limit:
                continue
            while node.axis >= 0:
                x = query[node.axis]
                old, new = max(node.low - x, x - node.high, 0.0), abs(x - node.cut)
                floors[waiting] = floor + (new - old) * (
                    1.0 if manhattan else new + old
                )
                pending[waiting] = node.child + (x <= node.cut)
                waiting += 1
                node = nodes[node.child + (x > node.cut)]
            tile, measured = tiles[node.child], measured + 1
            found = (
                to_tile(tile, query, MANHATTAN)
                if manhattan
                else to_tile(tile, query, SQUARED)
            )
            store(keys, 0, found)
            offer(
                lists,
                q,
                fill(state.limit) < found,
                keys,
                rows[node.start : node.stop],
                0.0,
                1.0,
            )
    return measured


@kernel
def find_leaves(nodes: np.ndarray, queries: Points, leaves: Indices) -> None:
    for q in range(len(queries)):
        node = nodes[0]
        while node.axis >= 0:
            node = nodes[node.child + (queries[q, node.axis] > node.cut)]
        leaves[q] = node.child


class KDTree:
    room_for_ties = 32

    def __init__(self, X: Points, rows: Indices, manhattan: bool) -> None:
        d, rows, room, count = X.shape[1], rows.copy(), 4 * len(rows) // WIDTH + 1, 0
        while not count:  # the first guess is short only where cuts are very lopsided
            nodes = np.empty(room, NODE)
            count, leaves = grow(X, rows, nodes, np.empty(room, np.int32))
            room *= 4
        self.tree = Tree(nodes[:count], aligned(leaves, d, WIDTH), rows, manhattan)
        self.depth = nodes[:count]["depth"].max() + 2
        share(
            lambda a, b: fill_tiles(X, np.zeros(d), self.tree, a, b), count, 4 * X.size
        )
        # A few trial queries show how much of this data a search must measure.
        trials = X[rows[:: -(-len(rows) // 16)]].astype(float)
        lists = new_candidates(len(trials), min(8, len(rows)), 256)
        self.cost = self.search(trials, lists) / len(trials) * (WIDTH * d / 3 + 60)

    def order(self, queries: Points) -> Indices:
        """An order in which one query finds the last one's tiles still in the cache."""
        leaves = np.empty(len(queries), np.intp)
        find_leaves(self.tree.nodes, queries, leaves)
        return leaves.argsort()

    def search(self, queries: Points, lists: Candidates) -> int:
        stack = np.empty(self.depth, np.intp), np.empty(self.depth)
        return search(self.tree, queries, lists, *stack, np.empty(WIDTH))
