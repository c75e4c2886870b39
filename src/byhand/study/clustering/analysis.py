"""Clusters a user's table. Each result is worked out when it is first asked for.

The steps, in the order in which they depend on each other:

1. `preparation` turns the features into coordinates.
2. `searches` looks for groups in resamples, with `groups` and `valleys`.
   `attempts` repeats these two steps until the preparation suits the groups.
3. If the searches do not agree on a number of groups, `k_criteria` chooses k.
4. `fitting` runs K-Means, and tests how stable its clusters are.
5. `profiles` finds what sets each cluster apart.

Throughout, a "group" is what valleys enclose, and a "cluster" is what K-Means gives.
X holds rows as they are in the table, and Z holds them as coordinates.
"""

from copy import deepcopy
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator

from byhand.arrays import Indices, Points, Values
from byhand.errors import UserError
from byhand.estimators.kmeans import KMeans
from byhand.estimators.silhouette import silhouette_samples
from byhand.progress import tell
from byhand.study.clustering.attempts import Attempts
from byhand.study.clustering.fitting import k_means, sample_size, stability
from byhand.study.clustering.groups import count_distinct, means
from byhand.study.clustering.k_criteria import MOST_CLUSTERS, KScores, silhouette_peak
from byhand.study.clustering.preparation import Preparation, flags
from byhand.study.clustering.searches import AGREEING, Groups, without_copies
from byhand.tables.selection import Selection, select_alike
from byhand.tables.table import Table

SILHOUETTE_WORK = 2e10  # rows × rows compared × (features + the cost of a root)
# Nothing is claimed of clusters that all have fewer rows than this. A handful of points
# falls into the same clusters every time.
FEWEST_ROWS = 10


def check_k(Z: Points, k: int) -> None:
    """Raise an error if these rows cannot be divided into k clusters."""
    most = min(len(Z) - 1, MOST_CLUSTERS)
    if not 1 <= k <= most:
        raise UserError(
            f"`k={k}` is impossible: with {len(Z):,} rows in use, "
            f"it must be from 1 to {most}."
        )
    # The first rows nearly always settle it, which saves sorting them all.
    if count_distinct(Z[:1000]) >= k:
        return
    distinct = count_distinct(Z)
    if distinct < k:
        raise UserError(f"`k={k}` is impossible: only {distinct} distinct rows exist.")


