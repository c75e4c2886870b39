"""A k-d tree, whose leaves are tiles. It suits data with few features.

The rows are halved again and again along their widest axis. A node then holds the
bounding boxes of WIDTH children, one to a lane, so a query measures them all at once.
"""

from math import ceil
from typing import NamedTuple

import numpy as np

from ...arrays import Indices, Points, Values
from ..distances import add_term
from ..kernels import helper, kernel
from ..simd import WIDTH, bits, fill, least_of_lanes, load, lowest_bit, store, where
from ..threads import parallel, share
from ..tiles import F64, new_tile, tiled
from .candidates import Candidates, clear, finish, new_candidates, offer

MOST_TREE_FEATURES = 15
# This is beyond any distance, but short of infinity, which marks a box that is absent
# or has been opened.
FAR = 1e300
LOW, HIGH = range(2)  # a box's corners


class Tree(NamedTuple):
    """The arrays that a search reads."""

    ids: Indices  # the row ids, leaf by leaf
    leaves: Points
    boxes: Points  # by corner and node: a tile of the children's corners
    first_nodes: Indices  # by level, from the root down
    metric: int


@parallel
def sort_keys(
    start: int, stop: int, X: Points, ids: Indices, size: int, keys: Points
) -> None:
    """Write each row's place along the widest axis of its cell of `size` rows."""
    for first in range(start * size, stop * size, size):
        cell = ids[first : first + size]
        axis = 0
        axis_low = 0.0
        axis_width = 1e-300  # It is not 0, since the keys are divided by it.
        for j in range(X.shape[1]):
            low = np.inf
            high = -np.inf
            for row in cell[:: size // 16]:  # A sample is enough.
                low = min(low, X[row, j])
                high = max(high, X[row, j])
            if high - low > axis_width:
                axis = j
                axis_low = low
                axis_width = high - low
        for i, row in enumerate(cell):
            # A key of 0 would make its pair a subnormal number, which is slow to sort.
            # Adding an odd constant makes that unlikely.
            keys[first + i] = np.pi + (X[row, axis] - axis_low) * (1 / axis_width)


def leaf_order(X: Points, ids: Indices) -> Indices:
    """Put the ids in an order in which each WIDTH of them lie close together.

    Each id shares 64 bits with its float32 key, which takes the upper half. Such a pair
    sorts by its key when read as a float64, and NumPy partitions those with SIMD.
    """
    n = len(ids)
    pairs = ids.astype(np.uint64).view(np.float64)
    ids = pairs.view(np.uint32)[::2]
    keys = pairs.view(np.float32)[1::2]
    size = WIDTH  # The cells' size, in rows, is WIDTH times a power of two.
    while size < n:
        size *= 2
    while size > WIDTH:
        share(sort_keys, ceil(n / size), 10 * n, X, ids, size, keys)
        half = size // 2
        in_full_cells = n // size * size
        pairs[:in_full_cells].reshape(-1, size).partition(half)
        if n - in_full_cells > half:
            pairs[in_full_cells:].partition(half)
        size = half
    return ids.copy()


@kernel
def bound(lows: Points, highs: Points, boxes: Points) -> None:
    """Write the box round each child's tiles of corners into a lane of its parent."""
    for child in range(len(lows)):
        parent = child // WIDTH
        lane = child % WIDTH
        for j in range(lows.shape[1]):
            boxes[LOW, parent, j, lane] = least_of_lanes(load(lows[child], j))
            negated = fill(0.0) - load(highs[child], j)
            boxes[HIGH, parent, j, lane] = -least_of_lanes(negated)


def build_tree(X: Points, ids: Indices, metric: int) -> Tree:
    """Cut the rows into leaves, and add levels of boxes until one node holds all."""
    ids = leaf_order(X, ids)
    leaves = tiled(X, ids)
    lows = highs = leaves  # A point is a box whose two corners are the same.
    levels: list[Points] = []
    while len(lows) > 1 or not levels:
        boxes = np.empty((2, ceil(len(lows) / WIDTH), X.shape[1], WIDTH))
        boxes[LOW] = np.inf
        boxes[HIGH] = -np.inf
        bound(lows, highs, boxes)
        levels.insert(0, boxes)
        lows, highs = boxes
    node_counts = [level.shape[1] for level in levels]
    first_nodes = np.cumsum([0, *node_counts[:-1]])
    return Tree(ids, leaves, np.concatenate(levels, axis=1), first_nodes, metric)


@helper
def measure_boxes(tree: Tree, node: int, query: Points, out: Values) -> None:
    """Write the distance from the query to the nearest point of each of a node's boxes.

    It rounds as the distances to rows do, so no row can seem nearer than its box.
    """
    lows = tree.boxes[LOW, node]
    highs = tree.boxes[HIGH, node]
    total = fill(0.0)
    for j in range(len(query)):
        x = fill(query[j])
        low = load(lows, j)
        high = load(highs, j)
        nearest = where(x < low, low, where(high < x, high, x))
        total = add_term(total, nearest - x, tree.metric)
    store(out, 0, total)


@kernel
def descend(
    tree: Tree, query: Values, lists: Candidates, q: int, floors: Points
) -> int:
    """Fill list q, opening the nearest box first, and none that is beyond the limit.

    `floors` has a row for each level, with the distances to the current node's boxes,
    and a last row for those to a leaf's points. Return the number of boxes opened.
    """
    levels = len(tree.first_nodes)
    level = 0
    node = 0  # counted from the first of its level
    opened = 0
    clear(lists, q)
    measure_boxes(tree, 0, query, floors[0])
    while level >= 0:
        floor = least_of_lanes(load(floors, level))
        if floor > min(lists.states[q].limit, FAR):  # Go back up to the parent.
            level -= 1
            node //= WIDTH
            continue
        farther = bits(fill(floor) < load(floors, level))
        lane = lowest_bit(~farther)
        floors[level, lane] = np.inf
        opened += 1
        child = node * WIDTH + lane
        if level + 1 < levels:
            level += 1
            node = child
            measure_boxes(tree, tree.first_nodes[level] + node, query, floors[level])
        else:
            total = fill(0.0)
            for j in range(len(query)):
                gaps = load(tree.leaves[child], j) - fill(query[j])
                total = add_term(total, gaps, tree.metric)
            store(floors, levels, total)
            offer(lists, q, floors[levels], tree.ids[child * WIDTH :][:WIDTH])
    finish(lists, q)
    return opened


@parallel
def search_tree(
    start: int, stop: int, tree: Tree, queries: Points, lists: Candidates
) -> int:
    """Fill these queries' lists, and return the number of boxes that were opened."""
    floors = new_tile(len(tree.first_nodes) + 1, F64)
    opened = 0
    for q in range(start, stop):
        opened += descend(tree, queries[q], lists, q, floors)
    return opened


class KDTree:
    """Finds candidates by looking only at the leaves that are near enough."""

    room_for_ties = 32

    def __init__(self, X: Points, ids: Indices, metric: int) -> None:
        self.tree = build_tree(X, ids, metric)
        self.ids = self.tree.ids
        self.cycles = self.cycles_per_query(X)

    def cycles_per_query(self, X: Points) -> float:
        """Try a few queries, since what a tree saves depends on how the points lie."""
        n = len(self.ids)
        trials = X[self.ids[:: n // 16 + 1]].astype(float)
        lists = new_candidates(count=len(trials), reach=8, room=256, n=n)
        # A job of no cycles runs as one piece, so its flags are that piece's count.
        opened = share(search_tree, len(trials), 0, self.tree, trials, lists)
        cycles_per_box = WIDTH * X.shape[1] / 5 + 70
        return opened / len(trials) * cycles_per_box

    def search(self, queries: Points, reach: int, room: int) -> Candidates:
        """Return the queries' lists of candidates."""
        count = len(queries)
        lists = new_candidates(count, reach, room, len(self.ids))
        cycles = count * (self.cycles + 200 * reach)
        share(search_tree, count, cycles, self.tree, queries, lists)
        return lists
