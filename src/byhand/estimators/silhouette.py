"""Silhouettes of several labelings, from one pass over the distances.

A silhouette needs, for each row and each cluster, the sum of the distances from the row
to the cluster's members. Three things make these sums cheap.

- The rows are sorted into *runs*, on which all the labelings agree. A distance is added
  once to its run's total, however many labelings there are.
- The distances between two tiles are measured once, and serve the rows of both. Tiles
  meet in *blocks*, so that each is used many times while it is in the cache.
- Sums are held for one *band* of blocks at a time, which limits the memory.
"""

from collections.abc import Iterable
from math import ceil
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import assert_all_finite, check_consistent_length, check_random_state
from sklearn.utils.validation import column_or_1d

from ..arrays import Indices, Points, Values
from .distances import MANHATTAN, measure, measure_euclidean
from .kernels import helper, kernel
from .simd import WIDTH, fill, load, store
from .threads import parallel, share
from .tiles import F64, FIRST_ROWS, gather, new_tile, new_tiles, tiled
from .validation import IS_MANHATTAN, as_points, check_choice, check_count

MOST_SUMS = 2**22  # A band holds a sum for each of its rows and each cluster.
FEWEST_BLOCKS = 8  # in a band, so that several threads have work


class SortedRows(NamedTuple):
    """The rows in runs. Clusters are numbered on from one labeling to the next."""

    X: Points  # as float64, in the order given
    ids: Indices  # by sorted row: its place in X
    tiles: Points  # the sorted rows
    manhattan: bool
    run_ends: Indices  # by sorted row: where its run ends
    clusters: Indices  # by sorted row and labeling
    first_clusters: Indices  # by labeling, with the number of clusters at the end
    sizes: Indices  # by cluster


class Band(NamedTuple):
    """The consecutive tiles whose sums are being added up."""

    first_tile: int
    block_size: int  # in tiles
    sums: Points  # by tile and cluster, with a lane for each of the tile's rows


@helper
def add_by_run(found: Points, first: int, rows: SortedRows, sums: Points) -> None:
    """Add to a tile's sums its distances to the sorted rows from `first` on."""
    start = 0
    while start < len(found):
        stop = min(len(found), rows.run_ends[first + start] - first)
        total = fill(0.0)
        for member in range(start, stop):
            total = total + load(found, member)
        for cluster in rows.clusters[first + start]:
            store(sums, cluster, load(sums, cluster) + total)
        start = stop


@kernel
def add_tile_pair(rows: SortedRows, t: int, u: int, band: Band, room: Points) -> None:
    """Add the distances between tiles t and u to t's sums, and to u's if it has any."""
    found = room[:WIDTH]
    transposed = room[WIDTH:]
    zeros = room[-1]
    others = rows.ids[u * WIDTH : (u + 1) * WIDTH]
    if rows.manhattan:
        measure(
            rows.tiles[t], rows.tiles[u].T[: len(others)], np.int64(MANHATTAN), found
        )
    else:
        measure_euclidean(rows.tiles[t], rows.X, others, found)
    add_by_run(found[: len(others)], u * WIDTH, rows, band.sums[t - band.first_tile])
    if t < u < band.first_tile + len(band.sums):
        gather(found, FIRST_ROWS[:WIDTH], zeros, transposed)
        add_by_run(transposed[:WIDTH], t * WIDTH, rows, band.sums[u - band.first_tile])


@parallel
def add_block_pairs(
    start: int, stop: int, rows: SortedRows, pairs: Indices, band: Band
) -> None:
    """Add up the distances in these pairs of blocks, each named by its first tile."""
    room = new_tile(2 * WIDTH + 1, F64)
    for one, other in pairs[start:stop]:
        one_end = min(one + band.block_size, len(rows.tiles))
        other_end = min(other + band.block_size, len(rows.tiles))
        for t in range(one, one_end):
            other_start = t if one == other else other
            for u in range(other_start, other_end):
                add_tile_pair(rows, t, u, band, room)


def add_up(rows: SortedRows, band: Band) -> None:
    """Fill the band's sums, by pairing each of its blocks with every block there is.

    The blocks pair off as in a round-robin tournament. In one turn no block is in two
    pairs, so no two threads add to the same sums.
    """
    tiles, features, _ = rows.tiles.shape
    size = band.block_size
    turns = ceil(tiles / size)
    blocks = np.arange(band.first_tile, band.first_tile + len(band.sums), size)
    cycles_per_pair = (size * WIDTH) ** 2 * (features + 16) / 12
    for turn in range(turns):
        partners = (turn * size - blocks) % (turns * size)
        # Two blocks of the band name each other, and only the earlier keeps the pair.
        kept = (partners < band.first_tile) | (partners >= blocks)
        pairs = np.array([blocks, partners]).T[kept].copy()
        cycles = len(pairs) * cycles_per_pair
        share(add_block_pairs, len(pairs), cycles, rows, pairs, band)


