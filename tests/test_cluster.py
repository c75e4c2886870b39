"""The clusters of a user's table, through `byhand.cluster`."""

import re

import numpy as np
import pandas as pd
import pytest
from numpy.random import default_rng
from sklearn import metrics
from sklearn.preprocessing import StandardScaler

import byhand
from byhand.study.clustering import analysis
from byhand.study.clustering.profiles import crosstabs
from byhand.study.report import cluster_report

from cluster_samples import around, findings, lattice, study, text_of, votes
from helpers import DATA, penguins
from samples import BIRDS

CLOUDS = {
    "ratings": lambda rng, n, d: rng.integers(1, 6, (n, d)),
    "flags": lambda rng, n, d: rng.integers(0, 2, (n, d)),
    "heaped": lambda rng, n, d: np.where(
        rng.random((n, d)) < 0.9,
        5 * rng.normal(9, 2, (n, d)).round(),
        rng.normal(45, 10, (n, d)).round(),
    ),
    "skewed": lambda rng, n, d: rng.lognormal(size=(n, d)),
    "heavy-tailed": lambda rng, n, d: rng.standard_t(2, (n, d)),
    "uniform": lambda rng, n, d: rng.random((n, d)),
    "slanted": lambda rng, n, d: rng.normal(size=(n, d)) @ rng.normal(size=(d, d)),
}
GROUPS = {
    "two in one column": around([[0], [8]], 100),
    "two beside noise": around([[0], [20]], 100, noise=1),
    "three beside noise": around([[0], [20], [40]], 20, noise=1),
    "four beside much noise": around(lattice(2), 60, noise=10),
    "forty-nine": around(lattice(7), 25),
    "one in a hundred": around([[0, 0], [10, 10]], [990, 10]),
    "unequal, like skew": around([[20, 20], [35, 35]], [400, 40]),
    "a near pair": around([[0, 0], [8, 0], [90, 70], [-80, 60]], 50),
    "forty rows": around(lattice(2), 10),
}


def agreement(truth, result):
    return metrics.adjusted_rand_score(truth, result.labels)


@pytest.mark.parametrize(("n", "d"), [(200, 1), (300, 2), (150, 25)])
@pytest.mark.parametrize("kind", CLOUDS)
def test_one_cloud_is_divided_but_not_called_separate(kind, n, d):
    result = study(CLOUDS[kind](default_rng(0), n, d), k=2)
    assert not result.separate and result.groups.usual.count == 1


@pytest.mark.parametrize("kind", GROUPS)
def test_groups_are_counted_and_are_the_clusters(kind):
    X, truth = GROUPS[kind]
    result = study(X)
    assert result.separate and agreement(truth, result) == 1
    assert np.array_equal(result.model.predict(result.Z), result.labels)
    assert not result.prepared.offsets and not result.prepared.outliers(X).any()
    assert result.stability.min() > 0.9


def test_two_groups_of_four_rows_are_found_but_too_small_to_be_called_separate():
    X, truth = around([[0, 0], [30, 30]], 4)
    result = study(X)
    assert agreement(truth, result) == 1 and not result.separate
    assert not result.prepared.offsets and not result.prepared.outliers(X).any()


def test_copied_rows_make_no_groups():
    X, _ = around([[0, 0], [12, 12]], 50)
    assert study(np.tile(X, (3, 1))).sizes == [150, 150]
    assert study(np.tile(X[X[:, 0] < 6], (5, 1))).groups.usual.count == 1


@pytest.mark.slow
@pytest.mark.parametrize("shape", [(12, 300), (20, 50)])
def test_a_short_wide_table_keeps_its_rows_as_they_are(shape):
    for rng in map(default_rng, range(4)):
        rows = byhand.cluster(pd.DataFrame(rng.normal(size=shape)), k=2).rows
        assert rows.cluster.notna().all() and rows.flagged.isna().all()


def test_an_asked_k_is_compared_with_the_groups():
    X, _ = around([[0, 0], [10, 10], [40, 40]], 60)
    assert [study(X, k=k).separate for k in range(1, 5)] == [False, False, True, False]
    assert "Gaps lie inside some of them too." in findings(study(X, k=2))
    assert "all 20 resamples gave 3" in text_of(cluster_report.choice(study(X, k=2)))
    assert "as you asked. Left to itself, the data gives 3" in findings(study(X, k=4))


def test_whitening_is_said_and_is_never_for_an_asked_k():
    X, _ = GROUPS["three beside noise"]
    assert "whitening" in findings(study(X))
    for k in 2, 3:
        assert np.allclose(study(X, k=k).Z, StandardScaler().fit_transform(X))
    assert re.search("the data gives 3, .*whitening", findings(study(X, k=3)))


