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
WORDS = {"yes", "no", "ok", "true", "false", "male", "female"}  # in any case at all
COMMON_ROWS, COMMON_SHARE = 5, 0.25  # of the commonest spelling's rows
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
    return label if is_code and word not in WORDS else word


def read_labels(cells: Sequence[str]) -> tuple[list[str | None], list[str]]:
    """Each cell's label in its commonest spelling, and notes on the spellings.

    A rare spelling is a slip. Two common ones, such as hid and hId, are two labels.
    """
    cleaned = {cell: clean(cell) for cell in set(cells)}
    counts = Counter(cleaned[cell] for cell in cells)
    others = [label for label in counts if label not in MISSING]
    # Beside APAC, or among DE and FR, NA is a place. Among TRUE and FALSE it is not.
    pairs = all(len(label) == 2 and label.isupper() for label in others)
    codes = (pairs and len(others) > 1) or not REGIONS.isdisjoint(others)
    spellings = defaultdict(list)
    for label, _ in sorted(counts.items(), key=lambda item: (-item[1], item[0])):
        if label not in MISSING or (codes and label == "NA"):
            spellings[identity(label)].append(label)
    usual: dict[str, str] = {}
    notes = []
    for word, (first, *others) in spellings.items():
        common = max(COMMON_ROWS, COMMON_SHARE * counts[first])
        apart = [s for s in others if counts[s] >= common and word not in WORDS]
        slips = [s for s in others if s not in apart]
        usual |= {s: s for s in (first, *apart)} | dict.fromkeys(slips, first)
        verdicts = {f"one class, {first!r}": slips, "common, so stay apart": apart}
        for verdict, some in verdicts.items():
            if some:
                notes.append(f"{listed(map(repr, [first, *some]))} are {verdict}.")
    return [usual.get(cleaned[cell]) for cell in cells], notes
