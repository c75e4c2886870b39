"""The elbow, the silhouette and the gap: three criteria for the number of clusters."""

from collections.abc import Iterable
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.random import Generator

from byhand.arrays import Points
from byhand.estimators.kmeans import KMeans
from byhand.estimators.silhouette import silhouette_scores
from byhand.study.clustering.sampling import seed_from

Curve = dict[int, float]

FEW = 10  # every k up to this is tried, and beyond it ever fewer
LADDER = (*range(1, FEW + 1), 12, 14, 17, 20, 24, 29, 35, 42, 50, 60)
ROWS_EACH = 5  # the smallest mean cluster worth trying
GAP_SHOWN = 6  # the gap goes on from this k only while it has not chosen


def structureless(X: Points, rng: Generator) -> Points:
    """As many points as X, uniform in the box round X's principal axes."""
    centred = X - X.mean(axis=0)
    axes = np.linalg.svd(centred, full_matrices=False).Vh
    turned = centred @ (axes.T * np.where(axes[:, 0] < 0, -1, 1))
    return rng.uniform(turned.min(axis=0), turned.max(axis=0), size=turned.shape)


def gap_choice(gap: Curve, error: Curve) -> int:
    """The smallest k that k + 1 does not beat by a standard error."""
    enough = (k for k, more in pairwise(gap) if gap[k] >= gap[more] - error[more])
    return next(enough, max(gap))


class Evidence:
    """K-Means on X at many k, and what each criterion makes of that."""

    def __init__(self, X: Points, rng: Generator) -> None:
        self.X, self.rows, self.references = X, len(X), 20 if len(X) < 1000 else 8
        self.rng, self.gap_rng = rng.spawn(2)
        self.fits: dict[int, KMeans] = {}
        self.silhouette: Curve = {}
        most = max(len(X) // ROWS_EACH, min(4, len(X) - 2), 2)
        most = min(most, len(np.unique(X, axis=0)))
        self.add(k for k in LADDER if k <= most)
        best = self.by_silhouette()
        below = max(k for k in LADDER if k < best)
        above = min((k for k in LADDER if k > best), default=best)
        self.add(range(below, min(above, most) + 1))

    def add(self, ks: Iterable[int]) -> None:
        new = {
            k: KMeans(k, random_state=seed_from(self.rng)).fit(self.X)
            for k in ks
            if k not in self.fits
        }
        labels = {k: fit.labels_ for k, fit in new.items() if k > 1}
        scores = zip(labels, silhouette_scores(self.X, labels.values()), strict=True)
        self.fits = dict(sorted((self.fits | new).items()))
        self.silhouette = dict(sorted([*self.silhouette.items(), *scores]))

    @property
    def wss(self) -> Curve:
        # The floor keeps the logarithm finite when each distinct row has its centroid.
        floor = 1e-9 * self.fits[1].inertia_
        return {k: max(fit.inertia_, floor) for k, fit in self.fits.items()}

    def by_silhouette(self) -> int:
        return max(self.silhouette, key=self.silhouette.__getitem__)

    def by_elbow(self, most: int = FEW) -> int:
        """Where the log of the WSS lies furthest below the line between its ends."""
        ks = np.array([k for k in self.fits if k <= most])
        logs = np.log([self.wss[k] for k in ks])
        below_line = np.interp(ks, ks[[0, -1]], logs[[0, -1]]) - logs
        return int(ks[1 + below_line[1:].argmax()])

    @cached_property
    def gap(self) -> tuple[Curve, Curve]:
        """The gap statistic and its standard error, as the chapter defines them."""
        rng = self.gap_rng
        clouds = [structureless(self.X, rng) for _ in range(self.references)]
        gap, error = {}, {}
        for k in (k for k in self.fits if k <= FEW):
            fits = (KMeans(k, random_state=seed_from(rng)).fit(c) for c in clouds)
            logs = np.log([fit.inertia_ for fit in fits])
            gap[k] = logs.mean() - np.log(self.wss[k])
            error[k] = logs.std() * np.sqrt(1 + 1 / self.references)
            if k >= GAP_SHOWN and gap_choice(gap, error) < k:
                break
        return gap, error

    def by_gap(self) -> int:
        return gap_choice(*self.gap)
