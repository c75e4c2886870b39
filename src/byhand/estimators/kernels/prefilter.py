"""The float32 prefilter: fast bounds on squared distances, to rule candidates out.

The shortcut |a|² - 2 a·b + |b|² decides nothing until its worst rounding error has been
allowed for. That grows with |a| and |b|, so points are taken from a pivot among them.
"""

from typing import Any

import numpy as np

from ...arrays import Points, Values
from . import helper, kernel
from .distances import L1_COLUMNS
from .simd import fill, load, multiply_add, store

FLOOR, CEILING = 1e-30, 1e30  # squares beyond these may have left float32's range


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
        norm = 0.0
        for j in range(len(pivot)):
            b = point[j] - pivot[j]
            packed[i, j], norm = -2 * b, norm + b * b
        packed[i, len(pivot)] = norm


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


@kernel
def dot_products(tile: Points, packed: Points, products: Points) -> None:
    """The matrix product packed @ tile. Six rows share each load from the tile."""
    for start in range(0, packed.shape[1], 3 * L1_COLUMNS):
        stop = min(start + 3 * L1_COLUMNS, packed.shape[1])
        for p in range(0, len(packed), 6):
            x, out = packed[p:], products[p:]
            a = b = c = d = e = f = fill(np.float32(0))
            if start:
                a, b, c = load(out, 0), load(out, 1), load(out, 2)
                d, e, f = load(out, 3), load(out, 4), load(out, 5)
            for j in range(np.uint64(start), np.uint64(stop)):
                a = multiply_add(load(tile, j), fill(x[0, j]), a)
                b = multiply_add(load(tile, j), fill(x[1, j]), b)
                c = multiply_add(load(tile, j), fill(x[2, j]), c)
                d = multiply_add(load(tile, j), fill(x[3, j]), d)
                e = multiply_add(load(tile, j), fill(x[4, j]), e)
                f = multiply_add(load(tile, j), fill(x[5, j]), f)
            store(out, 0, a), store(out, 1, b), store(out, 2, c)
            store(out, 3, d), store(out, 4, e), store(out, 5, f)
