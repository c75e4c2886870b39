"""The files that a page uses: those that its cells open, and that its text links to."""

import os
import re
import site
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from bs4 import BeautifulSoup
from markdown_it import MarkdownIt
from nbformat import NotebookNode, from_dict

from byhand.publish.execute import Run
from byhand.publish.privacy import is_inside, name_of
from byhand.publish.project import PACKAGE, files_in

MARKDOWN = MarkdownIt().enable("table")
MARKDOWN.normalizeLink = str  # type: ignore[assignment]  # keep addresses as typed
INSTALLED = [sys.prefix, sys.base_prefix, site.getusersitepackages(), str(PACKAGE)]
INSTALLED += map(sysconfig.get_path, ("stdlib", "purelib", "platlib"))


class Usage:
    """An executed notebook, and the names of the files that it uses."""

    def __init__(self, root: Path, run: Run) -> None:
        self.root, self.run, self.notebook = root, run, run.notebook
        self.source = name_of(root, run.path)
        code = (cell for cell in run.notebook.cells if cell.cell_type == "code")
        self.typed = "\n".join(cell.source for cell in code)
        self.written = self.own("written")
        # A cell may write a table once only. It is no less a copy at the next run.
        self.derived = self.written.union(run.notebook.metadata.get("has_written", []))
        read = {name for name in self.own("read") if (root / name).is_file()}
        self.code = {n for n in read if n.endswith((".py", ".ipynb")) and is_inside(n)}
        self.data = read - self.code
        # From `read_columns`, by the name of each extract: its file, and its values.
        self.sources = {
            e: name_of(root, Path(p)) for e, p in run.seen["sources"].items()
        }
        self.columns = run.seen["columns"]
        ours = (p for p in map(Path, run.seen["read"]) if p.is_relative_to(PACKAGE))
        self.package = {name_of(PACKAGE, path) for path in ours}
        self.opening = run.seen["opening"]  # its points, for the live pages
        self.linked = {
            n for text in self.texts() for n in linked(root, "notebooks", text)
        }

    def to_store(self) -> NotebookNode:
        """The notebook, with a note for later runs of what it has written."""
        kept = sorted(n for n in self.derived if is_inside(n) and n[:5] != "file/")
        metadata = self.notebook.metadata | ({"has_written": kept} if kept else {})
        return from_dict(self.notebook | {"metadata": metadata})

    def own(self, kind: str) -> set[str]:
        """The user's files among those of a kind that watch.py reports.

        Libraries may lie inside the project. They open fonts and settings everywhere,
        but not by relative paths, and no cell names those.
        """
        libraries = [f for f in INSTALLED if not self.root.is_relative_to(f)]
        relative = set(map(Path, self.run.seen["relative"]))
        return {
            name
            for path in map(Path, self.run.seen[kind])
            if not any(map(path.is_relative_to, libraries))
            if is_inside(name := name_of(self.root, path))
            or path in relative
            or re.search(rf"[/\\'\"]{re.escape(path.name)}['\"]", self.typed)
        }

    def texts(self) -> Iterator[str]:
        for cell in self.notebook.cells:
            if cell.cell_type == "markdown":
                yield cell.source
            for shown in (output.get("data", {}) for output in cell.get("outputs", [])):
                yield shown.get("text/html") or shown.get("text/markdown", "")


def links(root: Path, folder: str, text: str, tags: str) -> dict[str, str]:
    """The files that these tags lead to in some Markdown, by their addresses there."""
    soup, found = BeautifulSoup(MARKDOWN.render(text), "html.parser"), {}
    for tag in soup.select(tags):
        address = str(tag.get("src") or tag.get("href"))
        path = root / folder / unquote(re.sub("[#?].*", "", address))
        if os.path.isfile(path):  # noqa: PTH113, calm about a whole data URL
            found[address] = name_of(root, Path(os.path.normpath(path)))
    return found


def linked(root: Path, folder: str, text: str) -> set[str]:
    """What it shows or links to. That publishes no page: only the menu does."""
    names = links(root, folder, text, "[src], a[href]").values()
    found = {name for name in names if not name.endswith((".ipynb", ".qmd"))}
    players = (re.sub(r"^(file/.*\.)\w+$", r"\1json", name) for name in found)
    return found | {name for name in players if (root / name).is_file()}


def linked_from_page(root: Path, page: str) -> set[str]:
    text = (root / page).read_text("utf-8-sig")
    included = files_in(root, *re.findall(r"\{\{< include (\S+) >\}\}", text))
    found = linked(root, ".", re.sub(r"(?s)```\{=html\}(.*?)```", r"\1", text))
    return found.union(included, *(linked_from_page(root, name) for name in included))
