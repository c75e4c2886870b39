"""Delimited text to rows of cells, each with its line number."""

import csv
import re
from collections.abc import Iterator
from typing import NamedTuple

import clevercsv
from bs4 import UnicodeDammit

from byhand.errors import UserError
from byhand.tables.numbers import is_number

MOST_BYTES = 400_000_000
MOST_ROWS, MOST_COLUMNS, MOST_CELLS = 2_000_000, 1_000, 25_000_000
LONGEST = 5_000_000  # characters in a line, or in a quoted cell
PREAMBLE = 100  # lines allowed above and below the rows, for titles and notes

SEPARATORS = [",", ";", "\t", "|"]
UNCLOSED = 'line {} opens a " and does not close it.'

Row = tuple[int, list[str]]


class Cells(NamedTuple):
    rows: list[Row]  # blank ones left out
    separator: str  # empty for a workbook
    notes: list[str]
    starts_quoted: bool = False  # most lines do


def check_size(rows: int, columns: int) -> None:
    for count, most, what in (
        (rows - PREAMBLE, MOST_ROWS, "rows"),
        (columns, MOST_COLUMNS, "columns"),
        ((rows - PREAMBLE) * columns, MOST_CELLS, "cells"),
    ):
        if count > most:
            raise UserError(f"the table is over the limit of {most:,} {what}.")


def lines_of(text: str) -> Iterator[str]:
    """One at a time, since io.StringIO would take four bytes for every character."""
    for number, line in enumerate(re.finditer(r"[^\r\n]+\r?\n?|\r?\n|\r", text), 1):
        if line.end() - line.start() > LONGEST:
            raise UserError(f"line {number} is over {LONGEST:,} characters, the limit.")
        yield line[0]


def records(text: str, separator: str, padded: bool) -> Iterator[Row]:
    csv.field_size_limit(LONGEST)
    reader = csv.reader(lines_of(text), delimiter=separator, skipinitialspace=padded)
    line, widest, rows = 1, 0, max(text.count("\n"), text.count("\r"))
    try:
        for cells in reader:
            if len(cells) > widest:
                check_size(rows, widest := len(cells))
            if reader.line_num > line:
                check_quotes(cells, separator, line)
            if "".join(cells).strip():
                yield line, cells
            line = reader.line_num + 1
    except csv.Error:  # only a quote takes a cell past the end of a line
        raise UserError(UNCLOSED.format(line)) from None


def check_quotes(cells: list[str], separator: str, line: int) -> None:
    """A cell may hold line breaks, but not whole rows that an open quote swallowed."""
    for cell in cells:
        inner = (text.split(separator) for text in cell.splitlines()[1:1000])
        rows = sum(
            len(p) >= max(2, len(cells)) and any(map(is_number, p)) for p in inner
        )
        if rows > 1 or (rows and cell[-1] in "\r\n"):
            raise UserError(UNCLOSED.format(line))


def decoded(
    content: bytes, encoding: str | None, usual: str | None
) -> tuple[str, list[str]]:
    """The text, with a note if its encoding is an assumption."""
    if encoding:
        try:
            return content.decode(encoding).removeprefix("\ufeff"), []
        except LookupError:
            raise UserError(f"`encoding=` knows no {encoding!r}.") from None
        except UnicodeError:
            raise UserError(f"this is not {encoding} text.") from None
    guess = UnicodeDammit(content, user_encodings=["utf-8", usual or "windows-1252"])
    text, name = guess.unicode_markup or "", guess.original_encoding or "utf-8"
    foreign = None if name.startswith("utf") else re.search(r"[^\0-\x7f]", text)
    if not foreign:
        return text, []
    near = text[max(0, foreign.start() - 20) : foreign.start() + 20]
    word = next(w for w in re.split(r'[ \t\r\n,;|"]', near) if foreign[0] in w)
    return text, [
        f"The file is not Unicode, so it was read as {name}, which gives {word!r}. "
        "If that is garbled, set `encoding=`."
    ]


def read_text(text: str, notes: list[str]) -> Cells:
    spread = text[:: 1 + len(text) // 20_000]  # a PDF begins as text
    if len(re.findall(r"[\x00-\x08\x0e-\x1a]", spread)) > len(spread) / 30:
        raise UserError("this is a binary file. Save the table as CSV, TSV or xlsx.")
    lines = text[:20_000].replace("\0", "").splitlines()[:PREAMBLE]
    sample = "\n".join(re.sub(" +", " ", line.strip(" ")) for line in lines)
    # A space separates only where nothing else could: it also pads and groups digits.
    others = sum(any(mark in line for mark in SEPARATORS) for line in lines)
    candidates = SEPARATORS if others > len(lines) / 4 else [*SEPARATORS, " "]
    dialect = clevercsv.Sniffer().sniff(sample, delimiters=candidates)
    separator = (dialect and dialect.delimiter) or ","
    # Spaces are kept as typed, unless they separate or would hide a quote.
    padded = separator == " " or separator + ' "' in sample
    quoted = 2 * sum(line.startswith('"') for line in lines) > len(lines)
    return Cells(list(records(text, separator, padded)), separator, notes, quoted)
