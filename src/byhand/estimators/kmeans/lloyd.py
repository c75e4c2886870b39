"""Lloyd's algorithm: a Python loop round compiled steps."""

from threading import get_ident
from typing import NamedTuple

import numpy as np

from byhand.arrays import Indices, Points, Values
from byhand.estimators.kernels.compiling import helper, kernel
from byhand.estimators.kernels.distances import ROW_ID
from byhand.estimators.kernels.threads import share
from byhand.estimators.kmeans.assignment import (
    MARGIN,
    Bounds,
    Centres,
    Data,
    Scratch,
    errors,
    look_cost,
    new_centres,
    new_scratch,
    pack_centres,
    reassign,
)


class TooFewPoints(ValueError):
    """There are more clusters than distinct points."""


class Fit(NamedTuple):
    centres: Points
    labels: Indices
    errors: Values
    wss: float
    n_iter: int


class Totals(NamedTuple):
    """Each cluster's sum of coordinates and, last, of weights."""

    sums: Points
    lost: Points  # what rounding dropped, so that a point can leave without a trace
    sizes: Indices


@helper
def two_sum(a: float, b: float) -> tuple[float, float]:
    """The rounded sum, and exactly what the rounding lost (Knuth)."""
    total = a + b
    kept = total - a
    return total, (a - (total - kept)) + (b - kept)


@helper
def add_point(totals: Totals, c: int, x: Values, origin: Values, weight: float) -> None:
    sums, lost, d = totals.sums[c], totals.lost[c], len(x)
    for j in range(d):
        sums[j], error = two_sum(sums[j], weight * (x[j] - origin[j]))
        lost[j] += error
    sums[d], error = two_sum(sums[d], weight)
    lost[d] += error
    totals.sizes[c] += 1 if weight > 0 else -1


@kernel
def transfer(
    data: Data, labels: Indices, rows: Indices, left: Indices, totals: Totals
) -> None:
    """Carry the points that moved from their old cluster's totals to their new one's."""
    for m, i in enumerate(rows):
        add_point(totals, labels[i], data.X[i], data.origin, data.weights[i])
        if left[m] < len(totals.sizes):
            add_point(totals, left[m], data.X[i], data.origin, -data.weights[i])


@kernel
def move_to_means(
    totals: Totals, centres: Centres, drift: Values, moves: Values
) -> float:
    """Returns the centres' total squared shift."""
    sums, lost, _ = totals
    total = farthest = second = 0.0
    for c, centre in enumerate(centres.exact):
        shift, mass = 0.0, sums[c, -1] + lost[c, -1]
        for j in range(len(centre)):
            mean = (sums[c, j] + lost[c, j]) / mass
            shift, centre[j] = shift + (mean - centre[j]) ** 2, mean
        total, moves[c] = total + shift, np.sqrt(shift)
        farthest, second = max(farthest, moves[c]), max(second, min(farthest, moves[c]))
    for c in range(len(moves)):
        rival = second if moves[c] == farthest else farthest
        drift[c] += (moves[c] + rival) * (1 + MARGIN)
    pack_centres(centres)
    return total


class Lloyd:
    """One run from given centres. Weights must be positive."""

    def __init__(self, data: Data, start: Points) -> None:
        n, (k, d) = len(data.X), start.shape
        self.data, self.centres = data, new_centres(data, start)
        # Label k means none yet.
        self.bounds = Bounds(np.full(n, k, np.uint32), np.zeros(n), np.zeros(k + 1))
        self.totals = Totals(
            np.zeros((k, d + 1)), np.zeros((k, d + 1)), np.zeros(k, np.intp)
        )
        self.rows, self.left, self.due = np.empty(n, ROW_ID), np.empty(n, np.uint32), n
        self.scratch: dict[int, Scratch] = {}  # by thread

    def relabel_piece(self, start: int, stop: int) -> tuple[int, Indices, Indices]:
        rows, left = self.rows[start:stop], self.left[start:stop]
        scratch = self.scratch.get(get_ident()) or self.scratch.setdefault(
            get_ident(), new_scratch(self.centres)
        )
        due, moved = reassign(
            self.data, self.centres, self.bounds, start, rows, left, scratch
        )
        return due, rows[:moved], left

    def relabel(self) -> int:
        """Give every point its nearest centre. Returns how many moved."""
        n, moved = len(self.rows), 0
        pieces = share(
            self.relabel_piece,
            n,
            2 * n + self.due * look_cost(self.centres),
            most=2**18,
        )
        self.due = 0
        for due, rows, left in pieces:  # in row order, however many threads there are
            transfer(self.data, self.bounds.labels, rows, left, self.totals)
            self.due, moved = self.due + due, moved + len(rows)
        return moved

    def assign(self) -> int:
        """Relabel, moving the centre of any empty cluster to the worst-served point."""
        moved, sizes, data = self.relabel(), self.totals.sizes, self.data
        while np.count_nonzero(sizes) < len(sizes):
            unweighted = data._replace(weights=np.ones(len(data.X)))
            far = errors(unweighted, self.centres.exact, self.bounds.labels)
            if far.max() == 0:
                raise TooFewPoints(
                    f"n_clusters={len(sizes)} is impossible: only "
                    f"{np.count_nonzero(sizes)} distinct points exist."
                )
            self.centres.exact[sizes.argmin()] = data.X[far.argmax()] - data.origin
            pack_centres(self.centres)
            self.bounds.expiry.fill(0)
            moved += self.relabel()
        return moved

    def run(self, max_iter: int, negligible: float) -> Fit:
        """Stop when no point moves, or the centres' squared shift is negligible."""
        self.assign()
        moves, n_iter = np.empty(len(self.centres.exact)), 0
        while n_iter < max_iter:
            n_iter += 1
            shift = move_to_means(self.totals, self.centres, self.bounds.drift, moves)
            moved = self.assign()
            if shift <= negligible:
                break
            if not moved:
                n_iter = min(n_iter + 1, max_iter)  # scikit-learn counts this last look
                break
        shares = errors(self.data, self.centres.exact, self.bounds.labels)
        return Fit(
            self.centres.exact, self.bounds.labels, shares, float(shares.sum()), n_iter
        )
