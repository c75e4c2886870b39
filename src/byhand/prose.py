"""Computed sentences and tables, as Markdown that reads alike in Jupyter and Quarto.

HTML outputs, a plain DataFrame included, would make Quarto fetch scripts from the web.
"""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, SupportsIndex, TypeGuard

if TYPE_CHECKING:
    import pandas as pd

MOST_NAMED = 6  # columns, in a sentence or across a table
# A quote that leads to another page, and that goes where that page is absent.
POINTER = re.compile(r"(?m)^> .*\]\([^):]+\.(ipynb|qmd)\b.*\n*")
# Any character that Markdown, or Jupyter's or Quarto's additions to it, might act on.
MARKUP = re.compile(
    r"""
    [^\w ,.%/=?!;()-]   # all but letters, digits and harmless punctuation
    | (?<![^\W_])[_-]   # _ or - at the start of a word
    | [_-](?![^\W_])    # or at its end
    | (?<=www)\.        # which would make a link
    | \.(?=\.)          # which would make an ellipsis
    """,
    re.VERBOSE,
)
UNITS = "mm", "cm", "m", "km", "mg", "g", "kg"


@dataclass(frozen=True)
class Prose:
    """Markdown that a cell shows, with any findings that other pages quote from it."""

    text: str
    quotable: Mapping[str, str] = field(default_factory=dict)

    def _repr_mimebundle_(self, **_: Any) -> tuple[dict[str, str], dict[str, Any]]:
        """Give Jupyter the Markdown, and store the findings beside it."""
        metadata = {"findings": dict(self.quotable)} if self.quotable else {}
        return {"text/markdown": self.text}, metadata

    def __repr__(self) -> str:
        return "<prose>"


def say(*paragraphs: str) -> Prose:
    """Show each text as a paragraph.

    Its lines are joined, so that a number at the start of one begins no Markdown list.
    """
    unwrapped = [" ".join(text.split()) for text in paragraphs if text]
    return Prose("\n\n".join(unwrapped))


def findings(**sentences: str) -> Prose:
    """Show a list of results. `{{< finding chapter name >}}` quotes one elsewhere."""
    unwrapped = {name: say(text).text for name, text in sentences.items()}
    return Prose("\n".join(f"- {text}" for text in unwrapped.values()), unwrapped)


def finding(name: str, sentence: str, *more: str) -> Prose:
    """Show a result, and let the front page quote `sentence` by this name.

    The next text continues that paragraph, and each later one has its own.
    """
    first_paragraph = " ".join([sentence, *more[:1]])
    shown = say(first_paragraph, *more[1:])
    return Prose(shown.text, {name: say(sentence).text})


def literal(value: object) -> str:
    """Return Markdown that shows `value` as typed, whatever markup it holds.

    Character references survive where backslashes do not: Jupyter looks for math and
    Quarto for shortcodes before either parses the Markdown.
    """
    text = " ".join(str(value).split())
    return MARKUP.sub(lambda match: f"&#{ord(match[0])};", text)


def table(
    columns: "Mapping[str, Iterable[object]] | pd.DataFrame", text_columns: int = 1
) -> Prose:
    """Show a DataFrame, or a mapping from each heading to the cells under it.

    Columns after the text ones align right. Floats are rounded, a column at a time.
    """
    if not isinstance(columns, Mapping):
        columns = with_index(columns)
    header = [heading(name) for name in columns]
    cells = [rounded(values) for _, values in columns.items()]
    return grid(header, zip(*cells, strict=True), text_columns)


def with_index(frame: "pd.DataFrame") -> "pd.DataFrame":
    """Turn the index into columns, unless it holds nothing but row numbers."""
    names = ["" if name is None else name for name in frame.index.names]
    if names == [""] and frame.index.dtype.kind == "i":
        return frame
    return frame.reset_index(names=names, allow_duplicates=True)


def heading(name: object) -> str:
    """Write a column's name, which pandas gives as a tuple if it has several levels."""
    if isinstance(name, tuple):
        return " ".join(str(level) for level in name)
    return str(name)


def decimal_places(floats: Sequence[float]) -> int:
    """Count the decimals that show four digits of the largest, less any final zeros."""
    largest = max((abs(value) for value in floats), default=0)
    if largest == 0 or 0.1 < largest < 1:
        largest = 1  # so that a share has three decimals
    most = max(0, 3 - math.floor(math.log10(largest)))
    for places in range(most):
        if all(round(value, places) == round(value, most) for value in floats):
            return places
    return most


