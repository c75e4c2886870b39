"""Labels every cell of a fine grid, while asking about few of them.

A coarse grid comes first. Its cells are then split again and again, and only those
beside a border or under a point are asked about anew.
"""

import base64
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

BATCH = 1024  # queries in one answer, so that a drag need not wait long for its turn
Grid: TypeAlias = NDArray[np.uint8]  # the first row is the lowest
Classify: TypeAlias = Callable[[NDArray], NDArray]


def beside_border(grid: Grid) -> NDArray[np.bool_]:
    beside = np.zeros(grid.shape, dtype=bool)
    for marks, labels in ((beside, grid), (beside.T, grid.T)):
        differs = labels[1:] != labels[:-1]
        marks[1:] |= differs
        marks[:-1] |= differs
    return beside


def doubled(grid: NDArray) -> NDArray:
    return grid.repeat(2, axis=0).repeat(2, axis=1)


def refine(
    classify: Classify, view: list[float], points: NDArray, sizes: tuple[int, ...]
) -> Iterator[Grid]:
    """Ever better grids over a square, given by its left, its bottom and its side."""
    corner, side = np.array(view[:2]), view[2]
    grid = np.zeros((sizes[0], sizes[0]), dtype=np.uint8)
    doubtful = np.ones(grid.shape, dtype=bool)
    for size in sizes:
        if size > len(grid):
            grid, doubtful = doubled(grid), doubled(beside_border(grid))
        across, up = ((points - corner) / side * size).astype(int).clip(0, size - 1).T
        doubtful[up, across] = True
        cells = np.argwhere(doubtful)
        for first in range(0, len(cells), BATCH):
            batch = cells[first : first + BATCH]
            centres = corner + (batch[:, ::-1] + 0.5) * side / size
            grid[tuple(batch.T)] = classify(centres)
            yield grid


def encoded(grid: Grid) -> dict[str, Any]:
    return {"size": len(grid), "labels": base64.b64encode(grid.tobytes()).decode()}
