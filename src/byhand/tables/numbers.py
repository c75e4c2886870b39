"""Cells to numbers, however people write them."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from byhand.arrays import Values

MISSING = {
    "", "na", "n/a", "n.a.", "nan", "<na>", "null", "none", "nil", "missing", "\\n",
    "?", ".", "..", "-", "--", "–", "—",
    "#n/a", "#div/0!", "#value!", "#num!", "#ref!", "#name?", "#null!",
}  # fmt: skip
LARGEST = 1e100  # its square still fits a float, with room to add many up

# Full-width forms, other minus signs, and the spaces that group thousands.
PLAIN = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | str.maketrans(
    "−–’\xa0\u202f\u2009\0", "--'    "
)
NUMBER = re.compile(
    r"(?P<sign>[-+]?)(?P<currency>[$€£¥₹]?) ?(?P<late_sign>-?)"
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


class Numbers:
    """What one column's cells would mean as numbers."""

    def __init__(self, cells: Sequence[str]) -> None:
        self.cells = cells
        self.plain = self.read_plainly()
        # Cells that `float` reads are slow to parse again, and only show which mark the
        # column uses. One that cannot be a group of thousands settles that.
        settled = self.plain is not None and any(
            "." in cell and (written := parse(cell)) and "," not in written.values
            for cell in cells[:1000]
        )
        if not settled and self.plain is not None and "." in "".join(cells):
            self.plain = None
        self.written = (
            {} if self.plain is not None else {c: parse(c) for c in self.spellings()}
        )
        readings = [w for w in self.written.values() if w]
        self.marks = Counter(
            next(iter(w.values)) for w in readings if len(w.values) == 1
        )
        self.marks.update("." * settled)
        self.unit = (
            Counter(w.unit for w in readings).most_common(1)[0][0] if readings else ""
        )

    def spellings(self) -> list[str]:
        return list(dict.fromkeys(c for c in self.cells if not isinstance(c, Stored)))

    def read_plainly(self) -> Values | None:
        """The quick way, for a column that holds only what Python calls a float."""
        with suppress(ValueError):
            values = np.array(
                ["nan" if c.lower() in MISSING else c for c in self.cells], float
            )
            return None if "_" in "".join(self.cells) else values
        return None

    def ambiguous(self) -> str | None:
        """A cell such as 1,234, if nothing in the column says how to read it."""
        both = (
            c for c, w in self.written.items() if w and len(set(w.values.values())) > 1
        )
        return None if self.marks else next(both, None)

    def values(self, decimal: str) -> Values:
        """NaN where a cell is missing, and infinity where it is no number."""
        values = self.plain
        if values is None:
            known = {
                cell: w.values.get(decimal, np.inf)
                if w and w.unit in (self.unit, "")
                else (np.nan if is_missing(cell) else np.inf)
                for cell, w in self.written.items()
            }
            values = np.array(
                [float(c) if isinstance(c, Stored) else known[c] for c in self.cells]
            )
        return np.where(np.abs(values) > LARGEST, np.inf, values)
