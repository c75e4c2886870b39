"""The parts from which each exercise's checks are built.

A *case* is the arguments of one call. A *property* is a claim about a function, with
the cases on which it is tried. A *mistake* is a wrong function that learners often
write, kept with the hint that would help them.
"""

import io
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stdout
from copy import deepcopy
from itertools import islice
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.random import Generator, default_rng
from numpy.typing import NDArray

from byhand.practice.slips import as_numbers, wrong_shape

Case: TypeAlias = tuple[Any, ...]

CASES_OF_A_SIZE = 4
FEWEST_ALIKE = 5  # answers, before a function is said to make a known mistake
MOST_PRINTED = 1000  # characters


class Overtime(BaseException):
    """A call took too long. This passes through a learner's `except Exception`."""


class Mismatch(Exception):
    """A result is not what was asked for."""

    def __init__(
        self, expected: Any, got: Any, hint: str = "", claim: str = ""
    ) -> None:
        self.expected = expected
        self.got = got
        self.hint = hint
        self.claim = claim  # if it breaks another claim than the one being tried


class Property(NamedTuple):
    """A claim, its cases from the smallest up, and a test that raises Mismatch."""

    claim: str
    cases: Sequence[Case]
    test: Callable[..., None]
    hint: str = ""  # restates the rule, in place of the test's own hint


def line(*values: float) -> NDArray:
    """Make points with one coordinate each."""
    return np.array(values, dtype=float)[:, None]


def cloud(n: int, width: int, rng: Generator) -> NDArray:
    """Draw n points of whole numbers, so that an answer can be checked by hand."""
    return rng.integers(-9, 10, (n, width)).astype(float)


def labelling(n: int, k: int, rng: Generator) -> NDArray:
    """Draw n labels in no order, with each of the k used at least once."""
    one_of_each = np.arange(k)
    the_rest = rng.integers(k, size=n - k)
    return rng.permutation(np.concatenate([one_of_each, the_rest]))


def growing(
    make: Callable[[int, Generator], Case],
    sizes: Iterable[int],
    is_fair: Callable[..., Any] = lambda *case: True,
) -> Iterator[Case]:
    """Yield a few fair cases of each size, the same ones on every run."""
    rng = default_rng(0)
    for size in sizes:
        drawn = (make(size, rng) for _ in range(200))
        fair = (case for case in drawn if is_fair(*case))
        yield from islice(fair, CASES_OF_A_SIZE)


def untied(distances: NDArray) -> bool:
    """Say whether the distances in each row are all different."""
    return all(len(set(row.round(6))) == len(row) for row in distances)


def scaled(cases: Sequence[Case], *factors: float) -> list[Case]:
    """Give the cases in other units. Labels and counts stay as they are."""

    def times(factor: float, value: Any) -> Any:
        return value * factor if is_float(value) else value

    return [
        tuple(times(factor, value) for value in case)
        for factor in factors
        for case in cases
    ]


def is_float(value: Any) -> bool:
    """Say whether a number, a list or an array holds floats."""
    return np.asarray(value).dtype.kind == "f"


@contextmanager
def quiet() -> Iterator[None]:
    """Hold back what the block prints, unless it fails: then that may be of use."""
    printed = io.StringIO()
    try:
        with redirect_stdout(printed), np.errstate(all="ignore"):
            yield
    except BaseException:
        print(printed.getvalue()[:MOST_PRINTED], end="")
        raise


def call(function: Callable, case: Case, *more: Any) -> Any:
    """Call a function on a copy of a case, and object if it changes the copy."""
    arguments = deepcopy(case)
    result = function(*arguments, *more)
    for before, after in zip(case, arguments, strict=True):
        if not np.array_equal(before, after):
            hint = (
                "Operators such as -= and methods such as .sort() change the caller's "
                "array. Make a new one instead."
            )
            raise Mismatch(before, after, hint, "leaves its inputs unchanged")
    return result


def attempt(function: Callable, case: Case) -> Any:
    """Return a function's result on a copy of a case, or None if the call fails."""
    with quiet():
        try:
            return function(*deepcopy(case))
        except Exception:
            return None


def agree(expected: Any, got: Any) -> bool:
    """Say whether two results have one shape and, but for rounding error, one value."""
    if wrong_shape(np.shape(expected), got):
        return False
    # A zero among large numbers carries their rounding error.
    largest = np.abs(np.nan_to_num(expected)).max(initial=0)
    noise = 1e-7 + 1e-12 * largest
    got = np.array(got, dtype=float)
    return np.allclose(got, expected, rtol=1e-6, atol=noise, equal_nan=True)


