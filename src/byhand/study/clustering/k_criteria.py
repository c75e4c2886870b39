"""The evidence on k: valleys between groups, resampling, elbow and silhouette."""

from dataclasses import dataclass, replace
from itertools import permutations

import numpy as np
from numpy.random import Generator, default_rng
from scipy.spatial.distance import pdist
from scipy.stats import iqr, mode
from sklearn.metrics.cluster import contingency_matrix

from byhand.arrays import Indices, Points, Values
from byhand.estimators.kmeans import KMeans
from byhand.estimators.silhouette import silhouette_scores
from byhand.study.clustering import groups
from byhand.study.clustering.groups import means
from byhand.study.clustering.preparation import Preparation, smallest_group

SAMPLE_ROWS, SAMPLE_CELLS = 4000, 100_000
RESAMPLES = 20  # and twice as many searches, unless they all agree
USUAL, AGREEING = 0.8, 0.9  # the shares of them that settle k, and that make it sure
STABLE = 0.75  # the Jaccard overlap from which two sets count as one cluster
FAR_APART = 5.5  # the Mahalanobis distance from which groups may overrule K-Means
MISPLACED = 0.97  # the overlap with a group below which K-Means cuts across it
CORRELATED = 1.3  # times the variance that noise gives its first principal component
SHARP = 2.5  # times as fast as after an elbow, the log of the WSS falls before it
FEW_CLUSTERS, MOST_CLUSTERS = 8, 100  # that one cloud is cut into, and of all


