"""Chapters as one notebook that runs in an empty folder, with no byhand installed."""

import base64
import copy
import mimetypes
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

import nbformat
import pandas as pd
from nbformat import NotebookNode, v4

from byhand import definitions
from byhand.definitions import Definition
from byhand.publish import outputs, project
from byhand.publish.borrowed import HERE, Borrowed, imports
from byhand.publish.usage import Usage

FOLDED = """\
#| code-fold: true
#| code-summary: "The data and helper code that this notebook carries"
"""
POINTER = re.compile(r"(?m)^> .*\]\([^):]+\.(ipynb|qmd)\b.*\n*")
PAGE_LINK = re.compile(r"\[([^][]*)\]\([^):]+\.(?:ipynb|qmd)\b[^)]*\)")
IMAGE = re.compile(r"(!\[[^]]*\]\()([^):]+)\)")


class Chapter(NamedTuple):
    name: str  # within the project
    notebook: NotebookNode
    usage: Usage

    def code(self) -> list[Definition]:
        cells = (c.source for c in self.notebook.cells if c.cell_type == "code")
        return [d for cell in cells for d in definitions.statements(cell, self.name)]


class Alone(NamedTuple):
    content: bytes
    lacking: list[str]  # what it needs and could not carry


def defined_in_place(chapters: Sequence[Chapter], borrowed: Borrowed) -> set[str]:
    """The chapters whose importers can use the cells above, so that edits carry on.

    That takes a chapter which comes first, and none between that reuses its names.
    """
    code = {Path(chapter.name).stem: chapter.code() for chapter in chapters}
    order = list(code)
    shared = set(code) & set(borrowed.code)
    for module in sorted(shared):
        at = order.index(module)
        for user, statements in enumerate(code.values()):
            names = [name for source, name in imports(statements) if source == module]
            needed = definitions.needed(borrowed.code[module], names)
            own = {n for d in needed if not is_import(d) for n in d.binds}
            later = (d for name in order[at + 1 : user + 1] for d in code[name])
            reused = any(own & d.binds and not is_import(d) for d in later)
            if names and (user < at or reused or "*" in names):
                shared.discard(module)
    # A carried copy is made before any cell has run, so it cannot import from those.
    carried = [borrowed.code[m] for m in borrowed.code if m not in shared]
    early = {module for statements in carried for module, _ in imports(statements)}
    return set() if early & shared else shared


def is_import(statement: Definition) -> bool:
    return isinstance(statement.node, definitions.IMPORTS)


def data_files(chapters: Sequence[Chapter], folder: Path) -> dict[str, bytes]:
    """The files that cells read: of a table, only the columns in use."""
    tables: dict[str, pd.DataFrame] = {}
    for name, frame in (item for c in chapters for item in c.usage.tables.items()):
        tables[name] = tables.get(name, frame).assign(**frame)
    files = {
        n: t.to_csv(index=False, lineterminator="\n").encode()
        for n, t in tables.items()
    }
    whole = {name for chapter in chapters for name in chapter.usage.read}
    return files | project.contents(folder, (n for n in whole if not is_code(n)))


def is_code(name: str) -> bool:
    return name.startswith("notebooks/") and name.endswith((".py", ".ipynb"))


def is_text(content: bytes) -> bool:
    return content.decode(errors="replace").encode() == content and b"\0" not in content


def quoted(text: str) -> str:
    """A Python literal that shows the text's lines as they are."""
    text = text.replace("\\", "\\\\").replace('"', r"\"").replace("\r", r"\r")
    return '"""\\\n' + text.replace("{{<", r"{\x7b<") + '"""'  # no Quarto shortcode


def new_place(home: str, name: str) -> str:
    """Where a file is unpacked. One from outside the project keeps only its name."""
    return f"{home}/{Path(name).name if name.startswith('..') else name}"


def rehomed(code: str, home: str, names: Mapping[str, str]) -> str:
    """The code, with its paths to the project's files leading into `home`."""
    places = {typed: new_place(home, name) for typed, name in names.items()}
    for name in names.values():  # for paths that are put together, as in an f-string
        if "/" in name and not name.startswith(".."):
            places[f"../{name.split('/')[0]}/"] = f"{home}/{name.split('/')[0]}/"
    starts = "|".join(map(re.escape, sorted(places, key=len, reverse=True)))
    pattern = rf"""(?<=["'])(?:{starts})(?:(?<=/)|(?=["']))"""
    return re.sub(pattern, lambda match: places[match[0]], code) if places else code


