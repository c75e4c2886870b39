"""A section of a report, as HTML that a notebook and the page both show."""

import base64
from dataclasses import dataclass
from html import escape
from typing import NamedTuple

from markdown_it import MarkdownIt

from byhand.figures.style import Picture
from byhand.prose import Prose, counted, grid, listed, literal, say, share_of
from byhand.tables.selection import Selection

MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table")
MOST_LISTED = 40


class Exhibit(NamedTuple):
    image: Picture | bytes  # bytes are a GIF
    caption: str
    alt: str
    frames: str = ""  # JSON for the page's player

    def html(self, player: bool) -> str:
        kind, content = (
            ("png", self.image.png)
            if isinstance(self.image, Picture)
            else ("gif", self.image)
        )
        source = f"data:image/{kind};base64,{base64.b64encode(content).decode()}"
        data = f'<script type="application/json" class="frames">{self.frames}</script>'
        return (
            f'<figure><div><img src="{source}" alt="{escape(self.alt)}" width="680">'
            f"{data if player and self.frames else ''}</div>"
            f"<figcaption>{escape(self.caption)}</figcaption></figure>"
        )


@dataclass(frozen=True)
class Section:
    title: str
    parts: list[Prose | Exhibit]

    def html(self, player: bool = True) -> str:
        parts = (
            p.html(player) if isinstance(p, Exhibit) else MARKDOWN.render(p.text)
            for p in self.parts
        )
        body = "\n".join(parts).replace(
            "<table>", '<div class="scroll" tabindex="0"><table>'
        )
        return f"<h2>{escape(self.title)}</h2>\n" + body.replace(
            "</table>", "</table></div>"
        )

    def _repr_html_(self) -> str:
        # Jupyter would set whatever lies between two of the user's $ signs as math.
        html = self.html(player=False)
        return f'<div class="mathjax_ignore tex2jax_ignore">{html}</div>'

    def __repr__(self) -> str:
        return f"<section: {self.title}>"


def bullets(*sentences: str) -> Prose:
    return Prose("\n".join(f"- {say(text).text}" for text in sentences if text))


def names(items: list[str]) -> str:
    """A user's names in a sentence, as typed."""
    more = [f"{len(items) - MOST_LISTED} more"] * (len(items) > MOST_LISTED)
    return listed([*(f"*{literal(item)}*" for item in items[:MOST_LISTED]), *more])


def in_brief(data: Selection) -> str:
    rows = len(data.table)
    return f"""This uses {share_of(len(data.X), rows)} rows, and
        {counted(len(data.features), "feature")}."""


def account_of_rows(data: Selection) -> list[Prose]:
    reasons: dict[str, list[int]] = {}
    for row in (~data.used).nonzero()[0].tolist():
        reasons.setdefault(data.reasons[row], []).append(
            data.table.columns[0].lines[row]
        )
    commonest = sorted(reasons.items(), key=lambda item: -len(item[1]))[:MOST_LISTED]
    rows = [(why, f"{len(lines):,}", lines[0]) for why, lines in commonest]
    aside = len(data.table) - len(data.X)
    text = f"""Of the {counted(len(data.table), "row")} read, {len(data.X):,} could be
        used and {f"{aside:,}" if aside else "none"} had to be set aside."""
    parts = [
        say(text),
        *[grid(["Why set aside", "Rows", "First on line"], rows)] * bool(rows),
    ]
    return parts + [bullets(*map(literal, data.notes[:MOST_LISTED]))] * bool(data.notes)


def the_data(data: Selection, standardise: bool) -> Section:
    scaling = (
        "Each is standardised, so that none counts for more because of its units."
        if standardise
        else "They are not standardised, so the one with the widest spread counts most."
    )
    by_reason: dict[str, list[str]] = {}
    for name, why in data.left_out.items():
        by_reason.setdefault(why, []).append(name)
    left_out = [f"{names(group)}: {literal(why)}." for why, group in by_reason.items()]
    return Section(
        "What was used",
        [
            say(f"Features: {names(data.features)}. {scaling}"),
            say("Columns left out:" if left_out else "No column was left out."),
            bullets(*left_out),
            *account_of_rows(data),
        ],
    )
