"""K-Nearest Neighbours behind scikit-learn's estimator API."""

from collections.abc import Iterable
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

WEIGHTS = ("uniform", "distance")


def as_labels(y: ArrayLike, points: Points) -> Labels:
    """Return y as a flat array, and refuse it unless it has a class for each point."""
    labels = np.asarray(y)
    # Booleans, whole numbers and words would pass scikit-learn's slow checks anyway.
    if labels.shape == (len(points),) and labels.dtype.kind in "biuU":
        return labels
    labels = column_or_1d(y, warn=True)
    check_consistent_length(points, labels)
    assert_all_finite(labels, input_name="y")
    check_classification_targets(labels)
    return labels


def numbered(labels: Labels) -> tuple[Labels, Indices]:
    """Return the classes, and each label's place among them.

    `np.unique` gives the same, but takes far longer.
    """
    ordered = np.sort(labels)
    is_new = ordered[1:] != ordered[:-1]
    classes = np.concatenate([ordered[:1], ordered[1:][is_new]])
    are_integers = classes.dtype.kind == "i"
    if are_integers and classes[0] == 0 and classes[-1] == len(classes) - 1:
        return classes, labels  # The labels already count from 0.
    return classes, classes.searchsorted(labels)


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
        points = as_array(X)
        classes, class_of_row = numbered(as_labels(y, points))
        index = Index(points, class_of_row, IS_MANHATTAN[self.metric])
        validation.record_columns(self, X)
        self._index = index
        self.classes_ = classes
        self.n_samples_fit_ = len(points)
        return self

    def _queries(self, X: ArrayLike | None, ks: Iterable[int]) -> Points | None:
        """Check the queries and each k, and return the queries as an array or None."""
        if X is None:
            check_is_fitted(self)
            self._check_ks(ks, most=self.n_samples_fit_ - 1)
            return None
        queries = validation.as_new_rows(X, self)
        self._check_ks(ks, most=self.n_samples_fit_)
        return validation.in_range(queries, fitting=False)

    def _check_ks(self, ks: Iterable[int], most: int) -> None:
        """Refuse any number of neighbours that the training set cannot supply."""
        for k in ks:
            if not (validation.is_whole_number(k) and 1 <= k <= most):
                raise ValueError(
                    f"n_neighbors = {k} is impossible: give a whole number from 1 to "
                    f"{most}, as n_samples_fit = {self.n_samples_fit_}."
                )

    def _vote(
        self, X: ArrayLike | None, ks: list[int], with_shares: bool = False
    ) -> Ballot:
        """Hold each query's vote at each of the ks, which must be in rising order."""
        queries = self._queries(X, ks)
        check_choice("weights", self.weights, WEIGHTS)
        by_distance = self.weights == "distance"
        return self._index.vote(queries, ks, by_distance, with_shares)

    def predict(self, X: ArrayLike | None) -> Labels:
        """Return the class of each row."""
        winners = self._vote(X, [self.n_neighbors]).winners
        return self.classes_[winners[:, 0]]

    def predict_proba(self, X: ArrayLike | None) -> Points:
        """Return each class's share of the vote, in the order of `classes_`.

        The winner of a tied vote is raised by one unit in the last place, so that the
        largest share always names the predicted class.
        """
        return self._vote(X, [self.n_neighbors], with_shares=True).shares

    def kneighbors(
        self,
        X: ArrayLike | None = None,
        n_neighbors: int | None = None,
        return_distance: bool = True,
    ) -> tuple[Points, Indices] | Indices:
        """Return the nearest rows' distances and ids. A tie goes to the earlier row."""
        k = self.n_neighbors if n_neighbors is None else n_neighbors
        queries = self._queries(X, [k])
        distances, rows = self._index.nearest(queries, int(k))
        return (distances, rows) if return_distance else rows

    def __getstate__(self) -> dict[str, Any]:
        """Pickle plain arrays, so that no pickle depends on how the index is built."""
        state = dict(super().__getstate__())
        if "_index" in state:
            index = state.pop("_index")
            state["_training"] = (index.X, index.classes, index.manhattan)
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Make a new index from the pickled training set."""
        if "_training" in state:
            X, classes, manhattan = state.pop("_training")
            state["_index"] = Index(as_array(X), np.array(classes), manhattan)
        super().__setstate__(state)


def accuracies(model: Any, X: Any, y: ArrayLike, ks: Iterable[int]) -> Values:
    """Return a fitted model's share of right answers at each k, in the order given."""
    ks = list(ks)
    truth = column_or_1d(y)
    if not ks:
        raise ValueError("ks is empty: give at least one number of neighbours.")
    rising = sorted(set(ks))
    ballot = model._vote(X, rising)
    winners = ballot.winners[:, np.searchsorted(rising, ks)]
    # This call is made only to refuse labels of the wrong length or kind.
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
    """Return the share of the test set predicted rightly at each k, from one search."""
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
    """Return, for each k, the share of rows predicted rightly from all the others."""
    model = KNeighborsClassifier(weights=weights, metric=metric).fit(X, y)
    return accuracies(model, None, y, ks)
