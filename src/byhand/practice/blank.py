"""Makes the student's version of a chapter.

Our chapters and an instructor's go through the same steps. chapter.py describes the
record that is left in the notebook.
"""

import ast
import re
from collections.abc import Collection, Sequence
from urllib.parse import unquote

from nbformat import NotebookNode, v4

from byhand.definitions import FUNCTIONS
from byhand.errors import UserError
from byhand.practice.chapter import (
    QUESTION,
    SavedChapter,
    functions_in,
    required_parameters,
    statements_in,
)
from byhand.practice.exercises import EXERCISES
from byhand.practice.markers import (
    CODE_PROMPT,
    CODE_STUB,
    TEXT_STUB,
    has_solution,
    without_solutions,
)
from byhand.practice.slips import parameters
from byhand.prose import POINTER

SEE_HINT = "  # README.md has a hint"
SET_UP_ID = "practice"
# The statement `assert`, or a call such as `np.testing.assert_allclose`.
ASSERTS = re.compile(r"(?m)^\s*([\w.]+\.)?assert")
# Any other metadata may hold results, such as the state of a widget.
NOTEBOOK_METADATA = "kernelspec", "language_info", "supplied_by"
CELL_METADATA = "tags", "jupyter", "editable", "deletable", "format", "raw_mimetype"


def tags_of(cell: NotebookNode) -> list[str]:
    """List a cell's tags, in small letters."""
    return [tag.strip().lower() for tag in cell.metadata.get("tags", [])]


def is_solution(cell: NotebookNode) -> bool:
    """Say whether a cell is tagged as a solution, however that tag is worded."""
    for tag in tags_of(cell):
        words = set(re.findall("[a-z]+", tag))
        if words & {"solution", "solutions"} and not words & {"no", "not"}:
            return True
    return False


def has_asserts(cell: NotebookNode) -> bool:
    """Say whether a cell is code that asserts something."""
    return cell.cell_type == "code" and bool(ASSERTS.search(cell.source))


def following(
    start: int, cells: Sequence[NotebookNode], starts: Collection[int]
) -> range:
    """Give the positions of the cells between one exercise and the next."""
    later = [position for position in starts if position > start]
    return range(start + 1, min(later, default=len(cells)))


def student_source(cell: NotebookNode, place: str) -> str:
    """Give the text of a cell without the instructor's answers."""
    stub = CODE_STUB if cell.cell_type == "code" else TEXT_STUB
    source = without_solutions(cell.source, stub, place)
    if has_solution(cell.source) or "given" in tags_of(cell):
        return source
    if "blank" in cell.metadata:  # The instructor filled in a blank project.
        return cell.metadata["blank"]
    # For nbgrader, an answer cell with no markers is a solution from top to bottom.
    return stub if cell.metadata.get("nbgrader", {}).get("solution") else source


def exercise_name(
    cell: NotebookNode, handed_out: str, checks: Sequence[NotebookNode], place: str
) -> str:
    """Name an instructor's exercise after the functions or variable to be written.

    If students would see no such name in the cell or its checks, it is named `place`.
    """
    student_cell = v4.new_code_cell(handed_out)
    unfinished = [
        statement.node.name
        for statement in statements_in(student_cell)
        if isinstance(statement.node, FUNCTIONS)
        and "NotImplementedError" in statement.source
    ]
    if unfinished:
        return " and ".join(unfinished)
    kept = {ast.dump(statement.node) for statement in statements_in(student_cell)}
    shown = set(re.findall(r"\w+", handed_out))
    for check in checks:
        for statement in statements_in(check):
            shown |= statement.uses
    for statement in reversed(statements_in(cell)):
        if statement.binds & shown and ast.dump(statement.node) not in kept:
            return min(statement.binds & shown)
    return cell.metadata.get("exercise", place)


def clean_copy(cell: NotebookNode, source: str) -> NotebookNode:
    """Copy a cell with this text, and with no output and no picture that it lost."""
    makers = {"code": v4.new_code_cell, "markdown": v4.new_markdown_cell}
    copy = makers.get(cell.cell_type, v4.new_raw_cell)(source)
    copy.id = cell.get("id", copy.id)
    copy.metadata = {k: v for k, v in cell.metadata.items() if k in CELL_METADATA}
    pictures = {
        name: picture
        for name, picture in cell.get("attachments", {}).items()
        if f"attachment:{name}" in unquote(source)
    }
    if pictures:
        copy.attachments = pictures
    return copy


def to_fill_in(cell: NotebookNode) -> NotebookNode:
    """Mark a cell as a place for an answer, which Jupyter will not fold or delete."""
    cell.metadata.pop("jupyter", None)
    cell.metadata.update(blank=cell.source, deletable=False)
    return cell


def question_cells(cell: NotebookNode, number: int) -> list[NotebookNode]:
    """Ask for the conclusion that a cell of ours draws."""
    text = QUESTION + cell.metadata["question"]
    question = v4.new_markdown_cell(text, id=f"question-{number}")
    answer = v4.new_markdown_cell(TEXT_STUB, id=f"answer-{number}")
    return [question, to_fill_in(answer)]


def set_up_cell(chapter: str, earlier: Sequence[str]) -> NotebookNode:
    """Import the checks and the earlier answers, and guard the chapter's names."""
    lines = [
        "#| echo: false",
        "from byhand import chapters, practice",
        "from byhand.practice.guard import warn_of_clashes",
        "",
        "chapters.allow_imports()",
        *(f"from {name} import *" for name in earlier),
        "",
        f'warn_of_clashes("{chapter}")',
    ]
    folded = {"jupyter": {"source_hidden": True}}
    return v4.new_code_cell("\n".join(lines), id=SET_UP_ID, metadata=folded)


