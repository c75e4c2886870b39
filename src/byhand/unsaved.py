"""Tells whether a notebook has been run with edits that are not saved.

An import reads the saved file. If the user has changed K and run the notebook without
saving, a later chapter would silently use the old K. So a notebook's kernel records the
cells that it has run since the last save, in a hidden file that the importer reads.
"""

import ast
import json
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from byhand.definitions import Definition, statements, with_changes

recorded: list[Path] = []  # The notebook that this kernel records for, if any.


def kernel_shell() -> Any:
    """Return IPython's shell, or None in a plain program. It never loads IPython."""
    ipython = sys.modules.get("IPython")
    return ipython and ipython.get_ipython()


def open_notebook() -> Path | None:
    """Find the notebook that the user runs this kernel from. A render has none."""
    shell = kernel_shell()
    if not shell:
        return None
    in_jupyter = os.getenv("JPY_SESSION_NAME")
    in_vs_code = shell.user_ns.get("__vsc_ipynb_file__")
    name = in_jupyter or in_vs_code
    return Path(Path(name).name).absolute() if name else None


def is_interactive() -> bool:
    """Tell whether this kernel belongs to a notebook that the user has open."""
    return bool(recorded)


def record_of(notebook: Path) -> Path:
    """Name the file that holds a notebook's record."""
    return notebook.with_name(f".byhand-run-{notebook.stem}.json")


def run_since_save(notebook: Path) -> list[str]:
    """List the code of the cells that have been run since the notebook was saved."""
    try:
        record = json.loads(record_of(notebook).read_bytes())
    except (OSError, ValueError):
        return []
    is_current = record["saved"] == notebook.stat().st_mtime_ns
    return record["cells"] if is_current else []


def add_to_record(notebook: Path, cells: Sequence[str]) -> None:
    """Note that these cells have been run. Each stands once, at its latest run."""
    with suppress(OSError):  # The notebook may have been renamed, or be read-only.
        earlier = [code for code in run_since_save(notebook) if code not in cells]
        record = {"saved": notebook.stat().st_mtime_ns, "cells": [*earlier, *cells]}
        record_of(notebook).write_text(json.dumps(record), "utf-8")


def start_recording() -> None:
    """Record the cells that this kernel has run, and from now on each further one."""
    shell = kernel_shell()
    notebook = open_notebook()
    if not notebook or recorded:
        return
    recorded.append(notebook)
    add_to_record(notebook, shell.history_manager.input_hist_raw)
    shell.events.register(
        "pre_run_cell", lambda cell: add_to_record(notebook, [cell.raw_cell])
    )


def unsaved_names(notebook: Path, saved: Sequence[Definition]) -> set[str]:
    """Name what was last defined in the notebook's kernel by code that is not saved."""
    # An edited cell still defines the same names, so its latest run replaces the last.
    latest: dict[frozenset[str], list[Definition]] = {}
    for code in run_since_save(notebook):
        with suppress(SyntaxError):  # A cell that does not parse defines nothing.
            cell = list(statements(code, notebook.name))
            latest[frozenset().union(*(each.binds for each in cell))] = cell
    saved_code = {ast.dump(statement.node) for statement in saved}
    last_run = [statement for cell in latest.values() for statement in cell]
    edits = [each for each in last_run if ast.dump(each.node) not in saved_code]
    # Beside the saved statements, an edit such as `table.pop()` binds `table`.
    edits = list(with_changes([*saved, *edits]))[len(saved) :]
    return {name for edit in edits for name in edit.binds}
