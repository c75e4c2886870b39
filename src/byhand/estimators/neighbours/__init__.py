"""K-Nearest Neighbours behind scikit-learn's estimator API."""

from collections.abc import Iterable
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import accuracy_score
from sklearn.utils import assert_all_finite, check_consistent_length
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d

from ...arrays import Indices, Labels, Points, Values
from .. import validation
from ..validation import IS_MANHATTAN, as_array, check_choice, check_count
from .index import Index
from .voting import Ballot

WEIGHTS = "uniform", "distance"


def numbered(labels: Labels) -> tuple[Labels, Indices]:
    """The classes, and each label's place among them. np.unique is far slower."""
    ordered = np.sort(labels)
    kinds = np.concatenate([ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]]])
    if kinds.dtype.kind == "i" and (kinds[0], kinds[-1]) == (0, len(kinds) - 1):
        return kinds, labels
    return kinds, kinds.searchsorted(labels)


class KNeighborsClassifier(ClassifierMixin, BaseEstimator):
    """Exact K-Nearest Neighbours. docs/estimators.md gives the rule for ties.

    Parameters
    ----------
    n_neighbors : int, default=5
    weights : "uniform" or "distance", default="uniform"
        With "distance" a vote counts 1 / distance. If any training points coincide
        with the query, they alone vote.
    metric : "euclidean" or "manhattan", default="euclidean"

    As in scikit-learn, passing None for the queries asks about each training row with
    that row left out.
    """

    def __init__(
        self,
        n_neighbors: int = 5,
        *,
        weights: str = "uniform",
        metric: str = "euclidean",
    ) -> None:
        self.n_neighbors = n_neighbors
        self.weights = weights
        self.metric = metric

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Keep a copy of the training set. It is indexed when queries repay that."""
        check_count("n_neighbors", self.n_neighbors)
        check_choice("weights", self.weights, WEIGHTS)
        check_choice("metric", self.metric, IS_MANHATTAN)
        points, labels = as_array(X), np.asarray(y)
        # Whole numbers and words would pass these checks, which are slow.
        if labels.shape != (len(points),) or labels.dtype.kind not in "biuU":
            check_consistent_length(points, labels := column_or_1d(y, warn=True))
            assert_all_finite(labels, input_name="y")
            check_classification_targets(labels)
        kinds, classes = numbered(labels)
        index = Index(points, classes, IS_MANHATTAN[self.metric])
        validation.record_columns(self, X)
        self._index, self.classes_, self.n_samples_fit_ = index, kinds, len(points)
        return self

    def _queries(self, X: ArrayLike | None, ks: Iterable[int]) -> Points | None:
        points = check_is_fitted(self) if X is None else validation.as_new_rows(X, self)
        n, most = self.n_samples_fit_, self.n_samples_fit_ - (X is None)
        for k in ks:
            if not isinstance(k, (int, Integral)) or not 1 <= k <= most:
                fix = f"give a whole number from 1 to {most}, as n_samples_fit = {n}"
                raise ValueError(f"n_neighbors = {k} is impossible: {fix}.")
        return None if X is None else validation.in_range(points, fitting=False)

    def _vote(self, X: ArrayLike | None, ks: list[int], tally: bool = False) -> Ballot:
        queries = self._queries(X, ks)
        check_choice("weights", self.weights, WEIGHTS)
        return self._index.vote(queries, ks, self.weights == "distance", tally)

    def predict(self, X: ArrayLike | None) -> Labels:
        """The class of each row."""
        winners = self._vote(X, [self.n_neighbors]).winners
        return self.classes_[winners[:, 0]]

    def predict_proba(self, X: ArrayLike | None) -> Points:
        """Each class's share of the vote, in the order of `classes_`.

        The winner of a tied vote is raised by one unit in the last place, so that the
        largest share always names the predicted class.
        """
        return self._vote(X, [self.n_neighbors], tally=True).shares

    def kneighbors(
        self,
        X: ArrayLike | None = None,
        n_neighbors: int | None = None,
        return_distance: bool = True,
    ) -> tuple[Points, Indices] | Indices:
        """The distances and row ids of the nearest rows; on a tie, the earlier."""
        k = self.n_neighbors if n_neighbors is None else n_neighbors
        queries = self._queries(X, [k])
        distances, rows = self._index.nearest(queries, int(k))
        return (distances, rows) if return_distance else rows

    def __getstate__(self) -> dict[str, Any]:
        # Plain arrays, so that a pickle does not depend on how the index is built.
        state = dict(super().__getstate__())
        if index := state.pop("_index", None):
            state["_training"] = index.X, index.classes, index.manhattan
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "_training" in state:
            X, classes, manhattan = state.pop("_training")
            state["_index"] = Index(as_array(X), np.array(classes), manhattan)
        super().__setstate__(state)


def accuracies(model: Any, X: Any, y: ArrayLike, ks: Iterable[int]) -> Values:
    ks, truth = list(ks), column_or_1d(y)
    if not ks:
        raise ValueError("ks is empty: give at least one number of neighbours.")
    rising = sorted(set(ks))
    winners = model._vote(X, rising).winners[:, np.searchsorted(rising, ks)]
    # scikit-learn's scorer refuses labels of the wrong length or kind.
    accuracy_score(truth, model.classes_[winners[:, 0]])
    return np.array([np.mean(model.classes_[column] == truth) for column in winners.T])


def accuracy_by_k(
    X_train: ArrayLike,
    y_train: ArrayLike,
    X_test: ArrayLike,
    y_test: ArrayLike,
    ks: Iterable[int],
    *,
    weights: str = "uniform",
    metric: str = "euclidean",
) -> Values:
    """The share of the test set predicted rightly at each k, from one search."""
    model = KNeighborsClassifier(weights=weights, metric=metric).fit(X_train, y_train)
    return accuracies(model, X_test, y_test, ks)


def leave_one_out_accuracy_by_k(
    X: ArrayLike,
    y: ArrayLike,
    ks: Iterable[int],
    *,
    weights: str = "uniform",
    metric: str = "euclidean",
) -> Values:
    """At each k, the share of rows predicted rightly from all the other rows."""
    model = KNeighborsClassifier(weights=weights, metric=metric).fit(X, y)
    return accuracies(model, None, y, ks)
