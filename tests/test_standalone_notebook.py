"""The notebooks that run alone, in an environment that has no byhand."""

import json
import os
import shutil
import sqlite3
import sys
from pathlib import Path

import nbformat
import pandas as pd
import pytest
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbconvert import HTMLExporter
from nbformat import v4

from byhand.publish import project

from browser import need
from everyday import picture
from helpers import CHAPTERS, DATA, byhand, carried, run, small_project

pytestmark = pytest.mark.slow
BARE = Path(sys.prefix) / "bare" / "bin" / "python"
NO_NETWORK = """
import sys
sys.addaudithook(lambda event, _: event == "socket.getaddrinfo" and sys.exit(event))
"""


@pytest.fixture
def rerun(tmp_path):
    """Executes a notebook in an empty folder, on the bare environment's kernel."""
    need(BARE.exists(), "the bare environment, which `make test` creates")
    assert run(BARE, "-I", "-c", "import byhand").returncode == 1
    argv = [str(BARE), "-I", "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    spec = {"argv": argv, "display_name": "bare", "language": "python"}
    project.lay_out({"bare/kernel.json": json.dumps(spec).encode()}, tmp_path)
    (tmp_path / "empty").mkdir()

    def execute(path):
        notebook = nbformat.read(path, 4)
        notebook.cells.insert(0, v4.new_code_cell(NO_NETWORK))
        specs = KernelSpecManager(kernel_dirs=[str(tmp_path)])
        kernel = AsyncKernelManager(kernel_name="bare", kernel_spec_manager=specs)
        where = {"metadata": {"path": str(tmp_path / "empty")}}
        client = NotebookClient(
            notebook, kernel, resources=where, coalesce_streams=True
        )
        client.shutdown_kernel = "immediate"
        client.execute(cleanup_kc=True, env=os.environ | {"OMP_NUM_THREADS": "1"})
        del notebook.cells[0]
        return notebook

    return execute


def said(notebook):
    """Every output's text. An image that is inside counts as its first bytes."""
    outputs = [o for cell in notebook.cells for o in cell.get("outputs", [])]
    shown = [o.get("data", {}) for o in outputs if o.output_type != "stream"]
    shown = [data for data in shown if "image/png" not in data]
    texts = [data.get("text/markdown") or data["text/plain"] for data in shown]
    printed = [o.text for o in outputs if o.get("name") == "stdout"]
    return [text.partition(";base64,")[0] for text in texts] + printed


@pytest.mark.parametrize(
    "name", ["report", *(path.stem for path in CHAPTERS if path.stem != "speed")]
)
def test_it_runs_alone_to_the_same_numbers(built, rerun, name):
    path = built[0] / "_site" / "downloads" / f"{name}.ipynb"
    stored = nbformat.read(path, 4)
    nbformat.validate(stored)
    assert said(rerun(path)) == said(stored) != []


def test_a_chapter_that_needs_the_compiled_package_is_not_offered(built):
    site = built[0] / "_site"
    assert not (site / "downloads/speed.ipynb").exists()
    for page in "index.html", "notebooks/speed.html":
        html = (site / page).read_text("utf-8")
        assert "speed.ipynb" not in html and "(lacks" not in html


def test_a_short_cell_carries_only_the_columns_in_use(built):
    path = built[0] / "submission" / "report.ipynb"
    cells = nbformat.read(path, 4).cells
    setup = next(cell for cell in cells if cell.cell_type == "code")
    assert len(setup.source.splitlines()) <= 25 and setup.metadata.jupyter.source_hidden
    assert "3 columns of data/penguins.csv" in setup.source.replace("\n#  ", "")
    everything = b"".join(carried(path).values())
    assert b"bill_length_mm,flipper_length_mm,species\n39.1,181.0,Adelie" in everything
    assert b"Torgersen" not in everything


def test_it_opens_with_the_findings_and_exports_without_the_set_up(built):
    notebook = nbformat.read(built[0] / "submission" / "report.ipynb", 4)
    assert "Based on byhand" in notebook.cells[0].source
    assert "327 of" in notebook.cells[0].source
    html, _ = HTMLExporter().from_notebook_node(notebook)
    assert "b64decode" not in html and "squared_distances" in html


def test_it_renders_as_a_plain_quarto_post(built, tmp_path):
    shutil.copy(built[0] / "_site" / "downloads" / "kmeans.ipynb", tmp_path)
    done = run(shutil.which("quarto"), "render", "kmeans.ipynb", cwd=tmp_path)
    html = (tmp_path / "kmeans.html").read_text("utf-8")
    assert done.returncode == 0 and "WARN" not in done.stderr
    assert "data:image/gif;base64," in html and "<details" in html


HELPER = """
from math import *
count = 0
def bump():
    global count
    count += floor(1.5)
    return count
if __name__ == "__main__":
    raise SystemExit("only as a script")
"""
FIRST = [
    "N = 3",
    "SIZE = 10\ndef f():\n    return N * SIZE",
    "open('result.txt', 'w').close()\nopen('../made.txt', 'w').write('made')",
]
SECOND = [
    "N = 9\nfrom byhand import chapters\nchapters.allow_imports()",
    "from first import f\nimport helper\nprint(f(), helper.bump(), helper.count)",
    "import sqlite3\nfrom pathlib import Path\nfrom PIL import Image\n"
    "print(sqlite3.connect('../data/shop.db').execute('select * from t').fetchall())\n"
    "print(Image.open(Path('..') / 'data' / 'dot.png').size, end=' ')\n"
    "print(open('../made.txt').read())\n"
    "print(open('../../outside.txt').read())",
]
PRINTED = "30 1 1\n", "[(7,)]\n(5, 5) made\nfrom outside\n"


@pytest.fixture(scope="module")
def own_chapters(tmp_path_factory):
    root = tmp_path_factory.mktemp("own") / "project"
    small_project(root, first=FIRST, second=SECOND)
    files = {"notebooks/helper.py": HELPER, "data/dot.png": picture(5)}
    project.lay_out(files | {"../outside.txt": "from outside"}, root)
    with sqlite3.connect(root / "data/shop.db") as database:
        database.execute("create table t as select 7")
    database.close()
    run(sys.executable, "-m", "compileall", root / "notebooks/helper.py")
    done = byhand("submit", cwd=root)
    assert done.returncode == 0, done.stderr
    assert "the whole of ../outside.txt, data/dot.png, data/shop.db" in done.stderr
    return root


def test_it_carries_helpers_pictures_and_databases(own_chapters, rerun):
    assert said(rerun(own_chapters / "submission/report.ipynb")) == ["4", *PRINTED]


def test_an_edit_carries_on_to_a_later_chapter(own_chapters, rerun, tmp_path):
    notebook = nbformat.read(own_chapters / "submission/report.ipynb", 4)
    next(cell for cell in notebook.cells if cell.source == "N = 3").source = "N = 4"
    notebook.cells.append(v4.new_code_cell(notebook.cells[1].source))  # set-up, again
    nbformat.write(notebook, tmp_path / "edited.ipynb")
    assert said(rerun(tmp_path / "edited.ipynb"))[1] == "40 1 1\n"


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("open('../.env').read()", "FileNotFoundError"),
        ("open({whole!r}).read()", "data/iris.csv by a path of this machine"),
    ],
)
def test_a_notebook_that_does_not_run_alone_is_handed_in_and_named(
    tmp_path, code, cause
):
    code = code.format(whole=str(tmp_path / "data/iris.csv"))
    small_project(tmp_path, mine=["!cat ../cover.txt", code])
    (tmp_path / ".env").write_text("KEY=1")
    done = byhand("submit", cwd=tmp_path)
    assert done.returncode == 1 and cause in done.stderr.partition("not run alone")[2]
    assert len(list(tmp_path.glob("submission/report.*"))) == 3
    assert ("shows something else in cell 3" in done.stderr) == ("machine" in cause)


