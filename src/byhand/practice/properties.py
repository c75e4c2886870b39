"""What must hold of a right function, and the small cases on which it is tried."""

import io
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stdout, suppress
from copy import deepcopy
from itertools import islice
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.random import Generator, default_rng
from numpy.typing import NDArray

from byhand.practice.slips import NEVER_RESET, as_numbers, wrong_shape

Case: TypeAlias = tuple[Any, ...]  # the arguments of one call


class Mismatch(Exception):
    """A result that is not what was asked for."""

    def __init__(
        self, expected: Any, got: Any, hint: str = "", claim: str = ""
    ) -> None:
        self.expected, self.got, self.hint, self.claim = expected, got, hint, claim


class Property(NamedTuple):
    """A claim, its cases from the smallest up, and a test that raises Mismatch."""

    claim: str
    cases: Sequence[Case]
    test: Callable[..., None]
    hint: str = ""  # for any failure, in place of the test's own


def line(*values: float) -> NDArray:
    """Points with one coordinate each."""
    return np.array(values, dtype=float)[:, None]


def cloud(n: int, width: int, rng: Generator) -> NDArray:
    """Whole numbers, so that an answer can be checked by hand."""
    return rng.integers(-9, 10, (n, width)).astype(float)


def labelling(n: int, k: int, rng: Generator) -> NDArray:
    """Labels in no order, with each of the k used."""
    return rng.permutation(np.r_[np.arange(k), rng.integers(k, size=n - k)])


def growing(
    make: Callable[[int, Generator], Case],
    sizes: Iterable[int],
    fair: Callable[..., Any] = lambda *case: True,
) -> Iterator[Case]:
    """A few cases of each size, the same on every run. Unfair ones are passed over."""
    rng = default_rng(0)
    for size in sizes:
        drawn = (make(size, rng) for _ in range(200))
        yield from islice((case for case in drawn if fair(*case)), 4)


def untied(distances: NDArray) -> bool:
    """Are the distances in each row all different?"""
    return all(len(set(row.round(6))) == len(row) for row in distances)


def scaled(cases: Sequence[Case], *factors: float) -> list[Case]:
    """The cases in other units."""

    def times(factor: float, value: Any) -> Any:
        return value * factor if np.asarray(value).dtype.kind == "f" else value

    return [tuple(times(f, value) for value in case) for f in factors for case in cases]


@contextmanager
def quiet() -> Iterator[None]:
    """A learner's print is of use on the case that fails, and noise on the others."""
    printed = io.StringIO()
    try:
        with redirect_stdout(printed), np.errstate(all="ignore"):
            yield
    except BaseException:
        print(printed.getvalue()[:1000], end="")
        raise


def call(function: Callable, case: Case, *more: Any) -> Any:
    """The function's result on a copy of the case, which it must leave as it was."""
    arguments = [a.copy() if isinstance(a, np.ndarray | list) else a for a in case]
    result = function(*arguments, *more)
    for before, after in zip(case, arguments, strict=True):
        if before is not after and not np.array_equal(before, after):
            hint = (
                "Operators such as -= and methods such as .sort() change the caller's "
                "array. Make a new one instead."
            )
            raise Mismatch(before, after, hint, "leaves its inputs unchanged")
    return result


def agree(expected: Any, got: Any) -> bool:
    if wrong_shape(np.shape(expected), got):
        return False
    # A zero among large numbers carries their rounding error.
    noise = 1e-7 + 1e-12 * np.abs(np.nan_to_num(expected)).max(initial=0)
    return np.allclose(np.array(got, float), expected, 1e-6, noise, equal_nan=True)


def acts_like(function: Callable, mistake: Callable, cases: Iterable[Case]) -> bool:
    """Do the two answer alike, wherever both answer at all?"""
    answered = False
    for case in cases:
        with quiet(), suppress(Exception):
            wrong, got = mistake(*deepcopy(case)), function(*deepcopy(case))
            if as_numbers(got) is not None:
                if not agree(wrong, got):
                    return False
                answered = True
    return answered


def far_apart(cases: Sequence[Case], test: Callable[..., None]) -> Property:
    hint = "Does a big number stand in for infinity? Use np.inf, which nothing beats."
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

    def rounded(places: int) -> Callable:
        return lambda *case: np.round(define(*case), places)

    def first(whole: Callable) -> Callable:
        return lambda *case: np.ravel(whole(*case))[0]

    def diagnose(function: Callable, expected: Any, got: Any) -> str:
        for hint, mistake in mistakes.items():
            if acts_like(function, mistake, every):
                return hint
        if fault := wrong_shape(np.shape(expected), got):
            return f"It {fault}"
        if np.isnan(np.array(got, float)).any():
            return "NaN comes from 0 / 0, or from the root of a negative number."
        starts_well = acts_like(first(function), first(define), every)
        return f"The first entry is always right. {NEVER_RESET}" if starts_well else ""

    def test(function: Callable, *case: Any) -> None:
        expected, got = define(*case), call(function, case)
        if not agree(expected, got):
            if any(acts_like(function, rounded(n), [case, *every]) for n in range(7)):
                hint = "Right, but for round or an array of integers. Keep every digit."
                raise Mismatch(expected, got, hint, "leaves its result unrounded")
            raise Mismatch(expected, got, diagnose(function, expected, got))
        if np.asarray(got).dtype.kind == "f" and np.asarray(expected).dtype.kind != "f":
            hint = "Labels are used as indices, so make them with dtype=int."
            raise Mismatch("integers", "floats", hint, "returns whole numbers")

    return [
        *(Property(claim, cases, test) for claim, cases in claims.items()),
        Property("works with fractions", scaled(every, 0.013), test),
        far_apart(every, test),
    ]
