"""Reads the target, which is the column of classes that `classify` predicts."""

import math
import textwrap
from collections import Counter

import numpy as np

from byhand.arrays import Labels
from byhand.errors import UserError
from byhand.prose import counted, listed
from byhand.tables.labels import read_labels
from byhand.tables.table import Column

MOST_CLASSES = 200
FEWEST_PER_CLASS = 3  # one to test on, one to validate on, one to learn from


def check_is_not_continuous(target: Column) -> None:
    """Refuse numbers that measure something, and so are no classes."""
    values = target.values[np.isfinite(target.values)]
    distinct = len(np.unique(values))
    has_fractions = (values % 1 != 0).any()
    seldom_repeats = len(values) < 5 * distinct
    if distinct > 50 or (distinct > 10 and (has_fractions or seldom_repeats)):
        raise UserError(
            f"the target {target.name!r} looks continuous, with {distinct:,} "
            "different numbers. Pick a column of classes, or bin this one."
        )


def merge_whole_numbers(target: Column, labels: list[str | None]) -> list[str | None]:
    """Give each whole number its first spelling, so that 1 and 1.0 are one class.

    Other numbers keep theirs, since 3.1 and 3.10 may be two versions.
    """
    first_spelling: dict[float, str | None] = {}
    merged: list[str | None] = []
    for value, label in zip(target.values.tolist(), labels, strict=True):
        if math.isnan(value):
            merged.append(None)
        elif value % 1 == 0:
            merged.append(first_spelling.setdefault(value, label))
        else:
            merged.append(label)
    return merged


def class_labels(target: Column) -> tuple[Labels, list[str]]:
    """Return each row's class or None, and notes on how the labels were spelled."""
    target.check_is_computed()
    labels, notes = read_labels(target.cells)
    if target.is_numeric:
        check_is_not_continuous(target)
        has_words = np.isinf(target.values).any()
        if not has_words and not target.ambiguous:
            labels = merge_whole_numbers(target, labels)
    if len(set(labels) - {None}) > MOST_CLASSES:
        raise UserError(
            f"the target {target.name!r} has over {MOST_CLASSES} classes, the limit."
        )
    return np.array(labels, object), notes


def set_aside_tiny_classes(y: Labels, reasons: Labels, warnings: list[str]) -> None:
    """Fill in `reasons` for the rows whose class is too small, and add a warning."""
    used = reasons == ""
    sizes = Counter(y[used])
    tiny = [label for label, size in sizes.items() if size < FEWEST_PER_CLASS]
    if not tiny:
        return
    rows = used & np.isin(y, np.array(tiny, object))
    reason = f"a class of under {FEWEST_PER_CLASS} rows"
    reasons[rows] = reason
    some = textwrap.shorten(listed(map(repr, tiny)), 200)
    warnings.append(f"Set aside {counted(rows.sum(), 'row')} of {reason}: {some}.")
