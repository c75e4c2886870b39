"""What `byhand.cluster` and `byhand.classify` return."""

from functools import cached_property
from os import PathLike
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from byhand.study import classify_report, cluster_report
from byhand.study.classification import Classification, Prediction
from byhand.study.clustering import Clustering
from byhand.study.report import page
from byhand.study.report.rows import Study, results
from byhand.study.sections import Section, the_data
from byhand.tables.frame import as_frame
from byhand.tables.labels import clean
from byhand.tables.selection import Selection
from byhand.tables.writing import rows_frame

Source: TypeAlias = str | PathLike[str] | pd.DataFrame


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
    def _frame(self) -> pd.DataFrame:
        return frame_of(self._source, self.data)

    def _with_results(self, frame: pd.DataFrame, study: Study) -> pd.DataFrame:
        added = dict(results(study))
        if not isinstance(study, Clustering):
            added["prediction"] = self._classes()[study.votes.winners]
        return rows_frame(frame, study.data, added)

    def _classes(self) -> np.ndarray:
        """As the target column holds them, so that the two can be compared."""
        assert isinstance(self.study, Classification)
        names = [column.name for column in self.data.table.columns]
        place = names.index(str(self.data.target))
        if place == self._frame.shape[1]:  # the index
            return self.study.classes
        first = np.unique(self.study.y, return_index=True)[1]
        values = self._frame.iloc[np.flatnonzero(self.data.used)[first], place]
        return values.to_numpy() if values.is_unique else self.study.classes

    @cached_property
    def rows(self) -> pd.DataFrame:
        """Every row of the table, with the columns that rows.csv adds."""
        return self._with_results(self._frame, self.study)

    @cached_property
    def predictions(self) -> pd.DataFrame | None:
        """The rows of `predict`, with the columns that predictions.csv adds."""
        if not self.new:
            return None
        return self._with_results(frame_of(self._new_source, self.new.data), self.new)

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
        return page.page(self.title, {s.title: s.body() for s in self.sections})

    def _repr_html_(self) -> str:
        return "\n".join(section._repr_html_() for section in self.sections)

    def __repr__(self) -> str:
        return f"<report: {self.title}>"
