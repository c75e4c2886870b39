"""Silhouettes of several labelings from one pass over the distances."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import assert_all_finite, check_consistent_length, check_random_state
from sklearn.utils.validation import column_or_1d

from ..arrays import Indices, Points, Values
from . import distances
from .distances import DOT, EUCLIDEAN, LANES, gather, measure, new_tile, typical
from .kernels import helper, kernel, parallel_map
from .simd import WIDTH, bits, fill, load, sqrt, store
from .validation import IS_MANHATTAN, as_points, check_choice, check_count

MOST_SUMS = 2**22  # held at once: one for each cluster and each row in a band of rows


class Grouping(NamedTuple):
    """The rows, sorted into runs on which all labelings agree."""

    X: Points
    metric: int
    zeros: Values
    centred: Points
    norms: Values  # squared, of the centred rows
    run_ends: Indices  # for each row, where its run ends
    clusters: Indices  # by row and labeling, numbered on from one labeling to the next
    firsts: Indices  # each labeling's first cluster
    sizes: Indices


@helper
def by_shortcut(rows: Grouping, t: int, u: int, tile: Points, found: Points) -> bool:
    """|a|² - 2 a·b + |b|², in half the time. False if that cancels over two digits."""
    points, lost = rows.centred[u * WIDTH :][:WIDTH], 0
    measure(tile, points, DOT, found)
    for i in range(len(points)):
        norms = load(rows.norms, t) + fill(rows.norms[u * WIDTH + i])
        square = norms - fill(2.0) * load(found, i)
        lost |= bits(fill(100.0) * square < norms)
        store(found, i, sqrt(square))
    return not lost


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
def block_distances(
    rows: Grouping, a: Indices, b: Indices, first: int, sums: Points, scratch: Points
) -> None:
    """Measure between two blocks of tiles. That serves both, if `sums` holds both."""
    d, found, transposed = rows.X.shape[1], scratch[:WIDTH], scratch[WIDTH:]
    tile, centred = scratch[2 * WIDTH :], scratch[2 * WIDTH + d :]
    wide = rows.metric == EUCLIDEAN and d >= 32
    for t in a:
        lanes = LANES[: min(WIDTH, len(rows.X) - t * WIDTH)]
        gather(rows.X[t * WIDTH :], lanes, rows.zeros, tile)
        gather(rows.centred[t * WIDTH :], lanes, rows.zeros, centred)
        for u in b:
            if first <= u < t:  # already served
                continue
            points = rows.X[u * WIDTH :][:WIDTH]
            if not (wide and by_shortcut(rows, t, u, centred, found)):
                measure(tile, points, rows.metric, found)
            add_by_run(found[: len(points)], u * WIDTH, rows, sums[t - first])
            if t < u < first + len(sums):
                gather(found, LANES[: len(points)], rows.zeros, transposed)
                add_by_run(transposed[: len(lanes)], t * WIDTH, rows, sums[u - first])


@kernel
def score_rows(rows: Grouping, start: int, sums: Points, scores: Points) -> None:
    for i in range(start, min(len(rows.X), start + WIDTH * len(sums))):
        totals, sizes = sums[(i - start) // WIDTH, :, i % WIDTH], rows.sizes
        for m, own in enumerate(rows.clusters[i]):
            a, b = totals[own] / (sizes[own] - 1), np.inf
            for other in range(rows.firsts[m], rows.firsts[m + 1]):
                b = b if other == own else min(b, totals[other] / sizes[other])
            scores[m, i] = (b - a) / max(a, b) if sizes[own] > 1 and a != b else 0.0


def score_band(rows: Grouping, blocks: list, band: range, scores: Points) -> None:
    """Blocks pair off in a round robin, so that no two threads add to one at once."""
    tiles, d = np.concatenate([blocks[a] for a in band]), rows.X.shape[1]
    sums = new_tile(len(tiles) * len(rows.sizes)).reshape(len(tiles), -1, WIDTH)
    cycles = (len(blocks[0]) * WIDTH) ** 2 * (d + 16) / 6

    def play(start: int, stop: int) -> None:
        for a, b in pairs[start:stop]:
            scratch = new_tile(2 * (WIDTH + d))
            block_distances(rows, blocks[a], blocks[b], tiles[0], sums, scratch)

    for turn in range(len(blocks)):
        pairs = [(a, (turn - a) % len(blocks)) for a in band]
        pairs = [(a, b) for a, b in pairs if not band[0] <= b < a]
        parallel_map(play, len(pairs), len(pairs) * cycles)
    score_rows(rows, tiles[0] * WIDTH, sums, scores)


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


def grouped(X: Points, numbers: Indices, metric: int) -> Grouping:
    firsts = np.cumsum([0, *(numbers.max(axis=1) + 1)])
    clusters = np.ascontiguousarray(numbers.T + firsts[:-1])
    ends = np.append(np.diff(clusters, axis=0).any(axis=1).nonzero()[0] + 1, len(X))
    ends, sizes = ends.repeat(np.diff(ends, prepend=0)), np.bincount(clusters.ravel())
    centred, zeros = X - typical(X), np.zeros(X.shape[1] + WIDTH)
    norms = np.pad(np.einsum("ij,ij->i", centred, centred), (0, WIDTH))
    return Grouping(X, metric, zeros, centred, norms, ends, clusters, firsts, sizes)


def silhouettes(X: ArrayLike, labelings: Iterable[ArrayLike], metric: str) -> Points:
    """Every point's silhouette, with a row for each labeling."""
    check_choice("metric", metric, IS_MANHATTAN)
    points = as_points(X)
    kind = distances.MANHATTAN if IS_MANHATTAN[metric] else EUCLIDEAN
    numbers = np.array([numbered(labels, points) for labels in labelings])
    if not len(numbers):
        return np.empty((0, len(points)))
    order, scores = np.lexsort(numbers), np.empty(numbers.shape)
    rows = grouped(points[order].astype(float, copy=False), numbers[:, order], kind)
    # Two blocks are about a millisecond's work, and a band holds at least eight.
    held, tiles = MOST_SUMS // len(rows.sizes), np.arange(-(-len(points) // WIDTH))
    size = max(1, min(int(4000 / (points.shape[1] + 16) ** 0.5), held // 8) // WIDTH)
    blocks = [tiles[t : t + size] for t in range(0, len(tiles), size)]
    for a in range(0, len(blocks), step := max(8, held // (size * WIDTH))):
        score_band(rows, blocks, range(len(blocks))[a : a + step], scores)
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
