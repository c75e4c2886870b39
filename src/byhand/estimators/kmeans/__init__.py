"""K-Means behind scikit-learn's estimator API."""

from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn import base
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from ...arrays import Indices, Points, Values
from .. import validation
from ..distances import EUCLIDEAN, pairwise, typical
from ..kernels import kernel, parallel_map
from ..validation import as_array, as_points, check_count, in_range
from .assignment import Data, errors, nearest
from .lloyd import lloyd, two_sum
from .search import BATCHES, by_wss, find_start, searches_needed

LIGHTEST = 1e-150  # of the heaviest weight, or its products with X could underflow


@kernel
def column_sums(X: Points, weights: Values, pivot: Values, totals: Points) -> None:
    """By column, for X - pivot: what rounding loses, the sum, the sum of squares."""
    lost, sums, squares = totals[0], totals[1], totals[2]
    for i, weight in enumerate(weights[: len(X)]):
        for j in range(len(pivot)):
            x, error = two_sum(np.float64(X[i, j]), -pivot[j])
            lost[j] += abs(error)
            sums[j] += weight * x
            squares[j] += weight * x * x


def recentre(X: Points, weights: Values) -> tuple[Data, float]:
    """X moved near zero in the columns where that is exact, and their mean variance.

    A mean far from zero has few digits left for what matters. After this move, data
    with and without an offset are the same numbers, and get the same labels.
    """
    pivot, size = typical(X), 2**17 // X.shape[1] + 1
    totals = np.zeros((-(-len(X) // size), 3, len(pivot)))  # whatever the threads

    def work(a: int, b: int) -> None:
        column_sums(X[a * size : b * size], weights[a * size :], pivot, totals[a])

    parallel_map(work, len(totals), 2 * X.size, most=1)
    means, squares = totals[:, 1:].sum(axis=0) / weights.sum()
    data = Data(X, weights, np.where(totals[:, 0].any(axis=0), 0, pivot), pivot)
    return data, max(0, (squares - means**2).sum() / len(pivot))


class KMeans(
    base.ClassNamePrefixFeaturesOutMixin,
    base.TransformerMixin,
    base.ClusterMixin,
    base.BaseEstimator,
):
    """K-Means clustering that repairs its local minima.

    Parameters
    ----------
    n_clusters : int, default=8
    init : "k-means++", "random" or array of shape (n_clusters, n_features)
        A name says how the search for a good start draws its first seeds.
        An array gets one run of Lloyd's algorithm and nothing else.
    n_init : int or "auto", default="auto"
        How many times to do all that, keeping the best. "auto" is once.
    max_iter : int, default=300
        The most rounds in one run of Lloyd's algorithm.
    tol : float, default=1e-4
        A run stops when the centres' total squared shift is at most this share of the
        mean variance of the features. With 0 it stops only when no label changes.
    random_state : int, RandomState or None

    `cluster_centers_`, `labels_`, `inertia_` and `n_iter_` are as in scikit-learn.
    """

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
        k = check_count("n_clusters", self.n_clusters)
        max_iter = check_count("max_iter", self.max_iter)
        if not (isinstance(self.tol, Real) and 0 <= float(self.tol) < np.inf):
            raise ValueError(f"tol must be a number from 0 up, not {self.tol!r}.")
        points = as_points(X, self)
        weights = validation.as_weights(sample_weight, len(points))
        if (count := np.count_nonzero(weights)) < k:
            why = " Rows of weight zero do not count." if count < len(points) else ""
            raise ValueError(f"n_samples={count} should be >= n_clusters={k}.{why}")
        used = slice(None) if count == len(points) else weights > 0
        weights /= (unit := weights.max())  # so that no product with one can overflow
        data, variance = recentre(points[used], weights[used].clip(min=LIGHTEST))
        settings = max_iter, self.tol * variance, isinstance(self.init, str)
        fits = (lloyd(data, start, *settings) for start in self._starts(data, k))
        best = min(fits, key=by_wss)
        self._origin: Values = data.origin
        self._centres: Points = best.centres
        self.cluster_centers_: Points = best.centres + data.origin
        self.inertia_: float = best.wss * float(unit)
        labels = best.labels.view(np.int32) if count == len(points) else self.predict(X)
        self.labels_: Indices = labels
        self.n_iter_, self._n_features_out = best.n_iter, k
        return self

    def _starts(self, data: Data, k: int) -> list[Points]:
        wanted = searches_needed(data.X, k) if self.n_init == "auto" else self.n_init
        n_init = check_count("n_init", wanted)
        if isinstance(self.init, str) or callable(self.init):
            validation.check_choice("init", self.init, BATCHES)
            seed = self.random_state  # a RandomState takes longer to seed than to use
            if not isinstance(seed, Integral):
                seed = check_random_state(seed).randint(2**31 - 1)
            rng = np.random.default_rng(seed)
            return [find_start(data, k, self.init, rng) for _ in range(n_init)]
        if (start := as_points(self.init, fitting=False)).shape != (k, data.X.shape[1]):
            raise ValueError(f"The shape of init is {start.shape}, not (k, features).")
        return [start - data.origin]

    def _with_centres(self, X: ArrayLike) -> tuple[Data, Points]:
        """The points, their range unchecked, and the centres from their origin."""
        check_is_fitted(self, "cluster_centers_")
        points = as_array(X, self, fitting=False)
        origin, centres = np.array(self._origin), self._centres
        # The stored centres have more digits, but the user may have edited the public.
        if not np.array_equal(centres + origin, self.cluster_centers_):
            edited = as_points(self.cluster_centers_).astype(float)
            origin, centres = 0 * origin, edited.reshape(len(edited), len(origin))
        pivot = np.where(origin, origin, centres[0])
        return Data(points, np.empty(0), origin, pivot), centres

    def predict(self, X: ArrayLike) -> Indices:
        """The nearest centre of each row. Of equally near ones, the first."""
        data, centres = self._with_centres(X)
        labels, squares = nearest(data, centres)
        if not squares.max() < validation.LARGEST:  # only then can X be out of range
            in_range(data.X, fitting=False)
        return labels

    def transform(self, X: ArrayLike) -> Points:
        """The distance from each row to each centre."""
        data, centres = self._with_centres(X)
        distances = pairwise(data.X, data.origin, centres, EUCLIDEAN)
        if not distances[:, 0].max() < validation.LARGEST / 2:
            in_range(data.X, fitting=False)
        return distances

    def score(self, X: ArrayLike, y: None = None, sample_weight: Any = None) -> float:
        """Minus the WSS of X, so that higher is better."""
        data, centres = self._with_centres(X)
        weights = validation.as_weights(sample_weight, len(data.X))
        data = data._replace(X=in_range(data.X, fitting=False), weights=weights)
        return -float(errors(data, centres, nearest(data, centres)[0]).sum())
