"""Each query's candidates: the rows that may be among its nearest, ties and all.

A row joins the list, unsorted, if its key is within the query's limit. Now and then the
list is pruned, which lowers the limit. A key is a distance, or the prefilter's floor
for one. The limit is then the last wanted key times `stretch`, plus `slack`.
"""

from typing import NamedTuple

import numpy as np

from ...arrays import Indices, Points, Values
from .. import simd
from ..kernels import allocating, helper, kernel
from ..simd import WIDTH, bits, fill, load, lowest_bit, store, where, widen

FIELDS = "limit", "stretch", "slack", "count", "prune_at"
STATE = np.dtype(list(zip(FIELDS, [float, float, float, int, int], strict=True)))


class Candidates(NamedTuple):
    """A list for each query or, if threads share the rows, for each part and query."""

    keys: Points
    ids: Indices
    states: np.ndarray  # a final count of 0 means: ask again, for a longer list
    reach: int  # how many neighbours are wanted
    whole: bool  # is that all of the training set?


@allocating
def new_candidates(count: int, reach: int, room: int, n: int) -> Candidates:
    """Not from NumPy, whose large pages would be cleared whole, used or not."""
    states, width, reach = np.empty(count, STATE), room + 2 * WIDTH, min(reach, n)
    keys, ids = np.empty((count, width)), np.empty((count, width), np.uint32)
    return Candidates(keys, ids, states, reach, reach == n)


@helper
def clear(lists: Candidates, q: int) -> None:
    state = lists.states[q]
    state.limit, state.stretch, state.slack = np.inf, 1, 0
    state.count, state.prune_at = 0, lists.reach


@helper
def select(keys: Values, rank: int) -> float:
    """The key that a sort would put at this place, counting from 1.

    As in quickselect, pivots close in on it. But counting needs no branch and no swap.
    """
    low, high = -np.inf, np.inf
    for step in 53, 7, 1:  # or sorted keys would each be a pivot
        for pivot in keys[::step]:
            if (low < pivot) & (pivot < high):
                below = 0
                for i in range(len(keys)):
                    below += keys[i] <= pivot
                low, high = (low, pivot) if below >= rank else (pivot, high)
    return high


@kernel
def tighten(lists: Candidates, q: int, keys: Values) -> None:
    """Lower the limit, given the keys of some different rows."""
    state, last = lists.states[q], select(keys, lists.reach)
    state.limit = min(state.limit, last * state.stretch + state.slack)


@kernel
def prune(lists: Candidates, q: int) -> None:
    state, keys, ids, kept = lists.states[q], lists.keys[q], lists.ids[q], np.uint64(0)
    tighten(lists, q, keys[: state.count])
    for i in range(np.uint64(state.count)):
        keys[kept], ids[kept] = keys[i], ids[i]
        kept += np.uint64(keys[i] <= state.limit)
    state.count, state.prune_at = kept, min(len(keys) - WIDTH, 2 * kept + 1)
    if kept > len(keys) - 2 * WIDTH:  # too many ties to hold
        state.count, state.limit = 0, -np.inf


@helper
def offer(lists: Candidates, q: int, keys: Values, ids: Indices) -> None:
    """List those of a tile's rows that are within the limit."""
    state = lists.states[q]
    beyond = fill(keys.dtype.type(state.limit)) < load(keys, 0)
    lanes = ~bits(beyond) & ((1 << len(ids)) - 1)
    while lanes:
        lane, at = np.uint64(lowest_bit(lanes)), np.uint64(state.count)
        lists.keys[q, at], lists.ids[q, at] = keys[lane], ids[lane]
        state.count, lanes = state.count + 1, lanes & (lanes - 1)
    if state.count >= state.prune_at:
        prune(lists, q)


@helper
def offer_slab(lists: Candidates, q: int, keys: Points, ids: Indices) -> None:
    """Offer up to 63 tiles. The least key in each lane sets a first limit."""
    state, least, hits = lists.states[q], load(keys[0], 0), 0
    if state.limit == np.inf and lists.reach <= WIDTH:
        for tile in keys:
            least = where(load(tile, 0) < least, load(tile, 0), least)
        store(lists.keys[q, -WIDTH:], 0, widen(least))  # a list's end is always free
        tighten(lists, q, lists.keys[q, -WIDTH:])
        state.prune_at = max(state.prune_at, 2 * lists.reach)
    limit = fill(np.float32(state.limit))
    for t in range(len(keys)):
        hits |= (bits(limit < load(keys[t], 0)) + 1 < 1 << WIDTH) << t
    while hits:
        t, hits = lowest_bit(hits), hits & (hits - 1)
        offer(lists, q, keys[t], ids[t * WIDTH : (t + 1) * WIDTH])


@helper
def finish(lists: Candidates, q: int) -> None:
    if lists.states[q].count > lists.reach:
        prune(lists, q)


@helper
def merge_runs(keys: Points, ids: Indices, into: int, n: int, run: int) -> None:
    """A pass of merge sort, by key and then id, from the other row into this one."""
    key, row, one = keys[1 - into].view(np.int64), ids[1 - into], np.uint64(1)
    for start in range(0, n, 2 * run):
        middle, end = np.uint64(min(start + run, n)), np.uint64(min(start + 2 * run, n))
        a, b = np.uint64(start), middle
        for at in range(a, end):
            later = key[b] - (row[b] < row[a]) < key[a]  # with no branch to mispredict
            second = np.uint64((a == middle) | (b < end) & later)
            taken = b if second else a
            keys[into, at], ids[into, at] = keys[1 - into, taken], row[taken]
            a, b = a + one - second, b + second


@helper
def sort_runs(keys: Points, ids: Indices, n: int) -> None:
    """Sort each WIDTH of the second row into the first, by counting who goes before."""
    for t in range(-(-n // WIDTH)):
        first, near, rows = t * WIDTH, load(keys[1], t), load(ids[1], t)
        used = (1 << min(WIDTH, n - first)) - 1
        for i in range(np.uint64(first), np.uint64(min(first + WIDTH, n))):
            key, row = fill(keys[1, i]), fill(ids[1, i])
            before = bits(near < key) | ~bits(key < near) & bits(simd.lower(rows, row))
            at = np.uint64(first + simd.count_bits(before & used))
            keys[0, at], ids[0, at] = keys[1, i], ids[1, i]


@kernel
def in_order(lists: Candidates, q: int, count: int, keys: Points, ids: Indices) -> int:
    """Sort the q-th of `count` queries' lists into row 0. Returns how many to read."""
    n, run, into = np.int64(0), np.int64(WIDTH), np.int64(0)  # compiled once
    for part in range(q, len(lists.states), count):
        if not lists.states[part].count:
            return 0
        for i in range(lists.states[part].count):
            keys[1, n], ids[1, n], n = lists.keys[part, i], lists.ids[part, i], n + 1
    sort_runs(keys, ids, n)
    while run < n or into:
        merge_runs(keys, ids, 1 - into, n, run)
        run, into = 2 * run, 1 - into
    while keys[0, n - 1] > keys[0, lists.reach - 1]:
        n -= 1
    return int(n)


@allocating
def room_to_sort(lists: Candidates, count: int) -> tuple[Points, Indices]:
    shape = 2, lists.keys.size // count
    return np.empty(shape), np.empty(shape, np.uint32)
