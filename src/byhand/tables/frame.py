"""Converts a table to a DataFrame, and a DataFrame to a table."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from byhand.errors import UserError
from byhand.tables.cells import check_size
from byhand.tables.labels import read_labels
from byhand.tables.readings import Numbers
from byhand.tables.roles import Role, is_code, role_of
from byhand.tables.table import DECIMALS, Column, Table, about, as_table, load_table


def holds_text(column: Column) -> bool:
    """Tell whether a column is better kept as text than turned into numbers."""
    if not column.is_numeric or is_code(column):
        return True
    # Among identifiers, a cell such as 136A is no typo.
    has_words = bool(np.isinf(column.values).any())
    return has_words and role_of(column) in (Role.IDENTIFIER, Role.COUNTER, Role.DATES)


def as_series(column: Column) -> pd.Series:
    """Return a column as integers, floats or text, with NaN for its gaps."""
    column.check_is_computed()
    is_empty = np.isnan(column.values).all() and len(set(column.cells)) == 1
    if is_empty:
        return pd.Series(column.values)
    if holds_text(column):
        labels, _ = read_labels(column.cells)
        return pd.Series(labels, dtype="str")
    values = column.numbers()
    # Beyond 2**53, a float no longer holds every whole number exactly.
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
    `attrs["notes"]` lists what was skipped or assumed, such as a unit.
    """
    table = load_table(path, sheet, decimal, header, encoding=encoding)
    with about(table.path):
        names = columns or [column.name for column in table.columns]
        frame = pd.DataFrame({name: as_series(table.column(name)) for name in names})
    frame.attrs["notes"] = table.notes
    return frame


def as_frame(table: Table) -> pd.DataFrame:
    """Return every column. One with a faulty number stays as it was typed."""
    series = {}
    for column in table.columns:
        try:
            series[column.name] = as_series(column)
        except UserError:
            series[column.name] = pd.Series(column.cells, dtype="str")
    return pd.DataFrame(series)


def as_numbers(series: pd.Series) -> Numbers:
    """Read a DataFrame's column. Its numbers are taken as they are, and text parsed."""
    cells = series.astype("str").fillna("").tolist()
    if series.dtype.kind in "iuf":
        return Numbers(cells, stored=series.to_numpy(float, na_value=np.nan))
    return Numbers(cells)


def from_frame(frame: pd.DataFrame, decimal: str | None = None) -> Table:
    """Make a table of a DataFrame. An index that names the rows becomes a column."""
    path = Path("DataFrame")
    with about(path):
        if frame.empty:
            raise UserError("it is empty.")
        check_size(*frame.shape)
    columns = list(frame.items())
    if pd.api.types.is_string_dtype(frame.index) and frame.index.is_unique:
        columns.append((frame.index.name or "row name", frame.index.to_series()))
    readings = [(str(name), as_numbers(series)) for name, series in columns]
    rows = frame.index.to_flat_index().rename("row")
    return as_table(path, readings, rows, DECIMALS.get(str(decimal)))
