"""The default fit's search for good centres, from which one full run then starts.

1. Large data shrinks to a coreset, and that to patches, much finer than the clusters.
2. The patches are grouped by Hartigan's method or, for many clusters, by Ward's.
3. The best grouping breathes (Fritzke, arXiv:2006.15666): it gains centres where the
   error is largest, and merges as many away. Lloyd's steps cannot carry one across.
"""

from contextlib import suppress
from operator import attrgetter

import numpy as np
from numpy.random import Generator

from ...arrays import Indices, Points, Values
from ..distances import squared
from ..kernels import kernel
from .assignment import Data, nearest
from .hartigan import hartigan
from .lloyd import Fit, TooFewPoints, lloyd

BATCHES = {"k-means++": 4, "random": 1}  # in which each `init` draws its seeds
CORESET_PER_CLUSTER, PATCHES, PATCHES_PER_CLUSTER = 300, 72, 3
MOST_FOR_HARTIGAN = 32  # clusters; with more, one patch's place matters little
UNEVEN = 1e9  # with weights this far apart, Hartigan's running sums would cancel
PROGRESS = 3e-3  # the share of the WSS that a breath must remove, to be a success
by_wss = attrgetter("wss")


def draw(chances: Values, count: int, rng: Generator) -> tuple[Indices, float]:
    """Different rows, by priority sampling, and the chance that makes one certain."""
    priorities = chances / rng.random(len(chances))
    place = max(0, len(chances) - count - 1)
    certain = np.partition(priorities, place)[place]
    return (priorities > certain).nonzero()[0], certain


def patches(data: Data, count: int, batches: int, rng: Generator) -> Data:
    """Each row joins its nearest seed. Far rows are the likelier, as in k-means||."""
    size, chances = -(-count // batches), data.weights
    labels, far = np.zeros(len(chances), np.int32), np.array(np.inf)
    for batch in range(batches):
        if len(rows := draw(chances, size, rng)[0]):
            seeds = data.X.take(rows, 0) - data.origin
            near, squares, _ = nearest(data.X, data.origin, data.pivot, seeds)
            squares[rows] = 0
            labels = np.maximum(labels, (squares < far) * (near + batch * size))
            chances = (far := np.minimum(far, squares)) * data.weights
    return means(data, labels)


def coreset(data: Data, k: int, size: int, rng: Generator) -> Data:
    """A sample that favours far points and small clusters, and so misses neither."""
    some = rng.integers(len(data.X), size=min(size // 4, 1000 + 20 * k))
    sample = data._replace(X=data.X.take(some, 0), weights=data.weights[some])
    rough = patches(sample, k + 3, 3, rng).X
    labels, odds, _ = nearest(data.X, data.origin, data.pivot, rough)
    masses = np.bincount(labels, data.weights).clip(min=1e-300)
    odds /= np.einsum("i,i", odds, data.weights) or 1
    odds += (2 / masses.sum() + 1 / len(rough) / masses).take(labels)
    rows, certain = draw(odds * data.weights, size, rng)
    weights = np.maximum(data.weights[rows], certain / odds[rows])
    return data._replace(X=data.X.take(rows, 0), weights=weights)


@kernel
def add_up(data: Data, labels: Indices, sums: Points) -> None:
    for i, c in enumerate(labels):
        x, weight, total = data.X[i], data.weights[i], sums[c]
        for j in range(len(x)):
            total[j] += weight * (x[j] - data.origin[j])


def means(data: Data, labels: Indices) -> Data:
    """Each group's mean, which has the weight of them all."""
    masses, zeros = np.bincount(labels, data.weights), np.zeros(len(data.origin))
    add_up(data, labels, sums := np.zeros((len(masses), len(zeros))))
    sums, masses = sums.compress(masses > 0, axis=0), masses[masses > 0]
    return Data(sums / masses[:, None], masses, zeros, zeros)


@kernel
def merge(X: Points, masses: Values, left: int, k: int, costs: Values) -> int:
    """No merge makes another cheaper, so old costs are floors: renew only the least."""
    for _ in range(500):  # then Python has its turn, to notice Ctrl-C
        if left <= k:
            break
        a, b, least = costs.argmin(), 0, np.inf
        for c, mass in enumerate(masses):
            if c != a and mass:
                cost = squared(X[a], X[c]) * (mass / (masses[a] + mass) * masses[a])
                b, least = (c, cost) if cost < least else (b, least)
        if least > costs[a]:
            costs[a] = least
            continue
        masses[a] += masses[b]
        for j in range(X.shape[1]):
            X[a, j] += (X[b, j] - X[a, j]) * (masses[b] / masses[a])
        masses[b], costs[b], left = 0, np.inf, left - 1
    return left


def ward(X: Points, weights: Values, k: int) -> Points:
    """Merge the pair that adds least WSS, until k centres remain."""
    centres, masses, costs, left = X.copy(), weights.copy(), np.zeros(len(X)), len(X)
    while left > k:
        left = merge(centres, masses, left, k, costs)
    return centres[masses > 0]


def breathe(data: Data, fit: Fit, depth: int, rng: Generator) -> Fit:
    """Each short run ends once a step gains too little of the WSS."""
    k, (rows, _) = len(fit.centres), draw(fit.errors, depth, rng)
    tol = PROGRESS / 4 * k * fit.wss / data.weights.sum()
    # With many features, a centre right on such a point would win no other.
    extra = 0.7 * fit.centres[fit.labels[rows]] + 0.3 * (data.X[rows] - data.origin)
    grown = lloyd(data, np.vstack([fit.centres, extra]), min(6, k // 3), tol, True)
    start = ward(grown.centres, np.bincount(grown.labels, data.weights), k)
    return lloyd(data, start, 10, tol, True)


def searches_needed(X: Points, k: int) -> int:
    """A few columns of flags or ratings have many local minima, and deep ones."""
    if k < 5 or len(X) < 1000 or X.shape[1] > 16:
        return 1
    rises = np.diff(np.sort(X[:: len(X) // 64], axis=0), axis=0) > 0
    return 3 if rises.sum(axis=0).max() < 10 else 1


def find_start(data: Data, k: int, init: str, rng: Generator) -> Points:
    size = max(CORESET_PER_CLUSTER * (k + 6), len(data.X) // 32)
    data = coreset(data, k, size, rng) if len(data.X) > 2 * size else data
    (n, d), count = data.X.shape, max(PATCHES, PATCHES_PER_CLUSTER * k)
    whole = n <= count or n * n * (d + 100) < 2e7  # so few rows need no patches
    small = data if whole else patches(data, count, BATCHES[init], rng)
    if k <= MOST_FOR_HARTIGAN and small.weights.max() < UNEVEN * small.weights.min():
        start = means(small, hartigan(small.X - small.origin, small.weights, k, rng)).X
    else:
        start = ward(small.X - small.origin, small.weights, k)
    failures, patience = 0, min(3, k.bit_length() - 3)  # breathing begins at 8 clusters
    with suppress(TooFewPoints):  # whether that is an error is for the full run to say
        if patience > 0 and len(start) == k:
            best = lloyd(data, start, min(8, k // 3), 0, True)
            while failures < patience and best.wss > 0:
                fit = breathe(data, best, (5 + k // 8) >> failures, rng)
                failures += fit.wss > best.wss * (1 - PROGRESS)
                best = min(best, fit, key=by_wss)
            start = best.centres
    # Lloyd's algorithm finds homes for any repeats.
    return start if len(start) == k else np.resize(start, (k, d))
