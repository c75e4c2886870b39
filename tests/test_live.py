"""What the live pages are built from, and their Python, run natively."""

import base64
import inspect
import json
import logging
import re
import shutil
import sys

import numpy as np
import practice_solutions as plain
import pytest
from live_site import opening

from byhand.errors import UserError
from byhand.live import Opening, assets, bridge
from byhand.live.runtime import download, store
from byhand.live.site_files import contents
from byhand.practice.exercises import EXERCISES

import kmeans
import knn
from helpers import PROJECT, edit_notebook

VIEW = [-3.5, -3.5, 7]


@pytest.fixture(scope="module")
def data():
    return contents(PROJECT, opening())


@pytest.fixture
def root(tmp_path):
    shutil.copytree(PROJECT / "notebooks", tmp_path / "notebooks")
    return tmp_path


def ask(job, seconds=60, **values):
    return json.loads(bridge.answer(json.dumps([job, values, seconds])))


def run(code, seconds=60, **changes):
    values = {"points": opening().points, "start": opening().start, "most": None}
    return ask("run", seconds, code=code, **values | changes)


def decoded(grid):
    """The labels of a grid, and the centres of its cells."""
    ticks = VIEW[0] + (np.arange(grid["size"]) + 0.5) * VIEW[2] / grid["size"]
    centres = np.stack(np.meshgrid(ticks, ticks), axis=-1).reshape(-1, 2)
    return np.frombuffer(base64.b64decode(grid["labels"]), np.uint8), centres


def test_the_code_is_the_notebooks_own_and_follows_an_edit(root):
    path = root / "notebooks" / "kmeans.ipynb"
    edit_notebook(path, "def update(", "def update(*_): return 'mine'\ndef old_update(")
    lab = contents(root, None)["kmeans"]
    assert "def update(*_): return 'mine'" in lab["code"]


def test_a_project_without_the_knn_chapter_still_builds(root):
    (root / "notebooks" / "knn.ipynb").unlink()
    assert b"def lloyd(" in assets(root, None)["live/data.js"]


def test_the_code_imports_numpy_and_the_standard_library_alone(data):
    code = data["kmeans"]["code"] + data["knn"]["code"] + data["practice"]["chapter"]
    imports = [
        line for line in code.splitlines() if line.startswith(("import", "from"))
    ]
    modules = {line.split()[1].split(".")[0] for line in imports}
    assert modules - sys.stdlib_module_names == {"numpy"}


def test_the_modules_sent_to_the_page_need_numpy_alone(data):
    assert "byhand/practice/marking.py" in data["modules"]
    assert "byhand/live/__init__.py" not in data["modules"]
    code = "\n".join(data["modules"].values())
    modules = set(re.findall(r"(?m)^(?:import|from(?= \S+ import)) (\w+)", code))
    assert modules - sys.stdlib_module_names == {"numpy", "byhand"}


def test_without_the_runtime_the_rest_is_built_and_one_line_says_so(
    tmp_path, monkeypatch, caplog
):
    monkeypatch.setattr(store, "HOME", tmp_path)
    with caplog.at_level(logging.INFO, "byhand"):
        built = assets(PROJECT, None)
    (line,) = caplog.messages
    assert "python -m byhand.live" in line
    assert {"live/data.js", "live/live.css", "live/opening.svg"} <= set(built)
    assert not any("runtime" in name for name in built)
    assert b'"name": "The chapter' not in built["live/data.js"]


def test_a_long_table_is_sampled_and_its_noun_stays_as_typed():
    X = np.random.default_rng(0).normal(size=(5000, 2)).tolist()
    own = Opening(X, X[:2], ["a", "b"], "<i>*R&D* city")
    dataset = contents(PROJECT, own)["kmeans"]["datasets"][0]
    assert (len(dataset["points"]), dataset["total"]) == (1000, 5000)
    assert dataset["noun"] == ["<i>*R&D* city", "<i>*R&D* cities"]


def test_a_download_with_another_hash_is_refused_and_leaves_nothing(
    tmp_path, monkeypatch
):
    def deliver(folder, *command):
        name, version = next(iter(download.PINS["npm"])).split("@")
        (folder / f"{name}-{version}.tgz").write_text("something else")

    monkeypatch.setattr(store, "HOME", tmp_path)
    monkeypatch.setattr(download, "call", deliver)
    with pytest.raises(UserError, match="pinned hash"):
        store.fetch()
    assert list(tmp_path.iterdir()) == []


