"""Checks a project as it is saved, for `byhand check`, `render` and `submit`."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from byhand.definitions import in_notebook
from byhand.errors import UserError
from byhand.practice.asserts import examine_own
from byhand.practice.chapter import SavedChapter, functions_in
from byhand.practice.clashes import clashes, normal_form
from byhand.practice.examiner import examine_saved
from byhand.practice.exercises import EXERCISES
from byhand.practice.results import Results
from byhand.practice.voting import SECOND_NEAREST
from byhand.progress import tell
from byhand.publish.config import read_menu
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


def check_chapters(chapters: Sequence[SavedChapter], with_marked: bool) -> Results:
    """Check the exercises and questions of some chapters of one project."""
    results = Results()
    if chapters:
        root = chapters[0].path.parents[1]
        results.verdicts = examine_saved(root, waived_claims(chapters))
    for chapter in chapters:
        results.verdicts += examine_own(chapter, results.verdicts, with_marked)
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
    results = check_chapters(chapters, with_marked=True)
    passing = results.named("passed")
    for chapter in chapters:
        if not chapter.record:
            results.never_blank += [n for n in chapter.our_functions if n in passing]
        results.like_ours += [name for name in like_ours(chapter) if name in passing]
    return results


def before_run(root: Path, sources: Collection[str]) -> Results:
    """Check chapters that are about to run. Tell what is amiss, or refuse to go on.

    A wrong answer or an open question does not stop a hand-in. If the results say
    `may_fail`, the chapters should run on past their errors.
    """
    chapters = [SavedChapter(root, source) for source in sources]
    results = check_chapters(chapters, with_marked=False)
    for question in results.unanswered:
        tell(f"Not answered yet, in {question}")
    # An instructor's cell may rightly be slow, so only our own time limit is sure.
    endless = [name for name in results.named("stopped") if name in EXERCISES]
    obstacles = sentences(
        {"Not written yet": results.named("unwritten"), "Never ending": endless}
    )
    if obstacles:
        raise UserError(f"{obstacles} See `byhand check`.")
    if results.failing:
        wrong = sentences({"Wrong, and named on the cover": results.failing})
        tell(f"{wrong} See `byhand check`.")
    for note in results.notes:
        tell(note)
    return results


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
