"""A section of a report, as HTML that a notebook and the page both show."""

import base64
import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from html import escape
from typing import NamedTuple

from markdown_it import MarkdownIt

from byhand.figures.style import SHOWN_PIXELS, Picture
from byhand.prose import Prose, counted, listed, literal, say, share_of
from byhand.study.options import OPTIONS
from byhand.tables.selection import Selection

MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table")
# Messages name an option as Python spells it: `exclude=`, `decimal="comma"`.
SETTING = re.compile(rf'(`(?:{"|".join(OPTIONS)})=[-\w"]*`)')
MOST_LISTED = 40
MOST_WARNINGS = 4  # The findings show this many, and "What was used" shows the rest.


class Exhibit(NamedTuple):
    """A figure with its caption."""

    image: Picture | bytes  # Bytes are a GIF.
    caption: str
    alt: str
    frames: str = ""  # JSON for the page's player

    def html(self, player: bool) -> str:
        """Return the figure as HTML, with the image inside it."""
        if isinstance(self.image, Picture):
            source = (
                f"data:image/png;base64,{base64.b64encode(self.image.png).decode()}"
            )
        else:
            source = f"data:image/gif;base64,{base64.b64encode(self.image).decode()}"
        data = f'<script type="application/json" class="frames">{self.frames}</script>'
        return (
            f'<figure><div><img src="{source}" alt="{escape(self.alt)}" '
            f'width="{SHOWN_PIXELS}">{only(player and self.frames, data)}</div>'
            f"<figcaption>{escape(self.caption)}</figcaption></figure>"
        )


@dataclass(frozen=True, repr=False)
class Section:
    """A heading, and the text and figures under it."""

    title: str
    parts: list[Prose | Exhibit]

    def body(self, player: bool = True) -> str:
        """Return the parts as HTML. A wide table scrolls inside its own box."""
        parts = [
            part.html(player)
            if isinstance(part, Exhibit)
            else MARKDOWN.render(part.text)
            for part in self.parts
        ]
        box = r'<div class="scroll" tabindex="0">\g<0></div>'
        return re.sub("(?s)<table>.*?</table>", box, "\n".join(parts))

    def _repr_html_(self) -> str:
        """Show the section in Jupyter."""
        # Without these classes, whatever lies between two $ signs would be set as math.
        return (
            f'<div class="mathjax_ignore tex2jax_ignore"><h2>{escape(self.title)}</h2>'
            f"\n{self.body(player=False)}</div>"
        )


def bullets(*sentences: str) -> Prose:
    """Make a list with an item for each text that is not empty."""
    return Prose("\n".join(f"- {say(text).text}" for text in sentences if text))


def only(condition: object, text: str) -> str:
    """Return the text if the condition holds, and otherwise ""."""
    return text if condition else ""


def names(items: list[str], most: int = MOST_LISTED) -> str:
    """List a user's names in a sentence, in italics and as typed."""
    words = [f"*{literal(item)}*" for item in items[:most]]
    if len(items) > most:
        words.append(f"{len(items) - most} more")
    return listed(words)


def noted(note: str) -> str:
    """Turn a plain message into Markdown, with its settings as code."""
    pieces = [
        piece if SETTING.fullmatch(piece) else literal(piece)
        for piece in SETTING.split(note)
    ]
    return " ".join(pieces).replace("` .", "`.")


def in_brief(data: Selection) -> list[str]:
    """Return the findings on which rows and columns were used, and any warnings."""
    used = f"""This uses {share_of(len(data.X), len(data.table))} rows, and
        {counted(len(data.features), "feature")}: {names(data.features, 8)}.
        {only(data.dropped, f"It leaves out {names(data.dropped, 8)}.")}"""
    warnings = [noted(warning) for warning in data.warnings[:MOST_WARNINGS]]
    return [used, *warnings]


def account_of_rows(data: Selection, notes: list[str]) -> Prose:
    """List the rows that were set aside, by reason, and then the notes."""
    lines = data.table.columns[0].lines
    items = []
    for reason, rows in Counter(data.reasons[~data.used]).items():
        first = lines[(data.reasons == reason).argmax()]
        items.append(f"""Set aside {counted(rows, "row")} with {literal(reason)}, first
            on {lines.name} {literal(first)}.""")
    items += [noted(note) for note in notes[:MOST_LISTED]]
    return bullets(*items)


def account_of_columns(data: Selection) -> Prose:
    """List the columns that were left out, by reason."""
    by_reason = defaultdict(list)
    for name, reason in data.left_out.items():
        by_reason[reason].append(name)
    items = [
        f"Left out {names(columns)}: {literal(reason)}."
        for reason, columns in by_reason.items()
    ]
    return bullets(*items)


def the_data(data: Selection, standardise: bool) -> Section:
    """Say which columns and rows were used, and why the others were not."""
    numbers = [name for name in data.features if name not in data.levels]
    if standardise:
        scaling = "Each is standardised, so that its unit makes no difference."
    else:
        scaling = "They are not standardised, so the widest spread counts most."
    features = say(
        only(numbers, f"Numeric features: {names(numbers)}. {scaling}"),
        only(data.levels, f"Categories: {names(list(data.levels))}."),
    )
    rows = account_of_rows(data, data.notes + data.warnings[MOST_WARNINGS:])
    return Section("What was used", [features, account_of_columns(data), rows])
