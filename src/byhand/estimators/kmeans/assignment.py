"""Finds each point's nearest centre, and its *lead*: how much farther the next one is.

The prefilter settles nearly every point. Those that it leaves in doubt are measured.
In the formulas, a is a point and b is a centre, both taken from the pivot.
"""

from math import ceil
from typing import Any, NamedTuple

import numpy as np
from numpy import float32 as f32

from ...arrays import Indices, Points, Values
from .. import prefilter, simd
from ..distances import SUSPECT, squared
from ..kernels import allocating, helper, kernel
from ..prefilter import HUGE, TINY
from ..simd import ALL_LANES, WIDTH, bits, fill, load, minimum, sqrt, store, where
from ..threads import parallel, share
from ..tiles import F32, F64, FIRST_ROWS, gather, new_tile

MARGIN = 1e-6  # Bounds lean this far to the safe side, so that rounding cannot matter.
FEW_ROWS = 6  # With fewer, setting up the prefilter takes longer than it saves.


class Data(NamedTuple):
    """Weighted points. They are X - origin, and centres are measured from there too."""

    X: Points
    weights: Values
    origin: Values  # in each column, either the pivot or zero
    pivot: Values


class Finder(NamedTuple):
    """One thread's copy of the centres, and its findings for one tile of rows."""

    centres: Points
    origin: Values
    pivot: Values  # in the precision of X
    packed: Points  # the centres for the prefilter; empty if that is not used
    labels: Indices  # by lane
    leads: Values  # by lane: never more than the true lead
    squares: Values  # by lane: the squared distance, or a little more
    tile: Points  # the rows of a, then 1, then |a|, then a floor for each packed row


class Nearest(NamedTuple):
    """What `nearest` finds."""

    labels: Indices
    squares: Values  # each row's squared distance to its centre, or a little more
    suspect: int  # 1 if any square is SUSPECT, and otherwise 0


@allocating
def new_finder(X: Points, origin: Values, near: Values, centres: Points) -> Finder:
    """Prepare the centres. `near` is the pivot in the columns whose origin is zero.

    A packed centre is (-2 b, (1 - error) |b|², -2 error |b|). Its dot product with a
    point's (a, 1, |a|), plus |a|², is a floor on their squared distance.
    """
    k, features = centres.shape
    pivot = np.empty(features, X.dtype)
    pivot_from_origin = np.empty(features)
    for j in range(features):
        pivot[j] = near[j] if origin[j] == 0 else origin[j]
        pivot_from_origin[j] = pivot[j] - origin[j]

    uses_prefilter = len(X) >= FEW_ROWS
    packed = prefilter.new_packed(k if uses_prefilter else 0, features)
    error = prefilter.rounding_error(features)
    for c, row in enumerate(packed[:k]):
        prefilter.pack(centres[c], pivot_from_origin, row)
        squared_norm = row[features]
        row[features] = squared_norm * (1 - error)
        row[features + 1] = -2 * error * np.sqrt(squared_norm)

    labels = np.empty(WIDTH, np.uint32)
    found = new_tile(2, F64)
    tile = new_tile(features + 2 + len(packed) if uses_prefilter else 0, F32)
    return Finder(centres, origin, pivot, packed, labels, found[0], found[1], tile)


@helper
def two_least(floors: Points) -> Any:
    """Return, by lane, the first row with the least value, that value, and the next."""
    label = fill(np.uint32(0))
    best = second = fill(f32(HUGE))
    for c in range(len(floors)):
        new = load(floors, c)
        wins = new < best
        loser = where(wins, best, new)
        second = minimum(loser, second)
        label = where(wins, fill(np.uint32(c)), label)
        best = minimum(new, best)
    return label, best, second


@kernel
def decide(x: Values, finder: Finder, lane: int) -> None:
    """Measure one row exactly, and write the findings into its lane."""
    label = 0
    best = second = np.inf
    for c, centre in enumerate(finder.centres):
        square = squared(x, centre, finder.origin)
        if square <= best * (1 + MARGIN):
            # This centre may win or tie, so add up again in the chapter's order.
            square = 0.0
            for j in range(len(x)):
                square += (x[j] - finder.origin[j] - centre[j]) ** 2
        second = min(second, max(best, square))
        if square < best:
            label = c
            best = square
    finder.labels[lane] = label
    finder.squares[lane] = best
    finder.leads[lane] = np.sqrt(second) * (1 - MARGIN) - np.sqrt(best) * (1 + MARGIN)


