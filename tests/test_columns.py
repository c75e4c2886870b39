"""Which columns are features, and which values are gaps."""

import numpy as np
import pandas as pd
import pytest
from numpy.random import default_rng

import byhand
from byhand.errors import UserError
from byhand.tables.frame import from_frame
from byhand.tables.roles import BLANK
from byhand.tables.selection import select, select_alike
from byhand.tables.table import load_table

from helpers import T
from samples import BIRDS, CLEAN, FEATURES, saved

SHUFFLED = default_rng(0).permutation(36)


def selected(frame, **settings):
    return select(from_frame(frame), **settings)


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [
        ("", range(36), "counter"),
        ("bird", SHUFFLED + 1, "counter"),
        ("Id", range(101, 137), "identifier"),
        ("customerID", SHUFFLED * 7 // 20, "identifier"),
        ("passengerid", SHUFFLED * 7, "identifier"),
        ("Sample code number", SHUFFLED * 977, "identifier"),
        ("Sample Number", [*range(1, 13)] * 3, "identifier"),
        ("area", [f"{n * 31:05}" for n in SHUFFLED], "identifier"),
        ("year", [2007] * 36, "constant"),
        ("girth", [1.5, 2.5] + [None] * 34, "mostly empty"),
        ("notes", ["ringed", "shy"] * 18, "free text"),
        ("name", ["Al", "Bo", "Cy"] * 12, "names"),
        ("seen", ["2024-01-05", "2024-02-09"] * 18, "date"),
        ("stamp", T + SHUFFLED * 61.5, "date"),
        ("day", 20240101 + SHUFFLED % 28, "date"),
        ("elapsed", np.arange(36) ** 1.5, "one class after another"),
        ("ticket", [f"A/{n}" if n % 3 == 0 else n for n in range(36)], "mixed"),
        ("ringed", ["yes", "no", "Yes"] * 12, None),
        ("chicks", ["0", "1", "2", "3+"] * 9, None),
        ("pain", ["none", "none", "mild"] * 12, None),
        ("age", SHUFFLED + 20, None),
        ("dose", np.arange(36) ** 2, None),
        ("time", SHUFFLED * 1.5, None),
        ("body_mass_index", SHUFFLED * 3, None),
        ("Mid", SHUFFLED * 2, None),
        ("uric acid", SHUFFLED * 7, None),
        ("number of eggs", SHUFFLED % 4, None),
        ("vote_share", SHUFFLED / 40, None),
    ],
)
def test_default_features_in_any_order_of_rows(tmp_path, name, values, reason):
    frame = pd.concat([pd.DataFrame({name: values}), BIRDS], axis=1)
    for rows in frame, frame.iloc[SHUFFLED], frame.sort_values("body_mass_g"):
        data = select(load_table(saved(tmp_path, rows)), target="species")
        assert len(data.X) == 36
        assert data.features == [name] * (reason is None) + FEATURES
        assert all(reason in why for why in data.left_out.values())


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("sex", SHUFFLED % 2),
        ("depth", SHUFFLED % 3 * 2.5),
        ("wave", 2007 + SHUFFLED % 4),
        ("chick", SHUFFLED // 2 + 1),
        ("true_label", SHUFFLED % 7),
        ("store", 101 + 57 * (SHUFFLED % 5)),
    ],
)
def test_labels_flags_and_survey_years_shape_no_clusters(name, values):
    frame = BIRDS.assign(**{name: values})
    assert selected(frame).features == FEATURES
    assert selected(frame, target="species").features == [*FEATURES, name]
    assert selected(frame[[name]]).features == [name]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("price", np.array([49, 79, 129, 149, 199, 999])[SHUFFLED % 6]),
        ("year_built", 1920 + SHUFFLED // 2 * 5),
        ("time", np.arange(36) * 1.5),
        ("weight_g", 1950 + SHUFFLED // 2),
        ("Revenue", T + SHUFFLED * 1e7),
    ],
)
def test_any_other_number_is_a_measurement(name, values):
    data = selected(BIRDS.assign(**{name: values}))
    assert data.features == [*FEATURES, name] and np.array_equal(data.X[:, -1], values)


