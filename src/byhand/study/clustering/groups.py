"""Finds groups by cutting the rows into pieces, and merging those with no valley."""

import numpy as np
from numpy.random import Generator
from scipy.spatial.distance import cdist

from byhand.arrays import Indices, Points
from byhand.estimators.kmeans import KMeans
from byhand.study.clustering.valleys import CLEAR, are_parted, has_valley

PIECE_ROWS = 20
MOST_PIECES = 100
NEIGHBOURS = 6  # Each piece is tested against this many of the nearest.
MOST_DIMENSIONS = 50


def means(X: Points, labels: Indices) -> Points:
    """Return the mean of the rows of each label, in the labels' order."""
    return np.array([X[labels == c].mean(axis=0) for c in np.unique(labels)])


def renumbered(labels: Indices) -> Indices:
    """Number the labels from 0, with none skipped."""
    _, numbers = np.unique(labels, return_inverse=True)
    return numbers


def count_distinct(X: Points) -> int:
    """Count the distinct rows."""
    return len(np.unique(X, axis=0))


def closest_pair(
    centres: Points, alive: np.ndarray, settled: np.ndarray
) -> tuple[int, int] | None:
    """Return the closest two neighbouring pieces that are still to be tested."""
    distances = np.where(alive & alive[:, None], cdist(centres, centres), np.inf)
    nearest = np.sort(distances, axis=1)[:, : NEIGHBOURS + 1]  # the piece itself too
    is_neighbour = distances <= nearest[:, -1:]
    distances[settled | ~is_neighbour] = np.inf
    a, b = divmod(int(distances.argmin()), len(centres))
    return (a, b) if distances[a, b] < np.inf else None


def merged(X: Points, labels: Indices, bar: float = CLEAR) -> Indices:
    """Merge the closest two pieces, again and again, unless a valley parts them."""
    labels = renumbered(labels)
    centres = means(X, labels)
    pieces = len(centres)
    alive = np.ones(pieces, bool)  # those that have not been merged into another
    settled = np.eye(pieces, dtype=bool)  # the pairs that need no further test
    while True:
        pair = closest_pair(centres, alive, settled)
        if pair is None:
            return renumbered(labels)
        a, b = pair
        rows = np.flatnonzero((labels == a) | (labels == b))
        if are_parted(X[rows], labels[rows] == b, bar, pieces):
            settled[a, b] = True
            settled[b, a] = True
            continue
        labels[rows] = a
        centres[a] = X[rows].mean(axis=0)
        alive[b] = False
        # The piece has grown, so its valleys to the others must be tested again.
        settled[a, :] = False
        settled[:, a] = False
        settled[a, a] = True


def condensed(X: Points) -> Points:
    """Return a wide table's leading principal components, and any other as it is."""
    if X.shape[1] <= MOST_DIMENSIONS:
        return X
    left, spreads, _ = np.linalg.svd(X - X.mean(axis=0), full_matrices=False)
    return (left * spreads)[:, :MOST_DIMENSIONS]


def cut_and_merged(X: Points, rng: Generator) -> Indices:
    """Cut the rows into small pieces with K-Means, and merge those into groups."""
    X = condensed(X)
    wanted = max(len(X) // PIECE_ROWS, round(len(X) ** 0.5))
    pieces = min(wanted, MOST_PIECES, count_distinct(X))
    model = KMeans(pieces, random_state=rng.integers(2**31)).fit(X)
    return merged(X, model.labels_)


def whitening(X: Points, labels: Indices) -> Points:
    """Return the matrix that makes the groups round, so distance is Mahalanobis's."""
    n, d = X.shape
    deviations = X - means(X, labels)[labels]
    spread = np.maximum(deviations.std(axis=0), 1e-6 * X.std(axis=0))
    spread[spread == 0] = 1
    deviations = deviations / spread
    # A few rows show correlations by chance, so imagined rows with none are added.
    imagined_rows = 5 * d
    scatter = deviations.T @ deviations + imagined_rows * np.eye(d)
    variances, axes = np.linalg.eigh(scatter / (n + imagined_rows))
    return (axes / np.sqrt(variances)) @ axes.T / spread[:, None]


def groups_in(X: Points, rng: Generator) -> Indices:
    """Return each row's group, from 0. In one cloud, every row is in group 0."""
    X = X[:, np.ptp(X, axis=0) > 0]
    if not X.size:
        return np.zeros(len(X), int)
    X = (X - X.mean(axis=0)) / X.std(axis=0)

    # Noise can hide groups, so the columns with a valley of their own are tried alone.
    lumpy = np.array([has_valley(column, X.shape[1]) for column in X.T])
    views = [X[:, lumpy], X] if lumpy.any() and not lumpy.all() else [X]
    divisions = [cut_and_merged(view, rng) for view in views]
    labels = max(divisions, key=np.max)  # the one with the most groups
    if not labels.any():
        return labels

    # Whole groups show their shape better than pieces do, so the valleys are retried.
    # The more groups, the more chances for a false valley, and so the higher the bar.
    bar = np.sqrt(CLEAR**2 + 2 * np.log(max(1, labels.max() / 4)))
    return merged(X @ whitening(X, labels), labels, bar)
