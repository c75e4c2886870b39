"""Moves X near zero, in the columns where that is exact.

A mean far from zero has few digits left for what matters. After this move, data with
and without an offset are the same numbers, and get the same labels.
"""

import numpy as np

from ...arrays import Indices, Points, Values
from ..distances import typical
from ..kernels import helper, kernel
from ..simd import HALF, absolute, fill_half, load_half, part, store
from ..threads import parallel, pool_for
from ..validation import LARGEST, SMALLEST, in_range
from .assignment import Data
from .lloyd import two_sum

# Totals by column: of |X|, of what X - pivot loses to rounding, of it, and its squares.
SIZES, LOST, SUMS, SQUARES = range(4)
RUN = 16  # rows that are added up within the registers


@helper
def add_rows(X: Points, weights: Values, pivot: Values, totals: Points) -> None:
    for j in range(0, len(pivot), HALF):
        sizes = lost = sums = squares = fill_half(0.0)
        shift = fill_half(0.0) - part(pivot, j)
        for i in range(len(X)):
            given, weight = part(X[i], j), fill_half(weights[i])
            x, error = two_sum(given, shift)
            sizes, lost = sizes + absolute(given), lost + absolute(error)
            sums, squares = sums + weight * x, squares + weight * x * x
        for row, more in enumerate((sizes, lost, sums, squares)):
            store(totals[row], j, load_half(totals[row], j) + more)


@parallel
def column_sums(first: int, last: int, data: Data, totals: Points) -> None:
    size = -(-len(data.X) // len(totals))
    for b in range(first, last):
        X, weights = data.X[b * size :][:size], data.weights[b * size :]
        for i in range(0, len(X), RUN):
            add_rows(X[i : i + RUN], weights[i:], data.pivot, totals[b])


@kernel
def find_origin(pool: Indices, data: Data, totals: Points, mass: float) -> tuple:
    column_sums(pool, len(totals), float(data.X.size), data, totals)
    size = variance = 0.0
    for j, pivot in enumerate(data.pivot):
        data.origin[j] = 0 if totals[:, LOST, j].sum() else pivot
        mean, size = totals[:, SUMS, j].sum() / mass, size + totals[:, SIZES, j].sum()
        variance += totals[:, SQUARES, j].sum() / mass - mean * mean
    return size, max(0, variance / len(data.pivot))


def recentre(X: Points, weights: Values) -> tuple[Data, float]:
    """X with its origin, and its columns' mean variance; unless it is out of range."""
    data = Data(X, weights, np.empty(X.shape[1]), typical(X).astype(float))
    totals = np.zeros((min(X.size // 2**15 + 1, 32), 4, X.shape[1] + HALF))
    size, variance = find_origin(pool_for(X.size), data, totals, weights.sum())
    if not SMALLEST * X.size < size < LARGEST:
        in_range(X)
    return data, variance
