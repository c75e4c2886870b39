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
from sklearn.impute import SimpleImputer
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import byhand
from byhand.errors import UserError
from byhand.study.classification import distances
from byhand.study.options import OPTIONS
from byhand.study.report import classify_report

from helpers import DATA, T
from samples import (
    BIRDS,
    FEATURES,
    accuracy,
    classify,
    coin,
    findings,
    saved,
    study,
)

PENGUINS = DATA / "penguins.csv"


def test_each_class_has_wilsons_interval_for_its_recall():
    rng, y = default_rng(0), np.arange(400) % 2
    result = study(y[:, None] + rng.normal(size=(400, 2)), y, weights=False)
    table = classify_report.mistakes(result).body()
    for c, row in enumerate(result.confusion):
        low, high = binomtest(row[c], row.sum()).proportion_ci(method="wilson")
        assert result.interval(result.y[result.test] == c) == pytest.approx([low, high])
        assert f"{low:.0%} to {high:.0%}" in table


def test_a_noisy_display_is_tested_on_the_digits_that_it_often_shows():
    rng, y = default_rng(0), np.arange(1000) % 10
    digits = rng.permutation(128)[:10, None] >> np.arange(7) & 1
    X = digits[y] ^ (rng.random((1000, 7)) < 0.1)
    best = np.mean((X[:, None] != digits).sum(axis=2).argmin(axis=1) == y)
    assert study(X, y).summary()["accuracy"] == pytest.approx(best, abs=0.08)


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
        classify(table, "risk", weights=True, subject="patient")
        for table in (frame, frame[::-1])
    )
    assert ours.summary() == theirs.summary()
    pd.testing.assert_frame_equal(ours.rows, theirs.rows[::-1])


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
    assert study(X[20:], y[20:]).summary()["auc"] is None  # with five test rows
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


def test_a_class_that_is_missed_is_named():
    X = default_rng(0).normal(size=(400, 2))
    y = np.where(np.arange(400) < 60, "few", "many")
    never = findings(study(X, y, k=99))
    assert "never predicts the class few, and so misses all 15 such" in never
    result = study(X, y, k=1)
    found = f"trouble with the class few: it finds {result.confusion[0, 0]} of its 15"
    assert found in findings(result)
    assert "trouble" not in findings(study(X, X[:, 0] > 0))


def test_a_rare_class_is_named_and_a_stray_one_set_aside():
    y = ["common"] * 80 + ["rare"] * 8 + ["stray"]
    result = study(default_rng(0).normal(size=(89, 2)), y, k=15)
    assert result.summary()["baseline"] == 20 / 22
    assert result.confusion.tolist() == [[20, 0], [2, 0]]
    text = findings(result)
    assert "cannot be judged on its own. That goes for rare (0 of 2 rows" in text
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
        ({"log": None}, "`log=` must be True or False."),
        ({"seed": -1}, "`seed=` must be a whole number from 0 up."),
        ({"table": [[1, 2]]}, "`table=` must be a file's path or a DataFrame."),
    ],
)
def test_wrong_settings_get_a_sentence(settings, sentence):
    with pytest.raises(UserError, match=re.escape(sentence)):
        byhand.cluster(**{"table": BIRDS} | settings)


def test_a_file_may_be_sorted_by_the_measurement_that_decides():
    rng, frame = coin()
    hours = np.sort(rng.uniform(0, 40, 600).round(1))
    assert accuracy(frame.assign(hours=hours, y=hours > 20)) > 0.95


def test_a_unix_time_by_any_name_does_not_leak_when_classes_are_reordered():
    rng, frame = coin()
    frame = frame.assign(Zeit=T + rng.integers(1, 90, 600).cumsum())
    frame["y"] = np.repeat(["b", "c", "a"], 200)
    assert accuracy(frame.sort_values("y", kind="stable")) < 0.45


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


