"""A start for data that has more groups than there are centres, or no groups at all.

The question is then which groups should share a centre, and Lloyd's steps seldom move a
whole group. So shrink the data to a few dozen weighted patches, on which it is cheap to
try many starts and to move one patch at a time by Hartigan's rule.
"""

import numpy as np
from numpy.random import RandomState

from byhand.arrays import Indices, Points, Values
from byhand.estimators.compiling import helper, kernel
from byhand.estimators.distances import squared
from byhand.estimators.lloyd import Lloyd, TooFewPoints
from byhand.estimators.seeding import plus_plus_start
from byhand.estimators.threads import Crew

PATCHES, PATCHES_PER_CLUSTER = 48, 3
TRIES, KEPT, MOST_PASSES = 64, 4, 20
MOST_CLUSTERS = (
    32  # with more, one group's place matters little, and breathing suffices
)


@helper
def shift(
    centres: Points, masses: Values, c: int, point: Values, weight: float
) -> None:
    """Add a point to a cluster's mean, or with a negative weight, take it out."""
    masses[c] += weight
    for j in range(len(point)):
        centres[c, j] += (point[j] - centres[c, j]) * weight / masses[c]


@helper
def cheapest(
    point: Values, weight: float, home: int, centres: Points, masses: Values
) -> int:
    """The cluster in which the point adds least WSS, once the mean has followed."""
    best, least = home, np.inf
    for c in range(len(centres)):
        mass = masses[c] - weight if c == home else masses[c] + weight
        cost = squared(point, centres[c]) * masses[c] / mass
        if cost < least:
            best, least = c, cost
    return best


@kernel
def hartigan(
    X: Points, weights: Values, labels: Indices, centres: Points, masses: Values
) -> float:
    """Move points one at a time while that helps. Label -1 is not yet placed."""
    for _ in range(MOST_PASSES):
        moved = False
        for i in range(len(X)):
            old, weight = labels[i], weights[i]
            if old >= 0 and masses[old] <= weight * (1 + 1e-9):  # alone in its cluster
                continue
            new = cheapest(X[i], weight, old, centres, masses)
            if new != old:
                if old >= 0:
                    shift(centres, masses, old, X[i], -weight)
                shift(centres, masses, new, X[i], weight)
                labels[i], moved = new, True
        if not moved:
            break
    wss = 0.0
    for i in range(len(X)):
        wss += weights[i] * squared(X[i], centres[labels[i]])
    return wss


def patches(
    X: Points, weights: Values, k: int, rng: RandomState, crew: Crew
) -> tuple[Points, Values]:
    count = max(PATCHES, PATCHES_PER_CLUSTER * k)
    if len(X) <= 4 * count:
        return X, weights
    try:
        fit = Lloyd(
            X, weights, plus_plus_start(X, weights, count, rng, trials=1), crew
        ).run(2, 0)
    except TooFewPoints:
        distinct, rows = np.unique(X, axis=0, return_inverse=True)
        return distinct, np.bincount(rows, weights)
    return fit.centres, np.bincount(fit.labels, weights)


def starts(
    X: Points, weights: Values, k: int, rng: RandomState, crew: Crew
) -> list[Points]:
    """The best few different sets of centres for the patches."""
    if not 1 < k <= MOST_CLUSTERS:
        return []
    points, masses = patches(X, weights, k, rng, crew)
    if len(points) < k:
        return []
    found = {}
    for _ in range(TRIES):
        order = rng.permutation(len(points))
        shuffled, mass, labels = points[order], masses[order], np.full(len(points), -1)
        labels[:k], centres = np.arange(k), shuffled[:k].copy()
        wss = hartigan(shuffled, mass, labels, centres, mass[:k].copy())
        found[float(f"{wss:.9g}")] = centres  # rounded, to know a repeat
    return [found[wss] for wss in sorted(found)[:KEPT]]
