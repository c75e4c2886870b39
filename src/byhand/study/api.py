"""`byhand.cluster`, `byhand.classify` and their result. The commands call these too."""

from functools import cached_property
from inspect import Parameter, signature
from os import PathLike
from types import SimpleNamespace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.random import default_rng

from byhand.errors import UserError
from byhand.progress import tell
from byhand.prose import counted, listed
from byhand.study.classification import Classification, Prediction
from byhand.study.clustering import Assignment, Clustering
from byhand.study.options import COLUMNS, options_of
from byhand.study.report import classify_report, cluster_report
from byhand.study.report.page import page
from byhand.study.report.rows import added_columns
from byhand.study.report.sections import Section
from byhand.tables.frame import as_frame, from_frame
from byhand.tables.labels import clean
from byhand.tables.selection import Selection, select
from byhand.tables.table import load_table

Source: TypeAlias = str | PathLike[str] | pd.DataFrame


class Result:
    """A finished study. Jupyter shows it as its report."""

    def __init__(self, given: SimpleNamespace, study: Any, for_new_rows: Any) -> None:
        """Reads any new rows, and only if nothing is refused says how all were read."""
        self.study, self.data, self.new, self._given = study, study.data, None, given
        try:
            if isinstance(given.predict, pd.DataFrame):
                self.new = for_new_rows(study, from_frame(given.predict, given.decimal))
            elif given.predict is not None:
                table = load_table(given.predict, like=self.data.table)
                self.new = for_new_rows(study, table)
        except UserError as error:
            raise UserError(f"Rows to predict: {error}") from None
        for note in self.data.notes + self.data.warnings:
            tell(note)
        for name in self.data.dropped:
            tell(f"Left out {name!r}: {self.data.left_out[name]}.")
        tell(f"Read {counted(len(self.data.table), 'row')}")
        for note in self.new.data.notes + self.new.data.warnings if self.new else []:
            tell(f"Rows to predict: {note}")

    def summary(self) -> dict[str, Any]:
        """What the commands print for --json."""
        return self.study.summary()

    @cached_property
    def _frame(self) -> pd.DataFrame:
        return frame_of(self._given.table, self.data)

    def _beside(self, frame: pd.DataFrame, study: Any) -> pd.DataFrame:
        added, data = added_columns(study), self.data
        if data.target:  # each class as the target holds it, so that the two compare
            place = [column.name for column in data.table.columns].index(data.target)
            held = self._frame.iloc[data.used, place].groupby(data.y).first()
            if held.is_unique:
                added.isetitem(0, added.iloc[:, 0].map(held))
        return frame.assign(**{name: values.array for name, values in added.items()})

    @cached_property
    def rows(self) -> pd.DataFrame:
        """Every row of the table, with the columns that rows.csv adds."""
        return self._beside(self._frame, self.study)

    @cached_property
    def predictions(self) -> pd.DataFrame | None:
        """The rows of `predict`, with the columns that predictions.csv adds."""
        new = self.new
        return new and self._beside(frame_of(self._given.predict, new.data), new)

    @cached_property
    def sections(self) -> list[Section]:
        report = classify_report if self.data.target else cluster_report
        return report.sections(self.study, self.new)

    def to_html(self) -> str:
        """The report as one offline page."""
        return page(repr(self), self.sections)

    def _repr_html_(self) -> str:
        return "\n".join(section._repr_html_() for section in self.sections)

    def __repr__(self) -> str:
        name, target = clean(self.data.table.path.name), self.data.target
        return f"Predicting {target} in {name}" if target else f"Clusters in {name}"


def frame_of(source: Source, data: Selection) -> pd.DataFrame:
    return source if isinstance(source, pd.DataFrame) else as_frame(data.table)


def checked(command: str, **given: Any) -> SimpleNamespace:
    """Every option of the command, as given or by default."""
    known, values = options_of(command), {}
    if unknown := sorted(set(given) - set(known)):
        raise UserError(f"{command} takes no `{unknown[0]}=`, but {listed(known)}.")
    for name, (kind, _, default, _) in known.items():
        value = given.get(name, default)
        if kind is COLUMNS and pd.api.types.is_list_like(value):
            value = [*map(str, value)]
        elif isinstance(value, pd.DataFrame):  # later edits must not show in the rows
            value = value.copy(deep=False)
        if not (value is default is None or kind.fits(value)):
            shown = repr(value) if np.isscalar(value) else f"a {type(value).__name__}"
            raise UserError(f"`{name}=` must be {kind.description}. It is {shown:.60}.")
        values[name] = value
    return SimpleNamespace(**values)


def selected(given: SimpleNamespace, target: str | None = None) -> Selection:
    if not isinstance(given.table, pd.DataFrame):
        reading = given.sheet, given.decimal, given.header
        table = load_table(given.table, *reading, encoding=given.encoding)
    elif target and target in given.table.index.names and target not in given.table:
        raise UserError(f"the target {target!r} is the index. Use reset_index() first.")
    else:
        table = from_frame(given.table, given.decimal)
    return select(table, given.features, target, given.exclude, given.keep_extremes)


def cluster(table: Source, **options: Any) -> Result:
    """K-Means on a file or a DataFrame. docs/tables.md explains the options."""
    given = checked("cluster", table=table, **options)
    data, rng = selected(given), default_rng(given.seed)
    study = Clustering(data, given.k, given.standardise, rng, given.log)
    return Result(given, study, Assignment)


def classify(table: Source, target: str, **options: Any) -> Result:
    """KNN on a file or a DataFrame. docs/tables.md explains the options."""
    given = checked("classify", table=table, target=target, **options)
    who = None if given.subject is None else str(given.subject)
    if who:  # whose row it is must not give its class away
        given.exclude = [*(given.exclude or []), who]
    data, rng = selected(given, str(target)), default_rng(given.seed)
    study = Classification(data, given.k, given.standardise, rng, given.weights, who)
    if study.subject in data.features and not given.features:  # known by its rows
        return classify(table, target, **options | {"subject": study.subject})
    if who:
        data.left_out[data.table.column(who).name] = "it says whose row it is"
    return Result(given, study, Prediction)


for function in cluster, classify:  # spells out `**options`, for `help` and completion
    *own, _ = (declared := signature(function)).parameters.values()
    for name, option in list(options_of(function.__name__).items())[len(own) :]:
        own.append(Parameter(name, Parameter.KEYWORD_ONLY, default=option.default))
    vars(function)["__signature__"] = declared.replace(parameters=own)
