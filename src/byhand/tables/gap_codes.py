"""Finds the numbers, such as -999, that were typed in place of a gap."""

import numpy as np

from byhand.arrays import Values
from byhand.prose import counted
from byhand.tables.roles import is_constant
from byhand.tables.table import Column

NINES = [10.0**digits - 1 for digits in range(2, 10)]
GAP_CODES = [-9, *NINES, *(-n for n in NINES), 99.9, -99.9, 999.9, -999.9, 9999.9]


def stands_for_a_gap(code: float, learned: Values, ordinary: Values) -> bool:
    """Say whether a code lies too far from a column's ordinary values to be one."""
    if code < 0 <= ordinary.min():
        return True
    # A new row may have 9999 by chance, where the table had values on both sides of it.
    if ordinary.min() <= code <= ordinary.max() and code not in learned:
        return False
    low, high = np.quantile(ordinary, [0.01, 0.99], method="closest_observation")
    spread = high - low
    far_outside = max(low - code, code - high) > spread
    # A long tail may reach the code, and then other values lie near it.
    alone = np.abs(ordinary - code).min() > min(spread, abs(code) / 2)
    return bool(far_outside and alone)


def find_gap_codes(values: Values, learned: Values) -> np.ndarray:
    """Mark the values that stand for a gap, judged against the `learned` values."""
    suspects = np.unique(values[np.isin(values, GAP_CODES)])
    ordinary = learned[np.isfinite(learned) & ~np.isin(learned, GAP_CODES)]
    none = np.zeros(len(values), bool)
    if len(suspects) == 0 or is_constant(ordinary):
        return none
    if np.mean(ordinary % 10 == 9) > 0.5:
        return none  # Among prices that end in 9, 999 is one more price.
    codes = [code for code in suspects if stands_for_a_gap(code, learned, ordinary)]
    return np.isin(values, codes)


def where(column: Column, rows: np.ndarray) -> str:
    """Say, for a warning, how many rows are marked, and quote the first."""
    first = column.place(int(rows.argmax()))
    return f"in {counted(rows.sum(), 'row')}, first on {first}"


def numbers_with_gaps(
    column: Column, learned: Values, keep_extremes: bool, warnings: list[str]
) -> Values:
    """Return a column's numbers with NaN for each gap code, and add any warning.

    `learned` has the column's own values or, for new rows, those of the first table.
    """
    values = column.numbers()
    if keep_extremes:
        return values
    codes = find_gap_codes(values, learned)
    if not codes.any():
        return values
    warnings.append(
        f"Read as a code for a missing value, {where(column, codes)}. "
        "`keep_extremes=True` takes such values as they stand."
    )
    return np.where(codes, np.nan, values)
