"""A labelled training set, ready to be searched."""

from collections.abc import Callable

import numpy as np

from ...arrays import Indices, Points
from ..kernels import kernel
from ..kernels.distances import MANHATTAN, SQUARED
from ..kernels.threads import share
from .brute import BruteForce
from .candidates import Candidates, in_order, new_candidates
from .duplicates import find_duplicates
from .kdtree import KDTree
from .voting import UNDECIDED, Ballot, Tally, Voters, poll_all

BLOCK_ENTRIES = 2**19  # the most candidates held at once
MOST_TREE_FEATURES = 15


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
        self.X, self.manhattan = np.empty_like(X), manhattan
        share(lambda a, b: np.copyto(self.X[a:b], X[a:b]), len(X), X.size)
        self.classes, self.n_classes = classes.astype(np.int32), int(classes.max()) + 1
        self.duplicates = find_duplicates(self.X, self.classes)
        distinct = self.duplicates.counts.nonzero()[0].astype(np.uint32)
        self.n_distinct, metric = len(distinct), MANHATTAN if manhattan else SQUARED
        self.finder: KDTree | BruteForce = BruteForce(self.X, distinct, metric)
        if X.shape[1] <= MOST_TREE_FEATURES:
            tree = KDTree(self.X, distinct, metric)
            self.finder = tree if tree.cycles < self.finder.cycles else self.finder

    def ask(self, queries: Points, k: int, read: Callable) -> None:
        """Hand `read` ever longer lists, and their queries' ids, until all will do."""

        def resolve(rows: Indices, reach: int, room: int) -> None:
            room = min(room, self.n_distinct)
            for start in range(0, len(rows), step := max(6, BLOCK_ENTRIES // room)):
                some = rows[start : start + step]
                lists = new_candidates(len(some), reach, room, self.n_distinct)
                self.finder.search(np.asarray(queries.take(some, 0), float), lists)
                read(in_order(lists), some)
                resolve(some[lists.states["count"] == 0], 8 * reach, 8 * room)

        order, room = self.finder.order(queries), 2 * k + self.finder.room_for_ties
        cycles = len(order) * (self.finder.cycles + 200 * k)
        share(lambda a, b: resolve(order[a:b], k, room), len(order), cycles, most=1024)

    def vote(self, X: Points | None, ks: Indices, weigh: bool, tally: bool) -> Ballot:
        """The winner at each of the rising ks and, if asked, the votes at the last."""
        n = len(points := self.X if X is None else X)
        power = (1.0 if self.manhattan else 0.5) if weigh else 0.0
        winners, width = np.empty((n, len(ks)), np.int32), self.n_classes
        votes = np.empty((n, width if tally else 0))

        def read(lists: Candidates, rows: Indices) -> None:
            ids = lists.ids.clip(max=len(self.X) - 1)  # past a list's end lies anything
            classes, counts = self.classes.take(ids), self.duplicates.counts.take(ids)
            if X is None:
                counts -= ids == self.duplicates.first[rows, None]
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

        def read(lists: Candidates, rows: Indices) -> None:
            shells = (lists.keys != np.roll(lists.keys, 1, axis=1)).cumsum(axis=1)
            lists.ids[:] = np.sort(shells << 32 | lists.ids)  # the low half is the id
            own = rows if X is None else np.full(len(rows), -1)
            found = keys[rows], ids[rows]
            unfold(lists, own, self.duplicates.following, *found)
            keys[rows], ids[rows] = found

        self.ask(points, k + (X is None), read)
        return keys if self.manhattan else np.sqrt(keys, out=keys), ids