def self_contained(markdown: str, folder: Path, allowed: Collection[str]) -> str:
    """Images go inside, and links to other pages become text."""

    def embed(match: re.Match[str]) -> str:
        name = project.within(folder, folder / "notebooks" / unquote(match[2]))
        if name not in allowed:
            return match[0]
        encoded = base64.b64encode((folder / name).read_bytes()).decode()
        return f"{match[1]}data:{mimetypes.guess_type(name)[0]};base64,{encoded})"

    return IMAGE.sub(embed, PAGE_LINK.sub(r"\1", POINTER.sub("", markdown)))


def portable_cells(
    chapter: Chapter, folder: Path, allowed: Collection[str]
) -> Iterator[NotebookNode]:
    for cell in copy.deepcopy(chapter.notebook.cells):
        if cell.cell_type == "markdown":
            cell.source = self_contained(cell.source, folder, allowed)
        for shown in (o.data for o in cell.get("outputs", []) if "data" in o):
            if text := shown.get("text/markdown"):
                shown["text/markdown"] = self_contained(text, folder, allowed)
        if cell.source.strip():
            yield cell


def luggage(
    home: str, modules: Iterable[str], files: Mapping[str, bytes], made: set[str]
) -> NotebookNode:
    """The folded cell: code, folders for the files that cells make, and data."""
    folders = {new_place(home, name).rpartition("/")[0] for name in made}
    blocks = [
        FOLDED + (HERE / "carried.py").read_text("utf-8").strip(),
        *modules,
        *(f"Path({f!r}).mkdir(parents=True, exist_ok=True)" for f in sorted(folders)),
        *(
            f"unpack({new_place(home, n)!r}, {quoted(c.decode())})"
            for n, c in files.items()
        ),
    ]
    hidden = {"jupyter": {"source_hidden": True}, "cellView": "form"}
    return v4.new_code_cell("\n\n\n".join(blocks), metadata=hidden)


def bound(cells: list[NotebookNode]) -> bytes:
    """A notebook of these cells, with ids and execution counts as from one run."""
    for position, cell in enumerate(cells):
        cell.id = f"cell-{position}"
    for count, cell in enumerate((c for c in cells if c.cell_type == "code"), 1):
        for holder in (cell, *cell.outputs):
            if "execution_count" in holder:
                holder.execution_count = count
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    metadata = {"kernelspec": kernel, "language_info": {"name": "python"}}
    return (
        nbformat.writes(v4.new_notebook(cells=cells, metadata=metadata)) + "\n"
    ).encode()


def compose(
    chapters: Sequence[Chapter], folder: Path, allowed: Collection[str], cover: str = ""
) -> Alone:
    """The executed chapters, after one folded cell with all that they depend on.

    Only `allowed` files go in. Data is unpacked into a folder that is named by its
    hash, so that it neither overwrites a file nor meets an older copy.
    """
    code = {name for c in chapters for name in c.usage.files if is_code(name)}
    borrowed = Borrowed(folder, code & set(allowed))
    for wanted in (pair for chapter in chapters for pair in imports(chapter.code())):
        borrowed.add(*wanted)
    data = data_files(chapters, folder)
    files = {n: c for n, c in data.items() if n in allowed and is_text(c)}
    lacking = (set(data) - set(files)) | (code - set(allowed))

    home = f"byhand-{outputs.digest(b''.join(files.values()))[:8]}"
    names = {
        t: n
        for c in chapters
        for t, n in c.usage.names.items()
        if n not in code | lacking
    }
    adapt = partial(rehomed, home=home, names=names)
    modules = borrowed.blocks(defined_in_place(chapters, borrowed), adapt)
    made = {name for chapter in chapters for name in chapter.usage.written}

    cells = [v4.new_markdown_cell(cover)] if cover else []
    cells += [cell for c in chapters for cell in portable_cells(c, folder, allowed)]
    places = [i for i, cell in enumerate(cells) if cell.cell_type == "code"]
    for place in places:
        cells[place].source = adapt(cells[place].source)
    cells.insert(min(places, default=len(cells)), luggage(home, modules, files, made))
    return Alone(bound(cells), sorted(lacking | borrowed.lacking))
