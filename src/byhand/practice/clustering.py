"""What makes the K-Means functions right, and the usual ways to get them wrong.

The definitions go point by point, and owe nothing to the chapters, which a reader may
have edited.
"""

from collections import Counter, defaultdict
from collections.abc import Callable
from itertools import permutations
from math import dist
from statistics import fmean
from typing import Any

import numpy as np
from numpy.random import Generator, default_rng
from numpy.typing import NDArray

from byhand.practice.properties import (
    Case,
    Mismatch,
    Property,
    by_definition,
    call,
    cloud,
    far_apart,
    growing,
    labelling,
    line,
    scaled,
    untied,
)
from byhand.practice.slips import CANCELLATION, NEVER_RESET, shown, wrong_shape

SIZES = 2, 3, 4, 6, 12
ALONE = "Such a point has no others to be near. Give it 0, and go on to the next."
MANHATTAN = "This is the Manhattan distance: square each difference."
DRAWS = 600
SLACK = 5  # standard errors, which a right answer all but never strays by
Rows = tuple[int, ...]
POWERS = {
    0: "Every point has the same chance. Pass the weights to rng.choice as p.",
    1: "The chances follow the distance, and should follow its square.",
    4: "The distances are squared twice.",
    40: "This always takes the farthest point. Draw one at random instead.",
}


def table(A: NDArray, B: NDArray, power: int = 2) -> NDArray:
    return np.array([[dist(a, b) ** power for b in B] for a in A])


def manhattan(A: NDArray, B: NDArray) -> NDArray:
    return np.abs(A[:, None] - B).sum(axis=2)


def never_negative(function: Callable, A: NDArray, B: NDArray) -> None:
    if (least := np.min(function(A, B))) < 0:
        raise Mismatch("no entry below 0", least, CANCELLATION)


def squared_distances() -> list[Property]:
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
    }
    close = [(line(n / 10), line(n / 10 + 1e-9)) for n in range(1, 40)]
    positive = Property("is never negative", close, never_negative)
    return [*by_definition(table, claims, mistakes), positive]


def assign() -> list[Property]:
    def scene(n: int, rng: Generator) -> Case:
        return cloud(n - 1, 2, rng), cloud(min(n, 4), 2, rng)

    def nearest(X: NDArray, centroids: NDArray) -> NDArray:
        return table(X, centroids).argmin(axis=1)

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
        f"Centroid 0 always wins. {NEVER_RESET}": lambda X, c: [0] * len(X),
        MANHATTAN: lambda X, c: manhattan(X, c).argmin(axis=1),
    }
    return by_definition(nearest, claims, mistakes)


def update() -> list[Property]:
    def each(summary: Callable, axis: int | None = 0) -> Callable:
        return lambda X, labels, k: [summary(X[labels == j], axis) for j in range(k)]

    def clusters(n: int, rng: Generator) -> Case:
        return cloud(n, 3, rng), labelling(n, 1 + n // 3, rng), 1 + n // 3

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
        "Wrong axis: average down the rows, with axis=0.": each(np.mean, 1),
        "With no axis, mean mixes the coordinates. Use axis=0.": each(np.mean, None),
        "This is the sum: divide by the number of points.": each(np.sum),
        "This is the median, and K-Means takes the mean.": each(np.median),
        "The fractions are lost: is the result an array of integers?": (
            lambda *case: np.trunc(each(np.mean)(*case))
        ),
        "Divide by the size of the cluster, not of all the data.": (
            lambda X, labels, k: [X[labels == j].sum(axis=0) / len(X) for j in range(k)]
        ),
    }
    return by_definition(each(np.average), claims, mistakes)


def wss() -> list[Property]:
    def gaps(X: NDArray, labels: NDArray, centroids: NDArray) -> NDArray:
        return np.array([*map(dist, X, centroids[labels])])

    def total(*case: NDArray) -> float:
        return float(sum(gaps(*case) ** 2))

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
    """The exact chance of each set of k rows, in whatever order it is drawn."""
    X = X / np.abs(X).max()  # so that no power overflows
    weights = table(X, X, power) * (table(X, X) > 0)
    found = defaultdict[Rows, float](float)
    for order in permutations(range(len(X)), k):
        chance = 1 / len(X)
        for n in range(1, k):
            nearest = weights[list(order[:n])].min(axis=0)
            chance *= nearest[order[n]] / nearest.sum()
        found[tuple(sorted(order))] += chance
    return found