def test_a_sharp_elbow_outranks_the_silhouette():
    X, truth = around([[0] * 6, [2] * 6, [4.4] * 6], 50)
    result = study(X + 0.35 * default_rng(1).normal(size=(150, 1)))
    assert result.scores.silhouette[2] > result.scores.silhouette[3]
    assert result.k == 3 and agreement(truth, result) > 0.8
    assert "elbow plot bends there" in findings(result)


def test_small_groups_with_nothing_between_them_are_separate():
    left = np.linspace(0, 10, 18) + default_rng(0).normal(0, 0.1, 18)
    result = study(np.r_[left, left + 16])
    assert result.separate and result.sizes == [18, 18]


def test_a_heap_of_zeros_does_not_overrule_what_the_columns_share():
    rng = default_rng(0)
    size = rng.normal(size=400)
    X = size[:, None] + rng.normal(0, 0.4, (400, 4))
    extra = rng.normal(30, 3, 400) * (rng.random(400) < 0.3)
    X = np.column_stack([X, extra])
    assert study(X).whitening is None and agreement(size > 0, study(X, k=2)) > 0.6


@pytest.mark.parametrize("odd", [[100, 4], [28, 28], [5, -999]])
def test_an_odd_row_is_named_and_makes_no_cluster(odd):
    X, _ = around([[0, 0], [12, 0], [6, 10]], 20)
    result = study(np.vstack([X, odd]))
    assert result.separate and result.sizes == [21, 20, 20]
    assert re.search(r"row 60, column 'x[01]': '(100|28|-999)", findings(result))


@pytest.mark.parametrize("amounts", ["lognormal", "gamma", "normal"])
def test_a_spike_of_zeros_is_not_called_separate(amounts):
    rng = default_rng(0)
    spent = getattr(rng, amounts)(4, 0.7, 300) * (rng.random(300) < 0.4)
    result = study(np.column_stack([spent, rng.normal(size=(300, 2))]))
    assert not result.separate and "a spike of equal values" in findings(result)


def test_groups_are_separate_though_one_of_them_has_only_zeros():
    X, truth = around([[0, 0, 9], [9, 9, 9]], 80)
    X[truth == 0, 2] = 0
    assert study(X).separate


@pytest.mark.parametrize("factor", [8, 12, 100, -5])
def test_a_typo_has_no_say_in_its_rows_cluster(factor):
    X, truth = around([[10, 0], [20, 8], [30, 16]], 40)
    rows = [np.flatnonzero(truth == group)[0] for group in (0, 1)]
    X[rows, 0] *= factor
    result = study(X)
    assert agreement(truth, result) == 1
    assert result.results()["flagged"][rows].tolist() == ["outlier tamed in x0"] * 2


@pytest.mark.parametrize("noise", [0, 1])
def test_an_extreme_that_nothing_contradicts_stays_on_its_side(noise):
    X, truth = around([[0], [10], [20]], 60, noise)
    X[truth.argmax(), 0] = 5000
    assert agreement(truth, study(X)) == 1


def test_a_middle_cluster_is_described():
    text = findings(study(GROUPS["three beside noise"][0]))
    assert re.search(r"middling, with x0 (19|20)\.", text)


def test_skewed_amounts_go_on_a_log_scale_and_come_back_as_medians():
    rng, shop = default_rng(0), np.repeat([0, 1], 200)
    X = np.exp(6 + 1.8 * shop[:, None] + rng.normal(size=(400, 4))).round()
    result = study(X, k=2)
    assert (
        agreement(shop, result) > 0.75 > 0.4 > agreement(shop, study(X, k=2, log=False))
    )
    assert "on a log scale" in findings(result)
    medians = (np.median(X[result.labels == c, 0]) for c in (0, 1))
    row = " ".join(["x0", *(f"{round(m, 1 if m < 1000 else 0):,g}" for m in medians)])
    assert row in text_of(cluster_report.profiles(result))


def test_a_price_far_above_the_others_is_a_group():
    rng = default_rng(0)
    price = np.r_[rng.choice([49, 79, 99, 129, 149, 199], 180), [999] * 20]
    assert study(np.column_stack([price, rng.normal(200, 20, 200)])).sizes == [180, 20]


def test_votes_are_the_features_and_their_label_is_not():
    frame = votes()
    result = byhand.cluster(frame).study
    assert result.data.left_out == {"Class": "named like a label"}
    assert agreement(frame.Class, result) > 0.8
    assert re.search(r"v\d+ is y in 9\d% \(others \d+%\)", findings(result))


def test_answers_in_words_count_by_their_rank():
    words = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]
    X, truth = around([[0, 0, 8, 8], [8, 8, 0, 8], [8, 0, 0, 0]], 40)
    ranks = (X / 2).round().clip(0, 4).astype(int)
    frame = pd.DataFrame(np.array(words)[ranks]).add_prefix("q")
    result = byhand.cluster(
        frame.assign(age=default_rng(1).integers(18, 70, 120))
    ).study
    assert "scale: q0, q1, q2 and q3" in findings(result)
    assert agreement(truth, result) == 1 and "(median Strongly agree; " in findings(
        result
    )


