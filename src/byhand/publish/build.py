"""What is made from executed chapters: the site, and the files to hand in."""

import json
import re
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import yaml

from byhand.prose import listed, literal
from byhand.publish import project
from byhand.publish.execute import BEGAN
from byhand.publish.privacy import is_hidden, is_inside, private
from byhand.publish.project import Page, read_config, read_cover
from byhand.publish.standalone_notebook import Standalone, as_bytes, without_results
from byhand.publish.usage import Usage, linked_from_page

DOCUMENTS, REPORT = ("report.html", "report.pdf"), "report.ipynb"
HAND_IN = *DOCUMENTS, REPORT, "project.zip"
LIVE, FIRST = ("live.qmd", "practice.qmd"), "notebooks/kmeans.ipynb"
# Pictures, the frames of players, and the layout.
FOR_DISPLAY = re.compile(r"(?i)style/|file/.*json$|.*\.(png|jpe?g|gif|svg|webp|qmd)$")
Jobs = dict[Path, list[str]]  # where Quarto is to run, and with what arguments


@dataclass
class Build:
    """The report as made from what is declared and public, or from all that it uses."""

    root: Path
    menu: Sequence[Page]
    chapters: dict[str, Usage]
    origin: str  # the cover's line on where the report came from
    scratch: Path
    is_public: bool = True

    def __post_init__(self) -> None:
        self.choose_files()
        present = self.shown if FIRST in self.allowed else self.shown - set(LIVE)
        self.pages = [page for page in self.menu if page.source in present]
        self.handed_in = [p for p in self.pages if p.is_chapter and not p.site_only]
        self.report = self.standalone(self.handed_in)
        singles = ((page, self.standalone([page])) for page in self.pages)
        self.singles = {page: one for page, one in singles if one.is_portable}

    def choose_files(self) -> None:
        """Decide which go in. Nothing else is read."""
        sources = (page.source for page in self.menu)
        pages = self.permitted(project.files_in(self.root, *project.LAYOUT, *sources))
        pages -= private(self.root, project.files_in(self.root, "style"))
        ran = [chapter for chapter in self.chapters.values() if chapter.source in pages]
        links = [linked_from_page(self.root, p) for p in pages if p.endswith(".qmd")]
        self.linked = set().union(*links, *(chapter.linked for chapter in ran))
        every = self.chapters.values()
        self.opened = {name for c in every for name in (*c.data, *c.sources.values())}
        self.written = {name for chapter in every for name in chapter.written}
        may_leak = self.is_public and self.opened != self.permitted(self.opened)
        # Any file might then be a copy of a private one, whenever it was made.
        linked = {n for n in self.linked if not may_leak or FOR_DISPLAY.match(n)}
        declared = pages | linked | project.resources(self.root)
        copies = {n for c in every for n in c.derived if may_leak} - declared
        self.shown = self.permitted(declared)  # what Quarto is given
        taken = (c.code - copies if self.is_public else c.code | c.data for c in ran)
        self.allowed = self.permitted(self.shown.union(*taken))  # and a notebook
        tables = {n for c in ran for n in c.sources.values()} - copies
        self.tables = self.permitted({n for n in tables if (self.root / n).is_file()})

    def permitted(self, names: set[str]) -> set[str]:
        names = {name for name in names if not is_hidden(self.root, name)}
        return names - private(self.root, names) if self.is_public else names

    def standalone(self, pages: Sequence[Page]) -> Standalone:
        ran = [self.chapters[p.source] for p in pages if p.source in self.chapters]
        return Standalone(self.root, ran, self.allowed, self.tables)

    def saved_meanwhile(self) -> set[str]:
        """What the user has changed since the run began."""
        names = (self.allowed | self.tables | {"_quarto.yml"}) - self.written
        names -= self.linked - self.opened  # which were read after the run
        times = {name: (self.root / name).stat().st_mtime for name in names}
        saved = {name for name in names if BEGAN < times[name] <= time.time()}
        # A file's clock may be wrong, and these are about to be written over.
        return saved | {n for n, c in self.chapters.items() if c.run.is_stale()}

    def contents(self, names: set[str]) -> dict[str, bytes]:
        """Chapters as they have just run, and other files as they are saved."""
        files = project.contents(self.root, filter(is_inside, names))
        for name in names & set(self.chapters):
            files[name] = as_bytes(self.chapters[name].to_store())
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
        front = "# " + "\n\n".join(map(literal, lines))
        findings = (self.scratch / "report" / "findings.md").read_text("utf-8")
        rendered = project.contents(self.scratch / "report", DOCUMENTS)
        return rendered | {REPORT: self.report.notebook(f"{front}\n\n{findings}")}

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
        # The downloads, for style/shortcodes.lua.
        singles = [one.offer(p.text, p.download) for p, one in self.singles.items()]
        report = self.report.offer(listed(p.text for p in self.handed_in), REPORT)
        offers = json.dumps({"report": report, "chapters": singles})
        added = {"_quarto.yml": yaml.safe_dump(config), "downloads.json": offers}
        added |= {f"{page.name}.qmd": "\n" for page in self.pages if page.is_chapter}
        # Quarto warns of a link to a notebook that is missing. They are made later.
        added |= {f"downloads/{offer['file']}": "" for offer in (report, *singles)}
        project.lay_out(self.contents(self.shown) | added, self.scratch / "site")
        return {self.scratch / "site": []}

    def rendered(self) -> dict[str, bytes]:
        folder = self.scratch / "site" / "_site"
        return project.contents(folder, project.files_in(folder, "."))

    def site(self) -> dict[str, bytes]:
        files = self.rendered()
        singles = {page.download: one.notebook() for page, one in self.singles.items()}
        for name, content in (singles | self.documents()).items():
            files[f"downloads/{name}"] = content
            if name not in DOCUMENTS:  # a page on a disk can load only scripts
                arguments = ", ".join(map(json.dumps, [name, content.decode()]))
                files[f"downloads/{name}.js"] = f"saveDownload({arguments});".encode()
        if not any(page.source in LIVE for page in self.pages):
            return files
        from byhand import live  # here, since it brings Matplotlib and scikit-learn

        # The live pages open on the chapter's data only if that is published.
        whole = (page.source for page, one in self.singles.items() if not one.lacking)
        opening = self.chapters[FIRST].opening if FIRST in whole else None
        project.lay_out(self.contents(self.allowed), folder := self.scratch / "live")
        return files | live.assets(folder, live.Opening(**opening) if opening else None)

    def hand_in(self) -> dict[str, bytes]:
        files = self.contents(self.allowed | self.tables | project.tools(self.root))
        for name in set(files) - set(self.chapters):
            files[name] = without_results(name, files[name])
        zipped = project.zipped(files, filter(is_inside, self.written), "project/")
        return self.documents() | {"project.zip": zipped}
