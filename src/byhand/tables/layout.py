"""Finds the table among a file's rows: below any titles, and without any totals."""

from byhand.errors import UserError
from byhand.prose import listed
from byhand.tables.cells import Row
from byhand.tables.headers import Top, column_headings
from byhand.tables.numbers import is_missing, is_number
from byhand.tables.totals import sort_out_totals

MOST_UNIT_ROWS = 3
MOST_LINES_NAMED = 9
TAKEN_AS_HEADER = (
    "this looks like a header of numbers. If it is data, use `header=False`"
)
TAKEN_AS_DATA = (
    "this looks like data, so the columns are numbered. "
    "If it names them, use `header=True`"
)


def note(rows: list[Row], what: str) -> list[str]:
    """Return a note that says `what` about these rows, or none if there are no rows."""
    if not rows:
        return []
    lines = [str(line) for line, _ in rows[:MOST_LINES_NAMED]]
    if len(rows) > MOST_LINES_NAMED:
        lines.append("more")
    noun = "Line" if len(rows) == 1 else "Lines"
    return [f"{noun} {listed(lines)}: {what}."]


def rows_below(
    header: list[str], rows: list[Row], first: int, top: Top
) -> tuple[list[Row], list[str]]:
    """Return the rows from `first` on, without units or repeats of the header.

    The notes that come with them say which lines were left out.
    """
    start = first
    latest_start = min(first + MOST_UNIT_ROWS, len(rows) - 1)
    while start < latest_start and top.is_units(start):
        start += 1
    notes = note(rows[first:start], "not read as data (units)")
    # If the header holds only numbers, a row that equals it may well be data.
    if all(is_number(cell) or is_missing(cell) for cell in header):
        return rows[start:], notes
    repeats = [row for row in rows[first:] if row[1] == header]
    notes += note(repeats, "not read as data (the header again)")
    return [row for row in rows[start:] if row[1] != header], notes


def find_table(
    rows: list[Row], has_header: bool | None
) -> tuple[list[str] | None, list[Row], list[str]]:
    """Return the header, the rows of data, and notes on the other rows.

    If `has_header` is None, the rows themselves decide it.
    """
    # A table that was copied from Markdown may still have its code fence.
    rows = [row for row in rows if not row[1][0].startswith("```")]
    if not rows:
        raise UserError("the file is empty.")
    top = Top(rows)
    start, found_header = top.start()
    notes = []
    if has_header is None:
        has_header = found_header
        is_clear = not top.numeric or (found_header and top.words[start])
        if not is_clear:
            doubt = TAKEN_AS_HEADER if found_header else TAKEN_AS_DATA
            notes += note([rows[start]], doubt)

    header = None
    body = rows[start:]
    if has_header:
        start, end = top.header_rows(rows, start)
        header = column_headings(rows[start:end])
        body, skipped = rows_below(header, rows, end, top)
        notes += skipped
    if not body:
        raise UserError("there is a header but no rows of data.")

    data, dropped, doubtful = sort_out_totals(body, top)
    notes = note(rows[:start], "not read as data (above the table)") + notes
    notes += note(dropped, "not read as data (totals or remarks)")
    notes += note(doubtful, "called a total, but no sum; kept as data")
    return header, data, notes
