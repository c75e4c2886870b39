"""Duplicate rows, label and all, are searched as one row with a count.

So data full of duplicates is faster, not slower. Each row is chained to its next.
"""

from typing import NamedTuple

import numpy as np

from byhand.arrays import Indices, Points
from byhand.estimators.kernels.compiling import helper, kernel
from byhand.estimators.kernels.threads import share
from byhand.estimators.neighbours.candidates import Candidates

GOLDEN, HALF = np.uint64(0x9E3779B97F4A7C15), np.uint64(32)


class Duplicates(NamedTuple):
    first: Indices
    following: Indices  # or -1
    count: Indices  # held by the first; 0 for the others


@helper
def mix(word: np.uint64) -> np.uint64:
    word = (word ^ (word >> HALF)) * GOLDEN
    return word ^ (word >> HALF)


@kernel
def hash_rows(words: Indices, classes: Indices, hashes: Indices) -> None:
    for i in range(len(words)):
        total = np.uint64(classes[i])
        for j in range(words.shape[1]):
            total += mix(words[i, j] + np.uint64(j) * GOLDEN)
        hashes[i] = mix(total)


@helper
def same_row(words: Indices, classes: Indices, a: int, b: int) -> bool:
    same = classes[a] == classes[b]
    for j in range(words.shape[1]):
        same &= words[a, j] == words[b, j]
    return same


@kernel
def link(
    words: Indices,
    classes: Indices,
    hashes: Indices,
    table: Indices,
    chains: Duplicates,
) -> None:
    first, following, count = chains
    mask = np.uint64(len(table) - 1)
    for i in range(len(words)):
        slot = hashes[i] & mask
        while table[slot] >= 0 and not (
            hashes[i] == hashes[table[slot]] and same_row(words, classes, i, table[slot])
        ):
            slot = (slot + np.uint64(1)) & mask
        previous = table[slot]
        table[slot], first[i], following[i], count[i] = i, i, -1, 0
        if previous >= 0:
            first[i], following[previous] = first[previous], i
        count[first[i]] += 1


def find_duplicates(X: Points, classes: Indices) -> Duplicates:
    n, words = len(X), X.view(f"u{X.itemsize}")
    hashes, chains = np.empty(n, np.uint32), Duplicates(*np.empty((3, n), np.int32))
    share(lambda a, b: hash_rows(words[a:b], classes[a:b], hashes[a:b]), n, 2 * X.size)
    link(words, classes, hashes, np.full(2 << n.bit_length(), -1, np.int32), chains)
    return chains


@kernel
def unfold(
    lists: Candidates,
    queries: Indices,
    own: Indices,
    following: Indices,
    nearest: Points,
    row_ids: Indices,
) -> None:
    """Neighbours one by one, less the query's own row. On a tie, the earlier row."""
    for q, query in enumerate(queries):
        keys, ids, count = lists.keys[q], lists.ids[q], lists.states[q].count
        front = listed = 0
        while front < count and listed < row_ids.shape[1]:
            row = ids[front]
            nearest[query, listed], row_ids[query, listed] = keys[front], row
            listed += row != own[q]
            row = following[row]
            if row < 0:
                front += 1
                continue
            at = front  # the next duplicate takes its turn among the equally near
            while at + 1 < count and keys[at + 1] == keys[at] and ids[at + 1] < row:
                ids[at], at = ids[at + 1], at + 1
            ids[at] = row
