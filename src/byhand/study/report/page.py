"""A report as one offline page, which needs no Quarto."""

from html import escape

from byhand import __version__
from byhand.publish.project import template
from byhand.study.report.sections import Section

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


def web_file(name: str) -> str:
    """Read a style sheet or a script that the chapters' pages use too."""
    return (template() / "style" / "web" / name).read_text("utf-8")


def page(title: str, sections: list[Section]) -> str:
    """Return the sections as one HTML file, in the chapters' style."""
    links = []
    body = []
    for number, section in enumerate(sections, 1):
        heading = escape(section.title)
        links.append(f'<li><a href="#section-{number}">{heading}</a></li>')
        body.append(f'<h2 id="section-{number}">{heading}</h2>\n{section.body()}')
    return PAGE.format(
        title=escape(title),
        style=web_file("report.css"),
        script=web_file("player.js") + web_file("page.js"),
        contents="".join(links),
        body="\n".join(body),
        version=__version__,
    )
