"""The notebooks as they are stored, and what they draw."""

import json
import re
import sys
from itertools import pairwise

import nbformat
import numpy as np
import pytest
from matplotlib.colors import to_rgb
from PIL import Image, ImageSequence

from byhand.figures import steps, style
from byhand.publish import project

import kmeans
from helpers import ROOT, column, edit_notebook, keep_complete_rows, run

each_notebook = pytest.mark.parametrize(
    "path", project.notebooks(ROOT), ids=lambda p: p.stem
)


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
