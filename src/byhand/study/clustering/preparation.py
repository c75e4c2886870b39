"""Features to coordinates: logs, tamed outliers, one scale, and no gaps."""

from math import isqrt

import numpy as np
import pandas as pd
from sklearn import config_context
from sklearn.impute import KNNImputer

from byhand.arrays import Indices, Points, Values
from byhand.tables.cells import MOST_CELLS
from byhand.tables.roles import FEW_VALUES, MOST_LEVELS, is_scale
from byhand.tables.selection import UNKNOWN, Selection

SKEW = 3  # how much further from the median the 95th percentile lies than the 5th
REACH = 0.75  # from the bulk of a column to its fence, in widths of the bulk
RARE_LEVEL = 0.01  # of the rows. A rarer value of a category gets no column.
DONOR_ROWS = 1000  # among which the neighbours of a gap or an outlier are sought


def smallest_group(rows: int) -> int:
    """Fewer rows than this are a handful."""
    return max(4, rows // 100)


def log_offset(values: Values) -> float:
    """What is added before the log, so that zeros land beside the small amounts."""
    positive = values[values > 0]
    smallest = np.quantile(positive, 0.05) if (values == 0).any() else 0
    return float(max(np.median(positive) / 10, smallest))


def is_skewed(values: Values, rows: Indices, groups: Indices) -> bool:
    """An amount with a long upper tail, which is more than a far group."""
    low, middle, high = np.nanquantile(values, [0.05, 0.5, 0.95])
    # Over a narrow span, such as 3,000 to 6,000, the log is all but a straight line.
    if np.nanmin(values) < 0 or high <= max(SKEW * low, middle + SKEW * (middle - low)):
        return False
    plain = pd.Series(values[rows] + log_offset(values))
    logs = pd.Series(np.log(plain))
    spreads = [(v - v.groupby(groups).transform("mean")).std() for v in (plain, logs)]
    # Box and Cox's comparison: on which scale are the groups tighter?
    tighter = spreads[1] * np.exp(logs.mean()) < spreads[0]
    return bool(tighter or not groups.any()) and plain.nunique() > FEW_VALUES


def upper_fences(values: Values) -> tuple[float, float]:
    """Where outliers begin: past the bulk, and past any far group as well."""
    values = np.sort(values[~np.isnan(values)])
    n = len(values)
    few = min(n // 8, max(6, n // 50))
    width = values[-few - 1] - values[few]
    reach = (REACH + (35 / n) ** 2) * width  # a short column shows its width poorly
    fence = values[-few - 1] + reach
    far = values[values > fence]
    company = np.searchsorted(values, far + REACH * width, "right")
    company -= np.searchsorted(values, far - REACH * width)
    return fence, (far[company >= smallest_group(n)] + reach).max(initial=fence)


def common_levels(values: Values, room: int) -> Indices:
    counts = np.bincount(values[~np.isnan(values)].astype(int))
    levels = np.argsort(-counts, kind="stable")[: np.clip(room, 2, MOST_LEVELS)]
    return levels[: max(2, int(np.sum(counts >= RARE_LEVEL * len(values))))]


class Preparation:
    """Learned from the rows X, in their order, and applied to those or to new ones."""

    def __init__(
        self,
        data: Selection,
        X: Points,
        standardise: bool,
        logged: list[int],
        spare_far_groups: bool,
    ) -> None:
        room = MOST_CELLS // (len(X) * len(data.levels) or 1)
        self.levels = [data.levels.get(name, []) for name in data.features]
        self.offsets = {j: log_offset(X[:, j]) for j in logged}
        self.one_hot = {
            j: common_levels(X[:, j], room)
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
        np.clip(numbers, self.low, self.high, out=numbers)
        self.centre, self.spread = np.zeros(X.shape[1]), np.ones(X.shape[1])
        if standardise:
            # By its own deviation, a flag would count the more, the rarer it is.
            step = np.nanmax(numbers, axis=0) - np.nanmin(numbers, axis=0)
            spread = np.where(self.is_flag, step / 2, np.nanstd(numbers, axis=0))
            self.centre = np.nanmean(numbers, axis=0)
            self.spread = np.where(step > 0, spread, 1)
        self.imputer = KNNImputer(keep_empty_features=True)
        self.donors = self.imputer.fit_transform(self.encoded(X[:DONOR_ROWS]))

    def set_fences(self, numbers: Points, tamed: list[int], spare: bool) -> None:
        self.high = np.full(numbers.shape[1], np.inf)
        self.low, self.has_far_group = -self.high, False
        for j in tamed:
            above, below = upper_fences(numbers[:, j]), upper_fences(-numbers[:, j])
            self.has_far_group |= above[0] < above[1] or below[0] < below[1]
            self.low[j], self.high[j] = -below[spare], above[spare]
        if (self.low == self.high).all():  # nothing would be left to tell rows apart
            self.set_fences(numbers, [], spare)

    def rescaled(self, X: Points) -> Points:
        X = X.copy()
        for j, levels in enumerate(self.levels):
            if levels:
                X[X[:, j] == UNKNOWN, j] = np.nan
            elif j in self.offsets:
                X[:, j] = np.log(np.maximum(X[:, j], 0) + self.offsets[j])
        return X

    def outliers(self, X: Points) -> np.ndarray:
        numbers = self.rescaled(X)
        return (numbers < self.low) | (numbers > self.high)

    def encoded(self, X: Points, fenced: bool = False) -> Points:
        """With any gaps. An outlier is one too, or else lies at its fence."""
        numbers = np.clip(self.rescaled(X), self.low, self.high)
        numbers[self.outliers(X) & (not fenced)] = np.nan
        X, numbers = numbers, (numbers - self.centre) / self.spread
        # Two values of a category are as far apart as those of a flag: 2.
        one_hot = (
            np.where(np.isnan(X[:, [j]]), np.nan, np.sqrt(2) * (X[:, [j]] == levels))
            for j, levels in self.one_hot.items()
        )
        return np.hstack([numbers[:, self.numeric], *one_hot])

    def __call__(self, X: Points) -> Points:
        Z = self.encoded(X)
        if (gappy := np.isnan(Z).any(axis=1)).any():
            with config_context(working_memory=64):  # MB of distances at a time
                Z[gappy] = self.imputer.transform(Z[gappy])
        # An outlier goes no further than the rows that are alike in other ways. So a
        # typo cannot decide its row's cluster, and a true extreme stays on its side.
        is_outlier = self.outliers(X)[:, self.numeric]
        rows = np.flatnonzero(is_outlier.any(axis=1))
        for i, row in zip(rows, self.encoded(X[rows], fenced=True), strict=True):
            ways, odd = (self.donors - row) ** 2, np.flatnonzero(is_outlier[i])
            ways[:, odd] /= 1000  # enough to break ties
            alike = self.donors[np.nansum(ways, 1).argsort()[: isqrt(len(ways))]]
            Z[i, odd] = row.clip(alike.min(axis=0), alike.max(axis=0))[odd]
        return Z
