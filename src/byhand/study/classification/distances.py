"""How far apart two rows are, by rules that are learned from training rows alone."""

from functools import cached_property
from itertools import repeat

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from sklearn.ensemble import ExtraTreesClassifier

from byhand.arrays import Indices, Points, Values
from byhand.tables.selection import Selection

PLAIN = "plain Euclidean"
METRICS = {  # of equally good distances, the first is taken
    PLAIN: "euclidean",
    "plain Manhattan": "manhattan",
    "weighted Euclidean": "euclidean",
    "weighted Manhattan": "manhattan",
}
# All the categories together get as many columns as fit in so many cells, in a range.
ONE_HOT_CELLS, ONE_HOT_COLUMNS = 6_000_000, (50, 1000)
SAMPLE, TUNED_ROWS = 3000, 500


def telling_levels(X: Points, y: Indices, most: int) -> tuple[Indices, Indices]:
    """The column and value of the categories' `most` levels that bear most on y."""
    found: list[tuple[float, int, float]] = []
    shares = np.bincount(y) / len(y)
    for j, column in enumerate(X.T):
        levels, rows = np.unique(column, return_inverse=True)
        counts = np.zeros((len(levels), len(shares)))
        np.add.at(counts, (rows, y), 1)
        expected = counts.sum(axis=1, keepdims=True) * shares
        chi_squared = ((counts - expected) ** 2 / (expected + 1)).sum(axis=1)
        found += zip(chi_squared, repeat(j), levels)
    _, columns, levels = np.array(sorted(found)[-most:], np.intp).reshape(-1, 3).T
    return columns, levels


def tuned(Z: Points, y: Indices, groups: Indices, start: Values) -> Values:
    """Neighbourhood components analysis, with one weight a column.

    Each row picks a neighbour from outside its group, the nearer the likelier. The
    weights raise the chance that it picks its own class, which is a smooth stand-in
    for the leave-one-out score.
    """
    floor, penalty = 0.1, 0.1  # so that no hopeless row, and no one weight, takes over
    Z = Z.astype(np.float32)
    queries, squares = Z[:TUNED_ROWS], Z**2
    alike, barred = (of[:TUNED_ROWS, None] == of for of in (y, groups))

    def loss(weights: Values) -> tuple[float, Values]:
        w = (weights**2).astype(np.float32)
        near = (2 * w * queries) @ Z.T - squares @ w
        near[barred] = -1e30
        # Clipped, since arithmetic on subnormal numbers is slow.
        picks = np.exp(np.maximum(near - near.max(axis=1, keepdims=True), -30))
        picks /= picks.sum(axis=1, keepdims=True)
        right = (picks * alike).sum(axis=1, keepdims=True)
        pull = picks * (right - alike) / (right + floor)
        slope = pull.sum(axis=0) @ squares - 2 * (queries * (pull @ Z)).sum(axis=0)
        value = penalty * weights @ weights - np.log(right + floor).sum()
        return value, 2 * weights * (penalty - slope)

    best = minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxfun": 20})
    return np.abs(best.x)


class Distances:
    """Fills gaps, makes categories one-hot, and scales the columns for each distance.

    `train` is in random order, so its first rows are a sample.
    """

    def __init__(
        self, data: Selection, y: Indices, groups: Indices, train: Indices, scaled: bool
    ) -> None:
        categorical = np.array([name in data.levels for name in data.features])
        self.numbers, categories = (~categorical).nonzero()[0], categorical.nonzero()[0]
        self.room = np.clip(ONE_HOT_CELLS // len(data.X), *ONE_HOT_COLUMNS)
        codes = data.X[np.ix_(train, categories)]
        columns, self.levels = telling_levels(codes, y[train], self.room)
        self.feature = np.concatenate([self.numbers, categories[columns]])  # by column
        self.X, self.y, self.groups = data.X, y, groups
        self.train, self.sample = train, train[:SAMPLE]
        self.medians = pd.DataFrame(data.X[train]).median().fillna(0).to_numpy()
        self.plain = np.ones(len(self.feature))
        for i, j in enumerate(self.numbers if scaled else []):
            if np.ptp(values := np.nan_to_num(data.X[train, j], nan=self.medians[j])):
                self.plain[i] = 1 / values.std()

    def filled(self, X: Points) -> Points:
        return np.where(np.isnan(X), self.medians, X)

    def columns(self, X: Points) -> Points:
        Z, hot = self.filled(X)[:, self.feature], slice(len(self.numbers), None)
        Z[:, hot] = Z[:, hot] == self.levels
        return Z

    def standardised(self) -> tuple[Points, Values]:
        """The sample, and the spread that each column was divided by."""
        Z = self.columns(self.X[self.sample])
        spread = np.where(np.ptp(Z, axis=0) > 0, Z.std(axis=0), 1 / self.plain)
        return (Z - Z.mean(axis=0)) / spread, spread

    @cached_property
    def relevance(self) -> Values:
        """Each column's share in the splits of a small forest."""
        forest = ExtraTreesClassifier(
            30, min_samples_leaf=5, max_features=0.5, random_state=0
        ).fit(self.standardised()[0], self.y[self.sample])
        return forest.feature_importances_ + 1e-9

    @cached_property
    def tuned(self) -> Values:
        # At this scale a row picks among its nearest dozen or so.
        start, rows = np.sqrt(8 * self.relevance), self.sample
        return tuned(self.standardised()[0], self.y[rows], self.groups[rows], start)

    def scale(self, name: str) -> Values:
        """What each column is multiplied by. Distances need no centring."""
        scale = self.plain
        if name.startswith("weighted"):
            euclidean = METRICS[name] == "euclidean"
            weights = self.tuned if euclidean else np.sqrt(self.relevance)
            scale = weights / self.standardised()[1]
        # Factors of 24 bits keep whole numbers exact, and with them the tied distances.
        fraction, exponent = np.frexp(scale)
        return np.ldexp(fraction.astype(np.float32).astype(float), exponent)

    def points(self, X: Points, name: str) -> Points:
        Z = self.columns(X)
        Z *= self.scale(name)
        return Z

    def shares(self, name: str) -> Values:
        """Each feature's part in the distance between two rows, on average."""
        Z = self.points(self.X[self.sample], name)
        power = 2 if METRICS[name] == "euclidean" else 1
        parts = (np.abs(Z - np.roll(Z, 1, axis=0)) ** power).sum(axis=0)
        return np.bincount(self.feature, parts, self.X.shape[1]) / (parts.sum() or 1)
