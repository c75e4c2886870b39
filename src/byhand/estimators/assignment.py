"""Finds each point's nearest centre, and skips the points whose answer cannot change.

These are Hamerly's bounds. A point is safe while the lead of its nearest centre over
the runner-up exceeds what the centres' moves could have eaten of it. `drift` is the
running total of that for each cluster, and a point's `expiry` is the drift at which to
look again.
"""

from typing import Any

import numpy as np

from byhand.arrays import Indices, Points, Values
from byhand.estimators.compiling import helper, kernel
from byhand.estimators.distances import aligned, to_tile
from byhand.estimators.estimates import FLOOR, GROUP, estimate
from byhand.estimators.lanes import (
    ALL_BITS,
    WIDTH,
    bits,
    fill,
    least,
    load,
    sqrt,
    store,
    where,
)
from byhand.estimators.threads import Crew

# Bounds lean this far to the safe side, so that rounding never skips a point wrongly.
MARGIN = 1e-9


@helper
def two_nearest(X: Points, rows: Indices, centres: Points, tile: Points) -> Any:
    """For up to WIDTH rows: the nearest centre, and the two least squared distances."""
    for j in range(X.shape[1]):
        for lane in range(len(rows)):
            tile[j, lane] = X[rows[lane], j]
    label, best, second = fill(0.0), fill(np.inf), fill(np.inf)
    for c in range(len(centres)):
        distance = to_tile(tile, centres[c], False)
        nearer = distance < best
        second = where(nearer, best, where(distance < second, distance, second))
        label, best = (
            where(nearer, fill(float(c)), label),
            where(nearer, distance, best),
        )
    return label, best, second


@kernel
def measure_rows(
    X: Points, rows: Indices, centres: Points, tile: Points, found: Points
) -> None:
    for start in range(0, len(rows), WIDTH):
        some = rows[start : start + WIDTH]
        label, best, second = two_nearest(X, some, centres, tile)
        for lane in range(len(some)):
            row = some[lane]
            found[0, row], found[1, row], found[2, row] = (
                label[lane],
                best[lane],
                second[lane],
            )


def measure(X: Points, centres: Points, crew: Crew) -> tuple[Indices, Values, Values]:
    """Every point's nearest centre, and its squared distances to the nearest two."""
    found = np.empty((3, len(X)))

    def work(start: int, stop: int) -> None:
        rows, tile = (
            np.arange(start, stop, dtype=np.uint64),
            aligned((X.shape[1], WIDTH)),
        )
        measure_rows(X, rows, centres, tile, found)

    crew.share(work, len(X))
    return found[0].astype(np.int32), found[1], found[2]


@kernel
def list_expired(bounds: tuple, rows: Indices, start: int) -> np.uint64:
    """Of len(rows) points from `start` on, list the expired. Returns their number."""
    labels, expiry, drift = bounds
    due = np.uint64(0)  # unsigned, so that Numba need not look for negative indices
    for i in range(np.uint64(start), np.uint64(start + len(rows))):
        rows[due] = i
        due += np.uint64(expiry[i] <= drift[labels[i]])
    return due


@kernel
def renew(
    bounds: tuple, rows: Indices, points: tuple, centres: tuple, guesses: Points
) -> int:
    """Renew the points that estimates show to be staying. Returns how many are left."""
    labels, expiry, drift = bounds
    rough, norms, error, scale = points
    tiles, sizes = centres
    left, last = 0, len(rows) - 1
    for at in range(0, len(rows), GROUP):
        some = (
            rows[at],
            rows[min(at + 1, last)],
            rows[min(at + 2, last)],
            rows[min(at + 3, last)],
        )
        for t in range(len(tiles)):
            for member, guess in enumerate(
                estimate(tiles[t], load(sizes, t), rough, some)
            ):
                store(guesses[member], t, guess)
        for member in range(min(GROUP, len(rows) - at)):
            i, guess = some[member], guesses[member]
            home, lane = divmod(np.intp(labels[i]), WIDTH)
            own, rivals, ahead = guess[home, lane], fill(np.float32(np.inf)), True
            for t in range(len(tiles)):
                row = load(guess, t)
                ahead &= bits(fill(own) < row) | (t == home) << lane == ALL_BITS
                rivals = where(
                    fill(own) < row, where(row < rivals, row, rivals), rivals
                )
            at_most = (
                own + norms[i] + error * (norms[i] + 3 * sizes[home, lane]) + FLOOR
            )
            at_least = least(rivals) + norms[i] * (1 - error) - FLOOR
            lead = np.sqrt(at_least) - np.sqrt(at_most)
            expiry[i] = (drift[labels[i]] + lead / scale) * (1 - MARGIN)
            rows[left] = i
            left += not (ahead and lead > 0)
    return left


@kernel
def reassign(
    X: Points,
    centres: Points,
    bounds: tuple,
    rows: Indices,
    left: Indices,
    tile: Points,
) -> int:
    """Relabel these rows. Lists those that moved, and the clusters that they left."""
    labels, expiry, drift = bounds
    moved, d = 0, X.shape[1]
    for first in range(0, len(rows), WIDTH):
        some = rows[first : first + WIDTH]
        label, best, second = two_nearest(X, some, centres, tile)
        store(tile, d, label)
        store(
            tile, d + 1, sqrt(second) * fill(1 - MARGIN) - sqrt(best) * fill(1 + MARGIN)
        )
        for lane in range(len(some)):
            i, new = some[lane], np.uint32(tile[d, lane])
            expiry[i] = drift[new] * (1 - MARGIN) + tile[d + 1, lane]
            if new != labels[i]:
                rows[moved], left[moved], labels[i] = i, labels[i], new
                moved += 1
    return moved
