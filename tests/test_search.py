"""Search, folded cells and oddly named chapters, on a small site opened from a disk."""

from urllib.parse import quote

import pytest
from nbformat.v4 import new_markdown_cell as text
from playwright.sync_api import expect

from browser import assert_sound
from helpers import byhand, configure, edit_notebook, small_project

pytestmark = pytest.mark.slow
ODD_NAMES = ["Sam's", "task #1", "50%bad & más?", "a--b [2] *new*"]
FILLER = "Some words.\n\n" * 60
HOSTILE = "<img src=x onerror=alert(1)>"
LESSON = [
    text("# The lesson\n\n" + FILLER),
    "#| code-fold: true\nimport pandas as pd\nfrom IPython.display import Markdown",
    text("## Drawing a confusion matrix\n\n" + FILLER),
    text("A **confusion matrix** counts mistakes. It found **all 30** of them."),
    text("**Principal component analysis** (PCA) turns the axes.\n\n" + FILLER),
    text("We **normalise** each column."),
    'UNIT = 1\n\n\ndef cosine(a, b):\n    """The angle between two points."""',
    "#| echo: false\ndef tucked_away():\n    pass",
    "#| include: false\ndef secret_function():\n    pass",
    '#| output: False\nMarkdown("**secret" + " term**")',
    '#| echo: false\nMarkdown("Only a sentence.")',
    "#| echo: false\npd.DataFrame([range(1000, 1012)])",
    "pd.DataFrame({'narrow': [1]})",
    text(f"## The tag `{HOSTILE}`\n\n![A dot](dot.svg)\n\n" + FILLER),
    text(
        " ".join(
            f"[To {n}]({quote(name)}.ipynb#Its-Part)"
            for n, name in enumerate(ODD_NAMES)
        )
    ),
]
DOT = (
    '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"><circle r="9"/></svg>'
)


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("search")
    odd = {
        name: [text(f"# Odd {number}\n\n## Its part\n\nA **walrus** swims."), "1 + 1"]
        for number, name in enumerate(ODD_NAMES)
    }
    small_project(root, lesson=LESSON, **odd)
    menu = [{"text": "Findings", "page": "index"}]
    for number, name in enumerate(["lesson", *ODD_NAMES]):
        menu.append({"text": f"Chapter {number}", "page": f"notebooks/{name}"})
    configure(root, **{"chapter-menu": menu})
    (root / "notebooks" / "dot.svg").write_text(DOT)
    done = byhand("render", cwd=root)
    assert done.returncode == 0, done.stderr
    assert "Warning" not in done.stderr, done.stderr
    return root


def search(page, query):
    """Type a query by keyboard alone, and return the links that it finds."""
    page.keyboard.press("/")
    page.keyboard.insert_text(query)
    expect(page.locator(".search [role=status]")).to_contain_text("match")
    return page.locator(".search a")


@pytest.mark.parametrize(
    ("query", "definition"),
    [
        ("confusion matrix", "confusion matrix"),
        ("what is the confusion table", "confusion matrix"),
        ("normalization", "normalise"),
        ("PCA", "Principal component analysis"),
        ("cosine", "def cosine(a, b):"),
        ("tucked", "def tucked_away():"),
    ],
)
def test_enter_lands_on_the_definition(root, visit, query, definition):
    page = visit(root / "_site/index.html", 390)
    search(page, query)
    page.keyboard.press("Enter")
    expect(page.locator(":target")).to_have_text(definition)
    expect(page.locator(":target")).to_be_in_viewport()


def test_the_arrow_keys_choose_a_result_and_escape_closes_them(root, visit):
    page = visit(root / "_site/notebooks/lesson.html", 390)
    results = search(page, "confusion")
    assert_sound(page)
    page.keyboard.press("Escape")
    expect(results).to_have_count(0)
    page.keyboard.insert_text("confusion")
    expect(results).to_have_count(2)
    for key in "ArrowDown", "ArrowDown", "Enter":
        page.keyboard.press(key)
    heading = page.get_by_role("heading", name="Drawing a confusion matrix")
    expect(heading).to_be_in_viewport()
    expect(results).to_have_count(0)


def test_the_index_holds_only_what_the_pages_show(root):
    files = (root / "_site/style/search").rglob("*.js")
    index = "".join(file.read_text("utf-8") for file in files)
    assert "cosine" in index
    assert "secret" not in index
    assert "all 30" not in index


def test_a_heading_stays_text_among_the_results(root, visit):
    page = visit(root / "_site/index.html")
    expect(search(page, "onerror")).to_contain_text(HOSTILE)
    assert page.locator(".search img").count() == 0


def test_only_the_hand_in_has_the_code_behind_a_sentence(root, visit):
    page = visit(root / "_site/notebooks/lesson.html")
    labels = ["Set-up", "Helpers and checks", "The code behind this"]
    assert page.locator("summary").all_inner_texts() == labels
    assert (
        page.locator(".cell", has_text="Only a sentence").inner_text()
        == "Only a sentence."
    )
    single = visit(root / "_site/downloads/report.html")
    assert single.locator("details", has_text="Only a sentence").count() == 1


def test_a_table_says_that_it_scrolls_only_while_it_does(root, visit):
    page = visit(root / "_site/notebooks/lesson.html", 390)
    marked = page.locator(".too-wide")
    expect(marked).to_contain_text("1011")
    hint = marked.evaluate("box => getComputedStyle(box, '::before').content")
    assert "Scroll sideways" in hint
    page.set_viewport_size({"width": 1280, "height": 900})
    expect(marked).to_have_count(0)


@pytest.mark.parametrize(("number", "name"), list(enumerate(ODD_NAMES)))
def test_every_link_to_an_oddly_named_chapter_works(root, visit, number, name):
    page = visit(root / "_site/notebooks/lesson.html")
    title = page.locator("h1")
    page.get_by_role("link", name=f"To {number}").click()
    expect(title).to_have_text(f"Odd {number}")
    expect(page.locator(":target")).to_contain_text("Its part")
    with page.expect_download() as saved:
        page.get_by_role("link", name="Download this notebook").click()
    stored = root / "_site/downloads" / f"{name}.ipynb"
    assert saved.value.path().read_bytes() == stored.read_bytes()

    page.locator("footer a[rel=prev]").click()
    expect(title).not_to_have_text(f"Odd {number}")
    page.locator("footer a[rel=next]").click()
    expect(title).to_have_text(f"Odd {number}")

    page = visit(root / "_site/index.html")
    with page.expect_download() as saved:
        page.locator("main").get_by_role("link", name=f"Chapter {number + 1}").click()
    assert saved.value.path().read_bytes() == stored.read_bytes()
    page.locator(".menu").get_by_role("link", name=f"Chapter {number + 1}").click()
    expect(page.locator("h1")).to_have_text(f"Odd {number}")


def test_search_follows_a_chapter_that_is_rendered_alone(root, visit):
    edit_notebook(root / "notebooks/task #1.ipynb", "walrus", "narwhal")
    done = byhand("render", "task #1", cwd=root)
    assert done.returncode == 0, done.stderr
    page = visit(root / "_site/index.html")
    expect(search(page, "walrus")).to_have_count(len(ODD_NAMES) - 1)
    page = visit(root / "_site/index.html")
    search(page, "narwhal").click()
    expect(page.locator(":target")).to_have_text("narwhal")
