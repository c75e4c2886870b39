"""Each query's candidates: the rows that may be among its nearest, ties and all.

A row joins the list, unsorted, if its key is within the query's limit. Now and then the
list is pruned, which lowers the limit. A key is a distance, or the prefilter's floor
under one; then the distance is at most `stretch` times the key, plus `slack`.
"""

from typing import Any, NamedTuple

import numpy as np

from byhand.arrays import Indices, Points, Values
from byhand.estimators.kernels.compiling import helper, kernel
from byhand.estimators.kernels.distances import ROW_ID
from byhand.estimators.kernels.simd import WIDTH, bits, lowest_bit

STATE = np.dtype(
    [("limit", float), ("slack", float), ("count", int), ("prune_at", int)]
)
SHELL_GAPS = np.array([510774, 227011, 100894, 44842, 19930, 8858, 3937, 1750, 701, 301, 132, 57, 23, 10, 4, 1])  # fmt: skip


class Candidates(NamedTuple):
    keys: Points
    ids: Indices
    states: np.ndarray  # a count of 0 at the end means that the list overflowed
    spare: Values
    reach: int  # how many neighbours are wanted


def new_candidates(queries: int, reach: int, room: int) -> Candidates:
    states = np.zeros(queries, STATE)
    states["limit"], states["prune_at"] = np.inf, reach
    shape = queries, room + 2 * WIDTH
    return Candidates(
        np.empty(shape), np.empty(shape, ROW_ID), states, np.empty(shape[1]), reach
    )


@helper
def partition(values: Values, low: int, high: int, pivot: float, equal: bool) -> int:
    """Move smaller values to the front, or equal ones, with no branch to mispredict."""
    front = np.uint64(low)
    for i in range(np.uint64(low), np.uint64(high)):
        value = values[i]
        values[i], values[front] = values[front], value
        front += np.uint64(value <= pivot if equal else value < pivot)
    return np.int64(front)


@helper
def quickselect(values: Values, rank: int) -> float:
    """The value that a sort would put at this place."""
    low, high = 0, len(values)
    while True:
        a, b, c = values[low], values[rank], values[high - 1]
        pivot = max(min(a, b), min(max(a, b), c))
        front = partition(values, low, high, pivot, False)
        if rank < front:
            high = front
        elif front > low:
            low = front
        else:
            low = partition(values, low, high, pivot, True)
            if rank < low:
                return pivot


@kernel
def prune(lists: Candidates, q: int, stretch: float) -> None:
    state, keys, ids = lists.states[q], lists.keys[q], lists.ids[q]
    for i in range(state.count):
        lists.spare[i] = keys[i]
    state.limit = (
        quickselect(lists.spare[: state.count], lists.reach - 1) * stretch + state.slack
    )
    kept = np.uint64(0)
    for i in range(np.uint64(state.count)):
        keys[kept], ids[kept] = keys[i], ids[i]
        kept += np.uint64(keys[i] <= state.limit)
    room = len(keys) - WIDTH
    state.count, state.prune_at = kept, min(room, kept + kept // 2 + 1)
    if kept > room - WIDTH:
        state.count, state.limit = 0, -np.inf


@helper
def offer(
    lists: Candidates,
    q: int,
    beyond: Any,
    keys: Values,
    ids: Indices,
    offset: float,
    stretch: float,
) -> None:
    """List a tile's rows, but for the lanes that are beyond the limit."""
    state, lanes = lists.states[q], ~bits(beyond) & ((1 << len(ids)) - 1)
    if not lanes:
        return
    count = np.uint64(state.count)
    while lanes:
        lane = np.uint64(lowest_bit(lanes))
        lists.keys[q, count], lists.ids[q, count] = keys[lane] + offset, ids[lane]
        count, lanes = count + np.uint64(1), lanes & (lanes - 1)
    state.count = count
    if state.count >= state.prune_at:
        prune(lists, q, stretch)


@helper
def sort(lists: Candidates, q: int, by_id: bool) -> None:
    """Shellsort exact keys, and keep the nearest with all that tie with the last."""
    state, keys, ids = lists.states[q], lists.keys[q], lists.ids[q]
    for gap in SHELL_GAPS[0 if state.count > 23 else -1 :]:
        for i in range(gap, state.count):
            key, row, at = keys[i], ids[i], i
            while at >= gap and (
                key < keys[at - gap]
                or (by_id and key == keys[at - gap] and row < ids[at - gap])
            ):
                keys[at], ids[at] = keys[at - gap], ids[at - gap]
                at -= gap
            keys[at], ids[at] = key, row
    while state.count and keys[state.count - 1] > keys[lists.reach - 1]:
        state.count -= 1


@kernel
def finish(lists: Candidates, by_id: bool) -> None:
    for q in range(len(lists.states)):
        sort(lists, q, by_id)
