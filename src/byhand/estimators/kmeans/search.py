"""The default fit's search for good centres, from which one full run then starts."""

from contextlib import suppress

import numpy as np
from numpy.random import RandomState

from byhand.arrays import Points, Values
from byhand.estimators.kmeans import seeding
from byhand.estimators.kmeans.assignment import Data
from byhand.estimators.kmeans.breathing import breathe_in, breathe_out
from byhand.estimators.kmeans.hartigan import best_groupings
from byhand.estimators.kmeans.lloyd import Fit, Lloyd, TooFewPoints

SEEDINGS = {"k-means++": seeding.plus_plus, "random": seeding.at_random}
P = dict(
    base=2000,
    perk=60,
    frac=16,
    patches=32,
    ppk=3,
    piter=1,
    small=200,
    tries=24,
    kept=3,
    hk=32,
    iters=10,
    giters=3,
    tol=1e-3,
    fails=2,
    progress=1e-3,
    depth=3,
    sbreath=0,
)


def patches(data: Data, k: int, init: str, rng: RandomState) -> tuple[Points, Values]:
    """The data cut much finer than k: each patch's mean and weight."""
    count = max(P["patches"], P["ppk"] * k)
    if len(data.X) <= max(P["small"], count):
        return data.X - data.origin, data.weights
    fit = Lloyd(data, SEEDINGS[init](data, count, rng)).run(P["piter"], 0)
    return fit.centres, np.bincount(fit.labels, data.weights)


def settle(data: Data, start: Points, rounds: int, wss: float) -> Fit:
    return Lloyd(data, start).run(
        rounds, P["tol"] * len(start) * wss / data.weights.sum()
    )


def repair(data: Data, best: Fit, rng: RandomState) -> Fit:
    """A fit that is at least as good as the given one."""
    k, failures = len(best.centres), 0
    while failures < P["fails"] and best.wss > 0:
        depth = max(1, (min(k, P["depth"]) + k // 8) >> failures)
        try:
            grown = settle(
                data, breathe_in(data, best, depth, rng), P["giters"], best.wss
            )
        except TooFewPoints:
            break
        start = breathe_out(grown.centres, np.bincount(grown.labels, data.weights), k)
        fit = settle(data, start, P["iters"], best.wss)
        failures += fit.wss > best.wss * (1 - P["progress"])
        best = min(best, fit, key=lambda fit: fit.wss)
    return best


def search(data: Data, k: int, init: str, rng: RandomState) -> Points:
    if k == 1:
        return data.X[:1] - data.origin
    size = max(P["base"] + P["perk"] * k, len(data.X) // P["frac"])
    if len(data.X) > 1.5 * size:
        data = seeding.coreset(data, k, size, rng)
    points, masses = patches(data, k, init, rng)
    if len(points) <= k:
        return np.resize(points, (k, points.shape[1]))
    if k <= P["hk"]:
        starts = best_groupings(points, masses, k, P["tries"], P["kept"], rng)
        if len(points) == len(data.X) and not P["sbreath"]:
            return starts[0]
    else:
        starts = [breathe_out(points, masses, k)]
    best = settle(data, starts[0], P["iters"], 0)
    for start in starts[1:]:
        best = min(
            best, settle(data, start, P["iters"], best.wss), key=lambda fit: fit.wss
        )
    return repair(data, best, rng).centres
