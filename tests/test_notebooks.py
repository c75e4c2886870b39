"""The notebooks as they are written and stored, and what they draw."""

import ast
import json
import re
import shutil
import sys
from itertools import pairwise

import nbformat
import numpy as np
import pytest
from cells import chapters_in
from matplotlib.colors import to_rgb
from PIL import Image, ImageSequence

from byhand.figures import steps, style

import kmeans
from helpers import CHAPTERS, PROJECT, column, edit_notebook, keep_complete_rows, run

each_notebook = pytest.mark.parametrize("path", CHAPTERS, ids=lambda p: p.stem)
HIDDEN = "#| echo: false"
SET_UP = "#| code-fold: true"
CORE = [p for p in CHAPTERS if p.stem in ("kmeans", "choosing_k", "knn", "iris")]
each_core_chapter = pytest.mark.parametrize("path", CORE, ids=lambda p: p.stem)
# Folded cells may define these, which only read input, or check it or a disagreement.
GUARD = re.compile(r"as_points|load|read_picture|number_classes|involves_tie|check_\w+")
PRESENTING = re.compile(
    r"byhand\.(prose|figures|rerun|dataset)|matplotlib|pandas|IPython|pathlib|itertools"
)


def code_of(path):
    return [c.source for c in nbformat.read(path, 4).cells if c.cell_type == "code"]


def imports(tree):
    """The name that each import binds, and where it is from."""
    for node in ast.walk(tree):
        for alias in (
            node.names if isinstance(node, ast.Import | ast.ImportFrom) else []
        ):
            source = f"{getattr(node, 'module', '')}.{alias.name}".lstrip(".")
            yield alias.asname or alias.name, source


def names_in(node):
    return {
        n.id for n in ast.walk(node) if type(n) is ast.Name and type(n.ctx) is ast.Load
    }


def functions(tree):
    return {n.name for n in tree.body if isinstance(n, ast.FunctionDef | ast.ClassDef)}


def is_folded(source):
    return HIDDEN in source or SET_UP in source


def hidden_work(cells):
    """What the folded cells do beyond importing, wording, drawing and checking."""
    shown = ast.parse("\n".join(c for c in cells if not is_folded(c)))
    folded = ast.parse("\n".join(c for c in cells if is_folded(c)))
    algorithms = functions(shown)
    for name, source in imports(ast.parse("\n".join(cells))):
        module = source.partition(".")[0]
        borrowed = (PROJECT / "notebooks" / f"{module}.ipynb").exists()
        if module in ("sklearn", "scipy") or (borrowed and name.islower()):
            algorithms.add(name)
    # Figures draw the true curve, and a folded function may name a result's type.
    algorithms -= {"boundary", "Round"}
    wording = ast.parse("\n".join(c for c in cells if HIDDEN in c))
    found = {source for _, source in imports(wording) if not PRESENTING.match(source)}
    found |= {n for n in functions(folded) & names_in(shown) if not GUARD.fullmatch(n)}
    for statement in folded.body:
        if not GUARD.fullmatch(getattr(statement, "name", "")):
            found |= names_in(statement) & algorithms
            found |= set(re.findall(r"\.(fit|predict)\(", ast.unparse(statement)))
    return found


@each_notebook
def test_hidden_cells_only_word_draw_and_check(path):
    assert hidden_work(code_of(path)) == set()


@pytest.mark.parametrize(
    ("shown", "folded", "caught"),
    [
        ("from knn import knn_predict", "say(knn_predict(X, y, X, 3))", "knn_predict"),
        ("def mine(): ...", "list(map(mine, X))", "mine"),
        ("", "from knn import knn_predict", "knn.knn_predict"),
        ("knn_predict(X)", "def knn_predict(X): ...", "knn_predict"),
        ("from sklearn import metrics", "metrics.rand_score(a, b)", "metrics"),
        ("", "model.predict(X)", "predict"),
    ],
)
def test_hidden_work_is_caught(shown, folded, caught):
    assert hidden_work([shown, f"{HIDDEN}\n{folded}"]) == {caught}


def test_work_in_the_set_up_cell_is_caught():
    cell = f"{SET_UP}\nfrom kmeans import assign\nlabels = assign(X, X)"
    assert hidden_work([cell]) == {"assign"}


