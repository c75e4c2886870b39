"""Finds the table among a file's rows: past any titles, and short of any totals."""

import re
from collections import Counter
from itertools import pairwise, takewhile, zip_longest

import numpy as np

from byhand.errors import UserError
from byhand.prose import listed
from byhand.tables.cells import PREAMBLE, Row
from byhand.tables.numbers import is_missing, is_number, rough_value, tidy

TOTAL = re.compile(r"(?i)\b((sub)?totals?|sum|summe|gesamt|totale)\b")
SUMMARY = re.compile(
    r"(?i)((grand |sub)?totals?( ?\(.*\))?|sum|mean|average|avg|median|summe|gesamt):?"
)
# These may be people's names, so they count only below one of the above.
STATISTIC = re.compile(
    r"(?i)(s\.?d\.?|se|sem|st.*dev.*|std|var\w*|min\w*|max\w*|n|count):?"
)
LAST_ROWS = 20


def at(cells: list[str], column: int) -> str:
    return tidy(cells[column]) if column < len(cells) else ""


def is_word(cell: str) -> bool:
    return not is_missing(cell) and not is_number(cell)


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

    def is_names(self, cells: list[str]) -> bool:
        named = [at(cells, j) for j in self.numeric if at(cells, j)]
        return 2 * len(named) > len(self.numeric) and all(map(is_word, named))

    def is_header_of_numbers(self, cells: list[str]) -> bool:
        """Years, wavelengths, or 0, 1, 2: in order, and unlike the cells below."""
        named = [j for j in self.numeric if at(cells, j)]
        names = np.array([rough_value(cells[j]) for j in named])
        steps = np.diff(names)
        if len(set(np.sign(steps))) != 1 or 0 in steps or self.has_known_label(cells):
            return False
        below = [
            np.array([rough_value(c) for c in self.column(j) if is_number(c)])
            for j in named
        ]
        if are_years(names).all():
            years_below = float(are_years(np.concatenate(below)).mean())
            return set(abs(steps)) == {1} or years_below < 0.9
        if len(names) > 2 and names.tolist() == list(range(len(names))):
            return True  # what pandas writes for columns with no names
        counting = len(set(steps)) == 1 and all(at(cells, j).isdigit() for j in named)
        return all(
            (
                abs(name - np.median(values)) > 3 * np.ptp(values) > 0
                and (counting or len(values) > 9)
            )
            or (counting and np.mean(values % 1 > 0) > 0.5)
            for name, values in zip(names, below, strict=True)
        )

    def is_units(self, cells: list[str]) -> bool:
        """Units or descriptions under the header; not a row such as Ann, ill, ill."""
        words = self.words(cells)
        if not words or self.numbers(cells) or self.has_known_label(cells):
            return False
        unnamed = len(self.used) > 1 and not any(at(cells, j) for j in self.textual)
        return (unnamed or len(set(words)) > 1) and not any(
            w[0].isdigit() for w in words
        )


def are_years(values: np.ndarray) -> np.ndarray:
    return (values >= 1800) & (values <= 2100) & (values % 1 == 0)


def past_settings(rows: list[Row], pattern: Pattern) -> int:
    """Skips lines such as `Gain,2.5`, if a blank line and a header follow them."""
    for i, (line, cells) in enumerate(rows[:8]):
        if i and line > rows[i - 1][0] + 1 and pattern.may_be_header(cells):
            return i
        if pattern.width(cells) > 2 or pattern.has_known_label(cells):
            break
    return 0


