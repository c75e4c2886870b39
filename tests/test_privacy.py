"""The site publishes only what is declared, and the hand-in names what it takes."""

import os
import re
from pathlib import PurePosixPath, PureWindowsPath

import nbformat
import pytest
import yaml
from nbformat import v4

from byhand.publish import config, links, privacy, project, usage
from byhand.publish.destinations import IN_HAND_IN, ON_SITE, File, destination
from byhand.publish.execute import Run

from everyday import picture
from helpers import (
    byhand,
    carried,
    configure,
    run,
    small_project,
    snapshot,
    text_of,
    unzipped,
)  # fmt: skip


def table(secret):
    rows = (f"{i},{i * i},SECRET {secret}\n" for i in range(12))
    return "a,b,email\n" + "".join(rows)


FILES = {
    "data/survey.csv": table("email").replace("11,121", "535353,121"),
    "data/ignored.csv": table("ignored").replace("11,121", "424242,121"),
    "data/cached.csv": "SECRET ignored",
    "data/opened.txt": "SECRET opened",
    "data/declared.txt": "for all",
    "data/unused.csv": "SECRET unused",
    "data/listed.csv": "a,b\n" + "".join(f"{i},{i * i}\n" for i in range(12)),
    "data/extra/scan.txt": "SECRET added",
    "file/rows.json": '["SECRET rows"]',
    "data/unshown.png": picture(9) + b"SECRET unshown",
    "data/ignored.png": picture(9) + b"SECRET picture",
    "style/marks.key": "SECRET key",
    "notebooks/helper.py": "VALUE = 1",
    ".env": "SECRET hidden",
    "../outside.csv": "SECRET outside",
    "../linked.csv": "SECRET linked",
    ".gitignore": "ignored.*\n*.key\n",
}
CELLS = [
    v4.new_markdown_cell(
        "![Private](../data/ignored.png) "
        "[copy](../data/copy.csv) [old](../data/cached.csv) [shell](../data/sh.csv) "
        "[rows](../file/rows.json) `[in code](../data/unused.csv)`"
    ),
    "import os, shutil, helper\nfrom byhand import chapters, dataset\n"
    "chapters.allow_imports()\nfrom draft import f",
    "len(dataset.read_columns('../data/survey.csv', ['a', 'b']))",
    "len(dataset.read_columns('../data/listed.csv', ['a', 'b']))",
    "if not os.path.exists('../data/copy.csv'):\n"
    "    shutil.copy('../data/ignored.csv', '../data/copy.csv')\n"
    "len(dataset.read_columns('../data/copy.csv', ['a', 'b']))",
    "for name in 'opened.txt declared.txt link.csv ../../outside.csv'.split():\n"
    "    open('../data/' + name).close()",
    "!cp ../data/cached.csv ../data/sh.csv; echo 1 > ../data/made.txt\n"
    "open('../data/made.txt').close()",
    "if os.path.exists('../.env'):\n    open('../.env').close()",
    "from IPython.display import Markdown\nword = 'SEC' + 'RET'",
    "#| output: false\nprint(word, 'quiet')\nMarkdown('![](../data/unshown.png)')",
    "#| label: unseen\n#| include: False  # not for readers\nword + ' excluded'",
    "# Have a look.\n\n# | output: no\nword + ' typed'",
    v4.new_code_cell(
        "#| output: true\nword + ' tagged'", metadata={"tags": ["remove_output"]}
    ),
    "figure = {'application/vnd.plotly.v1+json': {'x': word + ' plotted'}}\n"
    "display(figure | {'text/plain': word + ' described'}, raw=True)",
    "forms = {'text/html': 'Shown <b>here</b>', 'text/plain': word + ' twin'}\n"
    "display(forms, raw=True)",
]


@pytest.fixture(scope="module")
def cluttered(tmp_path_factory):
    root = small_project(tmp_path_factory.mktemp("cluttered") / "project", mine=CELLS)
    project.lay_out(FILES, root)
    (root / "data/link.csv").symlink_to(root.parent / "linked.csv")
    draft = v4.new_code_cell(
        "def f(): pass", outputs=[v4.new_output("stream", text="SECRET result")]
    )
    cells = [v4.new_markdown_cell("SECRET notes"), draft]
    nbformat.write(v4.new_notebook(cells=cells), root / "notebooks/draft.ipynb")
    settings = yaml.safe_load((root / "_quarto.yml").read_bytes())["project"]
    settings["resources"] = [
        "data/decl*",
        "data/listed.csv",
        "data/ignored.csv",
        ".env",
    ]
    configure(root, project=settings, **{"hand-in": ["data/extra", "data/typo.csv"]})
    for command in ["init"], ["add", "--force", "data/ignored.csv"]:
        run("git", *command, cwd=root)
    # The copy is made once, so only the first run sees where it comes from.
    logs = {}
    for command in "submit", "render":
        done = byhand(command, cwd=root)
        assert done.returncode == 0, done.stderr
        logs[command] = done.stderr
    return root, logs


