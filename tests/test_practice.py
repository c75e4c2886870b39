"""The checks of the exercises, and the notebook that holds them."""

import inspect
import shutil
import sys
from importlib import import_module
from pathlib import Path
from unittest.mock import Mock

import nbformat
import numpy as np
import pandas as pd
import practice_solutions as plain
import pytest
from numpy.random import default_rng

from byhand.practice import check, examine, finale, marking
from byhand.practice.exercises import EXERCISES

import kmeans
from helpers import DATA, PROJECT, penguins, run, settle_on

CHAPTERS = {n: getattr(import_module(e.chapter), n) for n, e in EXERCISES.items()}
squares = kmeans.squared_distances


def shifting(A, B):
    table = squares(A, B)
    A -= 1
    return table


def expanded(A, B):
    return (A**2).sum(axis=1)[:, None] - 2 * A @ B.T + (B**2).sum(axis=1)


def seeding(weigh):
    def start(X, k, rng):
        chosen = X[[rng.integers(len(X))]]
        while len(chosen) < k:
            table = squares(X, chosen)
            weights = weigh(table) * (table.min(axis=1) > 0)
            chosen = np.vstack([chosen, rng.choice(X, p=weights / weights.sum())])
        return chosen

    return start


def edited(function, old, new):
    """A plain solution with one slip in it."""
    source, names = inspect.getsource(function), dict(vars(plain))
    names["lowest_label"] = lambda d, c, k: np.bincount(c[d <= d[k - 1]]).argmax()
    names["first_met"] = first_met
    assert source.count(old) == 1
    exec(source.replace(old, new), names)
    return names[function.__name__]


def first_met(distances, classes, k):
    voters = classes[distances <= distances[k - 1]].tolist()
    return max(voters, key=voters.count)


def each(summary):
    return lambda X, labels, k: [summary(X[labels == j]) for j in range(k)]


