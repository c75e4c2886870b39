"""Rows that sum up or remark on a table, and are no part of it."""

import re
from collections import Counter

import numpy as np

from byhand.tables.cells import Row
from byhand.tables.numbers import is_number, rough_value, tidy

TOTAL = re.compile(r"(?i)\b((sub)?totals?|sum|summe|gesamt|totale)\b")
SUMMARY = re.compile(
    r"(?i)((grand |sub)?totals?( ?\(.*\))?|sum|mean|average|avg|median|summe|gesamt):?"
)
# These may be people's names, so they count only below one of the above.
STATISTIC = re.compile(
    r"(?i)(s\.?d\.?|se|sem|st.*dev.*|std|var\w*|min\w*|max\w*|n|count):?"
)
LAST_ROWS = 20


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
        if SUMMARY.fullmatch(name) or (
            wide and not pending and is_remark(cells, numeric)
        ):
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


def called_totals(labels: list[str]) -> list[int]:
    names = {name for name in set(labels) if TOTAL.search(name)}
    return [i for i, name in enumerate(labels) if name in names]


def adding_up(body: list[Row], called: list[int], numeric: list[int]) -> list[int]:
    """Of the rows called a total, those that are one: of their block, or of all."""
    if not called or not numeric:
        return []
    values = amounts(body, numeric)
    whole = np.nansum(np.delete(values, called, axis=0), axis=0)
    edges, found = [-1, *called, len(body)], []
    for before, i, after in zip(edges, called, edges[2:], strict=False):
        sums = (
            whole,
            *(
                np.nansum(values[a + 1 : b], axis=0)
                for a, b in ((before, i), (i, after))
            ),
        )
        if any(
            np.isclose(values[i], total, 1e-3, 0)[total != 0].sum() * 2 >= len(numeric)
            for total in sums
        ):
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
    return bool(
        np.allclose(np.nansum(amounts(body[:-1], numeric), axis=0), last, 1e-4, 0)
    )


def without_totals(
    body: list[Row], numeric: list[int], wide: bool
) -> tuple[list[Row], list[Row], list[Row]]:
    """The rows of data, the others, and those kept in spite of being called a total."""
    labels = [label(cells) for _, cells in body]
    end = len(body) - footer(body, labels, numeric, wide)
    end -= ends_in_bare_total(body[:end], numeric)
    called = called_totals(labels[:end])
    dropped = {*adding_up(body[:end], called, numeric), *range(end, len(body))}
    kept = [row for i, row in enumerate(body) if i not in dropped]
    doubtful = [body[i] for i in called if i not in dropped]
    if len(doubtful) > len(kept) / 5:  # so many are a class
        doubtful = []
    return kept, [body[i] for i in sorted(dropped)], doubtful