def secrets_in(*contents):
    return {word.decode() for c in contents for word in re.findall(rb"SECRET (\w+)", c)}


@pytest.mark.slow
def test_only_what_is_declared_reaches_the_site(cluttered):
    site = cluttered[0] / "_site"
    inside = [carried(path) for path in site.glob("downloads/*.ipynb")]
    everything = [*snapshot(site).values(), *(c for f in inside for c in f.values())]
    assert secrets_in(*everything) == set()
    assert not re.search(rb"\b(424242|535353)", b"".join(everything))
    assert (
        not list(site.rglob("*.png"))
        and "base64"
        not in (site / "downloads/report.html")
        .read_text("utf-8")
        .partition("<body>")[2]
    )
    assert (site / "data/declared.txt").read_text() == "for all"
    assert len(inside) == 2
    for files in inside:
        assert {"data/declared.txt", "notebooks/helper.py"} <= set(files)
        assert b"a,b\n0.0,0.0\n1.0,1.0\n2.0,4.0" in b"".join(files.values())


@pytest.mark.slow
def test_a_download_says_which_files_it_lacks(cluttered):
    site = cluttered[0] / "_site"
    lacking = "../outside.csv, .env, data/copy.csv, data/link.csv, "
    lacking += "data/made.txt, data/opened.txt and data/survey.csv"
    assert text_of(site / "index.html").count(f"(lacks {lacking})") == 2
    assert (
        "opened.txt" in nbformat.read(site / "downloads/mine.ipynb", 4).cells[0].source
    )


@pytest.mark.slow
def test_a_download_holds_the_outputs_that_its_page_shows(cluttered):
    site = cluttered[0] / "_site"
    download = (site / "downloads/mine.ipynb").read_text("utf-8")
    page = text_of(site / "notebooks/mine.html")
    assert "Shown <b>here</b>" in download and "Shown here" in page
    assert "Not shown" in download and "Not shown" in page


@pytest.mark.slow
def test_the_terminal_names_what_was_held_back_with_the_line_to_add(cluttered):
    log = cluttered[1]["render"]
    suggested = yaml.safe_load("\n".join(re.findall(r"(?m)^    - .*", log)))
    in_data = "cached.csv", "copy.csv", "made.txt", "opened.txt", "sh.csv", "survey.csv"
    assert suggested == [*(f"data/{name}" for name in in_data), "file/rows.json"]
    assert "since .gitignore lists it: data/ignored.csv, data/ignored.png." in log
    assert "outside the project: ../outside.csv, data/link.csv." in log
    assert "publishes the whole of data/declared.txt, data/listed.csv." in log


@pytest.mark.slow
def test_the_hand_in_takes_what_is_opened_or_listed_and_names_the_rest(cluttered):
    root, logs = cluttered
    log = logs["submit"]
    taken = {"ignored", "opened", "linked", "added"}
    outputs = {"quiet", "excluded", "plotted", "described", "twin", "typed", "tagged"}
    zipped = unzipped(root / "submission/project.zip")
    linked = {"picture", "rows"}
    assert secrets_in(*zipped.values()) == taken | linked | outputs | {"email", "notes"}
    notebook = carried(root / "submission/report.ipynb")
    assert secrets_in(*notebook.values()) == taken | {"outside"}
    (named,) = re.findall("holds the whole of (.*)", log)
    for name in "survey", "ignored.csv", "ignored.png", "link", "outside":
        assert name in named
    assert "project.zip cannot hold ../outside.csv" in log
    assert "goes nowhere: .env." in log
    (left_out,) = re.findall("seen to open it: (.*)", log)
    assert re.findall(r"data/\w+\.\w+", left_out) == [
        "data/unshown.png",
        "data/unused.csv",
    ]
    assert "kmeans.ipynb" not in left_out
    assert "lists data/typo.csv, but there is no such file" in log


@pytest.mark.parametrize(
    ("file", "on_site", "in_hand_in"),
    [
        (File(), False, True),
        (File(is_resource=True), True, True),
        (File(is_presentation=True), True, True),
        (File(is_ignored=True, is_resource=True, is_presentation=True), False, True),
        (File(is_outside=True, is_resource=True, is_presentation=True), False, True),
        (File(is_hidden=True, is_resource=True, is_presentation=True), False, False),
    ],
)
def test_where_a_file_may_go(file, on_site, in_hand_in):
    assert (destination(file) in ON_SITE) == on_site
    assert (destination(file) in IN_HAND_IN) == in_hand_in


def test_only_the_frames_of_a_player_go_with_its_picture(tmp_path):
    frames = '{"slider": "Step", "runs": []}'
    files = {"a.png": "", "a.json": frames, "b.png": "", "b.json": '{"rows": [1]}'}
    project.lay_out(files, tmp_path / "file")
    found = links.linked(tmp_path, ".", "![](file/a.png) ![](file/b.png)")
    assert found == {"file/a.png", "file/a.json", "file/b.png"}


