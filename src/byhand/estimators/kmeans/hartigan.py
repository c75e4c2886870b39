"""Groups a few dozen weighted points, by Hartigan's method from many starts.

With more groups than centres, the question is which groups should share a centre, and
Lloyd's steps seldom move a whole group. Hartigan's move one point at a time, here a
whole patch. They need only the table of distances, so wide data costs no more.
"""

from typing import NamedTuple

import numpy as np
from numpy.random import RandomState

from byhand.arrays import Indices, Points, Values
from byhand.estimators.kernels.compiling import helper, kernel
from byhand.estimators.kernels.distances import pairwise

MOST_PASSES = 20


class Groups(NamedTuple):
    labels: Indices
    reach: Points  # by group and point: the weighted squared distances to the members
    masses: Values
    wss: Values


@helper
def join(groups: Groups, c: int, i: int, weight: float, squares: Values) -> None:
    """Put point i in group c, or with a negative weight, take it out."""
    mass, reach = groups.masses[c], groups.reach[c]
    groups.wss[c] = (groups.wss[c] * mass + weight * reach[i]) / (mass + weight)
    groups.labels[i], groups.masses[c] = c, mass + weight
    for other in range(len(reach)):
        reach[other] += weight * squares[other]


@helper
def seed(
    squares: Points, weights: Values, luck: Values, groups: Groups, gaps: Values
) -> None:
    """k-means++ founds the groups, and the other points join the nearest."""
    for i in range(len(gaps)):
        gaps[i] = np.inf
    for c in range(len(luck)):
        total, chosen = 0.0, 0
        for i in range(len(gaps)):
            total += weights[i] * (gaps[i] if c else 1.0)
        total *= luck[c]
        for chosen in range(len(gaps)):
            total -= weights[chosen] * (gaps[chosen] if c else 1.0)
            if total < 0:
                break
        for i in range(len(gaps)):
            groups.labels[i] = c if squares[chosen, i] < gaps[i] else groups.labels[i]
            gaps[i] = min(gaps[i], squares[chosen, i])
            groups.reach[c, i] = groups.masses[c] = groups.wss[c] = 0
    for i in range(len(gaps)):
        join(groups, groups.labels[i], i, weights[i], squares[i])


@helper
def improve(squares: Points, weights: Values, groups: Groups) -> bool:
    """Move each point to where it adds least WSS, once the mean has followed."""
    labels, reach, masses, wss = groups
    moved = False
    for i, weight in enumerate(weights):
        old = new = labels[i]
        if masses[old] <= weight * (1 + 1e-9):  # alone in its group
            continue
        least = (reach[old, i] - wss[old]) / (masses[old] - weight) * (1 - 1e-9)
        for c in range(len(masses)):
            if c != old and reach[c, i] - wss[c] < least * (masses[c] + weight):
                least, new = (reach[c, i] - wss[c]) / (masses[c] + weight), c
        if new != old:
            join(groups, old, i, -weight, squares[i])
            join(groups, new, i, weight, squares[i])
            moved = True
    return moved


@kernel
def try_starts(
    squares: Points,
    weights: Values,
    luck: Points,
    groups: Groups,
    gaps: Values,
    labels: Indices,
    wss: Values,
) -> None:
    for attempt in range(len(luck)):
        seed(squares, weights, luck[attempt], groups, gaps)
        for _ in range(MOST_PASSES):
            if not improve(squares, weights, groups):
                break
        for c in range(len(groups.wss)):
            wss[attempt] += groups.wss[c] if groups.masses[c] > 0 else np.inf
        for i in range(len(weights)):
            labels[attempt, i] = groups.labels[i]


def best_groupings(
    points: Points, weights: Values, k: int, tries: int, kept: int, rng: RandomState
) -> list[Points]:
    """The centres of the best few different groupings."""
    n = len(points)
    squares = pairwise(points, np.zeros(points.shape[1]), points) ** 2
    groups = Groups(np.zeros(n, np.uint32), np.empty((k, n)), np.empty(k), np.empty(k))
    labels, wss = np.empty((tries, n), np.intp), np.zeros(tries)
    try_starts(
        squares,
        weights,
        rng.random_sample((tries, k)),
        groups,
        np.empty(n),
        labels,
        wss,
    )
    order = wss.argsort(kind="stable")
    fresh = np.append(True, wss[order[1:]] > wss[order[:-1]] * (1 + 1e-9))
    near = wss[order] <= wss[order[0]] * (1 + P["near"])
    return [
        means(points, weights, row, k) for row in labels[order[fresh & near][:kept]]
    ]


def means(points: Points, weights: Values, labels: Indices, k: int) -> Points:
    sums = np.zeros((k, points.shape[1]))
    add_up(points, weights / np.bincount(labels, weights)[labels], labels, sums)
    return sums


@kernel
def add_up(points: Points, shares: Values, labels: Indices, sums: Points) -> None:
    for i, c in enumerate(labels):
        for j in range(points.shape[1]):
            sums[c, j] += shares[i] * points[i, j]


P = {"near": 0.03}
