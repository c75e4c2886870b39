"""K-Means behind scikit-learn's estimator API."""

from collections.abc import Iterator
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    ClusterMixin,
    TransformerMixin,
)
from sklearn.utils import check_array, check_random_state
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.validation import (
    _check_sample_weight,
    check_is_fitted,
    validate_data,
)

from byhand.arrays import Indices, Points, Values
from byhand.estimators import breathing, regrouping, seeding
from byhand.estimators.assignment import measure
from byhand.estimators.compiling import kernel
from byhand.estimators.distances import AS_POINTS, measurable, squared, typical
from byhand.estimators.lloyd import Fit, Lloyd
from byhand.estimators.threads import Crew

STARTS = {"k-means++": seeding.plus_plus_start, "random": seeding.random_start}


@kernel
def subtract(X: Points, origin: Values, shifted: Points, lost: Values) -> None:
    """X minus the origin, and for each column the total lost to rounding."""
    for i in range(len(X)):
        for j in range(len(origin)):
            x = X[i, j]
            shifted[i, j] = difference = x - origin[j]
            kept = difference - x
            lost[j] += abs((x - (difference - kept)) - (origin[j] + kept))


@kernel
def all_distances(X: Points, centres: Points, distances: Points) -> None:
    for i in range(len(X)):
        for c in range(len(centres)):
            distances[i, c] = np.sqrt(squared(X[i], centres[c]))


def recentre(X: Points) -> tuple[Points, Values]:
    """X moved near zero, in the columns where that is exact, and its old origin.

    A mean far from zero has few digits left for what matters. After this move, data
    with and without an offset are the same numbers, and get the same labels.
    """
    origin, shifted, lost = typical(X), np.empty_like(X), np.zeros(X.shape[1])
    subtract(X, origin, shifted, lost)
    if lost.all():
        return X, np.zeros_like(origin)
    if lost.any():
        origin[lost > 0] = 0
        subtract(X, origin, shifted, lost)
    return shifted, origin


class KMeans(
    ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, BaseEstimator
):
    """K-Means clustering that repairs its local minima.

    Parameters
    ----------
    n_clusters : int, default=8
    init : "k-means++", "random" or array of shape (n_clusters, n_features)
        A named start competes with a few more, and the best is repaired by breathing.
        An array gets one run of Lloyd's algorithm and nothing else.
    n_init : int or "auto", default="auto"
        How many times to do all that, keeping the best. "auto" is once.
    max_iter : int, default=300
        The most rounds in one run of Lloyd's algorithm.
    tol : float, default=1e-4
        A run stops when the centres' total squared shift is at most this share of the
        mean variance of the features. With 0 it stops only when no label changes.
    random_state : int, RandomState or None

    Attributes
    ----------
    cluster_centers_, labels_, inertia_, n_iter_ : as in scikit-learn
    """

    _parameter_constraints: ClassVar[dict] = {
        "n_clusters": [Interval(Integral, 1, None, closed="left")],
        "init": [StrOptions(set(STARTS)), "array-like"],
        "n_init": [StrOptions({"auto"}), Interval(Integral, 1, None, closed="left")],
        "max_iter": [Interval(Integral, 1, None, closed="left")],
        "tol": [Interval(Real, 0, None, closed="left")],
        "random_state": ["random_state"],
    }

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: Any = "k-means++",
        n_init: int | str = "auto",
        max_iter: int = 300,
        tol: float = 1e-4,
        random_state: Any = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: None = None, sample_weight: Any = None) -> Self:
        """Find the clusters. A row of weight zero gets a label and has no say."""
        self._validate_params()
        points = measurable(validate_data(self, X, **AS_POINTS))
        weights = checked_weights(sample_weight, points)
        # An exact change of unit, after which no product with a weight can overflow.
        unit = np.ldexp(1.0, np.frexp(weights.max())[1] - 1)
        weights = weights / unit
        used = slice(None) if weights.all() else weights > 0
        data, origin = recentre(points[used])
        if len(data) < self.n_clusters:
            raise ValueError(
                f"n_samples={len(data)} should be >= n_clusters={self.n_clusters}."
                + " Rows of weight zero do not count." * (len(data) < len(points))
            )
        with Crew(data.size * int(self.n_clusters)) as crew:
            fits = self._fits(data, weights[used], origin, crew)
            best = min(fits, key=lambda fit: fit.wss)
        self._origin, self._centres = origin, best.centres
        self.cluster_centers_ = best.centres + origin
        self.inertia_, self.n_iter_ = best.wss * float(unit), best.n_iter
        self.labels_ = best.labels if weights.all() else self.predict(X)
        self._n_features_out = self.n_clusters
        return self

    def _fits(
        self, X: Points, weights: Values, origin: Values, crew: Crew
    ) -> Iterator[Fit]:
        negligible = 0.0
        if self.tol:  # the WSS of a single cluster is the total variance
            whole = Lloyd(X, weights, X[:1], crew).run(1, 0)
            negligible = self.tol * whole.wss / (weights.sum() * X.shape[1])

        def settle(start: Points) -> Fit:
            return Lloyd(X, weights, start, crew).run(self.max_iter, negligible)

        if not isinstance(self.init, str):
            start = measurable(check_array(self.init, **AS_POINTS), reference=False)
            if start.shape != (self.n_clusters, X.shape[1]):
                raise ValueError(
                    f"The shape of init, {start.shape}, is not clusters by features."
                )
            yield settle(start - origin)
            return
        k, rng = int(self.n_clusters), check_random_state(self.random_state)
        for _ in range(1 if self.n_init == "auto" else int(self.n_init)):
            starts = regrouping.starts(X, weights, k, rng, crew)
            starts.append(STARTS[self.init](X, weights, k, rng))
            fit = min(map(settle, starts), key=lambda fit: fit.wss)
            yield breathing.repair(X, weights, fit, settle, rng)

    def _with_centres(self, X: ArrayLike) -> tuple[Points, Points]:
        """Checked points and the centres, both measured from the fit's origin."""
        check_is_fitted(self, "cluster_centers_")
        points = measurable(validate_data(self, X, reset=False, **AS_POINTS), False)
        # The stored centres have more digits, but the user may have edited the public.
        if np.array_equal(self._centres + self._origin, self.cluster_centers_):
            return points - self._origin, np.array(self._centres)
        centres = check_array(self.cluster_centers_, **AS_POINTS)
        return points, measurable(centres.reshape(len(centres), points.shape[1]))

    def _nearest(self, X: ArrayLike) -> tuple[Indices, Values, Values]:
        points, centres = self._with_centres(X)
        with Crew(points.size * len(centres)) as crew:
            return measure(points, centres, crew)

    def predict(self, X: ArrayLike) -> Indices:
        """The nearest centre of each row. Of equally near ones, the first."""
        return self._nearest(X)[0]

    def transform(self, X: ArrayLike) -> Points:
        """The distance from each row to each centre."""
        points, centres = self._with_centres(X)
        distances = np.empty((len(points), len(centres)))
        all_distances(points, centres, distances)
        return distances

    def score(self, X: ArrayLike, y: None = None, sample_weight: Any = None) -> float:
        """Minus the WSS of X, so that higher is better."""
        errors = self._nearest(X)[1]
        return -float((errors * checked_weights(sample_weight, errors)).sum())


def checked_weights(sample_weight: Any, X: Points) -> Values:
    weights = _check_sample_weight(
        sample_weight, X, dtype=np.float64, ensure_non_negative=True
    )
    return np.require(weights, requirements=["C", "W", "A"])
