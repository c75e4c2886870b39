"""Finds separate groups: cut the rows fine, then merge pieces that no valley parts."""

import numpy as np
from numpy.random import Generator
from scipy.spatial.distance import cdist

from byhand.arrays import Indices, Points, Values
from byhand.estimators.kmeans import KMeans
from byhand.study.clustering.sampling import seed_from
from byhand.study.clustering.valleys import SHALLOW, between, valley

CLEAR = 3.7  # standard errors: high, since many valleys are looked for
PIECE_ROWS, MOST_PIECES = 20, 100
NEIGHBOURS = 6  # the nearest pieces that each is tested against
MOST_DIMENSIONS = 30
FEWEST_ROWS = 4


def means(X: Points, labels: Indices) -> Points:
    return np.array([X[labels == c].mean(axis=0) for c in np.unique(labels)])


def renumbered(labels: Indices) -> Indices:
    return np.unique(labels, return_inverse=True)[1]


def condensed(X: Points) -> Points:
    """The leading principal components of a wide table."""
    if X.shape[1] <= MOST_DIMENSIONS:
        return X
    left, spreads, _ = np.linalg.svd(X - X.mean(axis=0), full_matrices=False)
    return (left * spreads)[:, :MOST_DIMENSIONS]


def merged(
    X: Points, labels: Indices, bar: float = CLEAR, depth: float = SHALLOW
) -> Indices:
    """Merge the closest two pieces, again and again, unless a valley parts them."""
    X, labels = condensed(X), renumbered(labels)
    centres = means(X, labels)
    alive, apart = np.ones(len(centres), bool), np.eye(len(centres), dtype=bool)
    while True:
        ways = np.where(alive & alive[:, None], cdist(centres, centres), np.inf)
        reach = np.sort(ways, axis=1)[:, : NEIGHBOURS + 1][:, -1:]
        ways[apart | (ways > reach)] = np.inf
        while True:
            a, b = np.unravel_index(ways.argmin(), ways.shape)
            if ways[a, b] == np.inf:
                return renumbered(labels)
            rows = np.flatnonzero((labels == a) | (labels == b))
            strength, beyond = between(X[rows], labels[rows] == b, depth)
            if strength < bar:
                break
            # The cut may have left a few rows on the wrong side.
            labels[rows] = np.where(beyond, b, a)
            apart[a, b] = apart[b, a] = True
            ways[a, b] = ways[b, a] = np.inf
        labels[rows], centres[a], alive[b] = a, X[rows].mean(axis=0), False
        apart[a] = apart[:, a] = np.arange(len(centres)) == a


def cut_and_merged(X: Points, rng: Generator) -> Indices:
    X = condensed(X)
    pieces = min(max(len(X) // PIECE_ROWS, round(len(X) ** 0.5)), MOST_PIECES)
    pieces = min(pieces, len(np.unique(X, axis=0)))
    return merged(X, KMeans(pieces, random_state=seed_from(rng)).fit(X).labels_)


def is_lumpy(column: Values, columns: int) -> bool:
    """Has this column a valley of its own? Among more columns it must be clearer."""
    low, high = column.min(), column.max()
    strength = valley(column, low - 1e-9, high + 1e-9).strength
    return strength**2 > (CLEAR - 0.5) ** 2 + 2 * np.log(columns)


def split(X: Points, rng: Generator) -> Indices:
    """Groups in all the columns, or in the lumpy ones if noise hides some in all."""
    X = X[:, np.ptp(X, axis=0) > 0]
    if len(X) < 2 * FEWEST_ROWS or not X.size:
        return np.zeros(len(X), int)
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    lumpy = np.array([is_lumpy(column, X.shape[1]) for column in X.T])
    views = [X, X[:, lumpy]] if 0 < lumpy.sum() < len(lumpy) else [X]
    return max((cut_and_merged(view, rng) for view in reversed(views)), key=np.max)


def nested(X: Points, rng: Generator) -> Indices:
    """Split, then look inside each group on its own scale, where near pairs show."""
    labels = split(X, rng)
    if labels.any():
        for rows in [labels == group for group in np.unique(labels)]:
            labels[rows] = labels.max() + 1 + nested(X[rows], rng)
    return renumbered(labels)


def whitening(X: Points, labels: Indices) -> Points:
    """The linear map that makes groups round: after it, distance is Mahalanobis's."""
    n, d = X.shape
    inside = X - means(X, labels)[labels]
    spread = np.maximum(inside.std(axis=0), 1e-3 * X.std(axis=0))
    spread[spread == 0] = 1
    inside, prior = inside / spread, 5 * d
    shrunk = (inside.T @ inside + prior * np.eye(d)) / (n + prior)
    variances, axes = np.linalg.eigh(shrunk)
    return (axes / np.sqrt(variances)) @ axes.T / spread[:, None]
