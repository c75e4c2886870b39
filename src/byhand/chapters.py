"""Lets a notebook import the functions that another one defines.

The importnb package has the same idea, but its pytest plugin stops pytest 9 from
starting, and it trips over LaTeX in Markdown cells.
"""

import ast
import json
import sys
from collections.abc import Sequence
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from importlib.util import spec_from_file_location
from pathlib import Path
from types import ModuleType

from IPython.core.inputtransformer2 import TransformerManager

DEFINITIONS = ast.Import, ast.ImportFrom, ast.FunctionDef, ast.ClassDef


class NotebookImporter(MetaPathFinder, Loader):
    """Runs a notebook's imports, functions and classes, and nothing else."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        for folder in sys.path if path is None else []:
            notebook = Path(folder, f"{name}.ipynb").absolute()
            if notebook.is_file():
                return spec_from_file_location(name, notebook, loader=self)
        return None

    def exec_module(self, module: ModuleType) -> None:
        notebook = Path(str(module.__file__))
        for number, cell in enumerate(json.loads(notebook.read_bytes())["cells"], 1):
            if cell["cell_type"] == "code":
                place = f"<{notebook.name}, cell {number}>"
                python = TransformerManager().transform_cell("".join(cell["source"]))
                tree = ast.parse(python, place)
                tree.body = [s for s in tree.body if isinstance(s, DEFINITIONS)]
                exec(compile(tree, place, "exec"), vars(module))


def allow_imports() -> None:
    """Make `from kmeans import assign` read the saved cells of `kmeans.ipynb`."""
    if not any(isinstance(finder, NotebookImporter) for finder in sys.meta_path):
        sys.meta_path.append(NotebookImporter())
