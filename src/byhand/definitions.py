"""A notebook as top-level statements, and which of them a name depends on.

Whatever borrows a chapter's code starts here: later chapters, `byhand check`, and the
pages that run Python.
"""

import ast
import json
import re
import symtable
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from copy import copy
from pathlib import Path
from typing import NamedTuple

IMPORTS = ast.Import, ast.ImportFrom
FUNCTIONS = ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef
# These magics run their code as it stands, so what it defines is kept.
WRAPPERS = re.compile(r"\A(\s*)%%(?:time|capture|prun)\b.*|(?m:^( *)%time +)")
# Statements whose effect on the others shows in no name.
SET_UP = re.compile(r"from __future__|from \S+ import \*|sys\.path\.|[\w.]+\.seed\(")


class Definition(NamedTuple):
    """One top-level statement. An import of several names is one for each."""

    node: ast.stmt
    source: str
    place: str
    binds: frozenset[str]  # or changes
    uses: frozenset[str]


def symbols(scope: symtable.SymbolTable) -> Iterator[symtable.Symbol]:
    yield from scope.get_symbols()
    for inner in scope.get_children():
        yield from symbols(inner)


def changed_in_place(node: ast.AST) -> Iterator[str]:
    """`a` in `a[0] = 1`, in `a.b = 1`, and in `a.pop()`."""
    match node:
        case (
            ast.Subscript(owner, _, ast.Store())
            | ast.Attribute(owner, _, ast.Store())
            | ast.Call(ast.Attribute(owner))
        ):
            while isinstance(owner, ast.Attribute | ast.Subscript):
                owner = owner.value
            if isinstance(owner, ast.Name):
                yield owner.id
    if not isinstance(node, FUNCTIONS):
        for child in ast.iter_child_nodes(node):
            yield from changed_in_place(child)


def define(node: ast.stmt, source: str, place: str) -> Definition:
    scope = symtable.symtable(ast.unparse(node), place, "exec")
    binds = (s.get_name() for s in scope.get_symbols() if s.is_local())
    uses = (s.get_name() for s in symbols(scope) if s.is_global() and s.is_referenced())
    updates = (n.target for n in ast.walk(node) if isinstance(n, ast.AugAssign))
    updated = {name.id for name in updates if isinstance(name, ast.Name)}  # `a += 1`
    bound = frozenset(binds)
    return Definition(node, source, place, bound, frozenset(uses) | (updated & bound))


def without_magics(code: str) -> str:
    with suppress(SyntaxError):
        ast.parse(code)
        return code
    # Not at the top: the pages that run Python use this module, and lack IPython.
    from IPython.core.inputtransformer2 import TransformerManager

    return TransformerManager().transform_cell(WRAPPERS.sub(r"\1\2", code))


def statements(code: str, place: str) -> Iterator[Definition]:
    """Every top-level statement of some code, which may use IPython's magics."""
    code = without_magics(code)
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


def unreadable(code: str, place: str, error: SyntaxError) -> Definition:
    """A cell that does not parse fails only for the names that it seems to define."""
    names = re.findall(r"(?m)^ ?(?:def +|class +|(?=\w+ *[:=]))(\w+)", code)
    where = place, error.lineno, error.offset, error.text
    source = f"raise SyntaxError({error.msg!r}, {where!r})"
    failure = define(ast.parse(source).body[0], source, place)
    return failure._replace(binds=frozenset(names))


def is_fixed(node: ast.stmt) -> bool:
    return isinstance(node, IMPORTS) or type(getattr(node, "value", 0)) is ast.Constant


def with_changes(found: Sequence[Definition]) -> Iterator[Definition]:
    """Count what a statement changes as bound by it."""
    # No method changes a text or a number, and `plt.plot(x)` changes no `plt`.
    mutable = {name for d in found if not is_fixed(d.node) for name in d.binds}
    globals_set = {
        name: [n for g in ast.walk(d.node) if type(g) is ast.Global for n in g.names]
        for d in found
        for name in d.binds
    }
    for d in found:
        changed = set(changed_in_place(d.node)) & mutable
        if not isinstance(d.node, FUNCTIONS):
            changed.update(*(globals_set.get(name, []) for name in d.uses))
        yield d._replace(binds=d.binds | changed)


def in_notebook(path: Path) -> list[Definition]:
    """The statements of a saved notebook, in order."""
    found: list[Definition] = []
    for number, cell in enumerate(json.loads(path.read_bytes())["cells"], 1):
        if cell["cell_type"] == "code":
            place = f"<{path.name}, cell {number}>"
            code = "".join(cell["source"])
            try:
                found += list(statements(code, place))
            except SyntaxError as error:
                found.append(unreadable(code, place, error))
    return list(with_changes(found))


def needed(definitions: Sequence[Definition], names: Iterable[str]) -> list[Definition]:
    """Those that give the names their last values, and all that these use in turn."""
    wanted = set(names)
    while True:
        chosen = [d for d in definitions if d.binds & wanted or SET_UP.match(d.source)]
        more = wanted.union(*(d.uses for d in chosen))
        if more == wanted:
            return chosen
        wanted = more


def program(definitions: Sequence[Definition], names: Iterable[str]) -> str:
    """The text of a module that defines the names, with the code as it was typed."""
    blocks = (
        f"\n\n{d.source}\n\n" if isinstance(d.node, FUNCTIONS) else d.source
        for d in needed(definitions, names)
    )
    return re.sub(r"\n{4,}", "\n\n\n", "\n".join(blocks)).strip() + "\n"
