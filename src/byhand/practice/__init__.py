"""Checks for those who write the algorithms themselves, in the page or in a notebook.

This runs in the browser too, so it imports NumPy and the standard library alone.
"""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from byhand.practice.marking import PROPERTIES, Namespace, examine, replaced

VOTERS = 5
MOST_SCORED = 400  # the two scores compare every point with every other
MOST_STARTS, SECONDS_FOR_STARTS = 10, 1  # right answers may be a thousand times slower


def check(function: Callable) -> None:
    """Print whether the function is right and, if not, the smallest case against it."""
    print(examine(function.__name__, function))


def finale(yours: Namespace, kmeans: Any, X: ArrayLike, k: int, rng: Generator) -> Any:
    """The chapter's `kmeans` on the learner's parts: its result, and words for it."""
    X, chapter = np.asarray(X, dtype=float), kmeans.__globals__
    parts = {name: yours[name] for name in PROPERTIES if name in chapter}
    end, fits = time.monotonic() + SECONDS_FOR_STARTS, list[Any]()
    with replaced(chapter, parts):
        while not fits or (len(fits) < MOST_STARTS and time.monotonic() < end):
            fits.append(kmeans(X, k, rng, yours["plus_plus_start"], 1))
    best = min(fits, key=lambda fit: fit.wss)
    sizes = ", ".join(map(str, np.bincount(best.labels)))
    text = f"Your K-Means finds clusters of {sizes} points, with WSS {best.wss:.1f}."
    rows = np.sort(rng.permutation(len(X))[:MOST_SCORED])
    scored = X[rows], np.unique(best.labels[rows], return_inverse=True)[1]
    if scored[1].any():
        mean = np.mean(yours["silhouettes"](*scored))
        text += f" Your silhouettes average {mean:.3f}."
    if len(rows) > VOTERS:
        (percent,) = yours["leave_one_out"](*scored, [VOTERS])
        text += (
            f" Hide each point in turn, and your KNN with {VOTERS} voters puts"
            f" {percent:.1f}% back in their own cluster."
        )
    return best, text


def try_out(
    yours: Namespace, kmeans: Callable, X: ArrayLike, k: int, rng: Generator
) -> None:
    """Print what your functions make of X, once all of them pass."""
    left = [n for n in PROPERTIES if n not in yours or not examine(n, yours[n]).passed]
    if left:
        print(f"Still to pass: {', '.join(left)}.")
        print("If one of them passed above, a later cell has redefined its helper.")
    else:
        print(finale(yours, kmeans, X, k, rng)[1])
