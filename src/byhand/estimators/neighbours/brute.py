"""Brute force, for data on which a tree would skip little.

Each tile of training rows meets a whole block of queries while it is in the cache.
Euclidean search goes through the prefilter, and measures only what is left at the end.
"""

import numpy as np

from byhand.arrays import Indices, Points, Values
from byhand.estimators.kernels.compiling import kernel
from byhand.estimators.kernels.distances import (
    MANHATTAN,
    SQUARED,
    aligned,
    gather,
    measure,
)
from byhand.estimators.kernels.prefilter import (
    CEILING,
    FLOOR,
    dot_products,
    pack,
    padded,
    rounding,
    squared_norms,
    typical,
)
from byhand.estimators.kernels.simd import WIDTH, bits, fill, load, store
from byhand.estimators.neighbours.candidates import Candidates, offer, prune


@kernel
def scan(
    X: Points,
    rows: Indices,
    zeros: Values,
    queries: Points,
    metric: int,
    lists: Candidates,
    tile: Points,
) -> None:
    distances = tile[len(zeros) :]
    for start in range(0, len(rows), WIDTH):
        ids = rows[start : start + WIDTH]
        gather(X, ids, zeros, tile)
        measure(tile, queries, metric, distances)
        for q, state in enumerate(lists.states):
            offer(
                lists,
                q,
                fill(state.limit) < load(distances, q),
                distances[q],
                ids,
                0.0,
                1.0,
            )


@kernel
def prefilter(
    X: Points,
    rows: Indices,
    pivot: Values,
    packed: Points,
    floors: Values,
    lists: Candidates,
    tile: Points,
) -> bool:
    """List by floors under the distances. False if float32 cannot hold the points."""
    d, products = len(pivot), tile[len(pivot) + 1 :]
    # A floor is too low by at most 2 error (|a|² + |b|²), and |b|² ≤ 2 |a|² + 2 distance².
    error = 4 * rounding(d)
    stretch = 1 / (1 - 4 * error)
    for q, state in enumerate(lists.states):
        norm, packed[q, d] = np.float64(packed[q, d]), 1 - error
        floors[q], state.slack = (
            norm * (1 - error) - FLOOR,
            (6 * error * norm + 2 * FLOOR) * stretch,
        )
        if not (norm < CEILING and error < 0.2):
            return False
    for start in range(0, len(rows), WIDTH):
        ids = rows[start : start + WIDTH]
        gather(X, ids, pivot, tile)
        store(tile, d, squared_norms(tile[:d]))
        if bits(fill(np.float32(CEILING)) < load(tile, d)):
            return False
        dot_products(tile, packed, products)
        for q, state in enumerate(lists.states):
            beyond = fill(np.float32(state.limit - floors[q])) < load(products, q)
            offer(lists, q, beyond, products[q], ids, floors[q], stretch)
    for q, state in enumerate(lists.states):
        if state.count:
            prune(lists, q, stretch)
    return True


@kernel
def remeasure(
    X: Points, zeros: Values, queries: Points, lists: Candidates, tile: Points
) -> None:
    """Replace the floors by exact distances."""
    distances = tile[len(zeros) :]
    for q, state in enumerate(lists.states):
        for start in range(0, state.count, WIDTH):
            ids = lists.ids[q, start : min(start + WIDTH, state.count)]
            gather(X, ids, zeros, tile)
            measure(tile, queries[q : q + 1], SQUARED, distances)
            for lane in range(len(ids)):
                lists.keys[q, start + lane] = distances[0, lane]


class BruteForce:
    room_for_ties = 1024  # generous, since asking again means scanning every row again

    def __init__(self, X: Points, rows: Indices, manhattan: bool) -> None:
        self.X, self.rows, self.manhattan, self.pivot = X, rows, manhattan, typical(X)
        self.cost = len(rows) * (X.shape[1] + 4) / (4 if manhattan else 16)

    def order(self, queries: Points) -> Indices:
        return np.arange(len(queries))

    def search(self, queries: Points, lists: Candidates) -> None:
        (count, d), X, rows = queries.shape, self.X, self.rows
        zeros, tile, blank = np.zeros(d), aligned(d + count, WIDTH), lists.states.copy()
        if not self.manhattan:
            packed = np.zeros((padded(count), d + 1), np.float32)
            pack(queries, self.pivot, packed)
            scratch = aligned(sum(packed.shape), WIDTH, dtype=np.float32)
            if prefilter(X, rows, self.pivot, packed, np.empty(count), lists, scratch):
                return remeasure(X, zeros, queries, lists, tile)
        lists.states[:] = blank
        scan(
            X,
            rows,
            zeros,
            queries,
            MANHATTAN if self.manhattan else SQUARED,
            lists,
            tile,
        )
