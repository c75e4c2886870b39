"""Searches many resamples for groups, and sees whether they agree on their number."""

from dataclasses import dataclass, replace
from itertools import permutations

import numpy as np
from numpy.random import Generator, default_rng
from scipy.spatial.distance import pdist
from scipy.stats import iqr, mode
from sklearn.metrics.cluster import contingency_matrix

from byhand.arrays import Indices, Points
from byhand.study.clustering.fitting import (
    RESAMPLES,
    SAMPLE_ROWS,
    STABLE,
    k_means,
    overlaps,
    sample_size,
)
from byhand.study.clustering.groups import (
    count_distinct,
    groups_in,
    means,
    renumbered,
    whitening,
)
from byhand.study.clustering.preparation import Preparation, smallest_group
from byhand.study.clustering.valleys import are_parted, jittered

USUAL = 0.8  # If this share of the searches find one number of groups, that is k.
AGREEING = 0.9  # If this share find the clusters themselves, those are separate.
FAR_APART = 5.5  # Groups may overrule K-Means from this Mahalanobis distance.
MISPLACED = 0.97  # Below this overlap with a group, K-Means cuts across it.
CORRELATED = 1.3  # times the variance that noise gives its first principal component


@dataclass(frozen=True)
class Search:
    """The groups that were found in one resample."""

    rows: Indices  # those that are in a group
    X: Points  # those rows, as they were jittered
    labels: Indices  # their groups

    @property
    def count(self) -> int:
        """Return the number of groups."""
        return int(self.labels.max()) + 1

    def matches(self, clusters: Indices) -> bool:
        """Tell whether these clusters of its rows are the groups, one for one."""
        alike = overlaps(self.labels, clusters).min() >= STABLE
        return bool(alike) and self.count == len(set(clusters))

    def set_apart(self, clusters: Indices) -> Indices:
        """Return those of these clusters that valleys part from all the others.

        Such a cluster is made of whole groups, which hold no other cluster.
        """
        names = np.unique(clusters)
        shared = contingency_matrix(clusters, self.labels)
        owner_of_group = shared.argmax(axis=0)
        is_whole = overlaps(clusters, owner_of_group[self.labels]) >= STABLE
        # A large cluster overlaps well with a group that also holds a small one.
        host_of_cluster = owner_of_group[shared.argmax(axis=1)]
        hosts_only_itself = np.bincount(host_of_cluster, minlength=len(names)) == 1
        return names[is_whole & hosts_only_itself]


@dataclass(frozen=True)
class Groups:
    """What all the searches found, in the rows as one preparation gives them."""

    prepared: Preparation
    searches: list[Search]
    usual: Search  # It has a single group, unless the searches agree on more.
    spikes: bool = False  # whether only a spike in a column parts some of the groups
    whitening: Points | None = None  # if K-Means needs it to follow the groups

    @property
    def counts(self) -> list[int]:
        """Return the number of groups that each search found."""
        return [search.count for search in self.searches]


def without_copies(Z: Points) -> Indices:
    """Return the rows, less any that repeat beyond chance. Copies make no group."""
    _, firsts, which = np.unique(Z, axis=0, return_index=True, return_inverse=True)
    # This is how often each distinct row would occur if the columns were independent.
    expected = np.full(len(firsts), float(len(firsts)))
    most_values = 0
    for column in Z[firsts].T:
        _, value, counts = np.unique(column, return_inverse=True, return_counts=True)
        expected *= counts[value] / len(firsts)
        most_values = max(most_values, len(counts))
    # In a table of answers and flags alone, the patterns that repeat are the groups.
    if most_values <= 20:
        return np.arange(len(Z))
    may_repeat = np.flatnonzero(expected[which] > 0.1)
    return np.union1d(firsts, may_repeat)


def all_jittered(Z: Points, rng: Generator) -> Points:
    """Spread the repeated values of every column over their step."""
    return np.column_stack([jittered(column, rng) for column in Z.T])


