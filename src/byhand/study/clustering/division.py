"""Two questions, answered apart: into how many clusters, and are they separate?"""

import numpy as np
from numpy.random import Generator
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from byhand.arrays import Indices, Points, Values
from byhand.estimators.kmeans import KMeans
from byhand.estimators.silhouette import silhouette_scores
from byhand.study.clustering.groups import (
    CLEAR,
    FEWEST_ROWS,
    means,
    merged,
    nested,
    whitening,
)
from byhand.study.clustering.k_criteria import FEW, Evidence
from byhand.study.clustering.valleys import DEEP, SHALLOW

# In standard errors. They are lower than CLEAR, as only one division is put to them.
FAINT, PLAIN = 2.5, 3.0
FOLLOWS = 0.8  # the Jaccard overlap from which a cluster is the same as a group
GLARING = 25  # a squared distance, in standard deviations within the groups


def shared_rows(ours: Indices, theirs: Indices) -> Indices:
    size, other = ours.max() + 1, theirs.max() + 1
    return np.bincount(ours * other + theirs, minlength=size * other).reshape(size, -1)


def overlaps(ours: Indices, theirs: Indices) -> Values:
    """Each of our sets' Jaccard overlap with its best match among theirs."""
    both = shared_rows(ours, theirs)
    either = both.sum(axis=1, keepdims=True) + both.sum(axis=0) - both
    return (both / np.maximum(either, 1)).max(axis=1)


def follows(X: Points, groups: Indices) -> bool:
    """Does K-Means keep to the groups, if it starts from their means?"""
    labels = KMeans(groups.max() + 1, init=means(X, groups)).fit(X).labels_
    return bool(overlaps(groups, labels).mean() >= FOLLOWS)


def separate_groups(X: Points, rng: Generator) -> Indices:
    """Each row's group, from 0. One cloud is all zeros."""
    groups = nested(X, rng)
    if groups.any():  # an early cut may have gone through a group
        # The more groups, the more chances for a false valley inside one.
        bar = np.sqrt(CLEAR**2 + 2 * np.log(max(1, groups.max() / 4)))
        groups = merged(X @ whitening(X, groups), groups, bar)
    if groups.any() and not follows(X, groups):
        # Real columns have dips. To overrule K-Means, a valley must be all but empty.
        groups = merged(X @ whitening(X, groups), groups, depth=DEEP)
    return groups


def are_separate(X: Points, labels: Indices) -> bool:
    """Does a valley run along the border of every two neighbouring clusters?

    Small clusters cannot show a clear one, so an all but empty one may be fainter.
    """
    tries = (merged(X, labels, *kind) for kind in ((CLEAR, SHALLOW), (PLAIN, DEEP)))
    return bool(labels.any()) and any(
        parted.max() == labels.max() and overlaps(labels, parted).min() >= FOLLOWS
        for parted in tries
    )


def is_finer(blurred: Points, groups: Indices, labels: Indices) -> bool:
    """Do these clusters part groups that touch, and so have only faint valleys?"""
    found = merged(blurred, labels, FAINT).max() - groups.max()
    if 2 * found <= labels.max() - groups.max():
        return False
    if found > 2 or are_separate(blurred, labels):
        return True
    # Chance gives one or two. Then the silhouette must agree where noise counts less.
    if not groups.any():
        return False
    white = blurred @ whitening(blurred, groups)
    return bool(silhouette_scores(white, [groups, labels]).argmax())


def choose_k(evidence: Evidence, blurred: Points, groups: Indices) -> tuple[int, str]:
    """The number of clusters, and the criterion that gave it."""
    k, criterion = first_choice(evidence, blurred, groups)
    elbow = evidence.by_elbow()
    # Valleys and silhouettes both count groups that overlap as one. Where the clusters
    # are not separate anyway, the two other judges together may ask for more.
    if (
        k < elbow
        and k in evidence.fits
        and (k > groups.max() + 1 or follows(blurred, groups))
    ):
        overlapping = not are_separate(blurred, evidence.fits[k].labels_)
        if overlapping and evidence.by_gap() == elbow:
            return elbow, "elbow and gap"
    return k, criterion


def first_choice(
    evidence: Evidence, blurred: Points, groups: Indices
) -> tuple[int, str]:
    """What the valleys give, or else the silhouette or the elbow."""
    finest, count = evidence.by_silhouette(), int(groups.max()) + 1
    if finest > count and is_finer(blurred, groups, evidence.fits[finest].labels_):
        return finest, "silhouette"
    if count > 1:
        return count, "valleys"
    # Silhouettes creep up with k on rounded values, and love a cluster of outliers.
    ks = [k for k in evidence.silhouette if k <= FEW]
    solid = [
        k for k in ks if np.bincount(evidence.fits[k].labels_).min() >= FEWEST_ROWS
    ]
    best = max(solid or ks, key=evidence.silhouette.__getitem__)
    return (best, "silhouette") if best < FEW else (evidence.by_elbow(), "elbow")


def misplaces(white: Points, groups: Indices, labels: Indices) -> bool:
    """Is some row in the cluster of a group that it plainly does not belong to?"""
    if labels.max() < groups.max():
        return True
    group_of = linear_sum_assignment(shared_rows(labels, groups), maximize=True)[1]
    ways = cdist(white, means(white, groups), "sqeuclidean")
    own = ways[np.arange(len(white)), group_of[labels]]
    return bool((own - ways.min(axis=1) > GLARING).any())
