"""Runs a chapter's cells in this process, which costs far less than a render."""

import ast
import shutil
import sys
from contextlib import chdir
from types import SimpleNamespace

import matplotlib.pyplot as plt
import nbformat
import numpy as np
import pytest
from matplotlib.figure import Figure

from byhand import chapters
from byhand.figures import frames, neighbours, steps
from byhand.prose import Prose

from helpers import PROJECT, settle_on


def chapters_in(folder, **settings):
    """A copy of the notebooks and the data, with some chapters' settings changed."""
    for name in "notebooks", "data":
        shutil.copytree(PROJECT / name, folder / name, dirs_exist_ok=True)
    (folder / "file").mkdir(exist_ok=True)
    for chapter, changes in settings.items():
        settle_on(folder / "notebooks" / f"{chapter}.ipynb", **changes)
    return folder


def run_cell(source, names):
    """The value of its last line, which Jupyter would show."""
    *body, last = ast.parse(source).body
    shows = isinstance(last, ast.Expr)
    module = ast.Module(body if shows else [*body, last], [])
    exec(compile(module, "<cell>", "exec"), names)
    if shows:
        return eval(compile(ast.Expression(last.value), "<cell>", "eval"), names)


def skip_pixels(patch):
    """Figures are still built, which is where they fail, but are not rasterised."""
    blank = np.zeros((16, 16, 3), np.uint8)
    for module in frames, neighbours, steps:
        patch.setattr(module, "pixels", lambda figure: blank)
    patch.setattr(steps, "MOST_FRAMES", 2)
    patch.setattr(Figure, "savefig", lambda *_, **__: None)
    patch.setattr(plt, "show", plt.close)


def run_chapter(folder, chapter):
    """Its variables, with its prose as `text` and its quotable sentences as `found`."""
    names, shown, notebooks = {}, [], folder / "notebooks"
    with chdir(notebooks), pytest.MonkeyPatch.context() as patch, plt.rc_context():
        others = [p for p in sys.path if p != str(PROJECT / "notebooks")]
        patch.setattr(sys, "path", [str(notebooks), *others])
        patch.setattr("IPython.display.display", shown.append)
        skip_pixels(patch)
        try:
            for cell in nbformat.read(f"{chapter}.ipynb", 4).cells:
                if cell.cell_type == "markdown":
                    shown.append(Prose(cell.source))
                else:
                    shown.append(run_cell(cell.source, names))
        finally:
            chapters.allow_imports()  # forgets this folder's chapters
    prose = [part for part in shown if isinstance(part, Prose)]
    text = "\n".join(part.text for part in prose if not part.text.startswith("!["))
    found = {name: said for part in prose for name, said in part.quotable.items()}
    return SimpleNamespace(**names | {"text": text, "found": found})