@kernel
def score_band(rows: SortedRows, band: Band, scores: Points) -> None:
    """Turn the band's sums into silhouettes, by labeling and row of X."""
    start = band.first_tile * WIDTH
    stop = min(len(rows.ids), start + WIDTH * len(band.sums))
    for i in range(start, stop):
        sums = band.sums[(i - start) // WIDTH, :, i % WIDTH]
        for labeling, own in enumerate(rows.clusters[i]):
            within = sums[own] / (rows.sizes[own] - 1)
            nearest_other = np.inf
            first = rows.first_clusters[labeling]
            for other in range(first, rows.first_clusters[labeling + 1]):
                if other != own:
                    nearest_other = min(nearest_other, sums[other] / rows.sizes[other])
            score = 0.0
            if rows.sizes[own] > 1 and within != nearest_other:
                score = (nearest_other - within) / max(within, nearest_other)
            scores[labeling, rows.ids[i]] = score


def numbered(labels: ArrayLike, X: Points) -> Indices:
    """Check a labeling, and number its clusters from 0."""
    if np.isscalar(labels):
        raise ValueError("Each labeling must be an array, with a label for every row.")
    labels = column_or_1d(labels)
    assert_all_finite(labels, input_name="labels")
    check_consistent_length(X, labels)
    kinds, numbers = np.unique(labels, return_inverse=True)
    if not 1 < len(kinds) < len(X):
        valid = "Valid values are 2 to n_samples - 1."
        raise ValueError(f"Number of labels is {len(kinds)}. {valid}")
    return numbers


def sort_into_runs(X: Points, labelings: Indices, manhattan: bool) -> SortedRows:
    """Sort the rows so that those on which all the labelings agree stand together."""
    ids = np.lexsort(labelings).astype(np.uint32)
    cluster_counts = labelings.max(axis=1) + 1
    first_clusters = np.cumsum([0, *cluster_counts])
    clusters = np.ascontiguousarray(labelings[:, ids].T + first_clusters[:-1])
    differs_from_next = np.diff(clusters, axis=0).any(axis=1)
    ends = np.append(np.flatnonzero(differs_from_next) + 1, len(X))
    run_lengths = np.diff(ends, prepend=0)
    X = X.astype(float, copy=False)
    return SortedRows(
        X=X,
        ids=ids,
        tiles=tiled(X, ids),
        manhattan=manhattan,
        run_ends=ends.repeat(run_lengths),
        clusters=clusters,
        first_clusters=first_clusters,
        sizes=np.bincount(clusters.ravel()),
    )


def block_and_band_sizes(rows: SortedRows) -> tuple[int, int]:
    """Return how many tiles make a block, and how many make a band.

    They depend on the data alone, since they set the order in which sums are added.
    """
    tiles, features, _ = rows.tiles.shape
    # A pair of such blocks is enough work to repay a call from Python.
    worth_a_call = int(2500 / (features + 16) ** 0.5) // WIDTH
    # Wide tiles are slow to fetch, so each should meet many others while it is cached.
    worth_fetching = min(16, tiles // FEWEST_BLOCKS)
    wanted = max(worth_a_call, worth_fetching)
    most_in_band = MOST_SUMS // len(rows.sizes) // WIDTH
    block_size = max(1, min(wanted, most_in_band // FEWEST_BLOCKS))
    blocks_in_band = max(FEWEST_BLOCKS, most_in_band // block_size)
    return block_size, blocks_in_band * block_size


def silhouettes(X: ArrayLike, labelings: Iterable[ArrayLike], metric: str) -> Points:
    """Return every point's silhouette, with a row for each labeling."""
    check_choice("metric", metric, IS_MANHATTAN)
    points = as_points(X)
    numbers = np.array([numbered(labels, points) for labels in labelings])
    scores = np.empty((len(numbers), len(points)))
    if len(numbers) == 0:
        return scores
    rows = sort_into_runs(points, numbers, IS_MANHATTAN[metric])
    clusters = len(rows.sizes)
    block_size, band_size = block_and_band_sizes(rows)
    for first_tile in range(0, len(rows.tiles), band_size):
        tiles = min(band_size, len(rows.tiles) - first_tile)
        band = Band(first_tile, block_size, new_tiles(tiles, clusters))
        add_up(rows, band)
        score_band(rows, band, scores)
        del band  # This frees its sums before the next band's are made.
    return scores


def silhouette_samples(
    X: ArrayLike, labels: ArrayLike, *, metric: str = "euclidean"
) -> Values:
    """Return the silhouette of every point. A point alone in its cluster scores 0."""
    return silhouettes(X, [labels], metric)[0]


def silhouette_scores(
    X: ArrayLike, labelings: Iterable[ArrayLike], *, metric: str = "euclidean"
) -> Values:
    """Return each labeling's mean silhouette, for little more than the price of one."""
    return np.array([row.mean() for row in silhouettes(X, labelings, metric)])


def silhouette_score(
    X: ArrayLike,
    labels: ArrayLike,
    *,
    metric: str = "euclidean",
    sample_size: int | None = None,
    random_state: Any = None,
) -> float:
    """Return the mean silhouette of all points, or of a sample among themselves."""
    if sample_size is not None:
        check_count("sample_size", sample_size)
        points = as_points(X)
        check_consistent_length(points, labels)
        rows = check_random_state(random_state).permutation(len(points))[:sample_size]
        X = points[rows]
        labels = np.asarray(labels)[rows]
    return float(silhouette_scores(X, [labels], metric=metric)[0])
