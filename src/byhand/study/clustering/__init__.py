"""K-Means on a user's table. Each result is worked out when it is first asked for."""

from copy import deepcopy
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator, default_rng

from byhand.arrays import Indices, Labels, Points, Values
from byhand.errors import UserError
from byhand.estimators.kmeans import KMeans
from byhand.estimators.silhouette import silhouette_samples
from byhand.progress import tell
from byhand.prose import listed
from byhand.study.clustering import k_criteria
from byhand.study.clustering.groups import means
from byhand.study.clustering.k_criteria import Groups, KScores, sample_size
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


def flags(data: Selection, is_outlier: np.ndarray) -> Labels:
    """For each row in use, what was done to its values, or NaN."""
    names, gaps = np.array(data.features), np.isnan(data.X)
    words = np.full(len(gaps), np.nan, object)
    for row in np.flatnonzero((gaps | is_outlier).any(axis=1)):
        done = ("gap filled in", gaps[row]), ("outlier tamed in", is_outlier[row])
        words[row] = "; ".join(f"{a} {listed(names[b])}" for a, b in done if b.any())
    return words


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
        self.attempts: dict[tuple[int, ...], tuple[Preparation, Groups]] = {}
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

    def attempt(self, logged: list[int], spare: bool) -> tuple[Preparation, Groups]:
        if (key := (spare, *logged)) not in self.attempts:
            made = Preparation(self.data, self.order, self.standardise, logged, spare)
            found = k_criteria.find_groups(
                made, default_rng(self.seed), self.standardise
            )
            self.attempts[key] = made, found
        return self.attempts[key]

    def has_room(self, Z: Points, groups: Groups) -> bool:
        """May a small far group have a cluster, with none taken from the main rows?"""
        if groups.count == 1 or not self.asked_k:
            return groups.count > 1
        structured = k_criteria.are_correlated(Z[groups.rows], groups.labels)
        return self.asked_k >= max(groups.count, 3 if structured else 2)

    @cached_property
    def outcome(self) -> tuple[Preparation, Groups]:
        """Groups come first, since a far one looks like skew, or like outliers."""
        if not self.attempts:
            tell("Looking for separate groups")
        prepared, groups = self.attempt([], spare=True)
        logged = [
            j
            for j, name in enumerate(self.data.features)
            if self.log
            and name not in self.data.levels
            and is_skewed(self.data.X[:, j], groups.rows, groups.labels)
        ]
        if logged:
            prepared, groups = self.attempt(logged, spare=True)
        if prepared.has_far_group and not self.has_room(prepared.Z, groups):
            return self.attempt(logged, spare=False)
        return prepared, groups

    @property
    def prepared(self) -> Preparation:
        return self.outcome[0]

    @property
    def groups(self) -> Groups:
        return self.outcome[1]

    @property
    def whitening(self) -> Points | None:
        """A k that was asked for divides the prepared columns as they are."""
        return None if self.asked_k else self.groups.whitening

    def whitened(self, Z: Points) -> Points:
        return Z if self.whitening is None else Z @ self.whitening

    @cached_property
    def Z(self) -> Points:
        """The rows as K-Means sees them."""
        return self.whitened(self.prepared.Z)

    @cached_property
    def scores(self) -> KScores:
        tell("Weighing the number of clusters")
        sample = self.Z[self.prepared.core[: sample_size(self.Z)]]
        return KScores(sample, self.groups, self.asked_k, self.seed)

    @cached_property
    def chosen_k(self) -> int:
        count = self.groups.count
        return count if self.groups.settle_k else [*self.scores.ranked(count), 1][0]

    @cached_property
    def k(self) -> int:
        return int(self.asked_k or self.chosen_k)

    @cached_property
    def model(self) -> KMeans:
        """On every row until no label changes, with the largest cluster first."""
        k, Z, core = self.k, self.Z[self.order], self.Z[self.prepared.core]
        tell(f"Clustering {len(Z):,} rows at k = {k}")
        check_k(Z, k)
        if self.whitening is not None:
            start = means(self.Z[self.groups.rows], self.groups.labels)
        else:
            enough = len(np.unique(core[: sample_size(Z)], axis=0)) >= k
            start = k_criteria.centroids(core if enough else Z, k, self.seed)
        model = KMeans(k, init=start, tol=0).fit(Z)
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
    def separate(self) -> bool:
        """Are the clusters the groups, and does their number survive resampling?"""
        groups = self.groups
        if not groups.are_sure or groups.count != self.k:
            return False
        alike = k_criteria.overlaps(groups.labels, self.labels[groups.rows])
        return bool(alike.min() >= k_criteria.STABLE)

    def sample(self, rows: Indices, size: int, each: int = 3) -> Indices:
        """The first of these rows, and a few of any cluster that they would miss."""
        labels = self.labels[self.order]
        firsts = (self.order[labels == c][:each] for c in range(self.k))
        return pd.unique(np.concatenate([rows[:size], *firsts]))

    @cached_property
    def stability(self) -> Values:
        tell("Resampling")
        rows = self.sample(self.prepared.core, sample_size(self.Z), each=1)
        known_k = self.groups.known_k(self.asked_k)
        return k_criteria.stability(self.Z[rows], self.labels[rows], known_k, self.seed)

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
            rows = self.sample(batch, len(batch), each=20)
            scores[rows] = silhouette_samples(self.Z[rows], self.labels[rows])
        return scores

    def results(self) -> dict[str, np.ndarray]:
        return {
            "cluster": self.labels + 1,
            "silhouette": self.silhouettes.round(6),
            "flagged": flags(self.data, self.prepared.is_outlier),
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
        Z = self.study.whitened(self.study.prepared(self.data.X))
        return self.study.model.predict(Z) if len(Z) else np.zeros(0, int)

    def results(self) -> dict[str, np.ndarray]:
        prepared = self.study.prepared
        is_outlier = prepared.beyond_fences(prepared.rescaled(self.data.X))
        return {"cluster": self.labels + 1, "flagged": flags(self.data, is_outlier)}
