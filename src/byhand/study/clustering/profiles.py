"""What sets each cluster apart, who is typical of it, and what it coincides with."""

from typing import NamedTuple

import numpy as np
from scipy.stats import chi2_contingency

from byhand.arrays import Indices, Points, Values
from byhand.study.clustering import Clustering
from byhand.study.clustering.groups import means
from byhand.tables import roles
from byhand.tables.roles import DESCRIPTIVE, OUR_OWN, Role
from byhand.tables.table import Column

CHANCE = 0.01  # the p-value from which a link is put down to chance
MARKED = 0.15  # a difference in a share, or the share of rows between two medians
TRIVIAL = 0.3  # Cramér's V, below which a link is not worth a mention


class Trait(NamedTuple):
    """A number, told by its median, or one value of a feature, told by its share."""

    name: str
    values: Values
    levels: list[str]
    share_of: float | None

    @property
    def level(self) -> str:
        value = self.share_of or 0
        return self.levels[int(value)] if self.levels else f"{value:g}"

    @property
    def title(self) -> str:
        return self.name if self.share_of is None else f"{self.name}: {self.level}"

    def among(self, rows: np.ndarray) -> float:
        known = self.values[rows & ~np.isnan(self.values)]
        if not len(known):
            return np.nan
        if self.share_of is not None:
            return float(np.mean(known == self.share_of))
        return float(
            np.quantile(known, 0.5, method="lower" if self.levels else "linear")
        )

    def differs(self, rows: np.ndarray, sign: float) -> bool:
        """Do the figures that the reader sees show a marked difference, that way?"""
        high, low = (self.among(rows), self.among(~rows))[:: int(sign)]
        if self.share_of is not None:
            return high - low > MARKED
        between = (low <= self.values) & (self.values <= high)
        return bool(low < high and between.mean() > MARKED)

    def shown(self, rows: np.ndarray) -> str:
        if np.isnan(value := self.among(rows)):
            return "no value"
        if self.share_of is not None:
            return f"{value:.0%}"
        if self.levels:
            return self.levels[int(value)]
        # Four digits, or as many as tell apart values a tenth of the range apart.
        size = min(abs(value) / 100, np.nanmax(self.values) - np.nanmin(self.values))
        places = 1 - int(np.floor(np.log10(size or 1)))
        return f"{round(value, max(places, 0)):z,.15g}"


def traits(study: Clustering) -> list[Trait]:
    """One for each prepared column."""
    X, prepared = study.data.X, study.prepared
    numbers = [
        (j, np.nanmax(X[:, j]) if prepared.is_flag[j] else None)
        for j in prepared.numeric
    ]
    shares = [(j, level) for j, levels in prepared.one_hot.items() for level in levels]
    columns = map(study.data.table.column, study.data.features)
    names = [
        f"{c.name} ({c.unit})" if c.unit and c.is_numeric else c.name for c in columns
    ]
    return [
        Trait(names[j], X[:, j], prepared.levels[j], level)
        for j, level in numbers + shares
    ]


def standing(study: Clustering) -> Points:
    """Each cluster's mean of each prepared column, in deviations from that of all."""
    Z = study.prepared.Z
    away = means(Z, study.labels) - Z.mean(axis=0)
    return (away / Z.std(axis=0).clip(1e-300)).round(6)


def most_telling(study: Clustering) -> list[int]:
    """The prepared columns, from the one in which the clusters differ most."""
    between = (study.sizes @ standing(study) ** 2).round(6)
    return np.argsort(-between, kind="stable").tolist()


class Crosstab(NamedTuple):
    name: str
    levels: list[str]
    counts: Indices  # by cluster, then by level
    strength: float  # Cramér's V, or 0 if chance could give it


def crosstab(column: Column, study: Clustering) -> Crosstab:
    levels, values = roles.as_category(column, blank_is_level=False)
    values = values[study.data.used]
    known, counts = ~np.isnan(values), np.zeros((study.k, len(levels)), int)
    np.add.at(counts, (study.labels[known], values[known].astype(int)), 1)
    seen, strength = counts[counts.any(axis=1)][:, counts.any(axis=0)], 0.0
    if min(seen.shape) > 1:
        test = chi2_contingency(seen, correction=False)
        # Less what chance alone would give, or many levels would pass for a link.
        most = max(seen.sum() * (min(seen.shape) - 1) - test.dof, 1)
        if test.pvalue < CHANCE:
            strength = float(np.sqrt((test.statistic - test.dof) / most))
    return Crosstab(column.name, levels, counts, strength)


def left_out_columns(study: Clustering) -> list[Column]:
    why = study.data.left_out
    return [c for c in study.data.table.columns if why.get(c.name, OUR_OWN) != OUR_OWN]


def crosstabs(study: Clustering) -> list[Crosstab]:
    """The left-out categories that go with the clusters, strongest first."""
    numbers = Role.MEASUREMENT, Role.NUMBERING
    tables = [
        crosstab(column, study)
        for column in left_out_columns(study)
        if (role := roles.role_of(column)) in DESCRIPTIVE
        and len(set(column.cells)) <= (roles.FEW_VALUES if role in numbers else np.inf)
    ]
    linked = (table for table in tables if table.strength >= TRIVIAL)
    return sorted(linked, key=lambda table: -table.strength)


def typical(study: Clustering, count: int) -> list[list[str]]:
    """The names of the rows nearest each centroid, if the rows have names."""
    naming = [
        column
        for column in left_out_columns(study)
        if not column.is_numeric
        and len(set(column.cells)) >= 0.8 * len(column.cells)
        and np.mean([len(cell.split()) for cell in column.cells]) <= roles.MOST_WORDS
        and roles.role_of(column) is not Role.DATES
    ]
    if not naming:
        return [[]] * study.k
    column = max(naming, key=lambda column: "name" in column.name.casefold())
    ways = np.linalg.norm(study.Z - study.model.cluster_centers_[study.labels], axis=1)
    nearest = np.argsort(ways.round(9), kind="stable")
    cells = np.array(column.cells, object)[study.data.used]
    chosen = (nearest[study.labels[nearest] == c][:count] for c in range(study.k))
    return [[name for cell in cells[rows] if (name := cell.strip())] for rows in chosen]
