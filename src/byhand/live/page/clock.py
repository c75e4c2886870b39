"""Ends the reader's loops when time is up. Unlike a restart, it finds the line."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from types import CodeType

from byhand.live.page.editors import is_editor

TOOL = 4  # a sys.monitoring id that is reserved for nothing


class Overtime(BaseException):
    """Not an Exception, so that the reader's `except Exception` lets it through."""


class Clock:
    seconds = end = 0.0

    def renew(self) -> None:
        self.end = time.monotonic() + self.seconds

    def on_jump(self, code: CodeType, source: int, target: int) -> object:
        if not is_editor(code.co_filename):
            return sys.monitoring.DISABLE
        if time.monotonic() > self.end:
            raise Overtime(f"Stopped after {self.seconds:g} s. Does this loop end?")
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
