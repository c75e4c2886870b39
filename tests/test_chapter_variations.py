"""The functions in the cells of variations.ipynb."""

import numpy as np
import pandas as pd
import pytest
from cells import chapters_in, run_chapter
from hypothesis import given
from hypothesis import strategies as st
from numpy.random import default_rng
from scipy.spatial.distance import cdist
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import variations
from helpers import column, seeds


@given(seeds, st.integers(1, 9), st.integers(1, 3))
def test_regression_is_scikit_learns(seed, k, d):
    rng = default_rng(seed)
    X, y, queries = (
        rng.normal(size=(20, d)),
        rng.normal(size=20),
        rng.normal(size=(5, d)),
    )
    expected = KNeighborsRegressor(k).fit(X, y).predict(queries)
    assert np.allclose(variations.knn_regress(X, y, queries, k), expected)


@given(seeds, st.integers(1, 9), st.sampled_from([None, 0.7]))
def test_the_order_of_tied_rows_changes_no_prediction(seed, k, width):
    rng = default_rng(seed)
    X = rng.integers(1, 6, (60, 2))
    y = rng.normal(size=60)
    order = rng.permutation(60)
    shuffled = variations.knn_regress(X[order], y[order], X, k, width)
    assert np.array_equal(shuffled, variations.knn_regress(X, y, X, k, width))


def test_all_who_share_the_last_distance_count():
    assert variations.knn_regress(column(0, 2, 2, 9), [3, 6, 12, 99], [0], 2) == [7]
    distances = np.array([2, 3, 3])
    assert variations.weighted_vote(distances, np.array([1, 0, 0]), 2) == 0


def test_equal_weights_go_to_the_class_with_the_nearest_member():
    for near in [0, 1]:
        classes = np.array([near, 1 - near, 1 - near])
        assert variations.weighted_vote(np.array([1, 2, 2]), classes, 3) == near


@given(seeds, st.integers(1, 20))
def test_gaussian_weights_are_scikit_learns(seed, k):
    rng = default_rng(seed)
    X, queries = np.split(rng.normal(size=(25, 2)), [20])
    y = rng.normal(size=20)
    model = KNeighborsRegressor(k, weights=lambda d: np.exp(-(d**2) / (2 * 0.8**2)))
    expected = model.fit(X, y).predict(queries)
    assert np.allclose(variations.knn_regress(X, y, queries, k, 0.8), expected)


def test_a_far_query_still_has_gaussian_weights():
    assert variations.knn_regress(column(0, 1), [5, 7], [1e4], 2, width=0.1) == [7]


@pytest.mark.parametrize(
    ("y", "k", "width", "cause"),
    [
        ([1, 2], 3, None, "k=3"),
        ([1, np.nan], 1, None, "none missing"),
        ([1], 1, None, "2 answers"),
        ([1, 2], 1, 0, "number above 0"),
        ([1, 2], 1, "None", "number above 0"),
    ],
)
def test_an_impossible_regression_names_the_cause(y, k, width, cause):
    with pytest.raises(ValueError, match=cause):
        variations.knn_regress(column(0, 1), y, [0], k, width)


@given(seeds, st.integers(5, 40), st.integers(2, 5))
def test_folds_hold_out_every_row_once(seed, n, count):
    splits = list(variations.folds(n, count, default_rng(seed)))
    assert sorted(np.concatenate([held for _, held in splits])) == list(range(n))
    assert np.ptp([len(held) for _, held in splits]) <= 1 and len(splits) == count
    assert all(sorted([*fit, *held]) == list(range(n)) for fit, held in splits)


def test_one_neighbour_has_no_training_error():
    X, y = column(0, 1, 3, 7), np.array([0.0, 2, 2, 6])
    splits = [([0, 2], [1, 3]), ([1, 3], [0, 2])]
    errors = variations.cross_validate(X, y, 1, splits)
    assert errors == pytest.approx([0, (10**0.5 + 2**0.5) / 2])


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [("euclidean", "euclidean"), ("manhattan", "cityblock"), ("cosine", "cosine")],
)
def test_distances_are_scipys(ours, theirs):
    A, B = np.split(default_rng(0).normal(size=(12, 4)), [5])
    assert np.allclose(getattr(variations, ours)(A, B), cdist(A, B, theirs))


def test_a_weighted_vote_favours_the_near():
    classes = np.array([1, 0, 0])
    assert variations.weighted_vote(np.array([1, 3, 3]), classes, 3) == 1
    assert variations.weighted_vote(np.array([2, 3, 3]), classes, 3) == 0
    assert variations.weighted_vote(np.array([0, 0.1, 0.1]), classes, 3) == 1


