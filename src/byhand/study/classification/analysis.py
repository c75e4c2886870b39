"""KNN on a user's table, tested on rows that had no part in any choice."""

import re
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy import stats
from sklearn.metrics import confusion_matrix, roc_auc_score
from sklearn.utils import gen_batches

from byhand import KNeighborsClassifier, accuracy_by_k, leave_one_out_accuracy_by_k
from byhand.arrays import Indices, Points, Values
from byhand.errors import UserError
from byhand.progress import tell
from byhand.study.classification import splitting
from byhand.study.classification.distances import METRICS, PLAIN, SAMPLE, Distances
from byhand.tables.selection import FEWEST_PER_CLASS, Selection, select_alike
from byhand.tables.table import Table

TRIED_K, MOST_K = 30, 500
VALIDATED_ROWS, CELLS_AT_ONCE = 30_000, 2_000_000
FEWEST_TO_WEIGH = 30  # training rows
MANHATTAN_WORK = 1e10  # rows × rows × columns; no matrix product speeds it up
RARE = 0.25  # of the largest class's size
LEAK = 0.15  # the share of the baseline's errors that is left, with one feature alone
# The class that wins, its share of the vote, and the rare class's share.
VOTE = np.dtype([("winner", int), ("share", float), ("rare", float)])


def natural_order(label: str) -> tuple[str, str]:
    """So that class 2 comes before class 10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), label), label


def wilson(p: float, n: float) -> list[float]:
    """SciPy's takes whole counts, and an effective number of rows is seldom whole."""
    extra = stats.norm.ppf(0.975) ** 2 / n
    reach = np.sqrt(extra * (p * (1 - p) + extra / 4)) * np.array([-1, 1])
    return np.abs((p + extra / 2 + reach) / (1 + extra)).round(12).tolist()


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
        self.asked_subject = subject
        self.classes = np.array(sorted(set(data.y), key=natural_order), object)
        if len(self.classes) < 2:
            raise UserError(f"the target has one class, {self.classes[0]!r}.")
        number = {name: position for position, name in enumerate(self.classes)}
        self.y = y = np.array([number[name] for name in data.y])
        # Rows are sorted before they are shuffled, so that the file's order has no say.
        patterns = splitting.alike(data.X)
        rows = rng.permutation(np.lexsort((y, patterns)))
        numeric = [name not in data.levels for name in data.features]
        cases = splitting.cases(data.X[rows], y[rows], numeric)[rows.argsort()]
        self.groups, self.subject, self.parted = splitting.by_subject(
            data, subject, y, cases, rows
        )
        self.part = splitting.grouped_split(self.groups, y, rng)
        self.order = rng.permutation(np.lexsort((y, patterns, self.groups)))
        self.test = np.flatnonzero(self.part == splitting.TEST)
        self.train = self.order[self.part[self.order] != splitting.TEST]
        self.weighs = weights and standardise and len(self.train) >= FEWEST_TO_WEIGH
        if k is not None and not 1 <= k <= (most := min(len(self.train), MOST_K)):
            raise UserError(f"`k={k}` is impossible: here it must be from 1 to {most}.")
        self.majority = int(np.bincount(y[self.train]).argmax())
        self.learn = partial(Distances, data, y, self.groups, scaled=standardise)
        self.distances = self.learn(self.train)

    @property
    def repeats(self) -> int:
        """How many rows are not the first of their group."""
        return len(self.y) - int(self.groups.max()) - 1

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
        size = min(VALIDATED_ROWS, CELLS_AT_ONCE // columns)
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

    @cached_property
    def rare(self) -> int | None:
        """The rarest class that is both learned and tested, if it is rare."""
        sizes = np.bincount(self.y)
        tested = np.bincount(self.y[self.test], minlength=len(sizes))
        fit = (tested >= FEWEST_PER_CLASS) & (tested < sizes.clip(max=len(self.test)))
        rare = np.flatnonzero(fit & (sizes <= RARE * sizes.max()))
        return min(rare.tolist(), key=sizes.__getitem__, default=None)

    def predict(
        self, distances: Distances, X: Points, among: Any = slice(None)
    ) -> np.ndarray:
        """A VOTE for each row, from all the rows that taught the distances, or some."""
        train, name = distances.train[among], self.distance
        votes = np.empty(len(X), VOTE)
        model = KNeighborsClassifier(min(self.k, len(train)), metric=METRICS[name])
        model.fit(distances.points(self.data.X[train], name), self.y[train])
        widest = max(len(self.classes), len(distances.feature))
        for rows in gen_batches(len(X), CELLS_AT_ONCE // widest) if len(X) else []:
            shares = model.predict_proba(distances.points(X[rows], name))
            votes["winner"][rows] = model.classes_[shares.argmax(axis=1)]
            votes["share"][rows] = shares.max(axis=1).round(4)
            votes["rare"][rows] = (shares @ (model.classes_ == self.rare)).round(4)
        return votes

    @cached_property
    def on_test(self) -> np.ndarray:
        return self.predict(self.distances, self.data.X[self.test])

    def scored_by(self, folds: Indices) -> float:
        """The accuracy on the training sample, with each fold held out in turn."""
        rows, right = self.distances.sample, 0
        for fold in np.unique(folds[:SAMPLE]):
            held = rows[folds[:SAMPLE] == fold]
            votes = self.predict(self.distances, self.data.X[held], folds != fold)
            right += int(np.sum(votes["winner"] == self.y[held]))
        return right / len(rows)

    @cached_property
    def blocked_accuracy(self) -> float | None:
        """With whole regions held out, so that no row meets a near copy of itself."""
        X, train, points = self.data.X, self.train, self.distances.points
        if np.median(splitting.by_chance(X[self.distances.sample])) >= 1:
            return None  # as with ratings: a new row would meet its equal too
        ways = [splitting.by_region(points(X[train], self.distance), self.y[train])]
        if self.subject and self.repeats:  # one may span regions: keep it whole as well
            subjects = pd.Series(ways[0]).groupby(self.groups[train])
            ways.append(subjects.transform("first").to_numpy())
        return min((self.scored_by(f) for f in ways if np.ptp(f)), default=None)

    @cached_property
    def confusion(self) -> Indices:
        """Test rows by true class, then by predicted class."""
        truth, said = self.y[self.test], self.on_test["winner"]
        return confusion_matrix(truth, said, labels=range(len(self.classes)))

    def interval(self, among: Any = slice(None)) -> list[float]:
        """Wilson's 95% interval for the accuracy, on all the test rows or on some.

        The rows of a group tend to be right or wrong together, so they count for the
        effective number of Korn and Graubard, and at least for one row a group.
        """
        right = self.on_test["winner"][among] == self.y[self.test[among]]
        groups = np.unique(self.groups[self.test[among]], return_inverse=True)[1]
        sizes, p = np.bincount(groups), float(right.mean())
        n, free = len(right) ** 2 / float(sizes @ sizes), len(sizes) - 1
        # The jackknife's, since the usual variance is too low if group sizes differ.
        shifts = np.bincount(groups, right - p) / (len(right) - sizes).clip(min=1)
        if free and (variance := shifts @ shifts * free / len(sizes)):
            variance *= (stats.t.ppf(0.975, free) / 1.96) ** 2
            n = min(max(p * (1 - p) / variance, n), len(right))
        return wilson(p, n)

    @cached_property
    def weights(self) -> dict[str, float]:
        """Each feature's share of the distance in use, the largest first."""
        shares = self.distances.shares(self.distance).round(4).tolist()
        pairs = zip(self.data.features, shares, strict=True)
        return dict(sorted(pairs, key=lambda pair: -pair[1]))

    def leaking_features(self) -> dict[str, float]:
        """Those that alone nearly give the class, with their leave-one-out accuracy."""
        firsts = np.sort(np.unique(self.groups[self.order], return_index=True)[1])
        rows = self.order[firsts[:SAMPLE]]
        y, found = self.y[rows], {}
        baseline, ks = np.bincount(y).max() / len(y), [1, min(5, len(y) - 1)]
        X = self.distances.filled(self.data.X[rows])
        for name, values in zip(self.data.features, X.T, strict=True):
            score = leave_one_out_accuracy_by_k(values[:, None], y, ks).max()
            if 1 - score < LEAK * (1 - baseline) and len(self.data.features) > 1:
                found[name] = float(score)
        return found

    def summary(self) -> dict[str, Any]:
        truth, votes = self.y[self.test], self.on_test
        is_rare = truth == self.rare
        return {
            "rows_read": len(self.data.table),
            "rows_used": len(self.y),
            "features": self.data.features,
            "k": self.k,
            "distance": self.distance,
            "weights": self.weights,
            "classes": self.classes.tolist(),
            "accuracy": float(np.mean(truth == votes["winner"])),
            "interval": self.interval(),
            "blocked_accuracy": self.blocked_accuracy,
            "baseline": float(np.mean(truth == self.majority)),
            "auc": roc_auc_score(is_rare, votes["rare"]) if is_rare.any() else None,
        }

    def results(self) -> dict[str, np.ndarray]:
        """For every row, from a model that never saw it."""
        tell("Predicting every row")
        votes = np.empty(len(self.y), VOTE)
        votes[self.test] = self.on_test
        for distances, held in self.folds:
            votes[held] = self.predict(distances, self.data.X[held])
        return {
            "prediction": self.classes[votes["winner"]],
            "split": np.where(self.part == splitting.TEST, "test", "train"),
            "vote_share": votes["share"],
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
    def votes(self) -> np.ndarray:
        return self.study.predict(self.study.learn(self.study.order), self.data.X)

    def results(self) -> dict[str, np.ndarray]:
        labels = self.study.classes[self.votes["winner"]]
        return {"prediction": labels, "vote_share": self.votes["share"]}
