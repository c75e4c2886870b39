"""`byhand new --blank --from`, and the checks of an instructor's own exercises."""

import json

import nbformat
import pytest
import yaml
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell, new_markdown_cell, new_output

from byhand import cli
from byhand.chapters import Chapter
from byhand.errors import UserError
from byhand.practice import asserts
from byhand.practice.chapter import SavedChapter
from byhand.practice.markers import CODE_STUB, TEXT_STUB, without_solutions
from byhand.practice.saved import before_run, check_project, provenance, run_checked
from byhand.publish import project
from byhand.publish.new import blank_files

from helpers import (
    byhand,
    configure,
    edit_notebook,
    keep_pages,
    pdf_text,
    small_project,
    snapshot,
)

BEGIN, END = "### BEGIN SOLUTION", "### END SOLUTION"
SOURCE = "notebooks/tiles.ipynb"
DOUBLE = "def double(x):\n    # YOUR CODE HERE\n    raise NotImplementedError"
QUADRUPLE = DOUBLE.replace("double", "quadruple")


def lesson():
    """An instructor's cells. All that students must not see has the word SECRET."""
    drawn = new_markdown_cell(
        f"Why does it double?\n\n{BEGIN}\nSECRET ![](attachment:a.png)\n{END}",
        attachments={"a.png": {"image/png": "SECRET"}},
    )
    return [
        new_markdown_cell("# Tiles"),
        "%matplotlib inline\nsize = int(open('../data/my tiles.csv').read())",
        f"def double(x):\n    {BEGIN}\n    return 2 * x  # SECRET\n    {END}",
        new_code_cell(
            "assert double(size) == 8\n### BEGIN HIDDEN TESTS\n"
            "open('../data/hidden.csv')  # SECRET\n### END HIDDEN TESTS",
            outputs=[new_output("stream", text="SECRET")],
            metadata={"notes": "SECRET"},
        ),
        f"def quadruple(x):\n    {BEGIN}\n    return double(double(x))\n    {END}",
        "import numpy as np\nnp.testing.assert_equal(quadruple(1), 4)",
        new_code_cell("print('SECRET')", metadata={"tags": ["solution"]}),
        drawn,
    ]


@pytest.fixture
def teacher(tmp_path):
    root = small_project(tmp_path / "teacher", tiles=lesson())
    (root / "data" / "my tiles.csv").write_text("4")
    (root / "data" / "hidden.csv").write_text("SECRET")
    return root


@pytest.fixture
def student(teacher, tmp_path):
    project.lay_out(blank_files(teacher), tmp_path / "student")
    return tmp_path / "student"


def add_cells(root, *cells, source=SOURCE):
    notebook = nbformat.read(root / source, 4)
    notebook.cells += [new_code_cell(c) if isinstance(c, str) else c for c in cells]
    nbformat.write(notebook, root / source)


def declare(root, *names):
    settings = yaml.safe_load((root / "_quarto.yml").read_bytes())["project"]
    configure(root, project=settings | {"resources": [*settings["resources"], *names]})


def solved(code):
    return f"{BEGIN}\n{code}\n{END}"


def answered(tmp_path, answers, **chapters):
    """A student's project, with these answers in the last chapter's exercises."""
    teacher = small_project(tmp_path / "teacher", **chapters)
    project.lay_out(blank_files(teacher), root := tmp_path / "student")
    path = root / "notebooks" / f"{list(chapters)[-1]}.ipynb"
    notebook = nbformat.read(path, 4)
    cells = [cell for cell in notebook.cells if "exercise" in cell.metadata]
    for cell, answer in zip(cells, answers, strict=True):
        cell.source = answer
    nbformat.write(notebook, path)
    return root


def secrets_in(files):
    return [name for name, content in files.items() if b"SECRET" in content]


def statuses(root):
    return {v.name: v.status for v in check_project(root).verdicts}


