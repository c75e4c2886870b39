"""Checks k-means++, whose result is random, by how often it gives each result."""

from collections import Counter, defaultdict
from collections.abc import Callable
from itertools import permutations
from typing import Any

import numpy as np
from numpy.random import default_rng
from numpy.typing import NDArray

from byhand.practice.clustering import table
from byhand.practice.properties import Mismatch, Property, call, far_apart, line, scaled
from byhand.practice.slips import shown, wrong_shape

DRAWS = 600
SLACK = 5  # standard errors, which a right answer all but never strays by
Rows = tuple[int, ...]
POWERS = {
    0: "Every point has the same chance. Pass the weights to rng.choice as p.",
    1: "The chances follow the distance, and should follow its square.",
    4: "The distances are squared twice.",
    40: "This always takes the farthest point. Draw one at random instead.",
}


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
