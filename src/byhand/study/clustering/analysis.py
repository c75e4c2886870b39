"""K-Means on a user's table. Each result is worked out when it is first asked for."""

from copy import deepcopy
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator

from byhand.arrays import Indices, Labels, Points, Values
from byhand.errors import UserError
from byhand.estimators.kmeans import KMeans
from byhand.estimators.silhouette import silhouette_samples
from byhand.progress import tell
from byhand.prose import listed
from byhand.study.clustering import k_criteria
from byhand.study.clustering.groups import means
from byhand.study.clustering.k_criteria import AGREEING, Groups, KScores, sample_size
from byhand.study.clustering.preparation import Preparation, is_skewed
from byhand.tables.selection import Selection, select_alike
from byhand.tables.table import Table

SILHOUETTE_WORK = 2e10  # rows × rows compared × (features + the cost of a root)


def check_k(Z: Points, k: int) -> None:
    most = min(len(Z) - 1, k_criteria.MOST_CLUSTERS)
    if not 1 <= k <= most:
        raise UserError(
            f"`k={k}` is impossible: with {len(Z):,} rows in use, "
            f"it must be from 1 to {most}."
        )
    # The first rows nearly always settle it, and save sorting them all.
    if all((distinct := len(np.unique(A, axis=0))) < k for A in (Z[:1000], Z)):
        raise UserError(f"`k={k}` is impossible: only {distinct} distinct rows exist.")


