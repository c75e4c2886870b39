"""Words for the usual slips: a result or a call of the wrong shape, and some errors."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

CANCELLATION = (
    "If you expand the square as |a|² − 2ab + |b|², rounding can leave it below 0. "
    "This is called cancellation. Subtract first, and then square."
)
NEEDS_ARRAY = (
    "This needs an array, and has a list, perhaps from an earlier function of yours. "
    "Put np.array(…) round it."
)
# Hints, by a pattern in an error's message. Each must be true whenever its pattern
# matches, since a wrong hint is worse than none.
ERRORS = {
    r"bitwise_xor|for \^": "In Python ^ is not a power. Write ** 2.",
    r"ndarray' .* 'count'": "Lists have .count. For an array, use (a == value).sum().",
    r"ndarray' .* 'index'": "Lists have .index. For an array, use a.tolist().index(…).",
    r"ndarray' .* 'append'": "Append to a list, and make an array of it at the end.",
    r"'list' .* attribute '(T|shape|(arg)?(min|max)|argsort|sum|mean)'": NEEDS_ARRAY,
    r"list indices .* not (tuple|list)|operand.* for (-|/|\*\*).*'list'": NEEDS_ARRAY,
    r"ndarray' .* 'median'": "The median is a function, not a method: np.median(a).",
    r"' is not defined": "Is it misspelt, or not imported, or defined further down?",
    r"do not sum to 1": "Divide the weights by their sum, to make chances of them.",
    r"a and p must": "p needs exactly one chance for each point.",
    r"(?i)probabilities are not non-neg": f"A chance is negative. {CANCELLATION}",
}
# The shape of each result, given the arguments.
SHAPES: dict[str, Callable[..., tuple[int, ...]]] = {
    "squared_distances": lambda A, B: (len(A), len(B)),
    "assign": lambda X, centroids: (len(X),),
    "update": lambda X, labels, k: (k, len(X[0])),
    "wss": lambda X, labels, centroids: (),
    "random_start": lambda X, k, rng: (k, len(X[0])),
    "plus_plus_start": lambda X, k, rng: (k, len(X[0])),
    "silhouettes": lambda X, labels: (len(X),),
    "vote": lambda distances, classes, k: (),
    "knn_predict": lambda X, y, queries, k: (len(queries),),
    "leave_one_out": lambda X, y, ks: (len(ks),),
}
TABLES = "A", "B", "X", "centroids", "queries"  # the parameters that hold points
MOST_SHOWN = 40  # items of a list


def explain(error: BaseException) -> str:
    """Return the hint for a common error, or nothing for any other."""
    for pattern, hint in ERRORS.items():
        if re.search(pattern, str(error)):
            return hint
    return ""


def parameters(name: str) -> tuple[str, ...]:
    """Name the parameters of an exercise."""
    return SHAPES[name].__code__.co_varnames


def as_numbers(value: Any) -> np.ndarray | None:
    """Return a value as an array of numbers, or None if it cannot be one."""
    try:
        array = np.asarray(value)
        if array.dtype == object:
            array = np.array(array.tolist())
    except ValueError:  # Its rows are of unequal length.
        return None
    return array if array.dtype.kind in "iuf" else None


def shown(value: Any) -> str:
    """Write a value on one line, as one would type it."""
    if isinstance(value, np.ndarray | np.generic):
        return shown(value.tolist())
    if isinstance(value, list | tuple):
        items = [shown(item) for item in value[:MOST_SHOWN]]
        if len(value) > MOST_SHOWN:
            items.append("…")
        joined = ", ".join(items)
        return f"[{joined}]" if isinstance(value, list) else f"({joined})"
    if isinstance(value, float):
        return f"{value:.10g}"
    return str(value)[:400]


def in_words(shape: tuple[int, ...]) -> str:
    """Describe a shape, as in "a 2 by 3 table"."""
    if len(shape) == 0:
        return "one number"
    if len(shape) == 1:
        return f"an array of length {shape[0]}"
    return f"a {' by '.join(map(str, shape))} table"


def wrong_shape(shape: tuple[int, ...], result: Any) -> str:
    """Say how a result lacks a shape, or nothing if it has it. A list will do."""
    numbers = as_numbers(result)
    if result is None:
        got = "None. Is a return missing?"
    elif numbers is None:
        got = f"a {type(result).__name__} that is no array of numbers."
    elif numbers.shape != shape:
        got = f"{in_words(numbers.shape)}."
    else:
        return ""
    return f"should return {in_words(shape)}, but returned {got}"


def wrong_call(name: str, arguments: Sequence[Any]) -> str:
    """Say if a call passes one point where the exercise wants a table of points."""
    for parameter, value in zip(parameters(name), arguments, strict=False):
        if parameter not in TABLES:
            continue
        numbers = as_numbers(value)
        if numbers is not None and numbers.ndim < 2:
            return (
                f"This call gives {name} one point for {parameter}, which must be a "
                "table of points. X[[i]] and point[None] are tables of one row."
            )
    return ""
