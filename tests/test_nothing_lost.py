"""Cells run in place. byhand's own writes are all or nothing, and replace no edit."""

import os
import re
import signal
import subprocess
import sys
import time

import pytest

from byhand import outputs
from byhand.errors import UserError
from byhand.publish import project, quarto

from helpers import ROOT, byhand, edit_notebook, run, small_project, snapshot

slow = pytest.mark.slow
DRAW = (
    "import os\nos.makedirs('../results', exist_ok=True)\n"
    "open('../results/drawn.txt', 'w').write('new')"
)
OLD, NEW = dict.fromkeys("abc", b"old"), dict.fromkeys(["a", "b", "new/d"], b"new")


@pytest.fixture(scope="module")
def submitted(tmp_path_factory):
    root = small_project(tmp_path_factory.mktemp("submitted"), mine=[DRAW])
    own = {"CNAME": "example.org", ".git/HEAD": "ref", "index.html": "my front page"}
    project.lay_out(own, root / "_site")
    (root / "notebooks/mine.ipynb").chmod(0o600)
    for command in "render", "submit":
        done = byhand(command, cwd=root)
        assert done.returncode == 0, done.stderr
    return root


@slow
def test_what_cells_wrote_and_what_we_did_not_write_survive(submitted):
    assert (submitted / "results/drawn.txt").read_text() == "new"
    assert {"CNAME", ".git/HEAD"} <= set(snapshot(submitted / "_site"))
    assert list(snapshot(submitted / ".byhand-kept").values()) == [b"my front page"]
    assert (submitted / "notebooks/mine.ipynb").stat().st_mode & 0o777 == 0o600


@slow
def test_an_edited_pdf_is_not_overwritten(submitted):
    pdf = submitted / "submission/report.pdf"
    pdf.write_bytes(pdf.read_bytes() + b"signed")
    done = byhand("submit", cwd=submitted)
    assert done.returncode == 1 and "report.pdf was edited" in done.stderr
    assert pdf.read_bytes().endswith(b"signed") and "Running" not in done.stderr


@slow
def test_rendering_one_chapter_leaves_the_other_pages(submitted):
    before = snapshot(submitted / "_site")
    (submitted / "_site/notebooks/mine.html").unlink()
    assert byhand("render", "mine", cwd=submitted).returncode == 0
    assert snapshot(submitted / "_site") == before
    assert "It has mine" in byhand("render", "other", cwd=submitted).stderr


@slow
def test_rendering_one_chapter_leaves_no_download_with_a_hidden_output(submitted):
    path = submitted / "notebooks/mine.ipynb"
    for old, new, command in (
        ("import os", "print(6 * 7070)\nimport os", ["render"]),
        ("print(", "#| output: false\nprint(", ["render", "mine"]),
    ):
        edit_notebook(path, old, new)
        assert byhand(*command, cwd=submitted).returncode == 0
        files = snapshot(submitted / "_site")
        is_whole = command == ["render"]
        assert any(b"42420" in content for content in files.values()) == is_whole
        assert ("downloads/report.pdf" in files) == is_whole
        assert "downloads/mine.ipynb" in files


@slow
def test_a_failed_render_writes_only_what_its_cells_wrote(tmp_path):
    small_project(tmp_path, mine=[DRAW, "1 / 0"])
    expected = snapshot(tmp_path) | {"results/drawn.txt": b"new"}
    done = byhand("render", cwd=tmp_path)
    assert done.returncode == 1 and "Traceback" not in done.stderr
    assert re.search(r"mine.ipynb failed in cell 2.*\nZeroDivisionError", done.stderr)
    assert snapshot(tmp_path) == expected


@slow
def test_files_saved_during_submit_are_kept_and_not_handed_in(tmp_path):
    save = "!echo >> mine.ipynb; echo >> ../data/iris.csv"
    small_project(tmp_path, mine=["open('../data/iris.csv').close()", save])
    expected = (tmp_path / "notebooks/mine.ipynb").read_bytes() + b"\n"
    done = byhand("submit", cwd=tmp_path)
    assert done.returncode == 1
    assert "kept: data/iris.csv, notebooks/mine.ipynb" in done.stderr
    assert (tmp_path / "notebooks/mine.ipynb").read_bytes() == expected
    assert not (tmp_path / "submission").exists()


def is_alive(pid):
    state = run("ps", "-o", "stat=", "-p", pid).stdout.strip()
    return bool(state) and not state.startswith("Z")


