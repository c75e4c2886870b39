"""Runs K-Means for a study, and tests how stable its clusters are."""

import numpy as np
from numpy.random import default_rng
from sklearn.metrics.cluster import contingency_matrix

from byhand.arrays import Indices, Points, Values
from byhand.estimators.kmeans import KMeans
from byhand.study.clustering.groups import count_distinct
from byhand.study.clustering.preparation import smallest_group

# Whatever is run many times is run on a sample of at most this size.
SAMPLE_ROWS = 4000
SAMPLE_CELLS = 100_000
RESAMPLES = 20
STABLE = 0.75  # From this overlap, two sets of rows count as the same cluster.


def sample_size(Z: Points) -> int:
    """Return the most rows that a sample may have. A wide table gets fewer."""
    return min(SAMPLE_ROWS, max(300, SAMPLE_CELLS // Z.shape[1]))


def overlaps(ours: Indices, theirs: Indices) -> Values:
    """Return each of our sets' overlap with its best match among theirs.

    The overlap is Jaccard's: the rows in both sets, over the rows in either.
    """
    both = contingency_matrix(ours, theirs)
    either = both.sum(axis=1, keepdims=True) + both.sum(axis=0) - both
    return (both / either).max(axis=1)


def k_means(Z: Points, k: int, seed: int) -> KMeans:
    """Fit K-Means, without letting a handful of extreme rows take a cluster.

    If a handful does, the starting centroids are chosen again without those rows.
    """
    starts = 5 if Z.size < SAMPLE_CELLS else 1
    fewest_rows = min(smallest_group(len(Z)), len(Z) / k / 8)
    rest = Z
    for _ in range(3):
        model = KMeans(k, n_init=starts, random_state=seed).fit(rest)
        is_handful = np.bincount(model.labels_) < fewest_rows
        rest = rest[~is_handful[model.labels_]]
        if not is_handful.any() or count_distinct(rest[:SAMPLE_ROWS]) < k:
            break
    return KMeans(k, init=model.cluster_centers_, tol=0).fit(Z)


def stability(Z: Points, labels: Indices, seed: int) -> Values:
    """Return each cluster's mean overlap with its best match in bootstrap samples."""
    rng = default_rng(seed)
    k = len(set(labels))
    results = []
    for _ in range(RESAMPLES):
        drawn = Z[rng.integers(len(Z), size=len(Z))]
        clusters = min(k, count_distinct(drawn))
        model = KMeans(clusters, random_state=rng.integers(2**31)).fit(drawn)
        results.append(overlaps(labels, model.predict(Z)))
    return np.mean(results, axis=0).round(2)
