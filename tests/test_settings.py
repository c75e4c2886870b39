"""The report on other tables, settings and chapters."""

import re

import numpy as np
import pandas as pd
import pytest
from cells import chapters_in, run_chapter
from numpy.random import default_rng
from other_tables import SHIPPED, fruit, geyser, labelled
from sklearn.datasets import load_digits

from byhand.dataset import read_columns, read_test_rows
from byhand.errors import UserError
from byhand.prose import Noun, finding, one_of, table
from byhand.publish.project import read_menu

from helpers import DATA, keep_complete_rows, penguins

QUICK = {
    "choosing_k": {"RESTARTS": 3, "K_MAX": 3},
    "kmeans_failures": {"TRIALS": 10},
    "gap": {"REFERENCES": 3, "NOISE_TRIALS": 3},
    "proof": {"BUDGET": 1e7, "STARTS": 10},
}


@pytest.mark.slow
def test_the_numbers_follow_an_edit_to_the_data(tmp_path):
    keep_complete_rows(folder := chapters_in(tmp_path))
    first, second = (run_chapter(folder, c).text for c in ("kmeans", "choosing_k"))
    assert "333 penguins" in first and "154.85" in first
    assert all(number in second for number in ("666.0", "0.539", "0.519"))
    assert not re.search(r"\b(342|344|157\.8)", first + second)


@pytest.mark.slow
@pytest.mark.parametrize("chapter", ["kmeans_failures", "gap", "proof"])
def test_the_later_chapters_follow_an_unlabelled_table(tmp_path, chapter):
    folder = chapters_in(tmp_path, kmeans=geyser(tmp_path), **QUICK)
    text = run_chapter(folder, chapter).text
    assert "eruptions and waiting of 272 eruptions" in text
    assert not SHIPPED.search(text)


@pytest.fixture(scope="module")
def digits(tmp_path_factory):
    """Sixty-four columns, some constant, and a K above K_MAX."""
    root = tmp_path_factory.mktemp("digits")
    table = labelled(root, load_digits(as_frame=True).frame[:120], "digit")
    settings = {
        "kmeans": table | {"SPECIES": "target", "K": 4},
        "iris": table | {"TARGET": "target", "SPLITS": 3, "KS": [1, 3]},
    }
    return chapters_in(root, **settings, **QUICK)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("chapter", "said"),
    [
        ("kmeans", "To draw 64 columns we use their first two **principal"),
        ("choosing_k", "for the digits: the elbow suggests"),
        ("iris", "On the digits, 5-fold cross-validation chooses"),
        ("proof", "The budget runs out"),
    ],
)
def test_a_wide_table_reads_well(digits, chapter, said):
    ran = run_chapter(digits, chapter)
    assert said in ran.text and "64 measurements" in ran.text
    assert ran.text.lower().count("pixel") <= 3
    assert not re.search(r"\b(inf|nan)\b", ran.text) and not SHIPPED.search(ran.text)
    if chapter == "kmeans":
        assert ran.best.wss <= min(run[-1].wss for run in ran.runs)


@pytest.mark.slow
@pytest.mark.parametrize(
    "chapter", ["kmeans", "choosing_k", "kmeans_failures", "proof"]
)
def test_standardising_can_be_turned_off(tmp_path, chapter):
    folder = chapters_in(tmp_path, kmeans={"STANDARDISE": False}, **QUICK)
    assert np.array_equal(run_chapter(folder, chapter).X, penguins()[0])


@pytest.mark.parametrize("chapter", ["kmeans", "iris"])
def test_false_in_quotes_is_refused(tmp_path, chapter):
    folder = chapters_in(tmp_path, **{chapter: {"STANDARDISE": "False"}})
    with pytest.raises(UserError, match="STANDARDISE to True or False, with no quotes"):
        run_chapter(folder, chapter)


@pytest.mark.slow
@pytest.mark.parametrize("chapter", ["kmeans", "choosing_k"])
def test_a_sampled_table_with_no_labels_gets_nine_clusters(tmp_path, chapter):
    table = geyser(tmp_path) | {"K": 9, "MAX_ROWS": 100, "STARTS": 3}
    ran = run_chapter(chapters_in(tmp_path, kmeans=table, **QUICK), chapter)
    assert len(ran.X) == 100 and not SHIPPED.search(ran.text)
    assert chapter != "kmeans" or "k = 9" in ran.text
    assert chapter != "choosing_k" or "Of k = 2 to 10" in ran.text
    assert chapter != "kmeans" or "We draw a random sample" in ran.text
    assert chapter != "choosing_k" or "We take k = 2" in ran.found["choose"]


@pytest.mark.slow
def test_real_data_chooses_k_by_validation_and_tests_it_once(tmp_path):
    ran = run_chapter(chapters_in(tmp_path, iris=fruit(tmp_path)), "iris")
    assert ran.y_test.tolist() == ["apple"] * 4 + ["lemon"] * 3 + ["mandarin"]
    assert set(ran.train.index).isdisjoint(ran.test.index)
    assert "quince" in ran.y_train  # its only row
    assert ran.ks == list(range(1, 27))  # 33 rows, less the largest fold
    assert ran.validation[ran.chosen_k - 1] == max(ran.validation) > ran.validation[-1]
    assert f"k = {ran.chosen_k}, which gets 100.0% of 8 test" in ran.found["test"]
    assert "no row of class quince**" in ran.found["test"]
    assert not SHIPPED.search(ran.text)


