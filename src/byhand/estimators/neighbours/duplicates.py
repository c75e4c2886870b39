"""Training rows that are equal, class and all, are searched as one row with a count.

The table of duplicates has three rows, named below, and a column for each training row.
A table of zeros says that all the training rows differ.
"""

import numpy as np

from ...arrays import Indices, Points
from ..kernels import kernel
from ..threads import parallel
from .candidates import Batch
from .sorting import in_order, room_to_sort

BACK = 0  # how far back the first row like this one is
AHEAD = 1  # how far ahead the next row like this one is, or 0 if there is none
OTHERS = 2  # for the first row of its kind: how many more there are


@kernel
def link(
    words: Indices,
    classes: Indices,
    salts: Indices,
    latest: Indices,
    duplicates: Indices,
) -> None:
    """Fill the table of duplicates. `words` is X, read as 32-bit integers.

    `latest` is a hash table, with the latest row in each slot, or -1. A collision only
    leaves two equal rows unlinked, which costs time but changes no result.
    """
    width = words.shape[1]
    half = np.uint64(32)
    for i in range(len(words)):
        hashed = np.uint64(classes[i]) * salts[-1]
        for j in range(width):
            hashed += words[i, j] * salts[j]
        # This scales the upper half of the hash to the table's length.
        slot = ((hashed >> half) * np.uint64(len(latest))) >> half
        previous = latest[slot]
        latest[slot] = i
        if previous < 0:
            continue
        same = 0
        while same < width and words[i, same] == words[previous, same]:
            same += 1
        if same == width and classes[i] == classes[previous]:
            first = previous - duplicates[BACK, previous]
            duplicates[BACK, i] = i - first
            duplicates[AHEAD, previous] = i - previous
            duplicates[OTHERS, first] += 1


def find_duplicates(X: Points, classes: Indices) -> Indices:
    """Return the table of duplicates for this training set."""
    words = X.view(np.uint32)
    salts = np.random.PCG64(0).random_raw(2 * X.shape[1] + 1)
    latest = np.full(2 * len(X) + 1024, -1, np.int32)
    duplicates = np.zeros((3, len(X)), np.int32)
    link(words, classes, salts, latest, duplicates)
    return duplicates


@parallel
def unfold(start: int, stop: int, batch: Batch, keys: Points, ids: Indices) -> int:
    """Write these queries' neighbours one by one, with each duplicate in its place.

    Return 1 if a query must be asked again, and otherwise 0.
    """
    sorted_keys, sorted_ids = room_to_sort(batch)
    near = sorted_keys[0]
    rows = sorted_ids[0]
    again = 0
    for q in range(start, stop):
        query = batch.asked[q]
        end = in_order(batch.lists, q, len(batch.asked), sorted_keys, sorted_ids)
        batch.lists.states[q].count = end
        again |= end == 0
        front = 0
        written = 0
        while front < end and written < ids.shape[1]:
            row = rows[front]
            if not (batch.leave_out and row == query):
                keys[query, written] = near[front]
                ids[query, written] = row
                written += 1
            if batch.duplicates[AHEAD, row] == 0:
                front += 1
                continue
            # The row's next duplicate takes its entry, and then moves back past the
            # equally near rows that have lower ids.
            duplicate = row + batch.duplicates[AHEAD, row]
            at = front
            while (
                at + 1 < end and near[at + 1] == near[at] and rows[at + 1] < duplicate
            ):
                rows[at] = rows[at + 1]
                at += 1
            rows[at] = duplicate
    return again
