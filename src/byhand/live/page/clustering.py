"""What the K-Means picture asks of the code in its editor."""

from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from byhand.live.page import regions
from byhand.live.page.forms import load

SIZES = 48, 96, 192, 384  # of the grids for the Voronoi cells
Rows = list[list[float]]


def drawable(centroids: ArrayLike, k: int) -> NDArray:
    found = np.array(centroids, dtype=float)
    if found.shape != (k, 2):
        raise ValueError(f"the centroids have shape {found.shape}, not {(k, 2)}")
    if not np.isfinite(found).all():
        raise ValueError("a centroid holds NaN or infinity")
    return found


def too_few(points: Rows, k: int) -> bool:
    return len(set(map(tuple, points))) < k


def start(code: str, points: Rows, k: int, method: str, seed: int) -> NDArray | None:
    if too_few(points, k):
        return None
    X, rng = np.array(points, dtype=float), np.random.default_rng(seed)
    return drawable(load(code)(method, X, k, rng), k)


def run(code: str, points: Rows, start: Rows, most: int | None) -> list[dict[str, Any]]:
    """The steps of `lloyd`, or the first few. There are none if points are too few."""
    names, k = load(code), len(start)
    if too_few(points, k):
        return []
    steps: list[dict[str, Any]] = []
    centroids = np.array(start, dtype=float)
    for step in islice(
        names("lloyd", np.array(points, dtype=float), centroids.copy()), most
    ):
        before, centroids = centroids, drawable(step.centroids, k)
        labels = np.array(step.labels, dtype=int)
        if labels.shape != (len(points),) or not 0 <= labels.min() <= labels.max() < k:
            raise ValueError(f"each point needs one label, from 0 to {k - 1}")
        if not np.isfinite(step.wss):
            raise ValueError(f"the WSS is {step.wss}")
        changed = np.flatnonzero(labels != (steps[-1]["labels"] if steps else labels))
        steps.append(
            {
                "kind": step.kind,
                "centroids": centroids,
                "labels": labels,
                "wss": float(step.wss),
                "changed": changed,
                "moved": (centroids != before).any(axis=1).sum(),
            }
        )
    if not steps:
        raise ValueError("lloyd yielded no step")
    return steps


def cells(code: str, centroids: Rows, view: list[float]) -> dict[str, Any]:
    """The Voronoi cells: what `assign` would say of every spot in the picture."""
    names, centres = load(code), np.array(centroids, dtype=float)
    *_, grid = regions.refine(
        lambda spots: names("assign", spots, centres), view, centres, SIZES
    )
    return regions.encoded(grid)
