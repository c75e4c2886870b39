"""A blank project, `byhand check`, and the cover's line on who wrote what."""

import ast
import inspect
import json
import re
import sys
import zipfile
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
from byhand.errors import UserError
from byhand.practice import marking, saved
from byhand.practice.blank import SEE_HINT
from byhand.practice.exercises import EXERCISES
from byhand.practice.markers import TEXT_STUB
from byhand.practice.results import Results
from byhand.practice.saved import before_run, check_project, provenance
from byhand.publish import project
from byhand.publish.new import blank_files

from helpers import PROJECT, ROOT, byhand, edit_notebook, keep_pages, run, settle_on

CORE = "kmeans", "choosing_k", "knn", "iris"
ANSWERS = {name: inspect.getsource(getattr(plain, name)) for name in EXERCISES}
# As on the practice page, one import serves the later exercises too.
ANSWERS["squared_distances"] = (
    f"import math\nfrom collections import Counter\n{ANSWERS['squared_distances']}"
)
TITLES = {"notebooks/kmeans.ipynb": "K-Means", "notebooks/knn.ipynb": "KNN"}
NO_FAULTS = Results()


@pytest.fixture(scope="module")
def files():
    return blank_files(PROJECT)


@pytest.fixture
def root(files, tmp_path):
    """A blank project."""
    project.lay_out(files, tmp_path / "blank")
    return tmp_path / "blank"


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
    total = f"9 of 9 pass. Not left blank: {', '.join(EXERCISES)}."
    assert capsys.readouterr().out.splitlines() == [*lines, total]


@pytest.mark.slow
def test_a_new_blank_project_fails_its_check_and_cannot_be_handed_in(tmp_path):
    assert byhand("new", "mine", "--blank", cwd=tmp_path).returncode == 0
    paste(root := tmp_path / "mine", vote=EXERCISES["vote"].starter)
    (root / "src" / "byhand" / "practice" / "voting.py").write_text("1 / 0")
    done = byhand("check", "mine", "--json", cwd=tmp_path)
    assert done.returncode == 1
    assert json.loads(done.stdout)["functions"]["vote"]["status"] == "unwritten"
    (root / "src/byhand/practice/voting.py").write_bytes(
        (ROOT / "src/byhand/practice/voting.py").read_bytes()
    )
    done = byhand("submit", cwd=root)  # with its own byhand, which has no study/
    assert done.returncode == 1 and "Not written yet: vote." in done.stderr
    assert done.stderr.count("Not answered yet") == 3
    assert not (root / "submission").exists()


def test_the_earlier_answers_come_without_their_chapters_experiments(root):
    for chapter in CORE[:2]:
        path = root / "notebooks" / f"{chapter}.ipynb"
        run = needed(in_notebook(path), chapters.Chapter(path).__all__)
        steps = [d for d in run if not isinstance(d.node, FUNCTIONS)]
        assert len(steps) > 5 and not [d for d in steps if {"kmeans", "sweep"} & d.uses]


@pytest.mark.slow
def test_a_blank_project_has_nothing_written_and_a_lost_chapter_is_named(root):
    assert check_project(root).named("unwritten") == list(EXERCISES)
    (root / "notebooks" / "knn.ipynb").unlink()
    with pytest.raises(UserError, match="lists notebooks/knn"):
        check_project(root)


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
    monkeypatch.setattr(marking, "SECONDS", 3)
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
    assert results.named("stopped") == ["plus_plus_start", "vote"]
    assert results.named("unwritten") == ["silhouettes"]
    words = {
        "assign": "farthest",
        "update": "SyntaxError",
        "wss": "X is defined twice: as `X = np.eye(2)`, and as `X = ",
    }
    for name in "knn_predict", "leave_one_out":
        function = found["functions"][name]
        assert (function["status"], function["waits_for"]) == ("waiting", "vote")
    assert results.named("wrong") == list(words)
    for name, text in words.items():
        function = found["functions"][name]
        assert function["status"] == "wrong" and text in str(function), function
    line = provenance(root, TITLES, results)
    assert line.startswith(
        f"NOT PASSING THEIR CHECKS: {', '.join(words)}, vote. Based on"
    )


