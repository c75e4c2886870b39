"""KNN on a user's table, tested on rows that had no part in any choice."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator
from scipy import stats
from sklearn.metrics import confusion_matrix, roc_auc_score

from byhand.arrays import Indices, Points, Values
from byhand.errors import UserError
from byhand.estimators.neighbours import (
    KNeighborsClassifier,
    accuracy_by_k,
    leave_one_out_accuracy_by_k,
)
from byhand.progress import tell
from byhand.prose import counted
from byhand.study.classification import splitting
from byhand.study.classification.distances import (
    METRICS,
    PLAIN,
    WEIGHED_ROWS,
    Distances,
    median,
)
from byhand.study.classification.splitting import TEST
from byhand.tables.selection import FEWEST_PER_CLASS, Selection, select_alike
from byhand.tables.table import Table

TRIED_K, MOST_K = 30, 500
VALIDATED_ROWS, VALIDATED_CELLS = 30_000, 2_000_000
FEWEST_TO_WEIGH = 30  # training rows
MANHATTAN_WORK = 1e10  # rows × rows × columns; no matrix product speeds it up
VOTES_AT_ONCE = 2_000_000  # rows × classes or columns
RARE = 0.25  # of the largest class's size
LEAK = 0.15  # the share of the baseline's errors that is left, with one feature alone


class Votes(NamedTuple):
    winners: Indices
    shares: Values  # the winner's, of all the votes


class Rare(NamedTuple):
    """The rarest class that could be learned and tested, and its votes in the test."""

    number: int
    truth: np.ndarray
    shares: Values
    auc: float


def natural_order(label: str) -> tuple[str, str]:
    """So that class 2 comes before class 10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), label), label


