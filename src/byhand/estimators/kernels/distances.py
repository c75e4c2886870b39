"""Exact distances to a tile: WIDTH points, with a row for each feature.

Coordinates are subtracted before they are squared. The usual shortcut,
|a|² - 2 a·b + |b|², loses every digit when the points lie far from zero.
"""

from typing import Any

import numpy as np

from ...arrays import Indices, Points, Values
from . import helper, kernel, simd
from .simd import WIDTH, fill, load, store
from .threads import share

SQUARED, MANHATTAN, EUCLIDEAN, DOT = range(4)
LANES = np.arange(WIDTH, dtype=np.uint32)  # row ids are unsigned, which indexes faster
L1_COLUMNS = 2048 // WIDTH  # so much of a tile stays in the fastest cache


def new_tile(rows: int, dtype: Any = np.float64) -> np.ndarray:
    """Zeros that start on a cache line, so that no load straddles two."""
    memory = np.zeros((rows + 1, WIDTH), dtype)
    return np.ndarray((rows, WIDTH), dtype, memory, -memory.ctypes.data % 64)


@kernel
def gather(X: Points, rows: Indices, origin: Values, tile: Points) -> None:
    """Up to WIDTH rows of X, less the origin, as a tile. Spare lanes hold anything."""
    d = X.shape[1]
    if d < WIDTH:
        for j in range(d):
            for lane, row in enumerate(rows):
                tile[j, lane] = X[row, j] - origin[j]
        return
    for start in range(0, d, WIDTH):
        j = min(start, d - WIDTH)
        shift = load(origin[j:], 0)
        for lane, row in enumerate(rows):
            store(tile, j + lane, simd.widen(load(X[row, j:], 0)) - shift)
        simd.transpose(tile[j:])


@helper
def add_term(total: Any, a: Any, b: Any, metric: int) -> Any:
    # LLVM makes a loop for each of these three cases. With a fourth, it would not.
    if metric == DOT:
        return simd.multiply_add(a, b, total)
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

    share(work, n, n * (k + 4) * (d + 16) / 4)
    return out
