"""`byhand cluster` and `byhand classify`, from the command line to the files."""

import ast
import contextlib
import json
from unittest.mock import ANY

import nbclient
import nbformat
import pytest

from byhand import cli

from browser import assert_sound
from helpers import ROOT, snapshot
from samples import BIRDS, CLEAN, FEATURES, LINES, csv_rows, joined, saved

LABELS = {
    "Adelie": "=1+1",
    "Gentoo": "<b>G</b> | *g*",
    "Chinstrap": "{{< meta title >}}",
}
NAMES = {
    "bill_length_mm": "price $ to $_",
    "flipper_length_mm": "_size [@cm](x) `a` &amp;",
}
MARKED = BIRDS.replace(LABELS).rename(columns=NAMES)
FILE = "<i>$a$ `b` é.csv"


@pytest.fixture
def call(tmp_path, monkeypatch, capsys):
    """Runs the command in this process, in a folder that holds table.csv."""
    monkeypatch.chdir(tmp_path)
    saved(tmp_path, CLEAN)
    return lambda line: (cli.main(line.split()), *capsys.readouterr())


@pytest.fixture(scope="module")
def reports(tmp_path_factory):
    """Both reports on a table whose every name is markup."""
    folder = tmp_path_factory.mktemp("reports")
    saved(folder, MARKED.to_csv(index=False) + "=1+1,NA,190,-3600\n", FILE)
    saved(
        folder,
        MARKED.iloc[[30, 0], :0:-1].rename(columns=str.upper).to_csv(index=False)
        + "3700,,\nNA,,\n",
        "new.csv",
    )
    for command, *options in (
        ["cluster", "--k", "3"],
        ["classify", "--target", "species", "--predict", "new.csv"],
    ):
        with contextlib.chdir(folder):
            assert cli.main([command, FILE, *options, "--out", command]) == 0
    return folder


def run_cells(path):
    """What the notebook's cells show, without the cost of a kernel."""
    names, shown = {}, []
    for cell in nbformat.read(path, 4).cells[1:]:
        with contextlib.chdir(path.parent):
            exec(cell.source, names)
            if isinstance(last := ast.parse(cell.source).body[-1], ast.Expr):
                shown.append(eval(ast.unparse(last), names))
    return shown


def test_json_is_the_summary_alone(call, tmp_path):
    code, out, _ = call("cluster table.csv --k 3 --json")
    assert code == 0 and json.loads(out) == {
        "rows_read": 36, "rows_used": 36, "features": FEATURES, "k": 3,
        "separate": False,
        "sizes": [12] * 3, "wss": pytest.approx(26.0011, abs=1e-4),
        "silhouette": pytest.approx(0.5089, abs=1e-4),
    }  # fmt: skip
    summary = json.loads(call("classify table.csv --target species --json")[1])
    assert summary["classes"] == ["Adelie", "Chinstrap", "Gentoo"]
    assert summary["baseline"] == 1 / 3 < summary["interval"][0] < summary["accuracy"]
    assert list(snapshot(tmp_path)) == ["table.csv"]


def test_standardising_can_be_turned_off(call):
    summary = json.loads(call("cluster table.csv --k 1 --json --no-standardise")[1])
    assert summary["wss"] == pytest.approx(36 * BIRDS[FEATURES].var(ddof=0).sum())


@pytest.mark.parametrize(
    ("line", "content", "cause"),
    [
        (
            "cluster table.csv --features bill_lenght",
            CLEAN,
            "Did you mean 'bill_length_mm'",
        ),
        ("cluster table.csv --k 0", CLEAN, "--k 0 is impossible"),
        ("cluster table.csv --k 3", "x\n2\n2\n2\n8\n8\n", "only 2 distinct"),
        ("cluster table.csv", "a,b\n1,2\n3,4\n", "3 usable rows are needed"),
        ("cluster table.csv --out table.csv", CLEAN, "a file is in the way"),
        ("classify table.csv --target specis", CLEAN, "Did you mean 'species'"),
        ("classify table.csv --target species --k 28", CLEAN, "from 1 to 27"),
        ("classify table.csv --target body_mass_g", CLEAN, "continuous"),
        ("classify table.csv --target species", joined(*LINES[:9]), "one class"),
        ("cluster table.csv --exclude mass", CLEAN, "no column 'mass'"),
        ("cluster table.csv --encoding klingon", CLEAN, "--encoding knows no"),
        ("cluster table.csv", 'x\n"1,250"\n950\n2\n', "--decimal point or --decimal c"),
        (
            "classify table.csv --target species --features species",
            CLEAN,
            "cannot be a feature",
        ),
        (
            "classify table.csv --target species --predict absent.csv",
            CLEAN,
            "no such file",
        ),
    ],
    ids=lambda value: value if "\n" not in value else "",
)
def test_refusals_take_one_line_and_write_nothing(call, tmp_path, line, content, cause):
    saved(tmp_path, content)
    code, _, error = call(line)
    assert code == 1 and cause in error and error.count("\n") == 1
    assert [path.name for path in tmp_path.iterdir()] == ["table.csv"]


