"""Each query's candidates: the rows that may be among its nearest, ties and all.

A row joins the list, unsorted, if its key is within the query's limit. Now and then the
list is pruned, which lowers the limit. A key is a distance, or the prefilter's floor
for one. The limit is then the last wanted key times `stretch`, plus `slack`.
"""

from typing import NamedTuple

import numpy as np

from ...arrays import Indices, Points, Values
from ..kernels import helper, kernel
from ..kernels.simd import WIDTH, bits, fill, load, lowest_bit

FIELDS = "limit", "stretch", "slack", "count", "prune_at"
STATE = np.dtype(list(zip(FIELDS, [float, float, float, int, int], strict=True)))


class Candidates(NamedTuple):
    keys: Points
    ids: Indices
    states: np.ndarray  # a final count of 0 means: ask again, for a longer list
    spare: Values
    reach: int  # how many neighbours are wanted
    whole: bool  # is that all of the training set?


def new_candidates(count: int, reach: int, room: int, n: int) -> Candidates:
    states, width, reach = np.empty(count, STATE), room + 2 * WIDTH, min(reach, n)
    states[:] = np.inf, 1, 0, 0, reach
    keys, ids = np.empty((count, width)), np.empty((count, width), np.uint32)
    return Candidates(keys, ids, states, np.empty(width), reach, reach == n)


@helper
def partition(values: Values, low: int, high: int, pivot: float, equal: bool) -> int:
    """Move smaller values to the front, or equal ones, with no branch to mispredict."""
    front = np.uint64(low)
    for i in range(np.uint64(low), np.uint64(high)):
        value = values[i]
        values[i], values[front] = values[front], value
        front += np.uint64(value <= pivot if equal else value < pivot)
    return int(np.int64(front))


@helper
def quickselect(values: Values, rank: int) -> float:
    """The value that a sort would put at this place."""
    low, high = 0, len(values)
    while True:
        a, b, c = values[low], values[rank], values[high - 1]
        pivot = max(min(a, b), min(max(a, b), c))
        front = partition(values, low, high, pivot, False)
        if front == low:  # the pivot is the least, so split off its equals
            front = partition(values, low, high, pivot, True)
            if rank < front:
                return pivot
        low, high = (low, front) if rank < front else (front, high)


@kernel
def prune(lists: Candidates, q: int) -> None:
    state, keys, ids = lists.states[q], lists.keys[q], lists.ids[q]
    for i in range(state.count):
        lists.spare[i] = keys[i]
    last = quickselect(lists.spare[: state.count], lists.reach - 1)
    state.limit, kept = last * state.stretch + state.slack, np.uint64(0)
    for i in range(np.uint64(state.count)):
        keys[kept], ids[kept] = keys[i], ids[i]
        kept += np.uint64(keys[i] <= state.limit)
    state.count, state.prune_at = kept, min(len(keys) - WIDTH, kept + kept // 2 + 1)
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


@kernel
def prune_all(lists: Candidates) -> None:
    for q, state in enumerate(lists.states):
        if state.count > lists.reach:
            prune(lists, q)


def in_order(lists: Candidates) -> Candidates:
    """The finished lists, nearest first."""
    prune_all(lists)
    counts = lists.states["count"][:, None]
    keys = lists.keys[:, : counts.max()]
    keys[np.arange(keys.shape[1]) >= counts] = np.inf
    order = keys.argsort()
    order += np.arange(0, lists.keys.size, lists.keys.shape[1])[:, None]
    return lists._replace(keys=lists.keys.take(order), ids=lists.ids.take(order))
