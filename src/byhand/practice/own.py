"""Finds an instructor's own exercises in a chapter, and reads the answers to them.

The checks of an exercise are the instructor's cells with an `assert` between it and the
next one. Nothing here runs a cell.
"""

import ast
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from nbformat import NotebookNode

from byhand.definitions import FUNCTIONS, IMPORTS, Definition, needed
from byhand.practice.blank import (
    clean_copy,
    exercise_name,
    following,
    has_asserts,
    is_solution,
    student_source,
)
from byhand.practice.chapter import SavedChapter, statements_in
from byhand.practice.markers import CODE_PROMPT
from byhand.practice.reach import library_of

STUB_ERROR = "NotImplementedError"
FILLERS = "", "pass", "...", f"raise {STUB_ERROR}"  # Such a line is no answer.


class OwnExercise(NamedTuple):
    """An instructor's exercise, with the positions of its cell and of its checks."""

    name: str
    positions: list[int]  # Its own cell comes first. Empty if that cell is gone.
    place: str  # Its chapter and cell, in words.
    is_written: bool


def statements_at(chapter: SavedChapter, positions: Iterable[int]) -> list[Definition]:
    """List the statements of some of a chapter's cells."""
    cells = [chapter.cells[position] for position in positions]
    return [statement for cell in cells for statement in statements_in(cell)]


def names_bound(chapter: SavedChapter, positions: Iterable[int]) -> set[str]:
    """Name all that some cells define."""
    statements = statements_at(chapter, positions)
    return {name for statement in statements for name in statement.binds}


def names_used(chapter: SavedChapter, positions: list[int]) -> set[str]:
    """Name all that some cells use, directly or through the cells above them."""
    every = statements_at(chapter, range(positions[-1] + 1))
    own = statements_at(chapter, positions)
    used = {name for statement in own for name in statement.uses}
    return used.union(*(statement.uses for statement in needed(every, used)))


def modules_imported(statements: Iterable[Definition]) -> Iterator[str]:
    """Yield the modules that some statements import, inside their functions too."""
    for statement in statements:
        for node in ast.walk(statement.node):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield f"{node.module}.{node.names[0].name}"


def library_used(chapter: SavedChapter, position: int) -> str:
    """Name a ready-made library that a cell calls, itself or through a helper."""
    own = statements_at(chapter, [position])
    used = {name for statement in own for name in statement.uses}
    # Data that a library loaded or prepared does not do the work, so it is passed over.
    tools = [
        statement
        for statement in statements_at(chapter, range(position))
        if isinstance(statement.node, (*FUNCTIONS, *IMPORTS))
    ]
    reached = [statement for statement in needed(tools, used) if statement.binds]
    return library_of(list(modules_imported([*own, *reached])))


def still_raises(cell: NotebookNode) -> bool:
    """Say whether a cell has its `raise`, other than one left below a return."""
    for statement in statements_in(cell):
        nodes = list(ast.walk(statement.node))
        returns = [node.lineno for node in nodes if isinstance(node, ast.Return)]
        for node in nodes:
            if not isinstance(node, ast.Raise) or STUB_ERROR not in ast.unparse(node):
                continue
            if not any(line < node.lineno for line in returns):
                return True
    return False


def lines_of_code(source: str) -> list[str]:
    """List the lines of a cell that do something, without their comments."""
    lines = [line.partition("#")[0].strip() for line in source.splitlines()]
    return [line for line in lines if line not in FILLERS]


def is_written(chapter: SavedChapter, name: str, positions: list[int]) -> bool:
    """Say whether an exercise has lost its `raise`, and gained some code."""
    start = positions[0]
    cell = chapter.cells[start]
    if still_raises(cell):
        return False
    code = lines_of_code(cell.source)
    if code and code != lines_of_code(cell.metadata.get("blank", "")):
        return True
    # The student may have written it in a new cell, above its checks.
    return name in names_bound(chapter, range(start + 1, positions[-1]))


def blank_cells(chapter: SavedChapter) -> dict[int, str]:
    """Find the cells of the exercises that were left blank, and name each."""
    names = {
        position: cell.metadata["exercise"]
        for position, cell in enumerate(chapter.cells)
        if "exercise" in cell.metadata
    }
    for name in chapter.blank_exercises:
        if name in names.values():
            continue
        # The student may have written it in a new cell, and deleted the old one.
        for position, cell in enumerate(chapter.cells):
            if any(name in statement.binds for statement in statements_in(cell)):
                names.setdefault(position, name)
                break
    return names


def as_handed_out(chapter: SavedChapter) -> list[NotebookNode]:
    """Copy a chapter's cells without the instructor's answers, each in its position."""
    cells = []
    for number, cell in enumerate(chapter.cells, 1):
        source = ""
        if cell.cell_type == "code" and not is_solution(cell):
            source = student_source(cell, chapter.place(number))
        cells.append(clean_copy(cell, source))
    return cells


def own_exercises(chapter: SavedChapter, with_marked: bool) -> list[OwnExercise]:
    """List a chapter's own exercises: those left blank, and perhaps those marked."""
    cells = chapter.cells
    blank = blank_cells(chapter)
    handed_out = as_handed_out(chapter) if with_marked else []
    marked = {at for at, cell in enumerate(handed_out) if CODE_PROMPT in cell.source}
    if not blank and not marked and not chapter.blank_exercises:
        return []
    ours = {at for at, cell in enumerate(cells) if chapter.is_ours(cell)}
    starts = blank.keys() | (marked - ours)
    exercises = []
    for start in sorted(starts):
        below = following(start, cells, starts | ours)
        checks = [at for at in below if has_asserts(cells[at])]
        if start in blank:
            name = blank[start]
            # A student's own asserts are trials. But if an editor has dropped all the
            # marks, to count no check would let a wrong answer pass.
            if any("check" in cell.metadata for cell in cells):
                checks = [at for at in checks if "check" in cells[at].metadata]
        else:
            shown = [handed_out[at] for at in checks]
            place = f"cell {start + 1} of {chapter.path.name}"
            name = exercise_name(cells[start], handed_out[start].source, shown, place)
        positions = [start, *checks]
        written = is_written(chapter, name, positions)
        exercises.append(
            OwnExercise(name, positions, chapter.place(start + 1), written)
        )
    for name in chapter.blank_exercises:
        if name not in blank.values():
            exercises.append(OwnExercise(name, [], chapter.path.name, is_written=False))
    return exercises
