"""Which of a table's columns are features, and why the others are not."""

import re
from collections.abc import Sequence

from byhand.arrays import Labels
from byhand.errors import UserError
from byhand.tables import roles
from byhand.tables.roles import DESCRIPTIVE, DISCRETE, OUR_OWN, Role
from byhand.tables.table import Column, Table

# Reasons for leaving a column out. Each Role is one too.
NOT_ASKED = "not asked for"
EXCLUDED = "excluded"
SUBJECT = "it says whose row it is"
BY_CLASS = "a time or a serial number that runs through one class after another"
# The columns that the two commands add to a table.
OUTPUT = re.compile(
    r"(cluster|silhouette|flagged|prediction|split|vote_share|set_aside)( \(.*)?"
)


def roles_to_cluster(found: list[Role]) -> set[Role]:
    """Return the roles that shape the clusters of a table whose columns have these."""
    measurements = found.count(Role.MEASUREMENT)
    discrete = sum(role in DISCRETE for role in found)
    if discrete > measurements:
        return {Role.MEASUREMENT, *DISCRETE}
    if measurements:
        # Beside measurements, a few flags or categories would only cut clusters in two.
        return {Role.MEASUREMENT}
    return set(DESCRIPTIVE)


def unfit(columns: list[Column], y: Labels | None) -> dict[str, str]:
    """Return the columns that are no features unless asked for, with the reasons."""
    found = {column.name: roles.role_of(column) for column in columns}
    wanted = roles_to_cluster(list(found.values())) if y is None else set(DESCRIPTIVE)
    reasons = {name: role.value for name, role in found.items() if role not in wanted}
    if y is not None:
        for column in columns:
            is_ordered = found[column.name] in wanted.difference(DISCRETE)
            if is_ordered and roles.is_issued_by_class(column, y):
                reasons[column.name] = BY_CLASS
    return reasons


def earlier_results(table: Table) -> list[str]:
    """Name the columns that an earlier run added to this table."""
    names = [column.name for column in table.columns if OUTPUT.fullmatch(column.name)]
    # A run adds several. One such name alone, say `vote_share`, is the user's own.
    return names if len(names) > 1 else []


def check_can_be_clustered(columns: list[Column]) -> None:
    """Refuse text that is no category, even though the user asked for it."""
    for column in filter(roles.holds_words, columns):
        role = roles.role_of(column)
        if role in (Role.TEXT, Role.DATES, Role.MIXED):
            raise UserError(f"{column.name!r} holds {role}, which cannot be clustered.")


def check_are_computed(columns: list[Column]) -> None:
    """Refuse would-be features with formulas that were never computed."""
    for column in columns:
        try:
            column.check_is_computed()
        except UserError as error:
            raise UserError(f"{error} `exclude=` leaves a column out.") from None


def pick_features(
    table: Table,
    features: Sequence[str] | None,
    ruled_out: dict[str, str],
    target: Column | None,
    y: Labels | None,
) -> tuple[list[Column], dict[str, str]]:
    """Return the features, and the reason for leaving out each other column.

    `ruled_out` has the reasons for the columns that the user has left out.
    """
    columns = {column.name: column for column in table.columns if column is not target}
    if features is None:
        results = [name for name in earlier_results(table) if name in columns]
        left_out = dict.fromkeys(results, OUR_OWN) | ruled_out
        rest = [column for name, column in columns.items() if name not in left_out]
        check_are_computed(rest)  # Without its values, a column cannot be judged.
        left_out |= unfit(rest, y)
    else:
        asked = {column.name: column for column in map(table.column, features)}
        if target and target.name in asked:
            raise UserError(f"the target {target.name!r} cannot be a feature too.")
        others = [name for name in columns if name not in asked]
        left_out = dict.fromkeys(others, NOT_ASKED) | ruled_out
        columns = asked
        check_are_computed([asked[name] for name in asked if name not in left_out])

    picked = [column for name, column in columns.items() if name not in left_out]
    if target is None:
        check_can_be_clustered(picked)
    if not picked:
        some = [f"{name[:40]!r}: {why}" for name, why in list(left_out.items())[:5]]
        raise UserError(f"there is no column to use. {'; '.join(some)}".strip())
    return picked, left_out
