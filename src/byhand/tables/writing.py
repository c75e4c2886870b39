"""A table's rows, as typed, with results beside them."""

import csv
import io
from collections.abc import Iterable, Mapping

import numpy as np

from byhand.tables.numbers import is_missing, is_number
from byhand.tables.selection import Selection
from byhand.tables.table import unique_names


def inert(cell: str) -> str:
    """With an apostrophe in front, if a spreadsheet would run the cell as a formula."""
    start = cell.lstrip()[:1]
    if not start or start not in "=+-@＝＋－＠":
        return cell
    harmless = cell[1:].replace(".", "", 1).isdigit() and start in "+-"
    return cell if harmless or is_number(cell) or is_missing(cell) else "'" + cell


def rows_csv(selection: Selection, results: Mapping[str, Iterable[object]]) -> bytes:
    """Every row in order. `results` has a value for each row in use."""
    columns = selection.table.columns
    added = []
    for values in results.values():
        added.append(np.full(len(selection.table), "", object))
        added[-1][selection.used] = [str(value) for value in values]
    names = unique_names([*(column.name for column in columns), *results, "set_aside"])
    names[: len(columns)] = [
        c.name if c.heading is None else c.heading for c in columns
    ]
    content = io.BytesIO()
    # Without the byte-order mark, Excel would not take the file for UTF-8.
    text = io.TextIOWrapper(content, "utf-8-sig", newline="")
    writer = csv.writer(text)
    writer.writerow(map(inert, names))
    cells = [*(column.cells for column in columns), *added, selection.reasons]
    writer.writerows(zip(*(map(inert, column) for column in cells), strict=True))
    text.flush()
    return content.getvalue()
