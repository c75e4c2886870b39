"""K-Means on a user's table. Each result is worked out when it is first asked for."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.optimize import linear_sum_assignment

from byhand.arrays import Indices, Points, Values
from byhand.errors import UserError
from byhand.estimators.kmeans import KMeans
from byhand.estimators.silhouette import silhouette_samples
from byhand.progress import tell
from byhand.study.classification.repeats import originals
from byhand.study.clustering import division
from byhand.study.clustering.groups import means, renumbered, whitening
from byhand.study.clustering.k_criteria import Evidence
from byhand.study.clustering.sampling import sample, seed_from, some_of_each
from byhand.study.clustering.valleys import unrounded
from byhand.tables.selection import Selection

MOST_CLUSTERS = 100
JUDGED_ROWS, JUDGED_CELLS = 4000, 100_000
PLOTTED_ROWS = 1500
SILHOUETTE_WORK = 2e11  # rows × rows compared × (features + the cost of a root)
RESAMPLES, MOST_ROUNDS = 20, 12


class Step(NamedTuple):
    kind: str
    centroids: Points
    labels: Indices
    wss: float


def check_k(X: Points, k: int) -> None:
    most = min(len(X) - 1, MOST_CLUSTERS)
    if not 1 <= k <= most:
        raise UserError(
            f"`k={k}` is impossible: with {len(X):,} rows in use, "
            f"it must be from 1 to {most}."
        )
    # The first rows nearly always settle it, and save sorting them all.
    if all((distinct := len(np.unique(A, axis=0))) < k for A in (X[:JUDGED_ROWS], X)):
        raise UserError(f"`k={k}` is impossible: only {distinct} distinct rows exist.")


class Clustering:
    def __init__(
        self, data: Selection, k: int | None, standardise: bool, rng: Generator
    ) -> None:
        if k is not None:
            check_k(data.X, k)
        self.data, self.asked_k, self.standardise = data, k, standardise
        X = data.X
        self.scaled = (X - X.mean(axis=0)) / X.std(axis=0) if standardise else X
        # A stream for each result, so that none depends on which others were asked for.
        names = "judges", "fit", "silhouettes", "stability", "plot", "steps", "groups"
        self.rng = dict(zip(names, rng.spawn(len(names)), strict=True))
        self.sample_size = min(JUDGED_ROWS, max(300, JUDGED_CELLS // X.shape[1]))
        self.judged = sample(len(X), self.sample_size, self.rng["judges"])
        if not np.ptp(X[self.judged], axis=0).any():  # it drew one point, many times
            self.judged = np.union1d(self.judged, [X[:, 0].argmin(), X[:, 0].argmax()])
        self.judged = self.judged[originals(X[self.judged])]

    @cached_property
    def blurred(self) -> Points:
        """The judged rows, as valleys are looked for in them."""
        rng = self.rng["groups"]
        return np.column_stack([unrounded(c, rng) for c in self.scaled[self.judged].T])

    @cached_property
    def groups(self) -> Indices:
        """The separate group of each judged row."""
        tell("Looking for separate groups")
        return division.separate_groups(self.blurred, self.rng["groups"])

    @property
    def group_count(self) -> int:
        return int(self.groups.max()) + 1

    @cached_property
    def evidence(self) -> Evidence:
        tell("Weighing the number of clusters")
        return Evidence(self.scaled[self.judged], self.rng["judges"])

    @cached_property
    def choice(self) -> tuple[int, str]:
        """The k that the data gives, and the criterion that gave it."""
        k, criterion = division.choose_k(self.evidence, self.blurred, self.groups)
        return min(k, MOST_CLUSTERS), criterion

    @cached_property
    def k(self) -> int:
        return int(self.asked_k or self.choice[0])

    @cached_property
    def start(self) -> tuple[Points | None, Points]:
        """Any whitening that K-Means needs to follow the groups, and centroids."""
        X, k = self.scaled, self.k
        tell(f"Clustering {len(X):,} rows at k = {k}")
        repeats, seed = 5 if X.size < JUDGED_CELLS else 1, seed_from(self.rng["fit"])
        plain = KMeans(k, n_init=repeats, random_state=seed).fit(X)
        if k == 1 or k != self.group_count:
            return None, plain.cluster_centers_
        judged, groups = X[self.judged], self.groups
        stretch = whitening(self.blurred, groups)
        if not division.misplaces(judged @ stretch, groups, plain.labels_[self.judged]):
            return None, plain.cluster_centers_
        Z = judged @ stretch if self.standardise else judged
        if not division.follows(Z, groups):
            return None, plain.cluster_centers_
        return stretch if self.standardise else None, means(Z, groups)

    @property
    def whitening(self) -> Points | None:
        return self.start[0]

    @cached_property
    def Z(self) -> Points:
        """The rows as K-Means sees them."""
        return self.scaled if self.whitening is None else self.scaled @ self.whitening

    @cached_property
    def model(self) -> KMeans:
        """Fitted to every row until no label changes, the largest cluster first."""
        found = KMeans(self.k, init=self.start[1], tol=0).fit(self.Z)
        order = np.lexsort((found.cluster_centers_[:, 0], -np.bincount(found.labels_)))
        return KMeans(self.k, init=found.cluster_centers_[order], tol=0).fit(self.Z)

    @cached_property
    def separate(self) -> bool:
        labels, stretch = renumbered(self.labels[self.judged]), self.whitening
        X = self.blurred if stretch is None else self.blurred @ stretch
        return labels.max() + 1 == self.k and division.are_separate(X, labels)

    @cached_property
    def wss(self) -> float:
        """Before any whitening, like the silhouettes, so that it compares across k."""
        if self.whitening is None:
            return self.model.inertia_
        inside = self.scaled - means(self.scaled, self.labels)[self.labels]
        return float((inside**2).sum())

    @property
    def labels(self) -> Indices:
        return self.model.labels_

    @property
    def sizes(self) -> list[int]:
        return np.bincount(self.labels).tolist()

    @property
    def batches(self) -> int:
        """Into how many random parts the rows go for their silhouettes: 1 is exact."""
        n, d = self.Z.shape
        return int(np.ceil(n * n * (d + 8) / SILHOUETTE_WORK))

    @cached_property
    def silhouettes(self) -> Values | None:
        if self.k == 1:
            return None
        rng, scores = self.rng["silhouettes"], np.empty(len(self.Z))
        anchors = some_of_each(self.labels, 20, rng)
        tell("Measuring silhouettes")
        for batch in np.array_split(rng.permutation(len(self.Z)), self.batches):
            rows = np.union1d(batch, anchors)
            scores[rows] = silhouette_samples(self.scaled[rows], self.labels[rows])
        return scores

    def spread_sample(self, size: int, rng: Generator) -> Indices:
        return np.union1d(
            sample(len(self.Z), size, rng), some_of_each(self.labels, 3, rng)
        )

    @cached_property
    def stability(self) -> Values:
        """Each cluster's mean Jaccard overlap with its best match after a bootstrap."""
        tell("Resampling")
        rng, overlaps = self.rng["stability"], np.zeros((RESAMPLES, self.k))
        rows = self.spread_sample(self.sample_size, rng)
        Z, labels = self.Z[rows], self.labels[rows]
        for overlap in overlaps:
            drawn = Z[rng.integers(len(Z), size=len(Z))]
            k = min(self.k, len(np.unique(drawn, axis=0)))
            again = KMeans(k, random_state=seed_from(rng)).fit(drawn).predict(Z)
            overlap[:] = division.overlaps(labels, again)
        return overlaps.mean(axis=0)

    @cached_property
    def plotted(self) -> Indices:
        return self.spread_sample(PLOTTED_ROWS, self.rng["plot"])

    @cached_property
    def steps(self) -> list[Step]:
        """A run on the plotted rows: of ten random starts, the one that ends best."""
        Z, rng = self.Z[self.plotted], self.rng["steps"]
        distinct = np.unique(Z, axis=0)
        runs = [
            lloyd_steps(Z, rng.choice(distinct, self.k, replace=False))
            for _ in range(10)
        ]
        best = min(runs, key=lambda run: (float(f"{run[-1].wss:.3g}"), -run[0].wss))
        # Start again in the order that colours its clusters like the final ones.
        final = self.model.transform(best[-1].centroids)
        return lloyd_steps(Z, best[0].centroids[linear_sum_assignment(final.T**2)[1]])

    def results(self) -> dict[str, np.ndarray]:
        scores = self.silhouettes
        scores = np.full(len(self.labels), np.nan) if scores is None else scores
        return {"cluster": self.labels + 1, "silhouette": scores.round(6)}

    def summary(self) -> dict[str, Any]:
        scores = self.silhouettes
        return {
            "rows_read": len(self.data.table),
            "rows_used": len(self.Z),
            "features": self.data.features,
            "k": self.k,
            "separate": bool(self.separate),
            "wss": float(f"{self.wss:.12g}"),
            "silhouette": None if scores is None else round(float(scores.mean()), 12),
            "sizes": self.sizes,
        }


def lloyd_steps(Z: Points, centroids: Points) -> list[Step]:
    """The estimator's run, one round at a time, as assign and update steps."""

    def step(kind: str, centroids: Points, labels: Indices) -> Step:
        return Step(
            kind, centroids, labels, float(((Z - centroids[labels]) ** 2).sum())
        )

    first = np.array(
        [((Z - centroid) ** 2).sum(axis=1) for centroid in centroids]
    ).argmin(axis=0)
    steps = [step("assign", centroids, first)]
    for _ in range(MOST_ROUNDS):
        before = steps[-1]
        model = KMeans(len(centroids), init=before.centroids, max_iter=1, tol=0).fit(Z)
        steps.append(step("update", model.cluster_centers_, before.labels))
        steps.append(step("assign", model.cluster_centers_, model.labels_))
        if np.array_equal(model.labels_, before.labels):
            break
    return steps
