"""Sorts a query's candidates by key, and equal keys by row id.

It is a merge sort, so `keys` and `ids` have two rows each, and every pass copies from
one to the other. Mispredicted branches would take most of the time, so it avoids them.
"""

from math import ceil

import numpy as np

from ...arrays import Indices, Points
from .. import simd
from ..kernels import allocating, helper, kernel
from ..simd import WIDTH, bits, fill, load
from .candidates import Batch, Candidates


@helper
def sort_runs(keys: Points, ids: Indices, n: int) -> None:
    """Sort each run of WIDTH entries from row 1 into row 0.

    An entry's place in its run is the number of entries that go before it.
    """
    for t in range(ceil(n / WIDTH)):
        first = t * WIDTH
        run_keys = load(keys[1], t)
        run_ids = load(ids[1], t)
        in_use = simd.first_lanes(n - first)
        for i in range(np.uint64(first), np.uint64(min(first + WIDTH, n))):
            key = fill(keys[1, i])
            nearer = bits(run_keys < key)
            no_farther = ~bits(key < run_keys)
            earlier = bits(simd.less_unsigned(run_ids, fill(ids[1, i])))
            before = (nearer | (no_farther & earlier)) & in_use
            place = np.uint64(first + simd.count_bits(before))
            keys[0, place] = keys[1, i]
            ids[0, place] = ids[1, i]


@helper
def merge_runs(keys: Points, ids: Indices, source: int, n: int, run: int) -> None:
    """Merge each two sorted runs of this length, from the source row into the other."""
    target = 1 - source
    # Floats that are not negative are in the same order as their bits, as integers.
    key_bits = keys[source].view(np.int64)
    rows = ids[source]
    for start in range(0, n, 2 * run):
        middle = np.uint64(min(start + run, n))
        end = np.uint64(min(start + 2 * run, n))
        left = np.uint64(start)
        right = middle
        for place in range(left, end):
            # Taking 1 from the key of the earlier row makes it win a tie.
            right_is_earlier = rows[right] < rows[left]
            right_wins = key_bits[right] - right_is_earlier < key_bits[left]
            take_right = np.uint64((left == middle) | ((right < end) & right_wins))
            taken = right if take_right else left
            keys[target, place] = keys[source, taken]
            ids[target, place] = rows[taken]
            left += np.uint64(1) - take_right
            right += take_right


@kernel
def in_order(
    lists: Candidates, q: int, queries: int, keys: Points, ids: Indices
) -> int:
    """Sort all the lists of query q, of this many queries, into row 0 of keys and ids.

    Return how many are as near as the last one wanted, or 0 if a list gave up.
    """
    # With plain constants here, Numba would compile the helpers twice.
    n = np.int64(0)
    run = np.int64(WIDTH)
    source = np.int64(0)
    for part in range(q, len(lists.states), queries):
        if lists.states[part].count == 0:
            return 0
        for i in range(lists.states[part].count):
            keys[1, n] = lists.keys[part, i]
            ids[1, n] = lists.ids[part, i]
            n += 1
    sort_runs(keys, ids, n)
    while run < n or source == 1:  # A last pass may only copy the result to row 0.
        merge_runs(keys, ids, source, n, run)
        run *= 2
        source = 1 - source
    while keys[0, n - 1] > keys[0, lists.reach - 1]:
        n -= 1
    return int(n)


@allocating
def room_to_sort(batch: Batch) -> tuple[Points, Indices]:
    """Make the `keys` and `ids` for `in_order`, long enough for any of the queries."""
    length = batch.lists.keys.size // len(batch.asked)
    return np.empty((2, length)), np.empty((2, length), np.uint32)
