"""Features to coordinates, by rules that are learned from the training rows alone."""

import numpy as np

from byhand.arrays import Indices, Points, Values
from byhand.tables.roles import MOST_LEVELS
from byhand.tables.selection import Selection

# A category's commonest values get a column each: so many, or as fit in so many cells.
MOST_COLUMNS, MOST_CELLS = MOST_LEVELS, 100_000_000


def commonest(values: Values) -> Indices:
    """A category's values, from the commonest down."""
    counts = np.bincount(values[~np.isnan(values)].astype(int), minlength=1)
    return np.argsort(-counts, kind="stable")[: np.count_nonzero(counts) or 1]


def median(values: Values) -> float:
    known = values[~np.isnan(values)]
    return float(np.median(known)) if len(known) else 0.0


class Encoding:
    """Fills gaps, scales the numbers, and gives each category one-hot columns."""

    def __init__(self, data: Selection, train: Indices, standardise: bool) -> None:
        X = data.X[train]
        self.numeric = np.array([name not in data.levels for name in data.features])
        room = MOST_CELLS // (len(data.X) * max(1, len(data.levels)))
        most = min(room, MOST_COLUMNS)
        self.levels = {
            j: commonest(X[:, j])[:most] for j in np.flatnonzero(~self.numeric)
        }
        self.usual = np.array([median(column) for column in X.T])
        for j, levels in self.levels.items():
            self.usual[j] = levels[0]
        np.copyto(X, self.usual, where=np.isnan(X))
        varies = standardise & self.numeric & (np.ptp(X, axis=0) > 0)
        # Distances need no centring. Rounding the factor to 24 bits keeps whole
        # numbers exact, and with them the ties between distances.
        fraction, exponent = np.frexp(1 / np.where(varies, X.std(axis=0), 1))
        self.scale = np.ldexp(fraction.astype(np.float32).astype(float), exponent)

    def __call__(self, X: Points) -> Points:
        X = np.where(np.isnan(X), self.usual, X)
        X *= self.scale
        if not self.levels:
            return X
        hot = [X[:, [j]] == levels for j, levels in self.levels.items()]
        return np.hstack([X[:, self.numeric], *hot], dtype=float)
