"""What the live pages are built from, and their Python, run natively."""

import base64
import json
import logging
import shutil
import sys

import numpy as np
import pytest
from live_site import opening

from byhand.errors import UserError
from byhand.live import Opening, assets, files, runtime
from byhand.live.page import bridge
from byhand.live.runtime import download

import kmeans
import knn
from helpers import ROOT, edit_notebook

VIEW = [-3.5, -3.5, 7]


@pytest.fixture(scope="module")
def data():
    return files.contents(ROOT, opening())


@pytest.fixture
def root(tmp_path):
    for folder in "notebooks", "style":
        shutil.copytree(ROOT / folder, tmp_path / folder)
    return tmp_path


def ask(job, seconds=60, **values):
    return json.loads(bridge.answer(json.dumps([job, values, seconds])))


def run(code, seconds=60, **changes):
    values = {"points": opening().points, "start": opening().start, "most": None}
    return ask("clustering:run", seconds, code=code, **values | changes)


def decoded(grid):
    """The labels of a grid, and the centres of its cells."""
    ticks = VIEW[0] + (np.arange(grid["size"]) + 0.5) * VIEW[2] / grid["size"]
    centres = np.stack(np.meshgrid(ticks, ticks), axis=-1).reshape(-1, 2)
    return np.frombuffer(base64.b64decode(grid["labels"]), np.uint8), centres


def test_the_code_is_the_notebooks_own_and_follows_an_edit(root):
    path = root / "notebooks" / "kmeans.ipynb"
    edit_notebook(path, "def update(", "def update(*_): return 'mine'\ndef old_update(")
    lab = files.contents(root, None)["kmeans"]
    assert "def update(*_): return 'mine'" in lab["code"]
    assert list(lab["edits"]) == ["manhattan"]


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


def test_without_the_runtime_the_rest_is_built_and_one_line_says_so(
    tmp_path, monkeypatch, caplog
):
    monkeypatch.setattr(runtime, "HOME", tmp_path)
    with caplog.at_level(logging.INFO, "byhand"):
        built = assets(ROOT, None)
    (line,) = caplog.messages
    assert "python -m byhand.live" in line
    assert {"live/data.js", "live/live.css", "live/opening.svg"} <= set(built)
    assert not any("runtime" in name for name in built)
    assert b"The chapter" not in built["live/data.js"]


def test_a_long_table_is_sampled_and_its_noun_stays_as_typed():
    X = np.random.default_rng(0).normal(size=(5000, 2)).tolist()
    own = Opening(X, X[:2], ["a", "b"], "<i>*R&D* city")
    sheet = files.contents(ROOT, own)["kmeans"]["sheets"][0]
    assert (len(sheet["points"]), sheet["total"]) == (1000, 5000)
    assert sheet["noun"] == ["<i>*R&D* city", "<i>*R&D* cities"]


def test_a_download_with_another_hash_is_refused_and_leaves_nothing(
    tmp_path, monkeypatch
):
    def deliver(folder, *command):
        name, version = next(iter(download.PINS["npm"])).split("@")
        (folder / f"{name}-{version}.tgz").write_text("something else")

    monkeypatch.setattr(runtime, "HOME", tmp_path)
    monkeypatch.setattr(download, "call", deliver)
    with pytest.raises(UserError, match="pinned hash"):
        runtime.fetch()
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("name", ["median", "manhattan"])
def test_each_suggestion_moves_the_centroids(data, name):
    code, edit = data["kmeans"]["code"], data["kmeans"]["edits"][name]
    before = run(code)["result"][-1]
    after = run(code.replace(edit["old"], edit["new"]))["result"][-1]
    assert round(before["wss"], 2) == 157.82 and after["wss"] > before["wss"]


def test_every_sheet_runs(data):
    for sheet in data["kmeans"]["sheets"]:
        values = {"points": sheet["points"], "start": sheet["start"]}
        steps = run(data["kmeans"]["code"], **values)["result"]
        assert bool(steps) == (sheet["name"] != "Blank")


