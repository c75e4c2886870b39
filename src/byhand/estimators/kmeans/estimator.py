"""K-Means behind scikit-learn's estimator API."""

from math import ceil
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike
from sklearn import base
from sklearn.utils import check_random_state

from ...arrays import Indices, Points, Values
from .. import validation
from ..distances import pairwise
from ..kernels import kernel
from ..simd import WIDTH
from ..threads import share
from ..validation import as_array, as_points, check_count, in_range
from .assignment import Data, errors, nearest
from .lloyd import lloyd
from .origin import recentre
from .search import BATCHES, by_wss, find_start, searches_needed

LIGHTEST = 1e-150  # of the heaviest weight; a lighter one's products could underflow


@kernel
def agree(centres: Points, origin: Values, public: Points) -> bool:
    """Say whether the public centres are still the private ones plus the origin."""
    same = True
    for c in range(len(centres)):
        for j in range(len(origin)):
            same &= centres[c, j] + origin[j] == public[c, j]
    return same


def rows_that_count(points: Points, weights: Values, k: int) -> tuple[Points, Values]:
    """Return the rows of weight above zero, with weights scaled to at most 1.

    That scale keeps the weights' products with the points from overflowing.
    """
    count = np.count_nonzero(weights)
    if count < k:
        why = " Rows of weight zero do not count." if count < len(points) else ""
        raise ValueError(f"n_samples={count} should be >= n_clusters={k}.{why}")
    if count < len(points):
        in_range(points)  # `recentre` will check only the rows that are kept.
        points = points[weights > 0]
        weights = weights[weights > 0]
    return points, np.maximum(weights / weights.max(), LIGHTEST)


def as_generator(random_state: Any) -> Generator:
    """Make a generator from anything that scikit-learn takes as a `random_state`."""
    if isinstance(random_state, Integral):  # A RandomState is slow to make from a seed.
        return np.random.default_rng(int(random_state))
    seed = check_random_state(random_state).randint(2**31 - 1)
    return np.random.default_rng(seed)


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
        How many times to do all that, keeping the best. "auto" is once, or three
        times on many rows of flags or ratings.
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
        """Find the clusters. A row of weight zero gets a label, but moves no centre."""
        k = check_count("n_clusters", self.n_clusters)
        max_iter = check_count("max_iter", self.max_iter)
        if not (isinstance(self.tol, Real) and 0 <= float(self.tol) < np.inf):
            raise ValueError(f"tol must be a number from 0 up, not {self.tol!r}.")
        points = as_array(X)
        weights = validation.as_weights(sample_weight, len(points))
        kept_points, scaled_weights = rows_that_count(points, weights, k)
        data, variance = recentre(kept_points, scaled_weights)

        tol = self.tol * variance
        momentum = isinstance(self.init, str)  # A given start gets the plain algorithm.
        starts = self._starts(data, k)
        fits = (lloyd(data, start, max_iter, tol, momentum) for start in starts)
        best = min(fits, key=by_wss)

        labels = best.labels.view(np.int32)
        if len(kept_points) < len(points):
            labels = nearest(points, data.origin, data.pivot, best.centres).labels
        inertia = best.wss
        if sample_weight is not None:  # The fit's own WSS has the scaled weights.
            as_given = data._replace(X=points, weights=weights)
            inertia = float(errors(as_given, best.centres, labels).sum())

        validation.record_columns(self, X)
        # Far from zero, these two hold more digits than their sum can.
        self._origin: Values = data.origin
        self._centres: Points = best.centres
        self.cluster_centers_: Points = best.centres + data.origin
        self.inertia_: float = inertia
        self.labels_: Indices = labels
        self.n_iter_ = best.n_iter
        self._n_features_out = k
        return self

    def _starts(self, data: Data, k: int) -> list[Points]:
        """Return the starting centres of each run, measured from the data's origin."""
        wanted = searches_needed(data.X, k) if self.n_init == "auto" else self.n_init
        n_init = check_count("n_init", wanted)
        if isinstance(self.init, str) or callable(self.init):
            validation.check_choice("init", self.init, BATCHES)  # It refuses callables.
            rng = as_generator(self.random_state)
            return [find_start(data, k, self.init, rng) for _ in range(n_init)]
        start = as_points(self.init, fitting=False)
        if start.shape != (k, data.X.shape[1]):
            raise ValueError(f"The shape of init is {start.shape}, not (k, features).")
        return [start - data.origin]

    def _origin_and_centres(self) -> tuple[Values, Points]:
        """Return an origin, and the centres as measured from it.

        These are the private ones, unless the user has edited `cluster_centers_`.
        """
        public = as_array(self.cluster_centers_)
        same_shape = public.shape == self._centres.shape
        if same_shape and agree(self._centres, self._origin, public):
            return self._origin, self._centres
        features = len(self._origin)
        # The reshape raises an error if the edit has changed the number of features.
        edited = in_range(public).astype(float).reshape(len(public), features)
        return np.zeros(features), edited

    def predict(self, X: ArrayLike) -> Indices:
        """Return the nearest centre of each row. Of equally near ones, the first."""
        points = validation.as_new_rows(X, self)
        origin, centres = self._origin_and_centres()
        found = nearest(points, origin, centres[0], centres)
        if found.suspect:
            in_range(points, fitting=False)
        return found.labels

    def transform(self, X: ArrayLike) -> Points:
        """Return the distance from each row to each centre."""
        points = validation.as_new_rows(X, self)
        origin, centres = self._origin_and_centres()
        n, features = points.shape
        distances = np.empty((n, len(centres)))
        tiles = ceil(n / WIDTH)
        cycles = n * (len(centres) + 4) * (features + 16) / 12
        suspect = share(pairwise, tiles, cycles, points, origin, centres, distances)
        if suspect:
            in_range(points, fitting=False)
        return distances

    def score(self, X: ArrayLike, y: None = None, sample_weight: Any = None) -> float:
        """Return minus the WSS of X, so that higher is better."""
        points = validation.as_new_rows(X, self)
        origin, centres = self._origin_and_centres()
        weights = validation.as_weights(sample_weight, len(points))
        in_range(points, fitting=False)
        data = Data(points, weights, origin, pivot=centres[0])
        labels = nearest(points, origin, data.pivot, centres).labels
        return -float(errors(data, centres, labels).sum())
