"""What makes the KNN functions right, and the usual ways to get them wrong.

The rule for ties is the chapter's, or its words would be false of a learner's code.
"""

from collections.abc import Callable
from statistics import multimode

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from byhand.practice.clustering import MANHATTAN, manhattan, table
from byhand.practice.properties import (
    Case,
    Property,
    by_definition,
    cloud,
    growing,
    labelling,
    line,
    untied,
)
from byhand.practice.slips import NEVER_RESET


def ranked(*classes: int) -> tuple[NDArray, NDArray]:
    """Neighbours of these classes, at distances 1, 2, 3 and so on."""
    return np.arange(1.0, len(classes) + 1), np.array(classes)


def winner(distances: NDArray, classes: NDArray, k: int) -> int:
    """`multimode` lists the commonest in the order that it meets them."""
    return multimode(classes[distances <= distances[:k][-1]].tolist())[0]


def on_ties(define: Callable, crowded: Case, *tied: Case) -> list[Property]:
    """These come last, since no usual mistake could be told apart on them."""
    claims = {
        "lets all vote who are as near as the k-th": [crowded],
        "gives a tied vote to the class with the nearest member": tied,
    }
    crowd, tie, *_ = by_definition(define, claims, {})
    return [
        crowd._replace(hint="The voters are classes[distances <= distances[k - 1]]."),
        tie._replace(hint="Of the classes with most votes, take the one met first."),
    ]


def vote() -> list[Property]:
    def ballots(n: int, rng: Generator) -> Case:
        return *ranked(*labelling(n, 3, rng)), int(rng.integers(2, n))

    def commonest(classes: NDArray) -> int:
        (leader,) = multimode(classes)  # a tie raises, and so counts for no mistake
        return leader

    def clear(distances: NDArray, classes: NDArray, k: int) -> bool:
        return len(multimode(classes[:k])) == 1

    claims = {
        "lets the nearest decide when k is 1": [(*ranked(1, 0), 1), (*ranked(0, 1), 1)],
        "elects the class with the most votes": [
            (*ranked(0, 1, 1), 3),
            (*ranked(0, 2, 2), 3),
            (*ranked(2, 0, 0), 3),
            (*ranked(0, 40, 40), 3),
        ],
        "counts the k nearest, and no others": [
            (*ranked(1, 0, 0), 1),
            (*ranked(0, 1, 1, 0, 0), 3),
            *growing(ballots, [4, 6, 9, 12], clear),
        ],
    }
    mistakes: dict[str, Callable] = {
        "Every point votes here. Only the first k may.": lambda d, c, k: commonest(c),
        "One point too many votes.": lambda d, c, k: commonest(c[: k + 1]),
        "This is the number of votes. argmax says whose they are.": (
            lambda d, classes, k: np.bincount(classes[:k]).max()
        ),
        "Only the nearest point is heard.": lambda d, classes, k: classes[0],
        "The farthest vote here, not the nearest.": lambda d, c, k: commonest(c[-k:]),
        "Classes are names, so count them.": lambda d, c, k: round(c[:k].mean()),
    }
    crowded = np.array([1.0, 1, 1]), np.array([0, 1, 1]), 1
    tied = [(*ranked(*c), len(c)) for c in [(0, 1), (1, 0), (0, 2, 1, 1, 2)]]
    return by_definition(winner, claims, mistakes) + on_ties(winner, crowded, *tied)


def elected(distances: NDArray, y: NDArray, k: int, skip: int = 0) -> list[int]:
    """The winner for each row of distances, passing over the `skip` nearest."""
    orders = distances.argsort(axis=1, kind="stable")[:, skip:]
    return [winner(d[o], y[o], k) for d, o in zip(distances, orders, strict=True)]


