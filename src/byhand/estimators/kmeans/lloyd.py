"""Lloyd's algorithm with Hamerly's bounds, and Nesterov's momentum if asked for.

A label stands until the centres' moves have used up its lead. Only the points that
change cluster touch the running sums. Each block of rows has sums of its own, and the
data alone sets the blocks, so no result depends on the number of threads.
"""

from typing import Any, NamedTuple

import numpy as np

from ...arrays import Indices, Points, Values
from .. import simd
from ..distances import new_tiles, squared
from ..kernels import helper, kernel
from ..simd import HALF, WIDTH, fill_half, load_half, multiply_add, part, store
from ..threads import SHORTEST_PIECE, parallel, share
from .assignment import MARGIN, Data, Finder, assign, cycles_per_row, errors, new_finder

CANCELLED = 1e-8  # a sum that has shrunk to this share of its peak is counted afresh


class TooFewPoints(ValueError):
    """There are more clusters than distinct points."""


class Fit(NamedTuple):
    centres: Points
    labels: Indices
    errors: Values
    wss: float
    n_iter: int


class Run(NamedTuple):
    data: Data
    centres: Points
    labels: Indices  # k means none yet
    expiry: Values  # by point: the drift at which to look again
    drift: Values  # by cluster: the most that all moves so far have taken from a lead
    sums: Points  # by block and cluster: of the coordinates and then of the weights
    lost: Points  # what rounding dropped, so that a point can leave without a trace
    counts: Indices  # by block: each cluster's size, then the points due and moved
    means: Points  # this round's and the last round's
    history: Points  # by cluster: its peak weight, its peak |mean|², its last move
    scratch: Points  # a cluster's sums, what they lost, and zeros


@helper
def two_sum(a: float, b: float) -> tuple[float, float]:
    """The rounded sum, and exactly what the rounding lost (Knuth)."""
    total = a + b
    kept = total - a
    return total, (a - (total - kept)) + (b - kept)


@helper
def add_point(run: Run, block: int, c: int, i: int, sign: int) -> None:
    sums, lost, point = run.sums[block, c], run.lost[block, c], run.data.X[i]
    weight = fill_half(sign * run.data.weights[i])
    for j in range(0, len(sums), HALF):
        x = part(point, j, 1.0) - part(run.data.origin, j)
        total, error = two_sum(load_half(sums, j), weight * x)
        error = error + multiply_add(weight, x, fill_half(-0.0) - weight * x)
        store(sums, j, total), store(lost, j, load_half(lost, j) + error)
    run.counts[block, c] += sign


@kernel
def relabel_block(run: Run, b: int, rows: Indices, finder: Finder) -> None:
    """Give each point whose bound has expired its nearest centre."""
    data, centres, labels, expiry, drift = run[:5]
    k, size, due, moved = len(centres), len(rows), np.uint64(0), 0
    for i in range(np.uint64(b * size), np.uint64(min((b + 1) * size, len(labels)))):
        rows[due] = i  # with no branch to mispredict
        due += np.uint64(expiry[i] <= drift[labels[i]])
    for start in range(0, np.int64(due), WIDTH):
        assign(data.X, rows[start:due], finder)
        some, lanes = rows[start:due][:WIDTH], 0
        for lane, i in enumerate(some):
            expiry[i] = drift[finder.labels[lane]] * (1 - 1e-9) + finder.leads[lane]
            lanes |= (finder.labels[lane] != labels[i]) << lane
        while lanes:
            lane, lanes = simd.lowest_bit(lanes), lanes & (lanes - 1)
            i, new = some[lane], finder.labels[lane]
            add_point(run, b, new, i, 1)
            if labels[i] < k:
                add_point(run, b, labels[i], i, -1)
            labels[i], moved = new, moved + 1
    run.counts[b, k], run.counts[b, k + 1] = due, moved


