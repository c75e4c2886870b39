"""byhand.KMeans and the silhouettes, against the notebooks and on hard inputs."""

import tracemalloc
from itertools import combinations, pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.random import default_rng
from sklearn import cluster, datasets, metrics
from threadpoolctl import threadpool_limits

from byhand import KMeans, silhouette_samples, silhouette_score, silhouette_scores
from byhand.estimators import silhouette
from byhand.estimators.tiles import F64, WIDTH, new_tile

import choosing_k
import kmeans
from helpers import BEST_WSS, T, column, penguins, seeds

X = kmeans.standardise(penguins()[0])
dimensions = st.sampled_from([1, 2, 3, 17, 70])


@given(
    seeds, st.integers(1, 40), dimensions, st.sampled_from([1, 3, 300]), st.booleans()
)
def test_an_array_start_gives_the_notebooks_result(seed, k, d, max_iter, wild):
    rng = default_rng(seed)
    points = rng.normal(size=(300, d))
    start = rng.normal(0, 5, (k, d)) if wild else points[:k]  # wild ones leave empties
    expected = kmeans.settle(points, start, max_iter=max_iter, tol=0)
    model = KMeans(k, init=start, max_iter=max_iter, tol=0).fit(points)
    assert np.array_equal(model.labels_, expected.labels)
    assert np.array_equal(model.predict(points), expected.labels)
    assert np.allclose(model.cluster_centers_, expected.centroids, rtol=0, atol=1e-12)
    assert model.inertia_ == pytest.approx(expected.wss) == -model.score(points)
    squares = kmeans.squared_distances(points, expected.centroids)
    assert np.allclose(model.transform(points) ** 2, squares)


@pytest.mark.parametrize("tol", [0, 1e-4, 1e-2])
def test_rounds_are_counted_as_in_scikit_learn(tol):
    ours, theirs = (
        c(4, init=X[:4], n_init=1, tol=tol).fit(X) for c in (KMeans, cluster.KMeans)
    )
    assert ours.n_iter_ == theirs.n_iter_ and np.array_equal(
        ours.labels_, theirs.labels_
    )


@given(seeds)
def test_a_weight_counts_as_so_many_copies(seed):
    weights = default_rng(seed).integers(0, 4, len(X))
    weighted = KMeans(3, init=X[:3], tol=0).fit(X, sample_weight=weights)
    repeated = KMeans(3, init=X[:3], tol=0).fit(X.repeat(weights, axis=0))
    assert np.allclose(weighted.cluster_centers_, repeated.cluster_centers_)
    assert weighted.inertia_ == pytest.approx(repeated.inertia_)
    assert np.array_equal(weighted.labels_, repeated.predict(X))


@given(seeds, dimensions, st.sampled_from([T, -1e15]))
def test_an_offset_in_any_column_changes_nothing(seed, d, offset):
    rng = default_rng(seed)
    near = rng.integers(0, 20, (120, d)).astype(float)
    far = near + offset * (np.arange(d) == rng.integers(d))
    a, b = (KMeans(4, random_state=0).fit(points) for points in (near, far))
    assert np.array_equal(a.labels_, b.labels_) and a.inertia_ == b.inertia_
    assert np.array_equal(b.predict(far), b.labels_)
    assert np.array_equal(
        silhouette_samples(near, a.labels_), silhouette_samples(far, a.labels_)
    )


def test_a_passing_outlier_leaves_no_trace_in_a_mean():
    points = column(0.1, 0.2, 0.3, 1e17, 1.2e17)
    model = KMeans(2, init=column(0.9e17, 1.3e17), tol=0).fit(points)
    assert model.cluster_centers_[0, 0] == pytest.approx(0.2, abs=1e-15)


def test_nor_do_several_beyond_the_digits_that_a_sum_keeps():
    points = column(0.1, 0.2, 0.3, np.pi * 1e60, np.e * 1e60, 1e60 * 10**0.5, 4e60)
    model = KMeans(2, init=column(2.5e60, 4.5e60), tol=0).fit(points)
    assert model.cluster_centers_[0, 0] == pytest.approx(0.2, abs=1e-15)


