"""What a column is, by its name and its values. The order of the rows has no say."""

import math
import re
from enum import StrEnum

import numpy as np
import pandas as pd
from scipy.stats import chisquare

from byhand.arrays import Labels, Values
from byhand.tables.labels import read_labels
from byhand.tables.numbers import are_years
from byhand.tables.table import FEW_VALUES, Column

MOST_LEVELS = 100  # of a category
MOST_WORDS = 6  # in a name or a level, on average. More are free text.
BLANK = "(blank)"
OUR_OWN = "a result of an earlier run"

IDS = {"id", "uid", "uuid", "guid", "identifier", "zip", "zipcode", "postcode", "phone"}
NUMBERING = {"no", "nr", "number", "num", "code", "key", "idx", "ref"}
PEOPLE = {
    "subject", "participant", "patient", "respondent", "student", "user", "customer",
    "client", "member", "employee", "passenger", "person",
}  # fmt: skip
RECORDS = PEOPLE | {
    "index", "row", "rownames", "unnamed", "serial", "obs", "record", "sample", "case",
    "order", "product", "item", "transaction", "animal", "tag",
}  # fmt: skip
OUTCOMES = {
    "target", "label", "class", "cluster", "group", "category", "type", "kind",
    "species", "variety", "outcome", "segment", "diagnosis",
}  # fmt: skip
LABELS = OUTCOMES | {
    "code", "region", "branch", "store", "site", "department", "dept", "district",
    "zone", "channel", "treatment", "diet",
}  # fmt: skip
TIMES = {
    "t", "ts", "time", "timestamp", "stamp", "datetime", "date", "epoch", "unix", "at",
    "elapsed", "clock", "when", "created", "recorded", "logged", "entered", "updated",
    "modified", "day", "week", "month", "batch", "run", "session", "seq", "sequence",
}  # fmt: skip
REMARKS = {"note", "notes", "comment", "comments", "remark", "remarks"}
NAMES = {f"{whose}name" for whose in (*PEOPLE, "", "first", "last", "full", "sur")}
# The words of a survey's answers, from the lowest up, and those that temper them.
ANSWERS = {
    -2: "never",
    -1: "disagree dissatisfied unsatisfied unlikely unimportant rarely poor bad low",
    0: "neutral neither undecided sometimes fair average medium moderate",
    1: "agree satisfied likely important often usually good high",
    2: "always excellent",
}
DEGREES = {"strongly": 1.5, "very": 1.5, "somewhat": 0.5, "slightly": 0.5, "not": -1}
WRITTEN_DATE = re.compile(r"\d+([-/.])\w+\1\d+|\d:\d\d|\d{4}-\d\d$")
PACKED_DATE = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d")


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
    """The words of its heading, if it has any."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", column.heading or "")
    return re.findall(r"[^\W\d_]+", spaced.casefold()) or [""]


def rank_of(answer: str) -> float:
    """Its place on a scale such as "strongly disagree" to "strongly agree", or NaN."""
    words = re.findall(r"[a-z]+", answer.casefold())
    ranks = (r for w in words for r, known in ANSWERS.items() if w in known.split())
    return next(ranks, math.nan) * math.prod(DEGREES.get(word, 1) for word in words)


def is_scale(levels: list[str]) -> bool:
    ranks = np.array([rank_of(level) for level in levels])
    return len(levels) > 2 and bool((np.diff(np.sort(ranks)) > 0).all())


def as_category(column: Column, blank_is_level: bool) -> tuple[list[str], Values]:
    """The levels, by scale or else alphabet, and each row's place among them or NaN."""
    labels = read_labels(column.cells)[0]
    levels = sorted(set(filter(None, labels)), key=lambda text: (text.casefold(), text))
    if is_scale(levels):
        levels.sort(key=rank_of)
    place: dict[str | None, float] = {level: i for i, level in enumerate(levels)}
    blanks = labels.count(None)
    # In most rows, or beside one mark such as x, a blank always means "none".
    if blanks and (blank_is_level or len(levels) == 1 or blanks > len(labels) / 2):
        place[None], levels = len(levels), [*levels, BLANK]
    return levels, np.array([place.get(s, np.nan) for s in labels], float)


def is_constant(values: Values) -> bool:
    known = values[~np.isnan(values)]
    return not (len(known) and np.ptp(known) > 1e-100)


def is_named_id(column: Column, distinct: int) -> bool:
    """`customerID`, `Sample Number`, or `patient` with many values."""
    words = words_of(column)
    if words[-1] in IDS or (words[0] in IDS and len(words) < 3):
        return True
    numbered = words[-1] in NUMBERING
    what = "".join(words[:-1] if numbered else words).removesuffix("id")
    many = distinct > FEW_VALUES
    return what in (RECORDS if column.is_numeric else PEOPLE) and (numbered or many)


