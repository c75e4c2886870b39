"""Starting centres."""

import numpy as np
from numpy.random import RandomState

from byhand.arrays import Indices, Points, Values
from byhand.estimators.compiling import kernel
from byhand.estimators.distances import padded, tiled, to_tile
from byhand.estimators.lanes import WIDTH, load, store, where


def draw(chances: Values, count: int, rng: RandomState) -> Indices:
    """Rows drawn with replacement, in proportion to their chances."""
    running = np.cumsum(chances)
    return np.searchsorted(running, rng.random_sample(count) * running[-1])


def random_start(X: Points, weights: Values, k: int, rng: RandomState) -> Points:
    return X[rng.choice(len(X), k, replace=False, p=weights / weights.sum())]


@kernel
def add_best(
    tiles: Points, weights: Points, candidates: Points, errors: Points, totals: Points
) -> int:
    """Find the candidate that lowers the weighted errors most, and lower them."""
    for t in range(len(tiles)):
        old = load(errors, t)
        for c in range(len(candidates)):
            new = to_tile(tiles[t], candidates[c], False) * load(weights, t)
            store(totals, c, load(totals, c) + where(new < old, new, old))
    best, least = 0, np.inf
    for c in range(len(candidates)):
        total = 0.0
        for lane in range(WIDTH):
            total += totals[c, lane]
        if total < least:
            best, least = c, total
    for t in range(len(tiles)):
        old = load(errors, t)
        new = to_tile(tiles[t], candidates[best], False) * load(weights, t)
        store(errors, t, where(new < old, new, old))
    return best


def plus_plus_start(
    X: Points, weights: Values, k: int, rng: RandomState, trials: int = 0
) -> Points:
    """Greedy k-means++: each centre is the best of a few drawn by squared distance."""
    rows = padded(np.arange(len(X)))
    tiles, tiled_weights = tiled(X, rows), weights[rows]
    errors = np.where(rows < 0, 0, np.inf)
    centres, candidates = [], X[draw(weights, 1, rng)]
    for _ in range(k):
        totals = np.zeros((len(candidates), WIDTH))
        centres.append(
            candidates[add_best(tiles, tiled_weights, candidates, errors, totals)]
        )
        candidates = X[draw(errors.ravel(), trials or 2 + int(np.log(k)), rng)]
    return np.array(centres)
