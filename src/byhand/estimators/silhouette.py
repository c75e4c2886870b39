"""Silhouettes of several labelings from one pass over the distances."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import assert_all_finite, check_consistent_length, check_random_state
from sklearn.utils.validation import column_or_1d

from byhand.arrays import Indices, Points, Values
from byhand.estimators.kernels.compiling import helper, kernel
from byhand.estimators.kernels.distances import (
    EUCLIDEAN,
    LANES,
    MANHATTAN,
    aligned,
    gather,
    measure,
)
from byhand.estimators.kernels.simd import WIDTH, fill, load, store
from byhand.estimators.kernels.threads import share
from byhand.estimators.validation import (
    IS_MANHATTAN,
    as_points,
    check_choice,
    check_count,
)

MOST_SUMS = 2**22  # held at once: one for each cluster and each row in a band of rows


class Grouping(NamedTuple):
    """The rows, sorted into runs on which all labelings agree."""

    X: Points
    origin: Values  # zeros
    run_ends: Indices  # for each row, where its run ends
    clusters: Indices  # by row and labeling, numbered on from one labeling to the next
    firsts: Indices  # each labeling's first cluster
    sizes: Indices


@helper
def add_by_run(distances: Points, first: int, rows: Grouping, sums: Points) -> None:
    """A distance is added once, to its run's total, however many labelings there are."""
    i = 0
    while i < len(distances):
        total, end = fill(0.0), min(len(distances), rows.run_ends[first + i] - first)
        for member in range(i, end):
            total = total + load(distances, member)
        for cluster in rows.clusters[first + i]:
            store(sums, cluster, load(sums, cluster) + total)
        i = end


@kernel
def add_distances(
    rows: Grouping,
    metric: int,
    own: Indices,
    others: Indices,
    sums: Points,
    first: int,
    scratch: Points,
) -> None:
    """Add the distances between two sets of tiles to `sums`, which begin at tile `first`.

    A distance serves both of its ends, where `sums` holds both.
    """
    X, zeros = rows.X, rows.origin
    distances, mirrored, tile = scratch[:WIDTH], scratch[WIDTH:], scratch[2 * WIDTH :]
    for t in own:
        count = min(WIDTH, len(X) - t * WIDTH)
        gather(X[t * WIDTH :], LANES[:count], zeros, tile)
        for u in others:
            if first <= u < t:
                continue
            points = X[u * WIDTH : (u + 1) * WIDTH]
            measure(tile, points, metric, distances)
            add_by_run(distances[: len(points)], u * WIDTH, rows, sums[t - first])
            if t < u < first + len(sums):
                gather(distances, LANES, zeros, mirrored)
                add_by_run(mirrored[:count], t * WIDTH, rows, sums[u - first])


@kernel
def score_rows(rows: Grouping, sums: Points, start: int, scores: Points) -> None:
    for i in range(start, min(len(rows.X), start + WIDTH * len(sums))):
        totals, sizes = sums[(i - start) // WIDTH, :, i % WIDTH], rows.sizes
        for m, own in enumerate(rows.clusters[i]):
            a, b = totals[own] / (sizes[own] - 1), np.inf
            for other in range(rows.firsts[m], rows.firsts[m + 1]):
                if other != own:
                    b = min(b, totals[other] / sizes[other])
            scores[m, i] = (b - a) / max(a, b) if sizes[own] > 1 and a != b else 0.0


def band_sums(
    rows: Grouping, metric: int, blocks: list[Indices], band: range
) -> Points:
    """For the rows in a band of blocks, the total distance to each cluster.

    Blocks meet as teams do in a round-robin tournament. So no two threads add to one
    block at once, and each sum is taken in the same order on any number of threads.
    """
    first, d = blocks[band[0]][0], rows.X.shape[1]
    sums = aligned(blocks[band[-1]][-1] + 1 - first, len(rows.sizes), WIDTH)
    cost = (len(blocks[0]) * WIDTH) ** 2 * (d + 8) / 4

    def play(start: int, stop: int) -> None:
        scratch = aligned(2 * WIDTH + d, WIDTH)
        for a, b in pairs[start:stop]:
            add_distances(rows, metric, blocks[a], blocks[b], sums, first, scratch)

    for turn in range(len(blocks)):
        pairs = [(a, (turn - a) % len(blocks)) for a in band]
        pairs = [(a, b) for a, b in pairs if not band[0] <= b < a]
        share(play, len(pairs), cost * len(pairs))
    return sums


def numbered(labels: ArrayLike, X: Points) -> Indices:
    if np.isscalar(labels):
        raise ValueError("Each labeling must be an array, with a label for every row.")
    labels = column_or_1d(labels)
    assert_all_finite(labels, input_name="labels")
    check_consistent_length(X, labels)
    distinct, numbers = np.unique(labels, return_inverse=True)
    if not 1 < len(distinct) < len(X):
        raise ValueError(
            f"Number of labels is {len(distinct)}. Valid values are 2 to n_samples - 1."
        )
    return numbers


def grouped(X: Points, numbers: Indices, order: Indices) -> Grouping:
    firsts = np.cumsum([0, *(numbers.max(axis=1) + 1)])
    clusters = np.ascontiguousarray(numbers.T[order] + firsts[:-1])
    ends = np.append(np.diff(clusters, axis=0).any(axis=1).nonzero()[0] + 1, len(X))
    run_ends = ends.repeat(np.diff(ends, prepend=0))
    points = X[order].astype(float, copy=False)
    return Grouping(
        points,
        np.zeros(max(WIDTH, X.shape[1])),
        run_ends,
        clusters,
        firsts,
        np.bincount(clusters.ravel()),
    )


def silhouettes(X: ArrayLike, labelings: Iterable[ArrayLike], metric: str) -> Points:
    """Every point's silhouette, with a row for each labeling."""
    check_choice("metric", metric, IS_MANHATTAN)
    points = as_points(X)
    numbers = np.array([numbered(labels, points) for labels in labelings])
    if not len(numbers):
        return np.empty((0, len(points)))
    order, scores = np.lexsort(numbers), np.empty(numbers.shape)
    rows, kind = (
        grouped(points, numbers, order),
        MANHATTAN if IS_MANHATTAN[metric] else EUCLIDEAN,
    )
    # Two blocks of rows are about a millisecond's work, and a band holds several blocks.
    held = MOST_SUMS // len(rows.sizes)
    size = max(1, min(int(4096 / (points.shape[1] + 16) ** 0.5), held // 8) // WIDTH)
    tiles, step = np.arange(-(-len(points) // WIDTH)), max(8, held // (size * WIDTH))
    blocks = [tiles[t : t + size] for t in range(0, len(tiles), size)]
    for a in range(0, len(blocks), step):
        sums = band_sums(rows, kind, blocks, range(len(blocks))[a : a + step])
        score_rows(rows, sums, a * size * WIDTH, scores)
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
        check_count("sample_size", sample_size)
        points = as_points(X)
        check_consistent_length(points, labels)
        rows = check_random_state(random_state).permutation(len(points))[:sample_size]
        X, labels = points[rows], np.asarray(labels)[rows]
    return float(silhouette_scores(X, [labels], metric=metric)[0])
