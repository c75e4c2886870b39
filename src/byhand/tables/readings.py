"""Reads a whole column as numbers. What a cell means often depends on the others."""

import re
from collections.abc import Sequence
from statistics import mode

import numpy as np

from byhand.arrays import Values
from byhand.tables.abbreviations import abbreviations_in, in_full, split_unit
from byhand.tables.numbers import (
    FLAGS,
    MINUTES,
    MISSING,
    NEGATIVE,
    Stored,
    Written,
    is_missing,
    parse,
    parse_duration,
    tidy,
    unambiguous,
)

LARGEST = 1e100  # its square still fits a float, with room to add many up
CURRENCIES = set("$€£¥₹")

# A number may have a flag after it, or a bound before it, as in a laboratory's <0.01.
MARKED = re.compile(rf"(?P<bound>[<≤>≥]=?)? ?(?P<number>.*?)(?: [{FLAGS}]{{1,3}})?")
AMOUNT = re.compile(r"[$€£¥₹]|\d[.,]\d{3}\b")  # a currency, or a thousands mark
DASH = re.compile(r"[$€£¥₹]? *[-—] *[$€£¥₹]?")
EXCEL_DASH = " -   "  # how Excel's accounting format shows 0
MONTH = re.compile(r"(0[1-9]|1[0-2])\.(19|20)\d\d")
CLOCK = re.compile(r"([01]\d|2[0-3])(:\d\d){1,2}")
# A list of ticked answers, such as 3,5. It never holds 3,3 or 3,05, as decimals do.
LIST = re.compile(r"([1-9]\d*)(,(?!\1\b)[1-9]\d*)*")

# These notes tell the user what was assumed.
AS_LIST = 'A list is read as text (`decimal="comma"` makes it a number)'
AS_DECIMAL = 'What may be a list is read as a number (`decimal="point"` makes it text)'
AS_MINUTES = "A duration is read in minutes (1:30 as 1.5)"
AS_ZERO = "An accountant's dash is read as 0"
AS_UNMARKED = "A number is read without its flag or its < or >"
AS_IN_FULL = "An abbreviated number is read in full (5.3k as 5,300)"
WITHOUT_UNIT = "Numbers are read without their unit, {}"


def stored_values(cells: Sequence[str]) -> Values | None:
    """Return the values, if a workbook stored every cell but the gaps as a number."""
    if not all(isinstance(cell, Stored) or cell.lower() in MISSING for cell in cells):
        return None
    texts = [cell if isinstance(cell, Stored) else "nan" for cell in cells]
    return np.array(texts, float)


def read_plainly(cells: Sequence[str]) -> Values | None:
    """Return the values as `float` reads them, which is quick, if that is safe."""
    texts = ["nan" if cell.lower() in MISSING else cell for cell in cells]
    try:
        values = np.array(texts, float)
    except ValueError:
        return None
    all_text = "".join(cells)
    if "_" in all_text:  # Python reads 3_800 as a number, but it is a typo
        return None
    if "." not in all_text:
        return values
    # In 1.250 the point may mark thousands. One cell such as 1.25 rules that out.
    with_point = (parse(cell) for cell in cells[:1000] if "." in cell)
    is_decimal = any(written and "," not in written.values for written in with_point)
    return values if is_decimal else None


def are_dates(cells: Sequence[str]) -> bool:
    """Tell whether the cells are months, such as 01.2024, or times of day."""
    if all(CLOCK.fullmatch(cell.strip()) or is_missing(cell) for cell in cells):
        # Durations look the same, but only times of day are likely to pass noon.
        return any("12" <= cell.strip() < "24" for cell in cells)
    return all(MONTH.fullmatch(cell.strip()) or is_missing(cell) for cell in cells)


def without_marks(text: str, units: set[str]) -> Written | None:
    """Read a number that has a flag or a bound, if it is in one of these units."""
    marked = MARKED.fullmatch(text)
    if not marked or marked["number"] == text:
        return None
    number = parse(marked["number"])
    if not number or number.unit not in units:
        return None
    if marked["bound"] not in ("<", ">"):
        return number
    # The value lies just beyond its bound, so that <1 and 1 stay two values.
    towards = np.inf if marked["bound"] == ">" else -np.inf
    values = {mark: np.nextafter(v, towards) for mark, v in number.values.items()}
    return Written(values, number.unit)


