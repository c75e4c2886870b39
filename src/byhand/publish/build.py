"""What is made from executed chapters: the site, and the files to hand in."""

import json
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import nbformat
import yaml

from byhand import live
from byhand.prose import listed, literal
from byhand.publish import project
from byhand.publish.config import Page, read_config, read_cover
from byhand.publish.privacy import is_hidden, is_inside, private
from byhand.publish.standalone_notebook import Standalone, without_results
from byhand.publish.usage import Chapter, linked_from_page

DOCUMENTS = "report.html", "report.pdf"
HAND_IN = *DOCUMENTS, "report.ipynb", "project.zip"
LIVE, FIRST = ("live.qmd", "practice.qmd"), "notebooks/kmeans.ipynb"
Jobs = dict[Path, list[str]]  # where Quarto is to run, and with what arguments


@dataclass
class Build:
    """The report as made from what is declared and public, or from all that it uses."""

    root: Path
    menu: Sequence[Page]
    chapters: dict[str, Chapter]
    origin: str  # the cover's line on where the report came from
    began: float
    scratch: Path
    is_public: bool = True

    def __post_init__(self) -> None:
        """Decide which files go in. Nothing else is read."""
        sources = (page.source for page in self.menu)
        pages = self.permitted(project.files_in(self.root, *project.LAYOUT, *sources))
        pages -= private(self.root, project.files_in(self.root, "style"))
        ran = [chapter for chapter in self.chapters.values() if chapter.source in pages]
        links = [linked_from_page(self.root, p) for p in pages if p.endswith(".qmd")]
        links += [project.resources(self.root), *(chapter.linked for chapter in ran)]
        self.shown = self.permitted(pages.union(*links))  # what Quarto is given
        taken = (c.code if self.is_public else c.code | c.data for c in ran)
        self.allowed = self.permitted(self.shown.union(*taken))  # and a notebook
        tables = {name for chapter in ran for name in chapter.sources.values()}
        self.tables = self.permitted({n for n in tables if (self.root / n).is_file()})
        every = self.chapters.values()
        self.opened = {name for c in every for name in (*c.data, *c.sources.values())}
        self.written = {name for chapter in every for name in chapter.written}
        if self.is_public and self.opened != self.permitted(self.opened):
            self.tables -= self.written  # which may be copies of what is private
        present = self.shown if FIRST in self.allowed else self.shown - set(LIVE)
        self.pages = [page for page in self.menu if page.source in present]
        self.handed_in = [p for p in self.pages if p.is_chapter and not p.site_only]
        self.report = self.standalone(self.handed_in)
        singles = ((page, self.standalone([page])) for page in self.pages)
        self.singles = {page: one for page, one in singles if one.is_portable}

    def permitted(self, names: set[str]) -> set[str]:
        names = {name for name in names if not is_hidden(self.root, name)}
        return names - private(self.root, names) if self.is_public else names

    def standalone(self, pages: Sequence[Page]) -> Standalone:
        ran = [self.chapters[p.source] for p in pages if p.source in self.chapters]
        return Standalone(self.root, ran, self.allowed, self.tables)

    def saved_meanwhile(self) -> set[str]:
        """What the user has changed since the run began."""
        names = (self.allowed | self.tables | {"_quarto.yml"}) - self.written
        times = {name: (self.root / name).stat().st_mtime for name in names}
        saved = {name for name in names if self.began < times[name] <= time.time()}
        return saved | {
            n
            for n, c in self.chapters.items()
            if c.run.saved != c.run.path.read_bytes()
        }

    def contents(self, names: set[str]) -> dict[str, bytes]:
        """Chapters as they have just run, and other files as they are saved."""
        files = project.contents(self.root, filter(is_inside, names))
        for name in names & set(self.chapters):
            files[name] = (
                nbformat.writes(self.chapters[name].notebook) + "\n"
            ).encode()
        return files

    def document_job(self) -> Jobs:
        """report.qmd is outside the site, and so gets nothing from _quarto.yml."""
        menu = {"chapter-menu": [page.entry() for page in self.handed_in]}
        added = {"menu.yml": yaml.safe_dump(menu), "origin.txt": self.origin}
        project.lay_out(self.contents(self.shown) | added, self.scratch / "report")
        return {self.scratch / "report": ["report.qmd", "--metadata-file", "menu.yml"]}

    def documents(self) -> dict[str, bytes]:
        cover = read_cover(self.root) if "cover.txt" in self.shown else {}
        lines = [cover.pop("title", "Report"), *cover.values(), self.origin]
        findings = (self.scratch / "report" / "findings.md").read_text("utf-8")
        notebook = self.report.notebook(
            "# " + "\n\n".join(map(literal, lines)), findings
        )
        rendered = project.contents(self.scratch / "report", DOCUMENTS)
        return rendered | {"report.ipynb": notebook}

    def offer(self) -> str:
        """The downloads, for style/shortcodes.lua."""

        def entry(text: str, page: str, file: str, one: Standalone) -> dict[str, str]:
            lacks = listed(map(literal, sorted(one.lacking)))
            return {"text": literal(text), "page": page, "file": file, "lacks": lacks}

        holds = listed(page.text for page in self.handed_in)
        report = entry(holds, "report", "report.ipynb", self.report)
        singles = [
            entry(p.text, p.name, download(p), s) for p, s in self.singles.items()
        ]
        return json.dumps({"report": report, "chapters": singles})

    def site_job(self, only: Sequence[str] = ()) -> Jobs:
        """Each chapter is an empty page, which style/chapters.lua fills."""
        names = only or sorted({"index", *(page.name for page in self.pages)})
        config = read_config(self.root)
        config["chapter-menu"] = [page.entry() for page in self.pages]
        config["project"] = {
            "type": "website",
            "render": [f"{name}.qmd" for name in names],
            "resources": sorted(project.resources(self.root) & self.shown),
        }
        added = {"_quarto.yml": yaml.safe_dump(config), "downloads.json": self.offer()}
        added |= {f"{page.name}.qmd": "\n" for page in self.pages if page.is_chapter}
        # Quarto warns of a link to a notebook that is missing. They are made later.
        added |= {
            f"downloads/{n}": "" for n in (*HAND_IN[:3], *map(download, self.singles))
        }
        project.lay_out(self.contents(self.shown) | added, self.scratch / "site")
        return {self.scratch / "site": []}

    def site_files(self, documents: dict[str, bytes]) -> dict[str, bytes]:
        folder = self.scratch / "site" / "_site"
        files = project.contents(folder, project.files_in(folder, "."))
        singles = {download(page): one.notebook() for page, one in self.singles.items()}
        for name, content in (singles | documents).items():
            files[f"downloads/{name}"] = content
            if (
                name not in DOCUMENTS
            ):  # a page on a disk loads scripts, but cannot fetch
                arguments = ", ".join(map(json.dumps, [name, content.decode()]))
                files[f"downloads/{name}.js"] = f"saveDownload({arguments});".encode()
        return files

    def whole_site(self) -> dict[str, bytes]:
        files = self.site_files(self.documents())
        if not any(page.source in LIVE for page in self.pages):
            return files
        # The live pages open on the chapter's data only if that is published.
        whole = (page.source for page, one in self.singles.items() if not one.lacking)
        opening = self.chapters[FIRST].opening if FIRST in whole else None
        project.lay_out(self.contents(self.allowed), folder := self.scratch / "live")
        return files | live.assets(folder, live.Opening(**opening) if opening else None)

    def zipped(self) -> bytes:
        files = self.contents(self.allowed | self.tables | project.tools(self.root))
        for name in set(files) - set(self.chapters):
            files[name] = without_results(name, files[name])
        return project.zipped(files, filter(is_inside, self.written), "project/")


def download(page: Page) -> str:
    name = Path(page.source).name
    return f"chapter-{name}" if name in HAND_IN else name
