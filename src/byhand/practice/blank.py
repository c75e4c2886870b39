"""Turns a project into an assignment: its core chapters, less the nine functions."""

import re
from collections.abc import Iterator, Mapping
from fnmatch import fnmatch
from pathlib import Path

import nbformat
import yaml
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell

from byhand.practice.exercises import EXERCISES
from byhand.prose import POINTER

CORE = "kmeans", "choosing_k", "knn", "iris"
# These show our code or its results.
LEFT_OUT = "*.ipynb file/* live.qmd practice.qmd src/byhand/live/static/* docs/live.* benchmarks/*"
MENU = r"(?m)^chapter-menu:.*\n((#.*\n|\r?\n)*[ -].*\n?)*"
FOLDED = {"jupyter": {"source_hidden": True}}
SEE_HINT = "  # README.md has a hint"


def imports(chapter: str) -> str:
    """An answer may call earlier ones and their helpers, as on the practice page."""
    head = "#| echo: false\nfrom byhand import chapters, practice\n"
    stars = (f"from {name} import *" for name in CORE[: CORE.index(chapter)])
    return "\n".join([head, "chapters.allow_imports()", *stars])


def blank_cells(notebook: NotebookNode, chapter: str) -> Iterator[NotebookNode]:
    own = {name: e for name, e in EXERCISES.items() if e.chapter == chapter}
    for cell in notebook.cells:
        name = next((n for n in own if re.search(rf"(?m)^def {n}\(", cell.source)), "")
        if cell.cell_type != "code":
            if source := POINTER.sub("", cell.source):
                yield nbformat.from_dict(cell | {"source": source})
        elif name:
            task = f"**Write `{name}`.** {own[name].task}"
            yield new_markdown_cell(task, id=f"task-{name}")
            starter = own[name].starter.strip() + SEE_HINT
            yield new_code_cell(starter, id=f"answer-{name}")
            yield new_code_cell(f"practice.check({name})", id=f"check-{name}")
        else:
            yield new_code_cell(cell.source, id=cell.id, metadata=cell.metadata)
            if own and "parameters" in cell.metadata.get("tags", []):
                yield new_code_cell(imports(chapter), id="practice", metadata=FOLDED)


def cut_menu(config: str) -> str:
    """Only the menu is written anew, so that the file keeps its comments."""
    pages = "index", *(f"notebooks/{chapter}" for chapter in CORE)
    menu = [e for e in yaml.safe_load(config)["chapter-menu"] if e["page"] in pages]
    lines = yaml.safe_dump(menu, default_flow_style=None, sort_keys=False, width=200)
    return re.sub(MENU, lambda _: f"chapter-menu:\n{lines}", config)


def blank(files: Mapping[str, bytes]) -> dict[str, bytes]:
    """From the files of a project, by their relative names, those of a blank one."""
    kept = {
        name: content
        for name, content in files.items()
        if not any(fnmatch(name, pattern) for pattern in LEFT_OUT.split())
    }
    for chapter in CORE:
        if (name := f"notebooks/{chapter}.ipynb") in files:
            notebook = nbformat.reads(files[name].decode(), as_version=4)
            notebook.cells = list(blank_cells(notebook, chapter))
            notebook.metadata["blank"] = True
            kept[name] = f"{nbformat.writes(notebook)}\n".encode()
    kept["_quarto.yml"] = cut_menu(files["_quarto.yml"].decode()).encode()
    kept["file/README.md"] = b"The chapters write their pictures to this folder.\n"
    readme = Path(__file__).with_name("assignment.md").read_text("utf-8")
    hints = "".join(f"- **`{name}`.** {e.hint}\n" for name, e in EXERCISES.items())
    return kept | {"README.md": f"{readme}\n## Hints\n\n{hints}".encode()}
