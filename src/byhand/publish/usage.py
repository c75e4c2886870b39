"""The files that a chapter uses: those that its cells open, and that it links to."""

import os
import re
import site
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from pathlib import Path

from byhand.publish.cell_outputs import as_shown
from byhand.publish.execute import Run
from byhand.publish.links import linked
from byhand.publish.privacy import is_inside, name_of
from byhand.publish.project import PACKAGE

# The folders that libraries are installed in.
INSTALLED = [sys.prefix, sys.base_prefix, site.getusersitepackages(), str(PACKAGE)]
INSTALLED += [sysconfig.get_path(kind) for kind in ("stdlib", "purelib", "platlib")]


class Usage:
    """An executed notebook, and the names of the files that it uses."""

    def __init__(self, root: Path, run: Run) -> None:
        self.root = root
        self.run = run
        self.notebook = run.notebook
        self.source = name_of(root, run.path)
        self.written = self.users_files("written")
        read = {name for name in self.users_files("read") if (root / name).is_file()}
        self.code = {name for name in read if is_helper_code(name)}
        self.data = read - self.code
        self.package = self.files_of_byhand()
        # An extract is the part of a table that `read_columns` has read. `tables` maps
        # each extract to its file, and `columns` to its values.
        self.tables = {
            extract: name_of(root, Path(path))
            for extract, path in run.seen["sources"].items()
        }
        self.columns = run.seen["columns"]
        # The names that it imports from each other notebook.
        self.borrowed = {
            name_of(root, Path(path)): names
            for path, names in run.seen["borrowed"].items()
        }
        self.opening = run.seen["opening"]  # The points that the live pages open on.
        self.linked: set[str] = set()
        for text in self.texts():
            self.linked |= linked(root, "notebooks", text)

    def files_of_byhand(self) -> set[str]:
        """Name the files of the package that the cells have loaded."""
        ours = [path for path in self.run.seen["read"] if lies_in(path, [PACKAGE])]
        return {name_of(PACKAGE, Path(path)) for path in ours}

    def users_files(self, kind: str) -> set[str]:
        """Pick the user's own files from those "read" or "written" in the kernel.

        Libraries open fonts and settings all over the machine. So a file is kept only
        if it is inside the project, was opened by a relative path, or is named in a
        cell. `run.seen` is the report that watch.py wrote in the kernel.
        """
        # A library's folder is skipped, unless the whole project lies inside it.
        libraries = [f for f in INSTALLED if not self.root.is_relative_to(f)]
        relative = {Path(path) for path in self.run.seen["relative"]}
        found = set()
        for reported in self.run.seen[kind]:
            if lies_in(reported, libraries):
                continue
            path = Path(reported)
            name = name_of(self.root, path)
            if is_inside(name) or path in relative or self.mentions(path.name):
                found.add(name)
        return found

    def mentions(self, file_name: str) -> bool:
        """Tell whether a text in the cells' code ends in this name of a file."""
        quoted = re.compile(rf"[/\\'\"]{re.escape(file_name)}['\"]")
        cells = [cell for cell in self.notebook.cells if cell.cell_type == "code"]
        return any(quoted.search(cell.source) for cell in cells)

    def texts(self) -> Iterator[str]:
        """Yield the Markdown and the HTML that the chapter's page shows."""
        for cell in self.notebook.cells:
            if cell.cell_type == "markdown":
                yield cell.source
            for output in as_shown(cell):
                data = output.get("data", {})
                yield data.get("text/html") or data.get("text/markdown", "")


def lies_in(path: str, folders: Iterable[str | Path]) -> bool:
    """Tell whether a whole path lies in one of these folders.

    A kernel reads thousands of files, for which `Path.is_relative_to` takes seconds.
    """
    beginnings = tuple(os.path.normcase(folder) + os.sep for folder in folders)
    return os.path.normcase(path).startswith(beginnings)


def is_helper_code(name: str) -> bool:
    """Tell whether a file is a module or a notebook of the project."""
    return name.endswith((".py", ".ipynb")) and is_inside(name)
