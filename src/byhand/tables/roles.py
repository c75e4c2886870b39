"""What a column is, by its name and its values. The order of the rows has no say."""

import math
import re
from enum import StrEnum

import numpy as np
import pandas as pd
from scipy.stats import chisquare

from byhand.arrays import Labels, Values
from byhand.tables import vocabulary
from byhand.tables.labels import read_labels
from byhand.tables.numbers import are_years
from byhand.tables.table import FEW_VALUES, Column

MOST_LEVELS = 100  # A level is one of the values of a category.
MOST_WORDS = 6  # Cells with more words than this, on average, are free text.
BLANK = "(blank)"  # the level of an empty cell, where that counts as a value
OUR_OWN = "a result of an earlier run"

WRITTEN_DATE = re.compile(r"\d+([-/.])\w+\1\d+|\d:\d\d|\d{4}-\d\d$")
PACKED_DATE = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d")  # such as 20240131


class Role(StrEnum):
    """Each value is the reason that the report gives for leaving such a column out."""

    MEASUREMENT = "a measurement"
    CATEGORY = "a category"
    FLAG = "only two or three values"
    LABEL = "named like a label"
    YEARS = "a few survey years"
    NUMBERING = "consecutive numbers, each about equally often"
    IDENTIFIER = "an identifier"
    COUNTER = "a row counter"
    DATES = "dates"
    TEXT = "names or free text"
    MIXED = "numbers mixed with text"
    CONSTANT = "constant"
    EMPTY = "mostly empty"


DISCRETE = Role.CATEGORY, Role.FLAG
DESCRIPTIVE = Role.MEASUREMENT, *DISCRETE, Role.LABEL, Role.YEARS, Role.NUMBERING