class Numbers:
    """What one column's cells would mean as numbers.

    Most columns are read at once, into `plain`. In the others, each distinct cell is
    parsed into `written`, and gets its value when the decimal mark is known.
    """

    def __init__(self, cells: Sequence[str], stored: Values | None = None) -> None:
        """Read the cells, unless a DataFrame has already `stored` them as numbers."""
        self.cells = cells
        self.written: dict[str, Written | None] = {}
        self.assumed: dict[str, str] = {}  # each note, and the first cell it applies to
        self.ambiguous: str | None = None  # a cell whose decimal mark nothing settles

        if stored is None:
            stored = stored_values(cells)
        self.stores_fractions = stored is not None and (np.floor(stored) < stored).any()
        self.plain = stored
        if stored is None:
            self.read_text()

        readings = self.readings()
        # A zero is often written without the unit, so it has no say.
        units = [written.unit for written in readings if any(written.values.values())]
        self.unit = mode(units) if units else ""
        self.note_unit()
        self.mark = self.own_mark() if stored is None else None

    def readings(self) -> list[Written]:
        """Return the reading of each distinct cell that was parsed as a number."""
        return [written for written in self.written.values() if written]

    def note_unit(self) -> None:
        """Note that the numbers lose their unit. Durations have a note of their own."""
        if self.unit in ("", MINUTES):
            return
        for cell, written in self.written.items():
            if written and written.unit == self.unit:
                self.assumed[WITHOUT_UNIT.format(self.unit)] = cell
                return

    def read_text(self) -> None:
        """Fill in `plain` if that is possible, and otherwise `written`."""
        if are_dates(self.cells):
            self.written = dict.fromkeys(self.cells)
            return
        self.plain = read_plainly(self.cells)
        if self.plain is not None:
            return
        distinct = dict.fromkeys(self.cells)
        self.written = {cell: parse(cell) for cell in distinct}
        units = {written.unit for written in self.readings()}
        if units:
            self.written = {cell: self.in_context(cell, units) for cell in distinct}
        if any(suffix for _, suffix in map(split_unit, units)):
            self.expand_abbreviations()

    def is_zero(self, dash: str) -> bool:
        """Tell whether a dash is an accountant's zero, and not a gap."""
        has_currency = len(tidy(dash)) > 1
        if has_currency or dash == EXCEL_DASH:
            return True
        others = [tidy(cell) for cell in self.written]
        padded_among_amounts = dash.endswith(" ") and any(map(AMOUNT.search, others))
        return padded_among_amounts or any(map(NEGATIVE.fullmatch, others))

    def in_context(self, cell: str, units: set[str]) -> Written | None:
        """Read a cell again, now that the units of the column's numbers are known."""
        text = tidy(cell)
        written = self.written[cell]
        if MINUTES in units and written and written.unit:  # 45m, beside 1h 20m
            self.assumed.setdefault(AS_MINUTES, cell)
            return parse_duration(text)
        if DASH.fullmatch(text) and self.is_zero(cell):
            self.assumed.setdefault(AS_ZERO, cell)
            return unambiguous(0.0)
        unmarked = without_marks(text, units)
        if unmarked:
            self.assumed.setdefault(AS_UNMARKED, cell)
            return unmarked
        return written

    def expand_abbreviations(self) -> None:
        """Read 5.3k as 5,300, if the column shows that k is an abbreviation."""
        abbreviations = abbreviations_in(self.readings())
        for cell, written in self.written.items():
            if written and split_unit(written.unit)[1] in abbreviations:
                self.assumed.setdefault(AS_IN_FULL, cell)
                self.written[cell] = in_full(written)

    def own_mark(self) -> str | None:
        """Return the decimal mark that most of the cells show, if they are numbers."""
        if self.plain is not None:
            marks = ["."] if "." in "".join(self.cells) else []
        else:
            telling = (w.values for w in self.readings() if len(w.values) == 1)
            marks = [mark for values in telling for mark in values]
        if not marks:
            return None
        mark = mode(marks)
        mostly_numbers = np.isinf(self.values(mark)).mean() < 0.5
        return mark if mostly_numbers else None

    def check_lists(self, beside_points: bool) -> None:
        """Read 3,5 as two ticked answers if the table's decimals use a point.

        In any other table it stays a number, with a note if it could be a list.
        """
        if self.mark != ",":
            return
        cells = [tidy(cell) for cell in self.written if not is_missing(cell)]
        if not all(map(LIST.fullmatch, cells)):
            return
        first = next(cell for cell in self.written if "," in tidy(cell))
        if beside_points:
            self.assumed[AS_LIST] = first
            self.written = dict.fromkeys(self.written)
            self.mark = None
        elif all(cell.split(",") == sorted(cell.split(",")) for cell in cells):
            self.assumed[AS_DECIMAL] = first

    def find_ambiguous(self, may_use_commas: bool) -> None:
        """Remember the first cell whose value depends on the decimal mark."""
        for cell, written in self.written.items():
            has_two_values = written and len(set(written.values.values())) > 1
            # With no hint of decimal commas, 1.234 is simply a decimal.
            if has_two_values and (may_use_commas or "," in cell):
                self.ambiguous = cell
                return

    def value(self, cell: str, decimal: str) -> float:
        """Return one cell's value: NaN if it is missing, and infinity if no number."""
        written = self.written[cell]
        if not written:
            return np.nan if is_missing(cell) else np.inf
        value = written.values.get(decimal, np.inf)
        if written.unit == self.unit:
            return value
        # A zero or a sum of money may lack its unit. Any other number could be on
        # another scale, as 0.45 is beside 66%.
        may_lack_unit = value == 0 or self.unit in CURRENCIES
        return value if may_lack_unit and not written.unit else np.inf

    def values(self, decimal: str) -> Values:
        """Return every cell's value under this decimal mark, as `value` gives it."""
        values = self.plain
        if values is None:
            known = {cell: self.value(cell, decimal) for cell in self.written}
            values = np.array([known[cell] for cell in self.cells])
        return np.where(np.abs(values) > LARGEST, np.inf, values)


def settle_marks(
    columns: Sequence[Numbers], asked: str | None, usual: str | None, semicolons: bool
) -> str | None:
    """Return the table's decimal mark. Without one, a column may be left ambiguous.

    The mark that the user `asked` for comes first, then the one that the columns show,
    and then the `usual` one. A file with `semicolons` hints at decimal commas.
    """
    expected = asked or usual
    if expected != ",":
        has_points = any(c.mark == "." or c.stores_fractions for c in columns)
        for column in columns:
            column.check_lists(beside_points=has_points or expected == ".")

    shown = {column.mark for column in columns if column.mark}
    if asked:
        return asked
    if len(shown) == 1:
        return shown.pop()
    if usual and not shown:
        return usual
    for column in columns:
        if not column.mark:
            column.find_ambiguous(may_use_commas=semicolons or bool(shown))
    return None
