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
# These statements affect the others in a way that shows in no name.
SET_UP = re.compile(r"from __future__|from \S+ import \*|sys\.path\.|[\w.]+\.seed\(")
# The name in a line such as `def f`, `class C` or `K = 3`.
SEEMS_DEFINED = re.compile(r"(?m)^ ?(?:def +|class +|(?=\w+ *[:=]))(\w+)")


class Definition(NamedTuple):
    """One top-level statement. An import of several names counts as one for each."""

    node: ast.stmt
    source: str
    place: str  # Its notebook and cell, as a traceback shows them.
    binds: frozenset[str]  # The names that it gives a value, or whose value it changes.
    uses: frozenset[str]  # The global names that it reads.


def symbols(scope: symtable.SymbolTable) -> Iterator[symtable.Symbol]:
    """Yield the names of a scope, and of all the scopes inside it."""
    yield from scope.get_symbols()
    for inner in scope.get_children():
        yield from symbols(inner)


def changed_object(node: ast.AST) -> ast.expr | None:
    """Return the `a` of `a[0] = 1`, of `a.b = 1` or of `a.pop()`."""
    if isinstance(node, ast.Subscript | ast.Attribute):
        return node.value if isinstance(node.ctx, ast.Store) else None
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
        return node.func.value
    return None


def changed_in_place(node: ast.AST) -> set[str]:
    """Name the variables that some code assigns into, or calls a method of."""
    owner = changed_object(node)
    while isinstance(owner, ast.Attribute | ast.Subscript):
        owner = owner.value
    names = {owner.id} if isinstance(owner, ast.Name) else set()
    if not isinstance(node, FUNCTIONS):  # A function's body does not run here.
        for child in ast.iter_child_nodes(node):
            names |= changed_in_place(child)
    return names


def define(node: ast.stmt, source: str, place: str) -> Definition:
    """Find the names that a statement binds, and those that it uses."""
    scope = symtable.symtable(ast.unparse(node), place, "exec")
    binds = {symbol.get_name() for symbol in scope.get_symbols() if symbol.is_local()}
    uses = {s.get_name() for s in symbols(scope) if s.is_global() and s.is_referenced()}
    for part in ast.walk(node):
        # `a += 1` reads `a` too, which the symbol table does not say.
        if isinstance(part, ast.AugAssign) and isinstance(part.target, ast.Name):
            uses |= binds & {part.target.id}
    return Definition(node, source, place, frozenset(binds), frozenset(uses))


def without_magics(code: str) -> str:
    """Turn a cell into plain Python, as IPython does with `%` and `!` lines."""
    with suppress(SyntaxError):
        ast.parse(code)
        return code
    # The pages that run Python use this module and lack IPython, so it loads late.
    from IPython.core.inputtransformer2 import TransformerManager

    return TransformerManager().transform_cell(WRAPPERS.sub(r"\1\2", code))


def statements(code: str, place: str) -> Iterator[Definition]:
    """Yield every top-level statement of some code, which may use IPython's magics."""
    code = without_magics(code)
    lines = code.split("\n")
    for node in ast.parse(code, place).body:
        if isinstance(node, IMPORTS):
            for alias in node.names:
                single = copy(node)
                single.names = [alias]
                yield define(single, ast.unparse(single), place)
        else:
            decorators = getattr(node, "decorator_list", [])
            first_line = min(part.lineno for part in [node, *decorators])
            source = "\n".join(lines[first_line - 1 : node.end_lineno])
            yield define(node, source, place)


def unreadable(code: str, place: str, error: SyntaxError) -> Definition:
    """Stand in for a cell that does not parse, with a statement that raises its error.

    That way it fails only those who need a name that it seems to define.
    """
    where = (place, error.lineno, error.offset, error.text)
    source = f"raise SyntaxError({error.msg!r}, {where!r})"
    failure = define(ast.parse(source).body[0], source, place)
    return failure._replace(binds=frozenset(SEEMS_DEFINED.findall(code)))


def is_fixed(node: ast.stmt) -> bool:
    """Tell whether a statement binds a module, a text or a number.

    No method changes a text or a number, and `plt.plot(x)` does not change `plt`.
    """
    value = getattr(node, "value", None)
    return isinstance(node, IMPORTS) or isinstance(value, ast.Constant)


def declared_global(node: ast.stmt) -> set[str]:
    """Name the variables that a function declares `global`, and so may set."""
    names: set[str] = set()
    for part in ast.walk(node):
        if isinstance(part, ast.Global):
            names.update(part.names)
    return names


def with_changes(found: Sequence[Definition]) -> Iterator[Definition]:
    """Add to what each statement binds the names whose values it changes."""
    mutable: set[str] = set()
    set_by_calling: dict[str, set[str]] = {}
    for statement in found:
        if not is_fixed(statement.node):
            mutable |= statement.binds
        for name in statement.binds:
            set_by_calling[name] = declared_global(statement.node)
    for statement in found:
        changed = changed_in_place(statement.node) & mutable
        if not isinstance(statement.node, FUNCTIONS):
            for name in statement.uses:
                changed |= set_by_calling.get(name, set())
        yield statement._replace(binds=statement.binds | changed)


def in_notebook(path: Path) -> list[Definition]:
    """List the statements of a saved notebook, in order."""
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
    """Pick the statements that give the names their values, and all that those use."""
    wanted = set(names)
    while True:
        chosen = [d for d in definitions if d.binds & wanted or SET_UP.match(d.source)]
        more = wanted.union(*(d.uses for d in chosen))
        if more == wanted:
            return chosen
        wanted = more


def program(definitions: Sequence[Definition], names: Iterable[str]) -> str:
    """Write a module that defines the names, with the code as it was typed."""
    blocks = []
    for statement in needed(definitions, names):
        if isinstance(statement.node, FUNCTIONS):
            blocks.append(f"\n\n{statement.source}\n\n")
        else:
            blocks.append(statement.source)
    text = re.sub(r"\n{4,}", "\n\n\n", "\n".join(blocks))
    return text.strip() + "\n"