def test_the_challenge_finds_a_local_minimum_most_times(data):
    six = next(d for d in data["kmeans"]["datasets"] if d["name"] == "Six groups")
    X, rng = np.array(six["points"]), np.random.default_rng(0)
    best = kmeans.settle(X, six["start"])
    assert best.wss == pytest.approx(kmeans.kmeans(X, 6, rng, n_init=30).wss)

    def dragged():
        start, j = np.array(six["start"]), rng.integers(6)
        start[j] = rng.choice(X[np.linalg.norm(X - start[j], axis=1) > 2.5])
        return start

    for start in dragged, lambda: kmeans.random_start(X, 6, rng):
        stuck = [kmeans.settle(X, start()).wss > 1.1 * best.wss for _ in range(200)]
        assert np.mean(stuck) > 0.7


def test_every_dataset_runs(data):
    for dataset in data["kmeans"]["datasets"]:
        values = {"points": dataset["points"], "start": dataset["start"]}
        steps = run(data["kmeans"]["code"], **values)["result"]
        assert bool(steps) == (dataset["name"] != "Blank")


def test_the_cells_are_what_assign_says(data):
    centroids = np.array([[-2, 0], [0.5, 0.1], [0.6, 2], [3, -3]])
    values = {"code": data["kmeans"]["code"], "centroids": centroids.tolist()}
    labels, centres = decoded(ask("voronoi_cells", view=VIEW, **values)["result"])
    assert (labels != kmeans.assign(centres, centroids)).mean() < 1e-4


def test_the_regions_sharpen_to_what_knn_says(data):
    dataset = data["knn"]["datasets"][0]
    values = {"X": dataset["points"], "y": dataset["labels"], "k": 1}
    grid = ask("decision_regions", code=data["knn"]["code"], view=VIEW, **values)
    while grid["result"]:
        last, grid = grid["result"], ask("sharpen")
    labels, centres = decoded(last)
    exact = knn.knn_predict(dataset["points"], dataset["labels"], centres[::7], 1)
    assert last["size"] == 256 and (labels[::7] != exact).mean() < 0.002


@pytest.mark.parametrize(
    ("addition", "line", "words"),
    [
        ("def update(X, labels, k)\n    pass", 1, "SyntaxError"),
        ("def update(X, labels, k):\n    return X.mean(axis=5)", 2, "AxisError"),
        ("def update(X, labels, k):\n    return X.median()", 2, "np.median(a)"),
        ("import pandas_", 1, "but no pandas_"),
        ("raise SystemExit", 1, "SystemExit"),
        ("while True: pass", 1, "Does this loop end?"),
        (
            "while True:\n  try: [*(i for i in range(9))]\n  except Exception: pass",
            0,
            "loop",
        ),
        ("del lloyd", None, "the page calls lloyd"),
        ("def wss(*_): return np.nan", None, "the WSS is nan"),
    ],
)
def test_a_fault_is_reported_with_its_line(data, addition, line, words):
    code = data["kmeans"]["code"]
    error = run(code + addition, seconds=0.2)["error"]
    assert words in error["message"]
    assert line == 0 or error.get("line") == (line and code.count("\n") + line)


def line_of(code, words):
    return code[: code.index(words)].count("\n") + 1


@pytest.mark.parametrize(
    ("old", "new", "name", "words"),
    [
        ("return np.array([X[", "np.array([X[", "update", "None. Is a return missing?"),
        ("j].mean(axis=0)", "j].mean()", "update", "3 by 2 table, but returned an"),
        ("centroids), axis=1)", "centroids), axis=0)", "assign", "array of length 3."),
        ("np.argmin(", "np.min(", "assign", "integers, but returned floats"),
        ("**2).sum())", "**2).sum()), 0", "wss", "should return one number"),
        ("squares.sum(axis=2)", "squares", "squared_distances", "a 342 by 3 by 2"),
    ],
)
def test_a_result_of_the_wrong_form_is_blamed_on_its_maker(data, old, new, name, words):
    code = data["kmeans"]["code"].replace(old, new)
    error = run(code)["error"]
    assert error["message"].startswith(f"{name} should return")
    assert words in error["message"] and error["line"] == line_of(code, f"def {name}(")


