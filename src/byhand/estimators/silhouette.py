"""Silhouettes of several labelings from one pass over the distances."""

from collections.abc import Iterable
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import (
    check_array,
    check_consistent_length,
    check_random_state,
    check_scalar,
)
from sklearn.utils.validation import column_or_1d

from byhand.arrays import Indices, Points, Values
from byhand.estimators import distances
from byhand.estimators.compiling import helper, kernel
from byhand.estimators.distances import to_tile
from byhand.estimators.lanes import WIDTH, fill, load, sqrt, store
from byhand.estimators.threads import Crew


@helper
def add_distances(
    tile: Points,
    X: Points,
    ends: Indices,
    clusters: Indices,
    manhattan: bool,
    sums: Points,
) -> None:
    """Total the distances from the tile's points to each cluster.

    X is sorted into runs on which all labelings agree. So a distance is added once, to
    its run's total, however many labelings there are.
    """
    start = 0
    for end in ends:
        total = fill(0.0)
        for i in range(start, end):
            distance = to_tile(tile, X[i], manhattan)
            total = total + (distance if manhattan else sqrt(distance))
        for cluster in clusters[start]:
            store(sums, cluster, load(sums, cluster) + total)
        start = end


@helper
def one_silhouette(
    sums: Values, sizes: Values, own: int, first: int, last: int
) -> float:
    a, b = sums[own] / (sizes[own] - 1), np.inf
    for other in range(first, last):
        if other != own:
            b = min(b, sums[other] / sizes[other])
    return (b - a) / max(a, b) if sizes[own] > 1 and a != b else 0.0


@kernel
def score_tiles(
    tiles: Points, X: Points, grouping: tuple, manhattan: bool, sums: Points,
    scores: Points, start: int, stop: int,
) -> None:  # fmt: skip
    ends, clusters, firsts, sizes = grouping
    for t in range(start, stop):
        for cluster in range(len(sums)):
            store(sums, cluster, fill(0.0))
        add_distances(tiles[t], X, ends, clusters, manhattan, sums)
        for i in range(t * WIDTH, min(len(X), (t + 1) * WIDTH)):
            for m in range(len(scores)):
                scores[m, i] = one_silhouette(
                    sums[:, i % WIDTH], sizes, clusters[i, m], firsts[m], firsts[m + 1]
                )


def numbered(labels: ArrayLike, X: Points) -> Indices:
    if np.isscalar(labels):
        raise ValueError("Each labeling must be an array, with a label for every row.")
    labels = check_array(
        column_or_1d(labels), ensure_2d=False, dtype=None, input_name="labels"
    )
    check_consistent_length(X, labels)
    names, numbers = np.unique(labels, return_inverse=True)
    if not 1 < len(names) < len(X):
        raise ValueError(
            f"Number of labels is {len(names)}. Valid values are 2 to n_samples - 1."
        )
    return numbers


def silhouettes(X: ArrayLike, labelings: Iterable[ArrayLike], metric: str) -> Points:
    """Every point's silhouette, with a row for each labeling."""
    if metric not in distances.MANHATTAN:
        raise ValueError(f"metric must be 'euclidean' or 'manhattan', not {metric!r}.")
    points = distances.measurable(check_array(X, **distances.AS_POINTS))
    numbers = np.array([numbered(labels, points) for labels in labelings])
    if not len(numbers):
        return np.empty((0, len(points)))
    order = np.lexsort(numbers)
    # Clusters are numbered on from one labeling to the next.
    firsts = np.cumsum([0, *(numbers.max(axis=1) + 1)])
    clusters = np.ascontiguousarray(numbers.T[order] + firsts[:-1])
    ends = np.append(np.diff(clusters, axis=0).any(axis=1).nonzero()[0] + 1, len(order))
    grouping = ends, clusters, firsts, np.bincount(clusters.ravel())
    tiles, points = distances.tiled(points, distances.padded(order)), points[order]
    scores = np.empty(numbers.shape)

    def work(start: int, stop: int) -> None:
        sums, manhattan = (
            distances.aligned((firsts[-1], WIDTH)),
            distances.MANHATTAN[metric],
        )
        score_tiles(tiles, points, grouping, manhattan, sums, scores, start, stop)

    with Crew(len(points) * points.size) as crew:
        crew.share(work, len(tiles), piece=8)
    return scores[:, order.argsort()]


def silhouette_samples(
    X: ArrayLike, labels: ArrayLike, *, metric: str = "euclidean"
) -> Values:
    """The silhouette of every point. A point alone in its cluster scores 0."""
    return silhouettes(X, [labels], metric)[0]


def silhouette_scores(
    X: ArrayLike, labelings: Iterable[ArrayLike], *, metric: str = "euclidean"
) -> Values:
    """The mean silhouette of each labeling, for little more than the price of one."""
    return np.array([row.mean() for row in silhouettes(X, labelings, metric)])


def silhouette_score(
    X: ArrayLike,
    labels: ArrayLike,
    *,
    metric: str = "euclidean",
    sample_size: int | None = None,
    random_state: Any = None,
) -> float:
    """The mean silhouette of all the points, or of a random sample among themselves."""
    if sample_size is not None:
        check_scalar(sample_size, "sample_size", Integral, min_val=1)
        points = check_array(X, **distances.AS_POINTS)
        check_consistent_length(points, labels)
        rows = check_random_state(random_state).permutation(len(points))[:sample_size]
        X, labels = points[rows], np.asarray(labels)[rows]
    return float(silhouette_scores(X, [labels], metric=metric)[0])
