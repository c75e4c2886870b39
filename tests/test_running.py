"""Results are those of running the chapters in order, in `make test` too."""

import os
import sys

import nbformat
import pytest
from IPython.core.interactiveshell import InteractiveShell
from nbformat import v4

from byhand import chapters, unsaved
from byhand.errors import UserError
from byhand.publish.execute import Run, execute_all

from helpers import byhand, edit_notebook, run, small_project

slow = pytest.mark.slow
NBVAL = sys.executable, "-m", "pytest", "--nbval", "--nbval-current-env", "notebooks"


def tagged(code, tag, outputs=()):
    return v4.new_code_cell(code, metadata={"tags": [tag]}, outputs=list(outputs))


def save(path, *cells):
    cells = [v4.new_code_cell(cell) for cell in cells]
    nbformat.write(v4.new_notebook(cells=cells), path)
    return path


def outputs_of(tmp_path, *cells):
    notebook = Run(save(tmp_path / "mine.ipynb", *cells))
    execute_all([notebook])
    return [
        [output.get("text") or output.data["text/plain"] for output in cell.outputs]
        for cell in notebook.notebook.cells
    ]


@slow
def test_outputs_keep_their_order_and_an_update_finds_its_display(tmp_path):
    shown = outputs_of(
        tmp_path,
        "for k in (2, 3): print('k', flush=True); print(k); display(k * k)",
        "import sys\nprint('careful', file=sys.stderr, flush=True)\n"
        "handle = display('old', display_id=True)\ndisplay('other')",
        "handle.update('new')",
    )
    assert shown == [["k\n2\n", "4", "k\n3\n", "9"], ["'new'", "'other'"], []]


@slow
def test_widgets_that_print_do_not_hang_a_run(tmp_path):
    """Left to nbclient, the reply to one such cell in a few hundred goes unread."""
    cells = ["import ipywidgets", *["with ipywidgets.Output(): print(1)"] * 600]
    notebook = Run(save(tmp_path / "mine.ipynb", *cells), seconds=60)
    execute_all([notebook])
    assert notebook.notebook.cells[-1].execution_count == len(cells)


@slow
@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("exit()\nimport time\ntime.sleep(1)", r"calls exit\(\)"),
        ("name = input()", "asks for typed input"),
        ("import os\nos._exit(1)", "Python died"),
    ],
)
def test_a_cell_that_cannot_finish_gets_a_plain_message(tmp_path, code, cause):
    with pytest.raises(UserError, match=rf"(?s)failed in cell 2.*{cause}"):
        outputs_of(tmp_path, "1", code)


# The menu's order is not that of the names. The first is slow, and writes last.
WRITER = [
    tagged("VALUE = 'new'", "parameters"),
    "import time\ntime.sleep(1)\nopen('value.txt', 'w').write(VALUE)",
]
READER = [
    tagged("import pandas as pd\nfrom IPython.display import HTML", "parameters"),
    "print(open('value.txt').read())",
    "pd.DataFrame({'a': [41]}).style",
    "HTML('<b>%d</b>' % 51)",
    tagged("1 / 0", "skip-execution", [v4.new_output("stream", text="kept")]),
    "handle = display('old', display_id=True)",
    "handle.update('new')",
    "import ipywidgets\nipywidgets.interact(lambda k=3: print(k));",
    "print(set('one two three four five six seven'.split()))",
    "import os\nos.path.exists('../cover.txt')",
]


@pytest.fixture(scope="module")
def submitted(tmp_path_factory):
    root = small_project(tmp_path_factory.mktemp("order"), writer=WRITER, reader=READER)
    (root / "notebooks/value.txt").write_text("old")
    done = byhand("submit", cwd=root)
    assert done.returncode == 0, done.stderr
    return root, done.stderr


@slow
def test_a_chapter_reads_what_an_earlier_one_wrote(submitted):
    reader = nbformat.read(submitted[0] / "notebooks/reader.ipynb", 4)
    assert reader.cells[1].outputs[0].text == "new\n"


@slow
def test_the_old_output_of_a_skipped_cell_is_named(submitted):
    assert "its old output is shown: reader.ipynb, cell 5," in submitted[1]


@slow
def test_the_run_alone_check_names_just_the_cell_whose_value_differs(submitted):
    (line,) = [line for line in submitted[1].splitlines() if "Run alone" in line]
    assert "which begins `import os`" in line


@slow
def test_make_test_agrees_with_the_run_and_sees_a_number_in_html(submitted):
    root, _ = submitted
    (root / "notebooks/value.txt").write_text("old")
    done = run(*NBVAL, cwd=root)
    assert done.returncode == 0 and "12 passed" in done.stdout, done.stdout
    edit_notebook(root / "notebooks/reader.ipynb", "[41]", "[42]")
    edit_notebook(root / "notebooks/reader.ipynb", "% 51", "% 52")
    done = run(*NBVAL, cwd=root)
    assert "2 failed, 10 passed" in done.stdout and "+52" in done.stdout, done.stdout


class Session:
    """A notebook that is open in JupyterLab, with a later one that imports from it."""

    def __init__(self, path, shell):
        self.path = path
        self.shell = shell
        self.saves = 0

    def save(self, *cells):
        self.saves += 1
        os.utime(save(self.path, *cells), (self.saves, self.saves))

    def run(self, *cells):
        for cell in cells:
            self.shell.run_cell(cell, store_history=True)

    def imported(self, name):
        return getattr(chapters.Chapter(self.path), name)


SAVED = [
    "K = 3\nNOUN = 'bird'",
    "from byhand import chapters\nimport math\nchapters.allow_imports()",
    "def twice():\n    return math.floor(2 * K)",
]


@pytest.fixture
def session(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    monkeypatch.setenv("JPY_SESSION_NAME", str(tmp_path / "first.ipynb"))
    monkeypatch.setattr(unsaved, "recorded", [])
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])
    opened = Session(tmp_path / "first.ipynb", InteractiveShell.instance())
    opened.save(*SAVED)
    yield opened
    InteractiveShell.clear_instance()


def test_an_import_stops_until_a_changed_setting_is_saved(session):
    edited = [SAVED[0].replace("3", "4"), *SAVED[1:]]
    session.run(*edited)
    with pytest.raises(UserError, match=r"Save first\.ipynb.* changes to K,"):
        session.imported("twice")
    assert session.imported("NOUN") == "bird"
    session.save(*edited)
    assert session.imported("twice")() == 8


def test_an_undone_edit_and_a_trial_cell_stop_no_import(session):
    session.run(*SAVED, SAVED[0].replace("3", "4"), SAVED[0], "x = math.sqrt(K)", "(")
    assert session.imported("twice")() == 6


def test_an_import_that_needs_an_unwritten_function_says_what_to_finish(session):
    stub = 'def half():\n    """Halve K."""\n    raise NotImplementedError'
    session.save(*SAVED, stub, "def quarter():\n    return half() / 2")
    with pytest.raises(UserError, match=r"Finish first\.ipynb.* needs half"):
        session.imported("quarter")
    starred = chapters.Chapter(session.path).__all__
    assert "twice" in starred and not {"half", "quarter"} & set(starred)
