"""A page and a notebook from results already computed. Neither needs Quarto."""

from collections.abc import Mapping
from html import escape
from typing import Any

import nbformat
from nbformat import v4

from byhand import __version__
from byhand.publish.project import template

KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}
PAGE = """\
<!DOCTYPE html>
<html lang="en-GB">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<link rel="icon" href="data:,">
<style>{style}</style>
</head>
<body>
<main class="numbered">
<header><p class="kicker">A report by byhand {version}</p><h1>{title}</h1></header>
<nav class="contents" aria-label="Contents"><ul>{contents}</ul></nav>
{body}
</main>
<script>{script}</script>
</body>
</html>
"""


def page(title: str, sections: Mapping[str, str]) -> str:
    """One offline file in the chapters' style, from each section's title and HTML."""
    style, *scripts = (
        (template() / "style" / name).read_text("utf-8")
        for name in ("report.css", "player.js", "page.js")
    )
    links, body = [], []
    for number, (heading, html) in enumerate(sections.items(), 1):
        links.append(f'<li><a href="#section-{number}">{escape(heading)}</a></li>')
        body.append(f'<h2 id="section-{number}">{escape(heading)}</h2>\n{html}')
    return PAGE.format(
        title=escape(title),
        style=style,
        script="".join(scripts),
        contents="".join(links),
        body="\n".join(body),
        version=__version__,
    )


def notebook(introduction: str, code: str, value: Any) -> bytes:
    """A notebook of one code cell, with the value that it gave."""
    data = {"text/html": value._repr_html_(), "text/plain": repr(value)}
    output = v4.new_output("execute_result", data, execution_count=1)
    cells = [
        v4.new_markdown_cell(introduction, id="introduction"),
        v4.new_code_cell(code, id="analysis", execution_count=1, outputs=[output]),
    ]
    metadata = {"kernelspec": KERNEL, "language_info": {"name": "python"}}
    text = nbformat.writes(v4.new_notebook(cells=cells, metadata=metadata))
    return (text + "\n").encode(errors="replace")
