"""The notebooks that run alone, in an environment that has no byhand."""

import json
import os
import shutil
import sys
from pathlib import Path

import nbformat
import pytest
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbformat import v4

from byhand.publish import alone, project
from byhand.publish.usage import Usage

from browser import need
from helpers import CHAPTERS, run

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
        client.execute(cleanup_kc=True, env=os.environ | {"OMP_NUM_THREADS": "1"})
        del notebook.cells[0]
        return notebook

    return execute


def said(notebook):
    """Every output's text. An image that is inside counts as its first bytes."""
    outputs = [o for cell in notebook.cells for o in cell.get("outputs", [])]
    shown = [o.get("data", {}) for o in outputs if o.output_type != "stream"]
    texts = [data.get("text/markdown", data["text/plain"]) for data in shown]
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


def test_a_download_that_needs_the_package_says_so(built):
    html = (built[0] / "_site" / "index.html").read_text("utf-8")
    assert html.count("(needs") == 1 and "Speed</a> (needs the byhand package)" in html


def test_it_carries_only_the_columns_in_use_in_one_folded_cell(built):
    notebook = nbformat.read(built[0] / "submission" / "report.ipynb", 4)
    (folded,) = [cell for cell in notebook.cells if "def carried(" in cell.source]
    assert folded.metadata.jupyter.source_hidden and "exec(" not in folded.source
    assert (
        "bill_length_mm,flipper_length_mm,species\n39.1,181.0,Adelie" in folded.source
    )
    assert "Torgersen" not in folded.source and "def lloyd(" not in folded.source


def test_it_renders_as_a_plain_quarto_post(built, tmp_path):
    shutil.copy(built[0] / "_site" / "downloads" / "kmeans.ipynb", tmp_path)
    done = run(shutil.which("quarto"), "render", "kmeans.ipynb", cwd=tmp_path)
    html = (tmp_path / "kmeans.html").read_text("utf-8")
    assert done.returncode == 0 and "WARN" not in done.stderr
    assert "data:image/gif;base64," in html and "<details" in html


def chapter(folder, name, *cells):
    notebook = v4.new_notebook(cells=[v4.new_code_cell(cell) for cell in cells])
    notebook.cells[0].metadata.tags = ["parameters"]
    project.lay_out(
        {f"notebooks/{name}.ipynb": nbformat.writes(notebook).encode()}, folder
    )
    usage = Usage({}, {"notebooks/first.ipynb"}, set(), {})
    return alone.Chapter(f"notebooks/{name}.ipynb", notebook, usage)


@pytest.mark.parametrize(
    ("setting", "after_edit"), [("M = 1", "4 a\n  b\n"), ("N = 9", "3 a\n  b\n")]
)
def test_an_edit_carries_on_unless_a_later_chapter_reuses_the_name(
    rerun, tmp_path, setting, after_edit
):
    chapters = [
        chapter(tmp_path, "first", "N = 3", 'def f():\n    print(N, """a\n  b""")'),
        chapter(tmp_path, "second", setting, "from first import f\nf()"),
    ]
    path = tmp_path / "both.ipynb"
    path.write_bytes(
        alone.compose(chapters, tmp_path, {c.name for c in chapters}).content
    )
    notebook = nbformat.read(path, 4)
    notebook.cells[1].source = "N = 4"
    nbformat.write(notebook, path)
    assert said(rerun(path)) == [after_edit]
