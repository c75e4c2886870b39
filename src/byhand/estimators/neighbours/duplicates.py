"""Duplicate rows, label and all, are searched as one row with a count."""

import numpy as np

from ...arrays import Indices, Points
from ..kernels import kernel
from ..threads import parallel
from .candidates import in_order, room_to_sort

# For each row: how far back the first like it is, how far ahead the next, and for the
# first, how many follow. So zeros stand for rows that all differ.
BACK, AHEAD, OTHERS = range(3)


@kernel
def link(
    words: Indices, classes: Indices, salts: Indices, table: Indices, chains: Indices
) -> None:
    """A hash table holds the latest row in each slot. A collision leaves rows apart."""
    (back, ahead, others), width = chains, words.shape[1]
    for i in range(len(words)):
        total, j = np.uint64(classes[i]) * salts[-1], 0
        for column in range(width):
            total += words[i, column] * salts[column]
        slot = (total >> np.uint64(32)) * np.uint64(len(table)) >> np.uint64(32)
        previous, table[slot] = table[slot], i
        while previous >= 0 and j < width and words[i, j] == words[previous, j]:
            j += 1
        if j == width and classes[i] == classes[previous]:
            back[i], ahead[previous] = back[previous] + i - previous, i - previous
            others[i - back[i]] += 1


def find_duplicates(X: Points, classes: Indices) -> Indices:
    table = np.full(2 * len(X) + 1024, -1, np.int32)
    duplicates = np.zeros((3, len(X)), np.int32)
    salts = np.random.PCG64(0).random_raw(2 * X.shape[1] + 1)
    link(X.view(np.uint32), classes, salts, table, duplicates)
    return duplicates


@parallel
def unfold(a: int, b: int, batch: tuple, found: tuple) -> int:
    """Neighbours one by one, duplicates and all. Returns 1 if a list was too short."""
    (lists, asked, leave_out, duplicates), (keys, ids), again = batch, found, 0
    sorted_keys, sorted_ids = room_to_sort(lists, len(asked))
    near, rows = sorted_keys[0], sorted_ids[0]
    for q, query in enumerate(asked[a:b], a):
        end = in_order(lists, q, len(asked), sorted_keys, sorted_ids)
        lists.states[q].count, again, front, listed = end, again | (end == 0), 0, 0
        while front < end and listed < ids.shape[1]:
            keys[query, listed], ids[query, listed] = near[front], rows[front]
            listed += not (leave_out and rows[front] == query)
            row, at = rows[front] + duplicates[AHEAD, rows[front]], front
            if row == rows[front]:
                front += 1
                continue
            # The next duplicate takes its turn among the equally near.
            while at + 1 < end and near[at + 1] == near[at] and rows[at + 1] < row:
                rows[at], at = rows[at + 1], at + 1
            rows[at] = row
    return again
