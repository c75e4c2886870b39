"""The work of `byhand cluster` and `byhand classify`: run a study, and write its files.

Messages and reports name an option as Python spells it, such as `header=True`. Here
they are respelled for the command line, as --header yes.
"""

import argparse
import html
import json
import logging
import os
import re
from inspect import signature
from pathlib import Path
from typing import Any

from byhand import outputs
from byhand.errors import UserError
from byhand.progress import logger, tell
from byhand.study import api
from byhand.study.options import OPTIONS, flag, is_switch
from byhand.study.report import notebook, rows
from byhand.study.report.sections import SETTING
from byhand.study.result import Result

LARGE = 10_000_000  # A file of this many bytes takes a while to read.
STUDIES: dict[str, Any] = {"cluster": api.cluster, "classify": api.classify}
FILES = {"result.rows": "rows.csv", "result.predictions": "predictions.csv"}
INSIDE_CODE_TAG = re.compile("(?<=<code>)[^<]*")


def as_typed(code: str) -> str:
    """Return what the command line has for a Python name, or else the name itself."""
    name, equals, value = code.strip("`").replace('"', "").partition("=")
    if not equals or name not in OPTIONS:
        return FILES.get(code, code)
    if is_switch(name):
        return flag(name)
    value = {"True": "yes", "False": "no"}.get(value, value)
    return f"{flag(name)} {value}".rstrip()


def respell_message(message: str) -> str:
    """Respell the options that a message names."""
    return SETTING.sub(lambda match: as_typed(match[0]), message)


def respell_record(record: logging.LogRecord) -> bool:
    """Respell a progress message. As a logging filter, this lets every record pass."""
    record.msg = respell_message(record.msg)
    return True


def respell_page(page: str) -> str:
    """Respell the options and results that a page names as code."""

    def respell(match: re.Match[str]) -> str:
        """Respell the content of one code tag."""
        return html.escape(as_typed(html.unescape(match[0])))

    return INSIDE_CODE_TAG.sub(respell, page)


def seen_from(folder: Path, path: str) -> str:
    """Make a path relative, so that a notebook can be moved with its data."""
    absolute = Path(path).resolve()
    try:
        return Path(os.path.relpath(absolute, folder.resolve())).as_posix()
    except ValueError:  # The two are on different drives.
        return str(absolute)


def default_folder(command: str, settings: dict[str, Any]) -> Path:
    """Name a folder after the table, with a number if another table has the name."""
    name = f"{Path(settings['table']).stem}-{command}"
    folder = Path(name)
    number = 1
    while notebook.is_for_another_table(folder, settings):
        number += 1
        folder = Path(f"{name}-{number}")
    return folder


def report_files(
    command: str, settings: dict[str, Any], result: Result, folder: Path
) -> dict[str, bytes]:
    """Return the name and content of each file that goes into the folder."""
    portable = dict(settings)
    portable["table"] = seen_from(folder, settings["table"])
    if settings["predict"]:
        portable["predict"] = seen_from(folder, settings["predict"])
    files = {
        "report.html": respell_page(result.to_html()).encode(errors="replace"),
        notebook.NAME: notebook.content(command, portable, result),
        "rows.csv": rows.as_csv(result.study),
    }
    if result.new:
        files["predictions.csv"] = rows.as_csv(result.new)
    return files


def write_report(command: str, settings: dict[str, Any], out: Path | None) -> None:
    """Run the study and write its files, unless that would replace a user's own."""
    folder = out or default_folder(command, settings)
    sources = [Path(settings["table"])]
    names = ["report.html", notebook.NAME, "rows.csv"]
    if settings["predict"]:
        sources.append(Path(settings["predict"]))
        names.append("predictions.csv")
    outputs.check(folder, names, sources)

    result = STUDIES[command](**settings)
    files = report_files(command, settings, result, folder)

    replaces_another = notebook.is_for_another_table(folder, settings)
    # Check again, since the user may have saved one of the files during the study.
    outputs.check(folder, names, sources)
    outputs.put(outputs.replacing(folder, files))
    for stale in sorted(outputs.read_manifest(folder).keys() - files):
        tell(f"{folder / stale} is from an earlier run.")
    if replaces_another:
        tell(f"These replace the results for another table in {folder}.")
    tell(f"Open {folder / 'report.html'}")


def print_summary(command: str, settings: dict[str, Any]) -> None:
    """Run the study and print its main figures as JSON."""
    if settings["predict"]:
        tell("--json writes nothing, so there is no predictions.csv.")
    result = STUDIES[command](**settings)
    print(json.dumps(result.summary(), allow_nan=False))


def settings_of(arguments: argparse.Namespace) -> dict[str, Any]:
    """Return every argument of the study's function, as typed or else by default."""
    parameters = signature(STUDIES[arguments.command]).parameters
    return {
        name: getattr(arguments, name, parameter.default)
        for name, parameter in parameters.items()
    }


def run(arguments: argparse.Namespace) -> None:
    """Carry out `byhand cluster` or `byhand classify`."""
    settings = settings_of(arguments)
    table = Path(arguments.table)
    if table.is_file() and table.stat().st_size > LARGE:
        tell("Reading the table")
    logger.addFilter(respell_record)
    try:
        if arguments.json:
            print_summary(arguments.command, settings)
        else:
            write_report(arguments.command, settings, arguments.out)
    except UserError as error:
        raise UserError(respell_message(str(error))) from None
    finally:
        logger.removeFilter(respell_record)
