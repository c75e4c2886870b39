"""Exact distances, from one point to a tile of WIDTH points at a time.

A tile has a row for each feature and a SIMD lane for each point. Coordinates are
subtracted before they are squared: the usual shortcut, |a|² - 2 a·b + |b|², loses every
digit when the points lie far from zero.
"""

import math
from typing import Any

import numpy as np

from byhand.arrays import Indices, Points, Values
from byhand.estimators.kernels.compiling import helper, kernel, unordered
from byhand.estimators.kernels.simd import (
    BLOCK,
    WIDTH,
    absolute,
    fill,
    load,
    multiply_add,
    sqrt,
    store,
    transpose_block,
)
from byhand.estimators.kernels.threads import share

# SQUARED and MANHATTAN round as a plain loop would, so they decide ranks and ties.
# EUCLIDEAN uses the faster fused multiply-add, and is for values alone.
SQUARED, MANHATTAN, EUCLIDEAN = range(3)
ROW_ID = np.uint32  # unsigned, so that Numba need not look for negative indices
LANES = np.arange(WIDTH, dtype=ROW_ID)
L1_COLUMNS = 2048 // WIDTH  # so much of a tile stays in the fastest cache


def aligned(*shape: int, dtype: Any = np.float64) -> np.ndarray:
    """Zeros that start on a cache line, so that no load straddles two."""
    memory = np.zeros(math.prod(shape) * np.dtype(dtype).itemsize + 64, np.uint8)
    return np.ndarray(shape, dtype, memory, -memory.ctypes.data % 64)


@kernel
def gather(X: Points, rows: Indices, origin: Values, tile: Points) -> None:
    """Up to WIDTH rows of X, less the origin, as a tile. Spare lanes hold anything."""
    d = X.shape[1]
    if d < BLOCK:
        for j in range(d):
            for lane in range(len(rows)):
                tile[j, lane] = X[rows[lane], j] - origin[j]
        return
    for lane in range(0, len(rows), BLOCK):
        for j in range(0, d, BLOCK):
            transpose_block(X, rows, origin, tile, min(j, d - BLOCK), lane)


@helper
def add_term(total: Any, gap: Any, metric: int) -> Any:
    if metric == EUCLIDEAN:
        return multiply_add(gap, gap, total)
    return total + (absolute(gap) if metric == MANHATTAN else gap * gap)


@helper
def measure_columns(
    tile: Points, points: Points, metric: int, distances: Points, start: int
) -> None:
    """Two points share each load from the tile."""
    part, stop = tile[start:], start + L1_COLUMNS
    root = metric == EUCLIDEAN and stop >= points.shape[1]
    for p in range(0, len(points), 2):
        q = min(p + 1, len(points) - 1)
        x, y = points[p, start:stop], points[q, start:stop]
        a = b = fill(0.0)
        if start:
            a, b = load(distances, p), load(distances, q)
        for j in range(len(x)):
            a = add_term(a, load(part, j) - fill(x[j]), metric)
            b = add_term(b, load(part, j) - fill(y[j]), metric)
        store(distances, p, sqrt(a) if root else a)
        store(distances, q, sqrt(b) if root else b)


@kernel
def measure(tile: Points, points: Points, metric: int, distances: Points) -> None:
    """For each point, a row of its distances to the tile's points."""
    for start in range(0, points.shape[1], L1_COLUMNS):
        # A constant metric gives each its own loop, with no test inside.
        if metric == SQUARED:
            measure_columns(tile, points, SQUARED, distances, start)
        elif metric == MANHATTAN:
            measure_columns(tile, points, MANHATTAN, distances, start)
        else:
            measure_columns(tile, points, EUCLIDEAN, distances, start)


@kernel
def measure_rows(
    X: Points, origin: Values, others: Points, scratch: Points, out: Points
) -> None:
    tile, distances = scratch[: X.shape[1]], scratch[X.shape[1] :]
    for start in range(0, len(X), WIDTH):
        rows = LANES[: len(X) - start]
        gather(X[start:], rows, origin, tile)
        measure(tile, others, EUCLIDEAN, distances)
        for lane in range(len(rows)):
            for i in range(len(others)):
                out[start + lane, i] = distances[i, lane]


def pairwise(X: Points, origin: Values, others: Points) -> Points:
    """The Euclidean distance from each row of X, less the origin, to each other."""
    (n, d), k = X.shape, len(others)
    out = np.empty((n, k))

    def work(a: int, b: int) -> None:
        measure_rows(X[a:b], origin, others, aligned(d + k, WIDTH), out[a:b])

    share(work, n, n * (k + 8) * (d + 24) / 6)
    return out


@unordered
def squared(a: Values, b: Values) -> float:
    total = 0.0
    for j in range(len(a)):
        total += (a[j] - b[j]) * (a[j] - b[j])
    return total
