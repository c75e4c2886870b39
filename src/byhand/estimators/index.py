"""A labelled training set, ready to be searched."""

from collections.abc import Callable

import numpy as np

from byhand.arrays import Indices, Points
from byhand.estimators import copies
from byhand.estimators.distances import aligned, measure_all
from byhand.estimators.lanes import WIDTH
from byhand.estimators.screen import Screen
from byhand.estimators.threads import Crew
from byhand.estimators.tree import Tree
from byhand.estimators.voting import poll_all

BLOCK, BLOCK_ENTRIES = 512, 2**18  # the most queries, and neighbours, held at once

# Takes query numbers, their neighbours' distances and rows, and whether the lists are
# the whole training set. Says which queries it could answer.
Reader = Callable[[Indices, Points, Indices, bool], np.ndarray]


def suits_tree(n: int, d: int) -> bool:
    """Each feature makes a tree visit about half as many leaves again."""
    return d <= 8 or np.log(n / 2000) >= d * np.log(1.5)


class Index:
    """Wherever `queries` is None, each training row asks about all the others."""

    def __init__(self, X: Points, classes: Indices, manhattan: bool) -> None:
        self.classes, self.manhattan = classes.astype(np.int32), manhattan
        self.n_classes = int(classes.max()) + 1
        self.first, self.following, self.count = copies.chain(X, self.classes)
        distinct = (self.count > 0).nonzero()[0]
        self.n_distinct = len(distinct)
        self.finder: Tree | Screen = (
            Tree(X, distinct, manhattan)
            if manhattan or suits_tree(len(distinct), X.shape[1])
            else Screen(X, distinct)
        )

    def points(self) -> Points:
        """The training rows, read back from the tiles, which are their only copy."""
        tiles, names = self.finder.tiles, self.finder.names
        X = np.empty((len(self.first), tiles.shape[1]))
        X[names[names >= 0]] = tiles.transpose(0, 2, 1)[names >= 0]
        return X[self.first]

    def is_long(self, reach: int) -> bool:
        """A shortlist costs the square of its length, so a long one loses to a sort."""
        return reach > max(256, 4 * self.n_distinct**0.5)

    def sort_all(self, queries: Points, reach: int) -> tuple[Points, Indices]:
        tiles, names = self.finder.tiles, self.finder.names.ravel()
        distances = np.empty((len(queries), len(names)))
        measure_all(tiles, queries, self.manhattan, distances.reshape(-1, WIDTH))
        nearest = distances.argpartition(reach - 1)[:, :reach]
        nearest = np.take_along_axis(
            nearest, np.take_along_axis(distances, nearest, 1).argsort(), 1
        )
        return np.take_along_axis(distances, nearest, 1), names[nearest]

    def search(self, queries: Points, reach: int) -> tuple[Points, Indices]:
        """Each query's nearest distinct rows, in order."""
        if self.is_long(reach):
            return self.sort_all(queries, reach)
        shape = len(queries), -(-reach // WIDTH), WIDTH
        lists = aligned(shape), aligned(shape, np.int32)
        lists[0].fill(np.inf)
        self.finder.search(queries, (*lists, reach))
        distances, ids = (a.reshape(len(queries), -1)[:, :reach].copy() for a in lists)
        return distances, ids

    def ask(self, queries: Points, k: int, read: Reader) -> None:
        """Hand `read` ever longer lists of neighbours until all are answered."""

        def resolve(rows: Indices, reach: int) -> None:
            reach = min(reach, self.n_distinct)
            held = self.n_distinct if self.is_long(reach) else reach
            step = max(1, BLOCK_ENTRIES // max(held, self.n_classes))
            for start in range(0, len(rows), step):
                some = rows[start : start + step]
                found = self.search(queries.take(some, axis=0), reach)
                resolve(some[~read(some, *found, reach == self.n_distinct)], 4 * reach)

        order = self.finder.order(queries)
        with Crew(queries.size * self.n_distinct) as crew:
            piece = min(BLOCK, -(-len(queries) // crew.size))
            # One neighbour more than is needed shows whether the last place is tied.
            crew.share(lambda a, b: resolve(order[a:b], k + 1), len(queries), piece)

    def vote(
        self, queries: Points | None, ks: Indices, weighted: bool, tally: bool = False
    ) -> tuple[Indices, Points]:
        """The winner at each of the rising ks and, if asked, the votes at the last."""
        points = self.points() if queries is None else queries
        winners = np.empty((len(points), len(ks)), np.int32)
        votes = np.empty((len(points) * tally, self.n_classes))

        def read(
            rows: Indices, distances: Points, ids: Indices, whole: bool
        ) -> np.ndarray:
            count = self.count.take(ids)
            if queries is None:
                count -= ids == self.first[rows, None]
            lists = distances, self.classes.take(ids), count, whole
            scratch = tuple(np.zeros((2, self.n_classes), np.intp))
            won, cast = winners[rows], np.empty((len(rows), self.n_classes))
            done = np.empty(len(rows), bool)
            poll_all(lists, (ks, weighted, self.manhattan), scratch, won, cast, done)
            winners[rows] = won
            if tally:
                votes[rows] = cast
            return done

        self.ask(points, int(ks[-1]) + (queries is None), read)
        return winners, votes

    def nearest(self, queries: Points | None, k: int) -> tuple[Points, Indices]:
        """The distances and row numbers of exactly k neighbours."""
        points = self.points() if queries is None else queries
        nearest, names = np.empty((len(points), k)), np.empty((len(points), k), np.intp)

        def read(
            rows: Indices, distances: Points, ids: Indices, whole: bool
        ) -> np.ndarray:
            own = rows if queries is None else np.full(len(rows), -1)
            found, done = (nearest[rows], names[rows]), np.empty(len(rows), bool)
            copies.unfold((distances, ids, whole), own, self.following, *found, done)
            nearest[rows], names[rows] = found
            return done

        self.ask(points, k + (queries is None), read)
        return nearest if self.manhattan else np.sqrt(nearest), names
