"""A table as a DataFrame, and a DataFrame as a table."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from byhand.errors import UserError
from byhand.tables.cells import check_size
from byhand.tables.labels import read_labels
from byhand.tables.numbers import LARGEST
from byhand.tables.roles import Role, is_code, role_of
from byhand.tables.table import (
    DECIMALS,
    Column,
    Table,
    about,
    load_table,
    unique_names,
    with_values,
)


def as_series(column: Column) -> pd.Series:
    if np.isnan(column.values).all() and len(set(column.cells)) == 1:
        return pd.Series(column.values)
    mixed_ids = np.isinf(column.values).any() and role_of(column) in (
        Role.IDENTIFIER,
        Role.COUNTER,
        Role.DATES,
    )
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

    def series(column: Column) -> pd.Series:
        try:
            return as_series(column)
        except UserError:
            return pd.Series(column.cells, dtype="str")

    return pd.DataFrame({column.name: series(column) for column in table.columns})


def as_column(name: str, series: pd.Series) -> Column:
    cells = series.astype("str").fillna("").tolist()
    column = Column(name, str(series.name), cells, series.index, line_word="row")
    if series.dtype.kind not in "iuf":
        return column
    numbers = series.to_numpy(float, na_value=np.nan)
    return replace(column, values=np.where(np.abs(numbers) > LARGEST, np.inf, numbers))


def from_frame(frame: pd.DataFrame, decimal: str | None = None) -> Table:
    """An index of text is a column too, since it names the rows."""
    path = Path("DataFrame")
    with about(path):
        if frame.empty:
            raise UserError("it is empty.")
        check_size(*frame.shape)
    series = [column for _, column in frame.items()]
    if pd.api.types.is_string_dtype(frame.index) and frame.index.is_unique:
        series.append(frame.index.to_series(name=frame.index.name or "row name"))
    names = unique_names([str(s.name) for s in series])
    columns = [as_column(name, s) for name, s in zip(names, series, strict=True)]
    pointed = any((np.floor(column.values) < column.values).any() for column in columns)
    mark = DECIMALS.get(str(decimal))
    return with_values(Table(path, columns, [], None), mark, False, pointed)
