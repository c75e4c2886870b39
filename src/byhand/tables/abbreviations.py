"""Reads 5.3k as 5,300 and 3.2M as 3,200,000, in a column of counts or money.

The same letters are also units and codes: 300 K is a temperature, 5m a length, 512B a
file size and 3B a seat. So the whole column must show that they are abbreviations,
unless they can hardly be anything else, as in 5.3k and $3.2M.
"""

import math
import re
from collections.abc import Iterable
from decimal import Decimal

from byhand.tables.numbers import Written

# Each suffix stands for this many zeros.
ZEROS = {"k": 3, "K": 3, "m": 6, "M": 6, "b": 9, "B": 9, "bn": 9}
# After a whole number with no currency, these are more likely metres or bytes.
DOUBTFUL = {"m", "b", "B"}
# These are no units, so they are abbreviations even on every number of a column.
CERTAIN = {"k", "bn"}
UNIT = re.compile(rf"([A-Z]{{0,2}}\$|[€£¥₹]|)({'|'.join(ZEROS)}|)")


def split_unit(unit: str) -> tuple[str, str]:
    """Split a unit such as $K into currency and suffix. Any other has no suffix."""
    match = UNIT.fullmatch(unit)
    return (match[1], match[2]) if match else (unit, "")


def may_abbreviate(unit: str, clear_from_context: bool) -> bool:
    """Tell whether a unit is no more than a currency and a suffix for some zeros."""
    if not UNIT.fullmatch(unit):
        return False
    return clear_from_context or unit not in DOUBTFUL


def must_abbreviate(unit: str) -> bool:
    """Tell whether a unit has a suffix that can only stand for zeros."""
    currency, suffix = split_unit(unit)
    return suffix in CERTAIN or bool(currency and suffix)


def shifted(value: float, zeros: int) -> float:
    """Multiply by a power of ten exactly. In floats, 16.1 * 1000 is not 16,100."""
    return float(Decimal(str(value)).scaleb(zeros))


def in_full(written: Written) -> Written:
    """Return the reading with its suffix multiplied out."""
    currency, suffix = split_unit(written.unit)
    zeros = ZEROS.get(suffix, 0)
    values = {mark: shifted(value, zeros) for mark, value in written.values.items()}
    return Written(values, currency)


def is_whole(written: Written) -> bool:
    """Tell whether a reading is a whole number under some decimal mark."""
    return any(value.is_integer() for value in written.values.values())


def skips_a_scale(readings: Iterable[Written]) -> bool:
    """Tell whether the values jump a scale, such as from units straight to millions."""
    sizes = (max(map(abs, in_full(written).values.values())) for written in readings)
    scales = {int(math.log10(size) // 3) for size in sizes if 0 < size < math.inf}
    return any(scale + 1 not in scales for scale in sorted(scales)[:-1])


def abbreviations_in(readings: Iterable[Written]) -> set[str]:
    """Return the suffixes that are abbreviations in a column of these readings.

    One suffix throughout is the column's unit, unless it can only stand for zeros. A
    column of several scales must skip none, and its plain numbers must be counts or
    money.
    """
    amounts = []
    suffixes = set()
    for written in readings:
        if not UNIT.fullmatch(written.unit) or not any(written.values.values()):
            continue  # another unit, or a zero, which is the same in every scale
        if not written.unit and not is_whole(written):
            return set()
        amounts.append(written)
        if may_abbreviate(written.unit, clear_from_context=not is_whole(written)):
            _, suffix = split_unit(written.unit)
            suffixes.add(suffix)
    accepted = [w for w in amounts if split_unit(w.unit)[1] in suffixes]
    if len(suffixes) < 2:
        is_throughout = len(accepted) == len(amounts)
        is_certain = any(must_abbreviate(written.unit) for written in accepted)
        return suffixes if is_throughout and is_certain else set()
    return set() if skips_a_scale(accepted) else suffixes - {""}
