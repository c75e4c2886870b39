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
from .candidates import in_order, room_to_sort
from .duplicates import BACK, OTHERS

UNDECIDED = -1  # the list is too short to tell; ask again with a longer one


class Ballot(NamedTuple):
    classes: Indices  # by training row
    n_classes: int
    ks: Indices  # rising
    power: float  # a vote counts 1 / key ** power
    winners: Indices  # by query and k
    shares: Points  # by query and class, at the last k; empty if not wanted


class Tally(NamedTuple):
    """By class. `votes` and `shell` are all zero between queries."""

    votes: Values  # and last, their total
    shell: Indices
    running: Indices  # the classes with any votes
    tied: Indices


class Voters(NamedTuple):
    """One query's neighbours, in order."""

    keys: Values
    classes: Indices
    counts: Indices  # of duplicates
    whole: bool  # is this all of the training set?


@helper
def count_shell(voters: Voters, start: int, shell: Indices) -> int:
    """Count the shell that begins here, by class. Returns where it ends."""
    end = start
    while end < len(voters.keys) and voters.keys[end] == voters.keys[start]:
        shell[voters.classes[end]] += voters.counts[end]
        end += 1
    return end


@helper
def keep_best(scores: np.ndarray, classes: Indices, best: Indices) -> int:
    """List the classes with the top score. Returns their number."""
    top, kept = scores[classes[0]], 0
    for c in classes:
        top = max(top, scores[c])
    for c in classes:
        best[kept] = c
        kept += scores[c] == top
    return kept


@helper
def elect(voters: Voters, tally: Tally, running: int) -> int:
    """The class with the most votes; of several, the one whose members are nearest."""
    count, start = keep_best(tally.votes, tally.running[:running], tally.tied), 0
    while count > 1 and start < len(voters.keys):
        end = count_shell(voters, start, tally.shell)
        count = keep_best(tally.shell, tally.tied[:count], tally.tied)
        for c in voters.classes[start:end]:
            tally.shell[c] = 0
        start = end
    winner = tally.tied[0]
    for c in tally.tied[:count]:
        winner = min(winner, c)
    return winner if count == 1 or voters.whole else UNDECIDED


@helper
def share_out(votes: Values, running: Indices, winner: int, shares: Values) -> None:
    """The winner of a tie is raised by the least step, so that `argmax` finds it."""
    for c in running:
        shares[c] = votes[c] / votes[-1]
    for c in running:
        if c < winner and shares[c] == shares[winner]:
            shares[winner] = np.nextafter(shares[c], 1)


@helper
def poll(voters: Voters, ballot: Ballot, tally: Tally, query: int) -> bool:
    """Hold one query's vote at each k. False if its list is too short for that."""
    votes, shell = tally.votes, tally.shell
    start, heard, running, touching, decided = 0, 0, 0, False, True
    for m, k in enumerate(ballot.ks):
        while heard < k:
            end, key = count_shell(voters, start, shell), voters.keys[start]
            distance = key if ballot.power == 1 else np.sqrt(key)
            weight = (not touching) / distance if ballot.power and key > 0 else 1.0
            votes[-1] += weight * voters.counts[start:end].sum()
            for c in voters.classes[start:end]:
                tally.running[running] = c
                running += votes[c] == 0 and weight * shell[c] > 0
                votes[c] += weight * shell[c]
                heard, shell[c] = heard + shell[c], 0
            start, touching = end, touching or (key == 0 and heard > 0)
        ballot.winners[query, m] = elect(voters, tally, running)
        decided &= ballot.winners[query, m] != UNDECIDED
    if ballot.shares.size:
        winner = ballot.winners[query, -1]
        share_out(votes, tally.running[:running], winner, ballot.shares[query])
    votes[-1] = 0
    for c in tally.running[:running]:
        votes[c] = 0
    return decided


@kernel
def poll_next(q: int, batch: tuple, ballot: Ballot, tally: Tally, room: tuple) -> bool:
    (lists, asked, leave_out, duplicates), (keys, ids) = batch, room
    end, rows, counts = in_order(lists, q, len(asked), keys, ids), ids[0], ids[1]
    own = asked[q] - duplicates[BACK, asked[q]] if leave_out else -1
    for i in range(end):
        counts[i] = duplicates[OTHERS, rows[i]] + (rows[i] != own)
        rows[i] = ballot.classes[rows[i]]
    voters = Voters(keys[0, :end], rows, counts, lists.whole)
    lists.states[q].count = end and poll(voters, ballot, tally, asked[q])
    return not lists.states[q].count


@parallel
def poll_all(a: int, b: int, batch: tuple, ballot: Ballot) -> int:
    """Returns 1 if a query must be asked again."""
    room, again = room_to_sort(batch[0], len(batch[1])), 0
    blank = np.zeros((3, ballot.n_classes + 1), np.int64)
    tally = Tally(np.zeros(ballot.n_classes + 1), blank[0], blank[1], blank[2])
    for q in range(a, b):
        again |= poll_next(q, batch, ballot, tally, room)
    return again
