"""Cross-validates each distance at each k, on the folds of the training rows."""

from typing import NamedTuple

import numpy as np

from byhand import accuracy_by_k
from byhand.arrays import Indices, Points, Values
from byhand.study.classification.distances import METRICS, Distances

TRIED_K = 30  # the largest k that cross-validation tries
VALIDATED_ROWS = 30_000  # Cross-validation samples a longer table.
CELLS_AT_ONCE = 2_000_000  # the size of an array that is worked on in one step
# No matrix product speeds up the Manhattan distance, so it is not tried on a table
# whose rows × rows × columns exceed this.
MANHATTAN_WORK = 1e10


class Fold(NamedTuple):
    """Some rows that are held out, and those that predict them."""

    distances: Distances  # learned without the held-out rows
    voters: Indices
    held: Indices


def cut_short(folds: list[tuple[Distances, Indices]], columns: int) -> list[Fold]:
    """Return the folds with no more rows than can be cross-validated quickly."""
    most = min(VALIDATED_ROWS, CELLS_AT_ONCE // columns)
    return [
        Fold(distances, distances.train[:most], held[: most // 4])
        for distances, held in folds
    ]


def distances_to_try(rows: int, columns: int) -> list[str]:
    """Name the distances that are worth trying on a table of this size."""
    if rows**2 * columns > MANHATTAN_WORK:
        return [name for name in METRICS if METRICS[name] == "euclidean"]
    return list(METRICS)


def cross_validate(
    X: Points, y: Indices, folds: list[Fold], names: list[str]
) -> dict[str, Values]:
    """Return each named distance's accuracy at k = 1, 2, and so on."""
    fewest_voters = min(len(fold.voters) for fold in folds)
    ks = range(1, min(TRIED_K, fewest_voters) + 1)
    right = {name: np.zeros(len(ks)) for name in names}
    for distances, voters, held in folds:
        for name in names:
            known = distances.points(X[voters], name)
            queries = distances.points(X[held], name)
            metric = METRICS[name]
            shares = accuracy_by_k(
                known, y[voters], queries, y[held], ks, metric=metric
            )
            right[name] += np.round(shares * len(held))
    predicted = sum(len(fold.held) for fold in folds)
    return {name: counts / predicted for name, counts in right.items()}
