"""A blank project, `byhand check`, and the cover's line on who wrote what."""

import ast
import inspect
import json
import re
import shutil
import sys
from pathlib import Path
from types import ModuleType

import nbformat
import numpy as np
import practice_solutions as plain
import pytest
import yaml
from cells import skip_pixels

from byhand import chapters, cli
from byhand.definitions import FUNCTIONS, in_notebook, needed
from byhand.practice import saved
from byhand.practice.blank import CORE, SEE_HINT, blank
from byhand.practice.exercises import EXERCISES
from byhand.practice.saved import Results, check_project, provenance
from byhand.publish import project

from helpers import PROJECT, byhand, edit_notebook, settle_on

ANSWERS = {name: inspect.getsource(getattr(plain, name)) for name in EXERCISES}
# As on the practice page, one import serves the later exercises too.
ANSWERS["squared_distances"] = (
    f"import math\nfrom collections import Counter\n{ANSWERS['squared_distances']}"
)
TITLES = {"notebooks/kmeans.ipynb": "K-Means", "notebooks/knn.ipynb": "KNN"}
NO_FAULTS = Results(PROJECT, [])


@pytest.fixture(scope="module")
def files():
    return blank(project.contents(PROJECT, project.sources(PROJECT)))


@pytest.fixture
def root(files, tmp_path):
    """The notebooks of a blank project."""
    (tmp_path / "notebooks").mkdir()
    for chapter in CORE:
        name = f"notebooks/{chapter}.ipynb"
        (tmp_path / name).write_bytes(files[name])
    return tmp_path


def paste(root, **changes):
    for name, answer in (ANSWERS | changes).items():
        exercise = EXERCISES[name]
        edit_notebook(
            root / exercise.notebook, exercise.starter.strip() + SEE_HINT, answer
        )


def cells_of(files, name):
    return nbformat.reads(files[name].decode(), 4).cells


def test_each_function_is_left_to_write_between_its_task_and_its_check(files):
    for name, exercise in EXERCISES.items():
        sources = [cell.source for cell in cells_of(files, exercise.notebook)]
        at = sources.index(exercise.starter.strip() + SEE_HINT)
        assert exercise.task in sources[at - 1]
        assert exercise.hint in files["README.md"].decode()
        assert sources[at + 1] == f"practice.check({name})"


def test_the_chapters_define_the_exercises_in_order_and_with_their_parameters():
    def parameters(function):
        return function.name, [argument.arg for argument in function.args.args]

    paths = [PROJECT / f"notebooks/{chapter}.ipynb" for chapter in CORE]
    nodes = [d.node for path in paths for d in in_notebook(path)]
    ours = [parameters(n) for n in nodes if getattr(n, "name", "") in EXERCISES]
    assert ours == [
        parameters(ast.parse(e.starter).body[0]) for e in EXERCISES.values()
    ]


def test_a_blank_project_has_the_core_alone_and_no_results(files):
    notebooks = [f"notebooks/{chapter}.ipynb" for chapter in CORE]
    assert {n for n in files if n.endswith(".ipynb")} == {*notebooks}
    assert [n for n in files if n.startswith("file/")] == ["file/README.md"]
    menu = yaml.safe_load(files["_quarto.yml"])["chapter-menu"]
    assert [f"{entry['page']}.ipynb" for entry in menu] == ["index.ipynb", *notebooks]
    assert not any(c.get("outputs") for n in notebooks for c in cells_of(files, n))
    assert not [name for name in files if name.endswith((".png", ".gif"))]


def test_no_file_of_a_blank_project_holds_a_line_of_our_answers(files):
    lines = [
        line.strip()
        for name, exercise in EXERCISES.items()
        for d in in_notebook(PROJECT / exercise.notebook)
        if name in d.binds
        for line in d.source.splitlines()[2:]
        if len(line.strip()) > 40 and "as_points" not in line
    ]
    assert len(lines) > 12
    for name, content in files.items():
        text = content.decode(errors="replace")
        assert not [line for line in lines if line in text], name


def test_earlier_answers_cannot_replace_a_later_chapters_settings():
    def settings(chapter):
        statements = in_notebook(PROJECT / f"notebooks/{chapter}.ipynb")
        first = [d for d in statements if d.place == statements[0].place]
        return [name for d in first for name in d.binds]

    names = [name for chapter in CORE[:3] for name in settings(chapter)]
    assert len(names) == len(set(names)) > 10


