"""Chapters as one notebook that runs in an empty folder, with no byhand installed."""

import base64
import copy
import csv
import io
import mimetypes
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import nbformat
from nbformat import NotebookNode, v4

from byhand.prose import POINTER, listed, literal
from byhand.publish import project
from byhand.publish.cell_outputs import as_shown, label_of
from byhand.publish.links import links
from byhand.publish.privacy import is_absolute
from byhand.publish.setup_cell import FOLDED, PACKAGE_FILES, setup_cell
from byhand.publish.usage import Usage

LARGEST_FILE = 50_000_000  # In bytes. JupyterLab cannot open a much larger notebook.
KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}
EXPORT = """\
# Later chapters import from the cells above, so that your edits carry on.
from byhand.chapters import export

export({!r}, globals())"""
LACKS = "**This copy lacks {}.** If a cell needs it, put it beside this notebook."
BEFORE_ADDRESS = r"""(\]\(<?|\]: |src=["']?)"""
PAGE_LINK = re.compile(r"\[([^][]*)\]\([^):]+\.(?:ipynb|qmd)\b[^)]*\)")


def as_bytes(notebook: NotebookNode) -> bytes:
    """Write a notebook as Jupyter saves it."""
    return (nbformat.writes(notebook) + "\n").encode()


def without_results(name: str, content: bytes, keep_text: bool = True) -> bytes:
    """Clear the outputs of a notebook that goes along only for its code.

    Any other kind of file is returned as it is.
    """
    if not name.endswith(".ipynb"):
        return content
    notebook = nbformat.reads(content.decode(), 4)
    notebook.metadata.pop("widgets", None)  # JupyterLab may store their outputs here.
    for position, cell in enumerate(notebook.cells):
        if cell.cell_type == "code":
            cell.outputs = []
            cell.execution_count = None
        elif not keep_text:  # An empty cell keeps the numbers of the cells after it.
            notebook.cells[position] = v4.new_markdown_cell(id=f"blank-{position}")
    return as_bytes(notebook)


def serialise(cells: list[NotebookNode]) -> bytes:
    """Write a notebook of these cells, with ids and counts as from one run."""
    count = 0
    for position, cell in enumerate(cells):
        cell.id = f"cell-{position}"
        if cell.cell_type == "code":
            count += 1
            cell.execution_count = count
            for output in cell.outputs:
                if "execution_count" in output:
                    output.execution_count = count
    metadata = {"kernelspec": KERNEL, "language_info": {"name": "python"}}
    return as_bytes(v4.new_notebook(cells=cells, metadata=metadata))


