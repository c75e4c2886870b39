"""How many clusters a table has, if any: the elbow, the silhouette and the gap."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from byhand.arrays import Points
from byhand.estimators.kmeans import KMeans
from byhand.estimators.silhouette import silhouette_scores
from byhand.study.sampling import seed_from

STANDARD_ERRORS = 3
# On many rows the error vanishes, and a disc would pass for clustered because it is not
# a box. This much of a gap, over the number of dimensions, is put down to shape.
SHAPE_ALLOWANCE = 0.15


@dataclass(frozen=True)
class Evidence:
    rows: int
    references: int
    wss: dict[int, float]
    silhouette: dict[int, float]
    gap: dict[int, float]
    error: dict[int, float]
    allowance: float
    valley: dict[int, bool]

    @property
    def convincing(self) -> list[int]:
        """The k at which the data is clearly tighter than a featureless cloud."""
        bar = {
            k: max(STANDARD_ERRORS * e, self.allowance) for k, e in self.error.items()
        }
        return [k for k in self.silhouette if self.gap[k] > bar[k]]

    @property
    def picks(self) -> dict[str, int]:
        logs = np.log(list(self.wss.values()))
        below_line = np.linspace(logs[0], logs[-1], len(logs)) - logs
        by_gap = 1
        if self.convincing:
            top = max(self.convincing, key=self.gap.__getitem__)
            by_gap = min(
                k
                for k in self.convincing
                if self.gap[k] >= self.gap[top] - self.error[top]
            )
        return {
            "elbow": 2 + int(below_line[1:].argmax()),
            "silhouette": max(self.silhouette, key=self.silhouette.__getitem__),
            "gap statistic": by_gap,
        }

    @property
    def favourite(self) -> int:
        """What two judges agree on, or else the silhouette's choice."""
        elbow, silhouette, gap = self.picks.values()
        return elbow if elbow == gap else silhouette

    @property
    def k(self) -> int:
        return self.favourite if self.convincing and self.valley[self.favourite] else 1


def unrounded(X: Points, rng: Generator) -> Points:
    """Rounded values spread over their step: between two ratings is no valley."""
    levels = (np.unique(column) for column in X.T)
    steps = np.array([np.diff(v).min() if len(v) > 2 else 0 for v in levels])
    return X + steps * rng.uniform(-0.5, 0.5, X.shape)


def has_valley(X: Points, fit: KMeans) -> bool:
    """Do the rows thin out between some cluster and the one nearest to it?

    A skewed cloud, or one with outliers, is tighter than a box too. But from its
    crowded end to its sparse one, the rows never grow thicker again.
    """
    for own, centre in enumerate(fit.cluster_centers_):
        steps = fit.cluster_centers_ - centre
        lengths = (steps**2).sum(axis=1)
        other = lengths.argsort()[1]
        rows = X[np.isin(fit.labels_, [own, other])]
        along = (rows - centre) @ steps[other] / lengths[other]
        here, between, there = np.histogram(along, [-0.25, 0.25, 0.75, 1.25])[0]
        lower = min(here, there)
        # Two standard errors, which even an empty valley cannot reach in a tiny table.
        if lower - between > 2 * np.sqrt(lower + between) or (
            lower > 2 and not between
        ):
            return True
    return False


def featureless(n: int, spreads: np.ndarray, rng: Generator) -> Points:
    """Uniform points, with exactly the given singular values.

    Of clouds with one hump, a box is about the easiest to cut into tight pieces. Data
    that beats it beats a Gaussian too.
    """
    box = rng.random((n, len(spreads)))
    left, _, right = np.linalg.svd(box - box.mean(axis=0), full_matrices=False)
    return left @ right * spreads


def sweep(X: Points, ks: range, rng: Generator) -> list[KMeans]:
    return [KMeans(k, random_state=seed_from(rng)).fit(X) for k in ks]


def weigh(X: Points, rng: Generator) -> Evidence:
    """Cluster X, and featureless clouds of its size and shape, at each k."""
    n, distinct = len(X), len(np.unique(X, axis=0))
    ks = range(
        1, max(2, min(10 if n < 1000 else 20, max(n // 3, min(4, n - 2)), distinct)) + 1
    )
    spreads = np.linalg.svd(X - X.mean(axis=0), compute_uv=False)
    spreads = spreads[spreads > 1e-9 * spreads[0]]
    fits, references = sweep(X, ks, rng), 20 if n < 1000 else 8
    # The floor keeps the logarithm finite when every distinct row has its own centroid.
    wss = np.maximum([fit.inertia_ for fit in fits], 1e-9 * fits[0].inertia_)
    clouds = (featureless(n, spreads, rng) for _ in range(references))
    logs = np.log([[fit.inertia_ for fit in sweep(cloud, ks, rng)] for cloud in clouds])
    scores = silhouette_scores(X, [fit.labels_ for fit in fits[1:]])
    smooth = unrounded(X, rng)
    dimensions = (spreads**2).sum() ** 2 / (spreads**4).sum()
    return Evidence(
        rows=n,
        references=references,
        wss=dict(zip(ks, wss, strict=True)),
        silhouette=dict(zip(ks[1:], scores, strict=True)),
        gap=dict(zip(ks, logs.mean(axis=0) - np.log(wss), strict=True)),
        error=dict(
            zip(ks, logs.std(axis=0, ddof=1) * (1 + 1 / references) ** 0.5, strict=True)
        ),
        allowance=SHAPE_ALLOWANCE / dimensions,
        valley={fit.n_clusters: has_valley(smooth, fit) for fit in fits[1:]},
    )
