"""Tests whether the rows thin out between two sets of them. Such a dip is a valley."""

import numpy as np
from numpy.random import Generator

from byhand.arrays import Indices, Points, Values

# A valley's strength is in standard errors. The bar is high, since many are looked for.
CLEAR = 3.7
# On many rows any dip is significant, so a valley's density must also be no more than
# this share of its sides'.
SHALLOW = 0.6
# An empty stretch counts if its sides are so dense that it has room for this many rows.
EMPTY = 4.5
# A rounded value looks for its step among this many values on either side.
NEARBY = 12

# A valley and its two sides are stretches of a histogram: runs of neighbouring bins.
# These arrays list every stretch that is tried.
BINS = 24
SPANS = (1, 2, 3, 5, 7, 10, 13, 16)
STRETCHES = [(start, span) for span in SPANS for start in range(BINS + 1 - span)]
STARTS, WIDTHS = np.array(STRETCHES).T
ENDS = STARTS + WIDTHS
BEFORE = STARTS[:, None] >= ENDS  # BEFORE[i, j] says that stretch j lies before i


def jittered(column: Values, rng: Generator) -> Values:
    """Spread repeated values over their step, since between two ratings is no valley.

    A value's step is its distance to the nearest value that is about as common. So ages
    that are mostly rounded to five years are spread over five years.
    """
    values, which, counts = np.unique(column, return_inverse=True, return_counts=True)
    places = np.arange(len(values))
    offsets = np.arange(-NEARBY, NEARBY + 1)
    nearby = np.clip(places[:, None] + offsets, 0, len(values) - 1)
    distances = np.abs(values[nearby] - values[:, None])

    differs = distances > 0
    as_common = differs & (3 * counts[nearby] >= counts[:, None])
    # The commonest value may have no equal, and then any other value will do.
    eligible = np.where(as_common.any(axis=1, keepdims=True), as_common, differs)
    nearest = nearby[places, np.where(eligible, distances, np.inf).argmin(axis=1)]

    steps = np.abs(values[nearest] - values)
    # A value that lies far from all others is a group, so its step is kept short.
    steps = np.minimum(steps, 3 * steps[nearest])
    steps[counts == 1] = 0
    return column + steps[which] * rng.normal(0, 0.5, len(column))


def log_likelihood(counts: Values, widths: Indices) -> Values:
    """Return the Poisson log-likelihood of stretches, less the terms that cancel."""
    return counts * np.log(np.maximum(counts, 1) / widths)


def valley(along: Values, low: float, high: float, margin: float = 0) -> float:
    """Return how clearly some stretch from low to high is thinner than both its sides.

    `along` has each row's place on a line. Two stretches are compared by the likelihood
    ratio of their counts, against equal density, and the result is in standard errors.
    The sides may reach `margin` beyond low and high.
    """
    if not high > low:
        return 0
    edges = np.linspace(low - margin, high + margin, BINS + 1)
    rows_below = np.searchsorted(np.sort(along), edges, "right")
    counts = (rows_below[ENDS] - rows_below[STARTS]).astype(float)

    # Each of these arrays has a row for a possible valley, and a column for each side.
    middles = np.flatnonzero((edges[STARTS] >= low) & (edges[ENDS] <= high))
    is_denser = (counts / WIDTHS)[middles, None] <= SHALLOW * counts / WIDTHS
    is_left_side = is_denser & BEFORE[middles]
    is_right_side = is_denser & BEFORE.T[middles]

    has_sides = is_left_side.any(axis=1) & is_right_side.any(axis=1)
    dip_counts = counts[middles[has_sides], None]
    dip_widths = WIDTHS[middles[has_sides], None]
    apart = log_likelihood(dip_counts, dip_widths) + log_likelihood(counts, WIDTHS)
    together = log_likelihood(dip_counts + counts, dip_widths + WIDTHS)
    ratios = apart - together

    best_left = (ratios * is_left_side[has_sides]).max(axis=1)
    best_right = (ratios * is_right_side[has_sides]).max(axis=1)
    weaker_side = np.minimum(best_left, best_right)
    return float(np.sqrt(2 * weaker_side.max(initial=0)))


def has_valley(column: Values, columns: int) -> bool:
    """Tell whether one column has a valley. Among more columns, it must be clearer."""
    strength = valley(column, column.min() - 1e-9, column.max() + 1e-9)
    return strength**2 > (CLEAR - 0.5) ** 2 + 2 * np.log(columns)


def discriminant(X: Points, in_second: np.ndarray) -> Values:
    """Return each row's place on Fisher's discriminant, the line that parts two sets.

    With many columns, a line fitted to the same rows would part any two sets. So each
    row is placed on the line that the other rows give. Fisher's line is a regression
    on the set that a row is in, so leaving a row out has a closed form.
    """
    n, d = X.shape
    X = X - X.mean(axis=0)
    y = in_second - in_second.mean()
    if d == 1:
        return X[:, 0] * np.sign(X[:, 0] @ y)

    # Scale each column by its spread within the two sets.
    total = (X**2).sum(axis=0)
    between = (y @ X) ** 2 / (y @ y)
    within = np.maximum(total - between, 1e-6 * total)
    varies = total > 0
    X = X[:, varies] / np.sqrt(within[varies] / n)

    # The ridge shrinks the pooled covariance towards its diagonal.
    ridge = d * np.eye(X.shape[1])
    solved = X @ np.linalg.inv(X.T @ X + ridge)
    fitted = solved @ (y @ X)
    leverage = (solved * X).sum(axis=1)
    return (fitted - leverage * y) / (1 - leverage)


def are_parted(
    X: Points, in_second: np.ndarray, bar: float = CLEAR, sets: int = 2
) -> bool:
    """Tell whether a valley as strong as `bar` lies between two sets of rows.

    `sets` is the number of sets among which this pair was picked.
    """
    along = discriminant(X, in_second)
    first = along[~in_second]
    second = along[in_second]
    low = np.median(first)
    high = np.median(second)
    strength = valley(along, low, high, margin=(high - low) / 4)

    # Small sets have too few rows for a strong valley, so an empty stretch adds to it.
    # It must be wider for fewer rows or more sets, where chance leaves wider ones.
    empty_width = second.min() - first.max()
    set_width = max(np.ptp(first), np.ptp(second))
    fewest_rows = min(len(first), len(second))
    needed_share = max(EMPTY / fewest_rows, np.log(sets) / 7)
    if empty_width > needed_share * set_width:
        strength += np.log(len(X)) / 4
    return strength >= bar
