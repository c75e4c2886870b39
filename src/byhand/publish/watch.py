"""Runs inside each kernel, as an IPython extension: notes the files that cells use."""

import json
import os
import sys
from collections.abc import Callable
from functools import wraps
from typing import Any

from byhand import dataset

# By the path as the cell gave it.
read: set[str] = set()
written: set[str] = set()
tables: dict[str, dict[str, list[Any]]] = {}


def on_event(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "open" and isinstance(arguments[0], str | os.PathLike):
        writing = arguments[2] & (os.O_WRONLY | os.O_RDWR)
        (written if writing else read).add(os.fsdecode(arguments[0]))


def noting_columns(read_columns: Callable[..., Any]) -> Callable[..., Any]:
    """Of a table that is read this way, only the columns asked for count as used."""

    @wraps(read_columns)
    def noted(path: Any, *arguments: Any, **options: Any) -> Any:
        before = set(read)
        frame = read_columns(path, *arguments, **options)
        read.intersection_update(before)
        tables.setdefault(os.fspath(path), {}).update(frame.to_dict("list"))
        return frame

    return noted


def load_ipython_extension(shell: Any) -> None:
    dataset.read_columns = noting_columns(dataset.read_columns)
    sys.addaudithook(on_event)


def report(names: dict[str, Any]) -> None:
    opening = names.get("opening")
    usage: dict[str, Any] = {"read": sorted(read - written), "written": sorted(written)}
    usage |= {"tables": tables, "opening": opening}
    # In short lines: nbclient takes quadratic time over a long one.
    print(json.dumps(usage, indent=0, default=str))
