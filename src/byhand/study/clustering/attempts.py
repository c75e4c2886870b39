"""Finds the preparation that suits a table's groups, by trying up to three.

A far group looks like skew, or like outliers. So groups are sought first, and then
again if a log scale is called for, or a far group must count as outliers.
"""

from byhand.arrays import Indices
from byhand.progress import tell
from byhand.study.clustering.preparation import Preparation, is_skewed
from byhand.study.clustering.searches import Groups, Search, are_correlated, find_groups
from byhand.tables.selection import Selection


def has_room(found: Search, asked_k: int | None) -> bool:
    """Tell whether a small far group can have a cluster, at no cost to the rest."""
    if found.count == 1:
        return False
    if not asked_k:
        return True
    # If the main rows have a structure of their own, they need two clusters.
    fewest = 3 if are_correlated(found.X, found.labels) else 2
    return asked_k >= max(found.count, fewest)


class Attempts:
    """The searches for groups in one table, which studies at different k can share."""

    def __init__(
        self, data: Selection, order: Indices, standardise: bool, seed: int
    ) -> None:
        self.data = data
        self.order = order
        self.standardise = standardise
        self.seed = seed
        self.done: dict[tuple[int, ...], Groups] = {}

    def attempt(self, logged: list[int], spare_far_groups: bool) -> Groups:
        """Search for groups under one preparation, unless that has been done."""
        key = (spare_far_groups, *logged)
        if key not in self.done:
            tell("Looking for separate groups")
            X = self.data.X[self.order]
            prepared = Preparation(
                self.data, X, self.standardise, logged, spare_far_groups
            )
            self.done[key] = find_groups(prepared, X, self.seed, self.standardise)
        return self.done[key]

    def skewed_columns(self, found: Groups) -> list[int]:
        """Return the measurements that are skewed even inside these groups."""
        rows = self.order[found.usual.rows]
        return [
            j
            for j in found.prepared.measured
            if is_skewed(self.data.X[:, j], rows, found.usual.labels)
        ]

    def best(self, asked_k: int | None, log: bool) -> Groups:
        """Return the groups, together with the preparation that suits them."""
        found = self.attempt([], spare_far_groups=True)
        logged = self.skewed_columns(found) if log else []
        found = self.attempt(logged, spare_far_groups=True)
        if found.prepared.has_far_group and not has_room(found.usual, asked_k):
            return self.attempt(logged, spare_far_groups=False)
        return found
