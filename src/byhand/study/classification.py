"""KNN on a user's table, tested on rows that had no part in any choice."""

import logging
import re
from functools import cached_property
from typing import Any

import numpy as np
from numpy.random import Generator

from byhand.arrays import Indices, Labels, Points, Values
from byhand.errors import UserError
from byhand.estimators.neighbours import (
    KNeighborsClassifier,
    accuracy_by_k,
    leave_one_out_accuracy_by_k,
)
from byhand.prose import counted
from byhand.study.sampling import sample
from byhand.tables.selection import Selection, select_alike
from byhand.tables.table import Table
from byhand.tables.writing import rows_csv

progress = logging.getLogger(__name__).info

TEST, FOLDS, TEST_SHARE = -1, 5, 0.25
FEWEST_ROWS = 3  # of a class: one to test on, one to validate on, one to learn from
TRIED_K, MOST_K = 30, 500
VALIDATED_ROWS = 30_000


def natural_order(label: str) -> tuple[list[str], str]:
    """So that class 2 comes before class 10."""
    return [
        part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", label)
    ], label


def check_classes(groups: Indices, y: Indices, names: Labels) -> None:
    distinct = np.bincount(np.unique(groups * len(names) + y) % len(names))
    if distinct.min() < FEWEST_ROWS:
        raise UserError(
            f"the class {names[distinct.argmin()]!r} is too rare to split: it has "
            f"{counted(distinct.min(), 'distinct row')} and needs {FEWEST_ROWS}. "
            "Correct it, merge it with another, or remove its rows."
        )


def owners(groups: Indices, y: Indices) -> Indices:
    """For each group, the class that has the largest share of its own rows there."""
    sizes = np.bincount(y)
    pairs, counts = np.unique(groups * len(sizes) + y, return_counts=True)
    group, member = np.divmod(pairs, len(sizes))
    order = np.lexsort((-counts / sizes[member], group))
    return member[order][np.unique(group[order], return_index=True)[1]]


def deal(groups: Indices, y: Indices, rng: Generator) -> Indices:
    """Each row's fold, or TEST. Classes spread evenly, and groups stay whole."""
    owner = owners(groups, y)
    part, dealt = np.empty(len(owner), int), 0
    for c in np.unique(owner):
        own = rng.permutation(np.flatnonzero(owner == c))
        test, train = np.split(own, [round(TEST_SHARE * len(own))])
        part[test], part[train] = TEST, (dealt + np.arange(len(train))) % FOLDS
        dealt += len(train)
    if dealt == len(part):
        part[rng.integers(len(part))] = TEST
    return part[groups]


