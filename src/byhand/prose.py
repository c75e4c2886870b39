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


@dataclass(frozen=True)
class Prose:
    """Markdown that a cell shows, with any findings that other pages quote from it."""

    text: str
    quotable: Mapping[str, str] = field(default_factory=dict)

    def _repr_mimebundle_(self, **_: Any) -> tuple[dict[str, str], dict[str, Any]]:
        metadata = {"findings": dict(self.quotable)} if self.quotable else {}
        return {"text/markdown": self.text}, metadata

    def __repr__(self) -> str:
        return "<prose>"


def say(*paragraphs: str) -> Prose:
    """Paragraphs, each unwrapped, so that a number at a line's start begins no list."""
    return Prose("\n\n".join(" ".join(text.split()) for text in paragraphs if text))


def findings(**sentences: str) -> Prose:
    """A chapter's summary. `{{< finding chapter name >}}` quotes one elsewhere."""
    unwrapped = {name: say(text).text for name, text in sentences.items()}
    return Prose("\n".join(f"- {text}" for text in unwrapped.values()), unwrapped)


def finding(name: str, sentence: str, *more: str) -> Prose:
    """A result, said where it is found. The front page quotes the first sentence.

    The next text continues that paragraph, and each later one has its own.
    """
    text = say(" ".join([sentence, *more[:1]]), *more[1:]).text
    return Prose(text, {name: say(sentence).text})


def literal(value: object) -> str:
    """Markdown that shows `value` as typed, whatever markup it holds.

    Character references survive where backslashes do not: Jupyter looks for math and
    Quarto for shortcodes before either parses the Markdown.
    """
    text = " ".join(str(value).split())
    markup = r"[^\w ,.%/=?!;()-]|(?<![^\W_])[_-]|[_-](?![^\W_])|(?<=www)\.|\.(?=\.)"
    return re.sub(markup, lambda match: f"&#{ord(match[0])};", text)


def table(
    columns: "Mapping[str, Iterable[object]] | pd.DataFrame", text_columns: int = 1
) -> Prose:
    """A DataFrame, or a table from heading to cells.

    Columns after the text ones align right. Floats are rounded, a column at a time.
    """
    if not isinstance(columns, Mapping):
        names = ["" if name is None else name for name in columns.index.names]
        if names != [""] or columns.index.dtype.kind != "i":  # more than row numbers
            columns = columns.reset_index(names=names, allow_duplicates=True)
    levels = [name if isinstance(name, tuple) else [name] for name in columns]
    header = [" ".join(map(str, parts)) for parts in levels]
    cells = (rounded(values) for _, values in columns.items())
    return grid(header, zip(*cells, strict=True), text_columns)


def rounded(values: Iterable[object]) -> list[object]:
    """Floats to the same decimals: four digits of the largest, less any final zeros."""
    cells = list(values)
    floats = [float(v) for v in cells if is_float(v) and math.isfinite(v)]
    largest = max(map(abs, floats), default=0) or 1
    most = max(
        0, 3 - math.floor(math.log10(max(largest, 1) if largest > 0.1 else largest))
    )
    places = next(
        p for p in range(most + 1) if all(round(v, p) == round(v, most) for v in floats)
    )
    return [
        ("" if math.isnan(v) else f"{v:z.{places}f}") if is_float(v) else v
        for v in cells
    ]


def is_float(value: object) -> TypeGuard[float]:
    return isinstance(value, Real) and not isinstance(value, Integral)


def grid(
    header: list[str], rows: Iterable[Iterable[object]], text_columns: int = 1
) -> Prose:
    """A table from rows. Headings and cells are shown as typed."""
    rule = [":--" if i < text_columns else "--:" for i in range(len(header))]
    lines = [map(literal, header), rule, *(map(literal, row) for row in rows)]
    return Prose("\n".join(f"| {' | '.join(line)} |" for line in lines))


def listed(items: Iterable[object], last: str = "and") -> str:
    """`1, 2 and 6`."""
    words = [str(item) for item in items]
    if len(words) < 2:
        return "".join(words)
    return f"{', '.join(words[:-1])} {last} {words[-1]}"


def counted(number: SupportsIndex, noun: str) -> str:
    """`1 row`, `1,200 rows`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


class Noun:
    """What a row is, as Markdown. An irregular plural follows a slash: `mouse/mice`."""

    def __init__(self, word: str | None) -> None:
        one, _, many = (part.strip() for part in (word or "row").partition("/"))
        stem = re.sub("(?<=[^aeiou])y$", "ie", re.sub("(s|x|z|ch|sh)$", r"\1e", one))
        self.one, self.many = literal(one), literal(many or f"{stem}s")

    def counted(self, number: SupportsIndex) -> str:
        return f"{number:,} {self.one if number == 1 else self.many}"


def column_names(columns: Sequence[str]) -> str:
    """`bill length and flipper length`, or for a wide table `64 measurements`."""
    if len(columns) > MOST_NAMED:
        return f"{len(columns):,} measurements"
    return listed(literal(name_and_unit(column)[0]) for column in columns)


def axis_names(columns: Sequence[str], standardised: bool = False) -> list[str]:
    """`Bill length (mm)`, or `Bill length (standardised)`."""
    return [
        name[:1].upper() + name[1:] + (" (standardised)" if standardised else unit)
        for name, unit in map(name_and_unit, columns)
    ]


def name_and_unit(column: str) -> tuple[str, str]:
    """`bill_length_mm` as `bill length` and ` (mm)`, if the unit is a common one."""
    *words, last = column.split("_")
    if words and last in ("mm", "cm", "m", "km", "mg", "g", "kg"):
        return " ".join(words), f" ({last})"
    return " ".join([*words, last]), ""


def share_of(part: int, whole: int) -> str:
    """`all 30`, `none of the 30`, `12 of the 30`."""
    if part == whole:
        return f"all {whole:,}"
    return f"{f'{part:,}' if part else 'none'} of the {whole:,}"
