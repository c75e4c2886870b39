"""A k-d tree, whose leaves are tiles. It suits data with few features.

The rows are halved again and again along their widest axis. A node then holds a tile of
its WIDTH children's bounding boxes, so that a query measures its way to all at once.
"""

from typing import Any, NamedTuple

import numpy as np

from ...arrays import Indices, Points
from ..distances import add_term, new_tile
from ..kernels import helper, kernel
from ..simd import WIDTH, bits, fill, least, load, lowest_bit, store, where
from .candidates import Candidates, new_candidates, offer, prune_all

FAR = 1e300  # beyond any distance, but short of a box that is absent or done with


class Tree(NamedTuple):
    ids: Indices  # leaf by leaf
    leaves: Points
    boxes: Points  # by node: a tile of low corners, and one of high corners
    firsts: Indices  # by level, from the root down: its first node
    metric: int


@kernel
def sort_keys(X: Points, ids: Indices, size: int, keys: Points) -> None:
    """Each row's place on the widest axis of its cell, which has this many rows."""
    for start in range(0, len(ids), size):
        cell, axis, low, width = ids[start : start + size], 0, 0.0, 1e-300
        for j in range(X.shape[1]):
            a, b = np.inf, -np.inf
            for row in cell[:: size // 16]:
                a, b = min(a, X[row, j]), max(b, X[row, j])
            axis, low, width = (j, a, b - a) if b - a > width else (axis, low, width)
        for i, row in enumerate(cell):  # a key of 0 would make its pair subnormal
            keys[start + i] = np.pi + (X[row, axis] - low) * (1 / width)


def leaf_order(X: Points, ids: Indices) -> Indices:
    # A float32 key above an id sorts as one float64, which NumPy does with SIMD.
    n, pairs = len(ids), ids.astype(np.uint64).view(float)
    ids, keys = pairs.view(np.uint32)[::2], pairs.view(np.float32)[1::2]
    for size in WIDTH << np.arange(((n - 1) // WIDTH).bit_length(), 0, -1):
        sort_keys(X, ids, size, keys)
        pairs[: n - n % size].reshape(-1, size).partition(size // 2)
        pairs[n - n % size :].sort()
    return ids.copy()


def tiled(points: Points, filler: Any) -> Points:
    """A tile for each WIDTH points. The filler takes the last one's spare lanes."""
    (n, d), whole = points.shape, len(points) // WIDTH
    tiles = new_tile(-(-n // WIDTH) * d).reshape(-1, d, WIDTH)
    tiles[:whole] = points[: whole * WIDTH].reshape(whole, WIDTH, d).swapaxes(1, 2)
    tiles[whole:], tiles[whole:, :, : n % WIDTH] = filler, points[whole * WIDTH :].T
    return tiles


@helper
def measure_boxes(box: Points, query: Points, metric: int, out: Points) -> None:
    """Rounded as distances to points are, so none inside a box can seem nearer."""
    total = fill(0.0)
    for j in range(len(query)):
        x, a, b = fill(query[j]), load(box[0], j), load(box[1], j)
        total = add_term(total, where(x < a, a, where(b < x, b, x)), x, metric)
    store(out, 0, total)


@kernel
def search(tree: Tree, queries: Points, lists: Candidates, floors: Points) -> int:
    """Open the nearest box first, and none beyond the limit. Counts tiles measured."""
    (ids, leaves, boxes, firsts, metric), opened = tree, 0
    for q, query in enumerate(queries):
        level = node = 0
        measure_boxes(boxes[0], query, metric, floors[0])
        while level >= 0:
            floor = least(load(floors, level))
            if floor > min(lists.states[q].limit, FAR):
                level, node = level - 1, node // WIDTH
                continue
            lane = lowest_bit(~bits(fill(floor) < load(floors, level)))
            floors[level, lane], child, opened = np.inf, node * WIDTH + lane, opened + 1
            if level + 1 < len(firsts):
                level, node, box = level + 1, child, boxes[firsts[level + 1] + child]
                measure_boxes(box, query, metric, floors[level])
                continue
            total = fill(0.0)
            for j in range(len(query)):
                total = add_term(total, load(leaves[child], j), fill(query[j]), metric)
            store(floors, len(firsts), total)
            offer(lists, q, floors[-1], ids[child * WIDTH :][:WIDTH])
    prune_all(lists)
    return opened


class KDTree:
    def __init__(self, X: Points, ids: Indices, metric: int) -> None:
        self.ids, d, levels = leaf_order(X, ids), X.shape[1], list[Points]()
        low = high = leaves = tiled(X.take(self.ids, 0), X[self.ids[-1], :, None])
        while len(low) > 1 or not levels:
            low, high = tiled(low.min(axis=2), np.inf), tiled(high.max(axis=2), -np.inf)
            levels.insert(0, np.stack([low, high], axis=1))
        firsts = np.cumsum([0, *map(len, levels[:-1])])
        self.tree = Tree(self.ids, leaves, np.concatenate(levels), firsts, metric)
        # What a tree saves depends on how the points lie, so try a few queries.
        trials = X[self.ids[:: len(ids) // 16 + 1]].astype(float)
        opened = self.search(trials, new_candidates(len(trials), 8, 256, len(ids)))
        self.cycles = opened / len(trials) * (WIDTH * d / 5 + 70)
        self.room_for_ties = 32

    def search(self, queries: Points, lists: Candidates, part: Any = None) -> int:
        return search(self.tree, queries, lists, new_tile(len(self.tree.firsts) + 1))