@pytest.mark.slow
def test_what_would_break_a_run_from_the_top_is_named(root):
    late = "def mean_of(rows): return rows.mean(axis=0)\n" + ANSWERS["plus_plus_start"]
    update = "def update(X, y, k): return [mean_of(X[y == j]) for j in range(k)]"
    paste(root, update=update, plus_plus_start=late)
    path = root / "notebooks" / "kmeans.ipynb"
    edit_notebook(path, "practice.check(assign)", "X = np.eye(2)")
    results = before_run(root, ["notebooks/kmeans.ipynb"])
    assert results.may_fail
    assert results.named("wrong") == [
        "update"
    ] and "mean_of, which is defined below" in str(results)
    (note,) = results.notes
    assert note.startswith("Warning: X is defined twice") and note in str(results)


@pytest.mark.slow
def test_only_the_listed_chapters_are_checked(root, capsys):
    paste(root, vote=EXERCISES["vote"].starter)
    keep_pages(root, "kmeans", "choosing_k")
    assert cli.main(["check", str(root)]) == 0
    assert capsys.readouterr().out.endswith("\n6 of 6 pass.\n")


@pytest.mark.slow
@pytest.mark.parametrize(
    "earlier", [EXERCISES["squared_distances"].starter, "def squared_distances(A, B)"]
)
def test_right_answers_wait_for_a_function_of_another_chapter(root, earlier):
    through_helper = (
        "def knn_predict(X, y, queries, k):\n"
        "    return [vote(*sort_neighbours(X, y, query), k) for query in queries]"
    )
    paste(root, squared_distances=earlier, knn_predict=through_helper)
    for chapter in "kmeans", "knn":
        path = root / "notebooks" / f"{chapter}.ipynb"
        edit_notebook(path, "import chapters, practice", "import practice\nimport math")
    edit_notebook(path, "def vote(", "from collections import Counter\ndef vote(")
    results = check_project(root)
    waiting = ["assign", "plus_plus_start", "knn_predict", "leave_one_out"]
    assert results.named("waiting") == waiting, str(results)
    assert results.failing == ["squared_distances"]


@pytest.mark.slow
def test_one_helper_may_stand_twice_with_other_names_but_not_other_logic(root):
    first = "def gap(a, b):\n    d = a - b\n    return d @ d\n"
    again = 'def gap(p, q: Values):\n    "Mine."\n    v = p - q\n    return v @ v\n'
    wss = "def wss(X, y, c): return sum(gap(x, c[j]) for x, j in zip(X, y))"
    paste(root, update=first + ANSWERS["update"], wss=again + wss)
    assert check_project(root).passed
    edit_notebook(root / "notebooks/kmeans.ipynb", "v = p - q", "v = p + q")
    assert "gap is defined twice" in str(check_project(root))


def test_the_conclusions_are_asked_for_and_the_front_page_does_not_quote_them(files):
    asked = 0
    for name in (f"notebooks/{chapter}.ipynb" for chapter in CORE):
        sources = [cell.source for cell in cells_of(files, name)]
        for cell in nbformat.read(PROJECT / name, 4).cells:
            if "question" in cell.metadata:
                at = sources.index(f"**Question.** {cell.metadata.question}")
                assert sources[at + 1] == TEXT_STUB
                asked += 1
            if "question" in cell.metadata or "solution" in cell.metadata.get(
                "tags", []
            ):
                assert cell.source not in sources
    quoted = re.findall(r"< finding (\w+) (\w+) >", files["_findings.qmd"].decode())
    quoted = [(chapter, name) for chapter, name in quoted if chapter in CORE]
    assert asked >= 3 and len(quoted) > 5
    for chapter, name in quoted:
        code = "".join(c.source for c in cells_of(files, f"notebooks/{chapter}.ipynb"))
        assert re.search(rf'finding\(\s*"{name}"', code)


@pytest.mark.slow
def test_an_open_question_is_named_and_stops_nothing(root):
    paste(root)
    edit_notebook(root / "notebooks/choosing_k.ipynb", TEXT_STUB, "Three, because…")
    edit_notebook(root / "notebooks/iris.ipynb", TEXT_STUB, " ")
    results = before_run(root, [f"notebooks/{chapter}.ipynb" for chapter in CORE])
    assert results.passed and not results.may_fail
    knn, iris = results.unanswered
    assert knn.startswith("knn.ipynb: What does a small k do")
    assert iris.startswith("iris.ipynb: How far would you trust")


