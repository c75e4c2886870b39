"""A labelled training set, which is indexed only once there are enough queries.

At first it is searched by brute force, as given. When that has cost as much as indexing
would, duplicate rows are merged. Later, with few features, a k-d tree is tried. No
result depends on which stage has been reached.
"""

from functools import cached_property
from math import ceil
from typing import Any, NamedTuple

import numpy as np

from ...arrays import Indices, Points
from ..distances import MANHATTAN, SQUARED
from ..threads import share
from ..validation import in_range
from .brute import FEW_QUERIES, BruteForce
from .candidates import Batch
from .duplicates import BACK, find_duplicates, unfold
from .kdtree import MOST_TREE_FEATURES, KDTree
from .voting import Ballot, poll_all

BATCH_ENTRIES = 1_200_000  # the most candidates that are held at once
BATCH_CYCLES = 2e9  # Brute force notices Ctrl-C only between batches.
QUERIES_PER_PASS = 16  # Just reading the rows costs as much as this many queries.
PAIRS_TO_MERGE = 1e6  # Look for duplicates after this many pairs of a query and a row.
TREE_CYCLES = 200  # to build the tree, for each row
GROWTH = 8  # A query that is asked again gets a list this many times as long.


class Stage(NamedTuple):
    """One way to search the training set."""

    duplicates: Indices  # the table that duplicates.py describes
    finder: BruteForce | KDTree


class Index:
    """Answers queries. If they are None, each training row asks about the others."""

    def __init__(self, X: Points, classes: Indices, manhattan: bool) -> None:
        self.X = in_range(X, copy=True)
        self.classes = classes.astype(np.int32)
        self.n_classes = int(classes.max()) + 1
        self.manhattan = manhattan
        self.metric = MANHATTAN if manhattan else SQUARED
        self.asked = 0  # the work so far, counted in queries

    @cached_property
    def as_given(self) -> Stage:
        """The first stage, which is brute force on every row."""
        ids = np.arange(len(self.X), dtype=np.uint32)
        no_duplicates = np.zeros((3, len(ids)), np.int32)
        return Stage(no_duplicates, BruteForce(self.X, ids, self.metric))

    @cached_property
    def merged(self) -> Stage:
        """The second stage, which is brute force on the distinct rows."""
        duplicates = find_duplicates(self.X, self.classes)
        distinct = np.flatnonzero(duplicates[BACK] == 0).astype(np.uint32)
        return Stage(duplicates, BruteForce(self.X, distinct, self.metric))

    @cached_property
    def tree(self) -> Stage:
        """The third stage, which is a k-d tree of the distinct rows."""
        duplicates, brute = self.merged
        return Stage(duplicates, KDTree(self.X, brute.ids, self.metric))

    def prepare(self, queries: int) -> Stage:
        """Count this many more queries, and return the stage that suits the total."""
        self.asked += queries + QUERIES_PER_PASS
        if self.asked < FEW_QUERIES or self.asked * len(self.X) < PAIRS_TO_MERGE:
            return self.as_given
        brute = self.merged.finder
        tree_is_repaid = self.asked * brute.cycles > TREE_CYCLES * len(brute.ids)
        if not tree_is_repaid or self.X.shape[1] > MOST_TREE_FEATURES:
            return self.merged
        return self.tree if self.tree.finder.cycles < brute.cycles else self.merged

    def ask(self, X: Points | None, k: int, read: Any, *answers: Any) -> None:
        """Find each query's candidates, and have the kernel `read` fill the answers.

        Where a list proves too short, that query is asked again with a longer one.
        """
        leave_out = X is None
        queries = self.X if X is None else X
        reach = k + 1 if leave_out else k
        duplicates, finder = self.prepare(len(queries))
        # Queries that are near each other find a tree's tiles still in the cache.
        order = queries[:, 0].argsort()
        waiting = [(order, reach, 2 * reach + finder.room_for_ties)]
        while waiting:
            asked, reach, room = waiting.pop()
            room = min(room, len(finder.ids))
            # However large the training set, a dozen queries share each pass over it.
            most = 12 + min(BATCH_ENTRIES // room, int(BATCH_CYCLES / finder.cycles))
            if len(asked) > most:
                parts = np.array_split(asked, ceil(len(asked) / most))
                waiting += [(part, reach, room) for part in parts]
                continue
            points = queries.take(asked, axis=0).astype(float, copy=False)
            lists = finder.search(points, reach, room)
            batch = Batch(lists, asked, leave_out, duplicates)
            cycles = 100 * reach * len(asked)
            any_too_short = share(read, len(asked), cycles, batch, *answers)
            if any_too_short:
                too_short = lists.states["count"][: len(asked)] == 0
                waiting.append((asked[too_short], GROWTH * reach, GROWTH * room))

    def vote(
        self, X: Points | None, ks: list[int], by_distance: bool, with_shares: bool
    ) -> Ballot:
        """Find the winner at each of the rising ks, and any shares at the last."""
        n = len(self.X if X is None else X)
        ballot = Ballot(
            classes=self.classes,
            n_classes=self.n_classes,
            ks=np.array(ks, np.intp),
            by_distance=by_distance,
            keys_are_squares=not self.manhattan,
            winners=np.empty((n, len(ks)), np.int32),
            shares=np.zeros((n, self.n_classes if with_shares else 0)),
        )
        self.ask(X, int(ks[-1]), poll_all, ballot)
        return ballot

    def nearest(self, X: Points | None, k: int) -> tuple[Points, Indices]:
        """Return the distances and ids of exactly k neighbours for each query."""
        n = len(self.X if X is None else X)
        distances = np.empty((n, k))
        ids = np.empty((n, k), np.intp)
        self.ask(X, k, unfold, distances, ids)
        if not self.manhattan:
            np.sqrt(distances, out=distances)
        return distances, ids
