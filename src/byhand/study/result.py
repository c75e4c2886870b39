"""What `byhand.cluster` and `byhand.classify` return."""

from functools import cached_property
from typing import Any

import pandas as pd

from byhand.study.report import classify_report, cluster_report
from byhand.study.report.page import page
from byhand.study.report.rows import added_columns
from byhand.study.report.sections import Section
from byhand.tables.frame import as_frame
from byhand.tables.labels import clean
from byhand.tables.selection import Selection


def frame_of(source: object, data: Selection) -> pd.DataFrame:
    """Return the DataFrame that the user gave, or else the table that was read."""
    return source if isinstance(source, pd.DataFrame) else as_frame(data.table)


def snapshot(source: object) -> object:
    """Return a DataFrame as it is now, so that later edits do not show in a result."""
    return source.copy(deep=False) if isinstance(source, pd.DataFrame) else source


class Result:
    """A finished study. Jupyter shows it as its report.

    `study` holds all that was fitted, and `data` the rows and columns that it used.
    `new` holds the same for the rows to predict, or is None. `table` and `predict` are
    the paths or DataFrames that the user gave.
    """

    def __init__(self, study: Any, new: Any, table: object, predict: object) -> None:
        self.study = study
        self.data = study.data
        self.new = new
        self._table = snapshot(table)
        self._predict = snapshot(predict)

    def summary(self) -> dict[str, Any]:
        """Return the main figures, which the commands print for --json."""
        return self.study.summary()

    @cached_property
    def rows(self) -> pd.DataFrame:
        """Return every row of the table, with the columns that rows.csv adds."""
        return self._with_results(self._frame, self.study)

    @cached_property
    def predictions(self) -> pd.DataFrame | None:
        """Return the rows of `predict`, with the columns that predictions.csv adds."""
        if self.new is None:
            return None
        return self._with_results(frame_of(self._predict, self.new.data), self.new)

    @cached_property
    def sections(self) -> list[Section]:
        """Return the sections of the report."""
        report = classify_report if self.data.target else cluster_report
        return report.sections(self.study, self.new)

    def to_html(self) -> str:
        """Return the report as one offline page."""
        return page(repr(self), self.sections)

    @cached_property
    def _frame(self) -> pd.DataFrame:
        """Return the table as a DataFrame."""
        return frame_of(self._table, self.data)

    def _with_results(self, frame: pd.DataFrame, study: Any) -> pd.DataFrame:
        """Return a copy of the frame, with the study's results as more columns."""
        added = added_columns(study)
        if self.data.target:
            prediction = added.columns[0]
            added[prediction] = self._as_in_target(added[prediction])
        return frame.assign(**{name: values.array for name, values in added.items()})

    def _as_in_target(self, labels: pd.Series) -> pd.Series:
        """Turn labels into the target's own values, such as True for "TRUE"."""
        names = [column.name for column in self.data.table.columns]
        target = self._frame.iloc[self.data.used, names.index(self.data.target)]
        value_of_label = target.groupby(self.data.y).first()
        # The classes 3.1 and 3.10 have one value, so they must stay text.
        return labels.map(value_of_label) if value_of_label.is_unique else labels

    def _repr_html_(self) -> str:
        """Show the report in Jupyter."""
        return "\n".join(section._repr_html_() for section in self.sections)

    def __repr__(self) -> str:
        """Return the report's title."""
        name = clean(self.data.table.path.name)
        if self.data.target:
            return f"Predicting {self.data.target} in {name}"
        return f"Clusters in {name}"