@pytest.mark.slow
@pytest.mark.parametrize(("top", "by_elbow"), [([5, 20], 3), ([5, 5], 5)])
def test_five_clear_groups_overrule_the_labels_and_k(tmp_path, top, by_elbow):
    spots = [[0, 0], [0, 10], [10, 0], [10, 10], top]
    points = np.repeat(spots, 12, axis=0) + default_rng(0).normal(0, 0.5, (60, 2))
    frame = pd.DataFrame(points, columns=["a", "b"]).assign(g=list("xyz") * 20)
    frame.to_csv(tmp_path / "five.csv", index=False)
    table = {"DATA": "../five.csv", "COLUMNS": ["a", "b"], "SPECIES": "g", "K": 3}
    folder = chapters_in(tmp_path, kmeans=table, choosing_k={"RESTARTS": 3})
    ran = run_chapter(folder, "choosing_k")
    assert (ran.by_elbow, ran.first) == (by_elbow, 5)
    assert "We take k = 5" in ran.found["choose"]


@pytest.mark.slow
def test_a_test_file_is_scored_and_chooses_nothing(tmp_path, capsys):
    table = fruit(tmp_path) | {"TEST_DATA": "../test.csv"}
    results = []
    for name in "APPLE", "lemon":
        lines = f"kind,width,mass\n{name},7.5,170\napple,7.4,165\napple,,160\n"
        (tmp_path / "test.csv").write_text(lines)
        results.append(run_chapter(chapters_in(tmp_path, iris=table), "iris"))
    right, half = results
    assert (len(right.train), len(right.test)) == (41, 2)
    assert (right.tested, half.tested) == (1, 0.5)
    assert right.validation == half.validation
    assert "Incomplete test rows, which we leave out: 1" in capsys.readouterr().out
    assert "no row of class lemon, mandarin or quince" in right.found["test"]
    assert "random splits of the 41 fruit" in right.found["splits"]


@pytest.mark.parametrize(
    ("lines", "cause"),
    [("a,b\n1,2\n3,4\n", "needs the true classes"), ("a,kind\n1,no\n", "column 'b'")],
)
def test_a_test_file_that_lacks_a_column_says_which(tmp_path, lines, cause):
    training = pd.DataFrame({"a": [1, 2], "b": [3, 4], "kind": ["yes", "no"]})
    (tmp_path / "test.csv").write_text(lines)
    with pytest.raises(UserError, match=cause):
        read_test_rows(tmp_path / "test.csv", training, "kind")


@pytest.mark.parametrize(
    ("chapter", "name", "value"),
    [
        ("iris", "KS", 5),
        ("iris", "KS", []),
        ("iris", "SPLIT_SEEDS", 1),
        ("iris", "MAX_ROWS", "100"),
        ("knn", "POINTS", 20),
        ("knn", "SHOWN", "1, 5"),
        ("choosing_k", "K_MAX", "8"),
        ("kmeans", "STARTS", 0),
        ("gap", "REFERENCES", 2.5),
    ],
)
def test_an_impossible_number_names_its_setting(tmp_path, chapter, name, value):
    with pytest.raises(UserError, match=f"Set {name} to a"):
        run_chapter(chapters_in(tmp_path, **{chapter: {name: value}}), chapter)


def test_a_test_file_of_other_classes_is_refused(tmp_path):
    training = pd.DataFrame({"a": [1, 2], "b": [3, 4], "kind": ["yes", "no"]})
    (tmp_path / "test.csv").write_text("a,b,kind\n1,2,Y\n3,4,N\n")
    with pytest.raises(UserError, match="has a class that the training rows have"):
        read_test_rows(tmp_path / "test.csv", training, "kind")


@pytest.mark.parametrize(
    ("file", "columns", "label", "fix"),
    [
        ("penguins", ["bill_length", "year"], None, "Did you mean 'bill_length_mm'"),
        ("penguins", ["year"], None, "two names or more"),
        ("penguins", "year", None, "two names or more"),
        ("penguins", ["year", "island"], None, "'island' holds text"),
        ("penguins", ["year", "body_mass_g"], "year", "'year' twice"),
        ("penguins", ["year", "body_mass_g"], "bill_length_mm", "2 to 30"),
        (
            "pinguins",
            ["year", "body_mass_g"],
            None,
            'beside the notebook.*"../data/pinguins.csv"',
        ),
    ],
)
def test_a_wrong_setting_names_its_fix(file, columns, label, fix):
    with pytest.raises(UserError, match=fix):
        read_columns(DATA / f"{file}.csv", columns, label)


def test_an_ambiguous_file_says_which_setting_settles_it(tmp_path):
    rows = "".join(f"{n},250;{n},125\n" for n in range(1, 13))
    (tmp_path / "d.csv").write_text(f"a;b\n{rows}")
    with pytest.raises(UserError, match=r'decimal="comma".*go in READING'):
        read_columns(tmp_path / "d.csv", ["a", "b"])
    assert read_columns(tmp_path / "d.csv", ["a", "b"], decimal="comma").a[0] == 1.25


@pytest.mark.parametrize("k", [1, 2.5, 400])
def test_an_impossible_k_stops_at_once(tmp_path, k):
    with pytest.raises(ValueError, match="set K to a whole number from 2 to 20"):
        run_chapter(chapters_in(tmp_path, kmeans={"K": k}), "kmeans")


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


def test_a_finding_is_shown_whole_and_quoted_by_its_first_sentence():
    said = finding("size", "It is\n   3.", "That is small.", "", "Next.")
    assert said.text == "It is 3. That is small.\n\nNext."
    assert said.quotable == {"size": "It is 3."}


def test_only_an_unbroken_run_of_numbers_is_shortened():
    choices = [3], [9, 10], [3, 4, 5], [3, 4, 6]
    assert list(map(one_of, choices)) == ["3", "9 or 10", "3 to 5", "3, 4 or 6"]


def test_plurals():
    words = "eruption", "galaxy", "day", "finch", "mouse/mice"
    assert (
        " ".join(Noun(w).many for w in words) == "eruptions galaxies days finches mice"
    )
