"""Brute force, for few queries, or for data on which a tree would skip little.

A slab of training tiles meets a whole block of queries while it is in the cache.
Euclidean search goes through the prefilter, and measures only what is left at the end.
"""

from typing import NamedTuple

import numpy as np

from ...arrays import Indices, Points, Values
from .. import distances
from ..distances import CEILING, F32, F64, FLOOR, SQUARED, gather, measure, new_tile
from ..kernels import allocating, kernel
from ..simd import WIDTH, bits, fill, load, store
from ..threads import parallel, pool_for
from .candidates import Candidates, clear, finish, new_candidates, offer, offer_slab
from .kdtree import MOST_TREE_FEATURES

FEW_QUERIES = 64  # fewer repay no thread to themselves, so threads share the rows
SLAB_NUMBERS = 2**16  # so many stay in the second cache
PASSES_FOR_TILES = 8  # of few queries each; by then they have cost as much
NO_TILES: np.ndarray = np.empty((0, 0, WIDTH), F32)


class Rows(NamedTuple):
    X: Points
    ids: Indices  # those to be searched
    metric: int
    pivot: Values  # in the type of X
    tiles: Points  # the prefilter's, for all the ids; empty unless they are kept


@allocating
def share_of(job: tuple, i: int) -> tuple[Rows, Points, Candidates]:
    """The i-th of n shares of the lists: for some queries, or for some of the rows."""
    n, (X, ids, metric, pivot, kept), queries, lists = job
    keys, listed, states, reach, whole = lists
    first, last = i * len(states) // n, (i + 1) * len(states) // n
    part, parts = first // len(queries), len(states) // len(queries)
    tiles = -(-len(ids) // WIDTH)
    a, b = part * tiles // parts, (part + 1) * tiles // parts
    own = keys[first:last], listed[first:last], states[first:last]
    rows = Rows(X, ids[a * WIDTH : b * WIDTH], metric, pivot, kept[a:b])
    asked = queries[first % len(queries) :][: last - first]
    return rows, asked, Candidates(*own, reach, whole)


@kernel
def scan(rows: Rows, queries: Points, lists: Candidates, tile: Points) -> None:
    d = queries.shape[1]
    found, zeros = tile[d : d + len(queries)], tile[d + len(queries) :].reshape(-1)
    for q in range(len(queries)):
        clear(lists, q)
    for start in range(0, len(rows.ids), WIDTH):
        gather(rows.X, rows.ids[start:], zeros, tile)
        measure(tile, queries, rows.metric, found)
        for q in range(len(queries)):
            offer(lists, q, found[q], rows.ids[start : start + WIDTH])
    for q in range(len(queries)):
        finish(lists, q)


@parallel
def measure_all(a: int, b: int, job: tuple) -> None:
    for i in range(a, b):
        rows, queries, lists = share_of(job, i)
        scan(rows, queries, lists, new_tile(2 * len(rows.pivot) + len(queries), F64))


@kernel
def fill_slab(rows: Rows, ids: Indices, slab: Points) -> bool:
    """A tile of (b, 1, |b|²) for each WIDTH ids. False if that is beyond float32."""
    d = len(rows.pivot)
    for t, tile in enumerate(slab):
        gather(rows.X, ids[t * WIDTH :], rows.pivot, tile)
        store(tile, d, fill(np.float32(1)))
        store(tile, d + 1, distances.squared_norms(tile[:d]))
        if bits(fill(np.float32(CEILING)) < load(tile, d + 1)):
            return False
        tile[d + 1, len(ids) - t * WIDTH :] = np.inf  # spare lanes must set no limit
    return True


@kernel
def scan_floors(
    rows: Rows, queries: Points, lists: Candidates, packed: Points, slab: Points
) -> bool:
    """List by (1 - error) (|a|² + |b|²) - 2 a·b. False if that is beyond float32."""
    d, size, count = len(rows.pivot), len(slab) * WIDTH, len(lists.states)
    error, slabs = 4 * distances.rounding(d), -(-len(rows.ids) // size)
    # It is too low by at most 2 error (|a|² + |b|²), and |b|² ≤ 2 |a|² + 2 distance².
    for q, state in enumerate(lists.states):
        clear(lists, q), distances.pack(queries[q], rows.pivot, packed[q])
        norm, state.stretch = packed[q, d], 1 / (1 - 4 * error)
        state.slack = (6 * error * norm + 3 * FLOOR) * state.stretch
        packed[q, d], packed[q, d + 1] = norm * (1 - error), 1 - error
        if not packed[q, d] < CEILING:
            return False
    for s in range(slabs):  # by prime strides, or sorted rows would each beat the last
        at = s * 2654435761 % slabs * len(slab)
        ids, kept = rows.ids[at * WIDTH :][:size], rows.tiles[at:][: len(slab)]
        tiles = kept if len(kept) else slab[: -(-len(ids) // WIDTH)]
        if not (len(kept) or fill_slab(rows, ids, tiles)):
            return False
        for first in range(0, count, 6):
            six = packed[first : first + 6]
            for t, tile in enumerate(tiles):
                distances.dot_products(tile, six, slab[t, d + 2 :])
            for q in range(first, min(first + 6, count)):
                offer_slab(lists, q, slab[: len(tiles), d + 2 + q - first], ids)
    for q, state in enumerate(lists.states):  # from floors to exact distances
        finish(lists, q)
        ids = lists.ids[q, : state.count]
        distances.measure_rows(rows.X, ids, queries[q], lists.keys[q])
    return True


@parallel
def prefilter(a: int, b: int, job: tuple) -> int:
    """Returns 1 if it cannot be used."""
    for i in range(a, b):
        rows, queries, lists = share_of(job, i)
        count, d = queries.shape
        tiles = 1 + min(SLAB_NUMBERS // d, 32 * WIDTH, len(rows.ids)) // WIDTH
        slab = new_tile(tiles * (d + 8), F32).reshape(tiles, -1, WIDTH)
        if not scan_floors(rows, queries, lists, distances.new_packed(count, d), slab):
            return 1
    return 0


class BruteForce:
    def __init__(self, X: Points, ids: Indices, metric: int) -> None:
        n, d, self.ids = len(ids), X.shape[1], ids
        self.rows, self.passes = Rows(X, ids, metric, distances.typical(X), NO_TILES), 0
        self.cycles = n * (d + 3) / (24 if metric == SQUARED else 4)
        self.room_for_ties = 1024  # generous, since asking again scans every row again

    def keep_tiles(self) -> None:
        """Few queries wait for memory, and float32 tiles are half as much to read."""
        rows, count = self.rows, -(-len(self.ids) // WIDTH)
        wide = len(rows.pivot) > MOST_TREE_FEATURES  # or a tree may soon take over
        if wide and rows.X.dtype == F64 and rows.metric == SQUARED:
            tiles = distances.new_tiles(count, len(rows.pivot) + 2, F32)
            if fill_slab(rows, rows.ids, tiles):
                self.rows = rows._replace(tiles=tiles)

    def search(self, queries: Points, reach: int, room: int) -> Candidates:
        count, n = len(queries), len(self.ids)
        self.passes += (few := count < FEW_QUERIES)
        if few and self.passes == PASSES_FOR_TILES:
            self.keep_tiles()
        pool = pool_for(cycles := (count + 16) * self.cycles + 200 * count * reach)
        by_rows = few and n > 32 * reach * len(pool)
        lists = new_candidates(count * len(pool) if by_rows else count, reach, room, n)
        shares = min(len(pool), len(lists.states))
        job = pool, shares, cycles, (shares, self.rows, queries, lists)
        if self.rows.metric != SQUARED or prefilter(*job):
            measure_all(*job)
        return lists
