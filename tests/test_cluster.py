"""The clusters of a user's table, through `byhand.cluster`."""

import re

import numpy as np
import pandas as pd
import pytest
from numpy.random import default_rng
from sklearn import metrics
from sklearn.preprocessing import StandardScaler

import byhand
from byhand.errors import UserError
from byhand.study import cluster_report, clustering
from byhand.study.clustering import k_criteria as judges

import choosing_k
from helpers import ROOT, penguins
from samples import BIRDS

PENGUINS = ROOT / "data" / "penguins.csv"


def study(X, **settings):
    return byhand.cluster(pd.DataFrame(X).add_prefix("x"), **settings).study


def findings(result):
    return re.sub("<[^>]*>", "", cluster_report.findings(result).body())


def coin(n=600):
    rng = default_rng(0)
    return rng, pd.DataFrame({"x": rng.normal(size=n), "y": rng.integers(0, 2, n)})


def around(centres, sizes, noise=0):
    rng, centres = default_rng(0), np.pad(centres, ((0, 0), (0, noise)))
    labels = rng.permutation(np.repeat(np.arange(len(centres)), sizes))
    return centres[labels] + rng.normal(size=(len(labels), centres.shape[1])), labels


def lattice(side):
    return 9 * np.indices([side, side]).reshape(2, -1).T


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
    "a near pair": around([[0, 0], [8, 0], [90, 70], [-80, 60]], 50),
    "forty rows": around(lattice(2), 10),
    "eight rows": around([[0, 0], [30, 30]], 4),
}


@pytest.mark.parametrize(("n", "d"), [(200, 1), (300, 2), (150, 25)])
@pytest.mark.parametrize("kind", CLOUDS)
def test_one_cloud_is_divided_but_not_called_separate(kind, n, d):
    result = study(CLOUDS[kind](default_rng(0), n, d))
    assert result.k > 1 and not result.separate and result.group_count == 1


@pytest.mark.parametrize("kind", GROUPS)
def test_groups_are_counted_and_are_the_clusters(kind):
    X, truth = GROUPS[kind]
    result = study(X)
    assert result.separate and metrics.adjusted_rand_score(truth, result.labels) == 1
    assert np.array_equal(result.model.predict(result.Z), result.labels)


def test_copied_rows_make_no_groups():
    X, _ = around([[0, 0], [12, 12]], 50)
    assert study(np.tile(X, (3, 1))).sizes == [150, 150]
    assert not study(np.tile(X[X[:, 0] < 6], (5, 1))).separate


def test_a_short_wide_table_keeps_its_rows():
    assert len(study(default_rng(0).normal(size=(12, 300))).Z) >= 11


def test_an_asked_k_is_judged_on_its_own_borders():
    X, _ = around([[0, 0], [10, 10], [40, 40]], 60)
    assert [study(X, k=k).separate for k in (1, 2, 3, 4)] == [False, True, True, False]
    assert findings(study(X, k=4)).lstrip().startswith("The 4 clusters are overlapping")


def test_scores_stay_in_standardised_units_after_whitening():
    X, truth = GROUPS["three beside noise"]
    result, Z = study(X), StandardScaler().fit_transform(X)
    assert result.whitening is not None and result.stability.min() > 0.95
    assert result.wss == pytest.approx(
        sum(20 * Z[truth == c].var(0).sum() for c in range(3))
    )
    assert result.silhouettes == pytest.approx(metrics.silhouette_samples(Z, truth))
    assert np.mean(result.steps[-1].labels == result.labels) > 0.95


@pytest.mark.parametrize("wild", [[100, 4], [28, 28], [5, -999]])
def test_a_wild_row_is_named_and_makes_no_cluster(wild):
    X, _ = around([[0, 0], [12, 0], [6, 10]], 20)
    result = study(np.vstack([X, wild]))
    assert result.separate and sorted(result.sizes)[:2] == [20, 20] and result.k == 3
    assert re.search(r"row 60, column 'x[01]': '(100|28|-999)", findings(result))


