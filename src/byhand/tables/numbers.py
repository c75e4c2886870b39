"""Cells to numbers, however people write them."""

import re
from collections.abc import Sequence
from contextlib import suppress
from statistics import mode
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
# A laboratory writes <0.01 for what is too small to measure.
MARKED = re.compile(rf"([<≤>≥]=?)? ?(.*?)(?: [{FLAGS}]{{1,3}})?")
MISSING = {
    "", "na", "n/a", "n.a.", "nan", "<na>", "null", "none", "nil", "missing", "\\n",
    "?", ".", "..", "-", "--", "–", "—", ":", *(f": {flag}" for flag in FLAGS),
    *SPREADSHEET_ERRORS,
}  # fmt: skip
LARGEST = 1e100  # its square still fits a float, with room to add many up

# Full-width forms, other minus signs, and the spaces that group thousands.
PLAIN = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | str.maketrans(
    "−–’\xa0\u202f\u2009\0\x1a", "--'     "
)
NUMBER = re.compile(
    r"(?P<signs>[-+]?(?P<currency>[A-Z]{0,2}\$|[€£¥₹]?) *-?)"
    r"(?P<digits>[.,]?\d(?:[\d.,' ]*\d)?\.?)(?P<exponent>(?:[eE][-+]?\d+)?)"
    r" ?(?P<unit>[%$€£¥₹]|°?[^\W\d_²³]{1,7}(?:/[^\W\d_²³]{1,3})?[²³]?|°|)"
)
SPELLINGS = {
    decimal: re.compile(
        rf"(\d*|[1-9]\d{{0,2}}([{group}' ]\d{{3}})+"
        rf"|[1-9]\d?({group}\d\d)+{group}\d{{3}})"  # in lakhs
        rf"([{decimal}]\d*)?"
    )
    for decimal, group in ((".", ","), (",", r"\."))
}
# Accountants write a minus as (12.30), $(12.30), (12.3)% or 12.30-, and 0 as a dash.
NEGATIVE = re.compile(
    r"([^\d(]*)\((.+)\)([%$€£¥₹ ]*)|(\D*)([\d.,' ]*\d) ?-([%$€£¥₹ ]*)"
)
AMOUNT = re.compile(r"[$€£¥₹]|\d[.,]\d{3}\b")
DASH = re.compile(r"[$€£¥₹]? *[-—] *[$€£¥₹]?")
DURATION = re.compile(
    r"(-?\d+ days?,? \+?)?\d+(:[0-5]\d){1,2}(\.\d+)?"
    r"|(\d+ ?[dhms][a-z]* ?){2,4}|PT[\d.HMS]+"
)
MONTH = re.compile(r"(0[1-9]|1[0-2])\.(19|20)\d\d")
CLOCK = re.compile(r"([01]\d|2[0-3])(:\d\d){1,2}")
# Ticked answers, such as 3,5. Decimals would soon show a 3,3 or a 3,05.
LIST = re.compile(r"([1-9]\d*)(,(?!\1\b)[1-9]\d*)*")
AS_LIST = 'A list is read as text (`decimal="comma"` makes it a number)'
AS_DECIMAL = 'What may be a list is read as a number (`decimal="point"` makes it text)'
CURRENCIES, MINUTES = set("$€£¥₹"), "minutes"


class Stored(str):
    """A number that a workbook stored as one. Its point is a decimal point."""


class Written(NamedTuple):
    """A cell's value under each decimal mark that its spelling allows, and its unit."""

    values: dict[str, float]
    unit: str


def tidy(cell: str) -> str:
    return cell.translate(PLAIN).strip()


def is_missing(cell: str) -> bool:
    return tidy(cell).casefold() in MISSING


def parse_duration(text: str) -> Written | None:
    """In minutes. 44:11 is minutes and seconds."""
    with suppress(ValueError, OverflowError):
        whole = f"0:{text}" if text.count(":") == 1 else text
        minutes = pd.Timedelta(whole).total_seconds() / 60
        return Written(dict.fromkeys(".,", minutes), MINUTES)
    return None


def parse(cell: str) -> Written | None:
    if isinstance(cell, Stored):
        return Written(dict.fromkeys(".,", float(cell)), "")
    if len(text := tidy(cell)) > 100:
        return None
    if DURATION.fullmatch(text):
        return parse_duration(text)
    if negative := NEGATIVE.fullmatch(text):
        text = "-" + "".join(part.strip() for part in negative.groups(""))
    if not (match := NUMBER.fullmatch(text)):
        return None
    values, digits = {}, match["digits"]
    for decimal, spelling in SPELLINGS.items():
        if spelling.fullmatch(digits):
            bare = re.sub(rf"[^\d{decimal}]", "", digits).replace(decimal, ".")
            value = float(bare + match["exponent"])
            values[decimal] = -value if "-" in match["signs"] else value
    return Written(values, match["currency"] + match["unit"]) if values else None


def is_number(cell: str) -> bool:
    return parse(cell) is not None


def rough_value(cell: str) -> float:
    """The cell's value under any decimal mark that fits, or NaN."""
    written = parse(cell)
    return next(iter(written.values.values())) if written else np.nan


def are_years(values: Values) -> np.ndarray:
    return (values >= 1800) & (values <= 2100) & (values % 1 == 0)


def read_plainly(cells: Sequence[str]) -> Values | None:
    """The quick way, if `float` reads the cells, and no point may mark thousands."""
    with suppress(ValueError):
        values = np.array(["nan" if c.lower() in MISSING else c for c in cells], float)
        pointed = (parse(cell) for cell in cells[:1000] if "." in cell)
        clear = any(written and "," not in written.values for written in pointed)
        if "_" not in (text := "".join(cells)) and (clear or "." not in text):
            return values
    return None


