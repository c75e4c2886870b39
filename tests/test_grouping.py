"""Which rows `classify` keeps on one side of its split: copies, and a subject's."""

import re

import numpy as np
import pandas as pd
import pytest
from numpy.random import default_rng
from scipy.stats import binomtest

import byhand
from byhand.study.classification import subjects
from byhand.study.classification.intervals import wilson

from helpers import DATA
from samples import (
    accuracy,
    classify,
    coin,
    findings,
    study,
    visits,
)

PENGUINS = DATA / "penguins.csv"


def test_random_labels_score_at_chance_even_with_every_row_thrice():
    scores, covered = [], 0
    for seed in range(20):
        rng = default_rng(seed)
        X, y = rng.normal(size=(200, 4)), rng.integers(0, 2, 200)
        result = study(np.tile(X, (3, 1)), np.tile(y, 3), seed=seed)
        assert (result.part.reshape(3, -1) == result.part[:200]).all()
        summary = result.summary()
        scores.append(summary["accuracy"])
        covered += summary["interval"][0] < 0.5 < summary["interval"][1]
        once = binomtest(round(50 * scores[-1]), 50).proportion_ci(method="wilson")
        assert summary["interval"] == pytest.approx(list(once))
    assert np.mean(scores) == pytest.approx(0.5, abs=0.04) and covered >= 17


@pytest.mark.parametrize("columns", [3, 4, 6])
@pytest.mark.parametrize("copied", [1 / 3, 2])
def test_copied_ratings_do_not_flatter(columns, copied):
    scores = []
    for rng in map(default_rng, range(5)):
        X, y = rng.integers(1, 6, (400, columns)), rng.integers(0, 2, 400)
        rows = np.arange(round(400 * (1 + copied))) % 400
        scores.append(study(X[rows], y[rows]).summary()["accuracy"])
    assert np.mean(scores) == pytest.approx(0.5, abs=0.06)


@pytest.mark.parametrize("seed", range(5))
def test_passengers_who_are_merely_alike_are_no_copies(seed):
    """As on the Titanic, the columns go together, and a gap makes many rows equal."""
    rng = default_rng(seed)
    deck, female = rng.integers(1, 4, 900), rng.random(900) < 0.4
    age = np.where(rng.random(900) < deck**2 / 20, np.nan, rng.integers(15, 60, 900))
    X = np.column_stack([deck, female, age, 90 / deck])
    y = rng.random(900) < 0.6 * female + 0.3 / deck
    result = study(X, y)
    assert result.groups.max() + 1 == 900 and "copies" not in findings(result)
    twice = study(np.tile(X, (2, 1)), np.tile(y, 2))
    assert (twice.part[:900] == twice.part[900:])[age > 0].all()
    assert "in case they are copies" in findings(twice)


def test_one_copied_measurement_stays_with_its_original():
    frame = coin()[1].assign(z=default_rng(1).random(600))
    groups = classify(pd.concat([frame, frame[:1]])).study.groups
    assert groups[0] == groups[600] and groups.max() == 599


def test_ratings_score_as_a_new_row_would():
    X = default_rng(0).integers(1, 6, (1500, 3))
    result = study(X, X.sum(axis=1) % 2)
    assert result.summary()["accuracy"] > 0.98
    assert "copies" not in findings(result)
    rooms = np.tile([1, 2, 5, 6], 15)
    assert study(rooms, rooms > 3).summary()["accuracy"] == 1


@pytest.mark.parametrize("features", [["x"], ["x", "flag"]])
def test_rounded_values_that_match_are_no_copies(features):
    rng, frame = coin()
    frame = frame.assign(x=frame.x.round(2), flag=rng.integers(0, 2, 600))
    assert classify(frame, features=features).study.groups.max() == 599
    thrice = pd.concat([coin()[1].assign(flag=frame.flag)] * 3)
    assert accuracy(thrice, features=features) < 0.6


def test_sales_of_one_product_are_no_copies():
    rng = default_rng(0)
    product, quantity = rng.integers(150, size=1000), rng.integers(1, 20, 1000)
    frame = pd.DataFrame({"price": product + 0.99, "quantity": quantity})
    result = classify(frame.assign(y=rng.integers(3, size=150)[product]))
    assert result.study.groups.max() == 999


def test_a_subject_for_each_row_says_that_equal_rows_are_no_copies():
    rng = default_rng(0)
    routes = pd.DataFrame(rng.normal(size=(100, 2))).add_prefix("x")
    routes["y"] = rng.integers(3, size=100)
    flights = pd.concat([routes] * 8).assign(flight_id=range(800))
    assert classify(flights).summary()["accuracy"] < 0.6
    assert classify(flights, subject="flight_id").summary()["accuracy"] > 0.95


def cohort(subjects_by_class):
    """Ten visits each, which lie close together and tell nothing of the class."""
    rng, y = default_rng(0), np.repeat(range(len(subjects_by_class)), subjects_by_class)
    who = np.arange(len(y)).repeat(10)
    X = rng.normal(size=(len(y), 3))[who] + rng.normal(0, 0.1, (len(who), 3))
    return pd.DataFrame(X).add_prefix("x").assign(subject=who, y=y[who])


