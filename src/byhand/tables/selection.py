"""Which of a table's columns and rows an analysis uses, and why not the others."""

import re
import textwrap
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from statistics import mode

import numpy as np

from byhand.arrays import Labels, Points, Values
from byhand.errors import UserError
from byhand.prose import counted, listed
from byhand.tables import roles
from byhand.tables.labels import MISSING, clean, identity, read_labels
from byhand.tables.roles import BLANK, DESCRIPTIVE, DISCRETE, OUR_OWN, Role
from byhand.tables.table import Column, Table, about

MOST_CLASSES = 200
FEWEST_PER_CLASS = 3  # one to test on, one to validate on, one to learn from
KEEP = "`keep_extremes=True` takes such values as they stand."
UNKNOWN = -1  # a category's value that the training table does not have
NOT_ASKED, EXCLUDED = "not asked for", "excluded"
BY_CLASS = "a time or a serial number that runs through one class after another"
# The columns that the two commands add to a table.
OUTPUT = re.compile(
    r"(cluster|silhouette|flagged|prediction|split|vote_share|set_aside)( \(.*)?"
)
NINES = [10.0**digits - 1 for digits in range(2, 10)]
GAP_CODES = [-9, *NINES, *(-n for n in NINES), 99.9, -99.9, 999.9, -999.9, 9999.9]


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

    @property
    def dropped(self) -> list[str]:
        """The columns that a rule left out, and not the user."""
        asked = NOT_ASKED, EXCLUDED
        return [name for name, why in self.left_out.items() if why not in asked]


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


def unfit(columns: list[Column], y: Labels | None) -> dict[str, str]:
    """The columns that are no features unless asked for, each with the reason."""
    role = {column.name: roles.role_of(column) for column in columns}
    kinds, wanted = list(role.values()), set(DESCRIPTIVE)
    # Beside measurements, a few flags or categories would only cut clusters in two.
    if y is None and sum(map(kinds.count, DISCRETE)) > kinds.count(Role.MEASUREMENT):
        wanted = {Role.MEASUREMENT, *DISCRETE}
    elif y is None and Role.MEASUREMENT in kinds:
        wanted = {Role.MEASUREMENT}
    why = {name: kind.value for name, kind in role.items() if kind not in wanted}
    ordered = (c for c in columns if role[c.name] in wanted - {*DISCRETE})
    leaking = (c for c in ordered if y is not None and roles.is_issued_by_class(c, y))
    return why | {column.name: BY_CLASS for column in leaking}


def pick_features(
    table: Table,
    features: Sequence[str] | None,
    exclude: Sequence[str] | None,
    target: Column | None,
    y: Labels | None,
) -> tuple[list[Column], dict[str, str]]:
    """The features, and the reason why each other column is none."""
    columns = {column.name: column for column in table.columns if column is not target}
    left_out = {table.column(name).name: EXCLUDED for name in exclude or ()}
    if features is None:
        own = [c.name for c in table.columns if OUTPUT.fullmatch(c.name)]
        if len(own) > 1:  # one such name alone, say `vote_share`, is the user's
            left_out = {name: OUR_OWN for name in own if name in columns} | left_out
        left_out |= unfit([c for n, c in columns.items() if n not in left_out], y)
    else:
        asked = {column.name: column for column in map(table.column, features)}
        if target and target.name in asked:
            raise UserError(f"the target {target.name!r} cannot be a feature too.")
        left_out = {n: NOT_ASKED for n in columns if n not in asked} | left_out
        columns = asked
    picked = [column for name, column in columns.items() if name not in left_out]
    for column in () if target else filter(roles.holds_words, picked):
        if (kind := roles.role_of(column)) in (Role.TEXT, Role.DATES, Role.MIXED):
            raise UserError(f"{column.name!r} holds {kind}, which cannot be clustered.")
    if not picked:
        some = [f"{name[:40]!r}: {why}" for name, why in list(left_out.items())[:5]]
        raise UserError(f"there is no column to use. {'; '.join(some)}".strip())
    return picked, left_out


def gap_codes(values: Values, learned: Values | None = None) -> np.ndarray:
    """Where -999, 9999 and the like stand far from the rest, or from `learned`."""
    known = values if learned is None else learned
    found = np.isin(values, GAP_CODES)
    rest = known[np.isfinite(known) & ~np.isin(known, GAP_CODES)]
    if not found.any() or roles.is_constant(rest) or np.mean(rest % 10 == 9) > 0.5:
        return np.zeros_like(found)  # among prices that end in 9, 999 is one more
    low, high = np.quantile(rest, [0.01, 0.99], method="closest_observation")
    for code in np.unique(values[found]):
        outside = max(low - code, code - high) > high - low
        # A long tail may reach a code, and in new rows it may be one more such value.
        alone = np.abs(rest - code).min() > min(high - low, abs(code) / 2)
        plausible = rest.min() <= code <= rest.max() and code not in known
        found[values == code] = code < 0 <= rest.min() or (
            outside and alone and not plausible
        )
    return found


def where(column: Column, rows: np.ndarray) -> str:
    first = column.place(int(rows.argmax()))
    return f"in {counted(rows.sum(), 'row')}, first on {first}"


