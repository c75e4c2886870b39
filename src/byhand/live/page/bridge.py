"""The page's one door into Python: a request in JSON, and an answer in JSON."""

import io
import json
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pkgutil import resolve_name
from types import CodeType
from typing import Any

import numpy as np
import numpy.random  # slow to load, so it is not left to count against a deadline

from byhand.live.page.editors import is_editor, place_of

MOST_PRINTED = 4000  # characters
TOOL = 4  # a sys.monitoring id that is reserved for nothing


class Overtime(BaseException):
    """Not an Exception, so that the reader's `except Exception` lets it through."""


@contextmanager
def deadline(seconds: float) -> Iterator[None]:
    """End the reader's loops when time is up. Unlike a restart, it finds the line."""
    end, watch = time.monotonic() + seconds, sys.monitoring

    def on_jump(code: CodeType, source: int, target: int) -> object:
        if not is_editor(code.co_filename):
            return watch.DISABLE
        if time.monotonic() > end:
            raise Overtime(f"Stopped after {seconds:g} seconds. Does this loop end?")
        return None

    watch.use_tool_id(TOOL, "deadline")
    watch.register_callback(TOOL, watch.events.JUMP, on_jump)
    watch.set_events(TOOL, watch.events.JUMP)
    try:
        yield
    finally:
        watch.set_events(TOOL, 0)
        watch.free_tool_id(TOOL)


def describe(error: BaseException) -> dict[str, Any]:
    slow = isinstance(error, Overtime)
    text = error.msg if isinstance(error, SyntaxError) else str(error)
    message = text if slow else f"{type(error).__name__}: {text}".removesuffix(": ")
    if isinstance(error, ModuleNotFoundError):
        message = f"The page has NumPy and the standard library, but no {error.name}."
    return {"message": message[:MOST_PRINTED], "slow": slow} | place_of(error)


def plain(value: np.ndarray | np.generic) -> Any:
    return value.tolist()


def answer(request: str) -> str:
    """The `result` or `error` of a job like `voting:ballot`, and what it `printed`."""
    job, arguments, seconds = json.loads(request)
    printed = io.StringIO()
    try:
        function = resolve_name(f"byhand.live.page.{job}")
        with deadline(seconds), redirect_stdout(printed), redirect_stderr(printed):
            result = function(**arguments)
        reply = {"result": result, "printed": printed.getvalue()[:MOST_PRINTED]}
        return json.dumps(reply, default=plain, allow_nan=False)
    except BaseException as error:  # even sys.exit() must leave Python running
        reply = {"error": describe(error), "printed": printed.getvalue()[:MOST_PRINTED]}
        return json.dumps(reply)
