"""Chooses the origin, which moves X near zero in the columns where that is exact.

A mean far from zero has few digits left for what matters. After this move, data with
and without an offset are the same numbers, and get the same labels.
"""

from math import ceil

import numpy as np

from ...arrays import Indices, Points, Values
from ..kernels import helper, kernel
from ..prefilter import find_pivot
from ..simd import HALF, absolute, fill_half, load_half, load_padded, store_half
from ..threads import parallel, pool_for
from ..validation import LARGEST, SMALLEST, in_range
from .assignment import Data
from .lloyd import two_sum

# Each block of rows has four totals for each column.
SIZES = 0  # the sum of |X|
LOST = 1  # the sum of what rounding drops from X - pivot
SUMS = 2  # the sum of X - pivot, weighted
SQUARES = 3  # the sum of (X - pivot)², weighted
ROWS_AT_ONCE = 16  # The rows that are summed in registers before totals are stored.


@helper
def add_rows(X: Points, weights: Values, pivot: Values, totals: Points) -> None:
    """Add a few rows to a block's four totals."""
    for j in range(0, len(pivot), HALF):
        sizes = lost = sums = squares = fill_half(0.0)
        minus_pivot = fill_half(0.0) - load_padded(pivot, j)
        for i in range(len(X)):
            given = load_padded(X[i], j)
            weight = fill_half(weights[i])
            shifted, error = two_sum(given, minus_pivot)
            sizes = sizes + absolute(given)
            lost = lost + absolute(error)
            sums = sums + weight * shifted
            squares = squares + weight * shifted * shifted
        for kind, more in enumerate((sizes, lost, sums, squares)):
            store_half(totals[kind], j, load_half(totals[kind], j) + more)


@parallel
def column_sums(start: int, stop: int, data: Data, totals: Points) -> None:
    """Fill the totals of these blocks."""
    size = ceil(len(data.X) / len(totals))
    for block in range(start, stop):
        X = data.X[block * size : (block + 1) * size]
        weights = data.weights[block * size :]
        for i in range(0, len(X), ROWS_AT_ONCE):
            add_rows(X[i : i + ROWS_AT_ONCE], weights[i:], data.pivot, totals[block])


@kernel
def find_origin(
    pool: Indices, data: Data, totals: Points, total_weight: float
) -> tuple[float, float]:
    """Fill in the origin. Return the sum of |X|, and the columns' mean variance."""
    column_sums(pool, len(totals), float(data.X.size), data, totals)
    size = 0.0
    variance = 0.0
    for j, pivot in enumerate(data.pivot):
        is_exact = totals[:, LOST, j].sum() == 0
        data.origin[j] = pivot if is_exact else 0.0
        size += totals[:, SIZES, j].sum()
        mean = totals[:, SUMS, j].sum() / total_weight
        variance += totals[:, SQUARES, j].sum() / total_weight - mean * mean
    return size, max(0, variance / len(data.pivot))


def recentre(X: Points, weights: Values) -> tuple[Data, float]:
    """Return X with its origin, and its columns' mean variance. Check its range too."""
    features = X.shape[1]
    data = Data(X, weights, np.empty(features), find_pivot(X).astype(float))
    blocks = min(X.size // 2**15 + 1, 32)
    totals = np.zeros((blocks, 4, features + HALF))
    size, variance = find_origin(pool_for(X.size), data, totals, weights.sum())
    surely_in_range = SMALLEST * X.size < size < LARGEST
    if not surely_in_range:
        in_range(X)
    return data, variance
