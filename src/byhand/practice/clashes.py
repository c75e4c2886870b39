"""Finds what works cell by cell, but breaks a notebook that is run from the top.

There are two such faults: a name that two cells define differently, and a helper that
stands below the function that uses it.
"""

import ast
from collections import defaultdict
from collections.abc import Iterator, Sequence
from copy import deepcopy
from itertools import permutations
from typing import NamedTuple

from byhand.definitions import FUNCTIONS, Definition, define, needed
from byhand.practice.verdict import Verdict


def line_that_sets(name: str, statement: Definition) -> str:
    """Quote the line that gives a name its value, which may stand inside an `if`."""
    lines = statement.source.split("\n")
    if not isinstance(statement.node, FUNCTIONS):
        for node in ast.walk(statement.node):
            if not isinstance(node, ast.Name) or node.id != name:
                continue
            if isinstance(node.ctx, ast.Store):
                return lines[node.lineno - statement.node.lineno].strip()
    return lines[0]


class Clash(NamedTuple):
    """Two statements, in different cells, that give one name different meanings."""

    name: str
    one: Definition
    other: Definition

    def __str__(self) -> str:
        here = line_that_sets(self.name, self.one)
        there = line_that_sets(self.name, self.other)
        return (
            f"{self.name} is defined twice: as `{here}`, and as `{there}` in "
            f"{self.other.place.strip('<>')}. The later replaces the earlier. Give "
            "yours another name or, if it is an exercise, paste it in its own cell."
        )


def normal_form(statement: ast.stmt) -> str:
    """Write a statement so that two functions with the same logic come out equal.

    Comments, the docstring and annotations go, and local names become numbers.
    """
    if not isinstance(statement, ast.FunctionDef):
        return ast.dump(statement)
    function = deepcopy(statement)
    function.returns = None
    if ast.get_docstring(function) is not None:
        del function.body[0]
    numbers: dict[str, str] = {}
    for node in ast.walk(function):
        if isinstance(node, ast.arg):
            node.annotation = None
            node.arg = numbers.setdefault(node.arg, str(len(numbers)))
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            numbers.setdefault(node.id, str(len(numbers)))
    for node in ast.walk(function):
        if isinstance(node, ast.Name):
            node.id = numbers.get(node.id, node.id)
    return ast.dump(function)


def is_shared(name: str, cells: set[str], statements: Sequence[Definition]) -> bool:
    """Say whether a function, or any cell but these, reads a name."""
    readers = [statement for statement in statements if name in statement.uses]
    return any(
        isinstance(reader.node, FUNCTIONS) or reader.place not in cells
        for reader in readers
    )


def clashes(statements: Sequence[Definition]) -> Iterator[Clash]:
    """Yield each clash from both sides. A name that each cell sets anew is none."""
    definers = defaultdict[str, list[Definition]](list)
    for statement in statements:
        # `binds` also holds what a statement may change, such as X in `X.copy()`.
        plain = define(statement.node, statement.source, statement.place)
        for name in sorted(plain.binds):
            definers[name].append(statement)
    for name, rivals in definers.items():
        cells = {rival.place for rival in rivals}
        if len(cells) == 1 or not is_shared(name, cells, statements):
            continue
        for one, other in permutations(rivals, 2):
            if one.place == other.place:
                continue
            if normal_form(one.node) != normal_form(other.node):
                yield Clash(name, one, other)


def misplaced(name: str, statements: Sequence[Definition]) -> Verdict | None:
    """Return the verdict against an exercise whose cell has either fault, or None."""
    own_cells = [statement.place for statement in statements if name in statement.binds]
    for clash in clashes(statements):
        if clash.one.place in own_cells:
            return Verdict(name, failed="defines each name only once", hint=str(clash))
    cells = [statement.place for statement in statements]
    cells_so_far = cells[: cells.index(own_cells[-1]) + 1]
    defined = {n for s in statements if s.place in cells_so_far for n in s.binds}
    for statement in needed(statements, [name]):
        late = statement.binds - defined
        if late:
            hint = f"It uses {min(late)}, which is defined below it. Move that up."
            return Verdict(name, failed="uses only what is above it", hint=hint)
    return None
