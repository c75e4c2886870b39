"""Lloyd's algorithm with Hamerly's bounds, and Nesterov's momentum if asked for.

A point keeps its label until the centres' moves may have used up its lead. Each cluster
has a *drift*: the most that all the moves so far can have taken from a member's lead.
A point's *expiry* is the drift at which it is *due* to be looked at again.

Only the points that change cluster touch the running sums. Each block of rows has sums
of its own, and the data alone sets the blocks, so the threads change no result.
"""

from math import ceil
from typing import NamedTuple

import numpy as np

from ...arrays import Indices, Points, Values
from .. import native, simd
from ..distances import squared
from ..kernels import helper, kernel
from ..simd import (
    HALF,
    WIDTH,
    fill_half,
    fused_multiply_add,
    load_half,
    load_padded,
    store_half,
)
from ..threads import LONGEST_PIECE, SHORTEST_PIECE, parallel, pool_for
from ..tiles import new_tiles
from .assignment import MARGIN, Data, Finder, assign, cycles_per_row, errors, new_finder

CANCELLED = 1e-8  # A sum that has shrunk to this share of its peak is counted afresh.
MOMENTUM_ROUNDS = 250  # Momentum ends after these rounds, so a run cannot cycle.

DUE, MOVED = -2, -1  # the last two columns of Run.counts
NOW, BEFORE = range(2)  # the two tables in Run.means
PEAK_WEIGHT, PEAK_NORM, LAST_MOVE = range(3)  # the columns of Run.history


class TooFewPoints(ValueError):
    """There are more clusters than distinct points."""


class Fit(NamedTuple):
    """The result of one run."""

    centres: Points
    labels: Indices
    errors: Values  # each point's share of the WSS
    wss: float
    n_iter: int


class Run(NamedTuple):
    """All that a run keeps from one round to the next."""

    data: Data
    centres: Points
    labels: Indices  # by point; k means that it has none yet
    expiry: Values  # by point
    drift: Values  # by label, k included
    sums: Points  # by block and cluster: the weighted coordinates, and then the weight
    lost: Points  # what rounding dropped from `sums`, so that a point can leave exactly
    counts: Indices  # by block: each cluster's size, and the points DUE and MOVED
    means: Points  # the clusters' means NOW, and in the round BEFORE
    history: Points  # by cluster: its PEAK_WEIGHT, PEAK_NORM (|mean|²) and LAST_MOVE
    scratch: Points  # three rows: one cluster's sums, what they lost, and zeros


@helper
def two_sum(a: float, b: float) -> tuple[float, float]:
    """Return the rounded sum, and exactly what the rounding lost (Knuth's TwoSum)."""
    total = a + b
    kept_of_b = total - a
    kept_of_a = total - kept_of_b
    return total, (a - kept_of_a) + (b - kept_of_b)


@helper
def add_point(run: Run, block: int, c: int, i: int, sign: int) -> None:
    """Add point i to the sums of cluster c or, with a sign of -1, take it out."""
    sums = run.sums[block, c]
    lost = run.lost[block, c]
    point = run.data.X[i]
    weight = fill_half(sign * run.data.weights[i])
    for j in range(0, len(sums), HALF):
        # With the point padded by ones, the sum after its coordinates is of the weight.
        x = load_padded(point, j, 1.0) - load_padded(run.data.origin, j)
        product = weight * x
        lost_by_product = fused_multiply_add(weight, x, fill_half(-0.0) - product)
        total, lost_by_sum = two_sum(load_half(sums, j), product)
        store_half(sums, j, total)
        store_half(lost, j, load_half(lost, j) + (lost_by_sum + lost_by_product))
    run.counts[block, c] += sign


