"""A table's rows, as typed, with results beside them."""

import csv
import io
from collections.abc import Sequence
from typing import Protocol

import numpy as np
import pandas as pd

from byhand.tables.numbers import is_missing, is_number
from byhand.tables.selection import Selection
from byhand.tables.table import unique_names


class Study(Protocol):
    data: Selection

    def results(self) -> dict[str, np.ndarray]:
        """Columns with a value for each row in use."""


def inert(cell: str) -> str:
    """With an apostrophe in front, if a spreadsheet would run the cell as a formula."""
    start = cell.lstrip()[:1]
    if not start or start not in "=+-@＝＋－＠":
        return cell
    harmless = cell[1:].replace(".", "", 1).isdigit() and start in "+-"
    return cell if harmless or is_number(cell) or is_missing(cell) else "'" + cell


def added_columns(studies: Sequence[Study]) -> pd.DataFrame:
    """The results for every row of a table, from studies that use different rows."""
    data = studies[0].data
    parts = [pd.DataFrame(s.results(), np.flatnonzero(s.data.used)) for s in studies]
    frame = pd.concat(parts)
    frame = frame.astype(dict.fromkeys(frame.select_dtypes("integer"), "Int64"))
    frame = frame.reindex(range(len(data.table)))
    frame["set_aside"] = pd.Series(data.reasons, dtype="str").mask(data.used)
    taken = [column.name for column in data.table.columns]
    return frame.set_axis(unique_names([*taken, *frame])[len(taken) :], axis=1)


def as_csv(studies: Sequence[Study]) -> bytes:
    """Every row in order."""
    columns, results = studies[0].data.table.columns, added_columns(studies)
    names = [c.name if c.heading is None else c.heading for c in columns]
    cells = [column.cells for column in columns]
    cells += [values.astype("str").fillna("").tolist() for _, values in results.items()]
    content = io.BytesIO()
    # Without the byte-order mark, Excel would not take the file for UTF-8.
    text = io.TextIOWrapper(content, "utf-8-sig", newline="")
    writer = csv.writer(text)
    writer.writerow(map(inert, [*names, *results]))
    writer.writerows(zip(*(map(inert, column) for column in cells), strict=True))
    text.flush()
    return content.getvalue()
