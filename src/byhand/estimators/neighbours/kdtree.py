"""A k-d tree, whose leaves are tiles. It suits data with few features.

The rows are halved again and again along their widest axis. A node then holds a tile of
its WIDTH children's bounding boxes, so that a query measures its way to all at once.
"""

from typing import NamedTuple

import numpy as np

from ...arrays import Indices, Points, Values
from ..distances import F64, add_term, new_tile, tiled
from ..kernels import helper, kernel
from ..simd import WIDTH, bits, fill, least, load, lowest_bit, store, where
from ..threads import parallel, share
from .candidates import Candidates, clear, finish, new_candidates, offer

MOST_TREE_FEATURES = 15
FAR = 1e300  # beyond any distance, but short of a box that is absent or done with


class Tree(NamedTuple):
    ids: Indices  # leaf by leaf
    leaves: Points
    boxes: Points  # the low corners and the high, each with a tile for every node
    firsts: Indices  # by level, from the root down: its first node
    metric: int


@parallel
def sort_keys(a: int, b: int, X: Points, ids: Indices, size: int, keys: Points) -> None:
    """Each row's place on the widest axis of its cell, which has this many rows."""
    for start in range(a * size, b * size, size):
        cell, axis, low, width = ids[start : start + size], 0, 0.0, 1e-300
        for j in range(X.shape[1]):
            lo, hi = np.inf, -np.inf
            for row in cell[:: size // 16]:
                lo, hi = min(lo, X[row, j]), max(hi, X[row, j])
            if hi - lo > width:
                axis, low, width = j, lo, hi - lo
        for i, row in enumerate(cell):  # a key of 0 would make its pair subnormal
            keys[start + i] = np.pi + (X[row, axis] - low) * (1 / width)


def leaf_order(X: Points, ids: Indices) -> Indices:
    # A float32 key above an id sorts as one float64, which NumPy does with SIMD.
    n, pairs = len(ids), ids.astype(np.uint64).view(float)
    ids, keys = pairs.view(np.uint32)[::2], pairs.view(np.float32)[1::2]
    for size in WIDTH << np.arange(((n - 1) // WIDTH).bit_length(), 0, -1):
        share(sort_keys, -(-n // size), 10 * n, X, ids, size, keys)
        pairs[: n - n % size].reshape(-1, size).partition(size // 2)
        if n % size > size // 2:
            pairs[n - n % size :].partition(size // 2)
    return ids.copy()


@kernel
def bound(low: Points, high: Points, boxes: Points) -> None:
    """Give each tile a lane in its parent's box."""
    for t in range(len(low)):
        for j in range(low.shape[1]):
            boxes[0, t // WIDTH, j, t % WIDTH] = least(load(low[t], j))
            boxes[1, t // WIDTH, j, t % WIDTH] = -least(fill(0.0) - load(high[t], j))


@helper
def measure_boxes(tree: Tree, node: int, query: Points, out: Values) -> None:
    """Rounded as distances to points are, so none inside a box can seem nearer."""
    total, low, high = fill(0.0), tree.boxes[0, node], tree.boxes[1, node]
    for j in range(len(query)):
        x, a, b = fill(query[j]), load(low, j), load(high, j)
        total = add_term(total, where(x < a, a, where(b < x, b, x)), x, tree.metric)
    store(out, 0, total)


@kernel
def descend(tree: Tree, x: Values, lists: Candidates, q: int, floors: Points) -> int:
    """Open the nearest box first, and none beyond the limit. Counts tiles measured."""
    ids, leaves, _, firsts, metric = tree
    level = node = opened = 0
    clear(lists, q), measure_boxes(tree, 0, x, floors[0])
    while level >= 0:
        floor = least(load(floors, level))
        if floor > min(lists.states[q].limit, FAR):
            level, node = level - 1, node // WIDTH
            continue
        lane = lowest_bit(~bits(fill(floor) < load(floors, level)))
        floors[level, lane], child, opened = np.inf, node * WIDTH + lane, opened + 1
        if level + 1 < len(firsts):
            level, node = level + 1, child
            measure_boxes(tree, firsts[level] + node, x, floors[level])
            continue
        total = fill(0.0)
        for j in range(len(x)):
            total = add_term(total, load(leaves[child], j), fill(x[j]), metric)
        store(floors, len(firsts), total)
        offer(lists, q, floors[-1], ids[child * WIDTH :][:WIDTH])
    finish(lists, q)
    return opened


@parallel
def search(a: int, b: int, tree: Tree, queries: Points, lists: Candidates) -> int:
    floors, opened = new_tile(len(tree.firsts) + 1, F64), 0
    for q in range(a, b):
        opened += descend(tree, queries[q], lists, q, floors)
    return opened


class KDTree:
    def __init__(self, X: Points, ids: Indices, metric: int) -> None:
        self.ids, n, d = leaf_order(X, ids), len(ids), X.shape[1]
        low = high = leaves = tiled(X, self.ids)
        levels: list[Points] = []
        while len(low) > 1 or not levels:
            boxes = np.empty((2, -(-len(low) // WIDTH), d, WIDTH))
            boxes[0], boxes[1] = np.inf, -np.inf
            bound(low, high, boxes)
            (low, high), levels = boxes, [boxes, *levels]
        firsts = np.cumsum([0, *(level.shape[1] for level in levels[:-1])])
        boxes = np.concatenate(levels, axis=1)
        self.tree = Tree(self.ids, leaves, boxes, firsts, metric)
        # What a tree saves depends on how the points lie, so try a few queries.
        trials = X[self.ids[:: n // 16 + 1]].astype(float)
        lists = new_candidates(len(trials), 8, 256, n)
        opened = share(search, len(trials), 0, self.tree, trials, lists)  # in one piece
        self.cycles = opened / len(trials) * (WIDTH * d / 5 + 70)
        self.room_for_ties = 32

    def search(self, queries: Points, reach: int, room: int) -> Candidates:
        lists = new_candidates(count := len(queries), reach, room, len(self.ids))
        cycles = count * (self.cycles + 200 * reach)
        share(search, count, cycles, self.tree, queries, lists)
        return lists
