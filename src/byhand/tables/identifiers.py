"""Tells columns that name or count rows from columns that measure them."""

import re

import numpy as np

from byhand.tables.table import Column

IDS = {"id", "uid", "uuid", "guid", "identifier", "zip", "zipcode", "postcode", "phone"}
# These say "identifier" only of whole numbers that seldom repeat.
LAST_WORDS = {"no", "nr", "number", "num", "code", "key", "idx"}
PEOPLE = {
    "subject", "participant", "patient", "respondent", "student", "user", "customer",
    "client", "member", "employee", "passenger", "person",
}  # fmt: skip
SUBJECTS = PEOPLE | {
    "", "index", "row", "rownames", "unnamed", "serial", "obs", "record", "sample",
    "case", "order", "product", "item", "transaction",
}  # fmt: skip
TIMES = {
    "t", "ts", "time", "timestamp", "stamp", "datetime", "date", "epoch", "unix",
    "elapsed", "clock", "when", "at", "created", "recorded", "logged", "entered",
    "second", "seconds", "minute", "hour", "day", "week", "month", "year",
    "batch", "run", "session", "entry", "seq", "sequence", "updated", "modified",
}  # fmt: skip
FEW_KINDS = 12  # up to here, `customer` may hold kinds of customer
DATE = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d")


def words_of(name: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return re.findall(r"[^\W\d_]+", spaced.casefold()) or [""]


def is_nameless(column: Column) -> bool:
    return words_of(column.heading or "") == [""]


def is_timed(column: Column) -> bool:
    """By its name. Hours per week are a rate, and no time."""
    words = words_of(column.name)
    return "per" not in words and bool(TIMES.intersection(words))


def is_named_id(column: Column, distinct: int) -> bool:
    words = words_of(column.name)
    who = "".join(w for w in words if w not in LAST_WORDS).removesuffix("id")
    counts = words[0] in LAST_WORDS
    return words[-1] in IDS or (who in PEOPLE and not counts and distinct > FEW_KINDS)


def is_code(column: Column) -> bool:
    """Digits that a number would spoil: 00123, or too many of them to hold."""
    cells = [cell.strip() for cell in column.cells[:1000] if cell.strip()]
    if not all(cell.isdigit() for cell in cells) or len(set(map(len, cells))) != 1:
        return False
    return len(cells[0]) > 15 or (
        len(cells[0]) > 3 and any(cell[0] == "0" for cell in cells)
    )


def is_unix_time(column: Column, values: np.ndarray) -> bool:
    """Seconds or milliseconds since 1970, all within the years 2001 to 2039.

    A revenue may be of that size too, so the name or the order must agree.
    """
    if not any(1 <= values.min() / u <= values.max() / u < 2.2 for u in (1e9, 1e12)):
        return False
    steps = np.sign(np.diff(values))
    in_order = abs(steps.sum()) > 0.8 * np.abs(steps).sum()
    return in_order or is_timed(column) or is_nameless(column)


def why_identifier(column: Column) -> str | None:
    values = column.values[np.isfinite(column.values)]
    if len(values) and is_unix_time(column, values):
        return "dates"
    if not len(values) or (values % 1).any():
        return None
    words, distinct = words_of(column.name), np.unique(values)
    unbroken = len(distinct) == len(values) == np.ptp(values) + 1
    restarting = np.mean(np.diff(values, prepend=np.nan) == 1) > 0.8
    # A short run of consecutive values from elsewhere, such as ages, may be measured.
    from_the_start = len(distinct) >= 8 and distinct[0] in (0, 1)
    if (unbroken and len(values) >= 100) or (
        (unbroken or restarting) and from_the_start
    ):
        return "a row counter"
    id_first = words[0] in IDS and len(words) < 3
    if is_named_id(column, len(distinct)) or id_first or is_code(column):
        return "an identifier"
    if words[-1] in ("date", "datum") or all(
        DATE.fullmatch(f"{value:.0f}") for value in distinct
    ):
        return "dates"
    named = column.heading is not None and not column.heading.strip()[:1].isdigit()
    whole = "".join(words_of(column.heading or ""))
    hinted = words[-1] in LAST_WORDS or (named and whole.removesuffix("id") in SUBJECTS)
    return "an identifier" if hinted and len(distinct) >= 0.9 * len(values) else None
