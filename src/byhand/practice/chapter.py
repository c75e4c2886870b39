"""Reads which exercises and questions a saved chapter sets.

`byhand new --blank` records this in the notebook, and stored projects rely on it:

- The notebook's metadata `blank` lists the `functions` of the nine that were left
  blank, and the instructor's own `exercises`. Version 0.2 wrote `true`, meaning all.
- A cell that is to be filled in has the metadata `blank`, which holds its text as it
  was handed out. The cell of an instructor's exercise also has its name, as `exercise`.
- A cell with an instructor's asserts has the metadata `check`.
"""

import ast
import re
import textwrap
from collections.abc import Iterator
from contextlib import suppress
from difflib import SequenceMatcher
from functools import cached_property
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from byhand.definitions import Definition, statements
from byhand.errors import UserError
from byhand.practice.exercises import EXERCISES
from byhand.practice.markers import TEXT_STUB
from byhand.practice.slips import parameters

QUESTION = "**Question.** "  # begins each question of ours
PLACE = TEXT_STUB.replace(" ", "_")


def statements_in(cell: NotebookNode) -> list[Definition]:
    """List the statements of a cell. Text, or code that does not parse, has none."""
    if cell.cell_type == "code":
        with suppress(SyntaxError):
            return list(statements(cell.source, "<cell>"))
    return []


def functions_in(cell: NotebookNode) -> dict[str, ast.FunctionDef]:
    """Give the functions that a cell defines, by their names."""
    nodes = [statement.node for statement in statements_in(cell)]
    return {node.name: node for node in nodes if isinstance(node, ast.FunctionDef)}


def required_parameters(function: ast.FunctionDef) -> tuple[str, ...]:
    """Name the parameters of a function that have no default."""
    count = len(function.args.args) - len(function.args.defaults)
    return tuple(parameter.arg for parameter in function.args.args[:count])


def last_paragraph(text: str) -> str:
    """Shorten the end of a text to a line by which a student will know a question."""
    paragraph = re.split(r"\n\s*\n", text.strip())[-1].removeprefix(QUESTION)
    return textwrap.shorten(paragraph.strip("#>* "), 80, placeholder="…")


def words_in(text: str) -> list[str]:
    """Split a text into words. A place for an answer counts as the one word PLACE."""
    return text.replace(TEXT_STUB, f" {PLACE} ").split()


def filled_places(handed_out: str, text: str) -> list[bool]:
    """Say of each place for an answer whether new words stand in it or next to it."""
    words = words_in(handed_out)
    edits = SequenceMatcher(None, words, words_in(text), autojunk=False).get_opcodes()
    touched: set[int] = set()
    for kind, start, end, _, _ in edits:
        if kind in ("insert", "replace"):
            touched.update(range(start - 1, end + 1))
    return [index in touched for index, word in enumerate(words) if word == PLACE]


class SavedChapter:
    """A notebook of a project, as it is saved."""

    def __init__(self, root: Path, source: str) -> None:
        self.source = source
        self.path = root / source
        try:
            self.notebook = nbformat.reads(self.path.read_text("utf-8"), as_version=4)
        except (ValueError, AttributeError, nbformat.ValidationError) as error:
            message = f"{self.path.name} is not a valid notebook: {error}"
            raise UserError(message) from None
        self.cells: list[NotebookNode] = self.notebook.cells
        self.is_supplied = self.notebook.metadata.get("supplied_by") == "byhand"
        self.record = self.notebook.metadata.get("blank")

    def place(self, number: int) -> str:
        """Say where a cell is, for a message. Cells are counted from 1."""
        return f"{self.path.name}, cell {number}"

    def is_ours(self, cell: NotebookNode) -> bool:
        """Say whether a cell defines one of this chapter's share of the nine."""
        if not self.our_functions:
            return False
        return any(name in self.our_functions for name in functions_in(cell))

    @cached_property
    def our_functions(self) -> list[str]:
        """List those of the nine functions that belong to this chapter.

        A notebook that only shares its name with a chapter of ours has none, unless it
        defines them with our parameters.
        """
        names = [name for name, e in EXERCISES.items() if e.notebook == self.source]
        if self.is_supplied or not names:
            return names
        defined = {}
        for cell in self.cells:
            for name, function in functions_in(cell).items():
                defined[name] = required_parameters(function)
        return [name for name in names if defined.get(name) == parameters(name)]

    @property
    def blank_functions(self) -> list[str]:
        """List those of the nine functions that were left blank here."""
        if self.record is True:
            return self.our_functions
        return list(self.record["functions"]) if self.record else []

    @property
    def blank_exercises(self) -> list[str]:
        """List the instructor's own exercises that were left blank here."""
        return list(self.record["exercises"]) if isinstance(self.record, dict) else []

    @property
    def functions_to_check(self) -> list[str]:
        """List the functions left blank or, in a finished chapter, all of ours."""
        return self.blank_functions if self.record else self.our_functions

    def unanswered(self) -> Iterator[str]:
        """Name each question that has no new words at its place for an answer."""
        text_above = ""
        for cell in self.cells if self.record else []:
            if cell.cell_type != "markdown":
                continue
            handed_out = cell.metadata.get("blank", cell.source)
            *before_each_place, after = handed_out.split(TEXT_STUB)
            filled = filled_places(handed_out, cell.source)
            for before, is_filled in zip(before_each_place, filled, strict=False):
                if not is_filled:
                    question = last_paragraph(before if before.strip() else text_above)
                    yield f"{self.path.name}: {question}"
            text_above = after