WRONG = {
    "squared_distances": [
        (lambda A, B: squares(A, B) ** 0.5, "leave out the square root"),
        (lambda A, B: squares(B, A), "Rows and columns are swapped"),
        (lambda A, B: ((A[:, None] - B) ** 2).sum(axis=1), "wrong axis"),
        (lambda A, B: abs(A[:, None] - B).sum(axis=2), "Manhattan"),
        (lambda A, B: squares(A[:, :2], B[:, :2]), "✗ adds over every coordinate"),
        (lambda A, B: squares(A[:, [0, 1]], B[:, [0, 1]]), "may have any number"),
        (lambda A, B: squares(A, B).round(2), "✗ leaves its result unrounded"),
        (lambda A, B: squares(A, B).astype(int), "✗ leaves its result unrounded"),
        (shifting, "✗ leaves its inputs unchanged"),
        (lambda A, B: None, "return missing"),
        (lambda A, B: "far", "a str that is no array of numbers"),
        (expanded, "This is called cancellation"),
        (lambda A, B: ((A[:, None] - B) ^ 2).sum(axis=2), "^ is not a power"),
        (lambda A, B: float(A[0, 0]) ^ 2, "^ is not a power"),
        (lambda A, B: squares(A, B).cumsum(axis=1), "back to 0 for each pair"),
        (lambda A, B: squares(A, B).cumsum().reshape(len(A), -1), "back to 0"),
        (lambda A, B: A @ B.T @ C, "misspelt"),  # noqa: F821
    ],
    "assign": [
        (lambda X, c: squares(X, c).clip(max=1000).argmin(axis=1), "np.inf"),
        (lambda X, c: squares(X, c).clip(max=1e18).argmin(axis=1), "np.inf"),
        (lambda X, c: squares(X, c).astype(int).argmin(1), "✗ works with fractions"),
        (lambda X, c: squares(X, c).cumsum(axis=1).argmin(axis=1), "always wins"),
        (lambda X, c: squares(X[:1], c).argmin(axis=1), "return inside the loop"),
        (lambda X, c: squares(X, c).argmin(axis=0), "Wrong axis"),
        (lambda X, c: squares(X, c).argmax(axis=1), "farthest"),
        (lambda X, c: squares(X, c).min(axis=1), "argmin says"),
        (lambda X, c: squares(X, c).argmin(axis=1) * 1.0, "✗ returns whole numbers"),
        (lambda X, c: abs(X[:, None] - c).sum(axis=2).argmin(axis=1), "Manhattan"),
    ],
    "update": [
        (each(lambda own: own.mean(0).round(2)), "✗ leaves its result unrounded"),
        (each(lambda own: np.zeros(2) + own.mean(0)), "may have any number"),
        (each(lambda own: own.mean(axis=1)), "Wrong axis"),
        (each(lambda own: own.median(axis=0)), "np.median(a)"),
        (
            lambda X, y, k: [X[y <= j].sum(axis=0) / sum(y == j) for j in range(k)],
            "back to 0",
        ),
        (each(np.mean), "axis=0"),
        (each(lambda own: np.median(own, axis=0)), "median"),
        (each(lambda own: own.sum(axis=0)), "the sum"),
        (each(lambda own: own.mean(axis=0).astype(int)), "fractions are lost"),
        (
            lambda X, y, k: [X[y == j].mean(axis=0) for j in dict.fromkeys(y)],
            "✗ puts the centroid of cluster j in row j",
        ),
    ],
    "wss": [
        (lambda X, y, c: np.linalg.norm(X - c[y], axis=1).sum(), "not squared"),
        (lambda X, y, c: np.linalg.norm(X - c[y]), "root too many"),
        (lambda X, y, c: ((X - c[y]) ** 2).sum(axis=1).mean(), "the mean"),
        (lambda X, y, c: squares(X, c).min(axis=1).sum(), "nearest centroid"),
        (lambda X, y, c: ((X - c[y]) ** 2).sum(axis=1), "should return one number"),
        (lambda X, y, c: ((X - c[y]) ** 2).sum(axis=1).cumsum().sum(), "back to 0"),
    ],
    "plus_plus_start": [
        (seeding(lambda table: table.min(axis=1, initial=1e9)), "np.inf"),
        (kmeans.random_start, "same chance"),
        (seeding(lambda table: table.min(axis=1) ** 0.5), "follow its square"),
        (seeding(lambda table: table.min(axis=1) ** 2), "squared twice"),
        (seeding(lambda table: table.min(axis=1) ** 50), "farthest"),
        (seeding(lambda table: table[:, -1]), "✗ draws each later one"),
        (seeding(lambda table: table[:, 0]), "✗ draws each later one"),
        (seeding(lambda table: table.sum(axis=1)), "✗ draws each later one"),
        (lambda X, k, rng: rng.choice(X, k, p=X[:, 0]), "Divide the weights"),
        (lambda X, k, rng: X[:k], "✗ draws the first centroid evenly"),
        (lambda X, k, rng: rng.choice(X, k), "different rows"),
        (lambda X, k, rng: rng.permutation(len(X))[:k], "points themselves"),
        (lambda X, k, rng: plain.plus_plus_start(X, k, default_rng()), "from rng"),
    ],
    "silhouettes": [
        (
            edited(plain.silhouettes, "b = min", "b = (lambda d: min(1e9, *d))"),
            "np.inf",
        ),
        (
            edited(
                plain.silhouettes,
                "np.delete(gaps, i)[np.delete(labels, i)",
                "gaps[labels",
            ),
            "its own neighbour",
        ),
        (edited(plain.silhouettes, "axis=1)", "axis=1) ** 2"), "root is missing"),
        (edited(plain.silhouettes, "b = min", "b = max"), "not the farthest"),
        (edited(plain.silhouettes, "else 0", "else 1"), "✗ scores 0 for a point"),
        (
            edited(plain.silhouettes, "== own]", "== own]; mates = mates[mates > 0]"),
            "twin",
        ),
        (lambda X, y: np.mean(plain.silhouettes(X, y)), "not their mean"),
    ],
    "vote": [
        (lambda d, c, k: np.bincount(c).argmax(), "Every point votes"),
        (lambda d, c, k: np.bincount(c[: k + 1]).argmax(), "too many"),
        (lambda d, c, k: np.bincount(c[:k]).max(), "number of votes"),
        (lambda d, c, k: max(c[:k], key=c[:k].count), "Lists have .count"),
        (lambda d, c, k: np.argmax([sum(c[:k] == j) for j in range(3)]), "[0, 40, 40]"),
        (lambda d, c, k: max(c[:k], key=list(c[:k]).count), "✗ lets all vote who"),
        (lambda d, c, k: np.bincount(c[d <= d[k - 1]]).argmax(), "✗ gives a tied vote"),
        (first_met, "✗ lets the next nearest members decide"),
        (lambda d, c, k: c[0], "Only the nearest"),
        (lambda d, c, k: round(c[:k].mean()), "count them"),
        (lambda d, c, k: c[:k].sort() or plain.vote(d, c, k), "inputs unchanged"),
    ],
    "knn_predict": [
        (edited(plain.knn_predict, "axis=1)", "axis=1).clip(max=9999)"), "np.inf"),
        (edited(plain.knn_predict, "y[order]", "y[order[::-1]]"), "farthest"),
        (edited(plain.knn_predict, "y[order]", "y"), "not sorted"),
        (
            edited(plain.knn_predict, "argsort(distances)", "argsort(distances)[1:]"),
            "passed over",
        ),
        (
            edited(plain.knn_predict, "((X - query) ** 2)", "abs(X - query)"),
            "Manhattan",
        ),
        (edited(plain.knn_predict, "vote(", "lowest_label("), "✗ gives a tied vote"),
        (edited(plain.knn_predict, "vote(", "first_met("), "✗ lets the next nearest"),
        (lambda X, y, q, k: plain.knn_predict(X, y, q, 1), "Only the nearest"),
    ],
    "leave_one_out": [
        (lambda *case: np.round(plain.leave_one_out(*case), 1), "unrounded"),
        (edited(plain.leave_one_out, "!= i", ">= 0"), "its own neighbour"),
        (edited(plain.leave_one_out, "100 * ", ""), "Multiply by 100"),
        (
            edited(plain.leave_one_out, "np.arange(len(X)) != i", "(X != X[i]).any(1)"),
            "twin",
        ),
        (
            edited(
                plain.leave_one_out,
                "np.arange(len(X)) != i",
                "squared_distances(X[[i]], X)[0]; others = np.argsort(others)[1:]",
            ),
            "Hide it by its row",
        ),
    ],
}


