"""Tiles: WIDTH points, stored with a row for each feature and a lane for each point."""

from math import ceil
from typing import Any

import numpy as np

from ..arrays import Indices, Points, Values
from .kernels import allocating, kernel
from .simd import HALF, WIDTH, store_half
from .threads import parallel, share
from .transpose import BLOCK, columns, prefetch, row_starts

F32 = np.dtype(np.float32)
F64 = np.dtype(np.float64)
CACHE_LINE = 64  # bytes
# The ids of two tiles' rows, for gathering rows in order: `gather` reads the first tile
# and prefetches the second. Row ids are unsigned, which makes indexing faster.
FIRST_ROWS = np.arange(2 * WIDTH, dtype=np.uint32)


@allocating
def new_tile(rows: int, dtype: Any) -> np.ndarray:
    """Return a tile of zeros that starts on a cache line, which makes loads faster."""
    memory = np.zeros((rows + 1) * WIDTH, dtype)
    bytes_to_next_line = -np.int64(memory.ctypes.data) % CACHE_LINE
    start = bytes_to_next_line // memory.itemsize
    return memory[start : start + rows * WIDTH].reshape(rows, WIDTH)


def new_tiles(count: int, rows: int, dtype: Any = F64) -> np.ndarray:
    """Return this many tiles of zeros, in one array."""
    # Numba's allocation is quicker to call, but only NumPy's asks for large pages.
    is_small = count * rows < 2**14
    allocate = new_tile if is_small else new_tile.py_func
    return allocate(count * rows, dtype).reshape(count, rows, WIDTH)


@kernel
def gather(X: Points, rows: Indices, origin: Values, tile: Points) -> None:
    """Fill a tile with the first WIDTH of these rows of X, less the origin.

    If there are fewer rows, the spare lanes may hold anything.
    """
    count = min(len(rows), WIDTH)
    features = X.shape[1]
    if features < BLOCK:
        for j in range(features):
            for lane, row in enumerate(rows[:count]):
                tile[j, lane] = X[row, j] - origin[j]
        return
    for lane in range(0, count, HALF):
        starts = row_starts(X, rows, lane)
        next_tiles_starts = row_starts(X, rows, lane + WIDTH)
        for block_start in range(0, features, BLOCK):
            j = min(block_start, features - BLOCK)  # The last two blocks may overlap.
            if block_start * X.itemsize % CACHE_LINE == 0:
                for start in next_tiles_starts:
                    prefetch(X, start + j)
            for offset, column in enumerate(columns(X, starts, j, origin, tile)):
                store_half(tile, (j + offset) * WIDTH + lane, column)


@parallel
def fill_tiles(start: int, stop: int, X: Points, rows: Indices, tiles: Points) -> None:
    """Fill each of these tiles with its WIDTH rows."""
    zeros = np.zeros(X.shape[1])
    for t in range(start, stop):
        gather(X, rows[t * WIDTH :], zeros, tiles[t])


def tiled(X: Points, rows: Indices) -> Points:
    """Copy these rows of X into tiles. The last row fills any spare lanes."""
    count = ceil(len(rows) / WIDTH)
    padding = rows[-1:].repeat(count * WIDTH - len(rows))
    padded = np.append(rows, padding).astype(np.uint32)
    tiles = new_tiles(count, X.shape[1])
    share(fill_tiles, count, 2 * tiles.size, X, padded, tiles)
    return tiles
