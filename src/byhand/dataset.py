"""Reads a chapter's table, and checks the chapter's settings before any work."""

import sys
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator

from byhand.errors import UserError

FEWEST_DISTINCT_ROWS = 10
MOST_CLASSES = 30
# A notebook that runs alone does not carry its data files. It carries "extracts" in
# this folder, which hold only the columns that it uses.
EXTRACTS = "byhand-columns"
# The supplied tables are known by their columns, so that a copy keeps its credit.
CREDITS = {
    ("bill_length_mm", "bill_depth_mm", "flipper_length_mm", "body_mass_g"): (
        "These are the Palmer Penguins (CC0), measured in Antarctica by Gorman, "
        "Williams and Fraser (2014) and packaged by Horst, Hill and Gorman."
    ),
    ("sepal_length_cm", "sepal_width_cm", "petal_length_cm", "petal_width_cm"): (
        "These are the irises of Fisher (1936), as scikit-learn ships them."
    ),
}


def credit(columns: Sequence[str]) -> str:
    """Say who made the table with these columns, if it is one that we supply."""
    for known, sentence in CREDITS.items():
        if set(columns) <= set(known):
            return sentence
    return ""


def extract_name(path: str | Path, options: dict[str, Any]) -> str:
    """Name a file's extract. The options count, since two sheets are two tables."""
    key = repr([Path(path).as_posix(), sorted(options.items())])
    return f"{EXTRACTS}/{zlib.crc32(key.encode()):08x}.csv"


def is_current(extract: Path, file: Path) -> bool:
    """Say whether the extract exists, and no newer file has been put in its place."""
    if not extract.is_file():
        return False
    return not file.is_file() or file.stat().st_mtime <= extract.stat().st_mtime


def read_extract(extract: Path, names: list[str]) -> pd.DataFrame:
    """Read the named columns of an extract, as text."""
    frame = pd.read_csv(extract, dtype=str, keep_default_na=False, na_values=[""])
    for name in names:
        if name not in frame:
            raise UserError(f"This notebook came without the column {name!r}.")
    return frame[names].copy()


def read_named(path: Path, names: list[str], options: dict[str, Any]) -> pd.DataFrame:
    """Read the named columns from the file, or from its extract."""
    extract = Path(extract_name(path, options))
    file = path.expanduser()
    if is_current(extract, file):
        return read_extract(extract, names)
    if not file.is_file():
        raise UserError(
            f"There is no file {path.as_posix()!r}. Put your table beside the notebook "
            f'and give its name alone, as in "{path.name}". In a project it can also '
            f'go in data/, as "../data/{path.name}", with forward slashes.'
        )
    from byhand.tables.frame import read_table  # an extract needs none of its libraries

    try:
        return read_table(path, columns=names, **options)
    except ValueError as error:
        names_an_option = "`" in str(error)
        where = "Such options go in READING, in" if names_an_option else "See"
        raise UserError(f"{error} {where} the notebook's first cell.") from None


def read_rows(
    path: str | Path, columns: Sequence[str], label: str | None = None, **options: Any
) -> pd.DataFrame:
    """Read the measurements as floats, and any column of labels as text. Gaps are NaN.

    The rows may be few and all of one class, as those of a test file may be.
    """
    names = [*columns, label] if label else list(columns)
    check_names(columns, label, names)
    frame = read_named(Path(path), names, options)
    frame[list(columns)] = pd.DataFrame({n: measurement(frame[n]) for n in columns})
    if label:
        frame[label] = as_text(frame[label])
    # A render listens for this event, to learn which columns a download must carry.
    sys.audit(
        "byhand.columns", Path(path).expanduser(), extract_name(path, options), frame
    )
    return frame


def read_columns(
    path: str | Path, columns: Sequence[str], label: str | None = None, **options: Any
) -> pd.DataFrame:
    """Read a table as `read_rows` does, and refuse one too poor to learn from."""
    frame = read_rows(path, columns, label, **options)
    check_spread(frame[list(columns)])
    if label:
        check_classes(frame.dropna(subset=columns)[label])
    return frame


