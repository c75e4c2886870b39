"""The work of `byhand render` and `byhand submit`."""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from byhand import outputs
from byhand.errors import UserError
from byhand.practice.saved import provenance, run_checked
from byhand.progress import some, tell
from byhand.publish import hand_in, notices, quarto
from byhand.publish.build import Build
from byhand.publish.config import Page, read_cover, read_menu
from byhand.publish.destinations import IN_HAND_IN, ON_SITE
from byhand.publish.inventory import Inventory
from byhand.publish.kernel import BEGAN
from byhand.publish.notices import mention
from byhand.publish.usage import Usage
from byhand.publish.website import Website

BACKUP_DIR = ".byhand-kept"


def render(root: Path) -> None:
    """Run all the chapters, store their outputs, and build _site/."""
    menu = read_menu(root)
    with executed(root, menu, menu, is_public=True) as build:
        site = Website(build)
        with quarto.rendering([site.job(), build.document_job()]):
            tell("Rendering the site, the single page and the PDF")
        publish(build, site.files(), outdated=outputs.read_manifest(root / "_site"))
    notices.on_site(build)
    tell(f"Open {root / '_site' / 'index.html'}")


def render_chapter(root: Path, name: str) -> None:
    """Run one chapter, store its outputs, and rebuild its page alone."""
    menu = read_menu(root)
    chapters = {Path(page.source).stem: page for page in menu if page.is_chapter}
    page = chapters.get(Path(name).name.removesuffix(".ipynb"))
    if not page:
        known = some(chapters)
        raise UserError(f"chapter-menu has no chapter {name!r}. It has {known}.")
    with executed(root, menu, [page], is_public=True) as build:
        if page not in build.pages:
            raise UserError(f"{page.source} is in .gitignore, so it has no page.")
        site = Website(build)
        with quarto.rendering([site.job([page.name])]):
            tell("Rendering its page. The other pages stay as they are.")
        files = site.files_of(page)
        outdated = site.outdated_by(page, files)
        publish(build, files, outdated)
    if outdated:
        tell("The whole report's downloads are out of date, so they are off the site.")
        tell("Run `byhand render` to make them again.")
    notices.held_back(build)
    tell(f"Open {root / '_site' / page.name}.html")


def submit(root: Path) -> None:
    """Run the handed-in chapters, store their outputs, and write submission/."""
    folder = root / "submission"
    outputs.check(folder, hand_in.FILES, remedy="delete it")
    menu = [page for page in read_menu(root) if not page.site_only]
    with executed(root, menu, menu, is_public=False) as build:
        with quarto.rendering([build.document_job()]):
            tell("Rendering the single page and the PDF")
            fault = hand_in.why_not_alone(build)
        files = hand_in.files(build)
        saved = saved_meanwhile(build)
        if saved:
            store(build, saved, [])
            raise UserError("The hand-in would be stale, so none was written.")
        # The user may have edited an earlier hand-in during the run.
        outputs.check(folder, hand_in.FILES, remedy="delete it")
        store(build, saved, outputs.replacing(folder, files))
    notices.on_hand_in(build)
    if fault:
        raise UserError(f"submission/report.ipynb does not run alone. {fault}")


@contextmanager
def executed(
    root: Path, menu: Sequence[Page], to_run: Sequence[Page], is_public: bool
) -> Iterator[Build]:
    """Run some chapters, and give the build for the site or for the hand-in."""
    read_cover(root)  # A fault in the cover should not wait for the end of the run.
    chapters = [page for page in to_run if page.is_chapter]
    with TemporaryDirectory(prefix="byhand-", ignore_cleanup_errors=True) as folder:
        scratch = Path(folder).resolve()
        quarto.require(scratch)
        runs, results = run_checked(root, [page.source for page in chapters])
        for run in runs:
            for warning in run.warnings:
                tell(warning)
        inventory = Inventory(root, menu, [Usage(root, run) for run in runs])
        allowed = inventory.going(*(ON_SITE if is_public else IN_HAND_IN))
        titles = {page.source: page.text for page in chapters if not page.site_only}
        origin = provenance(root, titles, results)
        yield Build(inventory, menu, allowed, origin, scratch, is_public)


def saved_meanwhile(build: Build) -> set[str]:
    """Name the files of the report that the user has saved since the run began."""
    inventory = build.inventory
    # Linked files are read only after the run, so the build has their latest state.
    read_early = inventory.pages | inventory.code | inventory.opened | {"_quarto.yml"}
    saved = set()
    for name in read_early - inventory.written:
        path = build.root / name
        if path.is_file() and BEGAN < path.stat().st_mtime <= time.time():
            saved.add(name)
    # A file's clock may be wrong, so notebooks that we will write over are compared.
    for name, chapter in build.chapters.items():
        if chapter.run.is_stale():
            saved.add(name)
    return saved


def store(build: Build, saved: set[str], changes: Sequence[outputs.Change]) -> None:
    """Store the chapters' outputs, and make some more changes: all of it, or none.

    A chapter that the user has `saved` during the run is left as it is.
    """
    notebooks = build.contents(build.chapters.keys() - saved)
    stored = [((build.root / name).resolve(), notebooks[name]) for name in notebooks]
    outputs.put([*stored, *changes])
    notices.skipped_cells(build)
    mention(saved, "Saved during the run, and kept: {}. Run it again.")


def publish(build: Build, files: dict[str, bytes], outdated: Iterable[str]) -> None:
    """Put files into _site/, and remove the outdated ones that they do not replace."""
    folder = build.root / "_site"
    backups = outputs.backups(folder, files, build.root / BACKUP_DIR)
    changes = backups + outputs.replacing(folder, files, outdated)
    store(build, saved_meanwhile(build), changes)
    if backups:
        tell(f"What was edited in _site/, or not byhand's, is now in {BACKUP_DIR}/.")
