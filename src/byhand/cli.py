"""The command line. Imports wait until needed, so that --help answers at once."""

import argparse
import csv
import logging
import os
import signal
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from byhand import __version__
from byhand.errors import UserError
from byhand.progress import logger, tell
from byhand.tables.settings import options_in_text


def new(options: argparse.Namespace) -> None:
    from byhand.publish import project

    project.create(options.folder)
    tell(f"Created {options.folder}. Go there and run `byhand render`.")


def publish(options: argparse.Namespace) -> None:
    from byhand.publish import project, site

    work = site.submit if options.command == "submit" else site.render
    work(project.find(Path.cwd()))


def study(options: argparse.Namespace) -> None:
    from byhand.study import command

    own = "command", "run", "json", "out"
    settings = {name: value for name, value in vars(options).items() if name not in own}
    settings["header"] = {"yes": True, "no": False}.get(options.header)
    if options.json:
        print(command.summarise(options.command, settings))
    else:
        command.report(options.command, settings, options.out)


def column_names(text: str) -> list[str]:
    cells = next(csv.reader([text.replace("\n", " ")], skipinitialspace=True))
    return [name.strip() for name in cells if name.strip()]


def natural(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 0 up")
    return int(text)


def add_table_options(command: argparse.ArgumentParser, k: str, labelled: bool) -> None:
    add = command.add_argument
    add(
        "table",
        metavar="FILE",
        type=os.path.expanduser,
        help="a CSV, TSV or xlsx table",
    )
    if labelled:
        add("--target", metavar="COLUMN", required=True, help="the column of classes")
        add(
            "--predict",
            metavar="NEW_FILE",
            type=os.path.expanduser,
            help="a table of rows to classify",
        )
    add(
        "--features",
        metavar="A,B",
        type=column_names,
        help="default: every measurement" + (" and category" if labelled else ""),
    )
    add("--exclude", metavar="A,B", type=column_names, help="columns to leave out")
    add(
        "--k",
        metavar="N",
        type=int,
        help=f"the number of {k}; default: chosen from the data",
    )
    add(
        "--out",
        metavar="DIR",
        type=Path,
        help="default: named after the file and the command",
    )
    add("--json", action="store_true", help="print the summary and write nothing")
    add(
        "--no-standardise",
        "--no-standardize",
        dest="standardise",
        action="store_false",
        help="keep the features in their own units",
    )
    add(
        "--keep-extremes",
        action="store_true",
        help="take codes such as -999, and wild values, as they stand",
    )
    add(
        "--seed",
        metavar="N",
        type=natural,
        default=0,
        help="for every random choice; default: 0",
    )
    add("--sheet", metavar="NAME", help="default: the first sheet that holds a table")
    add("--decimal", choices=["point", "comma"], help="if the file leaves it open")
    add(
        "--header",
        choices=["yes", "no"],
        help="whether the table's first row names its columns",
    )
    add("--encoding", metavar="NAME", help="such as cp1251, if the file is not Unicode")


class WithOptions(logging.Formatter):
    """Spells the settings in a message as they are typed here."""

    def format(self, record: logging.LogRecord) -> str:
        return options_in_text(super().format(record))


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}. See `{self.prog} --help`.\n")


def parser() -> argparse.ArgumentParser:
    top = Parser(
        prog="byhand", description="K-Means and K-Nearest Neighbours, explained."
    )
    top.add_argument("--version", action="version", version=f"byhand {__version__}")
    commands = top.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def add(name: str, run: object, summary: str) -> argparse.ArgumentParser:
        command = commands.add_parser(name, help=summary, description=summary)
        command.set_defaults(run=run)
        return command

    add("new", new, "write a working copy of the report's project").add_argument(
        "folder", type=Path, help="a folder that is new or empty"
    )
    add("render", publish, "run the notebooks and build the site in _site/")
    add("submit", publish, "render, then write the HTML, PDF and zip to submission/")
    cluster = add("cluster", study, "report on the clusters in your own table")
    add_table_options(cluster, "clusters", labelled=False)
    classify = add(
        "classify", study, "report on how well KNN predicts one of its columns"
    )
    add_table_options(classify, "neighbours", labelled=True)
    return top


def main(arguments: Sequence[str] | None = None) -> int:
    options = parser().parse_args(arguments)
    logger.handlers, logger.propagate = [logging.StreamHandler()], False
    logger.handlers[0].setFormatter(WithOptions())
    logger.setLevel(logging.INFO)
    # A kill then unwinds like Ctrl-C, through the code that keeps earlier output.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        options.run(options)
    except UserError as error:
        tell(f"byhand: {error}")
        return 1
    except OSError as error:
        tell(
            f"byhand: {error.filename or 'the system says'}: {error.strerror or error}"
        )
        return 1
    except KeyboardInterrupt as interrupt:
        tell(f"byhand: {str(interrupt) or 'interrupted.'}")
        return 130
    return 0
