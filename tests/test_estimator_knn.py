"""byhand.KNeighborsClassifier, against the notebook and on hard inputs."""

import zlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.random import RandomState, default_rng
from sklearn import datasets, neighbors

from byhand import KNeighborsClassifier, accuracy_by_k, leave_one_out_accuracy_by_k
from byhand.estimators.neighbours.index import Index

import knn
from helpers import NEAREST_CLASS_CURVE, T, column, seeds

dimensions = st.sampled_from([1, 2, 5, 13, 40])
weights = st.sampled_from(["uniform", "distance"])
metrics = st.sampled_from(["euclidean", "manhattan"])


prepare = Index.prepare


@pytest.fixture(autouse=True, scope="module")
def every_stage():
    """Tables this small never repay an index, so let the data draw a stage for each."""

    def any_stage(index, queries):
        if len(index.X) > 1000:
            return prepare(index, queries)
        stages = index.as_given, index.merged, index.tree
        return stages[(zlib.crc32(index.X) + queries) % 3]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Index, "prepare", any_stage)
        yield


def ratings(seed, d, n=150):
    """Training set and queries that are full of ties and duplicates."""
    rng = default_rng(seed)
    X = rng.integers(1, 6 if d < 9 else 3, (n + 37, d))
    return X[:n], rng.integers(0, 3, n), X[n:], rng


@given(seeds, dimensions, st.integers(1, 150), st.booleans())
def test_predictions_equal_the_notebooks(seed, d, k, ties):
    X, y, queries, rng = ratings(seed, d)
    X = X if ties else X + rng.normal(size=X.shape)
    model = KNeighborsClassifier(k).fit(X, y)
    expected = knn.knn_predict(X, y, queries, k)
    assert np.array_equal(model.predict(queries), expected)
    assert np.array_equal(model.predict_proba(queries).argmax(axis=1), expected)


@given(seeds, dimensions, st.integers(1, 20), weights, metrics)
def test_agrees_with_scikit_learn_where_nothing_ties(seed, d, k, weight, metric):
    rng = default_rng(seed)
    X, y, queries = (
        rng.normal(size=(400, d)),
        rng.integers(0, 3, 400),
        rng.normal(size=(30, d)),
    )
    queries[0] = X[0]
    ours = KNeighborsClassifier(k, weights=weight, metric=metric).fit(X, y)
    theirs = neighbors.KNeighborsClassifier(
        k, weights=weight, metric=metric, algorithm="kd_tree"
    )
    assert np.allclose(
        ours.predict_proba(queries), theirs.fit(X, y).predict_proba(queries)
    )
    for a, b in zip(ours.kneighbors(), theirs.kneighbors(), strict=True):
        assert np.allclose(a, b)


@given(seeds, dimensions, st.integers(1, 12), weights, metrics)
def test_order_batch_names_and_offsets_change_nothing(seed, d, k, weight, metric):
    X, y, queries, rng = ratings(seed, d)
    model = KNeighborsClassifier(k, weights=weight, metric=metric)
    expected, shares = model.fit(X, y).predict(queries), model.predict_proba(queries)
    assert model.predict(queries[5:6]) == expected[5]
    rows, columns, offset = (
        rng.permutation(len(X)),
        rng.permutation(d),
        T * rng.integers(0, 2, d),
    )
    model.fit(X[rows][:, columns] + offset, y[rows])
    assert np.array_equal(model.predict_proba(queries[:, columns] + offset), shares)
    assert np.array_equal(2 - model.fit(X, 2 - y).predict(queries), expected)


@given(seeds, dimensions, st.integers(1, 149), st.sampled_from([1, 1e-30, 1e30]))
def test_kneighbors_is_a_stable_sort_at_any_scale(seed, d, k, scale):
    X, y, queries, rng = ratings(seed, d)
    # Two far groups, and a wild query, leave float32 with no digits to prefilter by.
    X, queries = (
        (A + T * rng.integers(0, 2, (len(A), 1))) * scale for A in (X, queries)
    )
    queries[0] *= 1e60
    model = KNeighborsClassifier(k).fit(X, y)
    others = knn.squared_distances(X, X) + np.diag(np.full(len(X), np.inf))
    for asked, squares in (queries, knn.squared_distances(queries, X)), (None, others):
        distances, rows = model.kneighbors(asked)
        assert np.array_equal(rows, squares.argsort(axis=1, kind="stable")[:, :k])
        assert np.array_equal(distances, np.sqrt(np.sort(squares)[:, :k]))


