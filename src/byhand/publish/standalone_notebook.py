"""Chapters as one notebook that runs in an empty folder, with no byhand installed."""

import base64
import copy
import mimetypes
import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, filterfalse
from pathlib import Path

import nbformat
import pandas as pd
from nbformat import NotebookNode, v4

from byhand.outputs import digest
from byhand.prose import POINTER, listed, literal
from byhand.publish import project
from byhand.publish.privacy import is_absolute
from byhand.publish.usage import Usage, links

LARGEST_FILE = 50_000_000  # bytes. JupyterLab cannot open a much larger notebook.
KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}
# How JupyterLab, Colab, Quarto and nbconvert are each told to keep code out of sight.
FOLDED = {
    "jupyter": {"source_hidden": True},
    "cellView": "form",
    "code-fold": True,
    "transient": {"remove_source": True},
}
SETUP = """\
# Set-up: run this first. It unpacks these files into {home}/, and works there.
{holds}
import base64, io, os, sys, zipfile

if "{home}" not in os.getcwd():
    if not os.path.exists("{home}"):
        packed = io.BytesIO(base64.b64decode("{packed}"))
        zipfile.ZipFile(packed).extractall("{home}.part")
        os.rename("{home}.part", "{home}")
    os.chdir("{home}/{inner}notebooks")
    sys.path[:0] = [os.getcwd(), os.path.abspath("../src")]"""
EXPORT = """\
# Later chapters import from the cells above, so that your edits carry on.
from byhand.chapters import export

export({!r}, globals())"""
LACKS = "**This copy lacks {}.** If a cell needs it, add it to the `byhand-…` folder."
BEFORE_ADDRESS = r"""(\]\(<?|\]: |src=["']?)"""
PAGE_LINK = re.compile(r"\[([^][]*)\]\([^):]+\.(?:ipynb|qmd)\b[^)]*\)")


def as_bytes(notebook: NotebookNode) -> bytes:
    return (nbformat.writes(notebook) + "\n").encode()


def without_results(name: str, content: bytes, keep_text: bool = True) -> bytes:
    """Of a notebook that is not in the menu, the results go nowhere."""
    if not name.endswith(".ipynb"):
        return content
    notebook = nbformat.reads(content.decode(), 4)
    for position, cell in enumerate(notebook.cells):
        if cell.cell_type == "code":
            cell.outputs, cell.execution_count = [], None
        elif not keep_text:  # a blank keeps the numbers of the cells after it
            notebook.cells[position] = v4.new_markdown_cell(id=f"blank-{position}")
    return as_bytes(notebook)


def serialise(cells: list[NotebookNode]) -> bytes:
    """A notebook of these cells, with ids and execution counts as from one run."""
    for position, cell in enumerate(cells):
        cell.id = f"cell-{position}"
    for count, cell in enumerate((c for c in cells if c.cell_type == "code"), 1):
        for holder in (h for h in (cell, *cell.outputs) if "execution_count" in h):
            holder.execution_count = count
    metadata = {"kernelspec": KERNEL, "language_info": {"name": "python"}}
    return as_bytes(v4.new_notebook(cells=cells, metadata=metadata))


