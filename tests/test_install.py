"""The package, installed away from the checkout."""

import os
import re
import sys
import zipfile

import nbformat
import pytest
from other_tables import SHIPPED, geyser, labelled
from sklearn.datasets import load_wine

from byhand.publish import project
from byhand.publish.new import new

from helpers import (
    PROJECT,
    ROOT,
    byhand,
    copy_project,
    keep_pages,
    pdf_text,
    run,
    settle_on,
    snapshot,
    text_of,
    unzipped,
)

NBVAL = "-m", "pytest", "--nbval", "--nbval-current-env", "notebooks"
COVER = {
    "title": 'Clusters: "k" & <b>more</b> *stars* #1',
    "author": 'Zoë O\'Neill & José "Pepe" Núñez',
    "course": "STAT_101 -- $5 @home {{< meta x >}} // 1. [a]",
    "date": "31/12/2026",
    "Student number": "12:345",
}
RESULT = "327 of (the )?342"  # the penguins that K-Means puts with their species
pytestmark = pytest.mark.slow


def install(source, target):
    flags = "--no-deps", "--no-build-isolation", "--no-index", "--target", target
    done = run(sys.executable, "-m", "pip", "install", *flags, source)
    assert done.returncode == 0, done.stderr
    return {"PYTHONPATH": str(target)}


@pytest.fixture(scope="module")
def from_wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    command = sys.executable, "-m", "build", "--no-isolation", "--outdir", folder
    done = run(*command, copy_project(folder / "source"))
    assert done.returncode == 0, done.stderr
    env = install(next(folder.glob("*.whl")), folder / "site")
    where = run(sys.executable, "-c", "import byhand; print(byhand.__file__)", **env)
    assert str(folder) in where.stdout
    return env


def assert_is_a_whole_project(root):
    """All of the tests' own project, less what only developers need."""
    developers = re.compile(
        r"benchmarks/.*\.py|\.ci/|docs/development|CHANGELOG|.*/package.yml"
    )
    expected = {name for name in snapshot(PROJECT) if not developers.match(name)}
    found = snapshot(root)
    assert set(found) == expected
    assert found["src/byhand/cli.py"] == (ROOT / "src/byhand/cli.py").read_bytes()


@pytest.fixture(scope="module")
def handed_in(from_wheel, tmp_path_factory):
    """From the wheel: K-Means on the geyser, the wines classified, and no KNN."""
    root = tmp_path_factory.mktemp("handed_in") / "mon étude (copy 2)"
    assert byhand("new", root, **from_wheel).returncode == 0
    assert_is_a_whole_project(root)
    wine = labelled(root, load_wine(as_frame=True).frame, "wine")
    wine |= {"TARGET": "target", "STANDARDISE": True, "SPLITS": 30}
    settle_on(root / "notebooks/kmeans.ipynb", **geyser(root))
    settle_on(root / "notebooks/iris.ipynb", **wine)
    settle_on(root / "notebooks/choosing_k.ipynb", RESTARTS=3)
    keep_pages(root, "kmeans", "choosing_k", "iris", "live", "practice")
    lines = "".join(f"{key}: {value}\r\n" for key, value in COVER.items())
    (root / "cover.txt").write_text(lines, "utf-8-sig", newline="")
    log = ""
    for command in "render", "submit":
        done = byhand(command, cwd=root, **from_wheel)
        assert done.returncode == 0, done.stderr
        log += done.stderr
    for unwanted in "warn", "cover.txt", "src/", from_wheel["PYTHONPATH"].lower():
        assert unwanted not in log.lower()
    return root, log


class TestAHandInOnOtherTables:
    def test_nothing_speaks_of_the_shipped_tables(self, handed_in):
        pages = list((handed_in[0] / "_site").rglob("*.html"))
        assert sorted(page.stem for page in pages) == [
            "choosing_k", "index", "iris", "kmeans", "live", "practice", "report",
        ]  # fmt: skip
        for page in pages:
            assert not SHIPPED.search(text_of(page)) and "?@" not in text_of(page), page
        zipped = unzipped(handed_in[0] / "submission/project.zip")
        assert not {"data/penguins.csv", "data/iris.csv"} & set(zipped)
        assert "src/byhand/cli.py" in zipped

    def test_an_unlabelled_table(self, handed_in):
        text = text_of(handed_in[0] / "submission/report.html")
        assert re.search(r"clusters of \d+ and 161 eruptions", text)
        assert "their purity" not in text
        assert "We take k = 2" in text and "suggests 2, and the silhouette 2" in text

    def test_standardising_rescues_the_wines(self, handed_in):
        text = text_of(handed_in[0] / "_site/notebooks/iris.html")
        (scaled,) = re.findall(r"([\d.]+)% on average", text)
        (raw,) = re.findall(r"([\d.]+)% with the columns as they were measured", text)
        assert float(scaled) > 94 and float(raw) < 76

    def test_dropped_chapters_leave_no_row_and_no_pointer(self, handed_in):
        root, log = handed_in
        assert "Running knn" not in log
        notebook = nbformat.read(root / "submission/report.ipynb", 4)
        for text in (
            text_of(root / "_site/index.html"),
            pdf_text(root / "submission/report.pdf"),
            " ".join(c.source for c in notebook.cells if c.cell_type == "markdown"),
        ):
            assert "Write K-Means" in text and "Try it on real data" in text
            gone = "Write KNN|Nearest Neighbours|Going further|Is it the best|live page"
            assert not re.search(gone, text)
        zipped = unzipped(root / "submission/project.zip")
        assert not [name for name in zipped if name.startswith("file/knn")]

    def test_a_dropped_chapter_is_text_but_its_code_is_handed_in(self, handed_in):
        html = (handed_in[0] / "_site/notebooks/iris.html").read_text("utf-8")
        assert "We wrap the KNN functions in" in html
        zipped = unzipped(handed_in[0] / "submission/project.zip")
        borrowed = zipped["notebooks/knn.ipynb"]
        assert b"def knn_predict(" in borrowed and b"image/png" not in borrowed

    def test_every_output_has_the_cover_as_typed_and_no_old_number(self, handed_in):
        root, _ = handed_in
        pages = "_site/index", "_site/notebooks/kmeans", "submission/report"
        texts = [text_of(root / f"{page}.html") for page in pages]
        for text in *texts, pdf_text(root / "submission/report.pdf"):
            assert all(value in text for value in COVER.values())
            assert "Student number: 12:345" in text and "272 eruptions" in text
            assert not re.search(r"\b(342|344|157\.8)", text)  # the penguins' numbers

    def test_the_students_own_test_reruns_only_the_listed(self, handed_in, from_wheel):
        root, _ = handed_in
        keep_pages(root, "choosing_k")
        done = run(sys.executable, *NBVAL, cwd=root, **from_wheel)
        assert done.returncode == 0 and "kmeans" not in done.stdout, done.stdout


