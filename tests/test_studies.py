"""How well KNN predicts a column of a user's table, through `byhand.classify`."""

import inspect
import re
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.random import default_rng
from scipy.optimize import approx_fprime
from scipy.stats import binomtest
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_classification
from sklearn.impute import SimpleImputer
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import byhand
from byhand.errors import UserError
from byhand.study.classification import distances
from byhand.study.classification.analysis import wilson
from byhand.study.report import classify_report

from helpers import DATA, T
from samples import BIRDS, FEATURES, saved

PENGUINS = DATA / "penguins.csv"


def classify(frame, target="y", **settings):
    """Learning weights takes most of the time, so only their own tests ask for it."""
    return byhand.classify(frame, target, **{"weights": False} | settings)


def study(X, y, **settings):
    return classify(pd.DataFrame(X).add_prefix("x").assign(y=y), **settings).study


def findings(result):
    return re.sub("<[^>]*>", "", classify_report.findings(result).body())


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


def test_each_class_has_wilsons_interval_for_its_recall():
    rng, y = default_rng(0), np.arange(400) % 2
    result = study(y[:, None] + rng.normal(size=(400, 2)), y, weights=False)
    table = classify_report.mistakes(result).body()
    for c, row in enumerate(result.confusion):
        low, high = binomtest(row[c], row.sum()).proportion_ci(method="wilson")
        assert result.interval(result.y[result.test] == c) == pytest.approx([low, high])
        assert f"{low:.0%} to {high:.0%}" in table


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
        assert not re.search(r"never predicts|hardest class is [7-9]", findings(result))
    assert said == {"test", "training"}


def cohort(subjects_by_class):
    """Ten visits each, which lie close together and tell nothing of the class."""
    rng, y = default_rng(0), np.repeat(range(len(subjects_by_class)), subjects_by_class)
    who = np.arange(len(y)).repeat(10)
    X = rng.normal(size=(len(y), 3))[who] + rng.normal(0, 0.1, (len(who), 3))
    return pd.DataFrame(X).add_prefix("x").assign(subject=who, y=y[who])


def test_a_few_rare_classes_do_not_part_the_subjects():
    result = byhand.classify(cohort([10, 10, 2, 1, 1]), "y", weights=False).study
    assert result.subject == "subject" and result.summary()["accuracy"] < 0.8


@pytest.mark.parametrize("spell", [int, "P{}".format])
def test_a_dozen_patients_are_subjects_and_no_feature(spell):
    frame = cohort([6, 6])
    frame["patient"] = frame.pop("subject").map(spell)
    result = byhand.classify(frame, "y", weights=False).study
    assert result.subject == "patient" and "patient" not in result.data.features
    kinds = frame.rename(columns={"patient": "patient type"})
    assert byhand.classify(kinds, "y", weights=False).study.subject is None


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


def test_a_noisy_display_is_tested_on_the_digits_that_it_often_shows():
    rng, y = default_rng(0), np.arange(1000) % 10
    digits = rng.permutation(128)[:10, None] >> np.arange(7) & 1
    X = digits[y] ^ (rng.random((1000, 7)) < 0.1)
    best = np.mean((X[:, None] != digits).sum(axis=2).argmin(axis=1) == y)
    assert study(X, y).summary()["accuracy"] == pytest.approx(best, abs=0.08)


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
    result = classify(frame, "risk", predict=new)
    numbers = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    words = OneHotEncoder()  # a blank is a value
    columns = make_column_transformer((numbers, ["age"]), (words, ["smoker", "town"]))
    theirs = make_pipeline(columns, KNeighborsClassifier(result.study.k))
    expected = theirs.fit(frame, frame.risk).score(new, new.risk)
    ours = result.predictions
    assert len(result.data.X) == 600 and ours.vote_share.between(0.5, 1).all()
    assert np.mean(ours.prediction == new.risk) == pytest.approx(expected, abs=0.02)


