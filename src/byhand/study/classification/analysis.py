"""KNN on a user's table, tested on rows that had no part in any choice.

Each result is worked out when it is first asked for. The steps are:

1. `copies` and `subjects` find the rows that must stay together.
2. `splitting` puts the test rows away, and deals the others into folds.
3. `distances` learns scales and weights, and `validation` scores them at each k.
4. `intervals` and `checks` say how far the accuracy on the test rows can be trusted.
"""

import re
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.random import Generator
from sklearn.metrics import confusion_matrix, roc_auc_score
from sklearn.utils import gen_batches

from byhand import KNeighborsClassifier
from byhand.arrays import Indices, Points, Values
from byhand.errors import UserError
from byhand.progress import tell
from byhand.study.classification import checks, subjects
from byhand.study.classification.copies import group_copies, number_distinct_rows
from byhand.study.classification.distances import METRICS, PLAIN, Distances
from byhand.study.classification.intervals import FEWEST_CASES, accuracy_interval
from byhand.study.classification.splitting import TEST, grouped_split
from byhand.study.classification.validation import (
    CELLS_AT_ONCE,
    Fold,
    cross_validate,
    cut_short,
    distances_to_try,
)
from byhand.tables.selection import Selection, select_alike
from byhand.tables.table import Table

MOST_K = 500  # the largest that a user may ask for
FEWEST_TO_WEIGH = 30  # With fewer training rows, all features count alike.
RARE = 0.25  # A class is rare up to this share of the largest class's size.
# The class that wins, its share of the vote, and the rare class's share.
VOTE = np.dtype([("winner", int), ("share", float), ("rare", float)])
ALL = slice(None)


def natural_order(label: str) -> tuple[str, str]:
    """Return a key for sorting that puts class 2 before class 10."""
    padded = re.sub(r"\d+", lambda digits: digits[0].zfill(20), label)
    return padded, label


def group_rows(
    data: Selection, y: Indices, shuffled: Indices, subject: str | None
) -> subjects.Grouping:
    """Group the rows that must stay on one side of a split: copies, and a subject's."""
    place = shuffled.argsort()
    copies = group_copies(data.X[shuffled], y[shuffled])[place]
    if subject:
        return subjects.group_by_named_subject(data, subject, copies, own_groups=place)
    return subjects.group_by_identifier(data, y, copies)


