"""Rows that repeat one another, label and all, are searched as one row with a count.

So data full of duplicates is faster, not slower. Each row is chained to its next copy.
"""

import numpy as np

from byhand.arrays import Indices, Points
from byhand.estimators.compiling import helper, kernel
from byhand.estimators.voting import UNDECIDED, shell_end


@helper
def hash_row(words: Indices, label: int) -> np.uint64:
    code, half = np.uint64(label), np.uint64(32)
    for word in words:
        code = (code ^ word ^ (word >> half)) * np.uint64(0x9E3779B97F4A7C15)
        code ^= code >> half
    return code


@helper
def same_row(words: Indices, classes: Indices, a: int, b: int) -> bool:
    same = classes[a] == classes[b]
    for j in range(words.shape[1]):
        same &= words[a, j] == words[b, j]
    return same


@kernel
def link(words: Indices, classes: Indices, table: Indices, chains: Indices) -> None:
    """For each row: its first copy, its next, and on the first, their number."""
    first, following, count = chains[0], chains[1], chains[2]
    mask = np.uint64(len(table) - 1)
    for i in range(len(words)):
        slot = hash_row(words[i], classes[i]) & mask
        while table[slot] >= 0 and not same_row(words, classes, i, table[slot]):
            slot = (slot + np.uint64(1)) & mask
        previous, table[slot] = table[slot], i
        first[i], following[i], count[i] = i, -1, 0
        if previous >= 0:
            first[i], following[previous] = first[previous], i
        count[first[i]] += 1


def chain(X: Points, classes: Indices) -> Indices:
    chains = np.empty((3, len(X)), np.int32)
    table = np.full(2 << len(X).bit_length(), -1, np.int32)
    link(X.view(np.uint64), classes, table, chains)
    return chains


@kernel
def unfold(
    lists: tuple,
    own: Indices,
    following: Indices,
    nearest: Points,
    names: Indices,
    done: np.ndarray,
) -> None:
    """Neighbours as row numbers, less the query's own. On a tie, the earlier row."""
    distances, ids, whole = lists
    for q in range(len(done)):
        start, end, listed = 0, shell_end(distances[q], 0, whole), 0
        while listed < names.shape[1] and end != UNDECIDED:
            best = start
            for i in range(start, end):
                if ids[q, best] < 0 or 0 <= ids[q, i] < ids[q, best]:
                    best = i
            row = ids[q, best]
            if row < 0:  # every chain in this shell is used up
                start, end = end, shell_end(distances[q], end, whole)
                continue
            ids[q, best] = following[row]
            nearest[q, listed], names[q, listed] = distances[q, best], row
            listed += row != own[q]
        done[q] = end != UNDECIDED
