"""What several test files share."""

import ast
import atexit
import base64
import io
import os
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
import yaml
from bs4 import BeautifulSoup
from hypothesis import strategies as st
from nbformat import v4
from pypdf import PdfReader

from byhand.publish.config import read_menu

from settings import MENU, SETTINGS

ROOT = Path(__file__).parents[1]
DATA = ROOT / "tests" / "data"
TOP_FILES = """
    _quarto.yml index.qmd report.qmd _findings.qmd live.qmd practice.qmd Makefile
    environment.yml pyproject.toml hatch_build.py README.md CHANGELOG.md LICENSE
    .gitattributes data/README.md notebooks/playground.ipynb notebooks/practice.ipynb
    notebooks/conftest.py
"""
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
    birds = pd.read_csv(DATA / "penguins.csv").dropna(subset=names)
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
    lines = cell.source.encode().split(b"\n")
    for node in reversed(ast.parse(cell.source).body):
        name = ast.unparse(node.targets[0]) if isinstance(node, ast.Assign) else None
        if name in settings:
            value, comment = settings.pop(name), lines[node.end_lineno - 1]
            if ast.unparse(node.value) != repr(value):
                line = f"{name} = {value!r}".encode() + comment[node.end_col_offset :]
                lines[node.lineno - 1 : node.end_lineno] = [line]
    assert not settings, f"{path.name} lacks {list(settings)}"
    cell.source = b"\n".join(lines).decode()
    nbformat.write(notebook, path)


def configure(root, **changes):
    config = yaml.safe_load((root / "_quarto.yml").read_bytes())
    (root / "_quarto.yml").write_text(yaml.safe_dump(config | changes), "utf-8")


def copy_project(folder):
    """The checkout's code and chapters, on the tests' own data, menu and settings."""
    caches = shutil.ignore_patterns("__pycache__", ".*")
    for name in "src", "style", "docs", "file", "benchmarks", ".ci", ".github":
        shutil.copytree(ROOT / name, folder / name, ignore=caches)
    shutil.copytree(DATA, folder / "data")
    (folder / "notebooks").mkdir()
    notebooks = [f"{e['page']}.ipynb" for e in MENU if "/" in e["page"]]
    for name in *TOP_FILES.split(), *notebooks:
        shutil.copyfile(ROOT / name, folder / name)
    (folder / "cover.txt").write_text("title: A report\nauthor:\n")
    (folder / ".gitignore").write_text("/_site/\n/submission/\n")
    configure(folder, **{"chapter-menu": MENU})
    for chapter, settings in SETTINGS.items():
        settle_on(folder / "notebooks" / f"{chapter}.ipynb", **settings)
    return folder


def keep_pages(root, *pages):
    """Delete the menu's other lines."""
    menu = yaml.safe_load((root / "_quarto.yml").read_bytes())["chapter-menu"]
    kept = [e for e in menu if e["page"].rpartition("/")[2] in ("index", *pages)]
    configure(root, **{"chapter-menu": kept})


def small_project(root, **chapters):
    """A project of nothing but these chapters. Text among their cells is code."""
    copy_project(root)
    menu = [{"text": name.title(), "page": f"notebooks/{name}"} for name in chapters]
    configure(root, **{"chapter-menu": menu})
    for name, cells in chapters.items():
        cells = [v4.new_code_cell(c) if isinstance(c, str) else c for c in cells]
        notebook = v4.new_notebook(cells=cells)
        nbformat.write(notebook, root / "notebooks" / f"{name}.ipynb")
    return root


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


def carried(path):
    """The files in a notebook's set-up cell."""
    cells = nbformat.read(path, 4).cells
    (packed,) = re.findall(r'b64decode\("(.*)"\)', "".join(c.source for c in cells))
    with zipfile.ZipFile(io.BytesIO(base64.b64decode(packed))) as archive:
        return {n.replace("project/", ""): archive.read(n) for n in archive.namelist()}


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


# Read it, and never change it. Its stored outputs may be a student's: see `built`.
PROJECT = copy_project(Path(tempfile.mkdtemp(prefix="byhand-tests-")))
atexit.register(shutil.rmtree, PROJECT, ignore_errors=True)
CHAPTERS = [PROJECT / page.source for page in read_menu(PROJECT) if page.is_chapter]
