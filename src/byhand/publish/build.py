"""The report as one document, in three forms: a page, a PDF and a notebook."""

from collections.abc import Collection, Sequence
from pathlib import Path

import yaml
from nbformat import v4

from byhand.prose import literal
from byhand.publish import appendix, project
from byhand.publish.cell_outputs import with_plain_options
from byhand.publish.config import Page, read_cover
from byhand.publish.inventory import Inventory
from byhand.publish.privacy import is_inside
from byhand.publish.quarto import Job
from byhand.publish.standalone_notebook import Standalone, as_bytes
from byhand.publish.usage import Usage

DOCUMENTS = "report.html", "report.pdf"
REPORT = "report.ipynb"


class Build:
    """Executed chapters, and the files that may go with them. It reads no other file.

    The site and the hand-in are each made from one of these. They differ in the files
    that are `allowed`, and in that the site's notebooks lack the hidden outputs.
    """

    def __init__(
        self,
        inventory: Inventory,
        menu: Sequence[Page],
        allowed: set[str],
        origin: str,
        scratch: Path,
        is_public: bool,
    ) -> None:
        self.inventory = inventory
        self.root = inventory.root
        self.allowed = allowed
        self.scratch = scratch
        self.is_public = is_public
        self.chapters = {chapter.source: chapter for chapter in inventory.chapters}
        self.pages = [page for page in menu if page.source in allowed]
        self.handed_in = [p for p in self.pages if p.is_chapter and not p.site_only]
        self.report = self.standalone(self.handed_in)
        self.loans = appendix.loans(self.root, self.report.chapters, allowed)
        # The cover's line on where the report came from.
        self.origin = " ".join([origin, *appendix.for_cover(self.loans)])

    def standalone(self, pages: Sequence[Page]) -> Standalone:
        """Make these pages into a notebook that runs alone."""
        chapters: list[Usage] = []
        for page in pages:
            if page.source in self.chapters:
                chapters.append(self.chapters[page.source])
        added = set() if self.is_public else self.inventory.added
        return Standalone(self.root, chapters, self.allowed, added, self.is_public)

    def contents(self, names: Collection[str]) -> dict[str, bytes]:
        """Read chapters as they have just run, and other files as they are saved."""
        files = project.contents(self.root, filter(is_inside, names))
        for name in self.chapters.keys() & names:
            files[name] = as_bytes(self.chapters[name].notebook)
        return files

    def for_quarto(self) -> dict[str, bytes]:
        """Read the files that Quarto is given, any of which it may publish."""
        inventory = self.inventory
        wanted = inventory.pages | inventory.linked | inventory.resources
        files = self.contents(wanted & self.allowed)
        for name in files.keys() & self.chapters.keys():
            files[name] = as_bytes(with_plain_options(self.chapters[name].notebook))
        return files

    def document_job(self) -> Job:
        """Lay out report.qmd, which is outside the site and so needs its own menu."""
        files: dict[str, bytes | str] = {**self.for_quarto(), "origin.txt": self.origin}
        pages = list(self.handed_in)
        if self.loans:
            pages.append(appendix.PAGE)
            notebook = v4.new_notebook(cells=appendix.cells(self.loans))
            files[appendix.PAGE.source] = as_bytes(notebook)
        menu = [page.entry() for page in pages]
        files["menu.yml"] = yaml.safe_dump({"chapter-menu": menu})
        folder = self.scratch / "report"
        project.lay_out(files, folder)
        return Job(folder, ["report.qmd", "--metadata-file", "menu.yml"])

    def report_notebook(self, front: str) -> bytes:
        """Compose report.ipynb, which opens with this Markdown."""
        return self.report.notebook(front, appendix.cells(self.loans, as_text=True))

    def documents(self) -> dict[str, bytes]:
        """Collect the three forms, once Quarto has done the `document_job`."""
        cover = read_cover(self.root) if "cover.txt" in self.allowed else {}
        title = cover.pop("title", "Report")
        lines = [f"# {literal(title)}"]
        lines += [literal(line) for line in (*cover.values(), self.origin)]
        lines.append((self.scratch / "report" / "findings.md").read_text("utf-8"))
        files = project.contents(self.scratch / "report", DOCUMENTS)
        files[REPORT] = self.report_notebook("\n\n".join(lines))
        return files
