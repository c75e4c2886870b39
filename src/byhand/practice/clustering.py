"""What makes the K-Means functions right, and the usual ways to get them wrong.

Each exercise has a function here that lists its properties. The definitions go point by
point, and owe nothing to the chapters, which a reader may have edited.
"""

from collections import Counter, defaultdict
from collections.abc import Callable
from itertools import permutations
from math import dist
from statistics import fmean
from typing import Any, TypeAlias

import numpy as np
from numpy.random import Generator, default_rng
from numpy.typing import NDArray

from byhand.practice.properties import (
    Case,
    Comparison,
    Mismatch,
    Property,
    by_definition,
    call,
    cloud,
    far_apart,
    growing,
    labelling,
    line,
    untied,
)
from byhand.practice.slips import CANCELLATION, shown, wrong_shape

Rows: TypeAlias = tuple[int, ...]  # row numbers, in order

SIZES = 2, 3, 4, 6, 12  # of the random cases, in points
NEVER_RESET = "Each total includes those before it. Set it back to 0 inside the loop."
MANHATTAN = "This is the Manhattan distance: square each difference."
DRAWS = 600  # of a k-means++ start, to measure its chances
SLACK = 5  # standard errors. A right answer almost never strays so far.
# The hint for a start that weighs each point by this power of its distance.
POWERS = {
    0: "Every point has the same chance. Pass the weights to rng.choice as p.",
    1: "The chances follow the distance, and should follow its square.",
    4: "The distances are squared twice.",
    40: "This always takes the farthest point. Draw one at random instead.",
}


def table(A: NDArray, B: NDArray, power: int = 2) -> NDArray:
    """Tabulate a power of the distance from each point of A to each point of B."""
    return np.array([[dist(a, b) ** power for b in B] for a in A])


def manhattan(A: NDArray, B: NDArray) -> NDArray:
    """Tabulate the Manhattan distance from each point of A to each point of B."""
    return np.abs(A[:, None] - B).sum(axis=2)


def nearest(X: NDArray, centroids: NDArray) -> NDArray:
    """Give the number of each point's nearest centroid."""
    return table(X, centroids).argmin(axis=1)


def per_cluster(summary: Callable, axis: int | None = 0) -> Callable:
    """Make a function like `update`, which takes this summary of each cluster."""
    return lambda X, labels, k: [summary(X[labels == j], axis) for j in range(k)]


def gaps(X: NDArray, labels: NDArray, centroids: NDArray) -> NDArray:
    """Give the distance from each point to its own centroid."""
    return np.array(list(map(dist, X, centroids[labels])))


def total(X: NDArray, labels: NDArray, centroids: NDArray) -> float:
    """Add up the squares of the gaps."""
    return float(sum(gaps(X, labels, centroids) ** 2))


def never_negative(function: Callable, A: NDArray, B: NDArray) -> None:
    """Test that no entry of a table of squared distances is below 0."""
    least = np.min(call(function, (A, B)))
    if least < 0:
        raise Mismatch("no entry below 0", least, CANCELLATION)


