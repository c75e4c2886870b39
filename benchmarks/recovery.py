"""Counts how often `byhand cluster` is right on made tables whose groups are known.

Run it alone as `python benchmarks/recovery.py [SEED [TABLES OF EACH KIND]]`.
"""

import json
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator, default_rng
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score

import byhand
from byhand.arrays import Indices, Points
from byhand.study.clustering.groups import means

Made = tuple[Points, Indices]  # the rows and their groups; one cloud is all group 0
SAME_GROUPS = 0.95  # From this adjusted Rand index, the clusters are the groups.
TOUCHING = "40 to 50 touching groups"


def centres(k: int, d: int, apart: float, rng: Generator) -> Points:
    """Draw k points in a box of d dimensions, no two of them closer than `apart`."""
    found = [np.zeros(d)]
    side = apart * k ** (1 / d) / 2
    while len(found) < k:
        point = rng.uniform(-side, side, d)
        side *= 1.002  # The box grows, so that there is room in the end.
        if np.linalg.norm(found - point, axis=1).min() >= apart:
            found.append(point)
    return np.array(found)


def around(middles: Points, sizes: Any, rng: Generator) -> Made:
    """Draw Gaussian groups with a standard deviation of 1, in random order."""
    labels = rng.permutation(np.repeat(np.arange(len(middles)), sizes))
    noise = rng.normal(size=(len(labels), middles.shape[1]))
    return middles[labels] + noise, labels


def groups(fewest: int, most: int, rng: Generator) -> Made:
    """Make well separated groups of different sizes."""
    k = rng.integers(fewest, most + 1)
    d = rng.choice([2, 3, 5, 10])
    middles = centres(k, d, rng.uniform(8, 14), rng)
    return around(middles, rng.integers(20, 80, k), rng)


def touching_groups(rng: Generator) -> Made:
    """Make 40 to 50 groups on an uneven grid, about five standard deviations apart."""
    k = rng.integers(40, 51)
    side = int(np.ceil(k**0.5))
    grid = np.indices([side, side]).reshape(2, -1).T[:k] * rng.uniform(4.6, 5.4)
    middles = grid + rng.uniform(-0.3, 0.3, grid.shape)
    return around(middles, rng.integers(60, 121), rng)


def noise_columns(rng: Generator) -> Made:
    """Make groups in a few columns, beside up to ten columns of noise."""
    k = rng.integers(2, 7)
    d = rng.integers(1, 4)
    X, labels = around(centres(k, d, 12, rng), rng.integers(40, 120, k), rng)
    draw = rng.normal if rng.random() < 0.5 else rng.uniform
    noise = draw(size=(len(X), rng.integers(1, 11)))
    return np.hstack([X, noise]), labels


def small_group(rng: Generator) -> Made:
    """Make one group with 1% of the rows, beside up to three large ones."""
    n = rng.choice([600, 1000, 2000])
    large = rng.integers(1, 4)
    middles = centres(large + 1, rng.integers(2, 6), 14, rng)
    small_size = n // 100
    large_size = (n - small_size) // large
    return around(middles, [small_size] + [large_size] * large, rng)


def near_pairs(rng: Generator) -> Made:
    """Make groups that lie far apart, some of them with a twin close by."""
    k = rng.integers(2, 5)
    d = rng.integers(2, 5)
    far = centres(k, d, 60, rng)
    pairs = rng.integers(1, k + 1)
    directions = rng.normal(size=(pairs, d))
    lengths = np.linalg.norm(directions, axis=1, keepdims=True)
    twins = far[:pairs] + 8 * directions / lengths
    return around(np.vstack([far, twins]), rng.integers(30, 100), rng)


def forty_rows(rng: Generator) -> Made:
    """Make a few groups with about forty rows in all."""
    k = rng.integers(2, 5)
    return around(centres(k, rng.integers(2, 6), 10, rng), 40 // k, rng)


def outliers(rng: Generator) -> Made:
    """Make a few groups, and spoil one value in each of up to three rows."""
    X, labels = groups(2, 5, rng)
    for row in range(rng.integers(1, 4)):
        column = rng.integers(X.shape[1])
        X[row, column] = rng.choice([-1, 1]) * rng.uniform(200, 2000)
    return X, labels


def cloud(draw: Callable[..., Any], rng: Generator, wide: bool = False) -> Made:
    """Make a table with no groups, whose values come from `draw`."""
    n = rng.choice([40, 150, 400, 1000])
    d = rng.choice([15, 25, 60] if wide else [1, 2, 3, 6])
    return draw(rng, size=(n, d)), np.zeros(n, int)


def slanted(rng: Generator, size: tuple[int, int]) -> Points:
    """Draw Gaussian rows whose columns are correlated."""
    _, d = size
    return rng.normal(size=size) @ rng.normal(size=(d, d))


# A kind's position is part of its tables' seeds, so a new kind goes last.
KINDS: dict[str, Callable[[Generator], Made]] = {
    "2 to 9 groups": partial(groups, 2, 9),
    "10 to 50 groups": partial(groups, 10, 50),
    "noise columns": noise_columns,
    "a group of 1%": small_group,
    "near pairs": near_pairs,
    "40 rows": forty_rows,
    "outliers": outliers,
    "uniform cloud": partial(cloud, Generator.uniform),
    "Gaussian cloud": partial(cloud, slanted),
    "wide cloud": partial(cloud, Generator.normal, wide=True),
    "skewed cloud": partial(cloud, Generator.lognormal),
    "heavy-tailed cloud": partial(cloud, partial(Generator.standard_t, df=2)),
    "1-to-5 cloud": partial(cloud, partial(Generator.integers, low=1, high=6)),
    TOUCHING: touching_groups,
}


def marks(X: Points, truth: Indices, touching: bool) -> dict[str, bool]:
    """Cluster one table, and say in which respects the result is right.

    One cloud has no right k, so any division passes if it is not called separate.
    Groups that touch may be called separate or not. Some of their rows lie nearer to
    another group's mean than to their own, and are counted as that group's.
    """
    study = byhand.cluster(pd.DataFrame(X).add_prefix("x")).study
    has_groups = bool(truth.any())
    true_k = truth.max() + 1
    if touching:
        truth = cdist(X, means(X, truth)).argmin(axis=1)
    # A row with an outlier may go to any cluster.
    intact = ~study.prepared.outliers(study.data.X).any(axis=1)
    alike = adjusted_rand_score(truth[intact], study.labels[intact])
    right = {
        "k": study.k == true_k if has_groups else study.k > 1,
        "separate": touching or study.separate == has_groups,
        "groups": not has_groups or alike >= SAME_GROUPS,
    }
    return right | {"all": all(right.values())}


def measure(seed: int = 2718, each: int = 4) -> dict[str, Any]:
    """Count the tables that are right in k, in `separate`, in their groups, and all."""
    kinds = {}
    for number, (kind, make) in enumerate(KINDS.items()):
        tables = (make(default_rng([seed, number, i])) for i in range(each))
        results = [marks(X, truth, touching=kind == TOUCHING) for X, truth in tables]
        kinds[kind] = {"tables": each} | pd.DataFrame(results).sum().to_dict()
    totals = pd.DataFrame(kinds).sum(axis=1).to_dict()
    return totals | {"kinds": kinds}


if __name__ == "__main__":
    print(json.dumps(measure(*map(int, sys.argv[1:])), indent=1))
