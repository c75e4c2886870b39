"""Brute force, for few queries, or for data on which a tree would skip little.

Euclidean search goes through the prefilter, and measures only what is left at the end.
There a *slab* of training tiles meets many queries while it is in the cache. In the
formulas, a is a query and b is a training row, both taken from the pivot.
"""

from math import ceil
from typing import NamedTuple

import numpy as np

from ...arrays import Indices, Points, Values
from .. import prefilter
from ..distances import SQUARED, measure, measure_rows
from ..kernels import allocating, kernel
from ..prefilter import HUGE, ROWS_AT_ONCE, TINY
from ..simd import WIDTH, bits, fill, store
from ..threads import parallel, pool_for
from ..tiles import F32, F64, gather, new_tile, new_tiles
from .candidates import Candidates, clear, finish, new_candidates, offer, offer_slab
from .kdtree import MOST_TREE_FEATURES

FEW_QUERIES = 64  # With fewer, the threads divide the rows and not the queries.
SLAB_NUMBERS = 2**16  # A slab of this many numbers stays in the L2 cache.
SLAB_TILES = 32  # The most whole tiles in a slab. `offer_slab` takes up to 63.
# This many passes over the rows, with few queries, cost as much as making the tiles.
PASSES_FOR_TILES = 8
LARGE_PRIME = 2654435761
NO_TILES: np.ndarray = np.empty((0, 0, WIDTH), F32)


class Rows(NamedTuple):
    """The training rows that are to be searched."""

    X: Points
    ids: Indices
    metric: int
    pivot: Values  # in the precision of X
    tiles: Points  # the prefilter's tiles for all the ids; empty unless they are kept


@allocating
def share_of(
    i: int, shares: int, rows: Rows, queries: Points, lists: Candidates
) -> tuple[Rows, Points, Candidates]:
    """Return the rows, queries and lists for share i of the work.

    With one list for each query, a share is some queries on all the rows. With more, it
    is all the queries on one part of the rows.
    """
    first = i * len(lists.states) // shares
    last = (i + 1) * len(lists.states) // shares
    own_lists = Candidates(
        lists.keys[first:last],
        lists.ids[first:last],
        lists.states[first:last],
        lists.reach,
        lists.whole,
    )
    first_query = first % len(queries)
    own_queries = queries[first_query : first_query + last - first]

    part = first // len(queries)
    parts = len(lists.states) // len(queries)
    tiles = ceil(len(rows.ids) / WIDTH)
    start = part * tiles // parts
    stop = (part + 1) * tiles // parts
    ids = rows.ids[start * WIDTH : stop * WIDTH]
    own_rows = Rows(rows.X, ids, rows.metric, rows.pivot, rows.tiles[start:stop])
    return own_rows, own_queries, own_lists


@kernel
def scan(rows: Rows, queries: Points, lists: Candidates, room: Points) -> None:
    """Fill the lists by measuring every row exactly."""
    count, features = queries.shape
    tile = room[:features]
    found = room[features : features + count]
    zeros = room[features + count :].reshape(-1)
    for q in range(count):
        clear(lists, q)
    for start in range(0, len(rows.ids), WIDTH):
        gather(rows.X, rows.ids[start:], zeros, tile)
        measure(tile, queries, rows.metric, found)
        for q in range(count):
            offer(lists, q, found[q], rows.ids[start : start + WIDTH])
    for q in range(count):
        finish(lists, q)


@parallel
def search_exactly(
    start: int, stop: int, shares: int, rows: Rows, queries: Points, lists: Candidates
) -> None:
    """Do these shares of the search, without the prefilter."""
    for i in range(start, stop):
        own_rows, own_queries, own_lists = share_of(i, shares, rows, queries, lists)
        room = new_tile(2 * len(rows.pivot) + len(own_queries), F64)
        scan(own_rows, own_queries, own_lists, room)


@kernel
def fill_slab(rows: Rows, ids: Indices, slab: Points) -> bool:
    """Write a tile of (b, 1, |b|²) for each WIDTH ids. Say whether they fit float32."""
    features = len(rows.pivot)
    for t, tile in enumerate(slab):
        gather(rows.X, ids[t * WIDTH :], rows.pivot, tile)
        norms = prefilter.squared_norms(tile[:features])
        if bits(fill(np.float32(HUGE)) < norms):
            return False
        store(tile, features, fill(np.float32(1)))
        store(tile, features + 1, norms)
        # Any spare lanes are put infinitely far away, so that they lower no limit.
        tile[features + 1, len(ids) - t * WIDTH :] = np.inf
    return True