def rows_of(X: NDArray, k: int, start: Any) -> Rows:
    if fault := wrong_shape((k, X.shape[1]), start):
        hint = f"It {fault} Return the points themselves, as the rows of one array."
        raise Mismatch("rows of X", start, hint)
    drawn, points = np.asarray(start).tolist(), X.tolist()
    if any(row not in points for row in drawn):
        raise Mismatch("rows of X", start, "Each centroid is one of the points.")
    rows = {points.index(row) for row in drawn}
    if len(rows) < k:
        hint = "Weigh a point by its nearest centroid so far, so a chosen one weighs 0."
        raise Mismatch(f"{k} different rows of X", start, hint)
    return tuple(sorted(rows))


def takes_rows(function: Callable, X: NDArray, k: int) -> None:
    for seed in range(20):
        rows_of(X, k, call(function, (X, k), default_rng(seed)))


def repeats(function: Callable, X: NDArray, k: int) -> None:
    for seed in range(20):
        first, again = (call(function, (X, k), default_rng(seed)) for _ in range(2))
        if not np.array_equal(first, again):
            hint = "Draw from rng, not from np.random or a generator of your own."
            raise Mismatch(f"{shown(first)} again, from the same seed", again, hint)


def strays(counts: Counter[Rows], exact: dict[Rows, float]) -> dict[Rows, float]:
    """How far each count is from its expectation, in standard errors."""
    return {
        rows: abs(counts[rows] - DRAWS * p) / np.sqrt(DRAWS * p * abs(1 - p) + 1)
        for rows, p in exact.items()
    }


def draws_fairly(function: Callable, X: NDArray, k: int) -> None:
    rng, exact = default_rng(0), chances(X, k)
    counts = Counter(rows_of(X, k, function(X.copy(), k, rng)) for _ in range(DRAWS))
    errors = strays(counts, exact)
    worst = max(errors, key=errors.__getitem__)
    if errors[worst] > SLACK:
        fits = {p: max(strays(counts, chances(X, k, p)).values()) for p in POWERS}
        power = min(fits, key=fits.__getitem__)
        raise Mismatch(
            f"{shown(X[list(worst)])} in about {exact[worst]:.0%} of {DRAWS} draws",
            f"{counts[worst] / DRAWS:.0%}",
            POWERS[power] if fits[power] <= SLACK else "",
        )


def plus_plus_start() -> list[Property]:
    """Its result is random, so it is judged by how often it gives each one."""
    plane = np.array([[0.0, 0], [1, 1], [0, 5], [6, 5]])
    sizes = [(line(3, 7), 1), (line(3, 7), 2), (line(3, 7, 8), 3), (plane, 3)]
    more = [(line(*range(8)), 2), *scaled([(plane @ [[1, 2], [3, 1]] + 7, 4)], 0.013)]
    return [
        Property("returns k different rows of X", sizes + more, takes_rows),
        Property("takes its randomness from rng", sizes, repeats),
        Property("draws the first centroid evenly", [(line(3, 7), 1)], draws_fairly),
        Property(
            "draws each later one by its squared distance to the nearest so far",
            [(line(0, 1, 4), 2), (plane, 3)],
            draws_fairly,
        ),
        far_apart([(line(0, 1, 4), 2)], draws_fairly),
    ]


def silhouette(
    X: NDArray, labels: NDArray, power: int = 1, itself: int = 0, pick: Callable = min
) -> list[float]:
    """By the definition, unless an option makes one of the mistakes."""
    scores = []
    for distances, own in zip(table(X, X, power), labels, strict=True):
        mates = distances[labels == own]
        b = pick([fmean(distances[labels == other]) for other in set(labels) - {own}])
        a = mates.sum() / max(len(mates) - 1 + itself, 1)
        scores.append((b - a) / max(a, b) if len(mates) > 1 else 0.0)
    return scores


def silhouettes() -> list[Property]:
    def clusters(n: int, rng: Generator) -> Case:
        return cloud(n, 2, rng), rng.permutation(np.arange(n) % (n // 3 + 1))

    def but(**options: Any) -> Callable:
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
        "The point is counted as its own neighbour: divide by one less.": but(itself=1),
        "These are squared distances: the square root is missing.": but(power=2),
        "b is for the nearest other cluster, not for all the others.": but(pick=fmean),
        "b is for the nearest other cluster, not the farthest.": but(pick=max),
        "a and b are swapped.": lambda *case: -np.array(silhouette(*case)),
        "Return the score of every point, not their mean.": (
            lambda *case: fmean(silhouette(*case))
        ),
    }
    claim = "scores 0 for a point that is alone in its cluster"
    single = {claim: [(line(0, 2, 10), np.array([0, 0, 1]))]}
    alone, *_ = by_definition(silhouette, single, {})
    return [*by_definition(silhouette, paired, mistakes), alone._replace(hint=ALONE)]
