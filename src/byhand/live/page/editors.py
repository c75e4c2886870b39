"""Runs the text of an editor, and traces an error back to its line."""

import traceback
from types import CodeType
from typing import Any

PREFIX = "editor:"


class Names(dict[str, Any]):
    """What the reader's code defines."""

    def __call__(self, name: str, *arguments: Any) -> Any:
        if name not in self:
            raise NameError(f"the page calls {name}, which the code does not define")
        return self[name](*arguments)

    def run(self, code: str, editor: str) -> None:
        exec(compile(code, PREFIX + editor, "exec"), self)


class Fault(BaseException):
    """It names its own line, and passes through the reader's `except Exception`."""

    def __init__(self, message: str, code: CodeType, line: int) -> None:
        super().__init__(message)
        self.place = code.co_filename, line


def is_editor(filename: str) -> bool:
    return filename.startswith(PREFIX)


def place_of(error: BaseException) -> dict[str, Any]:
    """The editor and line where the reader's code last was, if it was involved."""
    frames = traceback.walk_tb(error.__traceback__)
    places = [(frame.f_code.co_filename, line) for frame, line in frames]
    if isinstance(error, SyntaxError):
        places.append((error.filename or "", error.lineno or 1))
    if isinstance(error, Fault):
        places.append(error.place)
    for filename, line in reversed(places):
        if is_editor(filename):
            return {"editor": filename.removeprefix(PREFIX), "line": line}
    return {}
