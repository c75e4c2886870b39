"""Loads a file as named columns: their cells as typed, and those cells as numbers."""

import difflib
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress, zip_longest
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from byhand.arrays import Values
from byhand.errors import UserError
from byhand.prose import listed
from byhand.tables.abbreviations import ZEROS, may_abbreviate, shifted, split_unit
from byhand.tables.cells import MOST_BYTES, Cells, Row, decoded, read_text
from byhand.tables.labels import clean
from byhand.tables.layout import find_table
from byhand.tables.numbers import Uncomputed
from byhand.tables.ragged import fitted
from byhand.tables.readings import AS_IN_FULL, AS_LIST, Numbers, settle_marks

DECIMALS = {"point": ".", "comma": ","}
FEW_VALUES = 12  # A column with no more distinct values than this may be a category.
# This matches a category such as `rotary` or `10+`, but not a typo such as `3O` or `l`.
LEVEL = re.compile(r"\D{3,}|\d+\+")
AS_TEXT = "Numbers beside words are read as text"
ZIP_SIGNATURE = b"PK\3\4"  # A workbook is a zip archive.

Reading = tuple[str | None, Numbers]  # a column's heading, and its cells


@contextmanager
def about(path: Path) -> Iterator[None]:
    """Put the file's name before any error that is raised inside this block."""
    try:
        yield
    except UserError as error:
        raise UserError(f"{clean(path.name) or path}: {error}") from None


