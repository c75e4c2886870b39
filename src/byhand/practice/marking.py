"""Holds a function against its exercise, and finds where the cause of a failure is."""

import ast
import io
import sys
import traceback
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stdout
from itertools import permutations, takewhile
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from byhand.definitions import FUNCTIONS, Definition, define
from byhand.practice import clustering, seeding, voting
from byhand.practice.properties import Mismatch, Property, quiet
from byhand.practice.slips import explain, parameters, shown, wrong_call

Namespace: TypeAlias = dict[str, Any]
Place: TypeAlias = tuple[str, int]  # a file name and a line
PROPERTIES = {
    make.__name__: make
    for make in (
        clustering.squared_distances, clustering.assign, clustering.update,
        clustering.wss, seeding.plus_plus_start, clustering.silhouettes,
        voting.vote, voting.knn_predict, voting.leave_one_out,
    )
}  # fmt: skip
UNWRITTEN = "has a body in place of its raise"
SLOW = "Right, but slow: it repeats one call of {}. Call it once, before the loop."
MOST_REPEATS = 5  # of one call. A right leave_one_out makes one for each k.


class Verdict(NamedTuple):
    name: str
    held: Sequence[str] = ()  # the claims that hold
    failed: str = ""
    given: str = ""
    expected: str = ""
    got: str = ""
    hint: str = ""
    place: Place | None = None

    @property
    def passed(self) -> bool:
        return not self.failed

    def __str__(self) -> str:
        if self.failed == UNWRITTEN:
            return f"{self.name} is not written yet."
        lines = [f"{self.name} {'passes' if self.passed else 'does not pass yet'}."]
        lines += [f"  ✓ {claim}" for claim in self.held]
        lines += [f"  ✗ {self.failed}"] if self.failed else []
        for label in ("given", "expected", "got", "hint"):
            if text := getattr(self, label):
                lines.append(f"    {label:10}" + text.replace("\n", "\n" + " " * 14))
        return "\n".join(lines)


def holds_in_a_plane(function: Callable, broken: Property) -> bool:
    """Would the property hold, if every point had just two columns?"""
    try:
        with redirect_stdout(io.StringIO()), quiet():
            for case in broken.cases:
                flat = (a[:, [0, -1]] if np.ndim(a) == 2 else a for a in case)
                broken.test(function, *flat)
    except Exception:
        return False
    return True


def explained(verdict: Verdict, error: Exception, yours: Namespace) -> Verdict:
    if isinstance(error, NotImplementedError):
        return Verdict(verdict.name, failed=UNWRITTEN)
    if isinstance(error, Mismatch):
        expected, got, hint = shown(error.expected), shown(error.got), error.hint
        claim = error.claim or verdict.failed
        return verdict._replace(failed=claim, expected=expected, got=got, hint=hint)
    for frame, line in traceback.walk_tb(error.__traceback__):
        if frame.f_globals is yours:
            verdict = verdict._replace(place=(frame.f_code.co_filename, line))
    got = f"{type(error).__name__}: {error}"
    return verdict._replace(expected="a result", got=got, hint=explain(error))


def mark(name: str, function: Callable, yours: Namespace) -> Verdict:
    """Try each property in turn, and stop at the first case that breaks one."""
    held: list[str] = []
    for wanted in PROPERTIES[name]():
        for case in wanted.cases:
            try:
                with quiet():
                    wanted.test(function, *case)
            except Exception as error:
                pairs = zip(parameters(name), case, strict=False)
                given = "\n".join(f"{key} = {shown(value)}" for key, value in pairs)
                found = Verdict(name, held, wanted.claim, given)
                found = explained(found, error, yours)
                if not wanted.hint and holds_in_a_plane(function, wanted):
                    hint = "This works for two columns, but points may have any number."
                    claim = "takes any number of columns"
                    return found._replace(failed=claim, hint=hint)
                return found._replace(hint=wanted.hint or found.hint)
        held.append(wanted.claim)
    return Verdict(name, [*held, "leaves its inputs unchanged"])


