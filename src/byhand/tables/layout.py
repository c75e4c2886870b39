"""Finds the table among a file's rows: past any titles, and short of any totals."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise, takewhile, zip_longest

import numpy as np
import pandas as pd

from byhand.errors import UserError
from byhand.prose import listed
from byhand.tables.cells import PREAMBLE, Row
from byhand.tables.numbers import are_years, is_missing, is_number, rough_value, tidy

TOTAL = re.compile(r"(?i)\b((sub)?totals?|sum|summe|gesamt|totale)\b")
SUMMARY = re.compile(
    r"(?i)((grand |sub)?totals?( ?\(.*\))?|sum|mean|average|avg|median|summe|gesamt):?"
)
# These may be people's names, so they count only below one of the above.
STATISTIC = re.compile(r"(?i)(s\.?d\.?|sem?|st.*dev.*|std|(var|min|max)\w*|n|count):?")
DOUBTS = {
    True: "this looks like a header of numbers. If it is data, use `header=False`",
    False: "this looks like data, so the columns are numbered. "
    "If it names them, use `header=True`",
}


def amounts(rows: list[Row], columns: Sequence[int]) -> np.ndarray:
    cells = (row[j] if j < len(row) else "" for _, row in rows for j in columns)
    return np.fromiter(map(rough_value, cells), float).reshape(len(rows), len(columns))


class Top:
    """The file's first rows. Their later half, past any titles, shows what data is."""

    def __init__(self, rows: list[Row]) -> None:
        rows = rows[: 2 * PREAMBLE]
        text = pd.DataFrame(map(tidy, cells) for _, cells in rows).fillna("")
        values, later = amounts(rows, text.columns), slice(len(rows) // 2, None)
        filled, number = (text != "").to_numpy(), np.isfinite(values)
        word = ~number & ~text.map(is_missing).to_numpy()
        used = filled[later].mean(axis=0) > 0.5
        numeric = number[later].sum(axis=0) > word[later].sum(axis=0)
        repeated = filled & text.apply(pd.Series.duplicated, keep=False).to_numpy()
        self.numeric, self.full_width = np.flatnonzero(numeric).tolist(), used.sum()
        # For each row. Its text, values and words are those of the numeric columns.
        self.text, self.values = text.to_numpy()[:, numeric], values[:, numeric]
        self.words = [list(self.text[i, row]) for i, row in enumerate(word[:, numeric])]
        self.blanks_above = [line - i for i, (line, _) in enumerate(rows)]
        self.width = filled[:, used].sum(axis=1)
        self.has_numbers = number[:, numeric].any(axis=1)
        self.has_label = filled[:, used & ~numeric].any(axis=1)
        self.has_known_label = repeated[:, used & ~numeric].any(axis=1)

    def may_be_header(self, i: int) -> bool:
        if self.has_numbers[i]:  # then it may as well be a row with a typo
            named = any(not word[0].isdigit() for word in self.words[i])
            return named and not self.has_known_label[i]
        return bool(self.words[i]) and 2 * self.width[i] >= self.full_width

    def is_header_of_numbers(self, i: int) -> bool:
        """Years, wavelengths, or 0, 1, 2: in order, and unlike the cells below."""
        values = pd.DataFrame(self.values[i:])
        names = values.iloc[0].dropna()
        below, steps = values.loc[1:, names.index], set(np.diff(names))
        if {*map(np.sign, steps)} not in ({1}, {-1}) or self.has_known_label[i]:
            return False
        if are_years(names).all():
            return steps in ({1}, {-1}) or bool(are_years(below.stack()).mean() < 0.9)
        if len(names) > 2 and names.tolist() == list(range(len(names))):
            return True  # what pandas writes for columns with no names
        counting = len(steps) == 1 and all(map(str.isdigit, self.text[i, names.index]))
        spread = (below.max() - below.min()).replace(0, np.inf)
        far = (abs(names - below.median()) > 3 * spread) & (counting or len(below) > 9)
        return (far | (counting & ((below % 1 > 0).mean() > 0.5))).all()

    def is_units(self, i: int) -> bool:
        """Units or descriptions under the header; not a row such as Ann, ill, ill."""
        words, unnamed = self.words[i], self.full_width > 1 and not self.has_label[i]
        digits = self.has_numbers[i] or any(word[0].isdigit() for word in words)
        varied = len(set(words)) > (0 if unnamed else 1)
        return varied and not digits and not self.has_known_label[i]

    def past_settings(self) -> int:
        """Skips lines such as `Gain,2.5`, if a blank line and a header follow them."""
        for i, (before, here) in enumerate(pairwise(self.blanks_above[:8]), 1):
            if self.width[i - 1] > 2 or self.has_known_label[i - 1]:
                break
            if here > before and self.may_be_header(i):
                return i
        return 0

    def start(self) -> tuple[int, bool]:
        """The table's first row, and whether that is a header."""
        if not self.numeric:
            return int(self.width[:PREAMBLE].argmax()), True
        headers = {}
        for i in range(self.past_settings(), len(self.width[:PREAMBLE])):
            if self.width[i] == self.full_width and not self.words[i]:
                break
            if self.may_be_header(i):
                headers[i] = len({*self.words[i]}), self.width[i], self.blanks_above[i]
        if headers:
            return max(headers, key=headers.__getitem__), True
        # With no header, the table starts where most of a row is filled.
        rowlike = self.has_numbers & (self.width > self.full_width / 2)
        first = int(rowlike[:PREAMBLE].argmax())
        return first, self.is_header_of_numbers(first)

    def header_rows(self, rows: list[Row], start: int) -> tuple[int, int]:
        """Its start and end. It has two rows if one leaves some names in doubt."""
        names = self.text[start]
        if len(set(names)) < len(names) or not all(names[1:]):
            for i in (i for i in (start, start - 1) if 0 <= i < len(rows) - 2):
                titled = not "".join(rows[i][1][1:]).strip()
                named = len(self.words[i + 1]) == sum(map(bool, self.text[i + 1]))
                named &= 2 * len(self.words[i + 1]) > len(names)
                if named and not titled and rows[i + 1][0] == rows[i][0] + 1:
                    return i, i + 2
        return start, start + 1


def joined(above: list[str], below: list[str] | None = None) -> list[str]:
    """Summer over Sales and Visits is Summer Sales and Summer Visits."""
    names, group = [], ""
    for upper, lower in zip_longest(above, below or [], fillvalue=""):
        group = upper.strip() or (group if lower.strip() else "")
        names.append(lower if group == lower.strip() else f"{group} {lower}".strip())
    return names if below else above


def is_remark(cells: list[str], top: Top) -> bool:
    """A lone text, unless it may be the name of a row that is all gaps."""
    (j, text), *others = ((j, c.strip()) for j, c in enumerate(cells) if c.strip())
    sentence = ":" in text or text.startswith("*") or len(text.split()) > 3
    misplaced = len(cells) == 1 or j in top.numeric
    worded = len(text.split()) > 1 and not is_number(text)
    return top.full_width > 1 and not others and worded and (sentence or misplaced)


def footer(body: list[Row], labels: list[str], top: Top) -> int:
    """Where the closing summaries and remarks begin. A class's name would repeat."""
    counts, end = Counter(labels), len(body)
    for i in reversed(range(1, len(body))[-PREAMBLE:]):
        closing = SUMMARY.fullmatch(labels[i]) or is_remark(body[i][1], top)
        if counts[labels[i]] > 1 or not (closing or STATISTIC.fullmatch(labels[i])):
            break
        end = i if closing else end
    return end


def adding_up(body: list[Row], called: list[int], top: Top) -> list[int]:
    """Of the rows called a total, those that are one: of their block, or of all."""
    values, edges, found = amounts(body, top.numeric), [-1, *called, len(body)], []
    whole = np.nansum(np.delete(values, called, axis=0), axis=0)
    for before, i, after in zip(edges, called, edges[2:], strict=False):
        blocks = values[before + 1 : i], values[i + 1 : after]
        sums = np.array([whole, *(np.nansum(block, axis=0) for block in blocks)])
        agree = np.isclose(values[i], sums, 1e-3, 0) & (sums != 0)
        if 2 * agree.sum(axis=1).max() >= max(1, len(top.numeric)):
            found.append(i)
    # If only some add up, "total" is a class, and those are chance.
    return found if len(found) >= 0.8 * len(called) else []


def without_totals(body: list[Row], top: Top, notes: list[str]) -> list[Row]:
    labels = [next(filter(None, map(str.strip, cells))) for _, cells in body]
    end = footer(body, labels, top)
    # The last row may be a total with no label. Only the largest is worth the sums.
    last = amounts(body[:end][-4:], top.numeric)
    bare = end > 5 and len(top.numeric) > 1 and is_number(labels[end - 1])
    if bare and (last[-1] > last[:-1]).all():
        above = np.nansum(amounts(body[: end - 1], top.numeric), axis=0)
        end -= np.allclose(above, last[-1], 1e-4, 0)
    totals = set(filter(TOTAL.search, set(labels)))
    called = [i for i in range(end) if labels[i] in totals]
    sums = adding_up(body[:end], called, top) if called else []
    dropped = [body[i] for i in sums] + body[end:]
    notes += note(dropped, "not read as data (totals or remarks)")
    if len(called) - len(sums) <= (end - len(sums)) / 5:  # more are a class
        doubtful = [body[i] for i in called if i not in sums]
        notes += note(doubtful, "called a total, but no sum; kept as data")
    return [body[i] for i in np.delete(np.arange(end), sums)]


def note(rows: list[Row], what: str) -> list[str]:
    some = listed([line for line, _ in rows[:9]] + ["more"] * (len(rows) > 9))
    return [f"{'Lines' if rows[1:] else 'Line'} {some}: {what}."] if rows else []


def find_table(
    rows: list[Row], has_header: bool | None
) -> tuple[list[str] | None, list[Row], list[str]]:
    """The header, the rows of data, and notes on the other rows."""
    if not (rows := [row for row in rows if not row[1][0].startswith("```")]):
        raise UserError("the file is empty.")
    top, header, notes = Top(rows), None, []
    start, found = top.start()
    if has_header is None and top.numeric and not (found and top.words[start]):
        notes += note([rows[start]], DOUBTS[found])
    body = rows[start:]
    if found if has_header is None else has_header:
        start, first = top.header_rows(rows, start)
        header = joined(*(cells for _, cells in rows[start:first]))
        units = len(list(takewhile(top.is_units, range(first, len(rows) - 1)[:3])))
        notes += note(rows[first : first + units], "not read as data (units)")
        # Beside a header of plain numbers, an equal row is data.
        again = None if all(is_number(c) or is_missing(c) for c in header) else header
        repeats = [row for row in rows[first:] if row[1] == again]
        notes += note(repeats, "not read as data (the header again)")
        body = [row for row in rows[first + units :] if row[1] != again]
    if not body:
        raise UserError("there is a header but no rows of data.")
    notes = note(rows[:start], "not read as data (above the table)") + notes
    return header, without_totals(body, top, notes), notes
