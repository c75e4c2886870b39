"""Seeded samples, for the steps that would be slow or unreadable on every row."""

import numpy as np
from numpy.random import Generator

from byhand.arrays import Indices, Labels


def sample(n: int, size: int, rng: Generator) -> Indices:
    """Up to `size` of n row numbers, in order."""
    return np.arange(n) if n <= size else np.sort(rng.choice(n, size, replace=False))


def some_of_each(labels: Labels, size: int, rng: Generator) -> Indices:
    """Up to `size` rows of every group, so that a sample misses none."""
    groups = (np.flatnonzero(labels == label) for label in np.unique(labels))
    return np.concatenate([rows[sample(len(rows), size, rng)] for rows in groups])


def seed_from(rng: Generator) -> int:
    return int(rng.integers(2**31))