def test_new_rows_may_have_codes_and_unknown_values():
    frame = mixed(300, default_rng(0))
    new = pd.DataFrame({"age": [-999, None, 70], "smoker": ["TRUE", " true", "maybe"]})
    result = classify(frame, "risk", predict=new)
    assert np.array_equal(*result.new.data.X[:2], equal_nan=True)
    assert result.predictions.prediction.notna().all()
    assert len(result.new.data.warnings) == 3


@pytest.mark.slow
def test_test_rows_have_no_say_in_any_choice():
    frame = mixed(200, default_rng(0)).assign(x=default_rng(1).random(200))
    before, after = (classify(frame, "risk", weights=True).study for _ in range(2))
    after.data.X[after.test], after.y[after.test] = 2, 0
    after.distances = after.learn(after.train)
    assert before.weights == after.weights and len(before.validation) == 4
    for name, curve in before.validation.items():
        assert np.array_equal(curve, after.validation[name])


def test_validation_equals_scikit_learns_knn_scaled_in_each_fold():
    rng = default_rng(1)
    X, y = rng.normal(size=(120, 2)) * [1, 500], rng.integers(0, 2, 120)
    result = study(X, y)
    assert len(result.folds) == 5
    for k in 1, 7, 29:
        model, right = make_pipeline(StandardScaler(), KNeighborsClassifier(k)), 0
        for _, held in result.folds:
            train = np.setdiff1d(result.train, held)
            right += (model.fit(X[train], y[train]).predict(X[held]) == y[held]).sum()
        assert result.validation[distances.PLAIN][k - 1] == pytest.approx(right / 90)


@pytest.mark.slow
def test_weights_find_the_few_columns_that_matter():
    X = default_rng(0).normal(size=(500, 15))
    y = X[:, 3] + X[:, 8] / 2 > 0
    plain, weighted = (study(X, y, weights=on) for on in (False, True))
    errors = [1 - result.summary()["accuracy"] for result in (plain, weighted)]
    assert errors[1] < 0.6 * errors[0]
    assert list(weighted.weights)[:2] == ["x3", "x8"]
    assert sum(weighted.weights.values()) == pytest.approx(1, abs=0.01)
    assert re.search(r"largest weight goes to x3 \(\d+%\)", findings(weighted))
    assert '<td style="text-align:left">x3' in classify_report.weights(weighted).body()


@pytest.mark.slow
def test_weights_find_nothing_in_wide_noise():
    """Fitted before the split, they would score over 80% on the folds here."""
    folds, tests = [], []
    for rng in map(default_rng, range(4)):
        result = study(rng.normal(size=(120, 60)), np.arange(120) % 2, weights=True)
        folds.append(result.validation["weighted Euclidean"].mean())
        tests.append(result.summary()["accuracy"])
    assert np.mean(folds) < 0.58 and np.mean(tests) < 0.6


def test_the_tuning_follows_the_slope_of_its_loss(monkeypatch):
    losses = []
    minimize = distances.minimize
    monkeypatch.setattr(
        distances,
        "minimize",
        lambda f, *a, **k: losses.append(f) or minimize(f, *a, **k),
    )
    rng, start = default_rng(0), np.array([0.5, 1, 1.5])
    distances.tuned(
        rng.normal(size=(40, 3)), np.arange(40) % 3, np.arange(40) // 2, start
    )
    measured = approx_fprime(start, lambda weights: losses[0](weights)[0], 1e-3)
    assert losses[0](start)[1] == pytest.approx(measured, abs=0.05)


