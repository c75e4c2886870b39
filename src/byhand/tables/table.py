"""A file as named columns: their cells as typed, and what those mean as numbers."""

import difflib
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress, pairwise, zip_longest
from os import PathLike
from pathlib import Path
from statistics import mode

import numpy as np
import pandas as pd

from byhand.arrays import Values
from byhand.errors import UserError
from byhand.prose import listed
from byhand.tables.cells import MOST_BYTES, Cells, Row, decoded, read_text
from byhand.tables.labels import clean
from byhand.tables.layout import find_table
from byhand.tables.numbers import AS_LIST, Numbers, is_number, settle_marks

DECIMALS = {"point": ".", "comma": ","}
FEW_VALUES = 12  # up to here, `customer` holds kinds of customer, and years are waves
LEVEL = re.compile(r"\D{3,}|\d+\+")  # `rotary` or `10+`, where `3O` or `l` is a typo
AS_TEXT = "Numbers beside words are read as text"


@contextmanager
def about(path: Path) -> Iterator[None]:
    """Put the file's name before any complaint."""
    try:
        yield
    except UserError as error:
        raise UserError(f"{clean(path.name) or path}: {error}") from None


@dataclass(frozen=True)
class Column:
    name: str
    heading: str | None  # as typed; None if the file has no header
    cells: Sequence[str]
    lines: pd.Index  # named "line", or for a DataFrame "row"
    values: Values  # NaN where missing, infinite where not a number
    unit: str
    ambiguous: str | None  # a cell whose decimal mark nothing settles

    @cached_property
    def is_numeric(self) -> bool:
        """Mostly numbers, and the rest typos: not codes, nor one more of few levels."""
        numbers, odd = self.values[np.isfinite(self.values)], np.isinf(self.values)
        if not 0 < odd.sum() <= len(numbers):
            return bool(len(numbers) > odd.sum())
        words, levels = Counter(compress(self.cells, odd)), len(np.unique(numbers))
        codes = odd.sum() > len(numbers) / 4 and len(words) > 5
        repeated = min(words.values()) >= 3 and levels < 2 * FEW_VALUES
        few = levels + len(words) <= min(FEW_VALUES, len(odd) // 4)
        return not (codes or repeated or (few and all(map(LEVEL.fullmatch, words))))

    def numbers(self) -> Values:
        """The values, or an error at the first cell that is not clearly a number."""
        if (odd := np.isinf(self.values)).any():
            kind = f"a number in {self.unit}" if self.unit else "a number"
            place = self.place(int(odd.argmax()))
            raise UserError(f"{place} is not {kind}. Correct it, or leave it empty.")
        if self.ambiguous:
            raise UserError(
                f"{self.place(self.cells.index(self.ambiguous))} could be thousands or "
                'a decimal. Name the mark: `decimal="point"` or `decimal="comma"`.'
            )
        return self.values

    def place(self, row: int) -> str:
        where = f"{self.lines.name} {self.lines[row]}, column {self.name!r}"
        return f"{where}: {self.cells[row][:60]!r}"


def loosely(name: str) -> str:
    return re.sub(r"[\s_.-]+", "", unicodedata.normalize("NFKC", name).casefold())


@dataclass(frozen=True)
class Table:
    path: Path
    columns: list[Column]
    notes: list[str]
    decimal: str | None  # the mark that its numbers show, if they show one
    encoding: str | None = None  # if one was asked for

    def __len__(self) -> int:
        return len(self.columns[0].cells)

    def find(self, name: str) -> Column | None:
        """By its exact name, or else whatever the case and spacing."""
        for key in clean, loosely:
            matches = [c for c in self.columns if key(c.name) == key(name)]
            if len(matches) == 1:
                return matches[0]
        return None

    def column(self, name: str) -> Column:
        if found := self.find(name):
            return found
        names = {column.name.casefold(): column.name for column in self.columns}
        nearest = difflib.get_close_matches(name.casefold(), names, 3, cutoff=0)
        options = listed((repr(names[key]) for key in nearest), "or")
        raise UserError(f"there is no column {name!r}. Did you mean {options}?")


def has_row_names(header: list[str], body: list[Row], source: Cells) -> bool:
    """R heads no column of row names, but an extra comma may be part of a number."""
    names = {cells[0] for _, cells in body if len(cells) == len(header) + 1}
    if len(names) < len(body) or not any(cells[-1].strip() for _, cells in body):
        return False
    pairs = zip(*(pairwise(row) for _, row in body[:100]), strict=True)
    split = any(all(is_number(",".join(p)) for p in column) for column in pairs)
    as_r = source.starts_quoted and (not split or is_number(body[0][1][0]))
    return as_r or source.separator != ","


def fitted(
    header: list[str] | None, body: list[Row], source: Cells, mark: str | None
) -> tuple[list[str] | None, list[Row]]:
    """A row with cells beyond the header would be read askew."""
    width = len(header) if header else mode(len(cells) for _, cells in body)
    fix = f"A value that contains {source.separator!r} needs quotes round it."
    # One column of numbers such as 4,87 looks like two.
    alone = source.separator == "," and (width == 1 if header else mark == ",")
    if alone and all(len(c) == 1 or is_number(",".join(c)) for _, c in body):
        if mark or any(len(cells) == 1 for _, cells in body):
            return header, [(line, [",".join(cells)]) for line, cells in body]
        fix = 'Use `decimal="comma"` if it is one number, or else name each column.'
    elif header and has_row_names(header, body, source):
        return ["", *header], body
    for line, cells in body:
        if len(cells) > width and "".join(cells[width:]).strip():
            raise UserError(
                f"line {line} has {len(cells)} cells where the table has {width}. {fix}"
            )
    return header, body


def unique_names(headings: Sequence[str | None]) -> list[str]:
    names: list[str] = []
    for position, heading in enumerate(headings, 1):
        name = base = clean(heading or "") or f"column {position}"
        copy = 1
        while name in names:
            copy += 1
            name = f"{base} ({copy})"
        names.append(name)
    return names


def as_table(
    path: Path,
    read: Sequence[tuple[str | None, Numbers]],
    lines: pd.Index,
    asked: str | None,
    usual: str | None = None,
    semicolons: bool = False,
) -> Table:
    """Reads each column by its own decimal mark, or else by the table's."""
    headings, readings = zip(*read, strict=True)
    mark = settle_marks(readings, asked, usual, semicolons)
    table = Table(path, [], [], mark)
    for name, (heading, r) in zip(unique_names(headings), read, strict=True):
        values = r.values(r.mark or mark or ".")
        column = Column(name, heading, r.cells, lines, values, r.unit, r.ambiguous)
        table.columns.append(column)
        if not column.is_numeric and np.isfinite(values).mean() > 0.5:
            r.assumed = {AS_TEXT: next(compress(r.cells, np.isinf(values)))}
        for how, cell in r.assumed.items():
            if column.is_numeric or how in (AS_LIST, AS_TEXT):
                place = column.place(r.cells.index(cell))
                table.notes.append(f"{how}, first on {place}.")
    return table


def read_cells(
    path: Path, sheet: str | None, encoding: str | None, usual: str | None
) -> Cells:
    if not path.is_file():
        raise UserError("this is a folder." if path.is_dir() else "no such file.")
    if path.stat().st_size > MOST_BYTES:
        raise UserError(f"the file is over the limit of {MOST_BYTES / 1e6:,.0f} MB.")
    if (content := path.read_bytes())[:4] != b"PK\3\4":
        return read_text(*decoded(content, encoding, usual))
    from byhand.tables.workbook import read_workbook  # openpyxl is slow to import

    return read_workbook(content, sheet)


def load_table(
    path: str | PathLike[str],
    sheet: str | None = None,
    decimal: str | None = None,
    header: bool | None = None,
    like: Table | None = None,
    encoding: str | None = None,
) -> Table:
    """A decimal mark or encoding that the file leaves open is as in `like`."""
    path, mark = Path(path).expanduser(), DECIMALS.get(str(decimal))
    with about(path):
        if decimal is not None and not mark:
            raise UserError(f'`decimal=` must be "point" or "comma", not {decimal!r}.')
        source = read_cells(path, sheet, encoding, like.encoding if like else None)
        first, body, notes = find_table(source.rows, header)
        if source.separator:
            first, body = fitted(first, body, source, mark)
    columns = zip_longest(*(cells for _, cells in body), fillvalue="")
    read = [
        ((heading or "") if first else None, Numbers(cells or ("",) * len(body)))
        for heading, cells in zip_longest(first or [], columns)
        if (heading or "").strip() or any(map(str.strip, cells or ()))
    ]
    lines = pd.Index([line for line, _ in body], name="line")
    usual, semicolons = like.decimal if like else None, source.separator == ";"
    table = as_table(path, read, lines, mark, usual, semicolons)
    return replace(table, notes=source.notes + notes + table.notes, encoding=encoding)
