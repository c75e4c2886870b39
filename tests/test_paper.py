"""The PDF and the pages show what JupyterLab shows."""

import re

import pytest
from pypdf import PdfReader

from byhand.publish import project

import everyday
from helpers import byhand, pdf_text, small_project, text_of

pytestmark = pytest.mark.slow
PAGES = "submission/report.html", "_site/notebooks/mine.html"
AS_TYPED = [
    "It costs $5 or $10, mail @ann or ann@example.org, pass --k 3, 2^10^ and H~2~O.",
    "[note]{.x} and #hash_tag",
    "::: not a div",
    "{{< meta lang >}} in text",
    "{{< meta lang >}} printed coloured 100% ``` :::",
    "title: not front matter",
    "Escaped $5 and $10",
    "My conclusion, as in my notes.",
    "boxed words",
    "folded words",
    "never closed",
    "raw words",
    "KMeans(n_clusters=17)",
]


@pytest.fixture(scope="module")
def handed_in(tmp_path_factory):
    root = tmp_path_factory.mktemp("everyday")
    small_project(root, mine=everyday.cells(), odd=everyday.unshowable_cells())
    project.lay_out(
        {n: everyday.picture(s) for n, s in everyday.PICTURES.items()}, root
    )
    site = byhand("render", cwd=root)
    assert site.returncode == 0, site.stderr
    done = byhand("submit", cwd=root)
    assert done.returncode == 0, done.stderr
    return root, done.stderr


@pytest.fixture(scope="module")
def paper(handed_in):
    return pdf_text(handed_in[0] / "submission/report.pdf")


@pytest.mark.parametrize("text", AS_TYPED)
def test_text_is_shown_as_typed(handed_in, paper, text):
    assert text in paper
    assert all(text in text_of(handed_in[0] / page) for page in PAGES)


def test_every_formula_is_set(paper):
    assert all(str(number) in paper for number in range(4711, 4721))
    assert re.findall(r"\\(?:begin|sum|frac|argmin|R)\b", paper) == [
        r"\begin"
    ]  # in code


def test_lists_tables_and_headings_keep_their_shape(paper):
    assert re.search(r"take: • first item • second item 1\. nested item", paper)
    assert "Model Score" in paper and "a | b 0.92" in paper and "left right" in paper
    assert "1 My homework 1.1 Tiles Steps" in paper and "a comment" not in paper
    assert "Zennor 12345" in paper and "59 1059" in paper and "Both Both" not in paper


def test_nothing_is_shrunk_or_runs_off_the_page(handed_in):
    found = {}

    def note(text, outer, inner, font, size):
        for word in re.findall(r"question_number_\d+|9\.876543|END|4720", text):
            found[word] = size * abs(outer[0] * inner[0]), outer[4] + inner[4]

    for page in PdfReader(handed_in[0] / "submission/report.pdf").pages:
        page.extract_text(visitor_text=note)
    assert len(found) == 33
    assert all(size > 7.5 and left < 540 for size, left in found.values())


def test_no_page_is_left_for_findings_that_are_not_there(handed_in, paper):
    first = PdfReader(handed_in[0] / "submission/report.pdf").pages[0]
    assert "Findings" not in paper and "first item" in first.extract_text()
    front = text_of(handed_in[0] / "_site/index.html")
    assert not re.search("What we found|task by task|from scratch", front)


def test_pictures_and_tables_reach_every_output(handed_in, visit):
    pages = PdfReader(handed_in[0] / "submission/report.pdf").pages
    assert sorted(i.image.width for p in pages for i in p.images)[:4] == [
        20,
        21,
        22,
        23,
    ]
    page = visit(handed_in[0] / PAGES[1])
    widths = "[...document.images].map(image => image.naturalWidth)"
    assert page.evaluate(widths)[:4] == [20, 21, 22, 23]
    assert page.get_by_role("cell", name="Zennor").first.is_visible()
    assert page.locator("td[style*=yellow]").count() == 2
    single = (handed_in[0] / PAGES[0]).read_text("utf-8")
    assert single.count('src="data:image/png') == 5


def test_what_cannot_be_shown_is_reported_with_its_cell(handed_in):
    log = handed_in[1]
    cells = set(re.findall(r"Warning: notebooks/(\w+)\.ipynb, cell (\d+)", log))
    assert cells == {("odd", str(number)) for number in range(1, 9)}


def test_a_warning_goes_to_the_terminal_and_not_the_page(handed_in):
    root, log = handed_in
    assert re.search(r"mine.ipynb warned in cell 21.*\n.*mind the gap", log)
    assert "mind the gap" not in text_of(root / PAGES[0])
