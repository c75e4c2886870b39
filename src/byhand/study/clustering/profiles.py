"""What sets each cluster apart, who is typical of it, and what it coincides with."""

from typing import NamedTuple

import numpy as np
from scipy.stats import chi2

from byhand.arrays import Indices, Points, Values
from byhand.study.clustering import Clustering
from byhand.study.clustering.groups import means
from byhand.tables import roles
from byhand.tables.table import Column

REMOTE = 6  # interquartile ranges beyond the upper quartile of a cluster's distances
CHANCE = 0.01  # the p-value from which a category is said not to go with the clusters


class Crosstab(NamedTuple):
    name: str
    levels: list[str]
    counts: Indices  # by cluster, then by level
    strength: float  # Cramér's V
    significant: bool


def crosstab(name: str, category: roles.Category, study: Clustering) -> Crosstab | None:
    values, size = category.values[study.data.used], len(category.levels)
    known = ~np.isnan(values)
    cells = study.labels[known] * size + values[known].astype(int)
    counts = np.bincount(cells, minlength=study.k * size).reshape(study.k, size)
    seen = counts[counts.any(axis=1)][:, counts.any(axis=0)]
    if min(seen.shape) < 2:
        return None
    n, (rows, columns) = seen.sum(), seen.shape
    expected = np.outer(seen.sum(axis=1), seen.sum(axis=0)) / n
    statistic, freedom = (
        ((seen - expected) ** 2 / expected).sum(),
        (rows - 1) * (columns - 1),
    )
    # Less what chance alone would give, or many levels would pass for a strong link.
    most = n * (min(rows, columns) - 1)
    strength = np.sqrt(max(statistic - freedom, 0) / max(most - freedom, 1))
    significant = chi2.sf(statistic, freedom) < CHANCE
    return Crosstab(name, category.levels, counts, float(strength), bool(significant))


def left_out_columns(study: Clustering) -> list[Column]:
    return [c for c in study.data.table.columns if c.name in study.data.left_out]


def crosstabs(study: Clustering) -> list[Crosstab]:
    """The left-out categories against the clusters, strongest first."""
    categories = {c.name: roles.few_valued(c) for c in left_out_columns(study)}
    tables = (crosstab(name, c, study) for name, c in categories.items() if c)
    return sorted(filter(None, tables), key=lambda table: -table.strength)


class Portraits:
    def __init__(self, study: Clustering) -> None:
        X = study.data.X
        self.study, self.rows = study, np.flatnonzero(study.data.used)
        self.means: Points = means(X, study.labels)
        self.overall, self.spread = X.mean(axis=0), X.std(axis=0)
        self.standing = (self.means - self.overall) / self.spread
        self.names = roles.name_column(left_out_columns(study))
        self.members = [np.flatnonzero(study.labels == c) for c in range(study.k)]
        self.distances: list[Values] = [
            np.linalg.norm(study.Z[rows] - centre, axis=1)
            for rows, centre in zip(
                self.members, study.model.cluster_centers_, strict=True
            )
        ]
        self.crosstabs = crosstabs(study)

    def typical(self, cluster: int, count: int) -> list[str]:
        """The names of the rows nearest to the centroid, if the rows have names."""
        if not self.names:
            return []
        nearest = np.argsort(self.distances[cluster].round(9), kind="stable")[:count]
        rows = self.rows[self.members[cluster][nearest]]
        return [name for row in rows if (name := self.names.cells[row].strip())]

    def remote(self) -> list[tuple[int, int]]:
        """Rows far from their cluster, furthest first, with the feature most off."""
        found = []
        for c, ways in enumerate(self.distances):
            low, high = np.quantile(ways, [0.25, 0.75])
            for i in np.flatnonzero(
                (ways > high + REMOTE * (high - low)) & (high > low)
            ):
                row = self.members[c][i]
                off = np.abs(self.study.data.X[row] - self.means[c]) / self.spread
                found.append((-ways[i], int(self.rows[row]), int(off.argmax())))
        return [(row, feature) for _, row, feature in sorted(found)]
