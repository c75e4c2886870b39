"""`byhand render` and `byhand submit`, run on copies of the project."""

import re
import shutil
import zipfile
from functools import cache
from html import unescape
from urllib.parse import unquote, urlsplit

import nbformat
import pytest
from bs4 import BeautifulSoup
from pypdf import PdfReader

from byhand.errors import UserError
from byhand.publish import project
from byhand.publish.config import read_cover

from helpers import CHAPTERS, byhand, keep_pages, run, snapshot, text_of

HEADLINES = ["327 of 342", "157.82", "0.543", "0.522", "scores 93%", "96.0% on"]


def pdf_pages(root):
    return [
        p.extract_text() for p in PdfReader(root / "submission" / "report.pdf").pages
    ]


def test_render_shows_progress_and_no_warning(built):
    _, log = built
    assert "Running kmeans.ipynb" in log and "warn" not in log.lower()


def test_links_images_and_anchors_resolve(built):
    root, _ = built
    pages = list((root / "_site").rglob("*.html"))
    assert len(pages) >= 6
    read = cache(lambda page: page.read_text("utf-8"))
    for page in pages:
        html = re.sub(r";base64,[\w+/=]*", ",", read(page))
        assert "?@" not in html and "{{&lt;" not in html and "{#fig" not in html
        assert all(
            re.search(r' alt="[^"]{20}', tag) for tag in re.findall("<img .*?>", html)
        )
        for address in re.findall(
            r'<\w+ [^>]*?(?:href|src)="(?!data:|https?:)(.*?)"', html
        ):
            link = urlsplit(unquote(unescape(address)))
            target = page.parent / link.path if link.path else page
            assert target.is_file(), (page.name, address)
            if link.fragment:
                assert f'id="{link.fragment}"' in read(target), address


def test_the_front_page_has_the_headlines_and_the_downloads(built):
    root, _ = built
    html = (root / "_site" / "index.html").read_text("utf-8")
    notebooks = [
        "report.ipynb",
        *(path.name for path in CHAPTERS if path.stem != "speed"),
    ]
    assert all(number in html for number in HEADLINES)
    for name in ["report.pdf", "report.html", *notebooks]:
        assert re.search(f'href="(./)?downloads/{name}"', html), name
    assert not list((root / "_site").rglob("*.zip"))


def test_each_finding_links_to_the_place_that_has_its_numbers(built):
    site = built[0] / "_site"

    def parsed(name):
        return BeautifulSoup((site / name).read_text("utf-8"), "html.parser")

    quotes = parsed("index.html").select("main li, tbody tr")
    quotes = [quote for quote in quotes if "#" in quote.a["href"]]
    assert len(quotes) == (built[0] / "_findings.qmd").read_text("utf-8").count(
        "{{< finding"
    )
    for quote in quotes:
        page, section = quote.a["href"].split("#")
        there = parsed(page).find(id=section)
        for code in there.select("div.sourceCode"):
            code.decompose()
        text = there.get_text(" ")
        assert len(text) < 2000
        numbers = r"\d+(?:[.,]\d+)*"
        found = re.findall(numbers, text)
        assert set(re.findall(numbers, quote.get_text(" "))) <= set(found), section


def test_every_code_cell_is_in_the_single_page(built):
    html = (built[0] / "submission" / "report.html").read_text("utf-8")
    cells = nbformat.read(built[0] / "submission" / "report.ipynb", 4).cells
    code = [
        cell.source
        for cell in cells
        if cell.cell_type == "code" and "transient" not in cell.metadata
    ]
    soup = BeautifulSoup(html, "html.parser")
    assert len(soup.select("div.sourceCode")) == len(code)
    folded = [c for c in code if re.search(r"#\| (echo: false|code-fold: true)", c)]
    assert len(soup.select("details")) == len(folded)