@pytest.mark.slow
def test_rows_come_back_as_typed_with_formulas_disarmed(reports):
    typed, rows = csv_rows(reports / FILE), csv_rows(reports / "cluster" / "rows.csv")
    assert [row[:4] for row in rows] == [
        [c.replace("=1", "'=1") for c in row] for row in typed
    ]
    assert rows[0][4:] == ["cluster", "silhouette", "flagged", "set_aside"]
    assert len({(row[0], row[4]) for row in rows[1:-1]}) == 3
    assert rows[-1][4] and "price $ to $_" in rows[-1][6]


@pytest.mark.slow
def test_predictions_match_columns_by_name(reports):
    rows = csv_rows(reports / "classify" / "predictions.csv")
    assert [row[3] for row in rows] == [
        "prediction",
        LABELS["Chinstrap"],
        "'=1+1",
        ANY,
        "",
    ]
    assert rows[0][4:] == ["vote_share", "set_aside"] and 0.5 < float(rows[1][4]) <= 1
    assert rows[3][3] and rows[4][5] == "no value in any feature"


@pytest.mark.parametrize("command", ["cluster", "classify"])
@pytest.mark.slow
def test_the_page_is_sound_alone_and_shows_names_as_typed(
    reports, visit, tmp_path, command
):
    alone = saved(
        tmp_path, (reports / command / "report.html").read_bytes(), "alone.html"
    )
    page = visit(alone, 390, reduced_motion="reduce")
    assert_sound(page)
    expected = [
        FILE,
        *NAMES.values(),
        *(LABELS.values() if command == "classify" else ["Step 1,", *LABELS.values()]),
    ]
    assert [name for name in expected if name not in page.inner_text("main")] == []
    assert page.locator("main :is(b, i, a, math):not(nav a)").count() == 0
    assert (
        page.locator("nav a").all_inner_texts() == page.locator("h2").all_inner_texts()
    )
    assert page.locator("h2").first.inner_text() == "Findings"


@pytest.mark.parametrize("command", ["cluster", "classify"])
@pytest.mark.slow
def test_the_notebook_reruns_to_the_same_outputs(reports, command):
    path = reports / command / "analysis.ipynb"
    nbformat.validate(nbformat.read(path, 4))
    assert str(reports) not in path.read_text("utf-8")
    again = nbclient.execute(nbformat.read(path, 4), cwd=path.parent)
    stored = nbformat.read(path, 4).cells[1].outputs
    assert [output.data for output in again.cells[1].outputs] == [stored[0].data]


@pytest.mark.slow
def test_a_rerun_gives_the_same_bytes_and_spares_the_users_files(call, tmp_path):
    line = "classify table.csv --target species --out out"
    assert call(line)[0] == 0
    first = snapshot(tmp_path)
    assert call(line + " --k 9")[0] == 0 and snapshot(tmp_path) != first
    assert call(line)[0] == 0 and snapshot(tmp_path) == first

    assert "is the input" in call("classify out/rows.csv --target species --out out")[2]
    (tmp_path / "out" / "analysis.ipynb").write_text("my edits")
    edited = snapshot(tmp_path)
    assert "analysis.ipynb was edited" in call(line + " --k 9")[2]
    assert snapshot(tmp_path) == edited


