"""Lets a notebook import the settings and functions that another one defines.

The importnb package has the same idea, but its pytest plugin stops pytest 9 from
starting, and it trips over LaTeX in Markdown cells.
"""

import ast
import codeop
import io
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import chdir, contextmanager, redirect_stdout
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from importlib.util import spec_from_file_location
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

from byhand.definitions import FUNCTIONS, IMPORTS, in_notebook, needed


class Chapter(ModuleType):
    """A saved notebook. Asking for a name runs what it depends on, and nothing else."""

    def __init__(self, path: Path) -> None:
        super().__init__(path.stem)
        self.__file__ = str(path.absolute())
        self._statements = in_notebook(path)
        self._bindings = Counter(name for d in self._statements for name in d.binds)
        self._done: set[ast.stmt] = set()
        first = self._statements[0].place if self._statements else ""
        self.__all__ = [
            name
            for d in self._statements
            if d.place == first or isinstance(d.node, (*IMPORTS, *FUNCTIONS))
            for name in d.binds
        ]

    def __getattr__(self, name: str) -> Any:
        if name in self._bindings or not name.startswith("_"):
            try:
                self._run(name)
            except AttributeError as error:  # `import` would hide it
                raise ImportError(f"{self.__name__}.{name}: {error}") from error
        if name not in vars(self):
            raise AttributeError(f"{self.__name__}.ipynb does not define {name!r}")
        return vars(self)[name]

    def _run(self, name: str) -> None:
        chosen = needed(self._statements, [name])
        rebound = {n for d in chosen for n in d.binds if self._bindings[n] > 1}
        settled = rebound & {*vars(self), name}.union(*(d.uses for d in chosen))
        kept = {n: vars(self)[n] for n in settled if n in vars(self)}
        compiler: Any = codeop.Compile()  # it remembers `from __future__`
        try:
            with working_in(Path(str(self.__file__)).parent):
                for d in chosen:
                    if d.node not in self._done or d.binds & rebound:
                        code = compiler(ast.Module([d.node], []), d.place, "exec")
                        exec(code, vars(self))
                        self._done.add(d.node)
            rebound -= settled
        finally:
            # Leave no name with a value that a later statement would replace.
            for unsettled in rebound:
                vars(self).pop(unsettled, None)
            vars(self).update(kept)


class NotebookImporter(MetaPathFinder, Loader):
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        for folder in sys.path if path is None else []:
            notebook = Path(folder, f"{name}.ipynb").absolute()
            if notebook.is_file():
                return spec_from_file_location(name, notebook, loader=self)
        return None

    def create_module(self, spec: ModuleSpec) -> Chapter:
        return Chapter(Path(str(spec.origin)))

    def exec_module(self, module: ModuleType) -> None:
        """A chapter runs nothing until it is asked for a name."""


def install_importer() -> None:
    if not any(isinstance(finder, NotebookImporter) for finder in sys.meta_path):
        sys.meta_path.append(NotebookImporter())


@contextmanager
def working_in(folder: Path) -> Iterator[None]:
    """As a kernel does, among the notebook's own files and neighbours, but quietly."""
    install_importer()
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
    with chdir(folder), redirect_stdout(io.StringIO()):
        yield


def allow_imports() -> None:
    """Make `from kmeans import assign` read `kmeans.ipynb` as it is saved now."""
    install_importer()
    for name, module in list(sys.modules.items()):
        if type(module) is Chapter:
            del sys.modules[name]


def export(name: str, namespace: dict[str, Any]) -> None:
    """In a notebook of several chapters, let later ones import from the cells so far.

    Functions are tied to a copy of the names, which later chapters may then reuse.
    """
    module = sys.modules[name] = ModuleType(name)
    starred = Chapter(Path(f"{name}.ipynb")).__all__
    vars(module)["__all__"] = [key for key in starred if key in namespace]
    for key, value in namespace.items():
        if isinstance(value, FunctionType) and value.__globals__ is namespace:
            parts = value.__name__, value.__defaults__, value.__closure__
            tied = FunctionType(value.__code__, vars(module), *parts)
            tied.__kwdefaults__, tied.__dict__ = value.__kwdefaults__, value.__dict__
            value = tied
        vars(module).setdefault(key, value)
