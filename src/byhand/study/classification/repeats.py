"""Rows with equal features: copies of one case, or separate cases that match?

A copy that meets itself across a split flatters the score. But ratings repeat by
chance, as will the next row from the same source, and to part those is too harsh.
"""

import numpy as np

from byhand.arrays import Indices, Points, Values
from byhand.tables.selection import FEWEST_PER_CLASS

# Equal rows expected by chance, from which one more copy would hardly matter. Fewer
# will do if equal rows never differ in class.
COMMON, COMMON_IF_PURE = 10, 3
UNLIKELY = 0.1
FEW_LEVELS = 20
ENOUGH_PATTERNS = 16  # to tell that their counts share a factor by design


def alike(X: Points) -> Indices:
    """A number for each distinct row, in order of appearance."""
    rows = np.ascontiguousarray(np.nan_to_num(X + 0.0, nan=np.inf, posinf=np.inf))
    keys = rows.view(np.dtype((np.void, rows.itemsize * rows.shape[1]))).ravel()
    _, first, numbers = np.unique(keys, return_index=True, return_inverse=True)
    return first.argsort().argsort()[numbers]


def times_copied(counts: Indices) -> int:
    """How many times the whole table was pasted: nearly every count is a multiple."""
    if len(counts) <= ENOUGH_PATTERNS:
        return 1
    factors = range(1, min(int(np.median(counts)), 100) + 1)
    return max(factor for factor in factors if np.mean(counts % factor == 0) >= 0.9)


def chance(X: Points, copies: Indices) -> Values:
    """How likely another row is to equal each, if the columns were independent."""
    n, likely, plainly = len(X), np.ones(len(X)), np.ones(len(X))
    rarest = np.ones(n)
    for column in X.T:
        levels, which, counts = np.unique(
            column, return_inverse=True, return_counts=True
        )
        share = counts[which] / n
        plainly, rarest = plainly * share, np.minimum(rarest, share)
        # Of a measurement, a row's own copies are no sign that its value is common.
        likely *= share - copies / n if len(levels) > FEW_LEVELS else share
    if X.shape[1] == 1:  # with nothing else to differ in, every match may be chance
        return plainly
    # That left only the rows that differ in another column: beside a flag, half.
    differing = np.maximum(1 - plainly / rarest, 1 / n)
    return np.minimum(likely / differing, plainly)


def originals(X: Points) -> Indices:
    """The rows, less plain copies: each clump of those would pass for a group."""
    patterns = alike(X)
    copies = np.bincount(patterns)[patterns]
    measured = any(len(np.unique(column)) > FEW_LEVELS for column in X.T)
    keep = (len(X) * chance(X, copies) > UNLIKELY) | (X.shape[1] < 2 or not measured)
    keep[np.unique(patterns, return_index=True)[1]] = True
    return np.flatnonzero(keep)


def cases(X: Points, y: Indices, patterns: Indices) -> Indices:
    """A number for each row. Rows that may be copies of one case share theirs."""
    if patterns.max() + 1 == len(X):
        return patterns
    twins = alike(np.column_stack([patterns, y]))
    pasted, copies = times_copied(np.bincount(twins)), np.bincount(patterns)[patterns]
    n = len(X) / pasted
    expected = (n - 1) * chance(X, copies)
    pairs, by_chance = (copies / pasted - 1).sum() / pasted, expected.sum() / pasted
    common = COMMON if twins.max() > patterns.max() else COMMON_IF_PURE
    natural = (expected >= common) | (pairs <= by_chance + 3 * np.sqrt(2 * by_chance))
    # A class made of one or two values, over and over, could not be tested otherwise.
    firsts = np.unique(twins, return_index=True)[1]
    natural |= (np.bincount(y[firsts]) < FEWEST_PER_CLASS)[y]
    order = np.argsort(twins, kind="stable")
    turn = np.empty(len(X), int)
    turn[order] = np.arange(len(X)) - np.searchsorted(twins[order], twins[order])
    batch = np.where(
        (np.bincount(y) >= FEWEST_PER_CLASS * pasted)[y], turn // pasted, turn
    )
    return alike(np.column_stack([patterns, np.where(natural, [y, batch], -1).T]))
