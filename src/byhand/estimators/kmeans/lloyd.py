"""Lloyd's algorithm with Hamerly's bounds, and Nesterov's momentum if asked for.

A label stands until the centres' moves have used up its lead. Only the points that
change cluster touch the running sums. Each block of rows has sums of its own, and the
data alone sets the blocks, so no result depends on the number of threads.
"""

from typing import NamedTuple

import numpy as np

from ...arrays import Indices, Points, Values
from ..distances import squared
from ..kernels import WORTH_A_THREAD, helper, kernel, parallel_map
from ..simd import multiply_add
from . import assignment
from .assignment import MARGIN, Centres, Data, Found, errors, new_found, pack_centres

RELABEL, RECOUNT, DONE = range(3)  # what `iterate` asks of its caller
FLAGS = [("converged", bool), ("extrapolated", bool)]
STATE = np.dtype([("n_iter", int), ("cycles", float), *FLAGS])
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
    centres: Centres
    labels: Indices  # k means none yet
    expiry: Values  # by point: the drift at which to look again
    drift: Values  # by cluster: the most that all moves so far have taken from a lead
    sums: Points  # by block and cluster: of the coordinates and, last, of the weights
    lost: Points  # what rounding dropped, so that a point can leave without a trace
    counts: Indices  # by block: each cluster's size, then the points due and moved
    means: Points  # this round's, the last round's, and zeros
    history: Points  # by cluster: its peak weight, its peak |mean|², its last move
    state: np.ndarray


@helper
def two_sum(a: float, b: float) -> tuple[float, float]:
    """The rounded sum, and exactly what the rounding lost (Knuth)."""
    total = a + b
    kept = total - a
    return total, (a - (total - kept)) + (b - kept)


@helper
def add(sums: Values, lost: Values, j: int, weight: float, x: float) -> None:
    sums[j], error = two_sum(sums[j], weight * x)
    lost[j] += error + multiply_add(weight, x, -(weight * x))


@helper
def add_point(run: Run, block: int, c: int, i: int, sign: int) -> None:
    sums, lost, origin = run.sums[block, c], run.lost[block, c], run.data.origin
    point, weight = run.data.X[i], sign * run.data.weights[i]
    for j in range(len(point)):
        add(sums, lost, j, weight, point[j] - origin[j])
    add(sums, lost, len(point), weight, 1.0)
    run.counts[block, c] += sign


@kernel
def relabel(run: Run, first: int, last: int, found: Found) -> None:
    """In these blocks, give each point whose bound has expired its nearest centre."""
    labels, rows, k, size = run.labels, found.rows, len(run.history), len(found.rows)
    for b in range(first, last):
        due, moved, stop = np.uint64(0), 0, min((b + 1) * size, len(labels))
        for i in range(np.uint64(b * size), np.uint64(stop)):
            rows[due] = i  # with no branch to mispredict
            due += np.uint64(run.expiry[i] <= run.drift[labels[i]])
        assignment.assign(run.data, run.centres, rows[:due], found)
        for m, i in enumerate(rows[:due]):
            old, new = labels[i], np.uint32(found.labels[m])
            run.expiry[i] = run.drift[new] * (1 - 1e-9) + found.values[m]
            if new != old:
                add_point(run, b, new, i, 1)
                labels[i], moved = new, moved + 1
                if old < k:
                    add_point(run, b, old, i, -1)
        run.counts[b, k], run.counts[b, k + 1] = due, moved


@helper
def find_means(run: Run, sums: Values, lost: Values) -> bool:
    """False if a cluster is empty, or what left it has cancelled its sums' digits."""
    for c, peaks in enumerate(run.history):
        sums[:] = lost[:] = 0
        for b in range(len(run.sums)):
            for j in range(len(sums)):
                sums[j], error = two_sum(sums[j], run.sums[b, c, j])
                lost[j] += error + run.lost[b, c, j]
        mean, d = run.means[0, c], run.means.shape[2]
        high, low, weight = sums[d], lost[d], sums[d] + lost[d]
        for j in range(d):  # to the last digit, or a heavy point would miss its centre
            rough = (sums[j] + lost[j]) / weight
            rest = multiply_add(-rough, high, sums[j]) + (lost[j] - rough * low)
            mean[j] = rough + rest / weight
        norm = squared(mean, run.means[2, c])
        if not (weight > CANCELLED * peaks[0] and norm >= CANCELLED**2 * peaks[1]):
            return False
        peaks[0], peaks[1] = max(peaks[0], weight), max(peaks[1], norm)
    return True