def knn_predict() -> list[Property]:
    def scene(n: int, rng: Generator) -> Case:
        k = n // 4 * 2 + 1
        return cloud(n, 2, rng), labelling(n, 2, rng), cloud(2, 2, rng), k

    def fair(X: NDArray, y: NDArray, queries: NDArray, k: int) -> bool:
        return untied(table(queries, X)) and untied(manhattan(queries, X))

    def predict(X: NDArray, y: NDArray, queries: NDArray, k: int) -> list[int]:
        return elected(table(queries, X), y, k)

    claims = {
        "gives each query the class of its nearest point when k is 1": [
            (line(0, 5), np.array([0, 1]), line(4), 1),
            (line(0, 5), np.array([2, 0]), line(1, 4, 9), 1),
            (line(0, 5), np.array([0, 1]), line(*range(-1, 7)), 1),
        ],
        "lets the k nearest vote": [
            (line(0, 2, 3), np.array([0, 1, 1]), line(0), 3),
            (line(9, 0, 8, 2, 3), np.array([0, 0, 0, 1, 1]), line(-1), 3),
        ],
        "measures in a straight line, over every coordinate": [
            (np.array([[0.0, 4], [2, 3]]), np.array([0, 1]), np.zeros((1, 2)), 1),
            *growing(scene, [3, 4, 5, 6, 8], fair),
        ],
    }
    mistakes: dict[str, Callable] = {
        "The farthest points vote here. Sort upwards.": (
            lambda X, y, queries, k: elected(-table(queries, X), y, k)
        ),
        "Only the nearest point is heard.": lambda X, y, q, k: predict(X, y, q, 1),
        f"The classes are not sorted by their distances. {NEVER_RESET}": (
            lambda X, y, queries, k: [multimode(y[:k].tolist())[0]] * len(queries)
        ),
        "The nearest point is passed over. A query is new, so all may vote.": (
            lambda X, y, queries, k: elected(table(queries, X), y, k, skip=1)
        ),
        MANHATTAN: lambda X, y, queries, k: elected(manhattan(queries, X), y, k),
    }
    crowded = line(-1, 1, 1), np.array([0, 1, 1]), line(0), 1
    tied = line(0, 3), np.array([0, 1]), line(1, 2), 2
    return by_definition(predict, claims, mistakes) + on_ties(predict, crowded, tied)


def leave_one_out() -> list[Property]:
    def percent(apart: NDArray, y: NDArray, ks: list[int], skip: int = 0) -> NDArray:
        return 100 * np.mean([elected(apart, y, k, skip) == y for k in ks], axis=1)

    def hidden(X: NDArray, y: NDArray, ks: list[int]) -> NDArray:
        return percent(table(X, X) + np.diag(np.full(len(X), np.inf)), y, ks)

    def scene(n: int, rng: Generator) -> Case:
        return cloud(n, 2, rng), labelling(n, 2, rng), list(range(1, n - 1, 2))

    claims = {
        "predicts each point from the others alone": [
            (line(0, 1), np.array([0, 1]), [1])
        ],
        "gives the percentage that are right": [
            (line(0, 1, 5), np.array([0, 0, 1]), [1])
        ],
        "gives a score for each k": [
            (line(0, 1, 5, 7), np.array([0, 0, 1, 1]), [1, 3]),
            *growing(scene, [5, 6, 8], lambda X, y, ks: untied(table(X, X))),
        ],
        "hides a point by its row, so that a twin of it still votes": [
            (line(0, 0), np.array([0, 1]), [1]),
            (line(0, 0, 5, 6), np.array([0, 0, 1, 1]), [1]),
        ],
    }
    mistakes: dict[str, Callable] = {
        "The point is counted as its own neighbour. Take its row out first.": (
            lambda X, y, ks: percent(table(X, X), y, ks)
        ),
        "This is a share. Multiply by 100.": lambda *case: hidden(*case) / 100,
        "This is the percentage that are wrong.": lambda *case: 100 - hidden(*case),
        "The nearest may be a twin, and not the point itself. Hide it by its row.": (
            lambda X, y, ks: percent(table(X, X), y, ks, skip=1)
        ),
    }
    crowded = line(0, -1, 1, 1), np.array([1, 0, 1, 1]), [1]
    tied = [(line(0, 1, 5), np.array(y), [2]) for y in ([1, 1, 0], [0, 0, 1])]
    return by_definition(hidden, claims, mistakes) + on_ties(hidden, crowded, *tied)