@parallel
def relabel(first: int, last: int, run: Run) -> None:
    rows = np.empty(-(-len(run.labels) // len(run.sums)), np.uint32)
    finder = new_finder(run.data.X, run.data.origin, run.data.pivot, run.centres)
    for b in range(first, last):
        relabel_block(run, b, rows, finder)


@helper
def find_means(run: Run) -> bool:
    """False if a cluster is empty, or what left it has cancelled its sums' digits."""
    sums, lost, zeros = run.scratch[0], run.scratch[1], run.scratch[2]
    for c, peaks in enumerate(run.history):
        for j in range(0, len(sums), HALF):
            total = dropped = fill_half(0.0)
            for b in range(len(run.sums)):
                total, error = two_sum(total, load_half(run.sums[b, c], j))
                dropped = dropped + (error + load_half(run.lost[b, c], j))
            store(sums, j, total), store(lost, j, dropped)
        mean, d = run.means[0, c], run.means.shape[2]
        high, low, weight = sums[d], lost[d], sums[d] + lost[d]
        for j in range(d):  # to the last digit, or a heavy point would miss its centre
            rough = (sums[j] + lost[j]) / weight
            rest = multiply_add(-rough, high, sums[j]) + (lost[j] - rough * low)
            mean[j] = rough + rest / weight
        norm = squared(mean, zeros)
        if not (weight > CANCELLED * peaks[0] and norm >= CANCELLED**2 * peaks[1]):
            return False
        peaks[0], peaks[1] = max(peaks[0], weight), max(peaks[1], norm)
    return True


@helper
def move_centres(run: Run, momentum: float) -> None:
    """To the means, and on by this share of the means' own last step."""
    moves, farthest, second = run.history[:, 2], 0.0, 0.0
    for c, centre in enumerate(run.centres):
        mean, target = run.means[0, c], run.means[1, c]
        for j in range(len(centre)):
            target[j] = mean[j] + momentum * (mean[j] - target[j])
        moves[c] = np.sqrt(squared(target, centre)) * (1 + MARGIN)
        farthest, second = max(farthest, moves[c]), max(second, min(farthest, moves[c]))
        for j in range(len(centre)):
            centre[j], target[j] = target[j], mean[j]
    for c, move in enumerate(moves):
        run.drift[c] += move + (second if move == farthest else farthest)


@kernel
def iterate(pool: Indices, n_iter: int, cycles: float, run: Run, limits: tuple) -> Any:
    """Make rounds. Returns their number, and False if sums must be counted afresh."""
    (max_iter, tol, momentum), n, due = limits, len(run.labels), 1.0
    (means, before), centres = run.means.reshape(2, -1), run.centres.reshape(-1)
    converged = extrapolated = False
    while True:
        relabel(pool, len(run.sums), 3 * n + due * cycles, run)
        if not find_means(run):
            return n_iter, False
        if converged or n_iter == max_iter:
            return n_iter, True
        n_iter += 1  # scikit-learn too counts the look that finds nothing moved
        if not (run.counts[:, -1].sum() or extrapolated):
            return n_iter, True
        shift, due = squared(means, centres), run.counts[:, -2].sum() / n
        converged = shift <= tol
        # No momentum after an overshoot, or in the last round. It fades, lest it cycle.
        onward = shift + squared(means, before) > squared(before, centres)
        onward &= 1 < n_iter < max_iter and not converged
        strength = momentum * onward * max(0, 1 - n_iter / 250)
        extrapolated = strength > 0
        move_centres(run, strength)


def new_run(data: Data, start: Points, cycles: float) -> Run:
    n, (k, d), parts = len(data.X), start.shape, start.shape[1] // HALF + 1
    b = 2 * min(int(cycles / SHORTEST_PIECE / 2), n // 64 // k + 1, 32) or 1
    sums, lost = new_tiles(b * k, parts).reshape(2, b, k, -1)
    counts = np.zeros((b, k + 2), int)
    bounds = np.full(n, k, np.uint32), np.zeros(n), np.zeros(k + 1)
    notes = np.zeros((2, k, d)), np.zeros((k, 3)), np.zeros((3, parts * HALF))
    return Run(data, start.copy(), *bounds, sums, lost, counts, *notes)


def start_afresh(run: Run) -> None:
    """Forget labels and sums. An empty cluster's centre goes to the farthest point."""
    data, centres, sizes = run.data, run.centres, run.counts[:, :-2].sum(axis=0)
    if not sizes.all():
        far = errors(data._replace(weights=np.ones(len(data.X))), centres, run.labels)
        if far.max() == 0:
            why = f"only {np.count_nonzero(sizes)} distinct points exist"
            raise TooFewPoints(f"n_clusters={len(sizes)} is impossible: {why}.")
        centres[sizes.argmin()] = data.X[far.argmax()] - data.origin
    run.labels[:] = len(sizes)
    run.expiry[:] = run.sums[:] = run.lost[:] = run.counts[:] = run.history[:] = 0


def lloyd(data: Data, start: Points, rounds: int, tol: float, momentum: bool) -> Fit:
    """Stop when no point moves, or the centres' total squared shift is within tol."""
    cycles, limits = len(data.X) * cycles_per_row(start), (rounds, float(tol), momentum)
    run = new_run(data, start, cycles)
    n_iter, done = share(iterate, 0, cycles, run, limits)
    while not done:
        start_afresh(run)
        n_iter, done = share(iterate, n_iter, cycles, run, limits)
    shares = errors(data, run.centres, run.labels)
    return Fit(run.centres, run.labels, shares, float(shares.sum()), n_iter)
