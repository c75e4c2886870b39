"""Small stand-ins for the data, on which a search is cheap: a coreset, and patches."""

import numpy as np
from numpy.random import RandomState

from byhand.arrays import Indices, Points, Values
from byhand.estimators.kmeans.assignment import Data, errors, nearest

ROUNDS = 4


def draw(chances: Values, count: int, rng: RandomState) -> Indices:
    """Sorted rows, drawn in proportion to their chances: one from each equal stretch."""
    running = np.cumsum(chances)
    spots = (np.arange(1, count + 1) - rng.random_sample(count)) / count
    return running.searchsorted(spots * running[-1])


def plus_plus(data: Data, count: int, rng: RandomState) -> Points:
    """k-means++ in a few batches, as in k-means||: far points are the likelier seeds.

    No two seeds are the same point, so there may be fewer than `count`.
    """
    seeds, chances = [], data.weights
    for turn in range(ROUNDS):
        batch = data.X[np.unique(draw(chances, -(-count // ROUNDS), rng))] - data.origin
        labels = nearest(data, batch)
        seeds.append(batch[np.bincount(labels).nonzero()])
        new = errors(data, batch, labels)
        chances = np.minimum(chances, new) if turn else new
        if not chances.any():
            break
    return np.concatenate(seeds)


def at_random(data: Data, count: int, rng: RandomState) -> Points:
    return np.unique(data.X[draw(data.weights, count, rng)], axis=0) - data.origin


def sample(data: Data, chances: Values, size: int, rng: RandomState) -> Data:
    """Rows drawn by their chances, and weighted so that they stand for all the rows."""
    rows, counts = np.unique(draw(chances, size, rng), return_counts=True)
    weights = counts * (data.weights[rows] / chances[rows]) * (chances.sum() / size)
    return data._replace(X=data.X[rows], weights=weights)


def coreset(data: Data, k: int, size: int, rng: RandomState) -> Data:
    """A sample that favours far points, so that it misses no small, remote cluster."""
    seeds = plus_plus(sample(data, data.weights, size // 2, rng), k + ROUNDS, rng)
    far = errors(data, seeds, nearest(data, seeds))
    chances = data.weights / data.weights.sum() + 0.5 * far / (far.sum() or 1)
    return sample(data, chances, size, rng)
