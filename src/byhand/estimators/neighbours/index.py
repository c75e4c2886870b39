"""A labelled training set, which is indexed as far as the queries so far repay.

First duplicate rows, label and all, become one row with a count, so that data full of
duplicates is faster, not slower. Then, with few features, a k-d tree is tried.
"""

from collections.abc import Callable
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from ...arrays import Indices, Points
from ..distances import MANHATTAN, SQUARED
from ..kernels import kernel, parallel_map
from ..validation import in_range
from .brute import BruteForce
from .candidates import Candidates, in_order, new_candidates
from .kdtree import KDTree
from .voting import UNDECIDED, Ballot, Tally, Voters, poll_all

BLOCK_ENTRIES = 450_000  # the most candidates held at once
FEW_QUERIES = 64  # fewer repay no search for duplicates, nor a thread to themselves
MOST_TREE_FEATURES = 15
TREE_CYCLES = 200  # to build it, for each row


class Duplicates(NamedTuple):
    first: Indices
    following: Indices  # or -1
    counts: Indices  # held by the first; 0 for the others


@kernel
def link(
    words: Indices, classes: Indices, salts: Indices, table: Indices, chains: Duplicates
) -> None:
    """A hash table holds the latest row in each slot. A collision leaves rows apart."""
    (first, following, counts), width = chains, words.shape[1]
    for i in range(len(words)):
        total, j = np.uint64(classes[i]) * salts[-1], 0
        for column in range(width):
            total += words[i, column] * salts[column]
        slot = (total >> np.uint64(32)) * np.uint64(len(table)) >> np.uint64(32)
        previous, table[slot] = table[slot], i
        while previous >= 0 and j < width and words[i, j] == words[previous, j]:
            j += 1
        if j == width and classes[i] == classes[previous]:
            first[i], following[previous], counts[i] = first[previous], i, 0
            counts[first[i]] += 1


@kernel
def unfold(
    lists: Candidates, own: Indices, following: Indices, keys: Points, ids: Indices
) -> None:
    """Neighbours one by one, duplicates and all, less the query's own row."""
    for q, state in enumerate(lists.states):
        near, rows, end, front, listed = lists.keys[q], lists.ids[q], state.count, 0, 0
        while front < end and listed < ids.shape[1]:
            keys[q, listed], ids[q, listed] = near[front], rows[front]
            listed += rows[front] != own[q]
            row, at = following[rows[front]], front
            if row < 0:
                front += 1
                continue
            # The next duplicate takes its turn among the equally near.
            while at + 1 < end and near[at + 1] == near[at] and rows[at + 1] < row:
                rows[at], at = rows[at + 1], at + 1
            rows[at] = row


