"""The statistics behind the reports on a user's table, through the Python functions."""

import re

import numpy as np
import pandas as pd
import pytest
from numpy.random import default_rng
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import byhand
from byhand.errors import UserError
from byhand.study import classify_report, cluster_report

import knn
from helpers import ROOT, T
from samples import BIRDS, FEATURES, saved

PENGUINS = ROOT / "data" / "penguins.csv"


def study(X, y=None, **settings):
    frame = pd.DataFrame(X).add_prefix("x")
    if y is None:
        return byhand.cluster(frame, **settings).study
    return byhand.classify(frame.assign(y=y), "y", **settings).study


def findings(result):
    report = cluster_report if hasattr(result, "separate") else classify_report
    return re.sub("<[^>]*>", "", report.findings(result).body())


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
        expected = knn.wilson(summary["accuracy"], len(result.test) / 3)
        assert summary["interval"] == pytest.approx(expected, abs=1e-4)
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


def test_ratings_score_as_a_new_row_would():
    X = default_rng(0).integers(1, 6, (1500, 3))
    result = study(X, X.sum(axis=1) % 2)
    assert result.summary()["accuracy"] > 0.98
    assert "only 125 different" in findings(result)
    rooms = np.tile([1, 2, 5, 6], 15)
    assert study(rooms, rooms > 3).summary()["accuracy"] == 1


def mixed(n, rng):
    frame = pd.DataFrame({
        "age": rng.normal(40, 12, n), "smoker": rng.random(n) < 0.4,
        "town": rng.choice(["Ayr", "Bath", "Cork"], n),
    })  # fmt: skip
    score = frame.age / 12 + 3 * frame.smoker + 2 * (frame.town == "Bath")
    frame["risk"] = np.where(score + rng.normal(size=n) > 5, "high", "low")
    for name in "age", "town":
        frame[name] = frame[name].mask(rng.random(n) < 0.1)
    return frame


def test_a_mixed_table_does_as_well_as_a_careful_pipeline():
    frame, new = mixed(600, default_rng(0)), mixed(1000, default_rng(1))
    result = byhand.classify(frame, "risk", predict=new)
    numbers = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    words = make_pipeline(SimpleImputer(strategy="most_frequent"), OneHotEncoder())
    columns = make_column_transformer((numbers, ["age"]), (words, ["smoker", "town"]))
    theirs = make_pipeline(columns, KNeighborsClassifier(result.study.k))
    expected = theirs.fit(frame, frame.risk).score(new, new.risk)
    ours = result.predictions
    assert len(result.data.X) == 600 and ours.vote_share.between(0.5, 1).all()
    assert np.mean(ours.prediction == new.risk) == pytest.approx(expected, abs=0.02)


def test_new_rows_may_have_codes_and_unknown_values():
    frame = mixed(300, default_rng(0))
    new = pd.DataFrame({"age": [-999, None, 70], "smoker": ["TRUE", " true", "maybe"]})
    result = byhand.classify(frame, "risk", predict=new)
    assert np.array_equal(*result.new.data.X[:2], equal_nan=True)
    assert result.predictions.prediction.notna().all()
    assert len(result.new.data.warnings) == 3


def test_test_rows_have_no_say_in_k_the_scaling_or_the_filling():
    frame = mixed(200, default_rng(0)).assign(x=default_rng(1).random(200))
    before = byhand.classify(frame, "risk").study
    frame.loc[before.test, ["age", "town"]] = 5000.0, "Cork"
    after = byhand.classify(frame, "risk").study
    assert np.array_equal(before.test, after.test)
    assert before.validation == after.validation


def test_validation_equals_the_notebooks_knn_scaled_in_each_fold():
    rng = default_rng(1)
    X, y = rng.normal(size=(120, 2)) * [1, 500], rng.integers(0, 2, 120)
    result, right = study(X, y), 0
    for train, held in result.folds(result.train):
        Z = X / X[train].std(axis=0)
        said = knn.predict_each_k(Z[train], y[train], Z[held], range(1, 31))
        right += (said == y[held, None]).sum(axis=0)
    assert list(result.validation.values()) == pytest.approx(right / len(result.train))


