"""A k-d tree, whose leaves are tiles. It suits data with few features."""

from functools import partial
from typing import NamedTuple

import numpy as np

from byhand.arrays import Indices, Points, Values

from ..kernels import helper, kernel
from ..kernels.distances import MANHATTAN, gather, measure, new_tile
from ..kernels.simd import WIDTH
from ..kernels.threads import share
from .candidates import Candidates, new_candidates, offer

# A branch cuts its cell, which spans low to high along the axis, into the nodes `child`
# and `child + 1`. A leaf has axis -1, and `child` is its tile.
NODE = np.dtype(
    [(name, np.int32) for name in ("axis", "child", "parent", "start", "stop")]
    + [(name, np.float64) for name in ("cut", "low", "high")]
)
CELL = np.dtype([("node", int), ("floor", float)])  # and the least distance to it
SAFE = 1 - 1e-9  # a cell is skipped only if rounding cannot be the reason


class Tree(NamedTuple):
    nodes: np.ndarray
    tiles: Points
    rows: Indices  # a node's are rows[start:stop]
    metric: int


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
def grow(X: Points, rows: Indices, nodes: np.ndarray, pending: Indices) -> int:
    """Split until each leaf fits a tile. Returns the number of leaves."""
    nodes[0].start, nodes[0].stop, pending[0] = 0, len(rows), 0
    count, leaves, waiting = 1, 0, 1
    while waiting:
        at, waiting = pending[waiting - 1], waiting - 1
        node = nodes[at]
        if node.stop - node.start <= WIDTH:
            node.axis, node.child, leaves = -1, leaves, leaves + 1
            continue
        node.axis, node.cut, front = split(X, rows[node.start : node.stop])
        bound(nodes, at)
        node.child, below, above = count, nodes[count], nodes[count + 1]
        below.start, below.stop, below.parent = node.start, node.start + front, at
        above.start, above.stop, above.parent = below.stop, node.stop, at
        pending[waiting], pending[waiting + 1] = count + 1, count
        count, waiting = count + 2, waiting + 2
    return leaves


@kernel
def fill_tiles(X: Points, zeros: Values, tree: Tree, start: int, stop: int) -> None:
    for node in tree.nodes[start:stop]:
        if node.axis < 0:
            gather(X, tree.rows[node.start : node.stop], zeros, tree.tiles[node.child])


@kernel
def search(tree: Tree, queries: Points, lists: Candidates, stack: np.ndarray) -> int:
    """Try each cut's near side, then its far side if need be. Counts leaves opened."""
    nodes, tiles, rows, metric = tree
    opened = 0
    for q, query in enumerate(queries):
        stack[0].node, stack[0].floor, waiting = 0, 0.0, 1
        while waiting:
            waiting -= 1
            node, floor = nodes[stack[waiting].node], stack[waiting].floor
            if floor * SAFE > lists.states[q].limit:
                continue
            while node.axis >= 0:
                x, far = query[node.axis], stack[waiting]
                old, new = max(node.low - x, x - node.high, 0.0), abs(x - node.cut)
                far.floor = floor + (new - old) * (
                    1 if metric == MANHATTAN else new + old
                )
                far.node, waiting = node.child + (x <= node.cut), waiting + 1
                node = nodes[node.child + (x > node.cut)]
            measure(tiles[node.child], queries[q : q + 1], metric, lists.spare)
            offer(lists, q, lists.spare, rows[node.start : node.stop])
            opened += 1
    return opened


@kernel
def find_leaves(nodes: np.ndarray, queries: Points, leaves: Indices) -> None:
    for q, query in enumerate(queries):
        node = nodes[0]
        while node.axis >= 0:
            node = nodes[node.child + (query[node.axis] > node.cut)]
        leaves[q] = node.child


class KDTree:
    room_for_ties = 32

    def __init__(self, X: Points, rows: Indices, metric: int) -> None:
        # Room for the most lopsided tree. Memory that is never touched costs nothing.
        d, rows, nodes = X.shape[1], rows.copy(), np.empty(2 * len(rows), NODE)
        leaves = grow(X, rows, nodes, np.empty(len(nodes), np.int32))
        nodes, tiles = nodes[: 2 * leaves - 1].copy(), new_tile(leaves * d)
        self.tree = Tree(nodes, tiles.reshape(leaves, d, WIDTH), rows, metric)
        share(partial(fill_tiles, X, np.zeros(d), self.tree), len(nodes), 4 * X.size)
        # What a tree saves depends on how the points lie, so try a few queries.
        trials = X[rows[:: len(rows) // 16 + 1]].astype(float)
        opened = self.search(trials, new_candidates(len(trials), 8, 256))
        self.cycles = opened / len(trials) * (WIDTH * d / 3 + 60)

    def order(self, queries: Points) -> Indices:
        """An order in which one query finds the last one's tiles still in the cache."""
        leaves = np.empty(len(queries), np.intp)
        find_leaves(self.tree.nodes, queries, leaves)
        return leaves.argsort()

    def search(self, queries: Points, lists: Candidates) -> int:
        return search(self.tree, queries, lists, np.empty(len(self.tree.tiles), CELL))
