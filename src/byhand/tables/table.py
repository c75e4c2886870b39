"""A file as named columns: their cells as typed, and what those mean as numbers."""

import difflib
import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

import numpy as np

from byhand.arrays import Values
from byhand.errors import UserError
from byhand.prose import listed
from byhand.tables.cells import Row, check_size, read_cells
from byhand.tables.labels import clean
from byhand.tables.layout import find_table
from byhand.tables.numbers import Numbers, is_number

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
    lines: Sequence[int]
    values: Values  # NaN where missing, infinite where not a number
    ambiguous: str | None  # a cell whose decimal mark nothing settles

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
            raise UserError(
                f"{self.place(row)} is not a number. Correct it or leave it empty."
            )
        if self.ambiguous:
            raise UserError(
                f"{self.place(self.cells.index(self.ambiguous))} could be thousands "
                "or a decimal. Name the decimal mark: --decimal point or comma."
            )
        return self.values

    def place(self, row: int) -> str:
        return f"line {self.lines[row]}, column {self.name!r}: {self.cells[row][:60]!r}"


def loosely(name: str) -> str:
    return re.sub(r"[\s_.-]+", "", unicodedata.normalize("NFKC", name).casefold())


@dataclass(frozen=True)
class Table:
    path: Path
    columns: list[Column]
    notes: list[str]

    def __len__(self) -> int:
        return len(self.columns[0].cells)

    def column(self, name: str) -> Column:
        """By its exact name, or else whatever the case and spacing."""
        for key in clean, loosely:
            matches = [
                column for column in self.columns if key(column.name) == key(name)
            ]
            if len(matches) == 1:
                return matches[0]
        names = {column.name.casefold(): column.name for column in self.columns}
        nearest = difflib.get_close_matches(name.casefold(), names, 3, cutoff=0)
        options = listed((repr(names[key]) for key in nearest), "or")
        raise UserError(f"there is no column {name!r}. Did you mean {options}?")


def fit_header(
    header: list[str] | None, body: list[Row], separator: str
) -> list[str] | None:
    """The header for these rows. A row with cells beyond it would be read askew."""
    if not separator:
        return header
    lengths = [len(cells) for _, cells in body]
    width = len(header) if header else max(set(lengths), key=lengths.count)
    for line, cells in body:
        if len(cells) > width and "".join(cells[width:]).strip():
            if header and set(lengths) == {width + 1} and has_row_names(body):
                return ["", *header]
            raise UserError(
                f"line {line} has {len(cells)} cells where the table has {width}. "
                f"A value that contains {separator!r} needs quotes round it."
            )
    return header


def has_row_names(body: list[Row]) -> bool:
    """R writes a name or a count before each row, and no heading over them."""
    firsts = [cells[0] for _, cells in body]
    counts = firsts == [str(n) for n in range(1, len(body) + 1)]
    return counts or (
        len(set(firsts)) == len(firsts) and not any(map(is_number, firsts))
    )


def unique_names(headings: Sequence[str | None]) -> list[str]:
    names: list[str] = []
    for position, heading in enumerate(headings, 1):
        name = base = clean(heading or "") or f"column {position}"
        for copy in range(2, len(headings) + 2):
            if name in names:
                name = f"{base} ({copy})"
        names.append(name)
    return names


def read_numbers(
    columns: list[Sequence[str]], decimal: str | None, separator: str
) -> Iterator[tuple[Values, str | None]]:
    """Each column by its own decimal mark, or else by the one that the others use."""
    readings = [Numbers(cells) for cells in columns]
    own = [r.marks.most_common(1)[0][0] if r.marks else None for r in readings]
    shown = {
        mark for r, mark in zip(readings, own, strict=True)
        if mark and np.isinf(r.values(mark)).mean() < 0.5
    }  # fmt: skip
    shared = decimal or (next(iter(shown)) if len(shown) == 1 else None)
    for reading, mark in zip(readings, own, strict=True):
        doubt = None if shared else reading.ambiguous()
        # 1.234 alone is a decimal, except where semicolons hint at decimal commas.
        if doubt and "." in doubt and separator != ";" and not shown:
            doubt = None
        yield reading.values(mark or shared or "."), doubt


def load_table(
    path: str | Path,
    sheet: str | None = None,
    decimal: str | None = None,
    header: bool | None = None,
) -> Table:
    path = Path(path).expanduser()
    with about(path):
        if decimal is not None and decimal not in DECIMALS:
            raise UserError(f"decimal must be 'point' or 'comma', not {decimal!r}.")
        rows, separator, notes = read_cells(path, sheet)
        first, body, more_notes = find_table(rows, header)
        first = fit_header(first, body, separator)
        check_size(len(body), max(len(cells) for _, cells in body))
    lines = [line for line, _ in body]
    transposed = zip_longest(*(cells for _, cells in body), fillvalue="")
    kept = [
        (None if first is None else heading or "", cells or ("",) * len(body))
        for heading, cells in zip_longest(first or [], transposed)
        if (heading or "").strip() or any(cell.strip() for cell in cells or ())
    ]
    names = unique_names([heading for heading, _ in kept])
    numbers = read_numbers(
        [cells for _, cells in kept], DECIMALS.get(decimal or ""), separator
    )
    columns = [
        Column(name, heading, cells, lines, *reading)
        for name, (heading, cells), reading in zip(names, kept, numbers, strict=True)
    ]
    return Table(path, columns, notes + more_notes)
