"""What makes the KNN functions right, and the usual ways to get them wrong.

The rules for ties are the chapter's, so that its words are true of a learner's code.
"""

from collections.abc import Callable
from statistics import multimode

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from byhand.practice.clustering import MANHATTAN, manhattan, table
from byhand.practice.properties import (
    Case,
    Comparison,
    Property,
    by_definition,
    cloud,
    growing,
    labelling,
    line,
    untied,
)

SECOND_NEAREST = "lets the next nearest members decide, if the nearest are equally near"


def ranked(*classes: int) -> tuple[NDArray, NDArray]:
    """Make neighbours of these classes, at distances 1, 2, 3 and so on."""
    return np.arange(1.0, len(classes) + 1), np.array(classes)


def winner(distances: NDArray, classes: NDArray, k: int) -> int:
    """Give the class that sorted neighbours elect, by the chapter's rules."""
    last_voter = distances[:k][-1]
    leaders = multimode(classes[distances <= last_voter].tolist())

    def members(leader: int) -> list[float]:
        return [*distances[classes == leader], np.inf]

    return min(sorted(leaders), key=members)


def on_ties(
    definition: Callable, crowded: list[Case], tied: list[Case], level: list[Case]
) -> list[Property]:
    """Make the three properties about ties, from the cases for each.

    They are tried last, since the usual mistakes cannot be told apart on them.
    """
    test = Comparison(definition)
    return [
        Property(
            "lets all vote who are as near as the k-th",
            crowded,
            test,
            hint="The voters are classes[distances <= distances[k - 1]].",
        ),
        Property(
            "gives a tied vote to the class with the nearest member",
            tied,
            test,
            hint="Of the classes with most votes, the one with the nearest point wins.",
        ),
        Property(
            SECOND_NEAREST,
            level,
            test,
            hint="Compare the second nearest member of each tied class, then the "
            "third, and so on. Those beyond the k-th count here too.",
        ),
    ]


def vote() -> list[Property]:
    """List the properties of a right `vote`."""

    def ballots(n: int, rng: Generator) -> Case:
        return *ranked(*labelling(n, 3, rng)), int(rng.integers(2, n))

    def commonest(classes: NDArray) -> int:
        (leader,) = multimode(classes)  # A tie raises, so that case is passed over.
        return leader

    def is_clear(distances: NDArray, classes: NDArray, k: int) -> bool:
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
            *growing(ballots, [4, 6, 9, 12], is_clear),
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
    ties = on_ties(
        winner,
        crowded=[(np.array([1.0, 1, 1]), np.array([0, 1, 1]), 1)],
        tied=[(*ranked(0, 1), 2), (*ranked(1, 0), 2), (*ranked(0, 2, 1, 1, 2), 5)],
        level=[
            (np.array([1.0, 1, 2, 3]), np.array([1, 0, 0, 1]), 2),
            (np.array([1.0, 1, 2, 3]), np.array([0, 1, 1, 0]), 2),
            (np.array([1.0, 1, 2, 3]), np.array([0, 1, 0, 1]), 2),
            (np.array([1.0, 1, 2, 2, 3, 4]), np.array([0, 1, 0, 1, 1, 0]), 2),
        ],
    )
    return by_definition(winner, claims, mistakes) + ties


def elected(distances: NDArray, y: NDArray, k: int, skip: int = 0) -> list[int]:
    """Give the winner for each row of distances, passing over the `skip` nearest."""
    winners = []
    for row in distances:
        order = row.argsort(kind="stable")[skip:]
        winners.append(winner(row[order], y[order], k))
    return winners


def predict(X: NDArray, y: NDArray, queries: NDArray, k: int) -> list[int]:
    """Give the class that is elected for each query."""
    return elected(table(queries, X), y, k)


def knn_predict() -> list[Property]:
    """List the properties of a right `knn_predict`."""

    def scene(n: int, rng: Generator) -> Case:
        k = n // 4 * 2 + 1
        return cloud(n, 2, rng), labelling(n, 2, rng), cloud(2, 2, rng), k

    def is_fair(X: NDArray, y: NDArray, queries: NDArray, k: int) -> bool:
        return untied(table(queries, X)) and untied(manhattan(queries, X))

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
            *growing(scene, [3, 4, 5, 6, 8], is_fair),
        ],
    }
    mistakes: dict[str, Callable] = {
        "The farthest points vote here. Sort upwards.": (
            lambda X, y, queries, k: elected(-table(queries, X), y, k)
        ),
        "Only the nearest point is heard.": lambda X, y, q, k: predict(X, y, q, 1),
        "The first k rows always vote: the classes are not sorted by distance.": (
            lambda X, y, queries, k: [multimode(y[:k].tolist())[0]] * len(queries)
        ),
        "The nearest point is passed over. A query is new, so all may vote.": (
            lambda X, y, queries, k: elected(table(queries, X), y, k, skip=1)
        ),
        MANHATTAN: lambda X, y, queries, k: elected(manhattan(queries, X), y, k),
    }
    ties = on_ties(
        predict,
        crowded=[(line(-1, 1, 1), np.array([0, 1, 1]), line(0), 1)],
        tied=[(line(0, 3), np.array([0, 1]), line(1, 2), 2)],
        level=[
            (line(-1, 1, 2, 3), np.array([1, 0, 0, 1]), line(0), 2),
            (line(-1, 1, 2, 3), np.array([0, 1, 1, 0]), line(0), 2),
        ],
    )
    return by_definition(predict, claims, mistakes) + ties


def percent(distances: NDArray, y: NDArray, ks: list[int], skip: int = 0) -> NDArray:
    """Give, for each k, the percentage of rows whose winner is their own class."""
    right = [elected(distances, y, k, skip) == y for k in ks]
    return 100 * np.mean(right, axis=1)


def hidden(X: NDArray, y: NDArray, ks: list[int]) -> NDArray:
    """Give those percentages with each point hidden from itself."""
    distances = table(X, X)
    np.fill_diagonal(distances, np.inf)
    return percent(distances, y, ks)


def leave_one_out() -> list[Property]:
    """List the properties of a right `leave_one_out`."""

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
    ties = on_ties(
        hidden,
        crowded=[(line(0, -1, 1, 1), np.array([1, 0, 1, 1]), [1])],
        tied=[(line(0, 1, 5), np.array(y), [2]) for y in ([1, 1, 0], [0, 0, 1])],
        level=[
            (line(0, -1, 1, 5, 12), np.array([0, 1, 0, 0, 1]), [2]),
            (line(0, -1, 1, 5, 12), np.array([1, 0, 1, 1, 0]), [2]),
        ],
    )
    return by_definition(hidden, claims, mistakes) + ties


PROPERTIES = {"vote": vote, "knn_predict": knn_predict, "leave_one_out": leave_one_out}
# These stand in for a wrong answer while a later one that calls it is checked.
DEFINITIONS: dict[str, Callable] = {"vote": winner, "knn_predict": predict}