class Classification:
    """Splits a table, chooses k and a distance on the training rows, and tests them.

    `y` numbers each row's class by its place in `classes`. `train` and `test` are row
    numbers in `data.X`. `part` has each row's fold, or TEST, and `groups` its group.
    """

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
        self.data = data
        self.asked_k = k
        self.asked_subject = subject
        self.standardise = standardise

        self.classes = np.array(sorted(set(data.y), key=natural_order), object)
        if len(self.classes) < 2:
            raise UserError(f"the target has one class, {self.classes[0]!r}.")
        number = {name: position for position, name in enumerate(self.classes)}
        self.y = np.array([number[name] for name in data.y])

        # Rows are sorted before they are shuffled, so that the file's order has no say.
        patterns = number_distinct_rows(data.X)
        shuffled = rng.permutation(np.lexsort((self.y, patterns)))
        grouping = group_rows(data, self.y, shuffled, subject)
        self.groups = grouping.groups
        self.subject = grouping.subject
        self.parted = grouping.parted
        self.part = grouped_split(self.groups, self.y, rng)
        # Shuffled anew, since equal rows of two subjects were in the file's order.
        self.order = rng.permutation(np.lexsort((self.y, patterns, self.groups)))
        self.test = np.flatnonzero(self.part == TEST)
        self.train = self.order[self.part[self.order] != TEST]

        most = min(len(self.train), MOST_K)
        if k is not None and not 1 <= k <= most:
            raise UserError(f"`k={k}` is impossible: here it must be from 1 to {most}.")
        self.weighs = weights and standardise and len(self.train) >= FEWEST_TO_WEIGH
        self.distances = self.learn(self.train)

    def learn(self, rows: Indices) -> Distances:
        """Learn the scales, the weights and the medians from these rows alone."""
        return Distances(self.data, self.y, self.groups, rows, self.standardise)

    @property
    def repeats(self) -> int:
        """Count the rows that are not the first of their group."""
        return len(self.y) - int(self.groups.max()) - 1

    def cases(self, rows: Indices) -> int:
        """Count the separate cases among these rows. A group of rows is one case."""
        return len(np.unique(self.groups[rows]))

    # Choosing k and the distance, on the training rows

    @cached_property
    def folds(self) -> list[tuple[Distances, Indices]]:
        """Return, for each fold, what the other folds teach, and its own rows."""
        fold_of_row = self.part[self.train]
        folds = []
        for fold in np.unique(fold_of_row):
            held = fold_of_row == fold
            folds.append((self.learn(self.train[~held]), self.train[held]))
        return folds

    @cached_property
    def sampled_folds(self) -> list[Fold]:
        """Return the folds as cross-validation uses them, cut short if long."""
        return cut_short(self.folds, columns=len(self.distances.feature))

    @property
    def validated(self) -> int:
        """Count the rows that cross-validation predicts."""
        return sum(len(fold.held) for fold in self.sampled_folds)

    @cached_property
    def validation(self) -> dict[str, Values]:
        """Return each distance's cross-validated accuracy at k = 1, 2, and so on."""
        tell("Cross-validating k and the distance")
        columns = len(self.distances.feature)
        names = distances_to_try(len(self.y), columns) if self.weighs else [PLAIN]
        return cross_validate(self.data.X, self.y, self.sampled_folds, names)

    @cached_property
    def distance(self) -> str:
        """Name the distance that scores best, at any k or nearest the k asked for."""

        def score(name: str) -> float:
            """Return the cross-validated accuracy that counts for this distance."""
            curve = self.validation[name]
            if self.asked_k:
                return curve[min(self.asked_k, len(curve)) - 1]
            return curve.max()

        return max(self.validation, key=score)

    @cached_property
    def k(self) -> int:
        """Return the k that was asked for, or else the smallest that scores best."""
        return int(self.asked_k or self.validation[self.distance].argmax() + 1)

    @cached_property
    def weights(self) -> dict[str, float]:
        """Return each feature's share of the distance in use, the largest first."""
        shares = self.distances.shares(self.distance).round(4).tolist()
        pairs = zip(self.data.features, shares, strict=True)
        return dict(sorted(pairs, key=lambda pair: -pair[1]))

    # Predicting

    def predict(self, distances: Distances, X: Points, among: Any = ALL) -> np.ndarray:
        """Return a VOTE for each row of X.

        The voters are the rows that taught `distances`, or those that `among` picks.
        """
        votes = np.empty(len(X), VOTE)
        if len(X) == 0:
            return votes
        voters = distances.train[among]
        known = distances.points(self.data.X[voters], self.distance)
        k = min(self.k, len(voters))
        model = KNeighborsClassifier(k, metric=METRICS[self.distance])
        model.fit(known, self.y[voters])

        widest = max(len(self.classes), len(distances.feature))
        for rows in gen_batches(len(X), CELLS_AT_ONCE // widest):
            shares = model.predict_proba(distances.points(X[rows], self.distance))
            votes["winner"][rows] = model.classes_[shares.argmax(axis=1)]
            votes["share"][rows] = shares.max(axis=1).round(4)
            votes["rare"][rows] = (shares @ (model.classes_ == self.rare)).round(4)
        return votes

    def results(self) -> dict[str, np.ndarray]:
        """Return the columns of rows.csv, each row from a model that never saw it."""
        tell("Predicting every row")
        votes = np.empty(len(self.y), VOTE)
        votes[self.test] = self.on_test
        for distances, held in self.folds:
            votes[held] = self.predict(distances, self.data.X[held])
        return {
            "prediction": self.classes[votes["winner"]],
            "split": np.where(self.part == TEST, "test", "train"),
            "vote_share": votes["share"],
        }

    @cached_property
    def set_aside(self) -> "Prediction | None":
        """Predict the rows that have features but no class to learn from, if any."""
        labelled = self.data.used
        if labelled.all():
            return None
        rest = Prediction(self, self.data.table)
        X = rest.data.X[~labelled[rest.data.used]]
        reasons = np.where(labelled, "labelled", rest.data.reasons)
        rest.data = replace(rest.data, X=X, reasons=reasons)
        return rest if len(X) else None

    # Scoring, on the test rows

    @cached_property
    def on_test(self) -> np.ndarray:
        """Return a VOTE for each test row, from the training rows."""
        return self.predict(self.distances, self.data.X[self.test])

    @property
    def right(self) -> np.ndarray:
        """Mark the test rows that are predicted rightly."""
        return self.on_test["winner"] == self.y[self.test]

    @property
    def accuracy(self) -> float:
        """Return the share of the test rows that are predicted rightly."""
        return float(self.right.mean())

    def interval(self, among: Any = ALL) -> list[float]:
        """Return the accuracy's 95% interval, on all the test rows or on some."""
        return accuracy_interval(self.right[among], self.groups[self.test][among])

    @cached_property
    def majority(self) -> int:
        """Return the best constant answer: the commonest class of the test rows."""
        return int(np.bincount(self.y[self.test]).argmax())

    @property
    def baseline(self) -> float:
        """Return the accuracy of the best constant answer, on the test rows."""
        return float(np.mean(self.y[self.test] == self.majority))

    @cached_property
    def confusion(self) -> Indices:
        """Count the test rows by true class, then by predicted class."""
        truth = self.y[self.test]
        predicted = self.on_test["winner"]
        return confusion_matrix(truth, predicted, labels=range(len(self.classes)))

    @cached_property
    def test_cases(self) -> Indices:
        """Count the separate test cases of each class."""
        truth = self.y[self.test]
        classes = range(len(self.classes))
        return np.array([self.cases(self.test[truth == c]) for c in classes])

    @cached_property
    def rare(self) -> int | None:
        """Return the rarest of the rare classes that have enough test cases, if any."""
        sizes = np.bincount(self.y)
        tested = np.bincount(self.y[self.test], minlength=len(sizes))
        is_rare = sizes <= RARE * sizes.max()
        is_learned = tested < sizes
        has_rivals = tested < len(self.test)
        has_cases = self.test_cases >= FEWEST_CASES
        candidates = np.flatnonzero(is_rare & is_learned & has_rivals & has_cases)
        if len(candidates) == 0:
            return None
        return int(candidates[sizes[candidates].argmin()])

    @property
    def auc(self) -> float | None:
        """Return the area under the ROC curve of the rare class's share of the vote."""
        if self.rare is None:
            return None
        return roc_auc_score(self.y[self.test] == self.rare, self.on_test["rare"])

    @cached_property
    def blocked_accuracy(self) -> float | None:
        """Return the accuracy with whole regions held out, if it can be measured."""
        return checks.blocked_accuracy(self)

    def summary(self) -> dict[str, Any]:
        """Return the main figures, as --json prints them."""
        return {
            "rows_read": len(self.data.table),
            "rows_used": len(self.y),
            "features": self.data.features,
            "k": self.k,
            "distance": self.distance,
            "weights": self.weights,
            "classes": self.classes.tolist(),
            "accuracy": self.accuracy,
            "interval": self.interval(),
            "blocked_accuracy": self.blocked_accuracy,
            "baseline": self.baseline,
            "auc": self.auc,
        }


class Prediction:
    """The classes of new rows, from all of the study's labelled rows."""

    def __init__(self, study: Classification, table: Table) -> None:
        self.study = study
        self.data = select_alike(table, study.data)

    @cached_property
    def votes(self) -> np.ndarray:
        """Return a VOTE for each new row."""
        distances = self.study.learn(self.study.order)
        return self.study.predict(distances, self.data.X)

    def results(self) -> dict[str, np.ndarray]:
        """Return the columns that predictions.csv adds."""
        labels = self.study.classes[self.votes["winner"]]
        return {"prediction": labels, "vote_share": self.votes["share"]}