def test_categories_are_features_where_they_are_most_of_the_columns():
    votes = {f"v{n}": np.array(["y", "n"])[SHUFFLED // n % 2] for n in range(1, 5)}
    frame = BIRDS.assign(**votes, Class=SHUFFLED % 2)
    assert selected(frame).features == [*FEATURES, *votes]
    assert selected(frame, exclude=["v1"]).features == FEATURES
    frame["passengerClass"] = ["1st", "2nd", "3rd"] * 12
    assert "passengerClass" in selected(frame).features
    ratings = pd.DataFrame({f"q{n}": SHUFFLED % n for n in (2, 3, 5)})
    assert selected(ratings).features == list(ratings)


@pytest.mark.parametrize(
    "scale",
    [
        "Strongly disagree, Disagree, Neither agree nor disagree, Slightly agree",
        "Never, Rarely, Sometimes, Often, Always",
        "very dissatisfied, not satisfied, satisfied, very satisfied",
    ],
)
def test_answers_keep_the_order_of_their_scale(scale):
    answers = scale.split(", ")
    frame = pd.DataFrame({"q": np.array(answers)[SHUFFLED % len(answers)]})
    assert selected(frame).levels == {"q": answers}


def test_a_blank_is_a_category_to_classify_and_a_gap_to_cluster():
    frame = BIRDS.assign(garage=["a", "b", None] * 12, ticked=["x", None, "x"] * 12)
    data = selected(frame, target="species")
    assert data.levels == {"garage": ["a", "b", BLANK], "ticked": ["x", BLANK]}
    assert np.array_equal(select_alike(from_frame(frame), data).X, data.X)
    data = selected(frame, features=["garage", "ticked"])
    assert np.isnan(data.X).sum(axis=0).tolist() == [12, 0]


def test_our_own_results_are_no_features():
    twice = byhand.cluster(byhand.cluster(BIRDS, k=5).rows, k=4).rows
    assert "silhouette (2)" in twice and selected(twice).features == FEATURES
    assert selected(twice, target="cluster").features == ["species", *FEATURES]
    predicted = byhand.classify(BIRDS, "species").rows
    assert selected(predicted, target="species").features == FEATURES


def test_text_that_never_repeats_cannot_be_asked_for():
    frame = BIRDS.assign(mixed=[f"A/{n}" if n % 3 == 0 else n for n in range(36)])
    with pytest.raises(UserError, match="'mixed' holds numbers mixed with text"):
        selected(frame, features=["mixed"])


def test_only_faults_in_columns_in_use_count(tmp_path):
    extra = "Adelie,?,190,3600\nGentoo,,N/A,5000\n,40.0,190,3600\nGentoo,47,210,5OOO\n"
    table = load_table(saved(tmp_path, CLEAN + extra))
    data = select(table, ["Bill Length MM", "flipper_length_mm"])
    assert data.reasons[36:].tolist() == ["", "no value in any feature", "", ""]
    assert select(table, FEATURES[:1], "SPECIES").reasons[38] == "no value in species"
    assert select(table, exclude=["body mass g"]).features == FEATURES[:2]
    with pytest.raises(UserError, match=r"line 41.*5OOO"):
        select(table)


@pytest.mark.parametrize(
    ("column", "value", "flag"),
    [
        ("bill_length_mm", -999, "missing value filled in bill_length_mm"),
        ("bill_length_mm", 99.9, "missing value filled in bill_length_mm"),
        ("body_mass_g", -9, "missing value filled in body_mass_g"),
        ("body_mass_g", 9999, "missing value filled in body_mass_g"),
        ("body_mass_g", 37500, "outlier tamed in body_mass_g"),
        ("flipper_length_mm", 18, "outlier tamed in flipper_length_mm"),
        ("body_mass_g", 6999, ""),
    ],
)
def test_codes_and_outliers_are_flagged_unless_kept(column, value, flag):
    frame = BIRDS.copy()
    frame.loc[4, column] = value
    for keep, expected in (False, flag), (True, ""):
        rows = byhand.cluster(frame, k=2, keep_extremes=keep).rows
        assert rows.flagged.fillna("").tolist() == [""] * 4 + [expected] + [""] * 31


def test_a_column_of_many_codes_is_known_by_its_whole_name():
    rng = default_rng(0)
    names = ["district", "miles to store", "pupils"]
    frame = pd.DataFrame(rng.integers(60_000, 80_000, (400, 3)), columns=names)
    assert selected(frame).features == names[1:]
