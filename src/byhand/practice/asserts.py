"""Judges an instructor's own exercises by the outputs of a run of the chapters.

`render` and `submit` use their own run. `byhand check` makes one with `trial_runs`.
"""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from nbformat import NotebookNode, v4

from byhand.errors import UserError
from byhand.practice.blank import has_asserts
from byhand.practice.chapter import SavedChapter
from byhand.practice.own import (
    STUB_ERROR,
    OwnExercise,
    library_used,
    names_bound,
    names_used,
)
from byhand.practice.verdict import STOPPED, UNWRITTEN, Verdict, waiting
from byhand.publish.execute import COLOUR, Run, execute_all

SECONDS = 60  # for one cell, in `byhand check`
STOP_ERROR = "Stopped"  # the error that we give a cell which never came to an end
CAN_BE_TRIED = "can be tried: an earlier cell must run without an error"


class Ran(NamedTuple):
    """A chapter, its own exercises, and the run that holds its new outputs."""

    chapter: SavedChapter
    exercises: list[OwnExercise]
    run: Run


def trial_run(chapter: SavedChapter, count: int) -> Run:
    """Run a chapter's first cells, errors and all. Those not reached are dropped."""
    run = Run(chapter.path, allow_errors=True, seconds=SECONDS)
    cells = run.notebook.cells
    del cells[count:]
    if not cells:
        return run
    try:
        execute_all([run])
    except UserError:
        if run.cell is None:
            raise
        del cells[run.cell + 1 :]
        cause = f"It ran for {SECONDS} s, or ended Python."
        stop = v4.new_output("error", ename=STOP_ERROR, evalue=cause, traceback=[])
        run.errors[run.cell] = stop
    return run


def trial_runs(to_try: Sequence[tuple[SavedChapter, list[OwnExercise]]]) -> list[Ran]:
    """Run chapters in order, as far as the last check of a written exercise."""
    ends = [
        (index, exercise.positions[-1] + 1)
        for index, (_, exercises) in enumerate(to_try)
        for exercise in exercises
        if exercise.is_written
    ]
    last_chapter, last_count = max(ends, default=(0, 0))
    ran = []
    for index, (chapter, exercises) in enumerate(to_try):
        count = len(chapter.cells) if index < last_chapter else 0
        if index == last_chapter:
            count = last_count
        ran.append(Ran(chapter, exercises, trial_run(chapter, count)))
    return ran


def in_words(error: NotebookNode) -> str:
    """Give an error's kind and message, and the line of the cell that it came from."""
    message = f"{error.ename}: {error.evalue}".removesuffix(": ")
    traceback = COLOUR.sub("", "\n".join(error.traceback))
    line = re.search(r"(?m)^-+> *\d+ (.*)", traceback)
    return f"{message}\nat `{line[1].strip()}`" if line else message


def first_failure(exercise: OwnExercise, ran: Ran) -> int | None:
    """Find the cell that made an exercise fail. It may be one above its own cells."""
    errors = ran.run.errors
    last = len(ran.run.notebook.cells) - 1
    failed = [at for at in exercise.positions if at in errors or at > last]
    if not failed:
        return None
    if failed[0] > last:  # The run was stopped before it came here.
        return last
    chapter = ran.chapter
    lacking = names_used(chapter, exercise.positions)
    lacking -= names_bound(chapter, exercise.positions)
    is_name_error = errors[failed[0]].ename == "NameError"
    checks = {at for other in ran.exercises for at in other.positions[1:]}
    for position in errors:
        if position >= failed[0] or position in checks:
            continue
        # We cannot tell which names such a cell should have defined.
        is_opaque = errors[position].ename in ("SyntaxError", "IndentationError")
        is_opaque = is_opaque or "import *" in chapter.cells[position].source
        if lacking & names_bound(chapter, [position]) or (is_name_error and is_opaque):
            return position
    return failed[0]


