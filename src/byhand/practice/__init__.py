"""Checks for those who write the algorithms themselves, in the page or in a notebook.

It runs in the browser too, so it imports NumPy and the standard library alone.
"""

from collections.abc import Callable, MutableMapping
from typing import Any

from numpy.random import Generator
from numpy.typing import ArrayLike

from byhand.practice.exercises import EXERCISES
from byhand.practice.finale import using
from byhand.practice.marking import Verdict, mark
from byhand.practice.tracing import traced

__all__ = ["Verdict", "check", "examine", "try_out", "using"]


def examine(name: str, function: Callable) -> Verdict:
    if name not in EXERCISES:
        raise ValueError(f"{name} is no exercise. These are: {', '.join(EXERCISES)}")
    return mark(EXERCISES[name], function)


def check(function: Callable) -> None:
    """Print whether the function is right and, if not, the smallest case against it."""
    name, yours = function.__name__, getattr(function, "__globals__", {})

    def judge(exercise: str) -> Verdict:
        return examine(exercise, function if exercise == name else yours[exercise])

    print(traced(name, yours, judge))


def try_out(
    yours: MutableMapping[str, Any],
    chapter: MutableMapping[str, Any],
    X: ArrayLike,
    k: int,
    rng: Generator,
) -> None:
    """Print what your functions make of X, once all of them pass."""
    left = [n for n in EXERCISES if n not in yours or not examine(n, yours[n]).passed]
    print(
        f"Still to pass: {', '.join(left)}."
        if left
        else using(yours, chapter, X, k, rng)
    )
