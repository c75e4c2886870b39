"""The functions in the cells of kmeans.ipynb, choosing_k.ipynb and gap.ipynb."""

from itertools import combinations, pairwise

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from numpy.random import default_rng
from sklearn import cluster, datasets, metrics

import choosing_k
import gap
import kmeans
from helpers import BEST_WSS, T, column, penguins, seeds

MEASURED, SPECIES = penguins()
X = kmeans.standardise(MEASURED)


def test_penguins_at_three_clusters():
    fit = kmeans.kmeans(X, 3, default_rng(0))
    assert np.bincount(fit.labels).tolist() == [151, 127, 64]
    assert (kmeans.commonest(fit.labels, SPECIES) == SPECIES).sum() == 327
    assert metrics.adjusted_rand_score(SPECIES, fit.labels) == pytest.approx(
        0.887, abs=5e-4
    )
    millimetres = kmeans.update(MEASURED, fit.labels, 3).round(1).tolist()
    assert millimetres == [[38.7, 189.6], [47.6, 217.0], [49.0, 195.7]]


def test_sweep_reaches_the_best_known_wss_and_silhouettes():
    fits = choosing_k.sweep(X, 7, default_rng(1), 30)
    assert [fit.wss for fit in fits.values()] == pytest.approx(BEST_WSS, rel=0.005)
    scores = [choosing_k.silhouettes(X, fits[k].labels).mean() for k in (2, 3, 4)]
    assert scores == pytest.approx([0.543, 0.522, 0.507], abs=5e-4)


def test_the_elbow_moves_with_the_range():
    curve = dict(enumerate([*BEST_WSS, 57.8, 52.6], start=1))
    assert choosing_k.elbow(curve) == 3
    assert choosing_k.elbow({k: curve[k] for k in range(1, 8)}) == 2


@given(seeds, st.integers(1, 9), st.integers(1, 9), st.integers(1, 12))
def test_broadcasting_gives_the_distances_of_the_two_loops(seed, n, m, d):
    rng = default_rng(seed)
    A, B = rng.normal(size=(n, d)), rng.normal(size=(m, d))
    expected = metrics.pairwise_distances(A, B, metric="sqeuclidean")
    assert np.allclose(kmeans.squared_distances_by_loops(A, B), expected)
    assert np.allclose(kmeans.squared_distances(A, B), expected)


@given(seeds, st.integers(1, 6), st.integers(1, 4))
def test_wss_never_rises_and_no_cluster_is_empty(seed, k, d):
    rng = default_rng(seed)
    points = rng.integers(0, 12, (40, d))
    run = list(kmeans.lloyd(points, rng.normal(5, 10, (k, d)), tol=0))
    assert all(b.wss <= a.wss + 1e-9 for a, b in pairwise(run))
    assert all(len(set(step.labels)) == k for step in run)


@given(seeds, st.integers(2, 5), st.integers(1, 6))
def test_agrees_with_scikit_learn_on_random_data(seed, k, d):
    points = default_rng(seed).normal(size=(80, d))
    run = list(kmeans.lloyd(points, points[:k], tol=0))
    # The two refill an empty cluster differently.
    assume(all(len(set(kmeans.assign(points, s.centroids))) == k for s in run))
    theirs = cluster.KMeans(k, init=points[:k], n_init=1, tol=0).fit(points)
    assert np.array_equal(run[-1].labels, theirs.labels_)
    assert np.allclose(run[-1].centroids, theirs.cluster_centers_)
    expected = metrics.silhouette_samples(points, theirs.labels_)
    assert np.allclose(
        choosing_k.silhouettes(points, theirs.labels_), expected, atol=1e-6
    )


def test_empty_clusters_are_refilled_from_any_start():
    points = column(0, 0, 0, 5, 9)
    assert {kmeans.settle(points, s).wss for s in combinations(points, 3)} == {0}
    fit = kmeans.settle(column(4, 5, 10, 10), column(11, 4, 6))
    assert (fit.wss, len(set(fit.labels))) == (0, 3)


def test_a_start_with_more_centroids_than_distinct_points_is_refused():
    with pytest.raises(ValueError, match="only 2 distinct"):
        kmeans.settle(column(2, 2, 8), column(1, 2, 3))


@given(seeds, st.integers(2, 6))
def test_an_update_that_moves_a_centroid_lowers_the_wss_strictly(seed, k):
    points = default_rng(seed).integers(0, 9, (30, 2))
    for before, step in pairwise(kmeans.lloyd(points, points[:k], tol=0)):
        if step.kind == "update" and not np.allclose(before.centroids, step.centroids):
            assert step.wss < before.wss


