"""Distances to a tile, which is WIDTH points with a row for each feature.

Exact distances subtract before they square. The usual shortcut, |a|² - 2 a·b + |b|²,
loses every digit far from zero. So it serves only as a float32 *prefilter*, which rules
candidates out once its worst rounding error has been allowed for. That error grows with
|a| and |b|, so points are taken from a pivot among them.
"""

from functools import partial
from typing import Any

import numpy as np

from ..arrays import Indices, Points, Values
from . import simd
from .kernels import helper, kernel, parallel_map
from .simd import BLOCK, WIDTH, fill, load, load_block, multiply_add, store

SQUARED, MANHATTAN, EUCLIDEAN, DOT = range(4)
LANES = np.arange(2 * WIDTH, dtype=np.uint32)  # ids are unsigned, which indexes faster
L1_COLUMNS = 2048 // WIDTH  # so much of a tile stays in the fastest cache
FLOOR, CEILING = 1e-30, 1e30  # squares beyond these may have left float32's range


def new_tile(rows: int, dtype: Any = np.float64) -> np.ndarray:
    """Zeros that start on a cache line, so that no load straddles two."""
    memory = np.zeros((rows + 1, WIDTH), dtype)
    offset = -memory.__array_interface__["data"][0] % 64
    return np.ndarray((rows, WIDTH), dtype, memory, offset)


@kernel
def gather(X: Points, rows: Indices, origin: Values, tile: Points) -> None:
    """The first WIDTH rows, less the origin, as a tile. Spare lanes hold anything."""
    count, d = min(len(rows), WIDTH), X.shape[1]
    if d < BLOCK or count < BLOCK:
        for j in range(d):
            for lane, row in enumerate(rows[:count]):
                tile[j, lane] = X[row, j] - origin[j]
        return
    for first in range(0, count, BLOCK):
        lane = min(first, count - BLOCK)  # the last block overlaps the one before
        ids, upcoming = rows[lane:], rows[min(lane + WIDTH, len(rows) - BLOCK) :]
        for start in range(0, d, BLOCK):
            j = min(start, d - BLOCK)
            for b in range(BLOCK):
                x = simd.widen(load_block(X, ids[b] * d + j)) - load_block(origin, j)
                store(tile, (j + b) * WIDTH + lane, x)
                simd.prefetch(X, upcoming[b] * d + j)
            simd.transpose(tile, j * WIDTH + lane)


@helper
def gap(x: Values, y: Values, origin: Any, j: int) -> float:
    """Apart from `squared`, so that fastmath leaves these subtractions in order."""
    return (x[j] if origin is None else x[j] - origin[j]) - y[j]


@partial(helper, fastmath={"reassoc"})
def squared(x: Values, y: Values, origin: Any = None) -> float:
    """From x, less any origin, to y. It is added up in any order, so decides no tie."""
    total = 0.0
    for j in range(len(x)):
        total += gap(x, y, origin, j) ** 2
    return total


@helper
def add_term(total: Any, a: Any, b: Any, metric: int) -> Any:
    # LLVM makes a loop for each of these three cases. With a fourth, it would not.
    if metric == DOT:
        return multiply_add(a, b, total)
    return total + (simd.absolute(a - b) if metric == MANHATTAN else (a - b) * (a - b))


@kernel
def measure(tile: Points, points: Points, metric: int, out: Points) -> None:
    """For each point, a row of its distances to the tile's points."""
    for start in range(0, points.shape[1], L1_COLUMNS):
        part, stop = tile[start:], start + L1_COLUMNS
        root = metric == EUCLIDEAN and stop >= points.shape[1]
        for p in range(0, len(points), 2):  # two points share each load from the tile
            q = min(p + 1, len(points) - 1)
            x, y = points[p, start:stop], points[q, start:stop]
            a, b = (load(out, p), load(out, q)) if start else (fill(0.0), fill(0.0))
            for j in range(len(x)):
                a = add_term(a, load(part, j), fill(x[j]), metric)
                b = add_term(b, load(part, j), fill(y[j]), metric)
            store(out, p, simd.sqrt(a) if root else a)
            store(out, q, simd.sqrt(b) if root else b)


@kernel
def measure_rows(
    X: Points, origin: Values, Y: Points, metric: int, tile: Points, out: Points
) -> None:
    distances = tile[X.shape[1] :]
    for start in range(0, len(X), WIDTH):
        gather(X[start:], LANES[: len(X) - start], origin, tile)
        measure(tile, Y, metric, distances)
        for lane in range(min(WIDTH, len(X) - start)):
            for i in range(len(Y)):
                out[start + lane, i] = distances[i, lane]


def pairwise(X: Points, origin: Values, Y: Points, metric: int) -> Points:
    """The distance from each row of X, less the origin, to each row of Y."""
    (n, d), k, out = X.shape, len(Y), np.empty((len(X), len(Y)))

    def work(a: int, b: int) -> None:
        measure_rows(X[a:b], origin, Y, metric, new_tile(d + k), out[a:b])

    parallel_map(work, n, n * (k + 4) * (d + 16) / 4)
    return out


def typical(X: Points) -> Values:
    """For each column, a middling value that occurs in it."""
    sample = np.sort(X[:: len(X) // 32 + 1], axis=0)
    return sample[len(sample) // 2].astype(float)


def new_packed(rows: int, columns: int) -> np.ndarray:  # in sixes, for `dot_products`
    return np.zeros((rows + -rows % 6, columns), np.float32)


@kernel
def pack(points: Points, pivot: Values, packed: Points) -> None:
    """For each point b, a row of -2 b and then |b|²."""
    for i, point in enumerate(points):
        for j in range(len(pivot)):
            packed[i, j] = -2 * (point[j] - pivot[j])
        packed[i, len(pivot)] = squared(point, pivot)


@helper
def rounding(d: int) -> float:
    """The most that a float32 sum of d products is off, as a share of their sizes."""
    return (d + 8) * 2.0**-24 * 1.1 if d < 2**18 else np.nan


@helper
def squared_norms(tile: Points) -> Any:
    norms = fill(np.float32(0))
    for j in range(len(tile)):
        norms = multiply_add(load(tile, j), load(tile, j), norms)
    return norms


@helper
def dot_products(tile: Points, packed: Points, products: Points) -> None:
    """The matrix product packed @ tile. Six rows share each load from the tile."""
    for p in range(0, len(packed), 6):
        x, out = packed[p:], products[p:]
        a = b = c = d = e = f = fill(np.float32(0))
        for j in range(packed.shape[1]):
            a = multiply_add(load(tile, j), fill(x[0, j]), a)
            b = multiply_add(load(tile, j), fill(x[1, j]), b)
            c = multiply_add(load(tile, j), fill(x[2, j]), c)
            d = multiply_add(load(tile, j), fill(x[3, j]), d)
            e = multiply_add(load(tile, j), fill(x[4, j]), e)
            f = multiply_add(load(tile, j), fill(x[5, j]), f)
        store(out, 0, a), store(out, 1, b), store(out, 2, c)
        store(out, 3, d), store(out, 4, e), store(out, 5, f)
