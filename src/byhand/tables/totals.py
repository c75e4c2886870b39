"""Finds the rows of a table that are totals, summaries or remarks, and not data."""

import re
from collections import Counter
from typing import NamedTuple

import numpy as np

from byhand.tables.cells import PREAMBLE, Row
from byhand.tables.headers import Top, amounts
from byhand.tables.numbers import is_number

TOTAL = re.compile(r"(?i)\b((sub)?totals?|sum|summe|gesamt|totale)\b")
SUMMARY = re.compile(
    r"(?i)((grand |sub)?totals?( ?\(.*\))?|sum|mean|average|avg|median|summe|gesamt):?"
)
# Max and Sem may be people's names, so these count only below a summary or a remark.
STATISTIC = re.compile(r"(?i)(s\.?d\.?|sem?|st.*dev.*|std|(var|min|max)\w*|n|count):?")


class Sorted(NamedTuple):
    """The rows below a header, sorted into data and the rest."""

    data: list[Row]
    dropped: list[Row]  # totals and remarks
    doubtful: list[Row]  # kept among the data: they are called totals, but are no sums


def first_filled(cells: list[str]) -> str:
    """Return a row's first cell that is not blank, which serves as its label."""
    return next(filter(None, map(str.strip, cells)))


def is_remark(cells: list[str], top: Top) -> bool:
    """Tell whether a row is a lone remark, and not a name with only gaps beside it."""
    filled = [j for j, cell in enumerate(cells) if cell.strip()]
    if top.full_width <= 1 or len(filled) > 1:
        return False
    text = cells[filled[0]].strip()
    words = len(text.split())
    if words == 1 or is_number(text):
        return False
    is_sentence = ":" in text or text.startswith("*") or words > 3
    is_no_name = len(cells) == 1 or filled[0] in top.numeric
    return is_sentence or is_no_name


def footer_start(body: list[Row], labels: list[str], top: Top) -> int:
    """Return the row at which the closing summaries and remarks begin."""
    counts = Counter(labels)
    start = len(body)
    last_rows = range(1, len(body))[-PREAMBLE:]
    for i in reversed(last_rows):
        if counts[labels[i]] > 1:  # a label that repeats is a class, such as Average
            break
        _, cells = body[i]
        if SUMMARY.fullmatch(labels[i]) or is_remark(cells, top):
            start = i
        elif not STATISTIC.fullmatch(labels[i]):
            break
    return start


def ends_in_bare_total(rows: list[Row], top: Top) -> bool:
    """Tell whether the last row has no label, and is the sum of those above it."""
    _, last_cells = rows[-1]
    has_label = not is_number(first_filled(last_cells))
    if len(rows) <= 5 or len(top.numeric) <= 1 or has_label:
        return False
    # Adding up a long table is slow, so first see whether the row is large at all.
    recent = amounts(rows[-4:], top.numeric)
    last = recent[-1]
    if not (last > recent[:-1]).all():
        return False
    sums = np.nansum(amounts(rows[:-1], top.numeric), axis=0)
    return np.allclose(sums, last, rtol=1e-4, atol=0)


def true_totals(rows: list[Row], called_total: list[int], top: Top) -> list[int]:
    """Return those of the rows called a total that really are sums.

    A total may sum all the rows, the block above it, or the block below it.
    """
    if not called_total:
        return []
    values = amounts(rows, top.numeric)
    grand_total = np.nansum(np.delete(values, called_total, axis=0), axis=0)
    edges = [-1, *called_total, len(rows)]
    found = []
    for before, i, after in zip(edges, called_total, edges[2:], strict=False):
        above = np.nansum(values[before + 1 : i], axis=0)
        below = np.nansum(values[i + 1 : after], axis=0)
        sums = np.array([grand_total, above, below])
        agree = np.isclose(values[i], sums, rtol=1e-3, atol=0) & (sums != 0)
        agreeing_columns = agree.sum(axis=1).max()
        if agreeing_columns >= max(1, len(top.numeric)) / 2:
            found.append(i)
    # If only some of them add up, "total" is a class and those add up by chance.
    return found if len(found) >= 0.8 * len(called_total) else []


def sort_out_totals(body: list[Row], top: Top) -> Sorted:
    """Separate the rows of data from the totals among them and the footer below."""
    labels = [first_filled(cells) for _, cells in body]
    end = footer_start(body, labels, top)
    if ends_in_bare_total(body[:end], top):
        end -= 1
    total_labels = set(filter(TOTAL.search, set(labels)))
    called_total = [i for i in range(end) if labels[i] in total_labels]
    totals = true_totals(body[:end], called_total, top)

    data = [body[i] for i in np.delete(np.arange(end), totals)]
    dropped = [body[i] for i in totals] + body[end:]
    is_a_class = len(called_total) - len(totals) > len(data) / 5
    doubtful = [] if is_a_class else [body[i] for i in called_total if i not in totals]
    return Sorted(data, dropped, doubtful)