def test_a_few_rare_classes_do_not_part_the_subjects():
    result = byhand.classify(cohort([10, 10, 2, 1, 1]), "y", weights=False).study
    assert result.subject == "subject" and result.summary()["accuracy"] < 0.8


def test_a_subject_that_never_repeats_may_have_a_blank():
    twice = pd.concat([cohort([3, 3]).drop(columns="subject")] * 2, ignore_index=True)
    twice["record"] = [None, *range(1, 120)]
    result = byhand.classify(twice, "y", subject="record", weights=False).study
    assert len(set(result.groups)) == 120 and "one side" not in findings(result)


def test_an_interval_over_few_subjects_belongs_to_the_score():
    rows = default_rng(0).permutation(240)
    frame = cohort([12, 12]).assign(x0=lambda f: f.x0.to_numpy()[rows])
    result = byhand.classify(frame, "y", weights=False).study
    for c, row in enumerate(result.confusion):
        low, high = result.interval(result.y[result.test] == c)
        assert 0 < row[c] < row.sum() and 0 < low < row[c] / row.sum() < high < 1
    for end in wilson(0.58, 6.4):  # from which the score is 1.96 standard errors away
        error = np.sqrt(end * (1 - end) / 6.4)
        assert abs(0.58 - end) / error == pytest.approx(1.96, abs=1e-3)


def test_a_class_that_lies_on_one_side_of_the_split_is_named():
    rng, who = default_rng(0), np.arange(200) // 5
    frame = pd.DataFrame({"x": rng.normal(size=200), "patient": who, "y": who % 2})
    said = set()
    for patient in range(4):
        frame.loc[who == patient, "y"] = 7 + patient
        result = byhand.classify(frame, "y", subject="patient").study
        for side, rows in ("test", result.test), ("training", result.train):
            absent = set(result.classes) - set(result.classes[result.y[rows]])
            found = re.search(f"The {side} rows lack (.*?):", findings(result))
            assert set(re.findall(r"\d+", found[1] if found else "")) == absent
            said |= {side} if absent else set()
        assert not re.search(
            r"never predicts|trouble with the class [7-9]", findings(result)
        )
    assert said == {"test", "training"}


def test_a_subject_entered_twice_under_two_ids_stays_on_one_side():
    who, frame = visits(60, 8, 0)
    twice = pd.concat([frame.assign(patient_id=who + n) for n in (0, 100)])
    parts = classify(twice).study.part.reshape(2, 60, 8)
    assert (np.ptp(parts, axis=(0, 2)) == 0).all()


def test_a_row_that_every_subject_has_does_not_undo_the_subjects():
    who, frame = visits(60, 8, 0)
    frame.iloc[::8, :4] = 0
    result = classify(frame.assign(patient_id=who)).study
    assert (np.ptp(result.part.reshape(60, 8), axis=1) == 0).all()
    assert len(result.test) == 120 and result.summary()["accuracy"] < 0.8


def test_a_subject_can_be_named():
    who, frame = visits(40, 10, 0.5)
    result = classify(frame.assign(cage=who), subject="cage").study
    assert (np.ptp(result.part.reshape(40, 10), axis=1) == 0).all()
    assert "cage" not in result.data.features


def test_of_two_identifiers_that_link_every_row_the_telling_one_counts():
    who, frame = visits(60, 10, 0.05)
    doctors = 2 * default_rng(1).integers(0, 45, 600) + (frame.y & (frame.x0 > -0.5))
    frame = frame.assign(doctor_id=doctors, patient_id=who)
    result = classify(frame).study
    assert result.subject == "patient_id" and np.bincount(result.groups).max() == 10
    assert "same doctor_id tend to share a class" in findings(result)


def test_an_identifier_of_the_class_itself_leaves_the_split_alone():
    frame = coin()[1]
    result = classify(frame.assign(kind_id=frame.y)).study
    assert result.parted == ["kind_id"] and len(result.test) == 150


def test_nor_does_it_where_equal_rows_have_different_subjects_or_none():
    rng = default_rng(0)
    frame = pd.DataFrame(rng.integers(0, 3, (90, 3)), columns=["a", "b", "y"])
    frame["patient_id"] = pd.Series(rng.integers(0, 60, 90)).mask(rng.random(90) < 0.1)
    assert classify(frame).summary() == classify(frame[::-1]).summary()


@pytest.mark.parametrize("flipped", [0, 0.05, 0.3])
@pytest.mark.parametrize(
    ("name", "form", "people"),
    [("patient_id", "P{}", 60), ("patient", "{}", 60), ("animal", "cow{}", 200)],
)
def test_a_subjects_rows_stay_on_one_side(name, form, people, flipped):
    who, frame = visits(people, 10, flipped)
    result = classify(frame.assign(**{name: [form.format(n) for n in who]})).study
    assert (np.ptp(result.part.reshape(people, 10), axis=1) == 0).all()
    assert result.summary()["accuracy"] < 0.75
    assert f"same {name} stay on one side" in findings(result)


