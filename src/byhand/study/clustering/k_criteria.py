"""The evidence on k: valleys between groups, resampling, elbow and silhouette."""

from dataclasses import dataclass, replace
from functools import cached_property
from statistics import median_low

import numpy as np
from numpy.random import Generator, default_rng
from scipy.spatial.distance import pdist
from scipy.stats import iqr
from sklearn.metrics.cluster import contingency_matrix

from byhand.arrays import Indices, Points, Values
from byhand.estimators.kmeans import KMeans
from byhand.estimators.silhouette import silhouette_scores
from byhand.study.clustering import groups
from byhand.study.clustering.groups import means
from byhand.study.clustering.preparation import Preparation, smallest_group

SAMPLE_ROWS, SAMPLE_CELLS = 4000, 100_000
RESAMPLES = 10
AGREEING = 0.9  # the share of resamples that must give a number of groups, to be sure
STABLE = 0.75  # the Jaccard overlap from which two sets count as one cluster
FAR_APART = 5.5  # the Mahalanobis distance from which groups may overrule K-Means
CORRELATED = 1.3  # times the variance that noise gives its first principal component
SHARP = 2.5  # times as fast as after an elbow, the log of the WSS falls before it
FEW_CLUSTERS, MOST_CLUSTERS = 8, 100  # that one cloud is cut into, and of all


