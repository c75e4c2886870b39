"""What the KNN picture asks of the code in its editor."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from byhand.live.page import regions
from byhand.live.page.editors import Names
from byhand.live.page.forms import load

SIZES = 32, 64, 128, 256  # of the grids for the regions
Rows = list[list[float]]
unfinished: list[Iterator[regions.Grid]] = []


def outline(names: Names, query: NDArray, distance: float, most: float) -> NDArray:
    """The spots at a distance from the query: a circle, until distance is edited."""
    angles = np.linspace(0, 2 * np.pi, 96, endpoint=False)
    rays = np.column_stack([np.cos(angles), np.sin(angles)])
    reach = np.zeros((len(rays), 1))
    for step in most / 2 ** np.arange(1, 14):
        spots = query + (reach + step) * rays
        within = np.ravel(names("squared_distances", query[None], spots)) <= distance
        reach[within] += step
    return query + reach * rays


def ballot(
    code: str, points: Rows, labels: list[int], k: int, query: list[float]
) -> dict[str, Any]:
    """Who votes on the query, how they vote, and who wins."""
    names, X, y = load(code), np.array(points, dtype=float), np.array(labels)
    spot = np.array(query, dtype=float)
    # With its row number for its class, each neighbour can be told from the others.
    distances, rows = names("sort_neighbours", X, np.arange(len(X)), spot)
    voters = rows[distances <= distances[k - 1]]
    return {
        "voters": voters,
        "votes": np.bincount(y[voters]),
        "winner": int(names("knn_predict", X, y, spot[None], k)[0]),
        "outline": outline(names, spot, distances[k - 1], 4 * np.abs(X - spot).max()),
    }


def accuracy(code: str, points: Rows, labels: list[int], k: int) -> float | None:
    """The leave-one-out percentage. With a point hidden, k others must remain."""
    if k >= len(points):
        return None
    X, y = np.array(points, dtype=float), np.array(labels)
    return float(load(code)("leave_one_out", X, y, [k])[0])


def territories(
    code: str, points: Rows, labels: list[int], k: int, view: list[float]
) -> dict[str, Any] | None:
    """The decision regions, coarsely. `sharpen` gives the better grids that follow."""
    names, X, y = load(code), np.array(points, dtype=float), np.array(labels)
    unfinished[:] = [
        regions.refine(lambda at: names("knn_predict", X, y, at, k), view, X, SIZES)
    ]
    return sharpen()


def sharpen() -> dict[str, Any] | None:
    """The next grid of the last regions, or None when there is no better one."""
    grid = next(chain(*unfinished), None)
    return None if grid is None else regions.encoded(grid)