def search(Z: Points, rows: Indices, rng: Generator) -> Search:
    """Find the groups in a random nine tenths of these rows."""
    nine_tenths = rng.permutation(rows)[len(rows) // 10 :]
    rows = nine_tenths[: sample_size(Z)]
    X = all_jittered(Z[rows], rng)
    labels = groups_in(X, rng)
    # A handful of rows is no group. The bar is halved, since a resample may hold less
    # than its share of a small group.
    sizes = np.bincount(labels)
    fewest_rows = max(smallest_group(0), smallest_group(len(rows)) / 2)
    kept = sizes[labels] >= np.minimum(fewest_rows, sizes.max())
    return Search(rows[kept], X[kept], renumbered(labels[kept]))


def are_enough(searches: list[Search]) -> bool:
    """Tell whether these searches suffice, or more of them could change the answer."""
    counts = [one.count for one in searches]
    finding_one_cloud = counts.count(1)
    finding_groups = len(counts) - finding_one_cloud
    if finding_one_cloud >= finding_groups + 3:
        return True
    dissenting = len(counts) - max(map(counts.count, counts), default=0)
    planned = 2 * RESAMPLES if dissenting else RESAMPLES
    cannot_agree = dissenting > (1 - USUAL) * planned
    return len(counts) == planned or cannot_agree


def are_correlated(Z: Points, labels: Indices) -> bool:
    """Tell whether the columns go together inside the groups, well beyond chance."""
    deviations = Z - means(Z, labels)[labels]
    deviations = deviations[:, deviations.std(axis=0) > 1e-9]
    columns = deviations.shape[1]
    if columns < 2:
        return False
    largest = np.linalg.eigvalsh(np.corrcoef(deviations.T))[-1]
    by_chance = (1 + np.sqrt(columns / len(Z))) ** 2  # the Marchenko-Pastur limit
    return largest > CORRELATED * by_chance


def rest_on_spikes(found: Search, Z: Points) -> bool:
    """Tell whether only a spike, such as the zeros among amounts, parts two groups.

    A spike has a valley beside it in any table, so that alone is no sign of groups.
    """
    on_spike = np.equal(Z, mode(Z).mode)
    # For each group, these tell in which columns it is on the spike, or spread out.
    is_spiked = []
    is_spread_out = []
    for group in range(found.count):
        members = found.labels == group
        is_spiked.append(on_spike[members].mean(axis=0) >= STABLE)
        is_spread_out.append(mode(Z[members]).count < members.sum() / 2)

    for group, other in permutations(range(found.count), 2):
        spike_columns = is_spiked[group] & is_spread_out[other]
        if not spike_columns.any():
            continue
        rows = np.isin(found.labels, [group, other])
        other_columns = found.X[rows][:, ~spike_columns]
        if not are_parted(other_columns, found.labels[rows] == group):
            return True
    return False


def may_overrule(found: Search, Z: Points, stretch: Points) -> bool:
    """Tell whether the groups are clear enough to whiten the columns for them."""
    closest = pdist(means(Z @ stretch, found.labels)).min()
    if closest < FAR_APART:
        return False
    # Whitening would blow up a column in which a group is flat, and so drown what the
    # other columns have in common.
    spreads = (iqr(Z[found.labels == group], axis=0) for group in range(found.count))
    has_flat_column = any(not spread.all() for spread in spreads)
    return not (has_flat_column and are_correlated(Z, found.labels))


def find_groups(prepared: Preparation, X: Points, seed: int, whiten: bool) -> Groups:
    """Search resamples of the rows X, and pick one that has the usual groups.

    K-Means must be able to follow those, if need be after whitening, which `whiten`
    allows. If no resample qualifies, the usual search is one with a single group.
    """
    rng = default_rng(seed)
    Z = prepared(X[: 5 * SAMPLE_ROWS])
    originals = without_copies(Z[: 5 * sample_size(Z)])
    searches: list[Search] = []
    while not are_enough(searches):
        searches.append(search(Z, originals, rng))

    counts = [one.count for one in searches]
    for one in searches:
        sample = Z[one.rows]
        is_usual = counts.count(one.count) >= USUAL * len(counts)
        if not (is_usual and 1 < one.count <= count_distinct(sample)):
            continue
        found = Groups(prepared, searches, one, rest_on_spikes(one, sample))
        clusters = k_means(sample, one.count, seed).labels_
        cuts_across = overlaps(one.labels, clusters).min() < MISPLACED
        if whiten and cuts_across:
            stretch = whitening(one.X, one.labels)
            if may_overrule(one, sample, stretch):
                return replace(found, whitening=stretch)
        if one.matches(clusters):
            return found

    last = searches[-1]
    one_cloud = replace(last, labels=np.zeros_like(last.labels))
    return Groups(prepared, searches, one_cloud)
