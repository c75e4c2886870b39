"""Checks a function against its exercise, and finds the cause of a failure."""

import io
import sys
import traceback
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, redirect_stdout
from types import CodeType
from typing import Any, TypeAlias

import numpy as np

from byhand.practice import clustering, reach, voting
from byhand.practice.properties import (
    Case,
    Mismatch,
    Overtime,
    Property,
    needs_two_columns,
    quiet,
)
from byhand.practice.slips import explain, parameters, shown, wrong_call
from byhand.practice.verdict import STOPPED, UNWRITTEN, Verdict, waiting

Namespace: TypeAlias = dict[str, Any]

# For each exercise, in order, the function that lists its properties.
PROPERTIES = clustering.PROPERTIES | voting.PROPERTIES
DEFINITIONS = clustering.DEFINITIONS | voting.DEFINITIONS
SECONDS = 10  # for one call, which has a dozen points at most
MOST_REPEATS = 5  # of one call. A right leave_one_out makes one for each k.

ENDLESS = "One call on a few points ran out of time. Does every loop end?"
TWO_COLUMNS = "It is right on points with two columns. A point may have any number."
SLOW = "Right, but slow: it repeats one call of {}. Call it once, before the loop."
PRINTS = "Take its print out: a report calls it thousands of times."


def earlier_than(name: str) -> list[str]:
    """List the exercises that come before this one."""
    names = list(PROPERTIES)
    return names[: names.index(name)]


@contextmanager
def replaced(namespace: Namespace, functions: Mapping[str, Callable]) -> Iterator[None]:
    """Put these functions into a namespace until the block ends."""
    before = {name: namespace[name] for name in functions if name in namespace}
    namespace.update(functions)
    try:
        yield
    finally:
        for name in functions:
            del namespace[name]
        namespace.update(before)


def stand_in(name: str, as_list: bool) -> Callable:
    """Return a right function to take the place of a learner's wrong one."""

    def right(*arguments: Any, **options: Any) -> Any:
        arrays = [np.asarray(a) if isinstance(a, list) else a for a in arguments]
        result = np.asarray(DEFINITIONS[name](*arrays, **options))
        return result.tolist() if as_list or result.ndim == 0 else result

    return right


class Calls:
    """A record of how a function calls the earlier exercises."""

    def __init__(self) -> None:
        self.counts = Counter[object]()  # since the function itself was last called
        self.repeated = ""  # an exercise that got the same arguments too often
        self.fault: tuple[str, CodeType, int] | None = None  # a bad call, and its line

    def watched(self, name: str, function: Callable) -> Callable:
        """Return a version of an earlier exercise that records its calls here."""

        def recording(*arguments: Any, **options: Any) -> Any:
            fault = wrong_call(name, arguments)
            if fault:
                caller = sys._getframe(1)
                self.fault = fault, caller.f_code, caller.f_lineno
            values = [
                value.tobytes() if isinstance(value, np.ndarray) else str(value)
                for value in arguments
            ]
            call = name, tuple(values)
            self.counts[call] += 1
            if self.counts[call] > MOST_REPEATS:
                self.repeated = name
            return function(*arguments, **options)

        return recording


