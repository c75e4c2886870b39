"""Traces a failure back to an earlier exercise, if that is where its cause lies."""

import io
from collections.abc import Callable, Iterator, Mapping, MutableMapping
from contextlib import contextmanager, redirect_stdout
from itertools import takewhile
from typing import Any, TypeAlias

import numpy as np

from byhand.practice.exercises import EXERCISES
from byhand.practice.marking import Verdict

Work: TypeAlias = MutableMapping[str, Any]  # the names that the learner's code sees


@contextmanager
def replaced(yours: Work, functions: Mapping[str, Callable]) -> Iterator[None]:
    before = {name: yours[name] for name in functions}
    yours.update(functions)
    try:
        yield
    finally:
        yours.update(before)


def as_array(function: Callable) -> Callable:
    return lambda *arguments, **options: np.asarray(function(*arguments, **options))


def traced(name: str, yours: Work, judge: Callable[[str], Verdict]) -> Verdict:
    """The verdict of `judge` on a function, given the earlier ones that it calls."""
    earlier = list(takewhile(lambda other: other != name, EXERCISES))
    results: dict[str, Any] = {}  # the last of each function that was called

    def watched(other: str, function: Callable) -> Callable:
        def watching(*arguments: Any, **options: Any) -> Any:
            results[other] = None  # in case it raises
            results[other] = result = function(*arguments, **options)
            return result

        return watching

    with replaced(yours, {n: watched(n, yours[n]) for n in earlier if n in yours}):
        verdict = judge(name)
    if verdict.passed:
        return verdict
    if isinstance(verdict.error, NameError):
        results[str(verdict.error.name)] = None
    called = [other for other in earlier if other in results]
    with redirect_stdout(io.StringIO()):
        for other in called:
            if other not in yours or not judge(other).passed:
                hint = f"Your {other} does not pass yet. Check it, and fix it first."
                return Verdict(name, [], f"has a working {other} to call", hint=hint)
        lists = [other for other in called if isinstance(results[other], list | tuple)]
        with replaced(yours, {other: as_array(yours[other]) for other in lists}):
            retried = judge(name) if lists else verdict
    if retried.passed or (verdict.error and not retried.error):
        hint = (
            f"This code needs an array from your {' and '.join(lists)}, and gets a "
            "list. Put np.array(…) round what is returned there."
        )
        return verdict._replace(hint=hint)
    return verdict
