"""Finds separate groups: cut the rows fine, then merge pieces that no valley parts."""

import numpy as np
from numpy.random import Generator
from scipy.spatial.distance import cdist

from byhand.arrays import Indices, Points, Values
from byhand.estimators.kmeans import KMeans

PIECE_ROWS, MOST_PIECES = 20, 100
NEIGHBOURS = 6  # the nearest pieces that each is tested against
MOST_DIMENSIONS = 50
NEARBY = 12  # values on either side, among which a rounded value looks for its step
CLEAR = 3.7  # a valley's strength in standard errors: high, since many are looked for
SHALLOW = 0.6  # on many rows any dip is clear, so a valley is at most this dense
EMPTY = 4.5  # rows that an empty stretch must have room for, at its sides' density
# A valley and its two sides are stretches of a histogram.
BINS, SPANS = 24, (1, 2, 3, 5, 7, 10, 13, 16)
STARTS, WIDTHS = np.array([(i, w) for w in SPANS for i in range(BINS + 1 - w)]).T
ENDS = STARTS + WIDTHS
BEFORE = STARTS[:, None] >= ENDS  # for each stretch, those that lie before it


def means(X: Points, labels: Indices) -> Points:
    return np.array([X[labels == c].mean(axis=0) for c in np.unique(labels)])


def renumbered(labels: Indices) -> Indices:
    return np.unique(labels, return_inverse=True)[1]


def jittered(column: Values, rng: Generator) -> Values:
    """Repeated values spread over their step, since between two ratings is no valley.

    The step is the way to the nearest value that is about as common. So ages that are
    mostly rounded to five years are spread over five years.
    """
    values, which, counts = np.unique(column, return_inverse=True, return_counts=True)
    places = np.arange(len(values))
    others = np.clip(places[:, None] + np.r_[-NEARBY : NEARBY + 1], 0, places[-1])
    ways = np.abs(values[others] - values[:, None])
    alike = (ways > 0) & (3 * counts[others] >= counts[:, None])
    alike = np.where(alike.any(axis=1, keepdims=True), alike, ways > 0)
    nearest = others[places, np.where(alike, ways, np.inf).argmin(axis=1)]
    steps = np.abs(values[nearest] - values)
    steps = np.minimum(steps, 3 * steps[nearest])  # far beyond the others is no step
    return column + (steps * (counts > 1))[which] * rng.normal(0, 0.5, len(column))


def log_likelihood(counts: Values, widths: Indices) -> Values:
    return counts * np.log(np.maximum(counts, 1) / widths)


def valley(along: Values, low: float, high: float, margin: float = 0) -> float:
    """How clearly some stretch from low to high is thinner than one on each side.

    Two stretches are compared by the likelihood ratio of their counts, against equal
    density, and its root is in standard errors. The sides may lie in the margin.
    """
    if not high > low:
        return 0
    edges = np.linspace(low - margin, high + margin, BINS + 1)
    below = np.searchsorted(np.sort(along), edges, "right")
    counts = (below[ENDS] - below[STARTS]).astype(float)
    middles = np.flatnonzero((edges[STARTS] >= low) & (edges[ENDS] <= high))
    denser = (counts / WIDTHS)[middles, None] <= SHALLOW * counts / WIDTHS
    left, right = denser & BEFORE[middles], denser & BEFORE.T[middles]
    dips = left.any(axis=1) & right.any(axis=1)
    thin, width = counts[middles[dips], None], WIDTHS[middles[dips], None]
    ratio = log_likelihood(thin, width) + log_likelihood(counts, WIDTHS)
    ratio -= log_likelihood(thin + counts, width + WIDTHS)
    weaker = np.minimum(*((ratio * side[dips]).max(axis=1) for side in (left, right)))
    return float(np.sqrt(2 * weaker.max(initial=0)))


def discriminant(X: Points, second: np.ndarray) -> Values:
    """Each row's place on Fisher's discriminant of two sets, as the other rows draw it.

    With many columns, a line fitted to the same rows would part any two sets. Fisher's
    line is a regression on the set, so leaving a row out has a closed form. The ridge
    shrinks the pooled covariance towards its diagonal.
    """
    n, d = X.shape
    X, y = X - X.mean(axis=0), second - second.mean()
    if d == 1:
        return X[:, 0] * np.sign(X[:, 0] @ y)
    total = (X**2).sum(axis=0)
    within = np.maximum(total - (y @ X) ** 2 / (y @ y), 1e-6 * total)
    X = X[:, total > 0] / np.sqrt(within[total > 0] / n)
    solved = X @ np.linalg.inv(X.T @ X + d * np.eye(X.shape[1]))
    leverage = (solved * X).sum(axis=1)
    return (solved @ (y @ X) - leverage * y) / (1 - leverage)


