"""Brute force, for data on which a tree would skip little.

Each tile of training rows meets a whole block of queries while it is in the cache.
Euclidean search goes through the prefilter, and measures only what is left at the end.
"""

from typing import NamedTuple

import numpy as np

from ...arrays import Indices, Points, Values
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
def small_integers(X: Points) -> bool:
    """Are these so small and whole that the prefilter's sums come out exact?"""
    largest, small = 512 / X.shape[1] ** 0.5, True
    for row in X:
        for j in range(len(row) if small else 0):
            small &= (row[j] == np.floor(row[j])) & (abs(row[j]) <= largest)
    return small


@kernel
def scan_floors(
    rows: Rows, packed: Points, exact: bool, lists: Candidates, tile: Points
) -> bool:
    """List by (1 - error) (|a|² + |b|²) - 2 a·b. False if that is beyond float32."""
    d, tiles = len(rows.pivot), -(-len(rows.ids) // WIDTH)
    error, found = 0.0 if exact else 4 * prefilter.rounding(d), tile[d + 2 :]
    # It is too low by at most 2 error (|a|² + |b|²), and |b|² ≤ 2 |a|² + 2 distance².
    for q, state in enumerate(lists.states):
        norm, state.stretch = packed[q, d], 1 / (1 - 4 * error)
        state.slack = (6 * error * norm + 3 * FLOOR) * state.stretch
        packed[q, d], packed[q, d + 1] = norm * (1 - error), 1 - error
        if not packed[q, d] < CEILING:
            return False
    store(tile, d, fill(1.0))
    for t in range(tiles):  # by prime strides, or sorted rows would each beat the last
        ids = rows.ids[t * 2654435761 % tiles * WIDTH :][:WIDTH]
        gather(rows.X, ids, rows.pivot, tile)
        store(tile, d + 1, prefilter.squared_norms(tile[:d]))
        if bits(fill(np.float32(CEILING)) < load(tile, d + 1)):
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
        self.integers = small_integers(X)
        self.cycles = len(ids) * (X.shape[1] + 6) / (16 if metric == SQUARED else 4)

    def order(self, queries: Points) -> Indices:
        return np.arange(len(queries))

    def search(self, queries: Points, lists: Candidates) -> None:
        rows, (count, d), blank = self.rows, queries.shape, lists.states.copy()
        if rows.metric == SQUARED:
            packed = prefilter.new_packed(count, d + 2)
            prefilter.pack(queries, rows.pivot, packed)
            exact = self.integers and small_integers(queries)
            if scan_floors(rows, packed, exact, lists, new_tile(d + count + 8, "f4")):
                if not exact:
                    remeasure(rows, queries, lists, new_tile(d))
                return
        lists.states[:] = blank
        scan(rows, queries, lists, new_tile(d + count))