def lines_of(cells):
    lines = "\n".join(cells).splitlines()
    return sum(bool(line.strip()) and not line.startswith("#|") for line in lines)


def test_folded_code_is_under_half_of_the_visible():
    cells = [source for path in CORE for source in code_of(path)]
    folded = lines_of(source for source in cells if is_folded(source))
    assert folded < (lines_of(cells) - folded) / 2


@each_core_chapter
def test_no_sentence_has_a_branch_inside_it(path):
    for node in ast.walk(ast.parse("\n".join(code_of(path)))):
        if isinstance(node, ast.FormattedValue):
            parts = ast.walk(node)
            branches = [p for p in parts if isinstance(p, ast.IfExp | ast.BoolOp)]
            assert not branches, ast.unparse(node)


@each_core_chapter
def test_visible_code_is_plain(path):
    visible = "\n".join(source for source in code_of(path) if not is_folded(source))
    for node in ast.walk(ast.parse(visible)):
        clever = ast.Starred | ast.NamedExpr | ast.Import | ast.ImportFrom
        assert not isinstance(node, clever), ast.unparse(node)
        if isinstance(node, ast.Call):
            assert not isinstance(node.func, ast.IfExp), ast.unparse(node)


@each_core_chapter
def test_a_chapter_opens_with_its_question_and_a_picture(path):
    opening, *cells = nbformat.read(path, 4).cells
    first_picture = next(i for i, c in enumerate(cells) if "plt.show()" in c.source)
    assert "?" in opening.source and first_picture <= 3
    assert not is_folded(cells[first_picture].source)


def stored_names(tree):
    nodes = ast.walk(tree)
    return {n.id for n in nodes if type(n) is ast.Name and type(n.ctx) is ast.Store}


@each_core_chapter
def test_no_cell_needs_one_that_a_blank_project_lacks(path):
    kept, dropped = [], []
    for cell in nbformat.read(path, 4).cells:
        tags = cell.metadata.get("tags", [])
        goes = "question" in cell.metadata or "solution" in tags
        if cell.cell_type == "code":
            (dropped if goes else kept).append(cell.source)
    kept, dropped = (ast.parse("\n".join(cells)) for cells in (kept, dropped))
    lost = (stored_names(dropped) | functions(dropped)) - stored_names(kept)
    assert lost and lost.isdisjoint(names_in(kept))


@each_notebook
def test_every_assertion_has_a_message(path):
    for source in code_of(path):
        nodes = ast.walk(ast.parse(source))
        assert all(n.msg for n in nodes if isinstance(n, ast.Assert)), source


@each_notebook
def test_every_figure_has_a_caption(path):
    text = "\n".join(cell.source for cell in nbformat.read(path, 4).cells)
    figures = re.findall(r"#\| label: (fig-\S+)", text)
    assert len(set(figures)) == len(figures) == text.count("#| fig-cap:")


def dead_links(cells):
    """The links within a notebook that name no heading as Jupyter spells it."""
    prose = "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    headings = re.findall(r"(?m)^#+ (.*)", prose)
    links = re.findall(r"\]\(#([^)]*)\)", "\n".join(cell.source for cell in cells))
    return set(links) - {heading.replace(" ", "-") for heading in headings}


@each_notebook
def test_every_link_within_a_notebook_works_in_jupyter(path):
    assert dead_links(nbformat.read(path, 4).cells) == set()


def test_dead_links_are_caught():
    cells = [
        nbformat.v4.new_markdown_cell("## The end\n[a](#The-end), [b](#the-end)"),
        nbformat.v4.new_code_cell('#| label: fig-x\nsay("[c](#fig-x)")'),
    ]
    assert dead_links(cells) == {"the-end", "fig-x"}


def test_any_chapters_can_be_handed_in_together():
    """In one document, a repeated label would send a link to the wrong chapter."""
    code = "\n".join(source for path in CHAPTERS for source in code_of(path))
    labels = re.findall(r"#\| label: (\S+)", code)
    assert {label for label in labels if labels.count(label) > 1} == set()


@each_notebook
def test_the_settings_cell_is_the_one_that_clears_the_results(path):
    code = code_of(path)
    (opening,) = re.findall(r'rerun\.clear_at\("(.*)"\)', "\n".join(code))
    assert [source for source in code if source.startswith(opening)] == code[:1]


