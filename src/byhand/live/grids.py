"""Finds the label of every spot in a square picture, without asking about them all."""

import base64
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from byhand.arrays import Points, Values

BATCH = 1024  # cells asked about at a time, so that a drag need not wait long


def beside_border(grid: NDArray) -> NDArray[np.bool_]:
    """Mark each cell whose label differs from that of a cell next to it."""
    beside = np.zeros(grid.shape, dtype=bool)
    # The transposes are views, so the second round marks along the other axis.
    for marks, labels in ((beside, grid), (beside.T, grid.T)):
        differs = labels[1:] != labels[:-1]
        marks[1:] |= differs
        marks[:-1] |= differs
    return beside


def doubled(grid: NDArray) -> NDArray:
    """Split each cell into four."""
    return grid.repeat(2, axis=0).repeat(2, axis=1)


def refine(
    classify: Callable, view: Values, points: Points, sizes: tuple[int, ...]
) -> Iterator[NDArray]:
    """Yield ever better grids of labels, each with its lowest row first.

    `view` is the left, the bottom and the side of the square. Each size is twice the
    last. After the first, only cells beside a border or under a point are classified.
    """
    corner = view[:2]
    side = view[2]
    grid: NDArray = np.zeros((sizes[0], sizes[0]), np.uint8)
    doubtful: NDArray = np.ones(grid.shape, dtype=bool)
    for size in sizes:
        if size > len(grid):
            doubtful = doubled(beside_border(grid))
            grid = doubled(grid)
        shares = (points - corner) / side
        columns, rows = (shares * size).astype(int).clip(0, size - 1).T
        doubtful[rows, columns] = True
        cells = np.argwhere(doubtful)
        for first in range(0, len(cells), BATCH):
            rows, columns = cells[first : first + BATCH].T
            centres = corner + (np.column_stack([columns, rows]) + 0.5) * side / size
            grid[rows, columns] = classify(centres)
            yield grid


def encoded(grid: NDArray) -> dict[str, Any]:
    """Return a grid as regions.js reads it: one byte for each cell, in base64."""
    return {"size": len(grid), "labels": base64.b64encode(grid.tobytes()).decode()}
