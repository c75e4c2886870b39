"""The report on other tables, settings and chapters."""

import re

import nbformat
import numpy as np
import pandas as pd
import pytest
from numpy.random import default_rng
from sklearn.datasets import load_wine

from byhand.dataset import read_columns
from byhand.errors import UserError
from byhand.figures.repeats import dots
from byhand.prose import Noun, table
from byhand.publish.config import read_menu

import kmeans
from helpers import (
    ROOT,
    byhand,
    copy_project,
    keep_pages,
    pdf_text,
    settle_on,
    text_of,
    unzipped,
)

SHIPPED = re.compile(r"(?i)penguin|palmer|bird|species|flipper|\biris|flower|petal")


def submitted(root):
    settle_on(root / "notebooks/choosing_k.ipynb", RESTARTS=10, NOISE_TRIALS=5)
    done = byhand("submit", cwd=root)
    assert done.returncode == 0 and "warn" not in done.stderr.lower(), done.stderr
    return root, done.stderr


@pytest.fixture(scope="module")
def geyser(tmp_path_factory):
    """A K-Means-only hand-in on an unlabelled table with semicolons and commas."""
    root, rng = copy_project(tmp_path_factory.mktemp("geyser")), default_rng(0)
    long = rng.random(272) < 0.64
    columns = {
        "eruptions": rng.normal(2 + 2.3 * long, 0.3).round(2),
        "waiting": rng.normal(54 + 26 * long, 6).round(),
    }
    pd.DataFrame(columns).to_csv(root / "data/geyser.csv", sep=";", decimal=",")
    settle_on(
        root / "notebooks/kmeans.ipynb",
        DATA="../data/geyser.csv", COLUMNS=list(columns), K=2, NOUN="eruption",
        SPECIES=None, TRIALS=40,
    )  # fmt: skip
    keep_pages(root, "kmeans", "choosing_k", "live", "practice")
    return submitted(root)


@pytest.fixture(scope="module")
def wine(tmp_path_factory):
    """Thirteen columns, numbered classes, K above K_MAX, and no KNN chapter."""
    root = copy_project(tmp_path_factory.mktemp("wine"))
    frame = load_wine(as_frame=True).frame.rename(columns={"target": "cultivar"})
    frame.to_csv(root / "data/wine.csv", index=False)
    same = {"DATA": "../data/wine.csv", "COLUMNS": list(frame)[:-1], "NOUN": "wine"}
    settle_on(
        root / "notebooks/kmeans.ipynb", **same, SPECIES="cultivar", K=4, TRIALS=40
    )
    settle_on(root / "notebooks/choosing_k.ipynb", K_MAX=3)
    settle_on(root / "notebooks/proof.ipynb", BUDGET=3e7)
    settle_on(
        root / "notebooks/iris.ipynb", **same, TARGET="cultivar", STANDARDISE=True
    )
    keep_pages(root, "kmeans", "choosing_k", "proof", "iris")
    return submitted(root)


@pytest.mark.parametrize("name", ["geyser", "wine"])
def test_nothing_speaks_of_the_shipped_tables(name, request):
    root, _ = request.getfixturevalue(name)
    pages = list((root / "_site").rglob("*.html"))
    assert len(pages) >= 4
    for page in pages:
        assert not SHIPPED.search(text_of(page)) and "?@" not in text_of(page), page
    zipped = unzipped(root / "submission/project.zip")
    assert not {"data/penguins.csv", "data/iris.csv"} & set(zipped)


def test_an_unlabelled_table(geyser):
    text = text_of(geyser[0] / "submission/report.html")
    assert (
        "puts 272 eruptions into clusters of" in text and "placed rightly" not in text
    )
    assert "The judges agree" in text and "We take k = 2" in text
    assert "These data are forgiving" in text and "worst ending" not in text


def test_a_kmeans_only_hand_in(geyser):
    root, log = geyser
    assert "Running knn" not in log and "notebooks/knn.ipynb is not published" in log
    assert sorted(p.stem for p in root.glob("_site/**/*.html")) == [
        "choosing_k", "index", "kmeans", "live", "practice", "report",
    ]  # fmt: skip
    notebook = nbformat.read(root / "submission/report.ipynb", 4)
    for text in (
        text_of(root / "_site/index.html"),
        pdf_text(root / "submission/report.pdf"),
        " ".join(
            cell.source for cell in notebook.cells if cell.cell_type == "markdown"
        ),
    ):
        assert "K-Means" in text and not re.search("KNN|Is it the best|live page", text)
    zipped = unzipped(root / "submission/project.zip")
    assert not [name for name in zipped if re.match("(notebooks|file)/knn", name)]


