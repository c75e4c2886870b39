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
    """An error in the reader's code that the page has noticed, and perhaps its line.

    It is no `Exception`, so that the reader's `except Exception` cannot swallow it.
    """

    message: str
    place: Place | None = None
    slow: bool = False


class Clock:
    """Ends the reader's loops when time is up. Unlike a restart, it finds the line.

    Python calls `on_jump` at every jump in the bytecode. A jump backwards is a loop
    going round, and those in the second half of the time are noted in `turning`.
    """

    def __init__(self) -> None:
        self.seconds = 0.0
        self.deadline = 0.0
        self.turning: dict[CodeType, set[int]] = {}  # the offsets of the jumps' ends

    def renew(self) -> None:
        """Give the code its whole time again."""
        self.deadline = time.monotonic() + self.seconds
        self.turning = {}

    def overtime(self) -> Fault:
        """Blame the outermost loop that still turns, since those within it do end."""
        stack = [frame.f_code for frame, _ in traceback.walk_stack(sys._getframe())]
        code = next(code for code in reversed(stack) if code in self.turning)
        lines = [
            line
            for start, end, line in code.co_lines()
            if line and any(start <= offset < end for offset in self.turning[code])
        ]
        first_line = min(lines, default=code.co_firstlineno)
        message = f"Stopped after {self.seconds:g} s. Does this loop end?"
        return Fault(message, (code.co_filename, first_line), slow=True)

    def on_jump(self, code: CodeType, source: int, target: int) -> object:
        """Note a loop of the reader's that goes round, and raise if time is up."""
        if not code.co_filename.startswith(EDITOR):
            return sys.monitoring.DISABLE
        left = self.deadline - time.monotonic()
        if left < self.seconds / 2 and target <= source:
            self.turning.setdefault(code, set()).update((source, target))
            if left < 0:
                raise self.overtime()
        return None

    @contextmanager
    def limit(self, seconds: float) -> Iterator[None]:
        """Watch the reader's loops while the block runs."""
        self.seconds = seconds
        self.renew()
        jump = sys.monitoring.events.JUMP
        sys.monitoring.use_tool_id(TOOL, "clock")
        sys.monitoring.register_callback(TOOL, jump, self.on_jump)
        sys.monitoring.set_events(TOOL, jump)
        try:
            yield
        finally:
            sys.monitoring.set_events(TOOL, 0)
            sys.monitoring.free_tool_id(TOOL)


clock = Clock()


def in_editor(*places: Place | None) -> dict[str, Any]:
    """Return the editor and line of the last place that is in the reader's code."""
    for filename, line in filter(None, reversed(places)):
        if filename.startswith(EDITOR):
            return {"editor": filename.removeprefix(EDITOR), "line": line}
    return {}


def as_fault(error: BaseException) -> Fault:
    """Put any error into the words that the page shows."""
    if isinstance(error, Fault):
        return error
    if isinstance(error, ModuleNotFoundError):
        return Fault(f"The page has Python and NumPy, but no {error.name}.")
    kind = type(error).__name__
    if isinstance(error, SyntaxError):
        place = (error.filename or "", error.lineno or 1)
        return Fault(f"{kind}: {error.msg}", place)
    return Fault(f"{kind}: {error}" if str(error) else kind)


def describe(error: BaseException) -> dict[str, Any]:
    """Return an error's message and any hint, with its editor and line if known."""
    frames = traceback.walk_tb(error.__traceback__)
    places = [(frame.f_code.co_filename, line) for frame, line in frames]
    fault = as_fault(error)
    message = f"{fault.message[:MOST_PRINTED]}\n{explain(error)}".strip()
    return {"message": message, "slow": fault.slow} | in_editor(*places, fault.place)


def answer(request: str) -> str:
    """Run a job, and return in JSON its `result` or `error`, and what it `printed`."""
    job, arguments, seconds = json.loads(request)
    for name, value in arguments.items():
        if isinstance(value, list):
            # JavaScript writes 1.0 as 1, so the values cannot tell the type.
            arguments[name] = np.array(value, dtype=int if name == "y" else float)
    function = resolve_name(f"byhand.live.jobs:{job}")
    printed = io.StringIO()
    try:
        with clock.limit(seconds), redirect_stdout(printed), redirect_stderr(printed):
            result = function(**arguments)
        reply = {"result": result, "printed": printed.getvalue()[:MOST_PRINTED]}
        return json.dumps(reply, default=lambda array: array.tolist(), allow_nan=False)
    except BaseException as error:  # even sys.exit() must leave Python running
        reply = {"error": describe(error), "printed": printed.getvalue()[:MOST_PRINTED]}
        return json.dumps(reply)
