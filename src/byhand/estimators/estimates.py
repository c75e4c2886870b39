"""Quick estimates of squared distances, with a known worst error.

The formula |a|² - 2 a·b + |b|², in float32, is several times faster than the exact
measurement, and too inexact to decide anything. It serves to rule candidates out.
"""

from typing import Any

import numpy as np

from byhand.arrays import Points, Values
from byhand.estimators.compiling import helper, kernel
from byhand.estimators.distances import aligned, typical
from byhand.estimators.lanes import (
    WIDTH,
    fill,
    load,
    multiply_add,
    narrow,
    store,
    where,
)

GROUP = 4  # points that share each load of a tile's row
FLOOR = 1e-30  # below this, float32 may have underflowed
CEILING = 1e30  # above this, it may overflow


@kernel
def shrink(X: Points, origin: Values, scale: float, rough: Points) -> None:
    for i in range(len(X)):
        for j in range(len(origin)):
            rough[i, j] = (X[i, j] - origin[j]) * scale


@helper
def shrink_tile(tile: Points, frame: tuple, rough: Points) -> Any:
    """Writes -2 b for the tile's points b. Returns |b|² less its share of the error."""
    origin, scale, error = frame
    norms, real = fill(np.float32(0)), load(tile, 0) < fill(np.inf)
    for j in range(len(origin)):
        row = narrow(
            where(real, (load(tile, j) - fill(origin[j])) * fill(-2 * scale), fill(0.0))
        )
        store(rough, j, row)
        norms = multiply_add(row, row, norms)
    return where(
        real, norms * fill(np.float32((1 - error) / 4)), fill(np.float32(np.inf))
    )


@kernel
def shrink_tiles(tiles: Points, frame: tuple, rough: Points, sizes: Points) -> None:
    for t in range(len(tiles)):
        store(sizes, t, shrink_tile(tiles[t], frame, rough[t]))


class Rough:
    """Brings points into float32's range, in a frame chosen to suit X.

    In that frame an estimate is off by less than `error` times |a|² + |b|², plus FLOOR.
    """

    def __init__(self, X: Points) -> None:
        self.origin = typical(X)
        self.scale = 1 / (2 * max(X.max(), -X.min()) or 1)
        self.error = 2 * (X.shape[1] + 8) * float(np.finfo(np.float32).eps)
        self.frame = self.origin, self.scale, self.error

    def points(self, X: Points) -> tuple[np.ndarray, Values]:
        """The points in float32, and their squared norms."""
        rough = np.empty(X.shape, np.float32)
        shrink(X, self.origin, self.scale, rough)
        with np.errstate(over="ignore"):
            return rough, np.einsum("ij,ij->i", rough, rough).astype(float)

    def tiles(self, tiles: Points) -> tuple[np.ndarray, np.ndarray]:
        rough = aligned(tiles.shape, np.float32)
        sizes = aligned((len(tiles), WIDTH), np.float32)
        shrink_tiles(tiles, self.frame, rough, sizes)
        return rough, sizes


@helper
def estimate(tile: Points, sizes: Any, rough: Points, rows: tuple) -> tuple:
    """|b|² - 2 a·b for a tile's points b, and each a of GROUP rows."""
    w, x, y, z = rough[rows[0]], rough[rows[1]], rough[rows[2]], rough[rows[3]]
    a = b = c = d = sizes
    for j in range(len(w)):
        row = load(tile, j)
        a, b = multiply_add(row, fill(w[j]), a), multiply_add(row, fill(x[j]), b)
        c, d = multiply_add(row, fill(y[j]), c), multiply_add(row, fill(z[j]), d)
    return a, b, c, d
