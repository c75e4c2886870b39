"""Finds the header among a file's first rows, below any titles and settings."""

from collections.abc import Sequence
from itertools import zip_longest

import numpy as np
import pandas as pd

from byhand.tables.cells import PREAMBLE, Row
from byhand.tables.numbers import are_years, is_missing, rough_value, tidy

MOST_SETTINGS = 7  # lines such as `Gain,2.5` above a header


def amounts(rows: list[Row], columns: Sequence[int]) -> np.ndarray:
    """Return these columns of these rows as an array, with NaN where no number is."""
    cells = (row[j] if j < len(row) else "" for _, row in rows for j in columns)
    values = np.fromiter(map(rough_value, cells), float)
    return values.reshape(len(rows), len(columns))


class Top:
    """The file's first rows, each compared with what a row of data looks like.

    The later half of these rows lies below any titles, so it shows which columns are
    in use and which are numeric. A header then stands out by its words in the numeric
    columns. A "label" is a cell in a column that is in use but is not numeric.
    """

    def __init__(self, rows: list[Row]) -> None:
        rows = rows[: 2 * PREAMBLE]
        text = pd.DataFrame(map(tidy, cells) for _, cells in rows).fillna("")
        values = amounts(rows, text.columns)

        # These have one entry for each cell.
        filled = (text != "").to_numpy()
        number = np.isfinite(values)
        word = ~number & ~text.map(is_missing).to_numpy()
        repeated = filled & text.apply(pd.Series.duplicated, keep=False).to_numpy()

        # These have one for each column.
        later = slice(len(rows) // 2, None)
        used = filled[later].mean(axis=0) > 0.5
        numeric = number[later].sum(axis=0) > word[later].sum(axis=0)
        labelled = used & ~numeric
        self.numeric = np.flatnonzero(numeric).tolist()
        self.full_width = used.sum()

        # These have one for each row. The first four cover the numeric columns only.
        self.text = text.to_numpy()[:, numeric]
        self.values = values[:, numeric]
        self.words = [list(self.text[i, row]) for i, row in enumerate(word[:, numeric])]
        self.has_numbers = number[:, numeric].any(axis=1)
        self.width = filled[:, used].sum(axis=1)
        self.has_label = filled[:, labelled].any(axis=1)
        self.has_repeated_label = repeated[:, labelled].any(axis=1)
        self.blanks_above = [line - 1 - i for i, (line, _) in enumerate(rows)]

    def may_be_header(self, i: int) -> bool:
        """Tell whether row i has words where the rows of data have numbers."""
        if self.has_numbers[i]:
            # It might as well be a row of data with a typo, so it needs more to show.
            has_name = any(not word[0].isdigit() for word in self.words[i])
            return has_name and not self.has_repeated_label[i]
        return bool(self.words[i]) and self.width[i] >= self.full_width / 2

    def is_header_of_numbers(self, i: int) -> bool:
        """Tell whether row i names the columns by years, wavelengths, or 0, 1, 2.

        Such names are in order, and are unlike the cells below them.
        """
        values = pd.DataFrame(self.values[i:])
        names = values.iloc[0].dropna()
        below = values.loc[1:, names.index]
        steps = set(np.diff(names))
        in_order = set(map(np.sign, steps)) in ({1}, {-1})
        if not in_order or self.has_repeated_label[i]:
            return False
        if are_years(names).all():
            consecutive = steps in ({1}, {-1})
            return consecutive or bool(are_years(below.stack()).mean() < 0.9)
        if len(names) > 2 and names.tolist() == list(range(len(names))):
            return True  # pandas writes this for columns that have no names
        are_digits = all(map(str.isdigit, self.text[i, names.index]))
        evenly_spaced = len(steps) == 1 and are_digits
        spread = (below.max() - below.min()).replace(0, np.inf)
        far_from_cells = abs(names - below.median()) > 3 * spread
        if evenly_spaced:
            above_fractions = (below % 1 > 0).mean() > 0.5
            return (far_from_cells | above_fractions).all()
        return len(below) > 9 and far_from_cells.all()

    def is_units(self, i: int) -> bool:
        """Tell whether row i gives units or descriptions, and is not a row of data."""
        words = self.words[i]
        has_digits = self.has_numbers[i] or any(word[0].isdigit() for word in words)
        if has_digits or self.has_repeated_label[i]:
            return False
        # Beside a label, one word throughout is data, as in `Ann, ill, ill`.
        lacks_label = self.full_width > 1 and not self.has_label[i]
        fewest_words = 1 if lacks_label else 2
        return len(set(words)) >= fewest_words

    def past_settings(self) -> int:
        """Return the first row after any settings, such as `Gain,2.5`.

        Rows count as settings only if a blank line and a header follow them.
        """
        for i in range(1, min(MOST_SETTINGS + 1, len(self.width))):
            may_be_setting = self.width[i - 1] <= 2
            if not may_be_setting or self.has_repeated_label[i - 1]:
                break
            follows_blank = self.blanks_above[i] > self.blanks_above[i - 1]
            if follows_blank and self.may_be_header(i):
                return i
        return 0

    def header_score(self, i: int) -> tuple[int, int, int]:
        """Rank a possible header by its names, its width, and blank lines above it."""
        return len(set(self.words[i])), self.width[i], self.blanks_above[i]

    def start(self) -> tuple[int, bool]:
        """Return the table's first row, and whether that is a header."""
        if not self.numeric:
            widest = int(self.width[:PREAMBLE].argmax())
            return widest, True
        candidates = []
        for i in range(self.past_settings(), min(PREAMBLE, len(self.width))):
            is_data = self.width[i] == self.full_width and not self.words[i]
            if is_data:
                break
            if self.may_be_header(i):
                candidates.append(i)
        if candidates:
            return max(candidates, key=self.header_score), True
        # With no header of words, the table starts where most of a row is filled.
        mostly_filled = self.has_numbers & (self.width > self.full_width / 2)
        first = int(mostly_filled[:PREAMBLE].argmax())
        return first, self.is_header_of_numbers(first)

    def is_double_header(self, rows: list[Row], i: int) -> bool:
        """Tell whether row i names groups of columns, and the next row each column."""
        if not 0 <= i < len(rows) - 2:
            return False
        line, cells = rows[i]
        next_line, _ = rows[i + 1]
        is_title = not "".join(cells[1:]).strip()
        if is_title or next_line != line + 1:
            return False
        words_below = len(self.words[i + 1])
        cells_below = sum(map(bool, self.text[i + 1]))
        return words_below == cells_below and words_below > len(self.numeric) / 2

    def header_rows(self, rows: list[Row], start: int) -> tuple[int, int]:
        """Return the header's first row, and the row after its last.

        It may have two rows, but only if one leaves some names repeated or blank.
        """
        names = self.text[start]
        in_doubt = len(set(names)) < len(names) or not all(names[1:])
        if in_doubt:
            for upper in (start, start - 1):
                if self.is_double_header(rows, upper):
                    return upper, upper + 2
        return start, start + 1


def column_headings(header: list[Row]) -> list[str]:
    """Return each column's heading, from a header of one row or two.

    Summer over Sales and Visits gives Summer Sales and Summer Visits.
    """
    if len(header) == 1:
        return header[0][1]
    (_, upper_cells), (_, lower_cells) = header
    headings = []
    group = ""
    for upper, lower in zip_longest(upper_cells, lower_cells, fillvalue=""):
        continues_group = lower.strip() and not upper.strip()
        if not continues_group:
            group = upper.strip()
        if group == lower.strip():
            headings.append(lower)
        else:
            headings.append(f"{group} {lower}".strip())
    return headings
