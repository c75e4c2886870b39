"""Splits delimited text into rows of cells, each with its line number."""

import csv
import re
from collections.abc import Iterator
from typing import NamedTuple

from bs4 import UnicodeDammit

from byhand.errors import UserError
from byhand.tables.numbers import is_number
from byhand.tables.separators import guess_separator

MOST_BYTES = 400_000_000
MOST_ROWS = 2_000_000
MOST_COLUMNS = 1_000
MOST_CELLS = 25_000_000
LONGEST = 5_000_000  # characters in a line, or in a quoted cell
PREAMBLE = 100  # lines allowed above and below the rows, for titles and notes
SAMPLE_CHARACTERS = 20_000  # that are looked at to tell what kind of file it is

LINE = re.compile(r"[^\r\n]+\r?\n?|\r?\n|\r")
CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0e-\x1a]")
UNCLOSED = 'line {} opens a " and does not close it.'

Row = tuple[int, list[str]]  # a line number, and the cells on that line


class Cells(NamedTuple):
    """The rows of a file, and what was learned about its format."""

    rows: list[Row]  # without the blank ones
    separator: str  # empty for a workbook
    notes: list[str]
    starts_quoted: bool = False  # whether most lines start with a quote


def check_size(rows: int, columns: int) -> None:
    """Raise an error if a table of this shape is over one of the limits."""
    data_rows = rows - PREAMBLE
    for count, most, what in (
        (data_rows, MOST_ROWS, "rows"),
        (columns, MOST_COLUMNS, "columns"),
        (data_rows * columns, MOST_CELLS, "cells"),
    ):
        if count > most:
            raise UserError(f"the table is over the limit of {most:,} {what}.")


def lines_of(text: str) -> Iterator[str]:
    """Yield the lines of the text, each with its line break."""
    # io.StringIO would do this too, but it takes four bytes for every character.
    for number, line in enumerate(LINE.finditer(text), 1):
        if line.end() - line.start() > LONGEST:
            raise UserError(f"line {number} is over {LONGEST:,} characters, the limit.")
        yield line[0]


def records(text: str, separator: str, skip_padding: bool) -> Iterator[Row]:
    """Yield each row that is not blank, with the line on which it starts."""
    csv.field_size_limit(LONGEST)
    lines = lines_of(text)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=skip_padding)
    line_count = max(text.count("\n"), text.count("\r"))
    line = 1
    widest = 0
    try:
        for cells in reader:
            if len(cells) > widest:
                widest = len(cells)
                check_size(line_count, widest)
            spans_lines = reader.line_num > line
            if spans_lines:
                check_quotes(cells, separator, line)
            if "".join(cells).strip():
                yield line, cells
            line = reader.line_num + 1
    except csv.Error:
        # A cell is over the limit though no line is, so a quote must be open.
        raise UserError(UNCLOSED.format(line)) from None


def check_quotes(cells: list[str], separator: str, line: int) -> None:
    """Raise an error if an unclosed quote has swallowed whole rows into one cell.

    A cell may hold line breaks. A line inside it is taken for a swallowed row if it has
    as many cells as a row, and one of them is a number.
    """
    width = max(2, len(cells))
    for cell in cells:
        swallowed = 0
        for inner_line in cell.splitlines()[1:1000]:
            pieces = inner_line.split(separator)
            if len(pieces) >= width and any(map(is_number, pieces)):
                swallowed += 1
        ends_with_break = cell.endswith(("\r", "\n"))
        if swallowed > 1 or (swallowed and ends_with_break):
            raise UserError(UNCLOSED.format(line))


def decoded_as(content: bytes, encoding: str) -> str:
    """Decode the bytes in the encoding that the user named."""
    try:
        return content.decode(encoding).removeprefix("\ufeff")
    except LookupError:
        raise UserError(f"`encoding=` knows no {encoding!r}.") from None
    except UnicodeError:
        raise UserError(f"this is not {encoding} text.") from None


def decoded(
    content: bytes, encoding: str | None, usual: str | None
) -> tuple[str, list[str]]:
    """Return the text, with a note if its encoding is an assumption.

    Without an `encoding`, text that is not Unicode is read in the `usual` encoding, or
    else in Windows-1252.
    """
    if encoding:
        return decoded_as(content, encoding), []
    guess = UnicodeDammit(content, user_encodings=["utf-8", usual or "windows-1252"])
    text = guess.unicode_markup or ""
    name = guess.original_encoding or "utf-8"
    if name.startswith("utf"):
        return text, []
    not_ascii = re.search(r"[^\0-\x7f]", text)
    if not not_ascii:
        return text, []
    nearby = text[max(0, not_ascii.start() - 20) : not_ascii.start() + 20]
    words = re.split(r'[ \t\r\n,;|"]', nearby)
    example = next(word for word in words if not_ascii[0] in word)
    return text, [
        f"The file is not Unicode, so it was read as {name}, which gives {example!r}. "
        "If that is garbled, set `encoding=`."
    ]


def is_binary(text: str) -> bool:
    """Tell whether the text has too many control characters to be a table."""
    # The sample is spread over the whole file, because a PDF begins as text.
    sample = text[:: 1 + len(text) // SAMPLE_CHARACTERS]
    return len(CONTROL_CHARACTER.findall(sample)) > len(sample) / 30


def read_text(text: str, notes: list[str]) -> Cells:
    """Split the text into rows of cells, by whichever separator it uses."""
    if is_binary(text):
        raise UserError("this is a binary file. Save the table as CSV, TSV or xlsx.")
    lines = text[:SAMPLE_CHARACTERS].replace("\0", "").splitlines()[:PREAMBLE]
    sample = "\n".join(re.sub(" +", " ", line.strip(" ")) for line in lines)
    separator = guess_separator(sample)
    # Spaces are kept as typed, unless they separate or would hide an opening quote.
    skip_padding = separator == " " or separator + ' "' in sample
    rows = list(records(text, separator, skip_padding))
    quoted_lines = sum(line.startswith('"') for line in lines)
    return Cells(rows, separator, notes, starts_quoted=quoted_lines > len(lines) / 2)
