"""What is made from executed notebooks: the site, and the files to hand in."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import nbformat

from byhand import live
from byhand.prose import listed, literal
from byhand.publish import alone, pages, project, quarto
from byhand.publish.cover import read_cover
from byhand.publish.menu import Page

DOCUMENTS = ("report.html", "report.pdf")
HAND_IN = (*DOCUMENTS, "report.ipynb", "project.zip")
LIVE, FIRST = ("live.qmd", "practice.qmd"), "notebooks/kmeans.ipynb"


def without_outputs(content: bytes) -> bytes:
    notebook = nbformat.reads(content.decode(), 4)
    for cell in (cell for cell in notebook.cells if cell.cell_type == "code"):
        cell.outputs, cell.execution_count = [], None
    return (nbformat.writes(notebook) + "\n").encode()


@dataclass
class Edition:
    """The report as made from some of the project's files: all, or the public ones."""

    folder: Path  # the project, after the run
    names: set[str]
    menu: Sequence[Page]
    chapters: dict[str, alone.Chapter]
    scratch: Path

    @cached_property
    def pages(self) -> list[Page]:
        present = self.names if FIRST in self.names else self.names - set(LIVE)
        return [page for page in self.menu if page.source in present]

    @cached_property
    def handed_in(self) -> list[Page]:
        return [page for page in self.pages if page.is_chapter and not page.site_only]

    @cached_property
    def files(self) -> dict[str, bytes]:
        """Those inside the project. Unlisted notebooks lose their results."""
        inside = (name for name in self.names if not name.startswith(".."))
        files = project.contents(self.folder, inside)
        imported = {n for n in files if n.endswith(".ipynb")} - set(self.chapters)
        return files | {name: without_outputs(files[name]) for name in imported}

    def notebook(self, shown: Sequence[Page], cover: str = "") -> alone.Alone:
        chapters = [self.chapters[page.source] for page in shown]
        return alone.compose(chapters, self.folder, self.names, cover)

    @cached_property
    def report(self) -> alone.Alone:
        cover = (
            read_cover(self.folder)
            if "cover.txt" in self.names
            else {"title": "Report"}
        )
        title, byline = cover.pop("title"), " · ".join(map(literal, cover.values()))
        return self.notebook(self.handed_in, f"# {literal(title)}\n\n{byline}".strip())

    def document_job(self) -> dict[Path, list[str]]:
        folder = self.scratch / "document"
        return {folder: pages.lay_out_document(self.files, self.handed_in, folder)}

    def rendered_hand_in(self) -> dict[str, bytes]:
        return project.contents(self.scratch / "document", DOCUMENTS) | {
            "report.ipynb": self.report.content,
            "project.zip": project.zipped(self.files),
        }

    def hand_in(self) -> dict[str, bytes]:
        quarto.render(self.document_job())
        return self.rendered_hand_in()

    def live_files(self) -> dict[str, bytes]:
        """What the live pages load. They open on the chapter's data if it is public."""
        if not any(page.source in LIVE for page in self.pages):
            return {}
        usage = self.chapters[FIRST].usage if FIRST in self.chapters else None
        opening = usage.opening if usage and usage.files <= self.names else None
        project.lay_out(self.files, self.scratch / "live")
        return live.assets(
            self.scratch / "live", live.Opening(**opening) if opening else None
        )

    def site(self) -> dict[str, bytes]:
        """Every file of the site, the hand-in among its downloads."""
        notebooks = {"report.ipynb": self.report}
        for page in (page for page in self.pages if page.is_chapter):
            single = self.notebook([page])
            if "the byhand package" in single.lacking:  # of use only in the project
                single = single._replace(content=self.files[page.source])
            notebooks[download_name(page)] = single
        downloads = {
            "holds": listed(page.text for page in self.handed_in),
            "needs": {name: listed(n.lacking) for name, n in notebooks.items()},
            "chapters": [
                page.entry() | {"file": download_name(page)}
                for page in self.pages
                if page.is_chapter
            ],
        }
        folder = self.scratch / "site"
        pages.lay_out_site(self.files, self.pages, downloads, folder)
        quarto.render({**self.document_job(), folder: []})
        site = project.contents(
            folder / "_site", project.files_in(folder / "_site", ".")
        )
        for name, notebook in notebooks.items():
            site[f"downloads/{name}"] = notebook.content
            site[f"downloads/{name}.js"] = as_script(name, notebook.content)
        hand_in = {f"downloads/{n}": c for n, c in self.rendered_hand_in().items()}
        return site | hand_in | self.live_files()


def download_name(page: Page) -> str:
    name = Path(page.source).name
    return f"chapter-{name}" if name in HAND_IN else name


def as_script(name: str, content: bytes) -> bytes:
    """For style/page.js: a page on a disk can load a script, but not fetch a file."""
    return f"saveDownload({json.dumps(name)}, {json.dumps(content.decode())});".encode()
