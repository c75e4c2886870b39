"""What render and submit keep, and keep private, on a project of one small chapter."""

import os
import re
import signal
import subprocess
import sys
import time

import nbformat
import pytest
from nbformat import v4
from PIL import Image
from pypdf import PdfReader

from byhand.publish import outputs, privacy, project

from helpers import byhand, copy_project, pdf_text, run, snapshot, text_of, unzipped

DRAW = 'open("../file/drawn.txt", "w").write("new")'


def small_project(root, *cells):
    copy_project(root)
    config = (root / "_quarto.yml").read_text()
    menu = "chapter-menu:\n  - { text: Mine, page: notebooks/mine }\n"
    config = re.sub(r"chapter-menu:\n(  - .*\n)+", menu, config)
    (root / "_quarto.yml").write_text(config)
    code = [v4.new_code_cell(cell) for cell in cells]
    notebook = v4.new_notebook(cells=[v4.new_markdown_cell("# Mine"), *code])
    notebook.metadata.kernelspec = {
        "name": "python3",
        "display_name": "",
        "language": "python",
    }
    nbformat.write(notebook, root / "notebooks/mine.ipynb")
    (root / "file/drawn.txt").write_text("old")
    return root


@pytest.fixture(scope="module")
def cluttered(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluttered")
    root = small_project(
        folder / "project",
        DRAW,
        'len(open("../data/ignored.csv").read() + open("../data/link.csv").read())',
        'len(open("../../outside.csv").read())',
        'import pandas as pd\npd.read_csv("../data/used.csv")',
        'import warnings\nwarnings.warn("mind the " + "gap")',
    )
    files = {
        "project/data/used.csv": b"town,size\nZennor,12345\n",
        "project/data/ignored.csv": b"SECRET ignored",
        "project/data/unused.csv": b"SECRET unused",
        "project/docs/marks.key": b"SECRET key",
        "project/notebooks/_draft.ipynb": b"SECRET draft",
        "project/_site/CNAME": b"example.org",
        "project/_site/.git/HEAD": b"ref",
        "project/_site/index.html": b"my own front page",
        "outside.csv": b"SECRET outside",
        "linked.csv": b"SECRET linked",
    }
    project.lay_out(files, folder)
    notebook = nbformat.read(root / "notebooks/mine.ipynb", 4)
    pictures = {
        "file/my photo.png": "![A photo](../file/my%20photo.png)",
        "notebooks/beside.png": "![Beside](beside.png)",
        "data/tag.png": '<img src="../data/tag.png" width="50" alt="A tag">',
    }
    for size, (name, text) in enumerate(pictures.items(), 20):
        Image.new("RGB", (size, size), "red").save(root / name)
        notebook.cells.append(v4.new_markdown_cell(text))
    wide = 'pd.DataFrame([[1.234567] * 12]).add_prefix("question_number_")'
    notebook.cells.append(v4.new_code_cell(wide))
    nbformat.write(notebook, root / "notebooks/mine.ipynb")
    (root / "data/link.csv").symlink_to(folder / "linked.csv")
    (root / "docs/link.md").symlink_to(folder / "linked.csv")
    with (root / ".gitignore").open("a") as rules:
        rules.write("ignored.csv\n*.key\n")
    run("git", "init", cwd=root)
    (root / "notebooks/mine.ipynb").chmod(0o600)
    done = byhand("submit", cwd=root)
    assert done.returncode == 0, done.stderr
    return root, done.stderr


def secrets_in(files):
    found = (
        re.findall(rb"SECRET (?:ignored|unused|key|draft|outside|linked)", c)
        for c in files.values()
    )
    return {secret.decode()[7:] for secrets in found for secret in secrets}


def test_nothing_private_reaches_the_site(cluttered):
    site = cluttered[0] / "_site"
    zipped = unzipped(site / "downloads/project.zip")
    this = "tests/test_nothing_lost.py"
    assert secrets_in(snapshot(site) | zipped | {this: b""}) == set()
    assert "data/used.csv" in zipped and "data/penguins.csv" not in zipped
    assert "needs ../outside.csv, data/ignored.csv" in text_of(site / "index.html")


def test_submit_includes_the_private_files_that_are_needed_and_says_so(cluttered):
    root, log = cluttered
    zipped = unzipped(root / "submission/project.zip")
    assert secrets_in(zipped | {"tests/test_nothing_lost.py": b""}) == {
        "ignored",
        "linked",
    }
    notebook = {"": (root / "submission/report.ipynb").read_bytes()}
    assert secrets_in(notebook) == {"ignored", "linked", "outside"}
    assert "data/ignored.csv, data/link.csv. The hand-in includes" in log
    assert "The zip cannot hold ../outside.csv" in log
    (left_out,) = re.findall("Left out.*", log)
    for name in "data/unused.csv", "docs/marks.key", "docs/link.md", "_draft.ipynb":
        assert name in left_out


def test_what_we_did_not_write_survives(cluttered):
    root, _ = cluttered
    assert (root / "_site/CNAME").exists() and (root / "_site/.git/HEAD").exists()
    assert list(snapshot(root / ".byhand-kept").values()) == [b"my own front page"]
    assert (root / "file/drawn.txt").read_text() == "new"
    assert (root / "notebooks/mine.ipynb").stat().st_mode & 0o777 == 0o600


def test_an_edited_pdf_is_not_overwritten(cluttered):
    pdf = cluttered[0] / "submission/report.pdf"
    original = pdf.read_bytes()
    pdf.write_bytes(original + b"signed")
    done, after = byhand("submit", cwd=cluttered[0]), pdf.read_bytes()
    pdf.write_bytes(original)
    assert done.returncode == 1 and "report.pdf was edited" in done.stderr
    assert after.endswith(b"signed") and "Running" not in done.stderr


def test_a_warning_goes_to_the_terminal_and_not_the_page(cluttered):
    root, log = cluttered
    assert re.search(r"mine.ipynb warned in cell 6.*\n.*mind the gap", log)
    assert "mind the gap" not in text_of(root / "submission/report.html")


def test_a_plain_dataframe_works_offline_and_on_paper(cluttered, visit):
    root, _ = cluttered
    assert "Zennor 12345" in pdf_text(root / "submission/report.pdf")
    for page in "submission/report.html", "_site/notebooks/mine.html":
        assert visit(root / page).get_by_role("cell", name="Zennor").is_visible()


def test_own_pictures_reach_every_output(cluttered, visit):
    root, _ = cluttered
    pages = PdfReader(root / "submission/report.pdf").pages
    assert sorted(i.image.width for p in pages for i in p.images) == [20, 21, 22]
    for page in "submission/report.html", "_site/notebooks/mine.html":
        widths = "[...document.images].map(image => image.naturalWidth)"
        assert visit(root / page).evaluate(widths) == [20, 21, 22]


def test_a_front_page_with_nothing_to_quote_claims_nothing(cluttered):
    front = text_of(cluttered[0] / "_site/index.html")
    assert not re.search("What we found|task by task|from scratch", front)


def test_a_failed_render_writes_nothing_and_keeps_what_was_saved(tmp_path):
    saved = f"open({str(tmp_path / 'file/knn_regions.json')!r}, 'w').write('mine')"
    root = small_project(tmp_path, DRAW, saved, "1 / 0")
    expected = snapshot(root) | {"file/knn_regions.json": b"mine"}
    done = byhand("render", cwd=root)
    assert done.returncode == 1 and "Traceback" not in done.stderr
    assert re.search(r"mine.ipynb failed in cell 4.*\nZeroDivisionError", done.stderr)
    assert snapshot(root) == expected


def test_a_notebook_saved_during_submit_is_not_handed_in(tmp_path):
    real = tmp_path / "notebooks/mine.ipynb"
    small_project(tmp_path, f"open({str(real)!r}, 'a').write(' ')")
    expected = real.read_bytes() + b" "
    done = byhand("submit", cwd=tmp_path)
    assert done.returncode == 1 and "kept: notebooks/mine.ipynb" in done.stderr
    assert real.read_bytes() == expected and not (tmp_path / "submission").exists()


def is_alive(pid):
    state = run("ps", "-o", "stat=", "-p", pid).stdout.strip()
    return bool(state) and not state.startswith("Z")


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_endless_cell_can_be_stopped(tmp_path, how):
    marker = tmp_path / "pid"
    endless = (
        f"import os\nos.symlink(str(os.getpid()), {str(marker)!r})\nwhile True: pass"
    )
    root = small_project(tmp_path / "project", DRAW, endless)
    before = snapshot(root)
    command = [sys.executable, "-m", "byhand", "render"]
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen(
        command, cwd=root, env=environment, stderr=subprocess.PIPE, text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as process:  # fmt: skip
        while not marker.is_symlink() and process.poll() is None:
            time.sleep(0.1)
        process.send_signal(how)
        log = process.communicate(timeout=60)[1]
    assert snapshot(root) == before
    if how != signal.SIGKILL:
        assert process.returncode == 130 and "mine.ipynb was in cell 3" in log
        assert "Task" not in log and not is_alive(marker.readlink())


def test_renewing_a_folder_removes_only_our_own_unedited_files(tmp_path):
    site, attic = tmp_path / "site", tmp_path / "attic"
    outputs.renew(site, {"a/gone": b"1", "edited": b"2", "stays": b"3"}, attic)
    (site / "edited").write_bytes(b"mine")
    assert outputs.renew(site, {"stays": b"4"}, attic) == []
    left = snapshot(site)
    assert left.pop(outputs.LEDGER) and left == {"edited": b"mine", "stays": b"4"}


@pytest.mark.parametrize("outer", [None, "", "project/"])
def test_gitignore_counts_with_or_without_a_repository(tmp_path, outer):
    files = {
        ".gitignore": b"secret/\n",
        "secret/a": b"",
        "open": b"",
        "_quarto.yml": b"",
    }
    project.lay_out(files, tmp_path / "project")
    (tmp_path / "project/door").symlink_to("secret")
    if outer is not None:
        run("git", "init", cwd=tmp_path)
        (tmp_path / ".gitignore").write_text(outer)
    found = privacy.private(tmp_path / "project", [*files, "door/a"])
    assert found == {"secret/a", "door/a"}
