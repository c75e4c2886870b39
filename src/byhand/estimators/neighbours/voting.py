"""From a sorted list of neighbours to a class, by the rule in docs/estimators.md.

A *shell* is the run of neighbours at one distance. Shells are counted whole and in
integers, so nothing depends on the order of the training rows. Only the classes on the
list are touched, so thousands of others cost nothing.
"""

from typing import NamedTuple

import numpy as np

from ...arrays import Indices, Points, Values
from ..kernels import helper, kernel
from .candidates import Candidates

UNDECIDED = -1  # the list is too short to tell; ask again with a longer one


class Ballot(NamedTuple):
    classes: Indices  # by training row
    counts: Indices  # by training row: its number of duplicates
    own: Indices  # by query: the row that stands for the query itself, or -1
    ks: Indices  # rising
    power: float  # a vote counts 1 / key ** power
    winners: Indices  # by query and k
    votes: Points  # by query and class, at the last k; empty if not wanted


class Tally(NamedTuple):
    """By class. `votes` and `shell` are all zero between queries."""

    votes: Values
    shell: Indices
    running: Indices  # the classes with any votes
    tied: Indices


class Voters(NamedTuple):
    keys: Values
    ids: Indices
    own: int
    whole: bool


@helper
def count_shell(voters: Voters, start: int, ballot: Ballot, shell: Indices) -> int:
    """Count the shell that begins here, by class. Returns where it ends."""
    end = start
    while end < len(voters.keys) and voters.keys[end] == voters.keys[start]:
        row, end = voters.ids[end], end + 1
        shell[ballot.classes[row]] += ballot.counts[row] - (row == voters.own)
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
def elect(voters: Voters, ballot: Ballot, tally: Tally, running: int) -> int:
    """The class with the most votes; of several, the one whose members are nearest."""
    count, start = keep_best(tally.votes, tally.running[:running], tally.tied), 0
    while count > 1 and start < len(voters.ids):
        end = count_shell(voters, start, ballot, tally.shell)
        count = keep_best(tally.shell, tally.tied[:count], tally.tied)
        for row in voters.ids[start:end]:
            tally.shell[ballot.classes[row]] = 0
        start = end
    winner = tally.tied[0]
    for c in tally.tied[:count]:
        winner = min(winner, c)
    return winner if count == 1 or voters.whole else UNDECIDED


@helper
def poll(voters: Voters, ballot: Ballot, tally: Tally, winners: Indices) -> int:
    """Hold one query's vote at each k. Returns how many classes got votes."""
    votes, shell = tally.votes, tally.shell
    start, heard, running, touching = 0, 0, 0, False
    for m, k in enumerate(ballot.ks):
        while heard < k:
            end, key = count_shell(voters, start, ballot, shell), voters.keys[start]
            distance = key if ballot.power == 1 else np.sqrt(key)
            weight = (not touching) / distance if ballot.power and key > 0 else 1.0
            for row in voters.ids[start:end]:
                c = tally.running[running] = ballot.classes[row]
                running += votes[c] == 0 and weight * shell[c] > 0
                votes[c] += weight * shell[c]
                heard, shell[c] = heard + shell[c], 0
            start, touching = end, touching or (key == 0 and heard > 0)
        winners[m] = elect(voters, ballot, tally, running)
    return running


@kernel
def poll_all(lists: Candidates, queries: Indices, ballot: Ballot, tally: Tally) -> None:
    for q, query in enumerate(queries):
        state, winners = lists.states[q], ballot.winners[query]
        keys, ids = lists.keys[q, : state.count], lists.ids[q, : state.count]
        if state.count:
            voters = Voters(keys, ids, ballot.own[query], lists.whole)
            for c in tally.running[: poll(voters, ballot, tally, winners)]:
                if len(ballot.votes):
                    ballot.votes[query, c] = tally.votes[c]
                tally.votes[c] = 0
            for winner in winners:
                state.count *= winner != UNDECIDED