@kernel
def relabel_block(run: Run, block: int, due: Indices, finder: Finder) -> None:
    """Give each of a block's due points its nearest centre. `due` is room for them."""
    labels = run.labels
    start = block * len(due)
    stop = min(start + len(due), len(labels))
    due_count = np.uint64(0)
    for i in range(np.uint64(start), np.uint64(stop)):
        # Always writing, and only sometimes counting, leaves no branch to mispredict.
        due[due_count] = i
        due_count += np.uint64(run.expiry[i] <= run.drift[labels[i]])

    moved_count = 0
    for first in range(0, np.int64(due_count), WIDTH):
        rows = due[first:due_count]
        assign(run.data.X, rows, finder)
        moving = 0
        for lane, i in enumerate(rows[:WIDTH]):
            new = finder.labels[lane]
            # The drift is lowered a little, to allow for the rounding of its sum.
            run.expiry[i] = run.drift[new] * (1 - 1e-9) + finder.leads[lane]
            moving |= (new != labels[i]) << lane
        while moving:
            lane = simd.lowest_bit(moving)
            moving = simd.without_lowest_bit(moving)
            i = rows[lane]
            add_point(run, block, finder.labels[lane], i, 1)
            if labels[i] < len(run.centres):
                add_point(run, block, labels[i], i, -1)
            labels[i] = finder.labels[lane]
            moved_count += 1
    run.counts[block, DUE] = due_count
    run.counts[block, MOVED] = moved_count


@parallel
def relabel(start: int, stop: int, run: Run) -> None:
    """Do the assignment step on these blocks."""
    block_size = ceil(len(run.labels) / len(run.sums))
    due = np.empty(block_size, np.uint32)
    finder = new_finder(run.data.X, run.data.origin, run.data.pivot, run.centres)
    for block in range(start, stop):
        relabel_block(run, block, due, finder)


@helper
def find_means(run: Run) -> bool:
    """Find each cluster's mean from the blocks' sums, and say whether that succeeded.

    It fails if a cluster is empty, or if the points that left it were so much larger
    than the rest that its sums have few correct digits.
    """
    sums = run.scratch[0]
    lost = run.scratch[1]
    zeros = run.scratch[2]
    features = run.centres.shape[1]
    for c, history in enumerate(run.history):
        for j in range(0, len(sums), HALF):
            total = total_lost = fill_half(0.0)
            for block in range(len(run.sums)):
                total, error = two_sum(total, load_half(run.sums[block, c], j))
                total_lost = total_lost + (error + load_half(run.lost[block, c], j))
            store_half(sums, j, total)
            store_half(lost, j, total_lost)

        # Divide, and then divide the remainder. Unless the mean is right to its last
        # digit, a very heavy point would lie beside its centre, and swamp the WSS.
        mean = run.means[NOW, c]
        weight = sums[features] + lost[features]
        for j in range(features):
            rough = (sums[j] + lost[j]) / weight
            remainder = fused_multiply_add(-rough, sums[features], sums[j])
            remainder += lost[j] - rough * lost[features]
            mean[j] = rough + remainder / weight

        norm = squared(mean, zeros)
        weight_is_sound = weight > CANCELLED * history[PEAK_WEIGHT]
        mean_is_sound = norm >= CANCELLED**2 * history[PEAK_NORM]
        if not (weight_is_sound and mean_is_sound):
            return False
        history[PEAK_WEIGHT] = max(history[PEAK_WEIGHT], weight)
        history[PEAK_NORM] = max(history[PEAK_NORM], norm)
    return True


@helper
def move_centres(run: Run, momentum: float) -> None:
    """Move the centres to the means, and on by this share of the means' last step."""
    moves = run.history[:, LAST_MOVE]
    longest = second_longest = 0.0
    for c, centre in enumerate(run.centres):
        mean = run.means[NOW, c]
        before = run.means[BEFORE, c]
        target = before  # It borrows this row, which is about to be overwritten.
        for j in range(len(centre)):
            target[j] = mean[j] + momentum * (mean[j] - before[j])
        moves[c] = np.sqrt(squared(target, centre)) * (1 + MARGIN)
        second_longest = max(second_longest, min(longest, moves[c]))
        longest = max(longest, moves[c])
        for j in range(len(centre)):
            centre[j] = target[j]
            before[j] = mean[j]
    # At worst, a point's centre has moved straight away, and another straight at it.
    for c, move in enumerate(moves):
        longest_of_others = second_longest if move == longest else longest
        run.drift[c] += move + longest_of_others


