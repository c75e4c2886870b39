"""Parses one cell as a number, however people write it."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from byhand.arrays import Values

SPREADSHEET_ERRORS = {
    "#n/a", "#div/0!", "#value!", "#num!", "#ref!", "#name?", "#null!", "#spill!",
    "#calc!", "#field!", "#blocked!", "#connect!", "#busy!", "#unknown!", "#error!",
}  # fmt: skip
# Statistical offices write : for a gap, and flag a value: 7.8 p is provisional.
FLAGS = "bcdefnprsuz"
MISSING = {
    "", "na", "n/a", "n.a.", "nan", "<na>", "null", "none", "nil", "missing", "\\n",
    "?", ".", "..", "-", "--", "–", "—", ":", *(f": {flag}" for flag in FLAGS),
    *SPREADSHEET_ERRORS,
}  # fmt: skip
DECIMAL_MARKS = ".,"
MINUTES = "minutes"  # the unit of every duration
LONGEST_NUMBER = 100  # characters

# These tables for str.translate replace unusual characters by those of ASCII.
FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
MINUS_SIGNS = str.maketrans("−–’", "--'")
SPACES = dict.fromkeys(map(ord, "\xa0\u202f\u2009\0\x1a"), ord(" "))
PLAIN = FULL_WIDTH | MINUS_SIGNS | SPACES

NUMBER = re.compile(
    r"(?P<signs>[-+]?(?P<currency>[A-Z]{0,2}\$|[€£¥₹]?) *-?)"
    r"(?P<digits>[.,]?\d(?:[\d.,' ]*\d)?\.?)"
    r"(?P<exponent>(?:[eE][-+]?\d+)?)"
    r" ?(?P<unit>[%$€£¥₹]|°?[^\W\d_²³]{1,7}(?:/[^\W\d_²³]{1,3})?[²³]?|°|)"
)
# For each decimal mark, these are the ways to write digits with it.
SPELLINGS = {
    decimal: re.compile(
        r"(\d*"  # 1234567
        rf"|[1-9]\d{{0,2}}([{group}' ]\d{{3}})+"  # 1,234,567
        rf"|[1-9]\d?({group}\d\d)+{group}\d{{3}})"  # 12,34,567, as in India
        rf"([{decimal}]\d*)?"
    )
    for decimal, group in ((".", ","), (",", r"\."))
}
# Accountants have their own ways to write a minus.
NEGATIVE = re.compile(
    r"([^\d(]*)\((.+)\)([%$€£¥₹ ]*)"  # (12.30), $(12.30) or (12.3)%
    r"|(\D*)([\d.,' ]*\d) ?-([%$€£¥₹ ]*)"  # 12.30-
)
DURATION = re.compile(
    r"(-?\d+ days?,? \+?)?\d+(:[0-5]\d){1,2}(\.\d+)?"  # 44:11, or 1 day, 1:43:44
    r"|(\d+ ?[dhms][a-z]* ?){2,4}"  # 1h 20m
    r"|PT[\d.HMS]+"  # PT1M30S, as in ISO 8601
)


class Stored(str):
    """A number that a workbook stored as one. Its point is a decimal point."""


class Uncomputed(str):
    """A workbook's formula that has no computed value. It reads as a missing value."""

    address: str  # such as C2


class Written(NamedTuple):
    """A cell's value under each decimal mark that its spelling allows, and its unit.

    So `1,234 kg` has the values {".": 1234, ",": 1.234}, and `1,5` only {",": 1.5}.
    """

    values: dict[str, float]
    unit: str


def unambiguous(value: float, unit: str = "") -> Written:
    """Return a reading that has this value under either decimal mark."""
    return Written(dict.fromkeys(DECIMAL_MARKS, value), unit)


def tidy(cell: str) -> str:
    """Remove a cell's padding, and replace unusual digits, signs and spaces."""
    return cell.translate(PLAIN).strip()


def is_missing(cell: str) -> bool:
    """Tell whether a cell is empty, or holds one of the usual marks of a gap."""
    return tidy(cell).casefold() in MISSING


def parse_duration(text: str) -> Written | None:
    """Read a duration in minutes. With one colon, it is minutes and seconds."""
    if text.count(":") == 1:
        text = f"0:{text}"
    try:
        seconds = pd.Timedelta(text).total_seconds()
    except (ValueError, OverflowError):
        return None
    return unambiguous(seconds / 60, MINUTES)


def parse(cell: str) -> Written | None:
    """Return what a cell may mean as a number, or None if it is no number."""
    if isinstance(cell, Stored):
        return unambiguous(float(cell))
    text = tidy(cell)
    if len(text) > LONGEST_NUMBER:
        return None
    if DURATION.fullmatch(text):
        return parse_duration(text)
    negative = NEGATIVE.fullmatch(text)
    if negative:
        text = "-" + "".join(part.strip() for part in negative.groups(""))
    match = NUMBER.fullmatch(text)
    if not match:
        return None
    values = {}
    for decimal, spelling in SPELLINGS.items():
        if spelling.fullmatch(match["digits"]):
            ungrouped = re.sub(rf"[^\d{decimal}]", "", match["digits"])
            value = float(ungrouped.replace(decimal, ".") + match["exponent"])
            values[decimal] = -value if "-" in match["signs"] else value
    return Written(values, match["currency"] + match["unit"]) if values else None


def is_number(cell: str) -> bool:
    """Tell whether a cell can be read as a number."""
    return parse(cell) is not None


def rough_value(cell: str) -> float:
    """Return the cell's value under any decimal mark that fits, or else NaN."""
    written = parse(cell)
    return next(iter(written.values.values())) if written else np.nan


def are_years(values: Values) -> np.ndarray:
    """Tell for each value whether it could be a year."""
    return (values >= 1800) & (values <= 2100) & (values % 1 == 0)