def as_csv(columns: dict[str, list[object]]) -> bytes:
    """Write columns as a CSV file, with an empty cell for each missing value."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(columns)
    for row in zip(*columns.values(), strict=True):
        # NaN is the only value that does not equal itself.
        writer.writerow([value if value == value else None for value in row])
    return text.getvalue().encode()


class Standalone:
    """Some chapters, with as much of what they use as is allowed."""

    def __init__(
        self,
        root: Path,
        chapters: Sequence[Usage],
        allowed: set[str],
        added: set[str],
        is_public: bool,
    ) -> None:
        """`added` names more files to carry. A public one lacks the hidden outputs."""
        self.root = root
        self.chapters = chapters
        self.allowed = allowed
        self.is_public = is_public
        self.written: set[str] = set()
        self.package = set(PACKAGE_FILES)
        wanted = set(added)
        tables = set()
        for chapter in chapters:
            # What an earlier chapter writes will be there when it is needed.
            wanted |= (chapter.code | chapter.data) - self.written
            self.written |= chapter.written
            tables |= set(chapter.tables.values()) - self.written
            self.package |= chapter.package
        if "dataset.py" in self.package:  # The reader's own table may be of any kind.
            self.package |= project.files_in(project.PACKAGE, "tables")
        self.files = set(filter(self.can_carry, wanted))
        self.lacking = (wanted - self.files) | (tables - allowed)

    def can_carry(self, name: str) -> bool:
        """Tell whether a file may go into the set-up cell, and fits there."""
        if name not in self.allowed or is_absolute(name):
            return False
        return (self.root / name).stat().st_size <= LARGEST_FILE

    @property
    def is_portable(self) -> bool:
        """Whether it is fit to download. The estimators need a certain Numba."""
        return bool(self.chapters) and "estimators/__init__.py" not in self.package

    @property
    def lacks(self) -> str:
        """The files that it needs and does not carry, as Markdown."""
        return listed(literal(name) for name in sorted(self.lacking))

    def offer(self, text: str, file: str) -> dict[str, str]:
        """Describe it as a download, for the filters that link to it."""
        pages = " ".join(c.source.removesuffix(".ipynb") for c in self.chapters)
        return {"text": literal(text), "page": pages, "file": file, "lacks": self.lacks}

    def extracts(self) -> Iterator[tuple[str, str, dict[str, list[object]]]]:
        """Yield each extract's name, the table that it stands for, and its columns."""
        tables = {}
        columns: dict[str, dict[str, list[object]]] = {}
        for chapter in self.chapters:
            tables.update(chapter.tables)
            for extract, values in chapter.columns.items():
                columns.setdefault(extract, {}).update(values)
        for extract, table in tables.items():
            if table in self.allowed:
                yield extract, table, columns[extract]

    def setup(self) -> NotebookNode:
        """Pack the user's files, the extracts and the parts of byhand in use."""
        files = {}
        for name, content in project.contents(self.root, self.files).items():
            files[name] = without_results(name, content, keep_text=False)
        descriptions = [*files, f"{len(self.package)} files of byhand"]
        for name, content in project.contents(project.PACKAGE, self.package).items():
            files[f"src/byhand/{name}"] = content
        for extract, table, columns in self.extracts():
            files[f"notebooks/{extract}"] = as_csv(columns)
            descriptions.append(f"{len(columns)} columns of {table}")
        return setup_cell(files, descriptions, self.written, self.lacking)

    def self_contained(self, text: str, chapter: Usage) -> str:
        """Put the images of some Markdown inside it, and make links to pages text."""
        for address, name in links(self.root, "notebooks", text, "img[src]").items():
            if name in self.allowed:
                encoded = base64.b64encode((self.root / name).read_bytes()).decode()
                url = f"data:{mimetypes.guess_type(name)[0]};base64,{encoded}"
                text = re.sub(BEFORE_ADDRESS + re.escape(address), rf"\1{url}", text)
        if "supplied_by" in chapter.notebook.metadata:
            text = POINTER.sub("", text)
        return PAGE_LINK.sub(r"\1", text)

    def adapted(self, original: NotebookNode, chapter: Usage) -> NotebookNode:
        """Copy a cell, so that it refers to nothing outside this notebook."""
        cell = copy.deepcopy(original)
        if cell.cell_type == "markdown":
            cell.source = self.self_contained(cell.source, chapter)
        if cell.cell_type == "code" and self.is_public:
            cell.outputs = as_shown(cell)
        for output in cell.get("outputs", []):
            text = output.get("data", {}).get("text/markdown")
            if text:
                output.data["text/markdown"] = self.self_contained(text, chapter)
        return cell

    def cells_of(self, chapter: Usage) -> Iterator[NotebookNode]:
        """Yield a chapter's cells, with an anchor before each that is linked to."""
        text = "\n".join(chapter.texts())
        for original in chapter.notebook.cells:
            label = label_of(original)
            if label and f"(#{label})" in text:  # Only Quarto knows `#| label`.
                yield v4.new_markdown_cell(f'<a id="{label}" name="{label}"></a>')
            cell = self.adapted(original, chapter)
            if cell.source.strip():
                yield cell

    def cells(self) -> Iterator[NotebookNode]:
        """Yield the chapters' cells, and those that let one import from another."""
        for position, chapter in enumerate(self.chapters):
            yield from self.cells_of(chapter)
            later = self.chapters[position + 1 :]
            if any(chapter.source in other.borrowed for other in later):
                code = EXPORT.format(Path(chapter.source).stem)
                yield v4.new_code_cell(code, metadata=FOLDED)

    def notebook(self, front: str = "", back: Sequence[NotebookNode] = ()) -> bytes:
        """Compose the notebook, with the set-up cell before its first code."""
        cells = []
        if front:
            cells.append(v4.new_markdown_cell(front))
        if self.lacking:
            cells.append(v4.new_markdown_cell(LACKS.format(self.lacks)))
        cells += self.cells()
        kinds = [cell.cell_type for cell in cells]
        first_code = kinds.index("code") if "code" in kinds else len(cells)
        cells.insert(first_code, self.setup())
        return serialise([*cells, *back])
