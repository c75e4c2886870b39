"""A file as named columns: their cells as typed, and what those mean as numbers."""

import difflib
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import pairwise, zip_longest
from os import PathLike
from pathlib import Path

import numpy as np

from byhand.arrays import Values
from byhand.errors import UserError
from byhand.prose import listed
from byhand.tables.cells import MOST_BYTES, PREAMBLE, Cells, Row, decoded, read_text
from byhand.tables.labels import clean
from byhand.tables.layout import find_table
from byhand.tables.numbers import AS_LIST, Numbers, Stored, is_number

DECIMALS = {"point": ".", "comma": ","}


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
    lines: Sequence[object]  # or a DataFrame's index
    # NaN where missing, infinite where not a number
    values: Values = field(default_factory=lambda: np.empty(0))
    unit: str = ""
    ambiguous: str | None = None  # a cell whose decimal mark nothing settles
    line_word: str = "line"

    @property
    def is_numeric(self) -> bool:
        """Mostly numbers. Many different words among them make it a column of codes."""
        (words,) = np.isinf(self.values).nonzero()
        numbers = np.isfinite(self.values).sum()
        varied = (
            len(words) > numbers / 4
            and len({self.cells[i] for i in words.tolist()}) > 5
        )
        return bool(numbers and numbers >= len(words) and not varied)

    def numbers(self) -> Values:
        """The values, or an error at the first cell that is not clearly a number."""
        if np.isinf(self.values).any():
            row = int(np.isinf(self.values).argmax())
            kind = f"a number in {self.unit}" if self.unit else "a number"
            raise UserError(
                f"{self.place(row)} is not {kind}. Correct it, or leave it empty."
            )
        if self.ambiguous:
            raise UserError(
                f"{self.place(self.cells.index(self.ambiguous))} could be thousands "
                'or a decimal. Name the decimal mark: `decimal="point"` or '
                '`decimal="comma"`.'
            )
        return self.values

    def place(self, row: int) -> str:
        where = f"{self.line_word} {self.lines[row]}, column {self.name!r}"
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
            matches = [
                column for column in self.columns if key(column.name) == key(name)
            ]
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


def has_row_names(body: list[Row], cells: Cells) -> bool:
    """R heads no column of row names, but an extra comma may be part of a number."""
    if len({row[0] for _, row in body}) < len(body):
        return False
    if cells.separator != ",":
        return True
    pairs = zip(*(pairwise(row) for _, row in body[:100]), strict=True)
    split = any(all(is_number(",".join(p)) for p in column) for column in pairs)
    return cells.starts_quoted and (not split or is_number(body[0][1][0]))


def fit_header(
    header: list[str] | None, body: list[Row], source: Cells
) -> list[str] | None:
    """The header for these rows. A row with cells beyond it would be read askew."""
    if not (separator := source.separator):
        return header
    lengths = [len(cells) for _, cells in body]
    width = len(header) if header else max(set(lengths), key=lengths.count)
    for line, cells in body:
        if len(cells) > width and "".join(cells[width:]).strip():
            if header and set(lengths) == {width + 1} and has_row_names(body, source):
                return ["", *header]
            raise UserError(
                f"line {line} has {len(cells)} cells where the table has {width}. "
                f"A value that contains {separator!r} needs quotes round it."
            )
    return header


def is_cut_at_decimals(
    header: list[str] | None, body: list[Row], mark: str | None
) -> bool:
    """Is this one column of numbers such as 4,87, and not two columns?"""
    alone = len(header) == 1 if header else mark == ","
    if not alone or not all(is_number(",".join(c)) or len(c) == 1 for _, c in body):
        return False
    if not mark and all(len(cells) > 1 for _, cells in body):
        line, cells = body[0]
        raise UserError(
            f"line {line}: {','.join(cells)!r} could be one number or two cells. Use "
            '`decimal="comma"` for one, or give each column a name in the header.'
        )
    return True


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


def shown_marks(readings: Iterable[Numbers]) -> set[str]:
    """The decimal marks that the numeric columns show beyond doubt."""
    return {
        r.mark for r in readings if r.mark and np.isinf(r.values(r.mark)).mean() < 0.5
    }


def with_values(table: Table, asked: str | None, wary: bool, pointed: bool) -> Table:
    """Reads the columns that have no values yet, by their own mark or else the table's.

    `wary` tells of a hint of decimal commas, and `pointed` of fractions stored as such.
    """
    readings = {c.name: Numbers(c.cells) for c in table.columns if not len(c.values)}
    pointed = pointed or "." in shown_marks(readings.values())
    expected = asked or table.decimal or ("." if pointed else None)
    for reading in readings.values() if expected != "," else ():
        reading.check_lists(pointed=expected == ".")
    shown = shown_marks(readings.values())
    mark = asked or (next(iter(shown), table.decimal) if len(shown) < 2 else None)
    columns, notes = {column.name: column for column in table.columns}, []
    for name, reading in readings.items():
        doubt = None if mark else reading.ambiguous()
        if doubt and "." in doubt and not (wary or shown):  # then 1.234 is a decimal
            doubt = None
        values = reading.values(reading.mark or mark or ".")
        column = replace(
            columns[name], values=values, unit=reading.unit, ambiguous=doubt
        )
        columns[name] = column
        notes += [
            f"{how}, first on {column.place(column.cells.index(cell))}."
            for how, cell in reading.assumed.items()
            if how == AS_LIST or column.is_numeric
        ]
    notes = table.notes + notes
    return replace(table, columns=list(columns.values()), notes=notes, decimal=mark)


def transpose(
    header: list[str] | None, body: list[Row]
) -> list[tuple[str | None, Sequence[str]]]:
    """Each column's heading and cells, but for columns with neither."""
    columns = zip_longest(*(cells for _, cells in body), fillvalue="")
    return [
        (None if header is None else heading or "", cells or ("",) * len(body))
        for heading, cells in zip_longest(header or [], columns)
        if (heading or "").strip() or any(cell.strip() for cell in cells or ())
    ]


def read_cells(
    path: Path, sheet: str | None, encoding: str | None, usual: str | None
) -> Cells:
    if not path.is_file():
        raise UserError(
            "this is a folder, not a table." if path.is_dir() else "no such file."
        )
    if path.stat().st_size > MOST_BYTES:
        raise UserError(f"the file is over the limit of {MOST_BYTES / 1e6:,.0f} MB.")
    content = path.read_bytes()
    if content[:4] == b"PK\3\4":
        from byhand.tables.workbook import read_workbook  # openpyxl is slow to import

        cells = read_workbook(content, sheet)
    else:
        cells = read_text(*decoded(content, encoding, usual))
    if not cells.rows:
        raise UserError("the file is empty.")
    return cells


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
        separator = source.separator
        if separator == "," and is_cut_at_decimals(first, body, mark):
            body = [(line, [",".join(cells)]) for line, cells in body]
        first = fit_header(first, body, source)
    kept, lines = transpose(first, body), [line for line, _ in body]
    names = unique_names([heading for heading, _ in kept])
    columns = [
        Column(name, heading, cells, lines)
        for name, (heading, cells) in zip(names, kept, strict=True)
    ]
    table = Table(
        path, columns, source.notes + notes, like.decimal if like else None, encoding
    )
    top = (cell for _, cells in body[:PREAMBLE] for cell in cells)
    pointed = any(isinstance(cell, Stored) and "." in cell for cell in top)
    return with_values(table, mark, separator == ";", pointed)
