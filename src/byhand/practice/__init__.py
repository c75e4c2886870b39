"""Checks for those who write the algorithms themselves, in the page or in a notebook.

The practice page runs this module and those that it imports in the browser, so they may
use nothing but NumPy and the standard library.

What makes a function right:
    exercises.toml  the words of each task and hint
    clustering.py   the definition, the cases and the usual mistakes of each function,
    voting.py         built from the parts in properties.py
    slips.py        words for results of the wrong shape, and for common errors

Checking one function:
    marking.py      tries the cases, and finds the cause of a failure
    verdict.py      the outcome, and how it is printed
    reach.py        the helpers and libraries that a function uses
    time_limit.py   ends an endless loop
    clashes.py      names that two cells define; guard.py warns of them in Jupyter

Checking a project, for `byhand check` and `byhand submit`:
    saved.py        the entry points, and the line on the cover
    chapter.py      the exercises and questions that a saved chapter sets
    examiner.py     checks the nine functions in a child process
    own.py          finds an instructor's own exercises, and their assert cells
    asserts.py      judges those by the outputs of a run
    results.py      all the verdicts, as text and as JSON

Making an assignment, for `byhand new --blank`:
    blank.py        the student's version of a chapter
    markers.py      nbgrader's markers round a solution, and what replaces it
    assignment.md   the README of a blank project
"""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike, NDArray

from byhand.practice.marking import PROPERTIES, Namespace, examine, replaced

VOTERS = 5
MOST_SCORED = 400  # Both scores compare every point with every other.
MOST_STARTS = 10
SECONDS_FOR_STARTS = 1  # A right answer may be a thousand times slower than ours.


def check(function: Callable) -> None:
    """Print whether the function is right and, if not, the smallest case against it."""
    print(examine(function.__name__, function))


def best_fit(yours: Namespace, kmeans: Any, X: NDArray, k: int, rng: Generator) -> Any:
    """Run the chapter's `kmeans` on the learner's functions, and keep the best fit."""
    chapter = kmeans.__globals__
    parts = {name: yours[name] for name in PROPERTIES if name in chapter}
    deadline = time.monotonic() + SECONDS_FOR_STARTS
    fits = []
    with replaced(chapter, parts):
        for _ in range(MOST_STARTS):
            fits.append(kmeans(X, k, rng, start=yours["plus_plus_start"], n_init=1))
            if time.monotonic() >= deadline:
                break
    return min(fits, key=lambda fit: fit.wss)


def finale(yours: Namespace, kmeans: Any, X: ArrayLike, k: int, rng: Generator) -> Any:
    """Put all the learner's functions to work on X. Return the fit, and a summary."""
    X = np.asarray(X, dtype=float)
    best = best_fit(yours, kmeans, X, k, rng)
    sizes = ", ".join(map(str, np.bincount(best.labels)))
    text = f"Your K-Means finds clusters of {sizes} points, with WSS {best.wss:.1f}."

    rows = np.sort(rng.permutation(len(X))[:MOST_SCORED])
    # The sample may miss a cluster, so those that it has are numbered anew.
    clusters, labels = np.unique(best.labels[rows], return_inverse=True)
    if len(clusters) > 1:
        mean = np.mean(yours["silhouettes"](X[rows], labels))
        text += f" Your silhouettes average {mean:.3f}."
    if len(rows) > VOTERS:
        percent = yours["leave_one_out"](X[rows], labels, [VOTERS])[0]
        text += (
            f" Hide each point in turn, and your KNN with {VOTERS} voters puts"
            f" {percent:.1f}% back in their own cluster."
        )
    return best, text


def try_out(
    yours: Namespace, kmeans: Callable, X: ArrayLike, k: int, rng: Generator
) -> None:
    """Print what your functions make of X, once all of them pass."""
    failing = [
        name
        for name in PROPERTIES
        if name not in yours or not examine(name, yours[name]).passed
    ]
    if failing:
        print(f"Still to pass: {', '.join(failing)}.")
        print("If one of them passed above, a later cell has redefined its helper.")
        return
    _, summary = finale(yours, kmeans, X, k, rng)
    print(summary)
