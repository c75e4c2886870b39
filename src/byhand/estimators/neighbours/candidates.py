"""Each query's candidates: the rows that may be among its nearest, ties and all.

A row's *key* is its distance, in the metric's own units, or the prefilter's floor for
that. A row joins the list, unsorted, if its key is within the list's *limit*. Now and
then the list is pruned, which lowers the limit. The *reach* is the number of neighbours
that are wanted.
"""

from typing import NamedTuple

import numpy as np

from ...arrays import Indices, Points, Values
from .. import simd
from ..kernels import allocating, helper, kernel
from ..simd import ALL_LANES, WIDTH, bits, fill, load, store

STATE = np.dtype(
    [
        ("limit", float),
        # The limit is the last wanted key times `stretch`, plus `slack`. These allow
        # for the prefilter's error, so for exact keys they are 1 and 0.
        ("stretch", float),
        ("slack", float),
        ("count", int),  # If this ends as 0, the query must be asked again.
        ("prune_at", int),  # the count at which the list is next pruned
    ]
)


class Candidates(NamedTuple):
    """A list for each query or, if threads share the rows, for each part and query."""

    keys: Points
    ids: Indices
    states: np.ndarray  # a STATE for each list
    reach: int
    whole: bool  # whether the reach takes in all of the training set


class Batch(NamedTuple):
    """Some queries whose lists have been filled, and are ready to be read."""

    lists: Candidates
    asked: Indices  # each query's place among all the queries
    leave_out: bool  # whether each query is a training row, and must not find itself
    duplicates: Indices  # the table that duplicates.py describes


@allocating
def new_candidates(count: int, reach: int, room: int, n: int) -> Candidates:
    """Make `count` lists, each with `room` for this many of the n training rows.

    Numba allocates them, since NumPy's large pages would be cleared even if unused.
    """
    # A whole tile may join before the next prune, and the last WIDTH are scratch.
    length = room + 2 * WIDTH
    keys = np.empty((count, length))
    ids = np.empty((count, length), np.uint32)
    states = np.empty(count, STATE)
    return Candidates(keys, ids, states, min(reach, n), reach >= n)


@helper
def clear(lists: Candidates, q: int) -> None:
    """Empty list q, and set it up for exact keys."""
    state = lists.states[q]
    state.limit = np.inf
    state.stretch = 1
    state.slack = 0
    state.count = 0
    state.prune_at = lists.reach


@helper
def select(keys: Values, rank: int) -> float:
    """Return the key that a sort would put at this place, counting from 1.

    As in quickselect, guesses close in on it. But counting needs no branch and no swap.
    """
    low = -np.inf
    high = np.inf
    # Long strides come first. Otherwise, in sorted keys, each one would be a guess.
    for stride in (53, 7, 1):
        for guess in keys[::stride]:
            if (low < guess) & (guess < high):
                at_or_below = 0
                for i in range(len(keys)):
                    at_or_below += keys[i] <= guess
                if at_or_below >= rank:
                    high = guess
                else:
                    low = guess
    return high


@kernel
def tighten(lists: Candidates, q: int, keys: Values) -> None:
    """Lower the limit of list q, given the keys of some different rows."""
    state = lists.states[q]
    last_wanted = select(keys, lists.reach)
    state.limit = min(state.limit, last_wanted * state.stretch + state.slack)


@kernel
def prune(lists: Candidates, q: int) -> None:
    """Lower the limit of list q, and drop the rows that are now beyond it."""
    state = lists.states[q]
    keys = lists.keys[q]
    ids = lists.ids[q]
    tighten(lists, q, keys[: state.count])
    kept = np.uint64(0)
    for i in range(np.uint64(state.count)):
        keys[kept] = keys[i]
        ids[kept] = ids[i]
        kept += np.uint64(keys[i] <= state.limit)
    state.count = kept
    state.prune_at = min(len(keys) - WIDTH, 2 * kept + 1)
    if kept > len(keys) - 2 * WIDTH:
        # There are too many ties to hold. Give up, so that the query is asked again.
        state.count = 0
        state.limit = -np.inf


@helper
def offer(lists: Candidates, q: int, keys: Values, ids: Indices) -> None:
    """Add to list q those of a tile's rows that are within its limit."""
    state = lists.states[q]
    beyond = fill(keys.dtype.type(state.limit)) < load(keys, 0)
    joining = ~bits(beyond) & simd.first_lanes(len(ids))
    while joining:
        lane = np.uint64(simd.lowest_bit(joining))
        joining = simd.without_lowest_bit(joining)
        place = np.uint64(state.count)
        lists.keys[q, place] = keys[lane]
        lists.ids[q, place] = ids[lane]
        state.count += 1
    if state.count >= state.prune_at:
        prune(lists, q)


@helper
def offer_slab(lists: Candidates, q: int, keys: Points, ids: Indices) -> None:
    """Offer list q the float32 keys of a slab of tiles.

    There may be up to 63 tiles, since the integer `promising` has a bit for each.
    """
    state = lists.states[q]
    if state.limit == np.inf and lists.reach <= WIDTH:
        # The least key in each lane gives WIDTH different rows, and so a first limit.
        least = load(keys[0], 0)
        for tile in keys:
            least = simd.minimum(load(tile, 0), least)
        scratch = lists.keys[q, -WIDTH:]
        store(scratch, 0, simd.widen(least))
        tighten(lists, q, scratch)
        state.prune_at = max(state.prune_at, 2 * lists.reach)

    # Few tiles have a row within the limit, so first mark those, with a bit for each.
    limit = fill(np.float32(state.limit))
    promising = 0
    for t in range(len(keys)):
        beyond = bits(limit < load(keys[t], 0))
        any_within = beyond != ALL_LANES
        promising |= any_within << t
    while promising:
        t = simd.lowest_bit(promising)
        promising = simd.without_lowest_bit(promising)
        offer(lists, q, keys[t], ids[t * WIDTH : (t + 1) * WIDTH])


@helper
def finish(lists: Candidates, q: int) -> None:
    """Prune list q for the last time, once every row has been offered."""
    if lists.states[q].count > lists.reach:
        prune(lists, q)