def test_new_from_a_git_url(copy, tmp_path):
    who = "-c", "user.name=test", "-c", "user.email=test@example.com"
    for command in ["init"], ["add", "."], [*who, "commit", "-m", "All"]:
        assert run("git", *command, cwd=copy).returncode == 0
    env = install(f"git+{copy.as_uri()}", tmp_path / "site")
    assert byhand("new", tmp_path / "new", **env).returncode == 0
    assert_is_a_whole_project(tmp_path / "new")


@pytest.mark.parametrize("release", ["a2843fa", "4ce2b2c", "73f8825"])
def test_a_project_of_an_earlier_release_still_renders(tmp_path, release):
    archive = tmp_path / "release.zip"
    if run("git", "archive", "-o", archive, release, cwd=ROOT).returncode:
        pytest.skip("needs the repository's history")
    zipfile.ZipFile(archive).extractall(tmp_path / "release")
    old, root = {"PYTHONPATH": str(tmp_path / "release" / "src")}, tmp_path / "old"
    assert byhand("new", root, **old).returncode == 0
    # One chapter is enough to show that the project gets the release's own code.
    keep_pages(root, "kmeans")
    (root / "_findings.qmd").write_text("{{< finding kmeans write >}}\n")
    report = (root / "report.qmd").read_text("utf-8")
    (root / "report.qmd").write_text(re.sub(r"\{\{< embed .*", "", report), "utf-8")
    (root / "notebooks/speed.ipynb").unlink()
    for path in root.glob("notebooks/*.ipynb"):
        notebook = nbformat.read(path, 4)
        if path.stem != "kmeans":
            del notebook.cells[1:]
        for cell in notebook.cells:
            if cell.cell_type == "code":
                cell.outputs = []  # so that the result below can only be computed
        nbformat.write(notebook, path)
        assert not re.search(RESULT, path.read_text("utf-8"))
    done = byhand("render", cwd=root)
    assert done.returncode == 0 and "own copy" in done.stderr, done.stderr
    assert re.search(RESULT, text_of(root / "_site" / "index.html"))


def test_new_copies_nothing_private(copy, tmp_path):
    for name in "notebooks/_draft.ipynb", "data/unused.csv", "src/byhand/keys.secret":
        (copy / name).write_text("{}")
    (copy / "style" / "link.css").symlink_to(ROOT / "README.md")
    with (copy / ".gitignore").open("a") as rules:
        rules.write("*.secret\n")
    byhand("new", tmp_path / "new", PYTHONPATH=str(copy / "src"))
    assert_is_a_whole_project(tmp_path / "new")


def test_a_failed_new_leaves_nothing(tmp_path, monkeypatch):
    files = {"notebooks/a": b"", "src/" + "x" * 300: b""}
    monkeypatch.setattr(project, "new_files", lambda: files)
    with pytest.raises(OSError, match="too long"):
        new(tmp_path / "a" / "new", is_blank=False)
    assert list(tmp_path.iterdir()) == []


def test_new_never_overwrites(tmp_path):
    (tmp_path / "README.md").write_text("mine")
    for target in tmp_path, tmp_path / "README.md":
        done = byhand("new", target)
        assert done.returncode == 1 and "already exists" in done.stderr
    assert snapshot(tmp_path) == {"README.md": b"mine"}


@pytest.mark.parametrize("command", ["render", "submit"])
def test_what_is_missing_is_said_in_one_line(command, copy, tmp_path):
    outside, bare = (
        byhand(command, cwd=tmp_path),
        byhand(command, cwd=copy, PATH=os.devnull),
    )
    for done, remedy in (outside, "byhand new"), (bare, "quarto.org"):
        assert done.returncode == 1
        assert remedy in done.stderr and done.stderr.count("\n") == 1


@pytest.mark.parametrize("flag", ["--help", "--version"])
def test_help_loads_no_heavy_library(flag):
    done = byhand(flag, PYTHONPROFILEIMPORTTIME="1")
    assert "byhand" in done.stdout and "argparse" in done.stderr
    assert not re.search("numpy|pandas|nbformat", done.stderr)
