"""The blocked accuracy, for which whole regions of similar rows are held out."""

import re

import numpy as np
import pandas as pd
import pytest
from numpy.random import default_rng

from helpers import DATA, T
from samples import (
    classify,
    findings,
    study,
    visits,
)

PENGUINS = DATA / "penguins.csv"


def unmarked_repeats(kind):
    """Random classes, on rows that repeat in a way that no column gives away."""
    if kind == "visits":
        return visits(60, 10, 0.05)[1]
    once = visits(200, 1, 0)[1][["x0", "x1", "y"]]
    if kind == "exports":
        return pd.concat(once.assign(export=name) for name in "abc")
    many = pd.concat([once[:80]] * 25)
    return many.assign(y=many.y ^ (default_rng(0).random(2000) < 0.05))


@pytest.mark.parametrize("kind", ["visits", "exports", "mislabelled copies"])
def test_repeats_that_nothing_identifies_show_in_the_blocked_accuracy(kind):
    result = classify(unmarked_repeats(kind), weights=kind == "exports")
    blocked = result.summary()["blocked_accuracy"]
    assert blocked == pytest.approx(0.5, abs=0.12)
    assert f"held out in turn, is {blocked:.1%}" in findings(result.study)


def test_blocking_costs_smooth_classes_little_and_needs_rows_that_differ():
    birds = classify(PENGUINS, "species").study
    assert birds.blocked_accuracy > 0.9 and "blocked accuracy" in findings(birds)
    rooms = np.tile([1, 2, 5, 6], 15)
    few = study(rooms, rooms > 3)
    assert few.summary()["blocked_accuracy"] is None
    assert "blocked" not in findings(few)


def test_an_offset_does_not_change_the_blocked_accuracy():
    frame = visits(60, 10, 0)[1]
    near, far = (study(frame.drop(columns="y") + t, frame.y) for t in (0, 10 * T))
    assert far.blocked_accuracy == pytest.approx(near.blocked_accuracy, abs=0.05)


def test_blocking_keeps_subjects_whole():
    who, frame = visits(12, 50, 0)
    result = classify(frame.assign(y=who % 2, patient=who), subject="patient").study
    assert result.blocked_accuracy < 0.7


@pytest.mark.parametrize("ids", [np.arange(600) % 599, np.arange(600) % 59])
def test_a_subject_that_misses_the_visits_does_not_hide_them(ids):
    result = classify(visits(100, 6, 0)[1].assign(batch=ids), subject="batch").study
    assert result.blocked_accuracy < 0.65


def test_the_blocked_accuracy_is_that_of_the_k_in_use():
    summary = classify(PENGUINS, "species", k=258).summary()
    assert summary["blocked_accuracy"] <= summary["baseline"] + 0.02


def test_a_class_that_lies_in_one_region_is_still_learned():
    X, y = default_rng(0).normal(size=(1000, 10)), np.arange(1000) >= 700
    assert study(np.where(y[:, None], X / 5 + 3, X), y).blocked_accuracy == 1


def test_its_sentence_is_the_same_whether_blocking_costs_much_or_little():
    X = default_rng(0).uniform(0, 4, (800, 2))
    smooth = study(X, X[:, 0] > 2)
    patchy = study(X, np.floor(X).sum(axis=1) % 2)
    assert smooth.blocked_accuracy > 0.9 and patchy.blocked_accuracy < 0.7
    sentences = {
        re.sub(r"[\d.]+%", "", re.search("The blocked.*", findings(result))[0])
        for result in (smooth, patchy)
    }
    assert len(sentences) == 1 and "copies" not in findings(patchy)