@pytest.mark.parametrize("name", EXERCISES)
@pytest.mark.parametrize("answers", [CHAPTERS, vars(plain)], ids=["chapter", "plain"])
def test_right_answers_pass(answers, name):
    verdict = examine(name, answers[name])
    assert verdict.passed and len(verdict.held) > 2 and not verdict.hint, str(verdict)


@pytest.mark.parametrize(
    ("name", "function", "words"),
    [(name, *wrong) for name in EXERCISES for wrong in WRONG[name]],
)
def test_wrong_answers_fail_and_are_told_why(name, function, words):
    verdict = examine(name, function)
    assert not verdict.passed and words in str(verdict), str(verdict)
    assert verdict.given and verdict.expected != verdict.got


def test_a_failure_shows_its_smallest_case():
    assert str(examine("update", each(lambda own: np.median(own, axis=0)))) == (
        "update does not pass yet.\n"
        "  ✗ moves a centroid to the mean of its points\n"
        "    given     X = [[0], [1], [8]]\n"
        "              labels = [0, 0, 0]\n"
        "              k = 1\n"
        "    expected  [[3]]\n"
        "    got       [[1]]\n"
        "    hint      This is the median, and K-Means takes the mean."
    )


ROOTED = inspect.getsource(plain.silhouettes).replace(
    "np.linalg.norm(X - X[i], axis=1)", "np.sqrt(squared_distances(X, X))[i]"
)
LISTED = inspect.getsource(plain.squared_distances)
HINTED = "def assign(X, c): return squared_distances(X, c).argmin(axis=1)"
ONE_POINT = "def assign(X, c): return [np.argmin(squared_distances(x, c)) for x in X]"
REPEATING = """def assign(X, c):
    return [np.argmin(squared_distances(X, c)[i]) for i in range(len(X))]"""
