"""What a column is, if it is no measurement: a code, a category, an order of entry."""

import math
import re
from typing import NamedTuple

import numpy as np

from byhand.arrays import Labels, Values
from byhand.tables.identifiers import (
    LAST_WORDS,
    SUBJECTS,
    is_named_id,
    is_nameless,
    is_timed,
    words_of,
)
from byhand.tables.labels import read_labels
from byhand.tables.layout import are_years
from byhand.tables.table import Column

MOST_LEVELS, MOST_LEARNED = 50, 100  # of a category to tabulate, and of a feature
MOST_CODES = 20
BLANK = "(blank)"
LABELS = {
    "target", "label", "class", "cluster", "group", "category", "type", "kind",
    "species", "variety", "outcome", "segment", "diagnosis", "region", "code",
}  # fmt: skip
YEARS = {"year", "yr", "date", "born", "built", "founded"}
REMARKS = {"note", "notes", "comment", "comments", "remark", "remarks", "surname"}
PERSONAL = SUBJECTS | {"first", "last", "full", "given", "family"}
CALENDAR = re.compile(r"\d+([-/.])\w+\1\d+|\d:\d\d|\d{4}-\d\d$")


class Category(NamedTuple):
    levels: list[str]  # in order of appearance
    values: Values  # each row's place among them, or NaN


def is_ticked(column: Column) -> bool:
    """One mark, such as x or 1, in some rows, and nothing in the others."""
    said = column.values[~np.isnan(column.values)]
    if not 3 <= len(said) < len(column.values) or not np.isin(said, [1, np.inf]).all():
        return False
    marks = {cell.strip().casefold() for cell in set(column.cells)}
    return len(marks) == 2 and "" in marks


def as_category(column: Column) -> Category:
    if is_ticked(column):
        blank = np.isnan(column.values)
        return Category([column.cells[int(blank.argmin())].strip(), BLANK], 1.0 * blank)
    labels = read_labels(column.cells)[0]
    levels = [label for label in dict.fromkeys(labels) if label is not None]
    place = {None: np.nan} | {level: i for i, level in enumerate(levels)}
    return Category(levels, np.array([place[label] for label in labels], float))


def is_named_name(column: Column) -> bool:
    whole = "".join(words_of(column.name))
    return whole.endswith("name") and whole.removesuffix("name") in PERSONAL


def few_valued(column: Column, most: int = MOST_LEVELS) -> Category | None:
    """The column as a category, if it has few values and these repeat."""
    if len(set(column.cells[:2000])) > 4 * most:  # spares reading the rest
        return None
    category = as_category(column)
    most = min(most, max(3, len(column.cells) // 4))
    return category if 1 < len(category.levels) <= most else None


def why_no_category(column: Column, levels: list[str]) -> str | None:
    if is_named_id(column, len(levels)):
        return "an identifier"
    if all(CALENDAR.search(level) for level in levels if level != BLANK):
        return "dates"
    wordy = np.mean([len(level.split()) for level in levels]) > 6
    free = wordy or words_of(column.name)[-1] in REMARKS or is_named_name(column)
    return "names or free text" if free else None


def has_few_values(values: Values, most: int) -> bool:
    known = values[np.isfinite(values)]
    return all(len(np.unique(some)) <= most for some in (known[:1000], known))


def why_stripes(values: Values) -> str | None:
    """A flag, or whole numbers such as 101, 205 and 420 that follow no scale."""
    if has_few_values(values, 3):
        return "only two or three values"
    known = values[np.isfinite(values)]
    if (known % 1).any() or not has_few_values(known, min(MOST_CODES, len(known) // 5)):
        return None
    steps = np.diff(np.unique(known))
    scattered = np.median(steps) > 2 * math.gcd(*map(int, steps))
    return "a few scattered numbers, like codes" if scattered else None


def is_measured(values: Values) -> bool:
    """More than a flag, a code, or a rating from 0 to 10."""
    rating = np.isin(values[np.isfinite(values)], range(11)).all()
    return not rating and not why_stripes(values)


def why_code(column: Column) -> str | None:
    """A year or a label, written as a number."""
    values, words = column.values[np.isfinite(column.values)], words_of(column.name)
    if (values % 1).any():
        return None
    short_year = len(words) < 3 and words[-1] in ("year", "yr") and values.max() < 100
    # A weight in grams may lie near 2000 too, but it has its own name and many values.
    dated = is_nameless(column) or YEARS.intersection(words)
    few = has_few_values(values, min(MOST_CODES, len(values) // 3))
    if short_year or (are_years(values).all() and (dated or few)):
        return "a year"
    named = words[-1] in LABELS and has_few_values(values, 2 * MOST_LEVELS)
    return "named like a label" if named else None


def codes_among(columns: list[Column]) -> dict[str, str]:
    """The columns that would draw stripes across the clusters of the others."""
    codes = {c.name: why for c in columns if (why := why_code(c))}
    others = [c for c in columns if c.name not in codes]
    if any(is_measured(column.values) for column in others):
        return codes | {c.name: why for c in others if (why := why_stripes(c.values))}
    return codes if others else {}


def comes_in_runs(y: Labels) -> bool:
    """Does the class change far less often down the file than it would by chance?"""
    some = y[:: 1 + len(y) // 2000]
    return 2 * np.mean(some[1:] != some[:-1]) < np.mean(some[:, None] != some)


def follows_the_file(values: Values) -> bool:
    """Does it rise, or fall, from the first row to the last, near enough?"""
    some = values[np.isfinite(values)][:: 1 + len(values) // 2000]
    if len(some) < 12 or has_few_values(some, 3):
        return False
    orders = (np.argsort(signed, kind="stable") for signed in (some, -some))
    return any(np.corrcoef(o, np.arange(len(some)))[0, 1] > 0.995 for o in orders)


def is_entry_order(column: Column, values: Values, sorted_by_class: bool) -> bool:
    """For a column that follows the file: is it a time or an id, and no measurement?"""
    known, words = values[np.isfinite(values)], words_of(column.name)
    if is_timed(column):
        return True
    nameless, steps = is_nameless(column), np.diff(known)
    serial = bool(steps.all()) and not (known % 1).any()
    if not sorted_by_class:
        return nameless and serial
    # Sorted measurements may climb steadily too, but with ties or uneven fractions.
    counts = len(known) >= 100 and (serial or np.allclose(steps, steps[0]))
    steady = abs(np.corrcoef(known, np.arange(len(known)))[0, 1]) > 0.99
    hinted = words[-1] in LAST_WORDS or np.abs(known).min() > 1e8
    return nameless or hinted or (steady and counts)


def name_column(columns: list[Column]) -> Column | None:
    """The text column that names the rows: short cells that seldom repeat."""

    def names_rows(column: Column) -> bool:
        some = [cell.strip() for cell in column.cells[:1000]]
        short = np.mean([len(cell.split()) for cell in some]) <= 6
        dated = CALENDAR.search(some[0])
        return bool(short) and not dated and len(set(some)) >= 0.8 * len(some)

    texts = [c for c in columns if not c.is_numeric and names_rows(c)]
    return max(texts, key=lambda c: "name" in c.name.casefold(), default=None)
