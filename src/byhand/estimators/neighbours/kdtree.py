"""A k-d tree, whose leaves hold tiles. It suits data with few features."""

from functools import partial
from typing import NamedTuple

import numpy as np

from ...arrays import Indices, Points, Values
from ..kernels import helper, kernel
from ..kernels.distances import MANHATTAN, add_term, gather, new_tile
from ..kernels.simd import WIDTH, fill, load, store
from ..kernels.threads import share
from .candidates import Candidates, new_candidates, offer

# A branch cuts its cell, which spans low to high along the axis, into the nodes `child`
# and `child + 1`. A leaf has axis -1, and `child` is its first tile.
LINKS = [(name, np.int32) for name in ("axis", "child", "parent", "start", "stop")]
NODE = np.dtype([*LINKS, ("cut", float), ("low", float), ("high", float)])
CELL = np.dtype([("node", int), ("floor", float)])  # and the least distance to it
LEAF = 32
SAFE = 1 - 1e-9  # a cell is skipped only if rounding cannot be the reason


class Tree(NamedTuple):
    nodes: np.ndarray
    tiles: Points
    rows: Indices  # a node's are rows[start:stop]
    metric: int


@helper
def widest(X: Points, rows: Indices) -> tuple[int, float, float]:
    """The axis on which these rows spread most, that spread, and where to cut it."""
    axis, width, cut = 0, 0.0, X[rows[0], 0]
    for j in range(X.shape[1]):
        low, high, total = np.inf, -np.inf, 0.0
        for row in rows:
            x = X[row, j]
            low, high, total = min(low, x), max(high, x), total + x
        if high - low > width:
            mean = total / len(rows)
            axis, width, cut = j, high - low, mean if low <= mean < high else low
    return axis, width, cut


@helper
def split(X: Points, rows: Indices) -> tuple[int, float, int]:
    """Move the rows at or below a cut to the front. Returns axis, cut and count."""
    axis, width, cut = widest(X, rows[:: len(rows) // 8])
    if width == 0:
        axis, width, cut = widest(X, rows)
    front = 0
    for i, row in enumerate(rows):
        rows[i], rows[front] = rows[front], row
        front += X[row, axis] <= cut
    return axis, cut, front if width else len(rows) // 2  # or all are one point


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
def grow(X: Points, rows: Indices, nodes: np.ndarray, pending: Indices) -> tuple:
    """Split until each leaf is small. Counts the nodes and the tiles."""
    nodes[0].start, nodes[0].stop, pending[0] = 0, len(rows), 0
    count, tiles, waiting = 1, 0, 1
    while waiting:
        at, waiting = pending[waiting - 1], waiting - 1
        node = nodes[at]
        if node.stop - node.start <= LEAF:
            node.axis, node.child = -1, tiles
            tiles += -((node.start - node.stop) // WIDTH)
            continue
        node.axis, node.cut, front = split(X, rows[node.start : node.stop])
        bound(nodes, at)
        node.child, below, above = count, nodes[count], nodes[count + 1]
        below.start, below.stop, below.parent = node.start, node.start + front, at
        above.start, above.stop, above.parent = below.stop, node.stop, at
        pending[waiting], pending[waiting + 1] = count + 1, count
        count, waiting = count + 2, waiting + 2
    return count, tiles


@kernel
def fill_tiles(X: Points, zeros: Values, tree: Tree, start: int, stop: int) -> None:
    for node in tree.nodes[start:stop]:
        for t, at in enumerate(range(node.start, node.stop * (node.axis < 0), WIDTH)):
            ids = tree.rows[at : min(at + WIDTH, node.stop)]
            gather(X, ids, zeros, tree.tiles[node.child + t])


@kernel
def search(tree: Tree, queries: Points, lists: Candidates, stack: np.ndarray) -> int:
    """Try each cut's near side, then its far side if need be. Counts tiles opened."""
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
                scale = 1 if metric == MANHATTAN else new + old
                far.floor = floor + (new - old) * scale
                far.node, waiting = node.child + (x <= node.cut), waiting + 1
                node = nodes[node.child + (x > node.cut)]
            for t, at in enumerate(range(node.start, node.stop, WIDTH)):
                tile, total, opened = tiles[node.child + t], fill(0.0), opened + 1
                for j in range(len(query)):
                    total = add_term(total, load(tile, j), fill(query[j]), metric)
                store(lists.spare, 0, total)
                offer(lists, q, lists.spare, rows[at : min(at + WIDTH, node.stop)])
    return opened


@kernel
def locate(nodes: np.ndarray, queries: Points, places: Indices) -> None:
    for q, query in enumerate(queries):
        node = nodes[0]
        while node.axis >= 0:
            node = nodes[node.child + (query[node.axis] > node.cut)]
        places[q] = node.start


class KDTree:
    room_for_ties = 32

    def __init__(self, X: Points, rows: Indices, metric: int) -> None:
        # Room for the most lopsided tree. Memory that is never touched costs nothing.
        d, rows, nodes = X.shape[1], rows.copy(), np.empty(2 * len(rows), NODE)
        count, tiles = grow(X, rows, nodes, np.empty(len(nodes), np.int32))
        tiles = new_tile(tiles * d).reshape(tiles, d, WIDTH)
        self.tree = Tree(nodes[:count].copy(), tiles, rows, metric)
        share(partial(fill_tiles, X, np.zeros(d), self.tree), count, 4 * X.size)
        # What a tree saves depends on how the points lie, so try a few queries.
        trials = X[rows[:: len(rows) // 16 + 1]].astype(float)
        opened = self.search(trials, new_candidates(len(trials), 8, 256, len(rows)))
        self.cycles = opened / len(trials) * (WIDTH * d / 3 + 40)

    def order(self, queries: Points) -> Indices:
        """By leaf, so that a query finds the last one's tiles still in the cache."""
        locate(self.tree.nodes, queries, places := np.empty(len(queries), np.int32))
        return places.argsort()

    def search(self, queries: Points, lists: Candidates) -> int:
        return search(self.tree, queries, lists, np.empty(len(self.tree.tiles), CELL))
