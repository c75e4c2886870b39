"""The statistics behind the reports on a user's table."""

import numpy as np
import pandas as pd
import pytest
from numpy.random import default_rng
from sklearn import metrics

from byhand.study import (
    classification,
    classify_report,
    cluster_report,
    clustering,
    judges,
)
from byhand.study.classification import Classification
from byhand.study.clustering import Clustering
from byhand.tables.selection import select
from byhand.tables.table import load_table

import knn
from samples import BIRDS, saved


@pytest.fixture
def study(tmp_path):
    def make(X, y=None, k=None, standardise=True, seed=0):
        frame = pd.DataFrame(X).add_prefix("x")
        frame = frame if y is None else frame.assign(y=y)
        data = select(
            load_table(saved(tmp_path, frame)), target=None if y is None else "y"
        )
        return (Clustering if y is None else Classification)(
            data, k, standardise, default_rng(seed)
        )

    return make


def blobs(k, d, n, rng):
    centres = (
        7 * rng.permutation(np.indices([4] * min(d, 3)).reshape(min(d, 3), -1).T)[:k]
    )
    labels = np.arange(n) % k
    return np.pad(centres, ((0, 0), (0, max(0, d - 3))))[labels] + rng.normal(
        size=(n, d)
    ), labels


NOISE = {
    "ratings": lambda rng, n, d: rng.integers(1, 6, (n, d)),
    "skewed": lambda rng, n, d: rng.lognormal(size=(n, d)),
    "uniform": lambda rng, n, d: rng.random((n, d)),
    "gaussian": lambda rng, n, d: rng.normal(size=(n, d)),
    "slanted": lambda rng, n, d: rng.normal(size=(n, d)) @ rng.normal(size=(d, d)),
}


@pytest.mark.parametrize(("n", "d"), [(200, 1), (300, 2), (150, 6)])
@pytest.mark.parametrize("kind", NOISE)
def test_noise_shows_no_clusters(study, kind, n, d):
    result = study(NOISE[kind](default_rng(0), n, d))
    assert result.summary()["sizes"] == [n]
    assert "shows no clusters" in cluster_report.findings(result).html()


@pytest.mark.parametrize(("k", "d"), [(2, 1), (3, 2), (5, 3), (4, 8)])
def test_blobs_are_counted_recovered_and_stable(study, k, d):
    X, truth = blobs(k, d, 300, default_rng(k))
    result = study(X, standardise=False)
    assert result.k == k and metrics.adjusted_rand_score(truth, result.labels) > 0.98
    assert result.stability.min() > 0.95
    assert np.mean(result.steps[-1].labels == result.labels) > 0.98


def test_slices_of_a_round_cloud_are_unstable(study):
    assert study(default_rng(0).normal(size=(300, 5)), k=6).stability.mean() < 0.75


def test_references_have_the_datas_shape():
    cloud = judges.featureless(99, np.array([5.0, 2, 1]), default_rng(0))
    assert np.allclose(
        np.linalg.svd(cloud - cloud.mean(axis=0), compute_uv=False), [5, 2, 1]
    )


def test_sampled_silhouettes_are_close_and_say_so(study, monkeypatch):
    X, _ = blobs(3, 2, 3000, default_rng(0))
    monkeypatch.setattr(clustering, "SILHOUETTE_WORK", 2e7)
    result = study(X, k=3)
    exact = metrics.silhouette_samples(result.Z, result.labels)
    assert result.batches > 1 and 0 < np.abs(result.silhouettes - exact).max() < 0.1
    assert "seeded sample" in cluster_report.stability(result).html()


def test_random_labels_score_at_chance_even_with_every_row_thrice(study):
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


def test_test_rows_have_no_say_in_k_or_in_the_scaling(study):
    rng = default_rng(0)
    X, y = rng.normal(size=(200, 3)), rng.integers(0, 3, 200)
    before = study(X, y)
    X[before.test, 0] *= 1000
    after = study(X, y)
    assert (
        np.array_equal(before.test, after.test)
        and before.validation == after.validation
    )


def test_validation_equals_the_notebooks_knn_scaled_in_each_fold(study):
    rng = default_rng(1)
    X, y = rng.normal(size=(120, 2)) * [1, 500], rng.integers(0, 2, 120)
    result, right = study(X, y), 0
    for train, held in result.folds(result.train):
        Z = X / X[train].std(axis=0)
        right += (
            knn.predict_each_k(Z[train], y[train], Z[held], range(1, 31))
            == y[held, None]
        ).sum(0)
    assert list(result.validation.values()) == pytest.approx(right / len(result.train))


def test_the_baseline_is_the_majority_class(study):
    y = ["common"] * 80 + ["rare"] * 20
    result = study(default_rng(0).normal(size=(100, 2)), y)
    assert result.summary()["baseline"] == 0.8
    assert result.confusion.sum(axis=1).tolist() == [20, 5]


def test_numeric_labels_go_by_value(study):
    result = study(BIRDS.iloc[:, 1:].to_numpy(), ["1", "1.0", "2"] * 12)
    assert result.summary()["classes"] == ["1", "2"]
    assert (result.part == classification.TEST).sum() == 9


def test_few_distinct_rows_are_pointed_out_with_the_kinder_score(study):
    X = default_rng(0).integers(0, 2, (400, 3))
    result = study(X, X.sum(axis=1) % 2)
    html = classify_report.findings(result).html()
    assert "only 8 different" in html and "gives 100.0%" in html


def test_two_far_groups_show_even_in_eight_rows(study):
    X = default_rng(0).normal(size=(8, 2)) + 30 * (np.arange(8) % 2)[:, None]
    assert study(X).sizes == [4, 4]
