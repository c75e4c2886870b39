"""The work of `byhand cluster` and `byhand classify`."""

import json
import os
from itertools import count
from pathlib import Path
from typing import Any

from byhand.progress import tell
from byhand.publish import outputs
from byhand.study import api
from byhand.study.report import Result, notebook, rows
from byhand.tables.labels import clean
from byhand.tables.settings import options_in_html

SLOW_TO_READ = 10_000_000  # bytes


def run(command: str, settings: dict[str, Any]) -> Result:
    path = Path(settings["table"])
    if path.is_file() and path.stat().st_size > SLOW_TO_READ:
        tell(f"Reading {clean(path.name)!r}")
    return (api.cluster if command == "cluster" else api.classify)(**settings)


def summarise(command: str, settings: dict[str, Any]) -> str:
    if settings.get("predict"):
        tell("--json writes nothing, so there is no predictions.csv.")
    return json.dumps(run(command, settings).summary(), allow_nan=False)


def seen_from(folder: Path, path: str) -> str:
    """Relative, so that the notebook can be moved with its data and names no home."""
    try:
        return Path(os.path.relpath(Path(path).resolve(), folder.resolve())).as_posix()
    except ValueError:  # on another drive
        return str(Path(path).resolve())


def other_table(folder: Path, settings: dict[str, Any]) -> str | None:
    """The table whose results the folder holds, unless it is this one."""
    source = notebook.source_of(folder)
    if source in (None, (Path(settings["table"]).resolve(), settings["sheet"])):
        return None
    assert source
    path, sheet = source
    return seen_from(Path(), str(path)) + (f", sheet {sheet!r}" if sheet else "")


def default_folder(command: str, settings: dict[str, Any]) -> Path:
    """Named after the file, with a number if another table's results have the name."""
    name = f"{Path(settings['table']).stem}-{command}"
    if not (other := other_table(Path(name), settings)):
        return Path(name)
    numbered = (Path(f"{name}-{number}") for number in count(2))
    folder = next(path for path in numbered if not other_table(path, settings))
    tell(f"{name} holds the results for {other}, so these go to {folder}.")
    return folder


def report(command: str, settings: dict[str, Any], out: Path | None) -> None:
    folder = out or default_folder(command, settings)
    inputs = {
        name: settings[name] for name in ("table", "predict") if settings.get(name)
    }
    sources = [Path(path) for path in inputs.values()]
    tables = ["rows.csv", "predictions.csv"][: len(inputs)]
    outputs.check(folder, ["report.html", notebook.NAME, *tables], sources)

    result = run(command, settings)
    page = options_in_html(result.to_html())
    portable = settings | {name: seen_from(folder, p) for name, p in inputs.items()}
    files = {
        "report.html": page.encode(errors="replace"),
        notebook.NAME: notebook.content(command, portable, result),
        "rows.csv": rows.as_csv(result.study),
    }
    if result.new:
        files["predictions.csv"] = rows.as_csv(result.new)

    other = other_table(folder, settings)
    for stale in outputs.write(folder, files, sources):
        tell(f"{stale} is from an earlier run.")
    if other:
        tell(f"These replace the results for {other} in {folder}.")
    tell(f"Open {folder / 'report.html'}")
