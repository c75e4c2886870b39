"""The work of `byhand render` and `submit`."""

import textwrap
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from byhand import outputs
from byhand.errors import UserError
from byhand.practice.saved import Results, check_project, provenance
from byhand.progress import tell
from byhand.publish import project, quarto
from byhand.publish.build import FOR_DISPLAY, HAND_IN, Build
from byhand.publish.execute import Run, execute_all
from byhand.publish.privacy import is_inside
from byhand.publish.project import Page, read_cover, read_menu
from byhand.publish.usage import Usage

BACKUP_DIR = ".byhand-kept"


def some(names: Collection[str]) -> str:
    return textwrap.shorten(", ".join(sorted(names)), 2000, placeholder=" and more")


def mention(names: Collection[str], sentence: str) -> None:
    if names:
        tell(sentence.format(some(names)))


def checked(root: Path, pages: Sequence[Page]) -> Results:
    results = check_project(root, [page.source for page in pages])
    if names := ", ".join([*results.unwritten, *results.stopped]):
        raise UserError(f"Unwritten, or never ending: {names}. See `byhand check`.")
    mention(results.wrong, "Wrong, and named on the cover: {}. See `byhand check`.")
    for note in results.notes:
        tell(note)
    return results


@contextmanager
def executed(root: Path, pages: Sequence[Page]) -> Iterator[tuple[Build, Build]]:
    """Run the chapters. Gives the builds of the site and of the hand-in."""
    menu, _ = read_menu(root), read_cover(root)
    with TemporaryDirectory(prefix="byhand-", ignore_cleanup_errors=True) as folder:
        quarto.require(scratch := Path(folder).resolve())
        results = checked(root, pages)
        # A wrong function trips the chapters' assertions, yet is handed in.
        runs = [Run(root / page.source, bool(results.wrong)) for page in pages]
        execute_all(runs)
        for warning in (warning for run in runs for warning in run.warnings):
            tell(warning)
        chapters = {c.source: c for c in (Usage(root, run) for run in runs)}
        titles = {page.source: page.text for page in pages if not page.site_only}
        shared = root, menu, chapters, provenance(root, titles, results)
        yield Build(*shared, scratch / "public"), Build(*shared, scratch / "own", False)


def deliver(own: Build, site: dict[str, bytes], hand_in: dict[str, bytes]) -> None:
    """Store the outputs, the site and any hand-in: all, or none."""
    root, folder, saved = own.root, own.root / "_site", own.saved_meanwhile()
    stored = own.contents(set(own.chapters) - saved)
    backups = outputs.backups(folder, site, root / BACKUP_DIR)
    stale = outputs.read_manifest(folder) if "index.html" in site else {}
    changes = [*(((root / n).resolve(), c) for n, c in stored.items()), *backups]
    changes += outputs.replacing(folder, site, stale)
    if hand_in and not saved:
        outputs.check(root / "submission", HAND_IN, remedy="delete it")
        changes += outputs.replacing(root / "submission", hand_in)
    outputs.put(changes)
    if backups:
        tell(f"What was edited in _site/, or not byhand's, is now in {BACKUP_DIR}/.")
    mention(saved, "Saved during the run, and kept: {}. Run it again.")
    if hand_in and saved:
        raise UserError("The hand-in would be stale, so none was written.")


def account_for_site(site: Build, own: Build) -> None:
    notebooks = {n for n in project.files_in(own.root, "notebooks") if ".ipynb" in n}
    unlisted = notebooks - own.allowed - set(project.TOOLS)
    mention(unlisted, "Not published, since chapter-menu does not list it: {}.")
    whole = [name for name in site.linked & site.shown if not FOR_DISPLAY.match(name)]
    mention(whole, "The site publishes the whole of {}, which a page links to.")
    mention(site.allowed - site.shown, "The downloads carry all the code of {}.")
    mention(site.tables - site.allowed, "The site has only the columns in use of {}.")
    mention(
        (own.allowed | own.tables) - site.allowed - site.tables,
        "Kept off the site: {}. To publish a file, list it under project.resources in "
        "_quarto.yml, and not in .gitignore.",
    )
    mention(own.opened - own.allowed - own.tables, "Hidden, so it goes nowhere: {}.")
    tell(f"Open {own.root / '_site' / 'index.html'}")