@dataclass(frozen=True)
class Column:
    """One column of a table, both as it was typed and as numbers."""

    name: str
    heading: str | None  # as typed; None if the file has no header
    cells: Sequence[str]
    lines: pd.Index  # named "line", or for a DataFrame "row"
    values: Values  # NaN where missing, infinite where not a number
    unit: str
    ambiguous: str | None  # a cell whose decimal mark nothing settles
    abbreviated: bool = False  # whether cells such as 5.3k were read in full

    @cached_property
    def is_numeric(self) -> bool:
        """Tell whether the cells are mostly numbers, and any words among them typos."""
        numbers = self.values[np.isfinite(self.values)]
        is_word = np.isinf(self.values)
        word_cells = int(is_word.sum())
        if word_cells == 0 or word_cells > len(numbers):
            return len(numbers) > word_cells

        words = Counter(compress(self.cells, is_word))
        distinct_numbers = len(np.unique(numbers))
        # Many different words mean codes, of which some happen to be all digits.
        are_codes = word_cells > len(numbers) / 4 and len(words) > 5
        # Typos do not repeat, so words that do are values of a category.
        words_repeat = min(words.values()) >= 3 and distinct_numbers < 2 * FEW_VALUES
        # So is a whole word among a few numbers, as in 4, 6, 8 and `rotary`.
        few = min(FEW_VALUES, len(self.values) // 4)
        has_few_values = distinct_numbers + len(words) <= few
        are_levels = has_few_values and all(map(LEVEL.fullmatch, words))
        return not (are_codes or words_repeat or are_levels)

    def check_is_computed(self) -> None:
        """Raise an error if the column has a formula that was never computed."""
        cells = (self.heading, *self.cells)
        if Uncomputed not in map(type, cells):  # This is quick on a long column.
            return
        first = next(cell for cell in cells if isinstance(cell, Uncomputed))
        raise UserError(
            f"in column {self.name!r}, the formula in cell {first.address} has no "
            "computed value. Open the workbook in a spreadsheet program, recalculate "
            "it and save it first."
        )

    def numbers(self) -> Values:
        """Return the values, or raise an error at the first that is no clear number."""
        is_word = np.isinf(self.values)
        if is_word.any():
            kind = f"a number in {self.unit}" if self.unit else "a number"
            place = self.place(int(is_word.argmax()))
            raise UserError(f"{place} is not {kind}. Correct it, or leave it empty.")
        if self.ambiguous:
            place = self.place(self.cells.index(self.ambiguous))
            raise UserError(
                f"{place} could be thousands or a decimal. "
                'Name the mark: `decimal="point"` or `decimal="comma"`.'
            )
        return self.values

    def on_scale_of(self, known: "Column") -> "Column":
        """Return this column of new rows on the scale of the one that was learned.

        Where every cell has the same suffix, as in 12K and 30K, it is read as the unit.
        So of two files, one may be in thousands and the other in full.
        """
        currency, suffix = split_unit(self.unit)
        if not suffix and not self.abbreviated:
            return self
        among_counts = self.abbreviated or known.abbreviated
        units = (self.unit, known.unit)
        if not all(may_abbreviate(unit, among_counts) for unit in units):
            return self
        _, known_suffix = split_unit(known.unit)
        zeros = ZEROS.get(suffix, 0) - ZEROS.get(known_suffix, 0)
        values = np.array([shifted(value, zeros) for value in self.values])
        return replace(self, values=values, unit=currency + known_suffix)

    def place(self, row: int) -> str:
        """Describe a cell for a message: its line, its column and its text."""
        where = f"{self.lines.name} {self.lines[row]}, column {self.name!r}"
        return f"{where}: {self.cells[row][:60]!r}"


def loosely(name: str) -> str:
    """Return a name in lower case, without the spaces or marks between its words."""
    return re.sub(r"[\s_.-]+", "", unicodedata.normalize("NFKC", name).casefold())


@dataclass(frozen=True)
class Table:
    """The columns of a file, with notes on what was skipped or assumed."""

    path: Path
    columns: list[Column]
    notes: list[str]
    decimal: str | None  # the mark that its numbers show, if they show one
    encoding: str | None = None  # if one was asked for

    def __len__(self) -> int:
        return len(self.columns[0].cells)

    def find(self, name: str) -> Column | None:
        """Find a column by its exact name, or else whatever its case and spacing."""
        for simplified in (clean, loosely):
            wanted = simplified(name)
            matches = [c for c in self.columns if simplified(c.name) == wanted]
            if len(matches) == 1:
                return matches[0]
        return None

    def column(self, name: str) -> Column:
        """Return the named column, or raise an error that suggests similar names."""
        found = self.find(name)
        if found:
            return found
        names = {column.name.casefold(): column.name for column in self.columns}
        nearest = difflib.get_close_matches(name.casefold(), names, n=3, cutoff=0)
        options = listed((repr(names[key]) for key in nearest), "or")
        raise UserError(f"there is no column {name!r}. Did you mean {options}?")


def unique_names(headings: Sequence[str | None]) -> list[str]:
    """Name each column. A blank heading gets its position, and a repeat a number."""
    names: list[str] = []
    for position, heading in enumerate(headings, 1):
        base = clean(heading or "") or f"column {position}"
        name = base
        copy = 1
        while name in names:
            copy += 1
            name = f"{base} ({copy})"
        names.append(name)
    return names


def notes_on(column: Column, numbers: Numbers) -> list[str]:
    """Return a note on each assumption that was made in reading a column."""
    if column.is_numeric:
        assumed = numbers.assumed
    elif np.isfinite(column.values).mean() > 0.5:
        first_word = column.cells[int(np.isinf(column.values).argmax())]
        assumed = {AS_TEXT: first_word}
    elif AS_LIST in numbers.assumed:
        assumed = {AS_LIST: numbers.assumed[AS_LIST]}
    else:
        assumed = {}
    return [
        f"{how}, first on {column.place(column.cells.index(cell))}."
        for how, cell in assumed.items()
    ]


def as_table(
    path: Path,
    readings: Sequence[Reading],
    lines: pd.Index,
    asked: str | None,
    usual: str | None = None,
    semicolons: bool = False,
) -> Table:
    """Make a table. Each column is read by its own decimal mark, or else the table's.

    `settle_marks` explains the last three arguments.
    """
    mark = settle_marks([numbers for _, numbers in readings], asked, usual, semicolons)
    names = unique_names([heading for heading, _ in readings])
    columns = []
    notes = []
    for name, (heading, numbers) in zip(names, readings, strict=True):
        column = Column(
            name=name,
            heading=heading,
            cells=numbers.cells,
            lines=lines,
            values=numbers.values(numbers.mark or mark or "."),
            unit=numbers.unit,
            ambiguous=numbers.ambiguous,
            abbreviated=AS_IN_FULL in numbers.assumed,
        )
        columns.append(column)
        notes += notes_on(column, numbers)
    return Table(path, columns, notes, mark)


def read_cells(
    path: Path, sheet: str | None, encoding: str | None, usual_encoding: str | None
) -> Cells:
    """Read a file as a workbook or as text. Its content decides, and not its name."""
    if not path.is_file():
        raise UserError("this is a folder." if path.is_dir() else "no such file.")
    if path.stat().st_size > MOST_BYTES:
        raise UserError(f"the file is over the limit of {MOST_BYTES / 1e6:,.0f} MB.")
    content = path.read_bytes()
    if content.startswith(ZIP_SIGNATURE):
        from byhand.tables.workbook import read_workbook  # openpyxl is slow to import

        return read_workbook(content, sheet)
    text, notes = decoded(content, encoding, usual_encoding)
    return read_text(text, notes)


def read_columns(header: list[str] | None, body: list[Row]) -> list[Reading]:
    """Turn rows into columns, and leave out any with neither a heading nor a value."""
    columns = zip_longest(*(cells for _, cells in body), fillvalue="")
    readings: list[Reading] = []
    for heading, cells in zip_longest(header or [], columns):
        heading = heading or ""
        cells = cells or ("",) * len(body)
        if heading.strip() or any(map(str.strip, cells)):
            readings.append((heading if header else None, Numbers(cells)))
    return readings


def load_table(
    path: str | PathLike[str],
    sheet: str | None = None,
    decimal: str | None = None,
    header: bool | None = None,
    like: Table | None = None,
    encoding: str | None = None,
) -> Table:
    """Load a file. A decimal mark or encoding that it leaves open is as in `like`."""
    path = Path(path).expanduser()
    asked_mark = DECIMALS.get(str(decimal))
    usual_mark = like.decimal if like else None
    usual_encoding = like.encoding if like else None
    with about(path):
        if decimal is not None and not asked_mark:
            raise UserError(f'`decimal=` must be "point" or "comma", not {decimal!r}.')
        source = read_cells(path, sheet, encoding, usual_encoding)
        headings, body, layout_notes = find_table(source.rows, header)
        if source.separator:
            headings, body = fitted(headings, body, source, asked_mark)
    readings = read_columns(headings, body)
    lines = pd.Index([line for line, _ in body], name="line")
    semicolons = source.separator == ";"
    table = as_table(path, readings, lines, asked_mark, usual_mark, semicolons)
    notes = source.notes + layout_notes + table.notes
    return replace(table, notes=notes, encoding=encoding)
