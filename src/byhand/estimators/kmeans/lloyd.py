"""Lloyd's algorithm: a Python loop round compiled steps."""

from functools import cache
from threading import get_ident
from typing import NamedTuple

import numpy as np

from ...arrays import Indices, Points, Values
from ..kernels import helper, kernel
from ..kernels.simd import lowest_bit
from ..kernels.threads import share
from . import assignment
from .assignment import MARGIN, Bounds, Centres, Data, Scratch, errors, pack_centres


class TooFewPoints(ValueError):
    """There are more clusters than distinct points."""


class Fit(NamedTuple):
    centres: Points
    labels: Indices
    errors: Values
    wss: float
    n_iter: int


class Moves(NamedTuple):
    """Among the rows from `start` on: those that moved, and the clusters they left."""

    start: int
    rows: Indices
    left: Indices


class Totals(NamedTuple):
    """Each cluster's sum of coordinates and, last, of weights."""

    sums: Points
    lost: Points  # what rounding dropped, so that a point can leave without a trace
    sizes: Indices


@kernel
def reassign(
    data: Data, centres: Centres, bounds: Bounds, moves: Moves, scratch: Scratch
) -> tuple[int, int]:
    """Relabel the points whose bounds expired. Counts them, and those that move."""
    (labels, expiry, drift), (start, rows, left) = bounds, moves
    due = moved = 0
    for first in range(start, start + len(rows), 32):
        expired = 0  # as bits: a store or a branch for each point would cost far more
        for i in range(np.uint64(first), np.uint64(min(first + 32, start + len(rows)))):
            expired |= (expiry[i] <= drift[labels[i]]) << (np.int64(i) - first)
        while expired:
            row = rows[due] = np.uint32(first + lowest_bit(expired))
            left[due], due, expired = labels[row], due + 1, expired & (expired - 1)
    assignment.assign(data, centres, rows[:due], bounds, scratch)
    for m in range(due):
        rows[moved], left[moved] = rows[m], left[m]
        moved += labels[rows[m]] != left[m]
    return due, moved


@helper
def two_sum(a: float, b: float) -> tuple[float, float]:
    """The rounded sum, and exactly what the rounding lost (Knuth)."""
    total = a + b
    kept = total - a
    return total, (a - (total - kept)) + (b - kept)


@helper
def add_point(totals: Totals, c: int, data: Data, i: int, sign: int) -> None:
    sums, lost, weight = totals.sums[c], totals.lost[c], sign * data.weights[i]
    for j in range(len(data.origin)):
        sums[j], error = two_sum(sums[j], weight * (data.X[i, j] - data.origin[j]))
        lost[j] += error
    sums[-1], error = two_sum(sums[-1], weight)
    lost[-1] += error
    totals.sizes[c] += sign


@kernel
def transfer(data: Data, labels: Indices, moves: Moves, totals: Totals) -> None:
    for m, i in enumerate(moves.rows):
        add_point(totals, labels[i], data, i, 1)
        if moves.left[m] < len(totals.sizes):  # label k means none yet
            add_point(totals, moves.left[m], data, i, -1)


@kernel
def to_means(totals: Totals, centres: Centres, drift: Values, moves: Values) -> float:
    """Move the centres. Returns their total squared shift."""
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
        self.data = data
        self.centres = centres = assignment.new_centres(data, start)
        self.bounds = Bounds(np.full(n, k, np.uint32), np.zeros(n), np.zeros(k + 1))
        sums, lost = np.zeros((2, k, d + 1))
        self.totals = Totals(sums, lost, np.zeros(k, np.intp))
        self.lists, self.due = np.empty((2, n), np.uint32), n
        self.scratch = cache(lambda thread: assignment.new_scratch(centres))

    def relabel_piece(self, a: int, b: int) -> tuple[int, Moves]:
        moves = Moves(a, self.lists[0, a:b], self.lists[1, a:b])
        scratch = self.scratch(get_ident())
        due, moved = reassign(self.data, self.centres, self.bounds, moves, scratch)
        return due, Moves(a, moves.rows[:moved], moves.left)

    def relabel(self) -> int:
        """Give every point its nearest centre. Returns how many moved."""
        n, each = len(self.data.X), self.centres.cycles
        pieces = share(self.relabel_piece, n, 2 * n + self.due * each, most=2**18)
        self.due = moved = 0
        for due, moves in pieces:  # in row order, however many threads there are
            transfer(self.data, self.bounds.labels, moves, self.totals)
            self.due, moved = self.due + due, moved + len(moves.rows)
        return moved

    def assign(self) -> int:
        """Relabel, moving the centre of any empty cluster to the worst-served point."""
        moved, sizes, data = self.relabel(), self.totals.sizes, self.data
        while np.count_nonzero(sizes) < len(sizes):
            unweighted = data._replace(weights=np.ones(len(data.X)))
            far = errors(unweighted, self.centres.exact, self.bounds.labels)
            if far.max() == 0:
                why = f"only {np.count_nonzero(sizes)} distinct points exist"
                raise TooFewPoints(f"n_clusters={len(sizes)} is impossible: {why}.")
            self.centres.exact[sizes.argmin()] = data.X[far.argmax()] - data.origin
            pack_centres(self.centres)
            self.bounds.expiry.fill(0)
            moved += self.relabel()
        return moved

    def run(self, max_iter: int, negligible: float) -> Fit:
        """Stop when no point moves, or the centres' squared shift is negligible."""
        self.assign()
        centres, labels = self.centres.exact, self.bounds.labels
        moves = np.empty(len(centres))
        for n_iter in range(1, max_iter + 1):
            shift = to_means(self.totals, self.centres, self.bounds.drift, moves)
            moved = self.assign()
            if shift <= negligible:
                break
            if not moved:
                n_iter = min(n_iter + 1, max_iter)  # scikit-learn counts this last look
                break
        shares = errors(self.data, centres, labels)
        return Fit(centres, labels, shares, float(shares.sum()), n_iter)
