"""`byhand.cluster` and `byhand.classify`. The commands call these too."""

from collections.abc import Callable, Sequence
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import default_rng

from byhand.errors import UserError
from byhand.progress import tell
from byhand.prose import counted
from byhand.study.classification import Classification, Prediction
from byhand.study.clustering import Clustering
from byhand.study.report import Result, Source
from byhand.tables.features import EXCLUDED, NOT_ASKED
from byhand.tables.frame import from_frame
from byhand.tables.selection import Selection, select
from byhand.tables.table import Table, load_table

Names = Sequence[str] | None


def is_whole(value: object) -> bool:
    return isinstance(value, int | np.integer) and not isinstance(value, bool)


def is_name(value: object) -> bool:
    """A DataFrame's columns may be named by numbers."""
    return isinstance(value, str) or is_whole(value)


def are_names(value: Any) -> bool:
    return pd.api.types.is_list_like(value) and all(map(is_name, value))


def is_a(kind: Any) -> Callable[[object], bool]:
    return lambda value: isinstance(value, kind)


# For each setting: what it must be, the test of that, and whether None will do.
TABLE = "a file's path or a DataFrame", is_a(str | PathLike | pd.DataFrame)
NAMES = "a list of column names", are_names
TRUTH = "True or False", is_a(bool | np.bool_)
KINDS: dict[str, tuple[str, Callable[[Any], bool], bool]] = {
    "table": (*TABLE, False),
    "predict": (*TABLE, True),
    "target": ("the name of a column in the table", is_name, False),
    "features": (*NAMES, True),
    "exclude": (*NAMES, True),
    "k": ("a whole number", is_whole, True),
    "seed": ("a whole number from 0 up", lambda v: is_whole(v) and v >= 0, False),
    "standardise": (*TRUTH, False),
    "keep_extremes": (*TRUTH, False),
    "header": (*TRUTH, True),
    "sheet": ("a sheet's name", is_a(str), True),
    "decimal": ('"point" or "comma"', lambda v: str(v) in ("point", "comma"), True),
    "encoding": ("an encoding's name", is_a(str), True),
}


def check(settings: dict[str, Any]) -> None:
    for name, value in settings.items():
        kind, fits, optional = KINDS[name]
        if not (optional and value is None) and not fits(value):
            also = ", or None" if optional else ""
            shown = f"{value!r:.60}"
            if isinstance(value, pd.Series | pd.DataFrame | np.ndarray):
                shown = f"a whole {type(value).__name__}".replace("ndarray", "array")
            raise UserError(f"`{name}=` must be {kind}{also}. It is {shown}.")


def as_names(names: Names) -> list[str] | None:
    return None if names is None else [str(name) for name in names]


def opened(source: Source, decimal: str | None = None, **reading: Any) -> Table:
    if isinstance(source, pd.DataFrame):
        return from_frame(source, decimal)
    return load_table(source, decimal=decimal, **reading)


def check_target(source: Source, read: Table, target: str) -> None:
    indexed = isinstance(source, pd.DataFrame) and target in source.index.names
    if indexed and not read.find(str(target)):
        raise UserError(
            f"the target {target!r} is the DataFrame's index. "
            "Make it a column with reset_index()."
        )


def predicted(study: Classification, source: Source) -> Prediction:
    try:
        return Prediction(study, opened(source, like=study.data.table))
    except UserError as error:
        raise UserError(f"Rows to predict: {error}") from None


def announce(data: Selection) -> None:
    for note in (*data.notes, *data.warnings):
        tell(note)
    for name, why in data.left_out.items():
        if why not in (NOT_ASKED, EXCLUDED):
            tell(f"Left out {name!r}: {why}.")
    tell(f"Read {counted(len(data.table), 'row')}")


def cluster(
    table: Source,
    *,
    features: Names = None,
    exclude: Names = None,
    k: int | None = None,
    standardise: bool = True,
    keep_extremes: bool = False,
    seed: int = 0,
    sheet: str | None = None,
    decimal: str | None = None,
    header: bool | None = None,
    encoding: str | None = None,
) -> Result:
    """K-Means on a file or a DataFrame. docs/tables.md explains the settings."""
    check(locals())
    read = opened(table, decimal, sheet=sheet, header=header, encoding=encoding)
    data = select(read, as_names(features), None, as_names(exclude), keep_extremes)
    study = Clustering(data, k, standardise, default_rng(seed))
    announce(data)
    return Result(table, study)


def classify(
    table: Source,
    target: str,
    *,
    predict: Source | None = None,
    features: Names = None,
    exclude: Names = None,
    k: int | None = None,
    standardise: bool = True,
    keep_extremes: bool = False,
    seed: int = 0,
    sheet: str | None = None,
    decimal: str | None = None,
    header: bool | None = None,
    encoding: str | None = None,
) -> Result:
    """KNN on a file or a DataFrame. docs/tables.md explains the settings."""
    check(locals())
    read = opened(table, decimal, sheet=sheet, header=header, encoding=encoding)
    check_target(table, read, target)
    data = select(
        read, as_names(features), str(target), as_names(exclude), keep_extremes
    )
    study = Classification(data, k, standardise, default_rng(seed))
    new = None if predict is None else predicted(study, predict)
    announce(data)
    for note in new.data.notes + new.data.warnings if new else []:
        tell(f"Rows to predict: {note}")
    return Result(table, study, predict, new)