@slow
@pytest.mark.parametrize("how", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_an_endless_cell_can_be_stopped(tmp_path, how):
    marker = tmp_path / "pid"
    endless = f"import os\nos.symlink(str(os.getpid()), {str(marker)!r})\nwhile 1: pass"
    root = small_project(tmp_path / "project", mine=["1", endless])
    before = snapshot(root)
    command = [sys.executable, "-m", "byhand", "render"]
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen(
        command, cwd=root, env=environment, stderr=subprocess.PIPE, text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as process:  # fmt: skip
        while not marker.is_symlink() and process.poll() is None:
            time.sleep(0.1)
        process.send_signal(getattr(signal, how))
        log = process.communicate(timeout=60)[1]
    assert snapshot(root) == before
    if how != "SIGKILL":
        assert process.returncode == 130 and not is_alive(marker.readlink())
        assert log.endswith("mine.ipynb was in cell 2, which begins `import os`\n")
        assert "Task" not in log and "Traceback" not in log


def renew(folder, files):
    outputs.put(outputs.replacing(folder, files, outputs.read_manifest(folder)))


def results(folder):
    return {n: c for n, c in snapshot(folder).items() if n != outputs.MANIFEST}


def before_renaming(monkeypatch, name, action):
    def replace(draft, path, rename=os.replace):
        if path.name == name:
            action()
        rename(draft, path)

    monkeypatch.setattr(os, "replace", replace)


def test_renewing_a_folder_removes_only_our_own_unedited_files(tmp_path):
    renew(tmp_path, {"a/gone": b"1", "edited": b"2", "stays": b"3"})
    (tmp_path / "edited").write_bytes(b"mine")
    renew(tmp_path, {"stays": b"4"})
    assert results(tmp_path) == {"edited": b"mine", "stays": b"4"}


@pytest.mark.parametrize("name", ["b", "d"])
def test_a_locked_file_leaves_all_as_it_was(tmp_path, monkeypatch, name):
    def refuse():
        raise PermissionError

    renew(tmp_path, OLD)
    before = snapshot(tmp_path)
    monkeypatch.setattr(time, "sleep", lambda seconds: None)
    before_renaming(monkeypatch, name, refuse)
    with pytest.raises(UserError, match=f"{name} is locked"):
        renew(tmp_path, NEW)
    assert snapshot(tmp_path) == before and not (tmp_path / "new").exists()


def test_ctrl_c_among_the_drafts_leaves_all_as_it_was(tmp_path):
    def interrupted():
        yield from outputs.replacing(tmp_path, NEW)[:-1]
        raise KeyboardInterrupt

    renew(tmp_path, OLD)
    before = snapshot(tmp_path)
    with pytest.raises(KeyboardInterrupt):
        outputs.put(interrupted())
    assert snapshot(tmp_path) == before and not (tmp_path / "new").exists()


def test_ctrl_c_among_the_renames_lets_them_finish(tmp_path, monkeypatch):
    renew(tmp_path, OLD)
    before_renaming(monkeypatch, "b", lambda: signal.raise_signal(signal.SIGINT))
    renew(tmp_path, NEW)
    assert results(tmp_path) == NEW


def test_a_power_cut_among_the_renames_blocks_no_later_run(tmp_path):
    renew(tmp_path, OLD)
    outputs.put(outputs.replacing(tmp_path, NEW)[:2])
    assert results(tmp_path) == OLD | {"a": b"new"}
    assert outputs.in_the_way(tmp_path, [*OLD, *NEW]) == []


def stand_in(folder, name, printed=""):
    """A program that prints a line, on any operating system."""
    if os.name == "nt":
        path, script = folder / f"{name}.bat", f"@echo {printed}"
    else:
        path, script = folder / name, f"#!/bin/sh\necho {printed}\n"
    path.write_text(script)
    path.chmod(0o755)
    return path


def test_typst_is_looked_for_where_quarto_is_told_a_wrong_place(tmp_path, monkeypatch):
    typst = stand_in(tmp_path, "typst")
    monkeypatch.setenv("PATH", str(typst.parent))
    monkeypatch.setenv("QUARTO_TYPST", r"C:\project\.conda\bin\typst.exe")
    assert typst.samefile(quarto.environment()["QUARTO_TYPST"])
    monkeypatch.setenv("QUARTO_TYPST", sys.executable)
    assert quarto.environment()["QUARTO_TYPST"] == sys.executable


@pytest.mark.parametrize(("version", "is_named"), [("1.9.40", False), ("1.10.2", True)])
def test_an_untested_quarto_is_named(tmp_path, monkeypatch, caplog, version, is_named):
    monkeypatch.setenv("PATH", str(stand_in(tmp_path, "quarto", version).parent))
    with caplog.at_level("INFO", "byhand"):
        quarto.require(tmp_path)
    assert (f"This is Quarto {version}" in caplog.text) == is_named


def test_the_tested_quarto_is_the_one_that_the_environment_installs():
    assert f"quarto >={quarto.TESTED}," in (ROOT / "environment.yml").read_text()
