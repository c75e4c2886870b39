"""Reads a column of new rows in the terms of the column that was learned."""

from dataclasses import replace

import numpy as np

from byhand.arrays import Values
from byhand.errors import UserError
from byhand.tables.gap_codes import numbers_with_gaps, where
from byhand.tables.labels import MISSING, clean, identity
from byhand.tables.roles import BLANK
from byhand.tables.table import Column

UNKNOWN = -1  # a category's value that the first table does not have
# One program saves a flag as TRUE and FALSE, and the next as 1 and 0.
TRUTH = {
    **dict.fromkeys(["true", "t", "yes", "y", "1", "1.0"], 1),
    **dict.fromkeys(["false", "f", "no", "n", "0", "0.0"], 0),
}


def truth_of(cell: str) -> int | None:
    """Return 1 or 0 if the cell spells a flag's value, and otherwise None."""
    return TRUTH.get(clean(cell).casefold())


def flags_as_numbers(column: Column) -> Column:
    """Return the column with 1 for TRUE and 0 for FALSE, however they are spelled."""
    values = column.values.copy()
    for row in np.flatnonzero(np.isinf(values)).tolist():  # These are not numbers.
        truth = truth_of(column.cells[row])
        if truth is not None:
            values[row] = truth
    return replace(column, values=values)


def matching_numbers(
    column: Column,
    known: Column,
    learned: Values,
    keep_extremes: bool,
    warnings: list[str],
) -> Values:
    """Return the new rows' numbers, and add any warnings.

    `known` is the same column of the first table, and `learned` its values in use.
    """
    column = column.on_scale_of(known)
    if column.unit and known.unit and column.unit != known.unit:
        raise UserError(
            f"{known.name!r} is in {column.unit} here, but was learned in {known.unit}."
        )
    learned = learned[~np.isnan(learned)]
    if np.isin(learned, [0, 1]).all():
        column = flags_as_numbers(column)
    values = numbers_with_gaps(column, known.values, keep_extremes, warnings)

    low, high = learned.min(), learned.max()
    far = np.maximum(low - values, values - high) > (high - low) / 2
    if far.any():
        warnings.append(
            f"Far outside the {low:,.10g} to {high:,.10g} that was learned, "
            f"{where(column, far)}. Check the units before you trust these predictions."
        )
    return values


def flag_places(levels: list[str]) -> dict[int | None, int]:
    """Return the places of true and false among a flag's levels, or {} for no flag."""
    places = {truth_of(level): i for i, level in enumerate(levels) if level != BLANK}
    return {} if None in places else places


def matching_levels(column: Column, levels: list[str], warnings: list[str]) -> Values:
    """Return each new row's place among the learned levels, and add any warning."""
    gap = levels.index(BLANK) if BLANK in levels else np.nan
    place = dict.fromkeys(map(str.casefold, MISSING), gap)
    place |= {identity(level): i for i, level in enumerate(levels)}
    # An exact spelling comes last, and so wins, where two levels differ only in case.
    place |= {level: i for i, level in enumerate(levels)}
    place_of_truth = flag_places(levels)

    def place_of(cell: str) -> float:
        """Match a cell by its spelling, or else by its truth."""
        label = clean(cell)
        for spelling in (label, identity(label)):
            if spelling in place:
                return place[spelling]
        return place_of_truth.get(truth_of(label), UNKNOWN)

    places = {cell: place_of(cell) for cell in set(column.cells)}
    values = np.array([places[cell] for cell in column.cells], float)
    unknown = values == UNKNOWN
    if unknown.any():
        warnings.append(
            f"A value that was never learned plays no part, {where(column, unknown)}."
        )
    return values