HELPED = "def assign(X, c): return power(X - c.T).argmin(axis=1)"
BLAMED = "✗ has a working squared_distances to call"


@pytest.mark.parametrize(
    ("earlier", "later", "words"),
    [
        (LISTED, ROOTED, "silhouettes passes."),
        (LISTED.replace("(p - q) ** 2", "abs(p - q)"), ROOTED, BLAMED),
        ("def squared_distances(A, B): raise NotImplementedError", ROOTED, BLAMED),
        ("", ROOTED, BLAMED),
        (LISTED, ROOTED.replace("b = min", "b = max"), "not the farthest"),
        ("def squared_distances(A, B): 0", "def assign(X, c): 0", "return missing"),
        (LISTED, ONE_POINT, "gives squared_distances one point for A"),
        (
            LISTED,
            REPEATING,
            "Right, but slow: it repeats one call of squared_distances",
        ),
        (LISTED, ONE_POINT, "where     in assign, on line 6 of its cell"),
        (LISTED, ROOTED.replace("scores = []", "scores = []; print()"), "print out"),
        (f"{LISTED}def power(x): return x ^ 2", HELPED, "in power, on line 5 of"),
        (LISTED, HINTED, "needs an array, and has a list"),
        (LISTED, inspect.getsource(plain.assign).replace("min", "max"), "farthest"),
    ],
)
def test_a_failure_is_traced_to_its_cause(earlier, later, words, capsys):
    names = {"np": np}
    exec(f"{earlier}\n{later}", names)
    before = dict(names)
    check(names.get("assign") or names["silhouettes"])
    assert words in capsys.readouterr().out and names == before


def defined(code):
    names = {"np": np}
    exec(code, names)
    return names


UNEXPLAINED = {
    "index": "def wss(X, y, c): return sum(((x - c[i]) ** 2).sum() for i, x in "
    "enumerate(X))",
    "unpacking": "def wss(X, y, c): n, d, k = X.shape",
    "shape called": "def wss(X, y, c): return X.shape()",
    "typing slip": "def wss(X, y, c): [].apend(1)",
    "float index": "def wss(X, y, c): return [0][X[0, 0]]",
}


@pytest.mark.parametrize("slip", UNEXPLAINED)
def test_an_error_whose_cause_is_unknown_gets_its_line_and_no_hint(slip):
    verdict = examine("wss", defined(UNEXPLAINED[slip])["wss"])
    assert "Error" in verdict.got and "line 1" in verdict.where
    assert verdict.hint == ""


@pytest.mark.parametrize("broken", ["return 0", "raise NotImplementedError", "1 / 0"])
@pytest.mark.parametrize(
    ("later", "status"),
    [
        (HINTED, "waiting"),
        (inspect.getsource(plain.assign), "waiting"),  # It needs lists, not arrays.
        (HINTED.replace("argmin", "argmax"), "wrong"),
    ],
)
def test_only_a_right_function_waits_for_an_earlier_one(broken, later, status):
    names = defined(f"def squared_distances(A, B): {broken}\n{later}")
    verdict = examine("assign", names["assign"])
    assert verdict.status == status
    assert ("farthest" in verdict.hint) == (status == "wrong")


