"""The outputs of a cell: how they are stored, shown on a page, and compared."""

import json
import re
from collections.abc import Iterable
from copy import deepcopy

from bs4 import BeautifulSoup
from nbformat import NotebookNode, v4

from byhand.publish.links import MARKDOWN

# Of the forms that a display comes in, a page shows the first that is listed here.
# style/filters/notebook/outputs.lua chooses in the same order.
SHOWN_FIRST = (
    "text/html",
    "text/markdown",
    "text/latex",
    "image/svg+xml",
    "image/png",
    "image/jpeg",
    "image/gif",
    "image/webp",
    "application/json",
)
NOT_SHOWN = "[Not shown: an interactive output]"
OPTION_LINES = re.compile(r"(#\|.*\n?)*")
# A line that asks to hide a cell or its outputs. To miss one would publish them, so it
# counts anywhere in the cell, and in each way that people type it.
HIDING_OPTION = re.compile(
    r"""(?i)# *\| *(output|include) *:[\s"'#|>]*(false|no|off)\b"""
)
# The tags that mean the same in Jupyter Book and nbconvert.
HIDING_TAGS = {"remove-output": "output", "remove-cell": "include"}
LABEL_OPTION = re.compile(r"""(?m)^#\| ?label: *["']?([\w.:-]+)""")
# What differs at every run: the reports of %time and %timeit, and addresses in memory.
VARYING = re.compile(
    r"(CPU times|Wall time): .*|.* per loop .*|The slowest run took .*\n|0x[0-9a-f]{6,}"
)
OVERWRITTEN = re.compile(r"(?m)^.*\r(?=[^\n])")


def is_warning(output: NotebookNode) -> bool:
    """Tell whether the output is standard error, where warnings and logs go."""
    return output.get("name") == "stderr"


def tidied(outputs: Iterable[NotebookNode]) -> list[NotebookNode]:
    """Drop the warnings, and join each run of printouts that stand side by side.

    A kernel cuts printed text into pieces by the clock, so the pieces would differ
    between runs. Text is never moved past a table or a figure.
    """
    kept: list[NotebookNode] = []
    for output in outputs:
        if is_warning(output):
            continue
        if output.output_type != "stream":
            kept.append(output)
            continue
        text = output.text
        if kept and kept[-1].output_type == "stream":
            text = kept.pop().text + text
        # A carriage return starts its line again, as a progress bar does.
        text = OVERWRITTEN.sub("", text)
        kept.append(v4.new_output("stream", name="stdout", text=text))
    return kept


def options_of(cell: NotebookNode) -> str:
    """Return the `#|` lines that a code cell starts with."""
    lines = OPTION_LINES.match(cell.source)
    return lines[0] if lines and cell.cell_type == "code" else ""


def label_of(cell: NotebookNode) -> str:
    """Return the cell's `#| label`, or an empty text if it has none."""
    option = LABEL_OPTION.search(options_of(cell))
    return option[1] if option else ""


def options_turned_off(cell: NotebookNode) -> set[str]:
    """Return those of the options `output` and `include` that a cell sets to false."""
    if cell.cell_type != "code":
        return set()
    options = {line[1].lower() for line in HIDING_OPTION.finditer(cell.source)}
    for typed in cell.metadata.get("tags", []):
        tag = typed.lower().replace("_", "-")
        if tag in HIDING_TAGS:
            options.add(HIDING_TAGS[tag])
    return options


def with_plain_options(notebook: NotebookNode) -> NotebookNode:
    """Copy a notebook, with each request to hide in the one form that filters read."""
    copy = deepcopy(notebook)
    for cell in copy.cells:
        lines = [f"#| {name}: false\n" for name in sorted(options_turned_off(cell))]
        if lines:
            # They go after the cell's own options, since the last of a kind counts.
            options = options_of(cell)
            code = cell.source.removeprefix(options)
            cell.source = "".join([options, *lines, code])
    return copy


def as_shown(cell: NotebookNode) -> list[NotebookNode]:
    """Return as much of the cell's outputs as its web page shows, and no more."""
    if options_turned_off(cell):
        return []
    return [shown_part(output) for output in cell.get("outputs", [])]


def shown_part(output: NotebookNode) -> NotebookNode:
    """Cut one output down to the form that a page shows.

    The other forms may hold more. An interactive figure, say, has all its rows.
    """
    if output.output_type == "stream":
        return output
    if output.output_type == "error":
        return NotebookNode(output, traceback=[f"{output.ename}: {output.evalue}"])
    for form in SHOWN_FIRST:
        if form in output.data:
            data = NotebookNode({form: output.data[form]})
            size = {form: output.metadata[form]} if form in output.metadata else {}
            return NotebookNode(output, data=data, metadata=NotebookNode(size))
    is_interactive = any(form.startswith("application/") for form in output.data)
    text = NOT_SHOWN if is_interactive else output.data.get("text/plain", "")
    data = NotebookNode({"text/plain": text})
    return NotebookNode(output, data=data, metadata=NotebookNode())


def comparable_texts(outputs: Iterable[NotebookNode]) -> list[str]:
    """Return what these outputs say, in a form that is the same at every run.

    Pictures are only counted, since their pixels depend on the platform.
    """
    texts = []
    for output in tidied(outputs):
        if output.output_type == "stream":
            texts.append(output.text)
        elif output.output_type == "error":
            texts.append(f"{output.ename}: {output.evalue}")
        elif any(form.startswith("image/") for form in output.data):
            texts.append("[a picture]")
        else:
            for form, content in sorted(output.data.items()):
                texts.append(text_of(form, content))
    return [VARYING.sub("", text) for text in texts]


def text_of(form: str, content: object) -> str:
    """Return the text of one form of a display, without its markup."""
    if "widget" in form:  # A widget's output is a random id.
        return ""
    if not isinstance(content, str):
        return json.dumps(content, sort_keys=True)
    if form not in ("text/markdown", "text/html"):
        return content
    html = MARKDOWN.render(content) if form == "text/markdown" else content
    # Tags, scripts and style sheets are left out, since they hold random ids.
    return BeautifulSoup(html, "html.parser").get_text()
