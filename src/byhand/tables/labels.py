"""Reads cells as labels, and brings the different spellings of one together."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from byhand.prose import listed
from byhand.tables.numbers import SPREADSHEET_ERRORS

# These mark a gap. Numbers have more such marks, but "none" and "-" may be classes.
MISSING = {
    "", "?", "NA", "N/A", "n/a", "NaN", "nan", "<NA>", "NULL", "null", "\\N",
    *map(str.upper, SPREADSHEET_ERRORS),
}  # fmt: skip
# However these are capitalised, and however often, each is one label.
ALWAYS_MERGED = {"yes", "no", "ok", "true", "false", "male", "female"}
# A spelling is common from this many rows, and this share of the commonest one's rows.
COMMON_ROWS = 5
COMMON_SHARE = 0.25
REGIONS = {"EU", "EMEA", "APAC", "APJ", "LATAM", "MENA", "ANZ"}

INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\0\u200b\ufeff]")  # a terminal's colours too
FINAL_STOP = re.compile(r"(?<=[^\W\d]{3})\.$")  # after three letters or more
REPEATED_LETTERS = re.compile(r"(?:(.)\1+)+")  # as in the genotype aabb


def clean(text: str) -> str:
    """Remove padding and invisible marks, and join each accent to its letter."""
    visible = INVISIBLE.sub("", text)
    return unicodedata.normalize("NFC", " ".join(visible.split()))


def identity(label: str) -> str:
    """Return the form that all spellings of a label share.

    That is the label in lower case, with no final full stop. A code such as Aa or AaBb
    is returned as it is, because its case has a meaning.
    """
    folded = unicodedata.normalize("NFKC", label).casefold()
    word = FINAL_STOP.sub("", folded)
    letters = sum(map(str.isalpha, word))
    is_code = letters < 3 or REPEATED_LETTERS.fullmatch(word[:12])
    return label if is_code and word not in ALWAYS_MERGED else word


def na_is_a_place(labels: Iterable[str]) -> bool:
    """Tell whether NA is a place here, as it is beside APAC or among DE and FR."""
    others = [label for label in labels if label not in MISSING]
    are_countries = all(len(label) == 2 and label.isupper() for label in others)
    return (are_countries and len(others) > 1) or not REGIONS.isdisjoint(others)


def spellings_of(counts: Counter[str]) -> dict[str, list[str]]:
    """Group the labels by their identity, the commonest first, and leave gaps out."""
    gaps = MISSING - {"NA"} if na_is_a_place(counts) else MISSING
    spellings = defaultdict(list)
    for label in sorted(counts, key=lambda label: (-counts[label], label)):
        if label not in gaps:
            spellings[identity(label)].append(label)
    return spellings


def read_labels(cells: Sequence[str]) -> tuple[list[str | None], list[str]]:
    """Return each cell's label in its commonest spelling, and notes on the spellings.

    A rare spelling is a slip. Two common ones, such as hid and hId, are two labels.
    A gap becomes None.
    """
    cleaned = {cell: clean(cell) for cell in set(cells)}
    counts = Counter(cleaned[cell] for cell in cells)
    label_of: dict[str, str] = {}
    notes = []
    for word, (commonest, *others) in spellings_of(counts).items():
        fewest_rows = max(COMMON_ROWS, COMMON_SHARE * counts[commonest])
        apart = [spelling for spelling in others if counts[spelling] >= fewest_rows]
        if word in ALWAYS_MERGED:
            apart = []
        slips = [s for s in others if s not in apart]
        for spelling in (commonest, *others):
            label_of[spelling] = commonest if spelling in slips else spelling
        if slips:
            named = listed(map(repr, [commonest, *slips]))
            notes.append(f"{named} are one class, {commonest!r}.")
        if apart:
            named = listed(map(repr, [commonest, *apart]))
            notes.append(f"{named} are common, so stay apart.")
    return [label_of.get(cleaned[cell]) for cell in cells], notes