def are_parted(
    X: Points, second: np.ndarray, bar: float = CLEAR, sets: int = 2
) -> bool:
    along = discriminant(X, second)
    near, far = along[~second], along[second]
    low, high = np.median(near), np.median(far)
    strength = valley(along, low, high, (high - low) / 4)
    # Counts say little of small sets, and a stretch with no row at all says more.
    # Chance leaves wide ones among a handful of rows, and among many sets.
    least = max(EMPTY / min(len(near), len(far)), np.log(sets) / 7)
    if far.min() - near.max() > least * max(np.ptp(near), np.ptp(far)):
        strength += np.log(len(X)) / 4
    return strength >= bar


def merged(X: Points, labels: Indices, bar: float = CLEAR) -> Indices:
    """Merge the closest two pieces, again and again, unless a valley parts them."""
    labels = renumbered(labels)
    centres = means(X, labels)
    alive, apart = np.ones(len(centres), bool), np.eye(len(centres), dtype=bool)
    while True:
        ways = np.where(alive & alive[:, None], cdist(centres, centres), np.inf)
        reach = np.sort(ways, axis=1)[:, : NEIGHBOURS + 1][:, -1:]
        ways[apart | (ways > reach)] = np.inf
        a, b = np.unravel_index(ways.argmin(), ways.shape)
        if ways[a, b] == np.inf:
            return renumbered(labels)
        rows = np.flatnonzero((labels == a) | (labels == b))
        if are_parted(X[rows], labels[rows] == b, bar, len(centres)):
            apart[a, b] = apart[b, a] = True
        else:
            labels[rows], centres[a], alive[b] = a, X[rows].mean(axis=0), False
            apart[a] = apart[:, a] = np.arange(len(centres)) == a


def cut_and_merged(X: Points, rng: Generator) -> Indices:
    if X.shape[1] > MOST_DIMENSIONS:  # the leading principal components will do
        left, spreads, _ = np.linalg.svd(X - X.mean(axis=0), full_matrices=False)
        X = (left * spreads)[:, :MOST_DIMENSIONS]
    pieces = min(max(len(X) // PIECE_ROWS, round(len(X) ** 0.5)), MOST_PIECES)
    pieces = min(pieces, len(np.unique(X, axis=0)))
    return merged(X, KMeans(pieces, random_state=rng.integers(2**31)).fit(X).labels_)


def has_valley(column: Values, columns: int) -> bool:
    """Among more columns, it must be clearer."""
    strength = valley(column, column.min() - 1e-9, column.max() + 1e-9)
    return strength**2 > (CLEAR - 0.5) ** 2 + 2 * np.log(columns)


def whitening(X: Points, labels: Indices) -> Points:
    """The linear map that makes groups round: after it, distance is Mahalanobis's."""
    n, d = X.shape
    inside = X - means(X, labels)[labels]
    spread = np.maximum(inside.std(axis=0), 1e-6 * X.std(axis=0))
    spread[spread == 0] = 1
    inside, prior = inside / spread, 5 * d
    shrunk = (inside.T @ inside + prior * np.eye(d)) / (n + prior)
    variances, axes = np.linalg.eigh(shrunk)
    return (axes / np.sqrt(variances)) @ axes.T / spread[:, None]


def groups_in(X: Points, rng: Generator) -> Indices:
    """Each row's group, from 0. One cloud is all zeros."""
    X = X[:, np.ptp(X, axis=0) > 0]
    if not X.size:
        return np.zeros(len(X), int)
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    # Noise can hide groups, so the columns with a valley of their own are tried alone.
    lumpy = np.array([has_valley(column, X.shape[1]) for column in X.T])
    views = [X[:, lumpy], X] if 0 < lumpy.sum() < len(lumpy) else [X]
    labels = max((cut_and_merged(view, rng) for view in views), key=np.max)
    # Whole groups show their shape better than pieces do, so the valleys are retried.
    # The more groups, the more chances for a false valley, and so the higher the bar.
    bar = np.sqrt(CLEAR**2 + 2 * np.log(max(1, labels.max() / 4)))
    return merged(X @ whitening(X, labels), labels, bar) if labels.any() else labels