def test_a_suggested_line_finds_a_file_with_brackets_in_its_name(tmp_path):
    project.lay_out({"data/a [1].csv": "", "data/a 1.csv": ""}, tmp_path)
    patterns = config.as_patterns(["./data/a [1].csv"])
    assert project.matching(tmp_path, patterns) == {"data/a [1].csv"}


@pytest.mark.slow
def test_rendering_one_chapter_publishes_no_copy_that_another_made(tmp_path):
    code = "from byhand import dataset\n" + CELLS[4].split("\n")[-1]
    small_project(tmp_path, reader=[CELLS[0], code])
    project.lay_out({"data/copy.csv": FILES["data/ignored.csv"]}, tmp_path)
    assert byhand("render", "reader", cwd=tmp_path).returncode == 0
    published = {n for n in snapshot(tmp_path / "_site") if not n.startswith("style/")}
    shipped = {"data/iris.csv", "data/penguins.csv", "benchmarks/results.json"}
    assert published - shipped == {
        ".byhand.json",
        "notebooks/reader.html",
        "downloads/reader.ipynb",
        "downloads/reader.ipynb.js",
    }
    assert b"424242" not in b"".join(
        carried(tmp_path / "_site/downloads/reader.ipynb").values()
    )


def watched(path, **seen):
    run = Run(path)
    nothing = {"read": [], "written": [], "relative": [], "sources": {}, "columns": {}}
    run.seen = nothing | {"opening": None, "borrowed": {}} | seen
    return usage.Usage(path.parent, run)


def test_a_library_inside_the_project_is_no_file_of_the_user(tmp_path, monkeypatch):
    names = "venv/lib/byhand/kernels.py", "venv/share/font.ttf", "data/own.csv"
    project.lay_out(dict.fromkeys(names, ""), tmp_path)
    nbformat.write(v4.new_notebook(), tmp_path / "mine.ipynb")
    monkeypatch.setattr(usage, "INSTALLED", [tmp_path / "venv", tmp_path.parent])
    chapter = watched(tmp_path / "mine.ipynb", read=[str(tmp_path / n) for n in names])
    assert (chapter.code, chapter.data) == (set(), {"data/own.csv"})


@pytest.mark.parametrize("outer", [None, "", "project/", "*"])
def test_gitignore_counts_without_git(tmp_path, outer):
    rules = {
        ".gitignore": "\ufeffsecret/\r\n*.csv\r\n",
        "data/.gitignore": "!open.csv\nx",
    }
    names = ["secret/a", "secret/open.csv", "open", "data/open.csv", "data/x", "B.CSV"]
    project.lay_out(rules | dict.fromkeys(names, ""), tmp_path / "project")
    if outer is not None:
        project.lay_out({".git/HEAD": "", ".gitignore": outer}, tmp_path)
    found = privacy.private(tmp_path / "project", names)
    assert found == {"secret/a", "secret/open.csv", "data/x", "B.CSV"}


@pytest.mark.skipif(os.name == "nt", reason="a symlink needs an administrator")
def test_a_link_into_an_ignored_folder_is_private(tmp_path):
    project.lay_out({".gitignore": "secret/", "secret/a": ""}, tmp_path)
    (tmp_path / "door").symlink_to("secret")
    assert privacy.private(tmp_path, ["door/a"]) == {"door/a"}


def test_the_rules_of_a_repository_round_the_project_count(tmp_path):
    rules = {".git/info/exclude": "a", ".gitignore": "project/b", "project/c": ""}
    project.lay_out(rules, tmp_path)
    assert privacy.private(tmp_path / "project", "abc") == {"a", "b"}


@pytest.mark.parametrize(
    ("root", "path", "name", "is_inside"),
    [
        (r"C:\work\p", r"C:\work\p\data\a.csv", "data/a.csv", True),
        (r"C:\work\p", r"c:\WORK\P\a.csv", "a.csv", True),
        (r"C:\work\p", r"C:\work\p2\a.csv", "../p2/a.csv", False),
        (r"C:\work\p", r"D:\work\p\a.csv", "D:/work/p/a.csv", False),
        (r"C:\work\p", r"\\nas\all\a.csv", "//nas/all/a.csv", False),
        ("/srv/p", "/srv/p/..a.csv", "..a.csv", True),
        ("/srv/p", "/home/a.csv", "../../home/a.csv", False),
    ],
)
def test_a_file_on_another_drive_is_outside(root, path, name, is_inside):
    kind = PurePosixPath if root[0] == "/" else PureWindowsPath
    assert privacy.name_of(kind(root), kind(path)) == name
    assert privacy.is_inside(name) == is_inside
