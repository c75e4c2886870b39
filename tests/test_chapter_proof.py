"""Branch and bound, from the cells of proof.ipynb."""

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.random import default_rng

import kmeans
import proof
from helpers import BEST_WSS, penguins, seeds

X = kmeans.standardise(penguins()[0])


@given(seeds, st.integers(1, 4), st.integers(1, 3))
def test_no_centroids_in_the_boxes_beat_the_bound(seed, k, d):
    rng = default_rng(seed)
    points, low = rng.normal(size=(20, d)), rng.normal(size=(1, k, d))
    high = low + rng.exponential(0.4, low.shape)
    (bound,) = proof.lower_bounds(points, low, high)
    for centroids in rng.uniform(low, high, (50, k, d)):
        assert bound <= kmeans.squared_distances(points, centroids).min(1).sum() + 1e-9
    (exact,) = proof.lower_bounds(points, low, low)
    assert exact == pytest.approx(kmeans.squared_distances(points, low[0]).min(1).sum())


@settings(max_examples=12)
@given(seeds, st.integers(2, 3))
def test_it_agrees_with_exhaustive_search(seed, k):
    points = default_rng(seed).normal(size=(6, 2))
    least = proof.exhaustive(points, k)
    assert proof.verdict_on(points, k, least).verdict == "proved"
    assert proof.verdict_on(points, k, 1.001 * least).verdict == "refuted"


def test_a_spent_budget_gives_a_true_bound_and_no_verdict():
    rounds = list(proof.search(X, 4, BEST_WSS[3], budget=3e7))
    assert rounds[-1].verdict == "open" and 0 < rounds[-1].floor < BEST_WSS[3]
    assert all(a.floor <= b.floor for a, b in pairwise(rounds))


def test_two_clusters_of_penguins():
    best = kmeans.kmeans(X, 2, default_rng(0)).wss
    last = proof.verdict_on(X, 2, best)
    assert last.verdict == "proved" and np.round(last.floor, 2) == BEST_WSS[1]
