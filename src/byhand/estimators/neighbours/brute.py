"""Brute force, for few queries, or for data on which a tree would skip little.

A slab of training tiles meets a whole block of queries while it is in the cache.
Euclidean search goes through the prefilter, and measures only what is left at the end.
"""

from typing import NamedTuple

import numpy as np

from ...arrays import Indices, Points, Values
from .. import distances
from ..distances import CEILING, FLOOR, SQUARED, gather, measure, new_packed, new_tile
from ..kernels import kernel
from ..simd import WIDTH, bits, fill, load, store
from .candidates import Candidates, offer, offer_slab, prune_all

SLAB_NUMBERS = 2**16  # so many stay in the second cache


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
        gather(rows.X, rows.ids[start:], rows.zeros, tile)
        measure(tile, queries, rows.metric, found)
        for q in range(len(queries)):
            offer(lists, q, found[q], rows.ids[start : start + WIDTH])


@kernel
def fill_slab(rows: Rows, ids: Indices, slab: Points) -> bool:
    """A tile of (b, 1, |b|²) for each WIDTH ids. False if that is beyond float32."""
    d = len(rows.pivot)
    for t, tile in enumerate(slab):
        gather(rows.X, ids[t * WIDTH :], rows.pivot, tile)
        store(tile, d, fill(1.0)), store(tile, d + 1, distances.squared_norms(tile[:d]))
        if bits(fill(np.float32(CEILING)) < load(tile, d + 1)):
            return False
        tile[d + 1, len(ids) - t * WIDTH :] = np.inf  # spare lanes must set no limit
    return True


@kernel
def scan_floors(rows: Rows, packed: Points, lists: Candidates, slab: Points) -> bool:
    """List by (1 - error) (|a|² + |b|²) - 2 a·b. False if that is beyond float32."""
    d, size, count = len(rows.pivot), len(slab) * WIDTH, len(lists.states)
    error, slabs = 4 * distances.rounding(d), -(-len(rows.ids) // size)
    # It is too low by at most 2 error (|a|² + |b|²), and |b|² ≤ 2 |a|² + 2 distance².
    for q, state in enumerate(lists.states):
        norm, state.stretch = packed[q, d], 1 / (1 - 4 * error)
        state.slack = (6 * error * norm + 3 * FLOOR) * state.stretch
        packed[q, d], packed[q, d + 1] = norm * (1 - error), 1 - error
        if not packed[q, d] < CEILING:
            return False
    for s in range(slabs):  # by prime strides, or sorted rows would each beat the last
        ids = rows.ids[s * 2654435761 % slabs * size :][:size]
        tiles = slab[: -(-len(ids) // WIDTH)]
        if not fill_slab(rows, ids, tiles):
            return False
        for first in range(0, count, 6):
            for tile in tiles:
                distances.dot_products(tile, packed[first : first + 6], tile[d + 2 :])
            for q in range(first, min(first + 6, count)):
                offer_slab(lists, q, tiles[:, d + 2 + q - first], ids)
    prune_all(lists)
    return True


@kernel
def remeasure(rows: Rows, queries: Points, lists: Candidates, tile: Points) -> None:
    """Replace the floors by exact distances."""
    for q, state in enumerate(lists.states):
        for start in range(0, state.count, WIDTH):
            gather(rows.X, lists.ids[q, start : state.count], rows.zeros, tile)
            measure(tile, queries[q : q + 1], SQUARED, lists.keys[q, start:])


class BruteForce:
    def __init__(self, X: Points, ids: Indices, metric: int) -> None:
        n, d, self.ids = len(ids), X.shape[1], ids
        self.rows = Rows(X, ids, metric, np.zeros(d), distances.typical(X))
        self.cycles = n * (d + 3) / (24 if metric == SQUARED else 4)
        self.room_for_ties = 1024  # generous, since asking again scans every row again

    def search(self, queries: Points, lists: Candidates, part: slice) -> None:
        rows, blank = self.rows._replace(ids=self.ids[part]), lists.states.copy()
        count, d = queries.shape
        if rows.metric == SQUARED:
            distances.pack(queries, rows.pivot, packed := new_packed(count, d + 2))
            tiles = 1 + min(SLAB_NUMBERS // d, 1024, len(rows.ids)) // WIDTH
            slab = new_tile(tiles * (d + 8), "f4").reshape(tiles, -1, WIDTH)
            if scan_floors(rows, packed, lists, slab):
                return remeasure(rows, queries, lists, new_tile(d))
        lists.states[:] = blank
        scan(rows, queries, lists, new_tile(d + count))
