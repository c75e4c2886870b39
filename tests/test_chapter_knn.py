"""The functions in the cells of knn.ipynb, iris.ipynb and peeking.ipynb."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.random import RandomState, default_rng
from scipy.stats import binomtest
from sklearn import datasets, metrics
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import iris
import knn
import peeking
from helpers import DATA, NEAREST_CLASS_CURVE, T, column, seeds

TRAIN, TEST = knn.wiggly(100, RandomState(42)), knn.wiggly(100, RandomState(123))
FLOWERS, SPECIES = datasets.load_iris(return_X_y=True, as_frame=True)
ROWS = pd.read_csv(DATA / "iris.csv")
LOWEST_LABEL_CURVE = [
    95, 91, 93, 92, 92, 92, 93, 90, 92, 92, 92, 92, 91, 93, 93,
    92, 90, 92, 93, 92, 93, 92, 91, 90, 90, 90, 89, 91, 91, 91,
]  # fmt: skip


@pytest.mark.parametrize(
    ("rule", "curve"),
    [(knn.vote, NEAREST_CLASS_CURVE), (peeking.lowest_label, LOWEST_LABEL_CURVE)],
)
def test_accuracy_curves(rule, curve):
    predictions = knn.predict_each_k(*TRAIN, TEST[0], range(1, 31), rule)
    assert knn.percent_correct(predictions, TEST[1]).tolist() == curve


def test_leave_one_out():
    assert knn.leave_one_out(*TRAIN, range(1, 8)).tolist() == [
        92,
        92,
        93,
        93,
        91,
        92,
        89,
    ]
    # Each row's only neighbour at distance zero is its twin, of the other class.
    assert knn.leave_one_out(column(0, 0, 5, 5), list("abab"), [1]).tolist() == [0]


@given(seeds, st.integers(1, 12), st.integers(1, 5))
def test_agrees_with_scikit_learn_under_its_tie_rule(seed, k, d):
    rng = default_rng(seed)
    X, y, queries = (
        rng.normal(size=(50, d)),
        rng.integers(0, 3, 50),
        rng.normal(size=(20, d)),
    )
    model = KNeighborsClassifier(k).fit(X, y)
    expected = model.predict(queries)
    lowest = knn.predict_each_k(X, y, queries, [k], peeking.lowest_label)[:, 0]
    assert np.array_equal(lowest, expected)
    for query in queries[knn.knn_predict(X, y, queries, k) != expected]:
        assert iris.involves_tie(model, query)


def test_a_clear_vote_involves_no_tie():
    model = KNeighborsClassifier(2).fit(column(0, 1, 3, 9), [0, 0, 1, 1])
    assert [iris.involves_tie(model, [x]) for x in (0, 1.5, 2.1)] == [False, True, True]


@pytest.mark.parametrize("dtype", ["int64", "uint8", "bool", "float32", "U3"])
def test_predictions_keep_the_type_of_the_labels(dtype):
    X, y = column(0, 1, 8, 9), np.array([0, 0, 1, 1]).astype(dtype)
    for said in (
        knn.knn_predict(X, y, X, 1),
        iris.KNN(1).fit(X, pd.Series(y)).predict(X),
    ):
        assert said.dtype == y.dtype or y.dtype.kind == "U"  # pandas has its own text
        assert metrics.accuracy_score(y, said) == 1
        assert metrics.confusion_matrix(y, said).tolist() == [[2, 0], [0, 2]]
    assert knn.knn_predict(X, [0, 0, 1, 1], X, 1).dtype.kind == "i"


@given(seeds, st.integers(1, 8))
def test_row_order_and_class_names_change_nothing(seed, k):
    rng = default_rng(seed)
    X, y, order = (
        rng.integers(1, 6, (81, 3)),
        rng.integers(0, 2, 81),
        rng.permutation(81),
    )
    renamed = knn.knn_predict(X[order], 1 - y[order], X[:30], k)
    assert np.array_equal(1 - renamed, knn.knn_predict(X, y, X[:30], k))


def test_large_offsets_and_small_integers():
    X = T + column(0, 3, 10, 14)
    assert knn.knn_predict(X, list("abcd"), X + 0.5, 1).tolist() == list("abcd")
    digits, y = datasets.load_digits(return_X_y=True)
    small = (digits * 15).astype("uint8")
    assert np.array_equal(knn.knn_predict(small, y, small[:40], 1), y[:40])


ON_PIXELS = {
    "boundary": lambda P, y: knn.boundary(P[:, 0]),
    "sort_neighbours": lambda P, y: knn.sort_neighbours(P, y, P[0])[0],
    "predict_each_k": lambda P, y: knn.predict_each_k(P[9:], y[9:], P[:9], [1, 4]),
    "leave_one_out": lambda P, y: knn.leave_one_out(P, y, [1, 4]),
    "KNN": lambda P, y: iris.KNN(3, True).fit(P[9:], y[9:]).predict(P[:9]),
    "flip": lambda P, y: knn.flip(np.arange(256).astype(P.dtype), 1, default_rng(0)),
}


@pytest.mark.parametrize("name", ON_PIXELS)
def test_each_function_is_right_on_small_integers(name):
    pixels = default_rng(0).integers(0, 256, (60, 3))
    y = pixels[:, 0] // 100
    call = ON_PIXELS[name]
    assert np.array_equal(call(pixels.astype("uint8"), y), call(pixels * 1.0, y))


@pytest.mark.parametrize("seed", range(10))
def test_with_noisy_labels_one_neighbour_overfits_and_many_underfit(seed):
    rng = default_rng(seed)
    X, truth = knn.wiggly(2400, rng)
    y = knn.flip(truth, 0.1, rng)
    assert (y != truth).sum() == 240
    said = knn.predict_each_k(X[:400], y[:400], X[400:], [1, 7, 301])
    one, seven, many = knn.percent_correct(said, y[400:])
    assert one < seven and many < seven


@given(seeds, st.integers(2, 7))
def test_folds_are_even_in_size_and_in_each_class(seed, count):
    rng = default_rng(seed)
    y = rng.choice(["a", "b", "rare"], 50, p=[0.6, 0.36, 0.04])
    folds = iris.deal_folds(y, count, rng)
    for members in [folds, *(folds[y == name] for name in set(y))]:
        assert np.ptp(np.bincount(members, minlength=count)) <= 1


@given(seeds, st.sampled_from([1, 3, 5]))
def test_cross_validation_scales_inside_the_folds(seed, k):
    rng = default_rng(seed)
    X = rng.standard_cauchy((40, 3))  # one hidden row can change a column's spread
    y = rng.integers(0, 2, 40)
    folds = iris.deal_folds(y, 4, rng)
    pipeline = make_pipeline(StandardScaler(), KNeighborsClassifier(k))
    theirs = cross_val_predict(pipeline, X, y, cv=PredefinedSplit(folds))
    assert iris.cross_validate(iris.KNN(k, True), X, y, folds) == np.mean(theirs == y)


def test_a_query_with_one_column_is_not_spread_over_all():
    with pytest.raises(ValueError, match="expected 4 features, got 1"):
        iris.KNN(1, standardise=True).fit(FLOWERS, SPECIES).predict([[5.0]])


def test_labels_go_by_position_and_columns_by_name():
    order = default_rng(0).permutation(150)
    model = iris.KNN(1).fit(FLOWERS.iloc[order], SPECIES.iloc[order])
    assert iris.accuracy(SPECIES, model.predict(FLOWERS.iloc[:, ::-1])) == 1
    with pytest.raises(KeyError, match="sepal length"):
        model.predict(FLOWERS.iloc[:, 1:])


@pytest.mark.parametrize(
    "labels", [["x", "y"], [True, False], [7, "seven"], [0.5, -1.5]]
)
def test_one_query_gives_one_prediction_with_any_labels(labels):
    model = iris.KNN(1).fit([[0, 0], [9, 9]], labels)
    assert model.predict(np.array([8, 8])) == labels[1]
    assert model.predict(pd.DataFrame([[1, 1], [8, 8]])).tolist() == labels


@pytest.mark.parametrize(
    ("X", "y", "query", "k", "cause"),
    [
        (column(0, 1), [0, 1], [0], 0, "k=0"),
        (column(0, 1), [0, 1], [0], 3, "k=3"),
        (column(0, np.nan), [0, 1], [0], 1, "NaN"),
        (column(0, 1), [0, 1], [np.nan], 1, "NaN"),
        (column(0, 1), [0, None], [0], 1, "missing"),
        (column(0, 1), [0, 1, 1], [0], 1, "2 labels"),
        (column(0, 1), [0, 1], [0, 1], 1, "1 features"),
    ],
)
def test_impossible_requests_name_the_cause(X, y, query, k, cause):
    with pytest.raises(ValueError, match=cause):
        knn.knn_predict(X, y, query, k)


def iris_score(k, seed):
    return iris.split_score(ROWS, k, seed) / 100


def test_the_shipped_irises_are_scikit_learns():
    assert np.array_equal(ROWS.iloc[:, :4], FLOWERS)
    assert np.array_equal(ROWS.species.factorize()[0], SPECIES)


@given(seeds)
def test_two_neighbours_are_one(seed):
    rng = default_rng(seed)
    train = rng.normal(size=(30, 2)), rng.integers(0, 3, 30)
    one, two = knn.predict_each_k(*train, rng.normal(size=(30, 2)), [1, 2]).T
    assert np.array_equal(one, two)


@pytest.mark.parametrize(
    ("seed", "k", "right"),
    [(1, 1, 30), (1, 3, 30), (1, 5, 30), (1, 7, 29), (1234, 3, 30), (1234, 5, 29)],
)
def test_iris_splits(seed, k, right):
    assert iris_score(k, seed) == pytest.approx(right / 30)


def test_three_neighbours_are_not_always_perfect():
    scores = np.array([iris_score(3, seed) for seed in range(200)])
    assert (scores.mean(), scores.min()) == pytest.approx((0.96, 0.9), abs=1e-3)
    assert 0.2 < (scores == 1).mean() < 0.3


def test_wilson_interval():
    expected = binomtest(93, 100).proportion_ci(method="wilson")
    assert peeking.wilson(0.93, 100) == pytest.approx(tuple(expected), abs=1e-5)