@helper
def estimate(finder: Finder) -> int:
    """Write the prefilter's findings, and return the lanes in which they are certain.

    They are certain where the winner, at its farthest, beats the next at its nearest.
    """
    k, features = finder.centres.shape
    tile = finder.tile
    floors = tile[features + 2 :]  # These lack |a|², which is the same for all centres.
    a_squared = prefilter.squared_norms(tile[:features])
    a_norm = sqrt(a_squared)
    store(tile, features, fill(f32(1)))
    store(tile, features + 1, a_norm)
    prefilter.dot_products(tile, finder.packed, floors)
    labels, best, second = two_least(floors[:k])
    store(finder.labels, 0, labels)

    # Read each winner's |b| back from its packed row. The tile's first row is free now.
    error = prefilter.rounding_error(features)
    for lane in range(WIDTH):
        tile[0, lane] = finder.packed[finder.labels[lane], features + 1]
    b_norm = load(tile, 0) * fill(f32(-0.5 / error))

    # The winner's floor is too low by at most 2 error |b| (2 |a| + |b|). A third
    # `error` covers the rounding of these lines.
    shortfall = fill(f32(3 * error)) * b_norm * (a_norm + a_norm + b_norm)
    best = best + (shortfall + fill(f32(2 * TINY)))
    # Raising |a|² raises both distances, which can only shrink the lead.
    a_squared = a_squared * fill(f32(1 + 2 * error)) + fill(f32(TINY))
    in_range = a_squared < fill(f32(HUGE))
    a_squared = where(in_range, a_squared, fill(f32(np.nan)))  # NaN is never certain.
    squares = best + a_squared
    leads = sqrt(second + a_squared) * fill(f32(1 - MARGIN)) - sqrt(squares)
    store(finder.squares, 0, simd.widen(squares))
    store(finder.leads, 0, simd.widen(leads))
    return bits(fill(f32(0)) < leads)


@kernel
def assign(X: Points, rows: Indices, finder: Finder) -> None:
    """Fill the finder with its findings for the first WIDTH of these rows."""
    in_doubt = simd.first_lanes(len(rows))
    if len(finder.packed):
        gather(X, rows, finder.pivot, finder.tile)
        in_doubt &= ~estimate(finder)
    while in_doubt:
        lane = simd.lowest_bit(in_doubt)
        in_doubt = simd.without_lowest_bit(in_doubt)
        decide(X[rows[lane]], finder, lane)


@parallel
def label_tiles(
    start: int,
    stop: int,
    X: Points,
    origin: Values,
    near: Values,
    centres: Points,
    labels: Indices,
    squares: Values,
) -> int:
    """Write these tiles' labels and squares. Return 1 if any square is SUSPECT."""
    finder = new_finder(X, origin, near, centres)
    suspect = 0
    for t in range(start, stop):
        first = t * WIDTH
        assign(X[first:], FIRST_ROWS[: len(X) - first], finder)
        store(labels, t, load(finder.labels, 0))
        store(squares, t, load(finder.squares, 0))
        suspect |= bits(load(squares, t) < fill(SUSPECT)) != ALL_LANES
    return suspect


def cycles_per_row(centres: Points) -> float:
    """Estimate the work of finding one row's nearest centre."""
    k, features = centres.shape
    return (k + 20) * (features + 12) / 24


def nearest(X: Points, origin: Values, near: Values, centres: Points) -> Nearest:
    """Find the nearest centre of each row. `near` is as for `new_finder`."""
    n = len(X)
    labels = np.empty(n + WIDTH, np.int32)  # The last tile is stored whole.
    squares = np.empty(n + WIDTH)
    tiles = ceil(n / WIDTH)
    cycles = n * cycles_per_row(centres)
    suspect = share(
        label_tiles, tiles, cycles, X, origin, near, centres, labels, squares
    )
    return Nearest(labels[:n], squares[:n], suspect)


@parallel
def weigh(
    start: int, stop: int, data: Data, centres: Points, labels: Indices, out: Values
) -> None:
    """Write each of these points' weight times its squared distance to its centre."""
    for i in range(np.uint64(start), np.uint64(stop)):
        square = squared(data.X[i], centres[labels[i]], data.origin)
        out[i] = data.weights[i] * square


def errors(data: Data, centres: Points, labels: Indices) -> Values:
    """Return each point's weighted share of the WSS."""
    n = len(labels)
    out = np.empty(n)
    cycles = data.X.size / 3 + 8 * n
    share(weigh, n, cycles, data, centres, labels.view(np.uint32), out)
    return out
