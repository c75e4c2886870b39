"""Mends or refuses rows that have more cells than the table has columns."""

from itertools import pairwise
from statistics import mode

from byhand.errors import UserError
from byhand.tables.cells import Cells, Row
from byhand.tables.numbers import is_number


def has_split_numbers(body: list[Row]) -> bool:
    """Tell whether two neighbouring columns may be one number, split at its comma."""
    pairs_in_rows = [pairwise(cells) for _, cells in body[:100]]
    for pairs in zip(*pairs_in_rows, strict=True):
        if all(is_number(",".join(pair)) for pair in pairs):
            return True
    return False


def has_row_names(header: list[str], body: list[Row], source: Cells) -> bool:
    """Tell whether each row starts with a name that has no heading, as R writes it."""
    names = {cells[0] for _, cells in body if len(cells) == len(header) + 1}
    if len(names) < len(body):
        return False
    has_trailing_separator = not any(cells[-1].strip() for _, cells in body)
    if has_trailing_separator:
        return False
    if source.separator != ",":
        return True
    # The extra comma may be part of a number. R quotes its row names, and by default
    # they are numbers themselves.
    _, first_cells = body[0]
    is_numbered = is_number(first_cells[0])
    return source.starts_quoted and (is_numbered or not has_split_numbers(body))


def may_be_one_column(
    header: list[str] | None, body: list[Row], source: Cells, mark: str | None
) -> bool:
    """Tell whether this may be one column of numbers such as 4,87, split into two."""
    expects_one = len(header) == 1 if header else mark == ","
    if source.separator != "," or not expects_one:
        return False
    return all(len(cells) == 1 or is_number(",".join(cells)) for _, cells in body)


def fitted(
    header: list[str] | None, body: list[Row], source: Cells, mark: str | None
) -> tuple[list[str] | None, list[Row]]:
    """Return the header and the rows, once no row has a value beyond the last column.

    Such a row would be read into the wrong columns, so it is an error unless decimal
    commas or row names explain it. `mark` is the decimal mark that the user named.
    """
    width = len(header) if header else mode(len(cells) for _, cells in body)
    fix = f"A value that contains {source.separator!r} needs quotes round it."
    if may_be_one_column(header, body, source, mark):
        has_whole_number = any(len(cells) == 1 for _, cells in body)
        if mark or has_whole_number:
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
