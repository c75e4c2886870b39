"""A table as a DataFrame."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from byhand.tables.identifiers import is_code, why_identifier
from byhand.tables.labels import read_labels
from byhand.tables.table import Column, about, load_table


def as_series(column: Column) -> pd.Series:
    if np.isnan(column.values).all() and len(set(column.cells)) == 1:
        return pd.Series(column.values)
    mixed_ids = np.isinf(column.values).any() and why_identifier(column)
    if not column.is_numeric or is_code(column) or mixed_ids:
        return pd.Series(read_labels(column.cells)[0], dtype="str")
    values = column.numbers()
    whole = (values % 1 == 0).all() and np.abs(values).max() < 2**53
    return pd.Series(values.astype(np.int64) if whole else values)


def read_table(
    path: str | Path,
    *,
    sheet: str | None = None,
    decimal: str | None = None,
    header: bool | None = None,
    columns: Sequence[str] | None = None,
) -> pd.DataFrame:
    """Read a CSV, TSV or xlsx file as people save them.

    Numeric columns come as numbers and the others as text, with NaN for gaps. A file
    that is faulty or ambiguous raises a ValueError that names the line. `decimal`
    ("point" or "comma"), `header` and `sheet` settle what the file leaves open.
    With `columns`, only those are read, and they are named as given.
    `attrs["notes"]` lists the lines that were skipped.
    """
    table = load_table(path, sheet, decimal, header)
    with about(table.path):
        names = columns or [column.name for column in table.columns]
        frame = pd.DataFrame({name: as_series(table.column(name)) for name in names})
    frame.attrs["notes"] = table.notes
    return frame