def test_one_edit_reaches_every_chapter(wine):
    front = text_of(wine[0] / "_site/index.html")
    assert (
        "At k = 4" in front and "We take k = 4" in front and "of 4 centroids" in front
    )
    assert "The budget runs out" in front
    for name in "kmeans", "choosing_k", "proof", "iris":
        assert "hue, od280/od315" in text_of(wine[0] / f"_site/notebooks/{name}.html")


def test_standardising_rescues_the_wines(wine):
    text = text_of(wine[0] / "_site/notebooks/iris.html")
    scaled, raw = map(float, re.findall(r"(?:Its|the) mean is ([\d.]+)%", text))
    assert scaled > 94 and raw < 76 and "better on 0 of the splits" in text


def test_a_dropped_chapter_is_text_but_its_code_is_handed_in(wine):
    html = (wine[0] / "_site/notebooks/iris.html").read_text("utf-8")
    assert "we wrap the KNN functions in" in html
    assert "uses code from notebooks/knn.ipynb" in wine[1]
    assert "def knn_predict(" in (wine[0] / "submission/report.ipynb").read_text(
        "utf-8"
    )
    borrowed = unzipped(wine[0] / "submission/project.zip")["notebooks/knn.ipynb"]
    assert b"def knn_predict(" in borrowed and b"image/png" not in borrowed


@pytest.mark.parametrize(
    ("file", "columns", "label", "fix"),
    [
        ("penguins", ["bill_length", "year"], None, "Did you mean 'bill_length_mm'"),
        ("penguins", ["year"], None, "two names or more"),
        ("penguins", "year", None, "two names or more"),
        ("penguins", ["year", "island"], None, "'island' holds text"),
        ("penguins", ["year", "body_mass_g"], "year", "'year' twice"),
        ("penguins", ["year", "body_mass_g"], "bill_length_mm", "2 to 30"),
        ("pinguins", ["year", "body_mass_g"], None, "Put your table in data/"),
    ],
)
def test_a_wrong_setting_names_its_fix(file, columns, label, fix):
    with pytest.raises(UserError, match=fix):
        read_columns(ROOT / "data" / f"{file}.csv", columns, label)


def test_an_ambiguous_file_says_which_setting_settles_it(tmp_path):
    rows = "".join(f"{n},250;{n},125\n" for n in range(1, 13))
    (tmp_path / "d.csv").write_text(f"a;b\n{rows}")
    with pytest.raises(UserError, match=r'decimal="comma".*go in READING'):
        read_columns(tmp_path / "d.csv", ["a", "b"])
    assert read_columns(tmp_path / "d.csv", ["a", "b"], decimal="comma").a[0] == 1.25


@pytest.mark.parametrize("k", [1, 2.5, 400])
def test_an_impossible_k_stops_at_once(monkeypatch, k):
    monkeypatch.chdir(ROOT / "notebooks")
    monkeypatch.setattr(kmeans, "K", k)
    with pytest.raises(ValueError, match="set K to a whole number from 2 to 20"):
        kmeans.load(default_rng(0))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("{ text: Mine, page: notebooks/mine }", "lists notebooks/mine"),
        ("{ text: KNN, page: notebooks/knn, siteonly: true }", "in this form"),
        ("{ text: KNN, page: notebooks/knn", "cannot be read"),
    ],
)
def test_a_faulty_menu_is_refused(copy, line, cause):
    (copy / "_quarto.yml").write_text(f"chapter-menu:\n  - {line}\n")
    with pytest.raises(UserError, match=cause):
        read_menu(copy)


def test_a_dataframe_is_rounded_by_column():
    columns = {"mass": [3750.0, 4207.0571], "p": [0.00012346, np.nan], "n": [2007, 8]}
    frame = pd.DataFrame(columns, index=pd.Index(["a|b", "c"], name="kind"))
    assert table(frame).text.splitlines()[::2] == [
        "| kind | mass | p | n |",
        "| a&#124;b | 3750 | 0.0001235 | 2007 |",
    ]
    assert table(frame).text.endswith("| c | 4207 |  | 8 |")


def test_figures_set_repeated_rows_apart():
    ratings = default_rng(0).integers(1, 6, (600, 3)).astype(float)
    drawn = dots(ratings)
    assert len(np.unique(drawn, axis=0)) == 600
    assert np.array_equal(drawn.round(), ratings[:, :2])


def test_plurals():
    words = "eruption", "galaxy", "day", "finch", "mouse/mice"
    assert (
        " ".join(Noun(w).many for w in words) == "eruptions galaxies days finches mice"
    )