@dataclass
class Standalone:
    """Some chapters, with as much of what they use as may be carried."""

    root: Path
    chapters: Sequence[Usage]
    allowed: set[str]
    tables: set[str]  # the files whose columns are allowed

    def __post_init__(self) -> None:
        self.files, self.written, self.lacking = set[str](), set[str](), set[str]()
        for chapter in self.chapters:
            wanted = (chapter.code | chapter.data) - self.written
            large = {n for n in wanted if (self.root / n).stat().st_size > LARGEST_FILE}
            self.files |= set(filterfalse(is_absolute, wanted & self.allowed)) - large
            self.written |= chapter.written
            tables = set(chapter.sources.values()) - self.tables - self.written
            self.lacking |= (wanted | tables) - self.files
        self.lacks = listed(map(literal, sorted(self.lacking)))
        self.package = {name for chapter in self.chapters for name in chapter.package}
        # The compiled estimators need one certain version of Numba.
        self.is_portable = (
            self.chapters and "estimators/__init__.py" not in self.package
        )

    def offer(self, text: str, file: str) -> dict[str, str]:
        pages = " ".join(c.source.removesuffix(".ipynb") for c in self.chapters)
        return {"text": literal(text), "page": pages, "file": file, "lacks": self.lacks}

    def extracts(self) -> Iterator[tuple[str, str, pd.DataFrame]]:
        """Each extract's name, the file that it stands for, and the columns in use."""
        sources = {e: name for c in self.chapters for e, name in c.sources.items()}
        for extract in (e for e in sources if sources[e] in self.tables):
            parts = (c.columns.get(extract, {}).items() for c in self.chapters)
            yield extract, sources[extract], pd.DataFrame(dict(chain(*parts)))

    def setup_cell(self) -> NotebookNode:
        """Its folder is named by a hash, so that it never meets an older copy."""
        own = project.contents(self.root, self.files)
        files = {n: without_results(n, own[n], keep_text=False) for n in own}
        for name, content in project.contents(project.PACKAGE, self.package).items():
            files[f"src/byhand/{name}"] = content
        holds = [*own, f"{len(self.package)} files of byhand"]
        for extract, source, frame in self.extracts():
            files[f"notebooks/{extract}"] = frame.to_csv(index=False).encode()
            holds.append(f"{frame.shape[1]} columns of {source}")
        room = list(filterfalse(is_absolute, self.written | self.lacking))
        # Deep enough for the files that lie outside the project.
        inner = "project/" * max([0, *(name.count("../") for name in (*own, *room))])
        archive = project.zipped(files, [*room, "notebooks/any"], inner)
        lines = textwrap.wrap(", ".join(holds), 84, max_lines=12)
        code = SETUP.format(
            home=f"byhand-{digest(archive)[:8]}",
            holds="\n".join(f"#   {line}" for line in lines),
            packed=base64.b64encode(archive).decode(),
            inner=inner,
        )
        return v4.new_code_cell(code, metadata=FOLDED)

    def self_contained(self, text: str, chapter: Usage) -> str:
        """Images go inside, and links to other pages become text."""
        for address, name in links(self.root, "notebooks", text, "img[src]").items():
            if name in self.allowed:
                encoded = base64.b64encode((self.root / name).read_bytes()).decode()
                url = f"data:{mimetypes.guess_type(name)[0]};base64,{encoded}"
                text = re.sub(BEFORE_ADDRESS + re.escape(address), rf"\1{url}", text)
        is_own = "supplied_by" not in chapter.notebook.metadata
        return PAGE_LINK.sub(r"\1", text if is_own else POINTER.sub("", text))

    def cells(self) -> Iterator[NotebookNode]:
        for position, chapter in enumerate(self.chapters, 1):
            for cell in copy.deepcopy(chapter.notebook.cells):
                if cell.cell_type == "markdown":
                    cell.source = self.self_contained(cell.source, chapter)
                for shown in (o.get("data", {}) for o in cell.get("outputs", [])):
                    if text := shown.get("text/markdown"):
                        shown["text/markdown"] = self.self_contained(text, chapter)
                if cell.source.strip():
                    yield cell
            later = (c for c in self.chapters[position:] if "chapters.py" in c.package)
            if any(chapter.source in other.code for other in later):
                code = EXPORT.format(Path(chapter.source).stem)
                yield v4.new_code_cell(code, metadata=FOLDED)

    def notebook(self, front: str = "") -> bytes:
        """The executed chapters, with the set-up cell before their first code."""
        texts = filter(None, [front, self.lacks and LACKS.format(self.lacks)])
        cells = [*map(v4.new_markdown_cell, texts), *self.cells()]
        code = (i for i, cell in enumerate(cells) if cell.cell_type == "code")
        cells.insert(next(code, len(cells)), self.setup_cell())
        return serialise(cells)
