"""Euclidean search with many features, where a tree would skip nothing.

An estimate less its worst error is a floor under the true distance, which is enough to
rule most tiles out. The rest are measured exactly.
"""

import numpy as np

from byhand.arrays import Indices, Points, Values
from byhand.estimators.compiling import kernel
from byhand.estimators.distances import aligned, padded, tiled
from byhand.estimators.estimates import (
    CEILING,
    FLOOR,
    GROUP,
    Rough,
    estimate,
    shrink_tile,
)
from byhand.estimators.lanes import ALL_BITS, bits, fill
from byhand.estimators.shortlist import offer_tile, radius


@kernel
def search(
    screen: tuple,
    queries: Points,
    rough: Points,
    floors: Values,
    limits: Values,
    lists: tuple,
) -> None:
    tiles, names, frame, rough_tile = screen
    distances, ids, reach = lists
    last, scale = len(queries) - 1, frame[1]
    for t in range(len(tiles)):
        sizes = shrink_tile(tiles[t], frame, rough_tile)
        for first in range(0, len(queries), GROUP):
            rows = (
                first,
                min(first + 1, last),
                min(first + 2, last),
                min(first + 3, last),
            )
            a, b, c, d = estimate(rough_tile, sizes, rough, rows)
            # Put this way round, a NaN from an overflow rules nothing out.
            ruled_out = (
                bits(fill(limits[rows[0]]) < a), bits(fill(limits[rows[1]]) < b),
                bits(fill(limits[rows[2]]) < c), bits(fill(limits[rows[3]]) < d),
            )  # fmt: skip
            for q in range(first, rows[3] + 1):
                if ruled_out[q - first] != ALL_BITS:
                    shortlist = distances[q], ids[q], reach
                    offer_tile(tiles[t], names[t], queries[q], False, shortlist)
                    limits[q] = radius(distances[q], reach) * scale * scale - floors[q]


class Screen:
    def __init__(self, X: Points, rows: Indices) -> None:
        self.names, self.rough = padded(rows), Rough(X)
        self.tiles = tiled(X, self.names)

    def order(self, queries: Points) -> Indices:
        return np.arange(len(queries))

    def search(self, queries: Points, lists: tuple) -> None:
        rough, norms = self.rough.points(queries)
        floors = np.where(
            norms < CEILING, norms * (1 - self.rough.error) - FLOOR, -np.inf
        )
        limits = np.full(len(queries), np.inf, np.float32)
        rough_tile = aligned(self.tiles.shape[1:], np.float32)
        screen = self.tiles, self.names, self.rough.frame, rough_tile
        search(screen, queries, rough, floors, limits, lists)