class Classification:
    def __init__(
        self,
        data: Selection,
        k: int | None,
        standardise: bool,
        rng: Generator,
        weights: bool = True,
        subject: str | None = None,
    ) -> None:
        assert data.y is not None
        self.data, self.asked_k, self.standardise = data, k, standardise
        self.classes = np.array(sorted(set(data.y), key=natural_order), object)
        if len(self.classes) < 2:
            raise UserError(
                f"the target {data.target!r} has one class, {self.classes[0]!r}, "
                "so there is nothing to tell apart."
            )
        number = {name: position for position, name in enumerate(self.classes)}
        self.y = np.array([number[name] for name in data.y])
        self.patterns = splitting.alike(data.X)
        self.cases = splitting.cases(data, self.y, self.patterns)
        self.groups, self.subject, self.parted = splitting.by_subject(
            data, subject, self.y, self.cases
        )
        self.part = splitting.grouped_split(self.groups, self.y, rng)
        # Sorted before they are shuffled, so that the file's order plays no part.
        self.order = rng.permutation(np.lexsort((self.y, self.patterns, self.groups)))
        self.test = np.flatnonzero(self.part == TEST)
        self.train = self.order[self.part[self.order] != TEST]
        self.weighs = weights and standardise and len(self.train) >= FEWEST_TO_WEIGH
        most = min(len(self.train), MOST_K)
        if k is not None and not 1 <= k <= most:
            raise UserError(
                f"`k={k}` is impossible: with {len(self.train):,} rows to learn from, "
                f"it must be from 1 to {most}."
            )

    def learn(self, train: Indices) -> Distances:
        return Distances(self.data, self.y, self.groups, train, self.standardise)

    @cached_property
    def distances(self) -> Distances:
        return self.learn(self.train)

    @cached_property
    def folds(self) -> list[tuple[Distances, Indices]]:
        """For each fold, what the other folds teach, and its own rows."""
        masks = (self.part[self.train] == f for f in np.unique(self.part[self.train]))
        return [(self.learn(self.train[~own]), self.train[own]) for own in masks]

    @cached_property
    def validation(self) -> dict[str, Values]:
        """For each distance, the cross-validated accuracy at k = 1, 2, and so on."""
        tell("Cross-validating k and the distance")
        X, y, columns = self.data.X, self.y, len(self.distances.feature)
        metrics = METRICS if self.weighs else {PLAIN: METRICS[PLAIN]}
        if len(y) ** 2 * columns > MANHATTAN_WORK:
            metrics = {name: m for name, m in metrics.items() if m == "euclidean"}
        size = min(VALIDATED_ROWS, VALIDATED_CELLS // columns)
        folds = [(d, d.train[:size], held[: size // 4]) for d, held in self.folds]
        self.validated = sum(len(held) for *_, held in folds)
        ks = range(1, min(TRIED_K, *(len(train) for _, train, _ in folds)) + 1)
        right = {name: np.zeros(len(ks)) for name in metrics}
        for distances, train, held in folds:
            for name, metric in metrics.items():
                A, B = (distances.points(X[rows], name) for rows in (train, held))
                shares = accuracy_by_k(A, y[train], B, y[held], ks, metric=metric)
                right[name] += np.round(shares * len(held))
        return {name: counts / self.validated for name, counts in right.items()}

    @cached_property
    def distance(self) -> str:
        """The one with the best score, at any k or else nearest the k asked for."""
        curves, k = self.validation, self.asked_k
        return max(curves, key=lambda n: curves[n][:k][-1] if k else curves[n].max())

    @cached_property
    def k(self) -> int:
        return int(self.asked_k or self.validation[self.distance].argmax() + 1)

    def vote_shares(self, distances: Distances, X: Points) -> Iterator[Points]:
        """Each class's share of the vote, for some of the rows at a time."""
        train, name = distances.train, self.distance
        model = KNeighborsClassifier(min(self.k, len(train)), metric=METRICS[name])
        model.fit(distances.points(self.data.X[train], name), self.y[train])
        step = VOTES_AT_ONCE // max(len(self.classes), len(distances.feature))
        for start in range(0, len(X), step):
            queries = distances.points(X[start : start + step], name)
            shares = np.zeros((len(queries), len(self.classes)))
            shares[:, model.classes_] = model.predict_proba(queries)
            yield shares

    def predict(self, distances: Distances, X: Points) -> Votes:
        winners, shares = [np.empty(0, int)], [np.empty(0)]
        for batch in self.vote_shares(distances, X):
            winners.append(batch.argmax(axis=1))
            shares.append(batch.max(axis=1))
        return Votes(np.concatenate(winners), np.concatenate(shares))

    @cached_property
    def on_test(self) -> Votes:
        tell(f"Testing k = {self.k} on {counted(len(self.test), 'row')}")
        return self.predict(self.distances, self.data.X[self.test])

    @cached_property
    def confusion(self) -> Indices:
        """Test rows by true class, then by predicted class."""
        numbers = range(len(self.classes))
        return confusion_matrix(self.y[self.test], self.on_test.winners, labels=numbers)

    def interval(self, rows: np.ndarray) -> tuple[float, float]:
        """Wilson's 95% interval for some test rows.

        The rows of a group tend to be right or wrong together, so they count for the
        effective number of Korn and Graubard, and at least for one row a group.
        """
        right = (self.on_test.winners == self.y[self.test])[rows]
        groups = np.unique(self.groups[self.test[rows]], return_inverse=True)[1]
        sizes, p = np.bincount(groups), float(right.mean())
        n, free = len(right) ** 2 / float(sizes @ sizes), len(sizes) - 1
        variance = ((np.bincount(groups, right - p) / len(right)) ** 2).sum()
        if free and variance:
            variance *= (1 + 1 / free) * (stats.t.ppf(0.975, free) / 1.96) ** 2
            n = min(max(p * (1 - p) / variance, n), len(right))
        trials = stats.binomtest(round(p * round(n)), round(n))
        low, high = trials.proportion_ci(method="wilson")
        return round(float(low), 12), round(float(high), 12)

    @property
    def majority(self) -> int:
        return int(np.bincount(self.y[self.train]).argmax())

    @cached_property
    def rare(self) -> Rare | None:
        sizes, tested = np.bincount(self.y), self.confusion.sum(axis=1)
        rare = (sizes <= RARE * sizes.max()) & (
            tested < np.minimum(sizes, len(self.test))
        )
        (numbers,) = (rare & (tested >= FEWEST_PER_CLASS)).nonzero()
        if not len(numbers):
            return None
        number = numbers[sizes[numbers].argmin()]
        batches = self.vote_shares(self.distances, self.data.X[self.test])
        shares = np.concatenate([batch[:, number] for batch in batches]).round(12)
        truth = self.y[self.test] == number
        return Rare(number, truth, shares, float(roc_auc_score(truth, shares)))

    @cached_property
    def weights(self) -> dict[str, float]:
        """Each feature's share of the distance in use, the largest first."""
        shares = self.distances.shares(self.distance)
        order = np.argsort(-shares, kind="stable")
        return {self.data.features[j]: round(float(shares[j]), 4) for j in order}

    def leaking_features(self) -> dict[str, float]:
        """Those that alone nearly give the class, with their leave-one-out accuracy."""
        firsts = np.sort(np.unique(self.groups[self.order], return_index=True)[1])
        rows = self.order[firsts[:WEIGHED_ROWS]]
        y, found = self.y[rows], {}
        baseline, ks = np.bincount(y).max() / len(y), [1, min(5, len(y) - 1)]
        for name, values in zip(self.data.features, self.data.X[rows].T, strict=True):
            alone = np.nan_to_num(values, nan=median(values))[:, None]
            score = leave_one_out_accuracy_by_k(alone, y, ks).max()
            if 1 - score < LEAK * (1 - baseline) and len(self.data.features) > 1:
                found[name] = float(score)
        return found

    def summary(self) -> dict[str, Any]:
        return {
            "rows_read": len(self.data.table),
            "rows_used": len(self.y),
            "features": self.data.features,
            "k": self.k,
            "distance": self.distance,
            "weights": self.weights,
            "classes": self.classes.tolist(),
            "accuracy": float(np.trace(self.confusion) / len(self.test)),
            "interval": list(self.interval(np.arange(len(self.test)))),
            "baseline": float(np.mean(self.y[self.test] == self.majority)),
            "auc": self.rare.auc if self.rare else None,
        }

    @cached_property
    def votes(self) -> Votes:
        """For every row, from a model that never saw it."""
        tell("Predicting every row")
        winners, shares = np.empty(len(self.y), int), np.empty(len(self.y))
        winners[self.test], shares[self.test] = self.on_test
        for distances, held in self.folds:
            winners[held], shares[held] = self.predict(distances, self.data.X[held])
        return Votes(winners, shares)

    def results(self) -> dict[str, np.ndarray]:
        return {
            "prediction": self.classes[self.votes.winners],
            "split": np.where(self.part == TEST, "test", "train"),
            "vote_share": self.votes.shares.round(4),
        }

    @cached_property
    def set_aside(self) -> "Prediction | None":
        """For the rows that have features, but no class to learn from."""
        if self.data.used.all():
            return None
        rest = Prediction(self, self.data.table)
        X = rest.data.X[~self.data.used[rest.data.used]]
        reasons = np.where(self.data.used, "labelled", rest.data.reasons)
        rest.data = replace(rest.data, X=X, reasons=reasons)
        return rest if len(X) else None


class Prediction:
    """The classes of new rows, from all of the study's labelled rows."""

    def __init__(self, study: Classification, table: Table) -> None:
        self.study, self.data = study, select_alike(table, study.data)

    @cached_property
    def votes(self) -> Votes:
        return self.study.predict(self.study.learn(self.study.order), self.data.X)

    def results(self) -> dict[str, np.ndarray]:
        labels = self.study.classes[self.votes.winners]
        return {"prediction": labels, "vote_share": self.votes.shares.round(4)}
