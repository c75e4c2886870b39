"""The one way in which distances are measured, and the inputs for which it is exact.

Coordinates are subtracted before they are squared. The usual shortcut,
|a|² - 2 a·b + |b|², loses every digit when the points lie far from zero.
"""

import math
import mmap
from typing import Any

import numpy as np

from byhand.arrays import Indices, Points, Values
from byhand.estimators.compiling import helper, kernel
from byhand.estimators.lanes import WIDTH, absolute, fill, load, store
from byhand.estimators.threads import Crew

LARGEST, SMALLEST = 1e140, 1e-140  # beyond these, sums of squares leave float64
MANHATTAN = {
    "euclidean": False, "l2": False, "minkowski": False,
    "manhattan": True, "l1": True, "cityblock": True,
}  # fmt: skip
# For scikit-learn's validation. One layout and type means one compiled version.
AS_POINTS: dict[str, Any] = {"dtype": np.float64, "order": "C"}


def measurable(X: Points, reference: bool = True) -> Points:
    """X as the kernels take it. Only the data that is fitted can be too small."""
    size = max(X.max(), -X.min())
    if size > LARGEST or (reference and 0 < size < SMALLEST):
        raise ValueError(
            f"The largest magnitude is {size:g}, outside {SMALLEST:g} to {LARGEST:g}, "
            "so squared distances would overflow or vanish. Rescale the data."
        )
    return np.require(X, requirements=["C", "W", "A"])


def typical(X: Points) -> Values:
    """For each column, a middling value that occurs in it."""
    sample = np.sort(X[:: max(1, len(X) // 64)], axis=0)
    return sample[len(sample) // 2]


@kernel
def copy_into_tiles(X: Points, rows: Indices, tiles: Points) -> None:
    for t in range(len(tiles)):
        for lane in range(WIDTH):
            row = rows[t, lane]
            for j in range(X.shape[1]):
                tiles[t, j, lane] = X[row, j] if row >= 0 else np.inf


def aligned(shape: tuple[int, ...], dtype: Any = np.float64) -> np.ndarray:
    """An empty array that starts on a cache line, so that no load straddles two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    if size >= 2**22:
        # NumPy would ask for huge pages, whose first touch can cost a virtual machine
        # more than a whole search.
        return np.ndarray(shape, dtype, mmap.mmap(-1, size, access=mmap.ACCESS_COPY))
    memory = np.empty(size + 64, np.uint8)
    return np.ndarray(shape, dtype, memory, offset=-memory.ctypes.data % 64)


def padded(rows: Indices) -> Indices:
    """Row numbers in groups of WIDTH, the last group filled up with -1."""
    filler = np.full(-len(rows) % WIDTH, -1)
    return np.concatenate([rows, filler], dtype=np.int32).reshape(-1, WIDTH)


def tiled(X: Points, rows: Indices) -> Points:
    """Each group of rows as a tile: a row for each feature, a lane for each point."""
    tiles = aligned((len(rows), X.shape[1], WIDTH))
    with Crew(4 * tiles.size) as crew:
        crew.share(lambda a, b: copy_into_tiles(X, rows[a:b], tiles[a:b]), len(rows))
    return tiles


@helper
def to_tile(tile: Points, point: Values, manhattan: bool) -> Any:
    """Distances from a point to a tile's points: squared, or else Manhattan."""
    total = fill(0.0)
    for j in range(len(point)):
        gap = load(tile, j) - fill(point[j])
        total = total + (absolute(gap) if manhattan else gap * gap)
    return total


@helper
def squared(a: Values, b: Values) -> float:
    total = 0.0
    for j in range(len(a)):
        total += (a[j] - b[j]) * (a[j] - b[j])
    return total


@kernel
def measure_all(
    tiles: Points, points: Points, manhattan: bool, distances: Points
) -> None:
    """A row of `distances` for each point and tile."""
    for i in range(len(points)):
        for t in range(len(tiles)):
            store(
                distances, i * len(tiles) + t, to_tile(tiles[t], points[i], manhattan)
            )
