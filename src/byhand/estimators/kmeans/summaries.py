"""Two ways to stand a few weighted points in for many: a coreset, and patches."""

from math import ceil

import numpy as np
from numpy.random import Generator

from ...arrays import Indices, Points, Values
from ..kernels import kernel
from .assignment import Data, nearest


def draw(chances: Values, count: int, rng: Generator) -> tuple[Indices, float]:
    """Draw up to `count` different rows, by priority sampling.

    Return them and a threshold. A row is drawn with probability chance / threshold, or
    for certain if that is over 1.
    """
    priorities = chances / rng.random(len(chances))
    place = max(0, len(chances) - count - 1)
    threshold = np.partition(priorities, place)[place]
    rows = (priorities > threshold).nonzero()[0]
    return rows, threshold


@kernel
def add_up(data: Data, labels: Indices, sums: Points) -> None:
    """Add each weighted point to the row of `sums` that its label names."""
    for i, label in enumerate(labels):
        point = data.X[i]
        weight = data.weights[i]
        total = sums[label]
        for j in range(len(point)):
            total[j] += weight * (point[j] - data.origin[j])


def means(data: Data, labels: Indices) -> Data:
    """Return the mean of each group that has members, with the weight of them all."""
    features = len(data.origin)
    masses = np.bincount(labels, data.weights)
    sums = np.zeros((len(masses), features))
    add_up(data, labels, sums)
    sums = sums.compress(masses > 0, axis=0)
    masses = masses[masses > 0]
    zeros = np.zeros(features)  # The means are already measured from the origin.
    return Data(sums / masses[:, None], masses, origin=zeros, pivot=zeros)


def patches(data: Data, count: int, batches: int, rng: Generator) -> Data:
    """Draw about `count` seeds, and return the mean of the rows nearest to each.

    Each batch of seeds favours the rows far from the earlier ones, as in k-means||.
    """
    batch_size = ceil(count / batches)
    chances = data.weights
    labels = np.zeros(len(chances), np.int32)
    least_squares = np.array(np.inf)
    for batch in range(batches):
        rows, _ = draw(chances, batch_size, rng)
        if len(rows) == 0:  # Every row lies on a seed.
            continue
        seeds = data.X.take(rows, axis=0) - data.origin
        found = nearest(data.X, data.origin, data.pivot, seeds)
        found.squares[rows] = 0  # The prefilter gives a little more than the true 0.
        # New labels are higher than all old ones, so this is a faster `np.where`.
        new_labels = found.labels + batch * batch_size
        labels = np.maximum(labels, (found.squares < least_squares) * new_labels)
        least_squares = np.minimum(least_squares, found.squares)
        chances = least_squares * data.weights
    return means(data, labels)


def coreset(data: Data, k: int, size: int, rng: Generator) -> Data:
    """Draw a weighted sample that favours far points and small clusters.

    A plain sample could miss those, though they matter most to the WSS.
    """
    some = rng.integers(len(data.X), size=min(size // 4, 1000 + 20 * k))
    sample = data._replace(X=data.X.take(some, axis=0), weights=data.weights[some])
    rough_centres = patches(sample, k + 3, 3, rng).X
    found = nearest(data.X, data.origin, data.pivot, rough_centres)
    masses = np.bincount(found.labels, data.weights).clip(min=1e-300)

    # Of the sample, a quarter goes by distance from the rough centres, a half goes
    # evenly to all rows, and a quarter goes evenly to the rough clusters.
    rough_wss = np.einsum("i,i", found.squares, data.weights)  # `dot` would wake BLAS.
    by_cluster = 2 / masses.sum() + 1 / len(rough_centres) / masses
    importance = found.squares  # This is worked on in place, to save memory.
    importance /= rough_wss or 1
    importance += by_cluster.take(found.labels)

    rows, threshold = draw(importance * data.weights, size, rng)
    # Each row's weight is divided by the probability that it had of being drawn.
    weights = np.maximum(data.weights[rows], threshold / importance[rows])
    return data._replace(X=data.X.take(rows, axis=0), weights=weights)