class Index:
    """Wherever the queries X are None, each training row asks about all the others."""

    def __init__(self, X: Points, classes: Indices, manhattan: bool) -> None:
        self.X, self.manhattan, self.asked = in_range(X, copy=True), manhattan, 0
        self.classes, self.n_classes = classes.astype(np.int32), int(classes.max()) + 1
        self.metric = MANHATTAN if manhattan else SQUARED

    @cached_property
    def as_given(self) -> tuple[Duplicates, BruteForce]:
        ids = np.arange(len(self.X), dtype=np.int32)
        alone = Duplicates(ids, np.full_like(ids, -1), np.ones_like(ids))
        return alone, BruteForce(self.X, ids.view(np.uint32), self.metric)

    @cached_property
    def merged(self) -> tuple[Duplicates, BruteForce]:
        duplicates = Duplicates(*np.array(self.as_given[0]))
        table = np.full(2 * len(self.X) + 1024, -1, np.int32)
        salts = np.random.PCG64(0).random_raw(2 * self.X.shape[1] + 1)
        link(self.X.view(np.uint32), self.classes, salts, table, duplicates)
        distinct = duplicates.counts.nonzero()[0].astype(np.uint32)
        return duplicates, BruteForce(self.X, distinct, self.metric)

    @cached_property
    def tree(self) -> KDTree:
        return KDTree(self.X, self.merged[1].ids, self.metric)

    def prepare(self, queries: int) -> tuple[Duplicates, BruteForce | KDTree]:
        """Take a step once brute force has cost as much. No result depends on it."""
        self.asked += queries + 16  # a pass over the rows costs as much as 16 queries
        if self.asked < FEW_QUERIES or self.asked * len(self.X) < 1e6:
            return self.as_given
        duplicates, brute = self.merged
        repaid = self.asked * brute.cycles > TREE_CYCLES * len(brute.ids)
        if repaid and self.X.shape[1] <= MOST_TREE_FEATURES:
            return duplicates, self.tree if self.tree.cycles < brute.cycles else brute
        return self.merged

    def ask(self, queries: Points, k: int, read: Callable) -> None:
        """Hand `read` ever longer lists, and their queries' ids, until all will do."""
        duplicates, finder = self.prepare(count := len(queries))
        n, cycles = len(finder.ids), (count + 16) * (finder.cycles + 200 * (k + 5))
        # Threads share the queries or, if those are few, brute force's training rows.
        by_rows = count < FEW_QUERIES and isinstance(finder, BruteForce)

        def search(block: Points, reach: int, room: int, a: int, b: int) -> Candidates:
            lists = new_candidates(len(block), reach, room, n)
            finder.search(block, lists, slice(a, b))
            return lists

        def resolve(rows: Indices, reach: int, room: int) -> None:
            step = max(6, BLOCK_ENTRIES // (room := min(room, n)))
            for some in (rows[at : at + step] for at in range(0, len(rows), step)):
                work = partial(search, np.asarray(queries[some], float), reach, room)
                lists = in_order(parallel_map(work, n, cycles * by_rows, most=n))
                read(lists, some, duplicates)
                resolve(some[lists.states["count"] == 0], 8 * reach, 8 * room)

        # Queries that are near each other find a tree's tiles still in the cache.
        order, room = queries[:, 0].argsort(), 2 * k + finder.room_for_ties
        shared = 0 if by_rows else cycles
        parallel_map(lambda a, b: resolve(order[a:b], k, room), count, shared, 1024)

    def vote(self, X: Points | None, ks: Indices, weigh: bool, tally: bool) -> Ballot:
        """The winner at each of the rising ks and, if asked, the votes at the last."""
        n = len(points := self.X if X is None else X)
        power = (1.0 if self.manhattan else 0.5) if weigh else 0.0
        winners, width = np.empty((n, len(ks)), np.int32), self.n_classes
        votes = np.empty((n, width if tally else 0))

        def read(lists: Candidates, rows: Indices, duplicates: Duplicates) -> None:
            ids = np.minimum(lists.ids, len(self.X) - 1)  # spare places hold anything
            classes, counts = self.classes.take(ids), duplicates.counts.take(ids)
            if X is None:
                counts -= ids == duplicates.first[rows, None]
            part = Ballot(ks, power, winners[rows], np.zeros((len(rows), len(votes.T))))
            voters = Voters(lists.keys, classes, counts, lists.whole)
            blank = Tally(np.zeros(width), *np.zeros((3, width + 1), int))
            poll_all(voters, lists.states["count"].copy(), part, blank)
            winners[rows], votes[rows] = part.winners, part.votes
            lists.states["count"][(part.winners == UNDECIDED).any(axis=1)] = 0

        self.ask(points, int(ks[-1]) + (X is None), read)
        return Ballot(ks, power, winners, votes)

    def nearest(self, X: Points | None, k: int) -> tuple[Points, Indices]:
        """The distances and row ids of exactly k neighbours; on a tie, the earlier."""
        n = len(points := self.X if X is None else X)
        keys, ids = np.empty((n, k)), np.empty((n, k), np.intp)

        def read(lists: Candidates, rows: Indices, duplicates: Duplicates) -> None:
            shells = (lists.keys != np.roll(lists.keys, 1, axis=1)).cumsum(axis=1)
            lists.ids[:] = np.sort(shells << 32 | lists.ids)  # the low half is the id
            own = rows if X is None else np.full(len(rows), -1)
            found = keys[rows], ids[rows]
            unfold(lists, own, duplicates.following, *found)
            keys[rows], ids[rows] = found

        self.ask(points, k + (X is None), read)
        return keys if self.manhattan else np.sqrt(keys, out=keys), ids
