"""Exact distances, which are in float64 and subtract before they square.

The usual shortcut, |a|² - 2 a·b + |b|², loses every digit far from zero. So it serves
only in prefilter.py, to rule candidates out.
"""

from typing import Any

import numpy as np

from ..arrays import Indices, Points, Values
from . import simd
from .kernels import helper, kernel
from .simd import (
    ALL_LANES,
    HALF,
    WIDTH,
    fill,
    fill_half,
    load,
    load_padded,
    store,
    store_half,
)
from .threads import parallel
from .tiles import F64, FIRST_ROWS, gather, new_tile
from .transpose import BLOCK, columns, row_starts

SQUARED, MANHATTAN = range(2)  # the metrics; SQUARED is the Euclidean distance squared
L1_FEATURES = 2048 // WIDTH  # this many rows of a tile stay in the L1 cache
POINTS_AT_ONCE = 4 if WIDTH == 32 else 2  # Only AVX-512 has registers for four totals.
# Checking the range of new rows takes a pass over them. So that is done only if one of
# their distances, or its square, is not below this.
SUSPECT = 1e139


@helper
def squared(x: Values, y: Values, origin: Any = None) -> float:
    """Return the squared distance from x, less any origin, to y.

    It adds the features in another order than the chapters do, so it decides no tie.
    """
    total = fill_half(0.0)
    for j in range(0, len(x), HALF):
        coordinates = load_padded(x, j)
        if origin is not None:
            coordinates = coordinates - load_padded(origin, j)
        gaps = coordinates - load_padded(y, j)
        total = total + gaps * gaps
    return simd.sum_of_lanes(total)


@kernel
def measure_rows(X: Points, rows: Indices, point: Values, out: Values) -> None:
    """Write the squared distance from each of these rows to one point.

    `out` needs room for HALF more numbers than there are rows.
    """
    in_whole_blocks = len(point) // BLOCK * BLOCK
    for first in range(0, len(rows), HALF):
        starts = row_starts(X, rows, first)
        total = fill_half(0.0)
        for j in range(0, in_whole_blocks, BLOCK):
            for gaps in columns(X, starts, j, point, out):
                total = total + gaps * gaps
        store_half(out, first, total)
    for j in range(in_whole_blocks, len(point)):
        for i, row in enumerate(rows):
            out[i] += (X[row, j] - point[j]) ** 2


@helper
def add_term(total: Any, gaps: Any, metric: int) -> Any:
    """Add one feature's part of the distances. LLVM makes a loop for each metric."""
    if metric == MANHATTAN:
        return total + simd.absolute(gaps)
    return total + gaps * gaps


@kernel
def measure(tile: Points, points: Points, metric: int, out: Points) -> None:
    """Write the distances from points[p] to the tile's points into out[p], for each p.

    It rounds just as the chapters do, so it can decide ties.
    """
    for start in range(0, points.shape[1], L1_FEATURES):
        stop = start + L1_FEATURES
        features = tile[start:]
        for p in range(0, len(points), 2):  # Two points share each load from the tile.
            q = min(p + 1, len(points) - 1)
            point_p = points[p, start:stop]
            point_q = points[q, start:stop]
            total_p = total_q = fill(0.0)
            if start > 0:
                total_p = load(out, p)
                total_q = load(out, q)
            for j in range(len(point_p)):
                feature = load(features, j)
                total_p = add_term(total_p, feature - fill(point_p[j]), metric)
                total_q = add_term(total_q, feature - fill(point_q[j]), metric)
            store(out, p, total_p)
            store(out, q, total_q)


@kernel
def measure_euclidean(tile: Points, X: Points, rows: Indices, out: Points) -> None:
    """Write the distances from X[rows[p]] to the tile's points into out[p], for each p.

    It is faster than `measure`, but rounds in its own way, so it decides no tie. Up to
    four points share each load from the tile, so `out` needs room for three more rows.
    """
    last = len(rows) - 1
    for start in range(0, X.shape[1], L1_FEATURES):
        stop = start + L1_FEATURES
        features = tile[start:]
        for p in range(0, len(rows), POINTS_AT_ONCE):
            a = X[rows[p], start:stop]
            b = X[rows[min(p + 1, last)], start:stop]
            c = X[rows[min(p + 2, last)], start:stop]
            d = X[rows[min(p + 3, last)], start:stop]
            total_a = total_b = total_c = total_d = fill(0.0)
            if start > 0:
                total_a = load(out, p)
                total_b = load(out, p + 1)
                total_c = load(out, p + 2)
                total_d = load(out, p + 3)
            for j in range(len(a)):
                feature = load(features, j)
                total_a = simd.add_square(total_a, feature - fill(a[j]))
                total_b = simd.add_square(total_b, feature - fill(b[j]))
                total_c = simd.add_square(total_c, feature - fill(c[j]))
                total_d = simd.add_square(total_d, feature - fill(d[j]))
            if stop >= X.shape[1]:
                total_a = simd.sqrt(total_a)
                total_b = simd.sqrt(total_b)
                total_c = simd.sqrt(total_c)
                total_d = simd.sqrt(total_d)
            store(out, p, total_a)
            store(out, p + 1, total_b)
            if POINTS_AT_ONCE == 4:  # If not, the compiler drops all work on c and d.
                store(out, p + 2, total_c)
                store(out, p + 3, total_d)


@parallel
def pairwise(
    start: int, stop: int, X: Points, origin: Values, Y: Points, out: Points
) -> int:
    """Write the distances from these tiles of X, less the origin, to each row of Y.

    Return 1 if any row of X is SUSPECT, and otherwise 0.
    """
    tile = new_tile(X.shape[1], F64)
    found = new_tile(len(Y) + 3, F64)
    every_row = np.empty(len(Y), np.uint32)
    for i in range(len(Y)):
        every_row[i] = i
    suspect = 0
    for first in range(start * WIDTH, stop * WIDTH, WIDTH):
        gather(X[first:], FIRST_ROWS[: len(X) - first], origin, tile)
        measure_euclidean(tile, Y, every_row, found)
        suspect |= simd.bits(load(found, 0) < fill(SUSPECT)) != ALL_LANES
        rows = out[first : first + WIDTH]
        if len(Y) < BLOCK:  # A long inner loop is faster.
            for i in range(len(Y)):
                for lane, row in enumerate(rows):
                    row[i] = found[i, lane]
        else:  # Long rows must be written one at a time, or they evict each other.
            for lane, row in enumerate(rows):
                for i in range(len(Y)):
                    row[i] = found[i, lane]
    return suspect