def test_the_cells_are_what_assign_says(data):
    centroids = np.array([[-2, 0], [0.5, 0.1], [0.6, 2], [3, -3]])
    values = {"code": data["kmeans"]["code"], "centroids": centroids.tolist()}
    labels, centres = decoded(ask("clustering:cells", view=VIEW, **values)["result"])
    assert (labels != kmeans.assign(centres, centroids)).mean() < 1e-4


def test_the_regions_sharpen_to_what_knn_says(data):
    sheet = data["knn"]["sheets"][0]
    values = {"points": sheet["points"], "labels": sheet["labels"], "k": 1}
    grid = ask("voting:territories", code=data["knn"]["code"], view=VIEW, **values)
    while grid["result"]:
        last, grid = grid["result"], ask("voting:sharpen")
    labels, centres = decoded(last)
    exact = knn.knn_predict(sheet["points"], sheet["labels"], centres[::7], 1)
    assert last["size"] == 256 and (labels[::7] != exact).mean() < 0.002


@pytest.mark.parametrize(
    ("addition", "line", "words"),
    [
        ("def update(X, labels, k)\n    pass", 1, "SyntaxError"),
        ("def update(X, labels, k):\n    return X.mean(axis=5)", 2, "AxisError"),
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
    error = run(code + addition, seconds=0.5)["error"]
    assert words in error["message"]
    assert line == 0 or error.get("line") == (line and code.count("\n") + line)


def line_of(code, words):
    return code[: code.index(words)].count("\n") + 1


@pytest.mark.parametrize(
    ("old", "new", "name", "words"),
    [
        ("return np.array([X[", "np.array([X[", "update", "None. Is a return missing?"),
        ("j].mean(axis=0)", "j].mean()", "update", "(3, 2), but returned a NumPy"),
        ("return np.array([X[", "return ([X[", "update", "but returned a list."),
        ("argmin(axis=1)", "argmin(axis=0)", "assign", "array of shape (3,)."),
        ("argmin(axis=1)", "min(axis=1)", "assign", "integers, but returned float64"),
        ("return sum((a", "return list((a", "squared_distances", "a list"),
        ("return centroids, labels", "return labels", "fill_empty", "a tuple of"),
    ],
)
def test_a_result_of_the_wrong_form_is_blamed_on_its_maker(data, old, new, name, words):
    code = data["kmeans"]["code"].replace(old, new)
    error = run(code)["error"]
    assert error["message"].startswith(f"{name} should return")
    assert words in error["message"] and error["line"] == line_of(code, f"def {name}(")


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
    assert run(code, seconds=0.5)["error"]["line"] == line_of(code, "# spins")


@pytest.mark.parametrize(
    "earlier", ["def squared_distances(A, B): 1 / 0", "def squared_distances(A, B"]
)
def test_an_error_in_an_earlier_exercise_is_traced_to_it(data, earlier):
    work = {
        "squared_distances": earlier,
        "wss": "not Python at all",
        "assign": "def assign(X, c):\n print(len(X))\n squared_distances(X, c)",
    }
    reply = ask("practising:check", preamble=data["practice"]["preamble"], work=work)
    assert reply["result"]["hint"].startswith("Your squared_distances does not pass")
    assert reply["printed"] == "1\n"


@pytest.mark.parametrize(
    ("loop", "passes"), [("range(1)", True), ("iter(int, 1)", False)]
)
def test_a_check_times_each_call_and_not_their_sum(data, loop, passes):
    code = (
        "import time\ndef wss(X, labels, centroids):\n"
        f"    for _ in {loop}: time.sleep(0.02)\n"
        "    return ((X - centroids[labels]) ** 2).sum()"
    )
    values = {"preamble": data["practice"]["preamble"], "work": {"wss": code}}
    reply = ask("practising:check", seconds=0.4, **values)
    assert reply["result"]["failed"] == "" if passes else reply["error"]["line"] == 3