@kernel
def iterate(
    pool: Indices,
    run: Run,
    cycles: float,
    n_iter: int,
    max_iter: int,
    tol: float,
    with_momentum: bool,
) -> tuple[int, bool]:
    """Make rounds after the first `n_iter`. `cycles` is the work if all points are due.

    Return the number of rounds so far, and False if the run must be started afresh.
    """
    n = len(run.labels)
    means = run.means[NOW].reshape(-1)
    before = run.means[BEFORE].reshape(-1)
    centres = run.centres.reshape(-1)
    share_due = 1.0
    cycles_unchecked = 0.0
    converged = False
    momentum = 0.0
    while True:
        round_cycles = 3 * n + share_due * cycles
        relabel(pool, len(run.sums), round_cycles, run)
        # The pool notices Ctrl-C within a long job, but not in a series of short ones.
        cycles_unchecked += round_cycles + run.sums.size
        if cycles_unchecked > LONGEST_PIECE:
            cycles_unchecked = 0.0
            native.raise_if(native.interrupted())

        if not find_means(run):
            return n_iter, False
        if converged or n_iter == max_iter:
            return n_iter, True
        n_iter += 1  # As in scikit-learn, a round in which nothing moves counts too.
        centres_were_means = momentum == 0
        if centres_were_means and run.counts[:, MOVED].sum() == 0:
            return n_iter, True
        share_due = run.counts[:, DUE].sum() / n
        shift = squared(means, centres)
        converged = shift <= tol

        # The centres overshot if the old means and the centres lie on opposite sides
        # of the new means. By the law of cosines, that is this comparison.
        overshot = shift + squared(means, before) <= squared(before, centres)
        is_first_or_last = n_iter == 1 or n_iter == max_iter or converged
        momentum = 0.0
        if with_momentum and not (overshot or is_first_or_last):
            momentum = max(0.0, 1 - n_iter / MOMENTUM_ROUNDS)
        move_centres(run, momentum)


def block_count(n: int, k: int, cycles: float) -> int:
    """Choose how many blocks the rows are cut into: one, or an even number up to 64."""
    pairs_worth_sharing = int(cycles / SHORTEST_PIECE / 2)
    # Each round adds up every block's k sums, so a block needs far more rows than k.
    pairs_worth_their_sums = n // 64 // k + 1
    pairs = min(pairs_worth_sharing, pairs_worth_their_sums, 32)
    return max(1, 2 * pairs)


def new_run(data: Data, start: Points, cycles: float) -> Run:
    """Set up a run in which no point has a label yet."""
    n = len(data.X)
    k, features = start.shape
    blocks = block_count(n, k, cycles)
    halves = features // HALF + 1  # the half vectors for the features and a weight
    sums, lost = new_tiles(blocks * k, halves).reshape(2, blocks, k, -1)
    return Run(
        data=data,
        centres=start.copy(),
        labels=np.full(n, k, np.uint32),
        expiry=np.zeros(n),
        drift=np.zeros(k + 1),
        sums=sums,
        lost=lost,
        counts=np.zeros((blocks, k + 2), int),
        means=np.zeros((2, k, features)),
        history=np.zeros((k, 3)),
        scratch=np.zeros((3, halves * HALF)),
    )


def start_afresh(run: Run) -> None:
    """Forget labels and sums. Move an empty cluster's centre to the farthest point."""
    data = run.data
    k = len(run.centres)
    sizes = run.counts[:, :k].sum(axis=0)
    if not sizes.all():
        unweighted = data._replace(weights=np.ones(len(data.X)))
        squares = errors(unweighted, run.centres, run.labels)
        if squares.max() == 0:
            why = f"only {np.count_nonzero(sizes)} distinct points exist"
            raise TooFewPoints(f"n_clusters={k} is impossible: {why}.")
        run.centres[sizes.argmin()] = data.X[squares.argmax()] - data.origin
    run.labels[:] = k
    for array in (run.expiry, run.sums, run.lost, run.counts, run.history):
        array[:] = 0


def lloyd(data: Data, start: Points, max_iter: int, tol: float, momentum: bool) -> Fit:
    """Run until no point moves, or the centres' total squared shift is within `tol`."""
    cycles = len(data.X) * cycles_per_row(start)
    pool = pool_for(cycles)
    run = new_run(data, start, cycles)
    n_iter = 0
    while True:
        n_iter, done = iterate(
            pool, run, cycles, n_iter, max_iter, float(tol), momentum
        )
        if done:
            break
        start_afresh(run)
    shares = errors(data, run.centres, run.labels)
    return Fit(run.centres, run.labels, shares, float(shares.sum()), n_iter)
