"""The float32 prefilter: fast bounds on squared distances, which rule candidates out.

The shortcut |a|² - 2 a·b + |b|², in float32, is several times faster than an exact
measurement. It decides nothing until its worst rounding error has been allowed for.
That error grows with |a| and |b|, so points are taken from a pivot in their midst.
"""

from typing import Any

import numpy as np

from byhand.arrays import Points, Values
from byhand.estimators.kernels.compiling import helper, kernel
from byhand.estimators.kernels.distances import L1_COLUMNS, squared
from byhand.estimators.kernels.simd import fill, load, multiply_add, store

GROUP = 6
FLOOR, CEILING = 1e-30, 1e30  # squares beyond these may have left float32's range


def typical(X: Points, count: int = 31) -> Values:
    """For each column, a middling value that occurs in it."""
    sample = np.sort(X[:: -(-len(X) // count)], axis=0)
    return sample[len(sample) // 2].astype(float)


def padded(count: int) -> int:
    return -(-count // GROUP) * GROUP


@kernel
def pack(points: Points, origin: Values, rows: Points) -> None:
    """The rows for `dot_products`: -2 b for each point b, and then |b|²."""
    for i in range(len(points)):
        for j in range(len(origin)):
            rows[i, j] = -2 * (points[i, j] - origin[j])
        rows[i, len(origin)] = squared(points[i], origin)


@helper
def rounding(d: int) -> float:
    """The most that a float32 sum of d products is off, as a share of their sizes."""
    return (d + 8) * 2.0**-24 * 1.1 if d < 2**18 else np.inf


@helper
def squared_norms(tile: Points) -> Any:
    norms = fill(np.float32(0))
    for j in range(len(tile)):
        norms = multiply_add(load(tile, j), load(tile, j), norms)
    return norms


@kernel
def dot_products(tile: Points, rows: Points, products: Points) -> None:
    """For each row, its dot products with the tile's points: a matrix product.

    Six rows share each load from the tile, so both arrays hold a multiple of GROUP.
    """
    columns = rows.shape[1]
    pieces = -(-columns // (2 * L1_COLUMNS))
    for piece in range(pieces):
        start, stop = piece * columns // pieces, (piece + 1) * columns // pieces
        for p in range(0, len(rows), GROUP):
            x, out = rows[p:], products[p:]
            a = b = c = d = e = f = fill(np.float32(0))
            if start:
                a, b, c = load(out, 0), load(out, 1), load(out, 2)
                d, e, f = load(out, 3), load(out, 4), load(out, 5)
            for j in range(np.uint64(start), np.uint64(stop)):
                column = load(tile, j)
                a = multiply_add(column, fill(x[0, j]), a)
                b = multiply_add(column, fill(x[1, j]), b)
                c = multiply_add(column, fill(x[2, j]), c)
                d = multiply_add(column, fill(x[3, j]), d)
                e = multiply_add(column, fill(x[4, j]), e)
                f = multiply_add(column, fill(x[5, j]), f)
            store(out, 0, a), store(out, 1, b), store(out, 2, c)
            store(out, 3, d), store(out, 4, e), store(out, 5, f)