def find_start(rows: list[Row], pattern: Pattern) -> tuple[int, bool]:
    """The table's first row, and whether that is a header."""
    top = [cells for _, cells in rows[:PREAMBLE]]
    if not pattern.numeric:
        return max(range(len(top)), key=lambda i: pattern.width(top[i])), True
    begin = past_settings(rows, pattern)
    data = next(
        (i for i in range(begin, len(top)) if pattern.is_data(top[i])), len(top)
    )

    def merit(i: int) -> tuple[int, int, int]:
        blank_lines_above = rows[i][0] - i
        return len(set(pattern.words(top[i]))), pattern.width(top[i]), blank_lines_above

    if headers := [i for i in range(begin, data) if pattern.may_be_header(top[i])]:
        return max(headers, key=merit), True
    # With no header, the table starts where most of a row is filled.
    half = len(pattern.used) / 2
    rowlike = (pattern.numbers(c) and pattern.width(c) > half for c in top[:data])
    first = next((i for i, fits in enumerate(rowlike) if fits), data % len(top))
    return first, pattern.is_header_of_numbers(top[first])


def two_headers(rows: list[Row], start: int, pattern: Pattern) -> int | None:
    """The upper of two header rows, if this one leaves some numbers' names in doubt."""
    names = [at(rows[start][1], j) for j in pattern.numeric]
    if len(set(names)) == len(names) and all(names[1:]):
        return None
    for upper in start, start - 1:
        if upper >= 0 and upper + 2 < len(rows):
            (line, above), (next_line, below) = rows[upper : upper + 2]
            titled = not any(cell.strip() for cell in above[1:])
            if next_line == line + 1 and not titled and pattern.is_names(below):
                return upper
    return None


def joined(above: list[str], below: list[str]) -> list[str]:
    """Summer over Sales and Visits is Summer Sales and Summer Visits."""
    names, group = [], ""
    for upper, lower in zip_longest(above, below, fillvalue=""):
        group = upper.strip() or (group if lower.strip() else "")
        names.append(lower if group == lower.strip() else f"{group} {lower}".strip())
    return names


def label(cells: list[str]) -> str:
    """A row's first filled cell."""
    return next(filter(None, map(str.strip, cells)))


def is_remark(cells: list[str], numeric: list[int]) -> bool:
    """A lone text, unless it may be the name of a row that is all gaps."""
    filled = [j for j, cell in enumerate(cells) if cell.strip()]
    text = tidy(cells[filled[0]])
    sentence = ":" in text or text.startswith("*") or len(text.split()) > 3
    placed_as_one = len(cells) == 1 or filled[0] in numeric
    worded = len(filled) == 1 and not is_number(text) and len(text.split()) > 1
    return worded and (sentence or placed_as_one)


def footer(body: list[Row], labels: list[str], numeric: list[int], wide: bool) -> int:
    """How many of the last rows are summaries or remarks. A class's name repeats."""
    counts, length, pending = Counter(labels), 0, 0
    for (_, cells), name in zip(body[:0:-1][:LAST_ROWS], labels[::-1], strict=False):
        if counts[name] > 1:
            break
        remark = wide and not pending and is_remark(cells, numeric)
        if remark or SUMMARY.fullmatch(name):
            length, pending = length + pending + 1, 0
        elif STATISTIC.fullmatch(name):
            pending += 1
        else:
            break
    return length


def amounts(rows: list[Row], numeric: list[int]) -> np.ndarray:
    values = [
        [rough_value(c[j]) if j < len(c) else np.nan for j in numeric] for _, c in rows
    ]
    return np.reshape(values, (len(rows), len(numeric)))


def adding_up(body: list[Row], called: list[int], numeric: list[int]) -> list[int]:
    """Of the rows called a total, those that are one: of their block, or of all."""
    if not called or not numeric:
        return []
    values = amounts(body, numeric)
    whole = np.nansum(np.delete(values, called, axis=0), axis=0)
    edges, found = [-1, *called, len(body)], []
    for before, i, after in zip(edges, called, edges[2:], strict=False):
        blocks = values[before + 1 : i], values[i + 1 : after]
        sums = np.array([whole, *(np.nansum(block, axis=0) for block in blocks)])
        agree = np.isclose(values[i], sums, 1e-3, 0) & (sums != 0)
        if 2 * agree.sum(axis=1).max() >= len(numeric):
            found.append(i)
    # If only some add up, "total" is a class, and those are chance.
    return found if len(found) >= 0.8 * len(called) else []