CDIST = "cdist(A, B, 'sqeuclidean')"
IMPORT = "from scipy.spatial.distance import cdist"
BORROWING = [
    f"{IMPORT}\ndef squared_distances(A, B): return {CDIST}",
    f"def squared_distances(A, B):\n {IMPORT}\n return {CDIST}",
    f"{IMPORT}\ndef mine(A, B): return {CDIST}\n"
    "def squared_distances(A, B): return np.array([mine([a], B)[0] for a in A])",
    "import scipy.spatial as s\n"
    f"def squared_distances(A, B): return s.distance.{CDIST}",
    f"{IMPORT}\nimport functools\n"
    "squared_distances = functools.partial(cdist, metric='sqeuclidean')",
]


@pytest.mark.parametrize("code", BORROWING)
def test_an_answer_that_leaves_the_work_to_scipy_is_named(code):
    names = defined(f"{code}\n{HINTED}")
    verdict = examine("squared_distances", names["squared_distances"])
    assert verdict.status == "wrong" and "It uses SciPy" in verdict.hint
    assert examine("assign", names["assign"]).passed


def test_so_is_one_that_leaves_it_to_scikit_learn_but_not_one_beside_it():
    names = defined(
        "from sklearn import cluster, metrics\n"
        "def assign(X, c): return metrics.pairwise_distances_argmin(X, c)\n"
        "def update(X, y, k): return [X[y == cluster].mean(0) for cluster in range(k)]"
    )
    assert "It uses scikit-learn" in examine("assign", names["assign"]).hint
    assert examine("update", names["update"]).passed


def test_an_endless_loop_is_stopped_and_its_callers_are_not_blamed(monkeypatch):
    monkeypatch.setattr(marking, "SECONDS", 0.5)
    endless = (
        "def squared_distances(A, B):\n"
        "    while True:\n"
        "        try: A = A + 0\n"
        "        except Exception: pass\n"
    )
    names = defined(endless + HINTED)
    verdict = examine("squared_distances", names["squared_distances"])
    assert verdict.status == "stopped" and "in squared_distances" in verdict.where
    assert examine("assign", names["assign"]).waits_for == "squared_distances"


def test_a_vote_that_follows_the_hint_passes_and_is_the_chapters_on_any_ties():
    def vote(distances, classes, k):
        counts = np.bincount(classes[distances <= distances[k - 1]])
        leaders = [c for c in range(len(counts)) if counts[c] == counts.max()]
        return min(leaders, key=lambda c: [*distances[classes == c], np.inf])

    assert examine("vote", vote).passed
    assert vote(np.array([1, 1, 2, 3]), np.array([1, 0, 0, 1]), 2) == 0
    rng = default_rng(0)
    for _ in range(300):
        distances = np.sort(rng.integers(4, size=7)).astype(float)
        case = distances, rng.integers(3, size=7), int(rng.integers(1, 8))
        expected = CHAPTERS["vote"](*case)
        assert vote(*case) == marking.DEFINITIONS["vote"](*case) == expected


def test_right_answers_with_rounding_error_pass_in_all_units():
    names = {"np": np}
    names["squared_distances"] = lambda A, B: np.maximum(expanded(A, B), 0)
    exec(f"{ROOTED}\n{HINTED}", names)
    names["update"] = lambda X, y, k: np.linalg.lstsq(np.eye(k)[y], X)[0]
    for name in "squared_distances", "assign", "update", "silhouettes":
        assert examine(name, names[name]).passed


def test_a_start_that_expands_the_square_itself_is_caught():
    def start(X, k, rng):
        chosen = X[[rng.integers(len(X))]]
        while len(chosen) < k:
            weights = expanded(X, chosen).min(axis=1)
            chosen = np.vstack([chosen, rng.choice(X, p=weights / weights.sum())])
        return chosen

    assert "cancellation" in examine("plus_plus_start", start).hint


def test_a_start_that_follows_the_task_draws_what_ours_does():
    X = penguins()[0]
    starts = [
        f(X, 7, default_rng(1)) for f in (plain.plus_plus_start, kmeans.plus_plus_start)
    ]
    assert np.array_equal(*starts)


