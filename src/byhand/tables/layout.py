"""Finds the table among a file's rows: past any titles, and short of any totals."""

import re
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from byhand.errors import UserError
from byhand.prose import listed
from byhand.tables.cells import PREAMBLE, Row
from byhand.tables.numbers import is_missing, is_number, parse, tidy

SUMMARY = re.compile(
    r"(?i)((grand |sub)?totals?|sum|mean|average|avg|median|summe|gesamt|totale):?"
)


class Layout(NamedTuple):
    header: list[str] | None
    body: list[Row]
    notes: list[str]


def at(cells: list[str], column: int) -> str:
    return tidy(cells[column]) if column < len(cells) else ""


def is_word(cell: str) -> bool:
    return not is_missing(cell) and not is_number(cell)


def value(cell: str) -> float:
    written = parse(cell)
    return next(iter(written.values.values())) if written else np.nan


class Pattern:
    """What the table's rows look like, judged on some that are past any titles."""

    def __init__(self, rows: list[Row]) -> None:
        start = rows[: 2 * PREAMBLE]
        self.sample = [cells for _, cells in start[len(start) // 2 :]]
        self.start = [cells for _, cells in start]
        columns = [self.column(j) for j in range(max(map(len, self.sample)))]
        self.used = [j for j, c in enumerate(columns) if 2 * sum(map(bool, c)) > len(c)]
        self.numeric = [
            j
            for j, c in enumerate(columns)
            if sum(map(is_number, c)) > sum(map(is_word, c))
        ]
        self.textual = [j for j in self.used if j not in self.numeric]

    def column(self, j: int) -> list[str]:
        return [at(cells, j) for cells in self.sample]

    def width(self, cells: list[str]) -> int:
        return sum(bool(at(cells, j)) for j in self.used)

    def numbers(self, cells: list[str]) -> int:
        return sum(is_number(at(cells, j)) for j in self.numeric)

    def words(self, cells: list[str]) -> list[str]:
        """Words where the table has numbers."""
        return [at(cells, j) for j in self.numeric if is_word(at(cells, j))]

    def has_known_label(self, cells: list[str]) -> bool:
        return any(
            at(cells, j)
            and sum(at(other, j) == at(cells, j) for other in self.start) > 1
            for j in self.textual
        )

    def is_data(self, cells: list[str]) -> bool:
        return self.width(cells) == len(self.used) and not self.words(cells)

    def may_be_header(self, cells: list[str]) -> bool:
        if self.numbers(cells):  # then it may as well be a row with a typo
            names = [word for word in self.words(cells) if not word[0].isdigit()]
            return bool(names) and not self.has_known_label(cells)
        return bool(self.words(cells)) and 2 * self.width(cells) >= len(self.used)

    def is_header_of_numbers(self, cells: list[str]) -> bool:
        """Years, or 0, 1, 2: whole, evenly rising, and unlike the cells below."""
        named = [j for j in self.numeric if at(cells, j)]
        names = np.array([value(cells[j]) for j in named])
        steps = set(np.diff(names))
        if len(steps) != 1 or not min(steps) > 0 or self.has_known_label(cells):
            return False
        if steps == {1} and 1900 <= names[0] <= 2100:
            return True
        for j, name in zip(named, names, strict=True):
            below = np.array(
                [value(cell) for cell in self.column(j) if is_number(cell)]
            )
            far = abs(name - np.median(below)) > 3 * np.ptp(below) > 0
            if not at(cells, j).isdigit() or not (far or np.mean(below % 1 > 0) > 0.5):
                return False
        return True

    def is_units(self, cells: list[str]) -> bool:
        words = self.words(cells)
        clear = len(words) > 1 or not any(at(cells, j) for j in self.textual)
        clear &= len(self.used) > 1 and not any(word[0].isdigit() for word in words)
        return (
            bool(words)
            and clear
            and not self.numbers(cells)
            and not self.has_known_label(cells)
        )


def find_start(rows: list[Row], pattern: Pattern) -> tuple[int, bool]:
    """The table's first row, and whether that is a header."""
    top = [cells for _, cells in rows[:PREAMBLE]]
    if not pattern.numeric:
        return max(range(len(top)), key=lambda i: pattern.width(top[i])), True
    data = next((i for i, cells in enumerate(top) if pattern.is_data(cells)), len(top))

    def merit(i: int) -> tuple[int, int, int]:
        blank_lines_above = rows[i][0] - i
        return len(set(pattern.words(top[i]))), pattern.width(top[i]), blank_lines_above

    if headers := [i for i in range(data) if pattern.may_be_header(top[i])]:
        return max(headers, key=merit), True
    # With no header, the table starts where most of a row is filled.
    half = len(pattern.used) / 2
    rowlike = (pattern.numbers(c) and pattern.width(c) > half for c in top[:data])
    first = next((i for i, fits in enumerate(rowlike) if fits), data % len(top))
    return first, pattern.is_header_of_numbers(top[first])


def is_footer(body: list[Row], pattern: Pattern) -> bool:
    """Is the last row a total, or a remark under the table?"""
    cells = body[-1][1]
    texts = [tidy(cell) for cell in cells if tidy(cell)]
    if len(texts) == 1 and len(pattern.used) > 1 and is_word(texts[0]):
        return not pattern.has_known_label(cells) and (
            len(cells) == 1 or bool(pattern.words(cells))
        )
    words = [text for text in texts if is_word(text)]
    if words:
        return bool(SUMMARY.fullmatch(words[0])) and not pattern.has_known_label(cells)
    return (
        len(body) > 5
        and len(pattern.numeric) > 1
        and all(sums_up(body, j) for j in pattern.numeric)
    )


def sums_up(body: list[Row], j: int) -> bool:
    """Does the column's last cell hold the sum of those above?"""
    last = value(at(body[-1][1], j))
    if not all(abs(last) > value(at(cells, j)) >= 0 for _, cells in body[-4:-1]):
        return False
    return bool(
        np.isclose(np.nansum([value(at(c, j)) for _, c in body[:-1]]), last, 1e-4)
    )


def lines(rows: list[Row]) -> str:
    numbers = [line for line, _ in rows]
    if len(numbers) > 2 and all(b - a == 1 for a, b in pairwise(numbers)):
        return f"Lines {numbers[0]} to {numbers[-1]}"
    some = listed(numbers[:9] + ["more"] * (len(rows) > 9))
    return f"Lines {some}" if len(rows) > 1 else f"Line {some}"


def find_table(rows: list[Row], has_header: bool | None) -> Layout:
    rows = [row for row in rows if not row[1][0].startswith("```")] or rows
    pattern = Pattern(rows)
    start, found = find_start(rows, pattern)
    header = rows[start][1] if (found if has_header is None else has_header) else None
    body = rows[start + bool(header) :]
    skipped = {"above the table": rows[:start], "units": [], "a total or a remark": []}
    if header:
        skipped["the header again"] = [
            row for row in body if row[1] == header and found
        ]
        body = [row for row in body if row[1] != header or not found]
        if len(body) > 1 and pattern.is_units(body[0][1]):
            skipped["units"].append(body.pop(0))
    while len(body) > 1 and is_footer(body, pattern):
        skipped["a total or a remark"].insert(0, body.pop())
    if not body:
        raise UserError("there is a header but no rows of data.")
    notes = [
        f"{lines(gone)}: not read as data ({why})."
        for why, gone in skipped.items()
        if gone
    ]
    if not header and has_header is None:
        notes.append(
            f"Line {body[0][0]} looks like data, so the columns are numbered. "
            "If it names them, use --header yes."
        )
    return Layout(header, body, notes)
