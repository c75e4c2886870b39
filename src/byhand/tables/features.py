"""Which columns are features, and the values that they bring."""

from collections.abc import Sequence

import numpy as np

from byhand.arrays import Labels, Values
from byhand.errors import UserError
from byhand.tables import roles
from byhand.tables.roles import Role
from byhand.tables.table import Column, Table

NOT_ASKED, EXCLUDED = "not asked for", "excluded"
OUR_OWN = "a result of an earlier run"
BY_CLASS = "a time or a serial number that runs through one class after another"
DISCRETE = Role.CATEGORY, Role.FLAG
DESCRIPTIVE = Role.MEASUREMENT, *DISCRETE, Role.LABEL, Role.YEARS, Role.NUMBERING

NINES = [10.0**digits - 1 for digits in range(2, 10)]
GAP_CODES = [-9, *NINES, *(-n for n in NINES), 99.9, -99.9, 999.9, -999.9, 9999.9]


def own_columns(table: Table) -> list[str]:
    """What a run added. One such name alone, say `vote_share`, is the user's."""
    names = [c.name for c in table.columns if c.name.split(" (")[0] in roles.OUTPUTS]
    return names if len(names) > 1 else []


def unfit_to_cluster(role: dict[str, Role]) -> dict[str, str]:
    """Beside measurements, a few flags or categories would only cut clusters in two."""
    kinds = list(role.values())
    wanted = {Role.MEASUREMENT}
    if sum(map(kinds.count, DISCRETE)) > kinds.count(Role.MEASUREMENT):
        wanted.update(DISCRETE)
    if wanted.isdisjoint(kinds):
        wanted.update(DESCRIPTIVE)
    return {name: kind.value for name, kind in role.items() if kind not in wanted}


def unfit_to_classify(role: dict[str, Role], table: Table, y: Labels) -> dict[str, str]:
    return {
        name: BY_CLASS if kind in DESCRIPTIVE else kind.value
        for name, kind in role.items()
        if kind not in DESCRIPTIVE
        or (kind not in DISCRETE and roles.is_issued_by_class(table.column(name), y))
    }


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
        left_out = {n: OUR_OWN for n in own_columns(table) if n in columns} | left_out
        role = {n: roles.role_of(c) for n, c in columns.items() if n not in left_out}
        left_out |= (
            unfit_to_cluster(role) if y is None else unfit_to_classify(role, table, y)
        )
    else:
        asked = {column.name: column for column in map(table.column, features)}
        if target and target.name in asked:
            raise UserError(f"the target {target.name!r} cannot be a feature too.")
        left_out = {n: NOT_ASKED for n in columns if n not in asked} | left_out
        columns = asked
        for name, column in () if target else asked.items():
            kind = roles.role_of(column) if roles.holds_words(column) else None
            if kind in (Role.TEXT, Role.DATES, Role.MIXED) and name not in left_out:
                raise UserError(f"{name!r} holds {kind}, which cannot be clustered.")
    if picked := [column for name, column in columns.items() if name not in left_out]:
        return picked, left_out
    some = [f"{name[:40]!r}: {why}" for name, why in list(left_out.items())[:5]]
    raise UserError(f"there is no column to use. {'; '.join(some)}".strip())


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