class Clustering:
    """K-Means on a table, with the evidence for its k and on its clusters."""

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
        self.data = data
        self.asked_k = k
        self.standardise = standardise
        self.log = log and standardise
        self.rng = deepcopy(rng)  # as it was given, for `at`
        # Every step takes the rows sorted and then shuffled. So the file's own order
        # has no say, and the first this many rows are a random sample.
        self.order = rng.permutation(np.lexsort(data.X.T))
        # Every step starts from this seed, so none depends on which others have run.
        self.seed = int(rng.integers(2**31))
        self.attempts = Attempts(data, self.order, standardise, self.seed)

    def at(self, k: int) -> "Clustering":
        """Return the study that asking for this k would give."""
        other = Clustering(self.data, k, self.standardise, deepcopy(self.rng), self.log)
        other.attempts = self.attempts
        return other

    def in_table_order(self, shuffled: np.ndarray) -> np.ndarray:
        """Put values that follow `order` back into the order of the table."""
        return shuffled[np.argsort(self.order)]

    @cached_property
    def groups(self) -> Groups:
        """Return the groups, together with the preparation that suits them."""
        return self.attempts.best(self.asked_k, self.log)

    @property
    def prepared(self) -> Preparation:
        """Return the preparation that is in use."""
        return self.groups.prepared

    @property
    def whitening(self) -> Points | None:
        """Return the whitening matrix, if any. A k that was asked for gets none."""
        return None if self.asked_k else self.groups.whitening

    def placed(self, X: Points) -> Points:
        """Return rows as K-Means sees them."""
        Z = self.prepared(X)
        return Z if self.whitening is None else Z @ self.whitening

    def unwhitened(self, Z: Points) -> Points:
        """Undo any whitening, so that each column is one prepared feature again."""
        return Z if self.whitening is None else Z @ np.linalg.inv(self.whitening)

    @cached_property
    def Z(self) -> Points:
        """Return all the rows in use, as K-Means sees them."""
        return self.in_table_order(self.placed(self.data.X[self.order]))

    @cached_property
    def scores(self) -> KScores:
        """Return the WSS and the silhouette at each k that is worth a look."""
        tell("Weighing the number of clusters")
        sample = self.Z[self.order[: sample_size(self.Z)]]
        suggested = self.groups.counts
        if self.groups.usual.count == 1:
            peak = silhouette_peak(sample[without_copies(sample)], self.seed)
            if peak:
                suggested = [*suggested, peak - 1, peak, peak + 1]
        return KScores(sample, suggested, self.asked_k, self.seed)

    @cached_property
    def chosen_k(self) -> int:
        """Return the k that the data gives, whether or not another was asked for."""
        if self.groups.usual.count > 1:
            return self.groups.usual.count
        ranked = self.scores.ranked()
        return ranked[0] if ranked else 1

    @cached_property
    def k(self) -> int:
        """Return the number of clusters."""
        return int(self.asked_k or self.chosen_k)

    @cached_property
    def model(self) -> KMeans:
        """Return K-Means, run on every row until no label changes."""
        k = self.k
        Z = self.Z[self.order]
        tell(f"Clustering {len(Z):,} rows at k = {k}")
        check_k(Z, k)
        if self.whitening is None:
            model = k_means(Z, k, self.seed)
        else:
            usual = self.groups.usual
            model = KMeans(k, init=means(Z[usual.rows], usual.labels), tol=0).fit(Z)
        # One more fit numbers the clusters by size. The first coordinate breaks ties.
        sizes = np.bincount(model.labels_)
        largest_first = np.lexsort((model.cluster_centers_[:, 0], -sizes))
        model = KMeans(k, init=model.cluster_centers_[largest_first], tol=0).fit(Z)
        model.labels_ = self.in_table_order(model.labels_)
        return model

    @property
    def labels(self) -> Indices:
        """Return each row's cluster, from 0, which is the largest."""
        return self.model.labels_

    @property
    def sizes(self) -> list[int]:
        """Return the number of rows in each cluster."""
        return np.bincount(self.labels).tolist()

    @cached_property
    def distinct_sizes(self) -> Indices:
        """Count the rows in each cluster, with rows that are equal counted once."""
        is_repeat = pd.DataFrame(self.data.X).duplicated().to_numpy()
        return np.bincount(self.labels[~is_repeat], minlength=self.k)

    @cached_property
    def support(self) -> int:
        """Count the searches in which the groups are these clusters."""
        labels = self.labels[self.order]
        as_many = (one for one in self.groups.searches if one.count == self.k)
        return sum(one.matches(labels[one.rows]) for one in as_many)

    @cached_property
    def times_apart(self) -> Indices:
        """Count for each cluster the searches in which valleys set it apart."""
        labels = self.labels[self.order]
        times = np.zeros(self.k, int)
        for one in self.groups.searches:
            if one.count > 1:
                times[one.set_apart(labels[one.rows])] += 1
        return times

    @property
    def separate(self) -> bool:
        """Tell whether the clusters are groups, which nearly every search finds."""
        if self.k == 1 or self.k != self.groups.usual.count or self.groups.spikes:
            return False
        if max(self.sizes) < FEWEST_ROWS:
            return False
        return self.support >= AGREEING * len(self.groups.searches)

    def sample(self, rows: Indices, each: int = 3) -> Indices:
        """Return these rows, and a few of each cluster in case they miss one."""
        labels = self.labels[self.order]
        firsts = (self.order[labels == c][:each] for c in range(self.k))
        return pd.unique(np.concatenate([rows, *firsts]))

    @cached_property
    def stability(self) -> Values:
        """Return for each cluster how well it comes back in resamples, up to 1."""
        tell("Resampling")
        rows = self.sample(self.order[: sample_size(self.Z)], each=1)
        return stability(self.Z[rows], self.labels[rows], self.seed)

    @property
    def batches(self) -> int:
        """Return the number of parts in which silhouettes are measured. 1 is exact."""
        n, d = self.Z.shape
        return int(np.ceil(n * n * (d + 8) / SILHOUETTE_WORK))

    @cached_property
    def silhouettes(self) -> Values:
        """Return each row's silhouette, or NaN if there is only one cluster."""
        tell("Measuring silhouettes")
        scores = np.full(len(self.Z), np.nan)
        if self.k == 1:
            return scores
        for batch in np.array_split(self.order, self.batches):
            rows = self.sample(batch, each=20)
            scores[rows] = silhouette_samples(self.Z[rows], self.labels[rows])
        return scores

    def results(self) -> dict[str, np.ndarray]:
        """Return the columns that are added to the table's rows."""
        return {
            "cluster": self.labels + 1,
            "silhouette": self.silhouettes.round(6),
            "flagged": flags(self.prepared, self.data),
        }

    def summary(self) -> dict[str, Any]:
        """Return the main figures, as `--json` prints them."""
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
        self.study = study
        self.data = select_alike(table, study.data)

    @cached_property
    def labels(self) -> Indices:
        """Return each new row's cluster, from 0."""
        Z = self.study.placed(self.data.X)
        return self.study.model.predict(Z) if len(Z) else np.zeros(0, int)

    def results(self) -> dict[str, np.ndarray]:
        """Return the columns that are added to the new rows."""
        flagged = flags(self.study.prepared, self.data)
        return {"cluster": self.labels + 1, "flagged": flagged}