@pytest.mark.parametrize("spread", [5, 20, 60, 150])
@pytest.mark.parametrize(("n", "k"), [(1000, 40), (300, 5), (12_000, 10)])
def test_weights_of_wildly_different_sizes(spread, n, k):
    for seed in range(4):
        rng = default_rng(seed)
        points, weights = rng.normal(size=(n, 2)), np.exp(spread * rng.normal(size=n))
        model = KMeans(k, tol=0, random_state=seed).fit(points, sample_weight=weights)
        for c, centre in enumerate(model.cluster_centers_):
            inside = model.labels_ == c
            mean = np.average(points[inside], axis=0, weights=weights[inside])
            assert centre == pytest.approx(mean, abs=1e-12)
        # A centre on each of the heaviest points is a good answer, so do no worse.
        squares = kmeans.squared_distances(points, points[weights.argsort()[-k:]])
        assert model.inertia_ <= (1 + 1e-9) * weights @ squares.min(axis=1)


@pytest.mark.parametrize("max_iter", [1, 2, 5, 300])
def test_momentum_leaves_each_label_with_its_nearest_centre(max_iter):
    points = default_rng(0).normal(size=(5000, 6))
    model = KMeans(4, max_iter=max_iter, tol=0, random_state=0).fit(points)
    assert np.array_equal(model.labels_, kmeans.assign(points, model.cluster_centers_))
    means = kmeans.update(points, model.labels_, 4)
    assert np.allclose(model.cluster_centers_, means) == (model.n_iter_ < max_iter)
    assert model.n_iter_ <= min(max_iter, 299)


@pytest.mark.parametrize("method", ["predict", "transform", "score"])
@pytest.mark.parametrize("rows", [1, 100])
@pytest.mark.parametrize(
    ("bad", "cause"), [(np.nan, "NaN"), (-np.inf, "infinity"), (1e150, "Rescale")]
)
def test_new_rows_out_of_range_are_refused(method, rows, bad, cause):
    points = X[:rows].copy()
    points[-1, -1] = bad
    with pytest.raises(ValueError, match=cause):
        getattr(KMeans(3, random_state=0).fit(X), method)(points)


@pytest.mark.parametrize("weight", [0, 1e-200, 1])
@pytest.mark.parametrize(("bad", "cause"), [(np.nan, "NaN"), (1e150, "Rescale")])
def test_a_bad_row_is_refused_whatever_its_weight(weight, bad, cause):
    model = KMeans(2)
    with pytest.raises(ValueError, match=cause):
        model.fit(column(0, 1, 2, bad), sample_weight=[1, 1, 1, weight])
    assert not hasattr(model, "cluster_centers_")


def test_empty_clusters_are_refilled():
    points = column(0, 0, 0, 5, 9)
    assert {
        KMeans(3, init=np.array(s)).fit(points).inertia_
        for s in combinations(points, 3)
    } == {0}
    assert KMeans(3, init="random", random_state=0).fit(points).inertia_ == 0
    model = KMeans(3, init=column(11, 4, 6)).fit(column(4, 5, 10, 10))
    assert (model.inertia_, len(set(model.labels_))) == (0, 3)


@pytest.mark.parametrize("scale", [1e-5, 2.0**-300, 2.0**300])
def test_units_change_no_label(scale):
    a, b = (KMeans(3, init=points[:3]).fit(points) for points in (X, X * scale))
    assert np.array_equal(a.labels_, b.labels_)


def test_small_integers_do_not_wrap():
    digits = datasets.load_digits().data[:300] * 15
    a, b = (KMeans(5, random_state=0).fit(digits.astype(t)) for t in ("uint8", float))
    assert np.array_equal(a.labels_, b.labels_)


def test_predict_follows_edited_centres():
    model = KMeans(3, random_state=0).fit(X)
    model.cluster_centers_ = model.cluster_centers_[::-1]
    assert np.array_equal(model.predict(X), 2 - model.labels_)


