"""`byhand.cluster`, `byhand.classify` and their result. The commands call these too."""

from collections.abc import Callable
from functools import cached_property
from inspect import Parameter, signature
from os import PathLike
from types import SimpleNamespace
from typing import Any, TypeAlias, TypeVar

import numpy as np
import pandas as pd
from numpy.random import default_rng

from byhand.errors import UserError
from byhand.progress import tell
from byhand.prose import counted, listed
from byhand.study import COLUMNS, REQUIRED, classify_report, cluster_report, options_of
from byhand.study.classification import Classification, Prediction
from byhand.study.clustering import Assignment, Clustering
from byhand.study.report import page
from byhand.study.report.rows import Study, added_columns
from byhand.study.sections import Section
from byhand.tables.frame import as_frame, from_frame
from byhand.tables.labels import clean
from byhand.tables.selection import Selection, select
from byhand.tables.table import load_table

Source: TypeAlias = str | PathLike[str] | pd.DataFrame
Function = TypeVar("Function", bound=Callable[..., Any])


class Result:
    """A finished study. Jupyter shows it as its report."""

    def __init__(self, options: SimpleNamespace, study: Any, new: Any = None) -> None:
        self.study, self.data, self.new = study, study.data, new
        self._options = options

    def summary(self) -> dict[str, Any]:
        """What the commands print for --json."""
        return self.study.summary()

    @property
    def studies(self) -> list[Study]:
        """The study, and any that answers for the rows that it sets aside."""
        rest = self.study.set_aside if self.data.target else None
        return [self.study, rest] if rest else [self.study]

    @cached_property
    def _frame(self) -> pd.DataFrame:
        return frame_of(self._options.table, self.data)

    def _beside(self, frame: pd.DataFrame, studies: list[Study]) -> pd.DataFrame:
        added = added_columns(studies)
        if self.data.target:
            added.isetitem(0, added.iloc[:, 0].map(self._classes()))
        return frame.assign(**{name: values.array for name, values in added.items()})

    def _classes(self) -> dict[str, Any]:
        """Each as the target column holds it, so that the two can be compared."""
        place = [c.name for c in self.data.table.columns].index(self.data.target)
        values = classes = self.study.classes
        if place < self._frame.shape[1]:  # or else it is the index
            first = np.unique(self.study.y, return_index=True)[1]
            held = self._frame.iloc[np.flatnonzero(self.data.used)[first], place]
            values = held if held.is_unique else classes
        return dict(zip(classes, values, strict=True))

    @cached_property
    def rows(self) -> pd.DataFrame:
        """Every row of the table, with the columns that rows.csv adds."""
        return self._beside(self._frame, self.studies)

    @cached_property
    def predictions(self) -> pd.DataFrame | None:
        """The rows of `predict`, with the columns that predictions.csv adds."""
        if not self.new:
            return None
        return self._beside(frame_of(self._options.predict, self.new.data), [self.new])

    @property
    def title(self) -> str:
        name, target = clean(self.data.table.path.name), self.data.target
        if isinstance(self._options.table, pd.DataFrame):
            name = "the table"
        return f"Predicting {target} in {name}" if target else f"Clusters in {name}"

    @cached_property
    def sections(self) -> list[Section]:
        report = classify_report if self.data.target else cluster_report
        return report.sections(self.study, self.new)

    def to_html(self) -> str:
        """The report as one offline page."""
        return page(self.title, {s.title: s.body() for s in self.sections})

    def _repr_html_(self) -> str:
        return "\n".join(section._repr_html_() for section in self.sections)

    def __repr__(self) -> str:
        return f"<report: {self.title}>"


def frame_of(source: Source, data: Selection) -> pd.DataFrame:
    return source if isinstance(source, pd.DataFrame) else as_frame(data.table)


