"""How often `byhand cluster` is right on made tables whose answer is beyond doubt.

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
from sklearn.metrics import adjusted_rand_score

import byhand
from byhand.arrays import Indices, Points

Made = tuple[Points, Indices]  # one cloud has every label 0
SAME_GROUPS = 0.95  # the adjusted Rand index from which the clusters are the groups


def centres(k: int, d: int, apart: float, rng: Generator) -> Points:
    """Random points in a box, no two of them closer than `apart`."""
    found, side = [np.zeros(d)], apart * k ** (1 / d) / 2
    while len(found) < k:
        point, side = rng.uniform(-side, side, d), side * 1.002
        if np.linalg.norm(found - point, axis=1).min() >= apart:
            found.append(point)
    return np.array(found)


def around(middles: Points, sizes: Any, rng: Generator) -> Made:
    """Gaussian groups with a standard deviation of 1, in random order."""
    labels = rng.permutation(np.repeat(np.arange(len(middles)), sizes))
    return middles[labels] + rng.normal(size=(len(labels), middles.shape[1])), labels


def groups(fewest: int, most: int, rng: Generator) -> Made:
    k, d = rng.integers(fewest, most + 1), rng.choice([2, 3, 5, 10])
    return around(centres(k, d, rng.uniform(8, 14), rng), rng.integers(20, 80, k), rng)


def noise_columns(rng: Generator) -> Made:
    k, d = rng.integers(2, 7), rng.integers(1, 4)
    X, labels = around(centres(k, d, 12, rng), rng.integers(40, 120, k), rng)
    draw = rng.normal if rng.random() < 0.5 else rng.uniform
    return np.hstack([X, draw(size=(len(X), rng.integers(1, 11)))]), labels


def small_group(rng: Generator) -> Made:
    n, k = rng.choice([600, 1000, 2000]), rng.integers(1, 4)
    middles = centres(k + 1, rng.integers(2, 6), 14, rng)
    return around(middles, [n // 100] + [(n - n // 100) // k] * k, rng)


def near_pairs(rng: Generator) -> Made:
    k, d = rng.integers(2, 5), rng.integers(2, 5)
    far, step = centres(k, d, 60, rng), rng.normal(size=(rng.integers(1, k + 1), d))
    twins = far[: len(step)] + 8 * step / np.linalg.norm(step, axis=1, keepdims=True)
    return around(np.vstack([far, twins]), rng.integers(30, 100), rng)


def forty_rows(rng: Generator) -> Made:
    k = rng.integers(2, 5)
    return around(centres(k, rng.integers(2, 6), 10, rng), 40 // k, rng)


def outliers(rng: Generator) -> Made:
    X, labels = groups(2, 5, rng)
    for row in range(rng.integers(1, 4)):
        column = rng.integers(X.shape[1])
        X[row, column] = rng.choice([-1, 1]) * rng.uniform(200, 2000)
    return X, labels


def cloud(draw: Callable[..., Any], rng: Generator, wide: bool = False) -> Made:
    n = rng.choice([40, 150, 400, 1000])
    d = rng.choice([15, 25, 60] if wide else [1, 2, 3, 6])
    return draw(rng, size=(n, d)), np.zeros(n, int)


def slanted(rng: Generator, size: tuple[int, int]) -> Points:
    return rng.normal(size=size) @ rng.normal(size=(size[1], size[1]))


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
}


def marks(X: Points, truth: Indices) -> dict[str, bool]:
    """One cloud has no right k, so there any division passes."""
    result = byhand.cluster(pd.DataFrame(X).add_prefix("x"))
    study, has_groups = result.study, bool(truth.any())
    # A spoilt row may go anywhere.
    intact = ~study.prepared.outliers(study.data.X).any(axis=1)
    alike = adjusted_rand_score(truth[intact], study.labels[intact])
    right = {
        "k": study.k == truth.max() + 1 if has_groups else study.k > 1,
        "separate": study.separate == has_groups,
        "groups": not has_groups or alike >= SAME_GROUPS,
    }
    return right | {"all": all(right.values())}


def measure(seed: int = 2718, each: int = 4) -> dict[str, Any]:
    """How many tables are right in k, in `separate`, in their groups, and in all."""
    kinds = {}
    for number, (kind, make) in enumerate(KINDS.items()):
        rngs = (default_rng([seed, number, i]) for i in range(each))
        right = pd.DataFrame([marks(*make(rng)) for rng in rngs]).sum()
        kinds[kind] = {"tables": each} | right.to_dict()
    return pd.DataFrame(kinds).sum(axis=1).to_dict() | {"kinds": kinds}


if __name__ == "__main__":
    print(json.dumps(measure(*map(int, sys.argv[1:])), indent=1))
