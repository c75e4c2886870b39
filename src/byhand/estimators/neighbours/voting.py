"""From a sorted list of neighbours to a class, by the rule in docs/estimators.md.

A *shell* is the run of neighbours at one distance. Shells are counted whole and in
integers, so nothing depends on the order of the training rows. Only the classes on the
list are touched, so thousands of others cost nothing.
"""

from typing import NamedTuple

import numpy as np

from ...arrays import Indices, Points, Values
from ..kernels import helper, kernel
from ..threads import parallel
from .candidates import Batch
from .duplicates import BACK, OTHERS
from .sorting import in_order, room_to_sort

UNDECIDED = -1  # The list is too short to tell, so the query must be asked again.
TOTAL = -1  # the place in Tally.votes of the sum of all the votes


class Ballot(NamedTuple):
    """The rules of a vote, and the arrays that take its results."""

    classes: Indices  # by training row
    n_classes: int
    ks: Indices  # in rising order
    by_distance: bool  # whether a vote counts 1 / distance, and not 1
    keys_are_squares: bool
    winners: Indices  # by query and k
    shares: Points  # by query and class, at the last k; empty if not wanted


class Tally(NamedTuple):
    """One thread's room for counting. `votes` and `shell` are zero between queries."""

    votes: Values  # by class, and then their TOTAL
    shell: Indices  # by class: its members in one shell
    running: Indices  # a list of the classes that have any votes
    tied: Indices  # a list of the classes that may still win


class Voters(NamedTuple):
    """One query's neighbours, in order."""

    keys: Values
    classes: Indices
    counts: Indices  # how many equal rows each stands for
    whole: bool  # whether these are all of the training set


@helper
def count_shell(voters: Voters, start: int, shell: Indices) -> int:
    """Count by class the shell that begins here, and return where it ends."""
    end = start
    while end < len(voters.keys) and voters.keys[end] == voters.keys[start]:
        shell[voters.classes[end]] += voters.counts[end]
        end += 1
    return end


@helper
def keep_best(scores: np.ndarray, classes: Indices, best: Indices) -> int:
    """List in `best` those of the classes with the top score, and return how many."""
    top = scores[classes[0]]
    for c in classes:
        top = max(top, scores[c])
    kept = 0
    for c in classes:
        best[kept] = c
        kept += scores[c] == top
    return kept


@helper
def elect(voters: Voters, tally: Tally, running: int) -> int:
    """Return the class with most votes. A tie goes to the nearest members' class."""
    tied = keep_best(tally.votes, tally.running[:running], tally.tied)
    start = 0
    while tied > 1 and start < len(voters.keys):
        end = count_shell(voters, start, tally.shell)
        tied = keep_best(tally.shell, tally.tied[:tied], tally.tied)
        for c in voters.classes[start:end]:
            tally.shell[c] = 0
        start = end
    if tied > 1 and not voters.whole:
        return UNDECIDED
    winner = tally.tied[0]
    for c in tally.tied[:tied]:
        winner = min(winner, c)
    return winner


@helper
def share_out(votes: Values, running: Indices, winner: int, shares: Values) -> None:
    """Write each class's share. Raise a tie's winner, so that `argmax` finds it."""
    for c in running:
        shares[c] = votes[c] / votes[TOTAL]
    for c in running:
        if c < winner and shares[c] == shares[winner]:
            shares[winner] = np.nextafter(shares[c], 1)


@helper
def poll(voters: Voters, ballot: Ballot, tally: Tally, query: int) -> bool:
    """Hold one query's vote at each k, and say whether its list was long enough."""
    votes = tally.votes
    shell = tally.shell
    start = 0  # where the next shell begins
    heard = 0  # the rows that have voted
    running = 0  # the length of the list in `tally.running`
    any_coincide = False  # Rows that coincide with the query silence all the others.
    decided = True
    for column, k in enumerate(ballot.ks):
        while heard < k:
            key = voters.keys[start]
            weight = 1.0
            if ballot.by_distance and key > 0:
                distance = np.sqrt(key) if ballot.keys_are_squares else key
                weight = 0.0 if any_coincide else 1 / distance
            end = count_shell(voters, start, shell)
            votes[TOTAL] += weight * voters.counts[start:end].sum()
            for c in voters.classes[start:end]:
                is_first_vote = votes[c] == 0 and weight * shell[c] > 0
                tally.running[running] = c
                running += is_first_vote
                votes[c] += weight * shell[c]
                heard += shell[c]
                shell[c] = 0
            any_coincide |= key == 0 and heard > 0
            start = end
        ballot.winners[query, column] = elect(voters, tally, running)
        decided &= ballot.winners[query, column] != UNDECIDED
    if ballot.shares.size:
        winner = ballot.winners[query, -1]
        share_out(votes, tally.running[:running], winner, ballot.shares[query])
    votes[TOTAL] = 0
    for c in tally.running[:running]:
        votes[c] = 0
    return decided


@kernel
def poll_query(
    batch: Batch, q: int, ballot: Ballot, tally: Tally, keys: Points, ids: Indices
) -> bool:
    """Sort a query's candidates and hold its vote. Say whether that settled it."""
    end = in_order(batch.lists, q, len(batch.asked), keys, ids)
    if end == 0:
        return False
    query = batch.asked[q]
    own_row = query - batch.duplicates[BACK, query] if batch.leave_out else -1
    # Classes overwrite the sorted ids, and the sort's spare row takes the counts.
    classes = ids[0]
    counts = ids[1]
    for i in range(end):
        row = ids[0, i]
        counts[i] = batch.duplicates[OTHERS, row] + (row != own_row)
        classes[i] = ballot.classes[row]
    voters = Voters(keys[0, :end], classes, counts, batch.lists.whole)
    return poll(voters, ballot, tally, query)


@parallel
def poll_all(start: int, stop: int, batch: Batch, ballot: Ballot) -> int:
    """Hold these queries' votes. Return 1 if one must be asked again, or else 0."""
    keys, ids = room_to_sort(batch)
    votes = np.zeros(ballot.n_classes + 1)
    scratch = np.zeros((3, ballot.n_classes + 1), np.int64)
    tally = Tally(votes, scratch[0], scratch[1], scratch[2])
    again = 0
    for q in range(start, stop):
        if not poll_query(batch, q, ballot, tally, keys, ids):
            batch.lists.states[q].count = 0  # This marks it to be asked again.
            again = 1
    return again
