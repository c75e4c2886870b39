"""The functions in the cells of variations.ipynb."""

import numpy as np
import pytest
from cells import chapters_in, run_chapter
from hypothesis import given
from hypothesis import strategies as st
from numpy.random import default_rng
from scipy.spatial.distance import cdist
from sklearn.neighbors import KNeighborsRegressor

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
    euclidean, manhattan, _, _ = ran.percents["A few huge errors"]
    assert manhattan > euclidean + 10
    euclidean, _, cosine, _ = ran.percents["Rows of any size"]
    assert cosine > euclidean + 10
    assert ran.percents["Wiggly, useless columns"].max() < 75
    assert ran.clean[1, -1] > ran.clean[0, -1] and ran.noisy[1, 1] < ran.noisy[0, 1]
    assert "K-Means 30 and 1; k-medians 16 and 15; k-medoids 16 and 15" in ran.text
