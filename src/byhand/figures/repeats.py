"""Sets rows with equal coordinates apart, so that a picture hides none of them."""

from collections import Counter

import numpy as np

from byhand.arrays import Points


def spiral(X: Points) -> Points:
    """Offsets in the plane: none for a point's first row, then outwards from it."""
    seen: Counter[tuple[float, ...]] = Counter()
    turns = np.zeros((len(X), 1))
    for row, point in enumerate(map(tuple, X[:, :2])):
        turns[row], seen[point] = seen[point], seen[point] + 1
    return np.sqrt(turns) * np.hstack([np.sin(2.4 * turns), np.cos(2.4 * turns)])


def is_stacked(X: Points) -> bool:
    """Would a scatter plot hide over a quarter of the rows, as with ratings?"""
    return len(np.unique(X[:, :2], axis=0)) < 0.75 * len(X)


def dots(X: Points) -> Points:
    """Where to draw the rows."""
    if not is_stacked(X):
        return X[:, :2]
    offsets = spiral(X)
    step = min(0.012, 0.1 / np.abs(offsets).max())
    return X[:, :2] + step * np.ptp(X[:, :2], axis=0) * offsets
