"""Finds each point's nearest centre, and its lead over the runner-up.

The prefilter settles nearly every point. Those that it leaves in doubt are measured.
"""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ...arrays import Indices, Points, Values
from ..kernels import helper, kernel, prefilter
from ..kernels.distances import SQUARED, gather, measure, new_tile, pairwise
from ..kernels.prefilter import CEILING, FLOOR, rounding
from ..kernels.simd import WIDTH, fill, load, sqrt, store, where, widen
from ..kernels.threads import share

MARGIN = 1e-9  # bounds lean this far to the safe side, so that rounding cannot matter


class Data(NamedTuple):
    """The points are X - origin, and centres are held in that frame."""

    X: Points
    weights: Values
    origin: Values  # in each column, either the pivot or zero
    pivot: Values


class Centres(NamedTuple):
    exact: Points
    pivot: Values
    packed: Points  # for the prefilter
    cycles: float  # roughly, to assign one point


class Bounds(NamedTuple):
    """Hamerly's bounds: a label stands until the centres' moves use up its lead."""

    labels: Indices
    expiry: Values  # by point: the drift at which to look again
    drift: Values  # by cluster: the most that all moves so far have taken from a lead


class Scratch(NamedTuple):
    """One thread's room for a tile and its distances to the centres."""

    float32: Points
    float64: Points
    doubtful: Indices


def new_centres(data: Data, start: Points) -> Centres:
    (k, d), pivot = start.shape, data.pivot - data.origin
    packed = prefilter.new_packed(k, d + 2)
    centres = Centres(start.copy(), pivot, packed, (k + 20) * (d + 12) / 16)
    pack_centres(centres)
    return centres


def new_scratch(centres: Centres) -> Scratch:
    rows = sum(centres.packed.shape)
    return Scratch(new_tile(rows, "f4"), new_tile(rows), np.empty(WIDTH, np.uint32))


@kernel
def pack_centres(centres: Centres) -> None:
    """A row times a point's (a, 1, |a|) is a floor under their distance², less |a|²."""
    prefilter.pack(centres.exact, centres.pivot, centres.packed)
    error = rounding(len(centres.pivot))
    for row in centres.packed:
        row[-2], row[-1] = row[-2] * (1 - error), -2 * error * np.sqrt(row[-2])


@helper
def two_least(distances: Points, ceiling: float) -> Any:
    """In each lane: the first row with the least value, that value, and the next."""
    label, best, second = fill(np.float32(0)), fill(ceiling), fill(ceiling)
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
def decide(
    data: Data, centres: Points, rows: Indices, bounds: Bounds, tile: Points
) -> None:
    distances = tile[centres.shape[1] :][: len(centres)]
    gather(data.X, rows, data.origin, tile)
    measure(tile, centres, SQUARED, distances)
    label, best, second = two_least(distances, np.inf)
    store(tile, 0, widen(label)), store(tile, 1, lead(best, second))
    for lane, row in enumerate(rows):
        record(bounds, row, tile[0, lane], tile[1, lane])


@helper
def estimate(tile: Points, packed: Points, k: int, d: int) -> Any:
    """Leaves labels in the tile's first row. A lead above zero proves its label."""
    norms, floors = prefilter.squared_norms(tile[:d]), tile[d + 2 :]
    store(tile, d, fill(np.float32(1))), store(tile, d + 1, sqrt(norms))
    prefilter.dot_products(tile, packed, floors)
    label, best, second = two_least(floors[:k], np.float32(CEILING))
    store(tile, 0, label)
    for lane in range(WIDTH):
        tile[1, lane] = packed[np.uint32(tile[0, lane]), d + 1]
    # The winner's floor is too low by at most 2 error |b| (2 |a| + |b|).
    error, a = rounding(d), widen(load(tile, d + 1))
    b = widen(load(tile, 1)) * fill(-0.5 / error)
    slack = fill(2 * error) * b * (a + a + b) + fill(2 * FLOOR)
    a = where(a < fill(CEILING**0.5), a, fill(np.nan))
    norms_at_most = a * a * fill(1 + error) + fill(FLOOR)
    return lead(widen(best) + slack + norms_at_most, widen(second) + norms_at_most)


@kernel
def assign(
    data: Data, centres: Centres, rows: Indices, bounds: Bounds, scratch: Scratch
) -> None:
    """Give these rows their labels and expiries."""
    tile, leads, doubtful = scratch
    waiting = 0
    for start in range(0, len(rows), WIDTH):
        gather(data.X, rows[start : start + WIDTH], data.pivot, tile)
        store(leads, 0, estimate(tile, centres.packed, *centres.exact.shape))
        for lane, row in enumerate(rows[start : start + WIDTH]):
            if leads[0, lane] > 0:
                record(bounds, row, tile[0, lane], leads[0, lane])
                continue
            doubtful[waiting], waiting = row, (waiting + 1) % WIDTH
            if not waiting:
                decide(data, centres.exact, doubtful, bounds, leads[1:])
    if waiting:
        decide(data, centres.exact, doubtful[:waiting], bounds, leads[1:])


def nearest(data: Data, points: Points) -> Indices:
    """For each row, the nearest of these points."""
    n, labels = len(data.X), np.empty(len(data.X), np.uint32)
    if n < WIDTH // 2:  # too few to fill a tile, so the points do
        squares = pairwise(points, 0 * data.origin, data.X - data.origin, SQUARED)
        return squares.argmin(axis=0).astype(np.uint32)
    centres = new_centres(data, points)

    def work(a: int, b: int) -> None:
        bounds = Bounds(labels[a:b], np.empty(b - a), np.zeros(len(points)))
        piece, rows = data._replace(X=data.X[a:b]), np.arange(b - a, dtype=np.uint32)
        assign(piece, centres, rows, bounds, new_scratch(centres))

    share(work, n, n * centres.cycles)
    return labels


@helper
def gap(x: float, origin: float, centre: float) -> float:
    """Apart from `squared`, so that fastmath leaves these subtractions in order."""
    return (x - origin) - centre


@partial(helper, fastmath={"reassoc"})
def squared(x: Values, origin: Values, centre: Values) -> float:
    total = 0.0
    for j in range(len(x)):
        total += gap(x[j], origin[j], centre[j]) ** 2
    return total


@kernel
def weigh(data: Data, centres: Points, labels: Indices, out: Values, a: int) -> None:
    for i, c in enumerate(labels, a):
        out[i] = data.weights[i] * squared(data.X[i], data.origin, centres[c])


def errors(data: Data, centres: Points, labels: Indices) -> Values:
    """Each point's weighted share of the WSS."""
    out, cycles = np.empty(len(labels)), data.X.size + 8 * len(labels)
    share(lambda a, b: weigh(data, centres, labels[a:b], out, a), len(out), cycles)
    return out