def read_test_rows(
    path: str | Path, training: pd.DataFrame, label: str, **options: Any
) -> pd.DataFrame:
    """Read a test file that has the training rows' columns. Gaps are NaN.

    A class is spelled as in the training rows, if it differs from them only in case.
    """
    columns = [name for name in training if name != label]
    try:
        rows = read_rows(path, columns, label, **options)
    except UserError:
        read_rows(path, columns, **options)  # raises again, unless the labels are why
        raise UserError(
            f"A test needs the true classes, and {Path(path).name!r} has no column "
            f"{label!r} to read them from. Add it, or set TEST_DATA to None."
        ) from None
    known = set(training[label])
    for name in set(rows[label].dropna()) - known:
        alike = [other for other in known if other.casefold() == name.casefold()]
        if len(alike) == 1:
            rows = rows.replace({label: {name: alike[0]}})
    if known.isdisjoint(rows.dropna()[label]):
        raise UserError(
            f"No complete row of {Path(path).name!r} has a class that the training "
            f"rows have. Check its column {label!r}."
        )
    return rows


def sample(rows: pd.DataFrame, most: int, rng: Generator) -> pd.DataFrame:
    """Return the rows, or `most` of them drawn at random, in their own order."""
    check_counts(MAX_ROWS=most)
    chosen = rng.permutation(len(rows))[: max(most, FEWEST_DISTINCT_ROWS)]
    return rows.iloc[np.sort(chosen)]


def measurement(column: pd.Series) -> pd.Series:
    """Return the column as floats."""
    try:
        return column.astype(float)
    except ValueError:
        raise UserError(
            f"{column.name!r} holds text. Take it out of COLUMNS."
        ) from None


def as_text(column: pd.Series) -> pd.Series:
    """Return labels as text, with their gaps. The number 1.0 becomes "1"."""
    values = column.convert_dtypes().astype(object)
    return values.map(str).where(column.notna())


def check_switch(name: str, value: object) -> None:
    """Refuse anything but True or False. Python takes the text "False" for true."""
    if value not in (True, False):
        raise UserError(f"Set {name} to True or False, with no quotes round it.")


def is_whole(value: object, least: int) -> bool:
    """Say whether the value is a whole number, and no less than `least`."""
    return isinstance(value, int | np.integer) and int(value) >= least


def check_counts(least: int = 1, reason: str = "", **settings: object) -> None:
    """Refuse any of the named settings that is not a whole number from `least` up."""
    for name, value in settings.items():
        if not is_whole(value, least):
            advice = f"Set {name} to a whole number from {least} up, not {value!r}."
            raise UserError(f"{advice} {reason}".strip())


def check_lists(least: int = 1, may_be_empty: bool = False, **settings: object) -> None:
    """Refuse any of the named settings that is not a list of such whole numbers."""
    for name, values in settings.items():
        if isinstance(values, list | tuple | range | np.ndarray):
            all_whole = all(is_whole(value, least) for value in values)
            if all_whole and (may_be_empty or len(values) > 0):
                continue
        raise UserError(
            f"Set {name} to a list of whole numbers from {least} up, as in [5] or "
            f"[1, 3, 5], not {values!r}."
        )


def check_names(columns: Sequence[str], label: str | None, names: list[str]) -> None:
    """Refuse the usual slips in naming the columns. `names` holds them all."""
    if isinstance(columns, str) or len(columns) < 2:
        raise UserError('COLUMNS needs two names or more, as in ["width", "height"].')
    if label == "None":
        raise UserError("To do without labels, write None with no quotes round it.")
    for name in names:
        if names.count(name) > 1:
            raise UserError(f"The settings name {name!r} twice. Take one out.")


def check_spread(measured: pd.DataFrame) -> None:
    """Refuse measurements that hardly vary."""
    constant = measured.columns[measured.nunique() < 2]
    if measured.shape[1] - len(constant) < 2:
        raise UserError(f"{constant[0]!r} never varies. Put another in COLUMNS.")
    if len(measured.dropna().drop_duplicates()) < FEWEST_DISTINCT_ROWS:
        raise UserError(
            f"Fewer than {FEWEST_DISTINCT_ROWS} different rows have a value in all of "
            "COLUMNS. Pick other columns, or a longer table."
        )


def check_classes(labels: pd.Series) -> None:
    """Refuse a column of labels with too few or too many different values."""
    count = labels.nunique()
    if not 2 <= count <= MOST_CLASSES:
        raise UserError(
            f"A column of labels needs 2 to {MOST_CLASSES} different values, and "
            f"{labels.name!r} has {count}. Name another in the first cell."
        )
