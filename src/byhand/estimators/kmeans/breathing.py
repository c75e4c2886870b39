"""Repairs the local minima of K-Means, after Fritzke's breathing k-means.

A stuck run has too few centres in one place and too many in another, and Lloyd's steps
cannot carry one across. So breathe in: add centres where the error is largest. Then
breathe out: merge as many away, where they are least missed. See arXiv:2006.15666.
"""

import numpy as np
from numpy.random import RandomState

from byhand.arrays import Indices, Points, Values
from byhand.estimators.kernels.compiling import helper, kernel
from byhand.estimators.kernels.distances import squared
from byhand.estimators.kmeans.assignment import Data
from byhand.estimators.kmeans.lloyd import Fit


def breathe_in(data: Data, fit: Fit, depth: int, rng: RandomState) -> Points:
    """The centres, and one more in each of the clusters with the largest error."""
    totals = np.bincount(fit.labels, fit.errors)
    worst = np.argsort(-totals, kind="stable")[:depth]
    # The members queue by cluster, and each is drawn in proportion to its error.
    members = fit.labels.astype(np.min_scalar_type(len(totals))).argsort(kind="stable")
    spots = totals.cumsum()[worst] - totals[worst] * rng.random_sample(len(worst))
    rows = members.take(fit.errors[members].cumsum().searchsorted(spots), mode="clip")
    return np.vstack([fit.centres, data.X[rows] - data.origin])


@helper
def find_partner(
    centres: Points, masses: Values, a: int, partners: Indices, costs: Values
) -> None:
    costs[a] = np.inf
    for b in range(len(centres)):
        if b != a and masses[b]:
            cost = squared(centres[a], centres[b]) * (
                masses[a] / (masses[a] + masses[b]) * masses[b]
            )
            if cost < costs[a]:
                partners[a], costs[a] = b, cost


@kernel
def ward(
    centres: Points, masses: Values, k: int, partners: Indices, costs: Values
) -> None:
    """Merge the pair that adds least WSS until k have any mass, as Ward did.

    A merge makes no other merge cheaper. So a stale cost is a floor, and is renewed
    only when it comes up as the least.
    """
    left = len(centres)
    while left > k:
        a = 0
        for c in range(len(costs)):
            a = c if costs[c] < costs[a] else a
        b = partners[a]
        if b < 0:
            find_partner(centres, masses, a, partners, costs)
            continue
        masses[a] += masses[b]
        for j in range(centres.shape[1]):
            centres[a, j] += (centres[b, j] - centres[a, j]) * (masses[b] / masses[a])
        masses[b], costs[b], left = 0, np.inf, left - 1
        for c in range(len(costs)):
            partners[c] = (
                -1 if partners[c] == a or partners[c] == b or c == a else partners[c]
            )


def breathe_out(centres: Points, masses: Values, k: int) -> Points:
    centres, masses = centres.copy(), masses.copy()
    ward(centres, masses, k, np.full(len(centres), -1), np.zeros(len(centres)))
    return centres[masses > 0]
