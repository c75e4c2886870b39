"""The files of the site: its pages, its downloads and the live pages' scripts."""

import json
import re
from collections.abc import Sequence

import yaml

from byhand.outputs import content_of
from byhand.prose import listed
from byhand.publish import project
from byhand.publish.build import DOCUMENTS, REPORT, Build
from byhand.publish.config import Page, read_config
from byhand.publish.extras import LIVE_PAGES
from byhand.publish.quarto import Job

KMEANS = "notebooks/kmeans.ipynb"  # The live pages run this chapter's code.


def as_pattern(name: str) -> str:
    """Write a file's name for a list in which Quarto reads each entry as a glob.

    A character that means something in a glob becomes `?`, which matches any one.
    """
    return re.sub(r"[][*{}()!|\\]", "?", name)


def as_download(name: str, content: bytes) -> dict[str, bytes]:
    """Return the files of the site that offer one download."""
    files = {f"downloads/{name}": content}
    if name.endswith(".ipynb"):
        # A page that is opened from a disk can load nothing but scripts.
        arguments = f"{json.dumps(name)}, {json.dumps(content.decode())}"
        files[f"downloads/{name}.js"] = f"saveDownload({arguments});".encode()
    return files


class Website:
    """The site, as made from a build of what may be published."""

    def __init__(self, build: Build) -> None:
        self.build = build
        self.folder = build.scratch / "site"
        self.pages = build.pages
        if KMEANS not in build.allowed:
            self.pages = [page for page in self.pages if page.source not in LIVE_PAGES]
        self.downloads = {}
        for page in self.pages:
            notebook = build.standalone([page])
            if notebook.is_portable:
                self.downloads[page] = notebook

    def job(self, only: Sequence[str] = ()) -> Job:
        """Lay out the site for Quarto to render all its pages, or only some."""
        files: dict[str, bytes | str] = dict(self.build.for_quarto())
        files["_quarto.yml"] = self.quarto_config(only)
        files |= self.offers()
        for page in self.pages:
            if page.is_chapter:  # It starts as an empty page, which the filters fill.
                files[f"{page.name}.qmd"] = "\n"
        project.lay_out(files, self.folder)
        return Job(self.folder, [])

    def quarto_config(self, only: Sequence[str]) -> str:
        """Rewrite _quarto.yml, so that it names nothing that may not be published."""
        names = only or sorted({"index", *(page.name for page in self.pages)})
        config = read_config(self.build.root)
        config["chapter-menu"] = [page.entry() for page in self.pages]
        resources = sorted(self.build.inventory.resources & self.build.allowed)
        config["project"] = {
            "type": "website",
            "render": [as_pattern(f"{name}.qmd") for name in names],
            "resources": [as_pattern(name) for name in resources],
        }
        return yaml.safe_dump(config)

    def offers(self) -> dict[str, str]:
        """Describe the downloads, for the filters that link to them."""
        titles = listed(page.text for page in self.build.handed_in)
        report = self.build.report.offer(titles, REPORT)
        chapters = [
            notebook.offer(page.text, page.download)
            for page, notebook in self.downloads.items()
        ]
        files = {"downloads.json": json.dumps({"report": report, "chapters": chapters})}
        # Quarto warns of a link to a missing notebook, so empty files stand in for now.
        for offer in (report, *chapters):
            files[f"downloads/{offer['file']}"] = ""
        return files

    def rendered(self) -> dict[str, bytes]:
        """Read what Quarto has made of the `job`."""
        folder = self.folder / "_site"
        # Quarto writes an index for its own search, which the pages do not use.
        return project.contents(folder, project.files_in(folder, ".") - {"search.json"})

    def files(self) -> dict[str, bytes]:
        """Collect the whole site, once Quarto has rendered it and the documents."""
        return self.rendered() | self.download_files() | self.live_files()

    def files_of(self, page: Page) -> dict[str, bytes]:
        """Collect one chapter's page and download, once Quarto has rendered it."""
        # Quarto also writes stand-ins for the front page and the downloads.
        files = {
            name: content
            for name, content in self.rendered().items()
            if name != "index.html" and not name.startswith("downloads/")
        }
        if page in self.downloads:
            files |= as_download(page.download, self.downloads[page].notebook())
        return files

    def outdated_by(self, page: Page, files: dict[str, bytes]) -> list[str]:
        """Name the downloads on the site that show an earlier state of a chapter.

        They may hold an output that its page now hides.
        """
        site = self.build.root / "_site"
        name = f"downloads/{page.download}"
        if name not in files:  # A chapter with no download is judged by its page.
            name = f"{page.name}.html"
        if page.site_only or content_of(site / name) == files[name]:
            return []
        whole_report = [*DOCUMENTS, REPORT, f"{REPORT}.js"]
        downloads = [f"downloads/{file}" for file in whole_report]
        return [download for download in downloads if (site / download).exists()]

    def download_files(self) -> dict[str, bytes]:
        """Compose the contents of downloads/."""
        files: dict[str, bytes] = {}
        for name, content in self.build.documents().items():
            files |= as_download(name, content)
        for page, notebook in self.downloads.items():
            files |= as_download(page.download, notebook.notebook())
        return files

    def live_files(self) -> dict[str, bytes]:
        """Collect what the live pages load, if the menu lists one."""
        if not any(page.source in LIVE_PAGES for page in self.pages):
            return {}
        from byhand import live  # It is an extra, which a project may lack.

        # The live pages open on the chapter's data only if all of that is published.
        opening = None
        for page, notebook in self.downloads.items():
            points = self.build.chapters[page.source].opening
            if page.source == KMEANS and points and not notebook.lacking:
                opening = live.Opening(**points)
        folder = self.build.scratch / "live"
        project.lay_out(self.build.contents(self.build.allowed), folder)
        return live.assets(folder, opening)