def explains(
    mistake: Callable, function: Callable, failed: Case, cases: Sequence[Case]
) -> bool:
    """Say whether a mistake gives a function's answers, on a failed case and the rest.

    On one tiny case many wrong functions agree, so that proves nothing. Both must
    answer on several cases, and never differ.
    """
    compared = 0
    for case in (failed, *cases):
        mistaken = as_numbers(attempt(mistake, case))
        got = as_numbers(attempt(function, case))
        if mistaken is None or got is None:
            continue
        if not agree(mistaken, got):
            return False
        compared += 1
    return compared >= FEWEST_ALIKE


def width_of(case: Case) -> int:
    """Count the columns of a case's points. A case with no points has none."""
    return case[0].shape[1] if np.ndim(case[0]) == 2 else 0


def with_second_column(case: Case) -> Case:
    """Add a column of zeros to each table of a case, which changes no distance."""
    return tuple(
        np.hstack([value, np.zeros_like(value)]) if np.ndim(value) == 2 else value
        for value in case
    )


def needs_two_columns(
    function: Callable, failed: Case, properties: Sequence[Property]
) -> bool:
    """Say whether a function fails on other points, but never on those in a plane."""
    if width_of(failed) in (0, 2):
        return False
    with redirect_stdout(io.StringIO()), np.errstate(all="ignore"):
        try:
            for wanted in properties:
                for case in wanted.cases:
                    if width_of(case) == 1:
                        wanted.test(function, *with_second_column(case))
                    elif width_of(case) == 2:
                        wanted.test(function, *case)
        except (Exception, Overtime):
            return False
    return True


def far_apart(cases: Sequence[Case], test: Callable[..., None]) -> Property:
    """Make the property that a test also passes on these cases in huge units."""
    claim = "works however large the distances are"
    hint = (
        "It is right on the same points in smaller units. If a big number stands in "
        "for infinity, use np.inf."
    )
    return Property(claim, scaled(cases, 2**10, 2**40), test, hint)


class Comparison:
    """A test that a function gives what a definition gives."""

    def __init__(
        self,
        definition: Callable,
        cases: Sequence[Case] = (),
        mistakes: Mapping[str, Callable] | None = None,
    ) -> None:
        self.definition = definition
        self.cases = cases  # all those that a mistake must explain
        self.mistakes = mistakes or {}  # by their hints

    def __call__(self, function: Callable, *case: Any) -> None:
        """Raise Mismatch unless the function is right on this case."""
        expected = self.definition(*case)
        got = call(function, case)
        if not agree(expected, got):
            if self.is_rounded(function, case):
                hint = "Right, but for round or an array of integers. Keep every digit."
                raise Mismatch(expected, got, hint, "leaves its result unrounded")
            raise Mismatch(expected, got, self.diagnosis(function, case, got))
        if is_float(got) and not is_float(expected):
            hint = "Labels are used as indices, so make them with dtype=int."
            raise Mismatch("integers", "floats", hint, "returns whole numbers")

    def is_rounded(self, function: Callable, failed: Case) -> bool:
        """Say whether a function gives the right answers, rounded to a few places."""

        def rounding_to(places: int) -> Callable:
            return lambda *case: np.round(self.definition(*case), places)

        mistakes = map(rounding_to, range(7))
        return any(explains(m, function, failed, self.cases) for m in mistakes)

    def diagnosis(self, function: Callable, failed: Case, got: Any) -> str:
        """Return the hint for a wrong result, or nothing if its cause is unknown."""

        def first_entry(*case: Any) -> Any:
            return self.definition(*case)[:1]

        too_soon = "It returns the first entry alone. Is the return inside the loop?"
        for hint, mistake in {**self.mistakes, too_soon: first_entry}.items():
            if explains(mistake, function, failed, self.cases):
                return hint
        fault = wrong_shape(np.shape(self.definition(*failed)), got)
        if fault:
            return f"It {fault}"
        if np.isnan(np.array(got, dtype=float)).any():
            return (
                "NaN comes from a calculation with no answer, such as 0 / 0, the "
                "mean of nothing, or the root of a negative number."
            )
        return ""


def by_definition(
    definition: Callable,
    claims: Mapping[str, Sequence[Case]],
    mistakes: Mapping[str, Callable],
) -> list[Property]:
    """Make the properties of a function that equals its definition, in any units."""
    every_case = [case for cases in claims.values() for case in cases]
    test = Comparison(definition, every_case, mistakes)
    properties = [Property(claim, cases, test) for claim, cases in claims.items()]
    properties.append(Property("works with fractions", scaled(every_case, 0.013), test))
    properties.append(far_apart(every_case, test))
    return properties
