"""Two checks on whether a classifier's accuracy is too good to be true."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from byhand import leave_one_out_accuracy_by_k
from byhand.arrays import Indices
from byhand.study.classification.distances import SAMPLE
from byhand.study.classification.intervals import FEWEST_CASES
from byhand.study.classification.splitting import folds_by_region

if TYPE_CHECKING:
    from byhand.study.classification.analysis import Classification

# A feature gives the class away if, alone, it leaves under this share of the mistakes
# that a constant answer makes.
LEAK = 0.15


def accuracy_by_folds(study: "Classification", folds: Indices) -> float:
    """Score a sample of the training rows, with each fold held out in turn."""
    sample = study.distances.sample
    fold_of_sample = folds[: len(sample)]
    right = 0
    for fold in np.unique(fold_of_sample):
        held = sample[fold_of_sample == fold]
        votes = study.predict(study.distances, study.data.X[held], folds != fold)
        right += int(np.sum(votes["winner"] == study.y[held]))
    return right / len(sample)


def blocked_accuracy(study: "Classification") -> float | None:
    """Return the accuracy with whole regions of similar training rows held out.

    It is None if too few rows differ to make the regions.
    """
    Z = study.distances.points(study.data.X[study.train], study.distance)
    by_region = folds_by_region(Z, study.y[study.train])
    splits = [by_region]
    if study.subject and study.repeats:
        # A subject may span regions, and so meet itstudy. Keeping it whole may break
        # up the regions instead. Either flatters, so the lower score counts.
        regions_by_subject = pd.Series(by_region).groupby(study.groups[study.train])
        splits.append(regions_by_subject.transform("first").to_numpy())
    scores = [accuracy_by_folds(study, folds) for folds in splits if np.ptp(folds)]
    return min(scores, default=None)


def leaking_features(study: "Classification") -> dict[str, float]:
    """Return each feature that alone nearly gives the class, with its accuracy.

    That is the leave-one-out accuracy, on a sample with one row of each group.
    """
    _, first_of_group = np.unique(study.groups[study.order], return_index=True)
    rows = study.order[np.sort(first_of_group)[:SAMPLE]]
    y = study.y[rows]
    constant_mistakes = len(y) - np.bincount(y).max()
    if constant_mistakes < FEWEST_CASES or len(study.data.features) == 1:
        return {}
    X = study.distances.filled(study.data.X[rows])
    leaking = {}
    for name, values in zip(study.data.features, X.T, strict=True):
        score = leave_one_out_accuracy_by_k(values[:, None], y, [1, 5]).max()
        if (1 - score) * len(y) < LEAK * constant_mistakes:
            leaking[name] = float(score)
    return leaking
