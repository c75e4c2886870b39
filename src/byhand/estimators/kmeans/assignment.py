"""Finds each point's nearest centre, and its lead over the runner-up.

The prefilter settles nearly every point. Those that it leaves in doubt are measured.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy import float32 as f32

from ...arrays import Indices, Points, Values
from .. import distances
from ..distances import CEILING, F32, F64, FLOOR, LANES, SUSPECT, new_tile
from ..kernels import allocating, helper, kernel
from ..simd import WIDTH, bits, fill, load, lowest_bit, sqrt, store, where, widen
from ..threads import parallel, share

MARGIN = 1e-6  # bounds lean this far to the safe side, so that rounding cannot matter
FEW_ROWS = 6  # fewer do not repay the prefilter


class Data(NamedTuple):
    """The points are X - origin, and centres are held in that frame."""

    X: Points
    weights: Values
    origin: Values  # in each column, either the pivot or zero
    pivot: Values


class Finder(NamedTuple):
    """One thread's centres, and its findings for a tile of rows."""

    centres: Points
    origin: Values
    pivot: Values  # in the type of X
    packed: Points  # for the prefilter; empty if that is not used
    labels: Indices
    leads: Values  # floors
    squares: Values  # close ceilings on the distance²
    tile: Points


@allocating
def new_finder(X: Points, origin: Values, near: Values, centres: Points) -> Finder:
    """A packed row times a point's (a, 1, |a|), plus |a|², is a floor on distance²."""
    (k, d), wanted = centres.shape, len(X) >= FEW_ROWS
    pivot, framed, found = np.empty(d, X.dtype), np.empty(d), new_tile(2, F64)
    for j in range(d):
        pivot[j] = origin[j] or near[j]
        framed[j] = pivot[j] - origin[j]
    packed, error = distances.new_packed(k * wanted, d), distances.rounding(d)
    for c, row in enumerate(packed[:k]):
        distances.pack(centres[c], framed, row)
        row[-2], row[-1] = row[-2] * (1 - error), -2 * error * np.sqrt(row[-2])
    labels, tile = np.empty(WIDTH, np.uint32), new_tile(sum(packed.shape) * wanted, F32)
    return Finder(centres, origin, pivot, packed, labels, found[0], found[1], tile)


@helper
def two_least(squares: Points) -> Any:
    """In each lane: the first row with the least value, that value, and the next."""
    label, best, second = fill(np.uint32(0)), fill(f32(CEILING)), fill(f32(CEILING))
    for c in range(len(squares)):
        new = load(squares, c)
        higher = where(new < best, best, new)
        second = where(higher < second, higher, second)
        label = where(new < best, fill(np.uint32(c)), label)
        best = where(new < best, new, best)
    return label, best, second


@kernel
def decide(x: Values, finder: Finder, lane: int) -> None:
    """Measure one row exactly."""
    origin, label, best, second = finder.origin, 0, np.inf, np.inf
    for c, centre in enumerate(finder.centres):
        square = distances.squared(x, centre, origin)
        if square <= best * (1 + MARGIN):  # it may win, so add up as the chapter does
            square = 0.0
            for j in range(len(x)):
                square += (x[j] - origin[j] - centre[j]) ** 2
        second = min(second, max(best, square))
        label, best = (c, square) if square < best else (label, best)
    finder.labels[lane], finder.squares[lane] = label, best
    finder.leads[lane] = np.sqrt(second) * (1 - MARGIN) - np.sqrt(best) * (1 + MARGIN)


@helper
def estimate(finder: Finder) -> int:
    """The prefilter's findings. Returns the lanes whose lead, above 0, is a proof."""
    (k, d), packed, tile = finder.centres.shape, finder.packed, finder.tile
    norms, floors = distances.squared_norms(tile[:d]), tile[d + 2 :]
    a = sqrt(norms)
    store(tile, d, fill(f32(1))), store(tile, d + 1, a)
    distances.dot_products(tile, packed, floors)
    label, best, second = two_least(floors[:k])
    store(finder.labels, 0, label)
    for lane in range(WIDTH):
        tile[0, lane] = packed[finder.labels[lane], d + 1]
    # The winner's floor is too low by at most 2 error |b| (2 |a| + |b|). A third
    # `error` covers the rounding of these lines.
    error = distances.rounding(d)
    b = load(tile, 0) * fill(f32(-0.5 / error))
    best = best + (fill(f32(3 * error)) * b * (a + a + b) + fill(f32(2 * FLOOR)))
    norms = norms * fill(f32(1 + 2 * error)) + fill(f32(FLOOR))
    norms = where(norms < fill(f32(CEILING)), norms, fill(f32(np.nan)))
    lead = sqrt(second + norms) * fill(f32(1 - MARGIN)) - sqrt(best + norms)
    store(finder.squares, 0, widen(best + norms)), store(finder.leads, 0, widen(lead))
    return bits(fill(f32(0)) < lead)


@kernel
def assign(X: Points, rows: Indices, finder: Finder) -> None:
    """Make the findings for the first WIDTH of these rows."""
    lanes = (1 << min(WIDTH, len(rows))) - 1
    if len(finder.packed):
        distances.gather(X, rows, finder.pivot, finder.tile)
        lanes &= ~estimate(finder)
    while lanes:
        lane, lanes = lowest_bit(lanes), lanes & (lanes - 1)
        decide(X[rows[lane]], finder, lane)


@parallel
def label_tiles(a: int, b: int, given: tuple, labels: Indices, squares: Values) -> int:
    X, finder, suspect = given[0], new_finder(*given), 0
    for t in range(a, b):
        assign(X[t * WIDTH :], LANES[: len(X) - t * WIDTH], finder)
        store(labels, t, load(finder.labels, 0))
        store(squares, t, load(finder.squares, 0))
        suspect |= bits(load(squares, t) < fill(SUSPECT)) + 1 < 1 << WIDTH
    return suspect


def cycles_per_row(centres: Points) -> float:
    return (len(centres) + 20) * (centres.shape[1] + 12) / 24


def nearest(X: Points, origin: Values, near: Values, centres: Points) -> tuple:
    """Each row's nearest centre; roughly its square; and whether any is SUSPECT."""
    n, given = len(X), (X, origin, near, centres)
    labels, squares = np.empty(n + WIDTH, np.int32), np.empty(n + WIDTH)
    cycles = n * cycles_per_row(centres)
    suspect = share(label_tiles, -(-n // WIDTH), cycles, given, labels, squares)
    return labels[:n], squares[:n], suspect


@parallel
def weigh(a: int, b: int, data: Data, Y: Points, labels: Indices, out: Values) -> None:
    for i in range(np.uint64(a), np.uint64(b)):
        square = distances.squared(data.X[i], Y[labels[i]], data.origin)
        out[i] = data.weights[i] * square


def errors(data: Data, centres: Points, labels: Indices) -> Values:
    """Each point's weighted share of the WSS."""
    out = np.empty(n := len(labels))
    share(weigh, n, data.X.size / 3 + 8 * n, data, centres, labels.view(np.uint32), out)
    return out
