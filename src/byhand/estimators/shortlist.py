"""One query's nearest points so far, kept sorted in rows of WIDTH."""

from byhand.arrays import Indices, Points, Values
from byhand.estimators.compiling import helper
from byhand.estimators.distances import to_tile
from byhand.estimators.lanes import (
    WIDTH,
    bits,
    fill,
    load,
    lowest_bit,
    push,
    store,
    where,
)


@helper
def radius(distances: Points, reach: int) -> float:
    """The distance to beat, for a place among the first `reach`."""
    return distances[(reach - 1) // WIDTH, (reach - 1) % WIDTH]


@helper
def insert(distances: Points, ids: Indices, distance: float, name: int) -> None:
    """Everything farther moves up one place. Within a row this takes no branch."""
    for row in range(len(distances) - 1, -1, -1):
        carried = row > 0 and distance < distances[row - 1, -1]
        first = distances[row - 1, -1] if carried else distance
        old, old_ids, new = load(distances, row), load(ids, row), fill(distance)
        moved = push(first, old)
        moved_ids = push(ids[row - 1, -1] if carried else name, old_ids)
        store(distances, row, where(new < old, where(new < moved, moved, new), old))
        names = where(new < moved, moved_ids, fill(name))
        store(ids, row, where(new < old, names, old_ids))
        if not carried:
            break


@helper
def offer_tile(
    tile: Points, names: Indices, query: Values, manhattan: bool, shortlist: tuple
) -> None:
    """Measure the tile's points exactly, and list those that earn a place."""
    distances, ids, reach = shortlist
    measured = to_tile(tile, query, manhattan)
    nearer = bits(measured < fill(radius(distances, reach)))
    while nearer:
        lane = lowest_bit(nearer)
        insert(distances, ids, measured[lane], names[lane])
        nearer &= nearer - 1
