"""Runs the reader's code in the page, against a clock, and traces errors to their line.

The scripts send a request in JSON to `answer`, which names a function of `jobs`.
"""

import io
import json
import sys
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pkgutil import resolve_name
from types import CodeType
from typing import Any

import numpy as np

from byhand.practice.slips import explain
from byhand.practice.verdict import Place

EDITOR = "editor:"  # begins the file name of the reader's code
TOOL = 4  # a sys.monitoring id that is reserved for nothing
MOST_PRINTED = 4000  # characters


@dataclass
class Fault(BaseException):
    """It may name its own line, and passes through the reader's `except Exception`."""

    message: str
    place: Place | None = None
    slow: bool = False


class Clock:
    """Ends the reader's loops when time is up. Unlike a restart, it finds the line."""

    seconds = end = 0.0
    turning: dict[CodeType, set[int]]  # both ends of each jump back, in the second half

    def renew(self) -> None:
        self.end, self.turning = time.monotonic() + self.seconds, {}

    def overtime(self) -> Fault:
        """Blames the outermost loop that still turns, since those within it do end."""
        stack = [frame.f_code for frame, _ in traceback.walk_stack(sys._getframe())]
        code = next(code for code in reversed(stack) if code in self.turning)
        lines = [
            line
            for start, end, line in code.co_lines()
            if line and any(start <= at < end for at in self.turning[code])
        ]
        place = code.co_filename, min(lines, default=code.co_firstlineno)
        message = f"Stopped after {self.seconds:g} s. Does this loop end?"
        return Fault(message, place, slow=True)

    def on_jump(self, code: CodeType, source: int, target: int) -> object:
        if not code.co_filename.startswith(EDITOR):
            return sys.monitoring.DISABLE
        left = self.end - time.monotonic()
        if left < self.seconds / 2 and target <= source:
            self.turning.setdefault(code, set()).update((source, target))
            if left < 0:
                raise self.overtime()
        return None

    @contextmanager
    def limit(self, seconds: float) -> Iterator[None]:
        self.seconds, watch = seconds, sys.monitoring
        self.renew()
        watch.use_tool_id(TOOL, "clock")
        watch.register_callback(TOOL, watch.events.JUMP, self.on_jump)
        watch.set_events(TOOL, watch.events.JUMP)
        try:
            yield
        finally:
            watch.set_events(TOOL, 0)
            watch.free_tool_id(TOOL)


clock = Clock()


def in_editor(*places: Place | None) -> dict[str, Any]:
    """The editor and line of the last of these places that is in the reader's code."""
    for filename, line in filter(None, reversed(places)):
        if filename.startswith(EDITOR):
            return {"editor": filename.removeprefix(EDITOR), "line": line}
    return {}


def describe(error: BaseException) -> dict[str, Any]:
    frames = traceback.walk_tb(error.__traceback__)
    places = [(frame.f_code.co_filename, line) for frame, line in frames]
    fault = Fault(f"{type(error).__name__}: {error}".removesuffix(": "))
    if isinstance(error, Fault):
        fault = error
    elif isinstance(error, SyntaxError):
        place = error.filename or "", error.lineno or 1
        fault = Fault(f"{type(error).__name__}: {error.msg}", place)
    elif isinstance(error, ModuleNotFoundError):
        fault = Fault(f"The page has Python and NumPy, but no {error.name}.")
    message = f"{fault.message[:MOST_PRINTED]}\n{explain(error)}".strip()
    return {"message": message, "slow": fault.slow} | in_editor(*places, fault.place)


def answer(request: str) -> str:
    """The `result` or `error` of a job, and what it `printed`."""
    job, arguments, seconds = json.loads(request)
    for name, value in arguments.items():
        if isinstance(value, list):  # JSON writes 1.0 as 1
            arguments[name] = np.array(value, dtype=int if name == "y" else float)
    function, printed = resolve_name(f"byhand.live.jobs:{job}"), io.StringIO()
    try:
        with clock.limit(seconds), redirect_stdout(printed), redirect_stderr(printed):
            result = function(**arguments)
        reply = {"result": result, "printed": printed.getvalue()[:MOST_PRINTED]}
        return json.dumps(reply, default=lambda array: array.tolist(), allow_nan=False)
    except BaseException as error:  # even sys.exit() must leave Python running
        reply = {"error": describe(error), "printed": printed.getvalue()[:MOST_PRINTED]}
        return json.dumps(reply)
