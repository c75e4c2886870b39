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

from byhand import unsaved
from byhand.definitions import FUNCTIONS, IMPORTS, Definition, in_notebook, needed
from byhand.errors import UserError


class Chapter(ModuleType):
    """A saved notebook. Asking for a name runs what it depends on, and nothing else.

    Its own attributes start with an underscore, to leave the notebook its names.
    """

    def __init__(self, path: Path) -> None:
        super().__init__(path.stem)
        self._path = path.absolute()
        self.__file__ = str(self._path)
        self._statements = in_notebook(path)
        # How many statements give each name a value.
        self._bindings = Counter(name for d in self._statements for name in d.binds)
        self._done: set[ast.stmt] = set()
        self.__all__ = starred_names(self._statements)
        if in_kernel():  # `import *` passes over what could not be imported by name.
            self.__all__ = [name for name in self.__all__ if not self._unwritten(name)]

    def __getattr__(self, name: str) -> Any:
        if name in self._bindings or not name.startswith("_"):
            if in_kernel():
                self._check_ready(name)
            try:
                self._run(name)
            except AttributeError as error:  # `import` would hide it.
                raise ImportError(f"{self.__name__}.{name}: {error}") from error
        if name not in vars(self):
            raise AttributeError(f"{self.__name__}.ipynb does not define {name!r}")
        # A render listens for this, to tell a grader which code is borrowed.
        sys.audit("byhand.borrowed", self.__file__, name)
        return vars(self)[name]

    def _unwritten(self, name: str) -> list[str]:
        """List the unwritten functions that a name depends on."""
        stubs = [d for d in self._statements if is_stub(d.node)]
        if not stubs:
            return []
        chosen = needed(self._statements, [name])
        # A stub that is defined again further down has been written there.
        names = [function for d in stubs if d in chosen for function in d.binds]
        return [function for function in names if self._bindings[function] == 1]

    def _check_ready(self, name: str) -> None:
        """Stop if the saved notebook would give the name an old value, or none."""
        notebook = self._path.name
        if unsaved.is_interactive():
            chosen = needed(self._statements, [name])
            relevant = {name}.union(*(d.binds | d.uses for d in chosen))
            edited = relevant & unsaved.unsaved_names(self._path, self._statements)
            if edited:
                raise UserError(
                    f"Save {notebook}, and then run this notebook again. It was last "
                    f"run with unsaved changes to {', '.join(sorted(edited))}, and an "
                    "import reads the saved file."
                )
        unwritten = self._unwritten(name)
        if unwritten:
            raise UserError(
                f"Finish {notebook} first, and save it. This notebook needs "
                f"{', '.join(unwritten)}, which is not written there yet."
            )

    def _run(self, name: str) -> None:
        """Run the statements that a name depends on, unless they have been run."""
        chosen = needed(self._statements, [name])
        rebound = {n for d in chosen for n in d.binds if self._bindings[n] > 1}
        used = {name}.union(*(d.uses for d in chosen))
        # A rebound name is settled if this run, or an earlier, gives its last value.
        settled = rebound & (used | set(vars(self)))
        kept = {n: vars(self)[n] for n in settled if n in vars(self)}
        to_run = [d for d in chosen if d.node not in self._done or d.binds & rebound]
        unsettled = rebound
        try:
            self._execute(to_run)
            unsettled = rebound - settled
        finally:
            # Leave no name with a value that a later statement would replace.
            for other in unsettled:
                vars(self).pop(other, None)
            vars(self).update(kept)

    def _execute(self, statements: Sequence[Definition]) -> None:
        """Run some of the notebook's statements, as its own kernel would."""
        compiler: Any = codeop.Compile()  # It remembers `from __future__`.
        with working_in(self._path.parent):
            for statement in statements:
                module = ast.Module([statement.node], [])
                exec(compiler(module, statement.place, "exec"), vars(self))
                self._done.add(statement.node)


def in_kernel() -> bool:
    """Tell whether the import is a notebook's, and not a plain program's."""
    return bool(unsaved.kernel_shell())


def is_stub(node: ast.stmt) -> bool:
    """Tell whether a statement is a function that only raises NotImplementedError."""
    if not isinstance(node, ast.FunctionDef):
        return False
    body = node.body[1:] if ast.get_docstring(node) else node.body
    return bool(body) and ast.unparse(body[0]).startswith("raise NotImplementedError")


def starred_names(statements: Sequence[Definition]) -> list[str]:
    """List what `import *` gives: the first cell's settings, imports and functions."""
    names: list[str] = []
    for statement in statements:
        is_setting = statement.place == statements[0].place
        if is_setting or isinstance(statement.node, (*IMPORTS, *FUNCTIONS)):
            names += statement.binds
    return names


class NotebookImporter(MetaPathFinder, Loader):
    """Finds `kmeans.ipynb` for `import kmeans`, where there is no such module."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        """Look for a notebook of this name in the folders that Python searches."""
        if path is not None:  # A notebook is never part of a package.
            return None
        for folder in sys.path:
            notebook = Path(folder, f"{name}.ipynb").absolute()
            if notebook.is_file():
                return spec_from_file_location(name, notebook, loader=self)
        return None

    def create_module(self, spec: ModuleSpec) -> Chapter:
        """Read the notebook as it is saved."""
        return Chapter(Path(str(spec.origin)))

    def exec_module(self, module: ModuleType) -> None:
        """Do nothing, since a chapter runs only when it is asked for a name."""


def install_importer() -> None:
    """Let `import` find notebooks."""
    if not any(isinstance(finder, NotebookImporter) for finder in sys.meta_path):
        sys.meta_path.append(NotebookImporter())


@contextmanager
def working_in(folder: Path) -> Iterator[None]:
    """Work among a notebook's files and neighbours, with printing switched off."""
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
    unsaved.start_recording()


def export(name: str, namespace: dict[str, Any]) -> None:
    """Register the cells run so far as the module `name`.

    A notebook of several chapters calls this at the end of one, so that later ones
    import from it. They may then reuse its names, since the module has its own copy.
    """
    module = ModuleType(name)
    sys.modules[name] = module
    starred = starred_names(in_notebook(Path(f"{name}.ipynb")))
    vars(module)["__all__"] = [key for key in starred if key in namespace]
    for key, value in namespace.items():
        if isinstance(value, FunctionType) and value.__globals__ is namespace:
            value = moved_to(module, value)
        vars(module).setdefault(key, value)


def moved_to(module: ModuleType, function: FunctionType) -> FunctionType:
    """Copy a function, so that it looks its global names up in this module."""
    copy = FunctionType(
        function.__code__,
        vars(module),
        function.__name__,
        function.__defaults__,
        function.__closure__,
    )
    copy.__kwdefaults__ = function.__kwdefaults__
    copy.__dict__ = function.__dict__
    return copy
