"""The chapters' code, as the pages show and run it."""

import ast
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from byhand.definitions import IMPORTS, Definition, in_notebook, needed

CHAPTERS = "kmeans", "knn"


def from_chapter(node: ast.stmt) -> bool:
    return isinstance(node, ast.ImportFrom) and node.module in CHAPTERS


def chapter_definitions(root: Path) -> list[Definition]:
    """Those of the chapters that the project has kept, with nothing said twice."""
    paths = [path for name in CHAPTERS for path in root.glob(f"notebooks/{name}.ipynb")]
    every = [d for path in paths for d in in_notebook(path) if not from_chapter(d.node)]
    return list({d.source: d for d in every}.values())


def program(definitions: Sequence[Definition], names: Iterable[str]) -> str:
    """The named definitions and all that they use, laid out as a module."""
    imports, settings, functions = [], [], []
    for definition in needed(definitions, names):
        if isinstance(definition.node, IMPORTS):
            imports.append(definition.source)
        elif isinstance(definition.node, ast.FunctionDef | ast.ClassDef):
            functions.append(definition.source)
        else:
            settings.append(definition.source)
    head = "\n".join([*imports, "", *settings])
    return "\n\n\n".join([head.strip(), *functions]) + "\n"


def as_median(node: ast.AST) -> str | None:
    match node:
        case ast.Call(ast.Attribute(points, "mean"), [], [ast.keyword("axis")]):
            return f"np.median({ast.unparse(points)}, axis=0)"
    return None


def as_manhattan(node: ast.AST) -> str | None:
    match node:
        case ast.BinOp(difference, ast.Pow(), ast.Constant(2)):
            return f"np.abs({ast.unparse(difference)})"
    return None


EDITS: dict[str, tuple[str, Callable[[ast.AST], str | None]]] = {
    "median": ("update", as_median),
    "manhattan": ("squared_distances", as_manhattan),
}


def suggestions(code: str) -> dict[str, dict[str, str]]:
    """The edits to offer. One whose place the chapter no longer has is left out."""
    body = ast.parse(code).body
    functions = {f.name: f for f in body if isinstance(f, ast.FunctionDef)}
    found = {}
    for name, (function, rewrite) in EDITS.items():
        for node in ast.walk(functions[function]) if function in functions else []:
            if new := rewrite(node):
                old = str(ast.get_source_segment(code, node))
                found[name] = {"function": function, "old": old, "new": new}
    return found