def sample_size(Z: Points) -> int:
    return min(SAMPLE_ROWS, max(300, SAMPLE_CELLS // Z.shape[1]))


def overlaps(ours: Indices, theirs: Indices) -> Values:
    """Each of our sets' Jaccard overlap with its best match among theirs."""
    both = contingency_matrix(ours, theirs)
    either = both.sum(axis=1, keepdims=True) + both.sum(axis=0) - both
    return (both / either).max(axis=1)


def k_means(Z: Points, k: int, seed: int) -> KMeans:
    """Started again without any handful of rows that took a cluster."""
    rest = Z
    for _ in range(3):
        model = KMeans(k, n_init=5 if Z.size < SAMPLE_CELLS else 1, random_state=seed)
        sizes = np.bincount(model.fit(rest).labels_)
        handful = sizes < min(smallest_group(len(Z)), len(Z) / k / 8)
        rest = rest[~handful[model.labels_]]
        if not handful.any() or len(np.unique(rest[:SAMPLE_ROWS], axis=0)) < k:
            break
    return KMeans(k, init=model.cluster_centers_, tol=0).fit(Z)


def stability(Z: Points, labels: Indices, seed: int) -> Values:
    """Each cluster's mean overlap with its best match after a bootstrap."""
    rng, k, results = default_rng(seed), len(set(labels)), []
    for _ in range(RESAMPLES):
        drawn = Z[rng.integers(len(Z), size=len(Z))]
        size = min(k, len(np.unique(drawn, axis=0)))
        model = KMeans(size, random_state=rng.integers(2**31)).fit(drawn)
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
class Search:
    """One resample: its rows that are in a group, as jittered, and their groups."""

    rows: Indices
    X: Points
    labels: Indices

    @property
    def count(self) -> int:
        return int(self.labels.max()) + 1

    def matches(self, labels: Indices) -> bool:
        """Is each of these clusters one of the groups, and each group a cluster?"""
        alike = overlaps(self.labels, labels).min() >= STABLE
        return bool(alike) and self.count == len(set(labels))


@dataclass(frozen=True)
class Groups:
    prepared: Preparation
    searches: list[Search]
    usual: Search  # with one group, unless the searches settle k
    spikes: bool = False  # whether only a spike in a column parts some of them
    whitening: Points | None = None  # if K-Means needs it to follow them

    @property
    def counts(self) -> list[int]:
        return [search.count for search in self.searches]


def search(Z: Points, rows: Indices, rng: Generator) -> Search:
    """The groups in nine tenths of these rows."""
    rows = rng.permutation(rows)[len(rows) // 10 :][: sample_size(Z)]
    X = np.column_stack([groups.jittered(column, rng) for column in Z[rows].T])
    labels = groups.groups_in(X, rng)
    sizes = np.bincount(labels)
    # The resample may hold less than its share of the smallest group.
    least = max(smallest_group(0), smallest_group(len(rows)) / 2)
    kept = sizes[labels] >= np.minimum(least, sizes.max())
    return Search(rows[kept], X[kept], groups.renumbered(labels[kept]))


def are_correlated(Z: Points, labels: Indices) -> bool:
    """Do the columns go together inside the groups, well beyond what noise would?"""
    inside = Z - means(Z, labels)[labels]
    inside = inside[:, inside.std(axis=0) > 1e-9]
    if inside.shape[1] < 2:
        return False
    by_chance = (1 + np.sqrt(inside.shape[1] / len(Z))) ** 2  # Marchenko and Pastur
    return np.linalg.eigvalsh(np.corrcoef(inside.T))[-1] > CORRELATED * by_chance


def rest_on_spikes(found: Search, Z: Points) -> bool:
    """A spike, such as the zeros among amounts, has a valley beside it in any table."""
    on_spike, labels = np.equal(Z, mode(Z).mode), found.labels
    parts = [Z[labels == g] for g in range(found.count)]
    spread_out = [mode(part).count < len(part) / 2 for part in parts]
    for g, other in permutations(range(found.count), 2):
        spiked = (on_spike[labels == g].mean(axis=0) >= STABLE) & spread_out[other]
        rows = np.isin(labels, [g, other])
        rest = found.X[rows][:, ~spiked]
        if spiked.any() and not groups.are_parted(rest, labels[rows] == g):
            return True
    return False


def is_enough(counts: list[int]) -> bool:
    """One cloud needs a lead of three. Groups need many searches, and more in doubt."""
    against = len(counts) - max(map(counts.count, counts), default=0)
    most = 2 * RESAMPLES if against else RESAMPLES
    cloud = 2 * counts.count(1) >= len(counts) + 3
    return cloud or len(counts) == most or against > (1 - USUAL) * most


def find_groups(prepared: Preparation, X: Points, seed: int, whiten: bool) -> Groups:
    """The usual number of groups, from a resample in which K-Means can follow them."""
    rng, Z = default_rng(seed), prepared(X[: 5 * SAMPLE_ROWS])
    originals, searches = without_copies(Z[: 5 * sample_size(Z)]), list[Search]()
    while not is_enough(counts := [one.count for one in searches]):
        searches.append(search(Z, originals, rng))
    for one in searches:
        some, usual = Z[one.rows], counts.count(one.count) >= USUAL * len(counts)
        if not (usual and 1 < one.count <= len(np.unique(some, axis=0))):
            continue
        found = Groups(prepared, searches, one, rest_on_spikes(one, some))
        plain = k_means(some, one.count, seed).labels_
        stretch = groups.whitening(one.X, one.labels)
        far = pdist(means(some @ stretch, one.labels)).min() >= FAR_APART
        # A group that is flat in a column does not overrule what columns share.
        flat = any(not iqr(some[one.labels == g], 0).all() for g in range(one.count))
        may = whiten and not (flat and are_correlated(some, one.labels))
        if may and far and overlaps(one.labels, plain).min() < MISPLACED:
            return replace(found, whitening=stretch)
        if one.matches(plain):
            return found
    return Groups(prepared, searches, replace(one, labels=0 * one.labels))


class KScores:
    """K-Means on a sample at each k worth trying, and how good each division is."""

    def __init__(
        self, Z: Points, more: list[int], asked: int | None, seed: int
    ) -> None:
        few = range(1, min(FEW_CLUSTERS, max(4, len(Z) // 15)) + 1)
        most = min(len(Z) - 1, len(np.unique(Z, axis=0)), MOST_CLUSTERS)
        # A k that was asked for, and those beside it, have no say in the data's choice.
        self.candidates = {k for k in (*few, *more) if k <= most}
        near = range(asked - 1, asked + 2) if asked else ()
        ks = sorted(k for k in {*self.candidates, *near} if 1 <= k <= most)
        fits = {k: k_means(Z, k, seed) for k in ks}
        self.rows, self.wss = len(Z), {k: fit.inertia_ for k, fit in fits.items()}
        scores = silhouette_scores(Z, [fits[k].labels_ for k in ks[1:]])
        self.silhouette = dict(zip(ks[1:], scores.round(3).tolist(), strict=True))

    def is_elbow(self, k: int) -> bool:
        """Does the WSS fall sharply up to this k, and slowly after it?"""
        near = k - 1, k, k + 1
        before, at, after = (j in self.candidates and self.wss[j] for j in near)
        return bool(before and at and after and before / at > (at / after) ** SHARP)

    def ranked(self) -> list[int]:
        """Elbows first, then by silhouette."""
        ks = sorted(self.candidates - {1})
        return sorted(ks, key=lambda k: (not self.is_elbow(k), -self.silhouette[k]))
