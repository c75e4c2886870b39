"""Cells to numbers, however people write them."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from byhand.arrays import Values

SPREADSHEET_ERRORS = {
    "#n/a", "#div/0!", "#value!", "#num!", "#ref!", "#name?", "#null!", "#spill!",
    "#calc!", "#field!", "#blocked!", "#connect!", "#busy!", "#unknown!", "#error!",
}  # fmt: skip
# Statistical offices write : for a gap, and flag a value: 7.8 p is provisional.
FLAGS = "bcdefnprsuz"
FLAGGED = re.compile(rf"(.*\d) [{FLAGS}]{{1,3}}")
MISSING = {
    "", "na", "n/a", "n.a.", "nan", "<na>", "null", "none", "nil", "missing", "\\n",
    "?", ".", "..", "-", "--", "–", "—", ":", *(f": {flag}" for flag in FLAGS),
    *SPREADSHEET_ERRORS,
}  # fmt: skip
LARGEST = 1e100  # its square still fits a float, with room to add many up

# Full-width forms, other minus signs, and the spaces that group thousands.
PLAIN = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | str.maketrans(
    "−–’\xa0\u202f\u2009\0", "--'    "
)
NUMBER = re.compile(
    r"(?P<sign>[-+]?)(?P<currency>[A-Z]{0,2}\$|[€£¥₹]?) ?(?P<late_sign>-?)"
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
MONTH = re.compile(r"(0[1-9]|1[0-2])\.(19|20)\d\d")
CURRENCIES = set("$€£¥₹")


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


def parse(cell: str) -> Written | None:
    if isinstance(cell, Stored):
        return Written(dict.fromkeys(".,", float(cell)), "")
    text = tidy(cell)
    if text[:1] == "(" and text[-1:] == ")":  # an accountant's minus
        text = "-" + text[1:-1]
    if len(text) > 100 or not (match := NUMBER.fullmatch(text)):
        return None
    values, digits = {}, match["digits"]
    for decimal, spelling in SPELLINGS.items():
        if spelling.fullmatch(digits):
            bare = re.sub(rf"[^\d{decimal}]", "", digits).replace(decimal, ".")
            value = float(bare + match["exponent"])
            values[decimal] = (
                -value if "-" in match["sign"] + match["late_sign"] else value
            )
    return Written(values, match["currency"] + match["unit"]) if values else None


def is_number(cell: str) -> bool:
    return parse(cell) is not None


def rough_value(cell: str) -> float:
    """The cell's value under any decimal mark that fits, or NaN."""
    written = parse(cell)
    return next(iter(written.values.values())) if written else np.nan


def read_plainly(cells: Sequence[str]) -> Values | None:
    """The quick way, for cells that `float` reads, and reads as they were meant."""
    with suppress(ValueError):
        values = np.array(["nan" if c.lower() in MISSING else c for c in cells], float)
        text = "".join(cells)
        if "_" not in text and ("." not in text or shows_decimal_point(cells)):
            return values
    return None


def shows_decimal_point(cells: Sequence[str]) -> bool:
    """Is there, near the top, a point that cannot be a mark of thousands?"""
    readings = (parse(cell) for cell in cells[:1000] if "." in cell)
    return any(written and "," not in written.values for written in readings)


class Numbers:
    """What one column's cells would mean as numbers."""

    def __init__(self, cells: Sequence[str]) -> None:
        self.cells = cells
        dates = all(MONTH.fullmatch(cell.strip()) for cell in cells if cell.strip())
        self.plain = None if dates else read_plainly(cells)
        self.written: dict[str, Written | None] = {}
        if self.plain is None:
            typed = dict.fromkeys(
                cell for cell in cells if not isinstance(cell, Stored)
            )
            self.written = {cell: None if dates else parse(cell) for cell in typed}
        self.flagged = self.drop_flags()
        readings = [written for written in self.written.values() if written]
        self.marks = Counter(
            next(iter(w.values)) for w in readings if len(w.values) == 1
        )
        if self.plain is not None and shows_decimal_point(cells):
            self.marks["."] = 1
        self.unit = (
            Counter(w.unit for w in readings).most_common(1)[0][0] if readings else ""
        )

    def drop_flags(self) -> list[str]:
        """Among bare numbers, a flag is no unit. Returns the cells that had one."""
        with_unit = [cell for cell, w in self.written.items() if w and w.unit]
        bare = any(w and not w.unit for w in self.written.values())
        numbers = {cell: FLAGGED.fullmatch(tidy(cell)) for cell in with_unit}
        if not bare or not all(numbers.values()):
            return []
        self.written |= {cell: parse(m[1]) for cell, m in numbers.items() if m}
        return with_unit

    @property
    def mark(self) -> str | None:
        """The decimal mark that most of the telling cells use."""
        return self.marks.most_common(1)[0][0] if self.marks else None

    def ambiguous(self) -> str | None:
        """A cell such as 1,234, if nothing in the column says how to read it."""
        both = (
            c for c, w in self.written.items() if w and len(set(w.values.values())) > 1
        )
        return None if self.marks else next(both, None)

    def value(self, cell: str, decimal: str) -> float:
        if not (written := self.written[cell]):
            return np.nan if is_missing(cell) else np.inf
        value = written.values.get(decimal, np.inf)
        # 950 among 12K, or 0.45 among 66%, is on another scale.
        bare = not written.unit and (value == 0 or self.unit in CURRENCIES)
        return value if written.unit == self.unit or bare else np.inf

    def values(self, decimal: str) -> Values:
        """NaN where a cell is missing, and infinity where it is no number."""
        values = self.plain
        if values is None:
            known = {cell: self.value(cell, decimal) for cell in self.written}
            values = np.array(
                [float(c) if isinstance(c, Stored) else known[c] for c in self.cells]
            )
        return np.where(np.abs(values) > LARGEST, np.inf, values)
