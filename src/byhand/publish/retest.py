"""Makes nbval test the chapters as `byhand render` runs them.

nbval alone runs notebooks in the order of their names, and in a kernel that treats
skipped cells, updated displays and widgets otherwise than a render does. So nbval still
finds the cells, reads their marks and reports, while a render's runner executes them.
notebooks/conftest.py turns this on.
"""

import difflib
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any

import pytest
from nbformat import NotebookNode
from nbval.plugin import IPyNbCell, IPyNbFile

from byhand.publish import project
from byhand.publish.cell_outputs import comparable_texts
from byhand.publish.config import read_menu
from byhand.publish.execute import Run, execute_all

RUNS = pytest.StashKey[dict[Path, Run]]()
# What these commands print depends on earlier runs.
UNREPEATABLE = "%%writefile", "%%file", "%pip", "!pip", "%conda", "!conda"


def menu_order(notebook: Path) -> list[Path]:
    """List the chapters of the project that a notebook lies in."""
    root = project.find(notebook.parent)
    return [root / page.source for page in read_menu(root) if page.is_chapter]


def runs_of(session: pytest.Session) -> dict[Path, Run]:
    """Run all the chapters under test, in order. Later calls get the same runs."""
    if RUNS not in session.stash:
        paths = [item.path for item in session.items if isinstance(item, Cell)]
        runs = {path: Run(path, allow_errors=True) for path in dict.fromkeys(paths)}
        session.stash[RUNS] = runs
        execute_all(list(runs.values()))
    return session.stash[RUNS]


class Chapter(IPyNbFile):
    """A notebook under test."""

    def collect(self) -> Iterator["Cell"]:
        """Yield a test for each code cell."""
        for cell in super().collect():
            yield Cell.from_parent(
                self,
                name=cell.name,
                cell_num=cell.cell_num,
                cell=cell.cell,
                options=cell.options,
            )

    def setup(self) -> None:
        """Run the notebook, in place of starting nbval's kernel."""
        run = runs_of(self.session)[self.path]
        assert run.seen, "An earlier failure kept this notebook from being run."
        self.run = run
        # nbval numbers the code cells alone. These are their places among all cells.
        kinds = [cell.cell_type for cell in run.notebook.cells]
        self.positions = [index for index, kind in enumerate(kinds) if kind == "code"]


class Cell(IPyNbCell):
    """A code cell, whose outputs must be the ones that are stored."""

    def runtest(self) -> None:
        """Fail if the cell has raised an error, or if it now shows something else."""
        if self.options["skip"]:
            pytest.skip()
        position = self.parent.positions[self.cell_num]
        outputs = self.parent.run.notebook.cells[position].outputs
        place = f"In the notebook, this is {self.parent.run.place(position)}."
        errors = [output for output in outputs if output.output_type == "error"]
        if errors and not self.options["check_exception"]:
            traceback = "\n".join(errors[0].traceback)
            self.raise_cell_error(f"The cell failed. {place}", traceback)
        if self.options["check"] and is_repeatable(self.cell):
            differences = compare(self.cell.outputs, outputs)
            if differences:
                self.raise_cell_error(f"Cell outputs differ. {place}", differences)


def is_repeatable(cell: NotebookNode) -> bool:
    """Tell whether a cell should print the same at every run."""
    return not any(line.startswith(UNREPEATABLE) for line in cell.source.splitlines())


def compare(stored: list[NotebookNode], fresh: list[NotebookNode]) -> str:
    """Show how two lists of outputs differ. The text is empty if they do not."""
    before = "\n".join(comparable_texts(stored)).splitlines()
    after = "\n".join(comparable_texts(fresh)).splitlines()
    lines = difflib.unified_diff(before, after, "stored", "now", lineterm="")
    return "\n".join(lines)


@pytest.hookimpl(wrapper=True)
def pytest_collect_file(
    file_path: Path, parent: pytest.Collector
) -> Generator[None, list[Any], list[Any]]:
    """Take over from nbval each notebook that the menu lists, and drop the others."""
    collectors = yield
    if not any(isinstance(collector, IPyNbFile) for collector in collectors):
        return collectors
    if file_path not in menu_order(file_path):
        return []
    return [Chapter.from_parent(parent, path=file_path)]


def pytest_collection_modifyitems(config: pytest.Config, items: list[Any]) -> None:
    """Put the chapters in the menu's order."""
    cells = [item for item in items if isinstance(item, Cell)]
    if not cells:
        return
    if hasattr(config, "workerinput"):
        raise pytest.UsageError("The chapters must run in order. Leave out -n.")
    order = menu_order(cells[0].path)
    others = [item for item in items if not isinstance(item, Cell)]
    items[:] = others + sorted(cells, key=lambda cell: order.index(cell.path))