@pytest.mark.parametrize(
    ("points", "settings", "cause"),
    [
        (column(2, 2, 2, 8, 8), {"n_clusters": 3}, "only 2 distinct"),
        (
            column(0.1, 0.1, 0.1, 0.7),
            {"n_clusters": 3, "init": "random"},
            "only 2 distinct",
        ),
        (column(1, 2), {"n_clusters": 0}, "n_clusters"),
        (column(1, 2), {"n_clusters": 3}, "n_samples=2"),
        (column(1, np.nan), {"n_clusters": 1}, "NaN"),
        (column(1, 1e200), {"n_clusters": 1}, "Rescale"),
        (column(0, 1e-200), {"n_clusters": 2}, "Rescale"),
        (column(1, 2), {"n_clusters": 2, "init": [[1]]}, "shape of init"),
    ],
)
def test_impossible_requests_name_the_cause(points, settings, cause):
    with pytest.raises(ValueError, match=cause):
        KMeans(**settings).fit(points)


@pytest.mark.parametrize("seed", range(10))
def test_defaults_reach_the_best_wss_and_the_elbow_never_rises(seed):
    wss = [KMeans(k, random_state=seed).fit(X).inertia_ for k in range(1, 8)]
    assert wss == pytest.approx(BEST_WSS, rel=0.005)
    flowers = datasets.load_iris().data
    wss = [KMeans(k, random_state=seed).fit(flowers).inertia_ for k in range(1, 11)]
    assert all(b < a for a, b in pairwise(wss))


@pytest.mark.parametrize("init", ["k-means++", "random"])
@pytest.mark.parametrize("seed", range(5))
def test_defaults_find_every_one_of_many_clusters(seed, init):
    rng = default_rng(seed)
    centres = 6 * np.indices((7, 7)).reshape(2, -1).T + rng.uniform(-0.5, 0.5, (49, 2))
    points = centres.repeat(60, axis=0) + rng.normal(size=(49 * 60, 2))
    found = KMeans(49, init=init, random_state=seed).fit(points).cluster_centers_
    assert len(set(kmeans.assign(found, centres))) == 49


@given(seeds, dimensions, st.integers(2, 30))
def test_silhouettes_equal_the_notebooks(seed, d, k):
    rng = default_rng(seed)
    points = rng.integers(0, 4, (70, d))
    labelings = [rng.integers(0, count, 70) for count in (2, k, 3)]
    expected = [choosing_k.silhouettes(points, labels) for labels in labelings]
    assert np.allclose(
        silhouette_samples(points, labelings[1].astype(str)), expected[1]
    )
    assert np.allclose(silhouette_scores(points, labelings), np.mean(expected, axis=1))


def test_wide_silhouettes_of_tight_groups_far_apart():
    rng = default_rng(0)
    labels = rng.integers(0, 6, 200)
    points = rng.normal(size=(200, 64)) + (labels // 2 * T + labels % 2)[:, None]
    expected = choosing_k.silhouettes(points, labels)
    assert np.allclose(silhouette_samples(points, labels), expected, rtol=0, atol=1e-12)


def test_silhouette_reference_values():
    assert silhouette_samples(column(0, 2, 10), [0, 0, 1]).tolist() == [0.8, 0.75, 0]
    assert silhouette_score(T + column(0, 1, 10, 11), [0, 0, 1, 1]) == pytest.approx(
        0.8997, abs=1e-4
    )
    options = {"metric": "manhattan", "sample_size": 99, "random_state": 1}
    expected = metrics.silhouette_score(X, X[:, 0] > 0, **options)
    assert silhouette_score(X, X[:, 0] > 0, **options) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        ([0, 0, 0], "Number of labels"),
        ([0, 1], "inconsistent"),
        ([0, 0, np.nan], "NaN"),
    ],
)
def test_silhouettes_refuse_bad_labels(labels, cause):
    with pytest.raises(ValueError, match=cause):
        silhouette_score(column(0, 1, 2), labels)


