"""Words for the usual slips: a result or a call of the wrong shape, and some errors."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

NEVER_RESET = (
    "Is a total, or a best so far, set once before the loop, and never reset inside it?"
)
CANCELLATION = (
    "|a|² − 2ab + |b|² subtracts large, nearly equal numbers, and rounding can leave "
    "it below 0. This is called cancellation. Subtract first, and then square."
)
ERRORS = {  # by a pattern in the message
    r"bitwise_xor|for \^": "In Python ^ is not a power. Write ** 2.",
    r"ndarray' .* 'count'": "Lists have .count. For an array, use (a == value).sum().",
    r"ndarray' .* 'index'": "Lists have .index. For an array, use a.tolist().index(…).",
    r"ndarray' .* 'append'": "Append to a list, and make an array of it at the end.",
    r"'list' .* attribute|list indices|operand.*'list'": (
        "This needs an array, and has a list, perhaps from an earlier function of "
        "yours. Put np.array(…) round it."
    ),
    r"attribute 'median'": "The median is a function, not a method: np.median(a).",
    r"index 1 .* size 1$|not enough values": "A point may have any number of columns.",
    r"' is not defined": "Is it misspelt, or not imported, or defined further down?",
    r"is not callable": "A variable, maybe the chapter's, has that name. Rename yours.",
    r"do not sum to 1": "Divide the weights by their sum, to make chances of them.",
    r"a and p must": "p needs one chance a point. Is the list reset for each draw?",
    r"(?i)probabilities are not non-neg": CANCELLATION,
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
TABLES = "A", "B", "X", "centroids", "queries"


def explain(error: BaseException) -> str:
    return next((h for sign, h in ERRORS.items() if re.search(sign, str(error))), "")


def parameters(name: str) -> tuple[str, ...]:
    return SHAPES[name].__code__.co_varnames


def as_numbers(value: Any) -> np.ndarray | None:
    try:
        array = np.asarray(value)
        array = np.array(array.tolist()) if array.dtype == object else array
    except ValueError:  # rows of unequal length
        return None
    return array if array.dtype.kind in "iuf" else None


def shown(value: Any) -> str:
    """As one would type it, on one line."""
    if isinstance(value, np.ndarray | np.generic):
        return shown(value.tolist())
    if isinstance(value, list | tuple):
        items = ", ".join([*map(shown, value[:40]), *(["…"] if value[40:] else [])])
        return f"[{items}]" if isinstance(value, list) else f"({items})"
    return f"{value:.10g}" if isinstance(value, float) else str(value)[:400]


def in_words(shape: tuple[int, ...]) -> str:
    if len(shape) > 1:
        return f"a {' by '.join(map(str, shape))} table"
    return f"an array of length {shape[0]}" if shape else "one number"


def wrong_shape(shape: tuple[int, ...], result: Any) -> str:
    """What is wrong with the form of a result, if anything. A list will do."""
    numbers = as_numbers(result)
    if result is None:
        got = "None. Is a return missing?"
    elif numbers is None:
        got = f"a {type(result).__name__} that is no array of numbers."
    elif numbers.shape != shape:
        early = numbers.shape[:1] == (1,) < shape[:1]
        got = in_words(numbers.shape) + (". Is the return in a loop?" if early else ".")
    else:
        return ""
    return f"should return {in_words(shape)}, but returned {got}"


def wrong_call(name: str, arguments: Sequence[Any]) -> str:
    """The fault of a call that passes one point where a table of them is wanted."""
    for parameter, value in zip(parameters(name), arguments, strict=False):
        if parameter in TABLES and getattr(as_numbers(value), "ndim", 2) < 2:
            return (
                f"This call gives {name} one point for {parameter}, which must be a "
                "table of points. X[[i]] and point[None] are tables of one row."
            )
    return ""
