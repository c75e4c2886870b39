"""The learner's own functions, at work on real data."""

from collections.abc import Mapping, MutableMapping
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike, NDArray

from byhand.practice.tracing import as_array, replaced

PARTS = "squared_distances", "assign", "update", "wss", "plus_plus_start"
VOTERS = 5
MOST_SCORED = 1000  # the two scores compare every point with every other


class Outcome(NamedTuple):
    centroids: NDArray
    labels: NDArray
    wss: float
    silhouette: float | None
    percent: float | None

    def __str__(self) -> str:
        sizes = ", ".join(map(str, np.bincount(self.labels)))
        text = (
            f"Your K-Means finds clusters of {sizes} points, with WSS {self.wss:.1f}."
        )
        if self.silhouette is not None:
            text += f" Your silhouettes average {self.silhouette:.3f}."
        if self.percent is not None:
            text += (
                f" Hide each point in turn, and your KNN with {VOTERS} voters puts"
                f" {self.percent:.1f}% back in their own cluster."
            )
        return text


def using(
    yours: Mapping[str, Any],
    chapter: MutableMapping[str, Any],
    X: ArrayLike,
    k: int,
    rng: Generator,
) -> Outcome:
    """Run the chapter's `kmeans` with the learner's parts in place of its own."""
    X = np.asarray(X, dtype=float)
    # The checks accept a list for an array, so the chapter's loop must too.
    with replaced(chapter, {name: as_array(yours[name]) for name in PARTS}):
        best = chapter["kmeans"](X, k, rng, chapter["plus_plus_start"])
    rows = np.sort(rng.permutation(len(X))[:MOST_SCORED])
    scored = X[rows], best.labels[rows]
    silhouette = percent = None
    if len(set(scored[1])) > 1:
        silhouette = float(np.mean(yours["silhouettes"](*scored)))
    if len(rows) > VOTERS:
        percent = float(yours["leave_one_out"](*scored, [VOTERS])[0])
    return Outcome(best.centroids, best.labels, float(best.wss), silhouette, percent)
