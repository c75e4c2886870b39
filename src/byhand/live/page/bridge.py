"""The page's one door into Python: a request in JSON, and an answer in JSON."""

import io
import json
from contextlib import redirect_stderr, redirect_stdout
from pkgutil import resolve_name
from typing import Any

import numpy as np
import numpy.random  # slow to load, so it is not left to count against a deadline

from byhand.live.page.clock import Overtime, clock
from byhand.live.page.editors import Fault, place_of

MOST_PRINTED = 4000  # characters


def describe(error: BaseException) -> dict[str, Any]:
    slow = isinstance(error, Overtime)
    text = error.msg if isinstance(error, SyntaxError) else str(error)
    kind = "" if isinstance(error, Fault) else f"{type(error).__name__}: "
    message = (kind + text).removesuffix(": ")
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
        with clock.limit(seconds), redirect_stdout(printed), redirect_stderr(printed):
            result = function(**arguments)
        reply = {"result": result, "printed": printed.getvalue()[:MOST_PRINTED]}
        return json.dumps(reply, default=plain, allow_nan=False)
    except BaseException as error:  # even sys.exit() must leave Python running
        reply = {"error": describe(error), "printed": printed.getvalue()[:MOST_PRINTED]}
        return json.dumps(reply)
