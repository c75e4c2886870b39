"""Tells which character separates the cells in a sample of a text file."""

import re
from collections import Counter

from byhand.tables.numbers import is_number

# Of two that fit equally well, the first is taken: it is the rarer one inside a cell.
SEPARATORS = ["\t", ";", "|", ","]
NOT_COMMA = re.compile(r"[\t;|]")
QUOTED_CELL = re.compile(r'(?<![^\s,;|])"[^"]*(?:""[^"]*)*"')


def without_commas_in_numbers(line: str) -> str:
    """Drop a line's commas if they all lie inside numbers, as in `Ann;1,5;2,3`."""
    cells = NOT_COMMA.split(line)
    if len(cells) > 1 and all(is_number(cell) for cell in cells if "," in cell):
        return line.replace(",", "")
    return line


def usual_count(lines: list[str], separator: str) -> tuple[int, int]:
    """Return the usual count of this separator in a line, and how many have it."""
    counts = Counter(line.count(separator) for line in lines if separator in line)
    return counts.most_common(1)[0] if counts else (0, 0)


def fit(lines: list[str], separator: str) -> tuple[int, int, int]:
    """Score a separator by the lines that hold it. The other two scores break ties."""
    holding = sum(separator in line for line in lines)
    _, agreeing = usual_count(lines, separator)
    # In prose, a space follows each comma or semicolon.
    text = "\n".join(lines)
    outside_prose = text.count(separator) - text.count(separator + " ")
    return holding, agreeing, outside_prose


def is_spaced(lines: list[str]) -> bool:
    """Tell whether spaces separate the cells, and do not just pad or part words."""
    with_others = sum(any(mark in line for mark in SEPARATORS) for line in lines)
    spaces, agreeing = usual_count(lines, " ")
    if agreeing <= max(with_others, len(lines) / 2):
        return False
    # Under a heading of one word, `5 kg` or `Ann Lee` is one cell.
    return spaces > 1 or " " in lines[0]


def guess_separator(sample: str) -> str:
    """Return the character that splits the most lines. One column gets the comma.

    The sample's lines must have no padding, and no runs of spaces.
    """
    unquoted = QUOTED_CELL.sub("text", sample)
    lines = [without_commas_in_numbers(line) for line in unquoted.split("\n") if line]
    if is_spaced(lines):
        return " "
    present = [mark for mark in SEPARATORS if any(mark in line for line in lines)]
    return max(present, key=lambda mark: fit(lines, mark), default=",")