def test_students_get_the_data_and_chapter_but_no_answer(teacher, tmp_path, capsys):
    strays = """data/marks.csv notebooks/answers.ipynb notebooks/answers.py
        file/plot.png file/plot.json data/scores.csv
        src/course/answers.py _site/index.html submission/report.pdf notes.txt
        data/clean.csv data/private.csv essay.pdf"""
    project.lay_out(dict.fromkeys(strays.split(), "SECRET"), teacher)
    (teacher / "cover.txt").write_text("title: Tiles\nAuthor: SECRET\ncourse: ML\n")
    (teacher / "file" / "tidy.png").write_text("a diagram")
    (teacher / "README.md").write_text("SECRET")
    (teacher / ".gitignore").write_text("private.csv\n")
    add_cells(
        teacher,
        "tidy.to_csv('../data/clean.csv')\nplt.savefig('../file/plot.png')",
        "SCORES = '../data/scores.csv'\nscores.to_csv(SCORES, index=False)",
        "open('../data/private.csv')",
        new_markdown_cell("![](../file/plot.png) Write essay.pdf."),
    )
    declare(teacher, "file", "_site", "notebooks/*.ipynb", "data/private.csv")
    configure(teacher, **{"hand-in": ["essay.pdf"]})
    target = tmp_path / "student"
    assert cli.main(["new", str(target), "--blank", "--from", str(teacher)]) == 0
    files = snapshot(target)
    assert secrets_in(files) == []
    assert files["data/my tiles.csv"] == b"4" and b"course: ML" in files["cover.txt"]
    assert files["file/tidy.png"] == b"a diagram"
    sources = [c.source for c in nbformat.reads(files[SOURCE].decode(), 4).cells]
    assert {DOUBLE, "assert double(size) == 8"} <= set(sources)
    assert f"Why does it double?\n\n{TEXT_STUB}" in sources
    left_out = capsys.readouterr().err.partition("Left out")[2]
    assert "data/private.csv" in left_out and "data/marks.csv" in left_out


def test_a_helper_goes_only_if_declared_and_then_without_its_solutions(teacher):
    helper = f"SIDE = 2\ndef area():\n    {BEGIN}\n    return 'SECRET'\n    {END}\n"
    (teacher / "notebooks" / "shapes.py").write_text(helper)
    add_cells(teacher, "from shapes import SIDE")
    with pytest.raises(UserError, match=r"import shapes.*project\.resources"):
        blank_files(teacher)
    declare(teacher, "notebooks/shapes.py")
    files = blank_files(teacher)
    assert b"SIDE = 2" in files["notebooks/shapes.py"] and not secrets_in(files)


@pytest.mark.parametrize(
    ("begin", "end"),
    [
        (BEGIN, END),
        ("#BEGIN SOLUTION", "#END SOLUTION"),
        ("# begin solution\r", "# End Solution \r"),
        ("<!-- BEGIN SOLUTION -->", "<!-- END SOLUTION -->"),
        ("### BEGIN SOLUTION (3 points)", "###  END  SOLUTION"),
    ],
)
def test_markers_count_as_people_type_them(begin, end):
    text = f"def f():\n{begin}\n\treturn 1\n{end}\nf()"
    stub = "\t# YOUR CODE HERE\n\traise NotImplementedError"
    assert without_solutions(text, CODE_STUB, "") == f"def f():\n{stub}\nf()"


@pytest.mark.parametrize(
    "text", [f"{BEGIN}\n1", f"1\n{END}", f"{BEGIN}\n{BEGIN}\n{END}", f"{BEGIN} 1 {END}"]
)
def test_markers_that_do_not_pair_are_refused_and_nothing_is_written(
    teacher, text, tmp_path, capsys
):
    add_cells(teacher, text)
    target = tmp_path / "student"
    assert cli.main(["new", str(target), "--blank", "--from", str(teacher)]) == 1
    assert "tiles.ipynb, cell 9" in capsys.readouterr().err and not target.exists()


def test_an_nbgrader_answer_cell_needs_no_markers(teacher):
    answer = {"nbgrader": {"solution": True}}
    solved = new_code_cell("total = 'SECRET'", metadata=answer)
    add_cells(teacher, solved, "assert len(total) == 6")
    files = blank_files(teacher)
    record = json.loads(files[SOURCE])["metadata"]["blank"]
    assert record["exercises"] == ["double", "quadruple", "total"]
    assert not secrets_in(files)