def is_code(column: Column) -> bool:
    """Digits that a number would spoil: 00123, or too many of them to hold."""
    cells = list(filter(None, map(str.strip, column.cells))) or [""]
    if not all(cell.isdigit() and len(cell) == len(cells[0]) for cell in cells):
        return False
    return len(cells[0]) > (3 if min(cells)[0] == "0" else 15)


def expected_repeats(distinct: Values) -> float:
    """How many pairs would be equal, if these were measured, and not issued."""
    return len(distinct) ** 2 / 2 / (np.ptp(distinct) + 1)


def role_of_whole_numbers(column: Column, known: Values) -> Role | None:
    distinct, counts = np.unique(known, return_counts=True)
    words, rows = words_of(column), len(known)
    from_the_start = distinct[0] in (0, 1) and distinct[-1] <= rows and rows >= 8
    if len(distinct) == rows and (from_the_start or expected_repeats(distinct) > 20):
        return Role.COUNTER
    numbered = words[-1] in NUMBERING or column.heading == ""
    numbered &= len(distinct) >= 0.9 * rows
    if numbered or is_named_id(column, len(distinct)) or is_code(column):
        return Role.IDENTIFIER
    if words[-1] == "date" or all(PACKED_DATE.fullmatch(f"{v:.0f}") for v in distinct):
        return Role.DATES
    years = are_years(distinct).all() or words in (["year"], ["yr"])
    if years and len(distinct) <= min(FEW_VALUES, rows // 3):
        return Role.YEARS
    # Subjects, or a panel's years, are more even than anything measured is.
    unbroken = len(distinct) == np.ptp(distinct) + 1 > FEW_VALUES
    counted = unbroken and (from_the_start or words == ["year"])
    if counted and chisquare(counts).pvalue > 0.999:
        return Role.NUMBERING
    coded = len(words) == 1 or len(distinct) <= MOST_LEVELS  # not `miles to store`
    return Role.LABEL if words[-1] in LABELS and coded else None


def role_of_numbers(column: Column) -> Role:
    known, words = column.values[np.isfinite(column.values)], words_of(column)
    if len(known) < len(column.values) / 2:
        return Role.EMPTY
    if is_constant(known):
        return Role.CONSTANT
    distinct = np.unique(known)
    # Seconds or milliseconds since 1970. A revenue may be as large, but has its name.
    unix = any(distinct[-1] / 2.2 < unit <= distinct[0] for unit in (1e9, 1e12))
    if unix and (words == [""] or TIMES.intersection(words)):
        return Role.DATES
    whole = not (distinct % 1).any()
    if whole and (role := role_of_whole_numbers(column, known)):
        return role
    return Role.FLAG if len(distinct) <= min(3, len(known) // 2) else Role.MEASUREMENT


def role_of_text(column: Column) -> Role:
    cells, words = sorted(set(column.cells)), words_of(column)
    if is_named_id(column, len(cells)):
        return Role.IDENTIFIER
    # A category has few spellings. Past that many, a part tells what the rest is.
    some = set(read_labels(cells[:: 1 + len(cells) // (20 * MOST_LEVELS)])[0])
    levels = [level for level in some if level is not None]
    if not levels:
        return Role.EMPTY
    if all(map(WRITTEN_DATE.search, levels)):
        return Role.DATES
    if len(levels) > min(MOST_LEVELS, max(3, len(column.cells) // 4)):
        return Role.MIXED if np.isfinite(column.values).mean() > 0.1 else Role.TEXT
    wordy = np.mean([len(level.split()) for level in levels]) > MOST_WORDS
    if wordy or words[-1] in REMARKS or "".join(words) in NAMES:
        return Role.TEXT
    if len(some) == 1:
        return Role.CONSTANT
    # `class` may be the answer, but `passenger class` is one more category.
    outcome = "".join(words) in OUTCOMES or words[-1] in ("label", "target")
    return Role.LABEL if outcome else Role.CATEGORY


def holds_words(column: Column) -> bool:
    """Text, or ticks: 1 or blank."""
    known = column.values[~np.isnan(column.values)]
    return not column.is_numeric or (len(known) < len(column.cells) and all(known == 1))


def role_of(column: Column) -> Role:
    return role_of_text(column) if holds_words(column) else role_of_numbers(column)


def is_issued_by_class(column: Column, y: Labels) -> bool:
    """A time or a serial number that climbs evenly through one class after another."""
    known = np.isfinite(column.values) & pd.notna(y)
    values, words = column.values[known], words_of(column)
    order = np.lexsort((pd.factorize(y[known], sort=True)[0], values))
    values, classes = values[order], y[known][order]
    if len(np.unique(values)) <= FEW_VALUES:
        return False
    in_blocks = np.sum(classes[1:] != classes[:-1]) < 2 * len(set(classes))
    even = np.corrcoef(values, np.arange(len(values)))[0, 1] > 0.98
    serial = np.diff(values).all() and not (values % 1).any()
    unlikely = words == [""] or values[0] > 1e8 or expected_repeats(values) > 2
    timed = "per" not in words and TIMES.intersection(words)
    return bool(in_blocks and even and (timed or (serial and unlikely)))
