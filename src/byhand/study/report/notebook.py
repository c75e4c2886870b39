"""analysis.ipynb: the call that the command made, with the report as its output."""

import ast
import re
from pathlib import Path
from typing import Any

import nbformat
from nbformat import v4

from byhand.study.options import OPTIONS
from byhand.study.result import Result

NAME = "analysis.ipynb"
INTRODUCTION = """\
# The analysis behind the report

Change a setting and run the cell again. That changes this notebook alone; the command
writes `report.html` and the CSV files.

To dig further: `result.rows` is a DataFrame of the rows with their results, and
`result.summary()` has the main figures. `result.data.X` holds the rows in use,
`result.data.features` their names, and `result.study` all that was fitted to them."""
KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}
# The values that the code gives for the table and the sheet. The notebooks of version
# 0.1 set FILE and SHEET, and later ones pass `table=` and `sheet=`.
TABLE_OR_SHEET = re.compile(r"(?im)^ *(?:table|file|sheet) ?= ?(None|['\"].*['\"])")


def call(command: str, settings: dict[str, Any]) -> str:
    """Write the Python call that does what the command did."""
    lines = ["import byhand", "", f"result = byhand.{command}("]
    for name, value in settings.items():
        hint = f"  # {OPTIONS[name].kind.description}" if value is None else ""
        lines.append(f"    {name}={value!r},{hint}")
    code = "\n".join([*lines, ")", "result"])
    # Quarto would expand a shortcode even inside a string.
    return code.replace("{{<", r"{\x7b<")


def content(command: str, settings: dict[str, Any], result: Result) -> bytes:
    """Return the notebook's file, as if its one cell had been run."""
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
    """Say whether the folder has a notebook that names another file or sheet."""
    try:
        code = nbformat.read(folder / NAME, as_version=4).cells[1].source
        table, sheet = map(ast.literal_eval, TABLE_OR_SHEET.findall(code))
    except (OSError, ValueError, LookupError, AttributeError, SyntaxError):
        return False
    same_file = (folder / str(table)).resolve() == Path(settings["table"]).resolve()
    return not same_file or sheet != settings["sheet"]
