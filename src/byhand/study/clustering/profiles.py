"""Finds what sets each cluster apart, and which left-out columns go with it."""

from statistics import fmean
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import chi2_contingency

from byhand.arrays import Points, Values
from byhand.study.clustering.analysis import Clustering
from byhand.study.clustering.groups import means
from byhand.tables import roles
from byhand.tables.roles import DESCRIPTIVE, OUR_OWN, Role
from byhand.tables.table import Column

CHANCE = 0.01  # From this p-value up, a link is put down to chance.
TRIVIAL = 0.3  # Below this Cramér's V, a link is not worth a mention.


class Trait(NamedTuple):
    """What describes a cluster: a feature's median, or the share of one value of it."""

    name: str
    values: Values  # for a share, ones and zeros
    levels: list[str]  # for answers on a scale, the words that the values stand for
    level: str = ""  # for a share, the value whose share it is

    @property
    def title(self) -> str:
        """Return the trait's name in a table."""
        return f"{self.name}: {self.level}" if self.level else self.name

    def among(self, rows: np.ndarray) -> float:
        """Return the share or the median among these rows, without their gaps."""
        values = pd.Series(self.values[rows])
        if self.level:
            return float(values.mean())
        # No answer lies halfway between two others, so a scale takes the lower one.
        return float(values.quantile(0.5, "lower" if self.levels else "linear"))

    def shown(self, rows: np.ndarray) -> str:
        """Return the share or the median among these rows, as text."""
        value = self.among(rows)
        if np.isnan(value):
            return "no value"
        if self.level:
            return f"{value:.0%}"
        if self.levels:
            return self.levels[int(value)]
        # Show four digits, or more if the column's range is too narrow for those.
        span = np.nanmax(self.values) - np.nanmin(self.values)
        size = min(abs(value) / 100, span) or 1
        places = max(0, 1 - int(np.floor(np.log10(size))))
        return f"{round(value, places):z,.15g}"


class Link(NamedTuple):
    """How a left-out column goes with the clusters."""

    name: str
    strength: float  # Cramér's V
    counts: pd.DataFrame  # a row for each of its values, and a column for each cluster


def traits_of(study: Clustering, j: int) -> list[Trait]:
    """Return a trait for each coordinate that feature j becomes."""
    prepared = study.prepared
    column = study.data.table.column(study.data.features[j])
    values = study.data.X[:, j]
    levels = prepared.levels[j]
    name = column.name
    if column.unit and column.is_numeric:
        name += f" ({column.unit})"

    if j in prepared.one_hot:
        shared_values = list(prepared.one_hot[j])
    elif prepared.is_flag[j]:
        shared_values = [np.nanmax(values)]
    else:
        return [Trait(name, values, levels)]
    shares = []
    for value in shared_values:
        has_value = np.where(np.isnan(values), np.nan, values == value)
        level = levels[int(value)] if levels else f"{value:g}"
        shares.append(Trait(name, has_value, [], level))
    return shares


def traits(study: Clustering) -> list[Trait]:
    """Return a trait for each coordinate, in their order."""
    features = [*study.prepared.numeric, *study.prepared.one_hot]
    return [trait for j in features for trait in traits_of(study, j)]


def standing(study: Clustering) -> Points:
    """Return how far each cluster's means lie from those of all rows.

    It has a row for each cluster and a column for each trait, in standard deviations.
    """
    Z = study.unwhitened(study.Z)
    away = means(Z, study.labels) - Z.mean(axis=0)
    spread = Z.std(axis=0).clip(min=1e-300)
    return (away / spread).round(6)  # so that rounding errors break no ties


def most_telling(study: Clustering) -> list[int]:
    """Return the traits' positions, from the one in which the clusters differ most."""
    between_clusters = (study.sizes @ standing(study) ** 2).round(6)
    return np.argsort(-between_clusters, kind="stable").tolist()


def cramers_v(counts: pd.DataFrame) -> float:
    """Return the strength of the link in a table of counts, from 0 to 1.

    What chance alone would give is taken off, or many values would pass for a link.
    """
    if min(counts.shape) < 2:
        return 0
    test = chi2_contingency(counts, correction=False)
    if test.pvalue >= CHANCE:
        return 0
    perfect = counts.sum(axis=None) * (min(counts.shape) - 1)
    return np.sqrt((test.statistic - test.dof) / max(perfect - test.dof, 1))


def left_out_columns(study: Clustering) -> list[Column]:
    """Return the columns that are not features, nor results of an earlier run."""
    reasons = study.data.left_out
    return [
        column
        for column in study.data.table.columns
        if column.name in reasons and reasons[column.name] != OUR_OWN
    ]


def is_category(column: Column) -> bool:
    """Tell whether a column's values can be counted in each cluster."""
    role = roles.role_of(column)
    if role in (Role.MEASUREMENT, Role.NUMBERING):
        return role in DESCRIPTIVE and len(set(column.cells)) <= roles.FEW_VALUES
    return role in DESCRIPTIVE


def crosstabs(study: Clustering) -> list[Link]:
    """Return the left-out categories that go with the clusters, the closest first."""
    links = []
    for column in filter(is_category, left_out_columns(study)):
        levels, values = roles.as_category(column, blank_is_level=False)
        counts = pd.crosstab(values[study.data.used], study.labels + 1)
        counts.index = pd.Index(np.take(levels, counts.index.astype(int)))
        strength = cramers_v(counts)
        if strength >= TRIVIAL:
            links.append(Link(column.name, strength, counts))
    return sorted(links, key=lambda link: -link.strength)


def holds_names(column: Column) -> bool:
    """Tell whether a column has short texts, mostly different, that are not dates."""
    if column.is_numeric or len(set(column.cells)) < 0.8 * len(column.cells):
        return False
    words = fmean(len(cell.split()) for cell in column.cells)
    return words <= roles.MOST_WORDS and roles.role_of(column) is not Role.DATES


def names_of_rows(study: Clustering) -> Column | None:
    """Return a left-out column that names the rows. One called a name is preferred."""
    columns = list(filter(holds_names, left_out_columns(study)))
    called_names = [column for column in columns if "name" in column.name.casefold()]
    return next(iter(called_names or columns), None)


def typical_names(study: Clustering, column: Column, count: int) -> list[list[str]]:
    """Return for each cluster the names of the rows that lie nearest its centroid."""
    cells = np.array(column.cells, object)[study.data.used]
    distances = study.model.transform(study.Z).round(9)
    typical = []
    for c, size in enumerate(study.sizes):
        # The last key sorts first: members, then rows with a name, then the nearest.
        ranked = np.lexsort((distances[:, c], cells == "", study.labels != c))
        typical.append(cells[ranked[: min(count, size)]].tolist())
    return typical
