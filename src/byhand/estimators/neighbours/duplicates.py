"""Duplicate rows, label and all, are searched as one row with a count.

So data full of duplicates is faster, not slower. Each row is chained to its next.
"""

from typing import NamedTuple

import numpy as np

from ...arrays import Indices, Points
from ..kernels import helper, kernel
from ..kernels.threads import share

GOLDEN = 0x9E3779B1


class Duplicates(NamedTuple):
    first: Indices
    following: Indices  # or -1
    counts: Indices  # held by the first; 0 for the others


@helper
def mix(word: np.uint32) -> np.uint32:
    word = np.uint32(np.uint32(word ^ np.uint32(word) >> 16) * GOLDEN)
    return np.uint32(word ^ word >> 15)


@kernel
def hash_rows(words: Indices, classes: Indices, hashes: Indices) -> None:
    for i in range(len(words)):
        total = np.uint32(classes[i])
        for j in range(words.shape[1]):
            total = np.uint32(total + mix(words[i, j] + j * GOLDEN))
        hashes[i] = mix(total)


@helper
def same_row(words: Indices, classes: Indices, a: int, b: int) -> bool:
    j = 0
    while j < words.shape[1] and words[a, j] == words[b, j]:
        j += 1
    return j == words.shape[1] and classes[a] == classes[b]


@kernel
def link(words: Indices, classes: Indices, table: Indices, chains: Duplicates) -> None:
    """A hash table holds the latest of each row. `first` comes in as the hashes."""
    first, following, counts = chains
    for i in range(len(words)):
        slot = first[i] & (len(table) - 1)
        while table[slot] >= 0 and not same_row(words, classes, i, table[slot]):
            slot = (slot + 1) & (len(table) - 1)
        previous, table[slot] = table[slot], i
        first[i], following[i], counts[i] = i, -1, 0
        if previous >= 0:
            first[i], following[previous] = first[previous], i
        counts[first[i]] += 1


def find_duplicates(X: Points, classes: Indices) -> Duplicates:
    n, words = len(X), X.view(np.uint32)
    hashes, *_ = chains = Duplicates(*np.empty((3, n), np.int32))
    share(lambda a, b: hash_rows(words[a:b], classes[a:b], hashes[a:b]), n, X.size)
    link(words, classes, np.full(2 << n.bit_length(), -1, np.int32), chains)
    return chains
