"""The notebooks as they are stored, and what they draw."""

import ast
import json
import re
import sys
from itertools import pairwise

import nbformat
import numpy as np
import pytest
from matplotlib.colors import to_rgb
from PIL import Image, ImageSequence

from byhand.definitions import in_notebook
from byhand.figures import steps, style

import kmeans
from helpers import CHAPTERS, ROOT, column, edit_notebook, keep_complete_rows, run

each_notebook = pytest.mark.parametrize("path", CHAPTERS, ids=lambda p: p.stem)


@each_notebook
def test_every_code_cell_ran_once_in_order_and_cleanly(path):
    cells = [c for c in nbformat.read(path, 4).cells if c.cell_type == "code"]
    assert [c.execution_count for c in cells] == list(range(1, len(cells) + 1))
    assert cells[0].metadata.tags == ["parameters"]
    for output in (output for cell in cells for output in cell.outputs):
        assert output.output_type != "error" and output.get("name") != "stderr"
        assert "text/html" not in output.get("data", {})


@each_notebook
def test_prose_has_no_markup_that_jupyter_would_show_raw(path):
    for cell in nbformat.read(path, 4).cells:
        shown = [
            o.get("data", {}).get("text/markdown", "") for o in cell.get("outputs", [])
        ]
        for text in [cell.source] if cell.cell_type == "markdown" else shown:
            assert not re.search(r":::|\{\{<|\{#|\{python\}|@(fig|tbl|sec)-|\[@", text)


@each_notebook
def test_hidden_cells_only_word_and_draw(path):
    """They import nothing, and call no algorithm of the chapters or the libraries."""
    code = [c.source for c in nbformat.read(path, 4).cells if c.cell_type == "code"]
    shown = "\n".join(c for c in code if "#| echo: false" not in c)
    shown += "\n".join(d.source for d in in_notebook(ROOT / "notebooks/kmeans.ipynb"))
    functions = set(re.findall(r"(?m)^def (\w+)", shown)) - {"film"}
    computing = (
        rf"(?<![.\w])({'|'.join(functions)})\(|\bmetrics\.|\.fit\(|^(from|import) "
    )
    for hidden in (c for c in code if "#| echo: false" in c):
        assert not re.search(computing, hidden, re.M), hidden


@each_notebook
def test_every_assertion_has_a_message(path):
    for cell in nbformat.read(path, 4).cells:
        nodes = ast.walk(ast.parse(cell.source if cell.cell_type == "code" else ""))
        assert all(n.msg for n in nodes if isinstance(n, ast.Assert)), cell.source


def test_run_all_picks_up_a_saved_edit(copy):
    program = (
        "from byhand import chapters; from pathlib import Path\n"
        "for _ in range(2):\n"
        "    chapters.allow_imports(); from kmeans import K; print(K)\n"
        "    p = Path('kmeans.ipynb')\n"
        "    p.write_bytes(p.read_bytes().replace(b'K = 3', b'K = 4'))"
    )
    done = run(sys.executable, "-c", program, cwd=copy / "notebooks")
    assert done.stdout.split() == ["3", "4"]


def test_the_gif_shows_each_step_then_holds_and_loops():
    player = json.loads((ROOT / "file" / "kmeans_animation.json").read_text())
    captions = [frame["caption"] for frame in player["runs"][0]["frames"]]
    with Image.open(ROOT / "file" / "kmeans_animation.gif") as gif:
        assert gif.info["loop"] == 0
        durations = [frame.info["duration"] for frame in ImageSequence.Iterator(gif)]
    assert len(durations) == len(captions) >= 9
    assert durations[-1] >= 3 * max(durations[:-1])
    assert all("assign" in caption for caption in captions[::2])
    assert all("update" in caption for caption in captions[1::2])
    wss = [float(caption.split()[-1].replace(",", "")) for caption in captions]
    assert all(b <= a for a, b in pairwise(wss)) and wss[-1] == 157.8


def test_points_wear_the_labels_of_their_own_step():
    line = np.arange(40.0)
    X = np.hstack([column(*line), column(*line % 7)])
    run_ = list(kmeans.lloyd(X, X[:2]))
    blue = np.round(np.multiply(to_rgb(style.colour(0)), 255))
    frames = steps.frames(X, run_, ["x", "y"])
    first, last = ((frames[i].pixels == blue).all(axis=2).sum() for i in (0, -1))
    assert (run_[0].labels == 0).sum() == 1 and (run_[-1].labels == 0).sum() > 15
    assert last > 3 * first


def nbval(copy):
    command = (
        "-m",
        "pytest",
        "-x",
        "--nbval",
        "--nbval-current-env",
        "notebooks/kmeans.ipynb",
    )
    return run(sys.executable, *command, cwd=copy)


def test_changed_data_turns_nbval_red(copy):
    keep_complete_rows(copy)
    done = nbval(copy)
    assert done.returncode == 1 and "Cell outputs differ" in done.stdout


def test_a_broken_algorithm_turns_nbval_red(copy):
    edit_notebook(
        copy / "notebooks" / "kmeans.ipynb", "j].mean(axis=0)", "j].max(axis=0)"
    )
    done = nbval(copy)
    assert done.returncode == 1 and "Cell outputs differ" in done.stdout
