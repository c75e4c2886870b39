"""Splits the rows into a test set and folds, and keeps together those that must be.

A row that meets its own copy, or another visit of the same patient, is no test. But
ratings repeat by chance, as will the next row, and to keep those together is too harsh.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.random import Generator
from pandas.util import hash_array
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from byhand.arrays import Indices, Points, Values
from byhand.estimators.neighbours import KNeighborsClassifier
from byhand.tables import roles
from byhand.tables.labels import read_labels
from byhand.tables.selection import FEWEST_PER_CLASS, Selection

TEST, FOLDS = -1, 5
COMMON = 10  # equal rows expected by chance, beside which one copy hardly matters
MOSTLY = 0.5
NAMING = roles.Role.IDENTIFIER, roles.Role.TEXT, roles.Role.MIXED
ENOUGH_PATTERNS = 16  # to tell that their counts share a factor by design


def alike(X: Points) -> Indices:
    """A number for each distinct row, whatever the order of the rows."""
    rows = np.ascontiguousarray(np.nan_to_num(X + 0.0, nan=np.inf, posinf=np.inf))
    keys = rows.view(np.dtype((np.void, rows.itemsize * rows.shape[1]))).ravel()
    return np.unique(keys, return_inverse=True)[1]


def size_of(groups: Indices) -> Indices:
    """For each row, how many rows its group has."""
    return np.bincount(groups)[groups]


def times_copied(counts: Indices) -> int:
    """How many times the whole table was pasted: nearly every count is a multiple."""
    if len(counts) <= ENOUGH_PATTERNS:
        return 1
    factors = range(1, min(int(np.median(counts)), 100) + 1)
    return max(factor for factor in factors if np.mean(counts % factor == 0) >= 0.9)


def by_chance(X: Points, copies: Indices) -> Iterator[Values]:
    """For each column, an estimate of how many other rows equal each row by chance.

    The rows that differ from it in that column alone tell, if the column is
    independent of the rest. Copies stand out by having no such near twins.
    """
    # Sums of hashes, so that a column can be taken out of a row by subtracting it.
    keys = [hash_array(hash_array(x + 0.0) + np.uint64(j)) for j, x in enumerate(X.T)]
    whole = sum(keys)
    for key in keys:
        here, rest = (size_of(pd.factorize(k)[0]) - copies for k in (key, whole - key))
        yield here * rest / np.maximum(len(X) - here - rest - copies, 1)


def cases(data: Selection, y: Indices, patterns: Indices) -> Indices:
    """A number for each row. Rows that may be copies of one case share theirs."""
    X, copies = data.X, size_of(patterns)
    if copies.max() == 1:
        return patterns
    twins = alike(np.column_stack([patterns, y]))
    # Ten rows for every town are no table pasted ten times.
    alone = X.shape[1] == 1
    pasted = 1 if alone and data.levels else times_copied(np.bincount(twins))
    expected, likely = np.zeros(len(X)), 0.0
    for estimate in by_chance(X, copies):
        expected = np.maximum(expected, estimate / pasted)
        likely = max(likely, estimate.sum() / pasted**2)
    pairs = (copies / pasted - 1).sum() / pasted
    # With one feature there is nothing else to differ in, so any match may be chance.
    explained = pairs <= likely + 3 * np.sqrt(2 * likely)
    natural = (expected >= COMMON) | explained | alone
    # A class made of one or two values, over and over, could not be tested otherwise.
    firsts = np.unique(twins, return_index=True)[1]
    natural |= (np.bincount(y[firsts]) < FEWEST_PER_CLASS)[y]
    turn = pd.Series(twins).groupby(twins).cumcount().to_numpy()
    batch = np.where(size_of(y) >= FEWEST_PER_CLASS * pasted, turn // pasted, turn)
    return alike(np.column_stack([patterns, np.where(natural, [y, batch], -1).T]))


def joined(subjects: Indices, groups: Indices) -> Indices:
    """Rows that share either, directly or through others, get one number."""
    n, known = len(groups), subjects >= 0
    ends = subjects[known], n + groups[known]
    links = coo_array((np.ones(known.sum()), ends), shape=(2 * n, 2 * n))
    parts = connected_components(links, directed=False)[1]
    return np.unique(parts[n + groups], return_inverse=True)[1]


def agreement(ids: Indices, y: Indices) -> Values:
    """For each row whose id repeats, how far beyond chance the others share its class.

    It is 1 if they all do, and 0 on average if the id tells nothing.
    """
    pairs = pd.factorize(ids * (y.max() + 1) + y)[0]
    others, same = size_of(ids + 1) - 1, size_of(pairs) - 1
    repeats, chance = (ids >= 0) & (others > 0), size_of(y).mean() / len(y)
    return (same[repeats] / others[repeats] - chance) / (1 - chance)


def acts_as_subject(X: Points, j: int, y: Indices) -> bool:
    """Whatever its name: do rows with one value of it share a class, and lie close?"""
    if X.shape[1] < 2 or (X[:, j] % 1 > 0).any():
        return False
    ids = pd.factorize(X[:, j], sort=True)[0]
    if ids.max() < roles.FEW_VALUES or agreement(ids, y).sum() < MOSTLY * len(y):
        return False
    rest = np.nan_to_num(np.delete(X - np.nanmean(X, axis=0), j, axis=1))
    rest /= rest.std(axis=0)
    some = np.lexsort((rest[:, 0], ids))[:: 1 + len(y) // 500]
    nearest = KNeighborsClassifier(2).fit(rest, y).kneighbors(rest[some])[1]
    return np.mean((ids[nearest] == ids[some, None]).all(axis=1)) > MOSTLY


def by_subject(
    data: Selection, asked: str | None, y: Indices, cases: Indices
) -> tuple[Indices, str | None, list[str]]:
    """Groups by the identifier that says most about the class, or that was asked for.

    Two together could link every row, so it also returns the telling ones left parted.
    """
    acting = (n for j, n in enumerate(data.features) if acts_as_subject(data.X, j, y))
    naming = (n for n in data.left_out if roles.role_of(data.table.column(n)) in NAMING)
    names, found = [asked] if asked else [*naming, *acting], []
    for column in map(data.table.column, names):
        labels = np.array(read_labels(column.cells)[0], object)
        ids = pd.factorize(labels[data.used], sort=True)[0]
        if len(agree := agreement(ids, y)):
            found.append((agree, column, ids))
    groups, subject, parted = cases, None, []
    for agree, column, ids in sorted(found, key=lambda item: -item[0].sum()):
        merged, alone = (joined(ids, g) for g in (groups, np.arange(len(y))))
        if size_of(merged).max() > max(2 * size_of(alone).max(), len(y) / 10):
            merged = alone  # a row that many have, such as a baseline, is no link
        if (size_of(merged) == size_of(groups)).all():  # its rows are together already
            continue
        # The five values of store_id are kinds of row, and no one asks about a sixth.
        personal = asked or roles.PEOPLE.intersection(roles.words_of(column))
        kinds = ids.max() < roles.FEW_VALUES and not personal and agree.mean() < MOSTLY
        each_class = pd.Series(merged).groupby(y).nunique().median()
        testable = (merged.max() + 1 if asked else each_class) >= FEWEST_PER_CLASS
        if testable and not kinds and not subject:
            groups, subject = merged, column.name
        elif asked or agree.sum() > 3 * np.sqrt(len(agree)):
            parted.append(column.name)
    return groups, subject, parted


def grouped_split(groups: Indices, y: Indices, rng: Generator) -> Indices:
    """Each row's fold, or TEST for a quarter. Classes spread, and groups stay whole."""
    # A group counts for its rarest class, which is the hardest to spread.
    rarity = np.bincount(y).argsort(kind="stable").argsort()
    stratum = pd.Series(rarity[y]).groupby(groups).min().to_numpy()
    turn = np.lexsort((rng.random(len(stratum)), stratum)).argsort()
    return np.where(turn % 4 == 1, TEST, turn % FOLDS)[groups]