def test_a_few_mistakes_are_not_rounded_away():
    shown = map(classify_report.percent, [1, 0.99984, 0.9994, 0.999996])
    assert list(shown) == ["100.0%", "99.98%", "99.9%", "99.9996%"]


@pytest.mark.parametrize(
    ("settings", "sentence"),
    [
        ({"table": BIRDS.set_index("species")}, "is the index. Use reset_index"),
        ({"subject": "species"}, "cannot be the subject too"),
        ({"target": BIRDS.species}, "a column's name. It is a Series.$"),
        ({"predict": BIRDS.assign(body_mass_g="x")}, "^Rows to predict: .*'x'"),
    ],
)
def test_a_wrong_call_to_classify_gets_a_sentence(settings, sentence):
    with pytest.raises(UserError, match=sentence):
        byhand.classify(**{"table": BIRDS, "target": "species"} | settings)


@pytest.mark.parametrize("command", ["cluster", "classify"])
def test_each_option_is_a_plain_argument_with_a_description(command):
    function = getattr(byhand, command)
    options = [name for name, o in OPTIONS.items() if o.only_for in (None, command)]
    assert inspect.getargs(function.__code__).args == options
    assert [name for name in options if name not in function.__doc__] == []
    with pytest.raises(TypeError, match="unexpected keyword argument 'sed'"):
        function(BIRDS, sed=1)


def test_later_edits_to_a_frame_do_not_show_in_the_result():
    frame = BIRDS.copy()
    result = classify(frame, "species", predict=frame)
    frame.loc[0, "body_mass_g"] = 1
    assert result.rows.body_mass_g[0] == result.predictions.body_mass_g[0] == 3750


SPELLINGS = [("TRUE", "FALSE"), (1, 0), (1.0, 0.0), ("yes", "No"), ("Y", "N")]


@pytest.mark.parametrize("learned", SPELLINGS)
@pytest.mark.parametrize("given", SPELLINGS)
def test_a_flag_may_be_spelled_otherwise_in_new_rows(learned, given):
    _, frame = coin(60)
    table = frame.assign(member=np.where(frame.y, *learned))
    new = frame.assign(member=np.where(frame.y, *given))
    result = classify(table, predict=new)
    assert np.array_equal(result.new.data.X, result.data.X)
    assert not result.new.data.warnings


def test_a_gap_in_a_new_rows_category_plays_no_part_and_is_reported():
    _, frame = coin(60)
    table = frame.assign(town=np.where(frame.y, "Ayr", "Bath"))
    blank = classify(table, predict=table.assign(town=None))
    absent = classify(table, predict=frame)
    assert (
        blank.predictions.prediction.tolist() == absent.predictions.prediction.tolist()
    )
    said = classify_report.findings(blank.study, blank.new).body()
    assert "missing in 60 rows, in <em>town</em>" in said


def test_only_a_flag_is_matched_by_its_truth():
    rng, frame = coin(60)
    table = frame.assign(sex=rng.choice(["F", "M"], 60), rooms=rng.integers(0, 4, 60))
    result = classify(table, predict=table.assign(sex=0))
    assert "never learned" in result.new.data.warnings[0]
    with pytest.raises(UserError, match="'TRUE' is not a number"):
        classify(table, predict=table.assign(rooms="TRUE"))


def test_gaps_in_numbers_and_in_categories_are_counted_but_ticks_are_not():
    rng, frame = coin(100)
    frame["ticked"] = rng.choice(["x", None], 100)
    assert "missing" not in findings(classify(frame).study)
    frame["vote"] = pd.Series(rng.choice(["y", "n"], 100)).mask(frame.index < 20)
    said = findings(classify(frame).study)
    assert "missing in 20 of the 100 rows" in said and "median" not in said
    frame.loc[15:24, "x"] = np.nan
    said = findings(classify(frame).study)
    assert "missing in 25 of the 100 rows" in said and "median" in said