def account_for_hand_in(own: Build) -> None:
    taken = own.allowed | own.tables
    mention(own.opened & taken, "The hand-in holds the whole of {}.")
    outside = [name for name in taken if not is_inside(name)]
    mention(outside, "project.zip cannot hold {}. To hand it in, move it to data/.")
    code = {name for chapter in own.report.chapters for name in chapter.code}
    unseen = code - {page.source for page in own.handed_in}
    mention(unseen, "A grader will not see the code of {} in the PDF or the page.")
    if "author" not in read_cover(own.root):
        tell("The report names no author. Type yours after `author:` in cover.txt.")
    tell(f"Wrote {some(HAND_IN)} to submission/. The cover says:\n{own.origin}")


def why_not_alone(own: Build) -> str:
    """Run report.ipynb in an empty folder. Returns the cause of any failure."""
    folder, lacking = own.scratch / "empty", own.report.lacking
    project.lay_out({"report.ipynb": own.report.notebook("The cover")}, folder)
    is_lenient = any(chapter.run.allow_errors for chapter in own.report.chapters)
    run = Run(folder / "report.ipynb", is_lenient)
    stored = run.printed()
    try:
        execute_all([run])
    except UserError as error:
        return str(error) + (f"\nIt lacks {some(lacking)}." if lacking else "")
    for index, _ in run.printed() - stored:
        tell(f"Run alone, report.ipynb prints something else in {run.place(index)}.")
    # It may have worked only by reaching the project, or the installed byhand.
    run.seen["read"] = [p for p in run.seen["read"] if folder not in Path(p).parents]
    used = Usage(own.root, run)
    reached = used.code | used.data | {f"byhand's {name}" for name in used.package}
    return f"It opens {some(reached)} by a path of this machine." if reached else ""


def render_chapter(root: Path, name: str) -> None:
    listed = {Path(p.source).stem: p for p in read_menu(root) if p.is_chapter}
    page = listed.get(Path(name).name.removesuffix(".ipynb"))
    if not page:
        raise UserError(f"chapter-menu has no chapter {name!r}. It has {some(listed)}.")
    with executed(root, [page]) as (site, own):
        if page not in site.pages:
            raise UserError(f"{page.source} is in .gitignore, so it has no page.")
        with quarto.rendering(site.site_job([page.name])):
            tell("Rendering its page. The rest, and all downloads, stay as they are.")
        # Only a run of every chapter shows whether a table is a copy of a private one.
        files = site.rendered()
        kept = (n for n in files if n == f"{page.name}.html" or FOR_DISPLAY.match(n))
        deliver(own, {name: files[name] for name in kept}, {})
    tell(f"Open {root / '_site' / page.name}.html")


def render(root: Path, handing_in: bool = False) -> None:
    if handing_in:
        outputs.check(root / "submission", HAND_IN, remedy="delete it")
    with executed(root, [p for p in read_menu(root) if p.is_chapter]) as (site, own):
        jobs = site.site_job() | site.document_job()
        if own.shown == site.shown:  # then the site's PDF and page will do for both
            own.scratch = site.scratch
        elif handing_in:
            jobs |= own.document_job()
        with quarto.rendering(jobs):
            tell("Rendering the site, the single page and the PDF")
            fault = handing_in and why_not_alone(own)
        deliver(own, site.site(), own.hand_in() if handing_in else {})
    account_for_site(site, own)
    if handing_in:
        account_for_hand_in(own)
    if fault:
        raise UserError(f"submission/report.ipynb does not run alone. {fault}")
