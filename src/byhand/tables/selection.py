"""Which of a table's columns and rows an analysis uses, and why not the others."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from byhand.arrays import Labels, Points, Values
from byhand.errors import UserError
from byhand.prose import counted, listed
from byhand.tables.extremes import codes_in, wild_rows
from byhand.tables.features import Features, is_constant, pick_features
from byhand.tables.labels import MISSING, clean, identity, read_labels
from byhand.tables.roles import BLANK
from byhand.tables.table import Column, Table, about

MOST_CLASSES = 200
FEWEST_ROWS = 3  # of a class: one to test on, one to validate on, one to learn from
MOST_NAMED = 10
KEEP = "`keep_extremes=True` takes such values as they stand."
UNKNOWN = -1  # a category's value that the training table does not have


@dataclass(frozen=True)
class Selection:
    table: Table
    features: list[str]
    levels: dict[str, list[str]]  # of the features that are categories
    left_out: dict[str, str]  # from a column's name to the reason
    reasons: Labels  # for every row, why it is set aside, or ""
    X: Points  # the rows in use. A category is its place in `levels`; a gap is NaN.
    target: str | None
    y: Labels | None
    notes: list[str]  # on how the file was read
    warnings: list[str]  # on values and rows that were not taken as they stand
    keep_extremes: bool

    @property
    def used(self) -> np.ndarray:
        return self.reasons == ""


def class_labels(target: Column) -> tuple[Labels, list[str]]:
    """Each row's class, or None. 1 and 1.0 are one class, and 3.1 and 3.10 are two."""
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
        labels = [
            None if v != v else label if v % 1 else spelling[v]
            for v, label in zip(target.values.tolist(), labels, strict=True)
        ]
    if len(set(labels) - {None}) > MOST_CLASSES:
        raise UserError(
            f"the target {target.name!r} has over {MOST_CLASSES} classes, the limit."
        )
    return np.array(labels, object), notes


def without_codes(
    column: Column, warnings: list[str], model: Values | None = None
) -> Values:
    codes = codes_in(column.values, model)
    if not codes.any():
        return column.values
    warnings.append(
        f"Read as a code for a gap, in {counted(codes.sum(), 'row')}, first on "
        f"{column.place(int(codes.argmax()))}. {KEEP}"
    )
    return np.where(codes, np.nan, column.values)


def set_aside_gaps(values: dict[str, Values], reasons: Labels) -> None:
    names = np.array(list(values))
    absent = np.column_stack([np.isnan(column) for column in values.values()])
    for row in absent.any(axis=1).nonzero()[0]:
        reasons[row] = f"no value in {listed(names[absent[row]])}"


def set_aside_blanks(values: dict[str, Values], reasons: Labels) -> None:
    blank = np.all([np.isnan(column) for column in values.values()], axis=0)
    reasons[blank] = "no value in any feature"


def set_aside_wild(
    table: Table, values: dict[str, Values], reasons: Labels
) -> list[str]:
    rows, places = np.flatnonzero(reasons == ""), []
    for name, wild in wild_rows(values, rows).items():
        reasons[wild] = f"wild value in {name}"
        places += [table.column(name).place(row) for row in wild[:MOST_NAMED].tolist()]
    if not places:
        return []
    aside = counted(len(rows) - np.sum(reasons == ""), "row")
    among = ", among them" if len(places) >= MOST_NAMED else ""
    return [
        f"Set aside {aside} far from all the others{among}: "
        f"{'; '.join(places[:MOST_NAMED])}. {KEEP}"
    ]


def set_aside_strays(y: Labels, reasons: Labels) -> list[str]:
    sizes = Counter(y[reasons == ""])
    strays = [label for label, size in sizes.items() if size < FEWEST_ROWS]
    for label in strays:
        reasons[(y == label) & (reasons == "")] = f"a class of under {FEWEST_ROWS} rows"
    if not strays:
        return []
    aside = counted(sum(sizes[label] for label in strays), "row")
    some = listed(map(repr, strays[:MOST_NAMED]))
    among = ", among them" if len(strays) > MOST_NAMED else ""
    return [
        f"Set aside {aside} whose class has under {FEWEST_ROWS} rows, too few to "
        f"learn and test{among}: {some}."
    ]


def check_enough(reasons: Labels) -> None:
    counts = Counter(reasons)
    if (complete := counts.pop("", 0)) < 3:
        why = f" Most others have {counts.most_common(1)[0][0]}." if counts else ""
        raise UserError(f"3 usable rows are needed, and it has {complete}.{why}")


