"""Which of a table's columns and rows an analysis uses, and why not the others."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from byhand.arrays import Labels, Points, Values
from byhand.errors import UserError
from byhand.prose import listed
from byhand.tables.identifiers import why_identifier
from byhand.tables.labels import read_labels
from byhand.tables.table import Column, Table, about

MOST_CLASSES = 200


@dataclass(frozen=True)
class Selection:
    table: Table
    features: list[str]
    left_out: dict[str, str]  # from a column's name to the reason
    reasons: Labels  # for every row, why it is set aside, or ""
    X: Points  # the rows in use
    target: str | None
    y: Labels | None
    notes: list[str]

    @property
    def used(self) -> np.ndarray:
        return self.reasons == ""


def is_constant(values: np.ndarray) -> bool:
    return not np.ptp(values[~np.isnan(values)]) > 1e-100


def why_not_default(column: Column) -> str | None:
    empty, words = np.isnan(column.values), np.isinf(column.values)
    if empty.mean() > 0.5:
        return "empty" if empty.all() else "mostly empty"
    if not column.is_numeric:
        mixed = f"numbers mixed with text ({column.place(int(words.argmax()))})"
        return mixed if (~empty & ~words).mean() > 0.1 else "text"
    return why_identifier(column) or (
        "constant" if is_constant(column.numbers()) else None
    )


def class_labels(target: Column) -> tuple[Labels, list[str]]:
    """Each row's class, or None. Numbers go by value, so 1 and 1.0 are one class."""
    labels, notes = read_labels(target.cells)
    values = target.values[np.isfinite(target.values)]
    if target.is_numeric:
        distinct = len(np.unique(values))
        thin = (values % 1).any() or len(values) < 5 * distinct
        if distinct > 50 or (distinct > 10 and thin):
            raise UserError(
                f"the target {target.name!r} looks continuous, with {distinct:,} "
                "different numbers. Pick a column of classes, or bin this one."
            )
    if target.is_numeric and not np.isinf(target.values).any() and not target.ambiguous:
        spelling = dict(zip(target.values.tolist()[::-1], labels[::-1], strict=True))
        labels = [None if v != v else spelling[v] for v in target.values.tolist()]
    if len(set(labels) - {None}) > MOST_CLASSES:
        raise UserError(
            f"the target {target.name!r} has over {MOST_CLASSES} classes, the limit."
        )
    return np.array(labels, object), notes


def gaps(missing: dict[str, np.ndarray]) -> Labels:
    """For each row, the columns in which it has no value, as a reason."""
    names, absent = np.array(list(missing)), np.column_stack(list(missing.values()))
    reasons = np.full(len(absent), "", object)
    for row in absent.any(axis=1).nonzero()[0]:
        reasons[row] = f"no value in {listed(names[absent[row]])}"
    return reasons


def pick_columns(
    table: Table, features: Sequence[str] | None, target: Column | None
) -> tuple[list[Column], dict[str, str]]:
    """The columns to use, and why each of the others is left out."""
    others = [column for column in table.columns if column is not target]
    if features is None:
        left_out = {c.name: why for c in others if (why := why_not_default(c))}
        columns = [column for column in others if column.name not in left_out]
    else:
        chosen = {column.name: column for column in map(table.column, features)}
        if target and target.name in chosen:
            raise UserError(f"the target {target.name!r} cannot be a feature too.")
        columns = list(chosen.values())
        left_out = {c.name: "not asked for" for c in others if c.name not in chosen}
    if not columns:
        some = [f"{name[:40]!r}: {why}" for name, why in list(left_out.items())[:5]]
        raise UserError(f"there is no numeric column to use. {'; '.join(some)}".strip())
    return columns, left_out


def check_enough(reasons: Labels) -> None:
    counts = Counter(reasons)
    if (complete := counts.pop("", 0)) < 3:
        why = f" Most others have {counts.most_common(1)[0][0]}." if counts else ""
        raise UserError(f"3 complete rows are needed, and it has {complete}.{why}")


def select(
    table: Table, features: Sequence[str] | None = None, target: str | None = None
) -> Selection:
    """The given features, or else every column that measures something."""
    with about(table.path):
        label = None if target is None else table.column(target)
        columns, left_out = pick_columns(table, features, label)
        missing = {column.name: np.isnan(column.numbers()) for column in columns}
        y, notes = class_labels(label) if label else (np.empty(0), [])
        if label:
            missing[label.name] = np.array([value is None for value in y])
        reasons = gaps(missing)
        check_enough(reasons)
        used = reasons == ""
        left_out |= {c.name: "constant" for c in columns if is_constant(c.values[used])}
        columns = [column for column in columns if column.name not in left_out]
        if not columns:
            raise UserError("the rows in use are all alike.")
    return Selection(
        table=table,
        features=[column.name for column in columns],
        left_out=left_out,
        reasons=reasons,
        X=np.column_stack([column.values[used] for column in columns]),
        target=label.name if label else None,
        y=y[used] if label else None,
        notes=table.notes + notes,
    )


def matching(table: Table, model: Table, name: str) -> Values:
    column, unit = table.column(name), model.column(name).unit
    if column.unit and unit and column.unit != unit:
        raise UserError(
            f"{name!r} is in {column.unit} here, but was learned in {unit}."
        )
    return column.numbers()


def select_alike(table: Table, model: Selection) -> Selection:
    """The model's features from another table, matched by name."""
    with about(table.path):
        known = model.table.columns
        # With no names on either side, a missing target would shift the others.
        in_place = len(table.columns) == len(known) or model.target == known[-1].name
        if table.columns[0].heading is None and not (
            known[0].heading is None and in_place
        ):
            raise UserError("it needs a header, since columns are matched by name.")
        values = {name: matching(table, model.table, name) for name in model.features}
    reasons = gaps({name: np.isnan(column) for name, column in values.items()})
    X = np.column_stack(list(values.values()))[reasons == ""]
    return Selection(table, model.features, {}, reasons, X, None, None, table.notes)
