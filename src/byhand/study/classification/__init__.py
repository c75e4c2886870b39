"""KNN on a user's table, tested on rows that had no part in any choice."""

import re
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from byhand.arrays import Indices, Labels, Points, Values
from byhand.errors import UserError
from byhand.estimators.neighbours import KNeighborsClassifier, accuracy_by_k
from byhand.progress import tell
from byhand.prose import counted
from byhand.study.classification import repeats
from byhand.study.classification.encoding import Encoding
from byhand.study.classification.subjects import by_subject
from byhand.tables.selection import Selection, select_alike
from byhand.tables.table import Table

TEST, FOLDS, TEST_SHARE = -1, 5, 0.25
TRIED_K, MOST_K = 30, 500
VALIDATED_ROWS = 30_000
VOTES_AT_ONCE = 2_000_000  # rows × classes


class Votes(NamedTuple):
    winners: Indices
    shares: Values  # the winner's, of all the votes


def natural_order(label: str) -> tuple[list[str], str]:
    """So that class 2 comes before class 10."""
    return [
        part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", label)
    ], label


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
        self.patterns = repeats.alike(data.X)
        # Ten rows for every town are no table pasted ten times.
        self.cases: Indices = np.arange(len(self.y))
        if data.X.shape[1] > 1 or not data.levels:
            self.cases = repeats.cases(data.X, self.y, self.patterns)
        self.groups, self.subjects = by_subject(data, self.y, self.cases)
        self.part = deal(self.groups, self.y, rng)
        self.test, self.train = (
            np.flatnonzero(self.part == TEST),
            np.flatnonzero(self.part != TEST),
        )
        most = min(len(self.train), MOST_K)
        if k is not None and not 1 <= k <= most:
            raise UserError(
                f"`k={k}` is impossible: with {len(self.train):,} rows to learn from, "
                f"it must be from 1 to {most}."
            )

    def encoding(self, train: Indices) -> Encoding:
        return Encoding(self.data, train, self.standardise)

    def predict(self, train: Indices, X: Points) -> Votes:
        encoded, model = (
            self.encoding(train),
            KNeighborsClassifier(min(self.k, len(train))),
        )
        model.fit(encoded(self.data.X[train]), self.y[train])
        votes = Votes(np.empty(len(X), int), np.empty(len(X)))
        step = VOTES_AT_ONCE // len(self.classes)
        for rows in (slice(start, start + step) for start in range(0, len(X), step)):
            shares = model.predict_proba(encoded(X[rows]))
            votes.winners[rows] = model.classes_[shares.argmax(axis=1)]
            votes.shares[rows] = shares.max(axis=1)
        return votes

    def folds(self, rows: Indices) -> list[tuple[Indices, Indices]]:
        part = self.part[rows]
        return [(rows[part != fold], rows[part == fold]) for fold in np.unique(part)]

    @cached_property
    def validated(self) -> Indices:
        return np.sort(self.rng.permutation(self.train)[:VALIDATED_ROWS])

    @cached_property
    def validation(self) -> dict[int, float]:
        """Cross-validated accuracy on the training rows, for each k."""
        tell("Cross-validating k")
        X, y, folds = self.data.X, self.y, self.folds(self.validated)
        ks = range(1, min(TRIED_K, *(len(train) for train, _ in folds)) + 1)
        right = np.zeros(len(ks))
        for train, held in folds:
            encoded = self.encoding(train)
            shares = accuracy_by_k(
                encoded(X[train]), y[train], encoded(X[held]), y[held], ks
            )
            right += np.round(shares * len(held))
        return dict(zip(ks, right / len(self.validated), strict=True))

    @cached_property
    def k(self) -> int:
        return int(
            self.asked_k or max(self.validation, key=self.validation.__getitem__)
        )

    @cached_property
    def on_test(self) -> Votes:
        tell(f"Testing k = {self.k} on {counted(len(self.test), 'row')}")
        return self.predict(self.train, self.data.X[self.test])

    @cached_property
    def confusion(self) -> Indices:
        """Test rows by true class, then by predicted class."""
        size = len(self.classes)
        return np.bincount(
            self.y[self.test] * size + self.on_test.winners, minlength=size**2
        ).reshape(size, size)

    def interval(self, rows: np.ndarray) -> tuple[float, float]:
        """Wilson's 95% interval for some test rows. Copies add no evidence."""
        copies = np.bincount(self.groups[self.test[rows]])
        n = copies.sum() ** 2 / (copies**2).sum()
        p, z = np.mean((self.on_test.winners == self.y[self.test])[rows]), 1.959964
        centre, reach = (
            p + z**2 / (2 * n),
            z * np.sqrt(p * (1 - p) / n + z**2 / (4 * n**2)),
        )
        low, high = np.clip(
            (centre + np.array([-reach, reach])) / (1 + z**2 / n), 0, 1
        ).round(12)
        return float(low), float(high)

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

    @cached_property
    def votes(self) -> Votes:
        """For every row, from a model that never saw it."""
        tell("Predicting every row")
        winners, shares = np.empty(len(self.y), int), np.empty(len(self.y))
        winners[self.test], shares[self.test] = self.on_test
        for train, held in self.folds(self.train):
            winners[held], shares[held] = self.predict(train, self.data.X[held])
        return Votes(winners, shares)

    def results(self) -> dict[str, np.ndarray]:
        return {
            "prediction": self.classes[self.votes.winners],
            "split": np.where(self.part == TEST, "test", "train"),
            "vote_share": self.votes.shares.round(4),
        }

    def giveaways(self) -> list[str]:
        """The categories that are the target under other names."""
        found = []
        for name in self.data.levels:
            values = self.data.X[:, self.data.features.index(name)]
            pairs = np.unique((values * len(self.classes) + self.y)[~np.isnan(values)])
            if (
                len(pairs)
                == len(np.unique(pairs // len(self.classes)))
                == len(self.classes)
            ):
                found.append(name)
        return found


class Prediction:
    """The classes of new rows, by the study's k and all of its labelled rows."""

    def __init__(self, study: Classification, table: Table) -> None:
        self.study, self.classes = study, study.classes
        self.data = select_alike(table, study.data)

    @cached_property
    def votes(self) -> Votes:
        return self.study.predict(np.arange(len(self.study.y)), self.data.X)

    @property
    def labels(self) -> Labels:
        return self.classes[self.votes.winners]

    def results(self) -> dict[str, np.ndarray]:
        return {"prediction": self.labels, "vote_share": self.votes.shares.round(4)}
