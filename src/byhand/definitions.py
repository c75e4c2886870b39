"""What a notebook or a module defines, statement by statement, with the text as typed.

Whatever borrows a chapter's code starts here: later chapters, the notebooks that run
alone, and the pages that run Python.
"""

import ast
import json
import symtable
from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from pathlib import Path
from types import CodeType
from typing import NamedTuple

from IPython.core.inputtransformer2 import TransformerManager

IMPORTS = ast.Import, ast.ImportFrom


class Definition(NamedTuple):
    """One top-level statement. An import of several names is one for each."""

    node: ast.stmt
    source: str
    place: str
    binds: frozenset[str]
    uses: frozenset[str]


def global_names(scope: symtable.SymbolTable) -> Iterator[str]:
    symbols = scope.get_symbols()
    yield from (s.get_name() for s in symbols if s.is_global() and s.is_referenced())
    for inner in scope.get_children():
        yield from global_names(inner)


def define(node: ast.stmt, source: str, place: str) -> Definition:
    scope = symtable.symtable(ast.unparse(node), place, "exec")
    binds = (s.get_name() for s in scope.get_symbols() if s.is_local())
    uses = global_names(scope)
    return Definition(node, source, place, frozenset(binds), frozenset(uses))


def statements(code: str, place: str) -> Iterator[Definition]:
    """Every top-level statement of some code, which may use IPython's magics."""
    code = TransformerManager().transform_cell(code)
    lines = code.split("\n")
    for node in ast.parse(code, place).body:
        if isinstance(node, IMPORTS):
            for alias in node.names:
                single = copy(node)
                single.names = [alias]
                yield define(single, ast.unparse(single), place)
        else:
            first = min(n.lineno for n in [node, *getattr(node, "decorator_list", [])])
            yield define(node, "\n".join(lines[first - 1 : node.end_lineno]), place)


def is_definition(node: ast.stmt) -> bool:
    if isinstance(node, ast.AnnAssign):
        return ast.unparse(node.annotation) == "TypeAlias"
    return isinstance(node, (*IMPORTS, ast.FunctionDef, ast.ClassDef))


def in_notebook(path: Path) -> list[Definition]:
    """Its settings cell, imports, type names, functions and classes, in order."""
    found = []
    for number, cell in enumerate(json.loads(path.read_bytes())["cells"], 1):
        if cell["cell_type"] == "code":
            settings = "parameters" in cell["metadata"].get("tags", [])
            place = f"<{path.name}, cell {number}>"
            every = statements("".join(cell["source"]), place)
            found += [s for s in every if settings or is_definition(s.node)]
    return found


def needed(definitions: Sequence[Definition], names: Iterable[str]) -> list[Definition]:
    """Those that define the names, and all that these use in turn, in their order."""
    wanted = set(names)
    while True:
        chosen = [d for d in definitions if d.binds & wanted]
        more = wanted.union(*(d.uses for d in chosen))
        if more == wanted:
            return chosen
        wanted = more


def compiled(definition: Definition) -> CodeType:
    return compile(ast.Module([definition.node], []), definition.place, "exec")