def our_code(name):
    statements = in_notebook(PROJECT / EXERCISES[name].notebook)
    return next(d.source for d in statements if name in d.binds)


@pytest.mark.slow
def test_our_code_is_known_when_pasted_unless_byhand_came_blank(root, monkeypatch):
    renamed = our_code("wss").replace("centroids", "means")
    paste(root, update=our_code("update"), wss=renamed)
    found = json.loads(check_project(root).as_json())
    supplied = [name for name, f in found["functions"].items() if f["supplied"]]
    assert supplied == ["update", "wss"] and found["supplied"] == 2
    monkeypatch.setattr(saved, "template", lambda: root)  # as under `make check`
    assert check_project(root).summary() == "9 of 9 pass."


def test_the_cover_says_what_was_supplied_and_left_blank_and_no_more(copy, root):
    nbformat.write(nbformat.v4.new_notebook(), copy / "notebooks" / "mine.ipynb")
    assert provenance(copy, TITLES | {"notebooks/mine.ipynb": "Mine"}, NO_FAULTS) == (
        "Based on byhand. Chapters supplied by byhand: K-Means, KNN. "
        "Other chapters: Mine. Left blank for the author: nothing."
    )
    paste(root, assign=our_code("assign"))
    names = ", ".join(name for name in EXERCISES if name != "silhouettes")
    line = provenance(root, TITLES, NO_FAULTS)
    assert line.endswith(f"KNN. Left blank for the author: {names}.")


def released(tmp_path, commit, *options):
    """A project as the `byhand new` of an earlier release wrote it."""
    archive = tmp_path / "release.zip"
    if run("git", "archive", "-o", archive, commit, cwd=ROOT).returncode:
        pytest.skip("This needs the repository's history.")
    zipfile.ZipFile(archive).extractall(tmp_path / "release")
    old = {"PYTHONPATH": str(tmp_path / "release" / "src")}
    assert byhand("new", tmp_path / "old", *options, **old).returncode == 0
    return tmp_path / "old"


@pytest.mark.slow
def test_a_blank_project_of_version_0_2_is_held_to_its_own_tasks(tmp_path):
    root = released(tmp_path, "73f8825", "--blank")
    assert check_project(root).named("unwritten") == list(EXERCISES)
    by_its_hint = (
        "def vote(distances, classes, k):\n"
        "    voters = classes[distances <= distances[k - 1]].tolist()\n"
        "    return max(voters, key=voters.count)"
    )
    paste(root, vote=by_its_hint, wss="def wss(X, labels, centroids): return 0")
    results = check_project(root)
    assert results.summary() == "8 of 9 pass." and results.failing == ["wss"]
    assert not results.unanswered and not results.notes


@pytest.mark.slow
# In the first two, `vote` has another signature, and so is no exercise.
@pytest.mark.parametrize(
    ("commit", "n"), [("a2843fa", 8), ("4ce2b2c", 8), ("73f8825", 9)]
)
def test_a_whole_project_of_an_earlier_release_passes_as_supplied(tmp_path, commit, n):
    found = json.loads(check_project(released(tmp_path, commit)).as_json())
    assert (found["passed"], found["supplied"], found["total"]) == (n, n, n)
    with pytest.raises(UserError, match=r"no byhand of version 0\.3"):
        blank_files(tmp_path / "old")


SMALL = {
    "kmeans": {"MAX_ROWS": 40},
    "choosing_k": {"K_MAX": 4, "RESTARTS": 2},
    "knn": {"POINTS": 20, "KS": range(1, 5), "SHOWN": [2]},
    "iris": {"SPLITS": 5},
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
        return {
            (chapter, name): value
            for chapter, module in modules.items()
            for name, value in vars(module).items()
            if isinstance(value, np.ndarray | float)
        }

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
    numbers = [key for key in theirs if np.asarray(theirs[key]).dtype.kind in "if"]
    assert len(numbers) > 30
    for key in numbers:
        np.testing.assert_allclose(theirs[key], ours[key], atol=1e-9, err_msg=str(key))
