"""Finds each point's nearest centre, and its lead over the runner-up.

The prefilter settles nearly every point. Those that it leaves in doubt are measured.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy import float32 as f32

from ...arrays import Indices, Points, Values
from .. import distances
from ..distances import CEILING, FLOOR, SQUARED, gather, measure, new_tile, pairwise
from ..kernels import helper, kernel, parallel_map
from ..simd import WIDTH, bits, fill, load, lowest_bit, sqrt, store, where, widen

MARGIN = 1e-6  # bounds lean this far to the safe side, so that rounding cannot matter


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


class Found(NamedTuple):
    """For each row asked about, its label and a value, with room for a last tile."""

    rows: Indices
    labels: Indices
    values: Values
    leads: bool  # a floor under its lead; or else a close ceiling on its distance²
    float32: Points  # scratch, for a tile and its distances to the centres
    float64: Points
    doubtful: Indices  # their places in the list, and their row ids


def new_centres(data: Data, start: Points) -> Centres:
    (k, d), pivot = start.shape, data.pivot - data.origin
    packed = distances.new_packed(k, d + 2)
    centres = Centres(start.copy(), pivot, packed, (k + 20) * (d + 12) / 20)
    pack_centres(centres)
    return centres


def new_found(centres: Centres, n: int, leads: bool) -> Found:
    rows, doubtful = sum(centres.packed.shape), np.empty((2, WIDTH), np.uint32)
    lists = np.empty(n, np.uint32), np.empty(n + WIDTH, np.int32), np.empty(n + WIDTH)
    return Found(*lists, leads, new_tile(rows, "f4"), new_tile(rows), doubtful)


@kernel
def pack_centres(centres: Centres) -> None:
    """A row times a point's (a, 1, |a|) is a floor under their distance², less |a|²."""
    distances.pack(centres.exact, centres.pivot, centres.packed)
    error = distances.rounding(len(centres.pivot))
    for row in centres.packed:
        row[-2], row[-1] = row[-2] * (1 - error), -2 * error * np.sqrt(row[-2])


@helper
def two_least(squares: Points, ceiling: float) -> Any:
    """In each lane: the first row with the least value, that value, and the next."""
    label, best, second = fill(np.int32(0)), fill(ceiling), fill(ceiling)
    for c in range(len(squares)):
        new = load(squares, c)
        second = where(new < best, best, where(new < second, new, second))
        label = where(new < best, fill(np.int32(c)), label)
        best = where(new < best, new, best)
    return label, best, second


@kernel
def decide(data: Data, centres: Points, count: int, found: Found) -> None:
    """Measure so many doubtful rows exactly."""
    (k, d), tile, (places, rows) = centres.shape, found.float64, found.doubtful
    gather(data.X, rows[:count], data.origin, tile)
    measure(tile, centres, SQUARED, tile[d:])
    label, best, second = two_least(tile[d : d + k], np.inf)
    lead = sqrt(second) * fill(1 - MARGIN) - sqrt(best) * fill(1 + MARGIN)
    store(rows.view(np.int32), 0, label), store(tile, 0, lead if found.leads else best)
    for lane, place in enumerate(places[:count]):
        found.labels[place], found.values[place] = rows[lane], tile[0, lane]


@helper
def estimate(tile: Points, centres: Centres, labels: Indices) -> Any:
    """Stores labels. Returns ceilings on distance², and leads: above 0, a proof."""
    (k, d), packed = centres.exact.shape, centres.packed
    norms, floors = distances.squared_norms(tile[:d]), tile[d + 2 :]
    a = sqrt(norms)
    store(tile, d, fill(f32(1))), store(tile, d + 1, a)
    distances.dot_products(tile, packed, floors)
    label, best, second = two_least(floors[:k], f32(CEILING))
    store(labels, 0, label)
    for lane in range(WIDTH):
        tile[0, lane] = packed[np.uint32(labels[lane]), d + 1]
    # The winner's floor is too low by at most 2 error |b| (2 |a| + |b|). A third
    # `error` covers the rounding of these lines.
    error = distances.rounding(d)
    b = load(tile, 0) * fill(f32(-0.5 / error))
    best = best + (fill(f32(3 * error)) * b * (a + a + b) + fill(f32(2 * FLOOR)))
    norms = norms * fill(f32(1 + 2 * error)) + fill(f32(FLOOR))
    norms = where(norms < fill(f32(CEILING)), norms, fill(f32(np.nan)))
    lead = sqrt(second + norms) * fill(f32(1 - MARGIN)) - sqrt(best + norms)
    return best + norms, lead


@kernel
def assign(data: Data, centres: Centres, rows: Indices, found: Found) -> None:
    tile, doubtful, waiting = found.float32, found.doubtful, 0
    for start in range(0, len(rows), WIDTH):
        gather(data.X, rows[start:], data.pivot, tile)
        square, lead = estimate(tile, centres, found.labels[start:])
        store(found.values[start:], 0, widen(lead if found.leads else square))
        lanes = ~bits(fill(f32(0)) < lead) & ((1 << min(WIDTH, len(rows) - start)) - 1)
        while lanes:
            place, lanes = start + lowest_bit(lanes), lanes & (lanes - 1)
            doubtful[0, waiting], doubtful[1, waiting] = place, rows[place]
            waiting = (waiting + 1) % WIDTH
            if not waiting:
                decide(data, centres.exact, WIDTH, found)
    if waiting:
        decide(data, centres.exact, waiting, found)


def nearest(data: Data, points: Points) -> tuple[Indices, Values]:
    """For each row, the nearest of these points, and roughly its squared distance."""
    if (n := len(data.X)) < WIDTH // 2:  # too few to fill a tile, so the points do
        squares = pairwise(points, 0 * data.origin, data.X - data.origin, SQUARED)
        return squares.argmin(axis=0).astype(np.int32), squares.min(axis=0)
    centres, labels, squares = new_centres(data, points), np.empty(n, "i4"), np.empty(n)

    def work(a: int, b: int) -> None:
        found = new_found(centres, b - a, leads=False)
        assign(data, centres, np.arange(a, b, dtype=np.uint32), found)
        labels[a:b], squares[a:b] = found.labels[: b - a], found.values[: b - a]

    parallel_map(work, n, n * centres.cycles, most=2**15)
    return labels, squares


@kernel
def weigh(data: Data, centres: Points, labels: Indices, out: Values, a: int) -> None:
    for i, c in enumerate(labels, a):
        out[i] = data.weights[i] * distances.squared(data.X[i], centres[c], data.origin)


def errors(data: Data, centres: Points, labels: Indices) -> Values:
    """Each point's weighted share of the WSS."""
    out, cycles = np.empty(n := len(labels)), data.X.size + 8 * n
    parallel_map(lambda a, b: weigh(data, centres, labels[a:b], out, a), n, cycles)
    return out