@settings(max_examples=20)  # each makes 46 fits
@given(seeds, dimensions, weights, metrics)
def test_accuracy_by_k_equals_separate_fits(seed, d, weight, metric):
    X, y, queries, _ = ratings(seed, d, n=40)
    ks, options = [7, 1, 2, 39, 2], {"weights": weight, "metric": metric}
    models = [KNeighborsClassifier(k, **options).fit(X, y) for k in ks]
    expected = [model.score(queries, y[:37]) for model in models]
    assert accuracy_by_k(X, y, queries, y[:37], ks, **options).tolist() == expected
    folds = [(np.delete(X, i, 0), np.delete(y, i), X[[i]], y[[i]]) for i in range(40)]
    expected = np.mean([accuracy_by_k(*fold, ks, **options) for fold in folds], axis=0)
    assert np.allclose(leave_one_out_accuracy_by_k(X, y, ks, **options), expected)


def test_wiggly_boundary_under_either_naming():
    (X, y), (queries, truth) = (
        knn.wiggly(100, RandomState(42)),
        knn.wiggly(100, RandomState(123)),
    )
    for a, b in (y, truth), (1 - y, 1 - truth):
        assert 100 * accuracy_by_k(X, a, queries, b, range(1, 31)) == pytest.approx(
            NEAREST_CLASS_CURVE
        )
    assert 100 * leave_one_out_accuracy_by_k(X, y, range(1, 8)) == pytest.approx(
        [92, 92, 93, 93, 91, 92, 89]
    )


def test_names_decide_only_when_nothing_else_can():
    model = KNeighborsClassifier(1)
    assert model.fit(column(-1, 1, 50), list("abb")).predict([[0]]) == "b"
    assert model.fit(column(-1, 1, -50, 50), list("baba")).predict([[0]]) == "a"


def test_large_offsets_small_integers_and_a_shuffled_index():
    X = T + column(0, 3, 10, 14)
    assert KNeighborsClassifier(1).fit(X, list("abcd")).predict(
        X + 0.5
    ).tolist() == list("abcd")
    digits, y = datasets.load_digits(return_X_y=True, as_frame=True)
    small = (digits * 15).astype("uint8").sample(frac=1, random_state=0)
    assert (
        KNeighborsClassifier(1).fit(small, y[small.index]).score(small, y[small.index])
        == 1
    )


def test_a_flat_query_is_never_read_as_one_query_per_feature():
    model = KNeighborsClassifier(1).fit([[0, 0], [9, 9]], [3, 4])
    assert model.predict([[8, 8]]).tolist() == [4]
    with pytest.raises(ValueError, match="Reshape your data"):
        model.predict([8, 8])


def test_duplicates_are_searched_once():
    X, y, queries, _ = ratings(0, 2, n=100_000)
    model = KNeighborsClassifier().fit(X, y)
    assert len(model._index.prepare(100)[1].ids) == 25 * 3
    assert np.array_equal(
        model.predict(queries[:5]), knn.knn_predict(X, y, queries[:5], 5)
    )


def test_the_training_set_is_copied():
    X = column(0, 10)
    model = KNeighborsClassifier(1).fit(X, [0, 1])
    X[:] = 5
    assert model.kneighbors()[0].tolist() == [[10], [10]]


@pytest.mark.parametrize(
    ("k", "query", "cause"),
    [(0, [[0]], "n_neighbors"), (3, [[0]], "1 to 2"), (1, [[np.nan]], "NaN")],
)
def test_impossible_requests_name_the_cause(k, query, cause):
    with pytest.raises(ValueError, match=cause):
        KNeighborsClassifier(k).fit(column(0, 1), [0, 1]).predict(query)


@given(seeds, dimensions, st.sampled_from([1, 4, 40, 300, 600]))
def test_rows_of_wildly_different_sizes_and_long_lists(seed, d, k):
    rng = default_rng(seed)
    X = rng.normal(size=(620, d)) * 10.0 ** rng.integers(-40, 40, (620, 1))
    y = rng.integers(0, 3, 600)
    predictions = KNeighborsClassifier(k).fit(X[:600], y).predict(X[600:])
    assert np.array_equal(predictions, knn.knn_predict(X[:600], y, X[600:], k))


