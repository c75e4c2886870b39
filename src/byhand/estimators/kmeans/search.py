"""The default fit's search for good centres, from which one full run then starts.

1. Large data shrinks to a coreset, and that to patches, much finer than the clusters.
2. The patches are grouped by Hartigan's method or, for many clusters, by Ward's.
3. The best grouping *breathes* (Fritzke, arXiv:2006.15666): it gains centres where the
   error is largest, and merges as many away. This can carry a centre from one region to
   another, which Lloyd's algorithm cannot.
"""

from contextlib import suppress
from operator import attrgetter

import numpy as np
from numpy.random import Generator

from ...arrays import Points
from .assignment import Data
from .hartigan import hartigan
from .lloyd import Fit, TooFewPoints, lloyd
from .summaries import coreset, draw, means, patches
from .ward import ward

BATCHES = {"k-means++": 4, "random": 1}  # in which each `init` draws its seeds
CORESET_PER_CLUSTER = 300
FEWEST_PATCHES = 72
PATCHES_PER_CLUSTER = 3
MOST_FOR_HARTIGAN = 32  # clusters; with more, one patch's place matters little
UNEVEN = 1e9  # With weights this far apart, Hartigan's running sums would cancel.
FEWEST_TO_BREATHE = 8  # clusters
PROGRESS = 3e-3  # the share of the WSS that a breath must remove, to be a success
SAMPLE_ROWS = 64  # About this many rows show whether the columns are ratings.
MOST_LEVELS = 10  # A column with more distinct values than this is no rating.
by_wss = attrgetter("wss")


def searches_needed(X: Points, k: int) -> int:
    """Return the number of searches that n_init="auto" stands for.

    A narrow table of only flags or ratings has many deep local minima, so it gets
    three. With few clusters or few rows, one search is enough even there.
    """
    is_small = k < 5 or len(X) < 1000
    is_wide = X.shape[1] > 16
    if is_small or is_wide:
        return 1
    sample = np.sort(X[:: len(X) // SAMPLE_ROWS], axis=0)
    distinct_values = 1 + (np.diff(sample, axis=0) > 0).sum(axis=0)
    return 3 if distinct_values.max() <= MOST_LEVELS else 1


def first_centres(data: Data, k: int, init: str, rng: Generator) -> Points:
    """Cut the data into patches, and group those. There may be fewer than k groups."""
    n, features = data.X.shape
    count = max(FEWEST_PATCHES, PATCHES_PER_CLUSTER * k)
    all_pairs_are_cheap = n * n * (features + 100) < 2e7
    if n > count and not all_pairs_are_cheap:
        data = patches(data, count, BATCHES[init], rng)
    points = data.X - data.origin
    if k <= MOST_FOR_HARTIGAN and data.weights.max() < UNEVEN * data.weights.min():
        labels = hartigan(points, data.weights, k, rng)
        return means(data, labels).X
    return ward(points, data.weights, k)


def breathe(data: Data, fit: Fit, depth: int, rng: Generator) -> Fit:
    """Add `depth` centres near points with large errors, and merge as many away."""
    k = len(fit.centres)
    # A short run ends once a round gains less than about a quarter of PROGRESS.
    tol = PROGRESS / 4 * k * fit.wss / data.weights.sum()
    rows, _ = draw(fit.errors, depth, rng)
    # With many features, a centre right on such a point would win no other point.
    extra = 0.7 * fit.centres[fit.labels[rows]] + 0.3 * (data.X[rows] - data.origin)
    too_many = np.vstack([fit.centres, extra])
    grown = lloyd(data, too_many, min(6, k // 3), tol, momentum=True)
    masses = np.bincount(grown.labels, data.weights)
    merged = ward(grown.centres, masses, k)
    return lloyd(data, merged, 10, tol, momentum=True)


def improve_by_breathing(data: Data, start: Points, rng: Generator) -> Points:
    """Breathe until a few breaths have failed. Each failure halves the depth."""
    k = len(start)
    patience = 1 if k < 16 else 2 if k < 32 else 3
    depth = 5 + k // 8
    failures = 0
    best = lloyd(data, start, min(8, k // 3), tol=0, momentum=True)
    while failures < patience and best.wss > 0:
        fit = breathe(data, best, depth, rng)
        if fit.wss > best.wss * (1 - PROGRESS):
            failures += 1
            depth //= 2
        best = min(best, fit, key=by_wss)
    return best.centres


def find_start(data: Data, k: int, init: str, rng: Generator) -> Points:
    """Return k centres from which Lloyd's algorithm is likely to end well."""
    size = max(CORESET_PER_CLUSTER * (k + 6), len(data.X) // 32)
    if len(data.X) > 2 * size:
        data = coreset(data, k, size, rng)
    start = first_centres(data, k, init, rng)
    if len(start) < k:
        # Repeat some. Lloyd's algorithm moves the repeats, as their clusters are empty.
        return np.resize(start, (k, data.X.shape[1]))
    if k >= FEWEST_TO_BREATHE:
        # There may be enough distinct points for k centres, but not for the extra ones.
        with suppress(TooFewPoints):
            start = improve_by_breathing(data, start, rng)
    return start