@pytest.mark.slow
def test_our_own_chapters_pass(capsys):
    assert cli.main(["check", str(PROJECT)]) == 0
    lines = [f"{name} passes." for name in EXERCISES]
    total = f"9 of 9 pass. The same code as byhand's: {', '.join(EXERCISES)}."
    assert capsys.readouterr().out.splitlines() == [*lines, total]


@pytest.mark.slow
def test_a_new_blank_project_fails_its_check_and_cannot_be_handed_in(tmp_path):
    assert byhand("new", "mine", "--blank", cwd=tmp_path).returncode == 0
    paste(root := tmp_path / "mine", vote=EXERCISES["vote"].starter)
    (root / "src" / "byhand" / "practice" / "voting.py").write_text("1 / 0")
    done = byhand("check", "mine", "--json", cwd=tmp_path)
    assert done.returncode == 1
    assert json.loads(done.stdout)["functions"]["vote"]["status"] == "unwritten"
    shutil.rmtree(root / "src")
    done = byhand("submit", cwd=root)
    assert done.returncode == 1 and "vote" in done.stderr and "wss" not in done.stderr
    assert not (root / "submission").exists()


def test_the_earlier_answers_come_without_their_chapters_experiments(root):
    for chapter in CORE[:2]:
        path = root / "notebooks" / f"{chapter}.ipynb"
        run = needed(in_notebook(path), chapters.Chapter(path).__all__)
        steps = [d for d in run if not isinstance(d.node, FUNCTIONS)]
        assert len(steps) > 5 and not [d for d in steps if {"kmeans", "sweep"} & d.uses]


@pytest.mark.slow
def test_a_blank_project_has_nothing_written_and_a_lost_chapter_does_not_pass(root):
    (root / "notebooks" / "knn.ipynb").unlink()
    results = check_project(root)
    assert results.unwritten == list(EXERCISES) and not results.passed


@pytest.mark.slow
def test_answers_pass_as_pasted_and_may_use_an_earlier_chapters_helper(root):
    helper = "def gaps_from(X, x): return [math.dist(x, other) for other in X]\n"
    own = "np.array(gaps_from(X, X[i]))"
    silhouettes = ANSWERS["silhouettes"].replace(
        "np.linalg.norm(X - X[i], axis=1)", own
    )
    trial = "points = np.eye(2)\nprint(points, X.copy())\n"
    changes = {name: ANSWERS[name] + trial for name in ("assign", "update")}
    paste(root, wss=helper + ANSWERS["wss"], silhouettes=silhouettes, **changes)
    results = check_project(root)
    assert own in silhouettes and results.passed, str(results)


@pytest.mark.slow
def test_each_kind_of_fault_is_told_apart(root, monkeypatch):
    monkeypatch.setattr(saved, "SECONDS", 3)
    paste(
        root,
        assign=ANSWERS["assign"].replace("min", "max"),
        update="def update(X, labels, k)\n    pass",
        wss=ANSWERS["wss"] + "X = np.eye(2)",
        plus_plus_start="def plus_plus_start(X, k, rng):\n    raise SystemExit",
        silhouettes=EXERCISES["silhouettes"].starter,
        vote="def vote(distances, classes, k):\n    sum(iter(int, 1))",
    )
    results = check_project(root)
    found = json.loads(results.as_json())
    assert (found["passed"], found["supplied"], found["total"]) == (1, 0, 9)
    assert results.stopped == ["plus_plus_start", "vote"]
    assert results.unwritten == ["silhouettes"]
    words = {
        "assign": "farthest",
        "update": "SyntaxError",
        "wss": "X is defined twice: as `X = np.eye(2)`, and as `X = standardise(",
        "knn_predict": "Your vote does not pass",
        "leave_one_out": "Your vote does not pass",
    }
    assert results.wrong == list(words)
    for name, text in words.items():
        function = found["functions"][name]
        assert function["status"] == "wrong" and text in str(function), function
    line = provenance(root, TITLES, results)
    assert line.startswith(f"NOT PASSING THEIR CHECKS: {', '.join(words)}. Based on")


@pytest.mark.slow
def test_what_would_break_a_run_from_the_top_is_named(root):
    late = "def mean_of(rows): return rows.mean(axis=0)\n" + ANSWERS["plus_plus_start"]
    update = "def update(X, y, k): return [mean_of(X[y == j]) for j in range(k)]"
    paste(root, update=update, plus_plus_start=late)
    path = root / "notebooks" / "kmeans.ipynb"
    edit_notebook(path, "practice.check(assign)", "X = np.eye(2)")
    results = check_project(root, ["notebooks/kmeans.ipynb"])
    assert results.wrong == ["update"] and "mean_of, which is defined below" in str(
        results
    )
    (note,) = results.notes
    assert note.startswith("Warning: X is defined twice") and note in str(results)


