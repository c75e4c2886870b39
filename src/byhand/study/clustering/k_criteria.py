"""Scores each k by elbow and silhouette. They choose k where the valleys do not."""

from collections.abc import Iterable

from numpy.random import default_rng

from byhand.arrays import Points
from byhand.estimators.kmeans import KMeans
from byhand.estimators.silhouette import silhouette_scores
from byhand.study.clustering.fitting import k_means
from byhand.study.clustering.groups import count_distinct
from byhand.study.clustering.searches import all_jittered

FEW_CLUSTERS = 8  # One cloud is cut into no more than this.
MOST_CLUSTERS = 100
ROWS_EACH = 15  # No k is tried that leaves fewer rows to a cluster, on average.
# The silhouette's peak is first sought among these k, which grow by about a fifth.
LADDER = (8, 10, 12, 14, 17, 20, 24, 29, 35, 42, 50, 60, 72, 86, MOST_CLUSTERS)
# At an elbow, the log of the WSS falls this many times as fast before k as after it.
SHARP = 2.5
# A large k stands out if its silhouette is this far above that of every small k. In one
# cloud the silhouette may creep up with k too, but by less.
LEAD = 0.05

Curve = dict[int, float]  # a score for each k


def stands_out(k: int, silhouettes: Curve) -> bool:
    """Tell whether k is large, and its silhouette well above that of every small k."""
    if k <= FEW_CLUSTERS:
        return False
    best_of_few = max(score for j, score in silhouettes.items() if j <= FEW_CLUSTERS)
    return silhouettes[k] >= best_of_few + LEAD


def quick_silhouettes(Z: Points, ks: Iterable[int], seed: int) -> Curve:
    """Return the mean silhouette at each k, after a single run of K-Means."""
    labels = {k: KMeans(k, random_state=seed).fit(Z).labels_ for k in ks}
    scores = silhouette_scores(Z, list(labels.values()))
    return dict(zip(labels, scores.tolist(), strict=True))


def silhouette_peak(Z: Points, seed: int) -> int | None:
    """Return the large k at which the silhouette stands out, if there is one.

    Where many groups touch, their valleys are too faint to count, but this peak shows.
    """
    # Without jitter, ratings would score best with a cluster for each pattern of them.
    Z = all_jittered(Z, default_rng(seed))
    most = min(len(Z) // ROWS_EACH, count_distinct(Z))
    rungs = [k for k in LADDER if k <= most]
    if len(rungs) < 2:
        return None
    scores = quick_silhouettes(Z, [*range(2, FEW_CLUSTERS), *rungs], seed)
    best = max(scores, key=scores.__getitem__)
    if not stands_out(best, scores):
        return None
    # The peak itself lies somewhere between the rungs on either side.
    below = max(k for k in rungs if k < best)
    above = min((k for k in rungs if k > best), default=best)
    scores |= quick_silhouettes(Z, range(below + 1, above + 1), seed)
    return max(scores, key=scores.__getitem__)


class KScores:
    """K-Means on a sample at each k worth trying, and how good each division is."""

    def __init__(
        self, Z: Points, suggested: list[int], asked: int | None, seed: int
    ) -> None:
        """Score the small k, the `suggested` ones, and those round the `asked` one."""
        most = min(len(Z) - 1, count_distinct(Z), MOST_CLUSTERS)
        few = min(FEW_CLUSTERS, max(4, len(Z) // ROWS_EACH))
        self.candidates = {k for k in (*range(1, few + 1), *suggested) if k <= most}
        # These are scored for the plots, but have no say in the k that the data gives.
        near_asked = (asked - 1, asked, asked + 1) if asked else ()
        ks = sorted(k for k in {*self.candidates, *near_asked} if 1 <= k <= most)

        fits = {k: k_means(Z, k, seed) for k in ks}
        self.rows = len(Z)
        self.wss = {k: fit.inertia_ for k, fit in fits.items()}
        divided = ks[1:]  # One cluster has no silhouette.
        scores = silhouette_scores(Z, [fits[k].labels_ for k in divided])
        self.silhouette = dict(zip(divided, scores.round(3).tolist(), strict=True))

    def is_elbow(self, k: int) -> bool:
        """Tell whether the WSS falls sharply up to this k, and slowly after it."""
        trio = (k - 1, k, k + 1)
        if not all(j in self.candidates and self.wss[j] > 0 for j in trio):
            return False
        fall_before = self.wss[k - 1] / self.wss[k]
        fall_after = self.wss[k] / self.wss[k + 1]
        return fall_before > fall_after**SHARP

    def is_peak(self, k: int) -> bool:
        """Tell whether this k is large, has the best silhouette, and stands out."""
        scores = {j: self.silhouette[j] for j in self.candidates - {1}}
        return stands_out(k, scores) and scores[k] == max(scores.values())

    def ranked(self) -> list[int]:
        """Return the candidates, best first: a peak, then elbows, then by silhouette.

        A peak outranks an elbow, because many groups that fill a square have the
        square's own elbow, at k = 4.
        """

        def merit(k: int) -> tuple[bool, bool, float]:
            return self.is_peak(k), self.is_elbow(k), self.silhouette[k]

        return sorted(sorted(self.candidates - {1}), key=merit, reverse=True)
