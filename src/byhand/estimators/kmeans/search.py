"""The default fit's search for good centres, from which one full run then starts.

1. Large data shrinks to a coreset, and that to patches, much finer than the clusters.
2. The patches are grouped by Hartigan's method or, for many clusters, by Ward's.
3. The best grouping breathes (Fritzke, arXiv:2006.15666): it gains centres where the
   error is largest, and merges as many away. Lloyd's steps cannot carry one across.
"""

from contextlib import suppress
from operator import attrgetter

import numpy as np
from numpy.random import RandomState

from ...arrays import Indices, Points, Values
from .assignment import Data, errors, nearest
from .grouping import hartigan, ward
from .lloyd import Fit, Lloyd, TooFewPoints

BATCHES = {"k-means++": 4, "random": 1}  # in which each `init` draws its seeds
CORESET_PER_CLUSTER, PATCHES, PATCHES_PER_CLUSTER = 300, 48, 3
MOST_FOR_HARTIGAN = 32  # clusters; with more, one patch's place matters little
PROGRESS = 2e-3  # the share of the WSS that a breath must remove, to be a success
by_wss = attrgetter("wss")


def draw(chances: Values, count: int, rng: RandomState) -> Indices:
    """Rows drawn in proportion to their chances, one from each equal stretch."""
    running, spots = chances.cumsum(), np.arange(1, count + 1) - rng.rand(count)
    return running.searchsorted(spots / count * running[-1])


def seeds(data: Data, count: int, batches: int, rng: RandomState) -> Points:
    """k-means++ in batches, as in k-means||: far points are the likelier seeds."""
    size, far = -(-count // batches), np.array(np.inf)
    found = [data.X[draw(data.weights, size, rng)] - data.origin]
    while len(found) < batches:
        far = np.minimum(far, errors(data, found[-1], nearest(data, found[-1])))
        found.append(data.X[draw(far, size, rng)] - data.origin)
    return np.concatenate(found)


def sample(data: Data, chances: Values, size: int, rng: RandomState) -> Data:
    """Rows drawn by their chances, and weighted so that they stand for all the rows."""
    rows, counts = np.unique(draw(chances, size, rng), return_counts=True)
    weights = counts * (data.weights[rows] / chances[rows]) * (chances.sum() / size)
    return data._replace(X=data.X[rows], weights=weights)


def coreset(data: Data, k: int, size: int, rng: RandomState) -> Data:
    """A sample that favours far points and small clusters, and so misses neither."""
    rough = seeds(sample(data, data.weights, size // 4, rng), k + 3, 3, rng)
    labels = nearest(data, rough)
    far, masses = errors(data, rough, labels), np.bincount(labels, data.weights)
    chances = data.weights * (2 / masses.sum() + 1 / len(rough) / masses[labels])
    return sample(data, chances + far / (far.sum() or 1), size, rng)


def patches(data: Data, count: int, batches: int, rng: RandomState) -> Data:
    """The mean and weight of each seed's points."""
    run = Lloyd(data, seeds(data, count, batches, rng))
    run.relabel()
    sums, zero = run.totals.sums[run.totals.sizes > 0], 0 * data.origin
    return Data(sums[:, :-1] / sums[:, -1:], sums[:, -1].copy(), zero, zero)


def settle(data: Data, start: Points, wss: float, rounds: int = 15) -> Fit:
    """A short run, which ends once a step gains too little of this WSS."""
    negligible = PROGRESS / 4 * len(start) * wss / data.weights.sum()
    return Lloyd(data, start).run(rounds, negligible)


def breathe(data: Data, fit: Fit, depth: int, rng: RandomState) -> Fit:
    k, totals = len(fit.centres), np.bincount(fit.labels, fit.errors)
    worst = np.argsort(-totals, kind="stable")[:depth]
    # The points queue by cluster, and each worst cluster draws one by its error.
    queue = fit.labels.astype(np.min_scalar_type(k)).argsort(kind="stable")
    spots = totals.cumsum()[worst] - totals[worst] * rng.rand(len(worst))
    rows = queue.take(fit.errors[queue].cumsum().searchsorted(spots), mode="clip")
    # With many features, a centre right on that point would win no other.
    extra = 0.7 * fit.centres[worst] + 0.3 * (data.X[rows] - data.origin)
    grown = settle(data, np.vstack([fit.centres, extra]), fit.wss, min(8, k // 3))
    start = ward(grown.centres, np.bincount(grown.labels, data.weights), k)
    return settle(data, start, fit.wss)


def searches_needed(X: Points, k: int) -> int:
    """A few columns of flags or ratings have many local minima, and deep ones."""
    if k < 5 or len(X) < 1000 or X.shape[1] > 16:
        return 1
    rises = np.diff(np.sort(X[:: len(X) // 64], axis=0), axis=0) > 0
    return 3 if rises.sum(axis=0).max() < 10 else 1


def find_start(data: Data, k: int, init: str, rng: RandomState) -> Points:
    size = max(CORESET_PER_CLUSTER * (k + 6), len(data.X) // 32)
    data = coreset(data, k, size, rng) if len(data.X) > 2 * size else data
    (n, d), count = data.X.shape, max(PATCHES, PATCHES_PER_CLUSTER * k)
    whole = n <= count or n * n * (d + 100) < 2e7  # so few rows need no patches
    small = data if whole else patches(data, count, BATCHES[init], rng)
    points = small.X - small.origin
    if len(points) <= k:  # Lloyd's algorithm finds homes for the repeats, if any exist
        return np.resize(points, (k, d))
    if k <= MOST_FOR_HARTIGAN:
        starts = hartigan(points, small.weights, k, 1 if whole else 4, rng)
    else:
        starts = [ward(points, small.weights, k)]
    patience = min(3, k.bit_length() - 3)  # so breathing begins at 8 clusters
    failures, rounds = 0, min(8, max(2, k // 3 - 1))
    if patience <= 0 and len(starts) == 1:
        return starts[0]
    with suppress(TooFewPoints):  # whether that is an error is for the full run to say
        best = min((Lloyd(data, start).run(rounds, 0) for start in starts), key=by_wss)
        while failures < patience and best.wss > 0:
            fit = breathe(data, best, (5 + k // 8) >> failures, rng)
            failures += fit.wss > best.wss * (1 - PROGRESS)
            best = min(best, fit, key=by_wss)
        return best.centres
    return starts[0]
