"""`byhand.cluster` and `byhand.classify`. The commands call these too."""

from collections.abc import Callable, Sequence
from functools import cached_property
from os import PathLike
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.random import default_rng

from byhand.errors import UserError
from byhand.progress import tell
from byhand.prose import counted
from byhand.publish import standalone
from byhand.study import classify_report, cluster_report, rows
from byhand.study.classification import Classification, Prediction
from byhand.study.clustering import Clustering
from byhand.study.sections import Section, the_data
from byhand.tables.features import EXCLUDED, NOT_ASKED
from byhand.tables.frame import as_frame, from_frame
from byhand.tables.labels import clean
from byhand.tables.selection import Selection, select
from byhand.tables.table import Table, load_table
from byhand.tables.writing import rows_frame

Source: TypeAlias = str | PathLike[str] | pd.DataFrame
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
    "target": ("a column's name", is_name, False),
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
            raise UserError(f"`{name}=` must be {kind}{also}. It is {value!r:.60}.")


def as_names(names: Names) -> list[str] | None:
    return None if names is None else [str(name) for name in names]


def opened(source: Source, decimal: str | None = None, **reading: Any) -> Table:
    if isinstance(source, pd.DataFrame):
        return from_frame(source, decimal)
    return load_table(source, decimal=decimal, **reading)


def announce(data: Selection) -> None:
    for note in (*data.notes, *data.warnings):
        tell(note)
    for name, why in data.left_out.items():
        if why not in (NOT_ASKED, EXCLUDED):
            tell(f"Left out {name!r}: {why}.")
    tell(f"Read {counted(len(data.table), 'row')}")


def frame_of(source: Source, data: Selection) -> pd.DataFrame:
    return source if isinstance(source, pd.DataFrame) else as_frame(data.table)


class Result:
    """A finished study. Jupyter shows it as its report."""

    def __init__(
        self,
        source: Source,
        study: Clustering | Classification,
        new_source: Source | None = None,
        new: Prediction | None = None,
    ) -> None:
        self.study, self.data, self.new = study, study.data, new
        # Shallow copies, so that the caller's later edits do not show in the rows.
        self._source, self._new_source = (
            s.copy(deep=False) if isinstance(s, pd.DataFrame) else s
            for s in (source, new_source)
        )

    def summary(self) -> dict[str, Any]:
        """What the commands print for --json."""
        return self.study.summary()

    @cached_property
    def rows(self) -> pd.DataFrame:
        """Every row of the table, with the columns that rows.csv adds."""
        frame = frame_of(self._source, self.data)
        return rows_frame(frame, self.data, rows.results(self.study))

    @cached_property
    def predictions(self) -> pd.DataFrame | None:
        """The rows of `predict`, with the columns that predictions.csv adds."""
        if not self.new:
            return None
        frame = frame_of(self._new_source, self.new.data)
        return rows_frame(frame, self.new.data, rows.results(self.new))

    @property
    def title(self) -> str:
        path, target = self.data.table.path, self.data.target
        name = (
            "the table" if isinstance(self._source, pd.DataFrame) else clean(path.name)
        )
        return f"Predicting {target} in {name}" if target else f"Clusters in {name}"

    @cached_property
    def sections(self) -> list[Section]:
        if isinstance(self.study, Clustering):
            findings, *rest = cluster_report.sections(self.study)
        else:
            findings, *rest = classify_report.sections(self.study, self.new)
        return [findings, the_data(self.data, self.study.standardise), *rest]

    def to_html(self) -> str:
        """The report as one offline page."""
        return standalone.page(self.title, {s.title: s.body() for s in self.sections})

    def _repr_html_(self) -> str:
        return "\n".join(section._repr_html_() for section in self.sections)

    def __repr__(self) -> str:
        return f"<report: {self.title}>"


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
    data = select(
        read, as_names(features), str(target), as_names(exclude), keep_extremes
    )
    study = Classification(data, k, standardise, default_rng(seed))
    new = None if predict is None else Prediction(study, opened(predict, like=read))
    announce(data)
    for note in new.data.notes + new.data.warnings if new else []:
        tell(f"Rows to predict: {note}")
    return Result(table, study, predict, new)