def test_a_point_in_place_of_a_table_is_blamed_on_the_call(data):
    own = "def assign(X, c):\n    return [squared_distances(x, c).argmin() for x in X]"
    code = data["kmeans"]["code"] + own
    error = run(code)["error"]
    assert "one point for A" in error["message"]
    assert error["line"] == line_of(code, "squared_distances(x, c)")


def test_a_function_may_be_called_in_the_readers_own_way(data):
    code = data["kmeans"]["code"].replace("labels, len(", "labels, k=len(")
    assert "k=len(" in code and round(run(code)["result"][-1]["wss"], 2) == 157.82


@pytest.mark.parametrize(
    "body",
    [
        "while True: # spins\n  squared_distances(X, X[:2])",
        "while k: # spins\n  for j in range(999):\n   j += 1",
        "for j in range(k):\n  while j < 2: # spins\n   assign(X, X[:2])",
        "for j in iter(int, 1): # spins\n  if j: continue\n  assign(X, X[:2])",
    ],
)
def test_a_timeout_marks_the_loop_that_spins(data, body):
    code = data["kmeans"]["code"] + f"def update(X, labels, k):\n {body}"
    assert run(code, seconds=0.2)["error"]["line"] == line_of(code, "# spins")


@pytest.mark.parametrize(
    "earlier", ["def squared_distances(A, B): 1 / 0", "def squared_distances(A, B"]
)
def test_an_error_in_an_earlier_exercise_is_traced_to_it(data, earlier):
    work = {
        "squared_distances": earlier,
        "wss": "not Python at all",
        "assign": "def assign(X, c):\n print(len(X))\n"
        " return np.argmin(squared_distances(X, c), axis=1)",
    }
    reply = ask("check", preamble=data["practice"]["preamble"], work=work)
    assert reply["result"]["hint"].startswith("Your squared_distances does not pass")
    assert reply["printed"] == "1\n"


@pytest.mark.parametrize(
    ("loop", "passes"), [("range(1)", True), ("iter(int, 1)", False)]
)
def test_a_check_times_each_call_and_not_their_sum(data, loop, passes):
    code = (
        "import time\ndef wss(X, labels, centroids):\n"
        f"    for _ in {loop}: time.sleep(0.005)\n"
        "    return ((X - centroids[labels]) ** 2).sum()"
    )
    values = {"preamble": data["practice"]["preamble"], "work": {"wss": code}}
    reply = ask("check", seconds=0.2, **values)
    assert reply["result"]["failed"] == "" if passes else reply["error"]["line"] == 3


def check(data, **work):
    return ask("check", preamble=data["practice"]["preamble"], work=work)["result"]


def test_a_helper_may_be_defined_twice_only_if_both_are_the_same(data):
    helper = "def distance(a, b): return ((a - b) ** 2).sum()\npoints = {}\n"
    first = helper.format(1) + (
        "def squared_distances(A, B): return [[distance(a, b) for b in B] for a in A]"
    )
    later = helper.format(2) + "def wss(X, y, c): return sum(map(distance, X, c[y]))"
    assert not check(data, squared_distances=first, wss=later)["failed"]
    rooted = later.replace(".sum()", ".sum() ** 0.5").replace(
        "sum(map(distance, X, c[y]))", "sum(d**2 for d in map(distance, X, c[y]))"
    )
    assert not check(data, wss=rooted)["failed"]
    hint = check(data, squared_distances=first, wss=rooted)["hint"]
    assert (
        hint.startswith("distance is defined twice") and "in squared_distances." in hint
    )


def test_a_finale_that_runs_out_of_time_blames_the_learners_function(data):
    work = {name: inspect.getsource(getattr(plain, name)) for name in EXERCISES}
    work["assign"] = """def assign(X, c):
    return [np.argmin(squared_distances(X, c)[i]) for i in range(len(X))]"""
    values = {key: data["practice"][key] for key in ("preamble", "chapter")}
    error = ask("finale", 0.3, work=work, points=opening().points, k=3, **values)[
        "error"
    ]
    assert (error["slow"], error["editor"], error["line"]) == (True, "assign", 2)
