"""Holds a function against an exercise, and words what went wrong."""

import io
import re
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from typing import Any, NamedTuple, TypeAlias

import numpy as np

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


class Exercise(NamedTuple):
    signature: str
    summary: str
    task: str  # Markdown, with nothing but `code` in it
    hint: str
    properties: Callable[[], list[Property]]

    @property
    def name(self) -> str:
        return self.signature.partition("(")[0]

    @property
    def starter(self) -> str:
        body = f'    """{self.summary}"""\n    raise NotImplementedError'
        return f"def {self.signature}:\n{body}\n"

    def as_shown(self) -> dict[str, str]:
        return {key: getattr(self, key) for key in ("name", "task", "hint", "starter")}


class Verdict(NamedTuple):
    name: str
    held: list[str]  # the claims that hold
    failed: str = ""
    given: str = ""
    expected: str = ""
    got: str = ""
    hint: str = ""
    error: Exception | None = None

    @property
    def passed(self) -> bool:
        return not self.failed

    def __str__(self) -> str:
        lines = [f"{self.name} {'passes' if self.passed else 'does not pass yet'}."]
        lines += [f"  ✓ {claim}" for claim in self.held]
        lines += [f"  ✗ {self.failed}"] if self.failed else []
        for label in ("given", "expected", "got", "hint"):
            if text := getattr(self, label):
                lines.append(f"    {label:10}" + text.replace("\n", "\n" + " " * 14))
        return "\n".join(lines)


def shown(value: Any) -> str:
    """As one would type it, on one line."""
    if isinstance(value, np.ndarray | np.generic):
        return shown(value.tolist())
    if isinstance(value, list | tuple):
        items = ", ".join([*map(shown, value[:40]), *(["…"] if value[40:] else [])])
        return f"[{items}]" if isinstance(value, list) else f"({items})"
    return f"{value:.7g}" if isinstance(value, float) else str(value)[:400]


@contextmanager
def hushed() -> Iterator[None]:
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
            raise Mismatch(
                f"{shown(before)}, as before the call",
                after,
                "Operators such as -= and methods such as .sort() change the caller's "
                "array. Make a new one instead.",
                "leaves its inputs unchanged",
            )
    if result is None:
        raise Mismatch("a result", "None", "Is a return missing?", "returns its result")
    return result


def as_numbers(value: Any) -> np.ndarray | None:
    try:
        array = np.array(np.asarray(value).tolist())  # an array of objects may do
    except ValueError:  # rows of unequal length
        return None
    return array if array.dtype.kind in "iuf" else None


def holds_in_a_plane(function: Callable, broken: Property) -> bool:
    """Would the property hold, if every point had just two columns?"""
    try:
        with redirect_stdout(io.StringIO()), hushed():
            for case in broken.cases:
                flat = (a[:, [0, -1]] if np.ndim(a) == 2 else a for a in case)
                broken.test(function, *flat)
    except Exception:
        return False
    return True


def mark(exercise: Exercise, function: Callable) -> Verdict:
    """Try each property in turn, and stop at the first case that breaks one."""
    held: list[str] = []
    names = re.findall(r"(\w+):", exercise.signature)
    for wanted in exercise.properties():
        claim, cases, test, hint = wanted
        for case in cases:
            try:
                with hushed():
                    test(function, *case)
            except Exception as error:
                given = [f"{n} = {shown(a)}" for n, a in zip(names, case, strict=False)]
                verdict = Verdict(exercise.name, held, claim, "\n".join(given))
                verdict = explained(verdict, error)
                if holds_in_a_plane(function, wanted):
                    hint = "This works for two columns, but points may have any number."
                    verdict = verdict._replace(failed="takes any number of columns")
                return verdict._replace(hint=hint or verdict.hint)
        held.append(claim)
    return Verdict(exercise.name, [*held, "leaves its inputs unchanged"])


def explained(verdict: Verdict, error: Exception) -> Verdict:
    if isinstance(error, Mismatch):
        return verdict._replace(
            failed=error.claim or verdict.failed,
            expected=shown(error.expected),
            got=shown(error.got),
            hint=error.hint,
        )
    *_, (frame, _) = traceback.walk_tb(error.__traceback__)
    if isinstance(error, NotImplementedError):
        hint = f"{frame.f_code.co_name} is not written yet: replace its raise."
        return Verdict(verdict.name, [], "returns its result", hint=hint, error=error)
    got = f"{type(error).__name__}: {error}"
    return verdict._replace(expected="a result", got=got, error=error)
