"""A labelled training set, which is indexed as far as the queries so far repay.

First duplicate rows are merged, so that data full of them is faster, not slower.
Then, with few features, a k-d tree is tried.
"""

from functools import cached_property
from typing import Any

import numpy as np

from ...arrays import Indices, Points
from ..distances import MANHATTAN, SQUARED
from ..threads import share
from ..validation import in_range
from .brute import FEW_QUERIES, BruteForce
from .duplicates import BACK, find_duplicates, unfold
from .kdtree import MOST_TREE_FEATURES, KDTree
from .voting import Ballot, poll_all

BATCH_ENTRIES = 1_200_000  # the most candidates held at once
BATCH_CYCLES = 2e9  # brute force notices Ctrl-C only between batches
TREE_CYCLES = 200  # to build it, for each row


class Index:
    """Wherever the queries X are None, each training row asks about all the others."""

    def __init__(self, X: Points, classes: Indices, manhattan: bool) -> None:
        self.X, self.manhattan, self.asked = in_range(X, copy=True), manhattan, 0
        self.classes, self.n_classes = classes.astype(np.int32), int(classes.max()) + 1
        self.metric = MANHATTAN if manhattan else SQUARED

    @cached_property
    def as_given(self) -> tuple[Indices, BruteForce]:
        ids = np.arange(len(self.X), dtype=np.uint32)
        return np.zeros((3, len(ids)), np.int32), BruteForce(self.X, ids, self.metric)

    @cached_property
    def merged(self) -> tuple[Indices, BruteForce]:
        duplicates = find_duplicates(self.X, self.classes)
        distinct = np.flatnonzero(duplicates[BACK] == 0).astype(np.uint32)
        return duplicates, BruteForce(self.X, distinct, self.metric)

    @cached_property
    def tree(self) -> KDTree:
        return KDTree(self.X, self.merged[1].ids, self.metric)

    def prepare(self, queries: int) -> tuple[Indices, BruteForce | KDTree]:
        """Take a step once brute force has cost as much. No result depends on it."""
        self.asked += queries + 16  # a pass over the rows costs as much as 16 queries
        if self.asked < FEW_QUERIES or self.asked * len(self.X) < 1e6:
            return self.as_given
        duplicates, brute = self.merged
        repaid = self.asked * brute.cycles > TREE_CYCLES * len(brute.ids)
        if repaid and self.X.shape[1] <= MOST_TREE_FEATURES:
            return duplicates, self.tree if self.tree.cycles < brute.cycles else brute
        return self.merged

    def ask(self, X: Points | None, k: int, read: Any, answers: tuple) -> None:
        """Have `read` fill the answers, from ever longer lists until all will do."""
        queries, k = (self.X, k + 1) if X is None else (X, k)
        duplicates, finder = self.prepare(len(queries))
        # Queries that are near each other find a tree's tiles still in the cache.
        waiting = [(queries[:, 0].argsort(), k, 2 * k + finder.room_for_ties)]
        while waiting:
            rows, reach, room = waiting.pop()
            room = min(room, len(finder.ids))
            step = min(BATCH_ENTRIES // room, int(BATCH_CYCLES / finder.cycles)) + 12
            if len(rows) > step:
                parts = np.array_split(rows, -(-len(rows) // step))
                waiting += [(some, reach, room) for some in parts]
                continue
            block = queries.take(rows, axis=0).astype(float, copy=False)
            lists = finder.search(block, reach, room)
            batch = lists, rows, X is None, duplicates
            if share(read, len(rows), 100 * reach * len(rows), batch, answers):
                again = rows[lists.states["count"][: len(rows)] == 0]
                waiting.append((again, 8 * reach, 8 * room))

    def vote(self, X: Points | None, ks: list[int], weigh: bool, tally: bool) -> Ballot:
        """The winner at each of the rising ks and, if asked, the shares at the last."""
        n, width = len(self.X if X is None else X), self.n_classes
        power = (1.0 if self.manhattan else 0.5) if weigh else 0.0
        blanks = np.empty((n, len(ks)), np.int32), np.zeros((n, width if tally else 0))
        ballot = Ballot(self.classes, width, np.array(ks, np.intp), power, *blanks)
        self.ask(X, int(ks[-1]), poll_all, ballot)
        return ballot

    def nearest(self, X: Points | None, k: int) -> tuple[Points, Indices]:
        """The distances and row ids of exactly k neighbours; on a tie, the earlier."""
        n = len(self.X if X is None else X)
        keys, ids = found = np.empty((n, k)), np.empty((n, k), np.intp)
        self.ask(X, k, unfold, found)
        return keys if self.manhattan else np.sqrt(keys, out=keys), ids
