"""Importing from a notebook gives what Run All would have left there."""

import nbformat
import pytest
from nbformat import v4

from byhand import chapters, definitions


@pytest.fixture
def chapter(tmp_path):
    def saved(*cells):
        notebook = v4.new_notebook(cells=[v4.new_code_cell(cell) for cell in cells])
        nbformat.write(notebook, tmp_path / "mine.ipynb")
        return chapters.Chapter(tmp_path / "mine.ipynb")

    return saved


@pytest.mark.parametrize(
    "cells",
    [
        ["SIZE = 7\ndef f(): return SIZE"],
        ["%%time\ndef f(): return 7"],
        ["%matplotlib inline\n%time K = 7", "def f(): return K"],
        ["K = 3", "def f(): return K", "K = 7"],
        ["K = 3", "K += 4", "def f(): return K"],
        ["K = 7", "def f(k=K): return k", "K = 3"],
        ["T = {}", "for i in range(8):\n    T['k'] = i", "def f(): return T['k']"],
        ["L = []\nL.append(7)", "def f(): return L[0]"],
        ["L = [7, 1]", "print(L.pop())", "def f(): return L[-1]"],
        ["dict.fromkeys(1)", "def f(): return dict(a=7)['a']"],
        ["n = 0", "for K in [7]:\n    n += 1", "def f(): return K"],
        ["S = 'x'", "S.upper() + 1", "def f(): return 7 * len(S)"],
        ["N = 0\ndef up():\n    global N\n    N = 7", "up()", "def f(): return N"],
        ["from math import *", "def f(): return floor(7.5)"],
        ["from __future__ import annotations", "def f() -> Later: return 7"],
        ["import random\nrandom.seed(9)\nN = random.randrange(9)", "def f(): return N"],
        ["def broken(:", "def f(): return 7"],
    ],
)
def test_a_function_brings_what_it_depends_on_and_no_more(chapter, cells):
    assert chapter(*cells, "result = f() / 0").f() == 7


def test_the_order_of_imports_changes_no_value(chapter):
    cells = "a, K = 1, 3", "def f(k=K): return k", "K = 5"
    first, second = chapter(*cells), chapter(*cells)
    assert (first.a, first.K, first.f(), first.K) == (1, 5, 3, 5)
    assert (second.f(), second.K, second.a, second.K) == (3, 5, 1, 5)


def test_a_chapter_finds_its_neighbours_from_any_folder(chapter, tmp_path):
    chapter("K = int(open('k.txt').read())")
    (tmp_path / "mine.ipynb").rename(tmp_path / "neighbour.ipynb")
    (tmp_path / "k.txt").write_text("7")
    assert chapter("from neighbour import K").K == 7


def test_a_fault_is_reported_where_it_is(chapter):
    mine = chapter("import math\nA = math.nothing", "def g(:")
    with pytest.raises(ImportError, match=r"mine\.A.*nothing"):
        _ = mine.A
    with pytest.raises(SyntaxError, match=r"mine\.ipynb, cell 2"):
        _ = mine.g
    assert not hasattr(mine, "absent")


def test_the_text_of_a_module_has_the_same_statements(chapter, tmp_path):
    chapter("import os, sys\nK = 3", "def f():\n    return os.sep * K  # why", "f()")
    found = definitions.in_notebook(tmp_path / "mine.ipynb")
    assert definitions.program(found, ["f"]) == (
        "import os\nK = 3\n\n\ndef f():\n    return os.sep * K  # why\n"
    )