def test_the_pdf(built):
    pages = pdf_pages(built[0])
    text = " ".join(" ".join(pages).split())
    assert all(number in text for number in HEADLINES)
    assert "A report" in pages[0] and "Contents" in pages[0]
    assert all(page.split()[-1].endswith(str(n)) for n, page in enumerate(pages, 1))
    figures = [int(n) for n in re.findall(r"Figure (\d+):", text)]
    assert figures == list(range(1, len(figures) + 1)) and len(figures) > 10
    assert len(pages) <= 20
    assert "The first steps" in text and "K-Means at work" not in text
    assert "def lloyd(" in text and "class KNN" in text and "iio.imwrite(" in text
    assert "import numpy as np" not in text and "say(" not in text
    assert "Is it the best?" not in text and "live page" not in text


def test_the_single_page_is_small(built):
    assert (built[0] / "submission" / "report.html").stat().st_size < 8e6


def test_no_author_is_made_up(built):
    root, log = built
    assert "`author:` in cover.txt" in log
    page = BeautifulSoup((root / "submission/report.html").read_bytes(), "html.parser")
    (byline,) = page.select(".byline")
    assert byline.get_text().startswith("Based on byhand")


def test_the_zip_holds_sources_alone_and_renders_the_same_bytes(built, tmp_path):
    zipfile.ZipFile(built[0] / "submission" / "project.zip").extractall(tmp_path)
    unzipped = tmp_path / "project"
    before = snapshot(unzipped)
    assert {"Makefile", "environment.yml", "src/byhand/cli.py"} <= set(before)
    assert not [n for n in before if re.match(r"_site|submission|\.c|private|tests", n)]
    # Nor do the locale, the home folder and its settings matter.
    home = tmp_path / "home"
    startup = ".ipython/profile_default/startup/noise.py"
    rc = {".config/matplotlib/matplotlibrc": b"font.size: 30", startup: b"sum = None"}
    project.lay_out(rc, home)
    where = {"cwd": unzipped / "notebooks", "HOME": str(home), "LC_ALL": "C"}
    done = byhand("render", "knn.ipynb", **where)
    assert done.returncode == 0 and done.stderr.count(" done in ") == 1, done.stderr
    after = snapshot(unzipped)
    assert [name for name in before if after[name] != before[name]] == []
    assert all(name.startswith("_site/") for name in set(after) - set(before))
    pages = [name for name in after if re.fullmatch(r"_site/.*\.html", name)]
    assert pages == ["_site/notebooks/knn.html"]
    # The zip's menu is shorter, so the pages differ round their main part.
    main = re.compile(rb"(?s)<main>.*</header>(.*)</main>")
    page = main.search(after[pages[0]])[1]
    original = main.search((built[0] / pages[0]).read_bytes())[1]
    pointers = re.compile(rb"(?s)<blockquote>.*?</blockquote>\n")
    assert page == pointers.sub(b"", original)


def test_plain_quarto_renders_the_stored_outputs_and_spares_the_site(built, copy):
    shutil.copy(built[0] / "notebooks/kmeans.ipynb", copy / "notebooks")
    for other in (path for path in CHAPTERS if path.stem != "kmeans"):
        (copy / "notebooks" / other.name).unlink()
    keep_pages(copy, "kmeans")
    project.lay_out({"_site/CNAME": "example.org"}, copy)
    done = run(shutil.which("quarto"), "render", cwd=copy)
    assert done.returncode == 0 and "WARN" not in done.stderr, done.stderr
    assert "327 of" in text_of(copy / "_preview/index.html")
    assert "157.82" in text_of(copy / "_preview/notebooks/kmeans.html")
    assert snapshot(copy / "_site") == {"CNAME": b"example.org"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (b"title: T\nAnn Smith", "line 2"),
        (b"title: T\nauthor: A\nauthor: B", "one line"),
        (b"author: Me", "no title"),
        (b"title: caf\xe9", "UTF-8"),
    ],
)
def test_a_faulty_cover_is_refused(tmp_path, text, cause):
    (tmp_path / "cover.txt").write_bytes(text)
    with pytest.raises(UserError, match=cause):
        read_cover(tmp_path)