@contextmanager
def replaced(names: Namespace, functions: Mapping[str, Callable]) -> Iterator[None]:
    before = {name: names[name] for name in functions}
    names.update(functions)
    try:
        yield
    finally:
        names.update(before)


class Calls:
    """What a function asks of earlier exercises, apart from what they ask in turn."""

    def __init__(self) -> None:
        self.called: set[str] = set()
        self.recent = Counter[object]()  # since the function itself was called
        self.repeated = self.fault = ""
        self.place: Place | None = None
        self.inside = False

    def watch(self, name: str, function: Callable) -> Callable:
        def watching(*arguments: Any, **options: Any) -> Any:
            if self.inside:
                return function(*arguments, **options)
            self.note(name, arguments)
            self.inside = True
            try:
                return function(*arguments, **options)
            finally:
                self.inside = False

        return watching

    def note(self, name: str, arguments: Sequence[Any]) -> None:
        self.called.add(name)
        if fault := wrong_call(name, arguments):
            caller = sys._getframe(2)
            self.fault, self.place = fault, (caller.f_code.co_filename, caller.f_lineno)
        call = name, *(a.tobytes() if hasattr(a, "T") else str(a) for a in arguments)
        self.recent[call] += 1
        if self.recent[call] > MOST_REPEATS:
            self.repeated = name


def examine(
    name: str, function: Callable, on_call: Callable[[], None] = lambda: None
) -> Verdict:
    """The verdict on a function, which blames an earlier one if that is the cause."""
    if name not in PROPERTIES:
        raise ValueError(f"{name} is no exercise. These are: {', '.join(PROPERTIES)}")
    yours, calls = getattr(function, "__globals__", {}), Calls()
    earlier = list(takewhile(name.__ne__, PROPERTIES))
    watched = {n: calls.watch(n, yours[n]) for n in earlier if n in yours}

    def afresh(*case: Any) -> Any:
        on_call()
        calls.recent.clear()
        return function(*case)

    with replaced(yours, watched):
        verdict = mark(name, afresh, yours)
    if verdict.passed:
        slow = SLOW.format(calls.repeated) if calls.repeated else ""
        return verdict._replace(hint=slow)
    missing = [n for n in earlier if f"name '{n}' is not defined" in verdict.got]
    with redirect_stdout(io.StringIO()):
        for other in (n for n in earlier if n in calls.called or n in missing):
            if other in missing or not examine(other, yours[other], on_call).passed:
                hint = f"Your {other} does not pass yet. Check it, and fix it first."
                return Verdict(name, [], f"has a working {other} to call", hint=hint)
    if calls.fault:
        return verdict._replace(hint=calls.fault, place=calls.place)
    return verdict


def name_clash(name: str, statements: Sequence[Definition]) -> Verdict | None:
    """A name that the exercise's cell and another both define, each in its own way.

    The later replaces the earlier. That is harmless only to a name that a cell sets
    for its own use, such as the points of a quick trial.
    """
    statements = [define(*d[:3]) for d in statements]  # X.copy() defines no X
    own = {d.place for d in statements if name in d.binds}
    for mine, other in permutations(statements, 2):
        if mine.place not in own or other.place == mine.place:
            continue
        for shared in sorted(mine.binds & other.binds):
            homes = {d.place for d in statements if shared in d.binds}
            readers = [d for d in statements if shared in d.uses]
            matters = any(
                isinstance(d.node, FUNCTIONS) or d.place not in homes for d in readers
            )
            if matters and ast.dump(mine.node) != ast.dump(other.node):
                hint = (
                    f"{shared} is defined in both {mine.place.strip('<>')} and "
                    f"{other.place.strip('<>')}, and the later replaces the earlier. "
                    "Rename one, or delete one."
                )
                return Verdict(name, [], "defines each name only once", hint=hint)
    return None
