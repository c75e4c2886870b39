"""A table as a DataFrame, and a DataFrame as a table."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from byhand.errors import UserError
from byhand.tables.cells import check_size
from byhand.tables.labels import read_labels
from byhand.tables.numbers import Numbers
from byhand.tables.roles import Role, is_code, role_of
from byhand.tables.table import DECIMALS, Column, Table, about, as_table, load_table


def as_series(column: Column) -> pd.Series:
    if np.isnan(column.values).all() and len(set(column.cells)) == 1:
        return pd.Series(column.values)
    naming = Role.IDENTIFIER, Role.COUNTER, Role.DATES  # 136A is no typo among those
    mixed = np.isinf(column.values).any() and role_of(column) in naming
    if not column.is_numeric or is_code(column) or mixed:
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
    encoding: str | None = None,
    columns: Sequence[str] | None = None,
) -> pd.DataFrame:
    """Read a CSV, TSV or xlsx file as people save them.

    Numeric columns come as numbers and the others as text, with NaN for gaps. A file
    that is faulty or ambiguous raises a ValueError that names the line. `decimal`
    ("point" or "comma"), `header`, `sheet` and `encoding` settle what it leaves open.
    With `columns`, only those are read, and they are named as given.
    `attrs["notes"]` lists the lines that were skipped.
    """
    table = load_table(path, sheet, decimal, header, encoding=encoding)
    with about(table.path):
        names = columns or [column.name for column in table.columns]
        frame = pd.DataFrame({name: as_series(table.column(name)) for name in names})
    frame.attrs["notes"] = table.notes
    return frame


def as_frame(table: Table) -> pd.DataFrame:
    """Every column. One with a faulty number stays as it was typed."""
    series = {}
    for column in table.columns:
        try:
            series[column.name] = as_series(column)
        except UserError:
            series[column.name] = pd.Series(column.cells, dtype="str")
    return pd.DataFrame(series)


def from_frame(frame: pd.DataFrame, decimal: str | None = None) -> Table:
    """An index of text is a column too, since it names the rows."""
    with about(path := Path("DataFrame")):
        if frame.empty:
            raise UserError("it is empty.")
        check_size(*frame.shape)
    items, read = list(frame.items()), []
    if pd.api.types.is_string_dtype(frame.index) and frame.index.is_unique:
        items.append((frame.index.name or "row name", frame.index.to_series()))
    for name, s in items:
        stored = s.to_numpy(float, na_value=np.nan) if s.dtype.kind in "iuf" else None
        read.append((str(name), Numbers(s.astype("str").fillna("").tolist(), stored)))
    rows = frame.index.to_flat_index().rename("row")
    return as_table(path, read, rows, DECIMALS.get(str(decimal)))
