"""Hartigan's method, which groups a few hundred points from many starts.

It moves one point at a time, to the group where that point adds least to the WSS once
the group's mean has followed it. It works from the table of squared distances alone, so
wide data costs no more.

Let T be the weighted sum of the squared distances from a point to a group's members. A
point of weight w that joins a group of weight M adds w (T - WSS) / (M + w) to the
group's WSS. So, for one point, the cost of each group is (T - WSS) / (M + w).
"""

from math import ceil
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from ...arrays import Indices, Points, Values
from .. import simd
from ..distances import SQUARED, measure
from ..kernels import helper, kernel
from ..simd import WIDTH, bits, fill, load, minimum, store, where
from ..threads import parallel, share
from ..tiles import F64, FIRST_ROWS, gather, new_tile, new_tiles

MOST_TRIES = 32
MOST_POINTS_TRIED = 3600  # the number of tries times the number of points
MOST_PASSES = 20  # over the points, in one try
MARGIN = 1e-9  # A move must gain more than this share, which rounding could explain.


class Groups(NamedTuple):
    """One try. Spare points of weight zero fill up the last tile."""

    squares: Points  # by tile and point: the squared distances between them
    weights: Values  # by point
    labels: Values  # by point; they are floats, so that they share the vectors' masks
    totals: Points  # by group and point: T
    scratch: Values  # by point
    masses: Values  # by group: M
    wss: Values  # by group


@parallel
def fill_table(start: int, stop: int, X: Points, squares: Points) -> None:
    """Write the squared distances from each of these tiles of X to all of X."""
    tile = new_tile(X.shape[1], F64)
    zeros = np.zeros(X.shape[1])
    for t in range(start, stop):
        first = t * WIDTH
        gather(X[first:], FIRST_ROWS[: len(X) - first], zeros, tile)
        measure(tile, X, SQUARED, squares[t])


@helper
def join(groups: Groups, c: int, i: int, weight: float) -> None:
    """Put point i in group c or, with a negative weight, take it out."""
    totals = groups.totals[c]
    mass = groups.masses[c]
    groups.wss[c] = (groups.wss[c] * mass + weight * totals[i]) / (mass + weight)
    groups.masses[c] = mass + weight
    for t, squares in enumerate(groups.squares):
        store(totals, t, load(totals, t) + fill(weight) * load(squares, i))


@kernel
def seed(groups: Groups, luck: Values) -> None:
    """Found the groups by k-means++, and let every point join the nearest founder.

    `luck` holds a random number from 0 to 1 for each group.
    """
    tiles, n, _ = groups.squares.shape
    nearest = groups.scratch  # each point's weighted square to its nearest founder
    for c in range(len(luck)):
        chances = groups.weights if c == 0 else nearest
        total = fill(0.0)
        for t in range(tiles):
            total = total + load(chances, t)
        # Lay the chances end to end, and see in whose the random spot falls.
        spot = luck[c] * simd.sum_of_lanes(total)
        founder = 0
        while founder < n - 1 and spot >= chances[founder]:
            spot -= chances[founder]
            founder += 1

        for t in range(tiles):
            new = load(groups.weights, t) * load(groups.squares[t], founder)
            old = fill(np.inf) if c == 0 else load(nearest, t)
            labels = where(new < old, fill(float(c)), load(groups.labels, t))
            store(groups.labels, t, labels)
            store(nearest, t, minimum(new, old))
            store(groups.totals[c], t, fill(0.0))
        groups.masses[c] = 0
        groups.wss[c] = 0
    for i in range(n):
        join(groups, int(groups.labels[i]), i, groups.weights[i])


@helper
def best_groups(groups: Groups, t: int) -> Any:
    """Return the cheapest group for each of a tile's points."""
    labels = load(groups.labels, t)
    weights = load(groups.weights, t)
    best = labels
    least = fill(np.inf)
    for c, mass in enumerate(groups.masses):
        is_own = simd.absolute(labels - fill(float(c))) < fill(0.5)
        # To stay costs what to leave would save, which is the formula with M - w.
        divisor = where(is_own, fill(mass) - weights, fill(mass) + weights)
        cost = (load(groups.totals[c], t) - fill(groups.wss[c])) / divisor
        best = where(cost < least, fill(float(c)), best)
        least = minimum(cost, least)
    return best


@kernel
def improve(groups: Groups) -> bool:
    """Make one pass, moving each point that gains by it. Say whether any moved."""
    tiles, n, _ = groups.squares.shape
    targets = groups.scratch
    masses = groups.masses
    moved = False
    for t in range(tiles):
        store(targets, t, best_groups(groups, t))
        change = simd.absolute(load(targets, t) - load(groups.labels, t))
        moving = bits(fill(0.5) < change) & simd.first_lanes(n - t * WIDTH)
        while moving:
            i = t * WIDTH + simd.lowest_bit(moving)
            moving = simd.without_lowest_bit(moving)
            old = int(groups.labels[i])
            new = int(targets[i])
            weight = groups.weights[i]
            # The tile's earlier moves have changed the groups, so check the gain again.
            staying = (groups.totals[old, i] - groups.wss[old]) / (masses[old] - weight)
            most = staying * (1 - MARGIN) * (masses[new] + weight)
            gains = groups.totals[new, i] - groups.wss[new] < most
            has_company = masses[old] > weight * (1 + MARGIN)
            if gains and has_company:
                join(groups, old, i, -weight)
                join(groups, new, i, weight)
                groups.labels[i] = new
                moved = True
    return moved


@parallel
def try_all(
    start: int,
    stop: int,
    squares: Points,
    weights: Values,
    luck: Points,
    labels: Points,
    wss: Values,
) -> None:
    """Make these tries, and write the labels and the WSS that each ends with."""
    k = luck.shape[1]
    by_point = new_tile((k + 2) * len(squares), F64).reshape(k + 2, -1)
    totals = by_point[:k]
    padded_weights = by_point[k]
    scratch = by_point[k + 1]
    for i, weight in enumerate(weights):
        padded_weights[i] = weight
    masses = np.empty(k)
    group_wss = np.empty(k)
    for attempt in range(start, stop):
        groups = Groups(
            squares, padded_weights, labels[attempt], totals, scratch, masses, group_wss
        )
        seed(groups, luck[attempt])
        for _ in range(MOST_PASSES):
            if not improve(groups):
                break
        wss[attempt] = group_wss.sum()


def hartigan(X: Points, weights: Values, k: int, rng: Generator) -> Indices:
    """Return the labels of the best grouping, of many tried."""
    n, features = X.shape
    tiles = ceil(n / WIDTH)
    squares = new_tiles(tiles, n)
    share(fill_table, tiles, n * n * (features + 2) / 8, X, squares)

    tries = min(MOST_TRIES, 4 * k + 4, MOST_POINTS_TRIED // n)
    luck = rng.random((tries, k))
    labels = np.empty((tries, tiles * WIDTH))
    wss = np.empty(tries)
    cycles = tries * n * (n / 4 + 10 * k)
    share(try_all, tries, cycles, squares, weights, luck, labels, wss)
    return labels[wss.argmin(), :n].astype(np.int32)