def test_a_blank_project_that_was_filled_in_is_blanked_again(student):
    before = (student / SOURCE).read_bytes()
    edit_notebook(student / SOURCE, DOUBLE, "def double(x): return 'SECRET'")
    edit_notebook(student / SOURCE, TEXT_STUB, "SECRET")
    assert blank_files(student)[SOURCE] == before


def test_so_are_our_chapters(copy, tmp_path):
    first = blank_files(copy)
    project.lay_out(first, root := tmp_path / "filled")
    edit_notebook(root / "notebooks/iris.ipynb", TEXT_STUB, "SECRET")
    edit_notebook(root / "notebooks/knn.ipynb", "def vote(", "SECRET = 1\ndef vote(")
    assert blank_files(root) == first == blank_files(copy)


def test_the_instructor_picks_among_our_functions(copy, tmp_path):
    keep_pages(copy, "kmeans")
    path = copy / "notebooks" / "kmeans.ipynb"
    notebook = nbformat.read(path, 4)
    for cell in notebook.cells:
        if cell.source.startswith(("def wss(", "def plus_plus_start(", "def squared_")):
            cell.metadata["tags"] = [*cell.metadata.get("tags", []), "given"]
        if cell.source.startswith("def assign("):
            *head, last = cell.source.splitlines()
            cell.source = "\n".join([*head, BEGIN, last, END])
    nbformat.write(notebook, path)
    project.lay_out(blank_files(copy), root := tmp_path / "student")
    assert statuses(root) == {"assign": "unwritten", "update": "unwritten"}
    assert b"def plus_plus_start(" in (root / "notebooks/kmeans.ipynb").read_bytes()


def test_the_knn_half_gets_only_what_it_imports_from_the_other(copy, tmp_path):
    keep_pages(copy, "knn", "iris")
    files = blank_files(copy)
    borrowed = files["notebooks/kmeans.ipynb"].decode()
    assert "def squared_distances(" in borrowed and "def assign(" not in borrowed
    assert "notebooks/choosing_k.ipynb" not in files
    assert b"from choosing_k import" not in files["notebooks/knn.ipynb"]
    project.lay_out(files, root := tmp_path / "student")
    assert list(statuses(root)) == ["vote", "knn_predict", "leave_one_out"]
    kmeans = Chapter(root / "notebooks" / "kmeans.ipynb")
    points = kmeans.as_points([[0], [3]])
    assert kmeans.squared_distances(points, points).tolist() == [[0, 9], [9, 0]]


@pytest.mark.parametrize("keeps_metadata", [True, False])
def test_a_copy_of_our_chapter_does_not_give_its_answers_away(copy, keeps_metadata):
    notebook = nbformat.read(copy / "notebooks/kmeans.ipynb", 4)
    if not keeps_metadata:
        notebook.metadata = {}
    nbformat.write(notebook, copy / "notebooks/part1.ipynb")
    menu = [{"text": "K-Means", "page": "notebooks/part1"}]
    configure(copy, **{"chapter-menu": menu})
    with pytest.raises(UserError, match=r"part1.ipynb, cell \d+ .* squared_distances"):
        blank_files(copy)


def test_a_function_that_only_shares_a_name_with_ours_is_handed_out(teacher):
    add_cells(teacher, "def update(table): return table")
    assert b"def update(table)" in blank_files(teacher)[SOURCE]


@pytest.mark.parametrize("tag", ["Solution", "solutions", "SOLUTION", "solution-cell"])
def test_the_tag_of_a_solution_counts_as_people_type_it(teacher, tag):
    add_cells(teacher, new_code_cell("x = 'SECRET'", metadata={"tags": [tag]}))
    assert not secrets_in(blank_files(teacher))