def test_the_findings_say_what_the_clusters_are():
    birds = pd.read_csv(PENGUINS)
    birds.index = birds.species + birds.index.astype(str)
    result = byhand.cluster(birds)
    assert result.data.left_out["year"] == "a year" and result.study.sizes == [219, 123]
    text = " ".join(findings(result.study).split())
    assert text.startswith("The 2 clusters are separate groups")
    assert "123 rows: high flipper_length_mm (217.2; overall 200.9)" in text
    assert re.search(
        r"100% have species Gentoo. Typical: Gentoo\d+, Gentoo\d+ and", text
    )
    tables = cluster_report.portraits.crosstabs(result.study)
    assert [table.name for table in tables if table.significant] == [
        "species",
        "island",
    ]
    assert tables[0].counts.tolist() == [[151, 0, 68], [0, 123, 0]]


def test_the_gap_is_the_chapters():
    X = StandardScaler().fit_transform(penguins()[0])
    assert np.array_equal(
        judges.structureless(X, default_rng(0)),
        choosing_k.structureless(X, default_rng(0)),
    )
    result = study(X, k=3)
    assert result.wss == pytest.approx(157.82, abs=0.01)
    ours, error = result.evidence.gap
    wss = {k: result.evidence.wss[k] for k in ours}
    gap, their_error = choosing_k.gap_statistic(X, wss, default_rng(0), 20)
    # The chapter restarts less often, so its references end a little looser.
    assert ours == pytest.approx(gap, abs=0.08)
    assert error == pytest.approx(their_error, rel=0.6)
    assert result.evidence.by_gap() == choosing_k.gap_choice(gap, their_error) == 3
    for gaps in default_rng(0).random((20, 4)).cumsum(axis=1):
        curves = dict(enumerate(gaps, 1)), dict.fromkeys(range(1, 5), 0.3)
        assert judges.gap_choice(*curves) == choosing_k.gap_choice(*curves)


def test_slices_of_a_round_cloud_are_unstable():
    assert study(default_rng(0).normal(size=(300, 5)), k=6).stability.mean() < 0.75


def test_sampled_silhouettes_are_close_and_say_so(monkeypatch):
    monkeypatch.setattr(clustering, "SILHOUETTE_WORK", 2e7)
    result = study(around(lattice(2), 750)[0], k=4)
    exact = metrics.silhouette_samples(result.Z, result.labels)
    assert result.batches > 1 and 0 < np.abs(result.silhouettes - exact).max() < 0.1
    assert "seeded sample" in cluster_report.stability(result).body()


def test_elbow_and_gap_together_part_groups_that_overlap():
    rng, groups = default_rng(0), np.repeat([0, 1, 2], 70)
    X = (3.5 * groups + rng.normal(size=210))[:, None] + rng.normal(0, 0.5, (210, 3))
    assert study(X).choice == (3, "elbow and gap")


@pytest.mark.parametrize(
    ("name", "start", "unit"), [("weight_g", 1950, 6), ("Revenue", 1.5e9, 1e7)]
)
def test_a_measurement_of_the_size_of_a_date_is_kept(name, start, unit):
    rng, frame = coin()
    frame[name] = rng.normal(start + 10 * unit * frame.y, unit).round()
    labels = byhand.cluster(frame).study.labels
    assert metrics.adjusted_rand_score(frame.y, labels) == 1


def test_scattered_codes_make_no_clusters():
    X, truth = around([[0, 0], [12, 0], [6, 10]], 200)
    X = np.column_stack([X, default_rng(0).choice([101, 102, 205, 310, 420], 600)])
    assert metrics.adjusted_rand_score(truth, study(X).labels) == 1


def test_k_is_not_put_down_to_groups_that_the_verdict_denies():
    rng = default_rng(0)
    bars = np.column_stack([rng.uniform(0, 40, 600), rng.normal(0, 0.1, 600)])
    bars[300:, 1] += 2
    result = study(bars, standardise=False)
    assert result.choice == (2, "valleys")
    assert not result.separate and "number of groups" not in findings(result)


def test_cluster_takes_no_categories_and_calls_dates_dates():
    frame = BIRDS.assign(seen=pd.date_range("2024-01-01", periods=36).astype(str))
    assert byhand.cluster(frame).data.left_out["seen"] == "dates"
    with pytest.raises(UserError, match="cluster takes no categories"):
        byhand.cluster(frame, features=["species", "body_mass_g"])
