"""A file to rows of text, each with its line number."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import clevercsv
import openpyxl
from bs4 import UnicodeDammit

from byhand.errors import UserError
from byhand.tables.numbers import Stored, is_number

MOST_BYTES, MOST_UNPACKED = 400_000_000, 1_000_000_000
MOST_ROWS, MOST_COLUMNS, MOST_CELLS = 2_000_000, 1_000, 25_000_000
PREAMBLE = 100  # lines allowed above and below the rows, for titles and notes

SEPARATORS = [",", ";", "\t", "|"]

Row = tuple[int, list[str]]


class Cells(NamedTuple):
    rows: list[Row]  # blank ones left out
    separator: str  # empty for a workbook
    notes: list[str]


def check_size(rows: int, columns: int) -> None:
    for count, most, what in (
        (rows - PREAMBLE, MOST_ROWS, "rows"),
        (columns, MOST_COLUMNS, "columns"),
        ((rows - PREAMBLE) * columns, MOST_CELLS, "cells"),
    ):
        if count > most:
            raise UserError(f"the table is over the limit of {most:,} {what}.")


def filled(rows: Iterable[Row]) -> list[Row]:
    return [row for row in rows if "".join(row[1]).strip()]


def records(text: str, separator: str, padded: bool) -> Iterator[Row]:
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=padded
    )
    line = 1
    try:
        for cells in reader:
            if reader.line_num > line:
                check_quotes(cells, separator, line)
            yield line, cells
            line = reader.line_num + 1
    except csv.Error:
        raise UserError(f'line {line} has an endless cell. Is a " left open?') from None


def check_quotes(cells: list[str], separator: str, line: int) -> None:
    """A cell may hold line breaks, but not whole rows that an open quote swallowed."""
    for cell in cells:
        inner = (text.split(separator) for text in cell.splitlines()[1:])
        rows = sum(
            len(p) >= max(2, len(cells)) and any(map(is_number, p)) for p in inner
        )
        if rows > 1 or (rows and cell[-1] in "\r\n"):
            raise UserError(f'line {line} opens a " and does not close it.')


def read_text(content: bytes) -> Cells:
    text = (
        UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"]).unicode_markup
        or ""
    )
    start = text[:20_000]
    spread = text[:: 1 + len(text) // 20_000]  # a PDF begins as text
    if len(re.findall(r"[\x00-\x08\x0e-\x1a]", spread)) > len(spread) / 30:
        raise UserError("this is a binary file. Save the table as CSV, TSV or xlsx.")
    lines = start.replace("\0", "").splitlines()[:PREAMBLE]
    sample = "\n".join(re.sub(" +", " ", line.strip(" ")) for line in lines)
    # A space separates only where nothing else could: it also pads and groups digits.
    others = sum(any(mark in line for mark in SEPARATORS) for line in lines)
    candidates = SEPARATORS if others > len(lines) / 4 else [*SEPARATORS, " "]
    dialect = clevercsv.Sniffer().sniff(sample, delimiters=candidates)
    separator = (dialect and dialect.delimiter) or ","
    # Spaces are kept as typed, unless they separate or would hide a quote.
    padded = separator == " " or separator + ' "' in sample
    first = [
        len(cells) for _, cells in islice(records(text, separator, padded), PREAMBLE)
    ]
    check_size(max(text.count("\n"), text.count("\r")), max(first, default=0))
    return Cells(filled(records(text, separator, padded)), separator, [])


def as_text(value: Any) -> str:
    if type(value) in (int, float):
        return Stored(value)
    return "" if value is None else str(value).removesuffix(" 00:00:00")


def sheet_rows(sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # some programs store wrong ones
    widest = 0
    for line, values in enumerate(sheet.iter_rows(values_only=True), 1):
        cells = [as_text(value) for value in values]
        while cells and not cells[-1]:
            cells.pop()
        widest = max(widest, len(cells))
        check_size(line * bool(cells), widest)
        yield line, cells


def count_numbers(sheet: Any) -> int:
    return sum(
        is_number(cell) for _, row in islice(sheet_rows(sheet), 30) for cell in row
    )


def pick_sheet(book: Any, name: str | None) -> Any:
    if name is None:
        visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        counts = [count_numbers(sheet) for sheet in visible]
        # The first that is a table, and not a page of notes.
        return next(
            s for s, n in zip(visible, counts, strict=True) if n >= max(counts) / 4
        )
    for sheet in book.worksheets:
        if sheet.title.casefold() == name.casefold():
            return sheet
    raise UserError(f"there is no sheet {name!r}. The sheets are {book.sheetnames}.")


def read_workbook(content: bytes, name: str | None) -> Cells:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > MOST_UNPACKED:
                raise UserError(
                    f"unpacked, it is over the limit of {MOST_UNPACKED / 1e6:,.0f} MB."
                )
        with warnings.catch_warnings(
            action="ignore"
        ):  # about styles, which we do not read
            book = openpyxl.load_workbook(
                io.BytesIO(content), read_only=True, data_only=True
            )
            sheet = pick_sheet(book, name)
            rows = filled(sheet_rows(sheet))
    except UserError:
        raise
    except Exception as error:  # openpyxl fails in many ways on what is not a workbook
        raise UserError(
            "this is not a readable xlsx workbook. Save it as xlsx or CSV."
        ) from error
    note = f"Sheet {sheet.title!r} was read; --sheet picks another."
    return Cells(rows, "", [note] if len(book.worksheets) > 1 and name is None else [])


def read_cells(path: Path, sheet: str | None) -> Cells:
    if not path.is_file():
        raise UserError(
            "this is a folder, not a table." if path.is_dir() else "no such file."
        )
    if path.stat().st_size > MOST_BYTES:
        raise UserError(f"the file is over the limit of {MOST_BYTES / 1e6:,.0f} MB.")
    content = path.read_bytes()
    cells = (
        read_workbook(content, sheet)
        if content[:4] == b"PK\3\4"
        else read_text(content)
    )
    if not cells.rows:
        raise UserError("the file is empty.")
    return cells
