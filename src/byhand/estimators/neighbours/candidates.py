"""Each query's candidates: the rows that may be among its nearest, ties and all.

A row joins the list, unsorted, if its key is within the query's limit. Now and then the
list is pruned, which lowers the limit. A key is a distance, or the prefilter's floor
for one. The limit is then the last wanted key times `stretch`, plus `slack`.
"""

from typing import NamedTuple

import numpy as np

from ...arrays import Indices, Points, Values
from ..kernels import helper, kernel
from ..simd import WIDTH, bits, fill, load, lowest_bit, store, where, widen

FIELDS = "limit", "stretch", "slack", "count", "prune_at"
STATE = np.dtype(list(zip(FIELDS, [float, float, float, int, int], strict=True)))


class Candidates(NamedTuple):
    keys: Points
    ids: Indices
    states: np.ndarray  # a final count of 0 means: ask again, for a longer list
    reach: int  # how many neighbours are wanted
    whole: bool  # is that all of the training set?


def new_candidates(count: int, reach: int, room: int, n: int) -> Candidates:
    states, width, reach = np.empty(count, STATE), room + 2 * WIDTH, min(reach, n)
    states[:] = np.inf, 1, 0, 0, reach
    keys, ids = np.empty((count, width)), np.empty((count, width), np.uint32)
    return Candidates(keys, ids, states, reach, reach == n)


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
    """Offer many tiles. The least key in each lane may lower the limit beforehand."""
    state, least, tiles = lists.states[q], load(keys[0], 0), -(-len(ids) // WIDTH)
    for t in range(1, tiles):
        least = where(load(keys[t], 0) < least, load(keys[t], 0), least)
    beyond = bits(fill(np.float32(state.limit)) < least)
    if not beyond and lists.reach <= WIDTH:
        store(lists.keys[q, -WIDTH:], 0, widen(least))  # a list's end is always free
        tighten(lists, q, lists.keys[q, -WIDTH:])
        state.prune_at = max(state.prune_at, 2 * lists.reach)
    for t in range(tiles if beyond + 1 < 1 << WIDTH else 0):
        offer(lists, q, keys[t], ids[t * WIDTH : (t + 1) * WIDTH])


@kernel
def prune_all(lists: Candidates) -> None:
    for q, state in enumerate(lists.states):
        if state.count > lists.reach:
            prune(lists, q)


def in_order(parts: list[Candidates]) -> Candidates:
    """The finished lists, nearest first, from those for each part of the rows."""
    counts = np.array([part.states["count"] for part in parts]).T
    lists, width = parts[0], max(counts.max(), parts[0].reach)
    keys = np.concatenate([part.keys[:, :width] for part in parts], axis=1)
    ids = np.concatenate([part.ids[:, :width] for part in parts], axis=1)
    np.putmask(keys, np.arange(width) >= counts[:, :, None], np.inf)
    order = keys.argsort()
    order += np.arange(0, keys.size, keys.shape[1])[:, None]
    keys, ids = keys.take(order), ids.take(order)
    near = (keys <= keys[:, lists.reach - 1, None]).sum(axis=1)
    lists.states["count"] = near * counts.all(axis=1)
    return lists._replace(keys=keys, ids=ids)
