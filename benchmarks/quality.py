"""How good the default clusters are, against scikit-learn's."""

import time
from typing import Any

import numpy as np
from numpy.random import Generator, default_rng
from sklearn import cluster, datasets
from sklearn.metrics import pairwise_distances_argmin

import byhand

SEEDS = range(20)
BLOB_SETS = [  # the blobs' sizes, and the least distance between their centres
    ([333] * 15, 5),
    ([333] * 15, 3.2),
    ([150] * 20, 4.5),
    ([150] * 35, 4.5),
    ([150] * 50, 4.5),
    ([2000] * 3 + [100] * 5, 12),
]
CONTENDERS = {
    "byhand": lambda k, seed: byhand.KMeans(k, random_state=seed),
    "scikit-learn": lambda k, seed: cluster.KMeans(k, random_state=seed),
    "scikit-learn, n_init=10": lambda k, seed: cluster.KMeans(
        k, n_init=10, random_state=seed
    ),
}


def scattered(
    sizes: list[int], apart: float, rng: Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Draw blobs in the plane, with centres over `apart` apart, and return both."""
    centres: list[np.ndarray] = []
    while len(centres) < len(sizes):
        centre = rng.uniform(0, apart * (2.2 * len(sizes)) ** 0.5, 2)
        if all(np.linalg.norm(centre - other) > apart for other in centres):
            centres.append(centre)
    noise = rng.normal(size=(sum(sizes), 2))
    return np.repeat(centres, sizes, axis=0) + noise, np.array(centres)


def finds_all(found: np.ndarray, true: np.ndarray) -> bool:
    """Say whether every true centre has exactly one centroid: a centroid index of 0."""
    centres_reached = set(pairwise_distances_argmin(found, true))
    centroids_reached = set(pairwise_distances_argmin(true, found))
    return len(centres_reached) == len(centroids_reached) == len(true)


def recovery(sets: list[tuple[np.ndarray, np.ndarray]]) -> dict[str, Any]:
    """Count and time the fits that find all the true centres of these sets."""
    results = {who: {"found": 0, "runs": 0, "seconds": 0.0} for who in CONTENDERS}
    for X, true in sets:
        for who, make in CONTENDERS.items():
            make(len(true), 0).fit(X)  # This warms it up.
            began = time.perf_counter()
            models = [make(len(true), seed).fit(X) for seed in SEEDS]
            results[who]["seconds"] += time.perf_counter() - began
            results[who]["found"] += sum(
                finds_all(m.cluster_centers_, true) for m in models
            )
            results[who]["runs"] += len(models)
    return results


def mean_wss(who: str, X: np.ndarray, k: int, seeds: range) -> float:
    """Return a contender's mean WSS over these seeds."""
    return float(np.mean([CONTENDERS[who](k, seed).fit(X).inertia_ for seed in seeds]))


def excess(X: np.ndarray, k: int) -> float:
    """Return how far our mean WSS lies above that of n_init=10, as a share of it."""
    ours = mean_wss("byhand", X, k, SEEDS)
    # The best of ten starts varies little, and takes long, so it gets fewer seeds.
    theirs = mean_wss("scikit-learn, n_init=10", X, k, SEEDS[:5])
    return ours / theirs - 1


def run() -> dict[str, Any]:
    """Measure how often the true centres are found, and how low the WSS is."""
    rng = default_rng(0)
    sets = [scattered(sizes, apart, rng) for sizes, apart in BLOB_SETS]
    others = [
        rng.random((2000, 2)),
        rng.normal(size=(1000, 10)),
        rng.lognormal(size=(20_000, 4)),
        datasets.load_digits().data,
        rng.integers(2, size=(5000, 12)).astype(float),
        rng.integers(5, size=(30_000, 4)).astype(float),
    ]
    tables = [X for X, _ in sets] + others
    excesses = [excess(X, k) for X in tables for k in (2, 4, 7)]
    excesses += [excess(X, 20) for X in others]
    return {
        "sets": len(sets),
        "recovery": recovery(sets),
        "excess": {
            "cases": len(excesses),
            "worst": max(excesses),
            "mean": np.mean(excesses),
        },
    }
