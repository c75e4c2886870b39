"""What sets each cluster apart, who is typical of it, and what it coincides with."""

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

CHANCE = 0.01  # the p-value from which a link is put down to chance
TRIVIAL = 0.3  # Cramér's V, below which a link is not worth a mention
NUMBERS = Role.MEASUREMENT, Role.NUMBERING


class Trait(NamedTuple):
    """A number, told by its median, or one value of a feature, told by its share."""

    name: str
    values: Values  # for a share, ones and zeros
    levels: list[str]
    level: str = ""  # whose share it is

    @property
    def title(self) -> str:
        return f"{self.name}: {self.level}" if self.level else self.name

    def among(self, rows: np.ndarray) -> float:
        known = pd.Series(self.values[rows])
        middle = known.quantile(0.5, "lower" if self.levels else "linear")
        return float(known.mean() if self.level else middle)

    def shown(self, rows: np.ndarray) -> str:
        if np.isnan(value := self.among(rows)):
            return "no value"
        if self.level or self.levels:
            return f"{value:.0%}" if self.level else self.levels[int(value)]
        # Four digits, or as many as tell apart values a tenth of the range apart.
        size = min(abs(value) / 100, np.nanmax(self.values) - np.nanmin(self.values))
        places = 1 - int(np.floor(np.log10(size or 1)))
        return f"{round(value, max(places, 0)):z,.15g}"


def traits(study: Clustering) -> list[Trait]:
    """One for each prepared column."""
    made, data, found = study.prepared, study.data, []
    for j in [*made.numeric, *made.one_hot]:
        column, values = data.table.column(data.features[j]), data.X[:, j]
        name, levels = column.name, made.levels[j]
        name += f" ({column.unit})" if column.unit and column.is_numeric else ""
        shares = made.one_hot.get(j, [np.nanmax(values)] if made.is_flag[j] else [])
        for value in shares:
            has = np.where(np.isnan(values), np.nan, values == value)
            found.append(
                Trait(name, has, [], levels[int(value)] if levels else f"{value:g}")
            )
        if not len(shares):
            found.append(Trait(name, values, levels))
    return found


def standing(study: Clustering) -> Points:
    """Each cluster's mean of each prepared column, in deviations from that of all."""
    Z = study.unwhitened(study.Z)
    away = means(Z, study.labels) - Z.mean(axis=0)
    return (away / Z.std(axis=0).clip(1e-300)).round(6)


def most_telling(study: Clustering) -> list[int]:
    """The prepared columns, from the one in which the clusters differ most."""
    between = (study.sizes @ standing(study) ** 2).round(6)
    return np.argsort(-between, kind="stable").tolist()


def cramers_v(counts: pd.DataFrame) -> float:
    """Less what chance alone would give, or many levels would pass for a link."""
    if min(counts.shape) < 2:
        return 0
    test = chi2_contingency(counts, correction=False)
    most = max(counts.sum(axis=None) * (min(counts.shape) - 1) - test.dof, 1)
    return np.sqrt((test.statistic - test.dof) / most) if test.pvalue < CHANCE else 0


def left_out_columns(study: Clustering) -> list[Column]:
    why = study.data.left_out
    return [c for c in study.data.table.columns if why.get(c.name, OUR_OWN) != OUR_OWN]


def crosstabs(study: Clustering) -> list[tuple[str, float, pd.DataFrame]]:
    """The left-out categories that go with the clusters, by falling Cramér's V."""
    linked = []
    for column in left_out_columns(study):
        role, many = roles.role_of(column), len(set(column.cells)) > roles.FEW_VALUES
        if role in DESCRIPTIVE and not (many and role in NUMBERS):
            levels, values = roles.as_category(column, blank_is_level=False)
            counts = pd.crosstab(values[study.data.used], study.labels + 1)
            counts.index = pd.Index(np.take(levels, counts.index.astype(int)))
            linked.append((column.name, cramers_v(counts), counts))
    return sorted((link for link in linked if link[1] >= TRIVIAL), key=lambda x: -x[1])


def names_of_rows(study: Clustering) -> list[Column]:
    """The left-out columns of short, distinct texts. Any called a name comes first."""
    columns = [
        column
        for column in left_out_columns(study)
        if not column.is_numeric
        and len(set(column.cells)) >= 0.8 * len(column.cells)
        and np.mean([len(cell.split()) for cell in column.cells]) <= roles.MOST_WORDS
        and roles.role_of(column) is not Role.DATES
    ]
    return sorted(columns, key=lambda column: "name" not in column.name.casefold())
