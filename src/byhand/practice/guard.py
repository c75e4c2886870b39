"""Warns in Jupyter when a cell replaces a name that its chapter needs.

A trial such as `X = np.eye(2)` runs well, and then breaks a cell far below it.
"""

import sys
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import nbformat
from IPython.core.getipython import get_ipython

from byhand.definitions import in_notebook, statements
from byhand.practice.clashes import clashes
from byhand.practice.exercises import EXERCISES

THIS_CELL = "<this cell>"
REMEDY = "Then run the chapter again from the top."


class Guard:
    """Compares each cell that is run with the other cells of the saved chapter."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.saved_at = 0
        self.warnings: dict[str, str] = {}  # for each name that is now replaced

    def read_if_saved(self) -> None:
        """Read the chapter again if it has been saved since the last time."""
        saved_at = self.path.stat().st_mtime_ns
        if saved_at != self.saved_at:
            self.cells = nbformat.read(self.path, as_version=4).cells
            self.statements = in_notebook(self.path)
            self.saved_at = saved_at

    def position_of(self, source: str, cell_id: str | None) -> int:
        """Find a cell in the saved chapter. One that is not saved counts as the last.

        Not every editor tells a cell's id, and the cell may have been edited since.
        """
        ids = [cell.get("id") for cell in self.cells]
        if cell_id and cell_id in ids:
            return ids.index(cell_id)
        sources = [cell.source for cell in self.cells]
        alike = [source] if source in sources else get_close_matches(source, sources, 1)
        return sources.index(alike[0]) if alike else len(sources)

    def replaced_by(self, source: str, cell_id: str | None) -> dict[str, str]:
        """Give a warning for each name of a cell above that this cell replaces."""
        self.read_if_saved()
        position = self.position_of(source, cell_id)
        places = [f"<{self.path.name}, cell {n + 1}>" for n in range(position + 1)]
        *above, own_place = places
        own = list(statements(source, THIS_CELL))
        for statement in own:
            for name in statement.binds:
                self.warnings.pop(name, None)
        others = [other for other in self.statements if other.place != own_place]
        return {
            clash.name: str(clash)
            for clash in clashes([*others, *own])
            if clash.one.place in above and clash.other.place == THIS_CELL
            if clash.name not in EXERCISES  # A new answer is meant to replace the old.
        }

    def after_cell(self, result: Any) -> None:
        """Warn below the cell that replaces a name, and below any that fails later."""
        try:
            replaced = self.replaced_by(result.info.raw_cell, result.info.cell_id)
        except (SyntaxError, OSError, ValueError):
            return  # The cell does not parse, or the chapter was renamed.
        self.warnings.update(replaced)
        if replaced:
            for warning in replaced.values():
                print(f"Warning: {warning} {REMEDY}", file=sys.stderr)
        elif not result.success:
            for warning in self.warnings.values():
                print(f"This may be the cause: {warning} {REMEDY}", file=sys.stderr)


def warn_of_clashes(chapter: str) -> None:
    """From now on, guard the names of the chapter that is saved in this file."""
    shell = get_ipython()
    # In report.ipynb, which has no project round it, all chapters share their names.
    if shell is None or not Path("../_quarto.yml").is_file():
        return
    for callback in list(shell.events.callbacks["post_run_cell"]):
        if isinstance(getattr(callback, "__self__", None), Guard):
            shell.events.unregister("post_run_cell", callback)
    shell.events.register("post_run_cell", Guard(Path(chapter).absolute()).after_cell)
