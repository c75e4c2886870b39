"""A chapter's table, checked against its settings before any work is done."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from byhand.errors import UserError
from byhand.tables.frame import read_table

FEWEST_ROWS, MOST_CLASSES = 10, 30


def read_columns(
    path: str | Path, columns: Sequence[str], label: str | None = None, **options: Any
) -> pd.DataFrame:
    """The measurements as floats, and any column of labels as text. Gaps are NaN."""
    names = [*columns, *([label] if label else [])]
    if isinstance(columns, str) or len(columns) < 2:
        raise UserError('COLUMNS needs two names or more, as in ["width", "height"].')
    if label == "None":
        raise UserError("To do without labels, write None with no quotes round it.")
    if twice := [name for name in names if names.count(name) > 1]:
        raise UserError(f"The settings name {twice[0]!r} twice. Take one out.")
    if not Path(path).expanduser().is_file():
        raise UserError(
            f"There is no file {str(path)!r}. Put your table in data/, and set DATA "
            'to "../data/" and its name, with forward slashes.'
        )
    try:
        frame = read_table(path, columns=names, **options)
    except ValueError as error:
        where = "Such options go in READING, in" if "`" in str(error) else "See"
        raise UserError(f"{error} {where} the notebook's first cell.") from None
    for name in columns:
        frame[name] = measurement(frame[name])
    if len(frame[list(columns)].dropna().drop_duplicates()) < FEWEST_ROWS:
        raise UserError(
            f"Fewer than {FEWEST_ROWS} different rows have a value in all of COLUMNS. "
            "Pick other columns, or a longer table."
        )
    if label:
        frame[label] = classes(frame[label], frame[list(columns)].notna().all(axis=1))
    return frame


def measurement(column: pd.Series) -> pd.Series:
    try:
        numbers = column.astype(float)
    except ValueError:
        raise UserError(
            f"{column.name!r} holds text. Take it out of COLUMNS."
        ) from None
    if numbers.nunique() < 2:
        raise UserError(f"{column.name!r} never varies. Take it out of COLUMNS.")
    return numbers


def classes(column: pd.Series, in_use: pd.Series) -> pd.Series:
    count = column[in_use].nunique()
    if not 2 <= count <= MOST_CLASSES:
        raise UserError(
            f"A column of labels needs 2 to {MOST_CLASSES} different values, and "
            f"{column.name!r} has {count}. Name another in the first cell."
        )
    return column.convert_dtypes().astype(object).map(str).where(column.notna())
