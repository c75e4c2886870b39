"""The files that a notebook's run used, by their names in the project."""

import os
import sys
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from byhand.publish import project
from byhand.publish.execute import Run
from byhand.publish.workbench import Workbench


class Usage(NamedTuple):
    names: dict[str, str]  # by the path as a cell gave it
    read: set[str]
    written: set[str]
    tables: dict[str, pd.DataFrame]  # the columns in use
    opening: dict[str, Any] | None = None  # its points, for the live pages

    @property
    def files(self) -> set[str]:
        return self.read | self.written | set(self.tables)


def name_of(typed: str, bench: Workbench) -> str:
    path = bench.folder / "notebooks" / Path(typed).expanduser()
    mirrored = Path(os.path.normpath(path)).is_relative_to(bench.scratch)
    return project.within(bench.folder if mirrored else bench.root, path)


def is_material(typed: str, bench: Workbench) -> bool:
    """Is this the user's own file, and not a library's, a cache or the package's?"""
    name = name_of(typed, bench)
    if Path(typed).is_relative_to(sys.prefix) or name.startswith("src/"):
        return False
    parts = name.split("/")
    if parts[0] == ".." and Path(typed).is_absolute():
        return False
    hidden = any(p == "__pycache__" or (p[:1] == "." and p != "..") for p in parts[:-1])
    return not hidden and (bench.folder / name).is_file()


def usage_of(run: Run, bench: Workbench) -> Usage:
    read, written = (
        [typed for typed in run.usage[kind] if is_material(typed, bench)]
        for kind in ("read", "written")
    )
    tables = run.usage["tables"]
    names = {typed: name_of(typed, bench) for typed in (*read, *written, *tables)}
    return Usage(
        names,
        {names[typed] for typed in read},
        {names[typed] for typed in written},
        {names[typed]: pd.DataFrame(columns) for typed, columns in tables.items()},
        run.usage["opening"],
    )
