"""What the chapters' functions must return, so that a slip is met where it is made.

Unchecked, a result of the wrong form fails later, in a function that is right.
"""

from collections.abc import Callable
from functools import lru_cache, wraps
from types import FunctionType
from typing import Any

import numpy as np

from byhand.live.page.editors import Fault, Names

# An array has its shape for a form, a number has (), and a tuple has a list of forms.
FORMS: dict[str, Callable[..., Any]] = {
    "squared_distances": lambda A, B: (len(A), len(B)),
    "assign": lambda X, centroids: (len(X),),
    "update": lambda X, labels, k: (k, len(X[0])),
    "wss": lambda *_: (),
    "fill_empty": lambda X, centroids: [np.shape(centroids), (len(X),)],
    "random_start": lambda X, k, rng: (k, len(X[0])),
    "plus_plus_start": lambda X, k, rng: (k, len(X[0])),
    "sort_neighbours": lambda X, y, query: [(len(X),), (len(X),)],
    "vote": lambda *_: (),
    "knn_predict": lambda X, y, queries, k: (len(np.atleast_2d(queries)),),
    "leave_one_out": lambda X, y, ks: (len(ks),),
}


def form_of(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return value.shape
    if isinstance(value, tuple):
        return [*map(form_of, value)]
    if isinstance(value, (int, float, np.number)):
        return ()
    return "None" if value is None else f"a {type(value).__name__}"


def in_words(form: Any) -> str:
    if isinstance(form, list):
        return f"a tuple of {' and '.join(map(in_words, form[:4]))}"
    if isinstance(form, tuple):
        return f"a NumPy array of shape {form}" if form else "a number"
    return form


def checked(name: str, function: FunctionType) -> Callable:
    def fault(expected: str, got: str) -> Fault:
        message = f"{name} should return {expected}, but returned {got}."
        hint = " Is a return missing?" if got == "None" else ""
        return Fault(
            message + hint, function.__code__, function.__code__.co_firstlineno
        )

    @wraps(function)
    def checking(*arguments: Any, **options: Any) -> Any:
        result = function(*arguments, **options)
        try:
            expected = FORMS[name](*arguments)
        except TypeError:  # the reader calls it in a way of their own
            return result
        if form_of(result) != expected:
            raise fault(in_words(expected), in_words(form_of(result)))
        if name == "assign" and result.dtype.kind not in "iu":
            raise fault("integers", f"{result.dtype} values")
        return result

    return checking


@lru_cache(maxsize=2)
def load(code: str) -> Names:
    """What the code defines, with each result checked as it is returned."""
    names = Names()
    names.run(code, "code")
    for name in FORMS:
        if isinstance(names.get(name), FunctionType):
            names[name] = checked(name, names[name])
    return names
