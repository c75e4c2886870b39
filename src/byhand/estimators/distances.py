"""Distances to a tile, which is WIDTH points with a row for each feature.

Exact distances subtract before they square. The usual shortcut, |a|² - 2 a·b + |b|²,
loses every digit far from zero. So it serves only as a float32 *prefilter*, which rules
candidates out once its worst rounding error has been allowed for. That error grows with
|a| and |b|, so points are taken from a pivot among them.
"""

from typing import Any

import numpy as np

from ..arrays import Indices, Points, Values
from . import simd
from .kernels import allocating, helper, kernel
from .simd import BLOCK, HALF, WIDTH, columns, fill, load, multiply_add, part, store
from .threads import parallel, share

SQUARED, MANHATTAN, EUCLIDEAN = range(3)
F32, F64 = np.dtype(np.float32), np.dtype(float)
LANES = np.arange(2 * WIDTH, dtype=np.uint32)  # ids are unsigned, which indexes faster
L1_COLUMNS = 2048 // WIDTH  # so much of a tile stays in the fastest cache
FLOOR, CEILING = 1e-30, 1e30  # squares beyond these may have left float32's range
SUSPECT = 1e139  # with no distance or square so great, new rows are surely in range


@allocating
def new_tile(rows: int, dtype: Any) -> np.ndarray:
    """Zeros that start on a cache line, so that no load straddles two."""
    memory = np.zeros((rows + 1) * WIDTH, dtype)
    skip = -np.int64(memory.ctypes.data) % 64 // memory.itemsize
    return memory[skip : skip + rows * WIDTH].reshape(rows, WIDTH)


def new_tiles(count: int, rows: int, dtype: Any = F64) -> np.ndarray:
    """Many come from NumPy, which asks the system for large pages."""
    zeros = new_tile if count * rows < 2**14 else new_tile.py_func
    return zeros(count * rows, dtype).reshape(count, rows, WIDTH)


@kernel
def gather(X: Points, rows: Indices, origin: Values, tile: Points) -> None:
    """The first WIDTH rows, less the origin, as a tile. Spare lanes hold anything."""
    count, d = min(len(rows), WIDTH), X.shape[1]
    if d < BLOCK:
        for j in range(d):
            for lane, row in enumerate(rows[:count]):
                tile[j, lane] = X[row, j] - origin[j]
        return
    for lane in range(0, count, HALF):
        starts = simd.row_starts(X, rows, lane)
        upcoming = simd.row_starts(X, rows, lane + WIDTH)
        for start in range(0, d, BLOCK):
            j = min(start, d - BLOCK)  # the last block overlaps the one before
            if not start * X.itemsize % 64:  # once for each cache line
                for row in upcoming:
                    simd.prefetch(X, row + j)
            for b, column in enumerate(columns(X, starts, j, origin, tile)):
                store(tile, (j + b) * WIDTH + lane, column)


@parallel
def fill_tiles(a: int, b: int, X: Points, rows: Indices, tiles: Points) -> None:
    zeros = np.zeros(X.shape[1])
    for t in range(a, b):
        gather(X, rows[t * WIDTH :], zeros, tiles[t])