def select(
    table: Table,
    features: Sequence[str] | None = None,
    target: str | None = None,
    exclude: Sequence[str] | None = None,
    keep_extremes: bool = False,
) -> Selection:
    """The rows and columns to cluster, or with a target, to learn from."""
    with about(table.path):
        label = None if target is None else table.column(target)
        y, notes = class_labels(label) if label else (None, [])
        picked = pick_features(table, features, exclude, label, y)
        warnings, reasons = picked.warnings, np.full(len(table), "", object)
        values = feature_values(picked, keep_extremes)
        if label and y is not None:
            set_aside_blanks(values, reasons)
            reasons[np.equal(y, np.array(None))] = f"no value in {label.name}"
            warnings += set_aside_strays(y, reasons)
        else:
            set_aside_gaps(values, reasons)
        check_enough(reasons)
        if not label and not keep_extremes:
            warnings += set_aside_wild(table, values, reasons)
        used = reasons == ""
        constant = {n: "constant" for n, v in values.items() if is_constant(v[used])}
        names = [name for name in values if name not in constant]
        if not names:
            raise UserError("the rows in use are all alike.")
    return Selection(
        table=table,
        features=names,
        levels={n: c.levels for n, c in picked.categories.items() if n in names},
        left_out=picked.left_out | constant,
        reasons=reasons,
        X=np.column_stack([values[name][used] for name in names]),
        target=label.name if label else None,
        y=None if y is None else y[used],
        notes=table.notes + notes,
        warnings=warnings,
        keep_extremes=keep_extremes,
    )


def feature_values(picked: Features, keep_extremes: bool) -> dict[str, Values]:
    values = {}
    for column in picked.columns:
        if column.name in picked.categories:
            values[column.name] = picked.categories[column.name].values
        elif keep_extremes:
            values[column.name] = column.values
        else:
            values[column.name] = without_codes(column, picked.warnings)
    return values


def matching_numbers(
    table: Table, model: Selection, name: str, warnings: list[str]
) -> Values:
    column, known = table.column(name), model.table.column(name)
    if column.unit and known.unit and column.unit != known.unit:
        raise UserError(
            f"{name!r} is in {column.unit} here, but was learned in {known.unit}."
        )
    values = column.numbers()
    if not model.keep_extremes:
        values = without_codes(column, warnings, known.values)
    learned = model.X[:, model.features.index(name)]
    low, high = np.nanmin(learned), np.nanmax(learned)
    if (far := np.maximum(low - values, values - high) > (high - low) / 2).any():
        warnings.append(
            f"Far outside the {low:,.10g} to {high:,.10g} that was learned, in "
            f"{counted(far.sum(), 'row')}, first on {column.place(int(far.argmax()))}. "
            "Check the units before you trust these predictions."
        )
    return values


def matching_levels(
    table: Table, levels: list[str], name: str, warnings: list[str]
) -> Values:
    if not (column := table.find(name)):
        warnings.append(f"There is no column {name!r}, so it plays no part.")
        return np.full(len(table), float(UNKNOWN))
    place = dict.fromkeys(map(identity, MISSING), np.nan)
    for spelling in str.casefold, identity:  # m is M, unless both were learned
        place |= {spelling(level): i for i, level in enumerate(levels)}
    if BLANK in levels:
        place[""] = levels.index(BLANK)
    known = {
        c: place.get(identity(clean(c)), place.get(clean(c).casefold(), UNKNOWN))
        for c in set(column.cells)
    }
    values = np.array([known[cell] for cell in column.cells], float)
    if (unknown := values == UNKNOWN).any():
        warnings.append(
            f"A value that was never learned plays no part, in "
            f"{counted(unknown.sum(), 'row')}, first on "
            f"{column.place(int(unknown.argmax()))}."
        )
    return values


def select_alike(table: Table, model: Selection) -> Selection:
    """The model's features from another table, matched by name."""
    warnings: list[str] = []
    with about(table.path):
        known = model.table.columns
        # With no names on either side, a missing target would shift the others.
        in_place = len(table.columns) == len(known) or model.target == known[-1].name
        if table.columns[0].heading is None and not (
            known[0].heading is None and in_place
        ):
            raise UserError("it needs a header, since columns are matched by name.")
        values = {
            name: matching_levels(table, model.levels[name], name, warnings)
            if name in model.levels
            else matching_numbers(table, model, name, warnings)
            for name in model.features
        }
    reasons = np.full(len(table), "", object)
    set_aside_blanks({n: v for n, v in values.items() if table.find(n)}, reasons)
    X = np.column_stack(list(values.values()))[reasons == ""]
    return replace(
        model, table=table, left_out={}, reasons=reasons, X=X, target=None, y=None,
        notes=table.notes, warnings=warnings,
    )  # fmt: skip
