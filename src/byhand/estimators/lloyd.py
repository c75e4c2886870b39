"""Lloyd's algorithm: a Python loop round compiled steps."""

from typing import NamedTuple

import numpy as np

from byhand.arrays import Indices, Points, Values
from byhand.estimators.assignment import MARGIN, list_expired, reassign, renew
from byhand.estimators.compiling import helper, kernel
from byhand.estimators.distances import aligned, padded, squared, tiled
from byhand.estimators.estimates import GROUP, Rough
from byhand.estimators.lanes import WIDTH
from byhand.estimators.threads import Crew

WORTH_ESTIMATING = 1024  # coordinates of all the centres; with fewer, just measure


class TooFewPoints(ValueError):
    """There are more clusters than distinct points."""


class Fit(NamedTuple):
    centres: Points
    labels: Indices
    errors: Values  # each point's weighted share of the WSS
    wss: float
    n_iter: int


@helper
def add_exactly(sums: Values, lost: Values, j: int, term: float) -> None:
    """Add, and keep what rounding drops, so that a point can leave without a trace."""
    total = sums[j] + term
    kept = total - sums[j]
    lost[j] += (sums[j] - (total - kept)) + (term - kept)
    sums[j] = total


@helper
def add_point(sums: Points, point: Values, weight: float) -> None:
    for j in range(len(point)):
        add_exactly(sums[0], sums[1], j, weight * point[j])
    add_exactly(sums[0], sums[1], len(point), weight)


@kernel
def transfer(
    X: Points,
    weights: Values,
    labels: Indices,
    moves: tuple,
    sums: Points,
    sizes: Indices,
) -> None:
    """Carry the points that moved from their old cluster's sums to their new one's."""
    rows, left = moves
    for m in range(len(rows)):
        i = rows[m]
        add_point(sums[labels[i]], X[i], weights[i])
        sizes[labels[i]] += 1
        if left[m] < len(sizes):
            add_point(sums[left[m]], X[i], -weights[i])
            sizes[left[m]] -= 1


@kernel
def move_to_means(sums: Points, centres: Points, drift: Values, moves: Values) -> None:
    farthest, second = 0.0, 0.0
    for c in range(len(centres)):
        shift = 0.0
        for j in range(centres.shape[1]):
            mean = (sums[c, 0, j] + sums[c, 1, j]) / (sums[c, 0, -1] + sums[c, 1, -1])
            shift += (mean - centres[c, j]) * (mean - centres[c, j])
            centres[c, j] = mean
        moves[c] = np.sqrt(shift)
        farthest, second = max(farthest, moves[c]), max(second, min(farthest, moves[c]))
    for c in range(len(centres)):
        rival = second if moves[c] == farthest else farthest
        drift[c] += (moves[c] + rival) * (1 + MARGIN)


@kernel
def own_distances(X: Points, centres: Points, labels: Indices, errors: Values) -> None:
    for i in range(len(X)):
        errors[i] = squared(X[i], centres[labels[i]])


class Lloyd:
    """One run from given centres. Weights must be positive."""

    def __init__(self, X: Points, weights: Values, start: Points, crew: Crew) -> None:
        (n, d), k = X.shape, len(start)
        self.X, self.weights, self.centres, self.crew = X, weights, start.copy(), crew
        # Label k means none yet.
        self.labels, self.expiry = np.full(n, k, np.uint32), np.full(n, -np.inf)
        self.drift = np.zeros(k + 1)
        self.rows, self.left = np.empty(n, np.uint64), np.empty(n, np.uint32)
        self.sums, self.sizes = np.zeros((k, 2, d + 1)), np.zeros(k, np.intp)
        self.tiles: dict[int, Points] = {}  # scratch, by the first row of a piece
        self.rough = Rough(X) if k >= WIDTH / 2 and k * d >= WORTH_ESTIMATING else None
        if self.rough:
            self.points = *self.rough.points(X), self.rough.error, self.rough.scale

    def expired(self, start: int, stop: int, rough_centres: tuple | None) -> Indices:
        """The rows in this range that must be measured again."""
        bounds, rows = (self.labels, self.expiry, self.drift), self.rows[start:stop]
        rows = rows[: list_expired(bounds, rows, start)]
        if rough_centres:
            guesses = aligned((GROUP, *rough_centres[1].shape), np.float32)
            rows = rows[: renew(bounds, rows, self.points, rough_centres, guesses)]
        return rows

    def relabel(self, estimating: bool) -> int:
        """Give every point its nearest centre. Returns how many moved."""
        bounds, rough_centres = (self.labels, self.expiry, self.drift), None
        if estimating and self.rough:
            names = padded(np.arange(len(self.centres)))
            rough_centres = self.rough.tiles(tiled(self.centres, names))

        def work(start: int, stop: int) -> tuple[Indices, Indices]:
            if start not in self.tiles:
                self.tiles[start] = aligned((self.X.shape[1] + 2, WIDTH))
            rows, left = self.expired(start, stop, rough_centres), self.left[start:stop]
            moved = reassign(
                self.X, self.centres, bounds, rows, left, self.tiles[start]
            )
            return rows[:moved], left

        pieces = self.crew.share(work, len(self.X))
        for moves in pieces:  # in row order, however many threads there are
            transfer(self.X, self.weights, self.labels, moves, self.sums, self.sizes)
        return sum(len(rows) for rows, _ in pieces)

    def errors(self) -> Values:
        errors = np.empty(len(self.X))
        own_distances(self.X, self.centres, self.labels, errors)
        return errors

    def assign(self, estimating: bool) -> int:
        """Relabel, moving the centre of any empty cluster to the worst-served point."""
        moved = self.relabel(estimating)
        while not self.sizes.all():
            errors = self.errors()
            if errors.max() == 0:
                raise TooFewPoints(
                    f"n_clusters={len(self.centres)} is impossible: only "
                    f"{np.count_nonzero(self.sizes)} distinct points exist."
                )
            self.centres[self.sizes.argmin()] = self.X[errors.argmax()]
            self.expiry[:] = -np.inf
            moved += self.relabel(estimating=False)
        return moved

    def run(self, max_iter: int, negligible: float) -> Fit:
        """Stop when no point moves, or the centres' squared shift is negligible."""
        self.assign(estimating=False)
        moves, n_iter = np.empty(len(self.centres)), 0
        while n_iter < max_iter:
            n_iter += 1
            before = self.centres.copy()
            move_to_means(self.sums, self.centres, self.drift, moves)
            moved = self.assign(estimating=True)
            if ((self.centres - before) ** 2).sum() <= negligible:
                break
            if not moved:
                n_iter = min(n_iter + 1, max_iter)  # scikit-learn counts this last look
                break
        errors = self.errors() * self.weights
        return Fit(
            self.centres,
            self.labels.astype(np.int32),
            errors,
            float(errors.sum()),
            n_iter,
        )
