"""`byhand render` and `byhand submit`, run on copies of the project."""

import re
import shutil
import zipfile
from html import unescape
from urllib.parse import unquote, urlsplit

import pytest
from pypdf import PdfReader

from byhand.errors import UserError
from byhand.publish.cover import read_cover

from helpers import byhand, edit_notebook, run, snapshot

HEADLINES = ["327 of 342", "157.82", "0.543", "0.522", "95%", "47 of 200"]


def pdf_pages(root):
    return [
        p.extract_text() for p in PdfReader(root / "submission" / "report.pdf").pages
    ]


def test_render_shows_progress_and_no_warning(built):
    _, log = built
    assert "Running kmeans.ipynb" in log and "WARN" not in log


def test_links_images_and_anchors_resolve(built):
    root, _ = built
    pages = list((root / "_site").rglob("*.html"))
    assert len(pages) >= 6
    for page in pages:
        html = page.read_text("utf-8")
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
                assert f'id="{link.fragment}"' in target.read_text("utf-8"), address


def test_the_front_page_has_the_headlines_and_the_downloads(built):
    root, _ = built
    html = (root / "_site" / "index.html").read_text("utf-8")
    notebooks = [path.name for path in (root / "notebooks").glob("*.ipynb")]
    assert all(number in html for number in HEADLINES)
    for name in ["report.pdf", "report.html", "project.zip", *notebooks]:
        assert re.search(f'href="(./)?downloads/{name}"', html), name


def test_the_pdf(built):
    pages = pdf_pages(built[0])
    text = " ".join(" ".join(pages).split())
    assert all(number in text for number in HEADLINES)
    assert "A report" in pages[0] and "Contents" in pages[0]
    assert all(page.split()[-1].endswith(str(n)) for n, page in enumerate(pages, 1))
    figures = [int(n) for n in re.findall(r"Figure (\d+):", text)]
    assert figures == list(range(1, len(figures) + 1)) and len(figures) > 20
    assert "Steps from the good start" in text and "K-Means at work" not in text
    assert "def lloyd(" in text and "class KNN" in text


def test_the_single_page_is_small(built):
    assert (built[0] / "submission" / "report.html").stat().st_size < 8e6


def test_no_author_is_made_up(built):
    root, log = built
    assert "`author:` in cover.txt" in log
    assert 'class="byline"' not in (root / "submission" / "report.html").read_text(
        "utf-8"
    )


def test_the_zip_holds_sources_alone_and_renders_the_same_bytes(built, tmp_path):
    root, log = built
    zipfile.ZipFile(root / "submission" / "project.zip").extractall(tmp_path)
    unzipped = tmp_path / "project"
    before = snapshot(unzipped)
    assert {"Makefile", "environment.yml", "src/byhand/cli.py"} <= set(before)
    assert not [n for n in before if re.match(r"_site|submission|\.conda|private", n)]
    assert "Not in the zip: private notes.txt" in log
    assert byhand("render", cwd=unzipped / "notebooks").returncode == 0
    after = snapshot(unzipped)
    assert [name for name in before if after[name] != before[name]] == []
    assert all(name.startswith("_site/") for name in set(after) - set(before))


def test_a_failing_cell_is_named_and_nothing_changes(built, copy):
    shutil.copytree(built[0] / "_site", copy / "_site")
    kmeans = copy / "notebooks" / "kmeans.ipynb"
    edit_notebook(kmeans, "SEED = 0", "SEED = 1")  # so that a new GIF is drawn first
    edit_notebook(kmeans, "start = good[0].centroids", "start = 1 / 0")
    before = snapshot(copy)
    done = byhand("render", cwd=copy)
    assert done.returncode == 1 and "Traceback" not in done.stderr
    assert re.search(
        r"kmeans.ipynb failed in cell \d+.*\nZeroDivisionError", done.stderr
    )
    assert snapshot(copy) == before


def test_plain_quarto_renders_the_stored_outputs(copy):
    done = run(shutil.which("quarto"), "render", cwd=copy)
    assert done.returncode == 0 and "WARN" not in done.stderr
    assert "327 of 342" in (copy / "_site" / "index.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (b"title: T\nauther: Me", "line 2"),
        (b"title: T\nauthor: A\nauthor: B", "one line"),
        (b"author: Me", "no title"),
        (b"title: caf\xe9", "UTF-8"),
    ],
)
def test_a_faulty_cover_is_refused(tmp_path, text, cause):
    (tmp_path / "cover.txt").write_bytes(text)
    with pytest.raises(UserError, match=cause):
        read_cover(tmp_path)