def words_of(column: Column) -> list[str]:
    """Split the column's heading into lower-case words. With none, return [""]."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", column.heading or "")
    return re.findall(r"[^\W\d_]+", spaced.casefold()) or [""]


def rank_of(answer: str) -> float:
    """Place an answer on a scale such as "disagree" to "agree", or else return NaN."""
    words = re.findall(r"[a-z]+", answer.casefold())
    degree = math.prod(vocabulary.DEGREES.get(word, 1) for word in words)
    for word in words:
        for rank, answers in vocabulary.ANSWERS.items():
            if word in answers.split():
                return rank * degree
    return math.nan


def is_scale(levels: list[str]) -> bool:
    """Say whether the levels are three answers or more, each of a different rank."""
    ranks = np.sort([rank_of(level) for level in levels])
    return len(levels) > 2 and bool((np.diff(ranks) > 0).all())


def as_category(column: Column, blank_is_level: bool) -> tuple[list[str], Values]:
    """Return the column's levels, and each row's place among them, or NaN for a gap.

    The levels are in the order of their scale if they have one, or else alphabetical.
    """
    labels, _ = read_labels(column.cells)
    levels = sorted(set(filter(None, labels)), key=lambda text: (text.casefold(), text))
    if is_scale(levels):
        levels.sort(key=rank_of)
    place: dict[str | None, float] = {level: i for i, level in enumerate(levels)}

    blanks = labels.count(None)
    # A blank means "none" if most rows have it, or beside a single mark such as x.
    means_none = len(levels) == 1 or blanks > len(labels) / 2
    if blanks and (blank_is_level or means_none):
        place[None] = len(levels)
        levels.append(BLANK)
    return levels, np.array([place.get(label, np.nan) for label in labels], float)


def is_constant(values: Values) -> bool:
    """Say whether the values, apart from gaps, are all the same."""
    known = values[~np.isnan(values)]
    return not (len(known) and np.ptp(known) > 1e-100)


def is_named_id(column: Column, distinct: int) -> bool:
    """Say whether a column with this many distinct values is named as an identifier.

    `customerID` and `Sample Number` are. So is `patient`, if it has many values.
    """
    words = words_of(column)
    ends_with_id = words[-1] in vocabulary.IDS
    starts_with_id = words[0] in vocabulary.IDS and len(words) < 3
    if ends_with_id or starts_with_id:
        return True
    numbered = words[-1] in vocabulary.NUMBERING
    noun = "".join(words[:-1] if numbered else words).removesuffix("id")
    nouns = vocabulary.RECORDS if column.is_numeric else vocabulary.PEOPLE
    return noun in nouns and (numbered or distinct > FEW_VALUES)


def is_code(column: Column) -> bool:
    """Say whether the cells are digits of one length that a number would spoil.

    A number loses the zeros of 00123, and cannot hold more than 15 digits.
    """
    cells = list(filter(None, map(str.strip, column.cells)))
    if not cells:
        return False
    length = len(cells[0])
    if not all(cell.isdigit() and len(cell) == length for cell in cells):
        return False
    has_leading_zero = min(cells).startswith("0")
    return length > (3 if has_leading_zero else 15)


def expected_repeats(values: Values) -> float:
    """Estimate how many pairs would be equal, if these whole numbers were random.

    Measured numbers repeat about that often. Numbers that are issued never do.
    """
    pairs = len(values) ** 2 / 2
    return pairs / (np.ptp(values) + 1)


def counts_from_start(distinct: Values, rows: int) -> bool:
    """Say whether the sorted numbers could count these rows, from 0 or from 1."""
    return distinct[0] in (0, 1) and distinct[-1] <= rows and rows >= 8


def is_counter(distinct: Values, rows: int) -> bool:
    """Say whether whole numbers never repeat, though measured ones would."""
    if len(distinct) < rows:
        return False
    return counts_from_start(distinct, rows) or expected_repeats(distinct) > 20


def is_identifier(column: Column, distinct: Values, rows: int) -> bool:
    """Say whether whole numbers are identifiers, by their name or by their digits."""
    numbered = words_of(column)[-1] in vocabulary.NUMBERING or column.heading == ""
    if numbered and len(distinct) >= 0.9 * rows:
        return True
    return is_named_id(column, len(distinct)) or is_code(column)


def is_numbering(column: Column, distinct: Values, counts: np.ndarray) -> bool:
    """Say whether whole numbers number the subjects of a study, or a panel's years.

    Those have no holes, and their counts are more even than a measurement's could be.
    """
    unbroken = len(distinct) == np.ptp(distinct) + 1
    if not unbroken or len(distinct) <= FEW_VALUES:
        return False
    if not (counts_from_start(distinct, counts.sum()) or words_of(column) == ["year"]):
        return False
    return chisquare(counts).pvalue > 0.999


def role_of_whole_numbers(column: Column, known: Values) -> Role | None:
    """Return the role of whole numbers, or None if they are ordinary numbers."""
    distinct, counts = np.unique(known, return_counts=True)
    words = words_of(column)
    rows = len(known)
    if is_counter(distinct, rows):
        return Role.COUNTER
    if is_identifier(column, distinct, rows):
        return Role.IDENTIFIER
    if words[-1] == "date" or all(PACKED_DATE.fullmatch(f"{v:.0f}") for v in distinct):
        return Role.DATES
    years = are_years(distinct).all() or words in (["year"], ["yr"])
    if years and len(distinct) <= min(FEW_VALUES, rows // 3):
        return Role.YEARS
    if is_numbering(column, distinct, counts):
        return Role.NUMBERING
    # `store` is a label, but `miles to store`, with its many values, is a measurement.
    could_be_codes = len(words) == 1 or len(distinct) <= MOST_LEVELS
    if words[-1] in vocabulary.LABELS and could_be_codes:
        return Role.LABEL
    return None


def is_unix_time(column: Column, distinct: Values) -> bool:
    """Say whether the sorted numbers are seconds, or milliseconds, since 1970."""
    # From 1e9 to 2.2e9 seconds are the years 2001 to 2039.
    in_range = any(
        start <= distinct[0] and distinct[-1] < 2.2 * start for start in (1e9, 1e12)
    )
    # A revenue may be as large, so the name must speak of time, or say nothing.
    words = words_of(column)
    return in_range and (words == [""] or not vocabulary.TIMES.isdisjoint(words))


def role_of_numbers(column: Column) -> Role:
    """Return the role of a column of numbers."""
    known = column.values[np.isfinite(column.values)]
    if len(known) < len(column.values) / 2:
        return Role.EMPTY
    if is_constant(known):
        return Role.CONSTANT
    distinct = np.unique(known)
    if is_unix_time(column, distinct):
        return Role.DATES
    if (distinct % 1 == 0).all():
        role = role_of_whole_numbers(column, known)
        if role:
            return role
    return Role.FLAG if len(distinct) <= min(3, len(known) // 2) else Role.MEASUREMENT


def role_of_text(column: Column) -> Role:
    """Return the role of a column of text."""
    spellings = sorted(set(column.cells))
    if is_named_id(column, len(spellings)):
        return Role.IDENTIFIER
    # With far more spellings than a category has, a sample of them shows the role.
    step = 1 + len(spellings) // (20 * MOST_LEVELS)
    labels, _ = read_labels(spellings[::step])
    levels = {label for label in labels if label is not None}
    if not levels:
        return Role.EMPTY
    if all(WRITTEN_DATE.search(level) for level in levels):
        return Role.DATES
    if len(levels) > min(MOST_LEVELS, max(3, len(column.cells) // 4)):
        return Role.MIXED if np.isfinite(column.values).mean() > 0.1 else Role.TEXT

    words = words_of(column)
    name = "".join(words)
    wordy = np.mean([len(level.split()) for level in levels]) > MOST_WORDS
    if wordy or words[-1] in vocabulary.REMARKS or name in vocabulary.NAMES:
        return Role.TEXT
    if len(levels) == 1 and None not in labels:
        return Role.CONSTANT
    # `class` may be the answer, but `passenger class` is one more category.
    is_outcome = name in vocabulary.OUTCOMES or words[-1] in ("label", "target")
    return Role.LABEL if is_outcome else Role.CATEGORY


def holds_words(column: Column) -> bool:
    """Say whether the column holds text, or ticks, where each cell is 1 or blank."""
    if not column.is_numeric:
        return True
    known = column.values[~np.isnan(column.values)]
    return len(known) < len(column.cells) and all(known == 1)


def role_of(column: Column) -> Role:
    """Return the role of any column."""
    return role_of_text(column) if holds_words(column) else role_of_numbers(column)


def is_issued_by_class(column: Column, y: Labels) -> bool:
    """Say whether a time or a serial number runs through one class after another.

    Such a column records the order of entry, and would give the class away.
    """
    known = np.isfinite(column.values) & pd.notna(y)
    classes, _ = pd.factorize(y[known], sort=True)
    order = np.lexsort((classes, column.values[known]))
    values = column.values[known][order]
    classes = classes[order]
    if len(np.unique(values)) <= FEW_VALUES:
        return False

    changes_of_class = np.sum(classes[1:] != classes[:-1])
    in_blocks = changes_of_class < 2 * len(set(classes))
    climbs_evenly = np.corrcoef(values, np.arange(len(values)))[0, 1] > 0.98
    if not (in_blocks and climbs_evenly):
        return False

    # A measurement that decides the class looks the same, so there must be more signs.
    words = words_of(column)
    is_time = "per" not in words and not vocabulary.TIMES.isdisjoint(words)
    unique_and_whole = np.diff(values).all() and (values % 1 == 0).all()
    looks_issued = words == [""] or values[0] > 1e8 or expected_repeats(values) > 2
    return bool(is_time or (unique_and_whole and looks_issued))