def tiled(X: Points, rows: Indices) -> Points:
    """These rows as tiles. The last row takes the spare lanes too."""
    padded = np.append(rows, rows[-1:].repeat(-len(rows) % WIDTH)).astype(np.uint32)
    tiles = new_tiles(len(padded) // WIDTH, X.shape[1])
    share(fill_tiles, len(tiles), 2 * tiles.size, X, padded, tiles)
    return tiles


@kernel
def measure_rows(X: Points, rows: Indices, point: Values, out: Values) -> None:
    """Exact squared distances to one point. `out` needs room for HALF more."""
    whole = len(point) // BLOCK * BLOCK
    for lane in range(0, len(rows), HALF):
        starts, total = simd.row_starts(X, rows, lane), simd.fill_half(0.0)
        for j in range(0, whole, BLOCK):
            for gaps in columns(X, starts, j, point, out):
                total = total + gaps * gaps
        store(out, lane, total)
    for j in range(whole, len(point)):
        for i, row in enumerate(rows):
            out[i] += (X[row, j] - point[j]) ** 2


@helper
def squared(x: Values, y: Values, origin: Any = None) -> float:
    """From x, less any origin, to y. It rounds in its own way, so decides no tie."""
    total = simd.fill_half(0.0)
    for j in range(0, len(x), HALF):
        a = part(x, j) if origin is None else part(x, j) - part(origin, j)
        gaps = a - part(y, j)
        total = total + gaps * gaps
    return simd.total(total)


@helper
def add_term(total: Any, a: Any, b: Any, metric: int) -> Any:
    # LLVM makes a loop for each of these three cases. With a fourth, it would not.
    if metric == EUCLIDEAN:  # fused, so faster, but not for deciding ties
        return multiply_add(a - b, a - b, total)
    return total + (simd.absolute(a - b) if metric == MANHATTAN else (a - b) * (a - b))


@kernel
def measure(tile: Points, points: Points, metric: int, out: Points) -> None:
    """For each point, a row of its distances to the tile's points."""
    for start in range(0, points.shape[1], L1_COLUMNS):
        some, stop = tile[start:], start + L1_COLUMNS
        root = metric == EUCLIDEAN and stop >= points.shape[1]
        for p in range(0, len(points), 2):  # two points share each load from the tile
            q = min(p + 1, len(points) - 1)
            x, y = points[p, start:stop], points[q, start:stop]
            a, b = (load(out, p), load(out, q)) if start else (fill(0.0), fill(0.0))
            for j in range(len(x)):
                a = add_term(a, load(some, j), fill(x[j]), metric)
                b = add_term(b, load(some, j), fill(y[j]), metric)
            store(out, p, simd.sqrt(a) if root else a)
            store(out, q, simd.sqrt(b) if root else b)


@parallel
def pairwise(a: int, b: int, X: Points, origin: Values, Y: Points, out: Points) -> int:
    """From these tiles of X, less the origin, to each row of Y. 1 if any is SUSPECT."""
    tile, found, suspect = new_tile(X.shape[1], F64), new_tile(len(Y), F64), 0
    for start in range(a * WIDTH, b * WIDTH, WIDTH):
        gather(X[start:], LANES[: len(X) - start], origin, tile)
        measure(tile, Y, EUCLIDEAN, found)
        suspect |= simd.bits(load(found, 0) < fill(SUSPECT)) + 1 < 1 << WIDTH
        for i in range(len(Y)):
            for lane, row in enumerate(out[start : start + WIDTH]):
                row[i] = found[i, lane]
    return suspect


@allocating
def typical(X: Points) -> Values:
    """For each column, a middling value that occurs in it: a median of medians."""
    tree = np.empty((40, X.shape[1]), X.dtype)  # ternary, with 27 rows as its leaves
    for i in range(27):
        for j in range(X.shape[1]):
            tree[13 + i, j] = X[i * len(X) // 27, j]
    for i in range(12, -1, -1):
        for j in range(X.shape[1]):
            a, b, c = tree[3 * i + 1, j], tree[3 * i + 2, j], tree[3 * i + 3, j]
            tree[i, j] = max(min(a, b), min(max(a, b), c))
    return tree[0]


@allocating
def new_packed(rows: int, d: int) -> np.ndarray:
    return np.zeros((rows + -rows % 6, d + 2), F32)  # in sixes, for `dot_products`


@helper
def pack(point: Values, pivot: Values, row: Values) -> None:
    """For a point b, a row of -2 b and then |b|²."""
    for j in range(len(pivot)):
        row[j] = -2 * (point[j] - pivot[j])
    row[len(pivot)] = squared(point, pivot)


@helper
def rounding(d: int) -> float:
    """The most that a float32 sum of d products is off, as a share of their sizes."""
    return (d + 8) * 2.0**-24 * 1.1 if d < 2**18 else np.nan


@helper
def squared_norms(tile: Points) -> Any:
    a = b = c = fill(np.float32(0))  # in turn, so that no sum waits for the one before
    for j in range(len(tile)):
        a, b, c = b, c, multiply_add(load(tile, j), load(tile, j), a)
    return a + b + c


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
