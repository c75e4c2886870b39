"""A section of a report, as HTML that a notebook and the page both show."""

import base64
import re
from collections import Counter
from dataclasses import dataclass
from html import escape
from typing import NamedTuple

import numpy as np
from markdown_it import MarkdownIt

from byhand.figures.style import SHOWN_PIXELS, Picture
from byhand.prose import Prose, counted, listed, literal, say, share_of
from byhand.study.options import OPTIONS
from byhand.tables.selection import Selection

MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table")
# Messages name an option as Python spells it: `exclude=`, `decimal="comma"`.
SETTING = re.compile(rf'(`(?:{"|".join(OPTIONS)})=[-\w"]*`)')
MOST_LISTED = 40
MOST_WARNINGS = 4  # in the findings; the rest come with the notes


class Exhibit(NamedTuple):
    image: Picture | bytes  # bytes are a GIF
    caption: str
    alt: str
    frames: str = ""  # JSON for the page's player

    def html(self, player: bool) -> str:
        kind = "png" if isinstance(self.image, Picture) else "gif"
        content = self.image.png if isinstance(self.image, Picture) else self.image
        source = f"data:image/{kind};base64,{base64.b64encode(content).decode()}"
        data = f'<script type="application/json" class="frames">{self.frames}</script>'
        return (
            f'<figure><div><img src="{source}" alt="{escape(self.alt)}" '
            f'width="{SHOWN_PIXELS}">{only(player and self.frames, data)}</div>'
            f"<figcaption>{escape(self.caption)}</figcaption></figure>"
        )


@dataclass(frozen=True, repr=False)
class Section:
    title: str
    parts: list[Prose | Exhibit]

    def body(self, player: bool = True) -> str:
        parts = (
            p.html(player) if isinstance(p, Exhibit) else MARKDOWN.render(p.text)
            for p in self.parts
        )
        box = r'<div class="scroll" tabindex="0">\g<0></div>'
        return re.sub("(?s)<table>.*?</table>", box, "\n".join(parts))

    def _repr_html_(self) -> str:
        # Jupyter would set whatever lies between two of the user's $ signs as math.
        return (
            f'<div class="mathjax_ignore tex2jax_ignore"><h2>{escape(self.title)}</h2>'
            f"\n{self.body(player=False)}</div>"
        )


def bullets(*sentences: str) -> Prose:
    return Prose("\n".join(f"- {say(text).text}" for text in sentences if text))


def only(condition: object, text: str) -> str:
    return text if condition else ""


def names(items: list[str], most: int = MOST_LISTED) -> str:
    """A user's names in a sentence, as typed."""
    words = [f"*{literal(item)}*" for item in items[:most]]
    return listed([*words, f"{len(items) - most} more"] if items[most:] else words)


def noted(note: str) -> str:
    """A plain message as Markdown: the settings are code, and the rest is as typed."""
    pieces = SETTING.split(note)
    pieces[::2] = map(literal, pieces[::2])
    return " ".join(pieces).replace("` .", "`.")


def in_brief(data: Selection) -> list[str]:
    """The last lines of the findings."""
    used = f"""This uses {share_of(len(data.X), len(data.table))} rows, and
        {counted(len(data.features), "feature")}: {names(data.features, 8)}.
        {only(data.dropped, f"It leaves out {names(data.dropped, 8)}.")}"""
    return [used, *map(noted, data.warnings[:MOST_WARNINGS])]


def account_of_rows(data: Selection, notes: list[str]) -> Prose:
    first, aside = data.table.columns[0], Counter(data.reasons[~data.used])
    reasons = (
        f"""Set aside {counted(rows, "row")} with {literal(why)}, first on
        {first.lines.name} {literal(first.lines[(data.reasons == why).argmax()])}."""
        for why, rows in aside.items()
    )
    return bullets(*reasons, *map(noted, notes[:MOST_LISTED]))


def the_data(data: Selection, standardise: bool) -> Section:
    numbers = [name for name in data.features if name not in data.levels]
    scaled = "Each is standardised, so that its unit makes no difference."
    if not standardise:
        scaled = "They are not standardised, so the widest spread counts most."
    gappy = counted(gaps := np.isnan(data.X).any(axis=1).sum(), "row")
    text = say(
        only(numbers, f"Numeric features: {names(numbers)}. {scaled}"),
        only(data.target and gaps, f"Gaps, in {gappy}, get the training rows' median."),
        only(data.levels, f"Categories: {names(list(data.levels))}."),
    )
    by_reason: dict[str, list[str]] = {}
    for name, why in data.left_out.items():
        by_reason.setdefault(why, []).append(name)
    columns = [f"Left out {names(n)}: {literal(why)}." for why, n in by_reason.items()]
    rows = account_of_rows(data, data.notes + data.warnings[MOST_WARNINGS:])
    return Section("What was used", [text, bullets(*columns), rows])
