"""From a sorted list of neighbours to a class, by the rule in docs/estimators.md.

A *shell* is the run of neighbours at one distance. Shells are counted whole and in
integers, so nothing depends on the order of the training rows. `near` is one query's
list: distances, classes, numbers of copies, and whether it is the whole training set.
"""

import numpy as np

from byhand.arrays import Indices, Points, Values
from byhand.estimators.compiling import helper, kernel

UNDECIDED = -1  # the list is too short to tell; ask again with a longer one


@helper
def shell_end(distances: Values, start: int, whole: bool) -> int:
    """Where the shell ends, unless it may go on past the list."""
    end = start + 1
    while end < len(distances) and distances[end] == distances[start]:
        end += 1
    return end if whole or end < len(distances) else UNDECIDED


@helper
def keep_best(scores: np.ndarray, tied: Indices, count: int) -> int:
    """Narrow tied[:count] to the classes with the top score. Returns the new count."""
    top, kept = scores[tied[0]], 0
    for i in range(count):
        top = max(top, scores[tied[i]])
    for i in range(count):
        tied[kept] = tied[i]
        kept += scores[tied[i]] == top
    return kept


@helper
def elect(near: tuple, scratch: tuple) -> int:
    """The class with the most votes; of several, the one whose members are nearest."""
    distances, classes, copies, whole = near
    votes, shell, tied = scratch
    for c in range(len(tied)):
        tied[c] = c
    count, start = keep_best(votes, tied, len(tied)), 0
    while count > 1 and start < len(classes):
        end = shell_end(distances, start, whole)
        if end == UNDECIDED:
            return UNDECIDED
        for i in range(start, end):
            shell[classes[i]] += copies[i]
        count = keep_best(shell, tied, count)
        for i in range(start, end):
            shell[classes[i]] = 0
        start = end
    return tied[0]


@helper
def poll(near: tuple, ballot: tuple, scratch: tuple, winners: Indices) -> bool:
    """Hold one query's vote at each of the rising ks. False if the list runs out."""
    distances, classes, copies, whole = near
    ks, weighted, manhattan = ballot
    votes, shell, _ = scratch
    for c in range(len(votes)):
        votes[c] = 0
    start, voters, touching = 0, 0, False
    for m in range(len(ks)):
        while voters < ks[m]:
            end = shell_end(distances, start, whole)
            if end == UNDECIDED:
                return False
            for i in range(start, end):
                shell[classes[i]] += copies[i]
                voters += copies[i]
            weight, distance = 1.0, distances[start]
            if weighted and distance > 0:
                weight = (not touching) / (distance if manhattan else np.sqrt(distance))
            touching |= distance == 0 and voters > 0
            for i in range(start, end):
                votes[classes[i]] += weight * shell[classes[i]]
                shell[classes[i]] = 0
            start = end
        winners[m] = elect(near, scratch)
        if winners[m] == UNDECIDED:
            return False
    return True


@kernel
def poll_all(
    lists: tuple,
    ballot: tuple,
    scratch: tuple,
    winners: Indices,
    votes: Points,
    done: np.ndarray,
) -> None:
    """Poll each query. `votes` is left with the votes at the last k."""
    distances, classes, copies, whole = lists
    shell, tied = scratch
    for q in range(len(done)):
        near = distances[q], classes[q], copies[q], whole
        done[q] = poll(near, ballot, (votes[q], shell, tied), winners[q])
