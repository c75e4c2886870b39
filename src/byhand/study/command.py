"""The work of `byhand cluster` and `byhand classify`."""

import argparse
import html
import json
import logging
import os
import re
from itertools import count
from pathlib import Path
from typing import Any

from byhand import outputs
from byhand.errors import UserError
from byhand.progress import logger, tell
from byhand.study import api
from byhand.study.options import FLAG, OPTIONS, flag, options_of
from byhand.study.report import notebook, rows
from byhand.study.report.sections import SETTING

LARGE = 10_000_000  # bytes, which take a while to read
FILES = {"result.rows": "rows.csv", "result.predictions": "predictions.csv"}


def as_typed(code: str) -> str:
    """What the command line has for a Python name: `--header yes` for `header=True`."""
    name, equals, value = code.strip("`").replace('"', "").partition("=")
    if not equals or name not in OPTIONS:
        return FILES.get(code, code)
    if OPTIONS[name].kind is FLAG:
        return flag(name)
    value = {"True": "yes", "False": "no"}.get(value, value)
    return f"{flag(name)} {value}".rstrip()


def respell_message(message: str) -> str:
    return SETTING.sub(lambda match: as_typed(match[0]), message)


def respell_record(record: logging.LogRecord) -> bool:
    record.msg = respell_message(record.msg)
    return True


def respell_page(page: str) -> str:
    code = re.compile("(?<=<code>)[^<]*")
    return code.sub(lambda m: html.escape(as_typed(html.unescape(m[0]))), page)


def seen_from(folder: Path, path: str) -> str:
    """Relative, so that the notebook can be moved with its data and names no home."""
    try:
        return Path(os.path.relpath(Path(path).resolve(), folder.resolve())).as_posix()
    except ValueError:  # on another drive
        return str(Path(path).resolve())


def default_folder(command: str, settings: dict[str, Any]) -> Path:
    """Named after the file, with a number if another table's results have the name."""
    name = f"{Path(settings['table']).stem}-{command}"
    folders = (Path(f"{name}-{n}" if n > 1 else name) for n in count(1))
    return next(f for f in folders if not notebook.is_for_another_table(f, settings))


def report(command: str, settings: dict[str, Any], out: Path | None) -> None:
    folder = out or default_folder(command, settings)
    inputs = {name: settings[name] for name in ("table", "predict") if settings[name]}
    sources = [Path(path) for path in inputs.values()]
    tables = list(FILES.values())[: len(inputs)]
    outputs.check(folder, ["report.html", notebook.NAME, *tables], sources)

    result = getattr(api, command)(**settings)
    portable = settings | {name: seen_from(folder, p) for name, p in inputs.items()}
    files = {
        "report.html": respell_page(result.to_html()).encode(errors="replace"),
        notebook.NAME: notebook.content(command, portable, result),
        "rows.csv": rows.as_csv(result.study),
    }
    if result.new:
        files["predictions.csv"] = rows.as_csv(result.new)

    other = notebook.is_for_another_table(folder, settings)
    outputs.check(folder, list(files), sources)  # again: one may have been saved since
    outputs.put(outputs.replacing(folder, files))
    for stale in sorted(outputs.read_manifest(folder).keys() - files):
        tell(f"{folder / stale} is from an earlier run.")
    if other:
        tell(f"These replace the results for another table in {folder}.")
    tell(f"Open {folder / 'report.html'}")


def run(arguments: argparse.Namespace) -> None:
    command = arguments.command
    settings = {name: getattr(arguments, name) for name in options_of(command)}
    if (table := Path(arguments.table)).is_file() and table.stat().st_size > LARGE:
        tell("Reading the table")
    logger.addFilter(respell_record)
    try:
        if not arguments.json:
            return report(command, settings, arguments.out)
        if settings["predict"]:
            tell("--json writes nothing, so there is no predictions.csv.")
        print(json.dumps(getattr(api, command)(**settings).summary(), allow_nan=False))
    except UserError as error:
        raise UserError(respell_message(str(error))) from None
    finally:
        logger.removeFilter(respell_record)
