"""The prefilter: fast float32 estimates of squared distances, with a known worst error.

It computes |a|² - 2 a·b + |b|² as a matrix product, between a tile and some *packed*
rows. Once the worst rounding error is taken off, that is a *floor*: a number that the
true squared distance cannot be below. A floor may rule a candidate out, but never in.

The error grows with |a| and |b|, so all points are taken from a *pivot* among them.
"""

from math import ceil
from typing import Any

import numpy as np

from ..arrays import Points, Values
from .distances import squared
from .kernels import allocating, helper
from .simd import fill, load, multiply_add, store
from .tiles import F32

# A square outside these two may have left the range of float32.
TINY = 1e-30
HUGE = 1e30
ROWS_AT_ONCE = 6  # the packed rows that `dot_products` takes in one pass over a tile


@allocating
def find_pivot(X: Points) -> Values:
    """Return, for each column, a middling value that occurs in it.

    It is the root of a tree in which each node is the median of its three children.
    The leaves are 27 evenly spaced rows.
    """
    leaves = 27
    parents = 13
    tree = np.empty((parents + leaves, X.shape[1]), X.dtype)
    for leaf in range(leaves):
        for j in range(X.shape[1]):
            tree[parents + leaf, j] = X[leaf * len(X) // leaves, j]
    for parent in range(parents - 1, -1, -1):
        for j in range(X.shape[1]):
            a = tree[3 * parent + 1, j]
            b = tree[3 * parent + 2, j]
            c = tree[3 * parent + 3, j]
            tree[parent, j] = max(min(a, b), min(max(a, b), c))
    return tree[0]


@allocating
def new_packed(points: int, features: int) -> np.ndarray:
    """Return zeros to pack this many points into, in whole groups of ROWS_AT_ONCE."""
    rows = ceil(points / ROWS_AT_ONCE) * ROWS_AT_ONCE
    return np.zeros((rows, features + 2), F32)


@helper
def pack(point: Values, pivot: Values, row: Values) -> None:
    """Write -2 b and then |b|², for b = point - pivot. The caller fills the last."""
    for j in range(len(pivot)):
        row[j] = -2 * (point[j] - pivot[j])
    row[len(pivot)] = squared(point, pivot)


@helper
def rounding_error(features: int) -> float:
    """Return the most that a float32 dot product is off, as a share of its terms' size.

    With too many features the bound fails. NaN then makes every floor unusable.
    """
    if features >= 2**18:
        return np.nan
    roundings = features + 8  # Packing and the extra terms round a few more times.
    return roundings * 2.0**-24 * 1.1


@helper
def squared_norms(tile: Points) -> Any:
    """Return |a|² for each of the tile's points."""
    # Three sums take turns, so that no addition has to wait for the one before it.
    first = second = third = fill(np.float32(0))
    for j in range(len(tile)):
        feature = load(tile, j)
        newest = multiply_add(feature, feature, first)
        first = second
        second = third
        third = newest
    return first + second + third


@helper
def dot_products(tile: Points, packed: Points, products: Points) -> None:
    """Write the matrix product packed @ tile. Six rows share each load from a tile."""
    for first in range(0, len(packed), ROWS_AT_ONCE):
        rows = packed[first:]
        sum_0 = sum_1 = sum_2 = sum_3 = sum_4 = sum_5 = fill(np.float32(0))
        for j in range(packed.shape[1]):
            feature = load(tile, j)
            sum_0 = multiply_add(feature, fill(rows[0, j]), sum_0)
            sum_1 = multiply_add(feature, fill(rows[1, j]), sum_1)
            sum_2 = multiply_add(feature, fill(rows[2, j]), sum_2)
            sum_3 = multiply_add(feature, fill(rows[3, j]), sum_3)
            sum_4 = multiply_add(feature, fill(rows[4, j]), sum_4)
            sum_5 = multiply_add(feature, fill(rows[5, j]), sum_5)
        out = products[first:]
        store(out, 0, sum_0)
        store(out, 1, sum_1)
        store(out, 2, sum_2)
        store(out, 3, sum_3)
        store(out, 4, sum_4)
        store(out, 5, sum_5)