def squared_distances() -> list[Property]:
    """List the properties of a right `squared_distances`."""

    def pairs(n: int, rng: Generator) -> Case:
        return cloud(n - 1, 3, rng), cloud(n // 2, 3, rng)

    claims = {
        "squares the distance between two points": [(line(0), line(3))],
        "has a row for each point of A, and a column for each of B": [
            (line(0), line(1, 3)),
            (line(0, 5), line(1, 3)),
        ],
        "adds over every coordinate": [
            (np.array([[0.0, 0]]), np.array([[3.0, 4]])),
            *growing(pairs, SIZES),
        ],
    }
    mistakes: dict[str, Callable] = {
        "These are plain distances: leave out the square root.": (
            lambda A, B: table(A, B, 1)
        ),
        "Rows and columns are swapped: entry [i, j] is for A[i] and B[j].": (
            lambda A, B: table(B, A)
        ),
        MANHATTAN: manhattan,
        "Square each difference before you add, not after.": (
            lambda A, B: (A[:, None] - B).sum(axis=2) ** 2
        ),
        "The sum runs along the wrong axis: add over the coordinates, the last one.": (
            lambda A, B: ((A[:, None] - B) ** 2).sum(axis=1)
        ),
        NEVER_RESET: lambda A, B: table(A, B).cumsum().reshape(len(A), len(B)),
        "Each total includes those to its left. Set it back to 0 for each pair.": (
            lambda A, B: table(A, B).cumsum(axis=1)
        ),
    }
    close = [(line(n / 10), line(n / 10 + 1e-9)) for n in range(1, 40)]
    positive = Property("is never negative", close, never_negative)
    return [*by_definition(table, claims, mistakes), positive]


def assign() -> list[Property]:
    """List the properties of a right `assign`."""

    def scene(n: int, rng: Generator) -> Case:
        return cloud(n - 1, 2, rng), cloud(min(n, 4), 2, rng)

    claims = {
        "gives each point the number of its nearest centroid": [
            (line(4), line(0, 6)),
            (line(1, 4, 9), line(6, 0)),
        ],
        "measures in a straight line, over every coordinate": [
            (np.array([[0.0, 0]]), np.array([[0.0, 4], [2, 3]])),
            *growing(scene, SIZES, lambda *case: untied(table(*case))),
            (np.array([[0.0, 0, 0]]), np.array([[1.0, 1, 5], [2, 2, 0]])),
        ],
    }
    mistakes: dict[str, Callable] = {
        "Wrong axis: this is a point for each centroid.": lambda X, c: nearest(c, X),
        "This is the farthest centroid.": lambda X, c: table(X, c).argmax(axis=1),
        "This is how far the centroid is. argmin says which it is.": (
            lambda X, c: table(X, c).min(axis=1)
        ),
        "With no axis, argmin searches it all.": lambda X, c: table(X, c).argmin(),
        "Centroids are numbered from 0.": lambda X, c: nearest(X, c) + 1,
        "Centroid 0 always wins.": lambda X, c: [0] * len(X),
        MANHATTAN: lambda X, c: manhattan(X, c).argmin(axis=1),
    }
    return by_definition(nearest, claims, mistakes)


def update() -> list[Property]:
    """List the properties of a right `update`."""

    def clusters(n: int, rng: Generator) -> Case:
        k = 1 + n // 3
        return cloud(n, 3, rng), labelling(n, k, rng), k

    def running_totals(X: NDArray, labels: NDArray, k: int) -> NDArray:
        sums = per_cluster(np.sum)(X, labels, k)
        return np.cumsum(sums, axis=0) / np.bincount(labels)[:, None]

    claims = {
        "moves a centroid to the mean of its points": [
            (line(0, 3), np.array([0, 0]), 1),
            (line(0, 1, 8), np.array([0, 0, 0]), 1),
        ],
        "puts the centroid of cluster j in row j": [
            (line(0, 4), np.array([1, 0]), 2),
            (line(0, 4, 6), np.array([1, 0, 0]), 2),
        ],
        "takes the mean of each coordinate on its own": [
            (np.array([[0.0, 10], [2, 20]]), np.array([0, 0]), 1),
            *growing(clusters, SIZES),
        ],
    }
    mistakes = {
        "Wrong axis: average down the rows, with axis=0.": per_cluster(np.mean, 1),
        "With no axis, mean mixes the coordinates. Use axis=0.": per_cluster(
            np.mean, None
        ),
        "This is the sum: divide by the number of points.": per_cluster(np.sum),
        "This is the median, and K-Means takes the mean.": per_cluster(np.median),
        "The fractions are lost: is the result an array of integers?": (
            lambda *case: np.trunc(per_cluster(np.mean)(*case))
        ),
        "Divide by the size of the cluster, not of all the data.": (
            lambda X, labels, k: [X[labels == j].sum(axis=0) / len(X) for j in range(k)]
        ),
        NEVER_RESET: running_totals,
    }
    return by_definition(per_cluster(np.average), claims, mistakes)


def wss() -> list[Property]:
    """List the properties of a right `wss`."""

    def clusters(n: int, rng: Generator) -> Case:
        k = 1 + n // 3
        return cloud(n, 2, rng), labelling(n, k, rng), cloud(k, 2, rng)

    claims = {
        "squares the distance from a point to its centroid": [
            (line(3), np.array([0]), line(0)),
            (line(0.5), np.array([0]), line(0)),
        ],
        "adds over all the points": [(line(0, 3), np.array([0, 0]), line(1))],
        "uses each point's own centroid, even if another is nearer": [
            (line(0, 3), np.array([1, 0]), line(1, 2))
        ],
        "adds over every coordinate": [
            (np.array([[3.0, 4]]), np.array([0]), np.array([[0.0, 0]])),
            *growing(clusters, SIZES),
        ],
    }
    mistakes: dict[str, Callable] = {
        "These distances are not squared: leave out the square root.": (
            lambda *case: sum(gaps(*case))
        ),
        NEVER_RESET: lambda *case: sum(np.cumsum(gaps(*case) ** 2)),
        "The total has a square root too many.": lambda *case: total(*case) ** 0.5,
        "The distances are squared twice.": lambda *case: sum(gaps(*case) ** 4),
        "This is the mean, and the WSS is the sum.": (
            lambda X, *rest: total(X, *rest) / len(X)
        ),
        "This takes the nearest centroid. Use the one that the label names.": (
            lambda X, labels, centroids: table(X, centroids).min(axis=1).sum()
        ),
        "This counts every centroid. Use only the one that the label names.": (
            lambda X, labels, centroids: table(X, centroids).sum()
        ),
    }
    return by_definition(total, claims, mistakes)


def chances(X: NDArray, k: int, power: int = 2) -> dict[Rows, float]:
    """Give the exact chance of each set of k rows, in whatever order it is drawn."""
    X = X / np.abs(X).max()  # so that no power overflows
    weights = table(X, X, power) * (table(X, X) > 0)
    found = defaultdict[Rows, float](float)
    for order in permutations(range(len(X)), k):
        chance = 1 / len(X)
        for n in range(1, k):
            to_nearest = weights[list(order[:n])].min(axis=0)
            chance *= to_nearest[order[n]] / to_nearest.sum()
        found[tuple(sorted(order))] += chance
    return found


def rows_of(X: NDArray, k: int, start: Any) -> Rows:
    """Find which rows a start holds, and object unless they are k different ones."""
    fault = wrong_shape((k, X.shape[1]), start)
    if fault:
        hint = f"It {fault} Return the points themselves, as the rows of one array."
        raise Mismatch("rows of X", start, hint)
    drawn = np.asarray(start).tolist()
    points = X.tolist()
    if any(row not in points for row in drawn):
        raise Mismatch("rows of X", start, "Each centroid is one of the points.")
    rows = {points.index(row) for row in drawn}
    if len(rows) < k:
        hint = "A row was drawn twice. Once it is a centroid, its chance must be 0."
        raise Mismatch(f"{k} different rows of X", start, hint)
    return tuple(sorted(rows))


def takes_rows(function: Callable, X: NDArray, k: int) -> None:
    """Test that a start is k different rows of X, whatever the seed."""
    for seed in range(20):
        rows_of(X, k, call(function, (X, k), default_rng(seed)))


def repeats(function: Callable, X: NDArray, k: int) -> None:
    """Test that the same seed gives the same start."""
    for seed in range(20):
        first = call(function, (X, k), default_rng(seed))
        again = call(function, (X, k), default_rng(seed))
        if not np.array_equal(first, again):
            hint = "Draw from rng, not from np.random or a generator of your own."
            raise Mismatch(f"{shown(first)} again, from the same seed", again, hint)


def strays(counts: Counter[Rows], exact: dict[Rows, float]) -> dict[Rows, float]:
    """Measure how far each count is from its expectation, in standard errors."""
    errors = {}
    for rows, chance in exact.items():
        expected = DRAWS * chance
        variance = expected * (1 - chance) + 1  # The 1 allows for a chance of 0 or 1.
        errors[rows] = abs(counts[rows] - expected) / np.sqrt(variance)
    return errors


def wrong_power(counts: Counter[Rows], X: NDArray, k: int) -> str:
    """Return the hint for the power of the distance that explains some counts."""
    misfits = {
        power: max(strays(counts, chances(X, k, power)).values()) for power in POWERS
    }
    best = min(misfits, key=lambda power: misfits[power])
    return POWERS[best] if misfits[best] <= SLACK else ""


def draws_fairly(function: Callable, X: NDArray, k: int) -> None:
    """Test that each start is drawn about as often as its exact chance says."""
    rng = default_rng(0)
    starts = (function(X.copy(), k, rng) for _ in range(DRAWS))
    counts = Counter(rows_of(X, k, start) for start in starts)
    exact = chances(X, k)
    errors = strays(counts, exact)
    worst = max(errors, key=lambda rows: errors[rows])
    if errors[worst] > SLACK:
        raise Mismatch(
            f"{shown(X[list(worst)])} in about {exact[worst]:.0%} of {DRAWS} draws",
            f"{counts[worst] / DRAWS:.0%}",
            wrong_power(counts, X, k),
        )


def plus_plus_start() -> list[Property]:
    """List the properties of a right `plus_plus_start`, whose result is random."""
    plane = np.array([[0.0, 0], [1, 1], [0, 5], [6, 5]])
    small = [(line(3, 7), 1), (line(3, 7), 2), (line(3, 7, 8), 3), (plane, 3)]
    # On fractions, rounding can give a row that was drawn a chance that is not 0.
    fractions = (plane @ [[1, 2], [3, 1]] + 7) * 0.013
    larger = [(line(*range(8)), 2), (fractions, 4)]
    return [
        Property("returns k different rows of X", small + larger, takes_rows),
        Property("takes its randomness from rng", small, repeats),
        Property("draws the first centroid evenly", [(line(3, 7), 1)], draws_fairly),
        Property(
            "draws each later one by its squared distance to the nearest so far",
            [(line(0, 1, 4), 2), (plane, 3)],
            draws_fairly,
        ),
        far_apart([(line(0, 1, 4), 2)], draws_fairly),
    ]


def silhouette(
    X: NDArray,
    labels: NDArray,
    power: int = 1,
    counts_itself: bool = False,
    pick: Callable = min,
) -> list[float]:
    """Score each point by the definition, unless an option makes a usual mistake."""
    scores = []
    for distances, own in zip(table(X, X, power), labels, strict=True):
        mates = distances[labels == own]
        if len(mates) == 1:
            scores.append(0.0)
            continue
        a = mates.sum() / (len(mates) if counts_itself else len(mates) - 1)
        b = pick([fmean(distances[labels == other]) for other in set(labels) - {own}])
        scores.append((b - a) / max(a, b))
    return scores


def silhouettes() -> list[Property]:
    """List the properties of a right `silhouettes`."""

    def clusters(n: int, rng: Generator) -> Case:
        return cloud(n, 2, rng), rng.permutation(np.arange(n) % (n // 3 + 1))

    def silhouette_with(**options: Any) -> Callable:
        return lambda X, labels: silhouette(X, labels, **options)

    paired = {
        "scores each point (b − a) / max(a, b)": [
            (line(0, 2, 8, 12), np.array([0, 0, 1, 1])),
            (line(0, 9, 8, 12), np.array([0, 0, 1, 1])),
        ],
        "takes b from the nearest other cluster": [
            (line(0, 2, 8, 12, 20, 22), np.array([0, 0, 1, 1, 2, 2])),
            *growing(clusters, [4, 7, 13]),
        ],
        "counts a twin of the point as a neighbour": [
            (line(0, 0, 3, 8, 12), np.array([0, 0, 0, 1, 1]))
        ],
    }
    mistakes: dict[str, Callable] = {
        "The point is counted as its own neighbour: divide by one less.": (
            silhouette_with(counts_itself=True)
        ),
        "These are squared distances: the square root is missing.": (
            silhouette_with(power=2)
        ),
        "b is for the nearest other cluster, not for all the others.": (
            silhouette_with(pick=fmean)
        ),
        "b is for the nearest other cluster, not the farthest.": (
            silhouette_with(pick=max)
        ),
        "a and b are swapped.": lambda *case: -np.array(silhouette(*case)),
        "Return the score of every point, not their mean.": (
            lambda *case: fmean(silhouette(*case))
        ),
    }
    alone = Property(
        "scores 0 for a point that is alone in its cluster",
        [(line(0, 2, 10), np.array([0, 0, 1]))],
        Comparison(silhouette),
        hint="The last point has no others to be near, so its score is 0.",
    )
    return [*by_definition(silhouette, paired, mistakes), alone]


PROPERTIES = {
    "squared_distances": squared_distances,
    "assign": assign,
    "update": update,
    "wss": wss,
    "plus_plus_start": plus_plus_start,
    "silhouettes": silhouettes,
}
# These stand in for a wrong answer while a later one that calls it is checked.
DEFINITIONS: dict[str, Callable] = {
    "squared_distances": table,
    "assign": nearest,
    "update": per_cluster(np.average),
    "wss": total,
}
