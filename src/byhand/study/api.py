"""`byhand.cluster` and `byhand.classify`. The two commands call these too."""

from collections.abc import Callable, Iterable
from inspect import signature
from os import PathLike
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.random import default_rng

from byhand.errors import UserError
from byhand.progress import tell
from byhand.prose import counted
from byhand.study.classification import Classification, Prediction
from byhand.study.clustering import Assignment, Clustering
from byhand.study.options import COLUMNS, OPTIONS
from byhand.study.result import Result
from byhand.tables.frame import from_frame
from byhand.tables.selection import select
from byhand.tables.table import Table, load_table

Source: TypeAlias = str | PathLike[str] | pd.DataFrame
Name: TypeAlias = str | int  # A DataFrame's columns may be numbered.


def cluster(
    table: Source,
    *,
    predict: Source | None = None,
    features: Iterable[Name] | None = None,
    exclude: Iterable[Name] | None = None,
    k: int | None = None,
    standardise: bool = True,
    log: bool = True,
    keep_extremes: bool = False,
    seed: int = 0,
    sheet: str | None = None,
    decimal: str | None = None,
    header: bool | None = None,
    encoding: str | None = None,
) -> Result:
    """Cluster the rows of a table with K-Means, and report on the clusters.

    Parameters
    ----------
    table : The path of a CSV, TSV or xlsx file, or a DataFrame.
    predict : A second table, whose rows are each given the nearest cluster.
    features : The columns to use. By default, all that describe a row.
    exclude : Columns to leave out.
    k : The number of clusters. By default, the data chooses.
    standardise : If False, the features keep their own units.
    log : If False, skewed amounts are not put on a log scale.
    keep_extremes : If True, outliers and codes such as -999 are taken as they stand.
    seed : Decides every random choice.
    sheet, decimal, header, encoding : How to read a file, as in `read_table`.
    """
    check_arguments(cluster, locals())
    loaded = load(table, sheet, decimal, header, encoding)
    data = select(loaded, as_names(features), None, as_names(exclude), keep_extremes)
    study = Clustering(data, k, standardise, default_rng(seed), log)
    new = label_new_rows(Assignment, study, predict, decimal)
    tell_what_was_read(study, new)
    return Result(study, new, table, predict)


def classify(
    table: Source,
    target: Name,
    *,
    predict: Source | None = None,
    features: Iterable[Name] | None = None,
    exclude: Iterable[Name] | None = None,
    k: int | None = None,
    standardise: bool = True,
    keep_extremes: bool = False,
    weights: bool = True,
    subject: Name | None = None,
    seed: int = 0,
    sheet: str | None = None,
    decimal: str | None = None,
    header: bool | None = None,
    encoding: str | None = None,
) -> Result:
    """Predict one column of a table with KNN, and report how well that works.

    Parameters
    ----------
    table : The path of a CSV, TSV or xlsx file, or a DataFrame.
    target : The column of classes.
    predict : A second table, whose rows are each given a class.
    features : The columns to use. By default, all that describe a row.
    exclude : Columns to leave out.
    k : The number of neighbours. By default, cross-validation chooses.
    standardise : If False, the features keep their own units.
    keep_extremes : If True, codes such as -999 are taken as they stand.
    weights : If False, all features count alike in the distance.
    subject : The column that says whose row it is, such as a patient's number. It is no
        feature, and the rows of one subject stay on one side of every split.
    seed : Decides every random choice.
    sheet, decimal, header, encoding : How to read a file, as in `read_table`.
    """
    check_arguments(classify, locals())
    target = str(target)
    subject = None if subject is None else str(subject)
    if isinstance(table, pd.DataFrame):
        check_is_not_index(table, target)
    loaded = load(table, sheet, decimal, header, encoding)
    data = select(
        loaded, as_names(features), target, as_names(exclude), keep_extremes, subject
    )
    study = Classification(data, k, standardise, default_rng(seed), weights, subject)
    new = label_new_rows(Prediction, study, predict, decimal)
    tell_what_was_read(study, new)
    return Result(study, new, table, predict)


def check_arguments(function: Callable[..., Result], values: dict[str, Any]) -> None:
    """Refuse, in a sentence, the first argument whose value is of the wrong kind."""
    for name, parameter in signature(function).parameters.items():
        value = values[name]
        kind = OPTIONS[name].kind
        if value is None and parameter.default is None:
            continue
        if kind is COLUMNS and pd.api.types.is_list_like(value):
            continue
        if not kind.fits(value):
            shown = repr(value) if np.isscalar(value) else f"a {type(value).__name__}"
            raise UserError(f"`{name}=` must be {kind.description}. It is {shown:.60}.")


def check_is_not_index(frame: pd.DataFrame, target: str) -> None:
    """Refuse a target that is the DataFrame's index, and not one of its columns."""
    if target in frame.index.names and target not in frame.columns:
        raise UserError(f"the target {target!r} is the index. Use reset_index() first.")


def as_names(columns: Iterable[Name] | None) -> list[str] | None:
    """Return the columns' names as a list of strings, or None if none were given."""
    return None if columns is None else [str(name) for name in columns]


def load(
    table: Source,
    sheet: str | None,
    decimal: str | None,
    header: bool | None,
    encoding: str | None,
) -> Table:
    """Read a file, or take a DataFrame as it is."""
    if isinstance(table, pd.DataFrame):
        return from_frame(table, decimal)
    return load_table(table, sheet, decimal, header, encoding=encoding)


def label_new_rows(
    labeller: type[Assignment] | type[Prediction],
    study: Any,
    predict: Source | None,
    decimal: str | None,
) -> Assignment | Prediction | None:
    """Read the rows to predict, if there are any, as the table was read."""
    if predict is None:
        return None
    try:
        if isinstance(predict, pd.DataFrame):
            return labeller(study, from_frame(predict, decimal))
        return labeller(study, load_table(predict, like=study.data.table))
    except UserError as error:
        raise UserError(f"Rows to predict: {error}") from None


def tell_what_was_read(
    study: Clustering | Classification, new: Assignment | Prediction | None
) -> None:
    """Pass on the notes from reading. They wait, so that a refusal stands alone."""
    data = study.data
    for note in data.notes + data.warnings:
        tell(note)
    for name in data.dropped:
        tell(f"Left out {name!r}: {data.left_out[name]}.")
    tell(f"Read {counted(len(data.table), 'row')}")
    if new:
        for note in new.data.notes + new.data.warnings:
            tell(f"Rows to predict: {note}")
