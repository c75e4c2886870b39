"""Finds the rows that are copies: equal in every feature, and not by chance.

A test row that meets its own copy among the training rows is too easy, so copies stay
on one side of every split. But some rows are equal by chance, as two people's ratings
may be. A new row would meet its equal too, so those count as separate cases.
"""

import numpy as np
import pandas as pd
from sklearn.preprocessing import StandardScaler

from byhand.arrays import Indices, Points, Values
from byhand.estimators.neighbours import KNeighborsClassifier
from byhand.tables.targets import FEWEST_PER_CLASS

# Rows that would match this many others by chance are not treated as copies.
COMMON = 20
MOST_PAIRS_PROBED = 500


def number_distinct_rows(X: Points) -> Indices:
    """Number the rows from 0, with one number for equal rows, whatever their order."""
    # Rows are compared as bytes, so -0.0 must become 0.0, and every NaN the same value.
    rows = np.ascontiguousarray(np.nan_to_num(X + 0.0, nan=np.inf))
    as_bytes = rows.view(f"V{rows[0].nbytes}").ravel()
    _, numbers = np.unique(as_bytes, return_inverse=True)
    return numbers


def group_sizes(groups: Indices) -> Indices:
    """Return, for each row, how many rows have its group number."""
    return np.bincount(groups)[groups]


def chance_matches(X: Points) -> Values:
    """Return how many others would equal each row if the columns were independent."""
    chance = np.ones(len(X))
    for column in X.T:
        values = pd.factorize(column)[0] + 1  # factorize numbers a gap -1
        others_with_value = group_sizes(values) - 1
        chance *= others_with_value / len(X)
    return len(X) * chance


def nearest_other(X: Points, rows: Indices) -> Indices:
    """Return, for each of these rows of X, the nearest row that is not itself."""
    Z = np.nan_to_num(StandardScaler().fit_transform(X))
    index = KNeighborsClassifier(2).fit(Z, np.zeros(len(Z), int))
    _, neighbours = index.kneighbors(Z[rows])
    first, second = neighbours.T
    return np.where(first == rows, second, first)


def chance_explains(X: Points, matches: int, expected: float) -> bool:
    """Say whether the matches are within three standard deviations of chance."""
    # A lone column always has just the matches that its own values predict. That says
    # nothing for a measurement with fractions, which should not repeat at all.
    if X.shape[1] == 1 and (X % 1 > 0).any():
        return False
    # Each pair of equal rows is two matches, which doubles the variance.
    return matches <= expected + 3 * np.sqrt(2 * expected)


def equal_rows_share_a_class(X: Points, y: Indices, patterns: Indices) -> bool:
    """Say whether equal rows share a class always, or clearly more than near rows do.

    Correlated columns give more matches than independent ones would. Rows that are
    equal for that reason share a class no more often than rows that are nearly equal.
    """
    _, first_rows = np.unique(patterns, return_index=True)
    second_rows = pd.Series(patterns).drop(first_rows).drop_duplicates()
    probed = second_rows[:MOST_PAIRS_PROBED]
    probed_patterns = probed.to_numpy()
    near_patterns = nearest_other(X[first_rows], probed_patterns)

    classes = y[probed.index]
    equal_agrees = classes == y[first_rows[probed_patterns]]
    near_agrees = classes == y[first_rows[near_patterns]]
    # McNemar's test, at two standard errors.
    lead = equal_agrees.sum() - near_agrees.sum()
    standard_error = np.sqrt(np.sum(equal_agrees != near_agrees))
    return bool(equal_agrees.all() or lead > 2 * standard_error)


def may_be_copies(y: Indices, patterns: Indices, expected: Values) -> np.ndarray:
    """Mark the rows that stay with their equals, in a table that has copies."""
    # A class made of one or two rows, over and over, could not be tested if they did.
    patterns_in_class = pd.Series(patterns).groupby(y).transform("nunique")
    testable = patterns_in_class.to_numpy() >= FEWEST_PER_CLASS
    # Many equal rows that differ in class are a common kind of row, and not one case.
    classes_in_pattern = pd.Series(y).groupby(patterns).transform("nunique")
    mixed = classes_in_pattern.to_numpy() > 1
    common = (expected >= COMMON) | (mixed & (group_sizes(patterns) >= COMMON))
    return testable & ~common


def group_copies(X: Points, y: Indices) -> Indices:
    """Give each row a group number, which only copies share.

    The rows must be in random order, since the first ones serve as a sample.
    """
    patterns = number_distinct_rows(X)
    matches = int(np.sum(group_sizes(patterns) - 1))
    if matches == 0:
        return patterns

    expected = chance_matches(X)
    explained = chance_explains(X, matches, expected.sum())
    if not explained and equal_rows_share_a_class(X, y, patterns):
        copied = may_be_copies(y, patterns, expected)
    else:
        copied = np.zeros(len(y), bool)
    # A row that is no copy gets a group of its own, from its class and its position.
    own_class = np.where(copied, -1, y)
    own_position = np.where(copied, -1, np.arange(len(y)))
    return number_distinct_rows(np.column_stack([patterns, own_class, own_position]))
