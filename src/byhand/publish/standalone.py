"""A page and a notebook from results already computed. Neither needs Quarto."""

from collections.abc import Sequence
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
{body}
</main>
<script>{script}</script>
</body>
</html>
"""


def page(title: str, sections: Sequence[str]) -> bytes:
    """One offline file in the chapters' style."""
    style, script = (
        (template() / "style" / name).read_text("utf-8")
        for name in ("report.css", "player.js")
    )
    html = PAGE.format(
        title=escape(title),
        style=style,
        script=script,
        body="\n".join(sections),
        version=__version__,
    )
    return html.encode(errors="replace")


def notebook(introduction: str, executed: Sequence[tuple[str, Any]]) -> bytes:
    """A notebook of code cells, each with the value that it gave, or None."""
    cells = [v4.new_markdown_cell(introduction, id="introduction")]
    for count, (source, value) in enumerate(executed, 1):
        cell = v4.new_code_cell(source, id=f"cell-{count}", execution_count=count)
        if value is not None:
            data = {"text/html": value._repr_html_(), "text/plain": repr(value)}
            cell.outputs.append(
                v4.new_output("execute_result", data, execution_count=count)
            )
        cells.append(cell)
    metadata = {"kernelspec": KERNEL, "language_info": {"name": "python"}}
    text = nbformat.writes(v4.new_notebook(cells=cells, metadata=metadata))
    return (text + "\n").encode(errors="replace")
