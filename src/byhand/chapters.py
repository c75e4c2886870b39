"""Lets a notebook import the settings and functions that another one defines.

The importnb package has the same idea, but its pytest plugin stops pytest 9 from
starting, and it trips over LaTeX in Markdown cells.
"""

import sys
from collections.abc import Sequence
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from importlib.util import spec_from_file_location
from pathlib import Path
from types import ModuleType

from byhand.definitions import compiled, in_notebook


class NotebookImporter(MetaPathFinder, Loader):
    """Runs a notebook's definitions, and none of its experiments."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        for folder in sys.path if path is None else []:
            notebook = Path(folder, f"{name}.ipynb").absolute()
            if notebook.is_file():
                return spec_from_file_location(name, notebook, loader=self)
        return None

    def exec_module(self, module: ModuleType) -> None:
        for definition in in_notebook(Path(str(module.__file__))):
            exec(compiled(definition), vars(module))


def allow_imports() -> None:
    """Make `from kmeans import assign` read `kmeans.ipynb` as it is saved now."""
    if not any(isinstance(finder, NotebookImporter) for finder in sys.meta_path):
        sys.meta_path.append(NotebookImporter())
    for name, module in list(sys.modules.items()):
        if isinstance(
            getattr(module, "__dict__", {}).get("__loader__"), NotebookImporter
        ):
            del sys.modules[name]