def test_a_folder_with_a_version_1_manifest_is_recognised(call, tmp_path):
    hello = "2cf24dba5fb0a30e26e83b2ac5b9e29e1b161e5c1fa7425e73043362938b9824"
    saved(
        tmp_path,
        f'{{"files": {{"rows.csv": ["{hello}"]}}, "version": 1}}',
        ".byhand.json",
    )
    saved(tmp_path, "hello", "rows.csv")
    assert call("classify table.csv --target species --out .")[0] == 0


def test_an_interrupted_run_leaves_earlier_output_whole(call, tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    call("classify table.csv --target species")
    before = snapshot(tmp_path)
    monkeypatch.setattr("byhand.study.result.page", interrupt)
    assert call("classify table.csv --target species --k 9")[0] == 130
    assert snapshot(tmp_path) == before and "table-classify/report.html" in before


def stored_notebook(name, folder):
    """analysis.ipynb as byhand once wrote it for ../table.csv, less its outputs."""
    folder.mkdir()
    stored = ROOT / "tests" / "stored" / f"{name}.ipynb.json"
    return saved(folder, stored.read_bytes(), "analysis.ipynb")


@pytest.mark.parametrize(
    ("command", "finding"), [("cluster", "k = 3"), ("classify", "result.predictions")]
)
@pytest.mark.slow
def test_a_notebook_of_version_0_1_still_runs(tmp_path, command, finding):
    saved(tmp_path, CLEAN)
    path = stored_notebook(f"{command}-0.1", tmp_path / "old")
    page = "".join(shown._repr_html_() for shown in run_cells(path))
    assert "<h2>Findings</h2>" in page and finding in page


@pytest.mark.slow
@pytest.mark.parametrize("command", ["cluster", "classify"])
def test_a_notebook_of_one_call_still_runs(tmp_path, command):
    saved(tmp_path, CLEAN)
    (result,) = run_cells(stored_notebook(f"{command}-one-call", tmp_path / "old"))
    assert "<h2>Findings</h2>" in result._repr_html_() and len(result.rows) == 36
    fitted = result.study.model.labels_ if command == "cluster" else result.study.test
    assert len(fitted) == (36 if command == "cluster" else 9)


@pytest.mark.slow
def test_a_table_of_the_same_name_gets_a_folder_of_its_own(call, tmp_path):
    for month, lines in ("jan", LINES), ("feb", LINES[:-1]):
        (tmp_path / month).mkdir()
        saved(tmp_path / month, joined(*lines), "d.csv")
    line = "classify {}/d.csv --target species"
    call(line.format("jan"))
    january = snapshot(tmp_path / "d-classify")
    for _ in range(2):
        assert "Open d-classify-2" in call(line.format("feb"))[2]
    assert snapshot(tmp_path / "d-classify") == january
    assert len(csv_rows(tmp_path / "d-classify-2" / "rows.csv")) == 36
    told = call(line.format("feb") + " --out d-classify")[2]
    assert "replace the results for another table" in told

    stored_notebook("classify-0.1", tmp_path / "table-classify")
    saved(tmp_path / "jan", CLEAN)
    assert "Open table-classify-2" in call("classify jan/table.csv --target species")[2]


def test_the_page_names_options_and_the_notebook_arguments(call, tmp_path):
    saved(tmp_path, joined(*LINES[1:]))
    told = call("classify table.csv --target column_1 --out out")[2]
    page, notebook = (
        (tmp_path / "out" / name).read_text("utf-8")
        for name in ("report.html", "analysis.ipynb")
    )
    assert "use --header yes." in told and "<code>--header yes</code>." in page
    assert "<code>header=True</code>" in notebook and "--header" not in notebook


@pytest.mark.slow
def test_opening_the_notebook_does_not_block_the_next_run(call, tmp_path):
    line = "classify table.csv --target species --out out"
    call(line)
    path = tmp_path / "out" / "analysis.ipynb"
    notebook = nbformat.read(path, 4)
    # As JupyterLab saves it, once its kernel has started and the cell has run.
    notebook.metadata.kernelspec.display_name = "Python 3 (ipykernel)"
    notebook.metadata.language_info.version = "3.13.1"
    notebook.cells[1].execution_count = 2
    nbformat.write(notebook, path)
    assert call(line)[0] == 0
    notebook.cells[1].source += ".rows"
    nbformat.write(notebook, path)
    assert "analysis.ipynb was edited" in call(line)[2]