class Clustering:
    def __init__(
        self,
        data: Selection,
        k: int | None,
        standardise: bool,
        rng: Generator,
        log: bool = True,
    ) -> None:
        if k is not None:
            check_k(data.X, k)
        self.data, self.asked_k, self.standardise = data, k, standardise
        self.log, self.rng = log and standardise, deepcopy(rng)
        self.attempts: dict[tuple[int, ...], Groups] = {}
        # Every step takes the rows in this order, so the file's own has no say, and
        # the first so many are a random sample.
        self.order = rng.permutation(np.lexsort(data.X.T))
        # Every step starts from this seed, so none depends on which others have run.
        self.seed = int(rng.integers(2**31))

    def at(self, k: int) -> "Clustering":
        """What asking for this k would give."""
        other = Clustering(self.data, k, self.standardise, deepcopy(self.rng), self.log)
        other.attempts = self.attempts
        return other

    def attempt(self, logged: list[int], spare: bool) -> Groups:
        if (key := (spare, *logged)) not in self.attempts:
            tell("Looking for separate groups")
            X, scale = self.data.X[self.order], self.standardise
            made = Preparation(self.data, X, scale, logged, spare)
            self.attempts[key] = k_criteria.find_groups(made, X, self.seed, scale)
        return self.attempts[key]

    def has_room(self, found: k_criteria.Search) -> bool:
        """May a small far group have a cluster, with none taken from the main rows?"""
        if found.count == 1 or not self.asked_k:
            return found.count > 1
        structured = k_criteria.are_correlated(found.X, found.labels)
        return self.asked_k >= max(found.count, 3 if structured else 2)

    @cached_property
    def groups(self) -> Groups:
        """They are sought first, since a far one looks like skew, or like outliers."""
        found = self.attempt([], spare=True)
        rows, labels = self.order[found.usual.rows], found.usual.labels
        amounts = found.prepared.measured if self.log else []
        logged = [j for j in amounts if is_skewed(self.data.X[:, j], rows, labels)]
        found = self.attempt(logged, spare=True)
        crowded = found.prepared.has_far_group and not self.has_room(found.usual)
        return self.attempt(logged, spare=not crowded)

    @property
    def prepared(self) -> Preparation:
        return self.groups.prepared

    @property
    def whitening(self) -> Points | None:
        """A k that was asked for divides the prepared columns as they are."""
        return None if self.asked_k else self.groups.whitening

    def placed(self, X: Points) -> Points:
        """Rows as K-Means sees them."""
        Z = self.prepared(X)
        return Z if self.whitening is None else Z @ self.whitening

    def unwhitened(self, Z: Points) -> Points:
        return Z if self.whitening is None else Z @ np.linalg.inv(self.whitening)

    @cached_property
    def Z(self) -> Points:
        return self.placed(self.data.X[self.order])[np.argsort(self.order)]

    @cached_property
    def scores(self) -> KScores:
        tell("Weighing the number of clusters")
        sample = self.Z[self.order[: sample_size(self.Z)]]
        return KScores(sample, self.groups.counts, self.asked_k, self.seed)

    @cached_property
    def chosen_k(self) -> int:
        count = self.groups.usual.count
        return count if count > 1 else [*self.scores.ranked(), 1][0]

    @cached_property
    def k(self) -> int:
        return int(self.asked_k or self.chosen_k)

    @cached_property
    def model(self) -> KMeans:
        """On every row until no label changes, with the largest cluster first."""
        k, Z, usual = self.k, self.Z[self.order], self.groups.usual
        tell(f"Clustering {len(Z):,} rows at k = {k}")
        check_k(Z, k)
        if self.whitening is None:
            model = k_criteria.k_means(Z, k, self.seed)
        else:
            model = KMeans(k, init=means(Z[usual.rows], usual.labels), tol=0).fit(Z)
        rank = np.lexsort((model.cluster_centers_[:, 0], -np.bincount(model.labels_)))
        model = KMeans(k, init=model.cluster_centers_[rank], tol=0).fit(Z)
        model.labels_ = model.labels_[np.argsort(self.order)]
        return model

    @property
    def labels(self) -> Indices:
        return self.model.labels_

    @property
    def sizes(self) -> list[int]:
        return np.bincount(self.labels).tolist()

    @cached_property
    def support(self) -> int:
        """In how many resamples the groups are these clusters."""
        labels = self.labels[self.order]
        as_many = (one for one in self.groups.searches if one.count == self.k)
        return sum(one.matches(labels[one.rows]) for one in as_many)

    @property
    def separate(self) -> bool:
        settled = self.k == self.groups.usual.count > 1 and not self.groups.spikes
        return settled and self.support >= AGREEING * len(self.groups.searches)

    def sample(self, rows: Indices, each: int = 3) -> Indices:
        """These rows, and a few of each cluster, in case they miss one."""
        labels = self.labels[self.order]
        firsts = (self.order[labels == c][:each] for c in range(self.k))
        return pd.unique(np.concatenate([rows, *firsts]))

    @cached_property
    def stability(self) -> Values:
        tell("Resampling")
        rows = self.sample(self.order[: sample_size(self.Z)], each=1)
        return k_criteria.stability(self.Z[rows], self.labels[rows], self.seed)

    @property
    def batches(self) -> int:
        """Into how many random parts the rows go for their silhouettes: 1 is exact."""
        n, d = self.Z.shape
        return int(np.ceil(n * n * (d + 8) / SILHOUETTE_WORK))

    @cached_property
    def silhouettes(self) -> Values:
        scores = np.full(len(self.Z), np.nan)
        tell("Measuring silhouettes")
        for batch in np.array_split(self.order, self.batches) if self.k > 1 else []:
            rows = self.sample(batch, each=20)
            scores[rows] = silhouette_samples(self.Z[rows], self.labels[rows])
        return scores

    def flags(self, X: Points) -> Labels:
        """For each of these rows, what is done to its values, or NaN."""
        names, odd = np.array(self.data.features), self.prepared.outliers(X)
        gaps = np.isnan(self.prepared.rescaled(X))
        words = np.full(len(X), np.nan, object)
        for i in np.flatnonzero((gaps | odd).any(axis=1)):
            done = ("gap filled in", gaps[i]), ("outlier tamed in", odd[i])
            words[i] = "; ".join(f"{a} {listed(names[b])}" for a, b in done if b.any())
        return words

    def results(self) -> dict[str, np.ndarray]:
        return {
            "cluster": self.labels + 1,
            "silhouette": self.silhouettes.round(6),
            "flagged": self.flags(self.data.X),
        }

    def summary(self) -> dict[str, Any]:
        silhouette = float(self.silhouettes[self.order].mean())
        return {
            "rows_read": len(self.data.table),
            "rows_used": len(self.Z),
            "features": self.data.features,
            "k": self.k,
            "separate": self.separate,
            "wss": float(f"{self.model.inertia_:.12g}"),
            "silhouette": round(silhouette, 12) if self.k > 1 else None,
            "sizes": self.sizes,
        }


class Assignment:
    """New rows, each in the cluster of its nearest centroid."""

    def __init__(self, study: Clustering, table: Table) -> None:
        self.study, self.data = study, select_alike(table, study.data)

    @cached_property
    def labels(self) -> Indices:
        Z = self.study.placed(self.data.X)
        return self.study.model.predict(Z) if len(Z) else np.zeros(0, int)

    def results(self) -> dict[str, np.ndarray]:
        return {"cluster": self.labels + 1, "flagged": self.study.flags(self.data.X)}
