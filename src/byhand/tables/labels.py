"""Cells to class labels, with different spellings of one label brought together."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence

from byhand.prose import listed
from byhand.tables.numbers import SPREADSHEET_ERRORS

# Fewer than for numbers: "none" and "-" may well be classes.
MISSING = {
    "", "?", "NA", "N/A", "n/a", "NaN", "nan", "<NA>", "NULL", "null", "\\N",
    *map(str.upper, SPREADSHEET_ERRORS),
}  # fmt: skip
REGIONS = {"EU", "EMEA", "APAC", "APJ", "LATAM", "MENA", "ANZ"}


def clean(text: str) -> str:
    """Without padding or invisible marks, and with accents composed."""
    visible = re.sub(r"\x1b\[[\d;]*m|[\0\u200b\ufeff]", "", text)
    return unicodedata.normalize("NFC", " ".join(visible.split()))


def identity(label: str) -> str:
    """What spellings of one label share. In a code, like Aa or AaBb, case counts."""
    word = re.sub(
        r"(?<=[^\W\d]{3})\.$", "", unicodedata.normalize("NFKC", label).casefold()
    )
    is_code = sum(map(str.isalpha, word)) < 3 or re.fullmatch(r"(?:(.)\1+)+", word[:12])
    return label if is_code and word not in ("no", "ok") else word


def read_labels(cells: Sequence[str]) -> tuple[list[str | None], list[str]]:
    """Each cell's label in its commonest spelling, and notes on what was merged."""
    cleaned = {cell: clean(cell) for cell in set(cells)}
    counts = Counter(cleaned[cell] for cell in cells)
    others = [label for label in counts if label not in MISSING]
    # Beside APAC, or among DE and FR, NA is a place. Among TRUE and FALSE it is not.
    pairs = all(len(label) == 2 and label.isupper() for label in others)
    codes = (pairs and len(others) > 1) or not REGIONS.isdisjoint(others)
    spellings = defaultdict(list)
    for label, _ in counts.most_common():
        if label not in MISSING or (codes and label == "NA"):
            spellings[identity(label)].append(label)
    usual = {label: group[0] for group in spellings.values() for label in group}
    notes = [
        f"{listed(map(repr, group))} are one class, {group[0]!r}."
        for group in spellings.values()
        if len(group) > 1
    ]
    return [usual.get(cleaned[cell]) for cell in cells], notes
