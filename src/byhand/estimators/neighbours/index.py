"""A labelled training set, ready to be searched."""

from collections.abc import Callable

import numpy as np

from byhand.arrays import Indices, Points
from byhand.estimators.kernels.distances import ROW_ID
from byhand.estimators.kernels.threads import share
from byhand.estimators.neighbours.brute import BruteForce
from byhand.estimators.neighbours.candidates import Candidates, finish, new_candidates
from byhand.estimators.neighbours.duplicates import find_duplicates, unfold
from byhand.estimators.neighbours.kdtree import KDTree
from byhand.estimators.neighbours.voting import Ballot, Tally, poll_all

BLOCK, BLOCK_ENTRIES = 384, 2**19  # the most queries, and candidates, held at once
MOST_TREE_FEATURES = 15

# Takes sorted lists and the numbers of their queries. Empties those that are too short.
Reader = Callable[[Candidates, Indices], None]


class Index:
    """Wherever `queries` is None, each training row asks about all the others."""

    def __init__(self, X: Points, classes: Indices, manhattan: bool) -> None:
        self.X, self.classes, self.manhattan = (
            np.empty_like(X),
            classes.astype(np.int32),
            manhattan,
        )
        share(lambda a, b: np.copyto(self.X[a:b], X[a:b]), len(X), 2 * X.size)
        self.n_classes = int(classes.max()) + 1
        self.duplicates = find_duplicates(self.X, self.classes)
        distinct = self.duplicates.count.nonzero()[0].astype(ROW_ID)
        self.n_distinct = len(distinct)
        self.finder: KDTree | BruteForce = BruteForce(self.X, distinct, manhattan)
        if (
            X.shape[1] <= MOST_TREE_FEATURES
        ):  # what it saves depends on how the points lie
            tree = KDTree(self.X, distinct, manhattan)
            self.finder = tree if tree.cost < self.finder.cost else self.finder

    def ask(self, queries: Points, k: int, by_id: bool, read: Reader) -> None:
        """Hand `read` ever longer lists of neighbours until all are answered."""

        def resolve(rows: Indices, reach: int, room: int) -> None:
            reach, room = min(reach, self.n_distinct), min(room, self.n_distinct)
            step = max(8, BLOCK_ENTRIES // room)
            for start in range(0, len(rows), step):
                some = rows[start : start + step]
                lists = new_candidates(len(some), reach, room)
                self.finder.search(
                    queries.take(some, axis=0).astype(float, copy=False), lists
                )
                finish(lists, by_id)
                read(lists, some)
                resolve(some[lists.states["count"] == 0], 8 * reach, 8 * room)

        order, cost = (
            self.finder.order(queries),
            len(queries) * (self.finder.cost + 200 * k),
        )
        room = 3 * k + self.finder.room_for_ties
        share(
            lambda a, b: resolve(order[a:b], k, room),
            len(queries),
            cost,
            BLOCK,
            least=24,
        )

    def vote(
        self, queries: Points | None, ks: Indices, weighted: bool, tally: bool = False
    ) -> tuple[Indices, Points]:
        """The winner at each of the rising ks and, if asked, the votes at the last."""
        points, classes = self.X if queries is None else queries, self.n_classes
        winners = np.empty((len(points), len(ks)), np.int32)
        votes = np.zeros((len(points) if tally else 0, classes))
        ballot = Ballot(
            self.classes, self.duplicates.count, ks, weighted, self.manhattan
        )

        def read(lists: Candidates, rows: Indices) -> None:
            own = (
                self.duplicates.first[rows]
                if queries is None
                else np.full(len(rows), -1, np.int32)
            )
            blank = Tally(np.zeros(classes), *np.zeros((3, classes + 1), np.intp))
            poll_all(
                lists,
                rows,
                own,
                lists.reach == self.n_distinct,
                ballot,
                blank,
                winners,
                votes,
            )

        self.ask(points, int(ks[-1]) + (queries is None), False, read)
        return winners, votes

    def nearest(self, queries: Points | None, k: int) -> tuple[Points, Indices]:
        """The distances and row ids of exactly k neighbours."""
        points = self.X if queries is None else queries
        nearest, row_ids = (
            np.empty((len(points), k)),
            np.empty((len(points), k), np.intp),
        )

        def read(lists: Candidates, rows: Indices) -> None:
            own = rows if queries is None else np.full(len(rows), -1)
            unfold(lists, rows, own, self.duplicates.following, nearest, row_ids)

        self.ask(points, k + (queries is None), True, read)
        return nearest if self.manhattan else np.sqrt(nearest, out=nearest), row_ids