def test_a_medoid_is_central_by_the_distance_given():
    members = np.array([[0.0, 0], [0, 3], [1, 1], [3, 3], [4, 3]])
    assert variations.medoid(members, variations.euclidean).tolist() == [1, 1]
    assert variations.medoid(members, variations.manhattan).tolist() == [0, 3]


def test_medians_and_medoids_are_not_dragged_by_an_outlier():
    X, start = column(0, 1, 2, 10, 11, 12, 13, 500), column(0, 2)
    for distance, centre, expected in (
        (variations.manhattan, variations.median, [1, 12]),
        (variations.euclidean, variations.medoid, [1, 12]),
    ):
        assert (
            variations.alternate(X, start, distance, centre).ravel().tolist()
            == expected
        )


@pytest.mark.slow
def test_the_conclusions_hold_on_another_seed(tmp_path):
    ran = run_chapter(chapters_in(tmp_path, variations={"SEED": 7}), "variations")
    huge = ran.percents.loc["A few huge errors"]
    assert huge["Manhattan"] > huge["Euclidean"] + 10
    any_size = ran.percents.loc["Rows of any size"]
    assert any_size["Cosine"] > any_size["Euclidean"] + 10
    assert ran.percents.loc["Wiggly, useless columns"].max() < 75
    assert ran.clean[1, -1] > ran.clean[0, -1] and ran.noisy[1, 1] < ran.noisy[0, 1]
    assert ran.cluster_sizes == {
        "K-Means": "30 and 1",
        "k-medians": "15 and 16",
        "k-medoids": "15 and 16",
    }


def houses(folder, **changes):
    """The chapter, run on a short table of prices with a gap in it."""
    rng = default_rng(0)
    area = rng.uniform(40, 200, 61)
    age = rng.uniform(0, 3, 61)
    price = 3000 * area - 50_000 * age + rng.normal(0, 9000, 61)
    price[5] = np.nan
    frame = pd.DataFrame({"area": area, "age": age, "price": price})
    frame.to_csv(folder / "houses.csv", index=False)
    table = {"DATA": "../houses.csv", "COLUMNS": ["area", "age"], "TARGET": "price"}
    settings = table | {"REPEATS": 1} | changes
    return run_chapter(chapters_in(folder, variations=settings), "variations")


@pytest.mark.slow
def test_regression_on_ones_own_table_scales_inside_the_folds(tmp_path):
    ran = houses(tmp_path)
    assert (len(ran.train_rows), len(ran.test_rows)) == (45, 15)
    assert ran.ks == [1, 2, 3, 5, 10, 20]
    X, y = ran.train_rows[["area", "age"]], ran.train_rows["price"]
    for k, error in zip(ran.ks, ran.validation, strict=True):
        model = make_pipeline(StandardScaler(), KNeighborsRegressor(k))
        scoring = "neg_root_mean_squared_error"
        scores = cross_val_score(model, X, y, cv=ran.splits, scoring=scoring)
        assert error == pytest.approx(-scores.mean())
    assert ran.tested < ran.baseline / 3
    assert "predict price from area and age" in ran.text and "mass" not in ran.text


@pytest.mark.slow
def test_kernel_regression_on_one_column(tmp_path):
    ran = houses(tmp_path, COLUMNS=["area"], STANDARDISE=False, WIDTH=10, KS=36)
    model = KNeighborsRegressor(36, weights=lambda d: np.exp(-(d**2) / 200))
    model.fit(ran.train_rows[["area"]], ran.train_rows["price"])
    errors = model.predict(ran.test_rows[["area"]]) - ran.test_rows["price"]
    assert ran.tested == pytest.approx(np.sqrt(np.mean(errors**2)))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("setting", "fix"),
    [
        ({"TARGET": "species"}, "Set TARGET to a column of numbers"),
        ({"STANDARDISE": "False"}, "Set STANDARDISE to True or False"),
        ({"KS": [0, 5]}, "set KS to whole numbers from 1 to 205"),
        ({"FOLDS": 1}, "set FOLDS to a whole number"),
    ],
)
def test_a_wrong_setting_for_the_table_names_its_fix(tmp_path, setting, fix):
    with pytest.raises(ValueError, match=fix):
        run_chapter(chapters_in(tmp_path, variations=setting), "variations")


@pytest.mark.parametrize("name", ["euclidean", "manhattan", "cosine"])
def test_the_order_of_tied_rows_changes_no_weighted_vote(name):
    rng = default_rng(0)
    X = rng.integers(1, 4, (203, 5))
    y = rng.integers(0, 3, 203)
    queries = rng.integers(1, 6, (301, 5))
    rule = getattr(variations, name), variations.weighted_vote
    expected = variations.classify(X, y, queries, 4, *rule)
    for _ in range(5):
        order = rng.permutation(203)
        said = variations.classify(X[order], y[order], queries, 4, *rule)
        assert np.array_equal(said, expected)
