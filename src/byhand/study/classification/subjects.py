"""Keeps the rows of one subject, such as a patient's visits, in one group.

The subject is the column that the user names. Failing that, it is an identifier that is
already left out, repeats, and says something about the class. A feature never becomes
the subject: a table alone cannot show that its rows are not separate cases.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import coo_array, csgraph

from byhand.arrays import Indices, Values
from byhand.errors import UserError
from byhand.study.classification.copies import group_sizes
from byhand.tables.labels import read_labels
from byhand.tables.roles import FEW_VALUES, Role, role_of
from byhand.tables.selection import Selection
from byhand.tables.table import Column
from byhand.tables.targets import FEWEST_PER_CLASS

IDENTIFYING = (Role.IDENTIFIER, Role.TEXT, Role.MIXED)
BLANK_ID = -1
MOSTLY = 0.5
# Joining subjects may add this share of the rows to the largest group. With more, the
# split would be too uneven.
MOST_LINKED = 0.1


class Grouping(NamedTuple):
    """Which rows stay on one side of every split, and why."""

    groups: Indices  # each row's group, numbered from 0
    subject: str | None  # the column whose rows stay together
    parted: list[str]  # other identifiers that matter, but whose rows are split up


def ids_of(column: Column, data: Selection) -> Indices:
    """Number the column's values from 0, for the rows in use. A blank is BLANK_ID."""
    labels, _ = read_labels(column.cells)
    ids, _ = pd.factorize(np.array(labels, object)[data.used], sort=True)
    return ids


def repeating(ids: Indices) -> np.ndarray:
    """Mark the rows whose id another row has too."""
    return (ids != BLANK_ID) & (group_sizes(ids + 1) > 1)


def agreement(ids: Indices, y: Indices) -> Values:
    """Measure how far beyond chance the rows with one id share a class.

    There is a value for each row whose id repeats. On average it is 1 if the id fixes
    the class, and 0 if the id says nothing about it.
    """
    rows = repeating(ids)
    id_and_class, _ = pd.factorize(ids * (y.max() + 1) + y)
    others = group_sizes(ids + 1)[rows] - 1
    others_in_class = group_sizes(id_and_class)[rows] - 1

    class_share = group_sizes(y) / len(y)
    chance = class_share.mean()  # that any two rows share a class
    # Rows of a common class agree more easily. That holds for both rows of each pair.
    expected = chance + 2 * (class_share[rows] - chance)
    return (others_in_class / others - expected) / (1 - chance)


def is_telling(ids: Indices, y: Indices) -> bool:
    """Say whether rows with one id share a class, by three standard errors or more."""
    others = group_sizes(ids + 1)[repeating(ids)] - 1
    # This is the variance by chance with two classes. With more, it is smaller.
    variance = np.sum(2 / others)
    return bool(agreement(ids, y).sum() > 3 * np.sqrt(variance))


def subject_groups(ids: Indices, copies: Indices) -> Indices:
    """Group the rows by id. A row whose id does not repeat stays with its copies."""
    groups, _ = pd.factorize(np.where(repeating(ids), ids, -1 - copies), sort=True)
    return groups


def joined_by_copies(subjects: Indices, copies: Indices) -> Indices | None:
    """Join subjects that share a copy, or return None if that links too many rows."""
    n = len(subjects)
    # Each row is an edge from the node of its subject to the node of its copies.
    graph = coo_array((np.ones(n), (subjects, n + copies)), shape=(2 * n, 2 * n))
    _, components = csgraph.connected_components(graph)
    joined, _ = pd.factorize(components[subjects], sort=True)
    growth = np.bincount(joined).max() - np.bincount(subjects).max()
    can_be_split = joined.max() + 1 >= FEWEST_PER_CLASS
    return joined if can_be_split and growth <= MOST_LINKED * n else None


def spanning(groups: Indices, others: Indices) -> np.ndarray:
    """Mark the rows whose group has rows in more than one of the other groups."""
    return pd.Series(others).groupby(groups).transform("nunique").to_numpy() > 1


def group_by_named_subject(
    data: Selection, name: str, copies: Indices, own_groups: Indices
) -> Grouping:
    """Group the rows by the column that the user named.

    `own_groups` has a different number for every row.
    """
    column = data.table.column(name)
    ids = ids_of(column, data)
    mostly_filled = np.mean(ids != BLANK_ID) > MOSTLY
    if mostly_filled and not repeating(ids).any():
        # This is how a user says that equal rows are separate cases.
        return Grouping(own_groups, column.name, [])

    subjects = subject_groups(ids, copies)
    count = min(ids.max(), subjects.max()) + 1
    if count < FEWEST_PER_CLASS:
        raise UserError(
            f"{column.name!r} has too few values to be the subject: {count} in the "
            "rows in use. It takes three, one each to learn from, to choose k with and "
            "to test on. To test one against another, put its rows in a table of their "
            "own and give that to `predict=`."
        )
    joined = joined_by_copies(subjects, copies)
    return Grouping(subjects if joined is None else joined, column.name, [])


def has_enough_subjects(ids: Indices, subjects: Indices, y: Indices) -> bool:
    """Say whether an identifier has enough values to hold some out of each class."""
    # The five values of `store_id` are kinds of row, unless they mostly fix the class.
    few = ids.max() + 1 <= FEW_VALUES
    if few and agreement(ids, y).mean() < MOSTLY:
        return False
    # Medians, so that a few rare classes do not decide for all.
    per_class = pd.Series(subjects).groupby(y).nunique()
    in_typical_class = per_class.median()
    in_class_of_typical_row = per_class[y].median()
    return max(in_typical_class, in_class_of_typical_row) >= FEWEST_PER_CLASS


def groups_of_identifier(ids: Indices, copies: Indices, y: Indices) -> Indices | None:
    """Return an identifier's groups, or None if it cannot be the subject."""
    subjects = subject_groups(ids, copies)
    if not has_enough_subjects(ids, subjects, y):
        return None
    joined = joined_by_copies(subjects, copies)
    if joined is not None:
        return joined
    # Subjects and copies cannot both stay whole: keep those that say more of the class.
    parted_copies = np.where(spanning(copies, subjects), copies, BLANK_ID)
    if agreement(subjects, y).sum() >= agreement(parted_copies, y).sum():
        return subjects
    return None


def telling_identifiers(data: Selection, y: Indices) -> dict[str, Indices]:
    """Return the ids of each left-out identifier that says something about the class.

    The one that says most comes first.
    """
    ids = {}
    strength = {}
    for column in data.table.columns:
        if column.name in data.left_out and role_of(column) in IDENTIFYING:
            ids[column.name] = ids_of(column, data)
            if is_telling(ids[column.name], y):
                strength[column.name] = agreement(ids[column.name], y).sum()
    ranked = sorted(strength, key=lambda name: -strength[name])
    return {name: ids[name] for name in ranked}


def group_by_identifier(data: Selection, y: Indices, copies: Indices) -> Grouping:
    """Group the rows by the identifier that says most about the class, if there is one.

    Only one can be the subject, since two together could link every row.
    """
    groups = copies
    subject = None
    parted = []
    for name, ids in telling_identifiers(data, y).items():
        if not spanning(subject_groups(ids, groups), groups).any():
            continue  # Its rows are together already.
        found = None if subject else groups_of_identifier(ids, copies, y)
        if found is None:
            parted.append(name)
        else:
            groups = found
            subject = name
    return Grouping(groups, subject, parted)