RUN_ALL_TWICE = """
import nbformat, sys
from IPython.core.interactiveshell import InteractiveShell
cells = nbformat.read("kmeans.ipynb", 4).cells
cells = [cell.source for cell in cells if cell.cell_type == "code"]
settings, *rest = cells[: next(i for i, c in enumerate(cells) if "fig-data" in c) + 1]
shell = InteractiveShell.instance()
for typo in ("3", "3"), ("]", ""), ("K = 3", "K = three"), ("penguins", "pinguins"):
    for first in settings, settings.replace(*typo):
        last = [shell.run_cell(cell) for cell in (first, *rest)][-1]
    print(last.success, "measured" in shell.user_ns, file=sys.__stderr__)
"""


@pytest.mark.slow
def test_a_typo_in_the_settings_leaves_no_old_results(tmp_path):
    folder = chapters_in(tmp_path) / "notebooks"
    done = run(
        sys.executable,
        "-c",
        RUN_ALL_TWICE,
        cwd=folder,
        IPYTHONDIR=str(tmp_path),
        MPLBACKEND="agg",
    )
    assert done.stderr.splitlines() == ["True True", *["False False"] * 3]


@pytest.mark.slow
def test_run_all_picks_up_a_saved_edit(tmp_path):
    program = (
        "from byhand import chapters; from pathlib import Path\n"
        "for _ in range(2):\n"
        "    chapters.allow_imports(); from kmeans import K; print(K)\n"
        "    p = Path('kmeans.ipynb')\n"
        "    p.write_bytes(p.read_bytes().replace(b'K = 3', b'K = 4'))"
    )
    done = run(sys.executable, "-c", program, cwd=chapters_in(tmp_path) / "notebooks")
    assert done.stdout.split() == ["3", "4"]


@each_notebook
def test_every_code_cell_ran_once_in_order_and_cleanly(built, path):
    notebook = nbformat.read(built[0] / "notebooks" / path.name, 4)
    cells = [c for c in notebook.cells if c.cell_type == "code"]
    assert [c.execution_count for c in cells] == list(range(1, len(cells) + 1))
    assert cells[0].metadata.tags == ["parameters"]
    for output in (output for cell in cells for output in cell.outputs):
        assert output.output_type != "error" and output.get("name") != "stderr"
        assert "text/html" not in output.get("data", {})


@each_notebook
def test_prose_has_no_markup_that_jupyter_would_show_raw(built, path):
    for cell in nbformat.read(built[0] / "notebooks" / path.name, 4).cells:
        shown = [
            o.get("data", {}).get("text/markdown", "") for o in cell.get("outputs", [])
        ]
        for text in [cell.source] if cell.cell_type == "markdown" else shown:
            assert not re.search(r":::|\{\{<|\{#|\{python\}|@(fig|tbl|sec)-|\[@", text)


def test_the_gif_shows_each_step_then_holds_and_loops(built):
    player = json.loads((built[0] / "file" / "kmeans_animation.json").read_text())
    captions = [frame["caption"] for frame in player["runs"][0]["frames"]]
    with Image.open(built[0] / "file" / "kmeans_animation.gif") as gif:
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
    first, *_, last = kmeans.lloyd(X, X[:2])
    blue = np.round(np.multiply(to_rgb(style.colour(0)), 255))
    frames = steps.frames(X, [first, last], ["x", "y"])
    few, many = ((frame.pixels == blue).all(axis=2).sum() for frame in frames)
    assert (first.labels == 0).sum() == 1 and (last.labels == 0).sum() > 15
    assert many > 3 * few


def break_update(root):
    path = root / "notebooks" / "kmeans.ipynb"
    edit_notebook(path, "j].mean(axis=0)", "j].max(axis=0)")


@pytest.mark.parametrize("change", [keep_complete_rows, break_update])
def test_changed_data_or_code_turns_nbval_red(built, copy, change):
    shutil.copy(built[0] / "notebooks" / "kmeans.ipynb", copy / "notebooks")
    change(copy)
    nbval = "-x", "--nbval", "--nbval-current-env", "notebooks/kmeans.ipynb"
    done = run(sys.executable, "-m", "pytest", *nbval, cwd=copy)
    assert done.returncode == 1 and "Cell outputs differ" in done.stdout
