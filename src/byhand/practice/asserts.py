"""Checks an instructor's own exercises, by running their chapter from the top.

The checks of an exercise are the cells with an `assert` between it and the next one.
"""

import ast
import asyncio
import re
from collections.abc import Collection
from copy import deepcopy
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from nbformat import NotebookNode, v4

from byhand.definitions import needed
from byhand.practice.blank import exercise_name, student_source
from byhand.practice.chapter import SavedChapter, functions_in, statements_in
from byhand.practice.markers import CODE_PROMPT
from byhand.practice.verdict import STOPPED, UNWRITTEN, Verdict, waiting
from byhand.progress import tell

SECONDS = 60  # for one cell
# The statement `assert`, or a call such as `np.testing.assert_allclose`.
ASSERTS = re.compile(r"(?m)^\s*([\w.]+\.)?assert")
STUB_ERROR = "NotImplementedError"
COLOUR = re.compile(r"\x1b\[[0-9;]*m")


class OwnExercise(NamedTuple):
    """An instructor's exercise, with the positions of its cell and of its checks."""

    name: str
    positions: list[int]  # Its own cell comes first. Empty if that cell is gone.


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


def marked_cells(chapter: SavedChapter) -> dict[int, str]:
    """Find the cells that would be left blank for students, and name each."""
    names = {}
    for position, cell in enumerate(chapter.cells):
        if cell.cell_type != "code" or is_ours(cell, chapter):
            continue
        source = student_source(cell, chapter.place(position + 1))
        if CODE_PROMPT in source:
            names[position] = exercise_name(cell, source, position + 1)
    return names


def is_ours(cell: NotebookNode, chapter: SavedChapter) -> bool:
    """Say whether a cell defines one of the nine functions."""
    if not chapter.our_functions:
        return False
    return any(name in chapter.our_functions for name in functions_in(cell))


def own_exercises(chapter: SavedChapter, with_marked: bool) -> list[OwnExercise]:
    """List a chapter's own exercises: those left blank, and perhaps those marked."""
    names = blank_cells(chapter)
    if with_marked:
        names = marked_cells(chapter) | names
    exercises = []
    for start in sorted(names):
        positions = [start]
        for position in range(start + 1, len(chapter.cells)):
            cell = chapter.cells[position]
            if position in names or is_ours(cell, chapter):
                break
            if cell.cell_type == "code" and ASSERTS.search(cell.source):
                positions.append(position)
        exercises.append(OwnExercise(names[start], positions))
    lost = [name for name in chapter.blank_exercises if name not in names.values()]
    return exercises + [OwnExercise(name, []) for name in lost]


async def run_cells(notebook: NotebookNode, path: Path, scratch: Path) -> int:
    """Run a notebook's cells, errors and all. Return how many came to an end."""
    # These are slow to import, and most projects have no exercise of their own.
    from nbclient.exceptions import CellTimeoutError, DeadKernelError

    from byhand.publish.kernel import Kernel

    kernel = Kernel(notebook, path, allow_errors=True, scratch=scratch)
    kernel.client.timeout = SECONDS
    kernel.prepare()
    ended = 0
    try:
        await kernel.ready()
        for cell in notebook.cells:
            await kernel.client.async_execute_cell(cell, ended)
            ended += 1
    except (CellTimeoutError, DeadKernelError):
        task = asyncio.current_task()
        if task and task.cancelling():  # nbclient takes Ctrl-C for a dead kernel.
            raise asyncio.CancelledError from None
    finally:
        await kernel.stop()
    return ended


def executed(chapter: SavedChapter, count: int) -> list[NotebookNode]:
    """Run a copy of a chapter's first cells, and return those that came to an end."""
    tell(f"Checking the exercises of {chapter.path.name}")
    notebook = v4.new_notebook()
    notebook.cells = deepcopy(chapter.cells[:count])
    with (
        TemporaryDirectory(ignore_cleanup_errors=True) as folder,
        # ZeroMQ needs this kind of loop on Windows.
        asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner,
    ):
        ended = runner.run(run_cells(notebook, chapter.path, Path(folder, "kernel")))
    return notebook.cells[:ended]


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


def error_of(cell: NotebookNode) -> NotebookNode | None:
    """Return the error that a cell ended with, if any."""
    outputs = cell.get("outputs", [])
    return next((output for output in outputs if output.output_type == "error"), None)


def in_words(error: NotebookNode) -> str:
    """Give an error's kind and message, and the line of the cell that it came from."""
    message = f"{error.ename}: {error.evalue}".removesuffix(": ")
    traceback = COLOUR.sub("", "\n".join(error.traceback))
    line = re.search(r"(?m)^-+> *\d+ (.*)", traceback)
    return f"{message}\nat `{line[1].strip()}`" if line else message


def names_used(chapter: SavedChapter, exercise: OwnExercise) -> set[str]:
    """Name all that an exercise and its checks use, directly or through other cells."""
    cells = chapter.cells[: exercise.positions[-1] + 1]
    every = [statement for cell in cells for statement in statements_in(cell)]
    own = [s for at in exercise.positions for s in statements_in(chapter.cells[at])]
    used = {name for statement in own for name in statement.uses}
    return used.union(*(statement.uses for statement in needed(every, used)))


def verdict_on(
    exercise: OwnExercise,
    chapter: SavedChapter,
    ran: list[NotebookNode],
    failing: Collection[str],
) -> Verdict:
    """Judge an exercise by the cells that `ran`. `failing` names earlier exercises."""
    name, positions = exercise
    if not positions:
        return Verdict(name, failed=UNWRITTEN)
    failed = [at for at in positions if at >= len(ran) or error_of(ran[at])]
    cell = chapter.cells[positions[0]]
    has_checks = len(positions) > 1 or ASSERTS.search(cell.source)
    if still_raises(cell):
        return Verdict(name, failed=UNWRITTEN)
    if not failed:
        return Verdict(name, hint="" if has_checks else "It runs. No assert checks it.")
    used = names_used(chapter, exercise)
    for earlier in failing:
        if used.intersection(earlier.split(" and ")):
            return waiting(name, earlier)
    error = error_of(ran[failed[0]]) if failed[0] < len(ran) else None
    if error is None:  # The run ended at or before its cells.
        hint = f"This cell ran for {SECONDS} s, or ended Python. Does every loop end?"
        where = chapter.place(len(ran) + 1)
        return Verdict(name, failed=STOPPED, where=where, hint=hint)
    if error.ename == STUB_ERROR:
        return Verdict(name, failed=UNWRITTEN)
    return Verdict(
        name,
        failed="passes the asserts that follow it",
        got=in_words(error),
        where=chapter.place(failed[0] + 1),
    )


def examine_own(
    chapter: SavedChapter, before: list[Verdict], with_marked: bool
) -> list[Verdict]:
    """Return the verdicts on a chapter's own exercises, given the verdicts so far."""
    exercises = own_exercises(chapter, with_marked)
    positions = [at for exercise in exercises for at in exercise.positions]
    ran = executed(chapter, max(positions) + 1) if positions else []
    verdicts = list(before)
    for exercise in exercises:
        failing = [verdict.name for verdict in verdicts if not verdict.passed]
        verdict = verdict_on(exercise, chapter, ran, failing)
        if any(verdict.name == other.name for other in verdicts):
            place = chapter.place(min(exercise.positions, default=0) + 1)
            verdict = verdict._replace(name=f"{verdict.name} ({place})")
        verdicts.append(verdict)
    return verdicts[len(before) :]