class Trial:
    """One function, ready to be tried on the cases of its exercise."""

    def __init__(
        self,
        name: str,
        function: Callable,
        on_call: Callable[[], None],
        waived: Collection[str],
    ) -> None:
        self.name = name
        self.function = function
        self.on_call = on_call
        self.waived = waived
        self.properties = [p for p in PROPERTIES[name]() if p.claim not in waived]
        self.namespace: Namespace = getattr(function, "__globals__", {})
        self.helpers = reach.with_helpers(function)
        self.calls = Calls()

    def call(self, *arguments: Any) -> Any:
        """Call the function with its time renewed and its earlier calls forgotten."""
        self.on_call()
        self.calls.counts.clear()
        return self.function(*arguments)

    def run(self) -> Verdict:
        """Try the function, and watch how it calls the earlier exercises."""
        self.calls = Calls()
        watched = {
            name: self.calls.watched(name, self.namespace[name])
            for name in earlier_than(self.name)
            if name in self.namespace
        }
        with replaced(self.namespace, watched):
            verdict = self.try_properties()
        if verdict.passed:
            return verdict._replace(hint=self.advice())
        if self.calls.fault:
            hint, code, line = self.calls.fault
            return verdict._replace(hint=hint).at(code, line)
        return verdict

    def try_properties(self) -> Verdict:
        """Try each property in turn, and stop at the first case that breaks one."""
        held: list[str] = []
        for wanted in self.properties:
            for case in wanted.cases:
                try:
                    with quiet():
                        wanted.test(self.call, *case)
                except (Exception, Overtime) as error:
                    return self.failure(wanted, case, error)._replace(held=held)
            held.append(wanted.claim)
        return Verdict(self.name, [*held, "leaves its inputs unchanged"])

    def failure(self, wanted: Property, case: Case, error: BaseException) -> Verdict:
        """Describe how a case broke a property, with a hint if the cause is sure."""
        if isinstance(error, NotImplementedError):
            return Verdict(self.name, failed=UNWRITTEN)
        arguments = zip(parameters(self.name), case, strict=False)
        given = "\n".join(f"{name} = {shown(value)}" for name, value in arguments)
        verdict = Verdict(self.name, failed=wanted.claim, given=given)
        verdict = self.located(verdict, error)
        if isinstance(error, Overtime):
            return verdict._replace(failed=STOPPED, hint=ENDLESS)
        if isinstance(error, Mismatch):
            verdict = verdict._replace(
                failed=error.claim or wanted.claim,
                expected=shown(error.expected),
                got=shown(error.got),
                hint=wanted.hint or error.hint,
            )
        else:
            verdict = verdict._replace(
                expected="a result",
                got=f"{type(error).__name__}: {error}",
                hint=explain(error) or wanted.hint,
            )
        if needs_two_columns(self.call, case, self.properties):
            return verdict._replace(hint=TWO_COLUMNS)
        return verdict

    def located(self, verdict: Verdict, error: BaseException) -> Verdict:
        """Point a verdict at the last of the learner's lines in a traceback."""
        for frame, line in traceback.walk_tb(error.__traceback__):
            is_in_notebook = ".ipynb" in frame.f_code.co_filename
            if is_in_notebook or frame.f_globals is self.namespace:
                verdict = verdict.at(frame.f_code, line)
        return verdict

    def advice(self) -> str:
        """Say what would make a report slow or long, though the function is right."""
        notes = []
        if self.calls.repeated:
            notes.append(SLOW.format(self.calls.repeated))
        if self.helpers and "print" in reach.global_names(self.helpers[0]):
            notes.append(PRINTS)
        return " ".join(notes)

    def earlier_in_use(self) -> dict[str, Callable | None]:
        """Give the earlier exercises that the function needs, in order.

        One that is not defined is given as None.
        """
        in_use = {
            name: helper.__globals__.get(name)
            for helper in self.helpers
            for name in reach.global_names(helper)
        }
        return {n: in_use[n] for n in earlier_than(self.name) if n in in_use}

    def run_with_stand_ins(self, names: Sequence[str], as_list: bool) -> Verdict:
        """Try the function with right versions of these earlier exercises."""
        right = {n: stand_in(n, as_list) for n in names if n in DEFINITIONS}
        with ExitStack() as stack, redirect_stdout(io.StringIO()):
            for helper in self.helpers:
                stack.enter_context(replaced(helper.__globals__, right))
            return self.run()

    def faulty_earlier(self) -> list[str]:
        """List the earlier exercises in use that fail by a fault of their own."""
        faulty: list[str] = []
        for name, function in self.earlier_in_use().items():
            if function is None:
                faulty.append(name)
                continue
            trial = Trial(name, function, self.on_call, self.waived)
            if not trial.run_with_stand_ins(faulty, as_list=False).passed:
                faulty.append(name)
        return faulty


def judge(trial: Trial) -> Verdict:
    """Run a trial, and blame an earlier exercise if that alone causes a failure."""
    verdict = trial.run()
    if verdict.passed:
        return verdict
    faulty = trial.faulty_earlier()
    if not faulty:
        return verdict
    # An exercise may return an array or a list, and a later one may rely on which.
    on_arrays = trial.run_with_stand_ins(faulty, as_list=False)
    if on_arrays.passed or trial.run_with_stand_ins(faulty, as_list=True).passed:
        return waiting(trial.name, faulty[0])
    both = f"Your {faulty[0]} does not pass, but this fails with a right one too."
    return on_arrays._replace(hint=f"{both} {on_arrays.hint}".strip())


def examine(
    name: str,
    function: Callable,
    on_call: Callable[[], None] | None = None,
    waived: Collection[str] = (),
) -> Verdict:
    """Return the verdict on a function as the answer to the exercise of this name.

    A call that takes over SECONDS is stopped. A caller that keeps its own time passes
    `on_call`, which is run before each call. The claims in `waived` are not tried.
    """
    if name not in PROPERTIES:
        raise ValueError(f"{name} is no exercise. These are: {', '.join(PROPERTIES)}")
    if on_call is None:
        # This is imported here because Python in a web page has no threads.
        from byhand.practice.time_limit import time_limit

        with time_limit(SECONDS) as renew:
            return examine(name, function, renew, waived)
    verdict = judge(Trial(name, function, on_call, waived))
    library = reach.ready_made(function, ignored=earlier_than(name))
    if library and verdict.status in ("passed", "waiting"):
        hint = f"It uses {library}. Write it with NumPy and plain Python."
        return Verdict(name, verdict.held, "does the work itself", hint=hint)
    return verdict