@pytest.mark.slow
def test_only_the_chapters_that_are_handed_in_need_be_checked(root):
    paste(root, vote=EXERCISES["vote"].starter)
    assert check_project(root, ["notebooks/kmeans.ipynb"]).passed


def test_the_fingerprints_are_those_of_our_functions():
    numbers = {name: saved.fingerprint(PROJECT, name) for name in EXERCISES}
    assert set(numbers.values()) == saved.SUPPLIED, f"SUPPLIED should hold {numbers}"


def test_the_cover_credits_byhand_and_the_author_each_with_their_own(copy):
    assert provenance(copy, TITLES, NO_FAULTS) == (
        "Based on byhand. Chapters supplied by byhand: K-Means, KNN. Functions in them "
        "by the author: none. Chapters by the author: none."
    )
    path = copy / "notebooks" / "kmeans.ipynb"
    edit_notebook(path, "The mean of each of the k clusters.", "My own words.")
    edit_notebook(
        path, "((X - centroids[labels]) ** 2)", "np.square(X - centroids[labels])"
    )
    nbformat.write(nbformat.v4.new_notebook(), copy / "notebooks" / "mine.ipynb")
    line = provenance(copy, TITLES | {"notebooks/mine.ipynb": "Mine"}, NO_FAULTS)
    assert line.endswith("by the author: wss. Chapters by the author: Mine.")


def test_in_a_blank_project_an_answer_like_ours_is_still_the_authors(root):
    statements = in_notebook(PROJECT / "notebooks" / "kmeans.ipynb")
    paste(root, assign=next(d.source for d in statements if "assign" in d.binds))
    line = provenance(root, TITLES, NO_FAULTS)
    listed = re.search("in them by the author: (.*?)[.]", line)[1].split(", ")
    assert listed == [name for name in EXERCISES if name != "silhouettes"]


SMALL = {
    "kmeans": {"MAX_ROWS": 40},
    "choosing_k": {"K_MAX": 4, "RESTARTS": 2},
    "knn": {"POINTS": 20, "KS": range(1, 5), "SHOWN": [2]},
    "iris": {"SPLITS": 5},
}
RESULTS = {
    "kmeans": "centres right rand",
    "choosing_k": "by_log gains first",
    "knn": "predictions validated",
    "iris": "scores other_scores matrix",
}


@pytest.mark.slow
def test_every_cell_runs_on_plain_answers_and_gives_our_numbers(
    files, copy, tmp_path, monkeypatch, capsys, request
):
    def results(root):
        for chapter, settings in SMALL.items():
            settle_on(root / "notebooks" / f"{chapter}.ipynb", **settings)
        monkeypatch.chdir(root / "notebooks")
        monkeypatch.setattr(sys, "path", [str(root / "notebooks"), *libraries])
        chapters.allow_imports()
        modules = {
            chapter: run_every_cell(Path(f"{chapter}.ipynb")) for chapter in CORE
        }
        return [getattr(modules[c], n) for c in CORE for n in RESULTS[c].split()]

    def run_every_cell(path):
        module = ModuleType(path.stem)
        for cell in nbformat.read(path, 4).cells:
            exec(cell.source if cell.cell_type == "code" else "", vars(module))
        return module

    libraries = [folder for folder in sys.path if not folder.endswith("notebooks")]
    skip_pixels(monkeypatch)
    project.lay_out(files, own := tmp_path / "own")
    paste(own)
    request.addfinalizer(chapters.allow_imports)  # or other tests would import these
    theirs, ours = results(own), results(copy)
    assert capsys.readouterr().out.count(" passes.\n") == len(EXERCISES)
    for mine, yours in zip(ours, theirs, strict=True):
        np.testing.assert_allclose(yours, mine)


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_menu_is_cut_whatever_lies_between_its_lines(end):
    config = """chapter-menu:
  - { text: Findings, page: index }

# mine
  - { text: Speed, page: notebooks/speed }

# kept
project: {}
""".replace("\n", end)
    cut = blank({"_quarto.yml": config.encode()})["_quarto.yml"]
    menu = [{"text": "Findings", "page": "index"}]
    assert yaml.safe_load(cut) == {"chapter-menu": menu, "project": {}}
    assert b"# kept" in cut
