"""K-Means behind scikit-learn's estimator API."""

from numbers import Integral, Real
from typing import Any, Self

import numpy as np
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

LIGHTEST = 1e-150  # of the heaviest weight, or its products with X could underflow


@kernel
def agree(centres: Points, origin: Values, public: Points) -> bool:
    same = True
    for c in range(len(centres)):
        for j in range(len(origin)):
            same &= centres[c, j] + origin[j] == public[c, j]
    return same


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
        """Find the clusters. A row of weight zero gets a label and has no say."""
        k = check_count("n_clusters", self.n_clusters)
        max_iter = check_count("max_iter", self.max_iter)
        if not (isinstance(self.tol, Real) and 0 <= float(self.tol) < np.inf):
            raise ValueError(f"tol must be a number from 0 up, not {self.tol!r}.")
        points = as_array(X)
        weights = validation.as_weights(sample_weight, len(points))
        if (count := np.count_nonzero(weights)) < k:
            why = " Rows of weight zero do not count." if count < len(points) else ""
            raise ValueError(f"n_samples={count} should be >= n_clusters={k}.{why}")
        used: Any = slice(None)
        if count < len(points):  # `recentre` checks the range of the others
            points, used = in_range(points), weights > 0
        scaled = weights[used] / weights.max()  # so that no product with one overflows
        data, variance = recentre(points[used], np.maximum(scaled, LIGHTEST))
        settings = max_iter, self.tol * variance, isinstance(self.init, str)
        fits = (lloyd(data, start, *settings) for start in self._starts(data, k))
        best = min(fits, key=by_wss)
        labels = best.labels.view(np.int32)
        if count < len(points):
            labels, *_ = nearest(points, data.origin, data.pivot, best.centres)
        validation.record_columns(self, X)
        self._origin: Values = data.origin
        self._centres: Points = best.centres
        self.cluster_centers_: Points = best.centres + data.origin
        self.inertia_: float = best.wss
        if sample_weight is not None:  # the fit saw them scaled, the lightest raised
            given = data._replace(X=points, weights=weights)
            self.inertia_ = float(errors(given, best.centres, labels).sum())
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

    def _with_centres(self, X: ArrayLike) -> tuple[Points, Values, Points]:
        """The points, their range unchecked; an origin; and the centres from there."""
        points = validation.as_new_rows(X, self)
        public = as_array(self.cluster_centers_)
        origin, centres = self._origin, self._centres
        # The stored centres have more digits, but the user may have edited the public.
        if public.shape == centres.shape and agree(centres, origin, public):
            return points, origin, centres
        edited = in_range(public).astype(float).reshape(len(public), len(origin))
        return points, np.zeros(len(origin)), edited

    def predict(self, X: ArrayLike) -> Indices:
        """The nearest centre of each row. Of equally near ones, the first."""
        points, origin, centres = self._with_centres(X)
        labels, _, suspect = nearest(points, origin, centres[0], centres)
        if suspect:
            in_range(points, fitting=False)
        return labels

    def transform(self, X: ArrayLike) -> Points:
        """The distance from each row to each centre."""
        points, origin, centres = self._with_centres(X)
        (n, d), distances = points.shape, np.empty((len(points), len(centres)))
        cycles = n * (len(centres) + 4) * (d + 16) / 12
        if share(pairwise, -(-n // WIDTH), cycles, points, origin, centres, distances):
            in_range(points, fitting=False)
        return distances

    def score(self, X: ArrayLike, y: None = None, sample_weight: Any = None) -> float:
        """Minus the WSS of X, so that higher is better."""
        points, origin, centres = self._with_centres(X)
        weights = validation.as_weights(sample_weight, len(points))
        data = Data(in_range(points, fitting=False), weights, origin, centres[0])
        labels, *_ = nearest(points, origin, data.pivot, centres)
        return -float(errors(data, centres, labels).sum())
