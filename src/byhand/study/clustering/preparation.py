"""Turns features into coordinates: on one scale, with no skew, outliers or gaps."""

from math import isqrt
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn import config_context
from sklearn.impute import KNNImputer

from byhand.arrays import Indices, Labels, Points, Values
from byhand.prose import listed
from byhand.tables.cells import MOST_CELLS
from byhand.tables.roles import FEW_VALUES, MOST_LEVELS, is_scale
from byhand.tables.selection import UNKNOWN, Selection

# A column is skewed if its 95th percentile is this many times as far from its median as
# its 5th.
SKEW = 3
REACH = 0.75  # Outliers begin this far beyond a column's bulk, in widths of the bulk.
RARE_LEVEL = 0.01  # A category's value gets a column from this share of the rows.
DONOR_ROWS = 1000  # The neighbours of a gap or an outlier are sought among this many.


def smallest_group(rows: int) -> int:
    """Return the fewest of this many rows that can be a group. Fewer are a handful."""
    return max(4, rows // 100)


def log_offset(values: Values) -> float:
    """Return what to add before the log, so that zeros land beside small amounts."""
    positive = values[values > 0]
    smallest = np.quantile(positive, 0.05) if (values == 0).any() else 0
    return float(max(np.median(positive) / 10, smallest))


def spread_within(values: Values, groups: Indices) -> float:
    """Return the standard deviation of the values round their own group's mean."""
    series = pd.Series(values)
    return (series - series.groupby(groups).transform("mean")).std()


def is_skewed(values: Values, rows: Indices, groups: Indices) -> bool:
    """Tell whether a column is an amount with a long upper tail, and not a far group.

    `groups` has the group of each of the `rows`.
    """
    low, middle, high = np.nanquantile(values, [0.05, 0.5, 0.95])
    has_long_tail = high > middle + SKEW * (middle - low)
    # Over a narrow span, such as 3,000 to 6,000, the log is all but a straight line.
    spans_widely = high > SKEW * low
    if np.nanmin(values) < 0 or not (has_long_tail and spans_widely):
        return False
    plain = values[rows] + log_offset(values)
    if pd.Series(plain).nunique() <= FEW_VALUES:
        return False
    if not groups.any():
        return True
    # As Box and Cox do, take the scale on which the groups are tighter. The geometric
    # mean brings the spread of the logs back to the column's own unit.
    logs = np.log(plain)
    log_spread = spread_within(logs, groups) * np.exp(np.nanmean(logs))
    return bool(log_spread < spread_within(plain, groups))


class Fences(NamedTuple):
    """The two values beyond which a column's outliers may be said to begin."""

    past_bulk: float
    past_far_groups: float  # the same, if the column has no far group


def upper_fences(values: Values) -> Fences:
    """Return where a column's high outliers begin."""
    values = np.sort(values[~np.isnan(values)])
    n = len(values)
    trimmed = min(n // 8, max(6, n // 50))  # values at each end that are not the bulk
    top_of_bulk = values[-trimmed - 1]
    width = top_of_bulk - values[trimmed]
    # A short column shows its width poorly, so it is given more room.
    reach = (REACH + (35 / n) ** 2) * width
    fence = top_of_bulk + reach

    # A far value with enough others near it belongs to a far group.
    far = values[values > fence]
    first_near = np.searchsorted(values, far - REACH * width)
    past_near = np.searchsorted(values, far + REACH * width, "right")
    grouped = far[past_near - first_near >= smallest_group(n)]
    return Fences(fence, (grouped + reach).max(initial=fence))


def common_levels(values: Values, room: int) -> Indices:
    """Return the values of a category that get a column each, the commonest first."""
    counts = np.bincount(values[~np.isnan(values)].astype(int))
    commonest_first = np.argsort(-counts, kind="stable")
    common = int(np.sum(counts >= RARE_LEVEL * len(values)))
    return commonest_first[: max(2, min(common, room, MOST_LEVELS))]


class Preparation:
    """How features become coordinates. It is learned once, and called on any rows.

    Features are known by their position j. Each is either `one_hot` or `numeric`. The
    numeric ones are flags with two values, answers on a scale, or else `measured`.
    """

    def __init__(
        self,
        data: Selection,
        X: Points,
        standardise: bool,
        logged: list[int],
        spare_far_groups: bool,
    ) -> None:
        """Learn from the rows X, of which the first serve to fill gaps."""
        self.levels = [data.levels.get(name, []) for name in data.features]
        self.offsets = {j: log_offset(X[:, j]) for j in logged}
        columns_each = MOST_CELLS // max(1, len(X) * len(data.levels))
        self.one_hot = {
            j: common_levels(X[:, j], columns_each)
            for j, levels in enumerate(self.levels)
            if len(levels) > 2 and not is_scale(levels)
        }
        self.numeric = [j for j in range(X.shape[1]) if j not in self.one_hot]

        numbers = self.rescaled(X)
        distinct = np.array([pd.Series(column).nunique() for column in numbers.T])
        self.is_flag = distinct == 2
        self.measured = [
            j for j in self.numeric if not (self.is_flag[j] or self.levels[j])
        ]
        tamed = [] if data.keep_extremes else self.measured
        self.set_fences(numbers, tamed, spare_far_groups)

        self.centre = np.zeros(X.shape[1])
        self.spread = np.ones(X.shape[1])
        if standardise:
            np.clip(numbers, self.low, self.high, out=numbers)
            self.set_scale(numbers)

        self.imputer = KNNImputer(keep_empty_features=True)
        self.donors = self.imputer.fit_transform(self.encoded(X[:DONOR_ROWS]))

    def set_fences(self, numbers: Points, tamed: list[int], spare: bool) -> None:
        """Set `low` and `high`, past which values of the `tamed` columns are outliers.

        With `spare`, a far group lies inside them.
        """
        self.low = np.full(numbers.shape[1], -np.inf)
        self.high = np.full(numbers.shape[1], np.inf)
        self.has_far_group = False
        for j in tamed:
            above = upper_fences(numbers[:, j])
            below = upper_fences(-numbers[:, j])
            if any(side.past_bulk < side.past_far_groups for side in (above, below)):
                self.has_far_group = True
            self.high[j] = above.past_far_groups if spare else above.past_bulk
            self.low[j] = -(below.past_far_groups if spare else below.past_bulk)
        if (self.low == self.high).all():  # Nothing would be left to tell rows apart.
            self.set_fences(numbers, [], spare)

    def set_scale(self, numbers: Points) -> None:
        """Set the `centre` and `spread` that standardise each column."""
        span = np.nanmax(numbers, axis=0) - np.nanmin(numbers, axis=0)
        # Divided by its standard deviation, a rare flag would outweigh a common one.
        spread = np.where(self.is_flag, span / 2, np.nanstd(numbers, axis=0))
        self.centre = np.nanmean(numbers, axis=0)
        self.spread = np.where(span > 0, spread, 1)

    def rescaled(self, X: Points) -> Points:
        """Take the logs of skewed columns, and make a gap of any unknown category."""
        X = X.copy()
        for j, levels in enumerate(self.levels):
            if levels:
                X[X[:, j] == UNKNOWN, j] = np.nan
            elif j in self.offsets:
                X[:, j] = np.log(np.maximum(X[:, j], 0) + self.offsets[j])
        return X

    def outliers(self, X: Points) -> np.ndarray:
        """Tell for each value whether it is an outlier."""
        numbers = self.rescaled(X)
        return (numbers < self.low) | (numbers > self.high)

    def encoded(self, X: Points, outliers_at_fence: bool = False) -> Points:
        """Return coordinates that still have gaps. By default an outlier is a gap."""
        numbers = np.clip(self.rescaled(X), self.low, self.high)
        if not outliers_at_fence:
            numbers[self.outliers(X)] = np.nan
        standardised = (numbers - self.centre) / self.spread
        blocks = [standardised[:, self.numeric]]
        for j, levels in self.one_hot.items():
            column = numbers[:, [j]]
            # The root puts two values of a category 2 apart, like those of a flag.
            indicators = np.sqrt(2) * (column == levels)
            blocks.append(np.where(np.isnan(column), np.nan, indicators))
        return np.hstack(blocks)

    def moved_in(self, row: Values, columns: Indices) -> Values:
        """Return a row's outliers in these columns, moved into the range of like rows.

        So a typo cannot decide its row's cluster, and a true extreme stays on its side.
        """
        squares = (self.donors - row) ** 2
        squares[:, columns] /= 1000  # The outliers themselves only break ties.
        nearest_first = np.nansum(squares, axis=1).argsort()
        alike = self.donors[nearest_first[: isqrt(len(self.donors))]]
        return row.clip(alike.min(axis=0), alike.max(axis=0))[columns]

    def __call__(self, X: Points) -> Points:
        """Return the coordinates of these rows, with gaps filled and outliers tamed."""
        Z = self.encoded(X)
        has_gaps = np.isnan(Z).any(axis=1)
        if has_gaps.any():
            with config_context(working_memory=64):  # MB of distances at a time
                Z[has_gaps] = self.imputer.transform(Z[has_gaps])

        is_outlier = self.outliers(X)[:, self.numeric]
        rows = np.flatnonzero(is_outlier.any(axis=1))
        at_fence = self.encoded(X[rows], outliers_at_fence=True)
        for i, row in zip(rows, at_fence, strict=True):
            columns = np.flatnonzero(is_outlier[i])
            Z[i, columns] = self.moved_in(row, columns)
        return Z


def flags(prepared: Preparation, data: Selection) -> Labels:
    """Say for each row in use what the preparation does to its values, or give NaN."""
    features = np.array(data.features)
    missing = np.isnan(prepared.rescaled(data.X))
    outliers = prepared.outliers(data.X)
    flagged = np.full(len(data.X), np.nan, object)
    for i in np.flatnonzero((missing | outliers).any(axis=1)):
        done = []
        if missing[i].any():
            done.append(f"missing value filled in {listed(features[missing[i]])}")
        if outliers[i].any():
            done.append(f"outlier tamed in {listed(features[outliers[i]])}")
        flagged[i] = "; ".join(done)
    return flagged