def waiting_for_cell(name: str, ran: Ran, position: int) -> Verdict:
    """Give the verdict on an exercise that cannot be tried, since a cell fails."""
    place = ran.chapter.place(position + 1)
    return Verdict(
        name,
        failed=CAN_BE_TRIED,
        got=in_words(ran.run.errors[position]),
        where=place,
        hint="Your answer may be right. Fix that cell first.",
        waits_for=f"cell {position + 1} of {ran.chapter.path.name}",
    )


def advice_on(exercise: OwnExercise, chapter: SavedChapter) -> str:
    """Say what a marker should know about an answer that passes."""
    sentences = []
    if not any(has_asserts(chapter.cells[at]) for at in exercise.positions):
        sentences.append("It runs. No assert checks it.")
    library = library_used(chapter, exercise.positions[0])
    if library:
        sentences.append(f"It uses {library}. Does the task allow that?")
    return " ".join(sentences)


def verdict_on(
    exercise: OwnExercise, so_far: Sequence[Ran], failing: Collection[str]
) -> Verdict:
    """Judge an exercise of the last of some chapters. `failing` names earlier ones."""
    name = exercise.name
    ran = so_far[-1]
    chapter = ran.chapter
    if not exercise.is_written:
        return Verdict(name, failed=UNWRITTEN)
    position = first_failure(exercise, ran)
    if position is None:
        return Verdict(name, hint=advice_on(exercise, chapter))

    used = names_used(chapter, exercise.positions)
    for earlier in failing:
        if used.intersection(earlier.split(" and ")):
            return waiting(name, earlier)
    start = exercise.positions[0]
    answer = names_bound(chapter, [start])
    calls_answer = position > start and answer & names_used(chapter, [position])
    if position not in exercise.positions and not calls_answer:
        return waiting_for_cell(name, ran, position)
    error = ran.run.errors[position]
    if error.ename == "FileNotFoundError":
        # An earlier cell may have failed before it wrote the file.
        for other in so_far:
            above = [at for at in other.run.errors if other is not ran or at < start]
            if above:
                return waiting_for_cell(name, other, above[0])

    where = chapter.place(position + 1)
    if error.ename == STOP_ERROR:
        hint = f"{error.evalue} Does every loop end?"
        return Verdict(name, failed=STOPPED, where=where, hint=hint)
    if error.ename == STUB_ERROR:
        return Verdict(name, failed=UNWRITTEN)
    claim = "passes the asserts that follow it"
    return Verdict(name, failed=claim, got=in_words(error), where=where)


def examine_own(chapters: Sequence[Ran], before: Sequence[Verdict]) -> list[Verdict]:
    """Return the verdicts on the chapters' own exercises, given those on the nine."""
    verdicts = list(before)
    for index, ran in enumerate(chapters):
        for exercise in ran.exercises:
            # One that waits for a cell is no cause, so the others name that cell too.
            failing = [v.name for v in verdicts if not v.passed and not is_held_up(v)]
            verdict = verdict_on(exercise, chapters[: index + 1], failing)
            verdict = verdict._replace(cell=exercise.place)
            if any(verdict.name == other.name for other in verdicts):
                verdict = verdict._replace(name=f"{verdict.name} ({exercise.place})")
            verdicts.append(verdict)
    return verdicts[len(before) :]


def is_held_up(verdict: Verdict) -> bool:
    """Say whether an exercise waits for a cell, and not for another exercise."""
    return verdict.failed == CAN_BE_TRIED


def first_unexplained(
    chapters: Sequence[Ran], verdicts: Sequence[Verdict]
) -> UserError | None:
    """Describe the first error of a run, unless a wrong answer comes before it."""
    wrong = {verdict.cell for verdict in verdicts if verdict.status == "wrong"}
    for ran in chapters:
        errors = ran.run.errors
        for position in range(len(ran.chapter.cells)):
            if ran.chapter.place(position + 1) in wrong:
                return None
            if position in errors:
                return ran.run.failure(position, errors[position])
    return None