class Classification:
    def __init__(
        self, data: Selection, k: int | None, standardise: bool, rng: Generator
    ) -> None:
        assert data.y is not None
        self.data, self.asked_k, self.standardise, self.rng = data, k, standardise, rng
        self.classes = np.array(sorted(set(data.y), key=natural_order), object)
        if len(self.classes) < 2:
            raise UserError(
                f"the target {data.target!r} has one class, {self.classes[0]!r}, "
                "so there is nothing to tell apart."
            )
        number = {name: position for position, name in enumerate(self.classes)}
        self.y = np.array([number[name] for name in data.y])
        # Rows with the same features are one group, numbered in order of appearance.
        _, first, groups = np.unique(
            data.X + 0.0, axis=0, return_index=True, return_inverse=True
        )
        self.groups = first.argsort().argsort()[groups]
        check_classes(self.groups, self.y, self.classes)
        self.part = deal(self.groups, self.y, rng)
        self.test, self.train = (
            np.flatnonzero(self.part == TEST),
            np.flatnonzero(self.part != TEST),
        )
        most = min(len(self.train), MOST_K)
        if k is not None and not 1 <= k <= most:
            raise UserError(
                f"k={k} is impossible: with {len(self.train):,} rows to learn from, "
                f"it must be from 1 to {most}."
            )

    def scale(self, train: Indices) -> Values:
        """One over each feature's deviation, in the training rows alone.

        Distances need no centring. Rounding the factor to 24 bits keeps whole numbers
        exact, and with them the ties between distances.
        """
        X = self.data.X[train]
        varies = self.standardise & (np.ptp(X, axis=0) > 0)
        fraction, exponent = np.frexp(1 / np.where(varies, X.std(axis=0), 1))
        return np.ldexp(fraction.astype(np.float32).astype(float), exponent)

    def predict(self, train: Indices, X: Points) -> Indices:
        scale, model = self.scale(train), KNeighborsClassifier(min(self.k, len(train)))
        model.fit(self.data.X[train] * scale, self.y[train])
        return model.predict(X * scale) if len(X) else np.empty(0, int)

    def folds(self, rows: Indices) -> list[tuple[Indices, Indices]]:
        part = self.part[rows]
        return [(rows[part != fold], rows[part == fold]) for fold in np.unique(part)]

    @cached_property
    def validated(self) -> Indices:
        return self.train[sample(len(self.train), VALIDATED_ROWS, self.rng)]

    @cached_property
    def validation(self) -> dict[int, float]:
        """Cross-validated accuracy on the training rows, for each k."""
        progress("Cross-validating k")
        X, y, folds = self.data.X, self.y, self.folds(self.validated)
        ks = range(1, min(TRIED_K, *(len(train) for train, _ in folds)) + 1)
        right = np.zeros(len(ks))
        for train, held in folds:
            scale = self.scale(train)
            shares = accuracy_by_k(
                X[train] * scale, y[train], X[held] * scale, y[held], ks
            )
            right += np.round(shares * len(held))
        return dict(zip(ks, right / len(self.validated), strict=True))

    @cached_property
    def k(self) -> int:
        return self.asked_k or max(self.validation, key=self.validation.__getitem__)

    @cached_property
    def on_test(self) -> Indices:
        progress(f"Testing k = {self.k} on {counted(len(self.test), 'row')}")
        return self.predict(self.train, self.data.X[self.test])

    @cached_property
    def confusion(self) -> Indices:
        """Test rows by true class, then by predicted class."""
        size = len(self.classes)
        return np.bincount(
            self.y[self.test] * size + self.on_test, minlength=size**2
        ).reshape(size, size)

    def interval(self, rows: np.ndarray) -> tuple[float, float]:
        """Wilson's 95% interval for some test rows. Copies add no evidence."""
        copies = np.bincount(self.groups[self.test[rows]])
        n = copies.sum() ** 2 / (copies**2).sum()
        p, z = np.mean((self.on_test == self.y[self.test])[rows]), 1.959964
        centre, reach = (
            p + z**2 / (2 * n),
            z * np.sqrt(p * (1 - p) / n + z**2 / (4 * n**2)),
        )
        low, high = np.clip(
            (centre + np.array([-reach, reach])) / (1 + z**2 / n), 0, 1
        ).round(12)
        return float(low), float(high)

    def with_copies(self) -> float:
        """Leave-one-out accuracy if a row may learn from others just like it."""
        Z = self.data.X * self.scale(self.train)
        return float(leave_one_out_accuracy_by_k(Z, self.y, [self.k])[0])

    @property
    def majority(self) -> int:
        return int(np.bincount(self.y[self.train]).argmax())

    def summary(self) -> dict[str, Any]:
        return {
            "rows_read": len(self.data.table),
            "rows_used": len(self.y),
            "features": self.data.features,
            "k": self.k,
            "classes": self.classes.tolist(),
            "accuracy": float(np.trace(self.confusion) / len(self.test)),
            "interval": list(self.interval(np.arange(len(self.test)))),
            "baseline": float(np.mean(self.y[self.test] == self.majority)),
        }

    def files(self) -> dict[str, bytes]:
        """Every row with a prediction from a model that never saw it."""
        progress("Predicting every row")
        predicted = np.empty(len(self.y), int)
        predicted[self.test] = self.on_test
        for train, held in self.folds(self.train):
            predicted[held] = self.predict(train, self.data.X[held])
        split = np.where(self.part == TEST, "test", "train")
        return {
            "rows.csv": rows_csv(
                self.data, {"prediction": self.classes[predicted], "split": split}
            )
        }


class Prediction:
    """The classes of new rows, by the study's k and all of its labelled rows."""

    def __init__(self, study: Classification, table: Table) -> None:
        self.data = select_alike(table, study.data)
        self.labels = study.classes[study.predict(np.arange(len(study.y)), self.data.X)]

    def files(self) -> dict[str, bytes]:
        return {"predictions.csv": rows_csv(self.data, {"prediction": self.labels})}
