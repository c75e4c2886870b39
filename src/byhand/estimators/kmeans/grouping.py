"""Two ways to put a small set of weighted points into k groups.

With more clusters in the data than centres, the question is which should share one, and
Lloyd's steps seldom move a whole cluster. These methods move or merge whole patches.
"""

from typing import NamedTuple

import numpy as np
from numpy.random import RandomState

from ...arrays import Indices, Points, Values
from ..kernels import helper, kernel
from ..kernels.distances import SQUARED, pairwise
from .assignment import squared

MOST_TRIES, MOST_PASSES = 32, 20
CLOSE = 1.05  # a grouping this near to the best may overtake it on the real points


class Groups(NamedTuple):
    """Worked out from the table of distances alone, so that wide data costs no more."""

    squares: Points
    weights: Values
    totals: Points  # by group and point: the weighted squares to the group's members
    masses: Values
    wss: Values
    far: Values  # by point: its weighted square to the nearest founder


@helper
def join(groups: Groups, c: int, i: int, weight: float) -> None:
    """Put point i in group c or, with a negative weight, take it out."""
    squares, _, totals, masses, wss, _ = groups
    wss[c] = (wss[c] * masses[c] + weight * totals[c, i]) / (masses[c] + weight)
    masses[c] += weight
    for other in range(len(squares)):
        totals[c, other] += weight * squares[i, other]


@helper
def seed(groups: Groups, luck: Values, labels: Indices) -> None:
    """k-means++ founds the groups, and every point joins the nearest founder."""
    squares, weights, totals, masses, wss, far = groups
    for c in range(len(luck)):
        chances = far if c else weights
        spot, founder = luck[c] * chances.sum(), 0
        while founder < len(far) - 1 and spot >= chances[founder]:
            spot, founder = spot - chances[founder], founder + 1
        for i, weight in enumerate(weights):
            new, old = weight * squares[founder, i], far[i] if c else np.inf
            labels[i], far[i] = c if new < old else labels[i], min(new, old)
            totals[c, i] = 0
        masses[c] = wss[c] = 0
    for i, weight in enumerate(weights):
        join(groups, labels[i], i, weight)


@helper
def improve(groups: Groups, labels: Indices) -> bool:
    """Move each point to where it adds least WSS, once the mean has followed."""
    _, weights, totals, masses, wss, _ = groups
    moved = False
    for i, weight in enumerate(weights):
        old = labels[i]
        if masses[old] > weight * (1 + 1e-9):  # or else it is alone in its group
            least = (totals[old, i] - wss[old]) / (masses[old] - weight) * (1 - 1e-9)
            for c in range(len(masses)):
                if c != old and totals[c, i] - wss[c] < least * (masses[c] + weight):
                    least, labels[i] = (totals[c, i] - wss[c]) / (masses[c] + weight), c
        if labels[i] != old:
            join(groups, old, i, -weight), join(groups, labels[i], i, weight)
            moved = True
    return moved


@kernel
def try_all(groups: Groups, luck: Points, labels: Indices, wss: Values) -> None:
    for attempt in range(len(luck)):
        seed(groups, luck[attempt], labels[attempt])
        for _ in range(MOST_PASSES):
            if not improve(groups, labels[attempt]):
                break
        wss[attempt] = groups.wss.sum()


def hartigan(X: Points, weights: Values, k: int, kept: int, rng: RandomState) -> list:
    """The centres of the best few different groupings, of many tried."""
    n, tries = len(X), min(MOST_TRIES, 4 * k + 4, 3600 // len(X))
    squares, totals = pairwise(X, np.zeros(X.shape[1]), X, SQUARED), np.empty((k, n))
    groups = Groups(squares, weights, totals, np.empty(k), np.empty(k), np.empty(n))
    labels, wss = np.empty((tries, n), np.uint32), np.empty(tries)
    try_all(groups, rng.rand(tries, k), labels, wss)
    ratios, first = np.unique((wss / (wss.max() or 1)).round(9), return_index=True)
    best = labels[first[: min(kept, 1 + np.sum(ratios[1:] <= CLOSE * ratios[0]))]]
    shares = (best[:, None] == np.arange(k)[:, None]) * weights
    shares /= shares.sum(axis=2, keepdims=True).clip(min=1e-300)
    return list(np.einsum("sci,ij->scj", shares, X))


@kernel
def merge(X: Points, masses: Values, k: int, zeros: Values, costs: Values) -> None:
    """No merge makes another cheaper, so old costs are floors: renew only the least."""
    left = len(X)
    while left > k:
        a, b, least = costs.argmin(), 0, np.inf
        for c, mass in enumerate(masses):
            if c != a and mass:
                cost = squared(X[a], zeros, X[c]) / (1 / masses[a] + 1 / mass)
                b, least = (c, cost) if cost < least else (b, least)
        if least > costs[a]:
            costs[a] = least
            continue
        masses[a] += masses[b]
        for j in range(X.shape[1]):
            X[a, j] += (X[b, j] - X[a, j]) * (masses[b] / masses[a])
        masses[b], costs[b], left = 0, np.inf, left - 1


def ward(X: Points, weights: Values, k: int) -> Points:
    """Merge the pair that adds least WSS, until k centres remain."""
    centres, masses = X.copy(), weights.copy()
    merge(centres, masses, k, np.zeros(X.shape[1]), np.zeros(len(X)))
    return centres[masses > 0]
