"""Makes properties out of a definition, and recognises the usual mistakes."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import deepcopy
from typing import Any

import numpy as np

from byhand.practice.marking import Case, Mismatch, Property, as_numbers, call, hushed


def agree(expected: Any, got: Any) -> bool:
    if isinstance(expected, set):  # any one of these
        return any(agree(choice, got) for choice in expected)
    numbers = as_numbers(got)
    if numbers is None or numbers.shape != np.shape(expected):
        return False
    # A zero among large numbers carries their rounding error.
    noise = 1e-7 + 1e-12 * np.abs(np.nan_to_num(expected)).max(initial=0)
    return np.allclose(numbers, expected, rtol=1e-6, atol=noise, equal_nan=True)


def acts_like(function: Callable, mistake: Callable, cases: Iterable[Case]) -> bool:
    """Do the two answer alike, wherever both answer at all?"""
    alike = []
    for case in cases:
        try:
            wrong, got = mistake(*deepcopy(case)), function(*deepcopy(case))
            if as_numbers(got) is not None:
                alike.append(agree(wrong, got))
        except Exception:
            continue
    return bool(alike) and all(alike)


def scaled(cases: Sequence[Case], *factors: float) -> list[Case]:
    """The cases in other units. Powers of two keep the arithmetic exact."""

    def times(factor: float, value: Any) -> Any:
        return value * factor if np.asarray(value).dtype.kind == "f" else value

    return [tuple(times(f, value) for value in case) for f in factors for case in cases]


def far_apart(cases: Sequence[Case], test: Callable[..., None]) -> Property:
    hint = (
        "Does a big number stand in for infinity? A distance can beat it: use np.inf."
    )
    claim = "works however large the distances are"
    return Property(claim, scaled(cases, 2**10, 2**40), test, hint)


def by_definition(
    define: Callable,
    claims: Mapping[str, Sequence[Case]],
    mistakes: Mapping[str, Callable],
) -> list[Property]:
    """Properties that hold if a function gives what the definition gives, in any units.

    A mistake is named only if it explains every answer, since on one tiny case many
    wrong functions agree.
    """
    every = [case for cases in claims.values() for case in cases]

    def rounds(function: Callable, case: Case) -> bool:
        def to(places: int) -> Callable:
            return lambda *case: np.round(define(*case), places)

        with hushed():
            return any(
                acts_like(function, to(n), [case]) and acts_like(function, to(n), every)
                for n in range(7)
            )

    def diagnose(function: Callable) -> str:
        known = (
            h for h, wrong in mistakes.items() if acts_like(function, wrong, every)
        )
        with hushed():
            return next(known, "")

    def test(function: Callable, *case: Any) -> None:
        expected, got = define(*case), call(function, case)
        if not agree(expected, got):
            if rounds(function, case):
                hint = "Right, but for round or an array of integers. Keep every digit."
                raise Mismatch(expected, got, hint, "leaves its result unrounded")
            hint = diagnose(function) or about_form(expected, got)
            if isinstance(expected, set):
                expected = " or ".join(map(str, sorted(expected)))
            raise Mismatch(expected, got, hint)
        if np.asarray(got).dtype.kind == "f" and np.asarray(expected).dtype.kind != "f":
            hint = "Labels are used as indices, so make them with dtype=int."
            raise Mismatch("integers", "floats", hint, "returns whole numbers")

    return [
        *(Property(claim, cases, test) for claim, cases in claims.items()),
        Property("works with fractions", scaled(every, 2**-6), test),
        far_apart(every, test),
    ]


def about_form(expected: Any, got: Any) -> str:
    numbers = as_numbers(got)
    if numbers is None:
        return f"The result must hold numbers alone, and is a {type(got).__name__}."
    if numbers.shape != np.shape(expected):
        return f"The result must have shape {np.shape(expected)}, not {numbers.shape}."
    return "NaN comes from dividing zero by zero." if np.isnan(numbers).any() else ""
