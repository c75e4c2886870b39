"""A table's rows, as typed, with results beside them."""

import csv
import io
from collections.abc import Mapping

import numpy as np
import pandas as pd

from byhand.tables.numbers import is_missing, is_number
from byhand.tables.selection import Selection
from byhand.tables.table import unique_names

Results = Mapping[str, np.ndarray]  # each with a value for every row in use


def inert(cell: str) -> str:
    """With an apostrophe in front, if a spreadsheet would run the cell as a formula."""
    start = cell.lstrip()[:1]
    if not start or start not in "=+-@＝＋－＠":
        return cell
    harmless = cell[1:].replace(".", "", 1).isdigit() and start in "+-"
    return cell if harmless or is_number(cell) or is_missing(cell) else "'" + cell


def added_names(selection: Selection, results: Results) -> list[str]:
    taken = [column.name for column in selection.table.columns]
    return unique_names([*taken, *results, "set_aside"])[len(taken) :]


def as_frame(
    frame: pd.DataFrame, selection: Selection, results: Results
) -> pd.DataFrame:
    """The frame's rows, with NaN for the results of those set aside."""
    rows, added = np.flatnonzero(selection.used), []
    for values in results.values():
        series = pd.Series(values, rows, "Int64" if values.dtype.kind == "i" else None)
        added.append(series.reindex(range(len(frame))).array)
    added.append(pd.Series(selection.reasons, dtype="str").mask(selection.used).array)
    return frame.assign(
        **dict(zip(added_names(selection, results), added, strict=True))
    )


def as_csv(selection: Selection, results: Results) -> bytes:
    """Every row in order."""
    columns, used = selection.table.columns, selection.used
    added = []
    for values in results.values():
        added.append(np.full(len(used), "", object))
        added[-1][used] = [str(value) if value == value else "" for value in values]
    names = [c.name if c.heading is None else c.heading for c in columns]
    names += added_names(selection, results)
    content = io.BytesIO()
    # Without the byte-order mark, Excel would not take the file for UTF-8.
    text = io.TextIOWrapper(content, "utf-8-sig", newline="")
    writer = csv.writer(text)
    writer.writerow(map(inert, names))
    cells = [*(column.cells for column in columns), *added, selection.reasons]
    writer.writerows(zip(*(map(inert, column) for column in cells), strict=True))
    text.flush()
    return content.getvalue()