def peak_bytes(function, *arguments):
    tracemalloc.start()
    function(*arguments)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def test_silhouettes_build_no_square_matrix():
    n = 4000
    # The measure must be able to see such a matrix, were the kernels given one.
    assert peak_bytes(new_tile, n * n // WIDTH, F64) >= 8 * n * n
    points = default_rng(0).normal(size=(n, 2))
    silhouette_score(points[:9], [0, 1, 2] * 3)
    assert peak_bytes(silhouette_score, points, points[:, 0] > 0) < n * n / 8


@pytest.mark.parametrize("most_sums", [2**22, 20_000, 1])
def test_silhouettes_of_many_blocks_and_bands(monkeypatch, most_sums):
    monkeypatch.setattr(silhouette, "MOST_SUMS", most_sums)
    rng = default_rng(0)
    points, labels = rng.normal(size=(1003, 150)), rng.integers(0, 40, 1003)
    expected = metrics.silhouette_samples(points, labels)
    assert np.allclose(silhouette_samples(points, labels), expected, rtol=0, atol=1e-12)


@given(seeds, dimensions, st.integers(2, 40), st.integers(-25, 25), st.integers(0, 9))
def test_the_prefilter_never_changes_a_label(seed, d, k, size, closeness):
    """Points near the border of two centres, at sizes in and out of float32's range."""
    rng = default_rng(seed)
    centres = rng.normal(size=(k, d)) * 10.0 ** (size + rng.integers(0, 3, (k, 1)))
    model = KMeans(k, init=centres).fit(centres)
    model.cluster_centers_ = centres = centres * 1.5
    points = centres[rng.integers(k, size=(2, 200))].mean(axis=0)
    points *= 1 + rng.normal(size=points.shape) * 10.0**-closeness
    assert np.array_equal(model.predict(points), kmeans.assign(points, centres))


@pytest.mark.parametrize("seed", range(5))
def test_a_coreset_misses_no_tiny_remote_cluster(seed):
    rng = default_rng(seed)
    centres = np.array([[0, 0], [30, 0], [900, 0], [0, 900], [-900, 0]])
    sizes = [50_000, 50_000, 3, 3, 3]
    points = centres.repeat(sizes, axis=0) + rng.normal(size=(sum(sizes), 2))
    labels = KMeans(5, random_state=seed).fit_predict(points)
    assert sorted(np.bincount(labels)) == sorted(sizes)


@pytest.mark.parametrize("k", [1, 4, 40])
def test_as_many_clusters_as_distinct_points_among_many_duplicates(k):
    points = column(*[0.1] * 60_000, *range(1, k))
    assert KMeans(k, random_state=0).fit(points).inertia_ < 1e-20
    with pytest.raises(ValueError, match=f"only {k} distinct"):
        KMeans(k + 1, random_state=0).fit(points)


@pytest.mark.parametrize(
    ("scale", "weight"), [(1, 1e306), (1e130, 1e60), (1e-30, 1e-300)]
)
def test_equal_weights_of_any_size_change_no_label(scale, weight):
    model = KMeans(np.uint8(3), random_state=0)
    expected = model.fit(X * scale).labels_
    assert np.array_equal(
        model.fit(X * scale, sample_weight=np.full(len(X), weight)).labels_, expected
    )


@pytest.mark.parametrize(
    ("values", "shape", "k"), [(2, (5000, 12), 8), (5, (30_000, 4), 7)]
)
@pytest.mark.slow
def test_flags_and_ratings_come_near_ten_starts(values, shape, k):
    points = default_rng(0).integers(values, size=shape).astype(float)
    with threadpool_limits(1):  # OpenMP's threads would spin while other tests run
        theirs = cluster.KMeans(k, n_init=10, random_state=1).fit(points).inertia_
    ours = [KMeans(k, random_state=seed).fit(points).inertia_ for seed in range(20)]
    assert np.mean(ours) < 1.005 * theirs


def test_inertia_takes_the_lightest_weights_as_given():
    model = KMeans(2).fit([[0], [10], [11]], sample_weight=[1e200, 1, 1])
    assert model.inertia_ == 0.5
