"""How far apart two rows are, by rules that are learned from training rows alone."""

from functools import cached_property

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from sklearn.ensemble import ExtraTreesClassifier

from byhand.arrays import Indices, Points, Values
from byhand.tables.matching import UNKNOWN
from byhand.tables.selection import Selection

PLAIN = "plain Euclidean"
METRICS = {  # Of equally good distances, the first is taken.
    PLAIN: "euclidean",
    "plain Manhattan": "manhattan",
    "weighted Euclidean": "euclidean",
    "weighted Manhattan": "manhattan",
}
# To bound the memory, all the categories together get as many one-hot columns as fit in
# ONE_HOT_CELLS cells, within the range ONE_HOT_COLUMNS.
ONE_HOT_CELLS = 6_000_000
ONE_HOT_COLUMNS = (50, 1000)
SAMPLE = 3000  # rows, from which the weights are learned
TUNED_ROWS = 500  # of those, whose choice of a neighbour the tuning scores
CHANCE_FLOOR = 0.1  # keeps a hopeless row from dominating the tuning
WEIGHT_PENALTY = 0.1  # keeps one weight from dominating it


def telling_levels(X: Points, y: Indices, most: int) -> tuple[Indices, Indices]:
    """Return the column and the value of the `most` levels that say most about y.

    A level is one value of a category. Each is scored by a chi-squared statistic.
    """
    scored = []
    class_shares = np.bincount(y) / len(y)
    for j, column in enumerate(X.T):
        levels, level_of_row = np.unique(column, return_inverse=True)
        counts = np.zeros((len(levels), len(class_shares)))
        np.add.at(counts, (level_of_row, y), 1)
        expected = counts.sum(axis=1, keepdims=True) * class_shares
        chi_squared = ((counts - expected) ** 2 / (expected + 1)).sum(axis=1)
        for score, level in zip(chi_squared, levels, strict=True):
            scored.append((score, j, level))
    best = sorted(scored)[-most:]
    best_columns = np.array([j for _, j, _ in best], np.intp)
    best_levels = np.array([level for _, _, level in best], np.intp)
    return best_columns, best_levels


def tuned(Z: Points, y: Indices, groups: Indices, start: Values) -> Values:
    """Return a weight for each column, by neighbourhood components analysis.

    Each row picks a neighbour from outside its group, the nearer the likelier. The
    weights raise the chance that it picks its own class, which is a smooth stand-in
    for the leave-one-out score.
    """
    Z = Z.astype(np.float32)
    queries = Z[:TUNED_ROWS]
    squares = Z**2
    same_class = y[:TUNED_ROWS, None] == y
    same_group = groups[:TUNED_ROWS, None] == groups

    def loss(weights: Values) -> tuple[float, Values]:
        """Return the penalised negative log-likelihood, and its gradient."""
        w = (weights**2).astype(np.float32)
        # Minus the squared distance, but for a term that is the same along each row.
        nearness = (2 * w * queries) @ Z.T - squares @ w
        nearness[same_group] = -1e30
        nearness -= nearness.max(axis=1, keepdims=True)
        # Clipped, since arithmetic on subnormal numbers is slow.
        picks = np.exp(np.maximum(nearness, -30))
        picks /= picks.sum(axis=1, keepdims=True)
        right = (picks * same_class).sum(axis=1, keepdims=True)
        value = WEIGHT_PENALTY * weights @ weights - np.log(right + CHANCE_FLOOR).sum()

        pull = picks * (right - same_class) / (right + CHANCE_FLOOR)
        slope = pull.sum(axis=0) @ squares - 2 * (queries * (pull @ Z)).sum(axis=0)
        return value, 2 * weights * (WEIGHT_PENALTY - slope)

    best = minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxfun": 20})
    return np.abs(best.x)


