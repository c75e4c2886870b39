"""A table's rows, as typed, with results beside them."""

import codecs
import csv
import io
from typing import Any

import numpy as np
import pandas as pd

from byhand.tables.numbers import is_missing, is_number
from byhand.tables.table import unique_names


def inert(cell: str) -> str:
    """With an apostrophe in front, if a spreadsheet would run the cell as a formula."""
    start = cell.lstrip()[:1]
    if not start or start not in "=+-@＝＋－＠":
        return cell
    harmless = cell[1:].replace(".", "", 1).isdigit() and start in "+-"
    return cell if harmless or is_number(cell) or is_missing(cell) else "'" + cell


def added_columns(study: Any) -> pd.DataFrame:
    """For every row of the table, the results of a study or of what it set aside."""
    data, studies = study.data, filter(None, [study, getattr(study, "set_aside", None)])
    parts = [pd.DataFrame(s.results(), np.flatnonzero(s.data.used)) for s in studies]
    frame = pd.concat(parts)
    frame = frame.astype(dict.fromkeys(frame.select_dtypes("integer"), "Int64"))
    frame = frame.reindex(range(len(data.table)))
    frame["set_aside"] = pd.Series(data.reasons, dtype="str").mask(data.used)
    taken = [column.name for column in data.table.columns]
    return frame.set_axis(unique_names([*taken, *frame])[len(taken) :], axis=1)


def as_csv(study: Any) -> bytes:
    """Every row in order."""
    columns, results = study.data.table.columns, added_columns(study)
    names = [c.name if c.heading is None else c.heading for c in columns]
    cells = [column.cells for column in columns]
    cells += [values.astype("str").fillna("").tolist() for _, values in results.items()]
    # Without the byte-order mark, Excel would not take the file for UTF-8.
    writer = csv.writer(codecs.getwriter("utf-8-sig")(content := io.BytesIO()))
    writer.writerow(map(inert, [*names, *results]))
    writer.writerows(zip(*(map(inert, column) for column in cells), strict=True))
    return content.getvalue()
