"""Splits the rows into a test set and folds for cross-validation."""

import numpy as np
import pandas as pd
from numpy.random import Generator

from byhand.arrays import Indices, Points
from byhand.estimators.kmeans import KMeans
from byhand.study.classification.copies import group_sizes, number_distinct_rows
from byhand.study.classification.distances import SAMPLE

TEST = -1  # in place of a fold's number
TESTED_ONE_IN = 4
FOLDS = 5
REGIONS = 20


def grouped_split(groups: Indices, y: Indices, rng: Generator) -> Indices:
    """Return each row's fold, or TEST. Groups stay whole, and classes are spread.

    The groups are lined up class by class, in random order within each, and dealt out
    like cards: every fourth to the test set, and the others to the folds.
    """
    # A group of mixed classes counts for its rarest, which is the hardest to spread.
    classes_by_size = np.bincount(y).argsort(kind="stable")
    size_rank = classes_by_size.argsort()
    rarest = pd.Series(size_rank[y]).groupby(groups).min().to_numpy()
    # A group with most of the rows goes first, where it is learned from and not tested.
    is_minority = np.bincount(groups) <= len(groups) / 2

    line = np.lexsort((rng.random(len(rarest)), rarest, is_minority))
    place = line.argsort()
    part = np.where(place % TESTED_ONE_IN == 1, TEST, place % FOLDS)
    return part[groups]


def folds_by_region(Z: Points, y: Indices) -> Indices:
    """Return a fold for each row, such that similar rows share a fold.

    The rows must be in random order. If too few of them differ, all get fold 0.
    """
    regions = max(REGIONS, 4 * len(set(y)))
    sample = Z[:SAMPLE]
    if number_distinct_rows(sample).max() < 2 * regions:
        return np.zeros_like(y)
    model = KMeans(regions, random_state=0).fit(sample)
    folds = model.predict(Z) % REGIONS

    # A class that lies in one place can only be learned there, so its rows are spread.
    class_rows_in_fold = group_sizes(y * REGIONS + folds)
    is_compact = class_rows_in_fold > group_sizes(y) / 2
    return np.where(is_compact, np.arange(len(y)) % REGIONS, folds)
