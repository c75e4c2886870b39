"""analysis.ipynb: the call that the command made, with the report as its output."""

import ast
import re
from pathlib import Path
from typing import Any

import nbformat
from nbformat import v4

from byhand.study.api import Result
from byhand.study.options import OPTIONS

NAME = "analysis.ipynb"
INTRODUCTION = """\
# The analysis behind the report

Change a setting and run the cell again. That changes this notebook alone; the command
writes `report.html` and the CSV files.

To dig further: `result.rows` is a DataFrame of the rows with their results, and
`result.summary()` has the main figures. `result.data.X` holds the rows in use,
`result.data.features` their names, and `result.study` all that was fitted to them."""
KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}


def call(command: str, settings: dict[str, Any]) -> str:
    lines = ["import byhand", "", f"result = byhand.{command}("]
    for name, value in settings.items():
        hint = f"  # {OPTIONS[name].kind.description}" if value is None else ""
        lines.append(f"    {name}={value!r},{hint}")
    # Quarto would expand a shortcode even inside a string.
    return "\n".join([*lines, ")", "result"]).replace("{{<", r"{\x7b<")


def content(command: str, settings: dict[str, Any], result: Result) -> bytes:
    shown = {"text/html": result._repr_html_(), "text/plain": repr(result)}
    output = v4.new_output("execute_result", shown, execution_count=1)
    code = call(command, settings)
    cells = [
        v4.new_markdown_cell(INTRODUCTION, id="introduction"),
        v4.new_code_cell(code, id="analysis", execution_count=1, outputs=[output]),
    ]
    metadata = {"kernelspec": KERNEL, "language_info": {"name": "python"}}
    text = nbformat.writes(v4.new_notebook(cells=cells, metadata=metadata))
    return (text + "\n").encode(errors="replace")


def is_for_another_table(folder: Path, settings: dict[str, Any]) -> bool:
    """Does the folder's notebook name another file or sheet? 0.1 set FILE and SHEET."""
    try:
        code = nbformat.read(folder / NAME, as_version=4).cells[1].source
        found = re.findall(
            r"(?im)^ *(?:table|file|sheet) ?= ?(None|['\"].*['\"])", code
        )
        table, sheet = map(ast.literal_eval, found)
    except (OSError, ValueError, LookupError, AttributeError, SyntaxError):
        return False
    path = Path(settings["table"]).resolve()
    return (folder / str(table)).resolve() != path or sheet != settings["sheet"]
