"""Lays the rows of a table on the page, however many columns and repeats it has."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from byhand.arrays import Points


def spiral(X: Points) -> Points:
    """Offsets in the plane: none for a point's first row, then outwards from it."""
    seen: Counter[tuple[float, ...]] = Counter()
    turns = np.zeros((len(X), 1))
    for row, point in enumerate(map(tuple, X)):
        turns[row], seen[point] = seen[point], seen[point] + 1
    return np.sqrt(turns) * np.hstack([np.sin(2.4 * turns), np.cos(2.4 * turns)])


def jittered(X: Points) -> Points:
    """Equal rows set apart, if they would hide a quarter of all, as ratings do."""
    if len(np.unique(X, axis=0)) >= 0.75 * len(X):
        return X
    offsets = spiral(X)
    return X + min(0.012, 0.1 / np.abs(offsets).max()) * np.ptp(X, axis=0) * offsets


class Plane:
    """Two columns as they are, or more on their first two principal components.

    `dots` is where to draw the rows of X. Call the plane to place other points.
    """

    def __init__(self, X: Points, axis_names: Sequence[str]) -> None:
        self.is_projection = X.shape[1] > 2
        self.origin, self.axes, self.names = np.zeros(2), np.eye(2), list(axis_names)
        self.remark = ""
        if self.is_projection:
            self.origin = X.mean(axis=0)
            _, spreads, axes = np.linalg.svd(X - self.origin, full_matrices=False)
            # Either sign is a valid axis. Fixing it gives one picture on every machine.
            self.axes = axes[:2].T * np.sign(axes[[0, 1], abs(axes[:2]).argmax(axis=1)])
            shares = spreads[:2] ** 2 / (spreads**2).sum()
            self.names = [f"Component {i + 1} ({shares[i]:.0%})" for i in (0, 1)]
            self.remark = f"""To draw {X.shape[1]} columns we use their first two
                **principal components**: the directions in which the points spread
                most. Each axis gives its share of the variance. The algorithm itself
                uses every column."""
        self.dots = jittered(self(X))
        if not np.array_equal(self.dots, self(X)):
            self.remark += " Rows that fall on the same spot are drawn a little apart."

    def __call__(self, points: Points) -> Points:
        return (points - self.origin) @ self.axes