@kernel
def scan_floors(
    rows: Rows, queries: Points, lists: Candidates, packed: Points, slab: Points
) -> bool:
    """Fill the lists through the prefilter. Say whether the numbers fitted float32.

    A row's floor is (1 - error) (|a|² + |b|²) - 2 a·b. That is too low by at most
    2 error (|a|² + |b|²), and |b|² is at most 2 |a|² + 2 distance². Solving for the
    squared distance gives each list its stretch and its slack.
    """
    count, features = queries.shape
    error = 4 * prefilter.rounding_error(features)
    for q, state in enumerate(lists.states):
        clear(lists, q)
        prefilter.pack(queries[q], rows.pivot, packed[q])
        a_squared = packed[q, features]
        packed[q, features] = a_squared * (1 - error)
        packed[q, features + 1] = 1 - error
        if not packed[q, features] < HUGE:
            return False
        state.stretch = 1 / (1 - 4 * error)
        state.slack = (6 * error * a_squared + 3 * TINY) * state.stretch

    slab_rows = len(slab) * WIDTH
    slabs = ceil(len(rows.ids) / slab_rows)
    for turn in range(slabs):
        # The order is scrambled. Otherwise sorted rows could each beat all before them.
        first_tile = turn * LARGE_PRIME % slabs * len(slab)
        ids = rows.ids[first_tile * WIDTH :][:slab_rows]
        tiles = rows.tiles[first_tile : first_tile + len(slab)]
        if len(tiles) == 0:
            tiles = slab[: ceil(len(ids) / WIDTH)]
            if not fill_slab(rows, ids, tiles):
                return False
        for first in range(0, count, ROWS_AT_ONCE):
            some_queries = packed[first : first + ROWS_AT_ONCE]
            # The floors go into the rows of the slab that follow each tile.
            for t, tile in enumerate(tiles):
                prefilter.dot_products(tile, some_queries, slab[t, features + 2 :])
            for q in range(first, min(first + ROWS_AT_ONCE, count)):
                floors = slab[: len(tiles), features + 2 + q - first]
                offer_slab(lists, q, floors, ids)

    for q, state in enumerate(lists.states):
        finish(lists, q)
        survivors = lists.ids[q, : state.count]
        measure_rows(rows.X, survivors, queries[q], lists.keys[q])
    return True


@parallel
def search_by_floors(
    start: int, stop: int, shares: int, rows: Rows, queries: Points, lists: Candidates
) -> int:
    """Do these shares of the search. Return 1 if the prefilter cannot be used."""
    features = len(rows.pivot)
    tile_rows = features + 2 + ROWS_AT_ONCE
    for i in range(start, stop):
        own_rows, own_queries, own_lists = share_of(i, shares, rows, queries, lists)
        slab_rows = min(SLAB_NUMBERS // features, SLAB_TILES * WIDTH, len(own_rows.ids))
        tiles = 1 + slab_rows // WIDTH
        slab = new_tile(tiles * tile_rows, F32).reshape(tiles, tile_rows, WIDTH)
        packed = prefilter.new_packed(len(own_queries), features)
        if not scan_floors(own_rows, own_queries, own_lists, packed, slab):
            return 1
    return 0


class BruteForce:
    """Finds candidates by looking at every one of the given rows."""

    room_for_ties = 1024  # This is generous, since asking again scans every row again.

    def __init__(self, X: Points, ids: Indices, metric: int) -> None:
        self.ids = ids
        self.rows = Rows(X, ids, metric, prefilter.find_pivot(X), NO_TILES)
        self.passes_with_few_queries = 0
        numbers_per_cycle = 24 if metric == SQUARED else 4
        self.cycles = len(ids) * (X.shape[1] + 3) / numbers_per_cycle  # for one query

    def keep_tiles(self) -> None:
        """Keep the prefilter's tiles, if they are less to read than X itself.

        A search for few queries mostly waits for memory, and float32 halves the wait.
        """
        rows = self.rows
        features = len(rows.pivot)
        if features <= MOST_TREE_FEATURES:  # A tree may soon take over.
            return
        if rows.X.dtype == F64 and rows.metric == SQUARED:
            tiles = new_tiles(ceil(len(rows.ids) / WIDTH), features + 2, F32)
            if fill_slab(rows, rows.ids, tiles):
                self.rows = rows._replace(tiles=tiles)

    def search(self, queries: Points, reach: int, room: int) -> Candidates:
        """Return the queries' lists of candidates."""
        count = len(queries)
        n = len(self.ids)
        few = count < FEW_QUERIES
        if few:
            self.passes_with_few_queries += 1
            if self.passes_with_few_queries == PASSES_FOR_TILES:
                self.keep_tiles()
        cycles = (count + 16) * self.cycles + 200 * count * reach
        pool = pool_for(cycles)
        threads = len(pool)
        parts = threads if few and n > 32 * reach * threads else 1
        lists = new_candidates(count * parts, reach, room, n)
        shares = min(threads, count * parts)
        job = (pool, shares, cycles, shares, self.rows, queries, lists)
        if self.rows.metric == SQUARED:
            failed = search_by_floors(*job)
            if not failed:
                return lists
        search_exactly(*job)
        return lists
