"""The work of `byhand render` and `byhand submit`."""

import unicodedata
from collections.abc import Collection, Sequence
from pathlib import Path

import nbformat

from byhand.errors import UserError
from byhand.progress import tell
from byhand.publish import outputs, project, quarto
from byhand.publish.alone import Chapter, is_code
from byhand.publish.cover import read_cover
from byhand.publish.edition import HAND_IN, Edition
from byhand.publish.execute import Run, execute_all
from byhand.publish.menu import Page, read_menu
from byhand.publish.privacy import private
from byhand.publish.usage import usage_of
from byhand.publish.workbench import Workbench, workbench

LAST_BUILT_IN_LETTER = "\u052f"  # Typst's own fonts have Latin, Greek and Cyrillic
ATTIC = ".byhand-kept"
MOST_NAMED = 30


def some(names: Collection[str]) -> str:
    more = f" and {len(names) - MOST_NAMED} more" if len(names) > MOST_NAMED else ""
    return ", ".join(sorted(names)[:MOST_NAMED]) + more


def store(run: Run, bench: Workbench) -> Chapter:
    """Save the executed notebook on the workbench, with the list of files it used."""
    usage = usage_of(run, bench)
    inside = sorted(name for name in usage.files if not name.startswith(".."))
    run.notebook.metadata.byhand = {"uses": inside}
    run.path.write_bytes((nbformat.writes(run.notebook) + "\n").encode())
    return Chapter(project.within(bench.folder, run.path), run.notebook, usage)


def name_unlisted(root: Path, menu: Sequence[Page]) -> None:
    known = {*project.SOURCES, *(page.source for page in menu)}
    for name in project.files_in(root, "notebooks"):
        if name.endswith(".ipynb") and name not in known:
            tell(f"{name} is not published: it is not in _quarto.yml's chapter-menu.")


def run_chapters(menu: Sequence[Page], bench: Workbench) -> dict[str, Chapter]:
    paths = [bench.folder / page.source for page in menu if page.is_chapter]
    runs = execute_all(paths, bench.scratch / "ipython")
    return {chapter.name: chapter for chapter in (store(run, bench) for run in runs)}


def editions(
    menu: Sequence[Page], chapters: dict[str, Chapter], bench: Workbench
) -> tuple[Edition, Edition]:
    """The report that may be published, and the one with the private files it needs."""
    needed = project.needs(bench.folder, [page.source for page in menu]) | {"cover.txt"}
    needed = needed.union(*(chapter.usage.files for chapter in chapters.values()))
    every = needed | set(project.files_in(bench.root, *project.SOURCES))
    public = every - private(bench.root, every)
    return (
        Edition(bench.folder, public, menu, chapters, bench.scratch / "public"),
        Edition(bench.folder, public | needed, menu, chapters, bench.scratch / "own"),
    )


def account(root: Path, public: Edition, own: Edition, handing_in: bool) -> None:
    """Say what is left out, and what is private."""
    if rest := project.left_out(root, own.names):
        tell(f"Left out of the zip and the site: {some(rest)}.")
    if extra := own.names - public.names:
        fate = (
            "The hand-in includes it whole"
            if handing_in
            else "`submit` would include it"
        )
        tell(
            "Kept off the site, being git-ignored or outside the project: "
            f"{some(extra)}. {fate}, since the report needs it."
        )
    if handing_in and (outside := own.names - set(own.files)):
        tell(f"The zip cannot hold {some(outside)}. To hand it in, move it to data/.")
    shown = {page.source for page in own.handed_in}
    used = {name for page in shown for name in own.chapters[page].usage.read}
    if handing_in and (unseen := set(filter(is_code, used)) - shown):
        tell(
            f"The hand-in uses code from {some(unseen)}. That is in report.ipynb and "
            "the zip, but a grader will not see it in the PDF or the page."
        )
    if handing_in and own.report.lacking:
        tell(f"To be rerun, report.ipynb needs {some(own.report.lacking)}.")


def publish(root: Path, handing_in: bool) -> dict[str, bytes]:
    """Execute and render. Nothing changes unless both succeed. Returns the hand-in."""
    menu = read_menu(root)
    name_unlisted(root, menu)
    with workbench(root) as bench:
        public, own = editions(menu, run_chapters(menu, bench), bench)
        tell("Rendering the site, the single page and the PDF")
        site = public.site()
        hand_in = {name: site[f"downloads/{name}"] for name in HAND_IN}
        if handing_in and own.names != public.names:
            hand_in = own.hand_in()
        written = {name for c in own.chapters.values() for name in c.usage.written}
        saved = [name for name in own.names if bench.was_saved(name, written)]
        with outputs.uninterrupted():
            if outputs.renew(root / "_site", site, root / ATTIC):
                tell(f"What was edited in _site/, or not byhand's, is now in {ATTIC}/.")
            bench.deliver()
        account(root, public, own, handing_in)
    if saved and handing_in:
        raise UserError(
            f"Saved during the run, and kept: {some(saved)}. The hand-in would be "
            "stale, so none was written. Submit again."
        )
    if saved:
        tell(f"Saved during the run, and kept: {some(saved)}. Render again.")
    tell(f"Open {root / '_site' / 'index.html'}")
    return hand_in


def prepare(root: Path, command: str) -> None:
    project.defer_to_own_package(root, command)
    quarto.require(root)
    read_cover(root)


def render(root: Path) -> None:
    prepare(root, "render")
    publish(root, handing_in=False)


def submit(root: Path) -> None:
    """Render afresh, and put the files to hand in into submission/."""
    prepare(root, "submit")
    folder, remedy = root / "submission", "delete it"
    outputs.check(folder, HAND_IN, remedy=remedy)
    files = publish(root, handing_in=True)
    outputs.write(folder, files, remedy=remedy)
    for name, content in files.items():
        tell(f"Wrote submission/{name} ({len(content) / 1e6:.1f} MB)")
    cover = read_cover(root)
    letters = unicodedata.normalize("NFD", "".join(cover.values()))
    if any(c.isalpha() and c > LAST_BUILT_IN_LETTER for c in letters):
        tell(
            "Check the PDF's first page: the cover has letters that need a system font."
        )
    if "author" not in cover:
        tell("The report names no author. Type yours after `author:` in cover.txt.")