def test_the_findings_say_what_the_clusters_are():
    birds = pd.read_csv(DATA / "penguins.csv")
    birds.index = birds.species + birds.index.astype(str)
    result = byhand.cluster(birds, k=2).study
    assert result.data.left_out["year"] == "a few survey years"
    text = findings(result)
    assert "123 rows: high flipper_length_mm (median 216; others 191)" in text
    assert "219 rows: low flipper_length_mm (median 191; others 216)" in text
    assert re.search(r"Typical: Gentoo\d+, Gentoo\d+ and", text)
    assert re.search("leaves out [^.]*year", text)
    assert "Number of rows 219 123 342" in text_of(cluster_report.profiles(result))
    species, island = crosstabs(result)
    assert species[2].T.to_numpy().tolist() == [[151, 68, 0], [0, 0, 123]]
    assert island[0] == "island" and "The clusters go with species" in text


def test_a_weak_link_is_not_mentioned_however_significant():
    X, truth = around([[0, 0], [12, 12]], 1000)
    flag = default_rng(1).random(2000) < 0.42 + 0.16 * truth
    result = byhand.cluster(pd.DataFrame(X).assign(flag=flag)).study
    assert not crosstabs(result) and "Cramér" not in findings(result)


@pytest.mark.slow
def test_one_cloud_shows_two_other_k_as_asking_would_give_them():
    frame = pd.DataFrame(CLOUDS["skewed"](default_rng(0), 150, 3))
    sections = byhand.cluster(frame).sections
    others = [s for s in sections if s.title.startswith("Another division")]
    assert len(others) == 2
    for section in others:
        asked = byhand.cluster(frame, k=int(section.title[-1]))
        sizes, titled = asked.study.sizes, {s.title: s for s in asked.sections}
        assert re.findall(r"(\d+) rows:", text_of(section)) == [*map(str, sizes)]
        assert section.parts[-1] == titled["Profiles"].parts[-1]


@pytest.mark.parametrize("k", [9, 15])
def test_an_asked_k_has_no_say_in_what_the_data_gives(k):
    X = default_rng(0).random((400, 6))
    assert f"the data gives {study(X).k}," in findings(study(X, k=k))


def test_new_rows_are_prepared_like_the_old_and_join_the_nearest_centroid():
    X, _ = GROUPS["three beside noise"]
    frame = pd.DataFrame(X, columns=["a", "b"])
    odd = pd.DataFrame({"b": [None, 0, None], "a": [20, 200, None]})
    result = byhand.cluster(frame, predict=pd.concat([frame, odd], ignore_index=True))
    new, old = result.predictions, result.rows
    assert new.cluster[:60].equals(old.cluster)
    assert new.cluster[60] == old.cluster[old.a.between(15, 25)].iloc[0]
    assert new.cluster[61] == old.cluster[old.a.idxmax()]
    assert new.flagged[60:62].tolist() == [
        "missing value filled in b",
        "outlier tamed in a",
    ]
    assert new.set_aside[62] == "no value in any feature"


def test_the_scores_are_the_reference_values():
    result = study(penguins()[0], k=3)
    assert result.sizes == [151, 127, 64]
    assert result.scores.wss[2] == pytest.approx(247.02, abs=0.01)
    assert result.summary()["wss"] == pytest.approx(157.82, abs=0.01)
    assert [result.scores.silhouette[k] for k in (2, 3)] == [0.543, 0.522]
    birds = byhand.cluster(BIRDS, k=3).summary()
    assert birds["sizes"] == [12, 12, 12] and round(birds["wss"], 4) == 26.0011


def test_slices_of_a_round_cloud_are_unstable():
    result = study(default_rng(0).normal(size=(300, 5)), k=6)
    assert findings(result).startswith("The rows divide into 6 unstable clusters")


def test_sampled_silhouettes_are_close_and_say_so(monkeypatch):
    monkeypatch.setattr(analysis, "SILHOUETTE_WORK", 2e6)
    result = study(around(lattice(2), 200)[0], k=4)
    exact = metrics.silhouette_samples(result.Z, result.labels)
    assert result.batches > 1 and 0 < np.abs(result.silhouettes - exact).max() < 0.1
    assert "seeded sample" in cluster_report.stability(result).body()


@pytest.mark.slow
@pytest.mark.parametrize(
    "columns",
    [
        {"x": [1.5, 2.5, 9]},
        {"x": [0] * 99 + [5, 7, 9]},
        {"town": ["Ayr", "Bath", "Cork"] * 5},
        {"x": [1, None, 3, 4], "y": [None, 2, 5, 1]},
    ],
)
def test_the_least_of_tables_gets_a_whole_report(columns):
    result = byhand.cluster(pd.DataFrame(columns))
    assert result.rows.cluster.notna().all() and result.study.k > 1
    assert not re.search(r"\bnan\b", " ".join(map(text_of, result.sections)))
