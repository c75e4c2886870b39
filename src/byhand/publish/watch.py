"""Runs inside each kernel before the first cell, and notes the files that cells use.

It is run as a script and imports nothing of byhand, so that any such module in the
kernel is one that the cells asked for. kernel.py gives it `BEGAN` and `LIBRARIES`.
It listens to Python's audit events, which announce each file that is opened.
"""

import gc
import json
import os
import sys
import traceback
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any

from IPython.core.getipython import get_ipython

read: set[str] = set()
written: set[str] = set()
relative: set[str] = set()  # The files that a cell named from its own folder.
# `read_columns` makes an extract of a table. These give its file and its columns.
sources: dict[str, str] = {}
columns: dict[str, dict[str, list[Any]]] = {}
borrowed: dict[str, list[str]] = {}  # The names imported from each other notebook.


def whole_path(typed: Any) -> str:
    """Make a path absolute, without following links as `Path.resolve` would."""
    return os.path.abspath(os.fsdecode(typed))  # noqa: PTH100


def is_new(path: Any) -> bool:
    """Tell whether the file was made in this render, perhaps by a shell command."""
    return Path(path).exists() and Path(path).stat().st_mtime > globals()["BEGAN"]


def note(typed: Any, reading: bool, writing: bool) -> None:
    """Record that a cell uses a file. A file that it wrote first is not an input."""
    if not isinstance(typed, str | bytes | os.PathLike) or "__pycache__" in str(typed):
        return
    path = whole_path(typed)
    if not Path(os.fsdecode(typed)).is_absolute():
        relative.add(path)
    is_first_use = path not in written and path not in read
    if reading and is_first_use and os.path.isfile(path):  # noqa: PTH113
        read.add(path)
        writing = writing or is_new(path)
    if writing:
        written.add(path)


def is_for_columns(typed: Any) -> bool:
    """Tell whether `read_columns` is opening its table, of which it uses a part."""
    for frame, _ in traceback.walk_stack(sys._getframe()):
        is_dataset = frame.f_globals.get("__name__") == "byhand.dataset"
        if is_dataset and str(frame.f_locals.get("file")) == str(typed):
            return True
    return False


def on_event(event: str, arguments: tuple[Any, ...]) -> None:
    """Handle one of Python's audit events, or one of byhand's own."""
    if event == "open" and not is_for_columns(arguments[0]):
        path, _, flags = arguments
        reading = not flags & os.O_TRUNC
        writing = bool(flags & (os.O_WRONLY | os.O_RDWR))
        note(path, reading, writing)
    elif event == "os.rename":
        note(arguments[1], reading=False, writing=True)
    elif event == "sqlite3.connect":  # SQLite opens its files without Python.
        name = os.fsdecode(arguments[0]).removeprefix("file:").partition("?")[0]
        note(name, reading=True, writing=True)
    elif event == "byhand.columns":
        file, extract, frame = arguments
        sources[extract] = whole_path(file)
        note(file, reading=False, writing=is_new(file))
        columns.setdefault(extract, {}).update(frame.to_dict("list"))
    elif event == "byhand.borrowed":
        notebook, name = arguments
        borrowed.setdefault(notebook, []).append(name)
    elif event == "byhand.report":
        report(*arguments)


def report(destination: str, opening: Any) -> None:
    """Write all that has been noted to a JSON file."""
    # A module that is loaded from its .pyc file never has its source opened.
    for module in list(sys.modules.values()):
        source = getattr(module, "__dict__", {}).get("__file__")
        note(source, reading=True, writing=False)
    seen = {
        "read": list(read),
        "written": list(written),
        "relative": list(relative),
        "sources": sources,
        "columns": columns,
        "borrowed": borrowed,
        "opening": opening,
    }
    Path(destination).write_text(json.dumps(seen, default=str), "utf-8")


def main() -> None:
    """Prepare the kernel, and begin to listen."""
    # The libraries' many objects live for good. Collecting garbage among them would
    # only slow their import, and every cell after it.
    gc.disable()
    for library in globals()["LIBRARIES"]:
        # The name may be a function's. A real fault shows again in its cell.
        with suppress(Exception):
            import_module(library)
    gc.freeze()
    gc.enable()
    # IPython's exit() would end the kernel only later. This makes its cell fail.
    shell: Any = get_ipython()
    shell.ask_exit = sys.exit
    sys.addaudithook(on_event)


main()