def rounded(values: Iterable[object]) -> list[object]:
    """Write all the floats of a column to the same decimals, and NaN as nothing."""
    cells = list(values)
    floats = [float(cell) for cell in cells if is_float(cell) and math.isfinite(cell)]
    places = decimal_places(floats)
    for position, cell in enumerate(cells):
        if is_float(cell):
            cells[position] = "" if math.isnan(cell) else f"{cell:z.{places}f}"
    return cells


def is_float(value: object) -> TypeGuard[float]:
    """Say whether the value is a float, of Python's or of NumPy's."""
    return isinstance(value, Real) and not isinstance(value, Integral)


def grid(
    header: list[str], rows: Iterable[Iterable[object]], text_columns: int = 1
) -> Prose:
    """Show a table that is given row by row. Headings and cells are shown as typed."""
    rule = [":--" if i < text_columns else "--:" for i in range(len(header))]
    lines = [[literal(name) for name in header], rule]
    for row in rows:
        lines.append([literal(cell) for cell in row])
    return Prose("\n".join(f"| {' | '.join(line)} |" for line in lines))


def listed(items: Iterable[object], last: str = "and") -> str:
    """Join the items as a sentence does: `1, 2 and 6`."""
    words = [str(item) for item in items]
    if len(words) < 2:
        return "".join(words)
    return f"{', '.join(words[:-1])} {last} {words[-1]}"


def one_of(numbers: Sequence[int]) -> str:
    """Write a choice of rising numbers: `9 or 10`, or `3 to 8` for an unbroken run."""
    is_unbroken = numbers[-1] - numbers[0] == len(numbers) - 1
    if is_unbroken and len(numbers) > 2:
        return f"{numbers[0]} to {numbers[-1]}"
    return listed(numbers, "or")


def counted(number: SupportsIndex, noun: str) -> str:
    """Write a number with its noun: `1 row`, or `1,200 rows`."""
    ending = "" if number == 1 else "s"
    return f"{number:,} {noun}{ending}"


def plural(word: str) -> str:
    """Form a regular plural: `days`, `finches`, `galaxies`."""
    if word.endswith(("s", "x", "z", "ch", "sh")):
        return f"{word}es"
    if re.search("[^aeiou]y$", word):
        return f"{word[:-1]}ies"
    return f"{word}s"


class Noun:
    """What a row is, as Markdown. An irregular plural follows a slash: `mouse/mice`."""

    def __init__(self, word: str | None) -> None:
        one, _, many = (word or "row").partition("/")
        self.one = literal(one)
        self.many = literal(many.strip() or plural(one.strip()))

    def counted(self, number: SupportsIndex) -> str:
        """Write a number with the noun: `1 mouse`, or `1,200 mice`."""
        word = self.one if number == 1 else self.many
        return f"{number:,} {word}"


def column_names(columns: Sequence[str]) -> str:
    """Name columns in a sentence: `width and height`, or `64 measurements` if many."""
    if len(columns) > MOST_NAMED:
        return f"{len(columns):,} measurements"
    return listed(literal(name_and_unit(column)[0]) for column in columns)


def axis_names(columns: Sequence[str], standardised: bool = False) -> list[str]:
    """Name columns on an axis: `Bill length (mm)`, or `Bill length (standardised)`."""
    names = []
    for column in columns:
        name, unit = name_and_unit(column)
        if standardised:
            unit = " (standardised)"
        names.append(name[:1].upper() + name[1:] + unit)
    return names


def name_and_unit(column: str) -> tuple[str, str]:
    """Split `bill_length_mm` into `bill length` and ` (mm)`, if it ends in a unit."""
    # An underscore at either end parts no words, so it stays.
    words = re.split(r"(?<=[^_])_+(?=[^_])", column)
    if len(words) > 1 and words[-1] in UNITS:
        return " ".join(words[:-1]), f" ({words[-1]})"
    return " ".join(words), ""


def share_of(part: int, whole: int) -> str:
    """Write a part of a whole: `all 30`, `none of the 30`, `12 of the 30`."""
    if part == whole:
        return f"all {whole:,}"
    if part == 0:
        return f"none of the {whole:,}"
    return f"{part:,} of the {whole:,}"