@pytest.mark.parametrize(
    ("name", "start", "header"),
    [("when", T, True), ("ref", 500, True), ("ref", 500, False), ("t", 0.5, True)],
)
def test_the_order_of_entry_does_not_leak(tmp_path, name, start, header):
    rng = default_rng(0)
    frame = pd.DataFrame({
        name: start + rng.integers(1, 90, 300).cumsum(),
        "x": rng.normal(size=300), "y": np.repeat(["a", "b", "c"], 100),
    })  # fmt: skip
    path = saved(tmp_path, frame.to_csv(index=False, header=header))
    summary = byhand.classify(path, "y" if header else "column 3").summary()
    assert len(summary["features"]) == 1 and summary["accuracy"] < 0.5


def test_a_rare_class_is_named_and_a_stray_one_set_aside():
    y = ["common"] * 80 + ["rare"] * 8 + ["stray"]
    result = study(default_rng(0).normal(size=(89, 2)), y, k=15)
    assert result.summary()["baseline"] == 20 / 22
    assert result.confusion.tolist() == [[20, 0], [2, 0]]
    text = findings(result)
    assert "never predicts 1 of the 2 classes for a test row: rare" in text
    assert "Set aside 1 row" in text and "stray" in text
    assert classify_report.class_row(result, 0)[2::2] == ["100%", "91%"]


@pytest.mark.parametrize("classes", [[0, 1], [False, True], ["a", "b"]])
def test_predictions_compare_with_the_target(classes):
    x = default_rng(0).normal(np.tile([0, 12], 100))
    frame = pd.DataFrame({"x": x, "y": classes * 100})
    rows = byhand.classify(frame, "y").rows
    assert (rows.prediction == rows.y).all()


def test_whole_numbers_go_by_value_and_versions_by_spelling():
    result = study(BIRDS[FEATURES], ["1", "1.0", "3.1", "3.10"] * 9)
    assert result.summary()["classes"] == ["1", "3.1", "3.10"]


def test_a_frame_and_its_file_give_the_same_rows():
    frame = pd.read_csv(PENGUINS).set_axis(range(1000, 1344))
    ours, theirs = (byhand.cluster(table, k=3) for table in (frame, PENGUINS))
    assert ours.summary() == theirs.summary()
    assert list(ours.rows) == [*frame, "cluster", "silhouette", "set_aside"]
    assert ours.rows.index.equals(frame.index) and "cluster" not in frame
    assert ours.rows.cluster.isna().equals(frame.bill_length_mm.isna())
    pd.testing.assert_frame_equal(ours.rows.reset_index(drop=True), theirs.rows)


@pytest.mark.parametrize(
    ("settings", "sentence"),
    [
        ({"k": "3"}, "`k=` must be a whole number, or None. It is '3'."),
        ({"k": 99}, "`k=99` is impossible"),
        ({"features": "body_mass_g"}, "`features=` must be a list of column names"),
        ({"standardise": "no"}, "`standardise=` must be True or False."),
        ({"seed": -1}, "`seed=` must be a whole number from 0 up."),
        ({"table": [[1, 2]]}, "`table=` must be a file's path or a DataFrame."),
    ],
)
def test_wrong_settings_get_a_sentence(settings, sentence):
    with pytest.raises(UserError, match=re.escape(sentence)):
        byhand.cluster(**{"table": BIRDS} | settings)


def coin(n=600):
    rng = default_rng(0)
    return rng, pd.DataFrame({"x": rng.normal(size=n), "y": rng.integers(0, 2, n)})


def accuracy(frame, **settings):
    return byhand.classify(frame, "y", **settings).summary()["accuracy"]


def test_a_file_may_be_sorted_by_the_measurement_that_decides():
    rng, frame = coin()
    hours = np.sort(rng.uniform(0, 40, 600).round(1))
    assert accuracy(frame.assign(hours=hours, y=hours > 20)) > 0.95


