"""Checks a project as it is saved, for `byhand check`, `render` and `submit`."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from byhand.definitions import in_notebook
from byhand.errors import UserError
from byhand.practice.asserts import Ran, examine_own, first_unexplained, trial_runs
from byhand.practice.chapter import SavedChapter, functions_in
from byhand.practice.clashes import clashes, normal_form
from byhand.practice.examiner import examine_saved
from byhand.practice.exercises import EXERCISES
from byhand.practice.own import own_exercises
from byhand.practice.results import Results
from byhand.practice.verdict import UNWRITTEN, Verdict
from byhand.practice.voting import SECOND_NEAREST
from byhand.progress import tell
from byhand.publish.config import read_menu
from byhand.publish.execute import Run, execute_all
from byhand.publish.project import template


def waived_claims(chapters: Sequence[SavedChapter]) -> dict[str, list[str]]:
    """Give the functions to check, in order, with the claims that each is spared."""
    waived = {}
    for chapter in chapters:
        # The task in a blank project of version 0.2 did not state this rule for ties.
        claims = [SECOND_NEAREST] if chapter.record is True else []
        for name in chapter.functions_to_check:
            waived[name] = claims
    return {name: waived[name] for name in EXERCISES if name in waived}


def clash_warnings(chapter: SavedChapter) -> list[str]:
    """Warn of the first name that two cells of one of our chapters define."""
    if not chapter.functions_to_check:
        return []
    clash = next(clashes(in_notebook(chapter.path)), None)
    return [f"Warning: {clash}"] if clash else []


def check_chapters(chapters: Sequence[SavedChapter]) -> Results:
    """Check what needs no run of the chapters: the nine functions, and questions."""
    results = Results()
    if chapters:
        root = chapters[0].path.parents[1]
        results.verdicts = examine_saved(root, waived_claims(chapters))
    for chapter in chapters:
        results.unanswered += chapter.unanswered()
        results.warnings += clash_warnings(chapter)
    return results


def code_of_functions(chapter: SavedChapter) -> dict[str, str]:
    """Give each function of a chapter in a form that ignores names and comments."""
    return {
        name: normal_form(function)
        for cell in chapter.cells
        for name, function in functions_in(cell).items()
    }


def like_ours(chapter: SavedChapter) -> list[str]:
    """List a chapter's answers that have the code of the installed byhand's chapter."""
    if not chapter.blank_functions or not (template() / chapter.source).is_file():
        return []
    original = SavedChapter(template(), chapter.source)
    if original.record:  # This byhand came with a blank project, and has no answers.
        return []
    ours = code_of_functions(original)
    theirs = code_of_functions(chapter)
    in_both = [name for name in chapter.blank_functions if name in ours.keys() & theirs]
    return [name for name in in_both if theirs[name] == ours[name]]


def check_project(root: Path) -> Results:
    """Check every chapter that the menu lists, as a marker would want it."""
    pages = [page for page in read_menu(root) if page.is_chapter]
    chapters = [SavedChapter(root, page.source) for page in pages]
    results = check_chapters(chapters)
    to_try = []
    for page, chapter in zip(pages, chapters, strict=True):
        exercises = own_exercises(chapter, with_marked=True)
        if exercises or not page.site_only:  # A hand-in runs no site-only chapter.
            to_try.append((chapter, exercises))
    results.verdicts += examine_own(trial_runs(to_try), results.verdicts)
    passing = results.named("passed")
    for chapter in chapters:
        if not chapter.record:
            results.never_blank += [n for n in chapter.our_functions if n in passing]
        results.like_ours += [name for name in like_ours(chapter) if name in passing]
    return results


def refuse_if_unfinished(verdicts: Sequence[Verdict]) -> None:
    """Refuse to go on while an exercise is not written, or never ends."""
    unwritten = []
    for verdict in verdicts:
        if verdict.status == "unwritten":
            is_placed = not verdict.cell or ".ipynb" in verdict.name
            place = "" if is_placed else f" ({verdict.cell})"
            unwritten.append(verdict.name + place)
    endless = [verdict.name for verdict in verdicts if verdict.status == "stopped"]
    obstacles = sentences({"Not written yet": unwritten, "Never ending": endless})
    if obstacles:
        raise UserError(f"{obstacles} See `byhand check`.")


def before_run(root: Path, sources: Collection[str]) -> Results:
    """Check chapters that are about to run, and refuse those that are unfinished.

    A wrong answer or an open question does not stop a hand-in. If the results say
    `may_fail`, the chapters should run on past their errors.
    """
    chapters = [SavedChapter(root, source) for source in sources]
    results = check_chapters(chapters)
    for question in results.unanswered:
        tell(f"Not answered yet, in {question}")
    unwritten = [
        Verdict(exercise.name, failed=UNWRITTEN, cell=exercise.place)
        for chapter in chapters
        for exercise in own_exercises(chapter, with_marked=False)
        if not exercise.is_written
    ]
    refuse_if_unfinished(results.verdicts + unwritten)
    for warning in results.warnings:  # It may explain why the run then fails.
        tell(warning)
    return results


def run_checked(root: Path, sources: Sequence[str]) -> tuple[list[Run], Results]:
    """Run chapters in order for a render or a hand-in, and judge their exercises.

    An instructor's exercises are judged by this same run, so from the first chapter
    that has one, the cells run on past errors. An error is then refused afterwards,
    unless a wrong answer comes before it.
    """
    results = before_run(root, sources)
    allow_errors = results.may_fail
    runs = []
    ran = []
    for source in sources:
        chapter = SavedChapter(root, source)
        exercises = own_exercises(chapter, with_marked=False)
        allow_errors = allow_errors or bool(exercises)
        run = Run(chapter.path, allow_errors)
        runs.append(run)
        ran.append(Ran(chapter, exercises, run))
    execute_all(runs)

    own = examine_own(ran, results.verdicts)
    refuse_if_unfinished(own)
    failure = None if results.may_fail else first_unexplained(ran, own)
    if failure:
        raise failure
    results.verdicts += own
    for run in runs:  # The hand-in's notebook is later run alone in the same way.
        run.allow_errors = results.may_fail
    if results.failing:
        wrong = sentences({"Wrong, and named on the cover": results.failing})
        tell(f"{wrong} See `byhand check`.")
    for note in results.notes:
        if note not in results.warnings:
            tell(note)
    return runs, results


def sentences(lists: Mapping[str, Sequence[str]]) -> str:
    """Write each list that is not empty as a sentence, after its heading."""
    return " ".join(
        f"{heading}: {', '.join(names)}." for heading, names in lists.items() if names
    )


def provenance(root: Path, titles: Mapping[str, str], results: Results) -> str:
    """Write the cover's line on what byhand supplied, and what it left blank.

    byhand cannot know who wrote the rest, so the line does not say.
    """
    supplied = []
    others = []
    left_blank = []
    for source, title in titles.items():
        chapter = SavedChapter(root, source)
        if chapter.is_supplied:
            supplied.append(title)
        else:
            others.append(title)
        left_blank += chapter.blank_functions + chapter.blank_exercises
    failing = sentences({"NOT PASSING THEIR CHECKS": results.failing})
    origin = sentences(
        {
            "Chapters supplied by byhand": supplied or ["none"],
            "Other chapters": others,
            "Left blank for the author": left_blank or ["nothing"],
        }
    )
    return f"{failing} Based on byhand. {origin}".strip()