def numbers_of(
    column: Column, keep_extremes: bool, warnings: list[str], learned: Values | None
) -> Values:
    values = column.numbers()
    if keep_extremes or not (codes := gap_codes(values, learned)).any():
        return values
    warnings.append(f"Read as a code for a gap, {where(column, codes)}. {KEEP}")
    return np.where(codes, np.nan, values)


def blank_rows(values: Iterable[Values]) -> Labels:
    """For each row, the reason to set it aside if it has no value, or else ""."""
    blank = np.all([np.isnan(column) for column in values], axis=0)
    return np.array(["", "no value in any feature"], object)[blank.astype(int)]


def set_aside_strays(y: Labels, reasons: Labels) -> list[str]:
    sizes = Counter(y[reasons == ""])
    strays = [label for label, size in sizes.items() if size < FEWEST_PER_CLASS]
    rows = np.isin(y, np.array(strays, object)) & (reasons == "")
    reasons[rows] = reason = f"a class of under {FEWEST_PER_CLASS} rows"
    some = textwrap.shorten(listed(map(repr, strays)), 200)
    said = f"Set aside {counted(rows.sum(), 'row')} of {reason}: {some}."
    return [said] if strays else []


def feature_values(
    columns: list[Column], labelled: bool, keep_extremes: bool, warnings: list[str]
) -> tuple[dict[str, Values], dict[str, list[str]]]:
    """Each feature's values, and the levels of those that are categories."""
    values, levels = {}, {}
    for column in columns:
        if roles.holds_words(column):
            category = roles.as_category(column, blank_is_level=labelled)
            levels[column.name], values[column.name] = category
            continue
        try:
            values[column.name] = numbers_of(column, keep_extremes, warnings, None)
        except UserError as error:
            raise UserError(f"{error} `exclude=` leaves a column out.") from None
    return values, levels


def select(
    table: Table,
    features: Sequence[str] | None = None,
    target: str | None = None,
    exclude: Sequence[str] | None = None,
    keep_extremes: bool = False,
) -> Selection:
    """The rows and columns to cluster, or with a target, to learn from."""
    warnings: list[str] = []
    with about(table.path):
        label = None if target is None else table.column(target)
        y, notes = class_labels(label) if label else (None, [])
        columns, left_out = pick_features(table, features, exclude, label, y)
        values, levels = feature_values(columns, bool(label), keep_extremes, warnings)
        reasons = blank_rows(values.values())
        if label and y is not None:
            reasons[np.equal(y, np.array(None))] = f"no value in {label.name}"
            warnings += set_aside_strays(y, reasons)
        if (used := reasons == "").sum() < 3:
            why = "" if used.all() else f" Most others have {mode(reasons[~used])}."
            raise UserError(f"3 usable rows are needed, and it has {used.sum()}.{why}")
        names = [name for name in values if not roles.is_constant(values[name][used])]
        if not names:
            raise UserError("the rows in use are all alike.")
    return Selection(
        table=table,
        features=names,
        levels={name: levels[name] for name in names if name in levels},
        left_out=left_out | {n: Role.CONSTANT.value for n in values if n not in names},
        reasons=reasons,
        X=np.column_stack([values[name][used] for name in names]),
        target=label.name if label else None,
        y=None if y is None else y[used],
        notes=table.notes + notes,
        warnings=warnings,
        keep_extremes=keep_extremes,
    )


def matching_numbers(
    table: Table, model: Selection, name: str, warnings: list[str]
) -> Values:
    column, known = table.column(name), model.table.column(name)
    if column.unit and known.unit and column.unit != known.unit:
        raise UserError(
            f"{name!r} is in {column.unit} here, but was learned in {known.unit}."
        )
    values = numbers_of(column, model.keep_extremes, warnings, known.values)
    learned = model.X[:, model.features.index(name)]
    low, high = np.nanmin(learned), np.nanmax(learned)
    if (far := np.maximum(low - values, values - high) > (high - low) / 2).any():
        warnings.append(
            f"Far outside the {low:,.10g} to {high:,.10g} that was learned, "
            f"{where(column, far)}. Check the units before you trust these predictions."
        )
    return values


def matching_levels(
    table: Table, levels: list[str], name: str, warnings: list[str]
) -> Values:
    if not (column := table.find(name)):
        warnings.append(f"There is no column {name!r}, so it plays no part.")
        return np.full(len(table), float(UNKNOWN))
    gap = levels.index(BLANK) if BLANK in levels else np.nan
    place = dict.fromkeys(map(str.casefold, MISSING), gap)
    for spelling in identity, str:  # m is M, unless both were learned
        place |= {spelling(level): i for i, level in enumerate(levels)}
    known = {
        c: place.get(clean(c), place.get(identity(clean(c)), UNKNOWN))
        for c in set(column.cells)
    }
    values = np.array([known[cell] for cell in column.cells], float)
    if (unknown := values == UNKNOWN).any():
        place_of = where(column, unknown)
        warnings.append(f"A value that was never learned plays no part, {place_of}.")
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
    present = [values[name] for name in values if table.find(name)]
    reasons = blank_rows([np.full(len(table), np.nan), *present])
    X = np.column_stack(list(values.values()))[reasons == ""]
    return replace(
        model, table=table, left_out={}, reasons=reasons, X=X, target=None, y=None,
        notes=table.notes, warnings=warnings,
    )  # fmt: skip