@pytest.mark.slow
def test_the_order_of_the_rows_changes_nothing():
    frame = mixed(150, default_rng(0)).round().assign(patient=np.arange(150) // 2)
    ours, theirs = (
        classify(table, "risk", weights=True) for table in (frame, frame[::-1])
    )
    assert ours.summary() == theirs.summary()
    pd.testing.assert_frame_equal(ours.rows, theirs.rows[::-1])


def test_nor_does_it_where_equal_rows_have_different_subjects_or_none():
    rng = default_rng(0)
    frame = pd.DataFrame(rng.integers(0, 3, (90, 3)), columns=["a", "b", "y"])
    frame["patient_id"] = pd.Series(rng.integers(0, 60, 90)).mask(rng.random(90) < 0.1)
    assert classify(frame).summary() == classify(frame[::-1]).summary()


def test_a_column_that_nearly_gives_the_answer_is_named():
    rng, frame = coin()
    assert "alone nearly" not in findings(
        classify(frame.assign(z=rng.random(600))).study
    )
    refund = (frame.y * rng.uniform(5, 90, 600)).mask(rng.random(600) < 0.04, 0)
    said = findings(classify(frame.assign(refund=refund)).study)
    assert re.search("refund alone nearly gives the class: it gets 9[6-9]%", said)


@pytest.mark.slow
def test_many_categories_take_little_memory_and_keep_the_telling_values(monkeypatch):
    monkeypatch.setattr(distances, "ONE_HOT_CELLS", 100_000)
    codes = default_rng(0).integers(0, 50, (1000, 30))
    frame = pd.DataFrame(codes).add_prefix("x").map("v{}".format)
    result = classify(frame.assign(y=codes[:, 7] < 5)).study
    tracemalloc.start()
    learned = result.distances
    Z = learned.points(result.data.X, distances.PLAIN)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert Z.shape == (1000, 100) and peak < 4 * Z.nbytes
    assert (Z[:, -5:].any(axis=1) == (codes[:, 7] < 5)).all()


def test_a_blank_category_is_a_category():
    rng, frame = coin()
    garage = pd.Series(rng.choice(["Attached", "Detached"], 600)).where(frame.y == 1)
    assert accuracy(frame.assign(garage=garage)) == 1


def test_rows_with_no_class_are_predicted():
    species = BIRDS.species.mask(BIRDS.index.isin([3, 20]))
    table = BIRDS.assign(species=species)
    table.loc[30, FEATURES] = np.nan
    result = classify(table, "species")
    rows = result.rows.loc[[3, 20, 30]].fillna("")
    assert rows.prediction.tolist() == ["Adelie", "Gentoo", ""]
    assert rows.set_aside[3] == "no value in species" and not any(rows.split)
    assert result.summary()["rows_used"] == 33
    assert "also predicts 2 rows" in findings(result.study)


def test_a_rare_class_gets_its_auc_and_a_lower_threshold():
    rng, y = default_rng(0), np.arange(800) < 40
    X = rng.normal(size=(800, 2)) + y[:, None]
    result = study(X, y)
    model = make_pipeline(StandardScaler(), KNeighborsClassifier(result.k))
    shares = model.fit(X[result.train], y[result.train]).predict_proba(X[result.test])
    truth, flagged = y[result.test], shares[:, 1] > 0
    assert result.summary()["auc"] == pytest.approx(roc_auc_score(truth, shares[:, 1]))
    found, alarms = truth[flagged].sum(), (~truth[flagged]).sum()
    assert f"finds {found} of them, with {alarms} false alarms" in findings(result)
    assert re.search(r"AUC of [^\n]* rests on its 10 test rows", findings(result))
    assert found > result.confusion[1, 1]
    assert study(X, X[:, 0] > 0).summary()["auc"] is None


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
    summary = classify(path, "y" if header else "column 3").summary()
    assert len(summary["features"]) == 1 and summary["accuracy"] < 0.5


def test_a_rare_class_is_named_and_a_stray_one_set_aside():
    y = ["common"] * 80 + ["rare"] * 8 + ["stray"]
    result = study(default_rng(0).normal(size=(89, 2)), y, k=15)
    assert result.summary()["baseline"] == 20 / 22
    assert result.confusion.tolist() == [[20, 0], [2, 0]]
    text = findings(result)
    assert "never predicts 1 of the 2 classes for a test row: rare" in text
    assert "Set aside 1 row" in text and "stray" in text
    cells = re.findall("<td.*>(.*)</td>", classify_report.mistakes(result).body())
    assert cells[:4] == ["common", "100% of 20", "84% to 100%", "91% of 22"]
    assert cells[4:] == ["rare", "0% of 2", "0% to 66%", "no rows"]


@pytest.mark.parametrize("classes", [[0, 1], [False, True], ["a", "b"]])
def test_predictions_compare_with_the_target(classes):
    x = default_rng(0).normal(np.tile([0, 12], 100))
    frame = pd.DataFrame({"x": x, "y": classes * 100})
    rows = classify(frame).rows
    assert (rows.prediction == rows.y).all()


def test_whole_numbers_go_by_value_and_versions_by_spelling():
    result = study(BIRDS[FEATURES], ["1", "1.0", "3.1", "3.10"] * 9)
    assert result.summary()["classes"] == ["1", "3.1", "3.10"]


@pytest.mark.slow
def test_a_frame_and_its_file_give_the_same_rows():
    frame = pd.read_csv(PENGUINS).set_axis(range(1000, 1344))
    ours, theirs = (byhand.cluster(table, k=3) for table in (frame, PENGUINS))
    assert ours.summary() == theirs.summary()
    assert list(ours.rows) == [*frame, "cluster", "silhouette", "flagged", "set_aside"]
    assert ours.rows.index.equals(frame.index) and "cluster" not in frame
    assert ours.rows.cluster.isna().equals(frame.bill_length_mm.isna())
    pd.testing.assert_frame_equal(ours.rows.reset_index(drop=True), theirs.rows)


@pytest.mark.parametrize(
    ("settings", "sentence"),
    [
        ({"k": "3"}, "`k=` must be a whole number. It is '3'."),
        ({"k": 99}, "`k=99` is impossible"),
        ({"features": "body_mass_g"}, "`features=` must be a list of names"),
        ({"standardise": "no"}, "`standardise=` must be True or False."),
        ({"sed": 1}, "cluster takes no `sed=`"),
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
    return classify(frame, **settings).summary()["accuracy"]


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
    assert classify(frame, features=features).study.groups.max() == 599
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
    result = classify(frame, predict=frame[:20])
    assert result.summary()["accuracy"] == 1 and not result.new.data.warnings
    assert (result.predictions.prediction == frame.y[:20]).all()


def test_nines_within_the_learned_range_are_values():
    frame = coin()[1].assign(y=np.arange(600) < 6)
    frame.loc[:5, "x"] = 900, 2500, 4000, 7000, 12000, 30000
    new = classify(frame, predict=pd.DataFrame({"x": [9999, 99999]})).new
    assert new.data.X.tolist() == [[9999]]


def test_new_rows_in_other_units_are_named_in_the_findings():
    def said(new):
        result = classify(BIRDS, "species", predict=new)
        return classify_report.findings(result.study, result.new).body()

    assert "Far outside" in said(BIRDS.assign(body_mass_g=BIRDS.body_mass_g / 1000))
    assert "Far outside" not in said(BIRDS.assign(body_mass_g=BIRDS.body_mass_g + 99))


def visits(people, each, flipped):
    """Near-equal rows for each subject, whose class is the toss of a coin."""
    rng, who = default_rng(0), np.arange(each * people) // each
    X = rng.normal(size=(people, 4))[who] + rng.normal(0, 0.05, (len(who), 4))
    y = rng.integers(0, 2, people)[who] ^ (rng.random(len(who)) < flipped)
    return who, pd.DataFrame(X).add_prefix("x").assign(y=y)


@pytest.mark.parametrize("flipped", [0, 0.05, 0.5])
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


def unmarked_repeats(kind):
    """Random classes, on rows that repeat in a way that no column gives away."""
    if kind == "visits":
        return visits(60, 10, 0.05)[1]
    once = visits(200, 1, 0)[1][["x0", "x1", "y"]]
    if kind == "exports":
        return pd.concat(once.assign(export=name) for name in "abc")
    many = pd.concat([once[:80]] * 25)
    return many.assign(y=many.y ^ (default_rng(0).random(2000) < 0.05))


@pytest.mark.parametrize("kind", ["visits", "exports", "mislabelled copies"])
def test_repeats_that_nothing_identifies_show_in_the_blocked_accuracy(kind):
    result = classify(unmarked_repeats(kind), weights=kind == "exports")
    blocked = result.summary()["blocked_accuracy"]
    assert blocked == pytest.approx(0.5, abs=0.12)
    assert f"held out, it falls to {blocked:.0%}" in findings(result.study)
    assert f"scores {blocked:.1%}" in classify_report.choice(result.study).body()


def test_blocking_costs_smooth_classes_little_and_needs_rows_that_differ():
    birds = classify(PENGUINS, "species").study
    assert birds.blocked_accuracy > 0.9 and "near copies" not in findings(birds)
    rooms = np.tile([1, 2, 5, 6], 15)
    few = study(rooms, rooms > 3)
    assert few.summary()["blocked_accuracy"] is None
    assert "blocked" not in classify_report.choice(few).body()


def test_an_offset_does_not_change_the_blocked_accuracy():
    frame = visits(60, 10, 0)[1]
    near, far = (study(frame.drop(columns="y") + t, frame.y) for t in (0, 10 * T))
    assert far.blocked_accuracy == pytest.approx(near.blocked_accuracy, abs=0.05)


def test_blocking_keeps_subjects_whole_and_gives_no_advice_on_them():
    who, frame = visits(12, 50, 0)
    result = classify(frame.assign(y=who % 2, patient=who), subject="patient").study
    assert result.blocked_accuracy < 0.7 and "subject=" not in findings(result)


@pytest.mark.parametrize("ids", [np.arange(600) % 599, np.arange(600) % 59])
def test_a_subject_that_misses_the_visits_does_not_hide_them(ids):
    result = classify(visits(100, 6, 0)[1].assign(batch=ids), subject="batch").study
    assert result.blocked_accuracy < 0.65 and "near copies" in findings(result)


def test_the_blocked_accuracy_is_that_of_the_k_in_use():
    summary = classify(PENGUINS, "species", k=258).summary()
    assert summary["blocked_accuracy"] <= summary["baseline"] + 0.02


def test_neither_a_compact_class_nor_a_long_table_passes_for_copies():
    X, y = default_rng(0).normal(size=(1000, 10)), np.arange(1000) >= 700
    assert study(np.where(y[:, None], X / 5 + 3, X), y).blocked_accuracy == 1
    X, y = make_classification(
        40_000, 12, n_informative=12, n_redundant=0, n_classes=4,
        n_clusters_per_class=8, random_state=0,
    )  # fmt: skip
    assert "near copies" not in findings(study(X, y, k=15))


def test_a_few_mistakes_are_not_rounded_away():
    shown = map(classify_report.percent, [1, 0.99984, 0.9994, 0.999996])
    assert list(shown) == ["100.0%", "99.98%", "99.9%", "99.9996%"]


@pytest.mark.parametrize("form", [int, "M{}".format])
def test_a_subject_is_known_by_its_rows_whatever_its_name(form):
    who, frame = visits(60, 10, 0.05)
    frame["Maus"] = [form(n) for n in who]
    result = classify(frame)
    assert result.study.subject == "Maus" and "Maus" not in result.data.features
    assert result.summary()["accuracy"] < 0.75
    # Rows that share only their class, as those of a branch may, are no one subject.
    assert not classify(frame[["Maus", "y"]].assign(x=coin()[1].x)).study.subject


@pytest.mark.parametrize("form", [int, "C{}".format])
def test_a_subject_whose_rows_lie_far_apart_is_known_by_its_numbered_visits(form):
    """As in R's ChickWeight, where chicks are numbered diet by diet, and some die."""
    rng, (who, day) = default_rng(0), np.divmod(np.arange(600), 12)
    frame = pd.DataFrame({
        "weight": 40 + day * rng.uniform(5, 25, 50)[who], "Time": 2 * day,
        "Chick": [form(n + 1) for n in who], "y": who // 13,
    })[(who % 9 > 0) | (day < 5)]  # fmt: skip
    result = classify(frame)
    assert result.study.subject == "Chick"
    assert result.data.features == ["weight", "Time"]
    assert result.summary()["accuracy"] < 0.5
    assert "Chick" in classify(frame, features=["Time", "Chick"]).data.features


@pytest.mark.parametrize("exclude", [[], ["state"]])
def test_a_panel_is_known_though_its_subjects_change_class(exclude):
    """States pass a law, each in a year of its own."""
    rng, (who, year) = default_rng(0), np.divmod(np.arange(800), 20)
    X = rng.normal(size=(40, 4))[who] + rng.normal(0, 0.05, (800, 4))
    frame = pd.DataFrame(X).add_prefix("x")
    frame = frame.assign(state=[f"s{n}" for n in who], year=1980 + year)
    frame["y"] = year > rng.integers(20, size=40)[who]
    assert classify(frame, exclude=exclude).study.subject == "state"


@pytest.mark.parametrize(
    ("name", "sources"),
    [
        ("source", ["jan", "feb"]),
        ("source", [*"abcdefghijklmno"]),
        ("export", range(20)),
        ("export_id", range(20)),
    ],
)
def test_copies_that_differ_only_in_their_source_stay_together(name, sources):
    rng = default_rng(0)
    once = pd.DataFrame(rng.normal(size=(300, 4))).add_prefix("x")
    once["y"] = rng.integers(2, size=300)
    source = {name: rng.choice(sources, 600)}
    result = classify(pd.concat([once, once]).assign(**source))
    assert np.array_equal(*result.study.part.reshape(2, 300))
    assert result.summary()["accuracy"] < 0.65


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


def test_copies_that_link_all_the_patients_do_not_part_a_patient():
    rng = default_rng(0)
    once = pd.DataFrame(rng.normal(size=(300, 4))).add_prefix("x")
    once["y"], who = rng.integers(2, size=300), rng.integers(80, size=600)
    study = classify(pd.concat([once, once]).assign(patient_id=who)).study
    assert pd.Series(study.part).groupby(who).nunique().max() == 1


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


def test_an_identifier_outside_the_features_asked_for_is_still_a_subject():
    who, frame = visits(40, 10, 0.5)
    frame["nest"] = [f"n{n}" for n in who * 3 + np.arange(400) % 3]
    assert classify(frame, features=["x0", "x1"]).study.subject == "nest"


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


def test_subjects_who_are_alike_hardly_widen_the_interval():
    frame = coin()[1]
    widths = [
        np.ptp(classify(table).summary()["interval"])
        for table in (frame, frame.assign(user_id=np.arange(600) % 60))
    ]
    assert widths[1] < 1.8 * widths[0]  # at one row a subject it would be thrice


def test_an_identifier_of_the_class_itself_leaves_the_split_alone():
    frame = coin()[1]
    result = classify(frame.assign(kind_id=frame.y)).study
    assert result.parted == ["kind_id"] and len(result.test) == 150


@pytest.mark.parametrize(
    ("name", "flipped", "grouped"),
    [("store_id", 0.5, False), ("subject_id", 0.5, True), ("mouse_id", 0.05, True)],
)
def test_a_few_values_are_subjects_by_their_name_or_their_class(name, flipped, grouped):
    who, frame = visits(10, 30, flipped)
    assert (classify(frame.assign(**{name: who})).study.subject == name) == grouped


def test_help_shows_the_options():
    parameters = inspect.signature(byhand.classify).parameters
    assert list(parameters)[:3] == ["table", "target", "predict"]
    assert parameters["standardise"].default is True


@pytest.mark.parametrize(
    ("settings", "sentence"),
    [
        ({"table": BIRDS.set_index("species")}, "is the index. Use reset_index"),
        ({"target": BIRDS.species}, "a column's name. It is a Series.$"),
        ({"predict": BIRDS.assign(body_mass_g="x")}, "^Rows to predict: .*'x'"),
    ],
)
def test_a_wrong_call_to_classify_gets_a_sentence(settings, sentence):
    with pytest.raises(UserError, match=sentence):
        byhand.classify(**{"table": BIRDS, "target": "species"} | settings)