@pytest.mark.parametrize("tag", ["high-resolution", "no-solution"])
def test_a_tag_that_only_looks_like_that_of_a_solution_drops_no_cell(teacher, tag):
    add_cells(teacher, new_code_cell("DPI = 300", metadata={"tags": [tag]}))
    assert b"DPI = 300" in blank_files(teacher)[SOURCE]


@pytest.mark.parametrize("answer", ["", "# YOUR CODE HERE\n", "pass", "size = 1"])
def test_an_empty_answer_is_unwritten_and_has_no_name_from_the_solution(
    tmp_path, answer
):
    root = answered(tmp_path, [answer], tiles=["size = 1\n" + solved("end = size")])
    assert statuses(root) == {"cell 1 of tiles.ipynb": "unwritten"}


@pytest.mark.parametrize(
    ("text", "still_open"),
    [
        ("Why?\n\n{0}\n\nHow?\n\n{0}", ["Why?", "How?"]),
        ("Why?\n\n{0}\nBecause.\n\nHow?\n\n{0}", ["How?"]),
        ("Why?\n\n{0}\n\nHow?\n\n{0}: so.", ["Why?"]),
        ("Why?\n\nBecause. {0}\n\nHow?\n\nSo.", []),
        ("Why?\n\nBecause.\n\nHow?\n\n", ["How?"]),
        ("", ["Why?", "How?"]),
    ],
)
def test_an_answer_may_stand_beside_its_placeholder(tmp_path, text, still_open):
    asked = new_markdown_cell(f"Why?\n\n{solved('1')}\n\nHow?\n\n{solved('2')}")
    chapter = SavedChapter(answered(tmp_path, [], tiles=[asked]), SOURCE)
    chapter.cells[0].source = text.format(TEXT_STUB)
    assert list(chapter.unanswered()) == [f"tiles.ipynb: {q}" for q in still_open]


@pytest.mark.slow
def test_a_failing_set_up_cell_is_named_and_no_right_answer_is_blamed(tmp_path):
    cells = ["import no_such_library\nimport numpy as np"]
    for name in "root", "heavy", "slip":
        cells += [solved(f"{name} = 2"), f"assert {name} == 2"]
    answers = ["root = np.sqrt(4)", "heavy = root", "slip = 3"]
    root = answered(tmp_path, answers, tiles=cells)
    *held_up, slip = check_project(root).verdicts
    for verdict in held_up:
        assert verdict.waits_for == "cell 1 of tiles.ipynb"
        assert "No module named 'no_such_library'" in str(verdict)
    assert slip.status == "wrong"
    with pytest.raises(UserError, match=r"(?s)failed in cell 1.*no_such_library"):
        run_checked(root, [SOURCE])


@pytest.mark.slow
def test_a_library_is_named_and_a_students_own_assert_is_no_check(tmp_path):
    cells = ["from scipy import stats\ngiven = stats.zscore([1, 3])"]
    for name in "scores", "total":
        cells += [solved(f"{name} = 0"), f"assert {name} == 0"]
    helper = "def z(v): return stats.zscore(v)\nscores = z([1, 3]).sum()"
    root = answered(tmp_path, [helper, "total = given.sum()"], tiles=cells)
    notebook = nbformat.read(root / SOURCE, 4)
    notebook.cells.insert(2, new_code_cell("assert scores == 99"))
    nbformat.write(notebook, root / SOURCE)
    results = check_project(root)
    assert results.summary() == "2 of 2 pass."
    assert results.notes == ["scores: It uses SciPy. Does the task allow that?"]

    for cell in notebook.cells:  # Without the marks, every assert has to count.
        cell.metadata = {}
    nbformat.write(notebook, root / SOURCE)
    assert statuses(root) == {"scores": "wrong", "total": "passed"}


