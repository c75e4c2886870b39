"""Ends the reader's loops when time is up. Unlike a restart, it finds the line."""

import sys
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from types import CodeType

from byhand.live.page.editors import Fault, is_editor

TOOL = 4  # a sys.monitoring id that is reserved for nothing


class Overtime(Fault):
    """A loop that was still going round when time was up."""


def line_at(code: CodeType, offset: int) -> int | None:
    return next(line for start, end, line in code.co_lines() if start <= offset < end)


class Clock:
    seconds = end = 0.0
    turning: dict[CodeType, set[int]]  # both ends of each jump back, in the second half

    def renew(self) -> None:
        self.end = time.monotonic() + self.seconds
        self.turning = {}

    def overtime(self) -> Overtime:
        """Blames the outermost loop that still turns, since those within it do end."""
        stack = [frame.f_code for frame, _ in traceback.walk_stack(sys._getframe())]
        code = next(code for code in reversed(stack) if code in self.turning)
        lines = filter(None, (line_at(code, end) for end in self.turning[code]))
        message = f"Stopped after {self.seconds:g} s. Does this loop end?"
        return Overtime(message, code, min(lines, default=code.co_firstlineno))

    def on_jump(self, code: CodeType, source: int, target: int) -> object:
        if not is_editor(code.co_filename):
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