class Distances:
    """Fills gaps, makes categories one-hot, and scales the columns for each distance.

    A *feature* is a column of the user's table. It becomes one *column* here if it is a
    number, and one for each level if it is a category. The numbers come first.

    All is learned from the rows `train`. They are in random order, so the first ones
    are a sample.
    """

    def __init__(
        self, data: Selection, y: Indices, groups: Indices, train: Indices, scaled: bool
    ) -> None:
        self.X = data.X
        self.y = y
        self.groups = groups
        self.train = train
        self.sample = train[:SAMPLE]

        is_category = np.array([name in data.levels for name in data.features])
        categories = np.flatnonzero(is_category)
        self.numbers = np.flatnonzero(~is_category)
        self.most_levels = np.clip(ONE_HOT_CELLS // len(data.X), *ONE_HOT_COLUMNS)
        codes = data.X[np.ix_(train, categories)]
        owners, self.levels = telling_levels(codes, y[train], self.most_levels)
        # For each column, the feature that it comes from.
        self.feature = np.concatenate([self.numbers, categories[owners]])

        medians = pd.DataFrame(data.X[train]).median().fillna(0)
        # What stands in for a gap. Only a new row can have one in a category.
        self.fillers = np.where(is_category, UNKNOWN, medians)
        self.plain_scale = np.ones(len(self.feature))
        if scaled:
            for column, feature in enumerate(self.numbers):
                median = self.fillers[feature]
                values = np.nan_to_num(data.X[train, feature], nan=median)
                if np.ptp(values) > 0:
                    self.plain_scale[column] = 1 / values.std()

    def filled(self, X: Points) -> Points:
        """Fill a gap in a number with the median, and in a category with no level."""
        return np.where(np.isnan(X), self.fillers, X)

    def columns(self, X: Points) -> Points:
        """Return the rows with gaps filled and categories one-hot, but not scaled."""
        Z = self.filled(X)[:, self.feature]
        one_hot = slice(len(self.numbers), None)
        Z[:, one_hot] = Z[:, one_hot] == self.levels
        return Z

    def standardised(self) -> tuple[Points, Values]:
        """Return the standardised sample, and what each column was divided by."""
        Z = self.columns(self.X[self.sample])
        varies = np.ptp(Z, axis=0) > 0
        spread = np.where(varies, Z.std(axis=0), 1 / self.plain_scale)
        return (Z - Z.mean(axis=0)) / spread, spread

    @cached_property
    def relevance(self) -> Values:
        """Return each column's share in the splits of a small forest."""
        Z, _ = self.standardised()
        forest = ExtraTreesClassifier(
            30, min_samples_leaf=5, max_features=0.5, random_state=0
        )
        forest.fit(Z, self.y[self.sample])
        return forest.feature_importances_ + 1e-9  # so that no scale is zero

    @cached_property
    def tuned(self) -> Values:
        """Return the weights of the weighted Euclidean distance."""
        Z, _ = self.standardised()
        # At this scale a row picks among its nearest dozen or so.
        start = np.sqrt(8 * self.relevance)
        return tuned(Z, self.y[self.sample], self.groups[self.sample], start)

    def scale(self, name: str) -> Values:
        """Return what each column is multiplied by, for the distance of this name."""
        scale = self.plain_scale
        if name.startswith("weighted"):
            euclidean = METRICS[name] == "euclidean"
            weights = self.tuned if euclidean else np.sqrt(self.relevance)
            _, spread = self.standardised()
            scale = weights / spread
        # Rounded to 24 bits, a factor gives an exact product with a whole number. So
        # distances that were tied before scaling are still tied after it.
        fraction, exponent = np.frexp(scale)
        return np.ldexp(fraction.astype(np.float32).astype(float), exponent)

    def points(self, X: Points, name: str) -> Points:
        """Return the rows as KNN sees them, for the distance of this name."""
        Z = self.columns(X)
        Z *= self.scale(name)
        return Z

    def shares(self, name: str) -> Values:
        """Return each feature's part in the distance between two rows, on average."""
        Z = self.points(self.X[self.sample], name)
        power = 2 if METRICS[name] == "euclidean" else 1
        differences = np.abs(Z - np.roll(Z, 1, axis=0))
        by_column = (differences**power).sum(axis=0)
        by_feature = np.bincount(self.feature, by_column, self.X.shape[1])
        return by_feature / (by_column.sum() or 1)
