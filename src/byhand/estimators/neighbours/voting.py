"""From a sorted list of neighbours to a class, by the rule in docs/estimators.md.

A *shell* is the run of neighbours at one distance. Shells are counted whole and in
integers, so nothing depends on the order of the training rows. Only the classes on the
list are touched, so thousands of others cost nothing.
"""

from typing import NamedTuple

import numpy as np

from ...arrays import Indices, Points, Values
from ..kernels import helper, kernel

UNDECIDED = -1  # the list is too short to tell; ask again with a longer one


class Ballot(NamedTuple):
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
    """One query's neighbours in order or, with a row for each, several queries'."""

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
def poll(voters: Voters, ballot: Ballot, tally: Tally, winners: Indices) -> int:
    """Hold one query's vote at each k. Returns how many classes got votes."""
    votes, shell = tally.votes, tally.shell
    start, heard, running, touching = 0, 0, 0, False
    for m, k in enumerate(ballot.ks):
        while heard < k:
            end, key = count_shell(voters, start, shell), voters.keys[start]
            distance = key if ballot.power == 1 else np.sqrt(key)
            weight = (not touching) / distance if ballot.power and key > 0 else 1.0
            for c in voters.classes[start:end]:
                tally.running[running] = c
                running += votes[c] == 0 and weight * shell[c] > 0
                votes[c] += weight * shell[c]
                heard, shell[c] = heard + shell[c], 0
            start, touching = end, touching or (key == 0 and heard > 0)
        winners[m] = elect(voters, tally, running)
    return running


@kernel
def poll_all(near: Voters, ends: Indices, ballot: Ballot, tally: Tally) -> None:
    """Poll the queries whose lists, which stop at `ends`, are not empty."""
    keys, classes, counts, whole = near
    for q, end in enumerate(ends):
        if end:
            voters = Voters(keys[q, :end], classes[q], counts[q], whole)
            for c in tally.running[: poll(voters, ballot, tally, ballot.winners[q])]:
                if ballot.votes.size:
                    ballot.votes[q, c] = tally.votes[c]
                tally.votes[c] = 0
