"""Lays out the files from which Quarto renders the site and the single document."""

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import nbformat
import yaml

from byhand.publish import project
from byhand.publish.menu import Page, read_config

TABLE = re.compile(r'(?s)<table[^>]* class="dataframe">.*?</table>')


def for_quarto(content: bytes) -> bytes:
    """With hidden cells that can be unfolded, and DataFrames that need no web."""
    notebook = nbformat.reads(content.decode(), 4)
    for cell in (cell for cell in notebook.cells if cell.cell_type == "code"):
        cell.source = re.sub(
            r"(?m)^#\| *echo: *false", "#| code-fold: true", cell.source
        )
        for shown in (output.data for output in cell.outputs if "data" in output):
            if found := TABLE.search(shown.get("text/html", "")):
                # As an HTML output, it would make Quarto fetch jQuery.
                del shown["text/html"]
                table = found[0].replace(' border="1"', "")
                shown["text/markdown"] = f"```{{=html}}\n{table}\n```"
    return nbformat.writes(notebook).encode()


def lay_out(files: Mapping[str, bytes], pages: Sequence[Page], folder: Path) -> None:
    shown = {p.source: for_quarto(files[p.source]) for p in pages if p.is_chapter}
    others = {n: c for n, c in files.items() if not n.endswith(".ipynb")}
    project.lay_out(others | shown, folder)
    config = read_config(folder)
    config["chapter-menu"] = [page.entry() for page in pages]
    config["project"]["render"] = sorted({"index.qmd", *(p.source for p in pages)})
    (folder / "_quarto.yml").write_text(yaml.safe_dump(config), "utf-8")


def lay_out_site(
    files: Mapping[str, bytes],
    pages: Sequence[Page],
    downloads: Mapping[str, Any],
    folder: Path,
) -> None:
    """`downloads` is for style/shortcodes.lua."""
    lay_out(files, pages, folder)
    (folder / "downloads.json").write_text(json.dumps(downloads))
    # Quarto warns of a link to a notebook that is missing. The real ones come later.
    project.lay_out(dict.fromkeys(downloads["needs"], b""), folder / "downloads")


def lay_out_document(
    files: Mapping[str, bytes], chapters: Sequence[Page], folder: Path
) -> list[str]:
    """Returns Quarto's arguments."""
    lay_out(files, chapters, folder)
    embeds = (f'\n{{{{< embed "{page.source}" echo=true >}}}}\n' for page in chapters)
    with (folder / "report.qmd").open("a", encoding="utf-8") as report:
        report.writelines(embeds)
    # report.qmd is outside the render list, and so gets nothing from _quarto.yml.
    menu = {"chapter-menu": [page.entry() for page in chapters]}
    (folder / "menu.yml").write_text(yaml.safe_dump(menu), "utf-8")
    return ["report.qmd", "--metadata-file", "menu.yml"]
