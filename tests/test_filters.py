"""Formulas, long lines and unusual outputs, in a hand-in that Quarto alone renders."""

import re
import shutil

import nbformat
import pytest
from bs4 import BeautifulSoup
from nbformat import v4
from pypdf import PdfReader

from helpers import PROJECT, pdf_text, run, text_of

pytestmark = pytest.mark.slow
# What is typed, and the TeX that says the same with nothing for the filters to rewrite.
FORMULAS = {
    r"\newcommand{\norm}[1]{\lVert#1\rVert} \norm{x}": r"\lVert x\rVert",
    r"\norm{\norm y}": r"\lVert\lVert y\rVert\rVert",
    r"\newcommand\p[2][2]{#2^{#1}} \p{a} \p[3]{b}": "a^{2} b^{3}",
    r"\def\pair#1#2{(#1,#2)} \let\q\pair \q a\beta": r"(a,\beta)",
    r"{1 \over n} + 2": r"{\frac{1}{n}} + 2",
    r"a + b \over c": r"\frac{a + b}{c}",
    r"x \left( a \over b \right) y": r"x \left( \frac{a}{b} \right) y",
    r"\pmatrix{1 \over 2 & 3 \cr 4 & \bf v}": (
        r"\begin{pmatrix} \frac{1}{2} & 3 \\ 4 & \mathbf{v} \end{pmatrix}"
    ),
    r"x_{\rm max} {\cal L} \rm d": r"x_{\mathrm{max}} {\mathcal{L}} \mathrm{d}",
    r"\sum_{i \atop j} {n \choose k}": r"\sum_{\substack{i \\ j}} {\binom{n}{k}}",
    r"\hbox{if} \Bbb R \nonumber": r"\mbox{if} \mathbb R",
}
CHAIN = "result=frame" + ".dropna().sort_values(1)" * 9 + ".chain_end()"
DRAWING = (
    '<svg width=120 height="40" viewBox="0 0 120 40">\n\n<svg><circle r="9"/></svg>\n'
    '<text x="20" y="25">{}&nbsp;&amp; $x$</text></svg>'
)


def showing(media_type, value):
    output = v4.new_output("display_data", {media_type: value, "text/plain": "plain"})
    return v4.new_code_cell("show()", outputs=[output])


def printing(text):
    return v4.new_code_cell("show()", outputs=[v4.new_output("stream", text=text)])


FAULTY = [
    v4.new_markdown_cell(r"$\def\loop{\loop\loop} \loop$"),
    v4.new_markdown_cell(r"$\norm$"),
    showing("text/html", "<svg><g><circle r='9'></svg>"),
    showing("text/html", "<select><option>One</option></select>"),
    showing("text/latex", r"\section{Not a formula}"),
]
SOUND = [
    *(v4.new_markdown_cell(f"${typed}$") for typed in FORMULAS),
    v4.new_code_cell(f"if True:\n    {CHAIN}\n    x = {'1+' * 90}sum_end"),
    v4.new_markdown_cell(f"```\n{CHAIN.replace('chain', 'fence')}\n```"),
    printing("a,b;" * 90 + "print_end"),
    printing("word " * 3000 + "tall_end"),
    showing("application/json", {"a": [1, None, 'x,"y'], "b": None, "c": {}}),
    showing("text/latex", r"So *far* \[ \frac{4721}{2} \] and \(y_1\)"),
    showing("text/html", DRAWING.format("output")),
    v4.new_markdown_cell(DRAWING.format("markdown")),
    showing("text/html", '<svg width="100%"><rect width="9" height="9"/></svg>'),
    v4.new_code_cell("#| code-fold: true\nimport folded_away"),
]


@pytest.fixture(scope="module")
def rendered(tmp_path_factory):
    root = tmp_path_factory.mktemp("filters")
    shutil.copytree(PROJECT / "style", root / "style")
    shutil.copy(PROJECT / "report.qmd", root)
    (root / "_findings.qmd").write_text("\n")
    (root / "menu.yml").write_text("chapter-menu: [{text: Mine, page: notebooks/mine}]")
    (root / "notebooks").mkdir()
    nbformat.write(v4.new_notebook(cells=SOUND + FAULTY), root / "notebooks/mine.ipynb")
    done = run(
        "quarto", "render", "report.qmd", "--metadata-file", "menu.yml", cwd=root
    )
    assert done.returncode == 0, done.stderr
    return root, done.stderr


@pytest.fixture(scope="module")
def formulas(rendered):
    """The TeX of each formula that the page has set, without its spaces."""
    page = (rendered[0] / "report.html").read_text("utf-8")
    sources = BeautifulSoup(page, "html.parser").select("math annotation")
    return [source.get_text().replace(" ", "") for source in sources]


def test_macros_and_plain_tex_keep_their_meaning(formulas):
    expected = [tex.replace(" ", "") for tex in FORMULAS.values()]
    assert formulas[: len(expected)] == expected


def test_a_latex_output_is_formulas_and_plain_text(rendered, formulas):
    assert formulas[-2:] == [r"\frac{4721}{2}", "y_1"]
    assert "So *far*" in pdf_text(rendered[0] / "report.pdf")


def test_json_is_shown_whole(rendered):
    whole = r'{"a": [1, null, "x,\"y"], "b": null, "c": {}}'
    assert whole in text_of(rendered[0] / "report.html")
    assert whole in pdf_text(rendered[0] / "report.pdf")


def test_an_inline_drawing_is_shown(rendered, visit):
    paper = pdf_text(rendered[0] / "report.pdf")
    assert "output & $x$" in paper
    assert "markdown & $x$" in paper
    page = visit(rendered[0] / "report.html")
    widths = page.evaluate("[...document.images].map(i => i.naturalWidth)")
    assert widths == [120, 120, 300]


def test_every_line_ends_on_the_paper(rendered):
    starts = []

    def note(text, outer, inner, font, size):
        if text.strip():
            starts.append((outer[4] + inner[4], outer[5] + inner[5]))

    for page in PdfReader(rendered[0] / "report.pdf").pages:
        page.extract_text(visitor_text=note)
    assert max(x for x, _ in starts) < 540
    assert min(y for _, y in starts) >= 0
    paper = pdf_text(rendered[0] / "report.pdf").replace(" ", "")
    for name in "chain", "sum", "fence", "print", "tall":
        assert f"{name}_end" in paper


def test_folded_set_up_stays_off_paper(rendered):
    assert "folded_away" not in pdf_text(rendered[0] / "report.pdf")
    assert "folded_away" in (rendered[0] / "report.html").read_text("utf-8")


def test_just_the_cells_that_cannot_be_shown_are_warned_of(rendered):
    warned = {int(n) for n in re.findall(r"WARN: \S+, cell (\d+)", rendered[1])}
    assert warned == set(range(len(SOUND) + 1, len(SOUND + FAULTY) + 1)), rendered[1]
