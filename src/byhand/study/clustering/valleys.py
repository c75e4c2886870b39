"""Do the rows thin out somewhere along a line? That is what makes groups separate."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.special import xlogy

from byhand.arrays import Points, Values

BINS = 24
STARTS, ENDS = np.array(
    [
        (i, i + width)
        for width in (1, 2, 3, 5, 7, 10, 13, 16)
        for i in range(BINS + 1 - width)
    ]
).T
WIDTHS = ENDS - STARTS
# On many rows any dip is significant. A valley is at most this dense, beside its sides.
SHALLOW, DEEP = 0.6, 0.1
# A handful of rows can show no strong valley by counts, so a gulf adds to its strength.
MANY_ROWS, EMPTY = 100, 0.7
NEARBY = 12  # values on either side, among which a rounded value looks for its step


class Valley(NamedTuple):
    strength: float  # in standard errors
    place: float


def valley(
    along: Values, low: float, high: float, margin: float = 0, depth: float = SHALLOW
) -> Valley:
    """The clearest stretch from low to high that is thinner than one on each side.

    Two stretches are compared by the likelihood ratio of their counts, against equal
    density. The sides may lie up to `margin` outside the range.
    """
    if not high > low:
        return Valley(0, low)
    edges = np.linspace(low - margin, high + margin, BINS + 1)
    below = np.searchsorted(np.sort(along), edges, "right")
    counts = below[ENDS] - below[STARTS]
    middles = np.flatnonzero((edges[STARTS] >= low) & (edges[ENDS] <= high))
    thin, width = counts[middles, None], WIDTHS[middles, None]
    fit = xlogy(counts, counts / WIDTHS)
    both = thin + counts
    ratio = 2 * (fit[middles, None] + fit - xlogy(both, both / (width + WIDTHS)))
    ratio[thin / width > depth * counts / WIDTHS] = 0
    left = (ratio * (STARTS[middles, None] >= ENDS)).max(axis=1)
    right = (ratio * (ENDS[middles, None] <= STARTS)).max(axis=1)
    weaker = np.minimum(left, right)
    best = middles[weaker.argmax()]
    centre = (edges[STARTS[best]] + edges[ENDS[best]]) / 2
    return Valley(float(np.sqrt(max(weaker.max(), 0))), centre)


def discriminant(X: Points, second: np.ndarray) -> Values:
    """Each row's place on Fisher's discriminant of two sets, as the other rows draw it.

    With many columns, a line fitted to the same rows would part any two sets. Fisher's
    line is a regression on the set, so leaving a row out has a closed form. The ridge
    shrinks the pooled covariance towards its diagonal.
    """
    n, d = X.shape
    X, y = X - X.mean(axis=0), second - second.mean()
    if d == 1:
        return X[:, 0] * np.sign(X[:, 0] @ y)
    total = (X**2).sum(axis=0)
    within = np.maximum(total - (y @ X) ** 2 / (y @ y), 1e-6 * total)
    X = X[:, total > 0] / np.sqrt(within[total > 0] / n)
    solved = X @ np.linalg.inv(X.T @ X + d * np.eye(X.shape[1]))
    leverage = (solved * X).sum(axis=1)
    return (solved @ (y @ X) - leverage * y) / (1 - leverage)


def is_gulf(along: Values, beyond: np.ndarray) -> bool:
    """Among many rows, is the way between two sides empty, and wider than either?"""
    if len(along) < MANY_ROWS or beyond.all() or not beyond.any():
        return False
    near, far = along[~beyond], along[beyond]
    return far.min() - near.max() > max(np.ptp(near), np.ptp(far))


def between(X: Points, second: np.ndarray, depth: float) -> tuple[float, np.ndarray]:
    """The strength of the valley between two sets of rows, and who lies beyond it."""
    along = discriminant(X, second)
    low, high = np.median(along[~second]), np.median(along[second])
    found = valley(along, low, high, (high - low) * 0.25, depth)
    beyond = along > found.place
    return found.strength + (EMPTY if is_gulf(along, beyond) else 0), beyond


def unrounded(column: Values, rng: Generator) -> Values:
    """Repeated values blurred over their step, since between two ratings is no valley.

    The step is the way to the nearest value that is about as common. So ages that are
    mostly rounded to five years are blurred over five years.
    """
    values, which, counts = np.unique(column, return_inverse=True, return_counts=True)
    offsets = np.delete(np.arange(-NEARBY, NEARBY + 1), NEARBY)
    others = np.clip(np.arange(len(values))[:, None] + offsets, 0, len(values) - 1)
    ways = np.abs(values[others] - values[:, None])
    alike = (ways > 0) & (3 * counts[others] >= counts[:, None])
    steps = np.where(
        alike.any(axis=1),
        ways.min(axis=1, where=alike, initial=np.inf),
        ways.min(axis=1, where=ways > 0, initial=np.ptp(values)),
    )
    return column + (steps * (counts > 1))[which] * rng.normal(0, 0.5, len(column))
