"""What must hold of `byhand.cluster` on every table."""

import re
from functools import cache

import numpy as np
import pandas as pd
import pytest
from numpy.random import default_rng
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import StandardScaler

import byhand
from byhand.study.clustering.fitting import STABLE
from byhand.study.clustering.k_criteria import SHARP
from byhand.study.clustering.searches import AGREEING
from byhand.study.report import cluster_report

from cluster_samples import around, findings, study, text_of, votes
from helpers import DATA


def drawn(seed):
    """Groups, near or far, with skew, ratings, gaps, outliers and a counter."""
    rng = default_rng(seed)
    k, n, d = rng.integers(1, 5), rng.integers(60, 160), rng.integers(2, 6)
    groups = np.sort(rng.integers(k, size=n))
    X = rng.normal(0, rng.uniform(1, 9), (k, d))[groups] + rng.normal(size=(n, d))
    X[:, 0] = [X[:, 0], np.exp(X[:, 0] / 3), (X[:, 0] / 3).round()][seed % 3]
    X[rng.integers(n, size=seed % 2), 1] = 800
    X[:, 1:][rng.random((n, d - 1)) < 0.03] = np.nan
    frame = pd.DataFrame(X).add_prefix("x")
    return frame.assign(**{"Sample Number": frame.groupby(groups).cumcount() + 1})


TABLES = {f"drawn {seed}": drawn(seed) for seed in range(8)} | {
    "penguins": pd.read_csv(DATA / "penguins.csv").iloc[::2],
    "votes": votes(),
}
every_table = pytest.mark.parametrize("name", TABLES)


@cache
def clustered(name, seed=0):
    return byhand.cluster(TABLES[name], seed=seed)


@every_table
def test_the_order_of_the_rows_changes_nothing(name):
    frame, before = TABLES[name], clustered(name)
    for other in (
        frame.sample(frac=1, random_state=0),
        frame.sort_values(frame.columns[2]),
    ):
        after = byhand.cluster(other)
        assert after.summary() == before.summary()
        assert after.rows.cluster.sort_index().equals(before.rows.cluster)


@pytest.mark.slow
def test_groups_are_called_separate_only_if_k_survives_seeds_and_resamples():
    called = 0
    for name, frame in TABLES.items():
        studies = [clustered(name, seed).study for seed in range(3)]
        if sure := {s.k for s in studies if s.separate}:
            studies.append(byhand.cluster(frame.sample(frac=0.9, random_state=0)).study)
            assert {s.k for s in studies} == sure and len(sure) == 1
            called += 1
    assert 3 <= called < len(TABLES)


@pytest.mark.parametrize("seed", range(6))
def test_an_asked_k_is_k_means_on_the_prepared_columns(seed):
    rng, k = default_rng(seed), 2 + seed
    X = rng.normal(size=(150, 3)) @ rng.normal(size=(3, 3)) * [1, 50, 0.01]
    result, Z = study(X, k=k), StandardScaler().fit_transform(X)
    assert np.allclose(result.Z, Z)
    means = pd.DataFrame(Z).groupby(result.labels).mean().to_numpy()
    assert np.array_equal(KMeans(k, init=means).fit(Z).labels_, result.labels)
    best = KMeans(k, n_init=10, random_state=0).fit(Z).inertia_
    assert result.summary()["wss"] <= 1.005 * best


