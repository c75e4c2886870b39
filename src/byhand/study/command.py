"""The work of `byhand cluster` and `byhand classify`."""

import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from byhand.publish import outputs, standalone
from byhand.study import recipes
from byhand.tables.labels import clean
from byhand.tables.selection import Selection

Tell = Callable[[str], None]
SLOW_TO_READ = 10_000_000  # bytes
FILES = "FILE", "PREDICT"


def set_up(command: str, settings: dict[str, Any], tell: Tell) -> dict[str, Any]:
    """The notebook's variables, once it has read the table."""
    names = dict(settings)
    exec(recipes.SET_UP[command], names)
    data: Selection = names["data"]
    for note in data.notes:
        tell(note)
    if settings["FEATURES"] is None:
        for name, why in data.left_out.items():
            tell(f"Left out {name!r}: {why}.")
    return names


def summarise(command: str, settings: dict[str, Any], tell: Tell) -> str:
    if settings.get("PREDICT"):
        tell("--json writes nothing, so there is no predictions.csv.")
    return json.dumps(
        set_up(command, settings, tell)["study"].summary(), allow_nan=False
    )


def seen_from(folder: Path, path: str) -> str:
    """Relative, so that the notebook can be moved with its data and names no home."""
    try:
        return Path(os.path.relpath(Path(path).resolve(), folder.resolve())).as_posix()
    except ValueError:  # on another drive
        return str(Path(path).resolve())


def report(command: str, settings: dict[str, Any], folder: Path, tell: Tell) -> None:
    inputs = {name: settings[name] for name in FILES if settings.get(name)}
    planned = ["report.html", "analysis.ipynb", "rows.csv"] + ["predictions.csv"] * (
        "PREDICT" in inputs
    )
    sources = [Path(path) for path in inputs.values()]
    outputs.check(folder, planned, sources)

    file_name = clean(sources[0].name)
    if sources[0].is_file() and sources[0].stat().st_size > SLOW_TO_READ:
        tell(f"Reading {file_name!r}")
    names = set_up(command, settings, tell)
    tell(f"Read {len(names['table']):,} rows")
    shown = [eval(cell, names) for cell in recipes.SECTIONS[command]]
    files = names["study"].files() | (names["new"].files() if names.get("new") else {})

    tell("Writing")
    portable = settings | {
        name: seen_from(folder, path) for name, path in inputs.items()
    }
    cells = [(recipes.settings_cell(portable), None), (recipes.SET_UP[command], None)]
    cells += zip(recipes.SECTIONS[command], shown, strict=True)
    files["analysis.ipynb"] = standalone.notebook(recipes.introduction(command), cells)
    target = names["data"].target
    title = (
        f"Predicting {target} in {file_name}" if target else f"Clusters in {file_name}"
    )
    files["report.html"] = standalone.page(
        title, [part.html() for part in shown if part]
    )
    for stale in outputs.write(folder, files, sources):
        tell(f"{stale} is from an earlier run.")
    tell(f"Open {folder / 'report.html'}")