def test_a_wrong_assign_cannot_make_it_hang(monkeypatch):
    names = kmeans.fill_empty.__globals__
    monkeypatch.setitem(names, "assign", lambda points, _: [0] * len(points))
    with pytest.raises(ValueError, match="check assign"):
        kmeans.settle(X, X[:3])


def test_labels_are_nearest_after_an_early_stop():
    fit = kmeans.settle(X, X[:3], max_iter=1)
    assert np.array_equal(
        fit.labels, metrics.pairwise_distances_argmin(X, fit.centroids)
    )


@pytest.mark.parametrize("change", [lambda x: x * 1e-5, lambda x: x + T])
def test_units_and_offsets_change_no_label(change):
    expected = kmeans.settle(MEASURED, MEASURED[:3]).labels
    assert np.array_equal(
        kmeans.settle(change(MEASURED), change(MEASURED[:3])).labels, expected
    )


def test_small_integers_do_not_wrap():
    digits = datasets.load_digits().data[:200] * 15
    fits = [
        kmeans.kmeans(digits.astype(t), 4, default_rng(0)) for t in ("uint8", float)
    ]
    assert np.array_equal(fits[0].labels, fits[1].labels)


LABELS = np.arange(60) % 4
ON_PIXELS = {
    "squared_distances": lambda P: kmeans.squared_distances(P, P[:4]),
    "by_loops": lambda P: kmeans.squared_distances_by_loops(P, P[:4]),
    "assign": lambda P: kmeans.assign(P, P[:4]),
    "update": lambda P: kmeans.update(P, LABELS, 4),
    "wss": lambda P: kmeans.wss(P, LABELS, P[:4]),
    "fill_empty": lambda P: kmeans.fill_empty(P, P[[0, 0, 1]])[0],
    "plus_plus_start": lambda P: kmeans.plus_plus_start(P, 5, default_rng(0)),
    "settle": lambda P: kmeans.settle(P, P[:4]).centroids,
    "standardise": lambda P: kmeans.standardise(P),
    "silhouettes": lambda P: choosing_k.silhouettes(P, LABELS),
    "sweep": lambda P: choosing_k.sweep(P, 3, default_rng(0), 1)[3].wss,
}


@pytest.mark.parametrize("dtype", ["uint8", "int8", "int16"])
@pytest.mark.parametrize("name", ON_PIXELS)
def test_each_function_is_right_on_small_types(name, dtype):
    pixels = default_rng(0).integers(0, 256, (60, 3)).astype(dtype)
    call = ON_PIXELS[name]
    assert np.array_equal(call(pixels), call(pixels.astype(float)))


@pytest.mark.parametrize(
    ("points", "k", "cause"),
    [
        (column(2, 2, 2, 8, 8), 3, "only 2 distinct"),
        (column(1, 2), 0, "k=0"),
        (column(1, 2), 3, "k=3"),
        (column(1, 2), 1.5, "whole number"),
        (column(1, np.nan), 1, "NaN"),
        ([1, 2, 3], 1, "one row per point"),
    ],
)
def test_impossible_requests_name_the_cause(points, k, cause):
    with pytest.raises(ValueError, match=cause):
        kmeans.kmeans(points, k, default_rng(0))


def test_silhouettes_of_a_singleton_and_far_from_zero():
    assert choosing_k.silhouettes(column(0, 2, 10), [0, 0, 1]).tolist() == [
        0.8,
        0.75,
        0,
    ]
    far = choosing_k.silhouettes(T + column(0, 1, 10, 11), [0, 0, 1, 1])
    assert far.mean() == pytest.approx(0.8997, abs=1e-4)


@pytest.mark.parametrize("seed", range(20))
def test_the_elbow_never_rises_even_from_single_starts(seed):
    fits = choosing_k.sweep(datasets.load_iris().data, 10, default_rng(seed), 1)
    assert all(b.wss < a.wss for a, b in pairwise(fits.values()))


@pytest.mark.parametrize("groups", [1, 3])
def test_gap_statistic_counts_blobs(groups):
    rng = default_rng(0)
    centres = np.array([[0, 0], [9, 0], [0, 9]])[:groups]
    points = rng.normal(size=(150, 2)) + centres[np.arange(150) % groups]
    wss = {k: fit.wss for k, fit in choosing_k.sweep(points, 5, rng, 5).items()}
    assert gap.gap_choice(*gap.gap_statistic(points, wss, rng, 10)) == groups