@pytest.mark.slow
def test_exercises_are_judged_by_one_run_in_the_menus_order(tmp_path):
    first = ["open('side.txt', 'w').write('4')"]
    tiles = [
        "open('log.txt', 'a').write('ran ')",
        solved("side = 4"),
        "assert side == 4",
    ]
    answers = ["side = int(open('side.txt').read())"]
    root = answered(tmp_path, answers, first=first, tiles=tiles)
    runs, results = run_checked(root, ["notebooks/first.ipynb", SOURCE])
    assert results.summary() == "1 of 1 pass."
    assert not any(run.allow_errors for run in runs)
    assert (root / "notebooks/log.txt").read_text() == "ran "

    (root / "notebooks/side.txt").unlink()
    assert statuses(root) == {"side": "passed"}

    (root / "notebooks/side.txt").unlink()
    edit_notebook(root / "notebooks/first.ipynb", "open(", "opne(")
    (side,) = check_project(root).verdicts
    assert side.waits_for == "cell 1 of first.ipynb"


@pytest.mark.slow
def test_the_instructors_own_solutions_are_checked_too(teacher):
    assert statuses(teacher) == {"double": "passed", "quadruple": "passed"}


@pytest.mark.slow
def test_from_nothing_written_to_a_hand_in_with_one_wrong_answer(student):
    path = student / SOURCE
    unwritten = r"Not written yet: double \(tiles.ipynb, cell 3\), quadruple"
    with pytest.raises(UserError, match=unwritten):
        before_run(student, [SOURCE])

    left_below = "def quadruple(x):\n    return double(double(x))\n    raise Not"
    edit_notebook(path, QUADRUPLE, left_below + "ImplementedError")
    assert statuses(student) == {"double": "unwritten", "quadruple": "waiting"}

    edit_notebook(path, DOUBLE, "def double(x):\n    return 3 * x")
    done = byhand("submit", cwd=student)
    assert done.returncode == 0, done.stderr
    assert "Not answered yet, in tiles.ipynb: Why does it double?" in done.stderr
    text = pdf_text(student / "submission" / "report.pdf")
    assert "NOT PASSING THEIR CHECKS: double." in text and "AssertionError" in text


@pytest.mark.slow
def test_a_failed_assert_is_shown_and_a_retyped_cell_is_found(student):
    notebook = nbformat.read(student / SOURCE, 4)
    notebook.cells[2] = new_code_cell("def double(x): return x + x")
    notebook.cells[4].source = "def quadruple(x): return 5"
    nbformat.write(notebook, student / SOURCE)
    results = check_project(student)
    double, quadruple = results.verdicts
    assert double.passed and quadruple.where == "tiles.ipynb, cell 6"
    assert "at `np.testing.assert_equal(quadruple(1), 4)`" in quadruple.got
    assert provenance(student, {SOURCE: "Tiles"}, results).endswith(
        "Other chapters: Tiles. Left blank for the author: double, quadruple."
    )


@pytest.mark.slow
def test_an_endless_exercise_is_stopped(student, monkeypatch):
    monkeypatch.setattr(asserts, "SECONDS", 10)
    edit_notebook(student / SOURCE, DOUBLE, "def double(x):\n    while True: pass")
    assert statuses(student) == {"double": "stopped", "quadruple": "unwritten"}


@pytest.mark.slow
def test_a_trial_cell_is_explained_where_it_stands_and_where_it_does_harm(
    copy, tmp_path
):
    project.lay_out(blank_files(copy), root := tmp_path / "blank")
    notebook = nbformat.read(root / "notebooks" / "kmeans.ipynb", 4)
    position = [cell.id for cell in notebook.cells].index("answer-squared_distances")
    unsaved = [
        "def squared_distances(A, B):\n    return ((A[:, None] - B) ** 2).sum(axis=2)",
        "points = np.eye(2)",
        "X = np.eye(2)",
        "X[100]",
    ]
    notebook.cells[position:] = map(new_code_cell, unsaved)
    NotebookClient(notebook, allow_errors=True).execute(cwd=str(root / "notebooks"))
    warnings = [
        "".join(o.text for o in cell.get("outputs", []) if o.get("name") == "stderr")
        for cell in notebook.cells
    ]
    *quiet, trial, harmed = warnings
    assert not any(quiet)
    assert trial.startswith("Warning: X is defined twice: as `X = ")
    assert "and as `X = np.eye(2)` in this cell. The later replaces" in trial
    assert harmed.startswith("This may be the cause: X is defined twice")
