"""Finds each point's nearest centre, and skips the points whose answer cannot change.

These are Hamerly's bounds. A point is safe while the lead of its nearest centre over
the runner-up exceeds what the centres' moves could have eaten of it. `drift` is the
running total of that for each cluster, and a point's `expiry` is the drift at which to
look again. A look tries the prefilter first, and measures only if that leaves a doubt.
"""

from typing import Any, NamedTuple

import numpy as np

from byhand.arrays import Indices, Points, Values
from byhand.estimators.kernels.compiling import helper, kernel, unordered
from byhand.estimators.kernels.distances import (
    ROW_ID,
    SQUARED,
    aligned,
    gather,
    measure,
)
from byhand.estimators.kernels.prefilter import (
    CEILING,
    FLOOR,
    dot_products,
    pack,
    padded,
    rounding,
    squared_norms,
)
from byhand.estimators.kernels.simd import WIDTH, fill, load, sqrt, store, where, widen
from byhand.estimators.kernels.threads import share

# Bounds lean this far to the safe side, so that rounding never skips a point wrongly.
MARGIN = 1e-9


class Data(NamedTuple):
    """The points are X - origin, and so are the centres measured."""

    X: Points
    weights: Values
    origin: Values  # in each column either the pivot or zero
    pivot: Values  # the prefilter's origin


class Centres(NamedTuple):
    exact: Points
    pivot: Values  # less the origin
    packed: Points  # for the prefilter


class Bounds(NamedTuple):
    labels: Indices
    expiry: Values
    drift: Values


class Scratch(NamedTuple):
    """One thread's room for a tile, and for its distances to the centres."""

    float32: Points
    float64: Points
    doubtful: Indices


def new_centres(data: Data, start: Points) -> Centres:
    k, d = start.shape
    packed = np.zeros((padded(k), d + 2), np.float32)
    centres = Centres(start.astype(float), data.pivot - data.origin, packed)
    pack_centres(centres)
    return centres


def new_scratch(centres: Centres) -> Scratch:
    rows = sum(centres.packed.shape)
    return Scratch(
        aligned(rows, WIDTH, dtype=np.float32),
        aligned(rows, WIDTH),
        np.empty(WIDTH, ROW_ID),
    )


def look_cost(centres: Centres) -> float:
    return (len(centres.packed) + 16) * (centres.packed.shape[1] + 6) / 16


@kernel
def pack_centres(centres: Centres) -> None:
    """Times a point's (a, 1, |a|), a row gives a floor under its distance² less |a|²."""
    pack(centres.exact, centres.pivot, centres.packed)
    error = rounding(len(centres.pivot))
    for row in centres.packed:
        row[-2], row[-1] = row[-2] * (1 - error), -2 * error * np.sqrt(row[-2])


@helper
def two_least(distances: Points, zero: Any, ceiling: Any) -> Any:
    """In each lane: the first row with the least value, that value, and the next."""
    label, best, second, c = zero, ceiling, ceiling, 0
    for c in range(len(distances)):
        new = load(distances, c)
        second = where(new < best, best, where(new < second, new, second))
        label = where(new < best, fill(np.float32(c)), label)
        best = where(new < best, new, best)
    return label, best, second


@helper
def lead(best: Any, second: Any) -> Any:
    return sqrt(second) * fill(1 - MARGIN) - sqrt(best) * fill(1 + MARGIN)


@helper
def record(bounds: Bounds, row: int, label: float, lead: float) -> None:
    bounds.labels[row] = np.uint32(label)
    bounds.expiry[row] = bounds.drift[np.uint32(label)] * (1 - MARGIN) + lead


@kernel
def measure_tile(
    data: Data, centres: Points, rows: Indices, bounds: Bounds, tile: Points
) -> None:
    distances = tile[centres.shape[1] :][: len(centres)]
    gather(data.X, rows, data.origin, tile)
    measure(tile, centres, SQUARED, distances)
    label, best, second = two_least(distances, fill(np.float32(0)), fill(np.inf))
    store(tile, 0, widen(label)), store(tile, 1, lead(best, second))
    for lane in range(len(rows)):
        record(bounds, rows[lane], tile[0, lane], tile[1, lane])


