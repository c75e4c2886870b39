"""What makes the K-Means functions right, and the usual ways to get them wrong.

The definitions go point by point, and owe nothing to the chapters, which a reader may
have edited.
"""

from collections.abc import Callable
from math import dist
from statistics import fmean
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from byhand.practice.properties import (
    Case,
    Mismatch,
    Property,
    by_definition,
    cloud,
    growing,
    labelling,
    line,
    untied,
)
from byhand.practice.slips import CANCELLATION, NEVER_RESET

SIZES = 2, 3, 4, 6, 12
ALONE = "Such a point has no others to be near. Give it 0, and go on to the next."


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
        "This is the Manhattan distance: square each difference.": manhattan,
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
        "This is the Manhattan distance: square each difference.": (
            lambda X, c: manhattan(X, c).argmin(axis=1)
        ),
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
