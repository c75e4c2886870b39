"""Silhouettes of several labelings from one pass over the distances."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import assert_all_finite, check_consistent_length, check_random_state
from sklearn.utils.validation import column_or_1d

from ..arrays import Indices, Points, Values
from . import distances
from .distances import EUCLIDEAN, F64, LANES, gather, measure, new_tile, new_tiles
from .kernels import helper, kernel
from .simd import WIDTH, fill, load, store
from .threads import parallel, share
from .validation import IS_MANHATTAN, as_points, check_choice, check_count

MOST_SUMS = 2**22  # held at once: one for each cluster and each row in a band of rows


class Grouping(NamedTuple):
    """The rows, sorted into runs on which all labelings agree."""

    tiles: Points
    metric: int
    run_ends: Indices  # for each row, where its run ends
    clusters: Indices  # by row and labeling, numbered on from one labeling to the next
    firsts: Indices  # each labeling's first cluster
    sizes: Indices


@helper
def add_by_run(found: Points, first: int, rows: Grouping, sums: Points) -> None:
    """Add a distance once, to its run's total, however many labelings there are."""
    i = 0
    while i < len(found):
        total, end = fill(0.0), min(len(found), rows.run_ends[first + i] - first)
        for member in range(i, end):
            total = total + load(found, member)
        for cluster in rows.clusters[first + i]:
            store(sums, cluster, load(sums, cluster) + total)
        i = end


@kernel
def tile_distances(
    rows: Grouping, t: int, u: int, first: int, sums: Points, scratch: Points
) -> None:
    """Measure between two tiles. That serves both, if `sums` holds both."""
    found, transposed, zeros = scratch[:WIDTH], scratch[WIDTH:], scratch[-1]
    mine, theirs = len(rows.clusters) - t * WIDTH, len(rows.clusters) - u * WIDTH
    measure(rows.tiles[t], rows.tiles[u].T[:theirs], rows.metric, found)
    add_by_run(found[:theirs], u * WIDTH, rows, sums[t - first])
    if t < u < first + len(sums):
        gather(found, LANES[:WIDTH], zeros, transposed)
        add_by_run(transposed[: min(WIDTH, mine)], t * WIDTH, rows, sums[u - first])


@parallel
def block_distances(
    a: int, b: int, rows: Grouping, pairs: Indices, size: int, first: int, sums: Points
) -> None:
    """Each pair holds the first tiles of two blocks, which have `size` tiles."""
    scratch, end = new_tile(2 * WIDTH + 1, F64), len(rows.tiles)
    for one, other in pairs[a:b]:
        for t in range(one, min(one + size, end)):
            for u in range(t if one == other else other, min(other + size, end)):
                tile_distances(rows, t, u, first, sums, scratch)


@kernel
def score_rows(rows: Grouping, start: int, sums: Points, scores: Points) -> None:
    for i in range(start, min(len(rows.clusters), start + WIDTH * len(sums))):
        totals, sizes = sums[(i - start) // WIDTH, :, i % WIDTH], rows.sizes
        for m, own in enumerate(rows.clusters[i]):
            a, b = totals[own] / (sizes[own] - 1), np.inf
            for other in range(rows.firsts[m], rows.firsts[m + 1]):
                b = b if other == own else min(b, totals[other] / sizes[other])
            scores[m, i] = (b - a) / max(a, b) if sizes[own] > 1 and a != b else 0.0


def score_band(rows: Grouping, band: range, size: int, scores: Points) -> None:
    """Blocks pair off in a round robin, so that no two threads add to one at once."""
    (tiles, d, _), mine = rows.tiles.shape, np.array(band[::size])
    sums, turns = new_tiles(len(band), len(rows.sizes)), -(-tiles // size)
    for turn in range(turns):
        theirs = (turn * size - mine) % (turns * size)
        pairs = np.array([mine, theirs]).T[(theirs < band[0]) | (theirs >= mine)]
        cycles = len(pairs) * (size * WIDTH) ** 2 * (d + 16) / 12
        share(
            block_distances, len(pairs), cycles, rows, pairs.copy(), size, band[0], sums
        )
    score_rows(rows, band[0] * WIDTH, sums, scores)


def numbered(labels: ArrayLike, X: Points) -> Indices:
    if np.isscalar(labels):
        raise ValueError("Each labeling must be an array, with a label for every row.")
    labels = column_or_1d(labels)
    assert_all_finite(labels, input_name="labels")
    check_consistent_length(X, labels)
    kinds, numbers = np.unique(labels, return_inverse=True)
    if not 1 < len(kinds) < len(X):
        valid = "Valid values are 2 to n_samples - 1."
        raise ValueError(f"Number of labels is {len(kinds)}. {valid}")
    return numbers


def grouped(tiles: Points, numbers: Indices, metric: int) -> Grouping:
    firsts = np.cumsum([0, *(numbers.max(axis=1) + 1)])
    clusters = np.ascontiguousarray(numbers.T + firsts[:-1])
    ends = np.append(
        np.diff(clusters, axis=0).any(axis=1).nonzero()[0] + 1, len(clusters)
    )
    ends, sizes = ends.repeat(np.diff(ends, prepend=0)), np.bincount(clusters.ravel())
    return Grouping(tiles, metric, ends, clusters, firsts, sizes)


def silhouettes(X: ArrayLike, labelings: Iterable[ArrayLike], metric: str) -> Points:
    """Every point's silhouette, with a row for each labeling."""
    check_choice("metric", metric, IS_MANHATTAN)
    points = as_points(X)
    kind = distances.MANHATTAN if IS_MANHATTAN[metric] else EUCLIDEAN
    numbers = np.array([numbered(labels, points) for labels in labelings])
    if not len(numbers):
        return np.empty((0, len(points)))
    order, scores = np.lexsort(numbers), np.empty(numbers.shape)
    rows = grouped(distances.tiled(points, order), numbers[:, order], kind)
    # Two blocks are small enough for the second cache, and a band holds at least eight.
    held, tiles = MOST_SUMS // len(rows.sizes) // WIDTH, range(len(rows.tiles))
    size = max(1, min(int(2500 / (points.shape[1] + 16) ** 0.5) // WIDTH, held // 8))
    for first in tiles[:: (step := max(8, held // size) * size)]:
        score_band(rows, tiles[first : first + step], size, scores)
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