class Blanking:
    """The cells of a student's chapter, made one by one from the instructor's."""

    def __init__(self, chapter: SavedChapter) -> None:
        self.chapter = chapter
        self.ids = {cell.get("id") for cell in chapter.cells}
        self.cells: list[NotebookNode] = []
        self.functions: list[str] = []  # of the nine
        # The instructor's cell of each own exercise, by the id of the student's.
        self.solved: dict[str, NotebookNode] = {}
        for number, cell in enumerate(chapter.cells, 1):
            if not is_solution(cell) and cell.get("id") != SET_UP_ID:
                self.cells += self.student_cells(cell, number)

    def student_cells(self, cell: NotebookNode, number: int) -> list[NotebookNode]:
        """Give the cells that a student gets in place of one of the instructor's."""
        source = student_source(cell, self.chapter.place(number))
        if "given" in tags_of(cell) and not has_solution(cell.source):
            return [clean_copy(cell, source)]
        if "question" in cell.metadata:
            return question_cells(cell, number)
        ours = [n for n in functions_in(cell) if n in self.chapter.our_functions]
        if ours:
            return self.function_cells(ours, cell, source, number)
        if cell.cell_type != "code" and self.chapter.is_supplied:
            source = POINTER.sub("", source)  # It leads to a page that students lack.
        copy = clean_copy(cell, source)
        self.refuse_stray_answer(copy, number)
        if cell.cell_type == "code" and CODE_PROMPT in source:
            self.solved[copy.id] = cell
            return [to_fill_in(copy)]
        if cell.cell_type == "markdown" and TEXT_STUB in source:
            return [to_fill_in(copy)]
        return [copy] if source.strip() else []

    def refuse_stray_answer(self, cell: NotebookNode, number: int) -> None:
        """Refuse to hand out one of the nine, finished, from a copy of its chapter."""
        for name, function in functions_in(cell).items():
            if name not in EXERCISES or "NotImplementedError" in ast.unparse(function):
                continue
            is_alike = required_parameters(function) == parameters(name)
            if is_alike or self.chapter.is_supplied:
                raise UserError(
                    f"{self.chapter.place(number)} would give students the answer to "
                    f"{name}, which byhand leaves blank only in "
                    f"{EXERCISES[name].notebook}. If this is that chapter, give the "
                    "file that name again. If not, mark the solution in the cell, or "
                    "tag the cell `given` to hand it out."
                )

    def label_exercises(self) -> list[str]:
        """Name the instructor's exercises and mark their checks. Returns the names."""
        cells = self.cells
        starts = [
            position
            for position, cell in enumerate(cells)
            if cell.id in self.solved or self.chapter.is_ours(cell)
        ]
        names = []
        for position, cell in enumerate(cells):
            if cell.id not in self.solved:
                continue
            below = [cells[at] for at in following(position, cells, starts)]
            checks = list(filter(has_asserts, below))
            for check in checks:
                check.metadata.update(check=True, deletable=False)
            place = f"cell {position + 1} of {self.chapter.path.name}"
            name = exercise_name(self.solved[cell.id], cell.source, checks, place)
            cell.metadata["exercise"] = name
            names.append(name)
        return names

    def function_cells(
        self, names: list[str], cell: NotebookNode, source: str, number: int
    ) -> list[NotebookNode]:
        """Put a task, a start and a check in place of one of the nine functions."""
        name = names[0]
        is_marked = has_solution(cell.source)
        has_company = len(statements_in(cell)) > 1 and not self.chapter.record
        if name in self.functions or len(names) > 1 or (has_company and not is_marked):
            raise UserError(
                f"{self.chapter.place(number)}: to be left blank, {name} must be "
                "defined once, alone in its cell. To hand the cell out as it is, tag "
                "it `given`."
            )
        self.functions.append(name)
        exercise = EXERCISES[name]
        start = source if is_marked else exercise.starter.strip() + SEE_HINT
        task = f"**Write `{name}`.** {exercise.task}"
        task_cell = v4.new_markdown_cell(task, id=f"task-{name}")
        answer_cell = to_fill_in(v4.new_code_cell(start, id=f"answer-{name}"))
        check_cell = v4.new_code_cell(f"practice.check({name})", id=f"check-{name}")
        # A chapter that was blank before has its task and its check already.
        cells = [task_cell, answer_cell, check_cell]
        return [c for c in cells if c is answer_cell or c.id not in self.ids]


def blank_chapter(chapter: SavedChapter, earlier: Sequence[str]) -> NotebookNode:
    """Return the student's version of a chapter.

    An answer may use those in the `earlier` chapters.
    """
    blanking = Blanking(chapter)
    cells = blanking.cells
    if blanking.functions:
        # The settings come first, since running them clears every name.
        is_settings = ["parameters" in tags_of(cell) for cell in cells]
        position = is_settings.index(True) + 1 if any(is_settings) else 0
        cells.insert(position, set_up_cell(chapter.path.name, earlier))
    exercises = blanking.label_exercises()
    metadata = chapter.notebook.metadata
    notebook = v4.new_notebook(cells=cells)
    notebook.metadata = {
        key: metadata[key] for key in NOTEBOOK_METADATA if key in metadata
    }
    notebook.metadata["blank"] = {
        "functions": blanking.functions,
        "exercises": exercises,
    }
    return notebook
