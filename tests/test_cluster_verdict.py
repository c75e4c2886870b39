"""The k that `cluster` takes for many groups, and what its first finding says."""

import re

import numpy as np
import pandas as pd
import pytest
from numpy.random import default_rng
from sklearn.metrics import adjusted_rand_score

import byhand
from byhand.study.clustering.k_criteria import silhouette_peak
from byhand.study.clustering.searches import Search

from cluster_samples import around, findings, lattice, study
from helpers import DATA


def headline(result):
    return findings(result).split(". ")[0]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("groups", "step", "rows"), [(49, 5.2, 80), (42, 4.7, 60), (25, 4.6, 50)]
)
def test_many_touching_groups_are_counted(groups, step, rows):
    side = int(np.ceil(groups**0.5))
    X, truth = around(lattice(side, step)[:groups], rows)
    result = study(X)
    assert result.groups.usual.count == 1  # The valleys alone do not settle it.
    assert result.k == groups and adjusted_rand_score(truth, result.labels) > 0.9
    text = findings(result)
    assert "a clear peak in the silhouette" in text
    assert "Cluster 13," not in text and f"has all {groups}." in text


@pytest.mark.parametrize("columns", [1, 2, 3, 6])
@pytest.mark.parametrize("rows", [160, 1000])
def test_one_cloud_has_no_peak_at_many_clusters(rows, columns):
    rng = default_rng(0)
    shape = (rows, columns)
    for X in rng.random(shape), rng.normal(size=shape), rng.integers(1, 6, shape):
        assert silhouette_peak(X.astype(float), seed=0) is None


def test_separate_groups_are_called_so():
    X, _ = around([[0, 0], [12, 0], [6, 10]], 40)
    assert headline(study(X)) == (
        "The rows form 3 separate groups: stable clusters, with gaps between them"
    )


def test_the_halves_of_a_long_cloud_are_stable_and_have_no_gap():
    along = default_rng(0).uniform(0, 20, (300, 1))
    X = along + default_rng(1).normal(size=(300, 3))
    assert headline(study(X, k=2)) == (
        "The rows divide into 2 stable clusters, with no gaps between them"
    )


def test_clusters_of_whole_groups_have_gaps_between_them_and_inside_them():
    X, _ = around([[0, 0], [9, 9], [60, 60], [69, 69]], 50)
    text = findings(study(X, k=2))
    assert text.startswith("The rows divide into 2 stable clusters, with gaps between")
    assert "Gaps lie inside some of them too." in text


def test_the_one_cluster_that_a_gap_sets_apart_is_named():
    result = byhand.cluster(pd.read_csv(DATA / "penguins.csv"), k=3)
    gentoo = result.rows.cluster[result.rows.species == "Gentoo"].mode()[0]
    assert headline(result.study).endswith("with gaps between some of them")
    assert f"all around cluster {gentoo}, but not" in findings(result.study)


def test_a_large_cluster_is_not_apart_from_a_small_one_in_the_same_group():
    groups = np.repeat([0, 0, 1], [90, 10, 30])
    clusters = np.repeat([0, 1, 2], [90, 10, 30])
    search = Search(np.arange(130), np.zeros((130, 1)), groups)
    assert search.set_apart(clusters).tolist() == [2]


@pytest.mark.parametrize("rows", range(4, 11))
def test_no_claim_rests_on_a_handful_of_rows(rows):
    X = 50 * (np.arange(rows)[:, None] % 2) + default_rng(0).normal(size=(rows, 3))
    result = study(X)
    assert headline(result).endswith("which are too small to judge")
    assert not result.separate


def test_the_patterns_of_three_coin_flips_are_not_called_stable_clusters():
    flips = default_rng(0).choice(["yes", "no"], (300, 3))
    assert headline(study(flips)) == (
        "The 300 rows have only 8 different combinations of values, and each cluster "
        "is one of them"
    )


def test_copies_of_noise_make_no_peak_and_are_counted():
    result = study(default_rng(0).normal(size=(30, 3)).repeat(10, axis=0))
    assert result.k <= 8 and "clear peak" not in findings(result)
    assert "Among the 300 rows only 30 are different" in findings(result)


@pytest.mark.parametrize("apart", [0, 4, 5, 12])
def test_the_findings_do_not_count_resamples(apart):
    X, _ = around([[0, 0], [apart, apart]], 60)
    text = findings(study(X))
    assert "resample" in text and not re.search(r"\d resamples", text)
