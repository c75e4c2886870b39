"""Runs inside each kernel, and notes the files that cells use.

It is run as a script and imports nothing of byhand, so that any such module in the
kernel is one that the cells asked for.
"""

import json
import os
import sys
import traceback
from pathlib import Path
from typing import Any

read: set[str] = set()
written: set[str] = set()
relative: set[str] = set()  # those that a cell named from its own folder
sources: dict[str, str] = {}
columns: dict[str, dict[str, list[Any]]] = {}


def is_new(path: Any) -> bool:
    """A shell command or a compiled library may have made it during this render."""
    return Path(path).exists() and Path(path).stat().st_mtime > globals()["BEGAN"]


def note(typed: Any, reading: bool, writing: bool) -> None:
    if not isinstance(typed, str | bytes | os.PathLike) or "__pycache__" in str(typed):
        return
    path = os.path.abspath(os.fsdecode(typed))  # noqa: PTH100, resolving follows links
    if not Path(os.fsdecode(typed)).is_absolute():
        relative.add(path)
    if reading and path not in written and path not in read and os.path.isfile(path):  # noqa: PTH113
        read.add(path)
        writing = writing or is_new(path)
    if writing:
        written.add(path)


def is_for_columns(typed: Any) -> bool:
    """Of a table that `read_columns` opens, only the columns count as used."""
    return any(
        str(frame.f_locals.get("file")) == str(typed)
        for frame, _ in traceback.walk_stack(sys._getframe())
        if frame.f_globals.get("__name__") == "byhand.dataset"
    )


def on_event(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "open" and not is_for_columns(arguments[0]):
        flags = arguments[2]
        note(arguments[0], not flags & os.O_TRUNC, flags & (os.O_WRONLY | os.O_RDWR))
    elif event == "os.rename":
        note(arguments[1], reading=False, writing=True)
    elif event == "sqlite3.connect":  # SQLite opens its files without Python
        name = os.fsdecode(arguments[0]).removeprefix("file:").partition("?")[0]
        note(name, reading=True, writing=True)
    elif event == "byhand.columns":
        file, extract, frame = arguments
        sources[extract] = os.path.abspath(file)  # noqa: PTH100
        note(file, reading=False, writing=is_new(file))
        columns.setdefault(extract, {}).update(frame.to_dict("list"))
    elif event == "byhand.report":
        report(*arguments)


def report(destination: str, opening: Any) -> None:
    for module in list(sys.modules.values()):  # a .pyc file spares the source an `open`
        note(getattr(module, "__dict__", {}).get("__file__"), True, False)
    seen = {"read": [*read], "written": [*written], "relative": [*relative]}
    tables = {"sources": sources, "columns": columns}
    text = json.dumps(seen | tables | {"opening": opening}, default=str)
    Path(destination).write_text(text, "utf-8")


sys.addaudithook(on_event)
