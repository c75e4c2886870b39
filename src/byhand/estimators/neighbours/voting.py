"""From a sorted list of neighbours to a class, by the rule in docs/estimators.md.

A *shell* is the run of neighbours at one distance. Shells are counted whole and in
integers, so nothing depends on the order of the training rows. Only the classes on the
list are touched, so thousands of others cost nothing.
"""

from typing import NamedTuple

import numpy as np

from byhand.arrays import Indices, Points, Values
from byhand.estimators.kernels.compiling import helper, kernel
from byhand.estimators.neighbours.candidates import Candidates

UNDECIDED = -1  # the list is too short to tell; ask again with a longer one


class Ballot(NamedTuple):
    classes: Indices  # by training row
    counts: Indices  # by training row: its number of duplicates
    ks: Indices  # rising
    weighted: bool
    manhattan: bool


class Tally(NamedTuple):
    """By class. `votes` and `shell` are all zero between queries."""

    votes: Values
    shell: Indices
    running: Indices  # the classes with any votes
    tied: Indices


class Voters(NamedTuple):
    distances: Values
    ids: Indices
    own: int  # the row that stands for the query itself, or -1
    whole: bool  # is this all of the training set?


@helper
def count_shell(voters: Voters, start: int, ballot: Ballot, shell: Indices) -> int:
    """Count the shell that begins here, by class. Returns where it ends."""
    end, distances = start, voters.distances
    while end < len(distances) and distances[end] == distances[start]:
        row = voters.ids[end]
        shell[ballot.classes[row]] += ballot.counts[row] - (row == voters.own)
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
def elect(voters: Voters, ballot: Ballot, tally: Tally, running: int) -> int:
    """The class with the most votes; of several, the one whose members are nearest."""
    count, start = keep_best(tally.votes, tally.running[:running], tally.tied), 0
    while count > 1 and start < len(voters.ids):
        end = count_shell(voters, start, ballot, tally.shell)
        count = keep_best(tally.shell, tally.tied[:count], tally.tied)
        for i in range(start, end):
            tally.shell[ballot.classes[voters.ids[i]]] = 0
        start = end
    winner = tally.tied[0]
    for i in range(count):
        winner = min(winner, tally.tied[i])
    return winner if count == 1 or voters.whole else UNDECIDED


@helper
def poll(voters: Voters, ballot: Ballot, tally: Tally, winners: Indices) -> int:
    """Hold one query's vote at each k. Returns how many classes got votes."""
    votes, shell = tally.votes, tally.shell
    start, heard, running, touching = 0, 0, 0, False
    for m, k in enumerate(ballot.ks):
        while heard < k:
            end, distance, weight = (
                count_shell(voters, start, ballot, shell),
                voters.distances[start],
                1.0,
            )
            if ballot.weighted and distance > 0:
                weight = (not touching) / (
                    distance if ballot.manhattan else np.sqrt(distance)
                )
            for i in range(start, end):
                c = ballot.classes[voters.ids[i]]
                tally.running[running] = c
                running += votes[c] == 0 and weight * shell[c] > 0
                votes[c] += weight * shell[c]
                heard, shell[c] = heard + shell[c], 0
            start, touching = end, touching or (distance == 0 and heard > 0)
        winners[m] = elect(voters, ballot, tally, running)
    return running


@kernel
def poll_all(
    lists: Candidates, queries: Indices, own: Indices, whole: bool, ballot: Ballot, tally: Tally,
    winners: Indices, votes: Points,
) -> None:  # fmt: skip
    """Poll each query. `votes`, unless it is empty, gets those at the last k."""
    for q, query in enumerate(queries):
        state = lists.states[q]
        if not state.count:
            continue
        voters = Voters(
            lists.keys[q, : state.count], lists.ids[q, : state.count], own[q], whole
        )
        for c in tally.running[: poll(voters, ballot, tally, winners[query])]:
            if len(votes):
                votes[query, c] = tally.votes[c]
            tally.votes[c] = 0
        for winner in winners[query]:
            state.count *= winner != UNDECIDED
