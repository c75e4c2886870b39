"""Rows of one subject, such as a patient's visits, which no split may part."""

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from byhand.arrays import Indices
from byhand.tables.labels import read_labels
from byhand.tables.selection import FEWEST_PER_CLASS, Selection
from byhand.tables.table import Column

REPEATING = 0.1  # of the rows, at least, share their subject with another
PURE = 0.9  # of those, at least, have a subject of one class


def subjects_in(column: Column, data: Selection) -> Indices | None:
    """A number for each row's subject, if the column is an identifier that repeats."""
    n = len(column.cells)
    if len(set(column.cells)) > (1 - REPEATING / 2) * n:
        return None
    ids = pd.factorize(np.array(read_labels(column.cells)[0], object)[data.used])[0]
    return np.where(ids < 0, ids.max() + (ids < 0).cumsum(), ids)  # a gap is nobody


def decides_class(subjects: Indices, y: Indices) -> bool:
    repeats = np.bincount(subjects)[subjects] > 1
    classes = pd.Series(y).groupby(subjects).transform("nunique").to_numpy()
    return bool(repeats.mean() >= REPEATING and np.mean(classes[repeats] == 1) >= PURE)


def joined(groups: Indices, subjects: Indices) -> Indices:
    """Rows that share either, directly or through others, get one number."""
    n = len(groups)
    links = coo_array((np.ones(n), (groups, n + subjects)), shape=(2 * n, 2 * n))
    parts = connected_components(links, directed=False)[1]
    return np.unique(parts[groups], return_inverse=True)[1]


def by_subject(
    data: Selection, y: Indices, groups: Indices
) -> tuple[Indices, list[str]]:
    """The groups with each subject's rows together, and the columns that name them."""
    names: list[str] = []
    for name in data.subjects:
        subjects = subjects_in(data.table.column(name), data)
        if subjects is None or not decides_class(subjects, y):
            continue
        merged = joined(groups, subjects)
        # The class under another name leaves nothing to test on.
        if pd.Series(merged).groupby(y).nunique().median() >= FEWEST_PER_CLASS:
            groups, names = merged, [*names, name]
    return groups, names
