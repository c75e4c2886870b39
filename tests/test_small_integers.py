"""The later chapters' functions give the same answers on bytes as on floats.

Small integers wrap round when they are subtracted or squared, and pixels are such.
"""

import numpy as np
import pytest
from numpy.random import default_rng

import failures
import gap
import kmeans_failures
import peeking
import pictures
import proof
import speed
import variations

NUMBERS = default_rng(0).integers(1, 256, (40, 3))
CLASSES = np.arange(40) % 2


def corners(X):
    """Five candidates of two boxes each."""
    pairs = X[:20].reshape(2, 5, 2, 3)
    return pairs.min(axis=0), pairs.max(axis=0)


CALLS = {
    "true_wss": lambda X: kmeans_failures.true_wss(X, CLASSES),
    "uniform_reference": lambda X: gap.uniform_reference(X, default_rng(0)),
    "rise": lambda X: gap.rise(X, default_rng(0), 2),
    "lower_bounds": lambda X: proof.lower_bounds(X, *corners(X)),
    "split": lambda X: proof.split(*corners(X)),
    "search": lambda X: [r.floor for r in proof.search(X[:6], 2, 1e4, budget=1e4)],
    "exhaustive": lambda X: proof.exhaustive(X[:6], 2),
    "wilson": lambda X: peeking.wilson(0.9, X.max()),
    "score": lambda X: failures.score(X[:20], CLASSES[:20], X[20:], CLASSES[20:]),
    "bits": lambda X: pictures.bits(X.max(), X.max()),
    "pca": lambda X: pictures.pca(X, 2)[0],
    "knn_regress": lambda X: variations.knn_regress(X[:30], X[:30, 0], X, 3, 50),
    "rmse": lambda X: variations.rmse(X[:, 0], X[:, 1]),
    "euclidean": lambda X: variations.euclidean(X, X),
    "manhattan": lambda X: variations.manhattan(X, X),
    "cosine": lambda X: variations.cosine(X, X),
    "medoid": lambda X: variations.medoid(X, variations.manhattan),
    "alternate": lambda X: variations.alternate(
        X, X[:3], variations.manhattan, variations.median
    ),
    "two_loops": lambda X: speed.two_loops(X, X),
    "one_loop": lambda X: speed.one_loop(X, X),
    "no_loop": lambda X: speed.no_loop(X, X),
    "nearest_by_loop": lambda X: [speed.nearest_by_loop(x, X[:5]) for x in X],
    "lloyd_by_loop": lambda X: speed.lloyd_by_loop(X, X[:3]),
    "lloyd_with_bounds": lambda X: speed.lloyd_with_bounds(X, X[:3])[0],
    "by_tree": lambda X: speed.by_tree(X[:35], X[35:], 3)[0],
}


@pytest.mark.parametrize("name", CALLS)
@pytest.mark.parametrize(("dtype", "shift"), [("uint8", 0), ("int8", -128)])
def test_bytes_give_the_answer_of_floats(name, dtype, shift):
    numbers = NUMBERS + shift
    expected = CALLS[name](numbers.astype(float))
    assert np.allclose(CALLS[name](numbers.astype(dtype)), expected)
