"""Splits the rows into a test set and folds, and keeps together those that must be.

A row that meets its own copy, or another visit of the same patient, is no test. But
ratings repeat by chance, as will the next row, and to keep those together is too harsh.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.sparse import coo_array, csgraph
from sklearn.preprocessing import StandardScaler

from byhand.arrays import Indices, Points, Values
from byhand.estimators.kmeans import KMeans
from byhand.estimators.neighbours import KNeighborsClassifier
from byhand.study.classification.distances import SAMPLE
from byhand.tables import roles
from byhand.tables.labels import read_labels
from byhand.tables.selection import FEWEST_PER_CLASS, Selection
from byhand.tables.table import Column

TEST, FOLDS, REGIONS = -1, 5, 20
COMMON = 20  # matches expected by chance: one more hardly matters, and none is no luck
MOSTLY, PROBED_ROWS = 0.5, 500
FEWEST_TO_MATCH = 3  # numeric columns of many values: in fewer, a price or route recurs
MOST_LINKED = 0.1  # of the rows may join the largest group, or splits are uneven
NAMING = roles.Role.IDENTIFIER, roles.Role.TEXT, roles.Role.MIXED


def alike(X: Points) -> Indices:
    """A number for each distinct row, whatever the order of the rows."""
    rows = np.ascontiguousarray(np.nan_to_num(X + 0.0, nan=np.inf))
    return np.unique(rows.view(f"V{rows[0].nbytes}").ravel(), return_inverse=True)[1]


def size_of(groups: Indices) -> Indices:
    """For each row, how many rows its group has."""
    return np.bincount(groups)[groups]


def by_chance(X: Points) -> Values:
    """For each row, how many others would equal it if the columns were independent."""
    others = [size_of(pd.factorize(x)[0] + 1) - 1 for x in X.T]
    return len(X) * np.prod(np.divide(others, len(X)), axis=0)


def nearest(X: Points, rows: Indices) -> Indices:
    """For each of these rows, the nearest other one."""
    Z = np.nan_to_num(StandardScaler().fit_transform(X))
    two = KNeighborsClassifier(2).fit(Z, np.zeros(len(Z), int)).kneighbors(Z[rows])[1]
    return np.where(two[:, 0] == rows, two[:, 1], two[:, 0])


def are_copies(X: Points, y: Indices, patterns: Indices) -> bool:
    """Do equal rows share a class always, or clearly more often than near ones do?"""
    firsts = np.unique(patterns, return_index=True)[1]
    twins = pd.Series(patterns).drop(firsts).drop_duplicates()[:PROBED_ROWS]
    equal = y[twins.index] == y[firsts[twins]]
    near = y[twins.index] == y[firsts[nearest(X[firsts], twins.to_numpy())]]
    return equal.all() or equal.sum() - near.sum() > 2 * np.sqrt((equal != near).sum())


def copies(X: Points, y: Indices) -> Indices:
    """A number for each row, of rows in random order. Likely copies share theirs."""
    if not (matches := (size_of(patterns := alike(X)) - 1).sum()):
        return patterns
    expected = by_chance(X)
    # One column explains all its own matches, which is no evidence if it has fractions.
    explained = matches <= expected.sum() + 3 * np.sqrt(2 * expected.sum())
    explained &= X.shape[1] > 1 or not (X % 1 > 0).any()
    copied = not explained and are_copies(X, y, patterns)
    # A class made of one or two values, over and over, could not be tested otherwise.
    varied = pd.Series(patterns).groupby(y).transform("nunique") >= FEWEST_PER_CLASS
    # Nor are many equal rows one case if they differ in class.
    mixed = pd.Series(y).groupby(patterns).transform("nunique") > 1
    common = np.maximum(expected, mixed * size_of(patterns)) >= COMMON
    own = np.where(copied & varied & ~common, -1, [y, np.arange(len(y))])
    return alike(np.column_stack([patterns, *own]))


def cases(X: Points, y: Indices, numeric: list[bool]) -> Indices:
    """A copy may differ in its coarser columns, such as the export it came from."""
    values = pd.DataFrame(X[:PROBED_ROWS]).nunique().to_numpy() * numeric
    fine = np.argsort(-values, kind="stable")[: (values > roles.FEW_VALUES).sum()]
    widths = {len(fine), FEWEST_TO_MATCH} if len(fine) >= FEWEST_TO_MATCH else set()
    views = [X, *(X[:, np.sort(fine[:w])] for w in sorted(widths - {X.shape[1]}))]
    return min((copies(view, y) for view in views), key=np.max)


def agreement(ids: Indices, y: Indices) -> Values:
    """For each row whose id repeats, how far beyond chance the others share its class.

    It is 1 if they all do, and 0 on average if the id tells nothing.
    """
    pairs = pd.factorize(ids * (y.max() + 1) + y)[0]
    others, same = size_of(ids + 1) - 1, size_of(pairs) - 1
    repeats, chance = (ids >= 0) & (others > 0), size_of(y).mean() / len(y)
    return (same[repeats] / others[repeats] - chance) / (1 - chance)


def is_telling(agree: Values) -> bool:
    return agree.sum() > 3 * np.sqrt(len(agree))


def acts_as_subject(ids: Indices, X: Points, others: list[bool], y: Indices) -> bool:
    """Whatever its name, by two signs of three.

    Rows with one id mostly share a class, or lie close together in the other columns,
    or one of those, such as the day, numbers them.
    """
    agree, some = agreement(ids, y), np.arange(len(y))[:PROBED_ROWS]
    if not any(others) or not is_telling(agree):
        return False
    close = np.mean(ids[nearest(rest := X[:, others], some)] == ids[some]) > MOSTLY
    signs = int(close) + (agree.sum() >= MOSTLY * len(y))
    pairs = (np.column_stack([ids, x]) for x in rest.T if signs == 1)
    return signs == 2 or any(
        by_chance(p).sum() > COMMON and alike(p).max() == len(y) - 1 for p in pairs
    )


def identifiers(data: Selection, y: Indices, rows: Indices) -> Iterator[Column]:
    """The columns, in use or not, that may say whose row it is."""
    X, lines = data.X[rows], np.flatnonzero(data.used)[rows]
    for column in (c for c in data.table.columns if c.name != data.target):
        values = column.values if column.is_numeric else np.array(column.cells, object)
        others = [name != column.name for name in data.features]
        if column.name in data.left_out and roles.role_of(column) in NAMING:
            yield column
        elif not (column.is_numeric and (values > np.floor(values)).any()):
            ids = pd.factorize(values[lines])[0]
            # A few values of `patient` are people. Those of `patient type` are not.
            person = "".join(roles.words_of(column)) in roles.PEOPLE
            fewest = 2 * FEWEST_PER_CLASS if person else roles.FEW_VALUES + 1
            if ids.max() + 1 >= fewest and acts_as_subject(ids, X, others, y[rows]):
                yield column


def with_copies(
    subjects: Indices, copied: Indices, y: Indices, personal: bool
) -> Indices | None:
    """Subjects that share a copy become one, unless that links too many rows.

    Then it is the subjects as they are, or None if the copies are to stay whole.
    """
    across = pd.Series(subjects).groupby(copied).transform("nunique") > 1
    parted = agreement(np.where(across, copied, -1), y)
    if not is_telling(parted) or parted.mean() < MOSTLY:
        return subjects  # such as two people's answers to one question
    n = len(y)
    graph = coo_array((np.ones(n), (subjects, n + copied)), shape=(2 * n, 2 * n))
    components = csgraph.connected_components(graph)[1]
    linked = pd.factorize(components[subjects], sort=True)[0]
    if np.bincount(linked).max() <= np.bincount(subjects).max() + MOST_LINKED * n:
        return linked
    says_more = agreement(subjects, y).sum() >= parted.sum()
    return subjects if personal or says_more else None


def by_subject(
    data: Selection, asked: str | None, y: Indices, groups: Indices, rows: Indices
) -> tuple[Indices, str | None, list[str]]:
    """Groups by the identifier that says most about the class, or that was asked for.

    `rows` is a random order. Two identifiers together could link every row, so it also
    returns the telling ones that are left parted.
    """
    found, subject, parted = [], None, []
    for column in [data.table.column(asked)] if asked else identifiers(data, y, rows):
        labels = np.array(read_labels(column.cells)[0], object)
        ids = pd.factorize(labels[data.used], sort=True)[0]
        if asked and ids.max() + 1 == np.sum(ids >= 0) > MOSTLY * len(y):
            # It never repeats: the user says that equal rows are separate cases.
            return rows.argsort(), asked, []
        found.append((agreement(ids, y), column, ids))
    for agree, column, ids in sorted(found, key=lambda item: -item[0].sum()):
        repeats = (ids >= 0) & (size_of(ids + 1) > 1)
        merged = pd.factorize(np.where(repeats, ids, -1 - groups), sort=True)[0]
        if alike(np.column_stack([merged, groups])).max() == merged.max():
            continue  # its rows are together already
        # The five values of store_id are kinds of row, and no one asks about a sixth.
        personal = bool(asked or roles.PEOPLE.intersection(roles.words_of(column)))
        kinds = ids.max() < roles.FEW_VALUES and not personal and agree.mean() < MOSTLY
        # In the typical class or the typical row's, so no odd class decides for all.
        counts = pd.Series(merged).groupby(y).nunique()
        each_class = max(counts.median(), counts[y].median())
        testable = (merged.max() + 1 if asked else each_class) >= FEWEST_PER_CLASS
        usable = testable and not kinds and not subject
        if usable and (both := with_copies(merged, groups, y, personal)) is not None:
            groups, subject = both, column.name
        elif asked or is_telling(agree):
            parted.append(column.name)
    return groups, subject, parted


def grouped_split(groups: Indices, y: Indices, rng: Generator) -> Indices:
    """Each row's fold, or TEST for a quarter. Classes spread, and groups stay whole."""
    # A group counts for its rarest class, which is the hardest to spread.
    rarity = np.bincount(y).argsort(kind="stable").argsort()
    stratum = pd.Series(rarity[y]).groupby(groups).min().to_numpy()
    turn = np.lexsort((rng.random(len(stratum)), stratum)).argsort()
    return np.where(turn % 4 == 1, TEST, turn % FOLDS)[groups]


def by_region(Z: Points, y: Indices) -> Indices:
    """A fold for each row, of rows in random order. All 0 if too few rows differ."""
    count, sample = max(REGIONS, 4 * len(set(y))), Z[:SAMPLE]
    if alike(sample).max() < 2 * count:
        return np.zeros_like(y)
    folds = KMeans(count, random_state=0).fit(sample).predict(Z) % REGIONS
    # A class that lies in one place must be learned there, so its rows are spread.
    is_compact = size_of(y * REGIONS + folds) > MOSTLY * size_of(y)
    return np.where(is_compact, np.arange(len(y)) % REGIONS, folds)
