"""A chapter's table, checked against its settings before any work is done."""

import sys
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from byhand.errors import UserError

FEWEST_DISTINCT_ROWS, MOST_CLASSES = 10, 30
# A notebook that runs alone has here the columns that it uses, in place of their files.
EXTRACTS = "byhand-columns"


def extract_name(path: str | Path, options: dict[str, Any]) -> str:
    """One for each way to read a file, since two sheets are two tables."""
    key = repr([Path(path).as_posix(), sorted(options.items())])
    return f"{EXTRACTS}/{zlib.crc32(key.encode()):08x}.csv"


def read_named(path: Path, names: list[str], options: dict[str, Any]) -> pd.DataFrame:
    extract, file = Path(extract_name(path, options)), path.expanduser()
    saved = file.stat().st_mtime if file.is_file() else None
    if extract.is_file() and (saved or 0) <= extract.stat().st_mtime:
        frame = pd.read_csv(extract, dtype=str, keep_default_na=False, na_values=[""])
        if absent := [name for name in names if name not in frame]:
            raise UserError(f"This notebook came without the column {absent[0]!r}.")
        return frame[names].copy()
    if saved is None:
        raise UserError(
            f"There is no file {path.as_posix()!r}. Put your table in data/, and set "
            'DATA to "../data/" and its name, with forward slashes.'
        )
    from byhand.tables.frame import read_table  # an extract needs none of its libraries

    try:
        return read_table(path, columns=names, **options)
    except ValueError as error:
        where = "Such options go in READING, in" if "`" in str(error) else "See"
        raise UserError(f"{error} {where} the notebook's first cell.") from None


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
    frame = read_named(Path(path), names, options)
    frame[list(columns)] = pd.DataFrame({n: measurement(frame[n]) for n in columns})
    check_spread(frame[list(columns)])
    if label:
        frame[label] = classes(frame[label], frame[list(columns)].notna().all(axis=1))
    # A render listens for this, and publishes these columns and no others.
    sys.audit(
        "byhand.columns", Path(path).expanduser(), extract_name(path, options), frame
    )
    return frame


def measurement(column: pd.Series) -> pd.Series:
    try:
        return column.astype(float)
    except ValueError:
        raise UserError(
            f"{column.name!r} holds text. Take it out of COLUMNS."
        ) from None


def check_spread(measured: pd.DataFrame) -> None:
    constant = measured.columns[measured.nunique() < 2]
    if len(constant) > measured.shape[1] - 2:
        raise UserError(f"{constant[0]!r} never varies. Put another in COLUMNS.")
    if len(measured.dropna().drop_duplicates()) < FEWEST_DISTINCT_ROWS:
        raise UserError(
            f"Fewer than {FEWEST_DISTINCT_ROWS} different rows have a value in all of "
            "COLUMNS. Pick other columns, or a longer table."
        )


def classes(column: pd.Series, in_use: pd.Series) -> pd.Series:
    count = column[in_use].nunique()
    if not 2 <= count <= MOST_CLASSES:
        raise UserError(
            f"A column of labels needs 2 to {MOST_CLASSES} different values, and "
            f"{column.name!r} has {count}. Name another in the first cell."
        )
    return column.convert_dtypes().astype(object).map(str).where(column.notna())
