"""Lays the rows of a table on the page, however many columns and repeats it has."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from byhand.arrays import Points, Values
from byhand.figures.style import escaped, wrapped

GOLDEN_ANGLE = 2.4  # in radians; dots that turn by it never line up


def spiral(X: Points) -> Points:
    """Return an offset in the plane for each row, which sets equal rows apart.

    The first of several equal rows stays where it is, and the others spiral outwards.
    """
    seen: Counter[tuple[float, ...]] = Counter()
    repeats = np.zeros((len(X), 1))
    for row, point in enumerate(map(tuple, X)):
        repeats[row] = seen[point]
        seen[point] += 1
    angles = GOLDEN_ANGLE * repeats
    return np.sqrt(repeats) * np.hstack([np.sin(angles), np.cos(angles)])


def jittered(X: Points) -> Points:
    """Set equal rows apart if they would hide a quarter of all, as ratings do."""
    if len(np.unique(X, axis=0)) >= 0.75 * len(X):
        return X
    offsets = spiral(X)
    # As a share of each column's range. No dot moves by more than a tenth of it.
    spacing = min(0.012, 0.1 / np.abs(offsets).max())
    return X + spacing * np.ptp(X, axis=0) * offsets


def principal_axes(centred: Points) -> tuple[Points, Values]:
    """Return the first two principal axes, as columns, and their shares of variance."""
    _, singular_values, directions = np.linalg.svd(centred, full_matrices=False)
    axes = directions[:2]
    for axis in axes:
        # An axis may point either way. Choosing one gives every machine one picture.
        largest = axis[np.abs(axis).argmax()]
        axis *= np.sign(largest)
    variances = singular_values**2
    return axes.T, variances[:2] / variances.sum()


class Plane:
    """Shows two columns as they are, or more on their first two principal components.

    `dots` is where to draw the rows of X, `names` labels the two axes, and `remark`
    tells the reader what was done. Call the plane to place other points.
    """

    def __init__(self, X: Points, axis_names: Sequence[str]) -> None:
        self.is_projection = X.shape[1] > 2
        self.origin = np.zeros(2)
        self.axes = np.eye(2)
        self.names = list(axis_names)
        self.remark = ""
        if self.is_projection:
            self.origin = X.mean(axis=0)
            self.axes, shares = principal_axes(X - self.origin)
            self.names = [f"Component {i + 1} ({shares[i]:.0%})" for i in (0, 1)]
            self.remark = f"""To draw {X.shape[1]} columns we use their first two
                **principal components**: the directions in which the points spread
                most. Each axis gives its share of the variance. The algorithm itself
                uses every column."""
        places = self(X)
        self.dots = jittered(places)
        if not np.array_equal(self.dots, places):
            self.remark += " Rows that fall on the same spot are drawn a little apart."

    def __call__(self, points: Points) -> Points:
        """Return the places of these points on the page."""
        return (points - self.origin) @ self.axes


def in_two_columns(
    X: Points, axis_names: Sequence[str], standardise: bool = False
) -> tuple[Points, str, str]:
    """Return where a `Plane` draws the rows of X, and a pyplot label for each axis.

    With `standardise`, each column has an equal say in the principal components. Two
    columns keep their units, since each has an axis of its own.
    """
    if standardise and X.shape[1] > 2:
        varies = np.ptp(X, axis=0) > 0
        X = X / np.where(varies, X.std(axis=0), 1)
    plane = Plane(X, axis_names)
    x_name = escaped(wrapped(plane.names[0], inches=3.6))
    y_name = escaped(wrapped(plane.names[1], inches=3))
    return plane.dots, x_name, y_name