@pytest.mark.parametrize("scale", [1, 0.25, 1000])
@pytest.mark.parametrize("classes", [3, 2000])
def test_more_ties_than_a_list_of_candidates_holds(scale, classes):
    rng = default_rng(0)
    X = scale * np.eye(40)[rng.integers(40, size=(3020, 3))].reshape(3020, -1)
    X[:10], y = 0, rng.integers(classes, size=3000)  # as far from one row as from all
    queries, X = X[:20], X[20:]
    model = KNeighborsClassifier().fit(X, y)
    assert np.array_equal(model.predict(queries), knn.knn_predict(X, y, queries, 5))
    rows = knn.squared_distances(queries, X).argsort(axis=1, kind="stable")[:, :5]
    assert np.array_equal(model.kneighbors(queries)[1], rows)


@given(seeds, st.sampled_from([16, 40, 500]), st.integers(0, 8), st.integers(-22, 18))
def test_the_prefilter_loses_no_neighbour(seed, d, apart, size):
    rng = default_rng(seed)
    groups = rng.normal(size=(4, d))[rng.integers(4, size=320)] * 10.0**apart
    X = (groups + rng.normal(size=groups.shape)) * 10.0**size
    model = KNeighborsClassifier(3).fit(X[20:], [0] * 300)
    rows = knn.squared_distances(X[:20], X[20:]).argsort(axis=1)[:, :3]
    assert np.array_equal(model.kneighbors(X[:20])[1], rows)


def test_the_tree_is_chosen_by_how_the_points_lie():
    rng = default_rng(0)
    plane = rng.random((20_000, 2)) @ rng.normal(size=(2, 14))
    models = [
        KNeighborsClassifier().fit(X, [0] * len(X))
        for X in (plane, rng.normal(size=plane.shape))
    ]
    finders = [type(model._index.prepare(5000)[1]).__name__ for model in models]
    assert finders == ["KDTree", "BruteForce"]


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
def test_the_index_waits_until_queries_repay_it_and_changes_no_answer(metric):
    X = default_rng(0).normal(size=(70_000, 3)).round(1)  # a tree of three levels
    model = KNeighborsClassifier(40, metric=metric).fit(X, X[:, 0] > 0)
    stages, answers = [], []
    for count in 20, 60, 3000:
        answers.append([found[:20] for found in model.kneighbors(X[:count])])
        stages.append({"merged", "tree"} & set(vars(model._index)))
    assert stages == [set(), {"merged"}, {"merged", "tree"}]
    assert all(np.array_equal(answer, answers[0]) for answer in answers)
    gaps = np.abs(X[:20, None] - X) ** (2 if metric == "euclidean" else 1)
    assert np.array_equal(
        answers[0][1], gaps.sum(axis=2).argsort(kind="stable")[:, :40]
    )


@pytest.mark.parametrize(
    ("n", "d", "outlier", "kept"),
    [
        (1024, 20, 1, True),
        (5001, 40, 1, True),
        (2500, 300, 1e9, True),
        (1999, 20, 1e20, False),
    ],
)
def test_one_query_after_another_keeps_tiles_and_changes_no_answer(n, d, outlier, kept):
    X, y, queries, _ = ratings(n, d, n)
    X = np.vstack([X, outlier * X[:1]]).astype(float)
    model = KNeighborsClassifier(3).fit(X, [*y, 0])
    rows = knn.squared_distances(queries, X).argsort(axis=1, kind="stable")[:, :3]
    for query, expected in zip(queries, rows, strict=True):
        assert np.array_equal(model.kneighbors([query])[1], [expected])
    assert np.array_equal(model.kneighbors(queries)[1], rows)
    stages = model._index.as_given, model._index.merged
    assert any(len(brute.rows.tiles) for _, brute in stages) == kept


@pytest.mark.parametrize("labels", [[0, 1, 3], [-1, 0, 2], [1, 2], [*range(128)]])
def test_whole_labels_need_not_count_from_zero(labels):
    y = np.array(labels, np.int8)
    model = KNeighborsClassifier(1).fit(column(*labels), y)
    y[:] = 0
    assert model.predict(column(*labels)).tolist() == labels


def test_a_failed_fit_leaves_the_model_as_it_was():
    model = KNeighborsClassifier(1).fit(column(0, 10), ["a", "b"])
    with pytest.raises(ValueError, match="NaN"):
        model.fit(column(0, np.nan), ["c", "d"])
    assert model.predict([[9]]).tolist() == ["b"]


def test_a_tie_that_only_the_farthest_point_breaks():
    line = np.arange(20_001)
    model = KNeighborsClassifier(2).fit(line[:, None], 1 - line % 2)
    assert model.predict([[9_999.5]]).tolist() == [1]
