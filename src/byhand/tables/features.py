"""Which columns are features: those asked for, or else those that describe a row."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from byhand.arrays import Labels, Values
from byhand.errors import UserError
from byhand.tables import roles
from byhand.tables.identifiers import is_timed, why_identifier
from byhand.tables.labels import read_labels
from byhand.tables.roles import Category
from byhand.tables.table import Column, Table

NOT_ASKED, EXCLUDED = "not asked for", "excluded"
SELDOM = "text that seldom repeats"
MANY = f"a category with over {roles.MOST_LEARNED} values"


def is_constant(values: Values) -> bool:
    known = values[~np.isnan(values)]
    return not (len(known) and np.ptp(known) > 1e-100)


def checked(column: Column) -> Values:
    try:
        return column.numbers()
    except UserError as error:
        raise UserError(f"{error} `exclude=` leaves a column out.") from None


@dataclass
class Features:
    labelled: bool  # then categories count too
    sorted_by_class: bool
    columns: list[Column] = field(default_factory=list)
    categories: dict[str, Category] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)

    def category(self, column: Column) -> Category | None:
        """Words with few values. 0, 1, 2, 3+ are such too, but a typo is rare."""
        if not self.labelled:
            return None
        words = [column.cells[i] for i in np.isinf(column.values).nonzero()[0].tolist()]
        typos = column.is_numeric and min(Counter(words).values(), default=0) < 3
        if typos and not roles.is_ticked(column):
            return None
        return roles.few_valued(column, roles.MOST_LEARNED)

    def take(self, column: Column) -> None:
        if self.labelled and (self.category(column) or not column.is_numeric):
            self.categories[column.name] = roles.as_category(column)
        elif np.isinf(column.values).any() and not np.isfinite(column.values).any():
            raise UserError(
                f"{column.name!r} holds text, and cluster takes no categories. Leave "
                "it out of `features=`, and the report compares it with the clusters."
            )
        else:
            checked(column)
        self.columns.append(column)

    def consider(self, column: Column) -> None:
        category = self.category(column)
        empty = np.isnan(category.values if category else column.values)
        if empty.mean() > 0.5:
            why: str | None = "empty" if empty.all() else "mostly empty"
        elif category:
            why = self.why_not_category(column, category)
        elif column.is_numeric:
            why = self.why_not_numbers(column)
        else:
            why = self.why_not_text(column)
        if why:
            self.left_out[column.name] = why
            return
        self.columns.append(column)
        if category:
            self.categories[column.name] = category

    def why_not_category(self, column: Column, category: Category) -> str | None:
        why = roles.why_no_category(column, category.levels)
        if why or not is_timed(column):
            return why
        return self.why_in_order(column, category.values)

    def why_not_numbers(self, column: Column) -> str | None:
        if why := why_identifier(column):
            return why
        if is_constant(checked(column)):
            return "constant"
        return self.why_in_order(column, column.values)

    def why_not_text(self, column: Column) -> str | None:
        if np.isfinite(column.values).mean() > 0.1:
            first = int(np.isinf(column.values).argmax())
            return f"numbers mixed with text ({column.place(first)})"
        some = read_labels(column.cells[:1000])[0]
        levels = [label for label in set(some) if label]
        if levels and (why := roles.why_no_category(column, levels)):
            return why
        if not self.labelled:
            return "text"
        if (distinct := len(set(column.cells))) > max(3, len(column.cells) / 4):
            return SELDOM
        return MANY if distinct > roles.MOST_LEARNED else "constant"

    def why_in_order(self, column: Column, values: Values) -> str | None:
        if not roles.follows_the_file(values):
            return None
        if roles.is_entry_order(column, values, self.sorted_by_class):
            return "the order of entry"
        if self.sorted_by_class:
            self.warnings.append(
                f"The rows are in order of both their class and {column.name!r}. If "
                "that column records when a row was entered, it flatters the score: "
                "leave it out with `exclude=`."
            )
        return None


def pick_features(
    table: Table,
    features: Sequence[str] | None,
    exclude: Sequence[str] | None,
    target: Column | None,
    y: Labels | None,
) -> Features:
    picked = Features(y is not None, y is not None and roles.comes_in_runs(y))
    others = [column for column in table.columns if column is not target]
    picked.left_out = {table.column(name).name: EXCLUDED for name in exclude or ()}
    if features is None:
        for column in others:
            if column.name not in picked.left_out:
                picked.consider(column)
        if not target:
            picked.left_out |= roles.codes_among(picked.columns)
            picked.columns = [
                c for c in picked.columns if c.name not in picked.left_out
            ]
    else:
        chosen = {column.name: column for column in map(table.column, features)}
        if target and target.name in chosen:
            raise UserError(f"the target {target.name!r} cannot be a feature too.")
        unasked = {c.name: NOT_ASKED for c in others if c.name not in chosen}
        picked.left_out = unasked | picked.left_out
        for name in (name for name in chosen if name not in picked.left_out):
            picked.take(chosen[name])
    if not picked.columns:
        some = [f"{n[:40]!r}: {why}" for n, why in list(picked.left_out.items())[:5]]
        kind = "column" if target else "numeric column"
        raise UserError(f"there is no {kind} to use. {'; '.join(some)}".strip())
    return picked