def with_setting(path, old, new, destination):
    notebook = nbformat.read(path, 4)
    settings = next(c for c in notebook.cells if "parameters" in str(c.metadata))
    assert old in settings.source
    settings.source = settings.source.replace(old, new)
    nbformat.write(notebook, destination)
    return destination


def test_a_table_beside_a_download_is_found_by_its_name(built, rerun, tmp_path):
    birds = pd.read_csv(DATA / "penguins.csv").dropna().iloc[::3]
    birds.to_csv(tmp_path / "empty/mine.csv", sep=";", index=False)
    download = built[0] / "_site/downloads/kmeans.ipynb"
    edited = with_setting(download, "../data/penguins.csv", "mine.csv", tmp_path / "k")
    assert f"{len(birds)} penguins" in " ".join(said(rerun(edited)))


def test_the_readers_file_wins_and_nothing_is_lost(own_chapters, rerun, tmp_path):
    (tmp_path / "empty/helper.py").write_text("count = 'mine'\nbump = str")
    os.utime(tmp_path / "empty/helper.py", (1, 1))
    (tmp_path / "empty/result.txt").write_text("the reader's")
    download = own_chapters / "submission/report.ipynb"
    assert said(rerun(download))[1] == "30  mine\n"
    assert (tmp_path / "empty/result.txt").read_text() == "the reader's"
    (tmp_path / "empty/helper.py").unlink()
    assert said(rerun(download))[1] == PRINTED[0]


def test_a_file_that_arrives_after_the_set_up_is_found(own_chapters, rerun, tmp_path):
    notebook = nbformat.read(own_chapters / "submission/report.ipynb", 4)
    upload = f"with open({str(tmp_path / 'empty/late.txt')!r}, 'w') as f: f.write"
    for text in "first", "second":
        cells = f"{upload}({text!r})", "print(open('late.txt').read())"
        notebook.cells += [v4.new_code_cell(cell) for cell in cells]
    nbformat.write(notebook, tmp_path / "edited.ipynb")
    assert said(rerun(tmp_path / "edited.ipynb"))[-2:] == ["first\n", "second\n"]


def test_a_file_beside_a_download_stands_in_for_one_that_it_lacks(rerun, tmp_path):
    cells = [
        v4.new_markdown_cell("See [the text](#the-text)."),
        "#| label: the-text\nprint(open('../data/notes.txt').read())",
    ]
    root = small_project(tmp_path / "project", mine=cells)
    (root / "data/notes.txt").write_text("the author's")
    assert byhand("render", cwd=root).returncode == 0
    (tmp_path / "empty/notes.txt").write_text("the reader's")
    download = root / "_site/downloads/mine.ipynb"
    assert said(rerun(download)) == ["the reader's\n"]
    texts = [cell.source for cell in nbformat.read(download, 4).cells]
    assert texts[2] == '<a id="the-text" name="the-text"></a>'
