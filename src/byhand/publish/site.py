"""The work of `byhand render` and `byhand submit`."""

from collections.abc import Collection, Sequence
from pathlib import Path

import nbformat

from byhand.errors import UserError
from byhand.progress import tell
from byhand.publish import outputs, project, quarto
from byhand.publish.alone import Chapter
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
            tell(
                f"{name} is not published: chapter-menu in _quarto.yml does not list it."
            )


def publish(root: Path, handing_in: bool) -> dict[str, bytes]:
    """Execute and render. Nothing changes unless both succeed. Returns the hand-in."""
    menu = read_menu(root)
    name_unlisted(root, menu)
    with workbench(root) as bench:
        paths = [bench.folder / page.source for page in menu if page.is_chapter]
        runs = execute_all(paths, bench.scratch / "ipython")
        chapters = {c.name: c for c in (store(run, bench) for run in runs)}
        needed = project.needs(bench.folder, (page.source for page in menu))
        needed = needed.union(*(chapter.usage.files for chapter in chapters.values()))
        every = needed | set(project.files_in(root, *project.SOURCES))
        withheld = private(root, every)
        extra = withheld & (needed | {"cover.txt"})

        tell("Rendering the site, the single page and the PDF")
        public = Edition(
            bench.folder, every - withheld, menu, chapters, bench.scratch / "public"
        )
        site, final = public.site(), public
        hand_in = {name: site[f"downloads/{name}"] for name in HAND_IN}
        if handing_in and extra:
            final = Edition(
                bench.folder,
                public.names | extra,
                menu,
                chapters,
                bench.scratch / "own",
            )
            hand_in = final.hand_in()

        written = {name for c in chapters.values() for name in c.usage.written}
        saved = [name for name in final.names | extra if bench.was_saved(name)]
        saved = [n for n in saved if n not in written or n.startswith("file/")]
        with outputs.uninterrupted():
            kept = outputs.renew(root / "_site", site, root / ATTIC)
            bench.deliver()
        account(root, final, extra, handing_in)
    if kept:
        tell(f"Files in _site/ that were edited, or not byhand's, moved to {ATTIC}/.")
    if saved and handing_in:
        raise UserError(
            f"Saved during the run, and kept: {some(saved)}. The hand-in would be "
            "stale, so none was written. Submit again."
        )
    if saved:
        tell(f"Saved during the run, and kept: {some(saved)}. Render again.")
    tell(f"Open {root / '_site' / 'index.html'}")
    return hand_in


def account(root: Path, edition: Edition, extra: set[str], handing_in: bool) -> None:
    """Say what is private, and what is left out."""
    if rest := project.left_out(root, edition.names | extra):
        tell(f"Left out of the zip and the site: {some(rest)}.")
    if extra:
        fate = (
            "is in the hand-in, as it is needed"
            if handing_in
            else "only `submit` includes it"
        )
        for name in sorted(extra):
            tell(
                f"{name} is git-ignored or outside the project. It is not on the site, but {fate}."
            )
    outside = [name for name in extra if name.startswith("..")]
    if outside and handing_in:
        tell(
            f"The zip cannot hold {some(outside)}. To hand it in whole, move it to data/."
        )
    if edition.report.lacking and handing_in:
        tell(f"To be rerun, report.ipynb needs {some(edition.report.lacking)}.")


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
    if any(c.isalpha() and c > LAST_BUILT_IN_LETTER for c in "".join(cover.values())):
        tell(
            "Check the PDF's first page: the cover has letters that need a system font."
        )
    if "author" not in cover:
        tell("The report names no author. Type yours after `author:` in cover.txt.")