def with_options(function: Function) -> Function:
    """Spells out `**options`, for `help` and for Jupyter's completion."""
    declared = signature(function)
    *own, _ = declared.parameters.values()
    keywords = [
        Parameter(name, Parameter.KEYWORD_ONLY, default=option.default)
        for name, option in options_of(function.__name__).items()
        if option.default is not REQUIRED
    ]
    vars(function)["__signature__"] = declared.replace(parameters=own + keywords)
    return function


def described(value: object) -> str:
    if isinstance(value, pd.Series | pd.DataFrame | np.ndarray):
        return f"a whole {type(value).__name__}".replace("ndarray", "array")
    return f"{value!r:.60}"


def checked(command: str, **given: Any) -> SimpleNamespace:
    """Every option of the command, as given or by default."""
    known, values = options_of(command), {}
    if unknown := sorted(set(given) - set(known)):
        raise UserError(f"{command} takes no `{unknown[0]}=`, but {listed(known)}.")
    for name, (kind, _, default, _) in known.items():
        value = given.get(name, default)
        if isinstance(value, np.generic):
            value = value.item()
        elif kind is COLUMNS and pd.api.types.is_list_like(value):
            value = list(value)
        elif isinstance(value, pd.DataFrame):  # later edits must not show in the rows
            value = value.copy(deep=False)
        if not (value is default is None or kind.fits(value)):
            also = ", or None" if default is None else ""
            raise UserError(
                f"`{name}=` must be {kind.description}{also}. It is {described(value)}."
            )
        values[name] = [*map(str, value)] if isinstance(value, list) else value
    return SimpleNamespace(**values)


def selected(options: SimpleNamespace, target: str | None = None) -> Selection:
    source = options.table
    if isinstance(source, pd.DataFrame):
        table = from_frame(source, options.decimal)
        if target and target in source.index.names and not table.find(target):
            raise UserError(
                f"the target {target!r} is the DataFrame's index. "
                "Make it a column with reset_index()."
            )
    else:
        reading = options.sheet, options.decimal, options.header
        table = load_table(source, *reading, encoding=options.encoding)
    return select(
        table, options.features, target, options.exclude, options.keep_extremes
    )


def finished(options: SimpleNamespace, study: Any, for_new_rows: Any) -> Result:
    """Reads any new rows, and only when nothing is refused says how all were read."""
    data, source, new = study.data, options.predict, None
    try:
        if isinstance(source, pd.DataFrame):
            new = for_new_rows(study, from_frame(source, options.decimal))
        elif source is not None:
            new = for_new_rows(study, load_table(source, like=data.table))
    except UserError as error:
        raise UserError(f"Rows to predict: {error}") from None
    for note in (*data.notes, *data.warnings):
        tell(note)
    for name in data.dropped:
        tell(f"Left out {name!r}: {data.left_out[name]}.")
    tell(f"Read {counted(len(data.table), 'row')}")
    for note in new.data.notes + new.data.warnings if new else []:
        tell(f"Rows to predict: {note}")
    return Result(options, study, new)


@with_options
def cluster(table: Source, **options: Any) -> Result:
    """K-Means on a file or a DataFrame. docs/tables.md explains the options."""
    given = checked("cluster", table=table, **options)
    data, rng = selected(given), default_rng(given.seed)
    study = Clustering(data, given.k, given.standardise, rng, given.log)
    return finished(given, study, Assignment)


@with_options
def classify(table: Source, target: str, **options: Any) -> Result:
    """KNN on a file or a DataFrame. docs/tables.md explains the options."""
    given = checked("classify", table=table, target=target, **options)
    subject = None if given.subject is None else str(given.subject)
    if subject:  # whose row it is must not give its class away
        given.exclude = [*(given.exclude or []), subject]
    data, rng = selected(given, str(target)), default_rng(given.seed)
    study = Classification(
        data, given.k, given.standardise, rng, given.weights, subject
    )
    if study.subject in data.features:  # it was known by its rows, so leave it out too
        return classify(table, target, **options | {"subject": study.subject})
    if subject:
        data.left_out[data.table.column(subject).name] = "it says whose row it is"
    return finished(given, study, Prediction)