@helper
def prefilter_tile(
    data: Data, centres: Centres, rows: Indices, scratch: Scratch
) -> None:
    """Leaves labels in float32[0], and in float64[0] leads, which prove them if > 0."""
    (k, d), tile = centres.exact.shape, scratch.float32
    gather(data.X, rows, data.pivot, tile)
    norms = squared_norms(tile[:d])
    store(tile, d, fill(np.float32(1))), store(tile, d + 1, sqrt(norms))
    dot_products(tile, centres.packed, tile[d + 2 :])
    label, best, second = two_least(
        tile[d + 2 :][:k], fill(np.float32(0)), fill(np.float32(CEILING))
    )
    store(tile, 0, label)
    for lane in range(WIDTH):
        tile[1, lane] = centres.packed[np.uint32(tile[0, lane]), d + 1]
    # The winner's floor is too low by at most 2 error |b| (2 |a| + |b|).
    error, a = rounding(d), sqrt(widen(norms))
    b = widen(load(tile, 1)) * fill(-0.5 / error)
    slack = fill(2 * error) * b * (a + a + b) + fill(2 * FLOOR)
    norms = where(
        a < fill(CEILING**0.5), a * a * fill(1 + error) + fill(FLOOR), fill(np.nan)
    )
    store(scratch.float64, 0, lead(widen(best) + norms + slack, widen(second) + norms))


@kernel
def assign(
    data: Data, centres: Centres, rows: Indices, bounds: Bounds, scratch: Scratch
) -> None:
    """Give these rows their labels and expiries."""
    doubtful, waiting = scratch.doubtful, 0
    for start in range(0, len(rows), WIDTH):
        some = rows[start : start + WIDTH]
        prefilter_tile(data, centres, some, scratch)
        for lane in range(len(some)):
            if scratch.float64[0, lane] > 0:
                record(
                    bounds,
                    some[lane],
                    scratch.float32[0, lane],
                    scratch.float64[0, lane],
                )
                continue
            doubtful[waiting], waiting = some[lane], (waiting + 1) % WIDTH
            if not waiting:
                measure_tile(data, centres.exact, doubtful, bounds, scratch.float64[1:])
    if waiting:
        measure_tile(
            data, centres.exact, doubtful[:waiting], bounds, scratch.float64[1:]
        )


@kernel
def reassign(
    data: Data,
    centres: Centres,
    bounds: Bounds,
    start: int,
    rows: Indices,
    left: Indices,
    scratch: Scratch,
) -> tuple[int, int]:
    """Relabel the expired among len(rows) points from `start` on.

    Lists those that moved, and the clusters that they left. Counts expired and moved.
    """
    labels, expiry, drift = bounds
    due = moved = np.uint64(0)
    for i in range(np.uint64(start), np.uint64(start + len(rows))):
        rows[due], left[due] = i, labels[i]
        due += np.uint64(expiry[i] <= drift[labels[i]])
    assign(data, centres, rows[:due], bounds, scratch)
    for m in range(due):
        rows[moved], left[moved] = rows[m], left[m]
        moved += np.uint64(labels[rows[m]] != left[m])
    return due, moved


def nearest(data: Data, points: Points) -> Indices:
    """For each row, the nearest of these points."""
    n, centres = len(data.X), new_centres(data, points)
    labels, drift = np.empty(n, np.uint32), np.zeros(len(points))

    def work(a: int, b: int) -> None:
        piece, bounds = (
            data._replace(X=data.X[a:b]),
            Bounds(labels[a:b], np.empty(b - a), drift),
        )
        assign(
            piece, centres, np.arange(b - a, dtype=ROW_ID), bounds, new_scratch(centres)
        )

    share(work, n, n * look_cost(centres))
    return labels


@unordered
def squared_error(x: Values, origin: Values, centre: Values) -> float:
    total = 0.0
    for j in range(len(x)):
        total += shifted(x[j], origin[j], centre[j]) ** 2
    return total


@helper
def shifted(x: float, origin: float, centre: float) -> float:
    """Apart from the sum, so that these subtractions keep their order."""
    return (x - origin) - centre


@kernel
def fill_errors(
    data: Data, centres: Points, labels: Indices, out: Values, start: int, stop: int
) -> None:
    for i in range(np.uint64(start), np.uint64(stop)):
        out[i] = data.weights[i] * squared_error(
            data.X[i], data.origin, centres[labels[i]]
        )


def errors(data: Data, centres: Points, labels: Indices) -> Values:
    """Each point's weighted share of the WSS."""
    out = np.empty(len(labels))
    share(
        lambda a, b: fill_errors(data, centres, labels, out, a, b),
        len(out),
        data.X.size + 4 * len(out),
    )
    return out