def ends_in_bare_total(body: list[Row], numeric: list[int]) -> bool:
    """Is the last row unlabelled, and the sum of the rest in every numeric column?"""
    if len(body) < 6 or len(numeric) < 2 or not is_number(label(body[-1][1])):
        return False
    *above, last = amounts(body[-4:], numeric)
    if not (last > np.max(above, axis=0)).all():  # spares a long table the sums
        return False
    sums = np.nansum(amounts(body[:-1], numeric), axis=0)
    return np.allclose(sums, last, 1e-4, 0)


def without_totals(
    body: list[Row], numeric: list[int], wide: bool
) -> tuple[list[Row], list[Row], list[Row]]:
    """The rows of data, the others, and those kept in spite of being called a total."""
    labels = [label(cells) for _, cells in body]
    end = len(body) - footer(body, labels, numeric, wide)
    end -= ends_in_bare_total(body[:end], numeric)
    totals = set(filter(TOTAL.search, set(labels)))
    called = [i for i, name in enumerate(labels[:end]) if name in totals]
    dropped = {*adding_up(body[:end], called, numeric), *range(end, len(body))}
    kept = [row for i, row in enumerate(body) if i not in dropped]
    doubtful = [body[i] for i in called if i not in dropped]
    if len(doubtful) > len(kept) / 5:  # so many are a class
        doubtful = []
    return kept, [body[i] for i in sorted(dropped)], doubtful


def lines(rows: list[Row]) -> str:
    numbers = [line for line, _ in rows]
    if len(numbers) > 2 and all(b - a == 1 for a, b in pairwise(numbers)):
        return f"Lines {numbers[0]} to {numbers[-1]}"
    some = listed([*numbers[:9], "more"] if rows[9:] else numbers)
    return f"Lines {some}" if len(rows) > 1 else f"Line {some}"


def find_header(
    rows: list[Row], pattern: Pattern, has_header: bool | None
) -> tuple[int, list[str] | None, int, list[str]]:
    """Where the table starts, its header, where its data starts, and any doubt."""
    start, found = find_start(rows, pattern)
    (line, first), notes = rows[start], []
    if has_header is None and not found:
        notes.append(
            f"Line {line} looks like data, so the columns are numbered. "
            "If it names them, use `header=True`."
        )
    elif has_header is None and pattern.numeric and not pattern.words(first):
        notes.append(
            f"Line {line} looks like a header of numbers. "
            "If it is data, use `header=False`."
        )
    if not (found if has_header is None else has_header):
        return start, None, start, notes
    if (upper := two_headers(rows, start, pattern)) is None:
        return start, first, start + 1, notes
    return upper, joined(rows[upper][1], rows[upper + 1][1]), upper + 2, notes


def find_table(
    rows: list[Row], has_header: bool | None
) -> tuple[list[str] | None, list[Row], list[str]]:
    """The header, the rows of data, and notes on the other rows."""
    rows = [row for row in rows if not row[1][0].startswith("```")] or rows
    pattern = Pattern(rows)
    start, header, first, doubts = find_header(rows, pattern, has_header)
    # Beside a header of plain numbers, an equal row is data.
    body, repeated = rows[first:], header if any(map(is_word, header or [])) else None
    skipped = {"above the table": rows[:start]}
    skipped["the header again"] = [row for row in body if row[1] == repeated]
    body = [row for row in body if row[1] != repeated]
    units = takewhile(lambda row: header and pattern.is_units(row[1]), body[:-1][:3])
    skipped["units"] = list(units)
    body, skipped["totals or remarks"], doubtful = without_totals(
        body[len(skipped["units"]) :], pattern.numeric, len(pattern.used) > 1
    )
    if not body:
        raise UserError("there is a header but no rows of data.")
    notes = [
        f"{lines(r)}: not read as data ({why})." for why, r in skipped.items() if r
    ]
    if doubtful:
        notes.append(f"{lines(doubtful)}: called a total, but no sum; kept as data.")
    return header, body, notes + doubts