def sample_size(Z: Points) -> int:
    return min(SAMPLE_ROWS, max(300, SAMPLE_CELLS // Z.shape[1]))


def share(counts: list[int], count: int) -> float:
    return counts.count(count) / len(counts)


def overlaps(ours: Indices, theirs: Indices) -> Values:
    """Each of our sets' Jaccard overlap with its best match among theirs."""
    both = contingency_matrix(ours, theirs)
    either = both.sum(axis=1, keepdims=True) + both.sum(axis=0) - both
    return (both / either).max(axis=1)


def centroids(Z: Points, k: int, seed: int) -> Points:
    """K-Means, run again without any handful of rows that took a cluster."""
    for _ in range(3):
        model = KMeans(k, n_init=5 if Z.size < SAMPLE_CELLS else 1, random_state=seed)
        sizes = np.bincount(model.fit(Z).labels_)
        handful = sizes < min(smallest_group(len(Z)), len(Z) / k / 8)
        Z = Z[~handful[model.labels_]]
        if not handful.any() or len(np.unique(Z[:SAMPLE_ROWS], axis=0)) < k:
            break
    return model.cluster_centers_


def stability(Z: Points, labels: Indices, known_k: int, seed: int) -> Values:
    """Each cluster's mean overlap with its best match after a bootstrap."""
    rng, k, results = default_rng(seed), len(set(labels)), []
    for _ in range(RESAMPLES):
        drawn = Z[rng.integers(len(Z), size=len(Z))]
        size = min(k, len(np.unique(drawn, axis=0)))
        # Resampling has shown such groups already, so K-Means need not find them again.
        start = means(Z, labels) if size == k == known_k else "k-means++"
        model = KMeans(size, init=start, random_state=rng.integers(2**31)).fit(drawn)
        results.append(overlaps(labels, model.predict(Z)))
    return np.mean(results, axis=0).round(2)


def without_copies(Z: Points) -> Indices:
    """The rows, less any that repeat beyond chance: a clump of copies is no group."""
    _, first, which = np.unique(Z, axis=0, return_index=True, return_inverse=True)
    by_chance, most_values = np.full(len(first), float(len(first))), 0
    for column in Z[first].T:
        _, value, counts = np.unique(column, return_inverse=True, return_counts=True)
        by_chance *= counts[value] / len(first)
        most_values = max(most_values, len(counts))
    # Among answers and flags alone, the common patterns are the groups.
    keep = (by_chance[which] > 0.1) | (most_values <= 20)
    return np.union1d(first, np.flatnonzero(keep))


@dataclass(frozen=True)
class Groups:
    """What the search for valleys finds."""

    counts: list[int]  # of groups, in each resample
    rows: Indices  # one of the resamples
    labels: Indices  # of those rows: all 0, unless K-Means can follow the groups
    whitening: Points | None = None  # if K-Means needs it for that

    @property
    def count(self) -> int:
        return int(self.labels.max()) + 1

    @property
    def are_sure(self) -> bool:
        return self.count > 1 and share(self.counts, self.count) >= AGREEING

    @property
    def settle_k(self) -> bool:
        return self.are_sure or self.whitening is not None

    def known_k(self, asked: int | None) -> int:
        """The k, or else 0, at which the clusters are these groups."""
        unwhitened = asked and self.whitening is not None
        return self.count if self.settle_k and not unwhitened else 0


def search(Z: Points, rows: Indices, rng: Generator) -> tuple[Indices, Points, Indices]:
    """Nine tenths of the rows: those in a group, as jittered, and their groups."""
    rows = rng.permutation(rows)[len(rows) // 10 :][: sample_size(Z)]
    X = np.column_stack([groups.jittered(column, rng) for column in Z[rows].T])
    labels = groups.groups_in(X, rng)
    sizes = np.bincount(labels)
    # The resample may hold less than its share of the smallest group.
    least = max(smallest_group(0), smallest_group(len(rows)) / 2)
    kept = sizes[labels] >= np.minimum(least, sizes.max())
    return rows[kept], X[kept], groups.renumbered(labels[kept])


def are_correlated(Z: Points, labels: Indices) -> bool:
    """Do the columns go together inside the groups, well beyond what noise would?"""
    inside = Z - means(Z, labels)[labels]
    inside = inside[:, inside.std(axis=0) > 1e-9]
    if inside.shape[1] < 2:
        return False
    by_chance = (1 + np.sqrt(inside.shape[1] / len(Z))) ** 2  # Marchenko and Pastur
    return np.linalg.eigvalsh(np.corrcoef(inside.T))[-1] > CORRELATED * by_chance


def overruling(Z: Points, X: Points, found: Groups, plain: Indices) -> Groups | None:
    """The groups after whitening, if they lie far apart and K-Means misplaces rows.

    A heap on one value, such as all the zeros, has a valley too. It does not overrule
    a structure that several columns share.
    """
    labels, stretch = found.labels, groups.whitening(X, found.labels)
    heaped = any((iqr(Z[labels == g], axis=0) == 0).any() for g in range(found.count))
    white = Z @ stretch
    if pdist(means(white, labels)).min() < FAR_APART:
        return None
    if heaped and are_correlated(Z, labels):
        return None
    better = KMeans(found.count, init=means(white, labels)).fit(white).labels_
    ways = [((white - means(white, c)[c]) ** 2).sum(axis=1) for c in (plain, better)]
    if (ways[0] - ways[1]).max() < FAR_APART**2:
        return None
    return replace(found, labels=better, whitening=stretch)


def is_enough(counts: list[int]) -> bool:
    """Three searches show one cloud. A close call on groups gets twice as many."""
    if len(counts) == RESAMPLES:
        return share(counts, median_low(counts)) != AGREEING
    return counts == [1, 1, 1] or len(counts) == 2 * RESAMPLES


def find_groups(prepared: Preparation, rng: Generator, may_whiten: bool) -> Groups:
    """The median number of groups, from a resample in which K-Means can follow them."""
    pool = prepared.core[: 5 * SAMPLE_ROWS]
    Z = prepared(prepared.X[pool])
    originals, runs = without_copies(Z[: 5 * sample_size(Z)]), []
    counts: list[int] = []
    while not is_enough(counts):
        runs.append(search(Z, originals, rng))
        counts.append(int(runs[-1][2].max()) + 1)
    count = median_low(counts)
    for rows, X, labels in (run for run in runs if run[2].max() + 1 == count):
        found, some = Groups(counts, pool[rows], labels), Z[rows]
        if not 1 < count <= len(np.unique(some, axis=0)):
            break
        start = centroids(some, count, int(rng.integers(2**31)))
        plain = KMeans(count, init=start).fit(some).labels_
        usual = may_whiten and share(counts, count) > 0.5
        if usual and (whitened := overruling(some, X, found, plain)):
            return whitened
        if overlaps(labels, plain).mean() >= STABLE:
            return found
    return replace(found, labels=0 * labels)


class KScores:
    """K-Means on a sample at each k worth trying, and how good each division is."""

    def __init__(self, Z: Points, found: Groups, asked: int | None, seed: int) -> None:
        self.Z, self.known_k, self.seed = Z, found.known_k(asked), seed
        most = min(FEW_CLUSTERS, max(4, len(Z) // 15))
        top = max(found.counts) + 2 if found.count > 1 else 1
        near = range(found.count - 1, min(top, MOST_CLUSTERS) + 1)
        possible = range(1, min(len(Z) - 1, len(np.unique(Z, axis=0))) + 1)
        ks = sorted({*range(1, most + 1), *near, asked or 1}.intersection(possible))
        fits = {k: KMeans(k, init=centroids(Z, k, seed)).fit(Z) for k in ks}
        self.wss = {k: fit.inertia_ for k, fit in fits.items()}
        self.labels = {k: fit.labels_ for k, fit in fits.items() if k > 1}
        scores = silhouette_scores(Z, self.labels.values()).round(3).tolist()
        self.silhouette = dict(zip(self.labels, scores, strict=True))

    @cached_property
    def stability(self) -> dict[int, float]:
        """The overlap of the least stable cluster."""
        return {
            k: stability(self.Z, labels, self.known_k, self.seed).min()
            for k, labels in self.labels.items()
        }

    def is_elbow(self, k: int) -> bool:
        """Does the WSS fall sharply up to this k, and slowly after it?"""
        before, at, after = (self.wss.get(k + step) for step in (-1, 0, 1))
        return bool(before and at and after and before / at > (at / after) ** SHARP)

    def ranked(self, least: int = 2) -> list[int]:
        """From `least` up: stable ones first, then elbows, then by silhouette."""
        rank = {
            k: (self.stability[k] >= STABLE, self.is_elbow(k), score)
            for k, score in self.silhouette.items()
            if k >= least
        }
        return sorted(rank, key=rank.__getitem__, reverse=True)
