"""What several test files share."""

import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
from bs4 import BeautifulSoup
from hypothesis import strategies as st
from pypdf import PdfReader

from byhand.publish import project
from byhand.publish.menu import read_menu

ROOT = Path(__file__).parents[1]
CHAPTERS = [ROOT / page.source for page in read_menu(ROOT) if page.is_chapter]
T = 1.7e9  # the size of a timestamp
seeds = st.integers(0, 2**32 - 1)

BEST_WSS = [684.00, 247.02, 157.82, 118.77, 91.46, 78.39, 66.69]
NEAREST_CLASS_CURVE = [
    95, 95, 93, 94, 92, 95, 93, 93, 92, 92, 92, 92, 91, 93, 93,
    92, 90, 93, 93, 92, 93, 93, 91, 89, 90, 91, 89, 90, 91, 92,
]  # fmt: skip


def column(*values):
    return np.array(values, dtype=float)[:, None]


def penguins():
    """The bill and flipper lengths of the birds that have both, and their species."""
    names = ["bill_length_mm", "flipper_length_mm"]
    birds = pd.read_csv(ROOT / "data" / "penguins.csv").dropna(subset=names)
    return birds[names].to_numpy(), birds.species.to_numpy()


def run(*command, cwd=None, **env):
    return subprocess.run(
        [str(part) for part in command],
        cwd=cwd,
        env=os.environ | env,
        capture_output=True,
        encoding="utf-8",
    )


def byhand(*arguments, cwd=None, **env):
    return run(sys.executable, "-m", "byhand", *arguments, cwd=cwd, **env)


def edit_notebook(path, old, new):
    notebook = nbformat.read(path, as_version=4)
    (cell,) = [cell for cell in notebook.cells if old in cell.source]
    cell.source = cell.source.replace(old, new)
    nbformat.write(notebook, path)


def settle_on(path, **settings):
    """Change a notebook's settings, as a student would in its first cell."""
    notebook = nbformat.read(path, as_version=4)
    cell = next(cell for cell in notebook.cells if cell.cell_type == "code")
    for name, value in settings.items():
        line = f"{name} = {value!r}".replace("\\", r"\\")
        cell.source, found = re.subn(rf"(?m)^{name} = .*", line, cell.source)
        assert found == 1, name
    nbformat.write(notebook, path)


def copy_project(folder):
    project.lay_out(project.contents(ROOT, project.sources(ROOT)), folder)
    return folder


def keep_pages(root, *pages):
    """Delete the menu's other lines."""
    lines = (root / "_quarto.yml").read_text().splitlines(keepends=True)
    wanted = re.compile(rf"page: (notebooks/)?({'|'.join(['index', *pages])})\b")
    kept = (line for line in lines if "page:" not in line or wanted.search(line))
    (root / "_quarto.yml").write_text("".join(kept))


def text_of(page):
    """What a reader sees of a page, with its alt texts and without its code."""
    soup = BeautifulSoup(page.read_text("utf-8"), "html.parser")
    for hidden in soup.select("script, style, div.sourceCode"):
        hidden.decompose()
    alts = [image.get("alt", "") for image in soup.select("img")]
    return " ".join(" ".join([soup.body.get_text(), *alts]).split())


def pdf_text(path):
    pages = (page.extract_text() for page in PdfReader(path).pages)
    return " ".join(" ".join(pages).split())


def unzipped(path):
    with zipfile.ZipFile(path) as archive:
        return {n.partition("/")[2]: archive.read(n) for n in archive.namelist()}


def snapshot(folder):
    """Every file's content, caches aside."""
    return {
        path.relative_to(folder).as_posix(): path.read_bytes()
        for path in folder.rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }


def keep_complete_rows(root):
    path = root / "data" / "penguins.csv"
    pd.read_csv(path).dropna().to_csv(path, index=False)
