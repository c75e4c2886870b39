"""What a hand-in runs, borrows and carries."""

import re
import zipfile

import nbformat
import pytest
import yaml
from nbformat import v4

from byhand.publish import extras, project

from helpers import (
    ROOT,
    byhand,
    configure,
    pdf_text,
    small_project,
    text_of,
    unzipped,
)

slow = pytest.mark.slow
BORROWER = [
    "from byhand import chapters\nchapters.allow_imports()\nfrom kmeans import lloyd",
    "len(list(lloyd([[0, 0], [0, 1], [5, 5]], [[0, 0], [0, 1]])))",
    "import sys\n!{sys.executable} train.py",
]


@pytest.fixture(scope="module")
def homework(tmp_path_factory):
    root = tmp_path_factory.mktemp("homework")
    small_project(root, mine=BORROWER, broken=["1 / 0"])
    menu = [
        {"text": "Mine", "page": "notebooks/mine"},
        {"text": "Broken", "page": "notebooks/broken", "site-only": True},
        {"text": "Live", "page": "live", "site-only": True},
    ]
    configure(root, **{"chapter-menu": menu, "hand-in": ["notebooks/train.py"]})
    (root / "notebooks/train.py").write_text("print('trained')")
    done = byhand("submit", cwd=root)
    assert done.returncode == 0, done.stderr
    return root, done.stderr


@slow
def test_submit_runs_and_builds_the_hand_in_alone(homework):
    root, log = homework
    assert re.findall(r"Running (\S+)", log) == ["mine.ipynb", "report.ipynb"]
    assert not (root / "_site").exists()


@slow
def test_a_listed_file_lets_the_notebook_run_alone(homework):
    root, log = homework
    assert "notebooks/train.py" in unzipped(root / "submission/project.zip")
    assert "Run alone" not in log


@slow
def test_borrowed_functions_are_named_on_the_cover_and_printed(homework):
    folder = homework[0] / "submission"
    cells = nbformat.read(folder / "report.ipynb", 4).cells
    texts = [
        pdf_text(folder / "report.pdf"),
        text_of(folder / "report.html"),
        cells[0].source.replace("&#58;", ":"),
    ]
    for text in texts:
        cover = "Borrowed from kmeans.ipynb, a chapter supplied by byhand"
        assert re.search(rf"{cover}, and printed in the appendix: [^.]*lloyd", text)
    for text in texts[0], cells[-1].source:
        assert "def lloyd(" in text and "def update(" in text
        assert "def plus_plus_start(" not in text


@slow
def test_the_zip_is_a_small_project_that_submits_without_numba(homework, tmp_path):
    zipfile.ZipFile(homework[0] / "submission/project.zip").extractall(tmp_path)
    root = tmp_path / "project"
    names = project.files_in(root, ".")
    assert not [name for name in names if re.search("estimators|study|live", name)]
    for name in "environment.yml", "pyproject.toml":
        requirements = re.findall(r'(?m)^ +(?:- |")(\w+)', (root / name).read_text())
        assert "numpy" in requirements
        assert not {"numba", "llvmlite", "nodejs"} & set(requirements)
    menu = yaml.safe_load((root / "_quarto.yml").read_bytes())["chapter-menu"]
    assert menu == [{"text": "Mine", "page": "notebooks/mine"}]
    project.lay_out({"numba.py": "raise ImportError"}, tmp_path / "blocked")
    done = byhand("submit", cwd=root, PYTHONPATH=str(tmp_path / "blocked"))
    assert done.returncode == 0 and "own copy" in done.stderr, done.stderr


@pytest.mark.parametrize(
    ("code", "used"),
    [
        ("from byhand import chapters, read_table", set()),
        ("from byhand import (\n    chapters,\n    KMeans,\n)", {"estimators"}),
        ("import byhand\nbyhand.silhouette_score(X, y)", {"estimators"}),
        ("from byhand.estimators.kmeans import KMeans", {"estimators"}),
        ("import byhand\nbyhand.cluster('a.csv')", {"study", "estimators"}),
        ("import byhand as bh", {"study", "estimators"}),
        ("!byhand cluster a.csv", {"study", "estimators"}),
    ],
)
def test_a_project_keeps_the_extras_that_its_code_uses(code, used):
    notebook = nbformat.writes(v4.new_notebook(cells=[v4.new_code_cell(code)]))
    assert extras.extras_used({"notebooks/mine.ipynb": notebook.encode()}) == used
    assert extras.extras_used({"notebooks/helper.py": code.encode()}) == used


def test_a_student_has_one_job_at_each_push():
    workflows = [name for name in project.new_files() if name.startswith(".github")]
    (workflow,) = [yaml.safe_load((ROOT / name).read_bytes()) for name in workflows]
    always = [name for name, job in workflow["jobs"].items() if "if" not in job]
    assert always == ["nbval"]