@helper
def move_centres(run: Run, momentum: float) -> None:
    """To the means, and on by this share of the means' own last step."""
    moves, farthest, second = run.history[:, 2], 0.0, 0.0
    for c, centre in enumerate(run.centres.exact):
        mean, target = run.means[0, c], run.means[1, c]
        for j in range(len(centre)):
            target[j] = mean[j] + momentum * (mean[j] - target[j])
        moves[c] = np.sqrt(squared(target, centre)) * (1 + MARGIN)
        farthest, second = max(farthest, moves[c]), max(second, min(farthest, moves[c]))
        for j in range(len(centre)):
            centre[j], target[j] = target[j], mean[j]
    for c, move in enumerate(moves):
        run.drift[c] += move + (second if move == farthest else farthest)
    pack_centres(run.centres)


@kernel
def iterate(run: Run, limits: tuple, total: Points, found: Found) -> int:
    """From fresh labels, make rounds while they are too short to be shared out."""
    (max_iter, tol, momentum), state, n = limits, run.state[0], len(run.labels)
    means, before, _ = run.means.reshape(3, -1)
    centres = run.centres.exact.reshape(-1)
    while find_means(run, total[0], total[1]):
        if state.converged or state.n_iter == max_iter:
            return DONE
        state.n_iter += 1  # scikit-learn too counts the look that finds nothing moved
        if not (run.counts[:, -1].sum() or state.extrapolated):
            return DONE
        shift = squared(means, centres)
        state.converged = shift <= tol
        # No momentum after an overshoot, or in the last round. It fades, lest it cycle.
        onward = shift + squared(means, before) > squared(before, centres)
        onward &= 1 < state.n_iter < max_iter and not state.converged
        strength = momentum * onward * max(0, 1 - state.n_iter / 250)
        state.extrapolated = strength > 0
        move_centres(run, strength)
        state.cycles = 3 * n + run.counts[:, -2].sum() * run.centres.cycles
        if state.cycles > 2 * WORTH_A_THREAD:
            return RELABEL
        relabel(run, 0, len(run.sums), found)
    return RECOUNT


def new_run(data: Data, start: Points) -> Run:
    n, (k, d), centres = len(data.X), start.shape, assignment.new_centres(data, start)
    b = 2 * min(int(n * centres.cycles / WORTH_A_THREAD), n // 64 // k + 1, 32) or 1
    (sums, lost), counts = np.zeros((2, b, k, d + 1)), np.zeros((b, k + 2), int)
    bounds = np.full(n, k, np.uint32), np.zeros(n), np.zeros(k + 1)
    notes = np.zeros((3, k, d)), np.zeros((k, 3)), np.zeros(1, STATE)
    return Run(data, centres, *bounds, sums, lost, counts, *notes)


def start_afresh(run: Run) -> None:
    """Forget labels and sums. An empty cluster's centre goes to the farthest point."""
    data, centres, sizes = run.data, run.centres.exact, run.counts[:, :-2].sum(axis=0)
    if not sizes.all():
        far = errors(data._replace(weights=np.ones(len(data.X))), centres, run.labels)
        if far.max() == 0:
            why = f"only {np.count_nonzero(sizes)} distinct points exist"
            raise TooFewPoints(f"n_clusters={len(sizes)} is impossible: {why}.")
        centres[sizes.argmin()] = data.X[far.argmax()] - data.origin
        pack_centres(run.centres)
    run.labels[:] = len(sizes)
    run.expiry[:] = run.sums[:] = run.lost[:] = run.counts[:] = run.history[:] = 0


def lloyd(data: Data, start: Points, rounds: int, tol: float, momentum: bool) -> Fit:
    """Stop when no point moves, or the centres' total squared shift is within tol."""
    run, limits = new_run(data, start), (rounds, float(tol), momentum)
    size, total = -(-len(data.X) // len(run.sums)), np.empty((2, start.shape[1] + 1))
    found, step = new_found(run.centres, size, leads=True), RECOUNT

    def work(a: int, b: int) -> None:
        relabel(run, a, b, new_found(run.centres, size, leads=True) if a else found)

    while step != DONE:
        afresh = len(data.X) * run.centres.cycles * (step == RECOUNT)
        parallel_map(work, len(run.sums), afresh or run.state["cycles"][0])
        if (step := iterate(run, limits, total, found)) == RECOUNT:
            start_afresh(run)
    centres, n_iter = run.centres.exact, int(run.state["n_iter"][0])
    shares = errors(data, centres, run.labels)
    return Fit(centres, run.labels, shares, float(shares.sum()), n_iter)
