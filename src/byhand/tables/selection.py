"""Which of a table's columns and rows an analysis uses, and why not the others."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from statistics import mode

import numpy as np
import pandas as pd

from byhand.arrays import Labels, Points, Values
from byhand.errors import UserError
from byhand.tables import roles
from byhand.tables.features import EXCLUDED, NOT_ASKED, SUBJECT, pick_features
from byhand.tables.gap_codes import numbers_with_gaps
from byhand.tables.matching import UNKNOWN, matching_levels, matching_numbers
from byhand.tables.roles import BLANK, Role
from byhand.tables.table import Column, Table, about
from byhand.tables.targets import class_labels, set_aside_tiny_classes

FEWEST_ROWS = 3


@dataclass(frozen=True)
class Selection:
    """The part of a table that a study uses, as numbers."""

    table: Table
    features: list[str]
    levels: dict[str, list[str]]  # the values of each feature that is a category
    left_out: dict[str, str]  # from a column's name to the reason
    reasons: Labels  # for every row, why it is set aside, or ""
    X: Points  # the rows in use. A category is its place in `levels`; a gap is NaN.
    target: str | None
    y: Labels | None  # the class of each row in use
    notes: list[str]  # on how the file was read
    warnings: list[str]  # on values and rows that were not taken as they stand
    keep_extremes: bool

    @property
    def used(self) -> np.ndarray:
        """Mark the rows of the table that are in use."""
        return self.reasons == ""

    @property
    def dropped(self) -> list[str]:
        """Name the columns that were left out, except by `features` and `exclude`."""
        return [
            name
            for name, reason in self.left_out.items()
            if reason not in (NOT_ASKED, EXCLUDED)
        ]

    @property
    def has_blank_category(self) -> np.ndarray:
        """Mark the rows in use that have a gap in a category: the level BLANK."""
        rows = np.zeros(len(self.X), bool)
        for name, levels in self.levels.items():
            # Beside a single mark, such as x, a blank means "no" and is not a gap.
            if BLANK in levels and len(levels) > 2:
                rows |= self.X[:, self.features.index(name)] == levels.index(BLANK)
        return rows


def ruled_out_by_user(
    table: Table,
    exclude: Sequence[str] | None,
    subject: str | None,
    target: Column | None,
) -> dict[str, str]:
    """Return the columns that the user says are no features, each with the reason."""
    reasons = {table.column(name).name: EXCLUDED for name in exclude or ()}
    if subject:
        column = table.column(subject)
        if column is target:
            raise UserError(f"the target {column.name!r} cannot be the subject too.")
        column.check_is_computed()
        reasons[column.name] = SUBJECT
    return reasons


def feature_values(
    columns: list[Column], labelled: bool, keep_extremes: bool, warnings: list[str]
) -> tuple[dict[str, Values], dict[str, list[str]]]:
    """Return each feature's values, and the levels of those that are categories."""
    values = {}
    levels = {}
    for column in columns:
        if roles.holds_words(column):
            found, places = roles.as_category(column, blank_is_level=labelled)
            levels[column.name] = found
            values[column.name] = places
            continue
        try:
            numbers = numbers_with_gaps(column, column.values, keep_extremes, warnings)
        except UserError as error:
            raise UserError(f"{error} `exclude=` leaves a column out.") from None
        values[column.name] = numbers
    return values, levels


def set_aside_blank_rows(table: Table, columns: Iterable[Values]) -> Labels:
    """Return a reason for each row that has a gap in all the columns, and else ""."""
    blank = np.ones(len(table), bool)
    for values in columns:
        blank &= np.isnan(values)
    reasons = np.full(len(table), "", object)
    reasons[blank] = "no value in any feature"
    return reasons


def check_enough_rows(reasons: Labels) -> None:
    """Refuse a table with too few usable rows, and say why the others are not."""
    used = reasons == ""
    if used.sum() >= FEWEST_ROWS:
        return
    message = f"{FEWEST_ROWS} usable rows are needed, and it has {used.sum()}."
    if not used.all():
        message += f" Most others have {mode(reasons[~used])}."
    raise UserError(message)


def select(
    table: Table,
    features: Sequence[str] | None = None,
    target: str | None = None,
    exclude: Sequence[str] | None = None,
    keep_extremes: bool = False,
    subject: str | None = None,
) -> Selection:
    """Select the rows and columns to cluster or, with a target, to learn from."""
    warnings: list[str] = []
    with about(table.path):
        label = None if target is None else table.column(target)
        y, notes = class_labels(label) if label else (None, [])
        ruled_out = ruled_out_by_user(table, exclude, subject, label)
        columns, left_out = pick_features(table, features, ruled_out, label, y)
        values, levels = feature_values(columns, bool(label), keep_extremes, warnings)

        reasons = set_aside_blank_rows(table, values.values())
        if label and y is not None:
            reasons[pd.isna(y)] = f"no value in {label.name}"
            set_aside_tiny_classes(y, reasons, warnings)
        check_enough_rows(reasons)

        used = reasons == ""
        constant = [name for name in values if roles.is_constant(values[name][used])]
        names = [name for name in values if name not in constant]
        if not names:
            raise UserError("the rows in use are all alike.")
    return Selection(
        table=table,
        features=names,
        levels={name: levels[name] for name in names if name in levels},
        left_out=left_out | dict.fromkeys(constant, Role.CONSTANT.value),
        reasons=reasons,
        X=np.column_stack([values[name][used] for name in names]),
        target=label.name if label else None,
        y=None if y is None else y[used],
        notes=table.notes + notes,
        warnings=warnings,
        keep_extremes=keep_extremes,
    )


def check_columns_can_match(table: Table, model: Selection) -> None:
    """Refuse new rows with no header, unless their columns are in the same places."""
    if table.columns[0].heading is not None:
        return
    known = model.table.columns
    # If the new rows lack a target that was not the last column, the others have moved.
    in_place = len(table.columns) == len(known) or model.target == known[-1].name
    if known[0].heading is not None or not in_place:
        raise UserError("it needs a header, since columns are matched by name.")


def matching_values(
    table: Table, model: Selection, name: str, warnings: list[str]
) -> Values:
    """Return the new rows' values of one of the model's features."""
    column = table.find(name)
    if column:
        column.check_is_computed()
    if name not in model.levels:
        known = model.table.column(name)
        learned = model.X[:, model.features.index(name)]
        return matching_numbers(
            table.column(name), known, learned, model.keep_extremes, warnings
        )
    if column is None:
        warnings.append(f"There is no column {name!r}, so it plays no part.")
        return np.full(len(table), float(UNKNOWN))
    return matching_levels(column, model.levels[name], warnings)


def select_alike(table: Table, model: Selection) -> Selection:
    """Select the model's features from a table of new rows, matching them by name."""
    warnings: list[str] = []
    with about(table.path):
        check_columns_can_match(table, model)
        values = {
            name: matching_values(table, model, name, warnings)
            for name in model.features
        }
    present = [values[name] for name in values if table.find(name)]
    reasons = set_aside_blank_rows(table, present)
    return replace(
        model,
        table=table,
        left_out={},
        reasons=reasons,
        X=np.column_stack(list(values.values()))[reasons == ""],
        target=None,
        y=None,
        notes=table.notes,
        warnings=warnings,
    )
