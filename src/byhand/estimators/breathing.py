"""Repairs the local minima of K-Means, after Fritzke's breathing k-means.

A stuck run has too few centres in one place and too many in another, and Lloyd's steps
cannot carry one across. So breathe in: add centres where the error is largest. Then
breathe out: merge as many away, where they are least missed. See arXiv:2006.15666.
"""

from collections.abc import Callable

import numpy as np
from numpy.random import RandomState

from byhand.arrays import Points, Values
from byhand.estimators.compiling import kernel
from byhand.estimators.distances import squared
from byhand.estimators.lloyd import Fit, TooFewPoints
from byhand.estimators.regrouping import shift
from byhand.estimators.seeding import draw

DEPTH = 5  # centres in the first breath; each breath that fails takes one fewer
PROGRESS = 1e-4  # the share of the WSS that a breath must remove to count as a success


def breathe_in(
    X: Points, weights: Values, fit: Fit, depth: int, rng: RandomState
) -> Points:
    """The centres, and one more in each of the clusters with the largest error."""
    extra = []
    for cluster in np.argsort(-np.bincount(fit.labels, fit.errors), kind="stable")[
        :depth
    ]:
        (members,) = (fit.labels == cluster).nonzero()
        extra.append(X[members[draw(fit.errors[members], 1, rng)]])
    return np.vstack([fit.centres, *extra])


@kernel
def breathe_out(centres: Points, masses: Values, k: int) -> None:
    """Merge the pair that adds least WSS, as Ward would, until the first k remain."""
    for last in range(len(centres) - 1, k - 1, -1):
        least, a, b = np.inf, 0, 1
        for j in range(1, last + 1):
            for i in range(j):
                cost = squared(centres[i], centres[j]) / (1 / masses[i] + 1 / masses[j])
                if cost < least:
                    least, a, b = cost, i, j
        shift(centres, masses, a, centres[b], masses[b])
        for j in range(centres.shape[1]):
            centres[b, j] = centres[last, j]
        masses[b] = masses[last]


def repair(
    X: Points, weights: Values, fit: Fit, settle: Callable[[Points], Fit],
    rng: RandomState,
) -> Fit:  # fmt: skip
    """A fit that is at least as good as the given one."""
    k, best = len(fit.centres), fit
    depth = min(DEPTH, k) if k > 1 else 0
    while depth and best.wss > 0:
        try:
            grown = settle(breathe_in(X, weights, fit, depth, rng))
        except TooFewPoints:
            depth -= 1
            continue
        breathe_out(grown.centres, np.bincount(grown.labels, weights), k)
        fit = settle(grown.centres[:k])
        if fit.wss >= best.wss * (1 - PROGRESS):
            depth -= 1
        if fit.wss < best.wss:
            best = fit
    return best
