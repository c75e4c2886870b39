"""A table's rows, as typed, with results beside them."""

import codecs
import csv
import io
from typing import Any

import numpy as np
import pandas as pd

from byhand.tables.numbers import is_missing, is_number
from byhand.tables.table import unique_names

FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


def inert(cell: str) -> str:
    """Put an apostrophe before a cell that a spreadsheet would run as a formula."""
    if not cell.lstrip().startswith(FORMULA_STARTS):
        return cell
    # Most such cells are plain signed numbers, and this test is quicker than is_number.
    signed = cell[0] in "+-" and cell[1:].replace(".", "", 1).isdigit()
    if signed or is_number(cell) or is_missing(cell):
        return cell
    return "'" + cell


def results_by_row(study: Any) -> pd.DataFrame:
    """Return a study's results, indexed by the rows' positions in the table."""
    return pd.DataFrame(study.results(), index=np.flatnonzero(study.data.used))


def added_columns(study: Any) -> pd.DataFrame:
    """Return the results for every row of the table, under names that it has not used.

    `study` is a Clustering or a Classification, or their results for new rows.
    """
    data = study.data
    parts = [results_by_row(study)]
    unlabelled = getattr(study, "set_aside", None)  # Only a Classification has these.
    if unlabelled:
        parts.append(results_by_row(unlabelled))
    frame = pd.concat(parts)

    # Int64 can hold gaps, so a cluster's number stays whole beside a row that has none.
    whole_columns = frame.select_dtypes("integer").columns
    frame = frame.astype(dict.fromkeys(whole_columns, "Int64"))
    frame = frame.reindex(range(len(data.table)))
    frame["set_aside"] = pd.Series(data.reasons, dtype="str").mask(data.used)

    taken = [column.name for column in data.table.columns]
    new_names = unique_names([*taken, *frame.columns])[len(taken) :]
    return frame.set_axis(new_names, axis=1)


def as_csv(study: Any) -> bytes:
    """Return a CSV file of the table's rows as typed, with the results added."""
    headings = []
    columns = []
    for column in study.data.table.columns:
        headings.append(column.name if column.heading is None else column.heading)
        columns.append(column.cells)
    for name, values in added_columns(study).items():
        headings.append(str(name))
        columns.append(values.astype("str").fillna("").tolist())

    content = io.BytesIO()
    # Without the byte-order mark, Excel would not take the file for UTF-8.
    writer = csv.writer(codecs.getwriter("utf-8-sig")(content))
    writer.writerow(map(inert, headings))
    safe_columns = [map(inert, cells) for cells in columns]
    writer.writerows(zip(*safe_columns, strict=True))
    return content.getvalue()
