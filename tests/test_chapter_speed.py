"""The three ways to a table of distances, from the cells of speed.ipynb."""

import numpy as np
import pytest
from numpy.random import default_rng
from scipy.spatial.distance import cdist

import speed
from helpers import T, column


@pytest.mark.parametrize("name", ["two_loops", "one_loop", "no_loop"])
def test_each_version_gives_scipys_table(name):
    A, B = np.split(default_rng(0).normal(size=(12, 4)), [5])
    assert np.allclose(getattr(speed, name)(A, B), cdist(A, B, "sqeuclidean"))


def test_only_the_matrix_product_fails_far_from_zero():
    times = T + column(0, 3)
    right = [[0, 9], [9, 0]]
    assert speed.two_loops(times, times).tolist() == right
    assert speed.one_loop(times, times).tolist() == right
    assert speed.no_loop(times, times).tolist() != right
