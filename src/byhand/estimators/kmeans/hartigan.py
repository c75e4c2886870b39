"""Hartigan's method, which groups a few hundred points from many starts.

It works from the table of squared distances alone, so that wide data costs no more.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from ...arrays import Indices, Points, Values
from .. import simd
from ..distances import F64, LANES, SQUARED, gather, measure, new_tile, new_tiles
from ..kernels import helper, kernel
from ..simd import WIDTH, bits, fill, load, lowest_bit, store, where
from ..threads import parallel, share

MOST_TRIES, MOST_PASSES, TRY_ROWS = 32, 20, 3600


class Groups(NamedTuple):
    """What is held by point has spare lanes, of weight zero, to fill the last tile."""

    squares: Points  # by tile and point
    weights: Values
    labels: Values
    totals: Points  # by group and point: the weighted squares to the group's members
    scratch: Values  # by point
    masses: Values
    wss: Values


@parallel
def fill_table(a: int, b: int, X: Points, squares: Points) -> None:
    tile, zeros = new_tile(X.shape[1], F64), np.zeros(X.shape[1])
    for t in range(a, b):
        gather(X[t * WIDTH :], LANES[: len(X) - t * WIDTH], zeros, tile)
        measure(tile, X, SQUARED, squares[t])


@helper
def join(groups: Groups, c: int, i: int, weight: float) -> None:
    """Put point i in group c or, with a negative weight, take it out."""
    totals, masses, wss = groups.totals[c], groups.masses, groups.wss
    wss[c] = (wss[c] * masses[c] + weight * totals[i]) / (masses[c] + weight)
    masses[c] += weight
    for t, squares in enumerate(groups.squares):
        store(totals, t, load(totals, t) + fill(weight) * load(squares, i))


@kernel
def seed(groups: Groups, luck: Values) -> None:
    """k-means++ founds the groups, and every point joins the nearest founder."""
    squares, weights, labels, totals, far, masses, wss = groups
    for c in range(len(luck)):
        chances, total = far if c else weights, fill(0.0)
        for t in range(len(squares)):
            total = total + load(chances, t)
        spot, founder = luck[c] * simd.total(total), 0
        while founder < squares.shape[1] - 1 and spot >= chances[founder]:
            spot, founder = spot - chances[founder], founder + 1
        for t in range(len(squares)):
            new = load(weights, t) * load(squares[t], founder)
            old = load(far, t) if c else fill(np.inf)
            store(labels, t, where(new < old, fill(float(c)), load(labels, t)))
            store(far, t, where(new < old, new, old)), store(totals[c], t, fill(0.0))
        masses[c] = wss[c] = 0
    for i in range(squares.shape[1]):
        join(groups, int(labels[i]), i, weights[i])


@helper
def best_groups(groups: Groups, t: int) -> Any:
    """For a tile's points, where each adds least WSS once the mean has followed."""
    labels, weights = load(groups.labels, t), load(groups.weights, t)
    best, least = labels, fill(np.inf)
    for c, mass in enumerate(groups.masses):
        own = simd.absolute(labels - fill(float(c))) < fill(0.5)
        after = where(own, fill(mass) - weights, fill(mass) + weights)
        cost = (load(groups.totals[c], t) - fill(groups.wss[c])) / after
        best = where(cost < least, fill(float(c)), best)
        least = where(cost < least, cost, least)
    return best


@kernel
def improve(groups: Groups) -> bool:
    """Move each point that would gain by it, if it still does in its turn."""
    squares, weights, labels, totals, targets, masses, wss = groups
    moved = False
    for t in range(len(squares)):
        store(targets, t, best_groups(groups, t))
        lanes = bits(fill(0.5) < simd.absolute(load(targets, t) - load(labels, t)))
        lanes &= (1 << min(WIDTH, squares.shape[1] - t * WIDTH)) - 1
        while lanes:
            i, lanes = t * WIDTH + lowest_bit(lanes), lanes & (lanes - 1)
            old, new, weight = int(labels[i]), int(targets[i]), weights[i]
            stay = (totals[old, i] - wss[old]) / (masses[old] - weight) * (1 - 1e-9)
            gains = totals[new, i] - wss[new] < stay * (masses[new] + weight)
            if gains and masses[old] > weight * (1 + 1e-9):  # or else it is alone
                join(groups, old, i, -weight), join(groups, new, i, weight)
                labels[i], moved = new, True
    return moved


@parallel
def try_all(a: int, b: int, given: tuple, labels: Points, wss: Values) -> None:
    squares, weights, luck = given
    k = luck.shape[1]
    rows = new_tile((k + 2) * len(squares), F64).reshape(k + 2, -1)
    for i, weight in enumerate(weights):
        rows[k, i] = weight
    for attempt in range(a, b):
        blanks = rows[:k], rows[k + 1], np.empty(k), np.empty(k)
        groups = Groups(squares, rows[k], labels[attempt], *blanks)
        seed(groups, luck[attempt])
        for _ in range(MOST_PASSES):
            if not improve(groups):
                break
        wss[attempt] = groups.wss.sum()


def hartigan(X: Points, weights: Values, k: int, rng: Generator) -> Indices:
    """The labels of the best grouping, of many tried."""
    (n, d), tiles = X.shape, -(-len(X) // WIDTH)
    tries, squares = min(MOST_TRIES, 4 * k + 4, TRY_ROWS // n), new_tiles(tiles, n)
    share(fill_table, tiles, n * n * (d + 2) / 8, X, squares)
    labels, wss = np.empty((tries, tiles * WIDTH)), np.empty(tries)
    cycles, luck = tries * n * (n / 4 + 10 * k), rng.random((tries, k))
    share(try_all, tries, cycles, (squares, weights, luck), labels, wss)
    return labels[wss.argmin(), :n].astype(np.int32)