@pytest.mark.parametrize("flipped", [0.05, 0.35, 0.5])
def test_sixty_patients_with_ten_visits_and_an_id_score_chance(flipped):
    scores = []
    for seed in range(12):
        who, frame = visits(60, 10, flipped, seed)
        scores.append(classify(frame.assign(patient_id=who)).study.accuracy)
    assert np.mean(scores) == pytest.approx(0.5, abs=0.06)


@pytest.mark.parametrize("share", [0.5, 0.05])
@pytest.mark.parametrize("values", [20, 300, 15_000])
def test_an_identifier_that_says_nothing_of_the_class_is_no_subject(values, share):
    """With 15,000 values, only a dozen pairs of the rows share one."""
    taken = 0
    for rng in map(default_rng, range(100)):
        ids = rng.integers(values, size=600)
        taken += subjects.is_telling(ids, (rng.random(600) < share).astype(int))
    assert taken <= 4
    rng, frame = coin()
    result = classify(frame.assign(postcode=rng.integers(values, size=600))).study
    assert result.subject is None and not result.parted and not result.repeats


@pytest.mark.parametrize("form", [int, "M{}".format])
def test_a_feature_is_never_taken_for_the_subject(form):
    who, frame = visits(60, 10, 0)
    frame["Maus"] = [form(n) for n in who]
    result = classify(frame)
    assert result.study.subject is None and "Maus" in result.data.features
    assert "Maus alone nearly gives the class" in findings(result.study)
    named = classify(frame, subject="maus")
    assert named.study.subject == "Maus" and "Maus" not in named.data.features
    assert named.study.accuracy < 0.75


def test_an_identifier_is_the_subject_unless_it_is_asked_for_as_a_feature():
    who, frame = visits(40, 10, 0.05)
    frame["nest"] = [f"n{n}" for n in who * 3 + np.arange(400) % 3]
    assert classify(frame, features=["x0", "x1"]).study.subject == "nest"
    assert classify(frame, features=["x0", "nest"]).study.subject is None


@pytest.mark.parametrize(("flipped", "grouped"), [(0.3, False), (0.05, True)])
def test_a_few_values_are_subjects_only_if_they_mostly_fix_the_class(flipped, grouped):
    who, frame = visits(10, 30, flipped)
    result = classify(frame.assign(store_id=who)).study
    assert (result.subject == "store_id") == grouped
    assert result.parted == ([] if grouped else ["store_id"])


@pytest.mark.parametrize("sites", [["A", "B"], ["A", "B", None], ["A"], [None]])
def test_a_named_subject_that_cannot_be_held_out_is_refused(sites):
    _, frame = coin()
    with pytest.raises(ValueError, match="'site' has too few values to be the subject"):
        classify(frame.assign(site=np.resize(sites, 600)), subject="site")


@pytest.mark.parametrize("seed", range(6))
def test_a_subject_with_most_of_the_rows_is_learned_from(seed):
    _, frame = coin()
    frame["site"] = np.repeat(["A", "B", "C"], [450, 100, 50])
    assert len(classify(frame, subject="site", seed=seed).study.test) in (50, 100)


def test_three_subjects_of_whom_two_share_a_copy_can_still_be_split():
    _, frame = coin(100)
    frame["who"] = np.repeat(["a", "b", "c"], [50, 5, 45])
    frame.loc[50, ["x", "y"]] = frame.loc[0, ["x", "y"]]
    result = classify(frame, subject="who").study
    assert result.groups.max() == 2 and 0 <= result.accuracy <= 1


def test_subjects_who_are_alike_hardly_widen_the_interval():
    _, frame = coin()
    apart = classify(frame).study
    grouped = classify(frame.assign(user=np.arange(600) % 60), subject="user").study
    # At one row a subject it would be three times as wide.
    assert grouped.repeats and np.ptp(grouped.interval()) < 1.8 * np.ptp(
        apart.interval()
    )


def test_rows_that_differ_in_any_feature_are_no_copies():
    _, once = visits(300, 1, 0)
    twice = pd.concat([once.assign(source="jan"), once.assign(source="feb")])
    assert not classify(twice).study.repeats
    parts = classify(twice, exclude=["source"]).study.part.reshape(2, 300)
    assert np.array_equal(*parts)


@pytest.mark.parametrize("named", [None, "batch_id"])
def test_where_copies_link_all_subjects_the_named_or_more_telling_kind_counts(named):
    rng = default_rng(0)
    _, once = visits(300, 1, 0)
    twice = pd.concat([once, once], ignore_index=True)
    twice["batch_id"] = 2 * rng.integers(40, size=600) + (
        twice.y ^ (rng.random(600) < 0.2)
    )
    result = classify(twice, subject=named).study
    whole = twice.batch_id if named else twice.x0
    assert pd.Series(result.part).groupby(whole).nunique().max() == 1
    assert result.parted == ([] if named else ["batch_id"])
