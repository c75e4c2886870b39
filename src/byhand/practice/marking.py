"""Holds a function against its exercise, and finds where the cause of a failure is."""

import ast
import io
import sys
import traceback
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stdout
from itertools import permutations, takewhile
from types import CodeType
from typing import Any, NamedTuple, TypeAlias

from byhand.definitions import FUNCTIONS, Definition, define, needed
from byhand.practice import clustering, voting
from byhand.practice.properties import Mismatch, quiet
from byhand.practice.slips import explain, parameters, shown, wrong_call

Namespace: TypeAlias = dict[str, Any]
Place: TypeAlias = tuple[str, int]  # a file name and a line
PROPERTIES = {
    make.__name__: make
    for make in (
        clustering.squared_distances, clustering.assign, clustering.update,
        clustering.wss, clustering.plus_plus_start, clustering.silhouettes,
        voting.vote, voting.knn_predict, voting.leave_one_out,
    )
}  # fmt: skip
UNWRITTEN = "has a body in place of its raise"
SLOW = "Right, but slow: it repeats one call of {}. Call it once, before the loop."
PRINTS = "Take its print out: a report calls it thousands of times."
CLASH = (
    "{} is defined twice: as `{}`, and as `{}` in {}. The later replaces the earlier. "
    "Give yours another name or, if it is an exercise, paste it in its own cell."
)
MOST_REPEATS = 5  # of one call. A right leave_one_out makes one for each k.


class Verdict(NamedTuple):
    name: str
    held: Sequence[str] = ()  # the claims that hold
    failed: str = ""
    given: str = ""
    expected: str = ""
    got: str = ""
    hint: str = ""
    where: str = ""  # in words
    place: Place | None = None

    @property
    def passed(self) -> bool:
        return not self.failed

    def at(self, code: CodeType, line: int) -> "Verdict":
        where = f"in {code.co_qualname.partition('.')[0]}, on line {line} of its cell"
        return self._replace(where=where, place=(code.co_filename, line))

    def __str__(self) -> str:
        if self.failed == UNWRITTEN:
            return f"{self.name} is not written yet: it is missing, or has its raise."
        lines = [f"{self.name} {'passes' if self.passed else 'does not pass yet'}."]
        lines += [f"  ✓ {claim}" for claim in self.held]
        lines += [f"  ✗ {self.failed}"] if self.failed else []
        for label in ("given", "expected", "got", "where", "hint"):
            if text := getattr(self, label):
                lines.append(f"    {label:10}" + text.replace("\n", "\n" + " " * 14))
        return "\n".join(lines)


def explained(verdict: Verdict, error: Exception, yours: Namespace) -> Verdict:
    if isinstance(error, NotImplementedError):
        return Verdict(verdict.name, failed=UNWRITTEN)
    if isinstance(error, Mismatch):
        expected, got, hint = shown(error.expected), shown(error.got), error.hint
        claim = error.claim or verdict.failed
        return verdict._replace(failed=claim, expected=expected, got=got, hint=hint)
    for frame, line in traceback.walk_tb(error.__traceback__):
        if frame.f_globals is yours or ".ipynb" in frame.f_code.co_filename:
            verdict = verdict.at(frame.f_code, line)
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
    """What a function asks of earlier exercises."""

    def __init__(self) -> None:
        self.called: set[str] = set()
        self.recent = Counter[object]()  # since the function itself was called
        self.repeated = ""
        self.fault: tuple[str, CodeType, int] | None = None

    def watch(self, name: str, function: Callable) -> Callable:
        def watching(*given: Any, **options: Any) -> Any:
            self.called.add(name)
            if fault := wrong_call(name, given):
                self.fault = fault, sys._getframe(1).f_code, sys._getframe(1).f_lineno
            call = name, *(a.tobytes() if hasattr(a, "T") else str(a) for a in given)
            self.recent[call] += 1
            if self.recent[call] > MOST_REPEATS:
                self.repeated = name
            return function(*given, **options)

        return watching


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
        prints = "print" in getattr(getattr(function, "__code__", 0), "co_names", ())
        note = SLOW.format(calls.repeated) if calls.repeated else ""
        return verdict._replace(hint=f"{note} {PRINTS}".strip() if prints else note)
    missing = [n for n in earlier if f"name '{n}' is not defined" in verdict.got]
    with redirect_stdout(io.StringIO()):
        for other in (n for n in earlier if n in calls.called or n in missing):
            if other in missing or not examine(other, yours[other], on_call).passed:
                hint = f"Your {other} does not pass yet. Check it, and fix it first."
                return Verdict(name, [], f"has a working {other} to call", hint=hint)
    if calls.fault:
        return verdict._replace(hint=calls.fault[0]).at(*calls.fault[1:])
    return verdict


def clashes(statements: Sequence[Definition]) -> Iterator[tuple[str, str]]:
    """Each cell that defines a name otherwise than another cell does, and words for it.

    That is harmless only to a name that each cell sets for its own use.
    """
    statements = [define(*d[:3]) for d in statements]  # X.copy() defines no X
    for one, other in permutations(statements, 2):
        for name in sorted(one.binds & other.binds) if one.place != other.place else ():
            homes = {d.place for d in statements if name in d.binds}
            readers = [d for d in statements if name in d.uses]
            if ast.dump(one.node) != ast.dump(other.node) and any(
                isinstance(d.node, FUNCTIONS) or d.place not in homes for d in readers
            ):
                lines = (d.source.splitlines()[0] for d in (one, other))
                yield one.place, CLASH.format(name, *lines, other.place.strip("<>"))


def misplaced(name: str, statements: Sequence[Definition]) -> Verdict | None:
    """What would stop the function, or the cells after it, in a run from the top."""
    own = [d.place for d in statements if name in d.binds]
    for place, words in clashes(statements):
        if place in own:
            return Verdict(name, [], "defines each name only once", hint=words)
    places = [d.place for d in statements]
    for d in needed(statements, [name]):
        if d.binds and d.place not in places[: places.index(own[-1]) + 1]:
            hint = f"It uses {min(d.binds)}, which is defined below it. Move that up."
            return Verdict(name, [], "uses only what is above it", hint=hint)
    return None