@pytest.mark.parametrize("draws", range(1, 9))
def test_a_right_start_passes_however_its_draws_fall(draws):
    def start(X, k, rng):
        rng.random(draws)
        return kmeans.plus_plus_start(X, k, rng)

    assert examine("plus_plus_start", start).passed


@pytest.mark.slow
def test_the_checks_need_numpy_alone():
    heavy = "pandas", "scipy", "sklearn", "matplotlib", "IPython", "numba"
    code = (
        f"import sys, byhand.practice; print([m for m in {heavy} if m in sys.modules])"
    )
    assert run(sys.executable, "-c", code).stdout.strip() == "[]"


def test_the_finale_uses_the_learners_parts_and_leaves_the_chapter_as_it_was():
    X, loop = kmeans.standardise(penguins()[0]), kmeans.kmeans
    yours = CHAPTERS | {"wss": lambda *case: 2 * plain.wss(*case)}
    before = dict(vars(kmeans))
    fit, _ = finale(yours, loop, X, 3, default_rng(0))
    assert fit.wss == pytest.approx(2 * 157.82, abs=0.05) and vars(kmeans) == before
    assert "silhouettes" not in finale(CHAPTERS, loop, X, 1, default_rng(0))[1]


def test_the_finale_makes_one_start_when_starts_are_slow(monkeypatch):
    monkeypatch.setattr("byhand.practice.SECONDS_FOR_STARTS", 0)
    X, start = kmeans.standardise(penguins()[0]), Mock(wraps=kmeans.plus_plus_start)
    yours = CHAPTERS | {"plus_plus_start": start}
    _, summary = finale(yours, kmeans.kmeans, X, 3, default_rng(0))
    assert start.call_count == 1 and "WSS 157.8" in summary


CELLS = nbformat.read(PROJECT / "notebooks" / "practice.ipynb", 4).cells
CODE = [cell.source for cell in CELLS if cell.cell_type == "code"]


def run_cells(sources):
    names = {}
    for source in sources:
        exec(source, names)


def test_the_notebook_shows_the_exercises_own_words_and_runs_as_it_is(
    capsys, monkeypatch
):
    monkeypatch.chdir(PROJECT / "notebooks")
    shown = [o.data["text/markdown"] for c in CELLS for o in c.get("outputs", [])]
    assert shown == [exercise._repr_markdown_() for exercise in EXERCISES.values()]
    assert all(f"def {n}{e.signature}:" in "".join(CODE) for n, e in EXERCISES.items())
    run_cells(CODE)
    printed = capsys.readouterr().out
    assert printed.count("is not written yet") == len(EXERCISES)
    assert f"Still to pass: {', '.join(EXERCISES)}.\n" in printed


@pytest.mark.slow
def test_the_solved_notebook_finds_the_penguins_on_the_sheet_that_is_named(
    tmp_path, monkeypatch, capsys
):
    birds = pd.read_csv(DATA / "penguins.csv")
    with pd.ExcelWriter(tmp_path / "birds.xlsx") as book:
        birds[:100].to_excel(book, sheet_name="some", index=False)
        birds.to_excel(book, sheet_name="all", index=False)
    chapter = shutil.copy(PROJECT / "notebooks" / "kmeans.ipynb", tmp_path)
    settle_on(Path(chapter), DATA="birds.xlsx", READING={"sheet": "all"})
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(sys.modules, "kmeans", kmeans)  # so that it is put back
    sources = CODE
    for name, exercise in EXERCISES.items():
        stub = f"def {name}{exercise.signature}:\n    raise NotImplementedError"
        solved = inspect.getsource(getattr(plain, name))
        sources = [source.replace(stub, solved) for source in sources]
    run_cells(["import math; from collections import Counter", *sources])
    printed = capsys.readouterr().out
    assert printed.count(" passes.") == len(EXERCISES)
    assert "WSS 157.8. Your silhouettes average 0.52" in printed
    assert sys.modules["kmeans"].DATA == "birds.xlsx"