@pytest.mark.parametrize(("n", "extreme"), [(100, 3), (400, 5), (1000, 8), (600, 10)])
@pytest.mark.parametrize(("apart", "scatter"), [(3, 0), (3, 9), (9, 0)])
def test_a_handful_of_extreme_rows_takes_no_cluster(n, extreme, apart, scatter):
    X, truth = around([[0, 0, 0], [apart] * 3], n // 2)
    X[:extreme, 0] += 60 * (1 + scatter * default_rng(1).random(extreme))
    result = study(X, k=2)
    assert adjusted_rand_score(truth[extreme:], result.labels[extreme:]) > 0.9
    assert np.flatnonzero(pd.notna(result.results()["flagged"])).tolist() == [
        *range(extreme)
    ]


def test_nor_does_a_handful_that_is_a_little_extreme_in_every_column():
    X, truth = around([[0] * 30, [5] * 2 + [0] * 28], 300)
    X[:5, 2:] = 4.5
    assert adjusted_rand_score(truth[5:], study(X, k=2).labels[5:]) > 0.9


@every_table
def test_every_row_with_any_feature_gets_a_cluster_and_its_gaps_a_flag(name):
    rows, features = clustered(name).rows, clustered(name).data.features
    assert rows.cluster.notna().equals(rows[features].notna().any(axis=1))
    rows = rows[rows.cluster.notna()].fillna({"flagged": ""})
    assert rows.flagged.str.contains("missing").equals(
        rows[features].isna().any(axis=1)
    )
    assert (
        rows.flagged[(rows[features] == 800).any(axis=1)].str.contains("outlier").all()
    )


def test_gaps_in_most_rows_spoil_no_group():
    X, truth = around(default_rng(1).normal(0, 3, (3, 20)), 40)
    X[default_rng(2).random(X.shape) < 0.1] = np.nan
    assert adjusted_rand_score(truth, study(X).labels) == 1


@every_table
def test_what_the_findings_say_of_k_agrees_with_the_evidence(name):
    result = clustered(name).study
    text, k, counts = findings(result), result.k, result.groups.counts
    opening = f"The rows form {k} separate" if result.separate else f"divide into {k} "
    assert opening in text and f"We take k = {k}," in text
    assert not result.separate or ", with gaps between them." in text
    assert not result.separate or counts.count(k) >= AGREEING * len(counts)
    assert ("with no gaps" in text) == (max(counts) == 1)
    if "best silhouette" in text:
        assert result.scores.silhouette[k] == max(result.scores.silhouette.values())
    elif "elbow" in text:
        before, after = -np.diff(np.log([result.scores.wss[k + i] for i in (-1, 0, 1)]))
        assert before > SHARP * after
        assert f"by {1 - np.exp(-before):.0%} from k = {k - 1} to {k}," in text
        assert f"by {1 - np.exp(-after):.0%} from {k} to {k + 1}." in text
    else:
        assert counts.count(k) > len(counts) / 2
    table = text_of(cluster_report.stability(result)).split("Overlap")[1].split()
    stable = [float(overlap) >= STABLE for overlap in table[2::3]]
    assert ("unstable clusters" in text) == (not any(stable))
    assert ("partly stable" in text) == (any(stable) and not all(stable))


@every_table
def test_what_the_findings_say_of_each_cluster_agrees_with_its_rows(name):
    rows = clustered(name).rows.dropna(subset="cluster")
    said = re.split(r"Cluster \d+, ", findings(clustered(name).study))[1:]
    for c, text in enumerate(said, 1):
        ours, others = rows[rows.cluster == c], rows[rows.cluster != c]
        assert text.startswith(f"{len(ours)} rows")
        numbers = re.findall(r"(high|low) (\w+) \(median (\S+); others (\S+?)\)", text)
        shares = re.findall(r"(\w+) is (\w+) in (\d+)%", text)
        assert numbers or shares
        for side, column, *shown in numbers:
            medians = [ours[column].median(), others[column].median()]
            assert [float(s.replace(",", "")) for s in shown] == pytest.approx(
                medians, 0.01
            )
            assert (medians[0] > medians[1]) == (side == "high")
        for column, level, share in shares:
            assert f"{(ours[column].dropna() == level).mean():.0%}" == f"{share}%"


@pytest.mark.parametrize("seed", range(4))
def test_a_resample_that_lacks_a_group_does_not_vouch_for_it(seed):
    """Without one of its four rows, the last group is a handful."""
    centres = np.repeat([[0, 0, 0], [20, 0, 20], [0, 20, 20]], [60, 10, 4], axis=0)
    result = study(centres + default_rng(0).normal(size=centres.shape), seed=seed, k=3)
    assert result.support <= result.groups.counts.count(3)
    assert not result.separate
