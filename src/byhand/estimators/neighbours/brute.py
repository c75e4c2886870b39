"""Brute force, for data on which a tree would skip little.

Each tile of training rows meets a whole block of queries while it is in the cache.
Euclidean search goes through the prefilter, and measures only what is left at the end.
"""

from typing import NamedTuple

import numpy as np

from byhand.arrays import Indices, Points, Values

from ..kernels import kernel, prefilter
from ..kernels.distances import SQUARED, gather, measure, new_tile
from ..kernels.prefilter import CEILING, FLOOR
from ..kernels.simd import WIDTH, bits, fill, load, store
from .candidates import Candidates, offer, prune_all


class Rows(NamedTuple):
    X: Points
    ids: Indices  # those to be searched
    metric: int
    zeros: Values
    pivot: Values


@kernel
def scan(rows: Rows, queries: Points, lists: Candidates, tile: Points) -> None:
    found = tile[len(rows.zeros) :]
    for start in range(0, len(rows.ids), WIDTH):
        ids = rows.ids[start : start + WIDTH]
        gather(rows.X, ids, rows.zeros, tile)
        measure(tile, queries, rows.metric, found)
        for q in range(len(queries)):
            offer(lists, q, found[q], ids)


@kernel
def scan_floors(rows: Rows, packed: Points, lists: Candidates, tile: Points) -> bool:
    """The keys are (1 - error) |b|² - 2 a·b. False if float32 cannot hold the points."""
    d = len(rows.pivot)
    # With (1 - error) |a|² added, a key is under the distance², and by at most
    # 2 error (|a|² + |b|²), where |b|² ≤ 2 |a|² + 2 distance².
    error, found = 4 * prefilter.rounding(d), tile[d + 1 :]
    for q, state in enumerate(lists.states):
        norm, packed[q, d], state.stretch = packed[q, d], 1 - error, 1 / (1 - 4 * error)
        state.slack = (10 * error * norm + 2 * FLOOR) * state.stretch
        if not state.slack < error * CEILING:
            return False
    for start in range(0, len(rows.ids), WIDTH):
        ids = rows.ids[start : start + WIDTH]
        gather(rows.X, ids, rows.pivot, tile)
        store(tile, d, prefilter.squared_norms(tile[:d]))
        if bits(fill(np.float32(CEILING)) < load(tile, d)):
            return False
        prefilter.dot_products(tile, packed, found)
        for q in range(len(lists.states)):
            offer(lists, q, found[q], ids)
    prune_all(lists)
    return True


@kernel
def remeasure(rows: Rows, queries: Points, lists: Candidates, tile: Points) -> None:
    """Replace the floors by exact distances."""
    for q, state in enumerate(lists.states):
        state.stretch, state.slack = 1, 0
        for start in range(0, state.count, WIDTH):
            gather(rows.X, lists.ids[q, start : state.count][:WIDTH], rows.zeros, tile)
            measure(tile, queries[q : q + 1], SQUARED, lists.keys[q, start:])


class BruteForce:
    room_for_ties = 1024  # generous, since asking again means scanning every row again

    def __init__(self, X: Points, ids: Indices, metric: int) -> None:
        self.rows = Rows(X, ids, metric, np.zeros(X.shape[1]), prefilter.typical(X))
        self.cycles = len(ids) * (X.shape[1] + 6) / (16 if metric == SQUARED else 4)

    def order(self, queries: Points) -> Indices:
        return np.arange(len(queries))

    def search(self, queries: Points, lists: Candidates) -> None:
        (count, d), blank = queries.shape, lists.states.copy()
        if self.rows.metric == SQUARED:
            packed = prefilter.new_packed(count, d + 1)
            prefilter.pack(queries, self.rows.pivot, packed)
            if scan_floors(self.rows, packed, lists, new_tile(sum(packed.shape), "f4")):
                return remeasure(self.rows, queries, lists, new_tile(d))
        lists.states[:] = blank
        scan(self.rows, queries, lists, new_tile(d + count))