def are_dates(cells: Sequence[str]) -> bool:
    """Months, such as 01.2024, or times of day, which unlike durations pass noon."""
    if all(CLOCK.fullmatch(cell.strip()) or is_missing(cell) for cell in cells):
        return any("12" <= cell.strip() < "24" for cell in cells)
    return all(MONTH.fullmatch(cell.strip()) or is_missing(cell) for cell in cells)


class Numbers:
    """What one column's cells would mean as numbers."""

    def __init__(self, cells: Sequence[str], stored: Values | None = None) -> None:
        """Numbers `stored` as such, in a DataFrame or a workbook, need no reading."""
        if all(isinstance(c, Stored) or c.lower() in MISSING for c in cells):
            stored = np.array([c if type(c) is Stored else "nan" for c in cells], float)
        self.cells, dates = cells, stored is None and are_dates(cells)
        self.plain = read_plainly(cells) if stored is None and not dates else stored
        self.assumed: dict[str, str] = {}  # how some cells were read, and one of them
        distinct = dict.fromkeys(cells if self.plain is None else ())
        self.written = {cell: None if dates else parse(cell) for cell in distinct}
        if units := {w.unit for w in self.written.values() if w}:
            self.written = {cell: self.in_context(cell, units) for cell in distinct}
        readings = [written for written in self.written.values() if written]
        self.unit = mode([w.unit for w in readings if any(w.values.values())] or [""])
        marks = [min(w.values) for w in readings if len(w.values) == 1]
        if self.plain is not stored and "." in "".join(cells):
            marks = ["."]
        # The decimal mark that most of the telling cells use, in a column of numbers.
        self.mark = mode(marks) if marks else None
        if self.mark and np.isinf(self.values(self.mark)).mean() >= 0.5:
            self.mark = None
        self.ambiguous: str | None = None  # a cell whose mark nothing settles
        self.stored_point = stored is not None and (np.floor(stored) < stored).any()

    def is_zero(self, dash: str) -> bool:
        """An accountant's dash has a currency or padding, or negatives beside it."""
        others = list(map(tidy, self.written))
        padded = dash[-1] == " " and any(map(AMOUNT.search, others))
        negatives = any(map(NEGATIVE.fullmatch, others))
        return len(tidy(dash)) > 1 or dash == " -   " or padded or negatives

    def in_context(self, cell: str, units: set[str]) -> Written | None:
        """The forms that are numbers only beside the column's other numbers."""
        text, written = tidy(cell), self.written[cell]
        if MINUTES in units and written and written.unit:  # 45m, beside 1h 20m
            self.assumed.setdefault("A duration is read in minutes (1:30 as 1.5)", cell)
            return parse_duration(text)
        if DASH.fullmatch(text) and self.is_zero(cell):
            self.assumed.setdefault("An accountant's dash is read as 0", cell)
            return Written(dict.fromkeys(".,", 0.0), "")
        marked = MARKED.fullmatch(text)
        bare = parse(marked[2]) if marked and marked[2] != text else None
        if not marked or not bare or bare.unit not in units:
            return written
        self.assumed.setdefault("A number is read without its flag or its < or >", cell)
        # Just beyond its bound, so that <1 and 1 stay two values.
        beyond = {"<": -np.inf, ">": np.inf}.get(marked[1])
        values = {m: np.nextafter(v, beyond or v) for m, v in bare.values.items()}
        return Written(values, bare.unit)

    def check_lists(self, pointed: bool) -> None:
        """In a table of decimal points, 3,5 is two answers. In another it may be."""
        cells = [tidy(cell) for cell in self.written if not is_missing(cell)]
        if self.mark != "," or not all(map(LIST.fullmatch, cells)):
            return
        first = next(cell for cell in self.written if "," in tidy(cell))
        if pointed:
            self.assumed[AS_LIST] = first
            self.written, self.mark = dict.fromkeys(self.written), None
        elif all(cell.split(",") == sorted(cell.split(",")) for cell in cells):
            self.assumed[AS_DECIMAL] = first

    def value(self, cell: str, decimal: str) -> float:
        if not (written := self.written[cell]):
            return np.nan if is_missing(cell) else np.inf
        value = written.values.get(decimal, np.inf)
        # 950 among 12K, or 0.45 among 66%, is on another scale.
        bare = not written.unit and (value == 0 or self.unit in CURRENCIES)
        return value if written.unit == self.unit or bare else np.inf

    def values(self, decimal: str) -> Values:
        """NaN where a cell is missing, and infinity where it is no number."""
        if (values := self.plain) is None:
            known = {cell: self.value(cell, decimal) for cell in self.written}
            values = np.array([known[cell] for cell in self.cells])
        return np.where(np.abs(values) > LARGEST, np.inf, values)


def settle_marks(
    columns: Sequence[Numbers], asked: str | None, usual: str | None, semicolons: bool
) -> str | None:
    """The table's decimal mark. Without one, a column may be left ambiguous."""
    pointed = any(column.mark == "." or column.stored_point for column in columns)
    for column in columns if (asked or usual) != "," else ():
        column.check_lists(pointed or (asked or usual) == ".")
    shown = {column.mark for column in columns if column.mark}
    mark = asked or (next(iter(shown), usual) if len(shown) < 2 else None)
    for column in (column for column in columns if not (mark or column.mark)):
        for cell, written in column.written.items():
            # With no hint of decimal commas, 1.234 is a decimal.
            doubt = "," in cell or semicolons or shown
            if doubt and written and len(set(written.values.values())) > 1:
                column.ambiguous = column.ambiguous or cell
    return mark