def test_a_unix_time_by_any_name_does_not_leak_when_classes_are_reordered():
    rng, frame = coin()
    frame = frame.assign(Zeit=T + rng.integers(1, 90, 600).cumsum())
    frame["y"] = np.repeat(["b", "c", "a"], 200)
    assert accuracy(frame.sort_values("y", kind="stable")) < 0.45


@pytest.mark.parametrize("features", [["x"], ["x", "flag"]])
def test_rounded_values_that_match_are_no_copies(features):
    rng, frame = coin()
    frame = frame.assign(x=frame.x.round(2), flag=rng.integers(0, 2, 600))
    assert byhand.classify(frame, "y", features=features).study.groups.max() == 599
    thrice = pd.concat([coin()[1].assign(flag=frame.flag)] * 3)
    assert accuracy(thrice, features=features) < 0.6


@pytest.mark.parametrize("features", [None, ["city"]])
def test_a_category_of_sixty_values_is_learned(features):
    towns = np.arange(600) % 60
    frame = coin()[1].assign(city=[f"town{n}" for n in towns], y=towns % 2)
    assert accuracy(frame, features=features) > 0.95


@pytest.mark.parametrize("marks", [["x"], ["x", "X"], [1]])
def test_a_ticked_column_is_a_flag(marks):
    rng, frame = coin()
    frame["smoker"] = pd.Series(rng.choice(marks, 600)).where(frame.y == 1)
    result = byhand.classify(frame, "y", predict=frame[:20])
    assert result.summary()["accuracy"] == 1 and not result.new.data.warnings
    assert (result.predictions.prediction == frame.y[:20]).all()


def test_nines_within_the_learned_range_are_values():
    frame = coin()[1].assign(y=np.arange(600) < 6)
    frame.loc[:5, "x"] = 900, 2500, 4000, 7000, 12000, 30000
    new = byhand.classify(frame, "y", predict=pd.DataFrame({"x": [9999, 99999]})).new
    assert new.data.X.tolist() == [[9999]]


def test_new_rows_in_other_units_are_named_in_the_findings():
    def said(new):
        result = byhand.classify(BIRDS, "species", predict=new)
        return result.sections[0].body()

    assert "Far outside" in said(BIRDS.assign(body_mass_g=BIRDS.body_mass_g / 1000))
    assert "Far outside" not in said(BIRDS.assign(body_mass_g=BIRDS.body_mass_g + 99))


@pytest.mark.parametrize(
    ("name", "form", "people"),
    [("patient_id", "P{}", 60), ("patient", "{}", 60), ("animal", "cow{}", 200)],
)
def test_a_subjects_rows_stay_on_one_side(name, form, people):
    rng, who = default_rng(0), np.arange(10 * people) // 10
    X = rng.normal(size=(people, 4))[who] + rng.normal(0, 0.05, (len(who), 4))
    frame = pd.DataFrame(X).add_prefix("x").assign(y=rng.integers(0, 2, people)[who])
    frame[name] = [form.format(n) for n in who]
    result = byhand.classify(frame, "y").study
    assert (np.ptp(result.part.reshape(people, 10), axis=1) == 0).all()
    assert result.summary()["accuracy"] < 0.8 and name in findings(result)


def test_an_identifier_of_the_class_itself_leaves_the_split_alone():
    frame = coin()[1]
    assert not byhand.classify(frame.assign(kind_id=frame.y), "y").study.subjects


@pytest.mark.parametrize(
    ("settings", "sentence"),
    [
        ({"table": BIRDS.set_index("species")}, "is the DataFrame's index"),
        ({"target": BIRDS.species}, "a column in the table. It is a whole Series.$"),
        ({"predict": BIRDS.assign(body_mass_g="x")}, "^Rows to predict: .*'x'"),
    ],
)
def test_a_wrong_call_to_classify_gets_a_sentence(settings, sentence):
    with pytest.raises(UserError, match=sentence):
        byhand.classify(**{"table": BIRDS, "target": "species"} | settings)
